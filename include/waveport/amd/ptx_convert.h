// PTX's cvt, and what its floating-point instructions share: rounding modifiers, and the clamps and
// flushes that follow an operation.
#pragma once
#ifdef __HIP__

#include "formats.h"
#include "ptx_operand.h"

namespace wp_ptx {

// The directions are in the order of waveport::Rounding.
enum : unsigned { rn = 0, rz = own, rm = 2 * own, rp = 3 * own, rna = 4 * own, whole = own << 3 };
enum : unsigned { rni = rn | whole, rzi = rz | whole, rmi = rm | whole, rpi = rp | whole };

namespace detail {

template <unsigned Flags>
constexpr waveport::Rounding rounding = static_cast<waveport::Rounding>(Flags / own % 8);

__device__ waveport::F16 encoding(f16);
__device__ waveport::Bf16 encoding(bf16);
__device__ waveport::Tf32 encoding(tf32);
__device__ waveport::E4M3 encoding(e4m3);
__device__ waveport::E5M2 encoding(e5m2);
template <class T> using Encoding = decltype(encoding(T()));
// tf32 lies in the top bits of its word.
template <class T> constexpr int padding = same<T, tf32> ? 13 : 0;

// The exact value of `a` in a type that C++ can compute with.
template <class T> WAVEPORT_DEVICE auto widen(T a) {
  if constexpr (is_real<T> || is_integer<T>)
    return a;
  else
    return waveport::decode<Encoding<T>>(bit_cast<Bits<T>>(a) >> padding<T>);
}

// Rounds a float, a double or an integer to the floating-point type T.
template <class T, unsigned Flags, class From> WAVEPORT_DEVICE T narrow(From a) {
  if constexpr (!is_real<T>)
    return Reg<T>(waveport::encode<Encoding<T>>(a, rounding<Flags>, (Flags & satfinite) != 0)
                  << padding<T>)
        .value;
  else if constexpr (is_integer<From>)
    return waveport::from_integer<T>(a, rounding<Flags>);
  else if constexpr (sizeof(T) < sizeof(From))
    return waveport::narrow(a, rounding<Flags>);
  else
    return a;
}

template <class T> constexpr Bits<T> sign_bit = Bits<T>(1) << (width<T> - 1);

template <class T> WAVEPORT_DEVICE T with_sign(T magnitude, Bits<T> sign) {
  return Reg<T>((bit_cast<Bits<T>>(magnitude) & ~sign_bit<T>) | (sign & sign_bit<T>)).value;
}

// A zero with the sign of `a` if `judged` is below `times` the smallest normal number, or else `a`.
template <class T> WAVEPORT_DEVICE T zero_if_tiny(T a, T judged, int times) {
  const double smallest = same<T, f16> ? 0x1p-14 : same<T, double> ? 0x1p-1022 : 0x1p-126;
  const auto limit = static_cast<decltype(widen(a))>(times * smallest);
  return __builtin_elementwise_abs(widen(judged)) < limit ? with_sign(T(), bit_cast<Bits<T>>(a))
                                                          : a;
}

template <unsigned Flags, class T> WAVEPORT_DEVICE T flush(T a) {
  if constexpr (Flags & ftz && !is_integer<T>)
    return zero_if_tiny(a, a, 1);
  else
    return a;
}

// Applies .ftz, .sat and .relu to a result.
template <unsigned Flags, class T> WAVEPORT_DEVICE T finish(T result) {
  result = flush<Flags>(result);
  if constexpr (Flags & sat)
    return narrow<T, rn>(waveport::saturate(widen(result)));
  else if constexpr (Flags & relu)
    return widen(result) <= 0 ? T() : result;
  else
    return result;
}

// cvt's .ftz concerns floats alone, and NVIDIA's conversion to half ignores it.
template <class T, unsigned Flags>
constexpr unsigned flags_for = same<T, float> ? Flags : Flags & ~ftz;

template <class To, unsigned Flags, class From> WAVEPORT_DEVICE To convert(From a) {
  const auto value = widen(flush<same<To, f16> ? 0 : flags_for<From, Flags>>(a));
  if constexpr (is_integer<To> && is_integer<From>) {
    using Exact =
        typename std::conditional<sizeof(To) == 8 || sizeof(From) == 8, __int128, int64_t>::type;
    return Flags & sat ? saturate<is_signed<To>, Exact>(a, width<To>) : a;
  } else if constexpr (is_integer<To>) {
    return waveport::to_integer<To>(value, rounding<Flags>);
  } else if constexpr (Flags & whole) {
    return convert<To, Flags & ~whole>(waveport::round_whole(value, rounding<Flags>));
  } else {
    return finish<flags_for<To, Flags>>(narrow<To, Flags>(value));
  }
}

} // namespace detail

template <class To, class From, unsigned Flags = 0>
WAVEPORT_DEVICE Reg<To> cvt(Reg<From> high, Reg<From> low) {
  using Element = typename To::Element;
  return To{detail::convert<Element, Flags>(low.value),
            detail::convert<Element, Flags>(high.value)};
}

template <class To, class From, unsigned Flags = 0> WAVEPORT_DEVICE Reg<To> cvt(Reg<From> a) {
  if constexpr (detail::is_pair<From>)
    return cvt<To, typename From::Element, Flags>(a.value.high, a.value.low);
  else
    return detail::convert<To, Flags>(a.value);
}

} // namespace wp_ptx

#endif
