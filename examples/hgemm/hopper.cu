// One CUTLASS kernel for Hopper. A warp fetches slices with TMA for a cluster of two blocks, two
// warpgroups multiply with wgmma, and blocks stay on the GPU from tile to tile. Each kernel is slow
// to compile, so the Makefile builds this file once for each TILE_WIDTH and WITH_GELU.
#if defined(HOPPER) && !defined(__HIP_PLATFORM_AMD__)

// A kernel may then set itself up while the one before it ends.
#define CUTLASS_ENABLE_GDC_FOR_SM90

#include <cutlass/cutlass.h>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/epilogue/thread/activation.h>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

#include "hopper.cuh"

namespace epilogue = cutlass::epilogue;
namespace gemm = cutlass::gemm;
using Half = cutlass::half_t;
using Rows = cutlass::layout::RowMajor;
using Columns = cutlass::layout::ColumnMajor;

using Tile = cute::Shape<cute::_128, cute::Int<TILE_WIDTH>, cute::_64>;
using Cluster = cute::Shape<cute::_2, cute::_1, cute::_1>;

// In ping-pong each warpgroup has a tile of its own, and stores it while the other multiplies. The
// wider tile needs the registers of both.
constexpr bool PING_PONG = TILE_WIDTH < 256;
using Schedule = std::conditional_t<PING_PONG, gemm::KernelTmaWarpSpecializedPingpong,
                                    gemm::KernelTmaWarpSpecializedCooperative>;
using EpilogueSchedule = std::conditional_t<PING_PONG, epilogue::TmaWarpSpecialized,
                                            epilogue::TmaWarpSpecializedCooperative>;
using Fusion =
    std::conditional_t<WITH_GELU,
                       epilogue::fusion::LinCombPerColBiasEltAct<epilogue::thread::GELU_taylor,
                                                                 Half, float, Half, void>,
                       epilogue::fusion::LinearCombination<Half, float, void>>;

using Epilogue =
    epilogue::collective::CollectiveBuilder<cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp,
                                            Tile, Cluster, epilogue::collective::EpilogueTileAuto,
                                            float, float, void, Rows, 8, Half, Rows, 8,
                                            EpilogueSchedule, Fusion>::CollectiveOp;
using Stages = gemm::collective::StageCountAutoCarveout<int(sizeof(Epilogue::SharedStorage))>;
using Mainloop =
    gemm::collective::CollectiveBuilder<cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Half,
                                        Rows, 8, Half, Columns, 8, float, Tile, Cluster, Stages,
                                        Schedule>::CollectiveOp;
using Gemm = gemm::device::GemmUniversalAdapter<
    gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, Mainloop, Epilogue>>;

template <>
int launch_width<TILE_WIDTH, bool(WITH_GELU)>(const Problem &p, int units, int swizzle) {
  auto pitch = [](int64_t length) { return cute::make_stride(length, cute::_1{}, int64_t(0)); };
  auto input = [](const half *array) { return reinterpret_cast<const Half *>(array); };
  Gemm::Arguments arguments{gemm::GemmUniversalMode::kGemm,
                            {p.m, p.n, p.k},
                            {input(p.x), pitch(p.k), input(p.w), pitch(p.k)},
                            {{}, nullptr, pitch(p.n), reinterpret_cast<Half *>(p.out), pitch(p.n)}};
#if WITH_GELU
  arguments.epilogue.thread.bias_ptr = input(p.bias);
#endif
  arguments.hw_info.sm_count = units;
  arguments.scheduler.max_swizzle_size = swizzle;
  cutlass::Status status = Gemm::can_implement(arguments);
  if (status != cutlass::Status::kSuccess) return int(status);
  return int(Gemm().run(arguments, nullptr, nullptr, nullptr, /*launch_with_pdl=*/true));
}

#endif
