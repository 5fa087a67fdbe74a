// A Composable Kernel fp16 GEMM against a product on the host. It pipelines buffer loads through
// LDS into MFMAs, and its size leaves partial tiles.
#include "harness.h"

#include <ck/ck.hpp>
#include <ck/tensor_operation/gpu/device/impl/device_gemm_xdl_cshuffle.hpp>
#include <ck/tensor_operation/gpu/element/element_wise_operation.hpp>

namespace device = ck::tensor_operation::device;
using Rows = ck::tensor_layout::gemm::RowMajor;
using Columns = ck::tensor_layout::gemm::ColumnMajor;
using Same = ck::tensor_operation::element_wise::PassThrough;
template <int... N> using S = ck::Sequence<N...>;

// Workgroups of 256 threads make tiles of 128 x 128 x 32, from 32 x 32 MFMAs.
using Gemm = device::DeviceGemm_Xdl_CShuffle<
    Rows, Columns, Rows, f16, f16, f16, f32, f16, Same, Same, Same,
    device::GemmSpecialization::MNKPadding, 1, 256, 128, 128, 32, 8, 8, 32, 32, 2, 2, S<4, 64, 1>,
    S<1, 0, 2>, S<1, 0, 2>, 2, 8, 8, true, S<4, 64, 1>, S<1, 0, 2>, S<1, 0, 2>, 2, 8, 8, true, 1, 1,
    S<1, 32, 1, 8>, 8>;

int main() {
  constexpr int M = 300, N = 264, K = 200;
  f16 *a = shared_array<f16>(M * K), *b = shared_array<f16>(N * K), *c = shared_array<f16>(M * N);
  for (int i = 0; i < M * K; i++) a[i] = f16(int(random_bits() % 7) - 3);
  for (int i = 0; i < N * K; i++) b[i] = f16(int(random_bits() % 7) - 3);
  auto argument = Gemm::MakeArgument(a, b, c, M, N, K, K, K, N, {}, {}, {});
  Gemm::MakeInvoker().Run(argument);
  finish_kernels();
  for (int i = 0; i < M * N; i++) {
    f32 sum = 0;
    for (int k = 0; k < K; k++) sum += f32(a[i / N * K + k]) * f32(b[i % N * K + k]);
    tally.expect("product", i, i64(c[i]), i64(sum));
  }
  return tally.status();
}
