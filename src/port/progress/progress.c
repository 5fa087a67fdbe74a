// Decides whether a file is worth expanding, and runs the checks on it.
#include "port/progress/progress.h"
#include "port/passes.h"
#include "port/progress/hazards.h"
#include "port/progress/signs.h"

static bool has_launches_or_kernels(const Source *source) {
  return strstr(source->text, "__global__") || strstr(source->text, "<<<") ||
         strstr(source->text, "<< <") || strstr(source->text, "LaunchKernel") ||
         strstr(source->text, "LaunchCooperativeKernel");
}

static void add_paths(GPtrArray *paths, GHashTable *seen, const GPtrArray *files) {
  for (unsigned i = 0; i < files->len; i++)
    if (g_hash_table_add(seen, files->pdata[i]))
      g_ptr_array_add(paths, ((TreeFile *)files->pdata[i])->shown);
}

// The files that the unit includes. With `whole`, all of every translation unit that it is part of.
static GPtrArray *companion_paths(const PortUnit *unit, bool whole) {
  GPtrArray *paths = g_ptr_array_new();
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  g_hash_table_add(seen, unit->state->file);
  g_autoptr(GPtrArray) included = tree_closure(unit->state->file, false);
  add_paths(paths, seen, included);
  if (!whole) return paths;
  g_autoptr(GPtrArray) includers = tree_closure(unit->state->file, true);
  for (unsigned i = 0; i < includers->len; i++) {
    if (((TreeFile *)includers->pdata[i])->includers->len) continue;
    g_autoptr(GPtrArray) beside = tree_closure(includers->pdata[i], false);
    add_paths(paths, seen, beside);
  }
  add_paths(paths, seen, includers);
  return paths;
}

static void check_kernels(Program *program, GHashTable *reached, GArray *reasons) {
  for (unsigned i = 0; i < program->functions->len; i++) {
    const Function *function = &g_array_index(program->functions, Function, i);
    if (!function->kernel) continue;
    g_autoptr(Trace) trace = trace_new(program, function);
    locks_port(trace, true, reasons);
    waits_check(trace, reasons);
    for (unsigned k = 0; k < trace->frames->len; k++)
      g_hash_table_add(reached, (void *)((Frame *)trace->frames->pdata[k])->function);
  }
}

// A device function marks its own locks. One that no kernel calls by name may still be called
// through a pointer or a functor, so outside a header it is judged as if a whole block ran it.
static void check_functions(Program *program, GArray *reasons) {
  g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
  check_kernels(program, reached, reasons);
  for (unsigned i = 0; i < program->functions->len; i++) {
    const Function *function = &g_array_index(program->functions, Function, i);
    if (function->kernel || !function_may_use_device(function)) continue;
    const Source *home = program_origin(program, function->body)->source;
    bool stands_alone =
        !g_hash_table_contains(reached, function) && source_kind(home->path) != SOURCE_HEADER;
    if (!stands_alone && !(program->may_spin && home == program->unit->source)) continue;
    g_autoptr(Trace) trace = trace_new(program, function);
    locks_port(trace, stands_alone, reasons);
    if (stands_alone) waits_check(trace, reasons);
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

  // Kernels and launches must be marked if any file that they are compiled with needs it.
  g_autoptr(GPtrArray) paths = companion_paths(unit, launches || kind != SOURCE_HEADER);
  Signs signs = signs_find(unit, paths);
  if (!signs.spins && !signs.meets && !signs.sizes && !signs.fragments) return;

  g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func((GDestroyNotify)source_free);
  for (unsigned i = 0; i < paths->len; i++) {
    Source *other = source_read(paths->pdata[i], NULL);
    if (other) g_ptr_array_add(others, other);
  }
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
