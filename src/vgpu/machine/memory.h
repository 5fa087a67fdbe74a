// Memory instructions. memory.c runs any of them one lane at a time, and is the definition of what
// they do. simd/access.c runs the common cases on whole rows, and falls back on it.
#pragma once

#include "vgpu/machine/op.h"

// The ways that simd/access.c moves a lane's data.
typedef enum {
  MOVE_U8,
  MOVE_I8,
  MOVE_U16,
  MOVE_I16,
  MOVE_B32,
  MOVE_B64,
  MOVE_B96,
  MOVE_B128,
  MOVE_STORES, // added to one of the above
} Mover;

// Where the lanes of an instruction go.
typedef struct {
  uint64_t lanes; // active
  uint64_t space_lanes[SPACE_SCRATCH + 1];
  uint64_t address[MACHINE_LANES]; // within the lane's space
  uint8_t bytes[MACHINE_LANES];    // fewer than the instruction's where a buffer ends
} LaneAddresses;

// `second` asks for the second address of an instruction that has two.
void memory_addresses(const Wave *wave, const IsaInstruction *instruction, bool second,
                      LaneAddresses *addresses);
// The registers that an instruction loads, or else stores, at its first or its second address.
IsaOperand memory_data(const IsaInstruction *instruction, IsaForm direction, bool second);
// Where a load to LDS puts each lane's dword.
uint32_t memory_lds_destination(const Wave *wave, const IsaInstruction *instruction, unsigned lane);

// Puts the range that holds `address` in the core's slot, or returns false.
bool memory_find_range(Core *core, unsigned slot, uint64_t address);

static inline bool span_holds(AddressSpan span, uint64_t address) {
  return address - span.start < span.end - span.start;
}

// The range whose quiet part holds all `bytes` at `address`, or NULL.
static inline const KnownRange *memory_quiet_range(Core *core, unsigned slot, uint64_t address,
                                                   unsigned bytes) {
  const KnownRange *known = &core->slots[slot].known;
  if (!span_holds(known->quiet, address) &&
      !(memory_find_range(core, slot, address) && span_holds(known->quiet, address)))
    return NULL;
  return known->quiet.end - address >= bytes ? known : NULL;
}

// The range that holds all `bytes` at `address`, or NULL.
static inline const MachineRange *memory_range(Core *core, unsigned slot, uint64_t address,
                                               unsigned bytes) {
  const MachineRange *range = &core->slots[slot].known.range;
  if (address - range->start >= range->end - range->start &&
      !memory_find_range(core, slot, address))
    return NULL;
  if (range->end - address >= bytes) return range;
  // Ranges may overlap, and a later one may hold the whole of it.
  return memory_find_range(core, slot, address + bytes - 1) && range->start <= address ? range
                                                                                       : NULL;
}

// Tell the observer of an instruction's accesses, or of those to LDS at the op's immediate and
// `offsets`.
void observe_accesses(Wave *wave, const Op *op);
void observe_lds_access(Wave *wave, const Op *op, const uint32_t *offsets, uint64_t lanes);

// Handlers. Their ops have the instruction and a slot, and an atomic's has its operation's number.
Handler memory_by_lanes;
Handler memory_note_poll;

typedef struct {
  const char *name;
  uint64_t (*apply)(uint64_t old, uint64_t data, uint64_t data2);
  // The sources are the address and the two operands, and dst is 0 if nothing is returned.
  Handler *in_lds;
} AtomicOperation;

extern const AtomicOperation atomic_operations[];
// Returns an index into atomic_operations, or -1.
int atomic_find(const char *name);
