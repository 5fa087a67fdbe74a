// out = x w^T, as in a linear layer: x is m x k, w is n x k and out is m x n, all row-major fp16.
// Sums are kept in fp32. n and k must be multiples of 8, so that rows start on 16 bytes.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

struct Problem {
  const half *x, *w, *bias;
  half *out;
  int m, n, k;
};

// With GELU, out = gelu(x w^T + bias). This is the tanh form, since 1 + tanh(u) = 2 / (1 + e^-2u).
template <bool GELU> __device__ float finish(float sum, const half *bias, int column) {
  if (!GELU) return sum;
  float v = sum + __half2float(bias[column]);
  return __fdividef(v, 1 + __expf(-v * (1.5957691216f + 0.0713548163f * v * v)));
}

// Finishes eight sums of one row, and stores them as 16 bytes.
template <bool GELU>
__device__ void store_eight(const Problem &p, int row, int column, const float (&sums)[8]) {
  if (row >= p.m || column >= p.n) return;
  struct __align__(16) Eight {
    half2 pairs[4];
  } eight;
#pragma unroll
  for (int i = 0; i < 8; i += 2)
    eight.pairs[i / 2] = __floats2half2_rn(finish<GELU>(sums[i], p.bias, column + i),
                                           finish<GELU>(sums[i + 1], p.bias, column + i + 1));
  *reinterpret_cast<uint4 *>(p.out + size_t(row) * p.n + column) = reinterpret_cast<uint4 &>(eight);
}

// A block computes M x N outputs from STAGES slices of depth K, and a warp WARP_M x WARP_N of them.
template <int M_, int N_, int K_, int STAGES_, int WARP_M_ = 64, int WARP_N_ = 64> struct Tiling {
  static constexpr int M = M_, N = N_, K = K_, STAGES = STAGES_, WARP_M = WARP_M_, WARP_N = WARP_N_;
  static constexpr int THREADS = 32 * (M / WARP_M) * (N / WARP_N);
  // Threads copy a slice in chunks of 16 bytes, this many rows at a time.
  static constexpr int CHUNKS = K / 8, COPY_ROWS = THREADS / CHUNKS, COPIES = (M + N) / COPY_ROWS;

  static int blocks(const Problem &p) { return (p.m + M - 1) / M * ((p.n + N - 1) / N); }

  // Blocks go down bands of a few tiles, so that those which run together share operands in L2.
  __device__ static int2 corner(const Problem &p) {
    constexpr int BAND = 2048 / M;
    int down = (p.m + M - 1) / M, across = (p.n + N - 1) / N;
    int first = blockIdx.x / (BAND * across) * BAND, within = blockIdx.x % (BAND * across);
    int height = min(BAND, down - first);
    return make_int2(within / height * N, (first + within % height) * M);
  }
  __device__ static int warp_row() { return threadIdx.x / 32 / (N / WARP_N) * WARP_M; }
  __device__ static int warp_column() { return threadIdx.x / 32 % (N / WARP_N) * WARP_N; }
};

template <class T> cudaError_t launch_tiles(void (*kernel)(Problem), int bytes, const Problem &p) {
  cudaError_t status =
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  if (status != cudaSuccess) return status;
  kernel<<<T::blocks(p), T::THREADS, bytes>>>(p);
  return cudaGetLastError();
}
