// The driver API's device addresses. CUdeviceptr is an integer, which programs add to, mask and
// cast. HIP's is a void pointer, so each call that takes one gets a form that takes the integer.
// This header is C as well as C++.
#pragma once

#include "runtime.h"
#include <stdint.h>

typedef unsigned long long wp_CUdeviceptr;

#define WAVEPORT_CALL(name, parameters, call)                                                      \
  static inline hipError_t wp_cu##name parameters { return call; }

WAVEPORT_CALL(ModuleGetGlobal,
              (wp_CUdeviceptr * at, size_t *size, hipModule_t module, const char *name),
              hipModuleGetGlobal((void **)at, size, module, name))
WAVEPORT_CALL(MemAlloc, (wp_CUdeviceptr * at, size_t size), hipMalloc((void **)at, size))
WAVEPORT_CALL(MemAllocPitch,
              (wp_CUdeviceptr * at, size_t *pitch, size_t width, size_t height, unsigned element),
              hipMemAllocPitch((void **)at, pitch, width, height, element))
WAVEPORT_CALL(MemAllocManaged, (wp_CUdeviceptr * at, size_t size, unsigned flags),
              hipMallocManaged((void **)at, size, flags))
WAVEPORT_CALL(MemAllocAsync, (wp_CUdeviceptr * at, size_t size, hipStream_t stream),
              hipMallocAsync((void **)at, size, stream))
WAVEPORT_CALL(MemAllocFromPoolAsync,
              (wp_CUdeviceptr * at, size_t size, hipMemPool_t pool, hipStream_t stream),
              hipMallocFromPoolAsync((void **)at, size, pool, stream))
WAVEPORT_CALL(MemFree, (wp_CUdeviceptr at), hipFree((void *)at))
WAVEPORT_CALL(MemFreeAsync, (wp_CUdeviceptr at, hipStream_t stream),
              hipFreeAsync((void *)at, stream))
WAVEPORT_CALL(MemGetAddressRange, (wp_CUdeviceptr * base, size_t *size, wp_CUdeviceptr at),
              hipMemGetAddressRange((void **)base, size, (void *)at))
WAVEPORT_CALL(MemHostGetDevicePointer, (wp_CUdeviceptr * at, void *host, unsigned flags),
              hipHostGetDevicePointer((void **)at, host, flags))
WAVEPORT_CALL(IpcGetMemHandle, (hipIpcMemHandle_t * handle, wp_CUdeviceptr at),
              hipIpcGetMemHandle(handle, (void *)at))
WAVEPORT_CALL(IpcOpenMemHandle, (wp_CUdeviceptr * at, hipIpcMemHandle_t handle, unsigned flags),
              hipIpcOpenMemHandle((void **)at, handle, flags))
WAVEPORT_CALL(IpcCloseMemHandle, (wp_CUdeviceptr at), hipIpcCloseMemHandle((void *)at))
WAVEPORT_CALL(Memcpy, (wp_CUdeviceptr to, wp_CUdeviceptr from, size_t size),
              hipMemcpy((void *)to, (void *)from, size, hipMemcpyDefault))
WAVEPORT_CALL(MemcpyAsync,
              (wp_CUdeviceptr to, wp_CUdeviceptr from, size_t size, hipStream_t stream),
              hipMemcpyAsync((void *)to, (void *)from, size, hipMemcpyDefault, stream))
WAVEPORT_CALL(MemcpyHtoD, (wp_CUdeviceptr to, const void *from, size_t size),
              hipMemcpyHtoD((void *)to, (void *)from, size))
WAVEPORT_CALL(MemcpyHtoDAsync,
              (wp_CUdeviceptr to, const void *from, size_t size, hipStream_t stream),
              hipMemcpyHtoDAsync((void *)to, (void *)from, size, stream))
WAVEPORT_CALL(MemcpyDtoH, (void *to, wp_CUdeviceptr from, size_t size),
              hipMemcpyDtoH(to, (void *)from, size))
WAVEPORT_CALL(MemcpyDtoHAsync, (void *to, wp_CUdeviceptr from, size_t size, hipStream_t stream),
              hipMemcpyDtoHAsync(to, (void *)from, size, stream))
WAVEPORT_CALL(MemcpyDtoD, (wp_CUdeviceptr to, wp_CUdeviceptr from, size_t size),
              hipMemcpyDtoD((void *)to, (void *)from, size))
WAVEPORT_CALL(MemcpyDtoDAsync,
              (wp_CUdeviceptr to, wp_CUdeviceptr from, size_t size, hipStream_t stream),
              hipMemcpyDtoDAsync((void *)to, (void *)from, size, stream))
WAVEPORT_CALL(MemAddressReserve,
              (wp_CUdeviceptr * at, size_t size, size_t alignment, wp_CUdeviceptr wish,
               unsigned long long flags),
              hipMemAddressReserve((void **)at, size, alignment, (void *)wish, flags))
WAVEPORT_CALL(MemAddressFree, (wp_CUdeviceptr at, size_t size), hipMemAddressFree((void *)at, size))
WAVEPORT_CALL(MemMap,
              (wp_CUdeviceptr at, size_t size, size_t offset,
               hipMemGenericAllocationHandle_t handle, unsigned long long flags),
              hipMemMap((void *)at, size, offset, handle, flags))
WAVEPORT_CALL(MemUnmap, (wp_CUdeviceptr at, size_t size), hipMemUnmap((void *)at, size))
WAVEPORT_CALL(MemSetAccess,
              (wp_CUdeviceptr at, size_t size, const hipMemAccessDesc *access, size_t count),
              hipMemSetAccess((void *)at, size, access, count))
WAVEPORT_CALL(MemGetAccess,
              (unsigned long long *flags, const hipMemLocation *location, wp_CUdeviceptr at),
              hipMemGetAccess(flags, location, (void *)at))
WAVEPORT_CALL(MemPoolExportPointer, (hipMemPoolPtrExportData * data, wp_CUdeviceptr at),
              hipMemPoolExportPointer(data, (void *)at))
WAVEPORT_CALL(MemPoolImportPointer,
              (wp_CUdeviceptr * at, hipMemPool_t pool, hipMemPoolPtrExportData *data),
              hipMemPoolImportPointer((void **)at, pool, data))
WAVEPORT_CALL(MemRangeGetAttribute,
              (void *value, size_t value_size, hipMemRangeAttribute which, wp_CUdeviceptr at,
               size_t size),
              hipMemRangeGetAttribute(value, value_size, which, (void *)at, size))
WAVEPORT_CALL(MemRangeGetAttributes,
              (void **values, size_t *sizes, hipMemRangeAttribute *which, size_t count,
               wp_CUdeviceptr at, size_t size),
              hipMemRangeGetAttributes(values, sizes, which, count, (void *)at, size))
WAVEPORT_CALL(PointerGetAttribute, (void *value, hipPointer_attribute which, wp_CUdeviceptr at),
              hipPointerGetAttribute(value, which, (void *)at))
WAVEPORT_CALL(PointerGetAttributes,
              (unsigned count, hipPointer_attribute *which, void **values, wp_CUdeviceptr at),
              hipDrvPointerGetAttributes(count, which, values, (void *)at))
WAVEPORT_CALL(PointerSetAttribute,
              (const void *value, hipPointer_attribute which, wp_CUdeviceptr at),
              hipPointerSetAttribute(value, which, (void *)at))
WAVEPORT_CALL(StreamAttachMemAsync,
              (hipStream_t stream, wp_CUdeviceptr at, size_t size, unsigned flags),
              hipStreamAttachMemAsync(stream, (void *)at, size, flags))
WAVEPORT_CALL(StreamWaitValue32,
              (hipStream_t stream, wp_CUdeviceptr at, uint32_t value, unsigned flags),
              hipStreamWaitValue32(stream, (void *)at, value, flags, UINT32_MAX))
WAVEPORT_CALL(StreamWaitValue64,
              (hipStream_t stream, wp_CUdeviceptr at, uint64_t value, unsigned flags),
              hipStreamWaitValue64(stream, (void *)at, value, flags, UINT64_MAX))
WAVEPORT_CALL(StreamWriteValue32,
              (hipStream_t stream, wp_CUdeviceptr at, uint32_t value, unsigned flags),
              hipStreamWriteValue32(stream, (void *)at, value, flags))
WAVEPORT_CALL(StreamWriteValue64,
              (hipStream_t stream, wp_CUdeviceptr at, uint64_t value, unsigned flags),
              hipStreamWriteValue64(stream, (void *)at, value, flags))
WAVEPORT_CALL(GraphMemFreeNodeGetParams, (hipGraphNode_t node, wp_CUdeviceptr *at),
              hipGraphMemFreeNodeGetParams(node, at))
WAVEPORT_CALL(GraphAddMemFreeNode,
              (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t *after, size_t count,
               wp_CUdeviceptr at),
              hipGraphAddMemFreeNode(node, graph, after, count, (void *)at))
WAVEPORT_CALL(ExternalMemoryGetMappedBuffer,
              (wp_CUdeviceptr * at, hipExternalMemory_t memory,
               const hipExternalMemoryBufferDesc *buffer),
              hipExternalMemoryGetMappedBuffer((void **)at, memory, buffer))
WAVEPORT_CALL(GraphicsResourceGetMappedPointer,
              (wp_CUdeviceptr * at, size_t *size, hipGraphicsResource_t resource),
              hipGraphicsResourceGetMappedPointer((void **)at, size, resource))

// All devices share one address space, so the contexts add nothing.
WAVEPORT_CALL(MemcpyPeer,
              (wp_CUdeviceptr to, hipCtx_t to_context, wp_CUdeviceptr from, hipCtx_t from_context,
               size_t size),
              ((void)to_context, (void)from_context, wp_cuMemcpy(to, from, size)))
WAVEPORT_CALL(MemcpyPeerAsync,
              (wp_CUdeviceptr to, hipCtx_t to_context, wp_CUdeviceptr from, hipCtx_t from_context,
               size_t size, hipStream_t stream),
              ((void)to_context, (void)from_context, wp_cuMemcpyAsync(to, from, size, stream)))

// ROCm 6 has no 2-D fills of wider elements, so these go row by row.
#define WAVEPORT_FILLS(bits, T)                                                                    \
  WAVEPORT_CALL(MemsetD##bits, (wp_CUdeviceptr to, T value, size_t count),                         \
                hipMemsetD##bits((void *)to, value, count))                                        \
  WAVEPORT_CALL(MemsetD##bits##Async,                                                              \
                (wp_CUdeviceptr to, T value, size_t count, hipStream_t stream),                    \
                hipMemsetD##bits##Async((void *)to, value, count, stream))                         \
  static inline hipError_t wp_cuMemsetD2D##bits##Async(                                            \
      wp_CUdeviceptr to, size_t pitch, T value, size_t width, size_t height, hipStream_t stream) { \
    if (sizeof value == 1 || !value)                                                               \
      return hipMemset2DAsync((void *)to, pitch, (int)value, width * sizeof value, height,         \
                              stream);                                                             \
    hipError_t status = hipSuccess;                                                                \
    for (size_t row = 0; row < height && status == hipSuccess; row++)                              \
      status = wp_cuMemsetD##bits##Async(to + row * pitch, value, width, stream);                  \
    return status;                                                                                 \
  }                                                                                                \
  static inline hipError_t wp_cuMemsetD2D##bits(wp_CUdeviceptr to, size_t pitch, T value,          \
                                                size_t width, size_t height) {                     \
    const hipError_t status = wp_cuMemsetD2D##bits##Async(to, pitch, value, width, height, NULL);  \
    return status == hipSuccess ? hipStreamSynchronize(NULL) : status;                             \
  }
WAVEPORT_FILLS(8, unsigned char)
WAVEPORT_FILLS(16, unsigned short)
WAVEPORT_FILLS(32, unsigned)
#undef WAVEPORT_FILLS
#undef WAVEPORT_CALL

#ifdef __cplusplus
// CUDA 12 takes a device here, and CUDA 13 a location.
template <class... Rest> hipError_t wp_cuMemAdvise(wp_CUdeviceptr at, Rest... rest) {
  return hipMemAdvise((const void *)at, rest...);
}
inline hipError_t wp_cuMemPrefetchAsync(wp_CUdeviceptr at, size_t size, hipDevice_t device,
                                        hipStream_t stream) {
  return hipMemPrefetchAsync((const void *)at, size, device, stream);
}
inline hipError_t wp_cuMemPrefetchAsync(wp_CUdeviceptr at, size_t size, hipMemLocation location,
                                        unsigned flags, hipStream_t stream) {
  return hipMemPrefetchAsync((const void *)at, size, location, flags, stream);
}
#else
#define wp_cuMemAdvise(at, ...) hipMemAdvise((const void *)(at), __VA_ARGS__)
#define wp_cuMemPrefetchAsync(at, ...) hipMemPrefetchAsync((const void *)(at), __VA_ARGS__)
#endif
