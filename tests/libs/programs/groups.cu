// Cooperative groups of every kind. Sums of floats show the order of their additions.
#include "harness.cuh"
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/barrier>

namespace cg = cooperative_groups;

constexpr int threads = 256, columns = 24;

// Each thread appends to a row of its own.
struct Row {
  unsigned *next;
  __device__ Row(unsigned *out) : next(out + cg::this_thread_block().thread_rank() * columns) {}
  __device__ Row &operator<<(unsigned value) { return *next++ = value, *this; }
  __device__ Row &bits(float value) { return *this << __float_as_uint(value); }
};

struct Triple {
  int a, b, c;
};

__device__ unsigned own() { return mix(cg::this_thread_block().thread_rank()); }

template <class Group> __device__ void any_size(const Group &group, Row &row) {
  const unsigned v = own();
  const float f = v % 100000 / 7.0f;
  row << group.size() << group.thread_rank() << group.meta_group_rank() << group.meta_group_size();
  row << group.shfl(v, group.size() / 2) << group.any(v % 16 == 0) << group.all(v % 16 != 0);
  row.bits(cg::reduce(group, f, cg::plus<float>()));
  row.bits(cg::inclusive_scan(group, f));
  row << cg::exclusive_scan(group, v) << cg::reduce(group, v, cg::less<unsigned>());
  row << cg::inclusive_scan(group, v, [](unsigned a, unsigned b) { return 3 * a + b; });
  row << cg::invoke_one_broadcast(group, [&] { return group.meta_group_rank() + 7; });
}

template <class Group> __device__ void within_warp(const Group &group, Row &row) {
  const unsigned v = own();
  any_size(group, row);
  int same;
  row << group.shfl_up(v, 3) << group.shfl_down(v, 2) << group.ballot(v & 1);
  row << group.match_any(v % 3) << group.match_all(v % 64 == 0, same);
  row << same << group.shfl(Triple{1, 2, int(v)}, 0).c;
  row << cg::exclusive_scan(group, v, cg::greater<unsigned>());
}

template <int Size> __global__ void tiles(unsigned *out) {
  Row row(out);
  const auto tile = cg::tiled_partition<Size>(cg::this_thread_block());
  if constexpr (Size <= 32) {
    within_warp(tile, row);
    row << tile.shfl_xor(own(), Size / 2);
  } else {
    for (unsigned i = 0; i < tile.meta_group_rank(); i++) tile.sync();
    any_size(tile, row);
    const cg::thread_block_tile<Size / 2> half = cg::tiled_partition<Size / 2>(tile);
    row << half.meta_group_rank() << cg::reduce(half, own(), cg::bit_xor<unsigned>());
  }
}

__device__ __noinline__ void members(cg::coalesced_group group, unsigned *out) {
  Row row(out);
  within_warp(group, row);
}

__global__ void partitions(unsigned *out, int how) {
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  if (how == 0) members(cg::binary_partition(warp, own() % 4 == 0), out);
  if (how == 1) members(cg::labeled_partition(warp, own() % 5), out);
  if (how == 2) members(cg::tiled_partition(cg::binary_partition(warp, own() % 8 != 0), 8), out);
  if (how == 3) members(cg::labeled_partition(cg::tiled_partition<16>(warp), own() % 2), out);
  if (how == 4 && own() % 3 == 0) members(cg::coalesced_threads(), out);
}

__device__ unsigned sum_through(cg::thread_group group, unsigned *room, unsigned value) {
  for (unsigned half = group.size() / 2; half != 0; half /= 2) {
    room[group.thread_rank()] = value;
    group.sync();
    if (group.thread_rank() < half) value += room[group.thread_rank() + half];
    cg::sync(group);
  }
  return value;
}

__global__ void generic(unsigned *out) {
  __shared__ unsigned room[threads];
  const cg::thread_block block = cg::this_thread_block();
  Row row(out);
  row << sum_through(block, room, own());
  unsigned *part = room + block.thread_rank() / 16 * 16;
  row << sum_through(cg::tiled_partition(block, 16), part, own());
  row << sum_through(cg::tiled_partition<16>(block), part, own());
  row << block.thread_index().y << block.dim_threads().z << cg::this_thread().size();
}

__global__ void updates(unsigned *out) {
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  const auto octet = cg::tiled_partition<8>(tile);
  unsigned *shared = out + threads * columns - 1 - columns * (threadIdx.x / 8);
  using Counter = cuda::atomic_ref<unsigned, cuda::thread_scope_block>;
  Row row(out);
  row << cg::exclusive_scan_update(octet, Counter(shared[0]), own());
  octet.sync();
  row << cg::inclusive_scan_update(octet, Counter(shared[0]), own());
  cg::reduce_update_async(tile, Counter(out[10]), own(), cg::greater<unsigned>());
  cg::reduce_store_async(octet, shared - 1, own(), cg::bit_or<unsigned>());
  cg::invoke_one(tile, [&] { atomicAdd(out + 11, 1); });
}

__global__ void copies(unsigned *out) {
  __shared__ __align__(16) unsigned char from[1024], to[1024];
  const auto block = cg::this_thread_block();
  for (int i = threadIdx.x; i < 1024; i += threads) from[i] = mix(i), to[i] = 0;
  block.sync();
  cg::memcpy_async(block, to, from + 16, cuda::aligned_size_t<16>(256));
  cg::memcpy_async(block, to + 260, from + 4, 100);
  cg::memcpy_async(block, to + 401, from + 2, 333);
  cg::memcpy_async(block, (short *)(to + 800), 50, (const short *)from, 70);
  cg::wait(block);
  out[threadIdx.x] = reinterpret_cast<unsigned *>(to)[threadIdx.x];
}

__global__ void whole_grid(unsigned *out) {
  const cg::grid_group grid = cg::this_grid();
  const unsigned rank = grid.thread_rank();
  out[rank] = mix(rank + grid.block_rank() + grid.num_blocks() + grid.is_valid());
  grid.barrier_wait(grid.barrier_arrive());
  const unsigned other = out[grid.size() - 1 - rank];
  cg::sync(grid);
  out[rank] += 3 * other;
}

unsigned *out;

void done(const char *label, int which = 0) {
  printf("%s %d %08x\n", label, which, digest(out, threads * columns));
  memset(out, 0, threads * columns * sizeof *out);
}

template <int Size> void test_tiles() {
  tiles<Size><<<1, dim3(16, 4, 4)>>>(out);
  done("tile", Size);
}

int main() {
  out = buffer<unsigned>(threads * columns);
  test_tiles<4>();
  test_tiles<32>();
  test_tiles<64>();
  test_tiles<128>();
  test_tiles<256>();
  for (int how = 0; how < 5; how++) {
    partitions<<<1, threads>>>(out, how);
    done("partition", how);
  }
  generic<<<1, dim3(8, 16, 2)>>>(out);
  done("generic");
  updates<<<1, threads>>>(out);
  done("updates");
  copies<<<1, threads>>>(out);
  done("copies");
  void *arguments[] = {&out};
  CHECK(cudaLaunchCooperativeKernel((void *)whole_grid, dim3(2, 2), dim3(16, 6), arguments, 0, 0));
  done("grid");
}
