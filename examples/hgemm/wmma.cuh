// The product on tensor cores, in plain CUDA C++: WMMA fragments, fed by a pipeline of slices.
#pragma once

#include <cuda_pipeline.h>
#include <mma.h>

#include "problem.cuh"

// WMMA reads rows at a fixed pitch, so only padding can keep them out of each other's banks.
template <class T> constexpr int WMMA_PITCH = T::K + 8;

template <class T> __global__ void __launch_bounds__(T::THREADS) hgemm_wmma(Problem p) {
  using namespace nvcuda;
  extern __shared__ __align__(128) unsigned char shared[];
  constexpr int PITCH = WMMA_PITCH<T>, DOWN = T::WARP_M / 16, ACROSS = T::WARP_N / 16;
  auto slice = [&](int index) {
    return reinterpret_cast<half *>(shared) + index % T::STAGES * (T::M + T::N) * PITCH;
  };

  // A slice holds M rows of x and then N rows of w. Rows past the edge repeat the last.
  const int2 corner = T::corner(p);
  const int own_row = threadIdx.x / T::CHUNKS, own_depth = threadIdx.x % T::CHUNKS * 8;
  const half *sources[T::COPIES];
#pragma unroll
  for (int i = 0; i < T::COPIES; i++) {
    int row = own_row + i * T::COPY_ROWS;
    sources[i] = i * T::COPY_ROWS < T::M ? p.x + size_t(min(corner.y + row, p.m - 1)) * p.k
                                         : p.w + size_t(min(corner.x + row - T::M, p.n - 1)) * p.k;
    sources[i] += own_depth - T::K;
  }
  auto fetch = [&](int index) {
    int depth = index * T::K + own_depth;
    half *to = slice(index) + own_row * PITCH + own_depth;
#pragma unroll
    for (int i = 0; i < T::COPIES; i++)
      __pipeline_memcpy_async(to + i * T::COPY_ROWS * PITCH, sources[i] += T::K, 16,
                              depth < p.k ? 0 : 16);
    __pipeline_commit();
  };

  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums[DOWN][ACROSS];
#pragma unroll
  for (int i = 0; i < DOWN * ACROSS; i++) wmma::fill_fragment(sums[i / ACROSS][i % ACROSS], 0);
  for (int index = 0; index < T::STAGES - 1; index++) fetch(index);
  for (int index = 0; index * T::K < p.k; index++) {
    __pipeline_wait_prior(T::STAGES - 2);
    __syncthreads();
    const half *x = slice(index) + T::warp_row() * PITCH;
    const half *w = slice(index) + (T::M + T::warp_column()) * PITCH;
#pragma unroll
    for (int depth = 0; depth < T::K; depth += 16) {
      wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> xs[DOWN];
      wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> ws[ACROSS];
#pragma unroll
      for (int i = 0; i < DOWN; i++)
        wmma::load_matrix_sync(xs[i], x + i * 16 * PITCH + depth, PITCH);
#pragma unroll
      for (int j = 0; j < ACROSS; j++)
        wmma::load_matrix_sync(ws[j], w + j * 16 * PITCH + depth, PITCH);
#pragma unroll
      for (int i = 0; i < DOWN; i++)
#pragma unroll
        for (int j = 0; j < ACROSS; j++) wmma::mma_sync(sums[i][j], xs[i], ws[j], sums[i][j]);
      if (depth == 0) fetch(index + T::STAGES - 1);
    }
  }
  __pipeline_wait_prior(0);
  __syncthreads();

  // Which lane holds which sum is not specified, so they leave through shared memory.
  constexpr int SUM_PITCH = 20;
  const int lane = threadIdx.x % 32, row = lane / 2, column = lane % 2 * 8;
  float *square = reinterpret_cast<float *>(shared) + threadIdx.x / 32 * 16 * SUM_PITCH;
#pragma unroll
  for (int i = 0; i < DOWN; i++)
#pragma unroll
    for (int j = 0; j < ACROSS; j++) {
      wmma::store_matrix_sync(square, sums[i][j], SUM_PITCH, wmma::mem_row_major);
      __syncwarp();
      float eight[8];
#pragma unroll
      for (int e = 0; e < 8; e++) eight[e] = square[row * SUM_PITCH + column + e];
      __syncwarp();
      store_eight<false>(p, corner.y + T::warp_row() + i * 16 + row,
                         corner.x + T::warp_column() + j * 16 + column, eight);
    }
}

template <class T> cudaError_t launch_wmma(const Problem &p) {
  return launch_tiles<T>(hgemm_wmma<T>, T::STAGES * (T::M + T::N) * WMMA_PITCH<T> * 2, p);
}
