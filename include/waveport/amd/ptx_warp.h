// PTX's shuffles, votes and special registers, on logical warps of 32 lanes.
#pragma once
#ifdef __HIP__

#include "ptx_integer.h"
#include "thread.h"
#include "warp.h"

namespace wp_ptx {

using Mask = Reg<unsigned>;

namespace detail {

// shfl's third operand: which bits of a lane's number name its segment, and a bound within it.
struct Segment {
  int fixed, clamp;
  int lane = waveport::lane_id();

  WAVEPORT_DEVICE explicit Segment(unsigned c) : fixed(c >> 8 & 31), clamp(c & 31) {}
  WAVEPORT_DEVICE int bound() const { return (lane & fixed) | (clamp & ~fixed); }
  WAVEPORT_DEVICE int size() const { return 32 - fixed; }
  // Whether the operand is one that CUDA's intrinsics form, for which faster moves exist.
  WAVEPORT_DEVICE bool is_usual(int usual_clamp) const {
    return __builtin_constant_p(fixed) && __builtin_constant_p(clamp) &&
           (size() & (size() - 1)) == 0 && (clamp & ~fixed) == (usual_clamp & ~fixed);
  }
  WAVEPORT_DEVICE unsigned read(unsigned a, int source, bool valid) const {
    return waveport::shuffle(a, valid ? source : lane);
  }
};

} // namespace detail

#define WAVEPORT_PTX_SHFL(mode, usual, clamp, source, comparison)                                  \
  WAVEPORT_DEVICE Flagged<unsigned> shfl_##mode(Reg<unsigned> a, Reg<unsigned> operand,            \
                                                Reg<unsigned> c, Mask = 0) {                       \
    const detail::Segment s(c);                                                                    \
    const int b = operand.value % 32;                                                              \
    const bool valid = (source)comparison s.bound();                                               \
    if (s.is_usual(clamp)) return {waveport::usual(a.value, b, s.size()), valid};                  \
    return {s.read(a, source, valid), valid};                                                      \
  }
WAVEPORT_PTX_SHFL(up, shuffle_up, 0, s.lane - b, >=)
WAVEPORT_PTX_SHFL(down, shuffle_down, 31, s.lane + b, <=)
WAVEPORT_PTX_SHFL(bfly, shuffle_xor, 31, s.lane ^ b, <=)
WAVEPORT_PTX_SHFL(idx, shuffle, 31, (s.lane & s.fixed) | (b & ~s.fixed), <=)
#undef WAVEPORT_PTX_SHFL

WAVEPORT_DEVICE Reg<bool> vote_all(Reg<bool> p, Mask mask = ~0u) { return wp_all_sync(mask, p); }
WAVEPORT_DEVICE Reg<bool> vote_any(Reg<bool> p, Mask mask = ~0u) { return wp_any_sync(mask, p); }
WAVEPORT_DEVICE Reg<bool> vote_uni(Reg<bool> p, Mask mask = ~0u) { return wp_uni_sync(mask, p); }
WAVEPORT_DEVICE Mask vote_ballot(Reg<bool> p, Mask mask = ~0u) { return wp_ballot_sync(mask, p); }
WAVEPORT_DEVICE Mask activemask() { return wp_activemask(); }
WAVEPORT_DEVICE void bar_warp_sync(Mask) { waveport::sync_warp(); }

WAVEPORT_DEVICE Flagged<unsigned> elect(Mask mask) {
  const unsigned leader = __builtin_ctz(mask.value & wp_activemask());
  return {leader, leader == waveport::lane_id()};
}

template <class T> WAVEPORT_DEVICE Mask match_any(Reg<T> a, Mask mask) {
  return wp_match_any_sync(mask, a.value);
}
template <class T> WAVEPORT_DEVICE Flagged<unsigned> match_all(Reg<T> a, Mask mask) {
  int same = 0;
  const unsigned members = wp_match_all_sync(mask, a.value, &same);
  return {members, same != 0};
}

#define WAVEPORT_PTX_REDUX(operation)                                                              \
  template <class T> WAVEPORT_DEVICE Reg<T> redux_##operation(Reg<T> a, Mask mask) {               \
    return wp_reduce_##operation##_sync(mask.value, a.value);                                      \
  }
WAVEPORT_PTX_REDUX(add)
WAVEPORT_PTX_REDUX(min)
WAVEPORT_PTX_REDUX(max)
WAVEPORT_PTX_REDUX(and)
WAVEPORT_PTX_REDUX(or)
WAVEPORT_PTX_REDUX(xor)
#undef WAVEPORT_PTX_REDUX

WAVEPORT_DEVICE Reg<unsigned> fns(Mask mask, Reg<unsigned> base, Reg<int> offset) {
  return wp_fns(mask, base, offset);
}

// PTX promises only a sleep of between nothing and twice the time asked for.
WAVEPORT_DEVICE void nanosleep(Reg<unsigned>) { __builtin_amdgcn_s_sleep(1); }

#define WAVEPORT_PTX_REGISTER(name, T, expression)                                                 \
  WAVEPORT_DEVICE Reg<T> get_##name() { return static_cast<T>(expression); }
#define WAVEPORT_PTX_AXES(name, vector)                                                            \
  WAVEPORT_PTX_REGISTER(name##_x, unsigned, vector.x)                                              \
  WAVEPORT_PTX_REGISTER(name##_y, unsigned, vector.y)                                              \
  WAVEPORT_PTX_REGISTER(name##_z, unsigned, vector.z)
WAVEPORT_PTX_AXES(tid, waveport::thread_index())
WAVEPORT_PTX_AXES(ntid, waveport::block_dim())
WAVEPORT_PTX_AXES(ctaid, blockIdx)
WAVEPORT_PTX_AXES(nctaid, gridDim)
WAVEPORT_PTX_REGISTER(laneid, unsigned, waveport::lane_id())
WAVEPORT_PTX_REGISTER(lanemask_eq, unsigned, waveport::lanemask_eq())
WAVEPORT_PTX_REGISTER(lanemask_lt, unsigned, waveport::lanemask_lt())
WAVEPORT_PTX_REGISTER(lanemask_le, unsigned, waveport::lanemask_le())
WAVEPORT_PTX_REGISTER(lanemask_gt, unsigned, waveport::lanemask_gt())
WAVEPORT_PTX_REGISTER(lanemask_ge, unsigned, waveport::lanemask_ge())
WAVEPORT_PTX_REGISTER(warp_size, unsigned, waveport::warp_size)
WAVEPORT_PTX_REGISTER(warpid, unsigned, waveport::thread_rank() / waveport::warp_size)
WAVEPORT_PTX_REGISTER(nwarpid, unsigned, 64)
WAVEPORT_PTX_REGISTER(smid, unsigned, __smid())
WAVEPORT_PTX_REGISTER(clock, unsigned, ::clock64())
WAVEPORT_PTX_REGISTER(clock_hi, unsigned, ::clock64() >> 32)
WAVEPORT_PTX_REGISTER(clock64, uint64_t, ::clock64())
// Nanoseconds, if the constant clock runs at 100 MHz.
WAVEPORT_PTX_REGISTER(globaltimer, uint64_t, wall_clock64() * 10)
WAVEPORT_PTX_REGISTER(globaltimer_lo, unsigned, get_globaltimer().value)
WAVEPORT_PTX_REGISTER(globaltimer_hi, unsigned, get_globaltimer().value >> 32)
#undef WAVEPORT_PTX_AXES
#undef WAVEPORT_PTX_REGISTER

} // namespace wp_ptx

#endif
