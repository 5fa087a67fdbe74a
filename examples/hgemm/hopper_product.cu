#include "hopper.cuh"

#ifndef __HIP_PLATFORM_AMD__
int hopper_product(const Problem &p, int units) {
  using namespace cute;
  return Hopper<Shape<_128, _256, _64>, Shape<_2, _1, _1>,
                cutlass::gemm::KernelTmaWarpSpecializedCooperative,
                cutlass::epilogue::TmaWarpSpecializedCooperative, Product>::launch(p, units, 4, 2);
}
#endif
