// The usual WMMA GEMM: a warp for each 16x16 tile of the result, reading from global memory.
#include "harness.cuh"
#include <mma.h>

using namespace nvcuda::wmma;

__global__ void gemm(const half *a, const half *b, float *c, int n) {
  const int row = blockIdx.y * 16, col = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 16;
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0);
  for (int k = 0; k < n; k += 16) {
    load_matrix_sync(left, a + row * n + k, n);
    load_matrix_sync(right, b + col * n + k, n);
    mma_sync(sums, left, right, sums);
  }
  store_matrix_sync(c + row * n + col, sums, n, mem_row_major);
}

int main() {
  constexpr int n = 256;
  const auto value = [](int i) { return int(mix(i) % 9) - 4; };
  half *inputs = buffer<half>(2 * n * n);
  float *c = buffer<float>(n * n);
  for (int i = 0; i < 2 * n * n; i++) inputs[i] = float(value(i));
  gemm<<<dim3(n / 64, n / 16), 128>>>(inputs, inputs + n * n, c, n);
  finish();
  int wrong = 0;
  for (int i = 0; i < n * n; i++) {
    int sum = 0;
    for (int k = 0; k < n; k++) sum += value(i / n * n + k) * value((n + i % n) * n + k);
    wrong += c[i] != sum;
  }
  printf("%d wrong\n", wrong);
}
