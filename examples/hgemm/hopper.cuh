// The product on Hopper, through CUTLASS: one warp fetches slices with TMA for a cluster of two
// blocks, two warpgroups multiply them with wgmma, and blocks stay on the GPU from tile to tile.
// AMD has none of these, and takes mma.cuh instead.
#pragma once
#ifndef __HIP_PLATFORM_AMD__

#include <cutlass/cutlass.h>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/epilogue/thread/activation.h>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

#include "problem.cuh"

template <class Tile, class Cluster, class Schedule, class EpilogueSchedule, class Fusion>
struct Hopper {
  using Half = cutlass::half_t;
  using Rows = cutlass::layout::RowMajor;
  using Columns = cutlass::layout::ColumnMajor;
  using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Tile, Cluster,
      cutlass::epilogue::collective::EpilogueTileAuto, float, float, void, Rows, 8, Half, Rows, 8,
      EpilogueSchedule, Fusion>::CollectiveOp;
  using Stages = cutlass::gemm::collective::StageCountAutoCarveout<int(
      sizeof(typename Epilogue::SharedStorage))>;
  using Mainloop = typename cutlass::gemm::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Half, Rows, 8, Half, Columns, 8, float,
      Tile, Cluster, Stages, Schedule>::CollectiveOp;
  using Gemm = cutlass::gemm::device::GemmUniversalAdapter<
      cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, Mainloop, Epilogue>>;

  static int launch(const Problem &p, int units, int swizzle, int raster) {
    auto pitch = [](int64_t length) { return cute::make_stride(length, cute::_1{}, int64_t(0)); };
    typename Gemm::Arguments arguments{
        cutlass::gemm::GemmUniversalMode::kGemm,
        {p.m, p.n, p.k},
        {reinterpret_cast<const Half *>(p.x), pitch(p.k), reinterpret_cast<const Half *>(p.w),
         pitch(p.k)},
        {{}, nullptr, pitch(p.n), reinterpret_cast<Half *>(p.out), pitch(p.n)}};
    if constexpr (Fusion::IsPerColBiasSupported)
      arguments.epilogue.thread.bias_ptr = reinterpret_cast<const Half *>(p.bias);
    arguments.hw_info.sm_count = units;
    arguments.scheduler.max_swizzle_size = swizzle;
    arguments.scheduler.raster_order = decltype(arguments.scheduler.raster_order)(raster);
    cutlass::Status status = Gemm::can_implement(arguments);
    return int(status == cutlass::Status::kSuccess ? Gemm().run(arguments) : status);
  }
};

using Product = cutlass::epilogue::fusion::LinearCombination<cutlass::half_t, float, void>;
using BiasGelu = cutlass::epilogue::fusion::LinCombPerColBiasEltAct<
    cutlass::epilogue::thread::GELU_taylor, cutlass::half_t, float, cutlass::half_t, void>;

#endif
