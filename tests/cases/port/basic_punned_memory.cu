// Memory that is written as one type and read as another.
#include <cstdint>
#include <cstdio>
#include <cuda_fp16.h>

__device__ void set_bits(int *word, int bits) { *word = bits; }

__global__ void direct(float *data, int i, int j, float *out) {
  data[i] = 1;
  ((unsigned *)data)[j] |= 0x80000000;
  out[0] = data[i];
  *reinterpret_cast<long long *>(&data[j]) = 0x4000000040400000;
  out[1] = data[i];
}

__global__ void named(float *data, int i, int j, float *out) {
  int *words = (int *)data;
  data[i] = 1;
  words[j] += 1 << 23;
  out[2] = data[i];
}

__global__ void passed(float *data, int i, int j, float *out) {
  data[i] = 1;
  set_bits((int *)(data + j), 0x40a00000);
  out[3] = data[i];
}

template <class T> __global__ void packed(T *data, int i, int j, float *out) {
  data[i] = 1.0f;
  reinterpret_cast<uint32_t *>(data)[j] = 0x46004600;
  out[4] = data[i];
}

int main() {
  float *data, *out;
  cudaMallocManaged(&data, 8 * sizeof *data);
  cudaMallocManaged(&out, 5 * sizeof *out);
  direct<<<1, 1>>>(data, 2, 2, out);
  named<<<1, 1>>>(data, 2, 2, out);
  passed<<<1, 1>>>(data, 2, 2, out);
  packed<<<1, 1>>>((half *)data, 2, 1, out);
  cudaDeviceSynchronize();
  for (int i = 0; i < 5; i++) printf("%g\n", out[i]);
  cudaFree(data), cudaFree(out);
}
