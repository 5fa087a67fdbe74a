// PTX's comparisons. A condition is the set of outcomes for which it holds.
#pragma once
#ifdef __HIP__

#include "ptx_convert.h"

namespace wp_ptx {

enum : unsigned { lt = own, eq = own << 1, gt = own << 2, unordered = own << 3 };
enum : unsigned { le = lt | eq, ge = gt | eq, ne = lt | gt, num = lt | eq | gt };
// How the outcome is combined with a third, predicate operand.
enum : unsigned { then_and = own << 4, then_or = own << 5, then_xor = own << 6 };

namespace detail {

template <unsigned Flags, class T> WAVEPORT_DEVICE bool compare(T a, T b) {
  const auto x = widen(flush<Flags>(a)), y = widen(flush<Flags>(b));
  return (Flags & lt && x < y) || (Flags & eq && x == y) || (Flags & gt && x > y) ||
         (Flags & unordered && !(x <= y || x > y));
}

template <unsigned Flags> WAVEPORT_DEVICE bool combine(bool outcome, bool c) {
  return Flags & then_and  ? outcome && c
         : Flags & then_or ? outcome || c
                           : outcome != (Flags & then_xor && c);
}

} // namespace detail

// The second predicate is for the opposite outcome, or for the upper halves of pairs.
template <class T, unsigned Flags>
WAVEPORT_DEVICE Flagged<bool> setp(Reg<T> a, Reg<T> b, Reg<bool> c = false) {
  using namespace detail;
  if constexpr (is_pair<T>) {
    return {combine<Flags>(compare<Flags>(a.value.low, b.value.low), c),
            combine<Flags>(compare<Flags>(a.value.high, b.value.high), c)};
  } else {
    const bool outcome = compare<Flags>(a.value, b.value);
    return {combine<Flags>(outcome, c), combine<Flags>(!outcome, c)};
  }
}

// True is 1.0 in a floating-point destination, and all ones in an integer.
template <class D, class T, unsigned Flags>
WAVEPORT_DEVICE Reg<D> set(Reg<T> a, Reg<T> b, Reg<bool> c = false) {
  using namespace detail;
  const Flagged<bool> outcome = setp<T, Flags>(a, b, c);
  if constexpr (is_pair<D>)
    return cvt<D, float>(outcome.flag ? 1.0f : 0.0f, outcome.value ? 1.0f : 0.0f);
  else if constexpr (is_pair<T>)
    return pack<D>({-int(outcome.value), -int(outcome.flag)});
  else if constexpr (is_integer<D>)
    return -int(outcome.value);
  else
    return cvt<D, float>(outcome.value ? 1.0f : 0.0f);
}

template <class T, class C, unsigned Flags = 0>
WAVEPORT_DEVICE Reg<T> slct(Reg<T> a, Reg<T> b, Reg<C> c) {
  return selp<T>(a, b, detail::compare<Flags | ge>(c.value, C()));
}

} // namespace wp_ptx

#endif
