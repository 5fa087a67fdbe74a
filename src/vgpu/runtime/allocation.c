// Allocations are kept in a search tree of disjoint address ranges.
#include "vgpu/runtime/allocation.h"

#include "base/vgpu_settings.h"
#include "vgpu/check/check.h"
#include "vgpu/runtime/device.h"
#include "vgpu/runtime/util.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
  PAGE = 4096,
  // Beyond this an allocation is left untouched, so that it costs nothing until it is used.
  POISON_LIMIT = 256 << 20,
};

static const struct {
  bool on_device, host_visible, poisoned, freeable;
} kinds[] = {
    [ALLOCATION_DEVICE] = {.on_device = true, .poisoned = true, .freeable = true},
    [ALLOCATION_GRAPH] = {.on_device = true, .poisoned = true, .freeable = true},
    [ALLOCATION_HEAP] = {.on_device = true, .poisoned = true},
    [ALLOCATION_MAPPED] = {.on_device = true},
    [ALLOCATION_IMPORTED] = {.on_device = true},
    [ALLOCATION_IMAGE] = {.on_device = true},
    [ALLOCATION_MANAGED] = {.host_visible = true, .freeable = true},
    [ALLOCATION_VARIABLE] = {.host_visible = true},
    [ALLOCATION_PINNED] = {.host_visible = true, .freeable = true},
    [ALLOCATION_REGISTERED] = {.host_visible = true},
    [ALLOCATION_INTERNAL] = {0},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;
static uint64_t last_id;
static _Atomic size_t device_bytes[VGPU_DEVICE_LIMIT];
static _Atomic size_t host_visible_count;

bool allocation_is_on_device(const Allocation *allocation) {
  return kinds[allocation->kind].on_device;
}

bool allocation_is_host_visible(const Allocation *allocation) {
  return kinds[allocation->kind].host_visible;
}

bool allocation_is_freeable(const Allocation *allocation) {
  return kinds[allocation->kind].freeable;
}

bool allocation_any_host_visible(void) { return host_visible_count != 0; }

bool allocation_is_poisoning(void) {
  static _Atomic int poisoning = -1;
  if (poisoning < 0) poisoning = setting_number(VGPU_POISON_VARIABLE, 1, 0, 1);
  return poisoning;
}

size_t allocation_device_bytes(int device) { return device_bytes[device]; }

// Ranges that overlap compare equal.
static int compare_ranges(const void *left, const void *right) {
  const Allocation *a = left, *b = right;
  uintptr_t a_start = (uintptr_t)a->base, b_start = (uintptr_t)b->base;
  if (a_start < b_start) return b_start - a_start < a->size ? 0 : -1;
  return a_start - b_start < b->size ? 0 : 1;
}

static Allocation *find_overlap(uintptr_t start, size_t size) {
  Allocation key = {.base = (char *)start, .size = size};
  Allocation **found = tfind(&key, &tree, compare_ranges);
  return found ? *found : NULL;
}

static Allocation *enter(AllocationKind kind, int device, void *base, size_t size, Region *region) {
  LOCK_SCOPE(&lock);
  if (find_overlap((uintptr_t)base, size)) return NULL;
  unsigned access = kind == ALLOCATION_MAPPED ? 0 : kinds[kind].on_device ? 1u << device : ~0u;
  Allocation *allocation = must_allocate(sizeof *allocation);
  *allocation = (Allocation){.base = base,
                             .size = size,
                             .kind = kind,
                             .device = device,
                             .readers = access,
                             .writers = access,
                             .id = ++last_id,
                             .region = region,
                             .preferred_location = LOCATION_NONE,
                             .prefetch_location = LOCATION_NONE};
  must_have(tsearch(allocation, &tree, compare_ranges));
  if (kinds[kind].on_device) device_bytes[device] += size;
  if (kinds[kind].host_visible) host_visible_count++;
  return allocation;
}

Allocation *allocation_adopt(AllocationKind kind, int device, void *base, size_t size) {
  return enter(kind, device, base, size, NULL);
}

// Neighbours share their slack, so they must be alike in who may touch them.
static unsigned group_of(AllocationKind kind, int device) {
  unsigned use = kind == ALLOCATION_IMAGE ? 0
                 : kinds[kind].on_device  ? 1
                                          : 2 + kinds[kind].host_visible;
  return use * VGPU_DEVICE_LIMIT + device;
}

Allocation *allocation_new(AllocationKind kind, int device, size_t size, size_t alignment) {
  size_t total = device_memory_bytes(), used = kinds[kind].on_device ? device_bytes[device] : 0;
  if (used > total || size > total - used) return NULL;
  Region *region;
  void *base = arena_take(group_of(kind, device), size + check_red_zone(), alignment, &region);
  if (!base) return NULL;
  if (kinds[kind].poisoned && allocation_is_poisoning())
    memset(base, VGPU_POISON, size < POISON_LIMIT ? size : POISON_LIMIT);
  Allocation *allocation = enter(kind, device, base, size ? size : 1, region);
  if (!allocation) arena_give_back(region);
  return allocation;
}

void allocation_free(Allocation *allocation) {
  LOCK_SCOPE(&lock);
  tdelete(allocation, &tree, compare_ranges);
  if (allocation_is_on_device(allocation)) device_bytes[allocation->device] -= allocation->size;
  if (allocation_is_host_visible(allocation)) host_visible_count--;
  if (!check_note_freed(allocation) && allocation->region) arena_give_back(allocation->region);
  free(allocation->origin);
  free(allocation);
}

Allocation *allocation_at(const void *address) {
  LOCK_SCOPE(&lock);
  return find_overlap((uintptr_t)address, 1);
}

bool allocation_overlaps(const void *start, size_t size) {
  LOCK_SCOPE(&lock);
  return find_overlap((uintptr_t)start, size) != NULL;
}

bool allocation_holds(const void *start, size_t size) {
  const char *address = start;
  for (const Allocation *allocation; (allocation = allocation_at(address));) {
    size_t room = allocation->base + allocation->size - address;
    if (size <= room) return true;
    if (allocation->kind != ALLOCATION_MAPPED) return false;
    address += room;
    size -= room;
  }
  return false;
}

// The range that kernels may touch: with the arena's slack, or else out to whole pages.
static MachineRange reach(const Allocation *allocation) {
  uint64_t start = (uintptr_t)allocation->base, end = start + allocation->size;
  if (allocation->region)
    return (MachineRange){.start = start - ARENA_SLACK, .end = end + ARENA_SLACK};
  return (MachineRange){.start = start / PAGE * PAGE, .end = round_up(end, PAGE)};
}

static Allocation *find_near(uint64_t address) {
  Allocation *found = find_overlap(address, 1);
  if (!found) found = find_overlap(address / PAGE * PAGE, PAGE);
  if (!found && address > ARENA_SLACK) found = find_overlap(address - ARENA_SLACK, 2 * ARENA_SLACK);
  return found && address >= reach(found).start && address < reach(found).end ? found : NULL;
}

Allocation *allocation_near(const void *address) {
  LOCK_SCOPE(&lock);
  return find_near((uintptr_t)address);
}

bool allocation_range(int device, uint64_t address, MachineRange *range) {
  LOCK_SCOPE(&lock);
  const Allocation *allocation = find_near(address);
  if (!allocation) return false;
  bool peer =
      allocation->kind != ALLOCATION_MAPPED && device_at(device)->peers >> allocation->device & 1;
  *range = reach(allocation);
  range->read_only = !peer && !(allocation->writers >> device & 1);
  range->host_visible = allocation_is_host_visible(allocation);
  return peer || allocation->readers >> device & 1;
}

static void collect(const void *node, VISIT order, void *list) {
  if (order == postorder || order == leaf) list_add(list, *(Allocation *const *)node);
}

void allocation_each(void (*visit)(Allocation *allocation, void *context), void *context) {
  List all = {0};
  pthread_mutex_lock(&lock);
  twalk_r(tree, collect, &all);
  pthread_mutex_unlock(&lock);
  for (size_t i = 0; i < all.count; i++) visit(all.items[i], context);
  list_clear(&all);
}
