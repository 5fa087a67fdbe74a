// A warp's part of the product in WMMA, which hides how fragments are spread over the lanes.
#pragma once

#include <mma.h>

#include "pipeline.cuh"

namespace wmma = nvcuda::wmma;

template <class T> struct WmmaWarp {
  // WMMA reads rows at a fixed pitch, so only padding can keep them out of each other's banks.
  static constexpr int PITCH = T::K * 2 + 16, DOWN = T::WARP_M / 16, ACROSS = T::WARP_N / 16;
  __device__ static unsigned place(int row, int chunk) { return row * PITCH + chunk * 16; }
  __device__ static int w_row(int row) { return row; }

  __device__ explicit WmmaWarp(unsigned char *shared) : shared(shared) {
#pragma unroll
    for (int i = 0; i < DOWN * ACROSS; i++) wmma::fill_fragment(sums[i / ACROSS][i % ACROSS], 0);
  }

  __device__ void read(int slice, int step) {
    auto at = [&](int row) {
      return reinterpret_cast<half *>(shared + slice + place(row, 2 * step));
    };
#pragma unroll
    for (int i = 0; i < DOWN; i++)
      wmma::load_matrix_sync(xs[step % 2][i], at(T::warp_row() + i * 16), PITCH / 2);
#pragma unroll
    for (int j = 0; j < ACROSS; j++)
      wmma::load_matrix_sync(ws[step % 2][j], at(T::M + T::warp_column() + j * 16), PITCH / 2);
  }

  __device__ void multiply(int step) {
#pragma unroll
    for (int i = 0; i < DOWN; i++)
#pragma unroll
      for (int j = 0; j < ACROSS; j++)
        wmma::mma_sync(sums[i][j], xs[step % 2][i], ws[step % 2][j], sums[i][j]);
  }

  // Which lane holds which sum is not specified, so they leave through shared memory.
  template <bool GELU> __device__ void store(const Problem &p, int top, int left) {
    constexpr int SUM_PITCH = 20;
    const int row = threadIdx.x % 32 / 2, column = threadIdx.x % 2 * 8;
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
        store_eight<GELU>(p, top + i * 16 + row, left + j * 16 + column, eight);
      }
  }

  unsigned char *shared;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> xs[2][DOWN];
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> ws[2][ACROSS];
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums[DOWN][ACROSS];
};
