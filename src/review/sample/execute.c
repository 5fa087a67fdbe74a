// Executes all the threads of a block in step, with no memory behind them.
//
// A load gives a stand-in and marks it as in doubt. A branch on such a value goes both ways, each
// with a share of the weight. A long loop is cut short: once its test has closed in by equal steps,
// one more iteration stands for all that remain. So the work is bounded whatever the launch does.
#include "review/sample/program.h"

#include <math.h>
#include <string.h>

enum {
  LANES = 32,
  MAX_WARPS = 32,
  FULL_ITERATIONS = 32,   // A loop runs this often before it is cut short,
  HURRIED_ITERATIONS = 3, // or this often once the work has passed HURRIED_WORK.
  DATA_ITERATIONS = 4,    // For a loop that only data ends.
  HURRIED_WORK = 3000000, // In operations of one thread.
  MAX_WORK = 60000000,
};

typedef struct {
  uint32_t warps[MAX_WARPS];
  double chance; // That a real run takes this path.
} Threads;

typedef struct {
  Program program;
  Recorder *recorder;
  unsigned warp_count;
  Threads everyone;
  Threads *waiting; // At each block. None if the chance is 0.
  unsigned earliest;
  double weight;
  uint64_t work;
} Executor;

#define EACH_WARP(warp, executor, threads)                                                         \
  for (unsigned warp = 0; warp < (executor)->warp_count; warp++)                                   \
    if ((threads)->warps[warp])
#define EACH_THREAD(thread, warp, threads)                                                         \
  for (unsigned rest = (threads)->warps[warp], thread;                                             \
       rest && (thread = (warp) * LANES + __builtin_ctz(rest), true); rest &= rest - 1)

static Register *register_at(const Executor *executor, unsigned number) {
  return &g_array_index(executor->program.registers, Register, number);
}

static const Block *block_at(const Executor *executor, int index) {
  return &g_array_index(executor->program.blocks, Block, index);
}

static uint64_t value_in(const Register *value, unsigned thread) {
  return value->is_divergent ? value->lanes[thread] : value->scalar;
}

static int first_thread(const Executor *executor, const Threads *threads) {
  EACH_WARP(warp, executor, threads) return (int)warp * LANES + __builtin_ctz(threads->warps[warp]);
  return -1;
}

static uint64_t *spread(Executor *executor, Register *value) {
  unsigned count = executor->warp_count * LANES;
  if (!value->lanes) value->lanes = g_new(uint64_t, count);
  for (unsigned i = 0; i < count && !value->is_divergent; i++) value->lanes[i] = value->scalar;
  value->is_divergent = true;
  return value->lanes;
}

// Whether no thread that is elsewhere can need what the register holds now.
static bool can_replace(const Executor *executor, const Register *result, const Threads *threads) {
  if (result->definitions == 1) return true;
  for (unsigned warp = 0; warp < executor->warp_count; warp++)
    if (executor->everyone.warps[warp] & ~threads->warps[warp]) return false;
  return true;
}

static void set_doubt(const Executor *executor, Register *result, const Threads *threads,
                      uint8_t doubt) {
  result->doubt = can_replace(executor, result, threads) ? doubt : result->doubt | doubt;
}

static void set_uniform(Executor *executor, Register *result, const Threads *threads,
                        uint64_t value) {
  if (can_replace(executor, result, threads)) {
    result->scalar = value;
    result->is_divergent = false;
  } else if (result->is_divergent || result->scalar != value) {
    uint64_t *lanes = spread(executor, result);
    EACH_WARP(warp, executor, threads) EACH_THREAD(thread, warp, threads) lanes[thread] = value;
    executor->work += executor->warp_count * LANES / 4;
  }
}

static void give_stand_ins(Executor *executor, const Instruction *instruction,
                           const Threads *threads, uint8_t doubt) {
  for (unsigned i = 0; i < instruction->result_count; i++) {
    Register *result = register_at(executor, instruction->results[i]);
    set_uniform(executor, result, threads, value_stand_in(instruction->type));
    set_doubt(executor, result, threads, DOUBT_DATA | doubt);
    result->likelihood = 0.5F;
  }
}

// Arithmetic

static bool is_extreme(const PtxType *type, const Register *value) {
  double size = type->kind == 'f' ? value_to_real(type, value->scalar)
                                  : (double)(int64_t)value_extend(type, value->scalar);
  return !value->definitions && !value->doubt && !(fabs(size) < 1e5);
}

// Notes what a comparison says about loops and likelihoods. Returns the doubt in its result.
static uint8_t judge_comparison(const Instruction *instruction, Register *result,
                                Register *const *sources, unsigned thread, uint8_t doubt) {
  const PtxType *type = instruction->type;
  const Register *a = sources[0], *b = sources[1];
  memmove(result->gaps + 1, result->gaps, 2 * sizeof *result->gaps);
  result->gaps[0] = (int64_t)value_extend(&(PtxType){"", 's', type->bits},
                                          value_in(a, thread) - value_in(b, thread));
  if (type->kind == 'f') result->gaps[0] = 0;
  // Mathematical functions test for huge arguments, which are rare.
  bool is_rare = is_extreme(type, b) || instruction->compare == COMPARE_UNORDERED;
  result->likelihood = !is_rare ? 0.5F : value_in(result, thread) ? 0.99F : 0.01F;

  unsigned order = instruction->compare & ~COMPARE_UNORDERED;
  if (order != COMPARE_EQUAL && order != (COMPARE_LESS | COMPARE_GREATER)) return doubt;
  // `lane == leader` picks one lane, whichever the leader is. `mode == 2` may well be true.
  if (result->is_divergent && !(doubt & DOUBT_VARYING)) return doubt & ~DOUBT_DATA;
  bool tests_mode = a->is_argument && a->doubt && !b->definitions;
  return tests_mode ? doubt | DOUBT_DATA : doubt;
}

// A combined predicate is as likely as its part in doubt, and closes in as its known part does.
static void judge_logic(const Instruction *instruction, Register *result,
                        Register *const *sources) {
  bool first_in_doubt = sources[0]->doubt & DOUBT_DATA;
  result->likelihood = sources[!first_in_doubt]->likelihood;
  if (instruction->op == OP_NOT) result->likelihood = 1 - result->likelihood;
  memcpy(result->gaps, sources[first_in_doubt && instruction->op != OP_NOT]->gaps,
         sizeof result->gaps);
}

static void unpack(Executor *executor, const Instruction *instruction, const Threads *threads) {
  const Register *source = register_at(executor, instruction->sources[0]);
  for (unsigned half = 0; half < 2; half++) {
    Register *result = register_at(executor, instruction->results[half]);
    if (!source->is_divergent) {
      set_uniform(executor, result, threads, (uint32_t)(source->scalar >> 32 * half));
    } else {
      uint64_t *lanes = spread(executor, result);
      EACH_WARP(warp, executor, threads)
      EACH_THREAD(thread, warp, threads)
      lanes[thread] = (uint32_t)(source->lanes[thread] >> 32 * half);
    }
    set_doubt(executor, result, threads, source->doubt);
  }
}

static void run_arithmetic(Executor *executor, const Instruction *instruction,
                           const Threads *threads) {
  Register *sources[MAX_SOURCES], *result = register_at(executor, instruction->results[0]);
  uint64_t values[MAX_SOURCES];
  uint8_t doubt = 0;
  bool is_divergent = false;
  for (int i = 0; i < MAX_SOURCES; i++) {
    sources[i] = register_at(executor, instruction->sources[i]);
    values[i] = sources[i]->scalar;
    doubt |= sources[i]->doubt;
    is_divergent |= sources[i]->is_divergent;
  }
  if (instruction->op == OP_MOV && instruction->result_count == 2 &&
      instruction->type->bits == 64) {
    unpack(executor, instruction, threads);
    return;
  }
  if (instruction->result_count != 1) {
    give_stand_ins(executor, instruction, threads, is_divergent ? DOUBT_VARYING : doubt);
    return;
  }
  if (!is_divergent) {
    set_uniform(executor, result, threads, instruction_compute(instruction, values));
  } else {
    uint64_t *lanes = spread(executor, result);
    EACH_WARP(warp, executor, threads) EACH_THREAD(thread, warp, threads) {
      for (int i = 0; i < MAX_SOURCES; i++) values[i] = value_in(sources[i], thread);
      lanes[thread] = instruction_compute(instruction, values);
    }
    executor->work += executor->warp_count * LANES;
  }
  if (instruction->op == OP_SETP)
    doubt = judge_comparison(instruction, result, sources, first_thread(executor, threads), doubt);
  else if (instruction->type->kind == 'p')
    judge_logic(instruction, result, sources);
  result->is_argument = instruction->op == OP_MOV && sources[0]->is_argument;
  set_doubt(executor, result, threads, doubt);
}

static uint8_t source_doubt(const Executor *executor, const Instruction *instruction) {
  uint8_t doubt = 0;
  for (int i = 0; i < MAX_SOURCES; i++) {
    const Register *source = register_at(executor, instruction->sources[i]);
    doubt |= source->doubt | (source->is_divergent ? DOUBT_VARYING : 0);
  }
  return doubt;
}

// Only broadcasts are followed: they hand out indices, where the other shuffles combine data.
static void run_shuffle(Executor *executor, const Instruction *instruction,
                        const Threads *threads) {
  Register source = *register_at(executor, instruction->sources[0]);
  const Register *lane = register_at(executor, instruction->sources[1]);
  bool is_broadcast = ptx_has_modifier(instruction->statement, "idx") && !lane->is_divergent;
  give_stand_ins(executor, instruction, threads,
                 is_broadcast ? 0 : source_doubt(executor, instruction));
  if (!is_broadcast || source.doubt & DOUBT_DATA || instruction->result_count == 0) return;
  Register *result = register_at(executor, instruction->results[0]);
  uint64_t *lanes = spread(executor, result);
  EACH_WARP(warp, executor, threads)
  EACH_THREAD(thread, warp, threads)
  lanes[thread] = value_in(&source, warp * LANES + lane->scalar % LANES);
  result->doubt = source.doubt | lane->doubt;
}

static uint32_t true_lanes(const Register *predicate, unsigned warp) {
  if (!predicate->is_divergent) return predicate->scalar & 1 ? UINT32_MAX : 0;
  uint32_t lanes = 0;
  for (unsigned lane = 0; lane < LANES; lane++)
    lanes |= (uint32_t)(predicate->lanes[warp * LANES + lane] & 1) << lane;
  return lanes;
}

static void run_vote(Executor *executor, const Instruction *instruction, const Threads *threads) {
  give_stand_ins(executor, instruction, threads, 0);
  if (instruction->result_count == 0) return;
  const Register *predicate = register_at(executor, instruction->sources[0]);
  Register *result = register_at(executor, instruction->results[0]);
  bool all_vote = !instruction->sources[0] || predicate->doubt & DOUBT_DATA;
  bool asks_all = ptx_has_modifier(instruction->statement, "all");
  if (instruction->type->kind == 'p' && (all_vote || !asks_all)) return;
  uint64_t *lanes = spread(executor, result);
  EACH_WARP(warp, executor, threads) {
    uint32_t ballot = threads->warps[warp] & (all_vote ? UINT32_MAX : true_lanes(predicate, warp));
    EACH_THREAD(thread, warp, threads)
    lanes[thread] = asks_all ? ballot == threads->warps[warp] : ballot;
  }
  if (asks_all || !instruction->sources[0]) result->doubt = predicate->doubt;
}

// Memory

// The width that ptxas gives this access once merged, or 0 if a neighbour's covers it.
static unsigned merged_width(const Executor *executor, const Instruction *instruction,
                             const Threads *threads) {
  if (!instruction->neighbours_below && !instruction->neighbours_above) return instruction->width;
  const Register *base = register_at(executor, instruction->sources[0]);
  uint64_t first = value_in(base, first_thread(executor, threads)), differences = 0;
  EACH_WARP(warp, executor, threads)
  EACH_THREAD(thread, warp, threads) differences |= value_in(base, thread) ^ first;
  for (unsigned width = 16; width > instruction->width && !(base->doubt & DOUBT_DATA); width /= 2) {
    unsigned before = (first + instruction->offset) % width / instruction->width;
    unsigned after = width / instruction->width - 1 - before;
    if (differences % width == 0 && before <= instruction->neighbours_below &&
        after <= instruction->neighbours_above)
      return before == 0 ? width : 0;
  }
  return instruction->width;
}

static void run_memory(Executor *executor, const Instruction *instruction, const Threads *threads) {
  const Register *base = register_at(executor, instruction->sources[0]);
  uint64_t addresses[LANES] = {0};
  Access access = {.addresses = addresses,
                   .width = merged_width(executor, instruction, threads),
                   .weight = executor->weight * threads->chance,
                   .is_exact = !base->doubt && threads->chance == 1,
                   .is_scattered = base->doubt & DOUBT_VARYING};
  instruction->site->is_assumed |= base->doubt & (DOUBT_ASSUMED | DOUBT_DATA);
  bool varies = access.is_scattered || instruction->site->kind == SITE_ATOMIC;
  EACH_WARP(warp, executor, threads) {
    uint64_t first = value_in(base, warp * LANES + __builtin_ctz(threads->warps[warp]));
    unsigned window = first >> WINDOW_SHIFT;
    access.space = instruction->space                ? instruction->space
                   : window && window <= IN_CONSTANT ? (Space)window
                                                     : IN_GLOBAL;
    bool is_offset = access.space == IN_SHARED || access.space == IN_LOCAL;
    uint64_t mask = is_offset ? UINT32_MAX : (UINT64_C(1) << WINDOW_SHIFT) - 1;
    EACH_THREAD(thread, warp, threads) {
      addresses[thread % LANES] = (value_in(base, thread) + instruction->offset) & mask;
      varies |= value_in(base, thread) != first || access.space == IN_LOCAL;
    }
    access.warp = warp;
    access.active = threads->warps[warp];
    if (access.width) recorder_access(executor->recorder, instruction->site, &access);
    executor->work += 3 * LANES;
  }
  if (instruction->site->kind == SITE_STORE && access.space == IN_GLOBAL)
    recorder_end_batch(executor->recorder);
  give_stand_ins(executor, instruction, threads, varies ? DOUBT_VARYING : 0);
}

// Control flow

// Parts the threads by the instruction's guard. A guard in doubt puts them all on both sides.
static bool part_threads(const Executor *executor, const Instruction *instruction,
                         const Threads *threads, Threads *chosen, Threads *others) {
  *chosen = *others = *threads;
  const Register *guard = register_at(executor, instruction->guard);
  if (guard->doubt & DOUBT_DATA) {
    double likelihood = guard->likelihood > 0 ? guard->likelihood : 0.5;
    chosen->chance *= instruction->negates_guard ? 1 - likelihood : likelihood;
    others->chance -= chosen->chance;
    return false;
  }
  EACH_WARP(warp, executor, threads) {
    uint32_t lanes = instruction->guard ? true_lanes(guard, warp) : UINT32_MAX;
    chosen->warps[warp] &= instruction->negates_guard ? ~lanes : lanes;
    others->warps[warp] &= ~chosen->warps[warp];
  }
  return true;
}

static void send(Executor *executor, const Block *from, int to, const Threads *threads) {
  if (to < 0 || first_thread(executor, threads) < 0 || threads->chance <= 0) return;
  Threads *waiting = &executor->waiting[to];
  Loop *loop = block_at(executor, to)->loop;
  bool overlap = false;
  for (unsigned warp = 0; warp < executor->warp_count; warp++) {
    overlap |= waiting->warps[warp] & threads->warps[warp];
    waiting->warps[warp] |= threads->warps[warp];
  }
  bool leaves_loop = from->loop && !loop_contains(from->loop, loop);
  double sum = waiting->chance + threads->chance;
  waiting->chance =
      overlap && !leaves_loop ? (sum > 0.999 ? 1 : sum) : MAX(waiting->chance, threads->chance);
  if (loop && loop->header == block_at(executor, to)->first && loop_contains(loop, from->loop))
    loop->repeats = true;
  executor->earliest = MIN(executor->earliest, (unsigned)to);
}

// How many more iterations the guard allows, or 0 if it does not close in by equal steps.
static double remaining_iterations(const Register *guard) {
  double gap = (double)guard->gaps[0], step = (double)guard->gaps[1] - gap;
  if (step == 0 || step != (double)guard->gaps[2] - (double)guard->gaps[1]) return 0;
  return MAX(ceil(gap / step), 0);
}

// Decides, at a branch that can leave `loop`, whether the threads that would stay may do so.
static bool may_stay(Executor *executor, Loop *loop, const Register *guard) {
  unsigned limit = executor->work < HURRIED_WORK ? FULL_ITERATIONS : HURRIED_ITERATIONS;
  if (loop->iteration >= loop->last_iteration || loop->iteration > 2 * limit) return false;
  double remaining = remaining_iterations(guard);
  bool is_known = !(guard->doubt & DOUBT_DATA);
  loop->has_known_exit |= is_known || remaining > 0;
  if (!loop->has_known_exit) return loop->iteration + 1 < DATA_ITERATIONS;
  if (is_known && loop->iteration >= limit && remaining > 1 && loop->boost == 1) {
    loop->boost = remaining;
    loop->last_iteration = loop->iteration + 1;
  }
  return true;
}

static void leave_block(Executor *executor, const Block *block, const Instruction *last,
                        const Threads *threads) {
  if (last->op < OP_BRANCH) {
    send(executor, block, block->next, threads);
    return;
  }
  Threads sides[2];
  int targets[2] = {block->taken, block->next};
  bool is_known = part_threads(executor, last, threads, &sides[0], &sides[1]), inside[2];
  for (int i = 0; i < 2; i++)
    inside[i] = targets[i] >= 0 && loop_contains(block->loop, block_at(executor, targets[i])->loop);
  if (block->loop && last->guard && inside[0] != inside[1]) {
    Threads *staying = &sides[inside[1]], *leaving = &sides[inside[0]];
    if (!is_known) *staying = *leaving = *threads;
    if (first_thread(executor, staying) >= 0 &&
        !may_stay(executor, block->loop, register_at(executor, last->guard))) {
      *leaving = *threads;
      staying->chance = 0;
      if (block->loop->has_barrier) recorder_ignore_races(executor->recorder);
    }
  }
  for (int i = 0; i < 2; i++) send(executor, block, targets[i], &sides[i]);
}

static void run_instruction(Executor *executor, const Instruction *instruction,
                            const Threads *threads) {
  Site *site = instruction->site;
  double weight = executor->weight * threads->chance;
  site->is_guessed |= threads->chance < 1;
  executor->work += executor->warp_count;
  if (instruction->op == OP_MEMORY) {
    run_memory(executor, instruction, threads);
    return;
  }
  if (site->slots > 0) EACH_WARP(warp, executor, threads)
  recorder_step(executor->recorder, site, warp, threads->warps[warp], weight);
  if (instruction->op <= OP_LAST_ARITHMETIC)
    run_arithmetic(executor, instruction, threads);
  else if (instruction->op == OP_SHUFFLE)
    run_shuffle(executor, instruction, threads);
  else if (instruction->op == OP_VOTE)
    run_vote(executor, instruction, threads);
  else
    give_stand_ins(executor, instruction, threads, source_doubt(executor, instruction));
  if (instruction->op == OP_BARRIER) recorder_barrier(executor->recorder, site, weight);
  if (instruction->op == OP_OTHER_SYNC) recorder_ignore_races(executor->recorder);
}

static void enter_block(Executor *executor, const Block *block) {
  Loop *loop = block->loop;
  if (loop && loop->header == block->first) {
    loop->iteration = loop->repeats ? loop->iteration + 1 : 0;
    if (!loop->repeats) {
      loop->boost = 1;
      loop->last_iteration = UINT_MAX;
      loop->has_known_exit = false;
    }
    loop->repeats = false;
  }
  executor->weight = 1;
  for (; loop; loop = loop->parent) executor->weight *= loop->boost;
  recorder_end_batch(executor->recorder);
}

static void run_block(Executor *executor, const Block *block, const Threads *threads) {
  const Instruction *code = (const Instruction *)executor->program.instructions->data;
  enter_block(executor, block);
  for (unsigned i = block->first; i < block->end; i++) {
    Threads chosen, others;
    bool is_guarded = code[i].guard && code[i].op < OP_BRANCH;
    if (is_guarded) part_threads(executor, &code[i], threads, &chosen, &others);
    if (!is_guarded || first_thread(executor, &chosen) >= 0)
      run_instruction(executor, &code[i], is_guarded ? &chosen : threads);
  }
  leave_block(executor, block, &code[block->end - 1], threads);
}

// Returns false if it ran out of work to spend.
static bool run_thread_block(Executor *executor, const unsigned index[3]) {
  for (int axis = 0; axis < 3; axis++)
    register_at(executor, REGISTER_CTAID + axis)->scalar = index[axis];
  executor->waiting[0] = executor->everyone;
  executor->work = 0;
  for (executor->earliest = 0; executor->earliest < executor->program.blocks->len;) {
    unsigned at = executor->earliest++;
    if (executor->waiting[at].chance == 0) continue;
    if (executor->work > MAX_WORK) return false;
    Threads threads = executor->waiting[at];
    executor->waiting[at] = (Threads){0};
    run_block(executor, block_at(executor, (int)at), &threads);
  }
  return true;
}

static void number_threads(Executor *executor, const Shape *shape) {
  const unsigned *size = shape->block;
  executor->everyone.chance = 1;
  for (unsigned thread = 0; thread < shape_threads(shape); thread++) {
    const unsigned values[][2] = {
        {REGISTER_TID, thread % size[0]},
        {REGISTER_TID + 1, thread / size[0] % size[1]},
        {REGISTER_TID + 2, thread / size[0] / size[1]},
        {REGISTER_LANE, thread % LANES},
        {REGISTER_WARP, thread / LANES},
        {REGISTER_LANES_BELOW, (1U << thread % LANES) - 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
      if (values[i][1])
        spread(executor, register_at(executor, values[i][0]))[thread] = values[i][1];
    executor->everyone.warps[thread / LANES] |= 1U << thread % LANES;
  }
}

Sample *sample_ptx(const PtxModule *module, const PtxFunction *kernel, const Arch *arch,
                   const Shape *shape, const GArray *arguments) {
  Recorder *recorder = recorder_new(arch, shape);
  Executor executor = {program_decode(module, kernel, shape, arguments, recorder), recorder,
                       .warp_count = (shape_threads(shape) + LANES - 1) / LANES};
  executor.waiting = g_new0(Threads, executor.program.blocks->len);
  number_threads(&executor, shape);
  bool is_whole = true;
  uint64_t spent = 0;
  for (unsigned next = 0, index[3]; is_whole && recorder_begin_block(recorder, &next, index);) {
    is_whole = run_thread_block(&executor, index);
    spent += executor.work;
    if (spent > 4 * HURRIED_WORK) break;
    if (next > 1 && spent > HURRIED_WORK) next = MAX(next, RECORDER_SPREAD_BLOCKS);
  }
  g_free(executor.waiting);
  program_clear(&executor.program);
  return recorder_finish(recorder, !is_whole);
}
