// Driver API calls that HIP lacks, or has only in an older form.
#pragma once

// HIP has no execution affinity, so only empty parameters can be honoured.
typedef struct {
  void *execAffinityParams;
  int numExecAffinityParams;
  void *cigParams;
} CUctxCreateParams;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#ifdef __cplusplus
inline hipError_t hipCtxCreate(hipCtx_t *context, const CUctxCreateParams *parameters,
                               unsigned flags, hipDevice_t device) {
  if (parameters && (parameters->numExecAffinityParams || parameters->cigParams))
    return hipErrorNotSupported;
  return hipCtxCreate(context, flags, device);
}
#endif
#pragma GCC diagnostic pop

static inline hipError_t cuMemcpy(hipDeviceptr_t to, hipDeviceptr_t from, size_t size) {
  return hipMemcpy(to, from, size, hipMemcpyDefault);
}

static inline hipError_t cuMemcpyAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t size,
                                       hipStream_t stream) {
  return hipMemcpyAsync(to, from, size, hipMemcpyDefault, stream);
}

static inline hipError_t cuMemcpyPeer(hipDeviceptr_t to, hipCtx_t to_context, hipDeviceptr_t from,
                                      hipCtx_t from_context, size_t size) {
  return (void)to_context, (void)from_context, cuMemcpy(to, from, size);
}

// AMD GPUs do not trade cache for shared memory.
static inline hipError_t cuFuncSetCacheConfig(hipFunction_t function, hipFuncCache_t choice) {
  return (void)choice, function ? hipSuccess : hipErrorInvalidHandle;
}
