// Functions that promise a value and give none, whose callers never look.
#include <cstdio>

__device__ int store(int *out, int value) { *out = value; }

__device__ bool clip(int *value) {
  if (*value > 2) {
    *value = 2;
    return true;
  }
}

__device__ float *fill(int *out, int count) {
  for (int i = 0; i < count; i++) {
    if (out[i] < 0) return nullptr;
    out[i] += 10;
  }
}

__global__ void work(int *out) {
  int *own = out + 2 * threadIdx.x;
  store(own, threadIdx.x), store(own + 1, 7);
  clip(own);
  fill(own, 2);
}

cudaError_t launch(int *out) {
  work<<<1, 4>>>(out);
  cudaDeviceSynchronize();
}

int report(const int *out, int count) {
  for (int i = 0; i < count; i++) printf("%d\n", out[i]);
}

int main() {
  int *out;
  cudaMallocManaged(&out, 8 * sizeof *out);
  launch(out);
  report(out, 8);
  cudaFree(out);
}
