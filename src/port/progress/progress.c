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

// The files that start the translation units which the unit is part of, other than itself.
static GPtrArray *find_roots(const PortUnit *unit) {
  GPtrArray *roots = tree_closure(unit->state->file, true);
  for (unsigned i = roots->len; i-- > 0;)
    if (((const TreeFile *)roots->pdata[i])->includers->len) g_ptr_array_remove_index(roots, i);
  return roots;
}

// Reads the file and those that it includes, but for the ones in `seen`.
static void read_with_headers(TreeFile *file, GHashTable *seen, GPtrArray *sources) {
  g_autoptr(GPtrArray) files = tree_closure(file, false);
  g_ptr_array_add(files, file);
  for (unsigned i = 0; i < files->len; i++) {
    const TreeFile *other = files->pdata[i];
    Source *source = g_hash_table_add(seen, files->pdata[i]) ? tree_read(other, NULL) : NULL;
    if (source) g_ptr_array_add(sources, source);
  }
}

// Returns the signs of what the unit is compiled with, and if it has any or `is_needed` is set,
// reads those files. With `whole`, they are whole translation units, and not only the unit's
// headers.
static unsigned read_companions(PortUnit *unit, bool whole, bool is_needed, GPtrArray *sources) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  g_hash_table_add(seen, unit->state->file);
  g_autoptr(GPtrArray) roots = whole ? find_roots(unit) : g_ptr_array_new();
  unsigned signs = roots->len ? 0 : signs_find(unit->state->file, unit);
  for (unsigned i = 0; i < roots->len; i++) {
    unsigned found = signs_find(roots->pdata[i], NULL);
    if (found) read_with_headers(roots->pdata[i], seen, sources);
    signs |= found;
  }
  if (signs || is_needed) read_with_headers(unit->state->file, seen, sources);
  return signs;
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

// Libraries of templates often call their headers NAME.cu.
static bool is_header(const PortUnit *unit, const Source *source) {
  const TreeFile *own = unit->state->file;
  const TreeFile *file = g_hash_table_lookup(
      unit->state->tree->by_path, source->path + strlen(own->shown) - strlen(own->entry->path));
  return source_kind(source->path) == SOURCE_HEADER || (file && file->includers->len);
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
        !g_hash_table_contains(reached, function) && !is_header(program->unit, home);
    bool may_have_locks = program->may_spin && home == program->unit->source;
    if (!stands_alone && !(may_have_locks && function_may_spin(program, function))) continue;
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
  g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func((GDestroyNotify)source_free);
  bool has_sizes = signs_of_much_shared_memory(source);
  bool whole = launches || !is_header(unit, source);
  unsigned signs = read_companions(unit, whole, has_sizes, others);
  // Meetings are judged from kernels.
  if (!whole) signs &= ~SIGN_MEETS;
  if (!signs && !has_sizes) return;

  g_autoptr(Program) program = program_new(unit, others);
  if (!program) {
    port_report(unit, source->tokens.begin, SEVERITY_WARNING, "progress",
                "this file's macros expand too far for it to be checked for spin locks and waits");
    return;
  }
  program->may_spin = signs & SIGN_SPINS;
  g_autoptr(GArray) reasons = g_array_new(false, false, sizeof(Reason));
  if (signs & (SIGN_SPINS | SIGN_MEETS)) check_functions(program, reasons);
  if (reasons->len) warp_per_wave_port(program, reasons);
  if (has_sizes) shared_memory_check(program);
  if (signs & SIGN_FRAGMENTS) fragments_check(program);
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
  port_insert_first(unit, line);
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
