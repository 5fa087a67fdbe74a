// CUB's warp reductions, scans and lane utilities on logical warps. They combine values in CUB's
// order, so that floating-point results match to the bit, and keep nothing in shared memory.
#pragma once
#ifdef __HIP__

#include "warp.h"

#include <rocprim/intrinsics/thread.hpp>

namespace waveport {

// One segment of `Lanes` lanes. As in CUB, a size that is no power of two has its warp to itself.
template <int Lanes> struct Segment {
  static_assert(Lanes >= 1 && Lanes <= warp_size, "a logical warp has 1 to 32 threads");
  static constexpr int width = (Lanes & (Lanes - 1)) == 0 ? Lanes : warp_size;
  static WAVEPORT_DEVICE int lane() { return lane_id() % width; }
  struct TempStorage {};
  struct Plus {
    template <class T> WAVEPORT_DEVICE T operator()(const T &a, const T &b) const { return a + b; }
  };
};

} // namespace waveport

namespace cub {

WAVEPORT_DEVICE unsigned LaneId() { return waveport::lane_id(); }
WAVEPORT_DEVICE unsigned WarpId() {
  return ::rocprim::flat_block_thread_id() / waveport::warp_size;
}
WAVEPORT_DEVICE unsigned LaneMaskLt() { return waveport::lanemask_lt(); }
WAVEPORT_DEVICE unsigned LaneMaskLe() { return waveport::lanemask_le(); }
WAVEPORT_DEVICE unsigned LaneMaskGt() { return waveport::lanemask_gt(); }
WAVEPORT_DEVICE unsigned LaneMaskGe() { return waveport::lanemask_ge(); }

WAVEPORT_DEVICE void WARP_SYNC(unsigned) { waveport::sync_warp(); }
WAVEPORT_DEVICE int WARP_BALLOT(int predicate, unsigned mask) {
  return waveport::ballot(predicate) & mask;
}
WAVEPORT_DEVICE int WARP_ANY(int predicate, unsigned mask) {
  return WARP_BALLOT(predicate, mask) != 0;
}
WAVEPORT_DEVICE int WARP_ALL(int predicate, unsigned mask) { return !WARP_ANY(!predicate, mask); }

template <int BITS, int LANES = waveport::warp_size>
WAVEPORT_DEVICE unsigned MatchAny(unsigned label) {
  const unsigned peers = waveport::match(label & waveport::full_mask >> (32 - BITS));
  return peers & waveport::full_mask >> (waveport::warp_size - LANES);
}

template <int LANES, int = 0> WAVEPORT_HOST_DEVICE unsigned WarpMask(unsigned warp) {
  constexpr int width = waveport::Segment<LANES>::width;
  return waveport::full_mask >> (waveport::warp_size - LANES) << warp * width % waveport::warp_size;
}

template <int LANES, class T>
WAVEPORT_DEVICE T ShuffleUp(T input, int offset, int first, unsigned) {
  using Segment = waveport::Segment<LANES>;
  const T moved = waveport::shuffle_up(input, offset, Segment::width);
  return Segment::lane() - offset >= first % Segment::width ? moved : input;
}
template <int LANES, class T>
WAVEPORT_DEVICE T ShuffleDown(T input, int offset, int last, unsigned) {
  using Segment = waveport::Segment<LANES>;
  const T moved = waveport::shuffle_down(input, offset, Segment::width);
  return Segment::lane() + offset <= last % Segment::width ? moved : input;
}
template <int LANES, class T> WAVEPORT_DEVICE T ShuffleIndex(T input, int source, unsigned) {
  return waveport::shuffle(input, source, waveport::Segment<LANES>::width);
}

// A result is valid in the first lane of the warp or of the segment.
template <class T, int LANES = waveport::warp_size, int = 0> class WarpReduce {
  using Segment = waveport::Segment<LANES>;
  using Plus = typename Segment::Plus;
  struct Larger {
    WAVEPORT_DEVICE T operator()(const T &a, const T &b) const { return a < b ? b : a; }
  };
  struct Smaller {
    WAVEPORT_DEVICE T operator()(const T &a, const T &b) const { return b < a ? b : a; }
  };

  // The lanes up to the first whose bit is set in `ends`, a mask that starts at the caller's lane.
  static WAVEPORT_DEVICE int until(unsigned ends) {
    const int count = Segment::lane() + __builtin_ffs(static_cast<int>(ends));
    return ends != 0 && count < LANES ? count : LANES;
  }

public:
  using TempStorage = typename Segment::TempStorage;
  WAVEPORT_DEVICE WarpReduce(TempStorage &) {}

  template <class Op> WAVEPORT_DEVICE T Reduce(T input, Op op, int valid = LANES) {
    const int end = valid < LANES ? valid : LANES;
#pragma unroll
    for (int offset = 1; offset < LANES; offset *= 2) {
      const T later = waveport::shuffle_down(input, offset, Segment::width);
      if (Segment::lane() + offset < end) input = op(input, later);
    }
    return input;
  }
  template <int ITEMS, class Op> WAVEPORT_DEVICE T Reduce(const T (&items)[ITEMS], Op op) {
    T own = items[0];
    for (int i = 1; i < ITEMS; i++) own = op(own, items[i]);
    return Reduce(own, op);
  }
  template <class Flag, class Op> WAVEPORT_DEVICE T HeadSegmentedReduce(T input, Flag head, Op op) {
    return Reduce(input, op, until(waveport::ballot(head) >> 1 >> waveport::lane_id()));
  }
  template <class Flag, class Op> WAVEPORT_DEVICE T TailSegmentedReduce(T input, Flag tail, Op op) {
    return Reduce(input, op, until(waveport::ballot(tail) >> waveport::lane_id()));
  }
  template <class Flag> WAVEPORT_DEVICE T HeadSegmentedSum(T input, Flag head) {
    return HeadSegmentedReduce(input, head, Plus());
  }
  template <class Flag> WAVEPORT_DEVICE T TailSegmentedSum(T input, Flag tail) {
    return TailSegmentedReduce(input, tail, Plus());
  }

#define WAVEPORT_NAMED_REDUCTION(name, Op)                                                         \
  WAVEPORT_DEVICE T name(T input, int valid = LANES) { return Reduce(input, Op(), valid); }        \
  template <int ITEMS> WAVEPORT_DEVICE T name(const T(&items)[ITEMS]) {                            \
    return Reduce(items, Op());                                                                    \
  }
  WAVEPORT_NAMED_REDUCTION(Sum, Plus)
  WAVEPORT_NAMED_REDUCTION(Max, Larger)
  WAVEPORT_NAMED_REDUCTION(Min, Smaller)
#undef WAVEPORT_NAMED_REDUCTION
};

// Without an initial value, the first lane's exclusive result is undefined.
template <class T, int LANES = waveport::warp_size, int = 0> class WarpScan {
  using Segment = waveport::Segment<LANES>;
  using Plus = typename Segment::Plus;

  static WAVEPORT_DEVICE T previous(T value) {
    return waveport::shuffle_up(value, 1, Segment::width);
  }

public:
  using TempStorage = typename Segment::TempStorage;
  WAVEPORT_DEVICE WarpScan(TempStorage &) {}

  WAVEPORT_DEVICE T Broadcast(T input, unsigned source) {
    return waveport::shuffle(input, source, Segment::width);
  }

  template <class Op> WAVEPORT_DEVICE void InclusiveScan(T input, T &output, Op op) {
#pragma unroll
    for (int offset = 1; offset < LANES; offset *= 2) {
      const T earlier = waveport::shuffle_up(input, offset, Segment::width);
      if (Segment::lane() >= offset) input = op(earlier, input);
    }
    output = input;
  }
  template <class Op> WAVEPORT_DEVICE void InclusiveScan(T input, T &output, Op op, T &total) {
    InclusiveScan(input, output, op);
    total = Broadcast(output, LANES - 1);
  }
  template <class Op> WAVEPORT_DEVICE void InclusiveScan(T input, T &output, T initial, Op op) {
    InclusiveScan(input, output, op);
    output = op(initial, output);
  }
  template <class Op>
  WAVEPORT_DEVICE void InclusiveScan(T input, T &output, T initial, Op op, T &total) {
    InclusiveScan(input, output, op, total);
    output = op(initial, output);
  }

  template <class Op> WAVEPORT_DEVICE void ExclusiveScan(T input, T &output, Op op) {
    Scan(input, input, output, op);
  }
  template <class Op> WAVEPORT_DEVICE void ExclusiveScan(T input, T &output, Op op, T &total) {
    InclusiveScan(input, input, op, total);
    output = previous(input);
  }
  template <class Op> WAVEPORT_DEVICE void ExclusiveScan(T input, T &output, T initial, Op op) {
    Scan(input, input, output, initial, op);
  }
  template <class Op>
  WAVEPORT_DEVICE void ExclusiveScan(T input, T &output, T initial, Op op, T &total) {
    InclusiveScan(input, input, initial, op, total);
    output = previous(input);
    if (Segment::lane() == 0) output = initial;
  }

  template <class Op> WAVEPORT_DEVICE void Scan(T input, T &inclusive, T &exclusive, Op op) {
    InclusiveScan(input, inclusive, op);
    exclusive = previous(inclusive);
  }
  template <class Op>
  WAVEPORT_DEVICE void Scan(T input, T &inclusive, T &exclusive, T initial, Op op) {
    InclusiveScan(input, inclusive, initial, op);
    exclusive = previous(inclusive);
    if (Segment::lane() == 0) exclusive = initial;
  }

  WAVEPORT_DEVICE void InclusiveSum(T input, T &output) { InclusiveScan(input, output, Plus()); }
  WAVEPORT_DEVICE void InclusiveSum(T input, T &output, T &total) {
    InclusiveScan(input, output, Plus(), total);
  }
  WAVEPORT_DEVICE void ExclusiveSum(T input, T &output) {
    ExclusiveScan(input, output, T{}, Plus());
  }
  WAVEPORT_DEVICE void ExclusiveSum(T input, T &output, T &total) {
    ExclusiveScan(input, output, T{}, Plus(), total);
  }
};

} // namespace cub

#endif
