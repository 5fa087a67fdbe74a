// Includes HIP's runtime header, and replaces the parts of it that get in a CUDA program's way. HIP
// declares those under other names meanwhile, so CUDA's names are free for CUDA's definitions:
//   - vector types, which in HIP have operators and constructors of their own;
//   - atomic functions, where HIP already has overloads that projects write for themselves;
//   - `texture` and `ullong`, which CUDA leaves to programs;
//   - the thread indices, which in HIP do not convert to uint3.
// That works only if nothing has included HIP before this. Defining WAVEPORT_HIP_VECTORS leaves HIP
// as it is, for programs that include other HIP code which relies on its vector classes.
#pragma once

#if !defined(HIP_INCLUDE_HIP_AMD_DETAIL_HIP_VECTOR_TYPES_H) && !defined(WAVEPORT_HIP_VECTORS)
#define WAVEPORT_PRELUDE 1
#elif defined(WAVEPORT_PLAIN_VECTORS)
#error                                                                                             \
    "This project has operators on vector types: include waveport/portable.h before any HIP header"
#endif

#include "hip_vectors_begin.h"
#ifdef WAVEPORT_PRELUDE
#define texture hip_texture
#define ullong hip_ullong
#define atomicAdd hip_atomicAdd
#define atomicSub hip_atomicSub
#define atomicExch hip_atomicExch
#define atomicMin hip_atomicMin
#define atomicMax hip_atomicMax
#define atomicAnd hip_atomicAnd
#define atomicOr hip_atomicOr
#define atomicXor hip_atomicXor
#define atomicCAS hip_atomicCAS
// Its structures have members named gridDim and blockDim, which must keep their names.
#include <hip/hip_runtime_api.h>
#define threadIdx hip_threadIdx
#define blockIdx hip_blockIdx
#define blockDim hip_blockDim
#define gridDim hip_gridDim
#endif

#ifdef __HIP__
#include <hip/hip_runtime.h>
#else
#include <hip/hip_runtime_api.h>
#endif
#include <hip/hip_vector_types.h>

#include "hip_vectors_end.h"
#ifdef WAVEPORT_PRELUDE
#undef texture
#undef ullong
#undef atomicAdd
#undef atomicSub
#undef atomicExch
#undef atomicMin
#undef atomicMax
#undef atomicAnd
#undef atomicOr
#undef atomicXor
#undef atomicCAS
#undef threadIdx
#undef blockIdx
#undef blockDim
#undef gridDim
#endif

// HIP leaves these defined, and programs have constants of the same names.
#if defined(__HIP__) && defined(WAVEPORT_PRELUDE)
#undef MASK1
#undef MASK2
#undef HW_ID
#undef XCC_ID
#undef ADDRESS_SPACE_CONSTANT
#undef GENERIC_GRID_LAUNCH
#endif

#include "vectors.h"

// rocPRIM's partitions count in pairs, with HIP's operators.
#if defined(__HIP__) && defined(WAVEPORT_PRELUDE)
namespace rocprim {
using uint2 = hip_uint2;
}
#endif

#include "basic_atomics.h"
#include "math_overloads.h"

#if defined(__HIP__) && defined(WAVEPORT_PRELUDE)

namespace waveport {
template <class Builtin> struct Index : Builtin {
  __device__ operator uint3() const { return {this->x, this->y, this->z}; }
};
} // namespace waveport

// These have no storage: each member reads a register.
extern const __device__ __attribute__((weak)) waveport::Index<__hip_builtin_threadIdx_t> threadIdx;
extern const __device__ __attribute__((weak)) waveport::Index<__hip_builtin_blockIdx_t> blockIdx;
extern const __device__ __attribute__((weak)) waveport::Index<__hip_builtin_blockDim_t> blockDim;
extern const __device__ __attribute__((weak)) waveport::Index<__hip_builtin_gridDim_t> gridDim;

#endif
