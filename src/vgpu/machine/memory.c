// Runs any memory instruction, one lane at a time. As on hardware, LDS outside the workgroup's
// share reads as zero and drops writes, and so does a buffer past its end. Anything else that is
// out of range faults.
#include "vgpu/machine/memory.h"

#include "base/wide.h"

#include <emmintrin.h>
#include <inttypes.h>

enum { MAX_DWORDS = 16 };

static const Row ZEROS;

static uint64_t read_u64(const Wave *wave, const IsaOperand *operand, unsigned lane) {
  if (operand->file != ISA_VGPR)
    return (uint64_t)wave_read(wave, operand, 1, lane) << 32 | wave_read(wave, operand, 0, lane);
  const Row *rows = &wave->vgpr[operand->index];
  return (operand->count > 1 ? (uint64_t)rows[1][lane] << 32 : 0) | rows[0][lane];
}

static unsigned datum_bytes(const IsaInstruction *instruction) {
  return isa_type_bytes(instruction->opcode->types[0]);
}

// Section 9.1.5 of AMD's CDNA3 manual.
static void buffer_addresses(const Wave *wave, const IsaInstruction *instruction,
                             LaneAddresses *out) {
  const uint32_t *resource = &wave->sgpr[instruction->src[ISA_BASE].index];
  uint64_t base = load_u64(resource) & 0xffffffffffff;
  uint32_t stride = resource[1] >> 16 & 0x3fff, records = resource[2];
  uint32_t index_stride = 8u << (resource[3] >> 21 & 3);
  bool swizzled = resource[1] >> 31, adds_lane = resource[3] >> 23 & 1;
  uint32_t scalar_offset = wave_read(wave, &instruction->src[ISA_OFFSET], 0, 0);
  uint32_t immediate = instruction->immediate;
  // A scalar access has no other offset, and this one is checked.
  if (instruction->segment == ISA_SMEM) immediate += scalar_offset, scalar_offset = 0;
  if (adds_lane) stride |= (resource[3] >> 15 & 15) << 14;
  FOR_EACH_LANE(lane, out->lanes) {
    uint64_t vector = read_u64(wave, &instruction->src[ISA_ADDRESS], lane);
    uint64_t index = (instruction->indexed ? (uint32_t)vector : 0) + (adds_lane ? lane : 0);
    uint32_t offset = immediate + (uint32_t)(instruction->indexed ? vector >> 32 : vector);
    out->address[lane] = base + scalar_offset;
    if (swizzled)
      out->address[lane] += (index / index_stride * stride + (offset & ~3u)) * index_stride +
                            index % index_stride * 4 + offset % 4;
    else
      out->address[lane] += index * stride + offset;
    if (adds_lane && !instruction->indexed) continue;
    if (instruction->indexed && stride) {
      if (index >= records) out->bytes[lane] = 0;
    } else if (offset >= records) {
      out->bytes[lane] = 0;
    } else if (records - offset < out->bytes[lane] && out->bytes[lane] > 4) {
      uint32_t dwords = (records - offset + 3) / 4;
      out->bytes[lane] = instruction->opcode->form == ISA_ATOMIC ? 0 : 4 * dwords;
    }
    if (!out->bytes[lane]) out->space_lanes[SPACE_GLOBAL] &= ~(1ull << lane);
  }
}

// It has no branch, so that it is vectorised within its caller.
__attribute__((always_inline)) static inline void sort_flat_lanes(LaneAddresses *out) {
  uint64_t shared = 0, private = 0;
  for (uint64_t lane = 0; lane < MACHINE_LANES; lane++) {
    uint64_t aperture = out->address[lane] >> 32;
    uint64_t is_shared = aperture == SHARED_APERTURE, is_private = aperture == PRIVATE_APERTURE;
    shared |= is_shared << lane;
    private |= is_private << lane;
    out->address[lane] &= UINT32_MAX | ((is_shared | is_private) - 1);
  }
  out->space_lanes[SPACE_LDS] = out->lanes & shared;
  out->space_lanes[SPACE_SCRATCH] = out->lanes & private;
  out->space_lanes[SPACE_GLOBAL] = out->lanes & ~(shared | private);
}

WIDE_VECTORS void memory_addresses(const Wave *wave, const IsaInstruction *instruction, bool second,
                                   LaneAddresses *restrict out) {
  IsaSegment segment = instruction->segment;
  MemorySpace space = segment == ISA_DS        ? SPACE_LDS
                      : segment == ISA_SCRATCH ? SPACE_SCRATCH
                                               : SPACE_GLOBAL;
  out->lanes = segment == ISA_SMEM ? 1 : wave_exec(wave);
  memset(out->space_lanes, 0, sizeof out->space_lanes);
  out->space_lanes[space] = out->lanes;
  memset(out->bytes, (int)datum_bytes(instruction), sizeof out->bytes);
  if (instruction->src[ISA_BASE].type == ISA_B128) {
    buffer_addresses(wave, instruction, out);
    return;
  }
  const IsaOperand *vector = &instruction->src[ISA_ADDRESS];
  uint64_t base = read_u64(wave, &instruction->src[ISA_BASE], 0) +
                  read_u64(wave, &instruction->src[ISA_OFFSET], 0) +
                  (second ? instruction->immediate2 : instruction->immediate);
  uint64_t kept = space != SPACE_GLOBAL ? UINT32_MAX : segment == ISA_SMEM ? ~3ull : UINT64_MAX;
  const uint32_t *low = vector->count > 0 ? wave->vgpr[vector->index] : ZEROS;
  const uint32_t *high = vector->count > 1 ? wave->vgpr[vector->index + 1] : ZEROS;
  if (segment == ISA_SMEM) {
    out->address[0] = base & kept;
    return;
  }
  for (int lane = 0; lane < MACHINE_LANES; lane++)
    out->address[lane] = (base + ((uint64_t)high[lane] << 32 | low[lane])) & kept;
  if (instruction->opcode->flags & ISA_LANE_ADDRESS)
    for (int lane = 0; lane < MACHINE_LANES; lane++)
      out->address[lane] += (wave->sgpr[ISA_M0] & 0xffff) + 4 * lane;
  if (segment == ISA_FLAT) sort_flat_lanes(out);
}

uint32_t memory_lds_destination(const Wave *wave, const IsaInstruction *instruction,
                                unsigned lane) {
  return (wave->sgpr[ISA_M0] & 0x3fffc) + instruction->immediate + 4 * lane;
}

bool memory_find_range(Core *core, unsigned slot, uint64_t address) {
  for (int i = 0; i < CORE_RECENT_RANGES; i++) {
    if (!span_holds(core->recent[i].quiet, address)) continue;
    core->slots[slot].known = core->recent[i];
    return true;
  }
  const MachineHost *host = &core->dispatch->host;
  const MachineObserver *observer = core->dispatch->observer;
  MachineRange range = core->packet;
  if (address - range.start >= range.end - range.start &&
      !host->find_range(host->context, address, &range))
    return false;
  KnownRange known = {range, {range.start, range.end}};
  if (core->reports_strays) observer->find_quiet(observer->context, address, &known.quiet);
  core->slots[slot].known = core->recent[core->ranges_found++ % CORE_RECENT_RANGES] = known;
  return true;
}

// One lane's part in an instruction.
typedef struct {
  Wave *wave;
  const Op *op;
  unsigned lane;
  MemorySpace space;
  uint64_t address;
  unsigned bytes;
} LaneAccess;

__attribute__((cold)) static bool fail(const LaneAccess *access, const char *reason) {
  static const char *const VERBS[] = {
      [ISA_LOAD] = "reads", [ISA_STORE] = "writes", [ISA_ATOMIC] = "updates"};
  const IsaInstruction *instruction = access->op->instruction;
  Wave *wave = access->wave;
  int lane = instruction->segment == ISA_SMEM ? first_lane(wave_exec(wave)) : (int)access->lane;
  wave_fault(wave, MACHINE_FAULT_MEMORY, access->op->pc, lane,
             "%s %s %u byte%s at %s0x%" PRIx64 ", %s", isa_name(instruction).text,
             VERBS[instruction->opcode->form], access->bytes, access->bytes == 1 ? "" : "s",
             access->space == SPACE_SCRATCH ? "scratch offset " : "", access->address, reason);
  wave->core->fault.address = access->address;
  return false;
}

static inline bool check_global(const LaneAccess *access, bool writes) {
  const MachineRange *range =
      memory_range(access->wave->core, access->op->slot, access->address, access->bytes);
  if (!range) return fail(access, "outside every allocation");
  return !(writes && range->read_only) || fail(access, "which is read-only");
}

// Other threads may be looking, and programs count on 8 and 16 bytes moving at once.
static void copy_whole(void *to, const void *from, unsigned bytes) {
  switch (bytes) {
  case 4: memcpy(to, from, 4); break;
  case 8: memcpy(to, from, 8); break;
  case 16: _mm_storeu_si128(to, _mm_loadu_si128(from)); break;
  default: memcpy(to, from, bytes);
  }
}

static bool transfer_global(const LaneAccess *access, void *data, bool writes) {
  if (!check_global(access, writes)) return false;
  Core *core = access->wave->core;
  void *memory = (void *)access->address;
  if (writes)
    core->activity.changes += !core->watch_stores || memcmp(memory, data, access->bytes) != 0;
  copy_whole(writes ? memory : data, writes ? data : memory, access->bytes);
  return true;
}

static void transfer_lds(const LaneAccess *access, void *data, bool writes) {
  if (access->address + access->bytes > access->wave->lds_bytes) return;
  char *memory = access->wave->lds + access->address;
  copy_whole(writes ? memory : data, writes ? data : memory, access->bytes);
}

static bool transfer_scratch(const LaneAccess *access, char *data, bool writes) {
  if (access->address + access->bytes > access->wave->scratch_bytes)
    return fail(access, "outside the thread's stack");
  for (unsigned i = 0; i < access->bytes; i++) {
    uint64_t offset = access->address + i;
    char *memory = (char *)&access->wave->scratch[offset / 4][access->lane] + offset % 4;
    *(writes ? memory : data + i) = writes ? data[i] : *memory;
  }
  return true;
}

// A read that is dropped leaves `data` alone.
static bool transfer(const LaneAccess *access, void *data, bool writes) {
  if (access->bytes == 0) return true;
  if (access->space == SPACE_GLOBAL) return transfer_global(access, data, writes);
  if (access->space == SPACE_SCRATCH) return transfer_scratch(access, data, writes);
  transfer_lds(access, data, writes);
  return true;
}

IsaOperand memory_data(const IsaInstruction *instruction, IsaForm direction, bool second) {
  if (direction != ISA_LOAD) return instruction->src[second ? ISA_DATA2 : ISA_DATA];
  IsaOperand data = instruction->dst;
  if (instruction->opcode->flags & ISA_TWO_ADDRESSES) data.count /= 2;
  if (second) data.index += data.count;
  return data;
}

// A scalar register is a row of one lane.
static uint32_t *register_lanes(Wave *wave, const IsaOperand *operand, unsigned dword) {
  unsigned index = operand->index + dword;
  return operand->file == ISA_SGPR ? &wave->sgpr[index] : wave->vgpr[index];
}

// MI300 has ECC on its registers, with which a 16-bit load clears the other half.
static uint32_t place_narrow_datum(uint32_t datum, const IsaOpcode *opcode) {
  if (opcode->types[0] == ISA_I8) datum = (uint32_t)(int8_t)datum;
  if (opcode->types[0] == ISA_I16) datum = (uint32_t)(int16_t)datum;
  if (opcode->flags & ISA_HIGH_HALF) return datum << 16;
  return opcode->flags & ISA_LOW_HALF ? datum & 0xffff : datum;
}

static bool load_lane(const LaneAccess *access, bool second) {
  const IsaInstruction *instruction = access->op->instruction;
  uint32_t data[MAX_DWORDS] = {0};
  if (!transfer(access, data, false)) return false;
  data[0] = place_narrow_datum(data[0], instruction->opcode);
  IsaOperand result = memory_data(instruction, ISA_LOAD, second);
  for (unsigned i = 0; i < result.count; i++)
    register_lanes(access->wave, &result, i)[access->lane] = data[i];
  if (instruction->to_lds) {
    LaneAccess store = *access;
    store.address = memory_lds_destination(access->wave, instruction, access->lane);
    store.bytes = 4;
    transfer_lds(&store, data, true);
  }
  return true;
}

static bool store_lane(const LaneAccess *access, bool second) {
  const IsaInstruction *instruction = access->op->instruction;
  IsaOperand source = memory_data(instruction, ISA_STORE, second);
  uint32_t data[MAX_DWORDS] = {0};
  for (unsigned i = 0; i < source.count; i++)
    data[i] = register_lanes(access->wave, &source, i)[access->lane];
  if (instruction->opcode->flags & ISA_HIGH_HALF) data[0] >>= 16;
  return transfer(access, data, true);
}

// The operands of an atomic, which are read before any result is written, and its results.
typedef struct {
  const uint64_t *data, *data2;
  uint64_t *old;
} AtomicValues;

static uint64_t apply_in_turn(const Op *op, uint64_t value, uint64_t lanes, AtomicValues *values) {
  FOR_EACH_LANE(lane, lanes) {
    values->old[lane] = value;
    value = atomic_operations[op->variant].apply(value, values->data[lane], values->data2[lane]);
  }
  return value;
}

// All of `lanes` have the access's address, and take their turns within one host atomic.
static bool update_global(const LaneAccess *access, uint64_t lanes, AtomicValues *values) {
  if (access->address % access->bytes) return fail(access, "which is misaligned");
  if (!check_global(access, true)) return false;
  _Atomic uint64_t *wide = (_Atomic uint64_t *)access->address;
  _Atomic uint32_t *narrow = (_Atomic uint32_t *)access->address;
  for (;;) {
    uint64_t old = access->bytes == 8 ? *wide : *narrow;
    uint64_t new = apply_in_turn(access->op, old, lanes, values);
    if (new == old) return true;
    if (access->bytes == 8 ? atomic_compare_exchange_weak(wide, &old, new)
                           : atomic_compare_exchange_weak(narrow, &(uint32_t){old}, new))
      break;
  }
  access->wave->core->activity.changes++;
  return true;
}

static bool update(const LaneAccess *access, uint64_t lanes, AtomicValues *values) {
  if (access->space == SPACE_GLOBAL && access->bytes) return update_global(access, lanes, values);
  uint64_t value = 0;
  if (!transfer(access, &value, false)) return false;
  value = apply_in_turn(access->op, value, lanes, values);
  return transfer(access, &value, true);
}

static LaneAccess lane_access(Wave *wave, const Op *op, const LaneAddresses *addresses,
                              unsigned lane) {
  MemorySpace space = addresses->space_lanes[SPACE_LDS] >> lane & 1       ? SPACE_LDS
                      : addresses->space_lanes[SPACE_SCRATCH] >> lane & 1 ? SPACE_SCRATCH
                                                                          : SPACE_GLOBAL;
  return (LaneAccess){wave, op, lane, space, addresses->address[lane], addresses->bytes[lane]};
}

// The first of `lanes`, and those straight after it that share its global address.
static uint64_t leading_run(const LaneAddresses *addresses, uint64_t lanes) {
  uint64_t run = lanes & -lanes, global = addresses->space_lanes[SPACE_GLOBAL];
  if (!(run & global)) return run;
  FOR_EACH_LANE(lane, lanes & global) {
    if (addresses->address[lane] != addresses->address[first_lane(lanes)]) break;
    run |= 1ull << lane;
  }
  return run;
}

// A wave that comes back to the address that it last looked at is waiting for it to change.
static void note_poll(Wave *wave, const Op *op, const LaneAddresses *addresses) {
  Core *core = wave->core;
  int lane = first_lane(addresses->lanes);
  uint64_t address = addresses->address[lane];
  if (!addresses->lanes) return;
  // Waves that meet at a barrier on each turn take the slot from each other.
  bool returns = core->slots[op->slot].polled == address || wave->polled == address;
  core->slots[op->slot].polled = wave->polled = address;
  if (!returns) return;
  if (addresses->space_lanes[SPACE_GLOBAL] >> lane & 1) {
    const MachineRange *range = memory_range(core, op->slot, address, 1);
    core->activity.host_polls += range && range->host_visible;
    wave_wait(wave, op->pc, &core->activity.polls);
  } else {
    wave_wait(wave, op->pc, &core->activity.naps);
  }
}

const Op *memory_note_poll(Wave *wave, const Op *op) {
  LaneAddresses addresses;
  memory_addresses(wave, op->instruction, false, &addresses);
  note_poll(wave, op, &addresses);
  return op_next(wave, op);
}

static void read_lanes(uint64_t *to, const Wave *wave, const IsaOperand *operand) {
  if (operand->file != ISA_VGPR) {
    uint64_t value = read_u64(wave, operand, 0);
    for (int lane = 0; lane < MACHINE_LANES; lane++) to[lane] = value;
    return;
  }
  const uint32_t *low = wave->vgpr[operand->index];
  const uint32_t *high = operand->count > 1 ? wave->vgpr[operand->index + 1] : ZEROS;
  for (int lane = 0; lane < MACHINE_LANES; lane++)
    to[lane] = (uint64_t)high[lane] << 32 | low[lane];
}

static bool run_atomic(Wave *wave, const Op *op, const LaneAddresses *addresses, int halves) {
  const IsaInstruction *instruction = op->instruction;
  uint64_t operands[2][MACHINE_LANES], old[MACHINE_LANES], changes = wave->core->activity.changes;
  for (int i = 0; i < 2; i++) read_lanes(operands[i], wave, &instruction->src[ISA_DATA + i]);
  for (int half = 0; half < halves; half++) {
    AtomicValues values = {operands[half], operands[!half], old};
    for (uint64_t left = addresses->lanes, run; left; left &= ~run) {
      LaneAccess access = lane_access(wave, op, &addresses[half], first_lane(left));
      run = leading_run(&addresses[half], left);
      if (!update(&access, run, &values)) return false;
    }
    IsaOperand result = memory_data(instruction, ISA_LOAD, half);
    for (unsigned dword = 0; dword < result.count; dword++) {
      uint32_t *lanes = register_lanes(wave, &result, dword);
      FOR_EACH_LANE(lane, addresses->lanes) lanes[lane] = (uint32_t)(old[lane] >> 32 * dword);
    }
  }
  if (changes == wave->core->activity.changes && instruction->dst.file != ISA_ABSENT)
    note_poll(wave, op, addresses);
  return true;
}

static bool run_by_lanes(Wave *wave, const Op *op) {
  const IsaOpcode *opcode = op->instruction->opcode;
  int halves = opcode->flags & ISA_TWO_ADDRESSES ? 2 : 1;
  LaneAddresses addresses[2];
  memory_addresses(wave, op->instruction, false, &addresses[0]);
  if (halves == 2) memory_addresses(wave, op->instruction, true, &addresses[1]);
  if (opcode->form == ISA_ATOMIC) return run_atomic(wave, op, addresses, halves);
  for (int half = 0; half < halves; half++)
    FOR_EACH_LANE(lane, addresses[half].lanes) {
      LaneAccess access = lane_access(wave, op, &addresses[half], lane);
      if (!(opcode->form == ISA_LOAD ? load_lane : store_lane)(&access, half)) return false;
    }
  return true;
}

const Op *memory_by_lanes(Wave *wave, const Op *op) {
  if (wave->core->reports_strays) observe_accesses(wave, op);
  return run_by_lanes(wave, op) ? op_next(wave, op) : NULL;
}
