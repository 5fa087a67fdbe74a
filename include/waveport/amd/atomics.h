// CUDA's atomic functions that HIP lacks: those at block scope, some at system
// scope, and addition on float vectors. They are templates, so a project's own overloads win.
#pragma once
#ifdef __HIP__

#include "cache_hints.h"

#define WAVEPORT_ATOMIC_AT(name, builtin, scope)                                                   \
  template <class T> WAVEPORT_DEVICE T name(T *address, waveport::Value<T> value) {                \
    return builtin(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_##scope);                  \
  }
#define WAVEPORT_SCOPED_ATOMIC(name, builtin)                                                      \
  WAVEPORT_ATOMIC_AT(name##_block, builtin, WORKGROUP)                                             \
  WAVEPORT_ATOMIC_AT(name##_system, builtin, SYSTEM)
WAVEPORT_SCOPED_ATOMIC(atomicAdd, __hip_atomic_fetch_add)
WAVEPORT_SCOPED_ATOMIC(atomicSub, __hip_atomic_fetch_sub)
WAVEPORT_SCOPED_ATOMIC(atomicExch, __hip_atomic_exchange)
WAVEPORT_SCOPED_ATOMIC(atomicMin, __hip_atomic_fetch_min)
WAVEPORT_SCOPED_ATOMIC(atomicMax, __hip_atomic_fetch_max)
WAVEPORT_SCOPED_ATOMIC(atomicAnd, __hip_atomic_fetch_and)
WAVEPORT_SCOPED_ATOMIC(atomicOr, __hip_atomic_fetch_or)
WAVEPORT_SCOPED_ATOMIC(atomicXor, __hip_atomic_fetch_xor)
#undef WAVEPORT_SCOPED_ATOMIC
#undef WAVEPORT_ATOMIC_AT

template <class T>
WAVEPORT_DEVICE T atomicCAS_block(T *address, waveport::Value<T> expected,
                                  waveport::Value<T> value) {
  __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  return expected;
}

#define WAVEPORT_WRAPPING_ATOMIC(name, builtin, scope)                                             \
  template <class = void> WAVEPORT_DEVICE unsigned name(unsigned *address, unsigned limit) {       \
    return builtin(address, limit, __ATOMIC_RELAXED, scope);                                       \
  }
WAVEPORT_WRAPPING_ATOMIC(atomicInc_block, __builtin_amdgcn_atomic_inc32, "workgroup")
WAVEPORT_WRAPPING_ATOMIC(atomicDec_block, __builtin_amdgcn_atomic_dec32, "workgroup")
WAVEPORT_WRAPPING_ATOMIC(atomicInc_system, __builtin_amdgcn_atomic_inc32, "")
WAVEPORT_WRAPPING_ATOMIC(atomicDec_system, __builtin_amdgcn_atomic_dec32, "")
#undef WAVEPORT_WRAPPING_ATOMIC

// As in CUDA, each element is atomic and the vector is not.
#define WAVEPORT_VECTOR_ATOMIC(name)                                                               \
  template <class = void> WAVEPORT_DEVICE float2 name(float2 *address, float2 value) {             \
    return {name(&address->x, value.x), name(&address->y, value.y)};                               \
  }                                                                                                \
  template <class = void> WAVEPORT_DEVICE float4 name(float4 *address, float4 value) {             \
    return {name(&address->x, value.x), name(&address->y, value.y), name(&address->z, value.z),    \
            name(&address->w, value.w)};                                                           \
  }
WAVEPORT_VECTOR_ATOMIC(atomicAdd)
WAVEPORT_VECTOR_ATOMIC(atomicAdd_block)
WAVEPORT_VECTOR_ATOMIC(atomicAdd_system)
#undef WAVEPORT_VECTOR_ATOMIC

#endif
