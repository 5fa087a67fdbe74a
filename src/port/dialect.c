// C++ that nvcc and its host compiler read in one way, and clang in another or not at all.
#include "port/passes.h"

// The type in the nearest `half2 name` before the use, in the same function.
static const Token *half_pair_type(const PortUnit *unit, const Token *use) {
  const Function *function = function_at(unit->functions, use);
  for (const Token *token = use - 1; function && token > function->parameters; token--)
    if (token_equal(token, use) && declaration_at(token) == DECLARES_OBJECT)
      return token_in(token - 1, "half2 __half2") ? token - 1 : NULL;
  return NULL;
}

// `pair = {}` fits two of the assignments that HIP's half2 has. Naming the type picks one.
static void port_empty_braces(PortUnit *unit, const Token *open) {
  const Token *name = open - 2;
  if (!token_is(open + 1, "}") || !token_is(open - 1, "=") || name->kind != TOKEN_NAME ||
      !token_in(name - 1, "; { } ) else") || port_is_amd_only(unit, open))
    return;
  const Token *type = half_pair_type(unit, name);
  g_autofree char *text = type ? token_text(type) : NULL;
  if (text) edits_insert_before(unit->edits, open, text);
}

static bool draws_number(Span argument) {
  for (const Token *token = argument.begin; token < argument.end; token++)
    if (token_is(token + 1, "(") && token_in(token, "rand random drand48 lrand48")) return true;
  return false;
}

// gcc works out a call's arguments from the last to the first, and clang from the first. Only a
// .cu file changes compiler.
static const Token *check_argument_order(PortUnit *unit, const Token *draw) {
  const Token *open = token_parent(draw);
  for (; open && token_is(open, "(") && token_match(open); open = token_parent(open)) {
    Span arguments[8];
    unsigned count = MIN(token_arguments(open, arguments, 8), 8u), draws = 0;
    for (unsigned i = 0; i < count; i++) draws += draws_number(arguments[i]);
    if (draws < 2 || token_in(open - 1, "for if while") ||
        (open[-1].kind != TOKEN_NAME && !token_is(open - 1, ">")))
      continue;
    if (port_is_live(unit, draw) && !port_is_amd_only(unit, draw))
      port_report(unit, draw, SEVERITY_WARNING, "argument-order",
                  "the arguments of this call draw random numbers in the other order on AMD, where "
                  "clang compiles the host code, so the program's data will differ")
          ->fix = g_strdup("Draw the numbers into variables first.");
    return token_match(open);
  }
  return draw;
}

void pass_dialect(PortUnit *unit) {
  const Source *source = unit->source;
  bool has_pairs = strstr(source->text, "half2");
  bool draws = source_kind(source->path) == SOURCE_CUDA && strstr(source->text, "rand");
  if (!has_pairs && !draws) return;
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++) {
    if (has_pairs && token_is(token, "{")) port_empty_braces(unit, token);
    if (draws && draws_number((Span){token, token + 1})) token = check_argument_order(unit, token);
  }
}
