// The vector operations that compute kernels seldom use. They are compiled once, for any host. See
// simd/lanewise.h for the rows' form.
#include "vgpu/machine/simd/float_lanes.h"

static I32 saturate_i32(int64_t x) { return (I32)MEDIAN(x, INT32_MIN, INT32_MAX); }
static U32 saturate_u32(uint64_t x) { return (U32)MIN(x, UINT32_MAX); }
static I32 saturate_i16(I32 x) { return MEDIAN(x, INT16_MIN, INT16_MAX); }
static U32 saturate_u16(U32 x) { return MIN(x, UINT16_MAX); }
static U32 saturate_u8(I32 x) { return MEDIAN(x, 0, UINT8_MAX); }

static int64_t product_i24(U32 a, U32 b) {
  return (int64_t)sign_extend(a, 24) * sign_extend(b, 24);
}
static uint64_t product_u24(U32 a, U32 b) { return (uint64_t)(a & 0xffffff) * (b & 0xffffff); }

static U32 pack(U32 low, U32 high) { return (low & 0xffff) | high << 16; }

// The sum of the absolute differences of fields. A masked one leaves out those that are 0 in b.
static uint64_t differences(U32 a, U32 b, U32 width, bool masked) {
  uint64_t sum = 0;
  for (U32 at = 0; at < 32; at += width) {
    U32 mask = UINT32_MAX >> (32 - width), x = a >> at & mask, y = b >> at & mask;
    if (y || !masked) sum += x > y ? x - y : y - x;
  }
  return sum;
}

static Pair sliding_differences(Pair window, U32 b, Pair sums, bool masked) {
  uint64_t result = 0;
  for (int i = 0; i < 4; i++) {
    uint64_t sum = differences((U32)(pair_value(window) >> 8 * i), b, 8, masked);
    result |= ((sum + (pair_value(sums) >> 16 * i)) & 0xffff) << 16 * i;
  }
  return pair_of(result);
}

static U32 average_bytes(U32 a, U32 b, U32 round_up) {
  U32 result = 0;
  for (int at = 0; at < 32; at += 8)
    result |= ((a >> at & 0xff) + (b >> at & 0xff) + (round_up >> at & 1)) >> 1 << at;
  return result;
}

static U32 insert_byte(F32 x, U32 index, U32 word) {
  U32 at = 8 * (index & 3);
  return (word & ~(0xffu << at)) | saturate_u8(f32_to_i32(nearest_even_f32(x))) << at;
}

static U32 to_norm(F32 x, F32 least, F32 scale) {
  return x == x ? (U32)f32_to_i32(nearest_even_f32(MEDIAN(x, least, 1) * scale)) : 0;
}

static U32 to_snorm(F32 x) { return to_norm(x, -1, INT16_MAX); }
static U32 to_unorm(F32 x) { return to_norm(x, 0, UINT16_MAX); }

static F32 flush_f16(F32 x) { return fabsf(x) < 0x1p-14f ? copysignf(0, x) : x; }
static F32 round_to_f16(F32 x) { return flush_f16(f16_to_float(float_to_f16(x))); }

static F32 unfused_f16(F32 a, F32 b, F32 c) {
  return round_to_f16(round_to_f16(flush_f16(a) * flush_f16(b)) + flush_f16(c));
}

static Pair widen_two_f8(U32 x, SmallFloat format) {
  return (Pair){float_bits(f8_to_float(x, format)), float_bits(f8_to_float(x >> 8, format))};
}

static U32 narrow_two_f8(F32 a, F32 b, SmallFloat format) {
  return float_to_f8(a, format) | float_to_f8(b, format) << 8;
}

typedef struct {
  F32 face, s, t, major;
} CubePoint;

static CubePoint cube_point(F32 x, F32 y, F32 z) {
  if (fabsf(z) >= fabsf(x) && fabsf(z) >= fabsf(y))
    return (CubePoint){z < 0 ? 5 : 4, z < 0 ? -x : x, -y, 2 * z};
  if (fabsf(y) >= fabsf(x)) return (CubePoint){y < 0 ? 3 : 2, x, y < 0 ? -z : z, 2 * y};
  return (CubePoint){x < 0 ? 1 : 0, x < 0 ? z : -z, -y, 2 * x};
}

// clang-format off
#define OPERATIONS(X) \
  X(add_i32_sat, I32, I32, I32, None, saturate_i32((int64_t)a + b)) \
  X(sub_i32_sat, I32, I32, I32, None, saturate_i32((int64_t)a - b)) \
  X(add_co_u32_sat, U32AndBit, U32, U32, None, (U32AndBit){a + MIN(b, ~a), b > ~a}) \
  X(sub_co_u32_sat, U32AndBit, U32, U32, None, (U32AndBit){a - MIN(a, b), b > a}) \
  X(mul_hi_u32_u24, U32, U32, U32, None, (U32)(product_u24(a, b) >> 32)) \
  X(mul_hi_i32_i24, I32, U32, U32, None, (I32)(product_i24(a, b) >> 32)) \
  X(mul_u32_u24_sat, U32, U32, U32, None, saturate_u32(product_u24(a, b))) \
  X(mul_i32_i24_sat, I32, U32, U32, None, saturate_i32(product_i24(a, b))) \
  X(mad_u32_u24_sat, U32, U32, U32, U32, saturate_u32(product_u24(a, b) + c)) \
  X(mad_i32_i24_sat, I32, U32, U32, I32, saturate_i32(product_i24(a, b) + c)) \
  X(dot2_i32_i16, U32, U32, U32, U32, (U32)dot_product(a, b, 16, true) + c) \
  X(dot2_u32_u16, U32, U32, U32, U32, (U32)dot_product(a, b, 16, false) + c) \
  X(dot8_i32_i4, U32, U32, U32, U32, (U32)dot_product(a, b, 4, true) + c) \
  X(dot8_u32_u4, U32, U32, U32, U32, (U32)dot_product(a, b, 4, false) + c) \
  X(dot2_i32_i16_sat, I32, U32, U32, I32, saturate_i32(dot_product(a, b, 16, true) + c)) \
  X(dot2_u32_u16_sat, U32, U32, U32, U32, saturate_u32(dot_product(a, b, 16, false) + c)) \
  X(dot4_i32_i8_sat, I32, U32, U32, I32, saturate_i32(dot_product(a, b, 8, true) + c)) \
  X(dot4_u32_u8_sat, U32, U32, U32, U32, saturate_u32(dot_product(a, b, 8, false) + c)) \
  X(dot8_i32_i4_sat, I32, U32, U32, I32, saturate_i32(dot_product(a, b, 4, true) + c)) \
  X(dot8_u32_u4_sat, U32, U32, U32, U32, saturate_u32(dot_product(a, b, 4, false) + c)) \
  X(sad_u8, U32, U32, U32, U32, (U32)differences(a, b, 8, false) + c) \
  X(sad_hi_u8, U32, U32, U32, U32, ((U32)differences(a, b, 8, false) << 16) + c) \
  X(sad_u16, U32, U32, U32, U32, (U32)differences(a, b, 16, false) + c) \
  X(sad_u32, U32, U32, U32, U32, (U32)differences(a, b, 32, false) + c) \
  X(msad_u8, U32, U32, U32, U32, (U32)differences(a, b, 8, true) + c) \
  X(qsad_pk_u16_u8, Pair, Pair, U32, Pair, sliding_differences(a, b, c, false)) \
  X(mqsad_pk_u16_u8, Pair, Pair, U32, Pair, sliding_differences(a, b, c, true)) \
  X(lerp_u8, U32, U32, U32, U32, average_bytes(a, b, c)) \
  X(sat_pk_u8_i16, U32, I32, None, None, \
    saturate_u8(sign_extend(a, 16)) | saturate_u8(a >> 16) << 8) \
  X(cvt_pk_u16_u32, U32, U32, U32, None, pack(saturate_u16(a), saturate_u16(b))) \
  X(cvt_pk_i16_i32, U32, I32, I32, None, pack(saturate_i16(a), saturate_i16(b))) \
  X(cvt_u16_f16, U32, F32, None, None, saturate_u16(f32_to_u32(a))) \
  X(cvt_i16_f16, I32, F32, None, None, saturate_i16(f32_to_i32(a))) \
  X(cvt_rpi_i32_f32, I32, F32, None, None, f64_to_i32(floor(a + 0.5))) \
  X(cvt_flr_i32_f32, I32, F32, None, None, f32_to_i32(floorf(a))) \
  X(cvt_off_f32_i4, F32, U32, None, None, (F32)sign_extend(a, 4) / 16) \
  X(cvt_pk_u8_f32, U32, F32, U32, U32, insert_byte(a, b, c)) \
  X(cvt_norm_i16_f16, U32, F32, None, None, to_snorm(a)) \
  X(cvt_norm_u16_f16, U32, F32, None, None, to_unorm(a)) \
  X(cvt_pknorm_i16_f32, U32, F32, F32, None, pack(to_snorm(a), to_snorm(b))) \
  X(cvt_pknorm_u16_f32, U32, F32, F32, None, pack(to_unorm(a), to_unorm(b))) \
  X(cvt_pkrtz_f16_f32, U32, F32, F32, None, \
    pack(float_to_f16_toward_zero(a), float_to_f16_toward_zero(b))) \
  X(cvt_pk_f32_fp8, Pair, U32, None, None, widen_two_f8(a, FORMAT_FP8)) \
  X(cvt_pk_f32_bf8, Pair, U32, None, None, widen_two_f8(a, FORMAT_BF8)) \
  X(cvt_pk_fp8_f32, U32, F32, F32, None, narrow_two_f8(a, b, FORMAT_FP8)) \
  X(cvt_pk_bf8_f32, U32, F32, F32, None, narrow_two_f8(a, b, FORMAT_BF8)) \
  X(cvt_sr_fp8_f32, U32, F32, U32, None, float_to_f8_stochastic(a, b, FORMAT_FP8)) \
  X(cvt_sr_bf8_f32, U32, F32, U32, None, float_to_f8_stochastic(a, b, FORMAT_BF8)) \
  X(mad_f16, F32, F32, F32, F32, unfused_f16(a, b, c)) \
  X(fract_f16, F32, F32, None, None, AT_MOST(a - floorf(a), 0x1.ffcp-1f)) \
  X(mul_legacy_f32, F32, F32, F32, None, a == 0 || b == 0 ? 0 : a * b) \
  X(cubeid_f32, F32, F32, F32, F32, cube_point(a, b, c).face) \
  X(cubesc_f32, F32, F32, F32, F32, cube_point(a, b, c).s) \
  X(cubetc_f32, F32, F32, F32, F32, cube_point(a, b, c).t) \
  X(cubema_f32, F32, F32, F32, F32, cube_point(a, b, c).major)
// clang-format on

OPERATIONS(LANEWISE)

const NamedHandler rare_handlers[] = {OPERATIONS(LANEWISE_ENTRY){0}};
