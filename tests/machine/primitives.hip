// AMD's own warp, block and device primitives, from rocPRIM and hipCUB, against the standard
// library. They lean on DPP, swizzles, LDS, and look-back between workgroups.
#include "harness.h"

#include <hipcub/block/block_radix_sort.hpp>
#include <hipcub/block/block_reduce.hpp>
#include <hipcub/block/block_scan.hpp>
#include <hipcub/warp/warp_reduce.hpp>
#include <hipcub/warp/warp_scan.hpp>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>
#include <rocprim/warp/warp_sort.hpp>

#include <algorithm>
#include <numeric>
#include <vector>

constexpr int BLOCK = 256, COUNT = 1200 * 1024, BLOCKS = 16;

struct Outputs {
  u32 warp_scan, warp_sum, warp_sorted, half_warp_scan, block_scan, block_sum, block_sorted;
};

__global__ __launch_bounds__(BLOCK) void collectives(Outputs *outputs, const u32 *in) {
  using WarpScan = hipcub::WarpScan<u32, 64>;
  using HalfWarpScan = hipcub::WarpScan<u32, 32>;
  using WarpReduce = hipcub::WarpReduce<u32, 64>;
  using BlockScan = hipcub::BlockScan<u32, BLOCK>;
  using BlockReduce = hipcub::BlockReduce<u32, BLOCK>;
  using BlockSort = hipcub::BlockRadixSort<u32, BLOCK, 1>;
  __shared__ WarpScan::TempStorage warp_scan[BLOCK / 64];
  __shared__ HalfWarpScan::TempStorage half_warp_scan[BLOCK / 32];
  __shared__ WarpReduce::TempStorage warp_reduce[BLOCK / 64];
  __shared__ BlockScan::TempStorage block_scan;
  __shared__ BlockReduce::TempStorage block_reduce;
  __shared__ BlockSort::TempStorage block_sort;
  u32 i = blockIdx.x * BLOCK + threadIdx.x, x = in[i], keys[] = {x};
  Outputs &out = outputs[i];
  WarpScan(warp_scan[threadIdx.x / 64]).InclusiveSum(x, out.warp_scan);
  HalfWarpScan(half_warp_scan[threadIdx.x / 32]).InclusiveSum(x, out.half_warp_scan);
  out.warp_sum = WarpReduce(warp_reduce[threadIdx.x / 64]).Sum(x);
  BlockScan(block_scan).InclusiveSum(x, out.block_scan);
  out.block_sum = BlockReduce(block_reduce).Sum(x);
  BlockSort(block_sort).Sort(keys);
  out.block_sorted = keys[0];
  rocprim::warp_sort<u32, 64>().sort(x);
  out.warp_sorted = x;
}

static void check_collectives(const u32 *in) {
  Outputs *out = shared_array<Outputs>(BLOCKS * BLOCK);
  collectives<<<BLOCKS, BLOCK>>>(out, in);
  finish_kernels();
  auto sum = [=](int first, int end) { return std::accumulate(in + first, in + end, 0u); };
  auto ranked = [=](int i, int width) {
    std::vector<u32> keys(in + i - i % width, in + i - i % width + width);
    std::sort(keys.begin(), keys.end());
    return keys[i % width];
  };
  for (int i = 0; i < BLOCKS * BLOCK; i++) {
    tally.expect("warp scan", i, out[i].warp_scan, sum(i - i % 64, i + 1));
    tally.expect("half-warp scan", i, out[i].half_warp_scan, sum(i - i % 32, i + 1));
    tally.expect("block scan", i, out[i].block_scan, sum(i - i % BLOCK, i + 1));
    tally.expect("warp sort", i, out[i].warp_sorted, ranked(i, 64));
    tally.expect("block sort", i, out[i].block_sorted, ranked(i, BLOCK));
    if (i % 64 == 0) tally.expect("warp sum", i, out[i].warp_sum, sum(i, i + 64));
    if (i % BLOCK == 0) tally.expect("block sum", i, out[i].block_sum, sum(i, i + BLOCK));
  }
}

// `call` takes rocPRIM's storage and its size.
template <class Call>
static void check_device(const char *name, const u32 *out, const std::vector<u32> &expected, Call call) {
  size_t bytes = 0;
  require(call(nullptr, bytes));
  require(call(shared_array<char>(bytes), bytes));
  finish_kernels();
  for (size_t i = 0; i < expected.size(); i++) tally.expect(name, long(i), out[i], expected[i]);
}

int main() {
  u32 *in = shared_array<u32>(COUNT), *out = shared_array<u32>(COUNT);
  std::generate(in, in + COUNT, random_bits);
  check_collectives(in);

  std::vector<u32> expected(COUNT);
  std::partial_sum(in, in + COUNT, expected.begin());
  check_device("device scan", out, expected, [=](void *storage, size_t &bytes) {
    return rocprim::inclusive_scan(storage, bytes, in, out, COUNT);
  });
  check_device("device sum", out, {expected.back()}, [=](void *storage, size_t &bytes) {
    return rocprim::reduce(storage, bytes, in, out, COUNT);
  });
  // rocPRIM sorts these sizes in one block, by merging, and in one sweep with look-back.
  for (int count : {1000, 100000, COUNT}) {
    expected.assign(in, in + count);
    std::sort(expected.begin(), expected.end());
    check_device("device sort", out, expected, [=](void *storage, size_t &bytes) {
      return rocprim::radix_sort_keys(storage, bytes, in, out, count);
    });
  }
  return tally.status();
}
