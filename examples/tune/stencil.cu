// A nine-point cross on a square plate, whose edge of two cells is left alone. Each thread computes
// TX x TY cells, from a tile in shared memory or straight from the cache.
constexpr int RADIUS = 2, WIDTH = BX * TX, HEIGHT = BY * TY;

extern "C" __global__ void __launch_bounds__(BX *BY)
    stencil(const float *__restrict__ in, float *__restrict__ out, int n) {
  const int left = blockIdx.x * WIDTH, top = blockIdx.y * HEIGHT;
#if SHARED
  __shared__ float tile[HEIGHT + 2 * RADIUS][WIDTH + 2 * RADIUS];
  for (int y = threadIdx.y; y < HEIGHT + 2 * RADIUS; y += BY)
    for (int x = threadIdx.x; x < WIDTH + 2 * RADIUS; x += BX)
      tile[y][x] =
          in[min(max(top + y - RADIUS, 0), n - 1) * n + min(max(left + x - RADIUS, 0), n - 1)];
  __syncthreads();
  auto at = [&](int y, int x) { return tile[y + RADIUS][x + RADIUS]; };
#else
  auto at = [&](int y, int x) { return in[(top + y) * n + left + x]; };
#endif
#pragma unroll
  for (int j = 0; j < TY; j++)
#pragma unroll
    for (int i = 0; i < TX; i++) {
      int x = threadIdx.x + i * BX, y = threadIdx.y * TY + j;
      if (min(left + x, top + y) < RADIUS || max(left + x, top + y) >= n - RADIUS) continue;
      float near = at(y, x - 1) + at(y, x + 1) + at(y - 1, x) + at(y + 1, x);
      float far = at(y, x - 2) + at(y, x + 2) + at(y - 2, x) + at(y + 2, x);
      out[(top + y) * n + left + x] = 0.4f * at(y, x) + 0.1f * near + 0.05f * far;
    }
}
