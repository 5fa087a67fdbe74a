// Lets checkers and counters watch a dispatch. Observed code is translated apart from plain code,
// so a plain run pays nothing for this.
//
// Callbacks run under the kernel's rounding mode.
//
// An observer that sets `find_quiet` gets the plain code instead, and hears only of the accesses
// that may stray. The checks that plain code makes anyway find those, so they cost next to nothing.
//
// Every callback may be NULL. A workgroup stays on one host thread from its beginning to its end,
// but a thread may take turns among several, and other threads run others meanwhile. All events of
// an instruction come before its effects: step, then access or exchange.
#pragma once

#include "vgpu/isa/isa.h"
#include "vgpu/machine/machine.h"

enum { OBSERVED_CALL_DEPTH = 16 };

// How often an instruction ran, and the sum of its active lanes.
typedef struct {
  uint64_t runs, lanes;
} ObservedTally;

typedef struct {
  uint64_t index; // in the order that workgroups start
  uint32_t block[3];
  uint32_t size[3]; // in threads; thread 64 * wave + lane is x + size[0] * (y + size[1] * z)
  uint32_t waves;
  uint32_t lds_bytes;     // static and dynamic, as asked for
  uint32_t scratch_bytes; // of each lane
  uint32_t vgprs, agprs;  // that each wave is given
  // The rest are the observer's to set.
  void *data;
  uint32_t stepping; // a bit for each wave that it wants every step of
  // If not NULL, the instruction at pc is counted in tallies[(pc - code) / 4], and is a step the
  // first time.
  ObservedTally *tallies;
  uint64_t code;
} ObservedGroup;

typedef struct {
  ObservedGroup *group;
  uint32_t index; // within the workgroup
  uint64_t pc;    // host address of the instruction
  uint64_t exec;
  const uint32_t *sgpr;                  // indexed as IsaOperand does
  const uint32_t (*vgpr)[MACHINE_LANES]; // likewise
  // Addresses of the calls in progress. Call n from the outside is calls[n % OBSERVED_CALL_DEPTH].
  uint32_t call_depth;
  uint64_t calls[OBSERVED_CALL_DEPTH];
} ObservedWave;

typedef enum { SPACE_GLOBAL, SPACE_LDS, SPACE_SCRATCH } MemorySpace;

// An instruction makes one of these for each space that its lanes reach, and for each address of a
// ds_read2 or its like. A load to LDS makes a load and then a store.
typedef struct {
  MemorySpace space;
  IsaForm form;   // ISA_LOAD, ISA_STORE or ISA_ATOMIC
  uint32_t bytes; // of each lane
  // Lanes that a buffer's range check turns away are left out. A scalar access is lane 0.
  uint64_t lanes;
  // Host addresses, or offsets into the workgroup's LDS or the lane's scratch. They are not checked
  // yet: a wild one faults after the callback.
  const uint64_t *address;
  // The registers that are loaded, or else stored: of the two halves of a ds_read2, this one's.
  IsaOperand data;
} ObservedAccess;

// Data moves between lanes: DPP, ds_swizzle, ds_permute, ds_bpermute, v_readlane and
// v_readfirstlane.
typedef struct {
  uint64_t lanes;               // that receive; lane 0 stands for a scalar register
  int8_t source[MACHINE_LANES]; // -1 where there is none; it may be an inactive lane
} ObservedExchange;

typedef struct {
  uint64_t start, end;
} AddressSpan;

struct MachineObserver {
  void *context;
  // Narrows `span`, a range that holds `address`, to the part around it in which accesses are of no
  // interest. That may be empty. There is then an `access` for all that leave such a part or the
  // workgroup's LDS, and for some others, but no `step` or `exchange`.
  void (*find_quiet)(void *context, uint64_t address, AddressSpan *span);
  void (*begin_group)(void *context, ObservedGroup *group);
  // Also called for a workgroup that a fault cuts short.
  void (*end_group)(void *context, ObservedGroup *group);
  // Every wave that has not ended is at a barrier, and all go on.
  void (*release_barrier)(void *context, ObservedGroup *group);
  // Called for each instruction whose form has its bit (1 << IsaForm) in `step_forms`: this is how
  // arrivals at barriers, fences, waits and matrix products are seen. `instruction` stays at the
  // same address for as long as its code lives. Returning false stops the dispatch.
  bool (*step)(void *context, const ObservedWave *wave, const IsaInstruction *instruction);
  uint32_t step_forms;
  void (*access)(void *context, const ObservedWave *wave, const IsaInstruction *instruction,
                 const ObservedAccess *access);
  void (*exchange)(void *context, const ObservedWave *wave, const IsaInstruction *instruction,
                   const ObservedExchange *exchange);
  bool skips_full_exchanges; // those with every lane active, unless the wave is `stepping`
};
