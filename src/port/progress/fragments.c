// CUDA does not say which element of a WMMA fragment is which, and the MFMA path makes use of that.
// Programs rely on NVIDIA's order anyway. Any use of a fragment's x[] other than doing the same to
// every element is taken for that, and gets the portable path, which keeps NVIDIA's order.
#include "port/progress/hazards.h"

// The use that `fragment<...>` names, or for a template's parameter, a token that stands for it.
static const Token *named_use(const Token *type, const Token *close) {
  const Token *use = span_find_in((Span){type, close}, "matrix_a matrix_b accumulator");
  return use ? use : type + 2;
}

// Maps each variable and alias of a fragment type to its use: matrix_a, matrix_b or accumulator.
static GHashTable *find_fragments(const Program *program) {
  GHashTable *uses = g_hash_table_new(token_hash, token_hash_equal);
  for (const Token *type = program->source->tokens.begin; type < program->source->tokens.end;
       type++) {
    const Token *close = token_is(type + 1, "<") ? token_match_angle(type + 1) : NULL;
    const Token *use = g_hash_table_lookup(uses, type);
    if (close && token_is(type, "fragment")) use = named_use(type, close);
    if (!use) continue;
    const Token *start = token_statement_begin(type), *name = (close ? close : type) + 1;
    if (token_is(start, "using")) g_hash_table_insert(uses, (void *)(start + 1), (void *)use);
    for (bool more = true; more; name++) {
      while (token_in(name, "& * const")) name++;
      if (name->kind != TOKEN_NAME) break;
      g_hash_table_insert(uses, (void *)name, (void *)use);
      for (name++; token_is(name, "[");) name = token_skip(name);
      more = token_is(name, ",") && token_in(name + 2, ", ; [");
    }
  }
  return uses;
}

// The use of the fragment whose member `x` is, or NULL if it is something else's.
static const Token *use_of(GHashTable *uses, const Token *x) {
  if (!token_is(x, "x") || !token_in(x - 1, ". ->")) return NULL;
  const Token *name = x - 2;
  while (token_is(name, "]") && token_match(name)) name = token_match(name) - 1;
  return g_hash_table_lookup(uses, name);
}

// Whether `x[i]` is in a loop over all elements that uses i for nothing else, and one kind of
// fragment.
static bool is_elementwise(Program *program, GHashTable *uses, const Token *x) {
  const Function *function = function_at(program->functions, x);
  const Token *index = x + 2, *use = use_of(uses, x);
  if (!function || !token_is(x + 1, "[") || !token_is(index + 1, "]")) return false;
  const Statement *loop = statement_holding(statement_body(program, function), x);
  while (loop && (loop->kind != STATEMENT_LOOP || !span_find_equal(loop->condition, index)))
    loop = loop->parent;
  if (!loop || !token_in(loop->condition.end - 1, "num_elements num_storage_elements") ||
      !token_is(loop->condition.begin - 2, "0"))
    return false;
  for (const Token *token = loop->child->span.begin; token < loop->child->span.end; token++) {
    const Token *other = use_of(uses, token);
    if (other && use && !token_equal(other, use)) return false;
    if (token_equal(token, index) && !(token_is(token - 2, "x") && token_is(token + 1, "]")))
      return false;
  }
  return true;
}

// Whether the program defines `struct type`, and gives it a member x of its own.
static bool declares_x(const Program *program, const Token *type) {
  for (const Token *token = program->source->tokens.begin; token < program->source->tokens.end;
       token++)
    if (token_equal(token, type) && token_is(token - 1, "struct") && token_is(token + 1, "{"))
      return span_find((Span){token + 1, token_skip(token + 1)}, "x");
  return false;
}

// Whether the `x` of `name.x` is that of such a struct, by the nearest declaration in its function.
static bool is_own_member(const Program *program, const Token *x) {
  const Function *function = function_at(program->functions, x);
  if (!function || token_in(x - 3, ". ->")) return false;
  for (const Token *name = x - 3; name > function->parameters; name--) {
    if (!token_equal(name, x - 2) || !token_in(name + 1, ", ) ; = {")) continue;
    const Token *type = token_is(name - 1, "&") ? name - 2 : name - 1;
    if (type->kind == TOKEN_NAME) return declares_x(program, type);
  }
  return false;
}

static bool relies_on_order(Program *program, GHashTable *uses, const Token *token) {
  // The address of a fragment, cast to another type.
  if (g_hash_table_contains(uses, token) && token_is(token - 1, "&") && !token_in(token + 1, ". ["))
    return token_is(token - 3, token_is(token - 2, ")") ? "*" : ">");
  // A template's parameter may be a fragment too, so an x[] of unknown type counts.
  if (!use_of(uses, token) && (!token_is(token, "x") || !token_is(token - 1, ".") ||
                               !token_is(token + 1, "[") || is_own_member(program, token)))
    return false;
  return !is_elementwise(program, uses, token);
}

void fragments_check(Program *program) {
  PortUnit *unit = program->unit;
  if (!span_find(program->source->tokens, "load_matrix_sync")) return;
  g_autoptr(GHashTable) uses = find_fragments(program);
  for (const Token *token = program->source->tokens.begin; token < program->source->tokens.end;
       token++) {
    if (!relies_on_order(program, uses, token)) continue;
    if (source_kind(unit->source->path) != SOURCE_HEADER)
      hazard_define(unit, "WAVEPORT_PORTABLE_MMA");
    const Token *own = program_report_at(program, token);
    if (!own) continue;
    Finding *note =
        port_report(unit, own, SEVERITY_NOTE, "hotspot",
                    "this relies on which element of a fragment is which, so WMMA keeps "
                    "NVIDIA's layout here and cannot use MFMA");
    note->fix = g_strdup("Store the fragment to shared memory and work on it there, or treat all "
                         "num_elements alike.");
    return;
  }
}
