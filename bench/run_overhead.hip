// The least work of each kind, for bench/run.py: MEGABYTES of device memory and LAUNCHES launches.
#include <hip/hip_runtime.h>

#include <cstdlib>

__global__ void count(int *total) { atomicAdd(total, 1); }

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  size_t bytes = (strtoull(argv[1], nullptr, 10) << 20) + sizeof(int);
  int launches = strtol(argv[2], nullptr, 10), *total = nullptr, result = 0;
  if (hipMalloc(&total, bytes) != hipSuccess || hipMemset(total, 0, bytes) != hipSuccess) return 1;
  // With memory to fill, the grid is large enough to keep every thread of the machine busy.
  int blocks = bytes > sizeof(int) ? 4096 : 1;
  for (int i = 0; i < launches; i++) count<<<blocks, 256>>>(total);
  if (hipMemcpy(&result, total, sizeof result, hipMemcpyDeviceToHost) != hipSuccess) return 1;
  return result != launches * blocks * 256;
}
