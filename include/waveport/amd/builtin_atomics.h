// nvcc's __nv_atomic built-ins, which take a memory order and a scope.
#pragma once
#ifdef __HIP__

#include "cache_hints.h"

enum {
  __NV_ATOMIC_RELAXED = __ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME = __ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE = __ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE = __ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL = __ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST = __ATOMIC_SEQ_CST
};

// The device is the narrowest scope that holds a cluster.
enum {
  __NV_THREAD_SCOPE_THREAD = __HIP_MEMORY_SCOPE_SINGLETHREAD,
  __NV_THREAD_SCOPE_BLOCK = __HIP_MEMORY_SCOPE_WORKGROUP,
  __NV_THREAD_SCOPE_CLUSTER = __HIP_MEMORY_SCOPE_AGENT,
  __NV_THREAD_SCOPE_DEVICE = __HIP_MEMORY_SCOPE_AGENT,
  __NV_THREAD_SCOPE_SYSTEM = __HIP_MEMORY_SCOPE_SYSTEM
};

#define WAVEPORT_ORDERED int order, int scope = __NV_THREAD_SCOPE_SYSTEM

#define WAVEPORT_UPDATE(name)                                                                      \
  template <class T>                                                                               \
  WAVEPORT_DEVICE T __nv_atomic_fetch_##name(T *address, waveport::Value<T> value,                 \
                                             WAVEPORT_ORDERED) {                                   \
    return __hip_atomic_fetch_##name(address, value, order, scope);                                \
  }                                                                                                \
  template <class T>                                                                               \
  WAVEPORT_DEVICE void __nv_atomic_##name(T *address, waveport::Value<T> value,                    \
                                          WAVEPORT_ORDERED) {                                      \
    __hip_atomic_fetch_##name(address, value, order, scope);                                       \
  }
WAVEPORT_UPDATE(add)
WAVEPORT_UPDATE(sub)
WAVEPORT_UPDATE(and)
WAVEPORT_UPDATE(or)
WAVEPORT_UPDATE(xor)
WAVEPORT_UPDATE(min)
WAVEPORT_UPDATE(max)
#undef WAVEPORT_UPDATE

template <class T>
WAVEPORT_DEVICE waveport::Value<T> __nv_atomic_load_n(T *address, WAVEPORT_ORDERED) {
  return __hip_atomic_load(address, order, scope);
}
template <class T>
WAVEPORT_DEVICE void __nv_atomic_store_n(T *address, waveport::Value<T> value, WAVEPORT_ORDERED) {
  __hip_atomic_store(address, value, order, scope);
}
template <class T>
WAVEPORT_DEVICE T __nv_atomic_exchange_n(T *address, waveport::Value<T> value, WAVEPORT_ORDERED) {
  return __hip_atomic_exchange(address, value, order, scope);
}
template <class T>
WAVEPORT_DEVICE bool __nv_atomic_compare_exchange_n(T *address, T *expected,
                                                    waveport::Value<T> value, bool, int success,
                                                    WAVEPORT_ORDERED) {
  return __hip_atomic_compare_exchange_strong(address, expected, value, success, order, scope);
}

// The forms that pass values by address.
template <class T>
WAVEPORT_DEVICE void __nv_atomic_load(T *address, waveport::Value<T> *result, WAVEPORT_ORDERED) {
  *result = __nv_atomic_load_n(address, order, scope);
}
template <class T>
WAVEPORT_DEVICE void __nv_atomic_store(T *address, const waveport::Value<T> *value,
                                       WAVEPORT_ORDERED) {
  __nv_atomic_store_n(address, *value, order, scope);
}
template <class T>
WAVEPORT_DEVICE void __nv_atomic_exchange(T *address, const waveport::Value<T> *value, T *result,
                                          WAVEPORT_ORDERED) {
  *result = __nv_atomic_exchange_n(address, *value, order, scope);
}
template <class T>
WAVEPORT_DEVICE bool __nv_atomic_compare_exchange(T *address, T *expected,
                                                  const waveport::Value<T> *value, bool weak,
                                                  int success, WAVEPORT_ORDERED) {
  return __nv_atomic_compare_exchange_n(address, expected, *value, weak, success, order, scope);
}

WAVEPORT_DEVICE void __nv_atomic_thread_fence(WAVEPORT_ORDERED) {
  if (order == __NV_ATOMIC_RELAXED) return;
  if (scope == __NV_THREAD_SCOPE_SYSTEM)
    __threadfence_system();
  else if (scope == __NV_THREAD_SCOPE_DEVICE)
    __threadfence();
  else
    __threadfence_block();
}
#undef WAVEPORT_ORDERED

#endif
