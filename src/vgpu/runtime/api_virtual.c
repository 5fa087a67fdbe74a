// Virtual memory management. Physical memory is an anonymous file, so that it can be mapped at
// several addresses, and a reservation is a mapping that nothing can touch.
#include "vgpu/runtime/device.h"
#include "vgpu/runtime/error.h"
#include "vgpu/runtime/stream.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { GRANULARITY = 4096, HANDLE_TYPE_FILE = 1, ALLOCATION_TYPE_PINNED = 1 };

typedef struct {
  int file;
  size_t size;
  _Atomic size_t references; // the program's, and one for each mapping
  HipAllocationProperties properties;
} Physical;

typedef struct {
  char *start;
  size_t size;
} Reservation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static List reservations;

static bool is_whole_pages(size_t size) { return size && size % GRANULARITY == 0; }

static Reservation *reservation_around(const char *start, size_t size) {
  for (size_t i = 0; i < reservations.count; i++) {
    Reservation *reservation = reservations.items[i];
    size_t offset = (uintptr_t)start - (uintptr_t)reservation->start;
    if (offset < reservation->size && size <= reservation->size - offset) return reservation;
  }
  return NULL;
}

static void *map_nothing(void *address, size_t size, int flags) {
  return mmap(address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

HipError hipMemGetAllocationGranularity(size_t *granularity,
                                        const HipAllocationProperties *properties) {
  REQUIRE_VALUE(properties);
  return ANSWER(granularity, GRANULARITY);
}

HipError hipMemAddressReserve(void **address, size_t size, size_t alignment, void *hint,
                              unsigned long long flags) {
  REQUIRE_VALUE(address && is_whole_pages(size) && !(alignment & (alignment - 1)) && flags == 0);
  size_t spare = alignment > GRANULARITY ? alignment : 0;
  char *mapping = size + spare >= size ? map_nothing(hint, size + spare, 0) : MAP_FAILED;
  REQUIRE(mapping != MAP_FAILED, HIP_OUT_OF_MEMORY);
  char *start = spare ? (char *)round_up((uintptr_t)mapping, spare) : mapping;
  if (start != mapping) munmap(mapping, start - mapping);
  if (spare) munmap(start + size, mapping + spare - start);
  Reservation *reservation = must_allocate(sizeof *reservation);
  *reservation = (Reservation){start, size};
  LOCK_SCOPE(&lock);
  list_add(&reservations, reservation);
  return ANSWER(address, start);
}

HipError hipMemAddressFree(void *address, size_t size) {
  LOCK_SCOPE(&lock);
  Reservation *reservation = reservation_around(address, size);
  REQUIRE_VALUE(reservation && reservation->size == size);
  REQUIRE_VALUE(!allocation_overlaps(address, size));
  munmap(address, size);
  list_remove(&reservations, reservation);
  free(reservation);
  return HIP_OK;
}

static HipError adopt_file(Physical **handle, int file, size_t size,
                           HipAllocationProperties properties) {
  REQUIRE(file >= 0, HIP_OUT_OF_MEMORY);
  *handle = handle_new(HANDLE_PHYSICAL, sizeof **handle);
  **handle = (Physical){file, size, 1, properties};
  return HIP_OK;
}

HipError hipMemCreate(Physical **handle, size_t size, const HipAllocationProperties *properties,
                      unsigned long long flags) {
  REQUIRE_VALUE(handle && is_whole_pages(size) && properties && flags == 0);
  REQUIRE_VALUE(properties->location.type == LOCATION_DEVICE);
  REQUIRE(device_exists(properties->location.id), HIP_INVALID_DEVICE);
  REQUIRE(size <= device_memory_bytes(), HIP_OUT_OF_MEMORY);
  return adopt_file(handle, anonymous_file(size), size, *properties);
}

HipError hipMemExportToShareableHandle(int *file, const Physical *physical, int type,
                                       unsigned long long flags) {
  REQUIRE_VALUE(file && handle_is(HANDLE_PHYSICAL, physical) && flags == 0);
  REQUIRE_VALUE(type == HANDLE_TYPE_FILE && physical->properties.requestedHandleType == type);
  REQUIRE((*file = dup(physical->file)) >= 0, HIP_OUT_OF_MEMORY);
  return HIP_OK;
}

// The descriptor comes in place of a pointer, and the program still owns it afterwards.
HipError hipMemImportFromShareableHandle(Physical **handle, void *descriptor, int type) {
  int file = (int)(intptr_t)descriptor;
  struct stat status;
  REQUIRE_VALUE(handle && type == HANDLE_TYPE_FILE && fcntl(file, F_GET_SEALS) >= 0 &&
                fstat(file, &status) == 0 && is_whole_pages(status.st_size));
  HipAllocationProperties properties = {.type = ALLOCATION_TYPE_PINNED,
                                        .requestedHandleType = type,
                                        .location = {LOCATION_DEVICE, device_current()}};
  return adopt_file(handle, fcntl(file, F_DUPFD_CLOEXEC, 0), status.st_size, properties);
}

HipError hipMemRelease(Physical *physical) {
  REQUIRE_VALUE(handle_is(HANDLE_PHYSICAL, physical));
  if (--physical->references) return HIP_OK;
  close(physical->file);
  handle_free(HANDLE_PHYSICAL, physical);
  return HIP_OK;
}

HipError hipMemGetAllocationPropertiesFromHandle(HipAllocationProperties *properties,
                                                 const Physical *physical) {
  REQUIRE_VALUE(handle_is(HANDLE_PHYSICAL, physical));
  return ANSWER(properties, physical->properties);
}

static Allocation *mapping_at(const void *address) {
  Allocation *allocation = allocation_at(address);
  return allocation && allocation->kind == ALLOCATION_MAPPED ? allocation : NULL;
}

HipError hipMemRetainAllocationHandle(Physical **handle, void *address) {
  const Allocation *mapping = mapping_at(address);
  REQUIRE_VALUE(handle && mapping);
  *handle = mapping->owner;
  (*handle)->references++;
  return HIP_OK;
}

HipError hipMemMap(char *address, size_t size, size_t offset, Physical *physical,
                   unsigned long long flags) {
  REQUIRE_VALUE(handle_is(HANDLE_PHYSICAL, physical) && offset == 0 && flags == 0);
  REQUIRE_VALUE(is_whole_pages(size) && size <= physical->size &&
                is_whole_pages((uintptr_t)address));
  LOCK_SCOPE(&lock);
  // A mapping may run from one reservation into the next.
  REQUIRE_VALUE(!allocation_overlaps(address, size));
  for (char *at = address; at < address + size;) {
    const Reservation *reservation = reservation_around(at, 1);
    REQUIRE_VALUE(reservation);
    at = reservation->start + reservation->size;
  }
  REQUIRE(mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, physical->file, 0) !=
              MAP_FAILED,
          HIP_OUT_OF_MEMORY);
  Allocation *mapping =
      allocation_adopt(ALLOCATION_MAPPED, physical->properties.location.id, address, size);
  REQUIRE_VALUE(mapping);
  mapping->owner = physical;
  physical->references++;
  return HIP_OK;
}

// The range must be made of whole mappings.
static HipError check_mappings(const char *address, size_t size) {
  REQUIRE_VALUE(size);
  for (size_t done = 0; done < size;) {
    const Allocation *mapping = mapping_at(address + done);
    REQUIRE_VALUE(mapping && mapping->base == address + done && mapping->size <= size - done);
    done += mapping->size;
  }
  return HIP_OK;
}

HipError hipMemUnmap(char *address, size_t size) {
  TRY(check_mappings(address, size));
  stream_wait_for_all();
  for (size_t done = 0; done < size;) {
    Allocation *mapping = mapping_at(address + done);
    done += mapping->size;
    hipMemRelease(mapping->owner);
    allocation_free(mapping);
  }
  REQUIRE(map_nothing(address, size, MAP_FIXED) != MAP_FAILED, HIP_OPERATING_SYSTEM);
  return HIP_OK;
}

HipError hipMemSetAccess(char *address, size_t size, const HipAccess *requests, size_t count) {
  TRY(check_mappings(address, size));
  for (size_t done = 0; done < size;) {
    Allocation *mapping = mapping_at(address + done);
    TRY(device_apply_access(requests, count, &mapping->readers, &mapping->writers));
    done += mapping->size;
  }
  return HIP_OK;
}

HipError hipMemGetAccess(unsigned long long *flags, const HipLocation *location, void *address) {
  const Allocation *mapping = mapping_at(address);
  int access = 0;
  REQUIRE_VALUE(mapping);
  TRY(device_query_access(location, mapping->readers, mapping->writers, &access));
  return ANSWER(flags, access);
}
