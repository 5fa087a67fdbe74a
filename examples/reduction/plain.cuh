// The textbook sum: a tree in shared memory, launched again on the blocks' sums until one is left.
#pragma once

__global__ void sum_tree(const float *values, float *sums, int n) {
  __shared__ float tree[256];
  int i = blockIdx.x * 256 + threadIdx.x;
  tree[threadIdx.x] = i < n ? values[i] : 0;
  __syncthreads();
  for (int step = 1; step < 256; step *= 2) {
    if (threadIdx.x % (2 * step) == 0) tree[threadIdx.x] += tree[threadIdx.x + step];
    __syncthreads();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = tree[0];
}

// scratch holds n / 128 + 4 floats.
inline void sum_plain(const float *values, int n, float *scratch, float *sum) {
  while (n > 256) {
    int blocks = (n + 255) / 256;
    sum_tree<<<blocks, 256>>>(values, scratch, n);
    values = scratch, scratch += blocks, n = blocks;
  }
  sum_tree<<<1, 256>>>(values, sum, n);
}
