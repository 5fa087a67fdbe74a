// The kernel that WMMA and mma.sync share. Slices of x and w stream through a ring of stages in
// shared memory with cp.async, and each warp loads its fragments one step ahead of its products.
// A Warp class says how a slice is laid out, and holds the fragments.
#pragma once

#include "problem.cuh"

// A block computes M x N outputs from STAGES slices of depth K, and a warp WARP_M x WARP_N of them.
template <int M_, int N_, int K_, int STAGES_, int WARP_M_ = 64, int WARP_N_ = 64> struct Tiling {
  static constexpr int M = M_, N = N_, K = K_, STAGES = STAGES_, WARP_M = WARP_M_, WARP_N = WARP_N_;
  static constexpr int THREADS = 32 * (M / WARP_M) * (N / WARP_N);
  static constexpr int CHUNKS = K / 8; // Of 16 bytes, in each row of a slice.

  __device__ static int warp_row() { return threadIdx.x / 32 / (N / WARP_N) * WARP_M; }
  __device__ static int warp_column() { return threadIdx.x / 32 % (N / WARP_N) * WARP_N; }
};

// Blocks go down bands of a few tiles, so that those which run together share operands in L2.
template <class T> __device__ int2 tile_corner(const Problem &p) {
  constexpr int BAND = 2048 / T::M;
  int down = (p.m + T::M - 1) / T::M, across = (p.n + T::N - 1) / T::N;
  int first = blockIdx.x / (BAND * across) * BAND, within = blockIdx.x % (BAND * across);
  int height = min(BAND, down - first);
  return make_int2(within / height * T::N, (first + within % height) * T::M);
}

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

// Copies 16 bytes, or stores zeros and reads nothing.
__device__ inline void copy_async(unsigned to, const void *from, bool wanted) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
               "r"(wanted ? 16 : 0)
               : "memory");
}

__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int PENDING> __device__ void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
  __syncthreads();
}

template <class T, class Warp, bool GELU>
__global__ void __launch_bounds__(T::THREADS) hgemm(Problem p) {
  extern __shared__ __align__(128) unsigned char shared[];
  constexpr int SLICE_BYTES = (T::M + T::N) * Warp::PITCH, STEPS = T::K / 16;
  constexpr int COPY_ROWS = T::THREADS / T::CHUNKS, COPIES = (T::M + T::N) / COPY_ROWS;

  // A slice holds M rows of x and then N rows of w. Rows past the edge repeat the last.
  const int2 corner = tile_corner<T>(p);
  const int own_row = threadIdx.x / T::CHUNKS, own_depth = threadIdx.x % T::CHUNKS * 8;
  const unsigned own_place =
      unsigned(__cvta_generic_to_shared(shared)) + Warp::place(own_row, own_depth / 8);
  const half *sources[COPIES];
#pragma unroll
  for (int i = 0; i < COPIES; i++) {
    int row = own_row + i * COPY_ROWS;
    sources[i] = i * COPY_ROWS < T::M
                     ? p.x + size_t(min(corner.y + row, p.m - 1)) * p.k
                     : p.w + size_t(min(corner.x + Warp::w_row(row - T::M), p.n - 1)) * p.k;
    sources[i] += own_depth;
  }
  int remaining = p.k;
  auto fetch = [&](int slice) {
#pragma unroll
    for (int i = 0; i < COPIES; i++)
      copy_async(own_place + slice % T::STAGES * SLICE_BYTES + i * COPY_ROWS * Warp::PITCH,
                 sources[i] + slice * T::K, slice * T::K + own_depth < remaining);
    commit_copies();
  };

  Warp warp(shared);
#pragma unroll
  for (int slice = 0; slice < T::STAGES - 1; slice++) fetch(slice);
  await_copies<T::STAGES - 2>();
  warp.read(0, 0);
  // With a whole turn of the ring unrolled, every address is a register plus a constant.
  for (; remaining > 0; remaining -= T::STAGES * T::K) {
#pragma unroll
    for (int slice = 0; slice < T::STAGES; slice++) {
      if (slice * T::K >= remaining) break;
#pragma unroll
      for (int step = 0; step < STEPS; step++) {
        const bool last = step == STEPS - 1;
        if (last) await_copies<T::STAGES - 2>();
        warp.read((slice + last) % T::STAGES * SLICE_BYTES, (step + 1) % STEPS);
        if (step == 0) fetch(slice + T::STAGES - 1);
        warp.multiply(step);
      }
    }
#pragma unroll
    for (const half *&source : sources) source += T::STAGES * T::K;
  }
  await_copies<0>();
  warp.template store<GELU>(p, corner.y + T::warp_row(), corner.x + T::warp_column());
}

template <template <class> class Warp, class T, bool GELU = false>
cudaError_t launch_hgemm(const Problem &p) {
  constexpr int BYTES = T::STAGES * (T::M + T::N) * Warp<T>::PITCH;
  auto kernel = hgemm<T, Warp<T>, GELU>;
  cudaError_t status =
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, BYTES);
  if (status != cudaSuccess) return status;
  kernel<<<(p.m + T::M - 1) / T::M *((p.n + T::N - 1) / T::N), T::THREADS, BYTES>>>(p);
  return cudaGetLastError();
}
