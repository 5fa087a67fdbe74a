// Marks for code in which threads wait for each other. NVIDIA GPUs let a waiting thread's
// neighbours run on, and the marks are empty there. An AMD wave runs one branch at a time, to its
// end.
//
//   WAVEPORT_ONE_LANE_AT_A_TIME ... WAVEPORT_ALL_LANES
//       The wave's lanes take turns at the statements between, so that none spins on a lock that
//       another of them holds.
//   WAVEPORT_KERNEL_START, WAVEPORT_SPREAD(block)
//       The first statement of each kernel, and the block of each launch, in a file that defines
//       WAVEPORT_WARP_PER_WAVE. See amd/warp_per_wave.h.
//   WAVEPORT_SPREAD_FAR(block)
//       The block of a launch of such a kernel from another file.
#pragma once

#include "portable.h"

#if WAVEPORT_HIP && defined(__HIP__)
#include "amd/spread.h"
#include "amd/turns.h"
#define WAVEPORT_SPREAD_FAR(...) waveport::spread_block(__VA_ARGS__)
#else
#define WAVEPORT_SPREAD_FAR(...) __VA_ARGS__
#define WAVEPORT_ONE_LANE_AT_A_TIME
#define WAVEPORT_ALL_LANES
#endif

#if WAVEPORT_HIP && defined(__HIP__) && defined(WAVEPORT_WARP_PER_WAVE)
#include "amd/warp_per_wave.h"
#define WAVEPORT_KERNEL_START                                                                      \
  if (!waveport::enter_warp_per_wave()) return;
#define WAVEPORT_SPREAD(...) waveport::spread_block(__VA_ARGS__)
#else
#define WAVEPORT_KERNEL_START
#define WAVEPORT_SPREAD(...) __VA_ARGS__
#endif
