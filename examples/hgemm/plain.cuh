// The product in fp32 with no tensor cores, through tiles of 16 x 16. It is also the reference.
#pragma once

#include "problem.cuh"

template <class Out> __global__ void hgemm_plain(Problem p, Out *out) {
  __shared__ float x[16][17], w[16][17];
  const int tx = threadIdx.x, ty = threadIdx.y, top = blockIdx.y * 16, left = blockIdx.x * 16;
  float sum = 0;
  for (int depth = tx; depth - tx < p.k; depth += 16) {
    x[ty][tx] = top + ty < p.m && depth < p.k ? float(p.x[size_t(top + ty) * p.k + depth]) : 0;
    w[ty][tx] = left + ty < p.n && depth < p.k ? float(p.w[size_t(left + ty) * p.k + depth]) : 0;
    __syncthreads();
    for (int i = 0; i < 16; i++) sum += x[ty][i] * w[tx][i];
    __syncthreads();
  }
  if (top + ty < p.m && left + tx < p.n) out[size_t(top + ty) * p.n + left + tx] = Out(sum);
}

template <class Out> void launch_plain(const Problem &p, Out *out) {
  hgemm_plain<<<dim3((p.n + 15) / 16, (p.m + 15) / 16), dim3(16, 16)>>>(p, out);
}
