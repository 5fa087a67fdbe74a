// Device code: the fat binaries that a program registers as it starts, and the modules that it
// loads later. A module is read when it is first needed, and loaded once for each device that uses
// it, so each device has its own variables.
#pragma once

#include "codeobj/codeobj.h"
#include "vgpu/runtime/allocation.h"

// A module as loaded on one device.
typedef struct {
  Codeobj *object;
  Allocation *memory;
  MachineCode *code;
} Image;

// A function as it can run on one device.
typedef struct {
  const Image *image;
  const CodeobjKernel *info;
} Kernel;

// `handle` is a kernel's host stub or a hipFunction_t.
HipError module_kernel(const void *handle, int device, Kernel *kernel);

// `symbol` is the host's shadow of a device variable. The address is on the current device.
HipError module_variable(const void *symbol, void **address, size_t *size);

// Unloads every module from `device`, so that its variables start afresh.
void module_reset(int device);

// The user's source line for the instruction at the host address `pc`. Any thread may call it.
bool module_place(const Image *image, uint64_t pc, CodeobjPlace *place);
// The same, but a library function that was not inlined is charged to `call`, its caller's address.
bool module_blame(const Image *image, uint64_t pc, uint64_t call, CodeobjPlace *place);
// Every place that it was inlined through, as codeobj_places gives them.
size_t module_places(const Image *image, uint64_t pc, CodeobjPlace *places, size_t capacity);
