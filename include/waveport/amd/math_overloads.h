// CUDA's overloads of the global min and max. With HIP's alone, `min(unsigned, int)` and
// `min(short, int)` are doubles, and on the host older compilers have only the int form, which
// truncates floats and sizes.
#pragma once
#ifdef __HIP__

#include "base.h"

// The parentheses keep a project's min and max macros out.
#define WAVEPORT_INTEGER_PAIR(Result, A, B)                                                        \
  WAVEPORT_HOST_INTRINSIC Result(min)(A a, B b) {                                                  \
    return static_cast<Result>(b) < static_cast<Result>(a) ? b : a;                                \
  }                                                                                                \
  WAVEPORT_HOST_INTRINSIC Result(max)(A a, B b) {                                                  \
    return static_cast<Result>(a) < static_cast<Result>(b) ? b : a;                                \
  }
#define WAVEPORT_INTEGERS(T)                                                                       \
  WAVEPORT_INTEGER_PAIR(T, T, T)                                                                   \
  WAVEPORT_INTEGER_PAIR(unsigned T, unsigned T, unsigned T)                                        \
  WAVEPORT_INTEGER_PAIR(unsigned T, unsigned T, T)                                                 \
  WAVEPORT_INTEGER_PAIR(unsigned T, T, unsigned T)
WAVEPORT_INTEGERS(int)
WAVEPORT_INTEGERS(long)
WAVEPORT_INTEGERS(long long)
#undef WAVEPORT_INTEGERS
#undef WAVEPORT_INTEGER_PAIR

// CUDA promotes a narrow integer. HIP's template for mixed types would be a closer match than that.
#define WAVEPORT_PROMOTING(name)                                                                   \
  template <class A, class B,                                                                      \
            waveport::If<std::is_integral<A>::value && std::is_integral<B>::value &&               \
                         (sizeof(A) < sizeof(int) || sizeof(B) < sizeof(int))> = 0>                \
  WAVEPORT_INTRINSIC auto(name)(A a, B b)->decltype(a + b) {                                       \
    return (name)(static_cast<decltype(a + b)>(a), static_cast<decltype(a + b)>(b));               \
  }
WAVEPORT_PROMOTING(min)
WAVEPORT_PROMOTING(max)
#undef WAVEPORT_PROMOTING

#define WAVEPORT_REAL_PAIR(Result, A, B, suffix)                                                   \
  WAVEPORT_HOST_INTRINSIC Result(min)(A a, B b) { return __builtin_fmin##suffix(a, b); }           \
  WAVEPORT_HOST_INTRINSIC Result(max)(A a, B b) { return __builtin_fmax##suffix(a, b); }
WAVEPORT_REAL_PAIR(float, float, float, f)
WAVEPORT_REAL_PAIR(double, double, double, )
WAVEPORT_REAL_PAIR(double, float, double, )
WAVEPORT_REAL_PAIR(double, double, float, )
#undef WAVEPORT_REAL_PAIR

#endif
