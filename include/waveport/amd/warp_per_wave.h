// Gives each warp a 64-lane wave of its own, so that warps may wait for each other. A launch
// doubles the block's depth, the upper half of every wave leaves at once, and threadIdx and
// blockDim become macros that give the program's own view. A block can then hold at most 512
// threads. Nothing changes on a GPU whose waves have 32 lanes.
//
// The mode holds for a whole file, which defines WAVEPORT_WARP_PER_WAVE before its first include.
#pragma once
#ifdef __HIP__

#include "launch_bounds.h"
#include "named_barrier.h"
#include "spread.h"

namespace waveport {

// Starts a kernel, and says whether the caller is one of the program's threads.
WAVEPORT_DEVICE bool enter_warp_per_wave() {
  if (warp_per_wave() && __hip_get_block_dim_z() % 2 != 0) {
    if (first_active_lane()) printf("waveport: launch this kernel with WAVEPORT_SPREAD(block)\n");
    __builtin_trap();
  }
  if (thread_rank() < named::barriers) *named::word(thread_rank()) = 0;
  __syncthreads();
  return wave_lane() < warp_size && thread_rank() < block_threads();
}

constexpr unsigned spread_limit(unsigned threads, unsigned = 0, unsigned = 0) {
  return block_limit(threads * (WAVEPORT_WAVE_SIZE / warp_size));
}

// What threadIdx and blockDim stand for. It has no storage: each member calls `Read`.
template <dim3 (*Read)()> struct SpreadIndex {
  static WAVEPORT_DEVICE unsigned get_x() { return Read().x; }
  static WAVEPORT_DEVICE unsigned get_y() { return Read().y; }
  static WAVEPORT_DEVICE unsigned get_z() { return Read().z; }
  __declspec(property(get = get_x)) unsigned x;
  __declspec(property(get = get_y)) unsigned y;
  __declspec(property(get = get_z)) unsigned z;
  WAVEPORT_DEVICE operator dim3() const { return Read(); }
  WAVEPORT_DEVICE operator uint3() const { return {x, y, z}; }
};

} // namespace waveport

#define WAVEPORT_INDICES(Thread, Block)                                                            \
  extern const __device__ __attribute__((weak)) Thread waveport_threadIdx;                         \
  extern const __device__ __attribute__((weak)) Block waveport_blockDim;

WAVEPORT_INDICES(waveport::SpreadIndex<waveport::thread_index>,
                 waveport::SpreadIndex<waveport::block_dim>)

// These libraries launch kernels of their own, with blocks that are not doubled.
namespace rocprim {
WAVEPORT_INDICES(__hip_builtin_threadIdx_t, __hip_builtin_blockDim_t)
}
namespace hipcub {
WAVEPORT_INDICES(__hip_builtin_threadIdx_t, __hip_builtin_blockDim_t)
}
namespace thrust {
WAVEPORT_INDICES(__hip_builtin_threadIdx_t, __hip_builtin_blockDim_t)
}
#undef WAVEPORT_INDICES

#define threadIdx waveport_threadIdx
#define blockDim waveport_blockDim

#undef __launch_bounds__
#undef WAVEPORT_LAUNCH_BOUNDS
#define __launch_bounds__ WAVEPORT_LAUNCH_BOUNDS
#define WAVEPORT_LAUNCH_BOUNDS(...)                                                                \
  __attribute__((amdgpu_flat_work_group_size(1, waveport::spread_limit(__VA_ARGS__))))

#endif
