// The product with mma.sync, ldmatrix and cp.async. Knowing which lane holds which element buys
// three things over WMMA: slices need no padding, fragments are loaded a step ahead, and sums go
// straight from registers to global memory.
#pragma once

#include "problem.cuh"

// Copies 16 bytes, or stores zeros and reads nothing.
__device__ inline void copy_async(unsigned to, const void *from, bool wanted) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
               "r"(wanted ? 16 : 0)
               : "memory");
}

__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int PENDING> __device__ void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}

__device__ inline void load_matrices(unsigned (&to)[4], unsigned from) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(from)
               : "memory");
}

__device__ inline void multiply(float (&sums)[4], const unsigned (&x)[4], unsigned w0,
                                unsigned w1) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, "
               "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
               : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(w0), "r"(w1));
}

// Where a chunk lies in a slice. The XOR puts one chunk of eight rows into eight groups of banks.
template <class T> __device__ unsigned swizzled(int row, int chunk) {
  return (row * T::CHUNKS + (chunk ^ row / (8 / T::CHUNKS) % T::CHUNKS)) * 16;
}

// A lane gets two columns out of each eight. With w's rows stored in this order, its columns from
// four products lie side by side.
__device__ inline int interleaved(int row) {
  return row / 32 * 32 + row % 8 / 2 * 8 + row % 32 / 8 * 2 + row % 2;
}

template <class T, bool GELU> __global__ void __launch_bounds__(T::THREADS) hgemm_mma(Problem p) {
  extern __shared__ __align__(128) unsigned char shared[];
  constexpr int ROW_BYTES = T::K * 2, SLICE_BYTES = (T::M + T::N) * ROW_BYTES;
  constexpr int DOWN = T::WARP_M / 16, ACROSS = T::WARP_N / 16, STEPS = T::K / 16;
  const unsigned base = unsigned(__cvta_generic_to_shared(shared));
  auto after = [](unsigned slice) {
    return slice == (T::STAGES - 1) * SLICE_BYTES ? 0 : slice + SLICE_BYTES;
  };

  // A slice holds M rows of x and then N rows of w. Rows past the edge repeat the last.
  const int2 corner = T::corner(p);
  const int own_row = threadIdx.x / T::CHUNKS, own_chunk = threadIdx.x % T::CHUNKS;
  const half *sources[T::COPIES];
#pragma unroll
  for (int i = 0; i < T::COPIES; i++) {
    int row = own_row + i * T::COPY_ROWS;
    sources[i] = i * T::COPY_ROWS < T::M
                     ? p.x + size_t(min(corner.y + row, p.m - 1)) * p.k
                     : p.w + size_t(min(corner.x + interleaved(row - T::M), p.n - 1)) * p.k;
    sources[i] += own_chunk * 8 - T::K;
  }
  const unsigned copy_to = base + swizzled<T>(own_row, own_chunk);
  unsigned filling = 0, draining = 0;
  int depth = own_chunk * 8;
  // The copies of a slice are spread over all steps but the last, so that they delay no product.
  auto fetch = [&](int step) {
#pragma unroll
    for (int i = 0; i < T::COPIES; i++)
      if (i * (STEPS - 1) / T::COPIES == step)
        copy_async(copy_to + filling + i * T::COPY_ROWS * ROW_BYTES, sources[i] += T::K,
                   depth < p.k);
    if (step != STEPS - 2) return;
    commit_copies();
    depth += T::K, filling = after(filling);
  };

  const int lane = threadIdx.x % 32;
  const unsigned x_from = swizzled<T>(T::warp_row() + lane % 16, lane / 16);
  const unsigned w_from =
      swizzled<T>(T::M + T::warp_column() + lane / 16 * 8 + lane % 8, lane / 8 % 2);
  unsigned xs[2][DOWN][4], ws[2][ACROSS][4];
  auto read = [&](int step) {
#pragma unroll
    for (int i = 0; i < DOWN; i++)
      load_matrices(xs[step % 2][i], base + draining + (x_from ^ step * 32) + i * 16 * ROW_BYTES);
#pragma unroll
    for (int j = 0; j < ACROSS; j++)
      load_matrices(ws[step % 2][j], base + draining + (w_from ^ step * 32) + j * 16 * ROW_BYTES);
  };

  float sums[DOWN][2 * ACROSS][4] = {};
#pragma unroll
  for (int i = 0; i < (T::STAGES - 1) * (STEPS - 1); i++) fetch(i % (STEPS - 1));
  await_copies<T::STAGES - 2>();
  __syncthreads();
  read(0);
  for (int remaining = p.k; remaining > 0; remaining -= T::K) {
#pragma unroll
    for (int step = 0; step < STEPS; step++) {
      if (step == STEPS - 1) {
        await_copies<T::STAGES - 2>();
        __syncthreads();
        draining = after(draining);
      }
      read((step + 1) % STEPS);
      fetch(step);
#pragma unroll
      for (int i = 0; i < DOWN; i++)
#pragma unroll
        for (int turn = 0; turn < 2 * ACROSS; turn++) {
          int j = i % 2 ? 2 * ACROSS - 1 - turn : turn; // To and fro, which reuses operands.
          const unsigned *w = &ws[step % 2][j / 2][j % 2 * 2];
          multiply(sums[i][j], xs[step % 2][i], w[0], w[1]);
        }
    }
  }
  await_copies<0>();

#pragma unroll
  for (int i = 0; i < 2 * DOWN; i++)
#pragma unroll
    for (int j = 0; j < 2 * ACROSS; j += 4) {
      float eight[8];
#pragma unroll
      for (int e = 0; e < 8; e++) eight[e] = sums[i / 2][j + e / 2][i % 2 * 2 + e % 2];
      store_eight<GELU>(p, corner.y + T::warp_row() + i * 8 + lane / 4,
                        corner.x + T::warp_column() + j * 8 + lane % 4 * 8, eight);
    }
}

template <class T, bool GELU> cudaError_t launch_mma(const Problem &p) {
  return launch_tiles<T>(hgemm_mma<T, GELU>, T::STAGES * (T::M + T::N) * T::K * 2, p);
}
