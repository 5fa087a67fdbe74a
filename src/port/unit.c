// Takes one file through the passes, and gives them the services of unit.h.
#include "port/asm/asm.h"
#include "port/passes.h"
#include "port/progress/progress.h"

// Of two marks that start at one token, the outer one's pass comes first.
static void (*const passes[])(PortUnit *unit) = {
    pass_names,          pass_pasting,  pass_launches,       pass_guards,       pass_dialect,
    pass_relaxed_rules,  pass_spaces,   pass_shared_objects, pass_initialisers, pass_argument_order,
    pass_lockstep,       pass_shifts,   pass_own_hip,        pass_float_casts,  pass_unset_locals,
    pass_gnu_extensions, pass_overflow, pass_host_checks,    port_asm,          port_progress,
    pass_aliasing,       pass_returns,  pass_includes,       verdicts_collect,
};

static bool is_inside_call(const Token *token, const char *macro) {
  for (const Token *open = token_parent(token); open; open = token_parent(open))
    if (token_is(open - 1, macro)) return true;
  return false;
}

bool port_is_live(const PortUnit *unit, const Token *token) {
  int reach = unit->state->reach[token->branch] & REACH_AMD;
  if (reach == REACH_HOST) {
    const Function *function = function_at(unit->functions, token);
    if (function && (function->kernel || function->device) && !function->host) return false;
  }
  return reach && !is_inside_call(token, "WAVEPORT_ON_NVIDIA");
}

bool port_is_amd_only(const PortUnit *unit, const Token *token) {
  int reach = unit->state->reach[token->branch];
  return (reach && !(reach & REACH_NVIDIA)) || is_inside_call(token, "WAVEPORT_ON_AMD");
}

bool port_may_be_cuda(const PortUnit *unit) {
  SourceKind kind = source_kind(unit->source->path);
  return kind != SOURCE_HOST && kind != SOURCE_HIP;
}

bool port_was_nvccs(const PortUnit *unit, const Token *token) {
  if (!port_is_live(unit, token) || port_is_amd_only(unit, token)) return false;
  const Function *function = function_at(unit->functions, token);
  if (source_kind(unit->source->path) == SOURCE_CUDA || (function && function->device)) return true;
  g_autoptr(GPtrArray) includers = tree_closure(unit->state->file, true);
  for (unsigned i = 0; i < includers->len; i++)
    if (source_kind(((const TreeFile *)includers->pdata[i])->shown) == SOURCE_CUDA) return true;
  return function && function->kernel;
}

static void mark(PortUnit *unit, const Token *token, Effort effort, const char *reason) {
  if (effort == EFFORT_MECHANICAL) return;
  g_array_append_val(unit->state->marks,
                     ((Mark){token, effort, tree_intern(unit->state->tree, reason)}));
}

void port_record(PortUnit *unit, const Token *token, const char *category, const char *name,
                 Effort effort) {
  Tree *tree = unit->state->tree;
  Place place =
      tree->options->constructs ? source_place(unit->source, token) : (Place){.line = token->line};
  Construct construct = {tree_intern(tree, category), tree_intern(tree, name), place.line,
                         place.column, effort};
  g_array_append_val(unit->state->file->constructs, construct);
  mark(unit, token, effort, name);
}

Finding *port_report(PortUnit *unit, const Token *token, Severity severity, const char *rule,
                     const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Finding *finding = report_addv(unit->state->file->report, severity, rule,
                                 source_place(unit->source, token), format, arguments);
  va_end(arguments);
  finding->excerpt = source_excerpt(unit->source, token);
  static const Effort efforts[] = {EFFORT_MECHANICAL, EFFORT_REVIEW, EFFORT_REWRITE};
  mark(unit, token, g_str_equal(rule, "hotspot") ? EFFORT_REVIEW : efforts[severity], rule);
  return finding;
}

const Token *port_guard_position(const PortUnit *unit, const Token *token) {
  const Macro *macro = source_macro_at(unit->source, token);
  if (token->in_directive && (!macro || token < macro->body.begin)) return NULL;
  const Token *floor = macro ? macro->body.begin : unit->source->tokens.begin;
  const Token *first = MAX(source_token_at_line(unit->source, token->line), floor);
  while (first > floor && token_in(first - 1, "# ##")) first -= 1 + token_is(first - 1, "##");
  return MAX(first - token_is(first, "##"), floor);
}

void port_unsupported(PortUnit *unit, const Token *token, const char *rule, const char *advice,
                      const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  port_report(unit, token, SEVERITY_ERROR, rule, "%s", message)->fix = g_strdup(advice);

  const Token *position = port_guard_position(unit, token);
  unit->state->needs_portable = true;
  if (!position || token_is(position, "WAVEPORT_TODO") ||
      !g_hash_table_add(unit->state->guarded, (void *)position))
    return;
  g_autofree char *escaped = g_strescape(message, NULL);
  g_autofree char *guard = g_strdup_printf("WAVEPORT_TODO(\"%s\") ", escaped);
  edits_insert_before(unit->edits, position, guard);
}

void port_keep_for_nvidia(PortUnit *unit, Span span) {
  if (span.begin == span.end || token_is(span.begin, "WAVEPORT_ON_NVIDIA")) return;
  edits_insert_before(unit->edits, span.begin, "WAVEPORT_ON_NVIDIA(");
  edits_insert_after(unit->edits, span.end - 1, ")");
  unit->state->needs_portable = true;
}

void port_include_first(PortUnit *unit, const char *header) {
  void *name = (void *)tree_intern(unit->state->tree, header);
  if (!g_ptr_array_find(unit->state->first_includes, name, NULL))
    g_ptr_array_add(unit->state->first_includes, name);
}

void port_need_header(PortUnit *unit, const char *header) {
  const char *cuda_header = table_header_bringing(header);
  unit->state->needs_portable = true;
  if (cuda_header)
    port_include_first(unit, cuda_header);
  else
    tree_need_header(unit->state->tree, header);
}

static const GPtrArray *read_closure(PortUnit *unit, GPtrArray **sources, bool upwards) {
  if (*sources) return *sources;
  *sources = g_ptr_array_new_with_free_func((GDestroyNotify)source_free);
  g_autoptr(GPtrArray) files = tree_closure(unit->state->file, upwards);
  for (unsigned i = 0; i < files->len; i++) {
    Source *source = tree_read(files->pdata[i], NULL);
    if (source) g_ptr_array_add(*sources, source);
  }
  return *sources;
}

const GPtrArray *port_included(PortUnit *unit) {
  return read_closure(unit, &unit->state->included, false);
}

const GPtrArray *port_includers(PortUnit *unit) {
  return read_closure(unit, &unit->state->includers, true);
}

Constant port_evaluate(PortUnit *unit, Span expression) {
  UnitState *state = unit->state;
  if (!state->constants) {
    state->constants = constants_new();
    constants_add(state->constants, unit->source);
    const GPtrArray *sources = port_included(unit);
    for (unsigned i = 0; i < sources->len; i++) constants_add(state->constants, sources->pdata[i]);
  }
  return constants_evaluate(state->constants, expression);
}

static const Arch *tightest_target(const PortOptions *options) {
  const Arch *target = options->arch_count ? options->archs[0] : arch_find("gfx942");
  for (unsigned i = 0; i < options->arch_count; i++)
    if (options->archs[i]->shared_per_block < target->shared_per_block) target = options->archs[i];
  return target;
}

// A file that holds only device code, whose name a program that uses NVRTC spells out.
static bool is_compiled_at_run_time(const Tree *tree, const TreeFile *file, const Source *source) {
  Token create = token_of("nvrtcCreateProgram");
  return file->named_in_string && !file->includers->len && tree->uses[table_name(&create)->index] &&
         !span_find(source->tokens, "main") && !span_find(source->tokens, "<<<");
}

// A run-time compiler gets the text alone, and would not find the port's headers.
static void leave_for_run_time(PortUnit *unit) {
  const GArray *constructs = unit->state->file->constructs;
  for (unsigned i = 0; i < constructs->len; i++) {
    const Construct *construct = &g_array_index(constructs, Construct, i);
    Token name = token_of(construct->name);
    const NameRow *row = table_name(&name);
    if (row && row->kind != NAME_GUARD && !row->advice && !table_renames(row)) continue;
    port_report(unit, source_token_at_line(unit->source, construct->line), SEVERITY_ERROR,
                "run-time-source",
                "%s needs porting, and this file is left as it is because NVRTC compiles it",
                construct->name)
        ->fix = g_strdup(
        "Compile the file ahead of time, or write its HIP version under #ifdef __HIPCC_RTC__.");
  }
}

void unit_port(Tree *tree, TreeFile *file) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Source) source = tree_read(file, &error);
  if (!source) {
    report_add(file->report, SEVERITY_ERROR, "unreadable", (Place){file->shown, 0, 0},
               "not ported: %s", error->message);
    return;
  }
  g_autoptr(GArray) functions = functions_find(source),
                    marks = g_array_new(false, false, sizeof(Mark));
  g_autoptr(Edits) edits = edits_new(source);
  g_autoptr(GHashTable) lacked = g_hash_table_new(token_hash, token_hash_equal);
  g_autoptr(GPtrArray) first_includes = g_ptr_array_new();
  g_autoptr(GHashTable) guarded = g_hash_table_new(NULL, NULL);
  UnitState state = {.tree = tree,
                     .file = file,
                     .lacked = lacked,
                     .marks = marks,
                     .first_includes = first_includes,
                     .guarded = guarded};
  PortUnit unit = {source, functions, edits, tightest_target(tree->options), &state};
  spaces_expand(&unit, functions);
  g_autofree uint8_t *reach = branches_reach(source, file, &unit);
  state.reach = reach;
  for (unsigned i = 0; i < G_N_ELEMENTS(passes); i++) passes[i](&unit);

  if (is_compiled_at_run_time(tree, file, source))
    leave_for_run_time(&unit);
  else if (edits_count(edits) && tree->options->mode != PORT_AUDIT)
    file->ported = edits_apply(edits);
  report_sort_by_place(file->report);
  g_clear_pointer(&state.constants, constants_free);
  g_clear_pointer(&state.aliases, g_hash_table_unref);
  g_clear_pointer(&state.variables, g_hash_table_unref);
  g_clear_pointer(&state.included, g_ptr_array_unref);
  g_clear_pointer(&state.includers, g_ptr_array_unref);
}
