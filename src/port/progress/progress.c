// Decides whether a file is worth expanding, and runs the checks on it.
#include "port/progress/progress.h"
#include "port/progress/hazards.h"

// What a file has that a hazard needs. One with none is not expanded.
typedef struct {
  bool spins, meets, sizes, fragments;
} Signs;

static void find_signs(const Source *source, Signs *signs) {
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++) {
    if (token->kind == TOKEN_STRING) signs->meets |= token_contains(token, "bar");
    if (token->kind == TOKEN_LAUNCH_OPEN) signs->sizes |= token_arguments(token, NULL, 0) > 2;
    if (token->kind != TOKEN_NAME) continue;
    signs->spins |= token_starts_with(token, "atomic") ||
                    token_starts_with(token, "__threadfence") ||
                    token_in(token, "volatile acquire __ldcg __ldcv __nv_atomic_load_n");
    signs->meets |= token_contains(token, "sync") || token_contains(token, "arrive") ||
                    token_in(token, "producer_commit count_down");
    signs->sizes |=
        token_is(token, "__shared__") || token_contains(token, "MaxDynamicSharedMemorySize");
    signs->fragments |= token_is(token, "load_matrix_sync");
  }
}

static bool has_launches_or_kernels(const Source *source) {
  return strstr(source->text, "__global__") || strstr(source->text, "<<<") ||
         strstr(source->text, "<< <") || strstr(source->text, "LaunchKernel") ||
         strstr(source->text, "LaunchCooperativeKernel");
}

static void add_sources(GPtrArray *sources, const GPtrArray *more) {
  for (unsigned i = 0; i < more->len; i++)
    if (!g_ptr_array_find(sources, more->pdata[i], NULL)) g_ptr_array_add(sources, more->pdata[i]);
}

static void check_functions(Program *program, GArray *reasons) {
  for (unsigned i = 0; i < program->functions->len; i++) {
    const Function *function = &g_array_index(program->functions, Function, i);
    bool own_helper =
        function->device && program->may_spin && program_own_token(program, function->body);
    if (!function->kernel && !own_helper) continue;
    g_autoptr(Trace) trace = trace_new(program, function);
    locks_port(trace, reasons);
    if (function->kernel) waits_check(trace, reasons);
  }
}

static bool defines(const Source *source, const char *macro) {
  for (unsigned i = 0; i < source->macros->len; i++)
    if (token_is(g_array_index(source->macros, Macro, i).name, macro)) return true;
  return false;
}

void port_progress(PortUnit *unit) {
  const Source *source = unit->source;
  SourceKind kind = source_kind(source->path);
  bool launches = has_launches_or_kernels(source);
  if (strstr(source->text, "waveport/progress.h")) port_include_first(unit, "progress.h");
  if (kind != SOURCE_CUDA && !launches && !strstr(source->text, "__device__") &&
      !strstr(source->text, "atomic") && !strstr(source->text, "MaxDynamicSharedMemorySize"))
    return;

  g_autoptr(GPtrArray) others = g_ptr_array_new();
  add_sources(others, port_included(unit));
  if (kind == SOURCE_HEADER && launches) add_sources(others, port_includers(unit));
  Signs signs = {0};
  for (unsigned i = 0; i < others->len; i++) find_signs(others->pdata[i], &signs);
  signs.sizes = false;
  find_signs(source, &signs);
  if (!signs.spins && !signs.meets && !signs.sizes && !signs.fragments) return;

  g_autoptr(Program) program = program_new(unit, others);
  if (!program) {
    port_report(unit, source->tokens.begin, SEVERITY_WARNING, "progress",
                "this file's macros expand too far for it to be checked for spin locks and waits");
    return;
  }
  program->may_spin = signs.spins;
  g_autoptr(GArray) reasons = g_array_new(false, false, sizeof(Reason));
  if (signs.spins || signs.meets) check_functions(program, reasons);
  if (reasons->len) warp_per_wave_port(program, reasons);
  if (signs.sizes) shared_memory_check(program);
  if (signs.fragments) fragments_check(program);
}

void hazard_needs_own_wave(GArray *reasons, const Event *event, const char *what) {
  const Frame *root = event->frame;
  while (root->caller) root = root->caller;
  Reason reason = {root->function, event_own_token(event), what};
  if (!reasons->len || g_array_index(reasons, Reason, reasons->len - 1).kernel != reason.kernel)
    g_array_append_val(reasons, reason);
}

void hazard_refuse(const Event *event, const char *rule, const char *advice, const char *message) {
  Program *program = event->frame->program;
  const Token *token = event_own_token(event);
  const Token *own = token ? program_report_at(program, token) : NULL;
  if (!own || port_is_amd_only(program->unit, own)) return;
  port_record(program->unit, own, "warp", rule, EFFORT_REWRITE);
  port_unsupported(program->unit, own, rule, advice, "%s", message);
}

void hazard_define(PortUnit *unit, const char *macro) {
  if (defines(unit->source, macro)) return;
  g_autofree char *line = g_strdup_printf("#define %s\n", macro);
  edits_insert_before(unit->edits, unit->source->tokens.begin, line);
}

void hazard_mark_after(PortUnit *unit, const Token *token, const Token *like, const char *mark) {
  const char *rest = token->text + token->length;
  size_t length = strcspn(rest, "\r\n");
  bool ends_line =
      token[1].line > token->line && !token->in_directive && !memmem(rest, length, "/*", 2);
  g_autofree char *indentation = source_indentation(unit->source, like);
  g_autofree char *text =
      g_strconcat(ends_line ? "\n" : " ", ends_line ? indentation : "", mark, NULL);
  edits_splice(unit->edits, ends_line ? rest + length : rest, 0, text);
}
