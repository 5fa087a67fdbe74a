// One Jacobi step for Laplace's equation. Each inner cell becomes the mean of its four neighbours,
// and the border keeps its values.
#pragma once

template <class Real>
__global__ void jacobi_step(const Real *from, Real *to, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  size_t i = size_t(y) * width + x;
  bool inner = x > 0 && x < width - 1 && y > 0 && y < height - 1;
  to[i] = inner ? Real(0.25) * ((from[i - 1] + from[i + 1]) + (from[i - width] + from[i + width]))
                : from[i];
}

// Leaves the result in `to`. `spare` is as large as the grid.
template <class Real>
void jacobi_plain(const Real *from, Real *to, Real *spare, int width, int height, int steps) {
  dim3 block(64, 4), grid((width + 63) / 64, (height + 3) / 4);
  for (int left = steps; left > 0; left--) {
    Real *next = left % 2 ? to : spare;
    jacobi_step<<<grid, block>>>(from, next, width, height);
    from = next;
  }
}
