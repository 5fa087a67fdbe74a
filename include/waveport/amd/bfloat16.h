// cuda_bf16.h on AMD. The types are HIP's, and the functions are completed and corrected to give
// CUDA's results.
#pragma once

#include "half.h"

#ifdef __HIP__
// HIP's header calls float2's constructor, which the plain type does not have.
#include "hip_vectors_begin.h"

// HIP's type lacks CUDA's conversions with half and from 64-bit integers. A class cannot be
// extended, so they come in at the one `protected` of that header.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wkeyword-macro"
#include <climits>
#include <cmath>
// clang-format off
#define protected                                                                                  \
  public:                                                                                          \
  template <class T, waveport::If<std::is_same<T, __half>::value> = 0>                             \
  __host__ __device__ explicit __hip_bfloat16(const T &x) : __hip_bfloat16(waveport::widen(x)) {}  \
  template <class T, waveport::If<std::is_integral<T>::value && sizeof(T) == 8, long> = 0>         \
  __host__ __device__ __hip_bfloat16(T x) : __x(waveport::encode<waveport::Bf16>(x)) {}            \
  template <class T, waveport::If<std::is_same<T, _Float16>::value> = 0>                           \
  __host__ __device__ operator T() const { return T(waveport::decode<waveport::Bf16>(__x)); }      \
  protected
// clang-format on
#include <hip/hip_bf16.h>
#undef protected
#pragma clang diagnostic pop

#include "hip_vectors_end.h"
#else
#include "host_bfloat16.h"
#endif

#ifdef __cplusplus
// Sources with a HIP branch of their own declare the first two there, and so keep them.
using __nv_bfloat16 = __hip_bfloat16;
using __nv_bfloat162 = __hip_bfloat162;
using nv_bfloat16 = __hip_bfloat16;
using nv_bfloat162 = __hip_bfloat162;
#endif

#ifdef __HIP__

namespace waveport {
template <> struct Narrow<__hip_bfloat16> {
  using Format = Bf16;
  using Arithmetic = float;
  static WAVEPORT_HOST_DEVICE __hip_bfloat16 nearest(float x) { return __float2bfloat16(x); }
  static WAVEPORT_HOST_DEVICE __hip_bfloat16 exact(float x) {
    return narrow_from_bits<__hip_bfloat16>(bits_of(x) >> 16);
  }
};
} // namespace waveport

// HIP's types call these on the host. libgcc has them only from GCC 13.
// The result is the low half of a float's register: returning __bf16 would call them again.
#if !defined(__HIP_DEVICE_COMPILE__) && defined(__x86_64__)
namespace waveport {
inline float float_to_bf16(float x) __asm__("__truncsfbf2") __attribute__((used));
inline float double_to_bf16(double x) __asm__("__truncdfbf2") __attribute__((used));
inline float float_to_bf16(float x) { return bit_cast<float>(encode<Bf16>(x)); }
inline float double_to_bf16(double x) { return bit_cast<float>(encode<Bf16>(x)); }
} // namespace waveport
#endif

// HIP rounds to float first. That goes wrong only where the float lies halfway between two results.
WAVEPORT_INTRINSIC __hip_bfloat16 __hfma(__hip_bfloat16 x, __hip_bfloat16 y, __hip_bfloat16 z) {
  const float a = waveport::widen(x), b = waveport::widen(y), c = waveport::widen(z);
  const float sum = __builtin_fmaf(a, b, c);
  if ((waveport::bits_of(sum) & 0xffff) != 0x8000) return __float2bfloat16(sum);
  return waveport::to_narrow<__hip_bfloat16>(waveport::sticky_fma(a, b, c, waveport::Rounding::rn));
}
WAVEPORT_INTRINSIC __hip_bfloat162 __hfma2(__hip_bfloat162 a, __hip_bfloat162 b,
                                           __hip_bfloat162 c) {
  return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}

#define WAVEPORT_H __hip_bfloat16
#define WAVEPORT_H2 __hip_bfloat162
#define WAVEPORT_FROM(rest) __bfloat162##rest
#define WAVEPORT_TO(source, rest) __##source##2bfloat16##rest
#define WAVEPORT_H_OPERATORS
#include "narrow_functions.h"

WAVEPORT_HOST_INTRINSIC __hip_bfloat162 make_bfloat162(__hip_bfloat16 x, __hip_bfloat16 y) {
  return {x, y};
}
WAVEPORT_HOST_INTRINSIC __hip_bfloat162 __floats2bfloat162_rn(float x, float y) {
  return {__float2bfloat16(x), __float2bfloat16(y)};
}
WAVEPORT_HOST_INTRINSIC __hip_bfloat162 __float2bfloat162_rn(float x) {
  return __floats2bfloat162_rn(x, x);
}
WAVEPORT_HOST_INTRINSIC __hip_bfloat162 __float22bfloat162_rn(float2 x) {
  return __floats2bfloat162_rn(x.x, x.y);
}
WAVEPORT_HOST_INTRINSIC float2 __bfloat1622float2(__hip_bfloat162 x) {
  return {waveport::widen(x.x), waveport::widen(x.y)};
}

#endif
