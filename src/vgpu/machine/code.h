// The store of a code object's translated blocks, and of the constants that they use.
#pragma once

#include "vgpu/machine/op.h"

// The same instructions are translated apart for each combination of these.
typedef enum {
  FLAVOUR_OBSERVED = 1, // with ops that call the observer
  FLAVOUR_MODAL = 2,    // with ops that set the host's rounding and flushing as MODE says
  FLAVOURS = 4,
} Flavour;

// The first op of the block at `pc`, in the flavour that the wave needs. Returns NULL after
// faulting the wave at `from`, the instruction that jumps there.
const Op *code_block(Wave *wave, uint64_t pc, uint64_t from);

bool code_decode(const MachineCode *code, uint64_t pc, IsaInstruction *instruction);

// The rest is for translators, which run under the code's lock. What they make lives as long as the
// code does. If memory runs out they get NULL, and their block is thrown away.
void *code_keep(MachineCode *code, const void *data, size_t size);
// Two rows: the value's low word in every lane, and then its high word.
const Row *code_constant_rows(MachineCode *code, uint64_t value);
