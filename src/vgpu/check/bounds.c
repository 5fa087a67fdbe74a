// The `memory` check: every byte of every access lies in a live allocation, or in the workgroup's
// LDS. This file also owns the shadows of allocations, and reports leaks as the program ends.
#include "vgpu/check/watch.h"
#include "vgpu/runtime/notice.h"
#include "vgpu/runtime/util.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { RED_ZONE = 4096, PAGE = 4096, QUARANTINE = 1024 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct Freed {
  uint64_t start, end;
  Region *region;
} freed[QUARANTINE]; // The latest frees. Older addresses are used again.
static uint64_t free_count;
static bool frees_memory;

static bool checks_memory(void) { return checks_enabled() & VGPU_CHECK_MEMORY; }
size_t check_red_zone(void) { return checks_memory() ? RED_ZONE : 0; }
static size_t word_count(const Shadow *shadow) { return (shadow->end - shadow->start) / 4 + 2; }

static Shadow *shadow_of(Allocation *allocation) {
  LOCK_SCOPE(&lock);
  if (allocation->shadow) return allocation->shadow;
  Shadow *shadow = allocation->shadow = must_allocate(sizeof *shadow);
  shadow->start = (uintptr_t)allocation->base;
  shadow->end = shadow->start + allocation->size;
  // The host writes the other kinds without our seeing it.
  shadow->all_defined =
      allocation->kind != ALLOCATION_DEVICE && allocation->kind != ALLOCATION_GRAPH;
  if (checks_enabled() & VGPU_CHECK_INIT && !shadow->all_defined)
    shadow->defined = sparse_new(word_count(shadow));
  if (checks_enabled() & VGPU_CHECK_RACE && allocation->kind != ALLOCATION_INTERNAL &&
      allocation->kind != ALLOCATION_HEAP)
    shadow->history = sparse_new(races_history_bytes(shadow));
  return shadow;
}

void check_note_written(const void *start, size_t size) {
  Allocation *allocation = checks_enabled() & VGPU_CHECK_INIT && size ? allocation_at(start) : NULL;
  Shadow *shadow = allocation ? shadow_of(allocation) : NULL;
  if (!shadow || shadow->all_defined) return;
  size_t offset = (uintptr_t)start - shadow->start;
  if (size >= allocation->size)
    shadow->all_defined = true;
  else
    memset(shadow->defined + offset / 4, 1, (offset + size + 3) / 4 - offset / 4);
}

bool check_note_freed(Allocation *allocation) {
  Shadow *shadow = allocation->shadow;
  if (shadow) {
    sparse_free(shadow->defined, word_count(shadow));
    sparse_free(shadow->history, races_history_bytes(shadow));
    free(shadow);
  }
  if (!checks_memory() || !allocation->region || !allocation_is_freeable(allocation)) return false;
  uint64_t start = (uintptr_t)allocation->base, end = start + allocation->size;
  uint64_t first_page = round_up(start, PAGE), last_page = end / PAGE * PAGE;
  if (first_page < last_page) madvise((void *)first_page, last_page - first_page, MADV_DONTNEED);
  LOCK_SCOPE(&lock);
  frees_memory |= allocation->is_plain;
  struct Freed *slot = &freed[free_count++ % QUARANTINE];
  if (slot->region) arena_give_back(slot->region);
  *slot = (struct Freed){start, end, allocation->region};
  return true;
}

static size_t freed_size(uint64_t address) {
  LOCK_SCOPE(&lock);
  for (size_t i = 0; i < QUARANTINE; i++)
    if (address >= freed[i].start && address < freed[i].end) return freed[i].end - freed[i].start;
  return 0;
}

static const char *verb(const Touch *event) {
  return event->access->form == ISA_LOAD    ? "reads"
         : event->access->form == ISA_STORE ? "writes"
                                            : "updates";
}

// The allocation that the address has most likely strayed from: the nearest.
static const Allocation *nearest_allocation(uint64_t address) {
  for (uint64_t distance = 0; distance <= RED_ZONE; distance += distance < 256 ? 1 : 256) {
    const Allocation *found = allocation_at((void *)(address - distance));
    if (found || (found = allocation_at((void *)(address + distance)))) return found;
  }
  return allocation_near((void *)address);
}

// Addresses that are near no allocation are left to the machine, which faults on the wild ones.
static void report_global(const Touch *event, uint64_t lanes) {
  uint64_t address = event->access->address[__builtin_ctzll(lanes)];
  unsigned bytes = event->access->bytes;
  if (!checks_memory() || !arena_spans(address)) return;
  size_t size = freed_size(address);
  const Allocation *near = size ? NULL : nearest_allocation(address);
  if (size)
    finding_add(event->group, event->wave->index, lanes, "use-after-free", event->site, NULL,
                "%s %s %u bytes in an allocation of %zu bytes that has been freed",
                event->site->name.text, verb(event), bytes, size);
  else if (near)
    finding_add(event->group, event->wave->index, lanes, "out-of-bounds", event->site, NULL,
                "%s %s %u bytes at offset %ld of an allocation of %zu bytes",
                event->site->name.text, verb(event), bytes, (long)(address - (uintptr_t)near->base),
                near->size);
}

static uint64_t lanes_within(const Touch *event, uint64_t lanes, uint64_t start, uint64_t end,
                             unsigned bytes) {
  const Footprint *footprint = &event->footprint;
  if (footprint->low >= start && footprint->low < footprint->high && footprint->high <= end)
    return lanes;
  if (end - start < bytes) return 0;
  EACH_LANE(lane, lanes)
  if (event->access->address[lane] - start > end - start - bytes) lanes &= ~(1ull << lane);
  return lanes;
}

static Shadow *find_shadow(Group *group, uint64_t address) {
  for (size_t i = 0; i < COUNT_OF(group->recent) && group->recent[i]; i++)
    if (address >= group->recent[i]->start && address < group->recent[i]->end)
      return group->recent[i];
  Allocation *allocation = allocation_at((void *)address);
  if (!allocation) return NULL;
  Shadow *shadow = shadow_of(allocation);
  if (allocation->kind == ALLOCATION_HEAP) return shadow; // A kernel can free it.
  memmove(group->recent + 1, group->recent, sizeof group->recent - sizeof *group->recent);
  return group->recent[0] = shadow;
}

static void split_lds(Touch *event, void (*visit)(const Touch *part)) {
  const ObservedAccess *access = event->access;
  unsigned size = event->group->shape->lds_bytes;
  event->lanes = lanes_within(event, access->lanes, 0, size, access->bytes);
  uint64_t outside = access->lanes & ~event->lanes;
  if (outside && checks_memory())
    finding_add(event->group, event->wave->index, outside, "out-of-bounds", event->site, NULL,
                "%s %s %u bytes at offset %d of the block's %u bytes of shared memory",
                event->site->name.text, verb(event), access->bytes,
                (int)access->address[__builtin_ctzll(outside)], size);
  if (event->lanes) visit(event);
}

static const CodeobjSymbol *variable_at(const Touch *event, uint64_t offset) {
  _Atomic(const CodeobjSymbol *) *last = &((Site *)event->site)->variable;
  const CodeobjSymbol *symbol = *last;
  if (symbol && offset - symbol->address < symbol->size) return symbol;
  size_t count;
  symbol = codeobj_symbols(event->group->watch->sites->image->object, &count);
  for (; count--; symbol++)
    if (!symbol->is_function && offset - symbol->address < symbol->size) return *last = symbol;
  return NULL;
}

// __device__ variables lie side by side, among constants that have no names. So only a run of
// neighbouring lanes that crosses a variable's edge is sure to be wrong.
static void check_variables(const Touch *event) {
  const uint64_t *address = event->access->address, base = event->shadow->start;
  for (uint64_t lanes = event->lanes; lanes;) {
    Run run = footprint_take_run(&event->footprint, &lanes);
    unsigned last = run.lane + run.count - 1;
    const CodeobjSymbol *variable = variable_at(event, address[run.lane + run.count / 2] - base);
    if (!variable) continue;
    uint64_t start = base + variable->address,
             all = UINT64_MAX >> (MACHINE_LANES - 1 - last) >> run.lane << run.lane;
    uint64_t outside =
        all & ~lanes_within(event, all, start, start + variable->size, event->access->bytes);
    if (outside)
      finding_add(event->group, event->wave->index, outside, "out-of-bounds", event->site, NULL,
                  "%s %s %u bytes at offset %ld of the %lu-byte variable %s",
                  event->site->name.text, verb(event), event->access->bytes,
                  (long)(address[__builtin_ctzll(outside)] - start), variable->size,
                  variable->name);
  }
}

void bounds_split(Touch *event, void (*visit)(const Touch *part)) {
  const ObservedAccess *access = event->access;
  if (access->space == SPACE_LDS) return split_lds(event, visit);
  // The compiler widens scalar loads past what the source reads.
  unsigned bytes = event->instruction->segment == ISA_SMEM ? 1 : access->bytes;
  if (!arena_spans(access->address[0]) && event->instruction->segment == ISA_SMEM) return;
  for (uint64_t left = access->lanes; left;) {
    uint64_t first = left & -left;
    Shadow *shadow = event->shadow =
        find_shadow(event->group, access->address[__builtin_ctzll(left)]);
    event->lanes = shadow ? lanes_within(event, left, shadow->start, shadow->end, bytes) : 0;
    if (event->lanes && shadow->start == event->group->watch->sites->base &&
        event->instruction->segment != ISA_SMEM && checks_memory())
      check_variables(event);
    if (!shadow && event->site->synchronises) {
      // A grid's barrier lies beside the kernel's arguments, in no allocation, and still orders.
      static Shadow untracked = {.all_defined = true};
      Touch part = *event;
      part.shadow = &untracked, part.lanes = first;
      visit(&part);
    }
    if (event->lanes) visit(event);
    if (!(event->lanes & first)) report_global(event, first);
    left &= ~(event->lanes | first);
  }
}

static void narrow(AddressSpan *span, uint64_t address, uint64_t edge) {
  if (edge <= address && edge > span->start) span->start = edge;
  if (edge > address && edge < span->end) span->end = edge;
}

void bounds_find_quiet(void *context, uint64_t address, AddressSpan *span) {
  const KernelSites *sites = ((const Watch *)context)->sites;
  const Allocation *allocation = allocation_at((void *)address);
  if (!allocation && !arena_spans(address)) return;
  // A kernel can free a block of the heap at any time.
  if (!allocation || allocation->kind == ALLOCATION_HEAP) {
    *span = (AddressSpan){0};
    return;
  }
  uint64_t base = (uintptr_t)allocation->base;
  narrow(span, address, base);
  narrow(span, address, base + allocation->size);
  if (base != sites->base) return;
  size_t count;
  for (const CodeobjSymbol *symbol = codeobj_symbols(sites->image->object, &count); count--;
       symbol++) {
    narrow(span, address, base + symbol->address);
    narrow(span, address, base + symbol->address + symbol->size);
  }
}

typedef struct {
  size_t count, bytes;
} Leaks;

static void count_leak(Allocation *allocation, void *context) {
  Leaks *leaks = context;
  if (allocation->kind != ALLOCATION_DEVICE || (allocation->pool && !allocation->in_use)) return;
  leaks->count++;
  leaks->bytes += allocation->size;
}

// A program that frees nothing it got from hipMalloc leaves that to its exit, which is no mistake.
__attribute__((destructor)) static void report_leaks(void) {
  Leaks leaks = {0};
  if (checks_memory()) allocation_each(count_leak, &leaks);
  if (leaks.count)
    notice(frees_memory ? NOTICE_WARNING : NOTICE_NOTE, "leak", NULL,
           "%zu bytes of device memory in %zu allocation%s were never freed", leaks.bytes,
           leaks.count, leaks.count == 1 ? "" : "s");
}
