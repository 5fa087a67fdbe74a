// Math whose exact results programs count on, as when they cut a power down to an integer.
#include <cmath>
#include <cstdio>

__global__ void powers(float two, float ten, int *cut) {
  const int i = threadIdx.x;
  const float level = i;
  cut[4 * i] = powf(two, level);
  cut[4 * i + 1] = pow(two, level);
  cut[4 * i + 2] = std::pow(ten, i % 10);
  cut[4 * i + 3] = powf(level * level, 0.5f) + powf(level - 9, 2) + 1 / powf(two, -(i % 9));
}

__global__ void edges(float huge, float zero) {
  printf("%lld %lld %ld %ld\n", llrintf(huge), llroundf(-huge), lrint((double)huge), lroundf(huge));
  printf("%ld %ld %lld %lld\n", lrintf(2.5f + zero), lroundf(2.5f + zero), llrint(-3.5 + zero),
         llround(-3.5 + zero));
  printf("%g %g %g %g\n", powf(zero, -1), powf(-zero, -3), powf(-2 + zero, 3), powf(zero, zero));
  printf("%g %g %g %g\n", powf(huge, 8), powf(huge, -8), powf(-zero, 0.5f), powf(-huge * huge, 0.5f));
  static_assert(sizeof std::pow(huge, 2) == sizeof(double), "a whole exponent widens the result");
}

int main() {
  const int count = 24;
  int *cut, *none;
  cudaMallocManaged(&cut, 4 * count * sizeof *cut);
  powers<<<1, count>>>(2, 10, cut);
  edges<<<1, 1>>>(1e30f, 0);
  cudaDeviceSynchronize();
  for (int i = 0; i < count; i++)
    printf("%d %d %d %d\n", cut[4 * i], cut[4 * i + 1], cut[4 * i + 2], cut[4 * i + 3]);
  const int status = cudaMallocManaged(&none, 0);
  printf("an empty allocation: %d %d\n", status, none == nullptr);
  cudaFree(cut), cudaFree(none);
}
