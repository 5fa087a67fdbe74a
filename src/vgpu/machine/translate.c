// Walks a basic block, hands each instruction to its unit's translator, and gives those the means
// to emit ops. An instruction that cannot be translated faults only if a wave reaches it.
#include "vgpu/machine/translate.h"

static const Op *unknown_instruction(Wave *wave, const Op *op) {
  int lane = first_lane(wave_exec(wave));
  if (!op->instruction)
    return wave_fault(wave, MACHINE_FAULT_INSTRUCTION, op->pc, lane,
                      "the code here is no gfx942 instruction");
  return wave_fault(wave, MACHINE_FAULT_INSTRUCTION, op->pc, lane,
                    "the virtual GPU does not implement %s%s", isa_name(op->instruction).text,
                    op->instruction->clamp ? " with clamp" : "");
}

Op *emit(Translator *translator, Handler *run) {
  translator->unsupported |= !run;
  Op *op = &translator->ops[translator->count++];
  *op = (Op){.run = run, .pc = translator->pc, .lanes = WAVE_PLACE(all_lanes)};
  return op;
}

Op *emit_named(Translator *translator, const char *name) {
  return emit(translator, handler_find(name));
}

Op *emit_with_instruction(Translator *translator, Handler *run) {
  if (!translator->kept)
    translator->kept =
        code_keep(translator->code, &translator->instruction, sizeof(IsaInstruction));
  Op *op = emit(translator, run);
  op->instruction = translator->kept;
  return op;
}

static const Op *set_float_class(Wave *wave, const Op *op) {
  float_control_set(wave->core, float_control_for(wave->mode, op->variant));
  return op_next(wave, op);
}

void emit_float_class(Translator *translator, FloatClass float_class) {
  if (!(translator->flavour & FLAVOUR_MODAL) || translator->float_class == float_class) return;
  translator->float_class = float_class;
  emit(translator, set_float_class)->variant = float_class;
}

Place scalar_constant(Translator *translator, uint64_t value) {
  return (Place)code_keep(translator->code, &value, sizeof value);
}

static const Op *read_special(Wave *wave, const Op *op) {
  IsaOperand operand = {.file = ISA_SGPR, .index = op->immediate, .count = 2};
  uint32_t *result = op_result(wave, op);
  for (int dword = 0; dword < 2; dword++) result[dword] = wave_read(wave, &operand, dword, 0);
  return op_next(wave, op);
}

Place scalar_source(Translator *translator, const IsaOperand *operand) {
  static const uint64_t ZERO;
  if (operand->file == ISA_ABSENT) return (Place)&ZERO;
  if (operand->file == ISA_CONSTANT) return scalar_constant(translator, operand->value);
  translator->unsupported |= operand->file != ISA_SGPR;
  if (operand->index < ISA_SGPRS) return sgpr_place(operand->index);
  Op *op = emit(translator, read_special);
  op->immediate = operand->index;
  op->dst = WAVE_PLACE(scalar_temporary) + 8 * (translator->scalar_temporaries++ % 3);
  return op->dst;
}

void emit_scalar_move(Translator *translator, Place to, Place from, unsigned dwords) {
  Op *op = emit_named(translator, dwords == 2 ? "s_mov_b64" : "s_mov_b32");
  op->dst = to;
  op->src[0] = from;
}

static void translate_matrix(Translator *translator) {
  emit_float_class(translator, FLOAT_FIXED);
  emit_with_instruction(translator, handler_find(translator->instruction.opcode->operation));
}

static void translate_nop(Translator *translator) { (void)translator; }

static void translate_unsupported(Translator *translator) { translator->unsupported = true; }

static void (*const TRANSLATORS[])(Translator *) = {
    [ISA_UNSUPPORTED] = translate_unsupported,
    [ISA_NOP] = translate_nop,
    [ISA_SALU] = translate_scalar,
    [ISA_CONTROL] = translate_control,
    [ISA_BARRIER] = translate_control,
    [ISA_FENCE] = translate_fence,
    [ISA_VALU] = translate_vector,
    [ISA_PACKED] = translate_packed,
    [ISA_CROSS_LANE] = translate_cross_lane,
    [ISA_MATRIX] = translate_matrix,
    [ISA_LOAD] = translate_memory,
    [ISA_STORE] = translate_memory,
    [ISA_ATOMIC] = translate_memory,
};

// An atomic whose result is unused often releases something, so a wave whose turn is mostly over
// ends it there. Waves that back off from a counting lock would otherwise all stop while they hold
// it.
static const Op *offer_turn(Wave *wave, const Op *op) {
  if (wave->turn < WAVE_TURN / 2) wave->turn = 0;
  return op_next(wave, op);
}

static void translate_instruction(Translator *translator) {
  if (!code_decode(translator->code, translator->pc, &translator->instruction)) {
    emit(translator, unknown_instruction);
    translator->ended = true;
    return;
  }
  translator->instructions++;
  translator->kept = NULL;
  translator->temporaries = translator->scalar_temporaries = 0;
  size_t first = translator->count;
  if (translator->flavour & FLAVOUR_OBSERVED) translate_observation(translator);
  TRANSLATORS[translator->instruction.opcode->form](translator);
  if (translator->unsupported) {
    translator->count = first;
    emit_with_instruction(translator, unknown_instruction);
    translator->ended = true;
  }
  translator->pc += translator->instruction.size;
  const IsaInstruction *instruction = &translator->instruction;
  if (instruction->opcode->form == ISA_ATOMIC && instruction->dst.file == ISA_ABSENT &&
      !translator->ended && !translator->indexed) {
    emit(translator, offer_turn);
    translate_fall_through(translator);
  }
}

size_t translate_block(Translator *translator, MachineCode *code, uint64_t pc, Flavour flavour) {
  memset(translator, 0, offsetof(Translator, ops));
  translator->code = code;
  translator->flavour = flavour;
  translator->pc = pc;
  while (!translator->ended) {
    // Register indexing is known only within a block, so one is not cut while that is on.
    size_t limit = translator->indexed ? BLOCK_OPS : BLOCK_OPS / 2;
    if (translator->count < limit)
      translate_instruction(translator);
    else
      translate_fall_through(translator);
  }
  return translator->count;
}
