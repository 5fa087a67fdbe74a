// Makes rocThrust answer to the names of Thrust's CUDA system. It comes before a file's first
// Thrust header, which then stay as they are.
#pragma once

// Under a host compiler rocThrust would choose its CUDA system, and so may a build's flags.
#ifndef THRUST_DEVICE_SYSTEM_HIP
#pragma push_macro("THRUST_DEVICE_SYSTEM_CUDA")
#undef THRUST_DEVICE_SYSTEM_CUDA
#define THRUST_DEVICE_SYSTEM_CUDA 1
#if !defined(THRUST_DEVICE_SYSTEM) || THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA
#define WAVEPORT_THRUST_ON_GPU
#undef THRUST_DEVICE_SYSTEM
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_HIP
#endif
#pragma pop_macro("THRUST_DEVICE_SYSTEM_CUDA")
#endif

#include <thrust/version.h>

// hip-launcher sees this message, and compiles the file again.
#if !defined(__HIP__) && defined(WAVEPORT_THRUST_ON_GPU)
#error "rocThrust needs the HIP compiler"
#endif

#ifdef __HIP__

#include "cuda_std.h"

#include <array>
#include <thrust/detail/config.h>
#include <thrust/pair.h>
#include <thrust/tuple.h>
#include <tuple>

THRUST_NAMESPACE_BEGIN
namespace hip {}
namespace hip_rocprim {}
namespace system {
namespace hip {}
namespace cuda = hip;
} // namespace system
namespace cuda = hip;
namespace cuda_cub = hip_rocprim;
THRUST_NAMESPACE_END

// In CUDA, Thrust's tuples and pairs are libcu++'s.
namespace cuda {
namespace std {
using ::std::get;
using THRUST_NS_QUALIFIER::get;
} // namespace std
} // namespace cuda

#endif
