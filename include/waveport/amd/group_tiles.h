// Cooperative groups' thread_block_tile. A tile within a warp works through shuffles. A tile of
// several warps meets at a barrier in shared memory and passes values through a slot for each warp.
#pragma once
#ifdef __HIP__

#include "groups.h"
#include "phase_barrier.h"

namespace waveport {
namespace groups {

constexpr unsigned max_warps = 1024 / warp_size;

// The tiles of all sizes form a binary tree, whose root has index 1.
WAVEPORT_DEVICE PhaseBarrier<block_scope> *tile_barriers() {
  __shared__ PhaseBarrier<block_scope> barriers[max_warps];
  return barriers;
}

template <unsigned Size> WAVEPORT_DEVICE bool fits_in_wave() {
  return Size <= (warp_per_wave() ? warp_size : __builtin_amdgcn_wavefrontsize());
}

// The whole block calls this before it first uses a tile that does not fit in a wave.
WAVEPORT_DEVICE void reset_tile_barriers() {
  __syncthreads();
  const unsigned node = thread_rank();
  if (node - 1 < max_warps - 1)
    tile_barriers()[node].word =
        PhaseBarrier<block_scope>::initial(max_warps >> (31 - __builtin_clz(node)));
  __syncthreads();
}

template <unsigned Size> struct Partition {
  WAVEPORT_DEVICE Partition(unsigned parent_rank, unsigned parent_size)
      : meta_rank(parent_rank / Size), meta_size((parent_size + Size - 1) / Size) {}

  static constexpr unsigned num_threads() { return Size; }
  static constexpr unsigned size() { return Size; }
  WAVEPORT_DEVICE unsigned meta_group_rank() const { return meta_rank; }
  WAVEPORT_DEVICE unsigned meta_group_size() const { return meta_size; }

  unsigned meta_rank, meta_size;
};

template <unsigned Size> struct LaneTile : cooperative_groups::thread_group, Partition<Size> {
  WAVEPORT_DEVICE explicit LaneTile(Partition<Size> part)
      : thread_group(Kind::lanes, get_mask()), Partition<Size>(part) {}

  using Partition<Size>::num_threads;
  using Partition<Size>::size;
  static WAVEPORT_DEVICE unsigned thread_rank() { return lane_id() % Size; }
  static WAVEPORT_DEVICE unsigned get_mask() { return tile_mask(Size); }
  static WAVEPORT_DEVICE void sync() { sync_warp(); }

  WAVEPORT_DEVICE operator cooperative_groups::coalesced_group() const {
    return {get_mask(), this->meta_rank, this->meta_size};
  }

  template <class T> static WAVEPORT_DEVICE T shfl(WAVEPORT_MAYBE_UNDEF T value, int rank) {
    return shuffle(value, rank, Size);
  }
  template <class T> static WAVEPORT_DEVICE T shfl_up(WAVEPORT_MAYBE_UNDEF T value, unsigned n) {
    return shuffle_up(value, n, Size);
  }
  template <class T> static WAVEPORT_DEVICE T shfl_down(WAVEPORT_MAYBE_UNDEF T value, unsigned n) {
    return shuffle_down(value, n, Size);
  }
  template <class T> static WAVEPORT_DEVICE T shfl_xor(WAVEPORT_MAYBE_UNDEF T value, unsigned n) {
    return shuffle_xor(value, n, Size);
  }

  static WAVEPORT_DEVICE int any(int predicate) { return wp_any_sync(get_mask(), predicate); }
  static WAVEPORT_DEVICE int all(int predicate) { return wp_all_sync(get_mask(), predicate); }
  static WAVEPORT_DEVICE unsigned ballot(int predicate) {
    return ranks_of(wp_ballot_sync(get_mask(), predicate));
  }
  template <class T> static WAVEPORT_DEVICE unsigned match_any(T value) {
    return ranks_of(wp_match_any_sync(get_mask(), value));
  }
  template <class T> static WAVEPORT_DEVICE unsigned match_all(T value, int &same) {
    return ranks_of(wp_match_all_sync(get_mask(), value, &same));
  }

private:
  static WAVEPORT_DEVICE unsigned ranks_of(unsigned lanes) {
    return lanes >> (lane_id() & ~(Size - 1));
  }
};

template <unsigned Size> struct WarpTile : Partition<Size> {
  static constexpr unsigned warps = Size / warp_size;

  WAVEPORT_DEVICE explicit WarpTile(Partition<Size> part) : Partition<Size>(part) {}

  static WAVEPORT_DEVICE unsigned thread_rank() { return waveport::thread_rank() % Size; }

  static WAVEPORT_DEVICE void sync() {
    if (fits_in_wave<Size>()) return sync_warp();
    auto &barrier = tile_barriers()[(1024 + waveport::thread_rank()) / Size];
    const auto token = barrier.current();
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    if (lane_id() == 0) barrier.arrive();
    barrier.wait(token);
  }

  // Each warp offers the value of its lane `from`. Lane i of every warp gets warp i's, repeating.
  template <class T> static WAVEPORT_DEVICE T gather(T value, unsigned from) {
    __shared__ unsigned slots[max_warps][(sizeof(T) + 3) / 4];
    const unsigned warp = waveport::thread_rank() / warp_size;
    if (lane_id() == from) __builtin_memcpy(slots[warp], static_cast<void *>(&value), sizeof(T));
    sync();
    __builtin_memcpy(static_cast<void *>(&value), slots[warp / warps * warps + lane_id() % warps],
                     sizeof(T));
    sync();
    return value;
  }

  template <class T> static WAVEPORT_DEVICE T shfl(WAVEPORT_MAYBE_UNDEF T value, unsigned rank) {
    return shuffle(gather(value, rank % warp_size), rank / warp_size);
  }
  static WAVEPORT_DEVICE int any(int predicate) { return wp_any(gather(wp_any(predicate), 0)); }
  static WAVEPORT_DEVICE int all(int predicate) { return !any(!predicate); }
};

template <unsigned Size>
using Tile = typename std::conditional<Size <= warp_size, LaneTile<Size>, WarpTile<Size>>::type;

} // namespace groups
} // namespace waveport

namespace cooperative_groups {

template <unsigned Size, class Parent = void>
class thread_block_tile : public waveport::groups::Tile<Size> {
  static_assert(Size - 1 < 1024 && (Size & (Size - 1)) == 0, "a tile's size is a power of two");
  using Base = waveport::groups::Tile<Size>;

public:
  WAVEPORT_DEVICE explicit thread_block_tile(waveport::groups::Partition<Size> part) : Base(part) {}

  template <class Other>
  WAVEPORT_DEVICE thread_block_tile(const thread_block_tile<Size, Other> &other) : Base(other) {}
};

template <unsigned Size, class Parent>
WAVEPORT_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
  if (std::is_same<Parent, thread_block>::value && !waveport::groups::fits_in_wave<Size>())
    waveport::groups::reset_tile_barriers();
  return thread_block_tile<Size, Parent>(
      waveport::groups::Partition<Size>(parent.thread_rank(), parent.size()));
}

WAVEPORT_DEVICE thread_block_tile<1> this_thread() {
  return thread_block_tile<1>(waveport::groups::Partition<1>(0, 1));
}

// Where tiles of several warps lived before CUDA 12.
namespace experimental {
template <unsigned TileCommunicationSize = 8, unsigned MaxBlockSize = 1024>
using block_tile_memory = cooperative_groups::block_tile_memory<MaxBlockSize>;
using cooperative_groups::this_thread_block;
using cooperative_groups::tiled_partition;
} // namespace experimental

} // namespace cooperative_groups

#endif
