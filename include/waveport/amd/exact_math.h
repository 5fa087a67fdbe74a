// Math functions whose results CUDA has exactly, and HIP to within an error or not at all.
#pragma once
#ifdef __HIP__

#include "whole_numbers.h"

// Programs cut powers down to integers, and HIP's 2 to the 16th is just under 65536. Doubles have
// the bits to spare for a whole exponent.
WAVEPORT_INTRINSIC float powf(float base, float exponent) {
  if (__builtin_constant_p(exponent) && exponent == 2) return base * base;
  if (__builtin_constant_p(exponent) && exponent == 0.5f)
    return __builtin_isinf(base) ? __builtin_inff() : base == 0 ? 0 : __builtin_sqrtf(base);
  const float size = __builtin_fabsf(exponent);
  if (!(size <= 256) || size != __builtin_truncf(size)) return __ocml_pow_f32(base, exponent);
  double power = 1, square = base;
  for (int rest = static_cast<int>(size); rest; rest >>= 1, square *= square)
    if (rest & 1) power *= square;
  return static_cast<float>(exponent < 0 ? 1 / power : power);
}

WAVEPORT_INTRINSIC float pow(float base, float exponent) { return powf(base, exponent); }

// As in C++11, this is in double. HIP's is in float.
WAVEPORT_INTRINSIC double pow(float base, int exponent) {
  const double wide = base;
  return __builtin_constant_p(exponent) && exponent == 2 ? wide * wide : pow(wide, exponent);
}

WAVEPORT_INTRINSIC double fdivide(double a, double b) { return a / b; }

// These saturate.
#define WAVEPORT_TO_INTEGER(Result, name, Real, mode)                                              \
  WAVEPORT_INTRINSIC Result name(Real x) {                                                         \
    return waveport::to_integer<Result>(x, waveport::Rounding::mode);                              \
  }
#define WAVEPORT_TO_INTEGERS(Result, name, mode)                                                   \
  WAVEPORT_TO_INTEGER(Result, name##f, float, mode)                                                \
  WAVEPORT_TO_INTEGER(Result, name, float, mode)                                                   \
  WAVEPORT_TO_INTEGER(Result, name, double, mode)
WAVEPORT_TO_INTEGERS(long, lrint, rn)
WAVEPORT_TO_INTEGERS(long long, llrint, rn)
WAVEPORT_TO_INTEGERS(long, lround, rna)
WAVEPORT_TO_INTEGERS(long long, llround, rna)
#undef WAVEPORT_TO_INTEGERS
#undef WAVEPORT_TO_INTEGER

// <cmath> took the names before they had these overloads.
// NOLINTBEGIN(bugprone-std-namespace-modification)
namespace std {
using ::llrint;
using ::llround;
using ::lrint;
using ::lround;
using ::pow;
using ::powf;
} // namespace std
// NOLINTEND(bugprone-std-namespace-modification)

#endif
