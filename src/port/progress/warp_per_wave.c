// One warp per wave holds for a whole translation unit, since its kernels share device functions
// that read threadIdx. The file that is compiled defines the macro. It and its headers mark every
// kernel and every launch, with marks that do nothing in a file that does not define it.
#include "port/progress/far_launches.h"
#include "port/progress/hazards.h"

enum { MAX_THREADS = 512, MAX_LAUNCH_ARGUMENTS = 4 };

static const char rule[] = "warp-per-wave";
static const char own_file[] =
    "Move the kernel whose warps wait for each other to a file of its own.";

static void refuse(Program *program, const Token *token, const char *advice, const char *message) {
  const Token *own = program_report_at(program, token);
  if (own) port_unsupported(program->unit, own, rule, advice, "%s", message);
}

static void mark_kernel(Program *program, const Function *kernel) {
  const Token *brace = program_own_spelling(program, kernel->body);
  if (brace && !token_is(brace + 1, "WAVEPORT_KERNEL_START"))
    hazard_mark_after(program->unit, brace, brace + 1, "WAVEPORT_KERNEL_START");
}

// The threads of a block that is written as a number, as dim3(...), or as a variable of either.
static int64_t block_threads(Frame *frame, Span block) {
  const Assignment *variable =
      block.end == block.begin + 1 ? frame_assignments(frame, block.begin) : NULL;
  if (variable && !variable->next && variable->value.begin) block = variable->value;
  const Token *open = token_is(block.begin, "dim3")                  ? block.begin + 1
                      : variable && token_in(block.begin - 1, "( {") ? block.begin - 1
                                                                     : NULL;
  Span sides[3] = {block};
  unsigned count = open ? token_arguments(open, sides, 3) : 1;
  int64_t threads = 1;
  for (unsigned i = 0; i < MIN(count, 3); i++) {
    Constant side = frame_evaluate(frame, sides[i]);
    threads *= side.known ? CLAMP(side.number, 0, 1 << 16) : 0;
  }
  return threads;
}

// Whether the program only declares the kernel, which another file then compiles as it sees fit.
static bool is_defined_elsewhere(const Program *program, const Token *name) {
  if (!name || program_functions_named(program, name)) return false;
  Span rest = program->source->tokens;
  for (const Token *use; (use = span_find_equal(rest, name)); rest.begin = use + 1)
    if (span_find((Span){token_statement_begin(use), use}, "__global__")) return true;
  return false;
}

// `position` is the block's among the arguments after `open`.
static void mark_launch(Program *program, const Token *open, unsigned position,
                        const Token *kernel) {
  Span arguments[MAX_LAUNCH_ARGUMENTS];
  Frame frame = {.program = program, .function = function_at(program->functions, open)};
  unsigned count = token_arguments(open, arguments, MAX_LAUNCH_ARGUMENTS);
  if (!frame.function || count <= position || is_defined_elsewhere(program, kernel)) return;
  if (block_threads(&frame, arguments[position]) > MAX_THREADS)
    refuse(program, open, "Launch smaller blocks, or move this kernel to another file.",
           "this file runs one warp per wave, which allows at most 512 threads in a block");
  frame_free(&frame);

  const Token *written = program_own_spelling(program, open);
  if (!written) return;
  if (token_arguments(written, arguments, MAX_LAUNCH_ARGUMENTS) != count) {
    port_unsupported(program->unit, written, rule, "Write out the launch's grid and block.",
                     "a macro hides this launch's block, which must be doubled");
  } else if (!token_is(arguments[position].begin, "WAVEPORT_SPREAD")) {
    edits_insert_before(program->unit->edits, arguments[position].begin, "WAVEPORT_SPREAD(");
    edits_insert_after(program->unit->edits, arguments[position].end - 1, ")");
  }
}

static void visit(Program *program, const Token *token) {
  if (token->kind == TOKEN_LAUNCH_OPEN) {
    mark_launch(program, token, 1, source_launch(token).name);
  } else if (token_in(token, "cudaLaunchKernel cudaLaunchCooperativeKernel hipLaunchKernel "
                             "hipLaunchCooperativeKernel wp_cudaLaunchKernel "
                             "wp_cudaLaunchCooperativeKernel")) {
    Span kernel;
    if (token_arguments(token + 1, &kernel, 1)) mark_launch(program, token + 1, 2, kernel.end - 1);
  } else if (token_contains(token, "KernelNodeParams") || token_contains(token, "LaunchKernelEx")) {
    refuse(program, token, own_file,
           "this launch's block cannot be doubled, which running one warp per wave needs");
  } else if (token_is(token + 1, "<") && token_is(token - 2, "cub") &&
             (token_starts_with(token, "Block") || token_starts_with(token, "Warp"))) {
    refuse(program, token, own_file, "CUB's collectives cannot run one warp per wave");
  }
}

static bool is_launched(const Program *program, const Function *kernel) {
  Token main_name = token_of("main");
  Span after = {token_match(kernel->body), program->source->tokens.end};
  Span before = {program->source->tokens.begin, kernel->first};
  const Token *earlier = span_find_equal(before, kernel->name);
  return program_functions_named(program, &main_name) || span_find_equal(after, kernel->name) ||
         (earlier && span_find_equal((Span){earlier + 1, before.end}, kernel->name));
}

void warp_per_wave_port(Program *program, const GArray *reasons) {
  PortUnit *unit = program->unit;
  bool is_compiled = source_kind(unit->source->path) != SOURCE_HEADER;
  if (is_compiled) hazard_define(unit, "WAVEPORT_WARP_PER_WAVE");
  port_include_first(unit, "progress.h");
  for (unsigned i = 0; i < reasons->len; i++) {
    const Reason *reason = &g_array_index(reasons, Reason, i);
    const Token *own = reason->token ? program_report_at(program, reason->token) : NULL;
    if (!own) continue;
    port_record(unit, own, "warp", "one warp per wave", EFFORT_REVIEW);
    Finding *note =
        port_report(unit, own, SEVERITY_NOTE, "hotspot",
                    "%s, so this file's kernels run one warp per wave: half of each wave "
                    "idles, and a block holds at most 512 threads",
                    reason->what);
    note->fix = g_strdup(own_file);
  }
  for (unsigned i = 0; i < program->functions->len; i++) {
    const Function *kernel = &g_array_index(program->functions, Function, i);
    if (!kernel->kernel) continue;
    mark_kernel(program, kernel);
    if (is_compiled && !far_spread_kernel(unit, kernel->name) && !is_launched(program, kernel))
      refuse(
          program, kernel->name, "Launch the kernel from a function in this file.",
          "this kernel runs one warp per wave, but another file launches it with its usual block");
  }
  for (const Token *token = program->source->tokens.begin; token < program->source->tokens.end;
       token++)
    visit(program, token);
}
