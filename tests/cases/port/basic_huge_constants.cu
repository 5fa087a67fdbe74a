// Integers that are given float constants which they cannot hold.
#include <cfloat>
#include <cmath>
#include <cstdio>

#define FAR 1e10

__device__ int unreachable() { return INFINITY; }

__global__ void extremes(const int *values, int count, int *out) {
  int least = INFINITY, most = -FLT_MAX;
  long long wide = DBL_MAX;
  for (int i = 0; i < count; i++) least = min(least, values[i]), most = max(most, values[i]);
  out[0] = least, out[1] = most, out[2] = wide >> 40;
  out[3] = FAR;
  out[4] = (int)-1e20f;
  out[5] = unreachable();
}

static void show(const int *out) {
  cudaDeviceSynchronize();
  for (int i = 0; i < 6; i++) printf("%d%c", out[i], i < 5 ? ' ' : '\n');
}

int main() {
  int *values, *out, nearest = FLT_MAX;
  cudaMallocManaged(&values, 4 * sizeof *values);
  cudaMallocManaged(&out, 6 * sizeof *out);
  for (int i = 0; i < 4; i++) values[i] = 50 - 7 * i;
  for (int i = 0; i < 4; i++) nearest = values[i] < nearest ? values[i] : nearest;
  printf("%d\n", nearest);
  extremes<<<1, 1>>>(values, 4, out);
  show(out);
  cudaFree(values), cudaFree(out);
}
