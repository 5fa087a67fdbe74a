// Warps that wait for each other, which needs a wave for each. The file's other kernels must still
// see the blocks that they were launched with.
#include "harness.cuh"
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda/barrier>
#include <cuda/pipeline>

namespace cg = cooperative_groups;

__global__ void flags(unsigned *out) {
  __shared__ volatile unsigned full, slot[32];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  if (threadIdx.x == 0) full = 0;
  __syncthreads();
  for (int round = 0; round < 4; round++) {
    while (full != warp) {
    }
    if (warp == 0)
      slot[lane] = mix(round + lane);
    else
      out[lane] = 3 * out[lane] + slot[31 - lane];
    __threadfence_block();
    __syncwarp();
    if (lane == 0) full = 1 - warp;
    __syncwarp();
  }
}

__global__ void __launch_bounds__(96) barrier_in_branches(unsigned *out) {
  __shared__ unsigned slot[32];
  if (threadIdx.x >= 32) {
    __syncthreads();
    out[threadIdx.x] = slot[threadIdx.x % 32] + threadIdx.x;
  } else {
    slot[threadIdx.x] = mix(threadIdx.x);
    __syncthreads();
  }
}

__global__ void named_barriers(unsigned *out) {
  __shared__ unsigned slot[32];
  const int lane = threadIdx.x % 32;
  for (int round = 0; round < 3; round++) {
    if (threadIdx.x < 32) {
      slot[lane] = mix(round * lane);
      asm volatile("bar.arrive 1, 96;" ::: "memory");
      asm volatile("bar.sync 2, 96;" ::: "memory");
    } else {
      unsigned odd;
      asm volatile("bar.sync 1, 96;" ::: "memory");
      const unsigned value = slot[31 - lane];
      asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; bar.red.popc.u32 %0, 3, 64, p; }"
                   : "=r"(odd)
                   : "r"(value & 1)
                   : "memory");
      out[threadIdx.x] = 3 * out[threadIdx.x] + value + odd;
      asm volatile("bar.arrive 2, 96;" ::: "memory");
    }
  }
}

__global__ void partitioned_pipeline(unsigned *out) {
  __shared__ unsigned tiles[2][32];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const bool produces = threadIdx.x < 32;
  const auto role = produces ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer;
  auto pipe = cuda::make_pipeline(cg::this_thread_block(), &state, role);
  if (produces) {
    for (int i = 0; i < 5; i++) {
      pipe.producer_acquire();
      tiles[i % 2][threadIdx.x] = mix(i + threadIdx.x);
      __threadfence_block();
      pipe.producer_commit();
    }
  } else {
    for (int i = 0; i < 5; i++) {
      pipe.consumer_wait();
      out[threadIdx.x] = 3 * out[threadIdx.x] + tiles[i % 2][threadIdx.x % 32];
      pipe.consumer_release();
    }
  }
}

__global__ void lock_for_a_warp(unsigned *out) {
  volatile unsigned *totals = out + 32;
  const int lane = threadIdx.x & 31;
  if (lane == 0)
    while (atomicCAS(out, 0, 1) != 0) {
    }
  __syncwarp();
  totals[lane] = totals[lane] + threadIdx.x;
  __threadfence();
  __syncwarp();
  if (lane == 0) atomicExch(out, 0);
}

__device__ unsigned place() {
  const uint3 at = threadIdx;
  return at.x + blockDim.x * (at.y + blockDim.y * at.z);
}

__global__ void geometry(unsigned *out) {
  const dim3 size = blockDim;
  out[place()] = mix(threadIdx.x + 32 * threadIdx.y + 1024 * threadIdx.z + size.z) +
                 __activemask() + cg::this_thread_block().thread_rank();
}

__global__ void large_tiles(unsigned *out) {
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  out[threadIdx.x] = cg::reduce(tile, mix(threadIdx.x), cg::plus<unsigned>());
}

int main() {
  constexpr int words = 128;
  unsigned *out = buffer<unsigned>(words);
  flags<<<1, 64>>>(out);
  report("flags", out, words);
  barrier_in_branches<<<1, 96>>>(out);
  report("barrier in branches", out, words);
  named_barriers<<<1, 96>>>(out);
  report("named barriers", out, words);
  partitioned_pipeline<<<1, 96>>>(out);
  report("partitioned pipeline", out, words);
  out[0] = 0;
  lock_for_a_warp<<<2, 128>>>(out);
  report("lock for a warp", out, words);
  void *arguments[] = {&out};
  CHECK(cudaLaunchKernel((void *)geometry, dim3(1), dim3(5, 7, 3), arguments, 0, 0));
  report("geometry", out, words);
  large_tiles<<<1, 128>>>(out);
  report("large tiles", out, words);
}
