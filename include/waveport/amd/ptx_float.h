// PTX's floating-point arithmetic, on float, double, half, bfloat16 and their pairs. No instruction
// is fused with its neighbours. The approximate ones use AMD's own approximations.
#pragma once
#ifdef __HIP__

#include "ptx_convert.h"

namespace wp_ptx {

// min and max take PTX's .NaN as keep_nan, and its .abs as magnitudes.
enum : unsigned {
  approx = own << 4,
  keep_nan = own << 5,
  magnitudes = own << 6,
  xorsign = own << 7
};

namespace detail {

// Runs `operation` on each element, between the modifiers that act before and after it.
template <unsigned Flags, class Operation, class... Ts>
WAVEPORT_DEVICE auto arithmetic(Operation operation, Reg<Ts>... operands) {
  return each(
      [=](auto first, auto... rest) {
        using T = decltype(first);
        return finish<Flags>(
            narrow<T, Flags>(operation(widen(flush<Flags>(first)), widen(flush<Flags>(rest))...)));
      },
      operands.value...);
}

template <class T> constexpr bool is_half = same<T, f16> || same<T, f16x2>;
template <class T> constexpr bool is_bfloat = same<T, bf16> || same<T, bf16x2>;

// Halves have instructions of their own, which work on both of a pair at once.
template <class T> using Halves = f16 __attribute__((ext_vector_type(sizeof(T) / 2)));
template <unsigned Flags, class T> WAVEPORT_DEVICE Halves<T> halves(Reg<T> a) {
  return bit_cast<Halves<T>>(each([](f16 x) { return flush<Flags>(x); }, a.value));
}
template <class T, unsigned Flags> WAVEPORT_DEVICE T from_halves(Halves<T> result) {
  return each([](f16 x) { return finish<Flags>(x); }, bit_cast<T>(result));
}

// a * b + c for bfloat16 operands, as a double that rounds as the exact sum would.
WAVEPORT_DEVICE double sticky_fma(double a, double b, double c) {
  WAVEPORT_AS_WRITTEN
  const double product = a * b, sum = product + c;
  return waveport::rounding::to_odd(sum, waveport::rounding::sum_error(product, c, sum));
}

template <bool Largest, unsigned Flags, class T> WAVEPORT_DEVICE T extreme(T a, T b) {
  const Bits<T> signs = bit_cast<Bits<T>>(a) ^ bit_cast<Bits<T>>(b);
  a = flush<Flags>(Flags & magnitudes ? with_sign(a, 0) : a);
  b = flush<Flags>(Flags & magnitudes ? with_sign(b, 0) : b);
  const auto x = widen(a), y = widen(b);
  const auto chosen = Largest ? __builtin_elementwise_max(x, y) : __builtin_elementwise_min(x, y);
  if (Flags & keep_nan && __builtin_isunordered(x, y)) return Reg<T>(~sign_bit<T>).value;
  return Flags & xorsign ? with_sign(narrow<T, rn>(chosen), signs) : narrow<T, rn>(chosen);
}

} // namespace detail

template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> fabs(Reg<T> a) {
  return detail::each([](auto x) { return detail::with_sign(detail::flush<Flags>(x), 0); },
                      a.value);
}
template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> fneg(Reg<T> a) {
  return detail::each(
      [](auto x) { return detail::with_sign(detail::flush<Flags>(x), ~waveport::bits_of(x)); },
      a.value);
}
template <class T> WAVEPORT_DEVICE Reg<T> copysign(Reg<T> sign, Reg<T> magnitude) {
  return detail::with_sign(magnitude.value, sign);
}

template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> fadd(Reg<T> a, Reg<T> b) {
  WAVEPORT_AS_WRITTEN
  using namespace detail;
  if constexpr (is_half<T>)
    return from_halves<T, Flags>(halves<Flags>(a) + halves<Flags>(b));
  else
    return arithmetic<Flags>([](auto x, auto y) { return waveport::add(x, y, rounding<Flags>); }, a,
                             b);
}
template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> fsub(Reg<T> a, Reg<T> b) {
  WAVEPORT_AS_WRITTEN
  using namespace detail;
  if constexpr (is_half<T>)
    return from_halves<T, Flags>(halves<Flags>(a) - halves<Flags>(b));
  else
    return fadd<T, Flags>(a, fneg<T>(b));
}

namespace detail {

template <unsigned Flags, class T> WAVEPORT_DEVICE T product(Reg<T> a, Reg<T> b) {
  WAVEPORT_AS_WRITTEN
  if constexpr (is_half<T>)
    return from_halves<T, Flags>(halves<Flags>(a) * halves<Flags>(b));
  else
    return arithmetic<Flags>([](auto... x) { return waveport::multiply(x..., rounding<Flags>); }, a,
                             b);
}

template <unsigned Flags, class T> WAVEPORT_DEVICE T fused(Reg<T> a, Reg<T> b, Reg<T> c) {
  if constexpr (is_half<T>)
    return from_halves<T, Flags>(
        __builtin_elementwise_fma(halves<Flags>(a), halves<Flags>(b), halves<Flags>(c)));
  else if constexpr (is_bfloat<T>)
    return arithmetic<Flags>([](auto... x) { return sticky_fma(x...); }, a, b, c);
  else
    return arithmetic<Flags>(
        [](auto... x) { return waveport::fused_multiply_add(x..., rounding<Flags>); }, a, b, c);
}

template <unsigned Flags, class T> WAVEPORT_DEVICE T quotient(Reg<T> a, Reg<T> b) {
  return arithmetic<Flags>([](auto... x) { return waveport::divide(x..., rounding<Flags>); }, a, b);
}

// .ftz also flushes a result that reaches the smallest normal number only because subnormals have
// fewer digits. The same operation at twice the scale shows that.
template <unsigned Flags, class T> WAVEPORT_DEVICE Reg<T> twice(Reg<T> a) {
  return fadd<T, Flags & ftz>(a, a);
}
template <unsigned Flags, class T> WAVEPORT_DEVICE T flush_rounded(T result, T doubled) {
  return Flags & ftz ? each([](auto x, auto y) { return zero_if_tiny(x, y, 2); }, result, doubled)
                     : result;
}

} // namespace detail

template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> fmul(Reg<T> a, Reg<T> b) {
  using namespace detail;
  return flush_rounded<Flags>(product<Flags>(a, b), product<Flags & ~sat>(twice<Flags>(a), b));
}
template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> fma(Reg<T> a, Reg<T> b, Reg<T> c) {
  using namespace detail;
  return flush_rounded<Flags>(fused<Flags>(a, b, c),
                              fused<Flags & ~(sat | relu)>(twice<Flags>(a), b, twice<Flags>(c)));
}

// div.approx multiplies by a reciprocal, which is zero for the largest divisors.
template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> fdiv(Reg<T> a, Reg<T> b) {
  using namespace detail;
  if (Flags & approx && (Flags & ftz || fabs<T>(b).value > 0x1p126f))
    return flush<Flags>(flush<Flags>(a.value) * __builtin_amdgcn_rcpf(b.value));
  return flush_rounded<Flags>(quotient<Flags>(a, b), quotient<Flags>(twice<Flags>(a), b));
}

template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> fmin(Reg<T> a, Reg<T> b) {
  return detail::each([](auto x, auto y) { return detail::extreme<false, Flags>(x, y); }, a.value,
                      b.value);
}
template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> fmax(Reg<T> a, Reg<T> b) {
  return detail::each([](auto x, auto y) { return detail::extreme<true, Flags>(x, y); }, a.value,
                      b.value);
}

// AMD's one-instruction approximations flush subnormals, so they serve where PTX's do too.
#define WAVEPORT_PTX_FUNCTION(name, flushing, general)                                             \
  template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> name(Reg<T> a) {                   \
    const auto function = [](auto x) {                                                             \
      if constexpr (Flags & approx && (Flags & ftz || detail::is_half<T>) && sizeof x == 4)        \
        return flushing(x);                                                                        \
      else                                                                                         \
        return general;                                                                            \
    };                                                                                             \
    return detail::arithmetic<Flags>(function, a);                                                 \
  }
WAVEPORT_PTX_FUNCTION(rcp, __builtin_amdgcn_rcpf, (fdiv<T, Flags & ~approx>(1.0, x).value))
WAVEPORT_PTX_FUNCTION(sqrt, __builtin_amdgcn_sqrtf,
                      waveport::square_root(x, detail::rounding<Flags>))
WAVEPORT_PTX_FUNCTION(rsqrt, __builtin_amdgcn_rsqf,
                      sizeof x == 4 ? ::rsqrtf(x) : ::rsqrt(double(x)))
WAVEPORT_PTX_FUNCTION(ex2, __builtin_amdgcn_exp2f, __builtin_exp2f(x))
WAVEPORT_PTX_FUNCTION(lg2, __builtin_amdgcn_logf, __builtin_log2f(x))
WAVEPORT_PTX_FUNCTION(sin, __sinf, __sinf(x))
WAVEPORT_PTX_FUNCTION(cos, __cosf, __cosf(x))
WAVEPORT_PTX_FUNCTION(tanh, ::tanhf, ::tanhf(x))
#undef WAVEPORT_PTX_FUNCTION

#define WAVEPORT_PTX_TESTP(name, expression)                                                       \
  template <class T> WAVEPORT_DEVICE Reg<bool> testp_##name(Reg<T> a) {                            \
    const T x = a.value;                                                                           \
    return expression;                                                                             \
  }
WAVEPORT_PTX_TESTP(finite, __builtin_isfinite(x))
WAVEPORT_PTX_TESTP(infinite, __builtin_isinf(x))
WAVEPORT_PTX_TESTP(number, !__builtin_isnan(x))
WAVEPORT_PTX_TESTP(notanumber, __builtin_isnan(x))
WAVEPORT_PTX_TESTP(normal, __builtin_isnormal(x) || x == 0)
WAVEPORT_PTX_TESTP(subnormal, __builtin_issubnormal(x))
#undef WAVEPORT_PTX_TESTP

} // namespace wp_ptx

#endif
