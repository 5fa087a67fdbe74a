// Turns the instructions of a basic block into ops. translate.c drives, and each unit of the GPU
// has a file that translates its own instructions with the helpers below.
#pragma once

#include "vgpu/machine/code.h"
#include "vgpu/machine/float_mode.h"

// A short block bounds the host's stack in a build whose handlers make no tail calls.
enum { BLOCK_OPS = 192, INSTRUCTION_OPS = 48 };

// The operands that s_set_gpr_idx_on makes relative to M0. Bits 0 to 2 are the sources.
enum { INDEXED_RESULT = 8 };

typedef struct {
  MachineCode *code;
  Flavour flavour;
  uint64_t pc;
  IsaInstruction instruction;
  const IsaInstruction *kept;               // a lasting copy of it, once one is asked for
  uint32_t instructions;                    // so far, this one included
  unsigned temporaries, scalar_temporaries; // that this instruction has used
  unsigned indexed;
  FloatClass float_class; // that the host is set for, in the modal flavour
  bool ended;
  bool unsupported; // this instruction needs a handler that there is not
  size_t count;
  Op ops[BLOCK_OPS + INSTRUCTION_OPS];
} Translator;

// Fills translator->ops, and returns how many there are.
size_t translate_block(Translator *translator, MachineCode *code, uint64_t pc, Flavour flavour);

// The op writes all lanes until its caller says otherwise.
Op *emit(Translator *translator, Handler *run);
Op *emit_named(Translator *translator, const char *name);
// The op may look at its instruction.
Op *emit_with_instruction(Translator *translator, Handler *run);
// Makes the ops that follow round and flush as MODE says for this class.
void emit_float_class(Translator *translator, FloatClass float_class);

Place scalar_constant(Translator *translator, uint64_t value);
// Where a scalar register or a constant is. An absent operand reads as 0.
Place scalar_source(Translator *translator, const IsaOperand *operand);
void emit_scalar_move(Translator *translator, Place to, Place from, unsigned dwords);

Place row_constant(Translator *translator, uint64_t value);
// Emits a lane-wise operation whose one row of result goes to a new temporary, and returns that.
Place emit_row(Translator *translator, const char *name, Place a, Place b, Place c);
// Where any operand is as rows, before its modifiers.
Place row_source(Translator *translator, const IsaOperand *operand);

void translate_scalar(Translator *translator);
void translate_control(Translator *translator);
// Ends a block that is cut short before the instruction at translator->pc.
void translate_fall_through(Translator *translator);
void translate_vector(Translator *translator);
void translate_packed(Translator *translator);
void translate_cross_lane(Translator *translator);
void translate_memory(Translator *translator);
void translate_fence(Translator *translator);
void translate_observation(Translator *translator);
