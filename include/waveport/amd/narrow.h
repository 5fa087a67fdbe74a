// The arithmetic that half and bfloat16 have in common, written once over a description of each.
#pragma once
#ifdef __HIP__

#include "cache_hints.h"
#include "formats.h"

namespace waveport {

// half.h and bfloat16.h specialise this with the type's `Format`, an `Arithmetic` type in which a
// sum or product rounds to the right result, and the device's conversions from float: `nearest`,
// and `exact` for a value that fits.
template <class T> struct Narrow;

template <class T> WAVEPORT_HOST_DEVICE T narrow_from_bits(unsigned bits) {
  return bit_cast<T>(static_cast<unsigned short>(bits));
}

template <class T> WAVEPORT_HOST_DEVICE float widen(T x) {
  return decode<typename Narrow<T>::Format>(bits_of(x));
}

template <class T, class From>
WAVEPORT_HOST_DEVICE T to_narrow(From x, Rounding mode = Rounding::rn) {
#ifdef __HIP_DEVICE_COMPILE__
  if (std::is_same<From, float>::value && mode == Rounding::rn) return Narrow<T>::nearest(x);
#endif
  return narrow_from_bits<T>(encode<typename Narrow<T>::Format>(x, mode));
}

template <class T> WAVEPORT_HOST_DEVICE T narrow_nan() {
  return narrow_from_bits<T>(Narrow<T>::Format::nan);
}

// a + b, a - b or a * b, never fused with a neighbouring operation.
template <char Operator, class T> WAVEPORT_HOST_DEVICE T narrow_arithmetic(T a, T b) {
  WAVEPORT_AS_WRITTEN
  using Arithmetic = typename Narrow<T>::Arithmetic;
  const Arithmetic x = widen(a), y = widen(b);
  return to_narrow<T, float>(Operator == '+' ? x + y : Operator == '-' ? x - y : x * y);
}

// The larger or the smaller, with -0 below +0. One NaN gives the other operand, unless `keep_nan`.
template <class T> WAVEPORT_HOST_DEVICE T narrow_extreme(T a, T b, bool larger, bool keep_nan) {
  const float x = widen(a), y = widen(b);
#ifdef __HIP_DEVICE_COMPILE__
  if (keep_nan && __builtin_isunordered(x, y)) return narrow_nan<T>();
  return Narrow<T>::exact(larger ? __builtin_fmaxf(x, y) : __builtin_fminf(x, y));
#else
  if (keep_nan ? x != x || y != y : x != x && y != y) return narrow_nan<T>();
  if (x == y)
    return narrow_from_bits<T>(larger ? bits_of(a) & bits_of(b) : bits_of(a) | bits_of(b));
  return y != y || (larger ? x > y : x < y) ? a : b;
#endif
}

template <class T> WAVEPORT_HOST_DEVICE T narrow_saturate(T x) {
  return to_narrow<T>(saturate(widen(x)));
}

template <class T> WAVEPORT_HOST_DEVICE T narrow_relu(T x) {
  return narrow_extreme(x, narrow_from_bits<T>(0), true, true);
}

// Replaces *address by change(*address) atomically, and returns what it held.
template <class T, class Change> WAVEPORT_DEVICE T atomic_update(T *address, Change change) {
  auto *word = reinterpret_cast<Bits<T> *>(address);
  Bits<T> seen = __hip_atomic_load(word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  while (!__hip_atomic_compare_exchange_strong(word, &seen, bits_of(change(bit_cast<T>(seen))),
                                               __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                               __HIP_MEMORY_SCOPE_AGENT)) {
  }
  return bit_cast<T>(seen);
}

} // namespace waveport

#endif
