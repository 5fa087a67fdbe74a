// Each device is an MI300X in its limits and counts. Its memory is half of the host's, so that a
// program which sizes its work from the free memory still fits, with a host copy of its data.
#include "vgpu/runtime/device.h"

#include "base/vgpu_settings.h"
#include "vgpu/machine/machine.h"
#include "vgpu/runtime/error.h"
#include "vgpu/runtime/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MI300X_MEMORY ((size_t)192 << 30)

// The bits of hipDeviceArch_t: all but funnel shifts, __syncthreads_count and its kin, surfaces
// and dynamic parallelism, as ROCm reports them.
enum { ARCH_FEATURES = 0x97ff };

static pthread_once_t configured = PTHREAD_ONCE_INIT;
static Device devices[VGPU_DEVICE_LIMIT];
static int count, compute_units;
static size_t memory_bytes;
static const Arch *arch;
static _Thread_local int current;

// ROCm reads the list up to its first entry that names no device.
static int count_visible(int present) {
  const char *list = getenv("HIP_VISIBLE_DEVICES");
  if (!list || !*list) return present;
  unsigned seen = 0;
  for (char *end;; list = end + (*end == ',')) {
    long ordinal = strtol(list, &end, 10);
    if (end == list || ordinal < 0 || ordinal >= present) return __builtin_popcount(seen);
    seen |= 1u << ordinal;
  }
}

static void configure(void) {
  count = count_visible(setting_number(VGPU_DEVICES_VARIABLE, 2, 1, VGPU_DEVICE_LIMIT));
  compute_units = setting_number(VGPU_UNITS_VARIABLE, VGPU_UNIT_LIMIT, 1, VGPU_UNIT_LIMIT);
  memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2;
  if (memory_bytes > MI300X_MEMORY) memory_bytes = MI300X_MEMORY;
  arch = arch_find("gfx942");
  for (int i = 0; i < VGPU_DEVICE_LIMIT; i++)
    devices[i] = (Device){.stack_bytes = 1024, .heap_bytes = 8 << 20};
}

int device_count(void) {
  pthread_once(&configured, configure);
  return count;
}

Device *device_at(int ordinal) {
  pthread_once(&configured, configure);
  return &devices[ordinal];
}

const Arch *device_arch(void) {
  pthread_once(&configured, configure);
  return arch;
}

int device_compute_units(void) {
  pthread_once(&configured, configure);
  return compute_units;
}

size_t device_memory_bytes(void) {
  pthread_once(&configured, configure);
  return memory_bytes;
}

bool device_exists(int ordinal) { return ordinal >= 0 && ordinal < device_count(); }
int device_current(void) { return current; }

HipError hipSetDevice(int ordinal) {
  REQUIRE(device_count(), HIP_NO_DEVICE);
  REQUIRE(device_exists(ordinal), HIP_INVALID_DEVICE);
  current = ordinal;
  return HIP_OK;
}

void device_describe(int ordinal, HipDeviceProperties *properties) {
  const Arch *gpu = device_arch();
  int registers = gpu->registers * gpu->lanes * gpu->simds;
  int threads = gpu->warps_per_simd * gpu->lanes * gpu->simds;
  *properties = (HipDeviceProperties){
      .name = "AMD Instinct MI300X (waveport virtual GPU)",
      .gcnArchName = "gfx942:sramecc+:xnack-",
      .major = 9,
      .minor = 4,
      .arch = ARCH_FEATURES,
      .pciBusID = ordinal + 1,
      .isLargeBar = 1,
      .ECCEnabled = 1,

      .multiProcessorCount = device_compute_units(),
      .warpSize = gpu->lanes,
      .regsPerBlock = registers,
      .regsPerMultiprocessor = registers,
      .maxThreadsPerMultiProcessor = threads,
      .maxBlocksPerMultiProcessor = threads / MACHINE_MAX_BLOCK_THREADS,
      .maxThreadsPerBlock = MACHINE_MAX_BLOCK_THREADS,
      .maxThreadsDim = {1024, 1024, 1024},
      .maxGridSize = {INT32_MAX, 65536, 65536},
      .clockRate = 2100000,
      .clockInstructionRate = 1000000,

      .totalGlobalMem = device_memory_bytes(),
      .totalConstMem = INT32_MAX,
      .memPitch = INT32_MAX,
      .memoryClockRate = 1300000,
      .memoryBusWidth = 8192,
      .l2CacheSize = 4 << 20,
      .persistingL2CacheMaxSize = 4 << 20,
      .sharedMemPerBlock = gpu->shared_per_block,
      .sharedMemPerBlockOptin = gpu->shared_per_block,
      .sharedMemPerMultiprocessor = gpu->shared_per_unit,
      .maxSharedMemoryPerMultiProcessor = gpu->shared_per_unit,
      .textureAlignment = 256,
      .texturePitchAlignment = 256,
      .surfaceAlignment = 256,

      .deviceOverlap = 1,
      .asyncEngineCount = 8,
      .concurrentKernels = 1,
      .cooperativeLaunch = 1,
      .streamPrioritiesSupported = 1,
      .globalL1CacheSupported = 1,
      .localL1CacheSupported = 1,
      .canMapHostMemory = 1,
      .canUseHostPointerForRegisteredMem = 1,
      .hostRegisterSupported = 1,
      .hostNativeAtomicSupported = 1,
      .unifiedAddressing = 1,
      .managedMemory = 1,
      .concurrentManagedAccess = 1,
      .memoryPoolsSupported = 1,
  };
  snprintf(properties->uuid, sizeof properties->uuid, "waveport-gpu-%c", '0' + ordinal);
}

static bool is_device_location(const HipLocation *location) {
  return location && location->type == LOCATION_DEVICE && device_exists(location->id);
}

HipError device_apply_access(const HipAccess *requests, size_t request_count, unsigned *readers,
                             unsigned *writers) {
  REQUIRE_VALUE(requests || !request_count);
  for (size_t i = 0; i < request_count; i++) {
    int flags = requests[i].flags;
    REQUIRE_VALUE(is_device_location(&requests[i].location));
    REQUIRE_VALUE(flags == 0 || flags == ACCESS_READ || flags == ACCESS_READ_WRITE);
    unsigned bit = 1u << requests[i].location.id;
    *readers = flags ? *readers | bit : *readers & ~bit;
    *writers = flags == ACCESS_READ_WRITE ? *writers | bit : *writers & ~bit;
  }
  return HIP_OK;
}

HipError device_query_access(const HipLocation *location, unsigned readers, unsigned writers,
                             int *flags) {
  REQUIRE_VALUE(is_device_location(location));
  unsigned bit = 1u << location->id;
  return ANSWER(flags, writers & bit ? ACCESS_READ_WRITE : readers & bit ? ACCESS_READ : 0);
}
