// CUDA's intrinsics on the bytes and halves of a word: SIMD video, dot products, and the DPX
// instructions for dynamic programming. Each is one expression on a pair of widened elements.
#pragma once
#ifdef __HIP__

#include "base.h"

namespace waveport {
namespace simd {

using S8 = signed char;
using U8 = unsigned char;
using S16 = short;
using U16 = unsigned short;

// Element `index` of `word`, extended as type E says.
template <class E> WAVEPORT_HOST_DEVICE int element(unsigned word, int index) {
  return static_cast<E>(word >> (8 * sizeof(E) * index));
}

// Packs the low bits of `operation` on each pair of elements.
template <class E, class Operation>
WAVEPORT_HOST_DEVICE unsigned map(unsigned a, unsigned b, Operation operation) {
  unsigned result = 0;
  for (int i = 0; i < static_cast<int>(4 / sizeof(E)); i++) {
    const unsigned low = static_cast<Bits<E>>(operation(element<E>(a, i), element<E>(b, i)));
    result |= low << (8 * sizeof(E) * i);
  }
  return result;
}

// Saturates to the range of E.
template <class E> WAVEPORT_HOST_DEVICE int clamp(int x) {
  constexpr int count = 1 << 8 * sizeof(E), lowest = std::is_signed<E>::value ? -count / 2 : 0;
  return x < lowest ? lowest : x >= lowest + count ? lowest + count - 1 : x;
}

template <class T> WAVEPORT_HOST_DEVICE T larger(T a, T b) { return a < b ? b : a; }
template <class T> WAVEPORT_HOST_DEVICE T smaller(T a, T b) { return b < a ? b : a; }
WAVEPORT_HOST_DEVICE int distance(int a, int b) { return larger(a, b) - smaller(a, b); }

// The sum of the elements' distances. Flipping the sign bits turns signed ones into unsigned ones.
template <class E> WAVEPORT_DEVICE unsigned total_distance(unsigned a, unsigned b) {
  constexpr unsigned signs = !std::is_signed<E>::value ? 0
                             : sizeof(E) == 1          ? 0x80808080
                                                       : 0x80008000;
  return sizeof(E) == 1 ? __builtin_amdgcn_sad_u8(a ^ signs, b ^ signs, 0)
                        : __builtin_amdgcn_sad_u16(a ^ signs, b ^ signs, 0);
}

// c plus the products of the elements of `a` with the bytes of `b`, from byte `first`.
template <class A, class B>
WAVEPORT_DEVICE unsigned dot(unsigned a, unsigned b, unsigned c, int first = 0) {
#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
  if (std::is_same<A, S8>::value && std::is_same<B, S8>::value)
    return __builtin_amdgcn_sdot4(a, b, c, false);
  if (std::is_same<A, U8>::value && std::is_same<B, U8>::value)
    return __builtin_amdgcn_udot4(a, b, c, false);
#elif defined(__GFX11__) || defined(__GFX12__)
  if (sizeof(A) == 1)
    return __builtin_amdgcn_sudot4(std::is_signed<A>::value, a, std::is_signed<B>::value, b, c,
                                   false);
#endif
  for (int i = 0; i < static_cast<int>(4 / sizeof(A)); i++)
    c += element<A>(a, i) * element<B>(b, first + i);
  return c;
}

} // namespace simd
} // namespace waveport

// Defines name2 and name4. The expression sees the elements as `a` and `b`, and their type as E.
#define WAVEPORT_SIMD_WIDTH(name, Element, expression)                                             \
  WAVEPORT_HOST_INTRINSIC unsigned name(unsigned x, unsigned y) {                                  \
    using E = waveport::simd::Element;                                                             \
    return waveport::simd::map<E>(x, y, [](int a, int b) -> int { return expression; });           \
  }
#define WAVEPORT_SIMD(name, sign, expression)                                                      \
  WAVEPORT_SIMD_WIDTH(name##2, sign##16, expression)                                               \
  WAVEPORT_SIMD_WIDTH(name##4, sign##8, expression)
#define WAVEPORT_SIMD_BOTH(name, expression)                                                       \
  WAVEPORT_SIMD(name##s, S, expression) WAVEPORT_SIMD(name##u, U, expression)
#define WAVEPORT_SIMD_UNARY(name, binary)                                                          \
  WAVEPORT_HOST_INTRINSIC unsigned name##2(unsigned x) { return binary##2(0, x); }                 \
  WAVEPORT_HOST_INTRINSIC unsigned name##4(unsigned x) { return binary##4(0, x); }

WAVEPORT_SIMD(__vadd, U, a + b)
WAVEPORT_SIMD(__vsub, U, a - b)
WAVEPORT_SIMD(__vaddss, S, waveport::simd::clamp<E>(a + b))
WAVEPORT_SIMD(__vaddus, U, waveport::simd::clamp<E>(a + b))
WAVEPORT_SIMD(__vsubss, S, waveport::simd::clamp<E>(a - b))
WAVEPORT_SIMD(__vsubus, U, waveport::simd::clamp<E>(a - b))
WAVEPORT_SIMD(__vhaddu, U, (a + b) >> 1)
WAVEPORT_SIMD_BOTH(__vavg, (a + b + (a + b >= 0)) >> 1)
WAVEPORT_SIMD_BOTH(__vabsdiff, waveport::simd::distance(a, b))
WAVEPORT_SIMD_BOTH(__vmax, waveport::simd::larger(a, b))
WAVEPORT_SIMD_BOTH(__vmin, waveport::simd::smaller(a, b))
WAVEPORT_SIMD(__vcmpeq, U, -(a == b))
WAVEPORT_SIMD(__vcmpne, U, -(a != b))
WAVEPORT_SIMD_BOTH(__vcmpge, -(a >= b))
WAVEPORT_SIMD_BOTH(__vcmpgt, -(a > b))
WAVEPORT_SIMD_BOTH(__vcmple, -(a <= b))
WAVEPORT_SIMD_BOTH(__vcmplt, -(a < b))
WAVEPORT_SIMD(__vseteq, U, a == b)
WAVEPORT_SIMD(__vsetne, U, a != b)
WAVEPORT_SIMD_BOTH(__vsetge, a >= b)
WAVEPORT_SIMD_BOTH(__vsetgt, a > b)
WAVEPORT_SIMD_BOTH(__vsetle, a <= b)
WAVEPORT_SIMD_BOTH(__vsetlt, a < b)
WAVEPORT_SIMD_UNARY(__vneg, __vsub)
WAVEPORT_SIMD_UNARY(__vnegss, __vsubss)
WAVEPORT_SIMD_UNARY(__vabs, __vabsdiffs)
WAVEPORT_HOST_INTRINSIC unsigned __vabsss2(unsigned x) { return __vmaxs2(x, __vnegss2(x)); }
WAVEPORT_HOST_INTRINSIC unsigned __vabsss4(unsigned x) { return __vmaxs4(x, __vnegss4(x)); }
#undef WAVEPORT_SIMD_UNARY
#undef WAVEPORT_SIMD_BOTH
#undef WAVEPORT_SIMD
#undef WAVEPORT_SIMD_WIDTH

#define WAVEPORT_SAD(name, E)                                                                      \
  WAVEPORT_INTRINSIC unsigned name(unsigned a, unsigned b) {                                       \
    return waveport::simd::total_distance<waveport::simd::E>(a, b);                                \
  }
WAVEPORT_SAD(__vsads2, S16)
WAVEPORT_SAD(__vsadu2, U16)
WAVEPORT_SAD(__vsads4, S8)
WAVEPORT_SAD(__vsadu4, U8)
#undef WAVEPORT_SAD

#define WAVEPORT_DOT(name, T, A, B, Element, Byte, first)                                          \
  WAVEPORT_INTRINSIC T name(A a, B b, T c) {                                                       \
    using waveport::bits_of;                                                                       \
    return waveport::simd::dot<waveport::simd::Element, waveport::simd::Byte>(                     \
        bits_of(a), bits_of(b), c, first);                                                         \
  }
#define WAVEPORT_DOTS(name, bits, Signed, Unsigned, first)                                         \
  WAVEPORT_DOT(name, int, int, int, S##bits, S8, first)                                            \
  WAVEPORT_DOT(name, int, Signed, char4, S##bits, S8, first)                                       \
  WAVEPORT_DOT(name, unsigned, unsigned, unsigned, U##bits, U8, first)                             \
  WAVEPORT_DOT(name, unsigned, Unsigned, uchar4, U##bits, U8, first)
WAVEPORT_DOTS(__dp4a, 8, char4, uchar4, 0)
WAVEPORT_DOTS(__dp2a_lo, 16, short2, ushort2, 0)
WAVEPORT_DOTS(__dp2a_hi, 16, short2, ushort2, 2)
#undef WAVEPORT_DOTS
#undef WAVEPORT_DOT

// DPX. `choose` is the two-operand maximum or minimum on T, and `plus` the wrapping sum.
#define WAVEPORT_DPX(extreme, type, T, choose, plus)                                               \
  WAVEPORT_HOST_INTRINSIC T __vi##extreme##3_##type(T a, T b, T c) {                               \
    return choose(choose(a, b), c);                                                                \
  }                                                                                                \
  WAVEPORT_HOST_INTRINSIC T __viadd##extreme##_##type(T a, T b, T c) {                             \
    return choose(static_cast<T>(plus), c);                                                        \
  }
#define WAVEPORT_DPX_RELU(extreme, type, T, choose, larger)                                        \
  WAVEPORT_HOST_INTRINSIC T __vi##extreme##_##type##_relu(T a, T b) {                              \
    return larger(choose(a, b), 0);                                                                \
  }                                                                                                \
  WAVEPORT_HOST_INTRINSIC T __vi##extreme##3_##type##_relu(T a, T b, T c) {                        \
    return larger(__vi##extreme##3_##type(a, b, c), 0);                                            \
  }                                                                                                \
  WAVEPORT_HOST_INTRINSIC T __viadd##extreme##_##type##_relu(T a, T b, T c) {                      \
    return larger(__viadd##extreme##_##type(a, b, c), 0);                                          \
  }
#define WAVEPORT_DPX_PICK(extreme, sign, T, choose)                                                \
  WAVEPORT_HOST_INTRINSIC T __vib##extreme##_##sign##32(T a, T b, bool *first) {                   \
    *first = choose(a, b) == a;                                                                    \
    return choose(a, b);                                                                           \
  }                                                                                                \
  WAVEPORT_HOST_INTRINSIC unsigned __vib##extreme##_##sign##16x2(unsigned a, unsigned b,           \
                                                                 bool *high, bool *low) {          \
    const unsigned chosen = __v##extreme##sign##2(a, b);                                           \
    *high = (chosen ^ a) >> 16 == 0;                                                               \
    *low = (chosen ^ a) << 16 == 0;                                                                \
    return chosen;                                                                                 \
  }
#define WAVEPORT_DPX_FAMILY(extreme, choose)                                                       \
  WAVEPORT_DPX(extreme, s32, int, choose, static_cast<unsigned>(a) + b)                            \
  WAVEPORT_DPX(extreme, u32, unsigned, choose, a + b)                                              \
  WAVEPORT_DPX(extreme, s16x2, unsigned, __v##extreme##s2, __vadd2(a, b))                          \
  WAVEPORT_DPX(extreme, u16x2, unsigned, __v##extreme##u2, __vadd2(a, b))                          \
  WAVEPORT_DPX_RELU(extreme, s32, int, choose, waveport::simd::larger)                             \
  WAVEPORT_DPX_RELU(extreme, s16x2, unsigned, __v##extreme##s2, __vmaxs2)                          \
  WAVEPORT_DPX_PICK(extreme, s, int, choose)                                                       \
  WAVEPORT_DPX_PICK(extreme, u, unsigned, choose)
WAVEPORT_DPX_FAMILY(max, waveport::simd::larger)
WAVEPORT_DPX_FAMILY(min, waveport::simd::smaller)
#undef WAVEPORT_DPX_FAMILY
#undef WAVEPORT_DPX_PICK
#undef WAVEPORT_DPX_RELU
#undef WAVEPORT_DPX

#endif
