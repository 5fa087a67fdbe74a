// The host memory behind allocations. An address is not used twice until 32 TiB have been, so a
// stale pointer faults, and a program sees the same addresses on every run.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Kernels may stray this far either side of a block without a fault, as they can on hardware,
// where small allocations share 2 MiB pages. Many real programs read a little too far.
enum { ARENA_SLACK = 64 * 1024 };

enum { ARENA_GROUPS = 32 };

typedef struct Region Region;

// Returns zeroed memory, aligned to at least 256 bytes, or NULL. `alignment` is a power of two.
// Blocks of different groups are never within each other's slack.
void *arena_take(unsigned group, size_t size, size_t alignment, Region **region);
void arena_give_back(Region *region);

// Moves the region into a file that another process can map, and gives `block`'s place in it.
// Returns the descriptor, which the region owns, or -1. Nothing may be using the region meanwhile.
int arena_share(Region *region, const void *block, size_t *offset);

// Whether `address` is in the part of the address space that blocks come from.
bool arena_spans(uintptr_t address);

// The machine remembers ranges until a dispatch ends. Between these calls, memory that is given
// back stays mapped.
void arena_hold(void);
void arena_release(void);
