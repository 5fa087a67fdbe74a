// The calls that choose, describe and configure devices.
#include "vgpu/runtime/capture.h"
#include "vgpu/runtime/device.h"
#include "vgpu/runtime/error.h"
#include "vgpu/runtime/hostcall.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { HIP_VERSION_7_2 = 70253211, BANK_SIZE_FOUR_BYTES = 1, DEVICE_FLAGS_KNOWN = 0x1f };
enum { LIMIT_STACK, LIMIT_PRINTF_FIFO, LIMIT_HEAP };
enum { PEER_RANK, PEER_ACCESS, PEER_ATOMICS, PEER_ARRAYS };

HipError hipInit(unsigned flags) {
  REQUIRE_VALUE(flags == 0);
  REQUIRE(device_count(), HIP_NO_DEVICE);
  return HIP_OK;
}

HipError hipRuntimeGetVersion(int *version) { return ANSWER(version, HIP_VERSION_7_2); }
SAME_AS(hipRuntimeGetVersion, hipDriverGetVersion);

HipError hipGetDeviceCount(int *count) {
  TRY(ANSWER(count, device_count()));
  return hipInit(0);
}

HipError hipGetDevice(int *device) {
  TRY(hipInit(0));
  return ANSWER(device, device_current());
}

HipError hipDeviceGet(int *device, int ordinal) {
  REQUIRE(device_exists(ordinal), HIP_INVALID_DEVICE);
  return ANSWER(device, ordinal);
}

HipError hipSetValidDevices(const int *devices, int count) {
  REQUIRE_VALUE(count >= 0 && (devices || !count));
  for (int i = 0; i < count; i++) REQUIRE(device_exists(devices[i]), HIP_INVALID_DEVICE);
  return count ? hipSetDevice(devices[0]) : HIP_OK;
}

// The devices are all alike.
HipError hipChooseDeviceR0600(int *device, const HipDeviceProperties *wanted) {
  REQUIRE_VALUE(wanted);
  return hipDeviceGet(device, 0);
}

HipError hipGetDevicePropertiesR0600(HipDeviceProperties *properties, int ordinal) {
  REQUIRE_VALUE(properties);
  REQUIRE(device_exists(ordinal), HIP_INVALID_DEVICE);
  device_describe(ordinal, properties);
  return HIP_OK;
}

static int as_int(size_t value) { return value < INT32_MAX ? (int)value : INT32_MAX; }

HipError hipDeviceGetAttribute(int *value, unsigned attribute, int ordinal) {
  HipDeviceProperties device;
  TRY(hipGetDevicePropertiesR0600(&device, ordinal));
  switch (attribute) {
#define ATTRIBUTE(number, name, expression)                                                        \
  case number: return ANSWER(value, as_int(expression));
#include "vgpu/runtime/attributes.def"
#undef ATTRIBUTE
  }
  REQUIRE_VALUE(attribute <= ATTRIBUTE_COMMON_LAST ||
                (attribute >= ATTRIBUTE_AMD_FIRST && attribute <= ATTRIBUTE_AMD_LAST));
  return ANSWER(value, 0);
}

HipError hipDeviceComputeCapability(int *major, int *minor, int ordinal) {
  HipDeviceProperties device;
  TRY(hipGetDevicePropertiesR0600(&device, ordinal));
  TRY(ANSWER(major, device.major));
  return ANSWER(minor, device.minor);
}

HipError hipDeviceGetName(char *name, int size, int ordinal) {
  HipDeviceProperties device;
  TRY(hipGetDevicePropertiesR0600(&device, ordinal));
  REQUIRE_VALUE(name && size > 0);
  snprintf(name, size, "%s", device.name);
  return HIP_OK;
}

HipError hipDeviceGetUuid(char *uuid, int ordinal) {
  HipDeviceProperties device;
  TRY(hipGetDevicePropertiesR0600(&device, ordinal));
  REQUIRE_VALUE(uuid);
  memcpy(uuid, device.uuid, sizeof device.uuid);
  return HIP_OK;
}

HipError hipDeviceGetPCIBusId(char *id, int size, int ordinal) {
  HipDeviceProperties device;
  TRY(hipGetDevicePropertiesR0600(&device, ordinal));
  REQUIRE_VALUE(id && size > 0 && snprintf(id, size, "0000:%02x:00.0", device.pciBusID) < size);
  return HIP_OK;
}

HipError hipDeviceGetByPCIBusId(int *ordinal, const char *id) {
  char own[32];
  for (int i = 0; id && !hipDeviceGetPCIBusId(own, sizeof own, i); i++)
    if (!strcasecmp(own, id)) return ANSWER(ordinal, i);
  return error_raise(HIP_INVALID_VALUE);
}

HipError hipDeviceTotalMem(size_t *bytes, int ordinal) {
  REQUIRE(device_exists(ordinal), HIP_INVALID_DEVICE);
  return ANSWER(bytes, device_memory_bytes());
}

HipError hipDeviceSynchronize(void) {
  TRY(hipInit(0));
  TRY(capture_forbid());
  stream_wait_for_device(device_current());
  return HIP_OK;
}

static void free_if_owned(Allocation *allocation, void *ordinal) {
  if (allocation->device != *(int *)ordinal) return;
  if (allocation_is_freeable(allocation) || allocation->kind == ALLOCATION_HEAP)
    work_free_memory(allocation);
}

HipError hipDevicePrimaryCtxReset(int ordinal) {
  REQUIRE(device_exists(ordinal), HIP_INVALID_DEVICE);
  stream_wait_for_all();
  allocation_each(free_if_owned, &ordinal);
  hostcall_reset(ordinal);
  module_reset(ordinal);
  device_at(ordinal)->peers = 0;
  device_at(ordinal)->flags = 0;
  return HIP_OK;
}

HipError hipDeviceReset(void) { return hipDevicePrimaryCtxReset(device_current()); }

HipError hipSetDeviceFlags(unsigned flags) {
  REQUIRE_VALUE(flags <= DEVICE_FLAGS_KNOWN);
  device_at(device_current())->flags = flags;
  return HIP_OK;
}

HipError hipGetDeviceFlags(unsigned *flags) {
  return ANSWER(flags, device_at(device_current())->flags);
}

HipError hipDeviceGetLimit(size_t *value, int limit) {
  const Device *device = device_at(device_current());
  REQUIRE(limit == LIMIT_STACK || limit == LIMIT_HEAP, HIP_UNSUPPORTED_LIMIT);
  return ANSWER(value, limit == LIMIT_STACK ? device->stack_bytes : device->heap_bytes);
}

// On ROCm the heap's size is only where it starts: it grows while there is memory.
HipError hipDeviceSetLimit(int limit, size_t value) {
  Device *device = device_at(device_current());
  REQUIRE(limit == LIMIT_STACK || limit == LIMIT_HEAP, HIP_UNSUPPORTED_LIMIT);
  REQUIRE_VALUE(value < (limit == LIMIT_STACK ? MACHINE_MAX_SCRATCH_BYTES : device_memory_bytes()));
  *(limit == LIMIT_STACK ? &device->stack_bytes : &device->heap_bytes) = value;
  return HIP_OK;
}

// AMD's caches and banks cannot be configured. ROCm accepts a setting, and reports the fixed one.
HipError hipDeviceSetCacheConfig(unsigned preference) {
  REQUIRE_VALUE(preference <= 3);
  return HIP_OK;
}

HipError hipDeviceSetSharedMemConfig(unsigned bank_size) {
  REQUIRE_VALUE(bank_size <= 2);
  return HIP_OK;
}

HipError hipDeviceGetCacheConfig(int *preference) { return ANSWER(preference, 0); }
HipError hipDeviceGetSharedMemConfig(int *size) { return ANSWER(size, BANK_SIZE_FOUR_BYTES); }

HipError hipDeviceCanAccessPeer(int *can, int ordinal, int peer) {
  REQUIRE(device_exists(ordinal) && device_exists(peer), HIP_INVALID_DEVICE);
  return ANSWER(can, ordinal != peer);
}

HipError hipDeviceGetP2PAttribute(int *value, unsigned attribute, int ordinal, int peer) {
  REQUIRE(device_exists(ordinal) && device_exists(peer) && ordinal != peer, HIP_INVALID_DEVICE);
  REQUIRE_VALUE(attribute <= PEER_ARRAYS);
  return ANSWER(value, attribute == PEER_ACCESS || attribute == PEER_ATOMICS);
}

HipError hipDeviceEnablePeerAccess(int peer, unsigned flags) {
  REQUIRE_VALUE(flags == 0);
  REQUIRE(device_exists(peer) && peer != device_current(), HIP_INVALID_DEVICE);
  Device *device = device_at(device_current());
  REQUIRE(!(device->peers >> peer & 1), HIP_PEER_ACCESS_ALREADY_ENABLED);
  device->peers |= 1u << peer;
  return HIP_OK;
}

HipError hipDeviceDisablePeerAccess(int peer) {
  REQUIRE(device_exists(peer) && peer != device_current(), HIP_INVALID_DEVICE);
  Device *device = device_at(device_current());
  REQUIRE(device->peers >> peer & 1, HIP_PEER_ACCESS_NOT_ENABLED);
  stream_wait_for_device(device_current());
  device->peers &= ~(1u << peer);
  return HIP_OK;
}

// Two names have a newer form from version 600 on.
HipError hipGetProcAddress(const char *name, void **function, int version, uint64_t flags,
                           int *status) {
  REQUIRE_VALUE(name && function);
  bool versioned = version >= 600 &&
                   (!strcmp(name, "hipGetDeviceProperties") || !strcmp(name, "hipChooseDevice"));
  if (flags > 1) return error_unimplemented("looking up the per-thread form of a function");
  char full[128];
  snprintf(full, sizeof full, "%s%s", name, versioned ? "R0600" : "");
  void *self = dlopen("libamdhip64.so.7", RTLD_LAZY | RTLD_NOLOAD);
  *function = self && !strncmp(name, "hip", 3) ? dlsym(self, full) : NULL;
  if (status) *status = !*function;
  REQUIRE_VALUE(*function);
  return HIP_OK;
}

// ROCm has no more of these than this.
HipError hipProfilerStart(void) { return error_raise(HIP_NOT_SUPPORTED); }
SAME_AS(hipProfilerStart, hipProfilerStop);

HipChannelFormat hipCreateChannelDesc(int x, int y, int z, int w, int kind) {
  return (HipChannelFormat){x, y, z, w, kind};
}

// Older compilers convert half precision on the host through these.
float __gnu_h2f_ieee(uint16_t bits) {
  _Float16 value;
  memcpy(&value, &bits, sizeof bits);
  return value;
}

uint16_t __gnu_f2h_ieee(float value) {
  _Float16 half = value;
  uint16_t bits;
  memcpy(&bits, &half, sizeof bits);
  return bits;
}
