// CUDA's floating-point intrinsics where HIP's are missing, round otherwise, fuse with their
// neighbours, leave overflow undefined, or are the slow function under a fast name.
#pragma once
#ifdef __HIP__

#include "rounding.h"

#define WAVEPORT_ARITHMETIC(mode, T, prefix, fma)                                                  \
  WAVEPORT_INTRINSIC T prefix##add_##mode(T a, T b) {                                              \
    return waveport::add(a, b, waveport::Rounding::mode);                                          \
  }                                                                                                \
  WAVEPORT_INTRINSIC T prefix##sub_##mode(T a, T b) {                                              \
    return waveport::add(a, -b, waveport::Rounding::mode);                                         \
  }                                                                                                \
  WAVEPORT_INTRINSIC T prefix##mul_##mode(T a, T b) {                                              \
    return waveport::multiply(a, b, waveport::Rounding::mode);                                     \
  }                                                                                                \
  WAVEPORT_INTRINSIC T prefix##div_##mode(T a, T b) {                                              \
    return waveport::divide(a, b, waveport::Rounding::mode);                                       \
  }                                                                                                \
  WAVEPORT_INTRINSIC T prefix##rcp_##mode(T x) {                                                   \
    return waveport::divide(T(1), x, waveport::Rounding::mode);                                    \
  }                                                                                                \
  WAVEPORT_INTRINSIC T prefix##sqrt_##mode(T x) {                                                  \
    return waveport::square_root(x, waveport::Rounding::mode);                                     \
  }                                                                                                \
  WAVEPORT_INTRINSIC T fma##_##mode(T a, T b, T c) {                                               \
    return waveport::fused_multiply_add(a, b, c, waveport::Rounding::mode);                        \
  }
WAVEPORT_EACH_ROUNDING(WAVEPORT_ARITHMETIC, float, __f, __fmaf)
WAVEPORT_EACH_ROUNDING(WAVEPORT_ARITHMETIC, double, __d, __fma)
#undef WAVEPORT_ARITHMETIC

// The forms that keep denormals, and Blackwell's forms on pairs.
#define WAVEPORT_VARIANTS(mode, ...)                                                               \
  WAVEPORT_INTRINSIC float __fmaf_ieee_##mode(float a, float b, float c) {                         \
    return __fmaf_##mode(a, b, c);                                                                 \
  }                                                                                                \
  WAVEPORT_INTRINSIC float2 __fadd2_##mode(float2 a, float2 b) {                                   \
    return {__fadd_##mode(a.x, b.x), __fadd_##mode(a.y, b.y)};                                     \
  }                                                                                                \
  WAVEPORT_INTRINSIC float2 __fmul2_##mode(float2 a, float2 b) {                                   \
    return {__fmul_##mode(a.x, b.x), __fmul_##mode(a.y, b.y)};                                     \
  }                                                                                                \
  WAVEPORT_INTRINSIC float2 __ffma2_##mode(float2 a, float2 b, float2 c) {                         \
    return {__fmaf_##mode(a.x, b.x, c.x), __fmaf_##mode(a.y, b.y, c.y)};                           \
  }
WAVEPORT_EACH_ROUNDING(WAVEPORT_VARIANTS, )
#undef WAVEPORT_VARIANTS

#define WAVEPORT_TO_INTEGER(mode, I, name)                                                         \
  WAVEPORT_INTRINSIC I __float2##name##_##mode(float x) {                                          \
    return waveport::to_integer<I>(x, waveport::Rounding::mode);                                   \
  }                                                                                                \
  WAVEPORT_INTRINSIC I __double2##name##_##mode(double x) {                                        \
    return waveport::to_integer<I>(x, waveport::Rounding::mode);                                   \
  }
WAVEPORT_EACH_ROUNDING(WAVEPORT_TO_INTEGER, int, int)
WAVEPORT_EACH_ROUNDING(WAVEPORT_TO_INTEGER, unsigned, uint)
WAVEPORT_EACH_ROUNDING(WAVEPORT_TO_INTEGER, long long, ll)
WAVEPORT_EACH_ROUNDING(WAVEPORT_TO_INTEGER, unsigned long long, ull)
#undef WAVEPORT_TO_INTEGER

WAVEPORT_INTRINSIC float __saturatef(float x) { return waveport::saturate(x); }

WAVEPORT_INTRINSIC float __frsqrt_rn(float x) {
  return static_cast<float>(1 / __builtin_sqrt(static_cast<double>(x)));
}

namespace waveport {

// The hardware's reciprocal and logarithm take denormals as zero, so those are scaled by 2^24.
WAVEPORT_DEVICE bool is_tiny(float x) { return __builtin_fabsf(x) < __FLT_MIN__; }
constexpr float tiny_scale = 1 << 24;

} // namespace waveport

WAVEPORT_INTRINSIC float __fdividef(float a, float b) {
  const float scale = waveport::is_tiny(b) ? waveport::tiny_scale : 1;
  return a * scale * __builtin_amdgcn_rcpf(b * scale);
}
WAVEPORT_INTRINSIC float __log2f(float x) {
  const bool tiny = waveport::is_tiny(x);
  return __builtin_amdgcn_logf(tiny ? x * waveport::tiny_scale : x) - (tiny ? 24.0f : 0.0f);
}
WAVEPORT_INTRINSIC float __logf(float x) { return __log2f(x) * 0.693147181f; }
WAVEPORT_INTRINSIC float __log10f(float x) { return __log2f(x) * 0.301029996f; }
WAVEPORT_INTRINSIC float __powf(float x, float y) { return __builtin_exp2f(y * __log2f(x)); }
WAVEPORT_INTRINSIC float __tanhf(float x) { return tanhf(x); }

#endif
