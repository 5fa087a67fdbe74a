// The shape of the loop is matched. What its condition and indices mean is found by evaluating them
// for every thread and step.
#include "review/host/reduction.h"

enum { MAX_STATEMENTS = 4, MAX_THREADS = 1024 };

const Variable *reduction_array(const Code *code, const Token *token) {
  const Variable *variable = token_is(token + 1, "[") ? code_variable(code, token) : NULL;
  return variable && (variable->is_pointer || span_find(variable->type, "__shared__")) ? variable
                                                                                       : NULL;
}

static bool read_body(const Code *code, Span body, Reduction *reduction) {
  Span statements[MAX_STATEMENTS];
  Match match;
  unsigned count = span_statements(statement_inside(body), statements, MAX_STATEMENTS),
           barriers = 0;
  for (unsigned i = 0; i < count && count <= MAX_STATEMENTS; i++) {
    if (span_match(statements[i], "__syncthreads ( ) ;", NULL)) {
      barriers++;
    } else if (span_is_empty(reduction->combine) &&
               span_match(statements[i], "if ( $condition ) @combine", &match)) {
      reduction->condition = match_get(&match, "condition");
      reduction->combine = statement_inside(match_get(&match, "combine"));
    } else if (!span_match(statements[i], "$type #name = $value ;", NULL) ||
               span_find(statements[i], "[")) {
      return false;
    }
  }
  EACH_TOKEN(token, reduction->combine)
  if (reduction_array(code, token) && is_assigned(token)) reduction->own = token_inside(token + 1);
  return barriers > 0 && !span_is_empty(reduction->own);
}

bool reduction_read(const Code *code, const Token *token, Reduction *reduction) {
  Match match;
  if (!token_is(token, "for")) return false;
  *reduction = (Reduction){.loop = statement_at(token)};
  if (!span_match(reduction->loop, "for ( $type #step = $first ; $test ; $next ) @body", &match))
    return false;
  Span next = match_get(&match, "next");
  reduction->step = code_variable(code, match_get(&match, "step").begin);
  reduction->first = match_get(&match, "first");
  reduction->test = match_get(&match, "test");
  reduction->doubles =
      span_match(next, "#s *= 2", NULL) || span_match(next, "#s <<= 1", NULL) ||
      span_match(next, "#s += #s", NULL) || span_match(next, "#s = #s * 2", NULL) ||
      span_match(next, "#s = 2 * #s", NULL) || span_match(next, "#s = #s << 1", NULL);
  bool halves = span_match(next, "#s /= 2", NULL) || span_match(next, "#s >>= 1", NULL) ||
                span_match(next, "#s = #s / 2", NULL) || span_match(next, "#s = #s >> 1", NULL);
  return reduction->step && (reduction->doubles || halves) &&
         read_body(code, match_get(&match, "body"), reduction);
}

// Folds element x + step into x, if that is what the thread does.
static bool run_thread(const Code *code, const Reduction *reduction, const Binding *bindings,
                       int64_t step, unsigned threads, unsigned *counts) {
  Value is_active = value_with(code, reduction->condition, bindings),
        own = value_with(code, reduction->own, bindings);
  if (value_is(is_active, 0)) return true;
  int64_t x = own.parts[0];
  if (!value_is(is_active, 1) || !value_is(own, x) || x < 0 || x + step >= threads ||
      !counts[x + step])
    return false;
  EACH_TOKEN(token, reduction->combine) {
    if (!reduction_array(code, token) || span_equal(token_inside(token + 1), reduction->own))
      continue;
    if (is_assigned(token) ||
        !value_is(value_with(code, token_inside(token + 1), bindings), x + step))
      return false;
  }
  counts[x] += counts[x + step];
  counts[x + step] = 0;
  return true;
}

bool reduction_is_whole(const Code *code, const Reduction *reduction, unsigned threads) {
  unsigned counts[MAX_THREADS];
  for (unsigned i = 0; i < MAX_THREADS; i++) counts[i] = 1;
  Binding bindings[] = {{"threadIdx", value_dimensions(0, 0, 0)},
                        {"blockDim", value_dimensions(threads, 1, 1)},
                        {0},
                        {0}};
  int64_t step = value_with(code, reduction->first, bindings).parts[0];
  for (; step > 0 && step <= MAX_THREADS; step = reduction->doubles ? step * 2 : step / 2) {
    bindings[2] = (Binding){reduction->step->name, value_integer(step)};
    if (!value_is(value_with(code, reduction->test, bindings), 1)) break;
    for (unsigned thread = 0; thread < threads; thread++) {
      bindings[0].value.parts[0] = thread;
      if (!run_thread(code, reduction, bindings, step, threads, counts)) return false;
    }
  }
  return counts[0] == threads;
}
