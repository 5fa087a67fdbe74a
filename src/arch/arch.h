// The one table of GPU architectures, and how many blocks of a kernel each can keep resident.
// "Unit" is an NVIDIA SM, a CDNA compute unit or an RDNA workgroup processor, and "warp" is the
// hardware's own: 64 lanes on CDNA.
#pragma once

#include <stdbool.h>

typedef enum { VENDOR_NVIDIA, VENDOR_AMD } Vendor;

typedef struct {
  const char *name;    // sm_90, gfx942
  const char *family;  // Hopper, CDNA3
  const char *example; // A product of that architecture.
  Vendor vendor;
  unsigned lanes;            // In a warp.
  unsigned simds;            // In a unit. Each has its own registers.
  unsigned warps_per_simd;   // Resident at most.
  unsigned blocks_per_unit;  // Resident at most. On AMD this counts blocks of several warps.
  unsigned registers;        // 32-bit vector registers for each lane of a SIMD.
  unsigned register_granule; // A thread's registers are allocated in multiples of this.
  unsigned max_registers;    // For a thread, with accumulator registers.
  unsigned shared_per_unit;  // Bytes of shared memory or LDS.
  unsigned shared_per_block; // The most that a block can ask for.
  unsigned shared_reserved;  // Added to each block by the driver.
  unsigned shared_granule;
  unsigned banks;
} Arch;

extern const Arch arch_table[];
extern const unsigned arch_count;

// Finds "sm_90", "sm_90a" or "gfx942:xnack-". Returns NULL for an unknown name.
const Arch *arch_find(const char *name);

typedef struct {
  unsigned threads;          // In a block.
  unsigned registers;        // Vector registers for a thread, with accumulator registers.
  unsigned scalar_registers; // AMD only.
  unsigned shared_bytes;     // Static and dynamic.
} KernelResources;

typedef struct {
  unsigned blocks, warps;  // Resident on a unit. Zero when the kernel cannot launch.
  unsigned warps_per_simd; // What AMD's compiler calls occupancy.
  double fraction;         // Of the unit's warp slots.
  const char *limiter;     // "warps", "blocks", "registers", "scalar registers", "shared memory"
} Occupancy;

Occupancy arch_occupancy(const Arch *arch, KernelResources kernel);
