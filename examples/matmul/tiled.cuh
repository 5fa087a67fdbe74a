// C = alpha A B in fp32, for any sizes. A block computes a tile of C from slices of A and B, and
// each thread keeps a patch of that tile in registers. Two prefetches hide the latencies: the next
// slice travels from global memory, and the next row of the slice from shared memory, while the
// thread multiplies.
#pragma once

constexpr int TILE_M = 128, TILE_N = 128, TILE_K = 8;
constexpr int PATCH_M = 16, PATCH_N = 8;
constexpr int LANES_M = 4, LANES_N = 32 / LANES_M; // How a warp's patches are arranged.
constexpr int WARP_M = LANES_M * PATCH_M, WARP_N = LANES_N * PATCH_N;
constexpr int THREADS = TILE_M / PATCH_M * (TILE_N / PATCH_N);

// Elements [first, first + 4) of a row, with 0 for those outside [0, length).
template <bool ALIGNED> __device__ float4 load_four(const float *at, int first, int length) {
  auto inside = [&](int i) { return unsigned(first + i) < unsigned(length); };
  if (ALIGNED) return inside(0) ? *reinterpret_cast<const float4 *>(at) : float4{};
  return {inside(0) ? at[0] : 0, inside(1) ? at[1] : 0, inside(2) ? at[2] : 0,
          inside(3) ? at[3] : 0};
}

template <bool ALIGNED> __device__ float4 load_four(const float *at) {
  return load_four<ALIGNED>(at, 0, 4);
}

// A patch is made of runs of four, which lie STRIDE apart, so that neighbouring lanes read
// neighbouring 16 bytes of shared memory.
template <int STRIDE, int COUNT> __device__ void load_runs(float (&to)[COUNT], const float *from) {
#pragma unroll
  for (int i = 0; i < COUNT; i += 4) {
    float4 run = *reinterpret_cast<const float4 *>(from + i / 4 * STRIDE);
    to[i] = run.x, to[i + 1] = run.y, to[i + 2] = run.z, to[i + 3] = run.w;
  }
}

// ALIGNED says that every row of the three matrices starts on 16 bytes.
template <bool ALIGNED>
__global__ void __launch_bounds__(THREADS, 2)
    matmul_tiled(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c,
                 int m, int n, int k, float alpha) {
  // A's slice is transposed. The padding spreads the transposing stores over the banks.
  struct Slice {
    float a[TILE_K][TILE_M + 4], b[TILE_K][TILE_N];
  };
  __shared__ __align__(16) Slice slices[2];
  constexpr int A_ROWS = THREADS * 4 / TILE_K, A_LOADS = TILE_M / A_ROWS;
  constexpr int B_ROWS = THREADS * 4 / TILE_N, B_LOADS = TILE_K / B_ROWS;
  static_assert(A_LOADS * A_ROWS == TILE_M && B_LOADS * B_ROWS == TILE_K,
                "threads must tile a slice");

  const int top = blockIdx.y * TILE_M, left = blockIdx.x * TILE_N;
  const int a_row = threadIdx.x / (TILE_K / 4), a_depth = threadIdx.x % (TILE_K / 4) * 4;
  const int b_depth = threadIdx.x / (TILE_N / 4), b_column = threadIdx.x % (TILE_N / 4) * 4;

  // The first slice starts before depth 0 and is the only short one, and rows and columns past the
  // edge repeat the last. So the main loop checks no bounds.
  const int start = -(-k & (TILE_K - 1));
  const int b_first = ALIGNED ? min(left + b_column, n - 4) : left + b_column;
  const float *a_next[A_LOADS], *b_next = b + ptrdiff_t(start + b_depth) * n + b_first;
  float4 a_held[A_LOADS], b_held[B_LOADS];
#pragma unroll
  for (int i = 0; i < A_LOADS; i++) {
    a_next[i] = a + ptrdiff_t(min(top + a_row + i * A_ROWS, m - 1)) * k + start + a_depth;
    a_held[i] = load_four<ALIGNED>(a_next[i], start + a_depth, k);
  }
#pragma unroll
  for (int i = 0; i < B_LOADS; i++)
    b_held[i] = load_four<ALIGNED>(b_next + ptrdiff_t(i * B_ROWS) * n, b_first,
                                   start + b_depth + i * B_ROWS < 0 ? 0 : n);

  auto fetch = [&](bool wanted) {
    b_next += ptrdiff_t(TILE_K) * n;
#pragma unroll
    for (int i = 0; i < A_LOADS; i++) a_next[i] += TILE_K;
    if (!wanted) return;
#pragma unroll
    for (int i = 0; i < A_LOADS; i++) a_held[i] = load_four<ALIGNED>(a_next[i]);
#pragma unroll
    for (int i = 0; i < B_LOADS; i++) {
      const float *at = b_next + ptrdiff_t(i * B_ROWS) * n;
      b_held[i] = ALIGNED ? load_four<true>(at) : load_four<false>(at, b_first, n);
    }
  };
  auto publish = [&](Slice &slice) {
#pragma unroll
    for (int i = 0; i < A_LOADS; i++) {
      slice.a[a_depth][a_row + i * A_ROWS] = a_held[i].x;
      slice.a[a_depth + 1][a_row + i * A_ROWS] = a_held[i].y;
      slice.a[a_depth + 2][a_row + i * A_ROWS] = a_held[i].z;
      slice.a[a_depth + 3][a_row + i * A_ROWS] = a_held[i].w;
    }
#pragma unroll
    for (int i = 0; i < B_LOADS; i++)
      *reinterpret_cast<float4 *>(&slice.b[b_depth + i * B_ROWS][b_column]) = b_held[i];
    __syncthreads();
  };

  // Each four lanes cover 2 x 2 patches, which lets shared memory merge their 16-byte reads.
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  int row = warp / (TILE_N / WARP_N) * WARP_M + (lane / (2 * LANES_N) * 2 + lane % 2) * 4;
  int column = warp % (TILE_N / WARP_N) * WARP_N + lane / 2 % LANES_N * 4;
  // These shuffles change nothing, but stop ptxas from working both out again for each slice.
  row = __shfl_sync(0xffffffff, row, lane);
  column = __shfl_sync(0xffffffff, column, lane);
  float sums[PATCH_M][PATCH_N] = {}, a_values[2][PATCH_M], b_values[2][PATCH_N];
  auto read = [&](const Slice &slice, int depth) {
    load_runs<LANES_M * 4>(a_values[depth % 2], &slice.a[depth][row]);
    load_runs<LANES_N * 4>(b_values[depth % 2], &slice.b[depth][column]);
  };

  int current = 0;
  publish(slices[0]);
  fetch(k > TILE_K);
  read(slices[0], 0);
  for (int remaining = k - start; remaining > 0; remaining -= TILE_K) {
#pragma unroll
    for (int depth = 0; depth < TILE_K; depth++) {
      if (depth == TILE_K - 1) {
        publish(slices[current ^= 1]);
        fetch(remaining > 2 * TILE_K);
      }
      read(slices[current], (depth + 1) % TILE_K);
#pragma unroll
      for (int step = 0; step < PATCH_M * PATCH_N; step++) {
        int i = step / PATCH_N, j = step % PATCH_N;
        if (i % 2) j = PATCH_N - 1 - j; // To and fro, so that each product reuses an operand.
        sums[i][j] += a_values[depth % 2][i] * b_values[depth % 2][j];
      }
    }
  }

  // Scaling also frees the sums from the register order that a 16-byte store needs, which would put
  // each in the same register bank as its factor.
#pragma unroll
  for (int i = 0; i < PATCH_M; i++) {
    int y = top + row + i / 4 * LANES_M * 4 + i % 4;
#pragma unroll
    for (int j = 0; j < PATCH_N; j += 4) {
      int x = left + column + j * LANES_N;
      if (y >= m || x >= n) continue;
      float *to = c + size_t(y) * n + x;
      const float run[] = {alpha * sums[i][j], alpha * sums[i][j + 1], alpha * sums[i][j + 2],
                           alpha * sums[i][j + 3]};
      if (ALIGNED) {
        *reinterpret_cast<float4 *>(to) = {run[0], run[1], run[2], run[3]};
      } else {
#pragma unroll
        for (int e = 0; e < 4; e++)
          if (x + e < n) to[e] = run[e];
      }
    }
  }
}

inline void launch_tiled(const float *a, const float *b, float *c, int m, int n, int k,
                         float alpha = 1) {
  dim3 grid((n + TILE_N - 1) / TILE_N, (m + TILE_M - 1) / TILE_M);
  bool aligned = n % 4 == 0 && k % 4 == 0 && (size_t(a) | size_t(b) | size_t(c)) % 16 == 0;
  if (aligned)
    matmul_tiled<true><<<grid, THREADS>>>(a, b, c, m, n, k, alpha);
  else
    matmul_tiled<false><<<grid, THREADS>>>(a, b, c, m, n, k, alpha);
}
