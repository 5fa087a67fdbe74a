// C = A B for square, row-major floats. A block computes a BM x BN tile of C, and each of its
// threads a TM x TN part of that, in groups of four columns so that a warp's accesses are
// contiguous.
template <int Width> struct alignas(4 * Width) Floats {
  float at[Width];
};

constexpr int THREADS = (BM / TM) * (BN / TN);

// A's tile is stored transposed, so that both are read along rows.
__device__ void load_tiles(const float *a, const float *b, float (*as)[BM + 4], float (*bs)[BN],
                           int n, int k) {
#pragma unroll
  for (int i = threadIdx.x * VEC; i < BM * BK; i += THREADS * VEC) {
    auto values = *(const Floats<VEC> *)&a[(blockIdx.y * BM + i / BK) * n + k + i % BK];
#pragma unroll
    for (int v = 0; v < VEC; v++) as[i % BK + v][i / BK] = values.at[v];
  }
#pragma unroll
  for (int i = threadIdx.x * VEC; i < BK * BN; i += THREADS * VEC)
    *(Floats<VEC> *)&bs[i / BN][i % BN] =
        *(const Floats<VEC> *)&b[(k + i / BN) * n + blockIdx.x * BN + i % BN];
}

extern "C" __global__ void __launch_bounds__(THREADS)
    gemm(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c, int n) {
  __shared__ __align__(16) float as[STAGES][BK][BM + 4], bs[STAGES][BK][BN];
  const int row = threadIdx.x / (BN / TN) * TM, column = threadIdx.x % (BN / TN) * 4;
  constexpr int GROUP_STRIDE = BN / TN * 4;
  Floats<4> sums[TM][TN / 4] = {};

  if (STAGES == 2) load_tiles(a, b, as[0], bs[0], n, 0);
  for (int k = 0, stage = 0; k < n; k += BK, stage = (stage + 1) % STAGES) {
    __syncthreads();
    int next = (stage + 1) % STAGES, ahead = k + (STAGES - 1) * BK;
    if (ahead < n) load_tiles(a, b, as[next], bs[next], n, ahead);
    if (STAGES == 1) __syncthreads();
#pragma unroll
    for (int d = 0; d < BK; d++)
#pragma unroll
      for (int j = 0; j < TN / 4; j++) {
        auto right = *(const Floats<4> *)&bs[stage][d][column + j * GROUP_STRIDE];
#pragma unroll
        for (int i = 0; i < TM; i++)
#pragma unroll
          for (int v = 0; v < 4; v++) sums[i][j].at[v] += as[stage][d][row + i] * right.at[v];
      }
  }
#pragma unroll
  for (int i = 0; i < TM; i++)
#pragma unroll
    for (int j = 0; j < TN / 4; j++)
      *(Floats<4> *)&c[(blockIdx.y * BM + row + i) * n + blockIdx.x * BN + column +
                       j * GROUP_STRIDE] = sums[i][j];
}
