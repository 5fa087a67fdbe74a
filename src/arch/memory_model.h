// What one warp's memory instruction costs, given the address in each lane. Review and the virtual
// GPU's profiler both count with it.
#pragma once

#include "arch/arch.h"

#include <stdint.h>

enum { MEMORY_MAX_LANES = 64, MEMORY_MAX_WIDTH = 32, MEMORY_LINE_BYTES = 128 };

typedef struct {
  const uint64_t *addresses; // One for each of the architecture's lanes.
  uint64_t active;           // A bit for each lane that takes part.
  unsigned width;            // Bytes that a lane moves, from 1 to MEMORY_MAX_WIDTH.
  bool is_store;
} MemoryRequest;

typedef struct {
  unsigned sectors; // The pieces of memory_sector_bytes() that the request touches.
  unsigned needed;  // The sectors that would hold the same bytes side by side.
  unsigned lines;   // The 128-byte cache lines that it touches.
  unsigned bytes;   // Lanes with one address count once.
} GlobalCost;

typedef struct {
  unsigned wavefronts; // Passes through the banks.
  unsigned needed;     // Passes with no conflict. The rest are bank conflicts.
  bool is_estimate;    // The vendor does not document which lanes share a pass of this request.
} SharedCost;

// The least that moves between L1 and L2: 32 bytes on NVIDIA, 64 on AMD.
unsigned memory_sector_bytes(const Arch *arch);

GlobalCost memory_global_cost(const Arch *arch, const MemoryRequest *request);

// Addresses are offsets into the block's shared memory or LDS.
SharedCost memory_shared_cost(const Arch *arch, const MemoryRequest *request);
