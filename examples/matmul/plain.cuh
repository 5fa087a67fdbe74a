// C = A B with a thread for each element. All three are row-major: A is m x k, and B is k x n.
#pragma once

template <class Sum>
__global__ void matmul_plain(const float *a, const float *b, Sum *c, int m, int n, int k) {
  size_t row = blockIdx.y * blockDim.y + threadIdx.y;
  size_t column = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= m || column >= n) return;
  Sum sum = 0;
  for (size_t i = 0; i < k; i++) sum += Sum(a[row * k + i]) * Sum(b[i * n + column]);
  c[row * n + column] = sum;
}
