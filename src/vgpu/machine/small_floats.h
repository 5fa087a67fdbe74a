// Conversions between f32 and the narrower formats. FP8 and BF8 are gfx942's own kinds, with no
// infinity and no negative zero: 0x80 is their NaN. The widening ones have no branches that a
// compiler cannot turn into selects, so loops over them vectorise.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define FLOAT_SIGN 0x80000000u
#define FLOAT_INFINITY 0x7f800000u
#define FLOAT_QUIET 0x00400000u

typedef union {
  float value;
  uint32_t bits;
} FloatBits;

typedef union {
  double value;
  uint64_t bits;
} DoubleBits;

static inline uint32_t float_bits(float x) { return (FloatBits){.value = x}.bits; }
static inline float float_from_bits(uint32_t x) { return (FloatBits){.bits = x}.value; }
static inline uint64_t double_bits(double x) { return (DoubleBits){.value = x}.bits; }
static inline double double_from_bits(uint64_t x) { return (DoubleBits){.bits = x}.value; }

static inline float float_power_of_two(int exponent) {
  return float_from_bits((uint32_t)(127 + exponent) << 23);
}

typedef struct {
  int mantissa_bits, bias;
} SmallFloat;

#define FORMAT_F16 ((SmallFloat){10, 15})
#define FORMAT_FP8 ((SmallFloat){3, 8})
#define FORMAT_BF8 ((SmallFloat){2, 16})

// The bits of the f32 that equals a finite magnitude.
static inline uint32_t small_float_widen(uint32_t magnitude, SmallFloat format) {
  float denormal =
      (float)(int32_t)magnitude * float_power_of_two(1 - format.bias - format.mantissa_bits);
  uint32_t normal = (magnitude << (23 - format.mantissa_bits)) + ((127u - format.bias) << 23);
  return magnitude >> format.mantissa_bits ? normal : float_bits(denormal);
}

// Reads the low 16 bits.
static inline float f16_to_float(uint32_t x) {
  uint32_t magnitude = x & 0x7fff, bits = small_float_widen(magnitude, FORMAT_F16);
  if (magnitude >= 0x7c00) bits |= FLOAT_INFINITY;
  if (magnitude > 0x7c00) bits |= FLOAT_QUIET;
  return float_from_bits(bits | (x << 16 & FLOAT_SIGN));
}

static inline float bf16_to_float(uint32_t x) { return float_from_bits(x << 16); }

// Reads the low 8 bits.
static inline float f8_to_float(uint32_t x, SmallFloat format) {
  uint32_t bits = small_float_widen(x & 0x7f, format) | (x << 24 & FLOAT_SIGN);
  return float_from_bits((x & 0xff) == 0x80 ? FLOAT_SIGN | FLOAT_INFINITY | FLOAT_QUIET : bits);
}

// Rounds as the host is set to.
uint32_t float_to_f16(float x);
uint32_t float_to_f16_toward_zero(float x);
// These two round to nearest even.
uint32_t float_to_bf16(float x);
uint32_t float_to_f8(float x, SmallFloat format);
// Adds the top bits of `random` below the last place, and truncates.
uint32_t float_to_f8_stochastic(float x, uint32_t random, SmallFloat format);
