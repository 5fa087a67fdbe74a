// Makes the double constants in float expressions float. Overloading then picks the float versions
// of exp, pow and the like.
#include "review/fixes/fixes.h"

#include "review/host/query.h"

static bool narrow_statement(Rewrite *rewrite, Span statement) {
  bool found = false;
  EACH_TOKEN(token, statement) {
    if (!code_is_double_constant(rewrite->code, token)) continue;
    found = true;
    if (token->kind == TOKEN_NUMBER) {
      rewrite_replace(rewrite, span_of(token), "%sf", word_of(token));
    } else if (!token_is(token + 1, "(")) {
      rewrite_replace(rewrite, span_of(token), "float(%s)", word_of(token));
    } else { // A function-like macro.
      const Macro *macro = code_macros_named(rewrite->code, token)->pdata[0];
      EACH_TOKEN(inner, macro->body)
      if (inner->kind == TOKEN_NUMBER && code_is_double_constant(rewrite->code, inner))
        rewrite_replace(rewrite, span_of(inner), "%sf", word_of(inner));
    }
  }
  return found;
}

bool fix_single_precision(const Analysis *analysis, const Fault *fault, Rewrite *rewrite) {
  bool found = false;
  unsigned line = 0;
  EACH_SITE(site, fault->kernel) {
    if ((site->kind != SITE_DOUBLE && site->kind != SITE_DOUBLE_CONVERSION) || site->place.line == line) continue;
    line = site->place.line;
    found |= narrow_statement(rewrite, code_accidental_double_at(analysis->code, site->place));
  }
  rewrite_assume(rewrite, "single precision is enough in `%s`: the rounding changes", fault->kernel->name);
  return found;
}
