// Runs one GEMM on fixed inputs and prints a digest of each result. Under nvcc it runs the CUTLASS
// `Gemm` of the file that includes it, and under hipcc what `waveport map` made of that file.
// Buffers are square, and are filled and read in memory order, so that the driver knows no layout.
// Inputs are small multiples of 1/8, so sums are exact in any order.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <type_traits>
#include <vector>

constexpr int LD = 272;

#ifdef __HIP__
#include "gemm.hpp"
using Types = gemm::Arguments;
#define GPU(name) hip##name
#else
using Types = Gemm;
#define GPU(name) cuda##name
#endif
using TypeA = Types::ElementA;
using TypeB = Types::ElementB;
using TypeC = Types::ElementC;

template <class T> T *filled(unsigned seed) {
  T *data = nullptr;
  if (GPU(MallocManaged)(&data, LD * LD * sizeof(T))) return nullptr;
  for (int i = 0; i < LD * LD; i++) {
    seed = seed * 1664525 + 1013904223;
    data[i] = T(float(int(seed >> 16) % 31 - 15) / (std::is_integral_v<T> ? 1 : 8));
  }
  return data;
}

template <class Scalars, class Bias>
auto set_bias(Scalars &to, Bias *bias, int) -> decltype(void(to.bias = bias)) {
  to.bias = bias;
}
template <class Scalars, class Bias> void set_bias(Scalars &, Bias *, long) {}

struct Problem {
  int m, n, k, ldc;
  float alpha, beta;
};

bool multiply(Problem p, TypeA *a, TypeB *b, TypeC *c, TypeC *d, [[maybe_unused]] TypeC *bias) {
#if defined(__HIP__)
  gemm::Arguments arguments{p.m, p.n, p.k, a, LD, b, LD, c, p.ldc, d, LD};
  arguments.alpha = p.alpha;
  arguments.beta = p.beta;
  set_bias(arguments, bias, 0);
  fprintf(stderr, "%s\n", gemm::uses_fallback(arguments) ? "fallback" : "Composable Kernel");
  return gemm::run(arguments) == hipSuccess;
#else
#if defined(COLLECTIVE)
  const auto strided = [](auto stride) {
    cute::get<cute::is_static_v<decltype(cute::get<0>(stride))> ? 1 : 0>(stride) = LD;
    return stride;
  };
  using Kernel = Gemm::GemmKernel;
  Gemm::Arguments arguments{
      cutlass::gemm::GemmUniversalMode::kGemm,
      {p.m, p.n, p.k, 1},
      {a, strided(Kernel::StrideA{}), b, strided(Kernel::StrideB{})},
      {{p.alpha, p.beta}, c, strided(Kernel::StrideC{}), d, strided(Kernel::StrideD{})}};
#ifdef BIAS
  arguments.epilogue.thread.bias_ptr = bias;
#endif
#else
  using Scalar = Gemm::EpilogueOutputOp::ElementCompute;
  const Gemm::EpilogueOutputOp::Params scalars(Scalar(p.alpha), Scalar(p.beta));
#ifdef UNIVERSAL
  Gemm::Arguments arguments(cutlass::gemm::GemmUniversalMode::kGemm, {p.m, p.n, p.k}, 1, scalars, a,
                            b, c, d, 0, 0, 0, 0, LD, LD, p.ldc, LD);
#else
  Gemm::Arguments arguments({p.m, p.n, p.k}, {a, LD}, {b, LD}, {c, p.ldc}, {d, LD}, scalars);
#endif
#endif
  return Gemm::can_implement(arguments) == cutlass::Status::kSuccess &&
         Gemm()(arguments) == cutlass::Status::kSuccess;
#endif
}

int main() {
  const float alpha = std::is_same_v<TypeC, int8_t> ? 0.0625F
                      : std::is_integral_v<TypeC>   ? 3
                                                    : 0.75F;
  std::vector<Problem> problems{
      {256, 256, 256, LD, alpha, 0}, {200, 144, 176, LD, alpha, -2}, {8, 16, 32, LD, alpha, 1}};
#ifdef ODD_SIZES
  problems.push_back({131, 77, 53, LD, alpha, 2});
#endif
#ifndef COLLECTIVE
  problems.push_back({136, 80, 208, 0, alpha, 1}); // A stride of 0 makes C a bias.
#endif
  for (const Problem p : problems) {
    TypeC *d = filled<TypeC>(4);
    if (!multiply(p, filled<TypeA>(1), filled<TypeB>(2), filled<TypeC>(3), d, filled<TypeC>(5)) ||
        GPU(DeviceSynchronize)())
      return printf("%dx%dx%d failed\n", p.m, p.n, p.k), 1;
    uint32_t hash = 0;
    double sum = 0;
    for (size_t i = 0; i < LD * LD * sizeof(TypeC); i++)
      hash = (hash ^ reinterpret_cast<uint8_t *>(d)[i]) * 16777619;
    for (int i = 0; i < LD * LD; i++) sum += std::fabs(float(d[i])) * (1 + i % 7);
    printf("%dx%dx%d bits %08x sum %.2f\n", p.m, p.n, p.k, hash, sum);
  }
}
