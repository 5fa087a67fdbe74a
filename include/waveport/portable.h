// Lets one source build for NVIDIA and for AMD. Every ported file includes this, directly or
// through one of the CUDA-named headers beside it.
#pragma once

#define WAVEPORT_PRAGMA(...) _Pragma(#__VA_ARGS__)

#if defined(__HIP__) || (defined(__HIP_PLATFORM_AMD__) && !defined(__CUDACC__))
#define WAVEPORT_HIP 1
#define WAVEPORT_ON_AMD(...) __VA_ARGS__
#define WAVEPORT_ON_NVIDIA(...)
// Marks what has no port yet. An AMD build that reaches it stops with the message.
#define WAVEPORT_TODO(message) WAVEPORT_PRAGMA(GCC error message)
#else
#define WAVEPORT_HIP 0
#define WAVEPORT_ON_AMD(...)
#define WAVEPORT_ON_NVIDIA(...) __VA_ARGS__
#define WAVEPORT_TODO(message)
#define WAVEPORT_LAUNCH_BOUNDS __launch_bounds__
#define WAVEPORT_SHIFTS_OUT(...) __VA_ARGS__
#define WAVEPORT_TO_UNSIGNED(...) __VA_ARGS__
#define WAVEPORT_BYTES(...) __VA_ARGS__
#define WAVEPORT_CLAMPED(x) x
#define WAVEPORT_WRAPS(n) n
#define WAVEPORT_LAST_FIRST(...) __VA_ARGS__
#define WAVEPORT_DRIVER_RESULT CUresult
#ifdef __CUDACC__
#define WAVEPORT_CUDACC 1
#endif
#ifdef __NVCC__
#define WAVEPORT_NVCC 1
#endif
#ifdef __CUDA_ARCH_LIST__
#define WAVEPORT_CUDA_ARCH_LIST __CUDA_ARCH_LIST__
#endif
#ifdef __CUDA_ARCH__
#define WAVEPORT_CUDA_ARCH __CUDA_ARCH__
#endif
#endif

// Around a statement that has no port yet. An AMD build stops only if a kernel can reach it.
#if !WAVEPORT_HIP
#define WAVEPORT_TODO_IF_USED(message, ...) __VA_ARGS__
#elif defined(__HIP_DEVICE_COMPILE__)
#define WAVEPORT_TODO_IF_USED(message, ...) asm volatile(".error \"TODO(waveport): " message "\"")
#else
#define WAVEPORT_TODO_IF_USED(message, ...)
#endif

// Follows a branch that writes shared memory which other lanes read with no barrier between. It
// keeps the compiler from moving their reads ahead of the write.
#if WAVEPORT_HIP && defined(__HIP_DEVICE_COMPILE__)
#define WAVEPORT_IN_STEP                                                                           \
  __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront"), __builtin_amdgcn_wave_barrier();
#else
#define WAVEPORT_IN_STEP
#endif

// Follows the declaration of a local that is read before it is set.
#if WAVEPORT_HIP && defined(__HIP_DEVICE_COMPILE__)
#define WAVEPORT_ZERO(name)                                                                        \
  if (__is_trivially_constructible(decltype(name))) __builtin_memset((void *)&name, 0, sizeof name);
#else
#define WAVEPORT_ZERO(name)
#endif

// Makes a __host__ __device__ function inline for the device, where clang then checks its calls
// only if a kernel uses it. Under separable compilation another file's kernel may.
#if defined(__HIP_DEVICE_COMPILE__) && !defined(__CLANG_RDC__)
#define WAVEPORT_IF_USED inline
#else
#define WAVEPORT_IF_USED
#endif

// Around the `= {0}` of an array whose size is not constant.
#ifdef __HIP__
#define WAVEPORT_ALL_ZERO(name, ...)                                                               \
  ;                                                                                                \
  __builtin_memset(name, 0, sizeof name)
#else
#define WAVEPORT_ALL_ZERO(name, ...) __VA_ARGS__
#endif

// Around what a __shared__ declaration declares, when its type has a constructor. nvcc leaves that
// out, and clang does so only in a union. The first two name its first variable.
#if WAVEPORT_HIP
#define WAVEPORT_RAW(name)                                                                         \
  union waveport_raw_##name {                                                                      \
    __device__ waveport_raw_##name() {}                                                            \
    __device__ ~waveport_raw_##name() {}                                                           \
    struct {
#define WAVEPORT_RAW_END(name)                                                                     \
  ;                                                                                                \
  }                                                                                                \
  members;                                                                                         \
  }                                                                                                \
  waveport_shared_##name WAVEPORT_RAW_ALSO(name, name)
#define WAVEPORT_RAW_ALSO(first, name)                                                             \
  ;                                                                                                \
  static constexpr auto &name = waveport_shared_##first.members.name
#else
#define WAVEPORT_RAW(name)
#define WAVEPORT_RAW_END(name)
#define WAVEPORT_RAW_ALSO(first, name)
#endif

#ifdef __HIP__
// Marks a function of the program's that HIP has too, so that calls mean the program's.
#define WAVEPORT_OWN __attribute__((enable_if(true, "")))
// Stands for `this->` where the member must be a constant.
#define WAVEPORT_THIS_CLASS std::remove_pointer<decltype(this)>::type::
// Stands around a type whose memory is also read or written as another.
#define WAVEPORT_ALIASED(...) waveport::Aliased<__VA_ARGS__>::type
// Ends a function that has a result, and may give none.
#define WAVEPORT_RETURN return {};
#else
#define WAVEPORT_ALIASED(...) __VA_ARGS__
#define WAVEPORT_RETURN
#define WAVEPORT_OWN
#define WAVEPORT_THIS_CLASS this->
#endif

// Follows a file's own device variable that the host copies to or from. With -fgpu-rdc, clang must
// see such a use before any kernel's.
#if WAVEPORT_HIP && defined(__CLANG_RDC__)
#define WAVEPORT_SYMBOL(name)                                                                      \
  __attribute__((unused)) static void waveport_use_##name() { (void)&name; }
#else
#define WAVEPORT_SYMBOL(name)
#endif

#ifdef __cplusplus
extern "C++" {
#endif
#include "names.h"
#ifdef __cplusplus
}
#endif
