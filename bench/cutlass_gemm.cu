// An fp16 GEMM for Hopper as one would first write it, for `waveport tune` to improve. The program
// multiplies square matrices of the size that it is given, and bench/cutlass.py calls gemm().
#include <cutlass/cutlass.h>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

using namespace cute;
using Half = cutlass::half_t;
using Rows = cutlass::layout::RowMajor;
using Columns = cutlass::layout::ColumnMajor;

using TileShape = Shape<_128, _128, _64>;
using ClusterShape = Shape<_1, _1, _1>;
using Epilogue = cutlass::epilogue::collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, TileShape, ClusterShape,
    cutlass::epilogue::collective::EpilogueTileAuto, float, float, void, Rows, 8, Half, Rows, 8,
    cutlass::epilogue::TmaWarpSpecializedCooperative>::CollectiveOp;
using Mainloop = cutlass::gemm::collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Half, Rows, 8, Half, Columns, 8, float,
    TileShape, ClusterShape,
    cutlass::gemm::collective::StageCountAutoCarveout<sizeof(Epilogue::SharedStorage)>,
    cutlass::gemm::KernelTmaWarpSpecializedCooperative>::CollectiveOp;
using Gemm = cutlass::gemm::device::GemmUniversalAdapter<
    cutlass::gemm::kernel::GemmUniversal<Shape<int, int, int>, Mainloop, Epilogue>>;

// D = A * transpose(B). Tiles are visited in bands of `swizzle`, which keeps operands in L2.
extern "C" int gemm(const Half *a, const Half *b, Half *d, int n, int swizzle) {
  static const int units = cutlass::KernelHardwareInfo::query_device_multiprocessor_count();
  const Gemm::GemmKernel::StrideA stride{n, _1{}, 0};
  Gemm::Arguments arguments{cutlass::gemm::GemmUniversalMode::kGemm,
                            {n, n, n},
                            {a, stride, b, stride},
                            {{1, 0}, nullptr, stride, d, stride},
                            {0, units}};
  arguments.scheduler.max_swizzle_size = swizzle;
  return Gemm()(arguments) != cutlass::Status::kSuccess;
}

// Small multiples of 1/4 give the same sums in any order.
__global__ void fill(Half *data) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x, mixed = i * 0x9e3779b9U;
  data[i] = Half(float(int((mixed ^ mixed >> 15) * 0x85ebca6bU >> 28) - 8) / 4);
}

__global__ void digest(const Half *data, unsigned *sum) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned part = __reduce_add_sync(~0U, data[i].raw() * (i | 1));
  if (threadIdx.x % 32 == 0) atomicAdd(sum + blockIdx.x % 4, part);
}

int main(int argc, char **argv) {
  const int n = argc > 1 ? atoi(argv[1]) : 4096, count = n * n, swizzle = 8;
  Half *data = nullptr;
  unsigned *sum = nullptr;
  if (cudaMalloc(&data, sizeof(Half) * 3 * count) || cudaMallocManaged(&sum, 16)) return 1;
  fill<<<count / 128, 256>>>(data);
  for (int i = 0; i < 20; i++)
    if (gemm(data, data + count, data + 2 * count, n, swizzle)) return 1;
  digest<<<count / 256, 256>>>(data + 2 * count, sum);
  if (cudaDeviceSynchronize()) return 1;
  printf("digest %u %u %u %u\n", sum[0], sum[1], sum[2], sum[3]);
}
