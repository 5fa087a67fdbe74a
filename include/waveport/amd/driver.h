// Driver API calls that HIP lacks, or has only in an older form.
#pragma once

typedef unsigned cuuint32_t;
typedef unsigned long cuuint64_t;

#ifdef __cplusplus
// HIP has one type for cudaError_t and CUresult. This keeps a program's overloads for them apart.
struct WAVEPORT_DRIVER_RESULT {
  hipError_t status;
  WAVEPORT_DRIVER_RESULT(hipError_t given) : status(given) {}
  operator hipError_t() const { return status; }
};
#endif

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

// HIP has one context for each device.
static inline hipError_t cuStreamGetCtx(hipStream_t stream, hipCtx_t *context) {
  hipDevice_t device = 0;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  const hipError_t status = hipStreamGetDevice(stream, &device);
  return status == hipSuccess ? hipDevicePrimaryCtxRetain(context, device) : status;
#pragma GCC diagnostic pop
}

typedef size_t (*CUoccupancyB2DSize)(int block);

// HIP takes no function for a block's shared memory, so it is asked about the largest block.
static inline hipError_t wp_cuOccupancyMaxPotentialBlockSize(int *grid, int *block,
                                                             hipFunction_t function,
                                                             CUoccupancyB2DSize shared_for,
                                                             size_t shared, int limit) {
  if (shared_for) shared = shared_for(limit ? limit : 1024);
  return hipModuleOccupancyMaxPotentialBlockSize(grid, block, function, shared, limit);
}

// AMD GPUs do not trade cache for shared memory.
static inline hipError_t cuFuncSetCacheConfig(hipFunction_t function, hipFuncCache_t choice) {
  return (void)choice, function ? hipSuccess : hipErrorInvalidHandle;
}

// A kernel may always take all the shared memory that a block can have, and needs no opt-in.
static inline hipError_t cuFuncSetAttribute(hipFunction_t function, hipFunction_attribute attribute,
                                            int value) {
  int device = 0, limit = 0;
  if (!function) return hipErrorInvalidHandle;
  if (attribute == HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) return hipSuccess;
  if (attribute != HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return hipErrorInvalidValue;
  hipError_t status = hipGetDevice(&device);
  if (status == hipSuccess)
    status = hipDeviceGetAttribute(&limit, hipDeviceAttributeMaxSharedMemoryPerBlock, device);
  return status == hipSuccess && value > limit ? hipErrorInvalidValue : status;
}
