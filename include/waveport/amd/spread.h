// The host's side of running one warp per wave: see warp_per_wave.h.
#pragma once
#ifdef __HIP__

#include "thread.h"
#include <stdio.h>
#include <stdlib.h>

namespace waveport {

constexpr unsigned max_spread_threads = 512;

// The block to launch in place of `block`.
inline dim3 spread_block(dim3 block) {
  int device = 0, lanes = 0;
  const bool known =
      hipGetDevice(&device) == hipSuccess &&
      hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, device) == hipSuccess;
  if (!known || lanes == warp_size) return block;
  const unsigned threads = block.x * block.y * block.z;
  if (threads > max_spread_threads) {
    fprintf(stderr,
            "waveport: a block of %u threads cannot run one warp per wave; use at most %u\n",
            threads, max_spread_threads);
    abort();
  }
  return dim3(block.x, block.y, 2 * block.z);
}

} // namespace waveport

#endif
