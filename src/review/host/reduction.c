// The shape of the loop is matched. What its conditions and indices mean is found by evaluating
// them for every thread and step.
#include "review/host/reduction.h"

#include "review/host/query.h"

enum { MAX_STATEMENTS = 8, MAX_THREADS = 1024, MAX_STEPS = 12 };

const Variable *reduction_array(const Code *code, const Token *token) {
  const Variable *variable = token_is(token + 1, "[") ? code_variable(code, token) : NULL;
  return variable && (variable->is_pointer || span_find(variable->type, "__shared__")) ? variable
                                                                                       : NULL;
}

Span reduction_subscript(const Token *name) {
  return token_inside(token_match(subscripts_end(name) - 1));
}

static bool reads_elements(const Code *code, Span span) {
  return strchr(text_expanded(code, span, NULL, NULL), '[');
}

bool reduction_declares_index(const Code *code, Span statement) {
  const Token *equals = span_find(statement, "=");
  const Variable *index = equals ? code_declared_at(code, equals - 1) : NULL;
  return index && index->statement.begin == statement.begin && !reads_elements(code, statement);
}

static bool read_condition(const Code *code, Span condition, Reduction *reduction) {
  Span terms[REDUCTION_MAX_TESTS];
  unsigned count = span_split(condition, "&&", terms, REDUCTION_MAX_TESTS);
  if (count + reduction->pick_count + reduction->comparison_count > REDUCTION_MAX_TESTS ||
      span_split(condition, "||", NULL, 0) > 1)
    return false;
  for (unsigned i = 0; i < count; i++) {
    if (reads_elements(code, terms[i]))
      reduction->comparisons[reduction->comparison_count++] = terms[i];
    else
      reduction->picks[reduction->pick_count++] = terms[i];
  }
  return true;
}

// Goes in through each `if` that has only indices before it and nothing after.
static bool read_branch(const Code *code, Span work, Reduction *reduction) {
  Match match;
  while (!span_is_empty(work) && reduction_declares_index(code, statement_at(work.begin)))
    work.begin = statement_at(work.begin).end;
  reduction->combine = work;
  if (!span_match(work, "if ( $condition ) @then", &match)) return reduction->pick_count > 0;
  return read_condition(code, match_get(&match, "condition"), reduction) &&
         read_branch(code, statement_inside(match_get(&match, "then")), reduction);
}

static bool read_body(const Code *code, Span body, Reduction *reduction) {
  Span statements[MAX_STATEMENTS];
  unsigned count = span_statements(statement_inside(body), statements, MAX_STATEMENTS),
           barriers = 0;
  for (unsigned i = 0; i < count && count <= MAX_STATEMENTS; i++) {
    Span statement = statements[i];
    bool has_combined = !span_is_empty(reduction->combine);
    if (span_match(statement, "__syncthreads ( ) ;", NULL) ||
        span_match(statement, "#block . sync ( ) ;", NULL) ||
        span_match(statement, "?space sync ( #block ) ;", NULL))
      barriers++;
    else if (has_combined && span_is_empty(reduction->next))
      reduction->next = (Span){statement.begin, statement.end - 1};
    else if (!reduction_declares_index(code, statement) &&
             (has_combined || !read_branch(code, statement, reduction)))
      return false;
  }
  EACH_TOKEN(token, reduction->combine)
  if (reduction_array(code, token) && is_assigned(token))
    reduction->own = reduction_subscript(token);
  return barriers > 0 && !span_is_empty(reduction->own) && !span_is_empty(reduction->next);
}

bool reduction_read(const Code *code, const Token *token, Reduction *reduction) {
  Match match;
  if (!token_in(token, "for while")) return false;
  *reduction = (Reduction){.loop = statement_at(token)};
  if (!span_match(reduction->loop, "for ( ?type #step = $first ; $test ; $next ) @body", &match) &&
      !span_match(reduction->loop, "while ( $test ) @body", &match))
    return false;
  reduction->first = match_get(&match, "first");
  reduction->test = match_get(&match, "test");
  reduction->next = match_get(&match, "next");
  if (!read_body(code, match_get(&match, "body"), reduction)) return false;
  const Token *next = reduction->next.begin;
  reduction->step = code_variable(code, next + token_in(next, "++ --"));
  reduction->doubles = span_find_any(reduction->next, "*= <<= += ++ * << +");
  if (!reduction->step) return false;
  if (!span_is_empty(reduction->first))
    return token_equal(match_get(&match, "step").begin, reduction->step->token);
  reduction->first = reduction->step->initializer;
  return span_count_name((Span){reduction->step->token + 1, token}, reduction->step->name) == 0;
}

// The state of a run. Only subscripts see a block's index, so a condition on it is not known.
typedef struct {
  const Code *code;
  const Reduction *reduction;
  const Team *team;
  Binding bindings[MAX_BINDINGS];
  int64_t base; // The team's first element.
} Run;

enum { BOUND_BLOCK, BOUND_STEP, BOUND_THREAD, BOUND_SHAPE, BOUND_ARGUMENTS };

static void become(Run *run, unsigned rank) {
  const unsigned *block = run->team->block;
  run->bindings[BOUND_THREAD].value =
      value_dimensions(rank % block[0], rank / block[0] % block[1], rank / block[0] / block[1]);
}

static Value condition_value(const Run *run, Span span) {
  return value_with(run->code, span, run->bindings + BOUND_STEP);
}

// Relative to the team's first element, or -1.
static int64_t element_of(const Run *run, Span subscript) {
  Value value = value_with(run->code, subscript, run->bindings);
  return value_is(value, value.parts[0]) ? value.parts[0] - run->base : -1;
}

static void start(Run *run, unsigned first_rank) {
  const unsigned *block = run->team->block;
  run->bindings[BOUND_BLOCK] = (Binding){"blockIdx", value_dimensions(3, 2, 1)};
  run->bindings[BOUND_STEP] = (Binding){run->reduction->step->name, value_integer(0)};
  run->bindings[BOUND_THREAD].name = "threadIdx";
  run->bindings[BOUND_SHAPE] =
      (Binding){"blockDim", value_dimensions(block[0], block[1], block[2])};
  launch_bindings(run->code, run->team->launch, run->bindings + BOUND_ARGUMENTS);
  become(run, first_rank);
  run->bindings[BOUND_STEP].value = condition_value(run, run->reduction->first);
  run->base = value_with(run->code, run->reduction->own, run->bindings).parts[0];
}

static Value next_step(const Run *run) {
  Span next = run->reduction->next;
  Value step = run->bindings[BOUND_STEP].value;
  if (token_is(next.begin + 1, "=")) return condition_value(run, (Span){next.begin + 2, next.end});
  if (span_find(next, "++")) return value_integer(step.parts[0] + 1);
  if (span_find(next, "--")) return value_integer(step.parts[0] - 1);
  Value by = condition_value(run, (Span){next.begin + 2, next.end});
  int64_t a = step.parts[0], b = by.parts[0];
  if (!value_is(by, b) || b < 1 || b > MAX_THREADS || a < 0 || a > MAX_THREADS) return (Value){0};
  switch (*next.begin[1].text) {
  case '*': return value_integer(a * b);
  case '/': return value_integer(a / b);
  case '+': return value_integer(a + b);
  case '<': return value_integer(a << MIN(b, 16));
  case '>': return value_integer(a >> MIN(b, 16));
  default: return (Value){0};
  }
}

// The one other element that the span reads, or `known` if it reads none. -1 is a failure.
static int64_t other_element(const Run *run, Span span, int64_t own, int64_t known) {
  EACH_TOKEN(token, span) {
    if (!reduction_array(run->code, token)) continue;
    int64_t element = element_of(run, reduction_subscript(token));
    if (element == own) continue;
    if (is_assigned(token) || element < own || (known != own && known != element)) return -1;
    known = element;
  }
  return known;
}

// Folds another element into the thread's, if that is what it does. *distance is the step's.
static bool run_thread(const Run *run, unsigned *counts, int64_t *distance) {
  const Reduction *reduction = run->reduction;
  for (unsigned i = 0; i < reduction->pick_count; i++) {
    Value is_picked = condition_value(run, reduction->picks[i]);
    if (!value_is(is_picked, is_picked.parts[0])) return false;
    if (!is_picked.parts[0]) return true;
  }
  int64_t own = element_of(run, reduction->own),
          other = other_element(run, reduction->combine, own, own);
  for (unsigned i = 0; i < reduction->comparison_count && other >= 0; i++)
    other = other_element(run, reduction->comparisons[i], own, other);
  if (own < 0 || other <= own || other >= run->team->threads || !counts[other] ||
      (*distance && *distance != other - own))
    return false;
  *distance = other - own;
  counts[own] += counts[other];
  counts[other] = 0;
  return true;
}

static bool run_team(Run *run, unsigned first_rank) {
  unsigned counts[MAX_THREADS], threads = run->team->threads;
  for (unsigned i = 0; i < MAX_THREADS; i++) counts[i] = 1;
  start(run, first_rank);
  for (int round = 0; round < MAX_STEPS; round++) {
    Value goes_on = condition_value(run, run->reduction->test);
    if (!value_is(goes_on, goes_on.parts[0])) return false;
    if (!goes_on.parts[0]) return counts[0] == threads;
    int64_t distance = 0;
    for (unsigned thread = 0; thread < threads; thread++) {
      become(run, first_rank + thread);
      if (!run_thread(run, counts, &distance)) return false;
    }
    if (run->reduction->doubles && distance && distance != INT64_C(1) << round) return false;
    run->bindings[BOUND_STEP].value = next_step(run);
  }
  return false;
}

static unsigned last_team(const Team *team) {
  return team->block[0] * team->block[1] * team->block[2] - team->threads;
}

bool reduction_is_whole(const Code *code, const Reduction *reduction, const Team *team,
                        bool *starts_at_zero) {
  Run first = {code, reduction, team, .base = 0}, last = first;
  bool is_whole = run_team(&first, 0) && (!last_team(team) || run_team(&last, last_team(team)));
  *starts_at_zero = first.base == 0 && last.base == 0;
  return is_whole;
}

// Whether an `if` around the token certainly keeps the present thread out.
static bool is_kept_out(const Run *run, const Token *token) {
  Span body = function_body(code_function_at(run->code, token));
  Match match;
  for (Span around = span_of(token); !span_is_empty(around = statement_around(body, around));) {
    Span terms[REDUCTION_MAX_TESTS];
    if (!span_match(around, "if ( $test ) @then", &match) ||
        !span_holds(match_get(&match, "then"), token))
      continue;
    Span test = match_get(&match, "test");
    unsigned count = span_find(test, "||") ? 0 : span_split(test, "&&", terms, REDUCTION_MAX_TESTS);
    for (unsigned i = 0; i < MIN(count, REDUCTION_MAX_TESTS); i++)
      if (value_is(value_with(run->code, terms[i], run->bindings + BOUND_THREAD), 0)) return true;
  }
  return false;
}

bool reduction_reads_result(const Code *code, const Reduction *reduction, const Team *team,
                            const Token *use) {
  Run run = {code, reduction, team, .base = 0};
  if (!token_is(use + 1, "[")) return false;
  if (span_match(reduction_subscript(use), "0", NULL)) return true;
  start(&run, last_team(team));
  run.bindings[BOUND_STEP].name = "";
  for (unsigned thread = 0; thread < team->threads; thread++) {
    become(&run, last_team(team) + thread);
    if (element_of(&run, reduction_subscript(use)) != 0 && !is_kept_out(&run, use)) return false;
  }
  return true;
}

const char *reduction_kind(Span scope, const Token *token, unsigned *mentions) {
  Span statement = statement_at(token), around = statement_around(scope, statement);
  Match match;
  *mentions = 2;
  if (span_match(around, "if ( $value >|< #a ) #a = $value ;", &match))
    return token_is(match_get(&match, "value").end, ">") ? "max" : "min";
  if (span_match(statement, "#a = fmaxf|fmax|max|fminf|fmin|min ( #a , $value ) ;", NULL) ||
      span_match(statement, "#a = fmaxf|fmax|max|fminf|fmin|min ( $value , #a ) ;", NULL))
    return word_of(token + 2);
  if (span_match(statement, "#a = fmaf|fma ( $x , $y , #a ) ;", NULL) ||
      (span_match(statement, "#a = #a + $value ;", NULL) &&
       !span_find_any(statement, "? < > << >> & |")))
    return "+";
  *mentions = 1;
  return token_in(token + 1, "+= -= ++") && token_in(token - 1, "; { } )") ? "+" : NULL;
}
