// A large block has a mapping of its own. Small blocks are cut one after another from a shared
// mapping, which goes when the last of them does.
#include "vgpu/runtime/arena.h"

#include "vgpu/runtime/util.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  GRANULE = 256,
  SMALL_LIMIT = 64 * 1024,
  SHARED_REGION_SIZE = 512 * 1024,
  HUGE_PAGE = 2 << 20,
};

// Clear of the program, its libraries and AddressSanitizer.
#define FIRST_ADDRESS ((uintptr_t)1 << 45)
#define LAST_ADDRESS ((uintptr_t)1 << 46)

struct Region {
  char *mapping;
  size_t mapped;
  uintptr_t next, end; // what is left to cut
  size_t users;
  int file; // -1 unless it is shared
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uintptr_t next_address = FIRST_ADDRESS;
static Region *shared_regions[ARENA_GROUPS];
static size_t holds;
static List condemned;

static Region *map_region(size_t size) {
  size_t mapped = round_up(size + 2 * ARENA_SLACK, ARENA_SLACK);
  if (next_address + mapped > LAST_ADDRESS) next_address = FIRST_ADDRESS;
  // The address is a hint. It puts the first usable byte at the start of a huge page.
  char *mapping = mmap((void *)(next_address - ARENA_SLACK), mapped, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return NULL;
  // Leave a gap as large again, and at least 1 GiB, so that a wild index lands in no allocation.
  next_address += round_up(2 * mapped, (size_t)1 << 30) + 3 * HUGE_PAGE;
  next_address = round_up(next_address, HUGE_PAGE);
  if (size >= HUGE_PAGE) madvise(mapping, mapped, MADV_HUGEPAGE);
  Region *region = must_allocate(sizeof *region);
  uintptr_t start = (uintptr_t)mapping + ARENA_SLACK;
  *region = (Region){
      .mapping = mapping, .mapped = mapped, .next = start, .end = start + size, .file = -1};
  return region;
}

static void unmap_region(Region *region) {
  munmap(region->mapping, region->mapped);
  if (region->file >= 0) close(region->file);
  free(region);
}

static void drop_user(Region *region) {
  if (--region->users) return;
  if (!holds) {
    unmap_region(region);
    return;
  }
  madvise(region->mapping, region->mapped, MADV_DONTNEED);
  list_add(&condemned, region);
}

static Region *shared_region_with(unsigned group, size_t room) {
  Region *shared = shared_regions[group];
  if (shared && shared->next + room <= shared->end) return shared;
  if (shared) drop_user(shared);
  shared = shared_regions[group] = map_region(SHARED_REGION_SIZE);
  if (shared) shared->users = 1; // so that it outlives its blocks while there is room in it
  return shared;
}

void *arena_take(unsigned group, size_t size, size_t alignment, Region **region) {
  if (alignment < GRANULE) alignment = GRANULE;
  size_t room = size + alignment + GRANULE;
  LOCK_SCOPE(&lock);
  *region = room <= SMALL_LIMIT ? shared_region_with(group, room) : map_region(room);
  if (!*region) return NULL;
  uintptr_t block = round_up((*region)->next, alignment);
  (*region)->next = block + size + GRANULE; // the gap lets a checker tell neighbours apart
  (*region)->users++;
  return (void *)block;
}

void arena_give_back(Region *region) {
  LOCK_SCOPE(&lock);
  drop_user(region);
}

static bool move_to_file(const Region *region, int file) {
  for (size_t done = 0; done < region->mapped;) {
    ssize_t written = write(file, region->mapping + done, region->mapped - done);
    if (written <= 0) return false;
    done += written;
  }
  return mmap(region->mapping, region->mapped, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
              0) != MAP_FAILED;
}

int arena_share(Region *region, const void *block, size_t *offset) {
  LOCK_SCOPE(&lock);
  *offset = (const char *)block - region->mapping;
  if (region->file >= 0) return region->file;
  int file = anonymous_file(0);
  if (file < 0 || move_to_file(region, file)) return region->file = file;
  close(file);
  return -1;
}

bool arena_spans(uintptr_t address) {
  return address >= FIRST_ADDRESS - ARENA_SLACK && address < LAST_ADDRESS;
}

void arena_hold(void) {
  LOCK_SCOPE(&lock);
  holds++;
}

void arena_release(void) {
  LOCK_SCOPE(&lock);
  if (--holds) return;
  while (condemned.count) unmap_region(condemned.items[--condemned.count]);
}
