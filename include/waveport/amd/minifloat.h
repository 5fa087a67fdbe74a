// cuda_fp8.h, cuda_fp6.h and cuda_fp4.h on AMD, under CUDA's names. The stored bytes are OCP's on
// every target, so data written on NVIDIA GPUs means the same here. gfx942's own FP8 would halve
// it.
#pragma once
#ifdef __cplusplus

#include "bfloat16.h"
#include "formats.h"

#include <utility>

using __nv_fp8_storage_t = unsigned char;
using __nv_fp8x2_storage_t = unsigned short;
using __nv_fp8x4_storage_t = unsigned;
using __nv_fp6_storage_t = unsigned char;
using __nv_fp6x2_storage_t = unsigned short;
using __nv_fp6x4_storage_t = unsigned;
using __nv_fp4_storage_t = unsigned char;
using __nv_fp4x2_storage_t = unsigned char;
using __nv_fp4x4_storage_t = unsigned short;

enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
enum __nv_fp6_interpretation_t { __NV_E2M3, __NV_E3M2 };
enum __nv_fp4_interpretation_t { __NV_E2M1 };
enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };

namespace waveport {
namespace mini {

// Anything that the conversions accept, as a number that `encode` takes.
template <class T, If<std::is_arithmetic<T>::value> = 0> WAVEPORT_HOST_DEVICE T number(T x) {
  return x;
}
WAVEPORT_HOST_DEVICE float number(__half x) { return decode<F16>(bits_of(x)); }
WAVEPORT_HOST_DEVICE float number(__hip_bfloat16 x) { return decode<Bf16>(bits_of(x)); }

WAVEPORT_HOST_DEVICE Rounding rounding(cudaRoundMode mode) {
  return mode == cudaRoundZero     ? Rounding::rz
         : mode == cudaRoundPosInf ? Rounding::ru
         : mode == cudaRoundMinInf ? Rounding::rd
                                   : Rounding::rn;
}

// A codec has the bits that an element takes in a vector, and its conversions in both directions.
template <class F, int Width> struct Codec {
  static constexpr int width = Width;
  static constexpr Rounding usual = Rounding::rn;
  template <class T> static WAVEPORT_HOST_DEVICE unsigned pack(T x, Rounding mode, bool finite) {
    return encode<F>(x, mode, finite);
  }
  static WAVEPORT_HOST_DEVICE float unpack(unsigned bits) { return decode<F>(bits); }
};

// E8M0 is a power of two with no sign and no zero. It rounds towards zero or away from it.
struct Scale {
  static constexpr int width = 8;
  static constexpr Rounding usual = Rounding::ru;
  static constexpr unsigned nan = 0xff, smallest = 0x400000; // the bits of 2^-127
  template <class T> static WAVEPORT_HOST_DEVICE unsigned pack(T x, Rounding mode, bool finite) {
    const unsigned magnitude = bits_of(sticky_float(x)) & 0x7fffffff;
    if (magnitude > 0x7f800000) return nan;
    const bool up = mode == Rounding::ru && magnitude > smallest;
    const unsigned power = (magnitude + (up ? 0x7fffff : 0)) >> 23;
    return finite && power == nan ? nan - 1 : power;
  }
  static WAVEPORT_HOST_DEVICE float unpack(unsigned bits) {
    bits &= 0xff;
    return bit_cast<float>(bits == 0 ? +smallest : bits == nan ? 0x7fffffff : bits << 23);
  }
};

template <class C, class T>
WAVEPORT_HOST_DEVICE unsigned pack(const T &x, Rounding mode = C::usual, bool finite = true) {
  return C::pack(number(x), mode, finite);
}
template <class C, class Pair>
WAVEPORT_HOST_DEVICE unsigned pack2(const Pair &v, Rounding mode = C::usual, bool finite = true) {
  return pack<C>(v.x, mode, finite) | pack<C>(v.y, mode, finite) << C::width;
}
template <class C, class T> WAVEPORT_HOST_DEVICE T unpack(unsigned bits) {
#ifdef __HIP__
  return to_narrow<T>(C::unpack(bits));
#else
  return T(C::unpack(bits));
#endif
}
template <class C, class Pair> WAVEPORT_HOST_DEVICE Pair unpack2(unsigned bits) {
  return {unpack<C, decltype(Pair::x)>(bits), unpack<C, decltype(Pair::x)>(bits >> C::width)};
}

// The constructors saturate, as CUDA's do.
template <class C> struct One {
  unsigned char __x;
  One() = default;
  template <class T, class = decltype(number(std::declval<T>()))>
  explicit __host__ __device__ One(const T &x) : __x(pack<C>(x)) {}
  explicit __host__ __device__ operator float() const { return C::unpack(__x); }
  explicit __host__ __device__ operator double() const { return C::unpack(__x); }
  explicit __host__ __device__ operator bool() const { return C::unpack(__x) != 0; }
  explicit __host__ __device__ operator __half() const { return unpack<C, __half>(__x); }
  explicit __host__ __device__ operator __hip_bfloat16() const {
    return unpack<C, __hip_bfloat16>(__x);
  }
  template <class I, If<std::is_integral<I>::value> = 0>
  explicit __host__ __device__ operator I() const {
    return to_integer<I>(C::unpack(__x), Rounding::rz);
  }
};

template <class C> struct Two {
  typename Unsigned<C::width / 4>::type __x;
  Two() = default;
  template <class Pair, class = decltype(Pair::y)>
  explicit __host__ __device__ Two(const Pair &v) : __x(pack2<C>(v)) {}
  explicit __host__ __device__ operator __half2() const { return unpack2<C, __half2>(__x); }
  explicit __host__ __device__ operator __hip_bfloat162() const {
    return unpack2<C, __hip_bfloat162>(__x);
  }
  explicit __host__ __device__ operator float2() const {
    return {C::unpack(__x), C::unpack(__x >> C::width)};
  }
};

template <class C> struct Four {
  typename Unsigned<C::width / 2>::type __x;
  Four() = default;
  template <class Pair>
  explicit __host__ __device__ Four(const Pair &low, const Pair &high)
      : __x(pack2<C>(low) | pack2<C>(high) << 2 * C::width) {}
  template <class Quad, class = decltype(Quad::w)>
  explicit __host__ __device__ Four(const Quad &v)
      : __x(pack2<C>(v) | pack<C>(v.z) << 2 * C::width | pack<C>(v.w) << 3 * C::width) {}
  explicit __host__ __device__ operator float4() const {
    return {C::unpack(__x), C::unpack(__x >> C::width), C::unpack(__x >> 2 * C::width),
            C::unpack(__x >> 3 * C::width)};
  }
};

using e4m3 = Codec<E4M3, 8>;
using e5m2 = Codec<E5M2, 8>;
using e8m0 = Scale;
using e2m3 = Codec<E2M3, 8>;
using e3m2 = Codec<E3M2, 8>;
using e2m1 = Codec<E2M1, 4>;

} // namespace mini
} // namespace waveport

#define WAVEPORT_MINI_TYPE(name, Base, codec)                                                      \
  struct name : waveport::mini::Base<waveport::mini::codec> {                                      \
    using Base::Base;                                                                              \
  };
#define WAVEPORT_MINI_TYPES(family, codec)                                                         \
  WAVEPORT_MINI_TYPE(__nv_##family##_##codec, One, codec)                                          \
  WAVEPORT_MINI_TYPE(__nv_##family##x2_##codec, Two, codec)                                        \
  WAVEPORT_MINI_TYPE(__nv_##family##x4_##codec, Four, codec)
WAVEPORT_MINI_TYPES(fp8, e4m3)
WAVEPORT_MINI_TYPES(fp8, e5m2)
WAVEPORT_MINI_TYPES(fp8, e8m0)
WAVEPORT_MINI_TYPES(fp6, e2m3)
WAVEPORT_MINI_TYPES(fp6, e3m2)
WAVEPORT_MINI_TYPES(fp4, e2m1)
#undef WAVEPORT_MINI_TYPES
#undef WAVEPORT_MINI_TYPE

// The conversions from one source. `x2` is empty for a scalar, and `pack` is then pack, not pack2.
#define WAVEPORT_MINI_FROM(source, Source, Value, x2, pack)                                        \
  WAVEPORT_HOST_DEVICE __nv_fp8##x2##_storage_t __nv_cvt_##source##_to_fp8##x2(                    \
      Source x, __nv_saturation_t finite, __nv_fp8_interpretation_t format) {                      \
    using namespace waveport::mini;                                                                \
    const Value value = x;                                                                         \
    return format == __NV_E4M3 ? pack<e4m3>(value, waveport::Rounding::rn, finite)                 \
                               : pack<e5m2>(value, waveport::Rounding::rn, finite);                \
  }                                                                                                \
  WAVEPORT_HOST_DEVICE __nv_fp6##x2##_storage_t __nv_cvt_##source##_to_fp6##x2(                    \
      Source x, __nv_fp6_interpretation_t format, cudaRoundMode mode) {                            \
    using namespace waveport::mini;                                                                \
    const Value value = x;                                                                         \
    return format == __NV_E2M3 ? pack<e2m3>(value, rounding(mode))                                 \
                               : pack<e3m2>(value, rounding(mode));                                \
  }                                                                                                \
  WAVEPORT_HOST_DEVICE __nv_fp4##x2##_storage_t __nv_cvt_##source##_to_fp4##x2(                    \
      Source x, __nv_fp4_interpretation_t, cudaRoundMode mode) {                                   \
    using namespace waveport::mini;                                                                \
    const Value value = x;                                                                         \
    return pack<e2m1>(value, rounding(mode));                                                      \
  }
WAVEPORT_MINI_FROM(float, float, float, , pack)
WAVEPORT_MINI_FROM(double, double, double, , pack)
WAVEPORT_MINI_FROM(halfraw, wp_half_raw, __half, , pack)
WAVEPORT_MINI_FROM(bfloat16raw, __hip_bfloat16_raw, __hip_bfloat16, , pack)
WAVEPORT_MINI_FROM(float2, float2, float2, x2, pack2)
WAVEPORT_MINI_FROM(double2, double2, double2, x2, pack2)
WAVEPORT_MINI_FROM(halfraw2, wp_half2_raw, __half2, x2, pack2)
WAVEPORT_MINI_FROM(bfloat16raw2, __hip_bfloat162_raw, __hip_bfloat162, x2, pack2)
#undef WAVEPORT_MINI_FROM

#define WAVEPORT_MINI_SCALE(source, Source, Value, x2, pack)                                       \
  WAVEPORT_HOST_DEVICE __nv_fp8##x2##_storage_t __nv_cvt_##source##_to_e8m0##x2(                   \
      Source x, __nv_saturation_t finite, cudaRoundMode mode) {                                    \
    using namespace waveport::mini;                                                                \
    const Value value = x;                                                                         \
    return pack<e8m0>(value, rounding(mode), finite);                                              \
  }
WAVEPORT_MINI_SCALE(float, float, float, , pack)
WAVEPORT_MINI_SCALE(double, double, double, , pack)
WAVEPORT_MINI_SCALE(bfloat16raw, __hip_bfloat16_raw, __hip_bfloat16, , pack)
WAVEPORT_MINI_SCALE(float2, float2, float2, x2, pack2)
WAVEPORT_MINI_SCALE(double2, double2, double2, x2, pack2)
WAVEPORT_MINI_SCALE(bfloat162raw, __hip_bfloat162_raw, __hip_bfloat162, x2, pack2)
#undef WAVEPORT_MINI_SCALE

// `first` is the codec of the family's first interpretation, and `second` that of its last.
#define WAVEPORT_MINI_TO_HALF(family, first, second)                                               \
  WAVEPORT_HOST_DEVICE wp_half_raw __nv_cvt_##family##_to_halfraw(                                 \
      __nv_##family##_storage_t x, __nv_##family##_interpretation_t format) {                      \
    using namespace waveport::mini;                                                                \
    return format == 0 ? unpack<first, __half>(x) : unpack<second, __half>(x);                     \
  }                                                                                                \
  WAVEPORT_HOST_DEVICE wp_half2_raw __nv_cvt_##family##x2_to_halfraw2(                             \
      __nv_##family##x2_storage_t x, __nv_##family##_interpretation_t format) {                    \
    using namespace waveport::mini;                                                                \
    return format == 0 ? unpack2<first, __half2>(x) : unpack2<second, __half2>(x);                 \
  }
WAVEPORT_MINI_TO_HALF(fp8, e4m3, e5m2)
WAVEPORT_MINI_TO_HALF(fp6, e2m3, e3m2)
WAVEPORT_MINI_TO_HALF(fp4, e2m1, e2m1)
#undef WAVEPORT_MINI_TO_HALF

WAVEPORT_HOST_DEVICE __hip_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(__nv_fp8_storage_t x) {
  return waveport::mini::unpack<waveport::mini::e8m0, __hip_bfloat16>(x);
}
WAVEPORT_HOST_DEVICE __hip_bfloat162_raw __nv_cvt_e8m0x2_to_bf162raw(__nv_fp8x2_storage_t x) {
  return waveport::mini::unpack2<waveport::mini::e8m0, __hip_bfloat162>(x);
}

#endif
