// out = max(factor * x + y, 0) as one kernel, which moves three arrays' worth of memory in pieces
// of 16 bytes. The arrays must start on 16 bytes, as cudaMalloc's do.
#pragma once

__device__ inline float scale_add_relu(float factor, float x, float y) {
  return fmaxf(fmaf(factor, x, y), 0.0f);
}

__global__ void fused(const float *__restrict__ x, const float *__restrict__ y, float factor,
                      float *__restrict__ out, int n) {
  int i = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
  if (i + 4 <= n) {
    float4 a = *reinterpret_cast<const float4 *>(x + i);
    float4 b = *reinterpret_cast<const float4 *>(y + i);
    *reinterpret_cast<float4 *>(out + i) = {
        scale_add_relu(factor, a.x, b.x), scale_add_relu(factor, a.y, b.y),
        scale_add_relu(factor, a.z, b.z), scale_add_relu(factor, a.w, b.w)};
  } else {
    for (; i < n; i++) out[i] = scale_add_relu(factor, x[i], y[i]);
  }
}

constexpr int FUSED_THREADS = 256;

inline void launch_fused(const float *x, const float *y, float factor, float *out, int n) {
  fused<<<(n - 1) / (4 * FUSED_THREADS) + 1, FUSED_THREADS>>>(x, y, factor, out, n);
}
