// One kernel launch: checked as ROCm checks it, holding its own copy of the arguments, and run on
// the machine.
#pragma once

#include "vgpu/runtime/module.h"

typedef struct {
  const void *function; // a host stub or a hipFunction_t
  HipDim3 grid, block;
  HipDim3 grid_threads; // zeros, unless the grid was given in threads
  size_t dynamic_lds_bytes;
  bool cooperative;
  int device;

  // Set by launch_prepare.
  Kernel kernel;
  unsigned char *arguments;  // the kernel argument segment
  void **argument_addresses; // into it, for each argument that the program passes
} Launch;

// Checks the launch, and copies the arguments from `parameters` or from the buffer in `extra`.
HipError launch_prepare(Launch *launch, void **parameters, void **extra);
// Gives a bitwise copy of a prepared launch arguments of its own.
void launch_unshare(Launch *launch);
void launch_release(Launch *launch);

// Returns when the kernel has ended. After a fault it ends the program with a message.
void launch_run(const Launch *launch);

// Whether the kernel takes a hidden argument of this kind.
bool launch_uses(const Launch *launch, const char *kind);

// How many blocks one compute unit can hold.
unsigned launch_occupancy(const CodeobjKernel *kernel, unsigned threads, size_t dynamic_lds_bytes);
