// The vector ALU's common float operations, one lane of each. See lanewise.h for the rows' form.
#include "vgpu/machine/simd/float_lanes.h"

INLINE U32AndBit scale_for_f32_division(F32 x, F32 bottom, F32 top) {
  Bit bit;
  F32 scaled = division_scale_f32(x, bottom, top, &bit);
  return (U32AndBit){float_bits(scaled), bit};
}

INLINE PairAndBit scale_for_f64_division(F64 x, F64 bottom, F64 top) {
  Bit bit;
  F64 scaled = division_scale_f64(x, bottom, top, &bit);
  return (PairAndBit){pair_of(double_bits(scaled)), bit};
}

INLINE F32 dot_halves(U32 a, U32 b, F32 c) {
  return c + f16_to_float(a) * f16_to_float(b) + f16_to_float(a >> 16) * f16_to_float(b >> 16);
}

// 53 bits of 2/pi, from the place that matters to the reduction of `x` and `segment` times 53 more.
INLINE F64 two_over_pi_segment(F64 x, U32 segment) {
  static const uint64_t BITS[48] = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
      0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
      0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
      0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
  int exponent = exponent_field_f64(x), shift = (int)(segment & 31) * 53 + MAX(exponent - 1077, 0);
  int64_t word = shift >> 6, bit = shift & 63;
  uint64_t digits = (BITS[word] << bit | BITS[word + 1] >> 1 >> (63 - bit)) >> 11;
  return scale_f64((F64)(int64_t)digits, -53 - shift + (exponent >= 1968 ? 128 : 0));
}

// clang-format off
#define OF_BOTH_WIDTHS(X, suffix, T, f, below_one) \
  X(add_##suffix, T, T, T, None, a + b) \
  X(mul_##suffix, T, T, T, None, a * b) \
  X(fma_##suffix, T, T, T, T, fma##f(a, b, c)) \
  X(min_##suffix, T, T, T, None, minimum_##suffix(a, b)) \
  X(max_##suffix, T, T, T, None, maximum_##suffix(a, b)) \
  X(clamp_##suffix, T, T, None, None, a > 0 ? MIN(a, 1) : 0) \
  X(trunc_##suffix, T, T, None, None, trunc##f(a)) \
  X(ceil_##suffix, T, T, None, None, ceil##f(a)) \
  X(floor_##suffix, T, T, None, None, floor##f(a)) \
  X(rndne_##suffix, T, T, None, None, nearest_even_##suffix(a)) \
  X(fract_##suffix, T, T, None, None, AT_MOST(a - floor##f(a), below_one)) \
  X(ldexp_##suffix, T, T, I32, None, scale_##suffix(a, b)) \
  X(frexp_mant_##suffix, T, T, None, None, mantissa_##suffix(a)) \
  X(frexp_exp_i32_##suffix, I32, T, None, None, exponent_##suffix(a)) \
  X(div_fixup_##suffix, T, T, T, T, division_fixup_##suffix(a, b, c)) \
  X(cvt_i32_##suffix, I32, T, None, None, suffix##_to_i32(a)) \
  X(cvt_u32_##suffix, U32, T, None, None, suffix##_to_u32(a)) \
  X(cvt_##suffix##_i32, T, I32, None, None, (T)a) \
  X(cvt_##suffix##_u32, T, U32, None, None, (T)a) \
  X(lt_##suffix, Bit, T, T, None, a < b) \
  X(eq_##suffix, Bit, T, T, None, a == b) \
  X(le_##suffix, Bit, T, T, None, a <= b) \
  X(lg_##suffix, Bit, T, T, None, (a < b) | (a > b)) \
  X(unordered_##suffix, Bit, T, T, None, isunordered(a, b))

#define OPERATIONS(X) \
  OF_BOTH_WIDTHS(X, f32, F32, f, 0x1.fffffep-1f) \
  OF_BOTH_WIDTHS(X, f64, F64, , 0x1.fffffffffffffp-1) \
  X(sub_f32, F32, F32, F32, None, a - b) \
  X(fma_f16, F32, F32, F32, F32, fma_rounded_to_odd(a, b, c)) \
  X(dot2_f32_f16, F32, U32, U32, F32, dot_halves(a, b, c)) \
  X(min3_f32, F32, F32, F32, F32, minimum_f32(minimum_f32(a, b), c)) \
  X(max3_f32, F32, F32, F32, F32, maximum_f32(maximum_f32(a, b), c)) \
  X(med3_f32, F32, F32, F32, F32, median_f32(a, b, c)) \
  X(rcp_f32, F32, F32, None, None, flush_denormal(1 / flush_denormal(a))) \
  X(rsq_f32, F32, F32, None, None, reciprocal_root(flush_denormal(a))) \
  X(sqrt_f32, F32, F32, None, None, sqrtf(flush_denormal(a))) \
  X(exp_f32, F32, F32, None, None, power_of_two(a)) \
  X(log_f32, F32, F32, None, None, logarithm(flush_denormal(a))) \
  X(sin_f32, F32, F32, None, None, sine_of_turns(a)) \
  X(cos_f32, F32, F32, None, None, cosine_of_turns(a)) \
  X(rcp_f64, F64, F64, None, None, 1 / a) \
  X(rsq_f64, F64, F64, None, None, 1 / sqrt(a)) \
  X(sqrt_f64, F64, F64, None, None, sqrt(a)) \
  X(any_div_scale_f32, U32AndBit, F32, F32, F32, scale_for_f32_division(a, b, c)) \
  X(any_div_scale_f64, PairAndBit, F64, F64, F64, scale_for_f64_division(a, b, c)) \
  X(trig_preop_f64, F64, F64, U32, None, two_over_pi_segment(a, b)) \
  X(cvt_f32_f64, F32, F64, None, None, (F32)a) \
  X(cvt_f64_f32, F64, F32, None, None, a) \
  X(cvt_f32_ubyte0, F32, I32, None, None, (F32)(a & 0xff)) \
  X(cvt_f32_ubyte1, F32, I32, None, None, (F32)(a >> 8 & 0xff)) \
  X(cvt_f32_ubyte2, F32, I32, None, None, (F32)(a >> 16 & 0xff)) \
  X(cvt_f32_ubyte3, F32, I32, None, None, (F32)(a >> 24 & 0xff)) \
  X(cvt_f32_fp8, F32, U32, None, None, f8_to_float(a, FORMAT_FP8)) \
  X(cvt_f32_bf8, F32, U32, None, None, f8_to_float(a, FORMAT_BF8)) \
  X(class_f16, Bit, U32, U32, None, in_class(a << 16, 0x7c000000, false, b)) \
  X(class_f32, Bit, U32, U32, None, in_class(a, FLOAT_INFINITY, false, b)) \
  X(class_f64, Bit, Pair, U32, None, in_class(a.high, 0x7ff00000, a.low != 0, b))
// clang-format on

OPERATIONS(LANEWISE)

// Most divisions are of numbers so far from the ends of the range that nothing is scaled. That
// shows in the rows that hold the exponents, and is much cheaper to see than the cases are to work
// out. `mask` is the exponent's field. `reach`, in that field, is under half of the gap that needs
// scaling.
INLINE bool needs_no_scaling(const Wave *wave, const Op *op, int row, U32 mask, U32 reach) {
  const U32 *bottom = ((const Row *)op_source(wave, op, 1))[row];
  const Row *top = op_source(wave, op, 2);
  U32 least = (mask >> 1 & mask) - reach;
  alignas(64) Row extreme;
  for (int lane = 0; lane < MACHINE_LANES; lane++) {
    U32 top_is_zero = (top[row][lane] << 1 | (row ? top[0][lane] : 0)) == 0;
    extreme[lane] = -(U32)(((bottom[lane] & mask) - least > 2 * reach) |
                           (((top[row][lane] & mask) - least > 2 * reach) & !top_is_zero));
  }
  return !(row_signs(extreme) & op_lanes(wave, op));
}

INLINE Pair unless_top_is_zero(Pair x, Pair top) {
  bool zero = (top.high << 1 | top.low) == 0;
  return (Pair){zero ? 0 : x.low, zero ? (U32)(double_bits(NAN) >> 32) : x.high};
}

LANEWISE(unscaled_f32, U32AndBit, F32, None, F32, (U32AndBit){float_bits(c == 0 ? NAN : a), 0})
LANEWISE(unscaled_f64, PairAndBit, Pair, None, Pair, (PairAndBit){unless_top_is_zero(a, c), 0})

static const Op *div_scale_f32(Wave *wave, const Op *op) {
  return (needs_no_scaling(wave, op, 0, FLOAT_INFINITY, 47 << 23) ? unscaled_f32
                                                                  : any_div_scale_f32)(wave, op);
}

static const Op *div_scale_f64(Wave *wave, const Op *op) {
  return (needs_no_scaling(wave, op, 1, 0x7ff00000, 383 << 20) ? unscaled_f64
                                                               : any_div_scale_f64)(wave, op);
}

// A division's last multiply-add. Where div_scale set VCC, the quotient is also scaled back, with
// one rounding for both, so those rare lanes are computed in quadruple precision.
static __float128 scaled_quotient(F64 a, F64 b, F64 c, F64 step) {
  return ((__float128)a * b + c) * (fabs(c) >= 1 ? step : 1 / step);
}

#define IS_SCALED(lane) (load_u64(&wave->sgpr[ISA_VCC]) >> (lane) & 1)
LANEWISE(scaled_fma_f32, F32, F32, F32, F32,
         IS_SCALED(lane) ? (F32)scaled_quotient(a, b, c, 0x1p64) : fmaf(a, b, c))
LANEWISE(scaled_fma_f64, F64, F64, F64, F64,
         IS_SCALED(lane) ? (F64)scaled_quotient(a, b, c, 0x1p128) : fma(a, b, c))

INLINE bool any_scaled(const Wave *wave) {
  return load_u64(&wave->sgpr[ISA_VCC]) & wave_exec(wave);
}

static const Op *div_fmas_f32(Wave *wave, const Op *op) {
  return any_scaled(wave) ? scaled_fma_f32(wave, op) : fma_f32(wave, op);
}

static const Op *div_fmas_f64(Wave *wave, const Op *op) {
  return any_scaled(wave) ? scaled_fma_f64(wave, op) : fma_f64(wave, op);
}

const NamedHandler SIMD_NAME(float_handlers)[] = {{"div_scale_f32", div_scale_f32},
                                                  {"div_scale_f64", div_scale_f64},
                                                  {"div_fmas_f32", div_fmas_f32},
                                                  {"div_fmas_f64", div_fmas_f64},
                                                  OPERATIONS(LANEWISE_ENTRY){0}};
