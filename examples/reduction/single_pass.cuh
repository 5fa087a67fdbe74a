// A sum in one launch. Each block posts its sum in global memory, and the last block waits for them
// all and adds them up. No other block waits, so none can be kept from running. The order of the
// additions is fixed, so results repeat.
#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda/atomic>

#include <algorithm>

namespace cg = cooperative_groups;

constexpr int SUM_THREADS = 512;
constexpr int SUM_LOADS = 4; // Of 16 bytes, which each thread has in flight.
constexpr int SUM_MAX_BLOCKS = 2048;

// A post is a sum and a flag in one word, so it needs no fence. Zero the posts once. Each launch
// leaves them ready for the next, so launches that share them must not overlap.
struct SumScratch {
  unsigned long long posts[SUM_MAX_BLOCKS];
};
using Post = cuda::atomic_ref<unsigned long long, cuda::thread_scope_device>;

struct ByShuffles {
  __device__ static float warp_sum(float value) {
    for (int lanes = 16; lanes > 0; lanes /= 2) value += __shfl_xor_sync(0xffffffff, value, lanes);
    return value;
  }
};

struct ByGroups {
  __device__ static float warp_sum(float value) {
    return cg::reduce(cg::tiled_partition<32>(cg::this_thread_block()), value, cg::plus<float>());
  }
};

// The first warp gets the sum. A barrier must lie between two calls.
template <class Method> __device__ float block_sum(float value) {
  __shared__ float warp_sums[SUM_THREADS / 32];
  value = Method::warp_sum(value);
  if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = value;
  __syncthreads();
  if (threadIdx.x >= 32) return 0;
  return Method::warp_sum(threadIdx.x < SUM_THREADS / 32 ? warp_sums[threadIdx.x] : 0);
}

template <class Method>
__global__ void __launch_bounds__(SUM_THREADS)
    sum_single_pass(const float *__restrict__ values, int n, SumScratch *scratch, float *sum) {
  constexpr int TILE = SUM_THREADS * SUM_LOADS;
  const float4 *quads = reinterpret_cast<const float4 *>(values);
  float total = blockIdx.x == 0 && threadIdx.x < n % 4 ? values[n / 4 * 4 + threadIdx.x] : 0;
  for (int first = blockIdx.x * TILE + threadIdx.x; first < n / 4; first += gridDim.x * TILE) {
    float4 held[SUM_LOADS];
#pragma unroll
    for (int i = 0; i < SUM_LOADS; i++)
      held[i] = first + i * SUM_THREADS < n / 4 ? quads[first + i * SUM_THREADS] : float4{};
#pragma unroll
    for (float4 quad : held) total += (quad.x + quad.y) + (quad.z + quad.w);
  }
  total = block_sum<Method>(total);

  const int others = gridDim.x - 1;
  if (blockIdx.x < others) {
    unsigned long long word = 1ull << 32 | __float_as_uint(total);
    if (threadIdx.x == 0) Post(scratch->posts[blockIdx.x]).store(word, cuda::memory_order_relaxed);
    return;
  }

  __syncthreads();
  if (threadIdx.x != 0) total = 0;
  for (int i = threadIdx.x; i < others; i += SUM_THREADS) {
    unsigned long long word;
    do word = Post(scratch->posts[i]).load(cuda::memory_order_relaxed);
    while (word == 0);
    total += __uint_as_float(unsigned(word));
  }
  total = block_sum<Method>(total);
  for (int i = threadIdx.x; i < others; i += SUM_THREADS)
    Post(scratch->posts[i]).store(0, cuda::memory_order_relaxed);
  if (threadIdx.x == 0) *sum = total;
}

// values must start on 16 bytes. units is the GPU's number of multiprocessors.
template <class Method>
void launch_sum(const float *values, int n, SumScratch *scratch, float *sum, int units,
                cudaStream_t stream = nullptr) {
  int tiles = std::max(n - 1, 0) / (4 * SUM_THREADS * SUM_LOADS) + 1;
  int blocks = std::min({tiles, 4 * units, SUM_MAX_BLOCKS});
  sum_single_pass<Method><<<blocks, SUM_THREADS, 0, stream>>>(values, n, scratch, sum);
}
