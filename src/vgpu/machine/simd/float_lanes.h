// One lane of the float operations that C has no operator for. They use selects where they could
// use branches, so that loops over them vectorise.
#pragma once

#include "vgpu/machine/simd/lanewise.h"

#include <float.h>

INLINE F32 flush_denormal(F32 x) {
  U32 bits = float_bits(x);
  return float_from_bits(bits & FLOAT_INFINITY ? bits : bits & FLOAT_SIGN);
}

INLINE I32 exponent_field_f32(F32 x) { return (I32)(float_bits(x) >> 23 & 0xff); }
INLINE I32 exponent_field_f64(F64 x) { return (I32)(double_bits(x) >> 52 & 0x7ff); }

INLINE F64 double_power_of_two(I32 exponent) {
  return double_from_bits((uint64_t)(U32)(1023 + exponent) << 52);
}

// roundeven, which compilers do not vectorise. Every step is exact, whatever the rounding mode.
#define DEFINE_NEAREST_EVEN(suffix, Type, f)                                                       \
  INLINE Type nearest_even_##suffix(Type x) {                                                      \
    Type whole = trunc##f(fabs##f(x)), twice_rest = 2 * (fabs##f(x) - whole);                      \
    bool up = (twice_rest > 1) | ((twice_rest == 1) & (2 * trunc##f(whole / 2) != whole));         \
    return copysign##f(whole + (up ? 1 : 0), x);                                                   \
  }

DEFINE_NEAREST_EVEN(f32, F32, f)
DEFINE_NEAREST_EVEN(f64, F64, )

// A quiet NaN loses to a number, a signalling one wins, and -0 is less than +0.
#define DEFINE_EXTREMES(suffix, Type, Bits, to_bits, from_bits, quiet)                             \
  INLINE Type choose_##suffix(Type a, Type b, bool first, Bits if_equal) {                         \
    Bits x = to_bits(a), y = to_bits(b), a_nan = a != a ? -1 : 0, b_nan = b != b ? -1 : 0;         \
    Bits result = a == b ? if_equal : first ? x : y;                                               \
    result = (x & b_nan) | (result & ~b_nan);                                                      \
    result = b_nan & ~y & quiet ? y | quiet : result;                                              \
    return from_bits(a_nan & ~x & quiet ? x | quiet : result);                                     \
  }                                                                                                \
  INLINE Type minimum_##suffix(Type a, Type b) {                                                   \
    return choose_##suffix(a, b, a < b, to_bits(a) | to_bits(b));                                  \
  }                                                                                                \
  INLINE Type maximum_##suffix(Type a, Type b) {                                                   \
    return choose_##suffix(a, b, a > b, to_bits(a) & to_bits(b));                                  \
  }

DEFINE_EXTREMES(f32, F32, U32, float_bits, float_from_bits, FLOAT_QUIET)
DEFINE_EXTREMES(f64, F64, uint64_t, double_bits, double_from_bits, (1ull << 51))

INLINE F32 median_f32(F32 a, F32 b, F32 c) {
  F32 least = minimum_f32(a, b);
  F32 median = maximum_f32(least, minimum_f32(maximum_f32(a, b), c));
  return ((a != a) | (b != b) | (c != c)) ? minimum_f32(least, c) : median;
}

// Conversions to integers saturate, and make 0 of a NaN.
INLINE I32 f32_to_i32(F32 x) {
  I32 inside = (I32)(fabsf(x) < 0x1p31f ? x : 0);
  return x >= 0x1p31f ? INT32_MAX : x <= -0x1p31f ? INT32_MIN : inside;
}

INLINE U32 f32_to_u32(F32 x) {
  U32 inside = (U32)(((x > 0) & (x < 0x1p32f)) ? x : 0);
  return x >= 0x1p32f ? UINT32_MAX : inside;
}

INLINE I32 f64_to_i32(F64 x) {
  F64 number = x == x ? x : 0, at_least = MAX(number, -0x1p31);
  return (I32)MIN(at_least, 0x1p31 - 1);
}

INLINE U32 f64_to_u32(F64 x) { return (U32)(x > 0 ? MIN(x, 0x1p32 - 1) : 0); }

// Tests the bit of `mask` for the value's class. From bit 0 they are: signalling NaN, quiet NaN,
// the negative infinity, normals, denormals and zero, and the positive ones in reverse.
INLINE Bit in_class(U32 bits, U32 infinity, bool more_mantissa, U32 mask) {
  U32 magnitude = (bits & ~FLOAT_SIGN) | more_mantissa, least_normal = infinity & -infinity;
  U32 rank = (magnitude != 0) + (magnitude >= least_normal) + (magnitude == infinity);
  U32 number = bits & FLOAT_SIGN ? 5 - rank : 6 + rank;
  U32 nan = (magnitude & least_normal >> 1) != 0;
  return mask >> (magnitude > infinity ? nan : number) & 1;
}

INLINE F32 scale_f32(F32 x, I32 exponent) {
  return (F32)(x * double_power_of_two(MEDIAN(exponent, -400, 400)));
}

// A step down stops 53 places short, so that only the last product can round.
INLINE I32 scale_step(I32 exponent) {
  return exponent > 1023 ? 1023 : exponent < -1022 ? -1022 + 53 : 0;
}

INLINE F64 scale_f64(F64 x, I32 exponent) {
  I32 first = scale_step(exponent), second = scale_step(exponent - first);
  I32 rest = exponent - first - second;
  return x * double_power_of_two(first) * double_power_of_two(second) *
         double_power_of_two(MEDIAN(rest, -1022, 1023));
}

// frexp. Zeros, infinities and NaNs are their own mantissa, with an exponent of 0.
#define DEFINE_FREXP(suffix, Type, Bits, to_bits, from_bits, abs, least, most, bias, digits)       \
  INLINE Type normalised_##suffix(Type x) { return x * (abs(x) < least ? (Type)0x1p64 : 1); }      \
  INLINE Type mantissa_##suffix(Type x) {                                                          \
    Bits field = (Bits)(2 * bias + 1) << digits, half = (Bits)(bias - 1) << digits;                \
    Type mantissa = from_bits((to_bits(normalised_##suffix(x)) & ~field) | half);                  \
    return ((x != 0) & (abs(x) <= most)) ? mantissa : x;                                           \
  }                                                                                                \
  INLINE I32 exponent_##suffix(Type x) {                                                           \
    I32 exponent = exponent_field_##suffix(normalised_##suffix(x)) - (bias - 1);                   \
    return ((x != 0) & (abs(x) <= most)) ? exponent - (abs(x) < least ? 64 : 0) : 0;               \
  }

DEFINE_FREXP(f32, F32, U32, float_bits, float_from_bits, fabsf, FLT_MIN, FLT_MAX, 127, 23)
DEFINE_FREXP(f64, F64, uint64_t, double_bits, double_from_bits, fabs, DBL_MIN, DBL_MAX, 1023, 52)

#define AT_MOST(x, limit) ((x) > (limit) ? (limit) : (x))

// An f16 fused multiply-add that is still to be narrowed. The inexact result has its last bit set,
// so that the second rounding gives what one rounding would.
INLINE F32 fma_rounded_to_odd(F32 a, F32 b, F32 c) {
  F64 exact = (F64)a * b + c;
  uint64_t below_f32 = (1ull << 29) - 1, bits = double_bits(exact);
  return (F32)double_from_bits((bits | ((bits & below_f32) + below_f32)) & ~below_f32);
}

// The transcendental instructions are specified to 1 ulp. These meet that, and are the same on
// every host.
INLINE F32 reciprocal_root(F32 x) {
  F32 estimate = 1 / sqrtf(x), product = x * estimate;
  F32 error = fmaf(-product, estimate, 1) - fmaf(x, estimate, -product) * estimate;
  F32 refined = fmaf(0.5f * estimate, error, estimate);
  return refined == refined ? refined : estimate;
}

INLINE F32 power_of_two(F32 x) {
  // ln(2)^n / n!, from n = 7 down.
  static const F32 TERMS[] = {1.52527338e-5f, 1.54035304e-4f, 1.33335581e-3f, 9.61812911e-3f,
                              5.55041087e-2f, 2.40226507e-1f, 6.93147181e-1f, 1};
  F32 bounded = x > -126 ? MIN(x, 128) : -126, whole = floorf(bounded + 0.5f), sum = TERMS[0];
  _Pragma("GCC unroll 7") for (int i = 1; i < 8; i++) sum = fmaf(sum, bounded - whole, TERMS[i]);
  F32 result = float_from_bits(float_bits(sum) + ((U32)(I32)whole << 23));
  return x >= -126 ? result : x == x ? 0 : x + x;
}

INLINE F32 logarithm(F32 x) {
  I32 exponent = (I32)(float_bits(x) - float_bits((F32)M_SQRT1_2)) >> 23;
  F64 mantissa = float_from_bits(float_bits(x) - ((U32)exponent << 23));
  F64 s = (mantissa - 1) / (mantissa + 1), sum = 0;
  _Pragma("GCC unroll 7") for (int n = 13; n >= 1; n -= 2) sum = 1.0 / n + sum * (s * s);
  F32 result = (F32)(exponent + s * sum * (2 / M_LN2));
  result = x <= FLT_MAX ? result : x + x;
  return x == 0 ? -INFINITY : x < 0 ? -NAN : result;
}

// Of an angle of at most a quarter turn.
INLINE F32 sine_series(F64 turns) {
  F64 t = turns * (2 * M_PI), sum = 1;
  _Pragma("GCC unroll 7") for (int n = 15; n >= 3; n -= 2) sum =
      1 - sum * (t * t * (1.0 / (n * (n - 1))));
  return (F32)(t * sum);
}

INLINE F32 sine_of_turns(F32 x) {
  F32 rest = x - nearest_even_f32(x);
  F32 result = sine_series(fabsf(rest) > 0.25f ? copysignf(0.5f, rest) - rest : rest);
  return x == 0 ? x : result;
}

INLINE F32 cosine_of_turns(F32 x) { return sine_series(0.25 - fabsf(x - nearest_even_f32(x))); }

// The first and last steps of a division. div_scale moves one of the operands, `x`, away from the
// ends of the range, and sets the bit if the quotient must be moved back. The cases are the
// manual's, from the last to the first.
#define DEFINE_DIVISION(suffix, Type, abs, with_sign, least, most, step, gap, tiny, underflow)     \
  INLINE Type division_scale_##suffix(Type x, Type bottom, Type top, Bit *bit) {                   \
    bool large = exponent_field_##suffix(top) - exponent_field_##suffix(bottom) >= gap;            \
    bool small = abs(top) * (1 / least) < abs(bottom), bottom_large = abs(bottom) > 1 / least;     \
    Type factor = exponent_field_##suffix(top) <= tiny ? step : 1;                                 \
    factor = small ? (x == top ? step : 1) : factor;                                               \
    factor = bottom_large ? ((!small | (x == bottom)) ? 1 / step : 1) : factor;                    \
    factor = abs(bottom) < least ? step : factor;                                                  \
    factor = large ? (x == bottom ? step : 1) : factor;                                            \
    bool zero = (top == 0) | (bottom == 0);                                                        \
    *bit = (!zero) & (large | small);                                                              \
    return zero ? NAN : x * factor;                                                                \
  }                                                                                                \
  INLINE Type division_fixup_##suffix(Type quotient, Type bottom, Type top) {                      \
    Type result = abs(quotient) <= most ? abs(quotient) : INFINITY;                                \
    bool vanishes = exponent_field_##suffix(top) - exponent_field_##suffix(bottom) < underflow;    \
    bool zero = (abs(bottom) > most) | (top == 0), infinite = (bottom == 0) | (abs(top) > most);   \
    result = (zero | vanishes) ? 0 : result;                                                       \
    result = infinite ? INFINITY : result;                                                         \
    result = with_sign(result, top) * with_sign(1, bottom);                                        \
    result = (zero & infinite) ? -NAN : result;                                                    \
    result = bottom != bottom ? bottom + bottom : result;                                          \
    return top != top ? top + top : result;                                                        \
  }

DEFINE_DIVISION(f32, F32, fabsf, copysignf, FLT_MIN, FLT_MAX, 0x1p64f, 96, 23, -150)
DEFINE_DIVISION(f64, F64, fabs, copysign, DBL_MIN, DBL_MAX, 0x1p128, 768, 53, -1075)
