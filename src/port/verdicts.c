// A kernel's verdict is the worst effort among its own lines, and among the device functions and
// macros that it reaches in its file and in those that the file includes. Calls are matched by
// name.
#include "port/passes.h"

static int by_position(const void *a, const void *b) {
  const Token *x = ((const Mark *)a)->token, *y = ((const Mark *)b)->token;
  return (x > y) - (x < y);
}

static void add_routine(PortUnit *unit, const Token *name, Span span, bool kernel,
                        unsigned *next_mark) {
  const GArray *marks = unit->state->marks;
  Routine routine = {.line = name->line,
                     .kernel = kernel,
                     .mentions = g_array_new(false, false, sizeof(unsigned))};
  for (; *next_mark < marks->len; ++*next_mark) {
    const Mark *mark = &g_array_index(marks, Mark, *next_mark);
    if (mark->token >= span.end) break;
    if (mark->token >= span.begin && mark->effort > routine.effort)
      routine.effort = mark->effort, routine.reason = mark->reason;
  }
  for (const Token *token = name + 1; token < span.end; token++) {
    if (token->kind != TOKEN_NAME ||
        !(token_is(token + 1, "(") || token_is(token + 1, "<") || g_ascii_isupper(*token->text)))
      continue;
    unsigned hash = token_hash(token);
    if (unit->state->reach[token->branch] & REACH_AMD) g_array_append_val(routine.mentions, hash);
  }
  if (!kernel && !routine.effort && !routine.mentions->len) {
    g_array_unref(routine.mentions);
    return;
  }
  g_autofree char *text = token_text(name);
  routine.name = tree_intern(unit->state->tree, text);
  g_array_append_val(unit->state->file->routines, routine);
}

// Whether `__global__` is spelled out, or stands behind a macro of this file.
static bool is_kernel(const Function *function, GHashTable *kernel_macros) {
  for (const Token *token = function->first; token < function->name; token++)
    if (g_hash_table_contains(kernel_macros, token)) return true;
  return function->kernel;
}

void verdicts_collect(PortUnit *unit) {
  g_array_sort(unit->state->marks, by_position);
  g_autoptr(GHashTable) kernel_macros = g_hash_table_new(token_hash, token_hash_equal);
  unsigned next_mark = 0;
  for (unsigned i = 0; i < unit->source->macros->len; i++) {
    const Macro *macro = &g_array_index(unit->source->macros, Macro, i);
    add_routine(unit, macro->name, macro->body, false, &next_mark);
    if (span_find(macro->body, "__global__") && !span_find(macro->body, "{"))
      g_hash_table_add(kernel_macros, (void *)macro->name);
  }
  next_mark = 0;
  for (unsigned i = 0; i < unit->functions->len; i++) {
    const Function *function = &g_array_index(unit->functions, Function, i);
    add_routine(unit, function->name, (Span){function->first, token_match(function->body)},
                is_kernel(function, kernel_macros), &next_mark);
  }
}

// Maps the hash of each name to the routines that mention it.
static GHashTable *index_callers(const GPtrArray *routines) {
  GHashTable *callers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  for (unsigned i = 0; i < routines->len; i++) {
    Routine *routine = routines->pdata[i];
    for (unsigned k = 0; k < routine->mentions->len; k++) {
      void *key = GUINT_TO_POINTER(g_array_index(routine->mentions, unsigned, k));
      GPtrArray *list = g_hash_table_lookup(callers, key);
      if (!list) g_hash_table_insert(callers, key, list = g_ptr_array_new());
      g_ptr_array_add(list, routine);
    }
  }
  return callers;
}

// Raises to `effort` whatever reaches a routine that has it.
static void spread(const GPtrArray *routines, Effort effort) {
  g_autoptr(GPtrArray) raised = g_ptr_array_new();
  for (unsigned i = 0; i < routines->len; i++)
    if (((Routine *)routines->pdata[i])->effort == effort)
      g_ptr_array_add(raised, routines->pdata[i]);
  g_autoptr(GHashTable) callers = raised->len ? index_callers(routines) : NULL;
  for (unsigned i = 0; i < raised->len; i++) {
    const Routine *callee = raised->pdata[i];
    Token name = token_of(callee->name);
    void *key = GUINT_TO_POINTER(token_hash(&name));
    const GPtrArray *list = g_hash_table_lookup(callers, key);
    for (unsigned k = 0; list && k < list->len; k++) {
      Routine *caller = list->pdata[k];
      if (caller->effort >= effort) continue;
      caller->effort = effort;
      caller->reason = callee->reason;
      g_ptr_array_add(raised, caller);
    }
    g_hash_table_remove(callers, key);
  }
}

static bool has_kernel(const TreeFile *file) {
  for (unsigned i = 0; i < file->routines->len; i++)
    if (g_array_index(file->routines, Routine, i).kernel) return true;
  return false;
}

void verdicts_settle(Tree *tree) {
  for (unsigned i = 0; i < tree->files->len; i++) {
    if (!has_kernel(tree->files->pdata[i])) continue;
    g_autoptr(GPtrArray) files = tree_closure(tree->files->pdata[i], false);
    g_ptr_array_insert(files, 0, tree->files->pdata[i]);
    g_autoptr(GPtrArray) routines = g_ptr_array_new();
    for (unsigned k = 0; k < files->len; k++) {
      const GArray *own = ((TreeFile *)files->pdata[k])->routines;
      for (unsigned n = 0; n < own->len; n++)
        g_ptr_array_add(routines, &g_array_index(own, Routine, n));
    }
    spread(routines, EFFORT_REWRITE);
    spread(routines, EFFORT_REVIEW);
  }
}
