// cuda_fp16.h on AMD. The types are HIP's, so that ROCm's libraries take them, and the functions
// are completed and corrected to give CUDA's results.
#pragma once

#if defined(__CUDA_NO_HALF_OPERATORS__) && !defined(__HIP_NO_HALF_OPERATORS__)
#define __HIP_NO_HALF_OPERATORS__ 1
#endif
#if defined(__CUDA_NO_HALF_CONVERSIONS__) && !defined(__HIP_NO_HALF_CONVERSIONS__)
#define __HIP_NO_HALF_CONVERSIONS__ 1
#endif
#if defined(CUDA_NO_HALF) && !defined(HIP_NO_HALF)
#define HIP_NO_HALF 1
#endif

#include <hip/hip_fp16.h>

#ifdef __cplusplus
// cuBLAS takes __half, where hipBLAS by default takes an integer.
#ifndef HIPBLAS_USE_HIP_HALF
#define HIPBLAS_USE_HIP_HALF
#endif

using __nv_half = __half;
using __nv_half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;
#endif

#ifdef __HIP__

#include "narrow.h"

namespace waveport {
template <> struct Narrow<__half> {
  using Format = F16;
#ifdef __HIP_DEVICE_COMPILE__
  using Arithmetic = _Float16;
  static WAVEPORT_HOST_DEVICE __half nearest(float x) { return __float2half(x); }
  static WAVEPORT_HOST_DEVICE __half exact(float x) { return __float2half(x); }
#else
  using Arithmetic = float;
#endif
};
} // namespace waveport

// CUDA's raw types are plain integers. HIP's start with a float member, so that `{0x3c00}` there is
// the number 15360.
struct wp_half_raw {
  unsigned short x;
  wp_half_raw() = default;
  __host__ __device__ constexpr wp_half_raw(unsigned short bits) : x(bits) {}
  __host__ __device__ wp_half_raw(const __half &value) : x(waveport::bits_of(value)) {}
  template <class T, waveport::If<std::is_same<T, __half>::value> = 0>
  __host__ __device__ constexpr operator T() const {
    return T(__half_raw{{__builtin_bit_cast(_Float16, x)}});
  }
};

struct alignas(4) wp_half2_raw {
  unsigned short x, y;
  wp_half2_raw() = default;
  __host__ __device__ constexpr wp_half2_raw(unsigned short low, unsigned short high)
      : x(low), y(high) {}
  __host__ __device__ wp_half2_raw(const __half2 &pair)
      : x(waveport::bits_of(pair.x)), y(waveport::bits_of(pair.y)) {}
  __host__ __device__ operator __half2() const { return waveport::bit_cast<__half2>(*this); }
};

using __nv_half_raw = wp_half_raw;
using __nv_half2_raw = wp_half2_raw;

#define WAVEPORT_H __half
#define WAVEPORT_H2 __half2
#define WAVEPORT_FROM(rest) __half2##rest
#define WAVEPORT_TO(source, rest) __##source##2half##rest
#ifndef __HIP_NO_HALF_OPERATORS__
#define WAVEPORT_H_OPERATORS
#endif
#include "narrow_functions.h"

// HIP's own overloads for half are plain loads, and would win over the template.
WAVEPORT_INTRINSIC __half __ldcg(const __half *address) { return __ldcg<__half>(address); }
WAVEPORT_INTRINSIC __half2 __ldcg(const __half2 *address) { return __ldcg<__half2>(address); }

#elif defined(__cplusplus)
using wp_half_raw = __half_raw;
using wp_half2_raw = __half2_raw;
#endif
