// IEEE arithmetic and conversions in each rounding direction, on host and device. The hardware
// rounds to nearest. Each operation here then finds the exact sign of its error, and steps to the
// neighbouring number if the direction asks for it. No operation is fused with its neighbours.
#pragma once
#ifdef __cplusplus

#include "whole_numbers.h"

// Opens a function body whose operations must happen exactly as written, whatever the flags.
#ifdef __clang__
#define WAVEPORT_AS_WRITTEN _Pragma("clang fp contract(off) reassociate(off) reciprocal(off)")
#else
#define WAVEPORT_AS_WRITTEN // Host compilers use only the conversions, which have nothing to fuse.
#endif

namespace waveport {

// Calls X(suffix, ...) for each suffix that CUDA's intrinsics have.
#define WAVEPORT_EACH_ROUNDING(X, ...)                                                             \
  X(rn, __VA_ARGS__) X(rz, __VA_ARGS__) X(rd, __VA_ARGS__) X(ru, __VA_ARGS__)

namespace rounding {

// Turns a result rounded to nearest into one rounded by `mode`. `error` has the sign of the exact
// result less `nearest`.
template <class T, class E> WAVEPORT_HOST_DEVICE T step(T nearest, E error, Rounding mode) {
  if (mode == Rounding::rn || !(error > 0 || error < 0)) return nearest;
  const bool outwards = (error < 0) == (__builtin_signbit(nearest) != 0);
  const bool move = mode == Rounding::rz ? !outwards : (mode == Rounding::ru) == (error > 0);
  return move ? bit_cast<T>(outwards ? bits_of(nearest) + 1 : bits_of(nearest) - 1) : nearest;
}

// a + b - sum, exactly, where `sum` is a + b rounded to nearest.
WAVEPORT_HOST_DEVICE double sum_error(double a, double b, double sum) {
  WAVEPORT_AS_WRITTEN
  return __builtin_fabs(a) >= __builtin_fabs(b) ? b - (sum - a) : a - (sum - b);
}

// A number with the sign of the exact sum of four terms, by Shewchuk's expansions.
WAVEPORT_HOST_DEVICE double sign_of_sum(double a, double b, double c, double d) {
  WAVEPORT_AS_WRITTEN
  double parts[] = {a, b, c, d};
  for (int i = 1; i < 4; i++) {
    for (int j = 0; j < i; j++) {
      const double sum = parts[i] + parts[j];
      parts[j] = sum_error(parts[i], parts[j], sum);
      parts[i] = sum;
    }
  }
  return parts[3] != 0 ? parts[3] : parts[2] != 0 ? parts[2] : parts[1] != 0 ? parts[1] : parts[0];
}

// The sign of a * b + c - result for finite operands, scaled so that nothing underflows.
WAVEPORT_HOST_DEVICE double fma_error(double a, double b, double c, double result) {
  WAVEPORT_AS_WRITTEN
  constexpr int far = 200; // binades between two terms, beyond which only the smaller's sign counts
  int ea, eb, ec;
  const double ma = __builtin_frexp(a, &ea), mb = __builtin_frexp(b, &eb);
  const double mc = __builtin_frexp(c, &ec), product = ma * mb;
  const int gap = ec - ea - eb;
  if (product == 0 || (c != 0 && gap > far)) return product;
  return sign_of_sum(__builtin_fma(ma, mb, -product), product,
                     __builtin_ldexp(mc, gap < -far ? -far : gap),
                     -__builtin_ldexp(result, -ea - eb));
}

// Forces the last bit on if the number is inexact. Rounding that again, to at least two bits fewer,
// gives what rounding the exact number would.
template <class T, class E> WAVEPORT_HOST_DEVICE T to_odd(T nearest, E error) {
  const bool inexact = error > 0 || error < 0;
  return bit_cast<T>(bits_of(step(nearest, error, Rounding::rz)) | inexact);
}

// The sign of x - nearest, where `nearest` is the integer x converted to floating point.
template <class I, class T> WAVEPORT_HOST_DEVICE int integer_error(I x, T nearest) {
  constexpr int digits = 8 * sizeof(I) - std::is_signed<I>::value;
  if (nearest >= static_cast<T>(1ull << (digits - 1)) * 2) return -1;
  const I back = static_cast<I>(nearest);
  return (x > back) - (x < back);
}

// An exact sum of zero is negative only when rounding down.
WAVEPORT_HOST_DEVICE double zero_sum(double a, double b, Rounding mode) {
  WAVEPORT_AS_WRITTEN
  return mode == Rounding::rd ? -(-a - b) : a + b;
}

} // namespace rounding

WAVEPORT_HOST_DEVICE float narrow(double x, Rounding mode) {
  const float nearest = static_cast<float>(x);
  return rounding::step(nearest, (x > nearest) - (x < nearest), mode);
}

// An integer as a float or a double.
template <class T, class I> WAVEPORT_HOST_DEVICE T from_integer(I x, Rounding mode) {
  const T nearest = static_cast<T>(x);
  return rounding::step(nearest, rounding::integer_error(x, nearest), mode);
}

// A float that rounds as `x` would to any format of at most 22 digits.
WAVEPORT_HOST_DEVICE float sticky_float(float x) { return x; }
WAVEPORT_HOST_DEVICE float sticky_float(double x) {
  const float nearest = static_cast<float>(x);
  return rounding::to_odd(nearest, (x > nearest) - (x < nearest));
}
template <class I, If<std::is_integral<I>::value> = 0>
WAVEPORT_HOST_DEVICE float sticky_float(I x) {
  const float nearest = static_cast<float>(x);
  return sizeof(I) <= 2 ? nearest : rounding::to_odd(nearest, rounding::integer_error(x, nearest));
}

// Clamps to [0, 1]. NaN and -0 give +0.
template <class T> WAVEPORT_HOST_DEVICE T saturate(T x) {
  return x > 0 ? (x < 1 ? x : T(1)) : T(0);
}

WAVEPORT_HOST_DEVICE double add(double a, double b, Rounding mode) {
  WAVEPORT_AS_WRITTEN
  const double sum = rounding::zero_sum(a, b, mode);
  return rounding::step(sum, rounding::sum_error(a, b, sum), mode);
}

WAVEPORT_HOST_DEVICE double fused_multiply_add(double a, double b, double c, Rounding mode) {
  WAVEPORT_AS_WRITTEN
  const double nearest = mode == Rounding::rd ? -__builtin_fma(-a, b, -c) : __builtin_fma(a, b, c);
  if (!__builtin_isfinite(a) || !__builtin_isfinite(b) || !__builtin_isfinite(c)) return nearest;
  const double error = __builtin_isinf(nearest) ? -nearest : rounding::fma_error(a, b, c, nearest);
  return rounding::step(nearest, error, mode);
}

WAVEPORT_HOST_DEVICE double multiply(double a, double b, Rounding mode) {
  WAVEPORT_AS_WRITTEN
  int ea, eb;
  const double ma = __builtin_frexp(a, &ea), mb = __builtin_frexp(b, &eb), nearest = a * b;
  return rounding::step(nearest, __builtin_fma(ma, mb, -__builtin_ldexp(nearest, -ea - eb)), mode);
}

WAVEPORT_HOST_DEVICE double divide(double a, double b, Rounding mode) {
  WAVEPORT_AS_WRITTEN
  int ea, eb;
  const double ma = __builtin_frexp(a, &ea), mb = __builtin_frexp(b, &eb), nearest = a / b;
  const double remainder = __builtin_fma(-__builtin_ldexp(nearest, eb - ea), mb, ma);
  return rounding::step(nearest, b < 0 ? -remainder : remainder, mode);
}

WAVEPORT_HOST_DEVICE double square_root(double x, Rounding mode) {
  WAVEPORT_AS_WRITTEN
  const double nearest = __builtin_sqrt(x), scale = x < 1 ? 1.0 * (1ull << 60) : 1;
  const double root = nearest * scale;
  return rounding::step(nearest, __builtin_fma(-root, root, x * scale * scale), mode);
}

// Floats go through doubles, where a product is exact and a quotient or root rounds the same way.
// That also keeps them exact under the flags that stand for --use_fast_math.

// A double that rounds as a * b + c would, to float or anything narrower.
WAVEPORT_HOST_DEVICE double sticky_fma(float a, float b, float c, Rounding mode) {
  WAVEPORT_AS_WRITTEN
  const double product = static_cast<double>(a) * b, sum = rounding::zero_sum(product, c, mode);
  return rounding::to_odd(sum, rounding::sum_error(product, c, sum));
}

WAVEPORT_HOST_DEVICE float fused_multiply_add(float a, float b, float c, Rounding mode) {
  WAVEPORT_AS_WRITTEN
  return mode == Rounding::rn ? __builtin_fmaf(a, b, c) : narrow(sticky_fma(a, b, c, mode), mode);
}

WAVEPORT_HOST_DEVICE float add(float a, float b, Rounding mode) {
  WAVEPORT_AS_WRITTEN
  return mode == Rounding::rn ? a + b : fused_multiply_add(a, 1.0f, b, mode);
}

WAVEPORT_HOST_DEVICE float multiply(float a, float b, Rounding mode) {
  WAVEPORT_AS_WRITTEN
  return mode == Rounding::rn ? a * b : narrow(static_cast<double>(a) * b, mode);
}

WAVEPORT_HOST_DEVICE float divide(float a, float b, Rounding mode) {
  WAVEPORT_AS_WRITTEN
  return narrow(static_cast<double>(a) / b, mode);
}

WAVEPORT_HOST_DEVICE float square_root(float x, Rounding mode) {
  return narrow(__builtin_sqrt(static_cast<double>(x)), mode);
}

} // namespace waveport

#endif
