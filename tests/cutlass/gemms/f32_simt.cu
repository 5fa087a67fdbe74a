// Column-major fp32 with every default, which means no tensor cores.
#include <cutlass/gemm/device/gemm.h>

using Columns = cutlass::layout::ColumnMajor;
using Gemm = cutlass::gemm::device::Gemm<float, Columns, float, Columns, float, Columns>;

#define ODD_SIZES
#include "driver.h"
