// A thread's place in its block as the CUDA program sees it. That is HIP's own answer, except in a
// file that defines WAVEPORT_WARP_PER_WAVE, whose blocks are twice as deep as the program asked
// for and use only the lower half of each wave (see warp_per_wave.h).
#pragma once
#ifdef __HIP__

#include "lanes.h"

namespace waveport {

WAVEPORT_DEVICE bool warp_per_wave() {
#ifdef WAVEPORT_WARP_PER_WAVE
  return __builtin_amdgcn_wavefrontsize() != warp_size;
#else
  return false;
#endif
}

// These call what HIP's threadIdx and blockDim call, since those names may be macros here.

WAVEPORT_DEVICE dim3 block_dim() {
  return dim3(__hip_get_block_dim_x(), __hip_get_block_dim_y(),
              __hip_get_block_dim_z() / (warp_per_wave() ? 2 : 1));
}

WAVEPORT_DEVICE unsigned block_threads() {
  const dim3 size = block_dim();
  return size.x * size.y * size.z;
}

WAVEPORT_DEVICE unsigned thread_rank() {
  const dim3 size = block_dim();
  const unsigned rank = __hip_get_thread_idx_x() +
                        size.x * (__hip_get_thread_idx_y() + size.y * __hip_get_thread_idx_z());
  return warp_per_wave() ? rank / (2 * warp_size) * warp_size + rank % warp_size : rank;
}

WAVEPORT_DEVICE dim3 thread_index() {
  if (!warp_per_wave())
    return dim3(__hip_get_thread_idx_x(), __hip_get_thread_idx_y(), __hip_get_thread_idx_z());
  const dim3 size = block_dim();
  const unsigned rank = thread_rank();
  if (size.y * size.z == 1) return dim3(rank, 0, 0);
  return dim3(rank % size.x, rank / size.x % size.y, rank / size.x / size.y);
}

// Whether no thread of the wave is waiting in another branch, given that the caller's whole warp
// is here. Only then may code use an instruction that ignores EXEC, such as MFMA.
WAVEPORT_DEVICE bool whole_wave_is_here() {
  return __builtin_amdgcn_ballot_w64(true) == ~0ull || warp_per_wave() ||
         block_threads() == warp_size;
}

// Whether the caller is the first active lane of its warp.
WAVEPORT_DEVICE bool first_active_lane() { return (ballot(true) & lanemask_lt()) == 0; }

} // namespace waveport

#endif
