// CUDA's <cooperative_groups.h> on warps of 32 lanes. It takes the place of HIP's own header, whose
// coalesced groups span a whole wave. Tiles are in group_tiles.h, and algorithms in the other
// group_*.h.
#pragma once
#ifdef __HIP__

#include "thread.h"
#include "warp.h"

namespace waveport {
namespace groups {

enum class Kind { lanes, block, grid };

WAVEPORT_DEVICE unsigned long long grid_blocks() {
  return 1ull * gridDim.x * gridDim.y * gridDim.z;
}
WAVEPORT_DEVICE unsigned long long block_rank() {
  return blockIdx.x + gridDim.x * (blockIdx.y + 1ull * gridDim.y * blockIdx.z);
}

WAVEPORT_DEVICE void sync_grid() {
  if (!__ockl_grid_is_valid()) __builtin_trap(); // As in CUDA, when the launch is not cooperative.
  __ockl_grid_sync();
}

// The lanes of the caller's aligned run of `size`.
WAVEPORT_DEVICE unsigned tile_mask(unsigned size) {
  return full_mask >> (warp_size - size) << (lane_id() & ~(size - 1));
}

} // namespace groups
} // namespace waveport

namespace cooperative_groups {

class coalesced_group;

// Any group. The classes below hide these members with ones that need no test of the kind.
class thread_group {
public:
  WAVEPORT_DEVICE unsigned long long num_threads() const {
    if (kind == Kind::lanes) return __builtin_popcount(mask);
    return waveport::block_threads() * (kind == Kind::grid ? waveport::groups::grid_blocks() : 1);
  }
  WAVEPORT_DEVICE unsigned long long size() const { return num_threads(); }

  WAVEPORT_DEVICE unsigned long long thread_rank() const {
    if (kind == Kind::lanes) return __builtin_popcount(mask & waveport::lanemask_lt());
    const unsigned long long blocks = kind == Kind::grid ? waveport::groups::block_rank() : 0;
    return blocks * waveport::block_threads() + waveport::thread_rank();
  }

  WAVEPORT_DEVICE void sync() const {
    if (kind == Kind::lanes) waveport::sync_warp();
    if (kind == Kind::block) __syncthreads();
    if (kind == Kind::grid) waveport::groups::sync_grid();
  }

protected:
  using Kind = waveport::groups::Kind;
  WAVEPORT_DEVICE explicit thread_group(Kind kind, unsigned mask = 0) : kind(kind), mask(mask) {}

  Kind kind;
  unsigned mask;

  friend class coalesced_group;
};

class thread_block : public thread_group {
public:
  struct arrival_token {};

  WAVEPORT_DEVICE thread_block() : thread_group(Kind::block) {}

  static WAVEPORT_DEVICE void sync() { __syncthreads(); }
  static WAVEPORT_DEVICE unsigned thread_rank() { return waveport::thread_rank(); }
  static WAVEPORT_DEVICE unsigned num_threads() { return waveport::block_threads(); }
  static WAVEPORT_DEVICE unsigned size() { return num_threads(); }
  static WAVEPORT_DEVICE dim3 group_index() { return blockIdx; }
  static WAVEPORT_DEVICE dim3 thread_index() { return waveport::thread_index(); }
  static WAVEPORT_DEVICE dim3 dim_threads() { return waveport::block_dim(); }
  static WAVEPORT_DEVICE dim3 group_dim() { return dim_threads(); }

  // Every thread that arrives must also wait, so the wait can be the whole barrier.
  WAVEPORT_DEVICE arrival_token barrier_arrive() const { return {}; }
  WAVEPORT_DEVICE void barrier_wait(arrival_token &&) const { sync(); }
};

class grid_group : public thread_group {
public:
  using arrival_token = unsigned;

  WAVEPORT_DEVICE grid_group() : thread_group(Kind::grid) {}

  static WAVEPORT_DEVICE bool is_valid() { return __ockl_grid_is_valid(); }
  static WAVEPORT_DEVICE void sync() { waveport::groups::sync_grid(); }
  static WAVEPORT_DEVICE unsigned long long thread_rank() {
    return block_rank() * waveport::block_threads() + waveport::thread_rank();
  }
  static WAVEPORT_DEVICE unsigned long long num_threads() {
    return num_blocks() * waveport::block_threads();
  }
  static WAVEPORT_DEVICE unsigned long long size() { return num_threads(); }
  static WAVEPORT_DEVICE unsigned long long block_rank() { return waveport::groups::block_rank(); }
  static WAVEPORT_DEVICE unsigned long long num_blocks() { return waveport::groups::grid_blocks(); }
  static WAVEPORT_DEVICE dim3 block_index() { return blockIdx; }
  static WAVEPORT_DEVICE dim3 dim_blocks() { return gridDim; }
  static WAVEPORT_DEVICE dim3 group_dim() { return gridDim; }
  static WAVEPORT_DEVICE dim3 dim_threads() {
    const dim3 block = waveport::block_dim();
    return dim3(gridDim.x * block.x, gridDim.y * block.y, gridDim.z * block.z);
  }
  static WAVEPORT_DEVICE dim3 thread_index() {
    const dim3 block = waveport::block_dim(), at = waveport::thread_index();
    return dim3(blockIdx.x * block.x + at.x, blockIdx.y * block.y + at.y,
                blockIdx.z * block.z + at.z);
  }

  WAVEPORT_DEVICE arrival_token barrier_arrive() const { return 0; }
  WAVEPORT_DEVICE void barrier_wait(arrival_token &&) const { sync(); }
};

// Some lanes of one warp, ranked in lane order.
class coalesced_group : public thread_group {
public:
  // `meta_rank` is the group's place among the `meta_size` parts of its parent.
  WAVEPORT_DEVICE coalesced_group(unsigned lanes, unsigned meta_rank, unsigned meta_size)
      : thread_group(Kind::lanes, lanes), meta_rank(meta_rank), meta_size(meta_size) {}

  // The caller's run of `size` ranks in `parent`.
  WAVEPORT_DEVICE coalesced_group(const thread_group &parent, unsigned size)
      : coalesced_group(0, parent.thread_rank() / size, (parent.size() + size - 1) / size) {
    if (size - 1 >= waveport::warp_size || (size & (size - 1)) != 0) __builtin_trap();
    const unsigned left = parent.size() - meta_rank * size;
    if (parent.kind == Kind::lanes) {
      const unsigned first = wp_fns(parent.mask, 0, meta_rank * size + 1);
      const unsigned last = wp_fns(parent.mask, first, left < size ? left : size);
      mask = parent.mask & ~0u << first & ~0u >> (31 - last);
    } else {
      mask = waveport::groups::tile_mask(size);
      if (left < size) mask &= ~(mask << left);
    }
  }

  static WAVEPORT_DEVICE void sync() { waveport::sync_warp(); }
  WAVEPORT_DEVICE unsigned num_threads() const { return __builtin_popcount(mask); }
  WAVEPORT_DEVICE unsigned size() const { return num_threads(); }
  WAVEPORT_DEVICE unsigned thread_rank() const { return thread_group::thread_rank(); }
  WAVEPORT_DEVICE unsigned meta_group_rank() const { return meta_rank; }
  WAVEPORT_DEVICE unsigned meta_group_size() const { return meta_size; }
  WAVEPORT_DEVICE unsigned get_mask() const { return mask; }

  template <class T> WAVEPORT_DEVICE T shfl(WAVEPORT_MAYBE_UNDEF T value, int rank) const {
    if (rank == 0) return waveport::shuffle(value, __builtin_ctz(mask));
    return waveport::shuffle(value, mask == waveport::full_mask ? rank : wp_fns(mask, 0, rank + 1));
  }
  template <class T> WAVEPORT_DEVICE T shfl_down(WAVEPORT_MAYBE_UNDEF T value, unsigned n) const {
    return waveport::shuffle(value, neighbour(n + 1));
  }
  template <class T> WAVEPORT_DEVICE T shfl_up(WAVEPORT_MAYBE_UNDEF T value, int n) const {
    return waveport::shuffle(value, neighbour(-(n + 1)));
  }

  WAVEPORT_DEVICE int any(int predicate) const { return wp_any_sync(mask, predicate); }
  WAVEPORT_DEVICE int all(int predicate) const { return wp_all_sync(mask, predicate); }
  WAVEPORT_DEVICE unsigned ballot(int predicate) const {
    return ranks_of(wp_ballot_sync(mask, predicate));
  }
  template <class T> WAVEPORT_DEVICE unsigned match_any(T value) const {
    return ranks_of(wp_match_any_sync(mask, value));
  }
  template <class T> WAVEPORT_DEVICE unsigned match_all(T value, int &same) const {
    return ranks_of(wp_match_all_sync(mask, value, &same));
  }

private:
  // The lane of the `nth` member counting from the caller, who stands in for one that is missing.
  WAVEPORT_DEVICE unsigned neighbour(int nth) const {
    const unsigned lane = wp_fns(mask, waveport::lane_id(), nth);
    return lane < waveport::warp_size ? lane : waveport::lane_id();
  }

  // Turns a bit for each lane into a bit for each rank.
  WAVEPORT_DEVICE unsigned ranks_of(unsigned lanes) const {
    if (mask == waveport::full_mask) return lanes;
    unsigned ranks = 0;
    for (; lanes != 0; lanes &= lanes - 1)
      ranks |= 1u << __builtin_popcount(mask & ((lanes & -lanes) - 1));
    return ranks;
  }

  unsigned meta_rank, meta_size;
};

// Large tiles keep their scratch space elsewhere.
template <unsigned MaxBlockSize = 1024> struct block_tile_memory {};

WAVEPORT_DEVICE thread_block this_thread_block() { return {}; }
template <unsigned N> WAVEPORT_DEVICE thread_block this_thread_block(block_tile_memory<N> &) {
  return {};
}
WAVEPORT_DEVICE grid_group this_grid() { return {}; }
WAVEPORT_DEVICE coalesced_group coalesced_threads() { return {wp_activemask(), 0, 1}; }

WAVEPORT_DEVICE thread_group tiled_partition(const thread_group &parent, unsigned size) {
  return coalesced_group(parent, size);
}
WAVEPORT_DEVICE coalesced_group tiled_partition(const coalesced_group &parent, unsigned size) {
  return parent.size() <= size ? parent : coalesced_group(parent, size);
}

template <class Group>
WAVEPORT_DEVICE coalesced_group binary_partition(const Group &parent, bool side) {
  const unsigned all = parent.get_mask(), chosen = wp_ballot_sync(all, side);
  const bool split = chosen != 0 && chosen != all;
  return {side ? chosen : all & ~chosen, split && side, split ? 2u : 1u};
}

template <class Group, class Label>
WAVEPORT_DEVICE coalesced_group labeled_partition(const Group &parent, Label label) {
  if (std::is_same<Label, bool>::value) return binary_partition(parent, label);
  using Key = typename std::conditional<std::is_pointer<Label>::value, size_t, Label>::type;
  const unsigned peers = wp_match_any_sync(parent.get_mask(), (Key)label), leader = peers & -peers;
  const unsigned leaders = wp_ballot_sync(parent.get_mask(), leader == waveport::lanemask_eq());
  return coalesced_group(peers, __builtin_popcount(leaders & (leader - 1)),
                         __builtin_popcount(leaders));
}

template <class Group> WAVEPORT_DEVICE void sync(const Group &group) { group.sync(); }
template <class Group> WAVEPORT_DEVICE void synchronize(const Group &group) { group.sync(); }
template <class Group> WAVEPORT_DEVICE auto thread_rank(const Group &group) {
  return group.thread_rank();
}
template <class Group> WAVEPORT_DEVICE auto group_size(const Group &group) { return group.size(); }

template <class Group, class Function, class... Arguments>
WAVEPORT_DEVICE void invoke_one(const Group &group, Function &&function, Arguments &&...arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments &&>(arguments)...);
}

template <class Group, class Function, class... Arguments>
WAVEPORT_DEVICE auto invoke_one_broadcast(const Group &group, Function &&function,
                                          Arguments &&...arguments) {
  typename std::decay<decltype(function(static_cast<Arguments &&>(arguments)...))>::type result{};
  if (group.thread_rank() == 0) result = function(static_cast<Arguments &&>(arguments)...);
  return group.shfl(result, 0);
}

} // namespace cooperative_groups

#endif
