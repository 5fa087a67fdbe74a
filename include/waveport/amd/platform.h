// What nvcc provides without being asked, and the CUDA platform that an AMD build presents itself
// as. ROCm's own headers test __CUDACC__ and __CUDA_ARCH__, so ported code tests these instead.
#pragma once

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif

// Device code and the host's capability queries both see this, so their choices stay in step.
// 8.0 is the last capability whose features all have a port.
#ifndef WAVEPORT_COMPUTE_CAPABILITY
#define WAVEPORT_COMPUTE_CAPABILITY 80
#endif

// The release whose API is closest to HIP's.
#define WAVEPORT_CUDART_VERSION 12000
#define WAVEPORT_CUDA_VERSION 12000
#define WAVEPORT_CUDACC_VER_MAJOR 12
#define WAVEPORT_CUDACC_VER_MINOR 0
#define WAVEPORT_CUDACC_VER_BUILD 0

// With --expt-relaxed-constexpr, device code may call std::array::at. This must precede <array>.
#ifdef __HIP__
// NOLINTBEGIN(bugprone-std-namespace-modification)
namespace std {
template <class... Values>
[[noreturn]] __attribute__((device)) void __throw_out_of_range_fmt(const char *, Values...) {
  __builtin_trap();
}
} // namespace std
// NOLINTEND(bugprone-std-namespace-modification)
#endif

#include "prelude.h"

// CUDA lets a caller ignore an error code, and nvcc accepts narrowing in braces.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunused-result"
#pragma clang diagnostic ignored "-Wunused-value"
#pragma clang diagnostic ignored "-Wc++11-narrowing"
// These are errors for clang, and at most warnings for nvcc.
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Waddress-of-temporary"
#pragma clang diagnostic ignored "-Welaborated-enum-class"
#pragma clang diagnostic ignored "-Wgnu-array-member-paren-init"
#pragma clang diagnostic ignored "-Winit-priority-reserved"
#pragma clang diagnostic ignored "-Wparentheses"
#pragma clang diagnostic ignored "-Wreturn-mismatch"
#pragma clang diagnostic ignored "-Wstatic-float-init"
#pragma clang diagnostic ignored "-Wunusable-partial-specialization"
// A float constant that an integer cannot hold is clamped by nvcc, and anything for clang.
#pragma clang diagnostic warning "-Wfloat-overflow-conversion"
#else
#pragma GCC diagnostic ignored "-Wunused-result"
#endif

#ifdef __HIP__
// With these, abs and sqrt of a float are in float, and isfinite needs no std::.
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "aliasing.h"
#include "exact_math.h"

// <cstdio> took the name before it had its overload for the device.
namespace std {
using ::printf; // NOLINT(bugprone-std-namespace-modification)
} // namespace std

// A source for the host compiler may come here for the sake of rocThrust, and must not notice.
#ifndef WAVEPORT_HOST_SOURCE
#define WAVEPORT_CUDACC 1
#define WAVEPORT_NVCC 1
#define WAVEPORT_CUDA_ARCH_LIST (WAVEPORT_COMPUTE_CAPABILITY * 10)
// nvcc includes the runtime's header by itself, and projects test for its include guards.
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#define __VECTOR_TYPES_H__
#ifdef __HIP_DEVICE_COMPILE__
#define WAVEPORT_CUDA_ARCH (WAVEPORT_COMPUTE_CAPABILITY * 10)
#endif
#endif

// Error checks are often compiled for the device too, where no call that could fail exists.
__device__ inline hipError_t hipGetLastError() { return hipSuccess; }
__device__ inline hipError_t hipPeekAtLastError() { return hipSuccess; }
__device__ inline const char *hipGetErrorString(hipError_t code) {
  return code == hipSuccess ? "no error" : "unknown error";
}
__device__ inline const char *hipGetErrorName(hipError_t code) {
  return code == hipSuccess ? "hipSuccess" : "hipErrorUnknown";
}
#endif
