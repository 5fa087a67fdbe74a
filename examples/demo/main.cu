// Counts the outliers in a signal and sums it, with the warp-level idioms that renaming alone gets
// wrong on a 64-lane wave: a 32-bit ballot, shuffles, warpSize and inline PTX.
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <vector>

#include "warp_tools.cuh"

#define CHECK(call)                                                                                \
  do {                                                                                             \
    cudaError_t status = (call);                                                                   \
    if (status != cudaSuccess) {                                                                   \
      fprintf(stderr, "%s\n", cudaGetErrorString(status));                                         \
      exit(1);                                                                                     \
    }                                                                                              \
  } while (0)

struct Totals {
  int outliers, sum;
};

__global__ void summarise(const int *signal, int limit, Totals *totals) {
  int value = signal[blockIdx.x * blockDim.x + threadIdx.x];
  unsigned outliers = __ballot_sync(0xffffffff, abs(value) > limit);
  int sum = warp_sum(value);
  if (lane_id() == 0) {
    atomicAdd(&totals->outliers, __popc(outliers));
    atomicAdd(&totals->sum, sum);
  }
}

int main() {
  const int count = 1 << 16, block = 256, limit = 900;
  std::vector<int> signal(count);
  Totals expected = {}, got = {};
  unsigned seed = 1;
  for (int &value : signal) {
    seed = seed * 1664525 + 1013904223;
    value = int(seed >> 16) % 2001 - 1000;
    expected.outliers += abs(value) > limit;
    expected.sum += value;
  }

  int *device_signal;
  Totals *device_totals;
  CHECK(cudaMalloc(&device_signal, count * sizeof(int)));
  CHECK(cudaMalloc(&device_totals, sizeof(Totals)));
  CHECK(cudaMemcpy(device_signal, signal.data(), count * sizeof(int), cudaMemcpyHostToDevice));
  CHECK(cudaMemset(device_totals, 0, sizeof(Totals)));
  summarise<<<count / block, block>>>(device_signal, limit, device_totals);
  CHECK(cudaMemcpy(&got, device_totals, sizeof(Totals), cudaMemcpyDeviceToHost));
  CHECK(cudaFree(device_signal));
  CHECK(cudaFree(device_totals));

  bool right = got.outliers == expected.outliers && got.sum == expected.sum;
  printf("%d outliers, sum %d: %s\n", got.outliers, got.sum, right ? "PASS" : "FAIL");
  return !right;
}
