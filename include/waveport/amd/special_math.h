// CUDA's mathematical functions beyond C's. HIP has them on the device only, and has no float
// overloads of their double names, so `rsqrt(x)` on a float silently works in double.
//
// The additions are templates, so that a project's or the C library's own function wins.
#pragma once
#ifdef __HIP__

#include "base.h"
#include <math.h>

namespace waveport {
namespace special {

constexpr double pi = 3.14159265358979323846, root_pi = 1.77245385090551602730;
constexpr double root_two = 1.41421356237309504880;

// sin(pi * (x + quarters / 2)), with the argument reduced exactly.
inline double sine(double x, int quarters) {
  int turn = 0;
  const double rest = pi * ::remquo(x, 0.5, &turn);
  const double value = (turn + quarters) & 1 ? ::cos(rest) : ::sin(rest);
  if (value == 0) return quarters == 0 ? 0 * x : 0;
  return (turn + quarters) & 2 ? -value : value;
}

inline double scaled_erfc(double x) {
  constexpr double series_from = 25; // where erfc is about to underflow
  if (!(x >= series_from)) {
    const double square = x * x, tail = ::isinf(square) ? 0 : ::fma(x, x, -square);
    return ::exp(square) * (1 + tail) * ::erfc(x);
  }
  double sum = 1;
  for (int k = 8; k >= 1; k--) sum = 1 - sum * (k - 0.5) / x / x;
  return sum / root_pi / x;
}

// erfcinv for 0 < y <= 1, by Newton's method on the logarithm, which is concave.
inline double tail_inverse(double y) {
  double x = ::sqrt(-::log(y));
  for (int i = 0; i < 8; i++) {
    const double scaled = scaled_erfc(x);
    x += (::log(scaled) - x * x - ::log(y)) * scaled * root_pi / 2;
  }
  return x;
}

// erfinv for |y| <= 1/2.
inline double centre_inverse(double y) {
  double x = y;
  for (int i = 0; i < 6 && y != 0; i++) x -= (::erf(x) - y) * ::exp(x * x) * root_pi / 2;
  return x;
}

inline double inverse_erfc(double y) {
  if (y >= 0.5 && y <= 1.5) return centre_inverse(1 - y);
  if (y > 1) return -inverse_erfc(2 - y);
  return y == 0 ? HUGE_VAL : tail_inverse(y);
}

inline double inverse_erf(double y) {
  return ::fabs(y) <= 0.5 ? centre_inverse(y) : ::copysign(inverse_erfc(1 - ::fabs(y)), y);
}

// Bessel's J. HIP recurs upwards always, which loses every digit once the order passes |x|. There
// the ratios of successive orders come from a continued fraction instead.
__device__ inline double bessel_j(int order, double x) {
  if (order < 0) return __builtin_nan("");
  const int last_stable = __builtin_fabs(x) < order ? static_cast<int>(__builtin_fabs(x)) : order;
  double value = ::j0(x), next = ::j1(x);
  for (int k = 1; k <= last_stable; k++) {
    const double after = 2 * k / x * next - value;
    value = next;
    next = after;
  }
  if (last_stable == order) return value;
  double ratio = 0;
  for (int k = order + 20 + static_cast<int>(__builtin_sqrt(40.0 * order)); k > last_stable; k--) {
    ratio = x / (2 * k - x * ratio);
    if (k <= order) value *= ratio;
  }
  return value;
}

template <class T> using IfFloat = If<std::is_same<T, float>::value>;

} // namespace special
} // namespace waveport

// HIP's I1 is NaN for large negative arguments, and its ilogb is INT_MAX for NaN.
WAVEPORT_INTRINSIC double cyl_bessel_i1(double x) {
  return __builtin_copysign(__ocml_i1_f64(__builtin_fabs(x)), x);
}
WAVEPORT_INTRINSIC int ilogb(double x) { return x != x ? -__INT_MAX__ - 1 : __ocml_ilogb_f64(x); }
WAVEPORT_INTRINSIC int ilogbf(float x) { return x != x ? -__INT_MAX__ - 1 : __ocml_ilogb_f32(x); }
WAVEPORT_INTRINSIC int ilogb(float x) { return ilogbf(x); }

#define WAVEPORT_FLOAT_OVERLOAD(where, name)                                                       \
  template <class T, waveport::special::IfFloat<T> = 0> where float name(T x) { return name##f(x); }
#define WAVEPORT_SPECIAL(name, expression)                                                         \
  template <class = void> __host__ double name(double x) { return expression; }                    \
  template <class = void> __host__ float name##f(float x) {                                        \
    return static_cast<float>(name(static_cast<double>(x)));                                       \
  }                                                                                                \
  WAVEPORT_FLOAT_OVERLOAD(WAVEPORT_HOST_DEVICE, name)
WAVEPORT_SPECIAL(rsqrt, 1 / ::sqrt(x))
WAVEPORT_SPECIAL(rcbrt, 1 / ::cbrt(x))
WAVEPORT_SPECIAL(sinpi, waveport::special::sine(x, 0))
WAVEPORT_SPECIAL(cospi, waveport::special::sine(x, 1))
WAVEPORT_SPECIAL(erfcx, waveport::special::scaled_erfc(x))
WAVEPORT_SPECIAL(erfinv, waveport::special::inverse_erf(x))
WAVEPORT_SPECIAL(erfcinv, waveport::special::inverse_erfc(x))
WAVEPORT_SPECIAL(normcdf, ::erfc(-x / waveport::special::root_two) / 2)
WAVEPORT_SPECIAL(normcdfinv, -waveport::special::root_two *waveport::special::inverse_erfc(2 * x))
WAVEPORT_FLOAT_OVERLOAD(WAVEPORT_HOST_DEVICE, exp10)
WAVEPORT_FLOAT_OVERLOAD(WAVEPORT_HOST_DEVICE, j0)
WAVEPORT_FLOAT_OVERLOAD(WAVEPORT_HOST_DEVICE, j1)
WAVEPORT_FLOAT_OVERLOAD(WAVEPORT_HOST_DEVICE, y0)
WAVEPORT_FLOAT_OVERLOAD(WAVEPORT_HOST_DEVICE, y1)
WAVEPORT_FLOAT_OVERLOAD(WAVEPORT_DEVICE, cyl_bessel_i0)
WAVEPORT_FLOAT_OVERLOAD(WAVEPORT_DEVICE, cyl_bessel_i1)
#undef WAVEPORT_SPECIAL
#undef WAVEPORT_FLOAT_OVERLOAD

template <class = void> __host__ void sincospi(double x, double *sine, double *cosine) {
  *sine = sinpi(x);
  *cosine = cospi(x);
}
template <class = void> __host__ void sincospif(float x, float *sine, float *cosine) {
  *sine = sinpif(x);
  *cosine = cospif(x);
}
template <class = void> WAVEPORT_HOST_DEVICE void sincospi(float x, float *sine, float *cosine) {
  sincospif(x, sine, cosine);
}
template <class = void> WAVEPORT_HOST_DEVICE void sincos(float x, float *sine, float *cosine) {
  sincosf(x, sine, cosine);
}

WAVEPORT_INTRINSIC double jn(int order, double x) { return waveport::special::bessel_j(order, x); }
WAVEPORT_INTRINSIC float jnf(int order, float x) {
  return static_cast<float>(waveport::special::bessel_j(order, x));
}
template <class T, waveport::special::IfFloat<T> = 0>
WAVEPORT_HOST_DEVICE float jn(int order, T x) {
  return jnf(order, x);
}
template <class T, waveport::special::IfFloat<T> = 0>
WAVEPORT_HOST_DEVICE float yn(int order, T x) {
  return ynf(order, x);
}

#endif
