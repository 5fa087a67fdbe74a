// Each warp's first lane takes an item from a queue, and the whole warp works on it.
#include <cstdio>

__device__ int next_item;

__global__ void work(int *visits, int *labels, int count) {
  const int lane = threadIdx.x % 32;
  while (true) {
    int item = 0;
    if (lane == 0) item = atomicAdd(&next_item, 1);
    item = __shfl_sync(0xffffffff, item, 0);
    if (item >= count) break;
    atomicAdd(&visits[item], 1);
    if (lane == 0) labels[item] = 3 * item;
  }
}

int main() {
  constexpr int count = 12;
  int *visits, *labels;
  cudaMallocManaged(&visits, count * sizeof *visits);
  cudaMallocManaged(&labels, count * sizeof *labels);
  cudaMemset(visits, 0, count * sizeof *visits);
  work<<<1, 64>>>(visits, labels, count);
  cudaDeviceSynchronize();
  for (int i = 0; i < count; i++) printf("%d: %d lanes\n", labels[i], visits[i]);
  cudaFree(visits), cudaFree(labels);
}
