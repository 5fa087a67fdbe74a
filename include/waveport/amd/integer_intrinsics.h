// CUDA's integer intrinsics where HIP's are missing or differ. Several of HIP's have the other
// signedness, which changes the arithmetic around them: `__popc(a) - __popc(b) < 0` is never true.
#pragma once
#ifdef __HIP__

#include "base.h"

WAVEPORT_INTRINSIC int __popc(unsigned x) { return __builtin_popcount(x); }
WAVEPORT_INTRINSIC int __popcll(unsigned long long x) { return __builtin_popcountll(x); }

// HIP overloads these on signedness. CUDA has one of each, which takes any integer.
template <class T> WAVEPORT_INTRINSIC int __ffs(T x) { return __builtin_ffs(static_cast<int>(x)); }
WAVEPORT_INTRINSIC int __ffs(int x) { return __builtin_ffs(x); }
WAVEPORT_INTRINSIC int __ffs(unsigned x) { return __ffs(static_cast<int>(x)); }
template <class T> WAVEPORT_INTRINSIC int __ffsll(T x) {
  return __builtin_ffsll(static_cast<long long>(x));
}
WAVEPORT_INTRINSIC int __ffsll(long long x) { return __builtin_ffsll(x); }
WAVEPORT_INTRINSIC int __ffsll(unsigned long long x) { return __ffsll(static_cast<long long>(x)); }

WAVEPORT_INTRINSIC unsigned __umul24(unsigned a, unsigned b) {
  return (a & 0xffffff) * (b & 0xffffff);
}

// Templates, because these are also names that projects give to functions of their own.
#define WAVEPORT_EXTREMES(prefix, T)                                                               \
  template <class = void> WAVEPORT_HOST_DEVICE T(prefix##min)(T a, T b) { return b < a ? b : a; }  \
  template <class = void> WAVEPORT_HOST_DEVICE T(prefix##max)(T a, T b) { return a < b ? b : a; }
WAVEPORT_EXTREMES(u, unsigned)
WAVEPORT_EXTREMES(ll, long long)
WAVEPORT_EXTREMES(ull, unsigned long long)
#undef WAVEPORT_EXTREMES

// Averages that do not overflow.
WAVEPORT_INTRINSIC int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
WAVEPORT_INTRINSIC int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
WAVEPORT_INTRINSIC unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
WAVEPORT_INTRINSIC unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }

WAVEPORT_INTRINSIC unsigned __sad(int a, int b, unsigned c) {
  const unsigned difference = static_cast<unsigned>(a) - b;
  return a < b ? c - difference : c + difference;
}

// One v_perm_b32, which has a byte for each selector where CUDA has a nibble.
WAVEPORT_INTRINSIC unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  const unsigned pairs = (selectors & 0xff) | (selectors & 0xff00) << 8;
  return __builtin_amdgcn_perm(high, low, (pairs | pairs << 4) & 0x07070707);
}

WAVEPORT_HOST_INTRINSIC unsigned short __nv_bswap16(unsigned short x) {
  return __builtin_bswap16(x);
}
WAVEPORT_HOST_INTRINSIC unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
WAVEPORT_HOST_INTRINSIC unsigned long long __nv_bswap64(unsigned long long x) {
  return __builtin_bswap64(x);
}

#endif
