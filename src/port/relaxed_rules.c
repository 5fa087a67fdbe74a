// Errors in C++ that nvcc lets pass in device code.
#include "port/passes.h"
#include "port/statement.h"
#include "port/variables.h"

// Whether the statements give a new variable a value, and nothing up to `end` uses any of theirs.
static bool wants_own_scope(PortUnit *unit, Span run, const Token *end) {
  enum { REACH = 4000 };
  bool initialises = false;
  for (const Token *name = run.begin; name < run.end; name = token_skip(name)) {
    if (name->in_directive && !token_is(token_directive(name) + 1, "pragma")) return false;
    const Variable *variable = variable_at(unit, name);
    if (!variable || variable->name != name) continue;
    for (const Token *later = run.end; later < MIN(end, run.end + REACH); later++)
      if (token_equal(later, name) && variable_at(unit, later) == variable) return false;
    initialises |= value_end(name) > name + 1;
  }
  return initialises;
}

// `case 0: int n = 1; ... case 1:` jumps past an initialiser, unless the first case has braces.
static void port_switch(PortUnit *unit, const Token *open) {
  g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
  const Token *first = NULL;
  for (const Statement *part = statement_read(open, memory)->child; part; part = part->next) {
    if (part->kind != STATEMENT_LABEL) {
      if (!first) first = part->span.begin;
      continue;
    }
    Span run = {first, part->span.begin};
    if (first && !run.end[-1].in_directive && wants_own_scope(unit, run, token_match(open))) {
      edits_insert_before(unit->edits, first, "{ ");
      edits_insert_after(unit->edits, run.end - 1, " }");
    }
    first = NULL;
  }
}

// `pointer > 0`
static void port_pointer_test(PortUnit *unit, const Token *sign) {
  const Token *name = sign - 1;
  if (!token_in(name - 1, "( , && || = return") || !token_in(sign + 2, ") , && || ? ;")) return;
  const Variable *variable = variable_at(unit, name);
  if (!variable || !variable->depth) return;
  g_autofree char *cast =
      g_strdup_printf("WAVEPORT_ON_AMD((decltype(+%.*s))) ", (int)name->length, name->text);
  edits_insert_before(unit->edits, sign + 1, cast);
  unit->state->needs_portable = true;
}

// Whether the function's own template has a parameter that the span names.
static bool is_dependent(const Function *function, Span span) {
  const Token *open = function->first + 1;
  if (!token_is(function->first, "template")) return false;
  for (const Token *name = open + 1, *close = token_match_angle(open); name < close; name++)
    if (name->kind == TOKEN_NAME && token_in(name + 1, ", > =") && span_find_equal(span, name))
      return true;
  return false;
}

// In `Cast<T>::run<N>(x)` the < would be a comparison, unless `template` comes before `run`.
static void port_member_template(PortUnit *unit, const Function *function, const Token *name) {
  const Token *open = token_match_angle(name - 2), *close = token_match_angle(name + 1);
  if (open && close && token_is(close + 1, "(") && !span_find((Span){name, close}, "&&") &&
      is_dependent(function, (Span){open, name}))
    edits_insert_before(unit->edits, name, "template ");
}

static void port_function(PortUnit *unit, const Function *function) {
  for (const Token *token = function->body; token < token_match(function->body); token++) {
    if (token->in_directive) continue;
    if (token_is(token, "switch")) {
      const Token *body = token_skip(token + 1);
      if (token_is(body, "{") && token_match(body) && port_was_nvccs(unit, token))
        port_switch(unit, body);
    } else if (token_is(token + 1, "0")) {
      if (token_in(token, "> >= < <=") && port_was_nvccs(unit, token))
        port_pointer_test(unit, token);
    } else if (token_is(token - 1, "::") && token_is(token + 1, "<")) {
      if (port_was_nvccs(unit, token)) port_member_template(unit, function, token);
    }
  }
}

void pass_relaxed_rules(PortUnit *unit) {
  for (unsigned i = 0; i < unit->functions->len; i++) {
    const Function *function = &g_array_index(unit->functions, Function, i);
    // A template's specifiers are often a macro's, from a file that is not in the tree.
    if (function->kernel || function->device || token_is(function->first, "template"))
      port_function(unit, function);
  }
}
