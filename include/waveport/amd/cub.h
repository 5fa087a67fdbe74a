// CUB on AMD: a namespace `cub` that shows all of hipCUB, except where hipCUB means a 64-lane wave
// by "warp". Those names are declared again here for warps of 32, and hide hipCUB's.
#pragma once
#ifdef __HIP__

#include "bfloat16.h"
#include "cub_warp.h"
#include "cuda_atomic.h"
#include "cuda_containers.h"
#include "platform.h"

#include <hipcub/hipcub.hpp>

#define CUB_VERSION 200600
#define CUB_MAJOR_VERSION 2
#define CUB_MINOR_VERSION 6
#define CUB_SUBMINOR_VERSION 0
#define CUB_PTX_WARP_THREADS 32
#define CUB_PTX_LOG_WARP_THREADS 5
#define CUB_WARP_THREADS(...) CUB_PTX_WARP_THREADS
#define CUB_LOG_WARP_THREADS(...) CUB_PTX_LOG_WARP_THREADS
#define CUB_RUNTIME_FUNCTION __host__
#define CUB_NS_QUALIFIER ::cub
#define CUB_NAMESPACE_BEGIN namespace cub {
#define CUB_NAMESPACE_END }
#define CUB_MAX(a, b) ((b) > (a) ? (b) : (a))
#define CUB_MIN(a, b) ((b) < (a) ? (b) : (a))
#define CUB_QUOTIENT_FLOOR(x, y) ((x) / (y))
#define CUB_QUOTIENT_CEILING(x, y) (((x) + (y) - 1) / (y))
#define CUB_ROUND_UP_NEAREST(x, y) (CUB_QUOTIENT_CEILING(x, y) * (y))
#define CUB_ROUND_DOWN_NEAREST(x, y) (CUB_QUOTIENT_FLOOR(x, y) * (y))
#define CubDebug(call) ::cub::Debug((hipError_t)(call), __FILE__, __LINE__)
#define CubDebugExit(call)                                                                         \
  if (CubDebug(call)) exit(1);

namespace cub {

using namespace ::hipcub;

inline hipError_t Debug(hipError_t error, const char *file, int line) {
#ifdef CUB_STDERR
  if (error != hipSuccess)
    fprintf(stderr, "CUDA error %d [%s, %d]: %s\n", error, file, line, hipGetErrorString(error));
#else
  static_cast<void>(file), static_cast<void>(line);
#endif
  return error;
}

template <class T, int ITEMS, WarpLoadAlgorithm ALGORITHM = WARP_LOAD_DIRECT, int LANES = 32,
          int = 0>
using WarpLoad = ::hipcub::WarpLoad<T, ITEMS, ALGORITHM, LANES>;

template <class T, int ITEMS, WarpStoreAlgorithm ALGORITHM = WARP_STORE_DIRECT, int LANES = 32,
          int = 0>
using WarpStore = ::hipcub::WarpStore<T, ITEMS, ALGORITHM, LANES>;

// The arguments after the width choose an architecture and an algorithm, which change no result.
template <class T, int ITEMS, int LANES = 32, int...>
using WarpExchange = ::hipcub::WarpExchange<T, ITEMS, LANES>;

template <class Key, int ITEMS, int LANES = 32, class Value = NullType, int = 0>
using WarpMergeSort = ::hipcub::WarpMergeSort<Key, ITEMS, LANES, Value>;

inline int CurrentDevice() {
  int device;
  return hipGetDevice(&device) == hipSuccess ? device : -1;
}
inline hipError_t SyncStream(hipStream_t stream) { return hipStreamSynchronize(stream); }
inline hipError_t PtxVersion(int &version, int = 0) {
  version = WAVEPORT_COMPUTE_CAPABILITY * 10;
  return hipSuccess;
}
inline hipError_t SmVersion(int &version, int = 0) { return PtxVersion(version); }

// hipCUB's reductions call their operator as a constant, which CUB's do not.
template <class Operator> struct CallableAsConstant {
  mutable Operator inner;
  template <class A, class B> __host__ __device__ auto operator()(A &&a, B &&b) const {
    return inner(a, b);
  }
};

struct DeviceReduce : ::hipcub::DeviceReduce {
  template <class In, class Out, class Count, class Operator, class T>
  static hipError_t Reduce(void *storage, size_t &size, In in, Out out, Count count, Operator op,
                           T first, hipStream_t stream = nullptr) {
    return ::hipcub::DeviceReduce::Reduce(storage, size, in, out, count,
                                          CallableAsConstant<Operator>{op}, first, stream);
  }
};

} // namespace cub

#include "cub_block.h"

#endif
