// Runtime calls that HIP has with fewer overloads than CUDA, or refuses where CUDA only takes a
// hint.
#pragma once

#include "base.h"

#define CUDART_CB
#define CUDA_CB

typedef int cusolver_int_t;
// What ROCm's handles point to. Headers name these to do without the libraries' own.
typedef void cublasContext, cusparseContext, cusolverDnContext;
enum {
  cudaSharedmemCarveoutDefault = -1,
  cudaSharedmemCarveoutMaxL1,
  cudaSharedmemCarveoutMaxShared = 100
};
enum { cudaGraphicsMapFlagsNone, cudaGraphicsMapFlagsReadOnly, cudaGraphicsMapFlagsWriteDiscard };

// Limits that only tune NVIDIA's L2 cache are accepted and ignored, like the size of printf's
// buffer.
#define cudaLimitMaxL2FetchGranularity hipLimitPrintfFifoSize
#define cudaLimitPersistingL2CacheSize hipLimitPrintfFifoSize
static inline hipError_t cudaCtxResetPersistingL2Cache(void) { return hipSuccess; }

typedef struct {
  hipGraphExecUpdateResult result;
  hipGraphNode_t errorNode, errorFromNode;
} cudaGraphExecUpdateResultInfo;

// ROCm's profilers are started from outside the program.
static inline hipError_t wp_hipProfilerStart(void) { return hipSuccess; }
static inline hipError_t wp_hipProfilerStop(void) { return hipSuccess; }

// ROCm's device printf has no buffer to size: it hands each line to the host.
static inline hipError_t wp_hipDeviceSetLimit(enum hipLimit_t limit, size_t value) {
  return limit == hipLimitPrintfFifoSize ? hipSuccess : hipDeviceSetLimit(limit, value);
}

static inline hipError_t wp_hipDeviceGetLimit(size_t *value, enum hipLimit_t limit) {
  if (limit != hipLimitPrintfFifoSize || !value) return hipDeviceGetLimit(value, limit);
  *value = (size_t)1 << 20;
  return hipSuccess;
}

enum { cudaInitDeviceFlagsAreValid = 1 };
static inline hipError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  int current = 0;
  hipError_t status = hipGetDevice(&current);
  if (status == hipSuccess) status = hipSetDevice(device);
  if (status == hipSuccess && flags & cudaInitDeviceFlagsAreValid)
    status = hipSetDeviceFlags(device_flags);
  return status == hipSuccess ? hipSetDevice(current) : status;
}

#ifdef __cplusplus

inline hipError_t hipEventCreate(hipEvent_t *event, unsigned flags) {
  return hipEventCreateWithFlags(event, flags);
}

inline hipError_t hipGraphInstantiate(hipGraphExec_t *instance, hipGraph_t graph,
                                      unsigned long long flags = 0) {
  return hipGraphInstantiateWithFlags(instance, graph, flags);
}

inline hipError_t hipGraphExecUpdate(hipGraphExec_t instance, hipGraph_t graph,
                                     cudaGraphExecUpdateResultInfo *info) {
  info->errorFromNode = nullptr;
  return hipGraphExecUpdate(instance, graph, &info->errorNode, &info->result);
}

// CUDA 13 adds data to each edge of a graph. HIP has only plain edges, whose data is all zero.
namespace waveport {
inline bool are_plain(const hipGraphEdgeData *edges, size_t count) {
  for (size_t i = 0; edges && i < count; i++)
    if (edges[i].type || edges[i].from_port || edges[i].to_port) return false;
  return true;
}

inline hipError_t with_plain_edges(hipError_t status, hipGraphEdgeData *edges,
                                   const size_t *count) {
  for (size_t i = 0; status == hipSuccess && edges && i < *count; i++) edges[i] = {};
  return status;
}
} // namespace waveport

#define WAVEPORT_EDGE_CHANGE(name)                                                                 \
  inline hipError_t name(hipGraph_t graph, const hipGraphNode_t *from, const hipGraphNode_t *to,   \
                         const hipGraphEdgeData *edges, size_t count) {                            \
    return waveport::are_plain(edges, count) ? name(graph, from, to, count)                        \
                                             : hipErrorNotSupported;                               \
  }
WAVEPORT_EDGE_CHANGE(hipGraphAddDependencies)
WAVEPORT_EDGE_CHANGE(hipGraphRemoveDependencies)
#undef WAVEPORT_EDGE_CHANGE

#define WAVEPORT_EDGE_QUERY(name)                                                                  \
  inline hipError_t name(hipGraphNode_t node, hipGraphNode_t *others, hipGraphEdgeData *edges,     \
                         size_t *count) {                                                          \
    return waveport::with_plain_edges(name(node, others, count), edges, count);                    \
  }
WAVEPORT_EDGE_QUERY(hipGraphNodeGetDependencies)
WAVEPORT_EDGE_QUERY(hipGraphNodeGetDependentNodes)
#undef WAVEPORT_EDGE_QUERY

inline hipError_t hipGraphGetEdges(hipGraph_t graph, hipGraphNode_t *from, hipGraphNode_t *to,
                                   hipGraphEdgeData *edges, size_t *count) {
  return waveport::with_plain_edges(hipGraphGetEdges(graph, from, to, count), edges, count);
}

inline hipError_t hipGraphAddNode(hipGraphNode_t *node, hipGraph_t graph,
                                  const hipGraphNode_t *after, const hipGraphEdgeData *edges,
                                  size_t count, hipGraphNodeParams *parameters) {
  if (!waveport::are_plain(edges, count)) return hipErrorNotSupported;
  return hipGraphAddNode(node, graph, after, count, parameters);
}

inline hipError_t hipStreamUpdateCaptureDependencies(hipStream_t stream, hipGraphNode_t *after,
                                                     const hipGraphEdgeData *edges, size_t count,
                                                     unsigned flags = 0) {
  if (!waveport::are_plain(edges, count)) return hipErrorNotSupported;
  return hipStreamUpdateCaptureDependencies(stream, after, count, flags);
}

// The last argument is a count in CUDA 12. CUDA 13 puts the edges' data before it.
inline hipError_t wp_hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus *status,
                                             unsigned long long *id = nullptr,
                                             hipGraph_t *graph = nullptr,
                                             const hipGraphNode_t **after = nullptr,
                                             size_t *count = nullptr) {
  return hipStreamGetCaptureInfo_v2(stream, status, id, graph, after, count);
}

inline hipError_t wp_hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus *status,
                                             unsigned long long *id, hipGraph_t *graph,
                                             const hipGraphNode_t **after,
                                             const hipGraphEdgeData **edges, size_t *count) {
  if (edges) *edges = nullptr;
  return wp_hipStreamGetCaptureInfo(stream, status, id, graph, after, count);
}

inline hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *instance, hipGraph_t graph) {
  return hipGraphInstantiateWithFlags(instance, graph, 0);
}

// CUDA 13 names a location where HIP takes a device's number.
namespace waveport {
inline int device_at(hipMemLocation location) {
  return location.type == hipMemLocationTypeDevice ? location.id : hipCpuDeviceId;
}
} // namespace waveport

inline hipError_t hipMemAdvise(const void *memory, size_t size, hipMemoryAdvise advice,
                               hipMemLocation location) {
  return hipMemAdvise(memory, size, advice, waveport::device_at(location));
}

inline hipError_t hipMemPrefetchAsync(const void *memory, size_t size, hipMemLocation location,
                                      unsigned, hipStream_t stream = nullptr) {
  return hipMemPrefetchAsync(memory, size, waveport::device_at(location), stream);
}

template <class Kernel>
hipError_t wp_hipLaunchKernel(Kernel *kernel, dim3 grid, dim3 block, void **arguments,
                              size_t shared = 0, hipStream_t stream = nullptr) {
  return hipLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream);
}

template <class Kernel>
hipError_t wp_hipLaunchCooperativeKernel(Kernel *kernel, dim3 grid, dim3 block, void **arguments,
                                         size_t shared = 0, hipStream_t stream = nullptr) {
  return hipLaunchCooperativeKernel((const void *)kernel, grid, block, arguments, (unsigned)shared,
                                    stream);
}

template <class Result, class... Parameters>
hipError_t hipFuncGetAttributes(hipFuncAttributes *attributes, Result (*kernel)(Parameters...)) {
  return hipFuncGetAttributes(attributes, (const void *)kernel);
}

template <class Result, class... Parameters>
hipError_t hipFuncSetCacheConfig(Result (*kernel)(Parameters...), hipFuncCache_t configuration) {
  return hipFuncSetCacheConfig((const void *)kernel, configuration);
}

template <class Result, class... Parameters>
hipError_t hipFuncSetSharedMemConfig(Result (*kernel)(Parameters...), hipSharedMemConfig banks) {
  return hipFuncSetSharedMemConfig((const void *)kernel, banks);
}

template <class T> hipError_t wp_hipHostGetDevicePointer(T **device, void *host, unsigned flags) {
  return hipHostGetDevicePointer((void **)device, host, flags);
}

inline hipError_t wp_hipMallocHost(void **memory, size_t size) {
  return hipHostMalloc(memory, size, 0);
}

template <class T> hipError_t wp_hipMallocHost(T **memory, size_t size, unsigned flags = 0) {
  return hipHostMalloc((void **)memory, size, flags);
}

// HIP refuses a size of 0 here, though not in hipMalloc.
#ifdef __HIP__
inline hipError_t wp_hipMallocManaged(void **memory, size_t size, unsigned flags) {
  return size ? hipMallocManaged(memory, size, flags) : hipMalloc(memory, 0);
}

WAVEPORT_PREFERRED inline hipError_t hipMallocManaged(void **memory, size_t size,
                                                      unsigned flags = hipMemAttachGlobal) {
  return wp_hipMallocManaged(memory, size, flags);
}

template <class T>
WAVEPORT_PREFERRED hipError_t hipMallocManaged(T **memory, size_t size,
                                               unsigned flags = hipMemAttachGlobal) {
  return wp_hipMallocManaged((void **)memory, size, flags);
}
#endif

#else
#define wp_hipStreamGetCaptureInfo hipStreamGetCaptureInfo_v2
// CUDA 12 has three arguments here, and earlier releases five.
#define WAVEPORT_SIXTH(a, b, c, d, e, f, ...) f
#define hipGraphInstantiate(...)                                                                   \
  WAVEPORT_SIXTH(__VA_ARGS__, hipGraphInstantiate, , hipGraphInstantiateWithFlags, )(__VA_ARGS__)
#define wp_hipLaunchKernel hipLaunchKernel
#define wp_hipLaunchCooperativeKernel hipLaunchCooperativeKernel
#define wp_hipHostGetDevicePointer hipHostGetDevicePointer
#define wp_hipMallocHost(memory, size) hipHostMalloc(memory, size, 0)
#endif
