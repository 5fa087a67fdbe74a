// Makes the double constants in float expressions float. Overloading then picks the float versions
// of exp, pow and the like.
#include "review/fixes/fixes.h"

#include "review/host/query.h"

static bool narrow_statement(Change *change, Span statement) {
  bool found = false;
  EACH_TOKEN(token, statement) {
    if (!code_is_double_constant(change->code, token)) continue;
    found = true;
    if (token->kind == TOKEN_NUMBER) {
      change_replace(change, span_of(token), "%sf", word_of(token));
    } else if (!token_is(token + 1, "(")) {
      change_replace(change, span_of(token), "float(%s)", word_of(token));
    } else { // A function-like macro.
      const Macro *macro = code_macros_named(change->code, token)->pdata[0];
      EACH_TOKEN(inner, macro->body)
      if (inner->kind == TOKEN_NUMBER && code_is_double_constant(change->code, inner))
        change_replace(change, span_of(inner), "%sf", word_of(inner));
    }
  }
  return found;
}

bool fix_single_precision(const Analysis *analysis, const Fault *fault, Change *change) {
  bool found = false;
  unsigned line = 0;
  EACH_SITE(site, fault->kernel) {
    if ((site->kind != SITE_DOUBLE && site->kind != SITE_DOUBLE_CONVERSION) ||
        site->place.line == line)
      continue;
    line = site->place.line;
    found |= narrow_statement(change, code_accidental_double_at(analysis->code, site->place));
  }
  change_assume(change, "single precision is enough in `%s`: the rounding changes",
                fault->kernel->name);
  return found;
}
