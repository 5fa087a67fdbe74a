// Makes float what is double by accident: constants, temporaries, and the versions of exp, pow and
// the like that an integer or a double argument picks.
#include "review/fixes/fixes.h"

#include "review/host/query.h"

#include <float.h>
#include <math.h>

static bool narrow_constant(Change *change, const Token *token) {
  double size = fabs(value_of(change->code, span_of(token)).real);
  if (token->kind == TOKEN_NUMBER) {
    change_replace(change, span_of(token), "%sf", word_of(token));
  } else if (token_is(token + 1, "[")) {
    change_replace(change, span_of(token), "float(%s", word_of(token));
    change_replace(change, span_of(subscripts_end(token) - 1), "])");
  } else if (!token_is(token + 1, "(")) {
    change_replace(change, span_of(token), "float(%s)", word_of(token));
  } else { // A function-like macro.
    const Macro *macro = code_macros_named(change->code, token)->pdata[0];
    EACH_TOKEN(inner, macro->body)
    if (inner->kind == TOKEN_NUMBER && code_is_double_constant(change->code, inner))
      change_replace(change, span_of(inner), "%sf", word_of(inner));
  }
  return size == 0 || (size >= FLT_MIN && size <= FLT_MAX);
}

// A kernel's parameter is the host's business too, and a statement may declare other doubles.
static void narrow_temporary(Change *change, const Token *token, const Variable *variable,
                             Span statement) {
  const Function *function = code_function_at(change->code, token);
  bool is_own = variable->parameter >= 0
                    ? !function->kernel && !function->host
                    : variable->is_alone || span_holds(statement, variable->token);
  if (is_own)
    change_replace(change, span_of(span_find(variable->type, "double")), "float");
  else
    change_replace(change, span_of(token), "float(%s)", variable->name);
}

// powf takes a logarithm and an exponential, even for a square.
static void narrow_call(Change *change, const Token *name) {
  Span base = call_argument(name, 0), call = {name, token_skip(name + 1)};
  if (token_is(name - 1, "::") && token_is(name - 2, "std")) call.begin -= 2;
  Value power = value_of(change->code, call_argument(name, 1));
  double times = power.kind == VALUE_REAL ? power.real : (double)power.parts[0];
  if (!token_is(name, "pow") || power.certainty != CERTAIN || !span_is_pure(base) ||
      (times != 2 && times != 3)) {
    change_replace(change, (Span){call.begin, name + 1}, "%sf", word_of(name));
    return;
  }
  const char *factor = change_text(change, (Span){base.begin - 1, base.end});
  change_replace(
      change, call,
      times == 2 ? "(float%1$s) * float%1$s))" : "(float%1$s) * float%1$s) * float%1$s))", factor);
}

static bool narrow_statement(Change *change, Span statement, bool allows_temporaries) {
  const Code *code = change->code;
  // Backwards, so that a call's arguments are done before the call.
  for (const Token *token = statement.end; token-- > statement.begin;) {
    const Variable *variable = code_variable(code, token);
    if (code_is_double_constant(code, token)) {
      if (!narrow_constant(change, token)) return false;
    } else if (variable_is_double_temporary(variable)) {
      if (!allows_temporaries) return false;
      narrow_temporary(change, token, variable, statement);
    } else if (token_in(token, DOUBLE_FUNCTIONS) && token_is(token + 1, "(") &&
               !token_in(token - 1, ". ->") && code_functions_named(code, token)->len == 0) {
      narrow_call(change, token);
    }
  }
  const Function *function = code_function_at(code, statement.begin);
  if (allows_temporaries && span_find(statement, "return") && !function->host &&
      token_is(function->name - 1, "double"))
    change_replace(change, span_of(function->name - 1), "float");
  return true;
}

// Where the results are whole numbers, a last digit of precision can change one.
static bool stores_only_floats(const Kernel *kernel) {
  EACH(const Buffer, buffer, kernel->sample->buffers) {
    const Variable *pointer =
        code_variable_in(kernel->code, function_body(kernel->definition), buffer->name);
    if (buffer->space == IN_GLOBAL && buffer->is_written &&
        !(pointer && code_reaches(kernel->code, pointer->type, "float float2 float3 float4")))
      return false;
  }
  return true;
}

// A template or a helper may also serve a kernel that means its doubles.
static bool serves_doubles(const Analysis *analysis, Place place) {
  EACH(const Kernel, kernel, analysis->kernels) {
    if (!kernel_keeps_doubles(kernel)) continue;
    EACH_SITE(site, kernel)
    if (site->place.file == place.file && site->place.line == place.line) return true;
  }
  return false;
}

bool fix_single_precision(const Analysis *analysis, const Fault *fault, Change *change) {
  g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
  EACH_SITE(site, fault->kernel) {
    if (site->kind != SITE_DOUBLE && site->kind != SITE_DOUBLE_CONVERSION) continue;
    Span statement = code_accidental_double_at(analysis->code, site->place);
    if (!span_is_empty(statement) && g_hash_table_add(done, (void *)statement.begin) &&
        (serves_doubles(analysis, site->place) ||
         !narrow_statement(change, statement, stores_only_floats(fault->kernel))))
      return false;
  }
  change_assume(change, "single precision is enough in `%s`: the rounding changes",
                fault->kernel->name);
  return g_hash_table_size(done) > 0;
}
