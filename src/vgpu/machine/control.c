// Instructions that steer a wave: branches, calls, barriers, traps and messages, and those that
// reach its hardware registers. A block's last op counts the block's instructions and remembers its
// successors.
#include "vgpu/machine/translate.h"

#include <time.h>

enum { FALL_THROUGH, TAKEN };

static const Op *follow(Wave *wave, const Op *op, int edge) {
  wave->core->activity.instructions += op->instructions;
  const Op *next = atomic_load_explicit(&op->successor[edge], memory_order_acquire);
  if (next) return next;
  next = code_block(wave, op->target[edge], op->pc);
  atomic_store_explicit(&((Op *)op)->successor[edge], next, memory_order_release);
  return next;
}

// The two calls stay apart so that the host predicts the branch instead of waiting for it.
#define BRANCH(name, condition)                                                                    \
  static const Op *name(Wave *wave, const Op *op) {                                                \
    if (condition) return follow(wave, op, TAKEN);                                                 \
    return follow(wave, op, FALL_THROUGH);                                                         \
  }

BRANCH(branch, true)
BRANCH(cbranch_scc0, !wave->scc)
BRANCH(cbranch_scc1, wave->scc)
BRANCH(cbranch_vccz, !load_u64(&wave->sgpr[ISA_VCC]))
BRANCH(cbranch_vccnz, load_u64(&wave->sgpr[ISA_VCC]))
BRANCH(cbranch_execz, !wave_exec(wave))
BRANCH(cbranch_execnz, wave_exec(wave))

static const Op *fall_through(Wave *wave, const Op *op) { return follow(wave, op, FALL_THROUGH); }

static const Op *jump(Wave *wave, const Op *op, uint64_t target) {
  wave->core->activity.instructions += op->instructions;
  return code_block(wave, target, op->pc);
}

// Calls and returns find their target in the first scalar temporary.
static const Op *call(Wave *wave, const Op *op) {
  wave->view.calls[wave->view.call_depth++ % OBSERVED_CALL_DEPTH] = op->pc;
  return jump(wave, op, wave->scalar_temporary[0]);
}

// s_setpc_b64 also makes tail calls and long branches, which leave the calls in progress alone.
static const Op *jump_or_return(Wave *wave, const Op *op) {
  ObservedWave *view = &wave->view;
  uint64_t target = wave->scalar_temporary[0];
  if (view->call_depth &&
      (view->call_depth > OBSERVED_CALL_DEPTH || view->calls[view->call_depth - 1] + 4 == target))
    view->call_depth--;
  return jump(wave, op, target);
}

static const Op *end_program(Wave *wave, const Op *op) {
  wave->core->activity.instructions += op->instructions;
  wave->core->activity.changes++;
  wave->state = WAVE_ENDED;
  return NULL;
}

static const Op *barrier(Wave *wave, const Op *op) {
  wave->resume = follow(wave, op, FALL_THROUGH);
  if (wave->resume) wave->state = WAVE_AT_BARRIER;
  return NULL;
}

static const Op *trap(Wave *wave, const Op *op) {
  return wave_fault(wave, MACHINE_FAULT_TRAP, op->pc, first_lane(wave_exec(wave)),
                    "the kernel trapped");
}

static const Op *nap(Wave *wave, const Op *op) {
  wave_wait(wave, op->pc, &wave->core->activity.naps);
  return op_next(wave, op);
}

static const Op *send_message(Wave *wave, const Op *op) {
  Core *core = wave->core;
  const MachineHost *host = &core->dispatch->host;
  uint32_t control = core->float_control;
  float_control_set(core, MXCSR_DEFAULT);
  if (host->send_message)
    host->send_message(host->context, (uint16_t)op->immediate, wave->sgpr[ISA_M0]);
  float_control_set(core, control);
  core->activity.changes++;
  return op_next(wave, op);
}

// The immediate is the clock's rate in MHz. The time is the host's, so timed waits end.
static const Op *read_clock(Wave *wave, const Op *op) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  uint64_t megahertz = op->immediate;
  store_u64(op_result(wave, op), now.tv_sec * megahertz * 1000000 + now.tv_nsec * megahertz / 1000);
  wave->core->activity.changes++;
  return op_next(wave, op);
}

enum { REGISTER_MODE = 1, REGISTER_HW_ID = 4, REGISTER_MEMORY_BASES = 15, REGISTER_XCC_ID = 20 };

// Workgroups are dealt out over 8 dies of 4 shader engines. Status and trap registers read 0.
static uint32_t hardware_register(const Wave *wave, unsigned id) {
  uint32_t unit = wave->view.group->index % MACHINE_COMPUTE_UNITS, index = wave->view.index;
  switch (id) {
  case REGISTER_MODE: return wave->mode;
  case REGISTER_HW_ID: return index / 4 | index % 4 << 4 | unit / 32 << 8 | unit / 8 % 4 << 13;
  case REGISTER_MEMORY_BASES: return SHARED_APERTURE | PRIVATE_APERTURE >> 16;
  case REGISTER_XCC_ID: return unit % 8;
  default: return 0;
  }
}

typedef struct {
  unsigned id, shift;
  uint32_t mask;
} RegisterField;

static RegisterField register_field(uint32_t immediate) {
  unsigned shift = immediate >> 6 & 31, width = (immediate >> 11 & 31) + 1;
  return (RegisterField){immediate & 63, shift, (uint32_t)(((1ull << width) - 1) << shift)};
}

static const Op *get_register(Wave *wave, const Op *op) {
  RegisterField field = register_field(op->immediate);
  *(uint32_t *)op_result(wave, op) =
      (hardware_register(wave, field.id) & field.mask) >> field.shift;
  return op_next(wave, op);
}

static const Op *set_mode(Wave *wave, const Op *op) {
  RegisterField field = register_field(op->immediate);
  uint32_t value = *(const uint32_t *)op_source(wave, op, 0) << field.shift;
  wave->mode = (wave->mode & ~field.mask) | (value & field.mask);
  float_control_set(wave->core, MXCSR_DEFAULT);
  if (wave->mode & MODE_FP16_OVERFLOW)
    return wave_fault(wave, MACHINE_FAULT_INSTRUCTION, op->pc, first_lane(wave_exec(wave)),
                      "the virtual GPU does not implement the FP16_OVFL mode");
  return op_next(wave, op);
}

// The next block's flavour depends on the new mode, so it is looked up each time.
static const Op *after_set_mode(Wave *wave, const Op *op) {
  return jump(wave, op, op->target[FALL_THROUGH]);
}

// Out of range, the hardware reads s0 and writes nothing.
static const Op *read_relative(Wave *wave, const Op *op) {
  uint64_t index = (uint64_t)op->immediate + wave->sgpr[ISA_M0];
  if (index + op->bytes / 4 > ISA_SGPRS) index = 0;
  memmove(op_result(wave, op), &wave->sgpr[index], op->bytes);
  return op_next(wave, op);
}

static const Op *write_relative(Wave *wave, const Op *op) {
  uint64_t index = (uint64_t)op->immediate + wave->sgpr[ISA_M0];
  if (index + op->bytes / 4 <= ISA_SGPRS)
    memmove(&wave->sgpr[index], op_source(wave, op, 0), op->bytes);
  return op_next(wave, op);
}

static const Op *set_index(Wave *wave, const Op *op) {
  uint32_t index = *(const uint32_t *)op_source(wave, op, 0);
  wave->sgpr[ISA_M0] = (wave->sgpr[ISA_M0] & ~0xffu) | (index & 0xff);
  return op_next(wave, op);
}

static uint64_t next_pc(const Translator *translator) {
  return translator->pc + translator->instruction.size;
}

static uint64_t branch_target(const Translator *translator) {
  return next_pc(translator) + 4 * (int64_t)translator->instruction.immediate;
}

static Op *end_block(Translator *translator, Handler *run) {
  translator->unsupported |= translator->indexed != 0;
  translator->ended = true;
  Op *op = emit(translator, run);
  op->target[FALL_THROUGH] = next_pc(translator);
  op->target[TAKEN] = branch_target(translator);
  op->successor[FALL_THROUGH] = op->successor[TAKEN] = NULL;
  op->instructions = translator->instructions;
  return op;
}

void translate_fall_through(Translator *translator) {
  end_block(translator, fall_through)->target[FALL_THROUGH] = translator->pc;
}

static void emit_last(Translator *translator, Handler *run) { end_block(translator, run); }

static Op *emit_operands(Translator *translator, Handler *run) {
  const IsaInstruction *instruction = &translator->instruction;
  Place source = scalar_source(translator, &instruction->src[0]);
  Op *op = emit(translator, run);
  op->src[0] = source;
  op->dst = sgpr_place(instruction->dst.index);
  op->bytes = 4 * instruction->dst.count;
  op->immediate = instruction->immediate;
  return op;
}

static void emit_plain(Translator *translator, Handler *run) { emit_operands(translator, run); }

static void emit_get_pc(Translator *translator, Handler *unused) {
  (void)unused;
  emit_scalar_move(translator, sgpr_place(translator->instruction.dst.index),
                   scalar_constant(translator, next_pc(translator)), 2);
}

static void emit_jump(Translator *translator, Handler *run) {
  const IsaInstruction *instruction = &translator->instruction;
  Place target = instruction->src[0].file == ISA_ABSENT
                     ? scalar_constant(translator, branch_target(translator))
                     : scalar_source(translator, &instruction->src[0]);
  emit_scalar_move(translator, WAVE_PLACE(scalar_temporary), target, 2);
  if (instruction->dst.file != ISA_ABSENT) emit_get_pc(translator, NULL);
  end_block(translator, run);
}

// With no debugger attached, the hardware steps over a debug trap.
static void emit_trap(Translator *translator, Handler *run) {
  enum { DEBUG_TRAP = 3 };
  if (translator->instruction.immediate != DEBUG_TRAP) end_block(translator, run);
}

static void emit_shader_clock(Translator *translator, Handler *run) {
  emit_operands(translator, run)->immediate = 2100;
}

static void emit_wall_clock(Translator *translator, Handler *run) {
  emit_operands(translator, run)->immediate = 100;
}

static void emit_set_register(Translator *translator, Handler *run) {
  if (register_field(translator->instruction.immediate).id != REGISTER_MODE) return;
  emit_operands(translator, run);
  end_block(translator, after_set_mode);
}

static void emit_read_relative(Translator *translator, Handler *run) {
  emit_operands(translator, run)->immediate = translator->instruction.src[0].index;
}

static void emit_write_relative(Translator *translator, Handler *run) {
  emit_operands(translator, run)->immediate = translator->instruction.dst.index;
}

// s_set_gpr_idx_off has an immediate of 0, which is the mode that indexes nothing.
static void emit_index_mode(Translator *translator, Handler *run) {
  translator->indexed = translator->instruction.immediate & 15;
  if (run) emit_operands(translator, run);
}

static const struct {
  const char *operation;
  void (*emit)(Translator *translator, Handler *run);
  Handler *run;
} CONTROLS[] = {
    {"branch", emit_last, branch},
    {"cbranch_scc0", emit_last, cbranch_scc0},
    {"cbranch_scc1", emit_last, cbranch_scc1},
    {"cbranch_vccz", emit_last, cbranch_vccz},
    {"cbranch_vccnz", emit_last, cbranch_vccnz},
    {"cbranch_execz", emit_last, cbranch_execz},
    {"cbranch_execnz", emit_last, cbranch_execnz},
    {"endpgm", emit_last, end_program},
    {"barrier", emit_last, barrier},
    {"getpc", emit_get_pc, NULL},
    {"setpc", emit_jump, jump_or_return},
    {"swappc", emit_jump, call},
    {"call", emit_jump, call},
    {"trap", emit_trap, trap},
    {"sleep", emit_plain, nap},
    {"sendmsg", emit_plain, send_message},
    {"memtime", emit_shader_clock, read_clock},
    {"memrealtime", emit_wall_clock, read_clock},
    {"getreg", emit_plain, get_register},
    {"setreg", emit_set_register, set_mode},
    {"movrels", emit_read_relative, read_relative},
    {"movreld", emit_write_relative, write_relative},
    {"index_on", emit_index_mode, set_index},
    {"index_set", emit_plain, set_index},
    {"index_mode", emit_index_mode, NULL},
    {"index_off", emit_index_mode, NULL},
};

void translate_control(Translator *translator) {
  for (size_t i = 0; i < sizeof CONTROLS / sizeof *CONTROLS; i++)
    if (!strcmp(CONTROLS[i].operation, translator->instruction.opcode->operation)) {
      CONTROLS[i].emit(translator, CONTROLS[i].run);
      return;
    }
  translator->unsupported = true;
}
