// Compiles only if the runtime's own declarations agree with ROCm's headers.
#include "vgpu/runtime/abi.h"

#include <hip/hip_runtime_api.h>

#define SAME_VALUE(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #theirs);
#define SAME_SIZE(Ours, Theirs) SAME_VALUE(sizeof(Ours), sizeof(Theirs))
#define SAME_PLACE(Ours, ours, Theirs, theirs)                                                     \
  SAME_VALUE(offsetof(Ours, ours), offsetof(Theirs, theirs))
#define SAME_FIELD(Ours, Theirs, field)                                                            \
  SAME_PLACE(Ours, field, Theirs, field)                                                           \
  SAME_VALUE(sizeof((Ours *)0)->field, sizeof((Theirs *)0)->field)
#define SAME_STRUCT(Ours, Theirs, middle, last)                                                    \
  SAME_SIZE(Ours, Theirs) SAME_FIELD(Ours, Theirs, middle) SAME_FIELD(Ours, Theirs, last)
#define PROPERTY(field) SAME_FIELD(HipDeviceProperties, hipDeviceProp_t, field)

#define ERROR(ours, value, name, text) SAME_VALUE(value, name)
#include "vgpu/runtime/errors.def"

// clang-format off
#if HIP_VERSION_MAJOR >= 7
#define ATTRIBUTE(number, name, expression) SAME_VALUE(number, hipDeviceAttribute##name)
#include "vgpu/runtime/attributes.def"
SAME_STRUCT(HipLaunchConfig, hipLaunchConfig_t, stream, numAttrs)
SAME_STRUCT(HipDriverLaunchConfig, HIP_LAUNCH_CONFIG, hStream, numAttrs)
SAME_STRUCT(HipLaunchAttribute, hipLaunchAttribute, id, val)
SAME_VALUE(LAUNCH_ATTRIBUTE_COOPERATIVE, hipLaunchAttributeCooperative)
#endif

SAME_SIZE(HipDeviceProperties, hipDeviceProp_t)
PROPERTY(uuid) PROPERTY(totalGlobalMem) PROPERTY(warpSize) PROPERTY(maxGridSize) PROPERTY(minor)
PROPERTY(multiProcessorCount) PROPERTY(computeMode) PROPERTY(surfaceAlignment) PROPERTY(pciBusID)
PROPERTY(l2CacheSize) PROPERTY(sharedMemPerMultiprocessor) PROPERTY(managedMemory)
PROPERTY(cooperativeLaunch) PROPERTY(sharedMemPerBlockOptin) PROPERTY(maxBlocksPerMultiProcessor)
PROPERTY(memoryPoolsSupported) PROPERTY(gcnArchName) PROPERTY(arch) PROPERTY(asicRevision)

SAME_STRUCT(HipPointerAttributes, hipPointerAttribute_t, hostPointer, allocationFlags)
SAME_STRUCT(HipCopy3D, hipMemcpy3DParms, dstPtr, kind)
SAME_STRUCT(HipMemsetParams, hipMemsetParams, pitch, width)
SAME_STRUCT(HipAccess, hipMemAccessDesc, location, flags)
SAME_STRUCT(HipPoolProperties, hipMemPoolProps, location, maxSize)
SAME_STRUCT(HipAllocationProperties, hipMemAllocationProp, location, allocFlags)
SAME_STRUCT(HipFunctionAttributes, hipFuncAttributes, numRegs, sharedSizeBytes)
SAME_STRUCT(HipKernelParams, hipKernelNodeParams, gridDim, sharedMemBytes)
SAME_STRUCT(HipAllocParams, hipMemAllocNodeParams, bytesize, dptr)
SAME_STRUCT(HipNodeParams, hipGraphNodeParams, memcpy.copyParams, alloc)
SAME_STRUCT(HipInstantiateParams, hipGraphInstantiateParams, result_out, uploadStream)
SAME_STRUCT(HipDriverCopy2D, hip_Memcpy2D, WidthInBytes, Height)
SAME_PLACE(HipDriverCopy2D, dst.device, hip_Memcpy2D, dstDevice)
SAME_SIZE(HipDriverCopy3D, HIP_MEMCPY3D)
SAME_PLACE(HipDriverCopy3D, dst.height, HIP_MEMCPY3D, dstHeight)

SAME_VALUE(COPY_DEFAULT, hipMemcpyDefault)
SAME_VALUE(COPY_DEVICE_TO_HOST, hipMemcpyDeviceToHost)
SAME_VALUE(MEMORY_MANAGED, hipMemoryTypeManaged)
SAME_VALUE(ACCESS_READ_WRITE, hipMemAccessFlagsProtReadWrite)
    // clang-format on
