// The ops that tell an observer what the next instruction is about to do. They work that out from
// the decoded instruction, so the ops that then do it are the same as in a plain run.
#include "vgpu/machine/memory.h"
#include "vgpu/machine/translate.h"

static const MachineObserver *begin_event(Wave *wave, const Op *op) {
  wave->view.pc = op->pc;
  wave->view.exec = wave_exec(wave);
  return wave->core->dispatch->observer;
}

// Baseline x86-64 has no instruction for this, and a call would give every step a stack frame.
static unsigned lane_count(uint64_t lanes) {
  lanes -= lanes >> 1 & 0x5555555555555555;
  lanes = (lanes & 0x3333333333333333) + (lanes >> 2 & 0x3333333333333333);
  return ((lanes + (lanes >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

static bool is_stepping(const Wave *wave) {
  return wave->view.group->stepping >> wave->view.index & 1;
}

__attribute__((noinline)) static const Op *report_step(Wave *wave, const Op *op) {
  const MachineObserver *observer = begin_event(wave, op);
  if (observer->step && !observer->step(observer->context, &wave->view, op->instruction))
    return wave_fault(wave, MACHINE_FAULT_STOPPED, op->pc, first_lane(wave->view.exec),
                      "the observer stopped the kernel");
  return op_next(wave, op);
}

static const Op *observe_step(Wave *wave, const Op *op) {
  const ObservedGroup *group = wave->view.group;
  if (group->tallies) {
    ObservedTally *tally = &group->tallies[(op->pc - group->code) / 4];
    uint64_t lanes = wave_exec(wave);
    tally->lanes += lanes == ALL_LANES ? MACHINE_LANES : lane_count(lanes);
    if (!tally->runs++) return report_step(wave, op);
  }
  bool wanted = is_stepping(wave) || wave->core->dispatch->observer->step_forms >> op->variant & 1;
  return wanted ? report_step(wave, op) : op_next(wave, op);
}

static void report_accesses(Wave *wave, const MachineObserver *observer,
                            const IsaInstruction *instruction, bool second) {
  LaneAddresses addresses;
  memory_addresses(wave, instruction, second, &addresses);
  ObservedAccess access = {.form = instruction->opcode->form,
                           .bytes = isa_type_bytes(instruction->opcode->types[0]),
                           .address = addresses.address,
                           .data = memory_data(instruction, instruction->opcode->form, second)};
  for (access.space = SPACE_GLOBAL; access.space <= SPACE_SCRATCH; access.space++)
    if ((access.lanes = addresses.space_lanes[access.space]))
      observer->access(observer->context, &wave->view, instruction, &access);
  if (!instruction->to_lds || !addresses.lanes) return;
  FOR_EACH_LANE(lane, addresses.lanes)
    addresses.address[lane] = memory_lds_destination(wave, instruction, lane);
  access = (ObservedAccess){SPACE_LDS, ISA_STORE, 4, addresses.lanes, addresses.address, {0}};
  observer->access(observer->context, &wave->view, instruction, &access);
}

void observe_accesses(Wave *wave, const Op *op) {
  const MachineObserver *observer = begin_event(wave, op);
  int halves = op->instruction->opcode->flags & ISA_TWO_ADDRESSES ? 2 : 1;
  for (int half = 0; observer->access && half < halves; half++)
    report_accesses(wave, observer, op->instruction, half);
}

void observe_lds_access(Wave *wave, const Op *op, const uint32_t *offsets, uint64_t lanes) {
  const MachineObserver *observer = begin_event(wave, op);
  uint64_t address[MACHINE_LANES];
  for (int lane = 0; lane < MACHINE_LANES; lane++)
    address[lane] = (uint32_t)(offsets[lane] + op->immediate);
  ObservedAccess access = {SPACE_LDS, op->instruction->opcode->form, op->bytes, lanes, address,
                           {0}};
  if (observer->access) observer->access(observer->context, &wave->view, op->instruction, &access);
}

static const Op *observe_access(Wave *wave, const Op *op) {
  observe_accesses(wave, op);
  return op_next(wave, op);
}

typedef enum { DPP, SWIZZLE, PULL, PUSH, READ_LANE, READ_FIRST_LANE, NO_EXCHANGE } ExchangeKind;

static ExchangeKind exchange_kind(const IsaInstruction *instruction) {
  static const char *const OPERATIONS[] = {[SWIZZLE] = "swizzle",
                                           [PULL] = "bpermute",
                                           [PUSH] = "permute",
                                           [READ_LANE] = "readlane",
                                           [READ_FIRST_LANE] = "readfirstlane"};
  if (instruction->dpp.present) return DPP;
  ExchangeKind kind = SWIZZLE;
  while (kind < NO_EXCHANGE && strcmp(OPERATIONS[kind], instruction->opcode->operation) != 0)
    kind++;
  return kind;
}

static int addressed_lane(const Wave *wave, const IsaInstruction *instruction, unsigned lane) {
  uint32_t address = wave->vgpr[instruction->src[ISA_ADDRESS].index][lane] + instruction->immediate;
  return (int)(address / 4 % MACHINE_LANES);
}

static int source_lane(const Wave *wave, const Op *op, int lane) {
  const IsaInstruction *instruction = op->instruction;
  switch (op->variant) {
  case DPP: return isa_dpp_source(instruction->dpp.control, lane);
  case SWIZZLE: return isa_swizzle_source(instruction->immediate, lane);
  case PULL: return addressed_lane(wave, instruction, lane);
  case READ_LANE: return (int)(wave_read(wave, &instruction->src[1], 0, 0) % MACHINE_LANES);
  case READ_FIRST_LANE: return first_lane(wave_exec(wave));
  default: return -1;
  }
}

static const Op *observe_exchange(Wave *wave, const Op *op) {
  const MachineObserver *observer = begin_event(wave, op);
  const IsaInstruction *instruction = op->instruction;
  bool skipped =
      observer->skips_full_exchanges && wave_exec(wave) == ALL_LANES && !is_stepping(wave);
  if (!observer->exchange || skipped) return op_next(wave, op);
  ObservedExchange exchange = {.lanes = instruction->dst.file == ISA_SGPR ? 1 : wave_exec(wave)};
  if (op->variant == DPP) exchange.lanes &= isa_dpp_enabled(&instruction->dpp);
  memset(exchange.source, -1, sizeof exchange.source);
  FOR_EACH_LANE(lane, exchange.lanes) {
    if (op->variant == PUSH)
      exchange.source[addressed_lane(wave, instruction, lane)] = (int8_t)lane;
    else
      exchange.source[lane] = (int8_t)source_lane(wave, op, (int)lane);
  }
  observer->exchange(observer->context, &wave->view, instruction, &exchange);
  return op_next(wave, op);
}

void translate_observation(Translator *translator) {
  IsaForm form = translator->instruction.opcode->form;

  emit_with_instruction(translator, observe_step)->variant = form;
  if (form == ISA_LOAD || form == ISA_STORE || form == ISA_ATOMIC)
    emit_with_instruction(translator, observe_access);
  ExchangeKind kind = exchange_kind(&translator->instruction);
  if (kind != NO_EXCHANGE) emit_with_instruction(translator, observe_exchange)->variant = kind;
}
