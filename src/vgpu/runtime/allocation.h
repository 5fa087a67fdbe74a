// The map of all memory that kernels may touch. A device address is the host address of the same
// byte. Every allocation enters through allocation_new or allocation_adopt, and leaves through
// allocation_free.
#pragma once

#include "base/transfer_log.h"
#include "vgpu/machine/machine.h"
#include "vgpu/runtime/abi.h"
#include "vgpu/runtime/arena.h"

typedef enum {
  ALLOCATION_DEVICE,     // hipMalloc and pools
  ALLOCATION_GRAPH,      // an allocation node's, which keeps its address from launch to launch
  ALLOCATION_HEAP,       // what device malloc asked the host for
  ALLOCATION_MAPPED,     // hipMemMap
  ALLOCATION_IMPORTED,   // another process's
  ALLOCATION_IMAGE,      // a loaded code object, with its variables
  ALLOCATION_MANAGED,    // hipMallocManaged
  ALLOCATION_VARIABLE,   // a __managed__ variable
  ALLOCATION_PINNED,     // hipHostMalloc
  ALLOCATION_REGISTERED, // hipHostRegister
  ALLOCATION_INTERNAL,   // the runtime's own
} AllocationKind;

typedef struct {
  char *base;
  size_t size;
  AllocationKind kind;
  int device;
  unsigned flags;            // as the program gave them
  unsigned readers, writers; // masks of devices, apart from peer access
  bool is_plain;             // from hipMalloc itself
  uint64_t id;
  Region *region; // NULL if the memory is not the arena's
  Pool *pool;
  void *owner;            // a mapping's physical memory
  struct Shadow *shadow;  // the checkers'
  TransferOrigin *origin; // owned; see transfers.h

  // Hints on managed memory. They are only reported back, and hold for the whole allocation.
  bool read_mostly;
  int preferred_location, prefetch_location;
  unsigned accessed_by;

  // Stream-ordered memory lasts while work refers to it, or the program has not freed it.
  _Atomic size_t references;
  _Atomic bool in_use;
} Allocation;

enum { LOCATION_HOST = -1, LOCATION_NONE = -2 };

// Returns NULL if the device has no room. Fresh device memory is poisoned.
Allocation *allocation_new(AllocationKind kind, int device, size_t size, size_t alignment);
// Enters memory that is already mapped. Returns NULL if it overlaps another allocation.
Allocation *allocation_adopt(AllocationKind kind, int device, void *base, size_t size);
void allocation_free(Allocation *allocation);

// The allocation that holds `address`, or NULL. It stays valid until the program frees it.
Allocation *allocation_at(const void *address);
// Whether the bytes end within their allocation. Mappings may follow one another.
bool allocation_holds(const void *start, size_t size);
bool allocation_overlaps(const void *start, size_t size);
// The allocation at `address`, allowing for the slack around each allocation.
Allocation *allocation_near(const void *address);

// Answers the machine for a kernel on `device`.
bool allocation_range(int device, uint64_t address, MachineRange *range);

// Calls `visit` on each allocation in order of address. It may free the one that it is given.
void allocation_each(void (*visit)(Allocation *allocation, void *context), void *context);

// Whether it counts as device memory, and whether the host is meant to read and write it.
bool allocation_is_on_device(const Allocation *allocation);
bool allocation_is_host_visible(const Allocation *allocation);
// Whether hipFree takes it.
bool allocation_is_freeable(const Allocation *allocation);
bool allocation_any_host_visible(void);
// False under --no-poison.
bool allocation_is_poisoning(void);

size_t allocation_device_bytes(int device);
