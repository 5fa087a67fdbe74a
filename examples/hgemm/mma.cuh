// A warp's part of the product in mma.sync and ldmatrix. Knowing which lane holds which element
// buys two things over WMMA: slices need no padding, and sums go straight from registers to global
// memory.
#pragma once

#include "pipeline.cuh"

__device__ inline void load_matrices(unsigned (&to)[4], unsigned from) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(from)
               : "memory");
}

__device__ inline void multiply_add(float (&sums)[4], const unsigned (&x)[4], unsigned w0,
                                    unsigned w1) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, "
               "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
               : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(w0), "r"(w1));
}

template <class T> struct MmaWarp {
  static constexpr int PITCH = T::K * 2, DOWN = T::WARP_M / 16, ACROSS = T::WARP_N / 16;

  // The XOR puts one chunk of eight rows into eight groups of banks.
  __device__ static unsigned place(int row, int chunk) {
    return row * PITCH + (chunk ^ row / (8 / T::CHUNKS) % T::CHUNKS) * 16;
  }
  // A lane gets two columns out of each eight. With w's rows stored in this order, its columns from
  // four products lie side by side.
  __device__ static int w_row(int row) {
    return row / 32 * 32 + row % 8 / 2 * 8 + row % 32 / 8 * 2 + row % 2;
  }

  __device__ explicit MmaWarp(unsigned char *shared)
      : base(unsigned(__cvta_generic_to_shared(shared))),
        x_place(place(T::warp_row() + lane % 16, lane / 16)),
        w_place(place(T::M + T::warp_column() + lane / 16 * 8 + lane % 8, lane / 8 % 2)) {}

  __device__ void read(int slice, int step) {
#pragma unroll
    for (int i = 0; i < DOWN; i++)
      load_matrices(xs[step % 2][i], base + slice + (x_place ^ step * 32) + i * 16 * PITCH);
#pragma unroll
    for (int j = 0; j < ACROSS; j++)
      load_matrices(ws[step % 2][j], base + slice + (w_place ^ step * 32) + j * 16 * PITCH);
  }

  __device__ void multiply(int step) {
#pragma unroll
    for (int turn = 0; turn < DOWN * 2 * ACROSS; turn++) {
      int i = turn % DOWN, j = turn / DOWN;
      if (j % 2) i = DOWN - 1 - i; // To and fro, so that each product reuses an operand.
      const unsigned *w = &ws[step % 2][j / 2][j % 2 * 2];
      multiply_add(sums[i][j], xs[step % 2][i], w[0], w[1]);
    }
  }

  template <bool GELU> __device__ void store(const Problem &p, int top, int left) {
#pragma unroll
    for (int i = 0; i < 2 * DOWN; i++)
#pragma unroll
      for (int j = 0; j < 2 * ACROSS; j += 4) {
        float eight[8];
#pragma unroll
        for (int e = 0; e < 8; e++) eight[e] = sums[i / 2][j + e / 2][i % 2 * 2 + e % 2];
        store_eight<GELU>(p, top + i * 8 + lane / 4, left + j * 8 + lane % 4 * 8, eight);
      }
  }

  const unsigned lane = threadIdx.x % 32, base, x_place, w_place;
  unsigned xs[2][DOWN][4], ws[2][ACROSS][4];
  float sums[DOWN][2 * ACROSS][4] = {};
};
