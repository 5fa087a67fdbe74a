// Each loop here covers all 64 lanes with no branch, so that the compiler vectorises it.
#include "vgpu/check/footprint.h"

#include "base/wide.h"

static uint32_t weights[MACHINE_LANES];

__attribute__((constructor)) static void choose_weights(void) {
  uint64_t state = 1;
  for (unsigned lane = 0; lane < MACHINE_LANES; lane++)
    weights[lane] = (state = hash_mix(state, lane)) >> 32;
}

// Gives places as distances from `first`.
WIDE_VECTORS static Footprint measure(const ObservedAccess *access, uint64_t first) {
  const uint64_t *address = access->address, lanes = access->lanes, bytes = access->bytes;
  int64_t distance[MACHINE_LANES + 1], low = 0, high = 0;
  uint64_t overlap = access->form == ISA_LOAD ? bytes : 0, sum = 0, breaks = 0, repeats = 0;
  for (uint64_t lane = 0; lane < MACHINE_LANES; lane++) {
    int64_t here = distance[lane] = (address[lane] - first) & -(lanes >> lane & 1);
    low = here < low ? here : low;
    high = here > high ? here : high;
    sum += (uint64_t)(uint32_t)here * weights[lane];
  }
  distance[MACHINE_LANES] = 0;
  for (uint64_t lane = 0; lane < MACHINE_LANES; lane++) {
    uint64_t step = (uint64_t)distance[lane + 1] - distance[lane];
    breaks |= (uint64_t)(bytes - step > overlap) << lane;
    repeats |= (uint64_t)(step == 0) << lane;
  }
  return (Footprint){0,
                     low,
                     high + bytes,
                     breaks << 1 | 1,
                     (repeats & lanes) << 1 & ~(1ull << 32),
                     hash_mix(hash_mix(hash_mix(bytes, lanes), sum), (uint64_t)high - low)};
}

WIDE_VECTORS void footprint_find(const ObservedAccess *access, FootprintMemo *restrict memo,
                                 Footprint *footprint) {
  const uint64_t *address = access->address, lanes = access->lanes,
                 first = address[__builtin_ctzll(lanes)];
  if (!(lanes & (lanes - 1))) {
    *footprint =
        (Footprint){first, first, first + access->bytes, lanes, 0, hash_mix(access->bytes, lanes)};
    return;
  }
  uint64_t changes = 0;
  for (unsigned lane = 0; lane < MACHINE_LANES; lane++)
    changes |= (address[lane] - first) ^ memo->distance[lane];
  if (changes || memo->lanes != lanes || memo->bytes != access->bytes ||
      memo->form != access->form) {
    for (unsigned lane = 0; lane < MACHINE_LANES; lane++)
      memo->distance[lane] = address[lane] - first;
    memo->lanes = lanes;
    memo->bytes = access->bytes;
    memo->form = access->form;
    memo->footprint = measure(access, first);
  }
  const Footprint *known = &memo->footprint;
  *footprint = (Footprint){first,         first + known->low, first + known->high,
                           known->starts, known->repeats,     known->shape};
}
