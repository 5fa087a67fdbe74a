// CUDA's __launch_bounds__ with more than one argument. CUDA's second argument is the number of
// blocks that must fit on a multiprocessor. HIP's is the number of waves on each SIMD.
#pragma once
#ifdef __HIP__

// A compute unit of CDNA, and a workgroup processor of RDNA, has four SIMDs.
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
#define WAVEPORT_WAVE_SIZE 32
#define WAVEPORT_MAX_WAVES_PER_SIMD 16
#else
#define WAVEPORT_WAVE_SIZE 64
#define WAVEPORT_MAX_WAVES_PER_SIMD 8
#endif

namespace waveport {

// The third argument limits the blocks of a cluster, which AMD GPUs do not have.
constexpr unsigned waves_per_simd(unsigned threads, unsigned blocks = 0, unsigned = 0) {
  const unsigned waves = (threads + WAVEPORT_WAVE_SIZE - 1) / WAVEPORT_WAVE_SIZE * blocks;
  const unsigned each = (waves + 3) / 4;
  return each < 1 ? 1 : each > WAVEPORT_MAX_WAVES_PER_SIMD ? WAVEPORT_MAX_WAVES_PER_SIMD : each;
}

constexpr unsigned block_limit(unsigned threads, unsigned = 0, unsigned = 0) {
  return threads < 1 || threads > 1024 ? 1024 : threads;
}

} // namespace waveport

// The arguments go to functions whole, since they may hold templates with commas of their own.
#define WAVEPORT_LAUNCH_BOUNDS(...)                                                                \
  __attribute__((amdgpu_flat_work_group_size(1, waveport::block_limit(__VA_ARGS__)),               \
                 amdgpu_waves_per_eu(waveport::waves_per_simd(__VA_ARGS__))))

#endif
