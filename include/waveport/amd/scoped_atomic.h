// Atomic operations with a memory order and a scope, and waiting for their effect. They serve
// device code and host code, under a HIP compiler or a plain C++ one.
#pragma once

#include <chrono>
#include <hip/hip_runtime.h>
#include <thread>

namespace waveport {

// The values are those of clang's __MEMORY_SCOPE_* macros.
enum Scope { system_scope = 0, device_scope = 1, block_scope = 2, thread_scope = 4 };

#ifdef __HIP_DEVICE_COMPILE__
#define WAVEPORT_ATOMIC(operation, ...) __scoped_atomic_##operation(__VA_ARGS__, S)
#else
#define WAVEPORT_ATOMIC(operation, ...) __atomic_##operation(__VA_ARGS__)
#endif

#define WAVEPORT_ATOMIC_UPDATE(name, operation)                                                    \
  template <class T> static __host__ __device__ T name(T *address, T operand, int order) {         \
    return WAVEPORT_ATOMIC(operation, address, operand, order);                                    \
  }

template <Scope S> struct Atomic {
  template <class T> static __host__ __device__ T load(const T *address, int order) {
    return WAVEPORT_ATOMIC(load_n, address, order);
  }
  template <class T> static __host__ __device__ void store(T *address, T value, int order) {
    WAVEPORT_ATOMIC(store_n, address, value, order);
  }
  template <class T>
  static __host__ __device__ bool compare_exchange(T *address, T *expected, T value, int success,
                                                   int failure) {
    return WAVEPORT_ATOMIC(compare_exchange_n, address, expected, value, false, success, failure);
  }
  WAVEPORT_ATOMIC_UPDATE(exchange, exchange_n)
  WAVEPORT_ATOMIC_UPDATE(fetch_add, fetch_add)
  WAVEPORT_ATOMIC_UPDATE(fetch_sub, fetch_sub)
  WAVEPORT_ATOMIC_UPDATE(fetch_and, fetch_and)
  WAVEPORT_ATOMIC_UPDATE(fetch_or, fetch_or)
  WAVEPORT_ATOMIC_UPDATE(fetch_xor, fetch_xor)
  // GCC lacks these two, and cuda_atomic.h does not ask it for them.
  WAVEPORT_ATOMIC_UPDATE(fetch_min, fetch_min)
  WAVEPORT_ATOMIC_UPDATE(fetch_max, fetch_max)

  static __host__ __device__ void fence(int order) {
#ifdef __HIP_DEVICE_COMPILE__
    if (order == __ATOMIC_RELAXED) return;
    if (S == system_scope) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
    if (S == device_scope) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
    if (S == block_scope) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
#else
    __atomic_thread_fence(order);
#endif
  }
};

#undef WAVEPORT_ATOMIC_UPDATE
#undef WAVEPORT_ATOMIC

// Sleeps until `done()` holds.
template <class Done> __host__ __device__ void wait_until(Done done) {
#ifdef __HIP_DEVICE_COMPILE__
  // Lanes meet here, so the loop cannot run ahead of a store that only some of them make.
  __builtin_amdgcn_wave_barrier();
  while (!done()) __builtin_amdgcn_s_sleep(1);
#else
  while (!done()) std::this_thread::yield();
#endif
}

// Sleeps until `done()` holds or about `limit` has passed, and says which.
template <class Rep, class Period, class Done>
__host__ __device__ bool wait_for(std::chrono::duration<Rep, Period> limit, Done done) {
  const auto now = [] {
#ifdef __HIP_DEVICE_COMPILE__
    return std::chrono::nanoseconds(wall_clock64() * 10); // The counter runs at 100 MHz.
#else
    return std::chrono::steady_clock::now();
#endif
  };
  const auto start = now();
  bool finished = false;
  wait_until([&] { return (finished = done()) || now() - start >= limit; });
  return finished;
}

} // namespace waveport
