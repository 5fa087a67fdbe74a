// A local that is added to before anything sets it mostly starts at zero on NVIDIA GPUs, and on AMD
// holds what the register held. The port zeroes those alone. Zeroing every local would break
// `int v; if (c) v = x;`, of which both vendors' compilers make `v = x`.
#include "port/passes.h"

#define MARK "WAVEPORT_ZERO"

static bool is_number_type(const Token *type) {
  return token_in(type, "int unsigned long short char float double size_t uint uint8_t uint16_t "
                        "uint32_t uint64_t int8_t int16_t int32_t int64_t");
}

// What follows `name[i][j].x`.
static const Token *past_element(const Token *name) {
  const Token *end = name + 1;
  while (token_is(end, "[")) end = token_skip(end);
  return token_is(end, ".") && token_in(end + 1, "x y z w") ? end + 2 : end;
}

// The end of the declarator or assignment that starts at the token.
static const Token *next_separator(const Token *token) {
  while (token->kind != TOKEN_END && token->to_match >= 0 && !token_in(token, ", ; {"))
    token = token_skip(token);
  return token;
}

static bool is_updated(const Token *name) {
  const Token *sign = past_element(name);
  if (token_in(sign, "+= -= |= ^= ++ --") || token_in(name - 1, "++ --")) return true;
  if (sign != name + 1 || !token_is(sign, "=")) return false;
  // `sum = sum + x` and `top = max(top, x)`.
  const Token *read = sign + 1;
  if (token_in(read, "max min fmax fmaxf fmin fminf") && token_is(read + 1, "(")) read += 2;
  return token_equal(read, name) && token_in(read + 1, "+ - | ^ ,");
}

typedef struct {
  const Token *type, *semicolon;
} Local;

// Notes the variables that a statement declares with no value. `first` starts the statement.
static void note_locals(GHashTable *unset, const Token *first) {
  const Token *type = first;
  while (is_number_type(type + 1) && token_in(type, "unsigned signed long short volatile")) type++;
  if (type[1].kind != TOKEN_NAME || !token_in(past_element(type + 1), ", ; =") ||
      token_in(type, "return else do goto delete throw using case struct class union enum"))
    return;
  const Token *semicolon = next_separator(type);
  while (token_is(semicolon, ",")) semicolon = next_separator(semicolon + 1);
  if (!token_is(semicolon, ";") || semicolon->branch != first->branch) return;
  for (const Token *name = type + 1; name < semicolon; name = next_separator(name) + 1)
    if (name->kind == TOKEN_NAME && name->branch == first->branch &&
        token_in(past_element(name), ", ;"))
      g_hash_table_replace(unset, (void *)name,
                           g_memdup2(&(Local){type, semicolon}, sizeof(Local)));
}

static void zero_local(PortUnit *unit, const Local *local, const Token *use, bool may_be_set) {
  if (!port_is_live(unit, use) || port_is_amd_only(unit, use)) return;
  g_autofree char *mark = g_strdup_printf(" " MARK "(%.*s)", (int)use->length, use->text);
  edits_insert_after(unit->edits, local->semicolon, mark);
  unit->state->needs_portable = true;
  if (may_be_set || !is_number_type(local->type)) return;
  port_report(unit, use, SEVERITY_WARNING, "unset-local",
              "%.*s is read here before it is set; on AMD the port starts it at zero, as NVIDIA "
              "GPUs mostly do",
              (int)use->length, use->text)
      ->fix = g_strdup("Give it a value where it is declared.");
}

static void port_function(PortUnit *unit, const Function *function, GHashTable *unset) {
  const Token *last_macro = function->body; // A statement that is a macro may set any variable.
  for (const Token *token = function->body; token < token_match(function->body); token++) {
    if (token->kind != TOKEN_NAME || token_in(token - 1, ". -> ::")) continue;
    if (token_is(token, MARK)) unit->state->needs_portable = true;
    const Local *local = g_hash_table_lookup(unset, token);
    if (local && token > local->semicolon) {
      if (token < token_match(token_parent(local->semicolon)) && is_updated(token))
        zero_local(unit, local, token, last_macro > local->semicolon);
      g_hash_table_remove(unset, token);
    } else if (!token->in_directive && token_in(token_previous(token), "; { }") &&
               token_parent(token) && token_is(token_parent(token), "{")) {
      if (token_is_capitals(token) && token_in(token + 1, "( ;")) last_macro = token;
      const Token *scope = token_parent(token);
      if (!token_in(scope - 1, "struct union") && !token_in(scope - 2, "struct class union"))
        note_locals(unset, token);
    }
  }
}

void pass_unset_locals(PortUnit *unit) {
  g_autoptr(GHashTable) unset = g_hash_table_new_full(token_hash, token_hash_equal, NULL, g_free);
  for (unsigned i = 0; i < unit->functions->len; i++) {
    const Function *function = &g_array_index(unit->functions, Function, i);
    if ((!function->kernel && !function->device) || function->body->in_directive) continue;
    g_hash_table_remove_all(unset);
    port_function(unit, function, unset);
  }
}
