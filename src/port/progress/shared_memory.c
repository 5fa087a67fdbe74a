// NVIDIA GPUs let a block opt in to as much as 227 KiB of shared memory, and most AMD GPUs have
// 64 KiB. A request that can be evaluated is checked here. Any other fails loudly when it is made.
#include "port/progress/hazards.h"

enum { KIB = 1024 };

static const char rule[] = "shared-memory";
static const char advice[] = "Use smaller tiles or fewer stages, chosen from the device's "
                             "sharedMemPerBlockOptin, or port for gfx950 alone.";

// The bytes of the arrays that `__shared__ TYPE a[N][M], b[K];` declares, as far as they are known.
static int64_t declared_bytes(Frame *frame, const Token *keyword) {
  const Token *last = token_statement_last(keyword), *name = keyword + 1;
  while (token_is(name + 1, "(")) name = token_skip(name + 1);
  Span type = {name, name};
  while (type.end < last && !token_in(type.end + 1, "[ , ;")) type.end++;
  int64_t total = 0, bytes = type_size(type);
  for (const Token *token = type.end; token <= last; token = token_skip(token)) {
    if (token_is(token, "[")) {
      Constant length = frame_evaluate(frame, token_inside(token));
      bytes = length.known ? MIN(bytes * CLAMP(length.number, 0, G_MAXINT32), G_MAXINT32) : 0;
    } else if (token_in(token, ", ;")) {
      total += bytes;
      bytes = type_size(type);
    }
  }
  return total;
}

static int64_t static_bytes(Program *program, const Function *kernel) {
  Frame frame = {.program = program, .function = kernel};
  Span rest = token_inside(kernel->body);
  int64_t total = 0;
  // Declarations under #if may be alternatives, so only those beside the kernel's name count.
  unsigned branch = program_origin(program, kernel->name)->span.begin->branch;
  for (const Token *keyword; (keyword = span_find(rest, "__shared__")); rest.begin = keyword + 1)
    if (program_origin(program, keyword)->span.begin->branch == branch)
      total += declared_bytes(&frame, keyword);
  frame_free(&frame);
  return total;
}

// Whether the program has asked the device how much it has, and comes here only if that is enough.
static bool is_guarded(Frame *frame, const Token *token) {
  const Statement *body = statement_body(frame->program, frame->function);
  for (const Statement *around = statement_holding(body, token); around; around = around->parent)
    for (const Token *word = around->condition.begin; word < around->condition.end; word++) {
      Span rest = body->span;
      if (token_starts_with(word, "sharedMemPer")) return true;
      for (const Token *use; frame_assignments(frame, word) && (use = span_find_equal(rest, word));
           rest.begin = use + 1)
        for (const Token *near = use; near < token_statement_last(use) && use < word; near++)
          if (token_starts_with(near, "sharedMemPer") || token_contains(near, "MaxSharedMemoryPer"))
            return true;
    }
  return false;
}

// It gets no guard, so that the file's other kernels can be used. The compiler refuses a static
// size, and an opt-in prints why it fails.
static void report_excess(Program *program, const Token *token, int64_t bytes) {
  const Arch *target = program->unit->target;
  const Token *own = bytes > target->shared_per_block ? program_report_at(program, token) : NULL;
  if (!own) return;
  g_autofree char *message =
      g_strdup_printf("a block needs %.4g KiB of shared memory here, and %s has %u KiB",
                      (double)bytes / KIB, target->name, target->shared_per_block / KIB);
  port_record(program->unit, own, "memory", "large shared memory", EFFORT_REWRITE);
  port_report(program->unit, own, SEVERITY_ERROR, rule, "%s", message)->fix = g_strdup(advice);
}

// Checks a launch or an opt-in, whose third argument is the size.
static void check_request(Program *program, const Token *open, const Token *kernel, bool opts_in) {
  Span arguments[3];
  Frame frame = {.program = program, .function = function_at(program->functions, open)};
  if (!frame.function || token_arguments(open, arguments, 3) < 3) return;
  Constant size = frame_evaluate(&frame, arguments[2]);
  const GPtrArray *named = kernel ? program_functions_named(program, kernel) : NULL;
  if (size.known && size.number <= G_MAXINT32 && !is_guarded(&frame, open)) {
    int64_t fixed = named && named->len == 1 ? static_bytes(program, named->pdata[0]) : 0;
    report_excess(program, opts_in ? token_statement_begin(open) : open, size.number + fixed);
  } else if (!size.known && opts_in && !is_guarded(&frame, open) &&
             program_report_at(program, open)) {
    const Arch *target = program->unit->target;
    Finding *warning =
        port_report(program->unit, program_own_token(program, open), SEVERITY_WARNING, rule,
                    "this opt-in fails on %s if it asks for more than %u KiB", target->name,
                    target->shared_per_block / KIB);
    warning->fix = g_strdup(advice);
  }
  frame_free(&frame);
}

void shared_memory_check(Program *program) {
  Span all = program->source->tokens;
  for (const Token *token = all.begin; token < all.end; token++) {
    if (!program_own_token(program, token)) continue;
    const Token *open = token_parent(token);
    if (token->kind == TOKEN_LAUNCH_OPEN)
      check_request(program, token, source_launch(token).name, false);
    else if (open && token_contains(token, "FuncAttributeMaxDynamicSharedMemorySize"))
      check_request(program, open, token - 2, true);
  }
  for (unsigned i = 0; i < program->functions->len; i++) {
    const Function *kernel = &g_array_index(program->functions, Function, i);
    const Token *first =
        kernel->kernel ? span_find(token_inside(kernel->body), "__shared__") : NULL;
    if (first && program_own_token(program, first))
      report_excess(program, first, static_bytes(program, kernel));
  }
}
