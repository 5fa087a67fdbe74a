// What the test programs share: repeatable inputs, managed buffers, and digests of results.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>

#define CHECK(call) check(call, __LINE__)
inline void check(cudaError_t status, int line) {
  if (status == cudaSuccess) return;
  printf("line %d failed: %s\n", line, cudaGetErrorString(status));
  exit(1);
}

__host__ __device__ inline unsigned mix(unsigned x) {
  x = (x ^ x >> 16) * 0x21f0aaadu + 0x9e3779b9u;
  x = (x ^ x >> 15) * 0x735a2d97u;
  return x ^ x >> 15;
}

template <class T> T *buffer(size_t count) {
  T *data;
  CHECK(cudaMallocManaged(&data, count * sizeof(T)));
  memset(static_cast<void *>(data), 0, count * sizeof(T));
  return data;
}

inline void finish() {
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
}

template <class T> unsigned digest(const T *data, size_t count) {
  finish();
  const unsigned char *bytes = reinterpret_cast<const unsigned char *>(data);
  unsigned sum = 1;
  for (size_t i = 0; i < count * sizeof(T); i++) sum = mix(sum + bytes[i]);
  return sum;
}

template <class T> void report(const char *label, const T *data, size_t count) {
  printf("%s %08x\n", label, digest(data, count));
}
