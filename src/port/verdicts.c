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
  routine.name = g_intern_string(text);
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

static void index_routine(GHashTable *hard, const Routine *routine) {
  Token name = token_of(routine->name);
  void *key = GUINT_TO_POINTER(token_hash(&name));
  const Routine *rival = g_hash_table_lookup(hard, key);
  if (routine->effort > (rival ? rival->effort : EFFORT_MECHANICAL))
    g_hash_table_insert(hard, key, (void *)routine);
}

// Raises the efforts of a file's routines to those of what they call. Returns whether any rose.
static bool inherit(TreeFile *file, GHashTable *hard) {
  bool rose = false;
  for (unsigned i = 0; i < file->routines->len; i++) {
    Routine *routine = &g_array_index(file->routines, Routine, i);
    for (unsigned k = 0; g_hash_table_size(hard) && k < routine->mentions->len; k++) {
      const Routine *callee = g_hash_table_lookup(
          hard, GUINT_TO_POINTER(g_array_index(routine->mentions, unsigned, k)));
      if (!callee || callee->effort <= routine->effort) continue;
      routine->effort = callee->effort;
      routine->reason = callee->reason;
      rose = true;
    }
    index_routine(hard, routine);
  }
  return rose;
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
    g_autoptr(GHashTable) hard = g_hash_table_new(NULL, NULL);
    for (int round = 0, rose = true; rose || (round == 1 && g_hash_table_size(hard)); round++) {
      rose = false;
      for (unsigned k = files->len; k--;) rose |= inherit(files->pdata[k], hard);
    }
  }
}
