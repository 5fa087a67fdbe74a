// Follows undefined values through registers and LDS, and reports one only when it reaches a
// result: a store to global memory, a global address or a branch. They come from memory that
// nothing has written (the `init` check), and from shuffles that read an inactive lane (`sync`).
//
// A vector register has a bit for each lane, and a scalar register one for each of its bits,
// because scalar registers hold lane masks and a guard must be able to clear a comparison's bad
// lanes.
#include "vgpu/check/watch.h"
#include "vgpu/runtime/util.h"

#include <string.h>
#include <wchar.h>

enum { SPAN_LIMIT = 8192 }; // Bytes. Past this it is quicker to look lane by lane.

// A word of LDS is one of these, or else holds a bad value and is LDS_TAINTED plus its origin.
enum { LDS_UNWRITTEN, LDS_DEFINED, LDS_TAINTED };

typedef struct {
  uint64_t bits;
  uint32_t origin; // The site that made the bad value.
} Taint;

typedef struct {
  Taint vgpr[ISA_VGPRS], sgpr[ISA_SGPRS], scc;
  Taint addressed, stored; // Of the memory instruction under way, whose result may replace them.
  Taint moved;             // Likewise, the data of a cross-lane instruction,
  Taint rest;              // its other sources,
  Taint kept;              // and its destination.
} WaveTaint;

typedef struct Taints {
  uint32_t used; // A bit for each wave that has met a bad value. The others cost nothing.
  WaveTaint waves[WAVE_LIMIT];
  uint32_t lds[LDS_WORDS + 1];
} Taints;

static const Taint clean;

void taint_begin_group(Group *group) {
  if (!group->taints) group->taints = must_allocate(sizeof(Taints));
  Taints *taints = group->taints;
  for (unsigned wave = 0; wave < WAVE_LIMIT; wave++)
    if (taints->used >> wave & 1) memset(&taints->waves[wave], 0, sizeof(WaveTaint));
  taints->used = 0;
  memset(taints->lds, 0, (group->shape->lds_bytes / 4 + 1) * sizeof *taints->lds);
}

static bool is_followed(const Group *group, const ObservedWave *wave) {
  return group->taints->used >> wave->index & 1;
}
static void follow(Group *group, const ObservedWave *wave) {
  group->shape->stepping = group->taints->used |= 1u << wave->index;
}

static Taint join(Taint a, Taint b) {
  return (Taint){a.bits | b.bits, a.bits ? a.origin : b.origin};
}
static Taint only(Taint taint, uint64_t bits) { return (Taint){taint.bits & bits, taint.origin}; }
static Taint spread(Taint taint) { return (Taint){taint.bits ? UINT64_MAX : 0, taint.origin}; }

static Taint scalar_bits(const WaveTaint *state, const IsaOperand *operand) {
  if (operand->file != ISA_SGPR || operand->index >= ISA_SGPRS)
    return operand->file == ISA_SGPR && operand->index == ISA_SCC ? state->scc : clean;
  Taint high = operand->count > 1 ? state->sgpr[operand->index + 1] : clean;
  return join(state->sgpr[operand->index], (Taint){high.bits << 32, high.origin});
}

static uint64_t scalar_value(const ObservedWave *wave, const IsaOperand *operand) {
  if (operand->file != ISA_SGPR || operand->index >= ISA_SGPRS) return operand->value;
  return wave->sgpr[operand->index] |
         (operand->count > 1 ? (uint64_t)wave->sgpr[operand->index + 1] << 32 : 0);
}

// The lanes in which a source is bad.
static Taint lanes_of(const WaveTaint *state, const IsaOperand *operand) {
  if (operand->file != ISA_VGPR)
    return operand->type == ISA_MASK ? scalar_bits(state, operand)
                                     : spread(scalar_bits(state, operand));
  Taint taint = clean;
  for (unsigned i = 0; i < operand->count; i++)
    taint = join(taint, state->vgpr[operand->index + i]);
  return taint;
}

static void set_vector(WaveTaint *state, unsigned index, uint64_t lanes, Taint taint) {
  state->vgpr[index] = join(only(taint, lanes), only(state->vgpr[index], ~lanes));
}

static void set_operand(WaveTaint *state, const IsaOperand *operand, uint64_t lanes, Taint taint) {
  for (unsigned i = 0; i < operand->count; i++) {
    if (operand->file == ISA_VGPR) set_vector(state, operand->index + i, lanes, taint);
    if (operand->file == ISA_SGPR && operand->index + i < ISA_EXEC)
      state->sgpr[operand->index + i] =
          (Taint){(uint32_t)(taint.bits >> 32 * (i % 2)), taint.origin};
  }
}

static void report(Group *group, const ObservedWave *wave, const Site *use, Taint taint,
                   const char *what) {
  if (!taint.bits) return;
  const Site *origin = group->watch->sites->by_id[taint.origin];
  if (origin->form < ISA_LOAD)
    finding_add(group, wave->index, taint.bits, "inactive-lane", origin, use,
                "this shuffle reads an inactive lane, and the value %s", what);
  else
    finding_add(group, wave->index, taint.bits, "uninitialised", origin, use,
                "this reads %s memory that nothing has written, and the value %s",
                origin->segment == ISA_DS     ? "shared"
                : origin->segment == ISA_FLAT ? "shared or global"
                                              : "global",
                what);
}

static void step_scalar(Group *group, const ObservedWave *wave, const IsaInstruction *instruction,
                        const Site *site) {
  WaveTaint *state = &group->taints->waves[wave->index];
  Taint a = scalar_bits(state, &instruction->src[0]), b = scalar_bits(state, &instruction->src[1]),
        result = join(a, b);
  uint64_t x = scalar_value(wave, &instruction->src[0]),
           y = scalar_value(wave, &instruction->src[1]);
  if (site->flow == FLOW_AND_NOT) y = ~y;
  if (site->flow == FLOW_OR) x = ~x, y = ~y;
  if (site->flow == FLOW_AND || site->flow == FLOW_AND_NOT || site->flow == FLOW_OR)
    result = join(only(a, y | b.bits), only(b, x));
  else if (site->flow ==
           FLOW_CHOOSE) // The choice is not visible here, so only what is sure counts.
    result = join(spread(state->scc), only(a, b.bits));
  else if (site->flow != FLOW_MOVE && instruction->dst.count < 2)
    result = spread(result);

  bool writes_exec = instruction->opcode->flags & ISA_WRITES_EXEC;
  if (writes_exec || (instruction->dst.file == ISA_SGPR && instruction->dst.index == ISA_EXEC)) {
    report(group, wave, site, only(result, wave->exec), "decides a branch");
    result = clean;
  }
  set_operand(state, &instruction->dst, 0, result);
  // Few other instructions' SCC is used, so only comparisons make it bad.
  if (instruction->dst.file == ISA_ABSENT || site->flow == FLOW_AND || site->flow == FLOW_AND_NOT)
    state->scc = instruction->dst.file == ISA_ABSENT ? result : clean;
}

static Taint vector_result(const WaveTaint *state, const ObservedWave *wave,
                           const IsaInstruction *instruction, const Site *site) {
  const IsaOperand *sources = instruction->src;
  if (site->flow == FLOW_SELECT) {
    uint64_t second = scalar_value(wave, &sources[2]);
    return join(scalar_bits(state, &sources[2]), join(only(lanes_of(state, &sources[0]), ~second),
                                                      only(lanes_of(state, &sources[1]), second)));
  }
  Taint result = clean;
  for (unsigned i = instruction->dpp.present; i < ISA_SOURCES; i++)
    result = join(result, lanes_of(state, &sources[i]));
  if (site->flow != FLOW_AND || !result.bits) return result;
  // A defined zero masks whatever it is combined with.
  for (unsigned i = 0; i < 2; i++)
    if (sources[i].file == ISA_VGPR)
      EACH_LANE(lane, result.bits & ~state->vgpr[sources[i].index].bits)
  if (!wave->vgpr[sources[i].index][lane]) result.bits &= ~(1ull << lane);
  return result;
}

// Packed f32 and 64-bit moves treat the two registers of a pair apart.
static void step_pair(WaveTaint *state, const ObservedWave *wave,
                      const IsaInstruction *instruction) {
  Taint halves[2] = {clean, clean};
  for (unsigned i = 0; i < 3; i++) {
    const IsaOperand *source = &instruction->src[i];
    for (unsigned half = 0; half < 2 && source->file == ISA_VGPR; half++) {
      IsaPart part = half ? source->part_high : source->part;
      if (instruction->opcode->flags & ISA_PICKS_DWORDS && i != half) continue;
      if (instruction->opcode->flags & ISA_PICKS_DWORDS) part = source->part;
      halves[half] =
          join(halves[half],
               state->vgpr[source->index + (part == ISA_WHOLE ? half : part == ISA_HALF1)]);
    }
  }
  for (unsigned half = 0; half < 2; half++)
    set_vector(state, instruction->dst.index + half, wave->exec, halves[half]);
}

static void step_vector(Group *group, const ObservedWave *wave, const IsaInstruction *instruction,
                        const Site *site) {
  WaveTaint *state = &group->taints->waves[wave->index];
  const IsaOperand *destination = &instruction->dst;
  bool by_halves = site->form == ISA_PACKED || site->flow == FLOW_MOVE ||
                   instruction->opcode->flags & ISA_PICKS_DWORDS;
  if (destination->file == ISA_VGPR && destination->count == 2 && by_halves &&
      !instruction->dpp.present)
    return step_pair(state, wave, instruction);
  // Spills to lanes and matrix products mix lanes in ways that are not followed.
  bool followed = site->flow != FLOW_LANE_ACCESS && site->form != ISA_MATRIX;
  Taint result = followed ? vector_result(state, wave, instruction, site) : clean;
  state->moved = lanes_of(
      state,
      &instruction
           ->src[instruction->segment == ISA_DS && instruction->src[ISA_DATA].file ? ISA_DATA : 0]);
  state->rest = site->form == ISA_CROSS_LANE ? clean : result;
  state->kept = lanes_of(state, destination);
  if (instruction->opcode->flags & ISA_WRITES_EXEC)
    report(group, wave, site, only(result, wave->exec), "decides a branch");
  set_operand(state, destination, followed ? wave->exec : UINT64_MAX, result);
  set_operand(state, &instruction->mask_dst, 0, only(result, wave->exec));
}

// The lanes in which every register of the operand is bad. A structure's padding is not.
static Taint wholly(const WaveTaint *state, const IsaOperand *operand) {
  if (operand->file != ISA_VGPR) return clean;
  Taint taint = state->vgpr[operand->index];
  for (unsigned i = 1; i < operand->count; i++) taint.bits &= state->vgpr[operand->index + i].bits;
  return taint;
}

void taint_step(Group *group, const ObservedWave *wave, const IsaInstruction *instruction) {
  if (!is_followed(group, wave) || instruction->opcode->form == ISA_NOP) return;
  WaveTaint *state = &group->taints->waves[wave->index];
  const Site *site = site_at(group->watch->sites, wave, instruction);
  if (site->form >= ISA_LOAD) {
    state->addressed = join(lanes_of(state, &instruction->src[ISA_ADDRESS]),
                            lanes_of(state, &instruction->src[ISA_BASE]));
    state->stored = wholly(state, &instruction->src[ISA_DATA]);
    set_operand(state, &instruction->dst, wave->exec, clean);
  } else if (site->flow == FLOW_BRANCH_SCC || site->flow == FLOW_BRANCH_VCC) {
    Taint condition =
        site->flow == FLOW_BRANCH_SCC
            ? spread(state->scc)
            : scalar_bits(state, &(IsaOperand){.file = ISA_SGPR, .index = ISA_VCC, .count = 2});
    report(group, wave, site, only(condition, wave->exec), "decides a branch");
  } else if (site->form == ISA_SALU) {
    step_scalar(group, wave, instruction, site);
  } else if (site->flow != FLOW_NONE) {
    step_vector(group, wave, instruction, site);
  }
}

void taint_exchange(Group *group, const ObservedWave *wave, const IsaInstruction *instruction,
                    const ObservedExchange *exchange) {
  Taints *taints = group->taints;
  if (instruction->dst.file != ISA_VGPR) return;
  WaveTaint *state = &taints->waves[wave->index];
  const Site *site = site_at(group->watch->sites, wave, instruction);
  Taint moved = {0, state->moved.origin}, inactive = {0, site->id};
  uint64_t unwritten = wave->exec & ~exchange->lanes;
  EACH_LANE(lane, exchange->lanes) {
    int8_t source = exchange->source[lane];
    if (source >= 0 && wave->exec >> source & 1)
      moved.bits |= (state->moved.bits >> source & 1) << lane;
    else if (source >= 0 && group->watch->checks & VGPU_CHECK_SYNC && !site->in_lockstep)
      inactive.bits |= 1ull << lane;
    else if (instruction->dpp.present && !instruction->dpp.zero_fill)
      unwritten |= 1ull << lane;
  }
  Taint result = join(only(join(moved, state->rest), ~unwritten),
                      join(inactive, only(state->kept, unwritten)));
  if (result.bits) follow(group, wave);
  set_operand(state, &instruction->dst, wave->exec, result);
}

static void load_taint(const Touch *event, unsigned word, Taint taint) {
  const IsaOperand *destination =
      event->access->form == ISA_LOAD ? &event->access->data : &event->instruction->dst;
  WaveTaint *state = &event->group->taints->waves[event->wave->index];
  if (!taint.bits || word >= destination->count) return;
  follow(event->group, event->wave);
  if (destination->file == ISA_VGPR)
    state->vgpr[destination->index + word] = join(taint, state->vgpr[destination->index + word]);
  else if (destination->index + word < ISA_EXEC)
    state->sgpr[destination->index + word] = (Taint){UINT32_MAX, taint.origin};
}

static void access_lds(const Touch *event, unsigned word) {
  Taints *taints = event->group->taints;
  const ObservedAccess *access = event->access;
  uint32_t *lds = taints->lds + word, own = LDS_TAINTED + event->site->id;
  // Libraries read past the end of their own shared storage, and discard the value by arithmetic.
  bool checks = event->group->watch->checks & VGPU_CHECK_INIT && !event->site->in_library;
  if (access->form == ISA_STORE || !strncmp(event->instruction->opcode->operation, "swap", 4)) {
    Taint data = access->data.file == ISA_VGPR
                     ? taints->waves[event->wave->index].vgpr[access->data.index + word]
                     : clean;
    // A narrow store may leave good bytes in the word.
    if (access->bytes < 4) data = clean;
    EACH_LANE(lane, event->lanes)
    lds[access->address[lane] / 4] =
        data.bits >> lane & 1 ? LDS_TAINTED + data.origin : LDS_DEFINED;
    return;
  }
  Taint loaded = clean;
  EACH_LANE(lane, event->lanes) {
    uint32_t *state = &lds[access->address[lane] / 4];
    if (*state == LDS_DEFINED || (*state == LDS_UNWRITTEN && !checks)) continue;
    loaded =
        (Taint){loaded.bits | 1ull << lane, (*state == LDS_UNWRITTEN ? own : *state) - LDS_TAINTED};
    if (access->form == ISA_ATOMIC && *state == LDS_UNWRITTEN) *state = own;
  }
  load_taint(event, word, loaded);
}

static void access_global(const Touch *event, unsigned word) {
  const ObservedAccess *access = event->access;
  const Shadow *shadow = event->shadow;
  Taint loaded = {0, event->site->id};
  bool overwrites =
      access->form == ISA_STORE || !strncmp(event->instruction->opcode->operation, "swap", 4);
  EACH_LANE(lane, event->lanes) {
    uint64_t address = access->address[lane] + 4 * word;
    if (address >= shadow->end) continue;
    uint8_t *defined = &shadow->defined[(address - shadow->start) / 4];
    if (*defined) continue;
    if (access->form != ISA_LOAD) *defined = 1;
    if (!overwrites) loaded.bits |= 1ull << lane;
  }
  if (access->form == ISA_ATOMIC)
    report(event->group, event->wave, NULL, loaded, "is updated in place");
  else
    load_taint(event, word, loaded);
}

// Whether every word from the access's lowest address to its highest holds a good value.
static bool span_is_defined(const Touch *event) {
  const Footprint *footprint = &event->footprint;
  const Shadow *shadow = event->shadow;
  if (event->lanes != event->access->lanes || footprint->high - footprint->low > SPAN_LIMIT)
    return false;
  size_t after_first = (footprint->high - 1) / 4 - footprint->low / 4;
  if (shadow)
    return footprint->high <= shadow->end &&
           !memchr(shadow->defined + (footprint->low - shadow->start) / 4, 0, after_first + 1);
  const uint32_t *words = event->group->taints->lds + footprint->low / 4;
  return *words == LDS_DEFINED && !memcmp(words, words + 1, after_first * sizeof *words);
}

static void define_runs(const Touch *event) {
  const Shadow *shadow = event->shadow;
  for (uint64_t lanes = event->lanes; lanes;) {
    Run run = footprint_take_run(&event->footprint, &lanes);
    uint64_t from = event->access->address[run.lane] - (shadow ? shadow->start : 0);
    size_t words = (from + run.count * event->access->bytes + 3) / 4 - from / 4;
    if (shadow)
      memset(shadow->defined + from / 4, 1, words);
    else
      wmemset((wchar_t *)event->group->taints->lds + from / 4, LDS_DEFINED, words);
  }
}

void taint_access(const Touch *event) {
  const WaveTaint *state = &event->group->taints->waves[event->wave->index];
  const Shadow *shadow = event->shadow;
  if (shadow && is_followed(event->group, event->wave)) {
    report(event->group, event->wave, event->site, only(state->addressed, event->lanes),
           "becomes an address");
    if (event->access->form != ISA_LOAD)
      report(event->group, event->wave, event->site, only(state->stored, event->lanes),
             "is stored");
  }
  if (shadow && (shadow->all_defined || !shadow->defined)) return;
  bool stores = event->access->form == ISA_STORE,
       may_spread =
           !shadow && event->access->form != ISA_LOAD && is_followed(event->group, event->wave);
  if (!may_spread && span_is_defined(event)) return;
  if (!may_spread && stores) return define_runs(event);
  for (unsigned word = 0; word < (event->access->bytes + 3) / 4; word++)
    (shadow ? access_global : access_lds)(event, word);
}
