// What a dispatch and its kernel descriptor say about the waves that are to run.
#pragma once

#include "vgpu/machine/wave.h"

// An HSA kernel dispatch packet, and the queue that it claims to have come through.
typedef struct {
  uint16_t header, dimensions;
  uint16_t block[3], reserved;
  uint32_t grid_threads[3];
  uint32_t scratch_bytes, lds_bytes;
  uint64_t descriptor, kernarg, reserved2, completion_signal;
  uint32_t queue[64];
} Packet;

typedef struct {
  const MachineDispatch *dispatch;
  uint64_t entry;
  uint64_t groups;
  uint32_t waves; // of a whole workgroup
  uint32_t vgprs, agprs;
  uint32_t mode;
  uint32_t lds_bytes, lds_allocated;
  uint32_t static_scratch_bytes, scratch_bytes;
  // A new wave's scalar registers, but for its workgroup's, which start at first_system_sgpr.
  uint32_t sgpr[ISA_SGPRS];
  uint32_t sgprs, first_system_sgpr;
  bool wants_block[3], wants_group_info;
  Packet packet;
} Kernel;

// Returns NULL, or why the dispatch cannot run. The kernel must not move afterwards.
const char *kernel_prepare(Kernel *kernel, const MachineDispatch *dispatch);
