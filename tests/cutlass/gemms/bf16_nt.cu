// bf16 into fp32 through the universal API, with K strided in both operands.
#include <cutlass/gemm/device/gemm_universal.h>

using Epilogue = cutlass::epilogue::thread::LinearCombination<float, 4, float, float>;
using Gemm = cutlass::gemm::device::GemmUniversal<
    cutlass::bfloat16_t, cutlass::layout::ColumnMajor, cutlass::bfloat16_t,
    cutlass::layout::RowMajor, float, cutlass::layout::RowMajor, float,
    cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80, cutlass::gemm::GemmShape<128, 128, 32>,
    cutlass::gemm::GemmShape<64, 64, 32>, cutlass::gemm::GemmShape<16, 8, 16>, Epilogue,
    cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>, 3>;

#define UNIVERSAL
#include "driver.h"
