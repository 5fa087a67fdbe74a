// atomicAdd and its kin with exactly CUDA's overloads, over HIP's functions as prelude.h renamed
// them. Projects commonly write `atomicMax(float *, float)` themselves, which would redefine HIP's.
// HIP's further overloads remain as a last resort, because ROCm's libraries call them.
#pragma once
#if defined(__HIP__) && defined(WAVEPORT_PRELUDE)

#include "base.h"

#define WAVEPORT_ATOMIC(name, T)                                                                   \
  WAVEPORT_DEVICE T name(T *address, T value) { return hip_##name(address, value); }
#define WAVEPORT_ATOMICS(name)                                                                     \
  WAVEPORT_ATOMIC(name, int)                                                                       \
  WAVEPORT_ATOMIC(name, unsigned)                                                                  \
  template <class Pointer, class... None>                                                          \
  WAVEPORT_DEVICE auto name(Pointer address, typename std::remove_pointer<Pointer>::type value,    \
                            None...) -> decltype(hip_##name(address, value)) {                     \
    return hip_##name(address, value);                                                             \
  }
#define WAVEPORT_WIDE_ATOMICS(name, T)                                                             \
  WAVEPORT_ATOMICS(name) WAVEPORT_ATOMIC(name, unsigned long long) WAVEPORT_ATOMIC(name, T)
#define WAVEPORT_BITWISE_ATOMICS(name)                                                             \
  WAVEPORT_ATOMICS(name)                                                                           \
  WAVEPORT_ATOMIC(name, unsigned long long)                                                        \
  WAVEPORT_DEVICE long long name(long long *address, long long value) {                            \
    return name(reinterpret_cast<unsigned long long *>(address), value);                           \
  }
WAVEPORT_ATOMICS(atomicSub)
WAVEPORT_WIDE_ATOMICS(atomicAdd, float)
WAVEPORT_WIDE_ATOMICS(atomicExch, float)
WAVEPORT_WIDE_ATOMICS(atomicMin, long long)
WAVEPORT_WIDE_ATOMICS(atomicMax, long long)
WAVEPORT_BITWISE_ATOMICS(atomicAnd)
WAVEPORT_BITWISE_ATOMICS(atomicOr)
WAVEPORT_BITWISE_ATOMICS(atomicXor)
#undef WAVEPORT_BITWISE_ATOMICS
#undef WAVEPORT_WIDE_ATOMICS
#undef WAVEPORT_ATOMICS
#undef WAVEPORT_ATOMIC

// A template, because programs for GPUs before Pascal define it, sometimes with no guard.
template <class = void> WAVEPORT_DEVICE double atomicAdd(double *address, double value) {
  return hip_atomicAdd(address, value);
}

#define WAVEPORT_CAS(T)                                                                            \
  WAVEPORT_DEVICE T atomicCAS(T *address, T expected, T value) {                                   \
    __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED,              \
                                         __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);              \
    return expected;                                                                               \
  }
WAVEPORT_CAS(int)
WAVEPORT_CAS(unsigned)
WAVEPORT_CAS(unsigned short)
WAVEPORT_CAS(unsigned long long)
#undef WAVEPORT_CAS

template <class Pointer, class... None>
WAVEPORT_DEVICE auto atomicCAS(Pointer address,
                               typename std::remove_pointer<Pointer>::type expected,
                               typename std::remove_pointer<Pointer>::type value, None...)
    -> decltype(hip_atomicCAS(address, expected, value)) {
  return hip_atomicCAS(address, expected, value);
}

#endif
