// Runtime calls that HIP has with fewer overloads than CUDA, or refuses where CUDA only takes a
// hint.
#pragma once

#define CUDART_CB
#define CUDA_CB

typedef int cusolver_int_t;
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

template <class T> hipError_t wp_hipMallocHost(T **memory, size_t size, unsigned flags = 0) {
  return hipHostMalloc((void **)memory, size, flags);
}

#else
#define wp_hipLaunchKernel hipLaunchKernel
#define wp_hipLaunchCooperativeKernel hipLaunchCooperativeKernel
#define wp_hipHostGetDevicePointer hipHostGetDevicePointer
#define wp_hipMallocHost(memory, size) hipHostMalloc(memory, size, 0)
#endif
