// Reductions and scans over cooperative groups. They combine values in the order that CUDA's do, so
// floating-point results have the same bits.
#pragma once
#ifdef __HIP__

#include "group_tiles.h"
#include <atomic>

namespace cooperative_groups {

#define WAVEPORT_OPERATOR(name, fetch, expression)                                                 \
  template <class T> struct name {                                                                 \
    WAVEPORT_DEVICE T operator()(T a, T b) const { return expression; }                            \
    template <class Atomic> static WAVEPORT_DEVICE T update(Atomic &to, T value) {                 \
      return to.fetch(value, std::memory_order_relaxed);                                           \
    }                                                                                              \
  };
WAVEPORT_OPERATOR(plus, fetch_add, a + b)
WAVEPORT_OPERATOR(less, fetch_min, b < a ? b : a)
WAVEPORT_OPERATOR(greater, fetch_max, a < b ? b : a)
WAVEPORT_OPERATOR(bit_and, fetch_and, (a & b))
WAVEPORT_OPERATOR(bit_or, fetch_or, a | b)
WAVEPORT_OPERATOR(bit_xor, fetch_xor, a ^ b)
#undef WAVEPORT_OPERATOR

} // namespace cooperative_groups

namespace waveport {
// Apart from the tiles, so that a program's unqualified calls find none of these functions.
namespace collectives {

using groups::LaneTile;
using groups::WarpTile;

template <unsigned Size, class T, class Op> WAVEPORT_DEVICE T reduce_lanes(T value, Op &op) {
#pragma unroll
  for (unsigned distance = Size / 2; distance != 0; distance /= 2)
    value = op(value, shuffle_xor(value, distance));
  return value;
}

template <unsigned Size, class T, class Op> WAVEPORT_DEVICE T scan_lanes(T value, Op &op) {
#pragma unroll
  for (unsigned distance = 1; distance < Size; distance *= 2) {
    const T earlier = shuffle_up(value, distance, Size);
    if (distance <= lane_id() % Size) value = op(value, earlier);
  }
  return value;
}

// A thread's sums with and without its own value. The first thread has nothing `before`.
template <class T> struct Prefix {
  T through, before;
};

template <unsigned Size, class T, class Op>
WAVEPORT_DEVICE Prefix<T> scan(const LaneTile<Size> &, T value, Op &op) {
  value = scan_lanes<Size>(value, op);
  return {value, shuffle_up(value, 1, Size)};
}

template <unsigned Size, class T, class Op>
WAVEPORT_DEVICE Prefix<T> scan(const WarpTile<Size> &tile, T value, Op &op) {
  value = scan_lanes<warp_size>(value, op);
  const T before = shuffle_up(value, 1);
  const T totals = scan_lanes<Size / warp_size>(tile.gather(value, warp_size - 1), op);
  const unsigned warp = tile.thread_rank() / warp_size;
  const T earlier = shuffle(totals, warp - 1);
  if (warp == 0) return {value, before};
  return {op(value, earlier), lane_id() == 0 ? earlier : op(before, earlier)};
}

// Pointer jumping: each turn doubles the distance in ranks to the lane that is read.
template <class T, class Op>
WAVEPORT_DEVICE Prefix<T> scan(const cooperative_groups::coalesced_group &group, T value, Op &op) {
  const unsigned below = group.get_mask() & lanemask_lt();
  const int previous = below != 0 ? 31 - __builtin_clz(below) : lane_id();
  int source = previous;
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    const T earlier = shuffle(value, source);
    if (distance <= group.thread_rank()) value = op(value, earlier);
    source = shuffle(source, source);
  }
  return {value, shuffle(value, previous)};
}

template <unsigned Size, class T, class Op>
WAVEPORT_DEVICE T total(const LaneTile<Size> &, T value, Op &op) {
  return reduce_lanes<Size>(value, op);
}

template <unsigned Size, class T, class Op>
WAVEPORT_DEVICE T total(const WarpTile<Size> &tile, T value, Op &op) {
  return reduce_lanes<Size / warp_size>(tile.gather(reduce_lanes<warp_size>(value, op), 0), op);
}

template <class T, class Op>
WAVEPORT_DEVICE T total(const cooperative_groups::coalesced_group &group, T value, Op &op) {
  if (group.get_mask() == full_mask) return reduce_lanes<warp_size>(value, op);
  return shuffle(collectives::scan(group, value, op).through, 31 - __builtin_clz(group.get_mask()));
}

// Applies `op` to an atomic object, and returns what it held.
template <class Atomic, class T, class Op>
WAVEPORT_DEVICE auto update(Atomic &to, T value, Op &, int) -> decltype(Op::update(to, value)) {
  return Op::update(to, value);
}
template <class Atomic, class T, class Op>
WAVEPORT_DEVICE T update(Atomic &to, T value, Op &op, long) {
  T seen = to.load(std::memory_order_relaxed);
  while (!to.compare_exchange_weak(seen, op(seen, value), std::memory_order_relaxed)) continue;
  return seen;
}

template <class Group, class Atomic, class T, class Op>
WAVEPORT_DEVICE Prefix<T> scan_update(const Group &group, Atomic &to, T value, Op &op) {
  const Prefix<T> prefix = collectives::scan(group, value, op);
  if (group.thread_rank() == group.size() - 1)
    value = collectives::update(to, prefix.through, op, 0);
  const T start = group.shfl(value, group.size() - 1);
  return {op(start, prefix.through), group.thread_rank() == 0 ? start : op(start, prefix.before)};
}

template <class T> WAVEPORT_DEVICE void store(T *to, T value) { *to = value; }
template <class Atomic, class T> WAVEPORT_DEVICE void store(Atomic &to, T value) {
  to.store(value, std::memory_order_relaxed);
}

} // namespace collectives
} // namespace waveport

namespace cooperative_groups {

template <class Group, class T, class Op>
WAVEPORT_DEVICE T reduce(const Group &group, T value, Op op) {
  return waveport::collectives::total(group, value, op);
}

template <class Group, class Atomic, class T, class Op>
WAVEPORT_DEVICE void reduce_update_async(const Group &group, Atomic &&to, T value, Op op) {
  value = waveport::collectives::total(group, value, op);
  if (group.thread_rank() == 0) waveport::collectives::update(to, value, op, 0);
}

template <class Group, class Place, class T, class Op>
WAVEPORT_DEVICE void reduce_store_async(const Group &group, Place &&to, T value, Op op) {
  value = waveport::collectives::total(group, value, op);
  if (group.thread_rank() == 0) waveport::collectives::store(to, value);
}

template <class Group, class T, class Op = plus<T>>
WAVEPORT_DEVICE T inclusive_scan(const Group &group, T value, Op op = Op()) {
  return waveport::collectives::scan(group, value, op).through;
}

template <class Group, class T, class Op = plus<T>>
WAVEPORT_DEVICE T exclusive_scan(const Group &group, T value, Op op = Op()) {
  const T before = waveport::collectives::scan(group, value, op).before;
  return group.thread_rank() == 0 ? T() : before;
}

template <class Group, class Atomic, class T, class Op = plus<T>>
WAVEPORT_DEVICE T inclusive_scan_update(const Group &group, Atomic &&to, T value, Op op = Op()) {
  return waveport::collectives::scan_update(group, to, value, op).through;
}

template <class Group, class Atomic, class T, class Op = plus<T>>
WAVEPORT_DEVICE T exclusive_scan_update(const Group &group, Atomic &&to, T value, Op op = Op()) {
  return waveport::collectives::scan_update(group, to, value, op).before;
}

} // namespace cooperative_groups

#endif
