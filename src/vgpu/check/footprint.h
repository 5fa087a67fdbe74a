// The outline of one wave's access, from which the checkers treat many lanes at once.
#pragma once

#include "vgpu/machine/observer.h"

typedef struct {
  uint64_t first;     // The first active lane's address.
  uint64_t low, high; // Every byte lies in [low, high).
  uint64_t starts;  // Lanes whose bytes do not follow the last lane's, nor in a load overlap them.
  uint64_t repeats; // Lanes with the address of the lane before, in the same half of the wave.
  uint64_t shape;   // A hash of the lanes, the width and each address's distance from `first`.
} Footprint;

// The last access that an instruction made. Its next is usually the same, moved as a whole.
typedef struct {
  uint64_t distance[MACHINE_LANES], lanes;
  uint32_t bytes;
  IsaForm form;
  Footprint footprint;
} FootprintMemo;

void footprint_find(const ObservedAccess *access, FootprintMemo *memo, Footprint *footprint);

typedef struct {
  unsigned lane, count;
} Run;

// Takes the first run of lanes with adjoining bytes out of `lanes`, which is not empty.
static inline Run footprint_take_run(const Footprint *footprint, uint64_t *lanes) {
  unsigned lane = __builtin_ctzll(*lanes);
  unsigned count = 1 + __builtin_ctzll(~((*lanes & ~footprint->starts) >> lane >> 1));
  *lanes &= ~(UINT64_MAX >> (MACHINE_LANES - count) << lane);
  return (Run){lane, count};
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}
