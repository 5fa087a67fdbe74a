// The functions that CUDA has for both half and bfloat16, where either supported ROCm lacks one,
// has it only on the device, or gives another result. half.h and bfloat16.h each include this once,
// with these defined:
//   WAVEPORT_H, WAVEPORT_H2   the type and its pair
//   WAVEPORT_FROM(rest)       the name of a conversion from it, such as __half2##rest
//   WAVEPORT_TO(source, rest) the name of a conversion to it, such as __##source##2half##rest
#ifdef WAVEPORT_H

#define WAVEPORT_CONVERSIONS(mode, I, name)                                                        \
  WAVEPORT_HOST_INTRINSIC I WAVEPORT_FROM(name##_##mode)(WAVEPORT_H x) {                           \
    return waveport::to_integer<I>(waveport::widen(x), waveport::Rounding::mode);                  \
  }                                                                                                \
  WAVEPORT_CONVERSION_TO(mode, I, name)
#define WAVEPORT_CONVERSION_TO(mode, From, name)                                                   \
  WAVEPORT_HOST_INTRINSIC WAVEPORT_H WAVEPORT_TO(name, _##mode)(From x) {                          \
    return waveport::to_narrow<WAVEPORT_H>(x, waveport::Rounding::mode);                           \
  }
WAVEPORT_EACH_ROUNDING(WAVEPORT_CONVERSIONS, short, short)
WAVEPORT_EACH_ROUNDING(WAVEPORT_CONVERSIONS, unsigned short, ushort)
WAVEPORT_EACH_ROUNDING(WAVEPORT_CONVERSIONS, int, int)
WAVEPORT_EACH_ROUNDING(WAVEPORT_CONVERSIONS, unsigned, uint)
WAVEPORT_EACH_ROUNDING(WAVEPORT_CONVERSIONS, long long, ll)
WAVEPORT_EACH_ROUNDING(WAVEPORT_CONVERSIONS, unsigned long long, ull)
WAVEPORT_EACH_ROUNDING(WAVEPORT_CONVERSION_TO, float, float)
#undef WAVEPORT_CONVERSION_TO
#undef WAVEPORT_CONVERSIONS

WAVEPORT_HOST_INTRINSIC WAVEPORT_H WAVEPORT_TO(double, )(double x) {
  return waveport::to_narrow<WAVEPORT_H>(x);
}
WAVEPORT_HOST_INTRINSIC signed char WAVEPORT_FROM(char_rz)(WAVEPORT_H x) {
  return waveport::to_integer<signed char>(waveport::widen(x), waveport::Rounding::rz);
}
WAVEPORT_HOST_INTRINSIC unsigned char WAVEPORT_FROM(uchar_rz)(WAVEPORT_H x) {
  return waveport::to_integer<unsigned char>(waveport::widen(x), waveport::Rounding::rz);
}

// A comparison in its four forms: on scalars, and on pairs as ones, as a mask, and as "both".
#define WAVEPORT_COMPARISON(name, expression)                                                      \
  WAVEPORT_HOST_INTRINSIC bool __h##name(WAVEPORT_H x, WAVEPORT_H y) {                             \
    const float a = waveport::widen(x), b = waveport::widen(y);                                    \
    return expression;                                                                             \
  }                                                                                                \
  WAVEPORT_HOST_INTRINSIC unsigned __h##name##2_mask(WAVEPORT_H2 a, WAVEPORT_H2 b) {               \
    return (__h##name(a.x, b.x) ? 0xffffu : 0) | (__h##name(a.y, b.y) ? 0xffff0000u : 0);          \
  }                                                                                                \
  WAVEPORT_HOST_INTRINSIC WAVEPORT_H2 __h##name##2(WAVEPORT_H2 a, WAVEPORT_H2 b) {                 \
    const unsigned ones = waveport::bits_of(waveport::to_narrow<WAVEPORT_H>(1.0f)) * 0x10001u;     \
    return waveport::bit_cast<WAVEPORT_H2>(__h##name##2_mask(a, b) & ones);                        \
  }                                                                                                \
  WAVEPORT_HOST_INTRINSIC bool __hb##name##2(WAVEPORT_H2 a, WAVEPORT_H2 b) {                       \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                             \
  }
WAVEPORT_COMPARISON(eq, a == b)
WAVEPORT_COMPARISON(ne, a<b || a> b)
WAVEPORT_COMPARISON(lt, a < b)
WAVEPORT_COMPARISON(le, a <= b)
WAVEPORT_COMPARISON(gt, a > b)
WAVEPORT_COMPARISON(ge, a >= b)
WAVEPORT_COMPARISON(equ, !(a < b || a > b))
WAVEPORT_COMPARISON(neu, a != b)
WAVEPORT_COMPARISON(ltu, !(a >= b))
WAVEPORT_COMPARISON(leu, !(a > b))
WAVEPORT_COMPARISON(gtu, !(a <= b))
WAVEPORT_COMPARISON(geu, !(a < b))
#undef WAVEPORT_COMPARISON

// HIP's <= and >= hold for NaN, and its orderings of bfloat16 pairs compare the wrong elements.
#ifdef WAVEPORT_H_OPERATORS
#define WAVEPORT_OPERATOR(op, T, function)                                                         \
  WAVEPORT_HOST_INTRINSIC bool operator op(const T &a, const T &b) { return function(a, b); }
WAVEPORT_OPERATOR(<=, WAVEPORT_H, __hle)
WAVEPORT_OPERATOR(>=, WAVEPORT_H, __hge)
WAVEPORT_OPERATOR(!=, WAVEPORT_H2, __hbneu2)
WAVEPORT_OPERATOR(<, WAVEPORT_H2, __hblt2)
WAVEPORT_OPERATOR(<=, WAVEPORT_H2, __hble2)
WAVEPORT_OPERATOR(>, WAVEPORT_H2, __hbgt2)
WAVEPORT_OPERATOR(>=, WAVEPORT_H2, __hbge2)
#undef WAVEPORT_OPERATOR
#endif

WAVEPORT_HOST_INTRINSIC bool __hisnan(WAVEPORT_H x) { return __hneu(x, x); }
WAVEPORT_HOST_INTRINSIC WAVEPORT_H2 __hisnan2(WAVEPORT_H2 x) { return __hneu2(x, x); }
WAVEPORT_HOST_INTRINSIC int __hisinf(WAVEPORT_H x) {
  const float value = waveport::widen(x);
  return !__builtin_isinf(value) ? 0 : value < 0 ? -1 : 1;
}

// Defines name##suffix on scalars by an expression, and name##2##suffix on each half of a pair.
#define WAVEPORT_BINARY(name, suffix, expression)                                                  \
  WAVEPORT_HOST_INTRINSIC WAVEPORT_H name##suffix(WAVEPORT_H a, WAVEPORT_H b) {                    \
    return expression;                                                                             \
  }                                                                                                \
  WAVEPORT_HOST_INTRINSIC WAVEPORT_H2 name##2##suffix(WAVEPORT_H2 a, WAVEPORT_H2 b) {              \
    return {name##suffix(a.x, b.x), name##suffix(a.y, b.y)};                                       \
  }
#define WAVEPORT_ARITHMETIC(name, op)                                                              \
  WAVEPORT_BINARY(name, _rn, waveport::narrow_arithmetic<op>(a, b))                                \
  WAVEPORT_BINARY(name, _sat, waveport::narrow_saturate(name##_rn(a, b)))
WAVEPORT_ARITHMETIC(__hadd, '+')
WAVEPORT_ARITHMETIC(__hsub, '-')
WAVEPORT_ARITHMETIC(__hmul, '*')
WAVEPORT_BINARY(__hmax, , waveport::narrow_extreme(a, b, true, false))
WAVEPORT_BINARY(__hmin, , waveport::narrow_extreme(a, b, false, false))
WAVEPORT_BINARY(__hmax, _nan, waveport::narrow_extreme(a, b, true, true))
WAVEPORT_BINARY(__hmin, _nan, waveport::narrow_extreme(a, b, false, true))
#undef WAVEPORT_ARITHMETIC
#undef WAVEPORT_BINARY

// Each type's header gives __hfma and __hfma2 themselves.
#define WAVEPORT_FMA(suffix, finish)                                                               \
  WAVEPORT_INTRINSIC WAVEPORT_H __hfma##suffix(WAVEPORT_H a, WAVEPORT_H b, WAVEPORT_H c) {         \
    return waveport::finish(__hfma(a, b, c));                                                      \
  }                                                                                                \
  WAVEPORT_INTRINSIC WAVEPORT_H2 __hfma2##suffix(WAVEPORT_H2 a, WAVEPORT_H2 b, WAVEPORT_H2 c) {    \
    const WAVEPORT_H2 sums = __hfma2(a, b, c);                                                     \
    return {waveport::finish(sums.x), waveport::finish(sums.y)};                                   \
  }
WAVEPORT_FMA(_sat, narrow_saturate)
WAVEPORT_FMA(_relu, narrow_relu)
#undef WAVEPORT_FMA

// a * b + c, on pairs taken as complex numbers.
WAVEPORT_INTRINSIC WAVEPORT_H2 __hcmadd(WAVEPORT_H2 a, WAVEPORT_H2 b, WAVEPORT_H2 c) {
  return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

#define WAVEPORT_TANH(name)                                                                        \
  WAVEPORT_INTRINSIC WAVEPORT_H h##name(WAVEPORT_H x) {                                            \
    return waveport::to_narrow<WAVEPORT_H>(tanhf(waveport::widen(x)));                             \
  }                                                                                                \
  WAVEPORT_INTRINSIC WAVEPORT_H2 h2##name(WAVEPORT_H2 x) { return {h##name(x.x), h##name(x.y)}; }
WAVEPORT_TANH(tanh)
WAVEPORT_TANH(tanh_approx)
#undef WAVEPORT_TANH

// Templates, so that a project's own fallbacks take precedence.
template <class = void> WAVEPORT_DEVICE WAVEPORT_H atomicAdd(WAVEPORT_H *address, WAVEPORT_H x) {
  return waveport::atomic_update(address, [x](WAVEPORT_H old) { return __hadd_rn(old, x); });
}
template <class = void> WAVEPORT_DEVICE WAVEPORT_H2 atomicAdd(WAVEPORT_H2 *address, WAVEPORT_H2 x) {
#ifdef __AMDGCN_UNSAFE_FP_ATOMICS__
  return unsafeAtomicAdd(address, x);
#else
  return waveport::atomic_update(address, [x](WAVEPORT_H2 old) { return __hadd2(old, x); });
#endif
}

#undef WAVEPORT_H
#undef WAVEPORT_H2
#undef WAVEPORT_H_OPERATORS
#undef WAVEPORT_FROM
#undef WAVEPORT_TO
#endif
