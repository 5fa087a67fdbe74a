// CUDA's warp intrinsics on logical warps of 32 lanes. Masks stay 32 bits wide, and a collective
// acts on the caller's half of a 64-lane wave whichever branch the other half is in.
//
// The lanes of a wave run in step, so a mask never has to be waited for. It only chooses which of
// the active lanes count.
#pragma once
#ifdef __HIP__

#include "lanes.h"

namespace waveport {

// The types that CUDA's overloads take. Overload resolution among them gives CUDA's promotions.
__device__ int promote(int);
__device__ unsigned promote(unsigned);
__device__ long promote(long);
__device__ unsigned long promote(unsigned long);
__device__ long long promote(long long);
__device__ unsigned long long promote(unsigned long long);
__device__ float promote(float);
__device__ double promote(double);

// Half and bfloat16 convert to these types, and yet have overloads of their own.
template <class T, class = If<sizeof(T) != 2 || std::is_integral<T>::value>>
__device__ auto operand(T *value) -> decltype(promote(*value));
template <class T> __device__ T operand(const volatile void *);

// What a warp intrinsic makes of an argument of type T.
template <class T> using Operand = decltype(operand<T>(static_cast<T *>(nullptr)));

WAVEPORT_DEVICE unsigned read_wave_lane(unsigned bits, int lane) {
  return __builtin_amdgcn_readlane(bits, lane);
}
WAVEPORT_DEVICE unsigned long long read_wave_lane(unsigned long long bits, int lane) {
  const unsigned long long high = read_wave_lane(static_cast<unsigned>(bits >> 32), lane);
  return high << 32 | read_wave_lane(static_cast<unsigned>(bits), lane);
}

// The active lanes of the warp that hold the caller's bits. The loop is uniform across the wave
// and takes one turn for each distinct value.
template <class T> WAVEPORT_DEVICE unsigned match(T value) {
  const Bits<T> bits = bits_of(value);
  unsigned long long peers = 0;
  for (unsigned long long left = __builtin_amdgcn_ballot_w64(true); left != 0;) {
    const bool same = bits == read_wave_lane(bits, __builtin_ctzll(left));
    const unsigned long long group = __builtin_amdgcn_ballot_w64(same);
    if (same) peers = group;
    left &= ~group;
  }
  return warp_half(peers);
}

// Combines `value` over the active lanes of `mask`, and gives each of them the result. `combine`
// must be associative and commutative.
template <class T, class Combine>
WAVEPORT_DEVICE T reduce(unsigned mask, T value, Combine combine) {
  const unsigned members = mask & ballot(true);
  if (members == full_mask) {
#pragma unroll
    for (int distance = 1; distance < warp_size; distance *= 2)
      value = combine(value, shuffle_xor(value, distance));
    return value;
  }
  // Pointer jumping along the list of members: each turn doubles the run that a lane has summed.
  int next = __builtin_ffs(static_cast<int>(members & lanemask_gt())) - 1;
  for (int run = 1; run < __builtin_popcount(members); run *= 2) {
    const T later = shuffle(value, next);
    const int after = shuffle(next, next);
    value = next < 0 ? value : combine(value, later);
    next = next < 0 ? next : after;
  }
  return shuffle(value, __builtin_ffs(static_cast<int>(members)) - 1);
}

} // namespace waveport

constexpr int wp_warpSize = waveport::warp_size;

#define WAVEPORT_SHUFFLE(legacy, synced, function, Lane)                                           \
  template <class T>                                                                               \
  WAVEPORT_DEVICE waveport::Operand<T> legacy(WAVEPORT_MAYBE_UNDEF T value, Lane lane,             \
                                              int width = wp_warpSize) {                           \
    return waveport::function<waveport::Operand<T>>(value, lane, width);                           \
  }                                                                                                \
  template <class T>                                                                               \
  WAVEPORT_DEVICE waveport::Operand<T> synced(unsigned, WAVEPORT_MAYBE_UNDEF T value, Lane lane,   \
                                              int width = wp_warpSize) {                           \
    return waveport::function<waveport::Operand<T>>(value, lane, width);                           \
  }
WAVEPORT_SHUFFLE(wp_shfl, wp_shfl_sync, shuffle, int)
WAVEPORT_SHUFFLE(wp_shfl_up, wp_shfl_up_sync, shuffle_up, unsigned)
WAVEPORT_SHUFFLE(wp_shfl_down, wp_shfl_down_sync, shuffle_down, unsigned)
WAVEPORT_SHUFFLE(wp_shfl_xor, wp_shfl_xor_sync, shuffle_xor, int)
#undef WAVEPORT_SHUFFLE

WAVEPORT_DEVICE void wp_syncwarp(unsigned = waveport::full_mask) { waveport::sync_warp(); }
WAVEPORT_DEVICE unsigned wp_activemask() { return waveport::ballot(true); }

WAVEPORT_DEVICE unsigned wp_ballot_sync(unsigned mask, int predicate) {
  return waveport::ballot(predicate != 0) & mask;
}
WAVEPORT_DEVICE int wp_any_sync(unsigned mask, int predicate) {
  return wp_ballot_sync(mask, predicate) != 0;
}
WAVEPORT_DEVICE int wp_all_sync(unsigned mask, int predicate) {
  return wp_ballot_sync(mask, !predicate) == 0;
}
WAVEPORT_DEVICE int wp_uni_sync(unsigned mask, int predicate) {
  const int none = !wp_any_sync(mask, predicate);
  return none | wp_all_sync(mask, predicate);
}
WAVEPORT_DEVICE unsigned wp_ballot(int predicate) { return waveport::ballot(predicate != 0); }
WAVEPORT_DEVICE int wp_any(int predicate) { return wp_any_sync(waveport::full_mask, predicate); }
WAVEPORT_DEVICE int wp_all(int predicate) { return wp_all_sync(waveport::full_mask, predicate); }

template <class T> WAVEPORT_DEVICE unsigned wp_match_any_sync(unsigned mask, T value) {
  return waveport::match<waveport::Operand<T>>(value) & mask;
}

template <class T> WAVEPORT_DEVICE unsigned wp_match_all_sync(unsigned mask, T value, int *same) {
  const auto bits = waveport::bits_of<waveport::Operand<T>>(value);
  const unsigned members = mask & wp_activemask();
  const int first = __builtin_ffs(static_cast<int>(members)) - 1;
  *same = wp_all_sync(mask, bits == waveport::shuffle(bits, first));
  return *same ? members : 0;
}

#define WAVEPORT_REDUCE(name, T, expression)                                                       \
  WAVEPORT_DEVICE T name(unsigned mask, T value) {                                                 \
    return waveport::reduce(mask, value, [](T a, T b) -> T { return expression; });                \
  }
WAVEPORT_REDUCE(wp_reduce_add_sync, unsigned, a + b)
WAVEPORT_REDUCE(wp_reduce_add_sync, int, static_cast<unsigned>(a) + b)
WAVEPORT_REDUCE(wp_reduce_min_sync, unsigned, a < b ? a : b)
WAVEPORT_REDUCE(wp_reduce_min_sync, int, a < b ? a : b)
WAVEPORT_REDUCE(wp_reduce_max_sync, unsigned, a < b ? b : a)
WAVEPORT_REDUCE(wp_reduce_max_sync, int, a < b ? b : a)
WAVEPORT_REDUCE(wp_reduce_and_sync, unsigned, (a & b))
WAVEPORT_REDUCE(wp_reduce_or_sync, unsigned, a | b)
WAVEPORT_REDUCE(wp_reduce_xor_sync, unsigned, a ^ b)
#undef WAVEPORT_REDUCE

// The position of the `offset`th set bit of `mask`, counting up or down from bit `base`.
WAVEPORT_DEVICE unsigned wp_fns(unsigned mask, unsigned base, int offset) {
  constexpr unsigned missing = 0xffffffffu;
  base %= wp_warpSize;
  if (offset == 0) return mask >> base & 1 ? base : missing;
  const bool down = offset < 0;
  unsigned left = down ? __builtin_bitreverse32(mask) >> (31 - base) : mask >> base;
  unsigned skip = (down ? 0u - offset : offset) - 1;
  if (skip >= static_cast<unsigned>(__builtin_popcount(left))) return missing;
  unsigned position = 0;
#pragma unroll
  for (unsigned span = 16; span != 0; span /= 2) {
    const unsigned below = __builtin_popcount(left & ((1u << span) - 1));
    if (skip >= below) {
      skip -= below;
      position += span;
      left >>= span;
    }
  }
  return down ? base - position : base + position;
}

#endif
