// What nvcc takes because gcc does, and clang's C++ has no flag for: arithmetic on pointers to
// void, and zeroing an array whose size is not constant.
#include "port/passes.h"

#define BYTES "WAVEPORT_BYTES"

typedef enum { VARIABLE_OTHER, VARIABLE_VOID_POINTER, VARIABLE_INTEGER } VariableKind;

// Whether the token is being declared, and as what. An integer counts only if it is not constant.
static bool declares(const Token *name, VariableKind *kind) {
  if (!token_in(name + 1, "= , ; ) [")) return false;
  const Token *type = name - 1;
  unsigned stars = 0;
  for (; token_in(type, "* const __restrict__ __restrict"); type--) stars += token_is(type, "*");
  if (type->kind != TOKEN_NAME || token_in(type, "return else case")) return false;
  bool is_parameter = token_parent(name) && token_is(token_parent(name), "(");
  // After < or a comma, it is a template's parameter.
  bool is_constant =
      token_in(type - 1, "const constexpr < ,") || token_in(type - 2, "const constexpr <");
  *kind = VARIABLE_OTHER;
  if (token_is(type, "void") && stars == 1 && !token_is(name + 1, "["))
    *kind = VARIABLE_VOID_POINTER;
  if (type == name - 1 && token_in(type, "int unsigned long size_t") &&
      (is_parameter || !is_constant))
    *kind = VARIABLE_INTEGER;
  // `a * b` is a product unless `a` stands where a type can.
  return *kind || !stars || token_in(type - 1, "; { } ( , const unsigned");
}

static VariableKind kind_of(GHashTable *variables, const Token *name) {
  return GPOINTER_TO_INT(g_hash_table_lookup(variables, name));
}

// Whether the token ends `pointer`, `a.pointer` or `(void *)a`, with no other cast before it.
static bool ends_void_pointer(GHashTable *variables, const Token *last) {
  const Token *first = last;
  for (int steps = 0; steps < 3 && token_in(first - 1, ". ->"); steps++) first -= 2;
  if (token_is(first - 1, ")") && token_is(first - 2, "*")) return token_is(first - 3, "void");
  return first->kind == TOKEN_NAME && kind_of(variables, last) == VARIABLE_VOID_POINTER &&
         !token_in(first - 1, "* & )");
}

// Marks each term of the sum that follows the sign.
static void mark_terms(PortUnit *unit, const Token *sign) {
  bool is_assignment = sign->length == 2;
  do {
    const Token *end = token_skip(sign + 1);
    while (end->kind != TOKEN_END && end->to_match >= 0 && !end->in_directive &&
           !token_in(end, ", ; ? : =") &&
           (!constant_precedence(end) || is_assignment || token_in(end, "* / %")))
      end = token_skip(end);
    if (token_is(sign + 1, BYTES) || (is_assignment && !token_in(end, ", ; )"))) return;
    edits_insert_before(unit->edits, sign + 1, BYTES "(");
    edits_insert_after(unit->edits, end - 1, ")");
    sign = end;
  } while (token_in(sign, "+ -"));
}

// `int counts[n] = {0};`
static void port_zeroed_array(PortUnit *unit, GHashTable *variables, const Token *name) {
  const Token *sign = name + 1;
  bool varies = false;
  for (; token_is(sign, "[") && token_match(sign); sign = token_skip(sign))
    for (const Token *token = sign + 1; token < token_match(sign); token++)
      varies |= kind_of(variables, token) == VARIABLE_INTEGER && !token_is(token - 2, "sizeof") &&
                !token_in(token - 1, ". -> ::");
  if (!varies || !token_is(sign, "=") || !token_is(sign + 1, "{")) return;
  const Token *end = token_skip(sign + 1);
  for (const Token *token = sign + 2; token < end; token++)
    if (!token_in(token, "{ } 0 0.0 0.f 0.0f false NULL nullptr")) return;
  const Function *function = function_at(unit->functions, name);
  // A kernel can have no such array, so there the name means a constant.
  if (!token_is(end, ";") || !function || function->kernel || function->device ||
      !token_in(token_statement_begin(name),
                "int unsigned long short char bool float double size_t") ||
      !port_is_live(unit, name))
    return;
  g_autofree char *mark =
      g_strdup_printf("WAVEPORT_ALL_ZERO(%.*s, ", (int)name->length, name->text);
  edits_insert_before(unit->edits, sign, mark);
  edits_insert_after(unit->edits, end - 1, ")");
  unit->state->needs_portable = true;
}

void pass_gnu_extensions(PortUnit *unit) {
  if (!port_may_be_cuda(unit)) return;
  // Each name stands for its latest declaration.
  g_autoptr(GHashTable) variables = g_hash_table_new(token_hash, token_hash_equal);
  for (const Token *name = unit->source->tokens.begin; name < unit->source->tokens.end; name++) {
    if (name->kind != TOKEN_NAME || name->in_directive) continue;
    if (token_is(name, BYTES)) port_need_header(unit, "amd/void_pointers.h");
    VariableKind kind;
    if (declares(name, &kind)) {
      if (token_is(name + 1, "[")) port_zeroed_array(unit, variables, name);
      if (kind)
        g_hash_table_insert(variables, (void *)name, GINT_TO_POINTER(kind));
      else
        g_hash_table_remove(variables, name);
    } else if (token_in(name + 1, "+ - += -=") && ends_void_pointer(variables, name) &&
               function_at(unit->functions, name) && port_is_live(unit, name) &&
               !port_is_amd_only(unit, name)) {
      mark_terms(unit, name + 1);
      port_need_header(unit, "amd/void_pointers.h");
    }
  }
}
