// out = x w^T, as in a linear layer: x is m x k, w is n x k and out is m x n, all row-major fp16.
// Sums are kept in fp32. n and k must be multiples of 8, so that rows start on 16 bytes.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

struct Problem {
  const half *x, *w, *bias;
  half *out;
  int m, n, k;
};
