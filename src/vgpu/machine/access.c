// Translates memory instructions: to a handler that moves whole rows where one fits, and otherwise
// to the general one.
#include "vgpu/machine/memory.h"
#include "vgpu/machine/translate.h"

static const Mover MOVERS[] = {
    [ISA_U8] = MOVE_U8,   [ISA_I8] = MOVE_I8,   [ISA_U16] = MOVE_U16, [ISA_I16] = MOVE_I16,
    [ISA_B32] = MOVE_B32, [ISA_B64] = MOVE_B64, [ISA_B96] = MOVE_B96, [ISA_B128] = MOVE_B128,
};

static Op *emit_access(Translator *translator, Handler *run) {
  Op *op = emit_with_instruction(translator, run);
  op->immediate = translator->instruction.immediate;
  op->bytes = isa_type_bytes(translator->instruction.opcode->types[0]);
  op->slot = translator->pc / 8 % CORE_SLOTS;
  return op;
}

static void translate_atomic(Translator *translator) {
  const IsaInstruction *instruction = &translator->instruction;
  int number = atomic_find(instruction->opcode->operation);
  if (number < 0) {
    translator->unsupported = true;
    return;
  }
  emit_float_class(translator, FLOAT_FIXED);
  bool plain_lds =
      instruction->segment == ISA_DS && !(instruction->opcode->flags & ISA_TWO_ADDRESSES);
  Op *op = emit_access(translator, plain_lds ? atomic_operations[number].in_lds : memory_by_lanes);
  op->variant = number;
  for (int i = ISA_ADDRESS; i <= ISA_DATA2; i++) op->src[i] = vgpr_place(instruction->src[i].index);
  if (instruction->dst.file != ISA_ABSENT) op->dst = vgpr_place(instruction->dst.index);
}

static void translate_scalar_load(Translator *translator) {
  const IsaInstruction *instruction = &translator->instruction;
  Place offset = scalar_source(translator, &instruction->src[ISA_OFFSET]);
  Op *op = emit_access(translator, handler_find("scalar_load"));
  op->src[0] = sgpr_place(instruction->src[ISA_BASE].index);
  op->src[1] = offset;
  op->dst = sgpr_place(instruction->dst.index);
}

static const char *row_handler(const IsaInstruction *instruction) {
  bool has_base = instruction->src[ISA_BASE].file != ISA_ABSENT;
  bool has_address = instruction->src[ISA_ADDRESS].file != ISA_ABSENT;
  uint32_t flags = instruction->opcode->flags;
  if (instruction->to_lds || flags & ISA_LANE_ADDRESS ||
      (instruction->opcode->form == ISA_LOAD && flags & (ISA_LOW_HALF | ISA_HIGH_HALF)))
    return NULL;
  switch (instruction->segment) {
  case ISA_DS: return "lds_access";
  case ISA_FLAT: return "flat_access";
  case ISA_GLOBAL: return has_base ? "based_access" : "global_access";
  case ISA_SCRATCH: return has_address ? "scratch_access" : "stack_access";
  case ISA_MUBUF: return instruction->indexed ? NULL : "buffer_access";
  default: return NULL;
  }
}

// The op's sources are the vector address, the scalar base and the scalar offset. Its dst is the
// data, whether that is loaded or stored.
static Op *emit_row_access(Translator *translator, const char *handler, Place address, Place data) {
  const IsaInstruction *instruction = &translator->instruction;
  Place base = scalar_source(translator, &instruction->src[ISA_BASE]);
  Place offset = scalar_source(translator, &instruction->src[ISA_OFFSET]);
  Op *op = emit_access(translator, handler_find(handler));
  op->src[0] = address;
  op->src[1] = base;
  op->src[2] = offset;
  op->dst = data;
  op->variant = MOVERS[instruction->opcode->types[0]] +
                (instruction->opcode->form == ISA_STORE ? MOVE_STORES : 0);
  return op;
}

static void translate_row_access(Translator *translator, const char *handler) {
  const IsaInstruction *instruction = &translator->instruction;
  IsaForm form = instruction->opcode->form;
  Place address = row_source(translator, &instruction->src[ISA_ADDRESS]);
  Place data = vgpr_place(memory_data(instruction, form, false).index);
  if (instruction->opcode->flags & ISA_HIGH_HALF)
    data = emit_row(translator, "lshr_b32", data, row_constant(translator, 16), 0);
  if (!(instruction->opcode->flags & ISA_TWO_ADDRESSES)) {
    emit_row_access(translator, handler, address, data);
    return;
  }
  Place data2 = vgpr_place(memory_data(instruction, form, true).index);
  if (form == ISA_LOAD && address >= data && address < data2)
    address = emit_row(translator, "mov_b32", address, 0, 0);
  emit_row_access(translator, handler, address, data);
  emit_row_access(translator, handler, address, data2)->immediate = instruction->immediate2;
}

void translate_memory(Translator *translator) {
  const IsaInstruction *instruction = &translator->instruction;
  const IsaOpcode *opcode = instruction->opcode;
  if (opcode->form == ISA_ATOMIC) {
    translate_atomic(translator);
    return;
  }
  // A load that goes past the nearest cache is volatile or atomic, and may be waiting for a flag.
  if (opcode->form == ISA_LOAD && instruction->scope) emit_access(translator, memory_note_poll);
  const char *handler = row_handler(instruction);
  if (handler)
    translate_row_access(translator, handler);
  else if (instruction->segment == ISA_SMEM && opcode->form == ISA_LOAD &&
           !(opcode->flags & ISA_BUFFER))
    translate_scalar_load(translator);
  else
    emit_access(translator, memory_by_lanes);
}

// The host keeps its stores in order and its loads in order. A fence adds the order between them.
static const Op *fence(Wave *wave, const Op *op) {
  atomic_thread_fence(memory_order_seq_cst);
  return op_next(wave, op);
}

// On hardware, a loop with this in it sees other workgroups' stores even through plain loads.
static const Op *acquire(Wave *wave, const Op *op) {
  wave_wait(wave, op->pc, &wave->core->activity.polls);
  return fence(wave, op);
}

void translate_fence(Translator *translator) {
  emit(translator, strcmp(translator->instruction.opcode->operation, "acquire") ? fence : acquire);
}
