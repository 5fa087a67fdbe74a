// The virtual devices: how many there are, what each says about itself, and the state that a
// program can set on one.
#pragma once

#include "arch/arch.h"
#include "vgpu/runtime/abi.h"

typedef struct {
  _Atomic unsigned peers; // bit N: kernels here may touch device N's memory
  unsigned flags;
  size_t stack_bytes, heap_bytes;
} Device;

int device_count(void);
bool device_exists(int ordinal);
Device *device_at(int ordinal);

// The calling thread's device.
int device_current(void);

// The calls that other files of the runtime make.
HipError hipSetDevice(int ordinal);
HipError hipDeviceSynchronize(void);
HipError hipDeviceEnablePeerAccess(int peer, unsigned flags);
HipError hipDeviceDisablePeerAccess(int peer);

const Arch *device_arch(void);
int device_compute_units(void);
size_t device_memory_bytes(void);
void device_describe(int ordinal, HipDeviceProperties *properties);

// Applies a list of access requests to masks of the devices that may read and write.
HipError device_apply_access(const HipAccess *requests, size_t count, unsigned *readers,
                             unsigned *writers);
// The access flags that those masks give to `location`.
HipError device_query_access(const HipLocation *location, unsigned readers, unsigned writers,
                             int *flags);
