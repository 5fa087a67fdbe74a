// Indexes a file's declarations by name, when a pass first asks for one.
#include "port/variables.h"

#include "port/passes.h"

#define QUALIFIERS "const volatile __restrict__ __restrict"
#define INTEGER_WORDS "unsigned signed long short int char"
#define ALIASED "WAVEPORT_ALIASED"

NumberKind type_number_kind(Span type) {
  if (type.begin == type.end) return NUMBER_NONE;
  const Token *last = type.end - 1;
  if (token_in(last, "float double")) return NUMBER_REAL;
  if (token_in(last, "size_t uchar ushort uint ulong uint8_t uint16_t uint32_t uint64_t"))
    return NUMBER_UNSIGNED;
  if (!token_in(last, INTEGER_WORDS " int8_t int16_t int32_t int64_t")) return NUMBER_NONE;
  return span_find(type, "unsigned") ? NUMBER_UNSIGNED : NUMBER_SIGNED;
}

Span type_ending_at(const Token *last) {
  const Token *first = last;
  while (token_in(first, INTEGER_WORDS " double") && token_in(first - 1, INTEGER_WORDS) &&
         first[-1].in_directive == last->in_directive)
    first--;
  while (token_is(first - 1, "::") && token_is(first - 2, "std")) first -= 2;
  return (Span){first, last + 1};
}

const Token *value_end(const Token *first) {
  const Token *end = first;
  while (end->kind != TOKEN_END && end->to_match >= 0 && !token_in(end, ", ;"))
    end = token_skip(end);
  return end;
}

const Token *declaration_scope_end(const PortUnit *unit, const Token *name) {
  const Token *open = token_parent(name), *close = open ? token_match(open) : NULL;
  if (!close) return unit->source->tokens.end;
  if (!token_is(open, "(")) return close;
  const Function *function = function_at(unit->functions, name);
  if (function && function->parameters == open) return token_match(function->body);
  if (token_is(close + 1, "{")) return token_skip(close + 1);
  return token_is(open - 1, "for") ? token_statement_last(close + 1) : close;
}

// Notes the declarators that follow a type.
static void note_declarators(PortUnit *unit, Span type, const Token *name) {
  const Token *open = token_parent(name), *end = NULL;
  bool is_parameter = open && token_is(open, "(") && !token_is(open - 1, "for");
  for (;; name++) {
    unsigned depth = 0;
    for (; token_in(name, "* &") || token_in(name, QUALIFIERS); name++)
      depth += token_is(name, "*");
    if (name->kind != TOKEN_NAME || !token_in(name + 1, "= , ; ) [ ( {")) return;
    for (const Token *next = name + 1; token_is(next, "["); next = token_skip(next)) depth++;
    GArray *declared = g_hash_table_lookup(unit->state->variables, name);
    if (!declared) {
      declared = g_array_new(false, false, sizeof(Variable));
      g_hash_table_insert(unit->state->variables, (void *)name, declared);
    }
    if (!end) end = declaration_scope_end(unit, name);
    g_array_append_val(declared, ((Variable){name, type, depth, end}));
    if (is_parameter || token_is(name + 1, "(") || token_in(type.begin - 1, "< ,")) return;
    name = value_end(name);
    if (!token_is(name, ",")) return;
  }
}

// Whether a declarator follows the name, and not the rest of `a * b` or `return a`.
static bool ends_type(const PortUnit *unit, const Token *word) {
  const Token *next = word + 1;
  while (token_in(next, QUALIFIERS)) next++;
  if ((next->kind != TOKEN_NAME && !token_in(next, "* &")) || next->in_directive ||
      token_in(word, QUALIFIERS " return else case new delete goto throw do struct class typename"))
    return false;
  if (next->kind == TOKEN_NAME || type_size((Span){word, word + 1}) ||
      token_in(word - 1, "; { } const"))
    return true;
  const Function *function = token_in(word - 1, "( ,") ? function_at(unit->functions, word) : NULL;
  return function && function->parameters == token_parent(word);
}

static void index_variables(PortUnit *unit) {
  unit->state->variables =
      g_hash_table_new_full(token_hash, token_hash_equal, NULL, (GDestroyNotify)g_array_unref);
  for (const Token *word = unit->source->tokens.begin; word < unit->source->tokens.end; word++) {
    if (word->kind != TOKEN_NAME || word->in_directive) continue;
    if (token_is(word, ALIASED))
      note_declarators(unit, token_inside(word + 1), token_skip(word + 1));
    else if (ends_type(unit, word))
      note_declarators(unit, type_ending_at(word), word + 1);
  }
}

const Variable *variable_at(PortUnit *unit, const Token *name) {
  enum { TRIES = 64 }; // Declarations of the same name whose scopes have ended.
  if (name->kind != TOKEN_NAME || name->in_directive || token_in(name - 1, ". -> ::")) return NULL;
  if (!unit->state->variables) index_variables(unit);
  const GArray *declared = g_hash_table_lookup(unit->state->variables, name);
  unsigned low = 0;
  for (unsigned high = declared ? declared->len : 0; low < high;) {
    unsigned middle = (low + high) / 2;
    if (g_array_index(declared, Variable, middle).name <= name)
      low = middle + 1;
    else
      high = middle;
  }
  for (unsigned back = 1; back <= MIN(low, TRIES); back++)
    if (g_array_index(declared, Variable, low - back).scope_end >= name)
      return &g_array_index(declared, Variable, low - back);
  return NULL;
}

Span operand_type_from(PortUnit *unit, const Token *first) {
  const Variable *variable = variable_at(unit, first);
  const Token *end = first + 1;
  unsigned depth = 0;
  for (; token_is(end, "["); end = token_skip(end)) depth++;
  bool is_known = variable && variable->depth == depth && !token_in(end, ". -> (");
  return is_known ? variable->type : (Span){first, first};
}

Span operand_type_before(PortUnit *unit, const Token *last) {
  while (token_is(last, "]") && token_match(last)) last = token_match(last) - 1;
  return operand_type_from(unit, last);
}

// `using name = type;` and `typedef type name;`
static void note_aliases(GHashTable *aliases, const Source *source) {
  for (const Token *end = source->tokens.begin; end < source->tokens.end; end++) {
    if (!token_is(end, ";") || end[-1].kind != TOKEN_NAME || end[-2].kind == TOKEN_END) continue;
    Span after = type_ending_at(end - 1), before = type_ending_at(end - 2);
    if (token_is(after.begin - 1, "=") && token_is(after.begin - 3, "using"))
      g_hash_table_insert(aliases, (void *)(after.begin - 2), (void *)(end - 1));
    else if (token_is(before.begin - 1, "typedef"))
      g_hash_table_insert(aliases, (void *)(end - 1), (void *)(end - 2));
  }
}

Span type_behind_aliases(PortUnit *unit, Span type) {
  enum { MAX_STEPS = 8 };
  if (type.begin == type.end || type.end[-1].kind != TOKEN_NAME || type_number_kind(type))
    return type;
  if (!unit->state->aliases) {
    unit->state->aliases = g_hash_table_new(token_hash, token_hash_equal);
    const GPtrArray *included = port_included(unit);
    for (unsigned i = 0; i < included->len; i++)
      note_aliases(unit->state->aliases, included->pdata[i]);
    note_aliases(unit->state->aliases, unit->source);
  }
  for (int step = 0; step < MAX_STEPS && !type_number_kind(type); step++) {
    const Token *last = g_hash_table_lookup(unit->state->aliases, type.end - 1);
    if (!last) break;
    type = type_ending_at(last);
  }
  return type;
}
