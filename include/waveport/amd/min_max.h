// CUDA's global min and max. With HIP's alone, `min(unsigned, int)` compares as int, and on the
// host older compilers have only the int form, which truncates floats and sizes.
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

#define WAVEPORT_REAL_PAIR(Result, A, B, suffix)                                                   \
  WAVEPORT_HOST_INTRINSIC Result(min)(A a, B b) { return __builtin_fmin##suffix(a, b); }           \
  WAVEPORT_HOST_INTRINSIC Result(max)(A a, B b) { return __builtin_fmax##suffix(a, b); }
WAVEPORT_REAL_PAIR(float, float, float, f)
WAVEPORT_REAL_PAIR(double, double, double, )
WAVEPORT_REAL_PAIR(double, float, double, )
WAVEPORT_REAL_PAIR(double, double, float, )
#undef WAVEPORT_REAL_PAIR

#endif
