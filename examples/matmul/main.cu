// An fp32 matrix product, plain and tiled, beside cuBLAS. A size is m x n x k.
#include <cublas_v2.h>

#include "../common/example.cuh"
#include "plain.cuh"
#include "tiled.cuh"

int main(int argc, char **argv) {
  Example example(argc, argv, {{1, 1, 1}, {128, 256, 32}, {132, 260, 44}, {67, 301, 29}});
  cublasHandle_t blas;
  CHECK(cublasCreate(&blas));
  for (const auto &size : example.sizes) {
    int m = size[0], n = size[1], k = size[2];
    DeviceArray<float> a(size_t(m) * k), b(size_t(k) * n), c(size_t(m) * n);
    DeviceArray<double> exact(c.count);
    randomize(a, 1);
    randomize(b, 2);
    dim3 block(32, 8), grid((n + 31) / 32, (m + 7) / 8);
    matmul_plain<double><<<grid, block>>>(a, b, exact, m, n, k);

    auto plain = [&] { matmul_plain<float><<<grid, block>>>(a, b, c, m, n, k); };
    auto tiled = [&] { launch_tiled(a, b, c, m, n, k); };
    auto library = [&] {
      const float one = 1, zero = 0;
      CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a, k, &zero, c, n));
    };
    Trial trial{[&] { c.poison(); }, [&] { return relative_error(c, Stored<double>{exact}); }, 2e-5,
                2e-6 * m * n * k, "TFLOP/s"};
    example.compare(size, trial, {{"plain", plain}, {"tiled", tiled}, {"cuBLAS", library}});
  }
  CHECK(cublasDestroy(blas));
  return example.status();
}
