// The part of HIP's binary interface that the runtime uses. It is declared here so that the library
// builds with no ROCm installed, and tests/runtime/fixtures/abi.c holds it against ROCm's own
// headers. Structures keep HIP's field names. HIP's enumerations are passed as int.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
#define ERROR(ours, value, name, text) ours = value,
#include "vgpu/runtime/errors.def"
#undef ERROR
} HipError;

typedef struct Stream Stream;
typedef struct Event Event;
typedef struct Function Function;
typedef struct Module Module;
typedef struct Graph Graph;
typedef struct Node Node;
typedef struct Pool Pool;

typedef struct {
  uint32_t x, y, z;
} HipDim3;

// Memory

enum {
  COPY_HOST_TO_HOST,
  COPY_HOST_TO_DEVICE,
  COPY_DEVICE_TO_HOST,
  COPY_DEVICE_TO_DEVICE,
  COPY_DEFAULT,
  COPY_DEVICE_TO_DEVICE_NO_CU = 1024,
};

enum { MEMORY_UNREGISTERED, MEMORY_HOST, MEMORY_DEVICE, MEMORY_MANAGED, MEMORY_ARRAY = 10 };
enum { LOCATION_DEVICE = 1, ACCESS_READ = 1, ACCESS_READ_WRITE = 3 };

typedef struct {
  int type, device;
  void *devicePointer, *hostPointer;
  int isManaged;
  unsigned allocationFlags;
} HipPointerAttributes;

typedef struct {
  void *ptr;
  size_t pitch, xsize, ysize;
} HipPitchedPtr;

typedef struct {
  size_t width, height, depth;
} HipExtent;

typedef struct {
  size_t x, y, z;
} HipPos;

typedef struct {
  void *srcArray;
  HipPos srcPos;
  HipPitchedPtr srcPtr;
  void *dstArray;
  HipPos dstPos;
  HipPitchedPtr dstPtr;
  HipExtent extent;
  int kind;
} HipCopy3D;

// The driver-style copies describe both of their ends alike.
typedef struct {
  size_t x, y;
  int memoryType;
  void *host, *device, *array;
  size_t pitch;
} HipCopyEnd2D;

typedef struct {
  HipCopyEnd2D src, dst;
  size_t WidthInBytes, Height;
} HipDriverCopy2D;

typedef struct {
  size_t x, y, z, lod;
  int memoryType;
  void *host, *device, *array;
  size_t pitch, height;
} HipCopyEnd3D;

typedef struct {
  HipCopyEnd3D src, dst;
  HipExtent extent;
} HipDriverCopy3D;

typedef struct {
  void *dst;
  unsigned elementSize;
  size_t height, pitch;
  unsigned value;
  size_t width;
} HipMemsetParams;

typedef struct {
  int type, id;
} HipLocation;

typedef struct {
  HipLocation location;
  int flags;
} HipAccess;

typedef struct {
  int allocType, handleTypes;
  HipLocation location;
  void *win32SecurityAttributes;
  size_t maxSize;
  unsigned char reserved[56];
} HipPoolProperties;

typedef struct {
  int type, requestedHandleType;
  HipLocation location;
  void *win32HandleMetaData;
  uint32_t allocFlags;
} HipAllocationProperties;

typedef struct {
  int x, y, z, w, f;
} HipChannelFormat;

// Kernels

typedef struct {
  int binaryVersion, cacheModeCA;
  size_t constSizeBytes, localSizeBytes;
  int maxDynamicSharedSizeBytes, maxThreadsPerBlock, numRegs, preferredShmemCarveout, ptxVersion;
  size_t sharedSizeBytes;
} HipFunctionAttributes;

enum { LAUNCH_ATTRIBUTE_COOPERATIVE = 2, LAUNCH_ATTRIBUTE_PRIORITY = 8, LAUNCH_ATTRIBUTE_END = 11 };

typedef union {
  char pad[64];
  int number;
  size_t alignment;
} HipLaunchValue;

typedef struct {
  int id;
  HipLaunchValue val;
} HipLaunchAttribute;

typedef struct {
  HipDim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  Stream *stream;
  HipLaunchAttribute *attrs;
  unsigned numAttrs;
} HipLaunchConfig;

typedef struct {
  HipDim3 grid, block;
  unsigned sharedMemBytes;
  Stream *hStream;
  HipLaunchAttribute *attrs;
  unsigned numAttrs;
} HipDriverLaunchConfig;

// Graphs

typedef void (*HipHostFunction)(void *data);
typedef void (*HipStreamCallback)(Stream *stream, HipError status, void *data);

typedef struct {
  HipHostFunction fn;
  void *userData;
} HipHostParams;

typedef struct {
  HipDim3 blockDim;
  void **extra;
  const void *func;
  HipDim3 gridDim;
  void **kernelParams;
  unsigned sharedMemBytes;
} HipKernelParams;

typedef struct {
  HipPoolProperties poolProps;
  const HipAccess *accessDescs;
  size_t accessDescCount, bytesize;
  void *dptr;
} HipAllocParams;

typedef struct {
  int type, reserved0[3];
  union {
    long long reserved1[29];
    HipKernelParams kernel;
    struct {
      int flags, reserved[3];
      HipCopy3D copyParams;
    } memcpy;
    HipMemsetParams memset;
    HipHostParams host;
    Graph *graph;
    Event *eventWait;
    HipAllocParams alloc;
    void *free;
  };
  long long reserved2;
} HipNodeParams;

typedef struct {
  Node *errNode_out;
  unsigned long long flags;
  int result_out;
  Stream *uploadStream;
} HipInstantiateParams;

// hipDeviceAttribute_t has two runs of values.
enum { ATTRIBUTE_COMMON_LAST = 92, ATTRIBUTE_AMD_FIRST = 10000, ATTRIBUTE_AMD_LAST = 10020 };

// hipDeviceProp_t from ROCm 6.0 on.
typedef struct {
  char name[256], uuid[16], luid[8];
  unsigned luidDeviceNodeMask;
  size_t totalGlobalMem, sharedMemPerBlock;
  int regsPerBlock, warpSize;
  size_t memPitch;
  int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3], clockRate;
  size_t totalConstMem;
  int major, minor;
  size_t textureAlignment, texturePitchAlignment;
  int deviceOverlap, multiProcessorCount, kernelExecTimeoutEnabled, integrated, canMapHostMemory;
  int computeMode;
  int imageLimits[40]; // gfx942 has no textures or surfaces
  size_t surfaceAlignment;
  int concurrentKernels, ECCEnabled, pciBusID, pciDeviceID, pciDomainID, tccDriver;
  int asyncEngineCount, unifiedAddressing, memoryClockRate, memoryBusWidth, l2CacheSize;
  int persistingL2CacheMaxSize, maxThreadsPerMultiProcessor, streamPrioritiesSupported;
  int globalL1CacheSupported, localL1CacheSupported;
  size_t sharedMemPerMultiprocessor;
  int regsPerMultiprocessor, managedMemory, isMultiGpuBoard, multiGpuBoardGroupID;
  int hostNativeAtomicSupported, singleToDoublePrecisionPerfRatio, pageableMemoryAccess;
  int concurrentManagedAccess, computePreemptionSupported, canUseHostPointerForRegisteredMem;
  int cooperativeLaunch, cooperativeMultiDeviceLaunch;
  size_t sharedMemPerBlockOptin;
  int pageableMemoryAccessUsesHostPageTables, directManagedMemAccessFromHost;
  int maxBlocksPerMultiProcessor, accessPolicyMaxWindowSize;
  size_t reservedSharedMemPerBlock;
  int hostRegisterSupported, sparseHipArraySupported, hostRegisterReadOnlySupported;
  int timelineSemaphoreInteropSupported, memoryPoolsSupported;
  int reserved[103];
  char gcnArchName[256];
  size_t maxSharedMemoryPerMultiProcessor;
  int clockInstructionRate;
  unsigned arch;
  unsigned *hdpMemFlushCntl, *hdpRegFlushCntl;
  int cooperativeMultiDeviceUnmatched[4];
  int isLargeBar, asicRevision;
} HipDeviceProperties;
