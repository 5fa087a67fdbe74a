// An fp16 matrix product in four ways, beside cuBLAS, and then with bias and GELU fused into it.
// A size is m x n x k.
#include <cublas_v2.h>

#include "../common/example.cuh"
#include "hopper.cuh"
#include "mma.cuh"
#include "plain.cuh"
#include "wmma.cuh"

#if defined(HOPPER) && !defined(__HIP_PLATFORM_AMD__)
#define WITH_CUTLASS
using WmmaTiling = Tiling<128, 256, 64, 3>;
using MmaTiling = Tiling<128, 256, 64, 4>;
#else
// These fit the 64 KiB of shared memory that a block has on AMD.
using WmmaTiling = Tiling<128, 128, 32, 3, 64, 32>;
using MmaTiling = Tiling<128, 128, 32, 4, 64, 32>;
#endif

struct ExactGelu {
  const float *product;
  const half *bias;
  int n;
  __device__ double operator()(size_t i) const {
    double v = double(product[i]) + float(bias[i % n]);
    return 0.5 * v * (1 + tanh(0.7978845608028654 * (v + 0.044715 * v * v * v)));
  }
};

struct StoredHalf {
  const half *values;
  __device__ double operator()(size_t i) const { return float(values[i]); }
};

void launch_cublas(cublasHandle_t blas, const Problem &p, half *out) {
  const float one = 1, zero = 0;
  CHECK(cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, p.n, p.m, p.k, &one, p.w, CUDA_R_16F, p.k, p.x,
                     CUDA_R_16F, p.k, &zero, out, CUDA_R_16F, p.n, CUBLAS_COMPUTE_32F,
                     CUBLAS_GEMM_DEFAULT));
}

int main(int argc, char **argv) {
  Example example(argc, argv, {{1, 8, 8}, {128, 128, 64}, {131, 136, 296}});
  cublasHandle_t blas;
  CHECK(cublasCreate(&blas));
  for (const auto &size : example.sizes) {
    int m = size[0], n = size[1], k = size[2];
    if (n % 8 || k % 8) refuse("n and k must be multiples of 8");
    DeviceArray<half> x(size_t(m) * k), w(size_t(n) * k), bias(n), out(size_t(m) * n);
    DeviceArray<half> from_cublas(out.count);
    DeviceArray<float> in_fp32(out.count);
    float scale = 3 / sqrtf(k); // Sums are then near 1, where GELU bends.
    randomize(x, 1);
    randomize(w, 2, -scale, scale);
    randomize(bias, 3);
    const Problem p{x, w, bias, out, m, n, k};
    launch_plain(p, in_fp32.data);
    launch_cublas(blas, p, from_cublas);

    std::vector<Version> products{
        {"plain", [&] { launch_plain(p, p.out); }},
        {"WMMA", [&] { CHECK((launch_hgemm<WmmaWarp, WmmaTiling>(p))); }},
        {"mma.sync", [&] { CHECK((launch_hgemm<MmaWarp, MmaTiling>(p))); }},
        {"cuBLAS", [&] { launch_cublas(blas, p, out); }}};
    std::vector<Version> fused{
        {"mma.sync+GELU", [&] { CHECK((launch_hgemm<MmaWarp, MmaTiling, true>(p))); }}};
#ifdef WITH_CUTLASS
    const int units = multiprocessors();
    products.push_back({"CUTLASS", [&] { CHECK(launch_hopper<false>(p, units)); }});
    fused.push_back({"CUTLASS+GELU", [&] { CHECK(launch_hopper<true>(p, units)); }});
#endif
    Trial trial{[&] { out.poison(); }, [&] { return relative_error(out, Stored<float>{in_fp32}); },
                1e-3, 2e-6 * m * n * k, "TFLOP/s"};
    trial.rests = true;
    trial.peer_error = [&] { return relative_error(out, StoredHalf{from_cublas}); };
    example.compare(size, trial, products);
    trial.error = [&] { return relative_error(out, ExactGelu{in_fp32, bias, n}); };
    trial.peer_error = nullptr;
    example.compare(size, trial, fused);
  }
  CHECK(cublasDestroy(blas));
  return example.status();
}
