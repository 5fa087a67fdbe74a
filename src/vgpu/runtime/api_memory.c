// The calls that allocate, free and describe memory.
#include "vgpu/runtime/capture.h"
#include "vgpu/runtime/device.h"
#include "vgpu/runtime/error.h"

enum { PITCH_ALIGNMENT = 256, PAGE = 4096 };
enum { ATTACH_GLOBAL = 1, ATTACH_HOST = 2, MALLOC_SIGNAL_MEMORY = 2 };

// Memory that the host can see is page-aligned, as it is on ROCm.
static HipError allocate(void **address, AllocationKind kind, size_t size, unsigned flags) {
  REQUIRE_VALUE(address);
  *address = NULL;
  REQUIRE(device_count(), HIP_NO_DEVICE);
  TRY(capture_forbid());
  if (!size) return HIP_OK;
  size_t alignment = kind == ALLOCATION_DEVICE ? 0 : PAGE;
  Allocation *allocation = allocation_new(kind, device_current(), size, alignment);
  REQUIRE(allocation, HIP_OUT_OF_MEMORY);
  allocation->flags = flags;
  return ANSWER(address, allocation->base);
}

HipError hipMalloc(void **address, size_t size) {
  HipError status = allocate(address, ALLOCATION_DEVICE, size, 0);
  if (!status && size) allocation_at(*address)->is_plain = true;
  return status;
}

HipError hipExtMallocWithFlags(void **address, size_t size, unsigned flags) {
  return allocate(address, flags == MALLOC_SIGNAL_MEMORY ? ALLOCATION_PINNED : ALLOCATION_DEVICE,
                  size, flags);
}

HipError hipMallocManaged(void **address, size_t size, unsigned flags) {
  REQUIRE_VALUE(size && (flags == ATTACH_GLOBAL || flags == ATTACH_HOST));
  return allocate(address, ALLOCATION_MANAGED, size, flags);
}

HipError hipHostMalloc(void **address, size_t size, unsigned flags) {
  return allocate(address, ALLOCATION_PINNED, size, flags);
}

HipError hipHostAlloc(void **address, size_t size, unsigned flags) {
  return hipHostMalloc(address, size, flags);
}
HipError hipMallocHost(void **address, size_t size) { return hipHostMalloc(address, size, 0); }
HipError hipMemAllocHost(void **address, size_t size) { return hipHostMalloc(address, size, 0); }

HipError hipMalloc3D(HipPitchedPtr *memory, HipExtent extent) {
  REQUIRE_VALUE(memory);
  size_t pitch = round_up(extent.width, PITCH_ALIGNMENT), slice, size;
  REQUIRE(pitch >= extent.width && !__builtin_mul_overflow(pitch, extent.height, &slice) &&
              !__builtin_mul_overflow(slice, extent.depth, &size),
          HIP_OUT_OF_MEMORY);
  *memory = (HipPitchedPtr){NULL, pitch, extent.width, extent.height};
  return hipMalloc(&memory->ptr, size);
}

HipError hipMallocPitch(void **address, size_t *pitch, size_t width, size_t height) {
  REQUIRE_VALUE(address && pitch);
  HipPitchedPtr memory = {0};
  TRY(hipMalloc3D(&memory, (HipExtent){width, height, 1}));
  *pitch = memory.pitch;
  return ANSWER(address, memory.ptr);
}

HipError hipMemAllocPitch(void **address, size_t *pitch, size_t width, size_t height,
                          unsigned element) {
  REQUIRE_VALUE(element == 4 || element == 8 || element == 16);
  return hipMallocPitch(address, pitch, width, height);
}

// ROCm's hipFree and hipHostFree each take the other's memory too.
HipError hipFree(void *address) {
  if (!address) return HIP_OK;
  TRY(capture_forbid());
  const Allocation *known = allocation_at(address);
  REQUIRE_VALUE(known);
  if (allocation_is_on_device(known))
    stream_wait_for_device(known->device);
  else
    stream_wait_for_all();
  Allocation *allocation = allocation_at(address);
  REQUIRE_VALUE(allocation && allocation->base == address && allocation_is_freeable(allocation));
  work_free_memory(allocation);
  return HIP_OK;
}

HipError hipHostFree(void *address) { return hipFree(address); }
HipError hipFreeHost(void *address) { return hipFree(address); }

HipError hipHostRegister(void *address, size_t size, unsigned flags) {
  REQUIRE_VALUE(address && size && size <= device_memory_bytes());
  Allocation *allocation = allocation_adopt(ALLOCATION_REGISTERED, device_current(), address, size);
  REQUIRE(allocation, HIP_HOST_MEMORY_ALREADY_REGISTERED);
  allocation->flags = flags;
  return HIP_OK;
}

HipError hipHostUnregister(void *address) {
  REQUIRE_VALUE(address);
  Allocation *allocation = allocation_at(address);
  REQUIRE(allocation && allocation->kind == ALLOCATION_REGISTERED, HIP_HOST_MEMORY_NOT_REGISTERED);
  stream_wait_for_all();
  allocation_free(allocation);
  return HIP_OK;
}

HipError hipHostGetDevicePointer(void **on_device, void *address, unsigned flags) {
  REQUIRE_VALUE(flags == 0 && allocation_at(address));
  return ANSWER(on_device, address);
}

HipError hipHostGetFlags(unsigned *flags, void *address) {
  const Allocation *allocation = allocation_at(address);
  REQUIRE_VALUE(allocation && allocation_is_host_visible(allocation));
  return ANSWER(flags, allocation->flags);
}

HipError hipMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
  size_t total = device_memory_bytes(), used = allocation_device_bytes(device_current());
  if (free_bytes) *free_bytes = used < total ? total - used : 0;
  if (total_bytes) *total_bytes = total;
  return HIP_OK;
}

HipError hipMemGetAddressRange(void **base, size_t *size, void *address) {
  const Allocation *allocation = allocation_at(address);
  REQUIRE(allocation, HIP_NOT_FOUND);
  if (base) *base = allocation->base;
  if (size) *size = allocation->size;
  return HIP_OK;
}

HipError hipMemPtrGetInfo(void *address, size_t *size) {
  const Allocation *allocation = allocation_at(address);
  REQUIRE_VALUE(allocation || !address);
  return ANSWER(size, allocation ? allocation->size : 0);
}

// Attributes of pointers

static bool is_managed(const Allocation *allocation) {
  return allocation->kind == ALLOCATION_MANAGED || allocation->kind == ALLOCATION_VARIABLE;
}

HipError hipPointerGetAttributes(HipPointerAttributes *attributes, void *address) {
  const Allocation *allocation = allocation_at(address);
  if (!allocation)
    return ANSWER(attributes,
                  ((HipPointerAttributes){.type = MEMORY_UNREGISTERED, .device = LOCATION_NONE}));
  bool on_host = allocation_is_host_visible(allocation);
  HipPointerAttributes found = {.type = is_managed(allocation) ? MEMORY_MANAGED
                                        : on_host              ? MEMORY_HOST
                                                               : MEMORY_DEVICE,
                                .device = allocation->device,
                                .devicePointer = address,
                                .hostPointer = on_host ? address : NULL,
                                .isManaged = is_managed(allocation),
                                .allocationFlags = allocation->flags};
  return ANSWER(attributes, found);
}

enum {
  POINTER_MEMORY_TYPE = 2,
  POINTER_DEVICE_POINTER,
  POINTER_HOST_POINTER,
  POINTER_SYNC_MEMOPS = 6,
  POINTER_BUFFER_ID,
  POINTER_IS_MANAGED,
  POINTER_DEVICE_ORDINAL,
  POINTER_RANGE_START = 11,
  POINTER_RANGE_SIZE,
  POINTER_MAPPED,
  POINTER_POOL = 17,
};

HipError hipPointerGetAttribute(void *data, int attribute, void *address) {
  const Allocation *allocation = allocation_at(address);
  HipPointerAttributes all = {0};
  REQUIRE_VALUE(allocation);
  TRY(hipPointerGetAttributes(&all, address));
  switch (attribute) {
  case POINTER_MEMORY_TYPE: return ANSWER((int *)data, all.type);
  case POINTER_DEVICE_POINTER: return ANSWER((void **)data, all.devicePointer);
  case POINTER_HOST_POINTER:
    REQUIRE_VALUE(all.hostPointer);
    return ANSWER((void **)data, all.hostPointer);
  case POINTER_BUFFER_ID: return ANSWER((uint32_t *)data, allocation->id);
  case POINTER_IS_MANAGED: return ANSWER((int *)data, all.isManaged);
  case POINTER_DEVICE_ORDINAL: return ANSWER((int *)data, all.device);
  case POINTER_RANGE_START: return ANSWER((void **)data, allocation->base);
  case POINTER_RANGE_SIZE: return ANSWER((size_t *)data, allocation->size);
  case POINTER_MAPPED: return ANSWER((bool *)data, true);
  case POINTER_POOL: return ANSWER((Pool **)data, allocation->pool);
  default: return error_unimplemented("this attribute of a pointer");
  }
}

HipError hipDrvPointerGetAttributes(unsigned count, const int *attributes, void **data,
                                    void *address) {
  REQUIRE_VALUE(count && attributes && data);
  for (unsigned i = 0; i < count; i++) TRY(hipPointerGetAttribute(data[i], attributes[i], address));
  return HIP_OK;
}

// The one attribute that can be set asks for synchronous copies, which these are.
HipError hipPointerSetAttribute(const void *value, int attribute, void *address) {
  REQUIRE_VALUE(value && attribute == POINTER_SYNC_MEMOPS);
  REQUIRE(allocation_at(address), HIP_INVALID_DEVICE_POINTER);
  return HIP_OK;
}

// Hints on managed memory. There is one memory, so nothing moves.

enum {
  ADVISE_READ_MOSTLY = 1,
  ADVISE_NOT_READ_MOSTLY,
  ADVISE_PREFER,
  ADVISE_NO_PREFERENCE,
  ADVISE_ACCESSED_BY,
  ADVISE_NOT_ACCESSED_BY,
  ADVISE_COARSE_GRAIN = 100,
  ADVISE_FINE_GRAIN,
};

enum { RANGE_READ_MOSTLY = 1, RANGE_PREFERRED, RANGE_ACCESSED_BY, RANGE_LAST_PREFETCH };

static HipError find_range(const char *address, size_t size, Allocation **allocation) {
  *allocation = allocation_at(address);
  REQUIRE_VALUE(size && *allocation &&
                size <= (size_t)((*allocation)->base + (*allocation)->size - address));
  return HIP_OK;
}

static int location_number(HipLocation location) {
  return location.type == LOCATION_DEVICE ? location.id : LOCATION_HOST;
}

HipError hipMemPrefetchAsync(const void *address, size_t size, int device, Stream *stream) {
  Allocation *allocation;
  TRY(find_range(address, size, &allocation));
  REQUIRE(device == LOCATION_HOST || device_exists(device), HIP_INVALID_DEVICE);
  allocation->prefetch_location = device;
  return stream_find(stream, &stream);
}

HipError hipMemPrefetchAsync_v2(const void *address, size_t size, HipLocation location,
                                unsigned flags, Stream *stream) {
  REQUIRE_VALUE(flags == 0);
  return hipMemPrefetchAsync(address, size, location_number(location), stream);
}

HipError hipMemAdvise(const void *address, size_t size, int advice, int device) {
  Allocation *allocation;
  TRY(find_range(address, size, &allocation));
  bool names_device =
      advice == ADVISE_PREFER || advice == ADVISE_ACCESSED_BY || advice == ADVISE_NOT_ACCESSED_BY;
  REQUIRE(!names_device || device == LOCATION_HOST || device_exists(device), HIP_INVALID_DEVICE);
  switch (advice) {
  case ADVISE_READ_MOSTLY: allocation->read_mostly = true; break;
  case ADVISE_NOT_READ_MOSTLY: allocation->read_mostly = false; break;
  case ADVISE_PREFER: allocation->preferred_location = device; break;
  case ADVISE_NO_PREFERENCE: allocation->preferred_location = LOCATION_NONE; break;
  case ADVISE_ACCESSED_BY: allocation->accessed_by |= 1u << (device - LOCATION_HOST); break;
  case ADVISE_NOT_ACCESSED_BY: allocation->accessed_by &= ~(1u << (device - LOCATION_HOST)); break;
  default: REQUIRE_VALUE(advice == ADVISE_COARSE_GRAIN || advice == ADVISE_FINE_GRAIN);
  }
  return HIP_OK;
}

HipError hipMemAdvise_v2(const void *address, size_t size, int advice, HipLocation location) {
  return hipMemAdvise(address, size, advice, location_number(location));
}

HipError hipMemRangeGetAttribute(int *data, size_t data_size, int attribute, const void *address,
                                 size_t size) {
  Allocation *allocation;
  TRY(find_range(address, size, &allocation));
  REQUIRE_VALUE(data && data_size && data_size % sizeof *data == 0);
  switch (attribute) {
  case RANGE_READ_MOSTLY: return ANSWER(data, allocation->read_mostly);
  case RANGE_PREFERRED: return ANSWER(data, allocation->preferred_location);
  case RANGE_LAST_PREFETCH: return ANSWER(data, allocation->prefetch_location);
  case RANGE_ACCESSED_BY:
    for (size_t i = 0, users = allocation->accessed_by; i < data_size / sizeof *data; i++) {
      data[i] = users ? __builtin_ctzl(users) + LOCATION_HOST : LOCATION_NONE;
      users &= users - 1;
    }
    return HIP_OK;
  default: return error_unimplemented("this attribute of a range of memory");
  }
}

HipError hipMemRangeGetAttributes(void **data, const size_t *data_sizes, const int *attributes,
                                  size_t count, const void *address, size_t size) {
  REQUIRE_VALUE(data && data_sizes && attributes && count);
  for (size_t i = 0; i < count; i++)
    TRY(hipMemRangeGetAttribute(data[i], data_sizes[i], attributes[i], address, size));
  return HIP_OK;
}

HipError hipStreamAttachMemAsync(Stream *stream, void *address) {
  REQUIRE_VALUE(allocation_at(address));
  return stream_find(stream, &stream);
}
