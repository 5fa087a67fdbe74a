// Narrows an f32 in integer arithmetic. Each way of rounding is an amount that is added below the
// last place before the rest is cut off.
#include "vgpu/machine/small_floats.h"

#include <xmmintrin.h>

enum { F16_INFINITY = 0x7c00, F16_QUIET = 0x200, F8_NAN = 0x80 };

// A magnitude in the narrow format, with 32 bits of fraction below its last place. The lowest is
// set if anything was lost. It may be too large for the format.
static uint64_t to_fixed_point(float x, SmallFloat format) {
  uint32_t bits = float_bits(x) & ~FLOAT_SIGN;
  int exponent = (int)(bits >> 23) - 127 + format.bias;
  uint64_t significand = (uint64_t)((bits & 0x7fffff) | (bits >> 23 ? 0x800000 : 0))
                         << (9 + format.mantissa_bits);
  if (exponent >= 1) return ((uint64_t)(exponent - 1) << (32 + format.mantissa_bits)) + significand;
  int shift = 1 - exponent < 63 ? 1 - exponent : 63;
  return significand >> shift | (significand << (64 - shift) != 0);
}

static uint64_t to_nearest_even(uint64_t fixed) {
  return (fixed + 0x7fffffff + (fixed >> 32 & 1)) >> 32;
}

static uint32_t narrow_to_f16(float x, unsigned rounding) {
  uint32_t bits = float_bits(x), sign = bits >> 16 & 0x8000;
  if (isnan(x)) return sign | F16_INFINITY | F16_QUIET | (bits >> 13 & 0x3ff);
  if (isinf(x)) return sign | F16_INFINITY;
  uint64_t fixed = to_fixed_point(x, FORMAT_F16), magnitude = fixed >> 32, limit = F16_INFINITY;
  if (rounding == _MM_ROUND_NEAREST)
    magnitude = to_nearest_even(fixed);
  else if (rounding == (sign ? _MM_ROUND_DOWN : _MM_ROUND_UP))
    magnitude += (uint32_t)fixed != 0;
  else
    limit--;
  return sign | (uint32_t)(magnitude < limit ? magnitude : limit);
}

uint32_t float_to_f16(float x) { return narrow_to_f16(x, _MM_GET_ROUNDING_MODE()); }

uint32_t float_to_f16_toward_zero(float x) { return narrow_to_f16(x, _MM_ROUND_TOWARD_ZERO); }

uint32_t float_to_bf16(float x) {
  uint32_t bits = float_bits(x);
  return (isnan(x) ? bits | FLOAT_QUIET : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

static uint32_t f8_from_magnitude(float x, uint64_t magnitude) {
  if (!isfinite(x) || magnitude >= F8_NAN) return F8_NAN;
  return magnitude ? (float_bits(x) >> 24 & 0x80) | (uint32_t)magnitude : 0;
}

uint32_t float_to_f8(float x, SmallFloat format) {
  return f8_from_magnitude(x, to_nearest_even(to_fixed_point(x, format)));
}

uint32_t float_to_f8_stochastic(float x, uint32_t random, SmallFloat format) {
  uint32_t used = UINT32_MAX << (9 + format.mantissa_bits);
  return f8_from_magnitude(x, (to_fixed_point(x, format) + (random & used)) >> 32);
}
