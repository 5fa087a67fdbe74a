// Subscripts and guards of different kernels are compared by their values for a few made-up
// threads. An argument that is not known gets a made-up value too, which follows from its text.
#include "review/host/chain.h"

#include "review/host/query.h"

enum { MAX_TERMS = 8, MAX_BETWEEN = 6 };

static Value value_at(const Code *code, const Step *step, Span expression, const int64_t place[3]) {
  const HostLaunch *launch = step->launch;
  const unsigned *block = launch->shape.block;
  Binding bindings[MAX_BINDINGS] = {
      {"blockDim", value_dimensions(block[0], block[1], block[2])},
      {"gridDim", value_dimensions(509, 521, 523)},
      {"blockIdx", value_dimensions(place[0] / block[0], place[1] / block[1], place[2] / block[2])},
      {"threadIdx",
       value_dimensions(place[0] % block[0], place[1] % block[1], place[2] % block[2])}};
  for (unsigned i = 0, count = 4; i < launch->argument_count; i++) {
    const Variable *parameter = code_parameter(code, launch->kernel, i);
    const char *text = step_text(code, step, launch->arguments[i]);
    if (parameter && !parameter->is_pointer)
      bindings[count++] =
          (Binding){parameter->name, value_integer(5003 + g_str_hash(text) % 90001)};
  }
  return value_with(code, expression, bindings);
}

// A number that stands for the element, or 0 unless each thread has one to itself.
static uint64_t element_at(const Code *code, const Step *step, const Token *use) {
  Span subscript = token_inside(use + 1);
  if (!token_is(use + 1, "[") || is_addressed(use) || !code_is_smooth(code, subscript)) return 0;
  const Shape *shape = &step->launch->shape;
  uint64_t signature = 1;
  for (int axis = 0; axis < 3; axis++) {
    if (shape->grid[axis] * shape->block[axis] == 1) continue;
    int64_t place[3] = {1000, 1100, 1200}, previous = -1;
    for (int i = 0; i < 3; i++, place[axis]++) {
      Value value = value_at(code, step, subscript, place);
      if (!value_is(value, value.parts[0]) || value.parts[0] == previous) return 0;
      signature = signature * 1000003 + (previous = value.parts[0]);
    }
  }
  return signature;
}

// A number that stands for the tests that a thread has to pass, or 0. *work gets what it then does.
static uint64_t guard_of(const Code *code, const Step *step, Span *work) {
  uint64_t signature = 1;
  Match match;
  for (*work = token_inside(step->launch->kernel->body); !span_is_empty(*work);) {
    Span statement = statement_at(work->begin), terms[MAX_TERMS];
    if (!span_match(statement, "if ( $test ) @then", &match)) {
      if (!statement_declares_values(code, statement) || span_find(statement, "[")) break;
      work->begin = statement.end;
      continue;
    }
    Span then = statement_inside(match_get(&match, "then"));
    bool leaves = span_match(then, "return ;", NULL);
    if (!leaves && statement.end != work->end) break;
    unsigned count = span_split(match_get(&match, "test"), leaves ? "||" : "&&", terms, MAX_TERMS);
    for (unsigned i = 0; i < count; i++) {
      if (count > MAX_TERMS || span_find_any(terms[i], "&& ||") ||
          !span_match(terms[i], leaves ? "$a >= $b" : "$a < $b", &match))
        return 0;
      Value a = value_at(code, step, match_get(&match, "a"), (int64_t[]){1000, 1100, 1200}),
            b = value_at(code, step, match_get(&match, "b"), (int64_t[]){1000, 1100, 1200});
      if (!value_is(a, a.parts[0]) || !value_is(b, b.parts[0])) return 0;
      signature *= ((uint64_t)a.parts[0] * 1000003 + b.parts[0]) * 2 + 1;
    }
    *work = leaves ? (Span){statement.end, work->end} : then;
  }
  return signature;
}

bool chain_has_one_guard(const Code *code, const Chain *chain) {
  Span work;
  uint64_t first = guard_of(code, chain->steps, &work);
  for (unsigned i = 1; i < chain->count; i++)
    if (guard_of(code, &chain->steps[i], &work) != first) return false;
  return first;
}

static ElementUse thread_use(const Code *code, const Step *step, const Variable *pointer,
                             uint64_t *element) {
  ElementUse use = {0};
  Span work;
  guard_of(code, step, &work);
  EACH_TOKEN(token, function_body(step->launch->kernel)) {
    if (code_variable(code, token) != pointer) continue;
    uint64_t own = element_at(code, step, token);
    if (!use.is_used) use.is_overwritten = own && work_overwrites(work, token);
    *element = !use.is_used || *element == own ? own : 0;
    use.is_used = true;
    use.is_written |= pointer_may_write(code, token);
  }
  use.scale = *element != 0;
  return use;
}

static ElementUse use_of(const Code *code, ChainKind kind, const Step *step, unsigned argument,
                         uint64_t *element) {
  const Variable *pointer = code_parameter(code, step->launch->kernel, argument);
  Elementwise form;
  *element = 0;
  if (!pointer || !pointer->is_pointer) return (ElementUse){0};
  if (kind == CHAIN_OF_THREADS) return thread_use(code, step, pointer, element);
  elementwise_read(code, step->launch->kernel, &form);
  ElementUse use = elementwise_use(code, &form, pointer);
  *element = use.scale == 1;
  return use;
}

ElementUse chain_use(const Code *code, const Chain *chain, const Step *step, unsigned argument) {
  return use_of(code, chain->kind, step, argument, &(uint64_t){0});
}

// A kernel may also write a variable, or through a pointer in a struct.
static bool has_other_effect(const Token *token, const void *code) {
  const Variable *variable = code_variable(code, token);
  bool is_outside =
      variable && variable->token != token && !variable_is_local(variable) &&
      (span_is_empty(variable->scope) || (!variable->is_pointer && token_is(token + 1, ".") &&
                                          span_find((Span){token, postfix_end(token)}, "[")));
  return token_starts_with(token, "atomic") || token_is(token, "printf") ||
         (is_outside && (is_assigned(token) || !span_is_empty(variable->scope)));
}

static bool can_join(const Code *code, const Chain *chain, const Step *step) {
  const HostLaunch *launch = step->launch;
  const Step *lead = chain->count ? chain->steps : step;
  Elementwise form;
  if (step_stream(code, step) != step_stream(code, lead) ||
      code_search(code, function_body(launch->kernel), has_other_effect, code))
    return false;
  if (chain->kind == CHAIN_OF_ELEMENTS) return elementwise_read(code, launch->kernel, &form);
  return kernel_is_independent(code, launch->kernel) &&
         step_text(code, step, launch->grid) == step_text(code, lead, lead->launch->grid) &&
         step_text(code, step, launch->block) == step_text(code, lead, lead->launch->block);
}

// What the chain so far does with a buffer.
typedef struct {
  uint64_t element; // 0 if threads use several.
  bool is_written;
} Use;

// `uses` maps interned arguments to Use. It is spoilt if the step does not belong to the chain.
static bool extend(const Code *code, Chain *chain, const Step *step, GHashTable *uses) {
  double passes = 0, saved = 0;
  for (unsigned i = 0; i < step->launch->argument_count; i++) {
    uint64_t element;
    ElementUse own = use_of(code, chain->kind, step, i, &element);
    if (!own.is_used) continue;
    void *buffer = (void *)step_text(code, step, step_buffer(step, i));
    Use *known = g_hash_table_lookup(uses, buffer);
    if (known && element) saved += own.is_overwritten ? 0 : 1 + known->is_written;
    if (!known)
      g_hash_table_insert(uses, buffer, known = g_memdup2(&(Use){element, false}, sizeof *known));
    if (known->element != element) known->element = 0;
    if ((known->is_written |= own.is_written) && !known->element) return false;
    if (element) passes += !own.is_overwritten + own.is_written;
  }
  const Step *lead = chain->steps;
  if (chain->count > 0 && saved == 0 &&
      step_text(code, step, step->launch->grid) != step_text(code, lead, lead->launch->grid))
    return false;
  chain->passes += passes;
  chain->saved_passes += saved;
  chain->steps[chain->count++] = *step;
  return true;
}

// The fused launch takes the last one's place, so these may come before it.
static bool may_come_between(const Code *code, Span statement) {
  const Token *equals = span_find(statement, "=");
  const Variable *pointer = equals ? code_declared_at(code, equals - 1) : NULL;
  Span call = span_is_empty(statement) || !token_is(statement.begin + 3, "(")
                  ? statement
                  : token_inside(statement.begin + 1);
  return statement_checks_errors(statement) || statement_synchronizes(statement) ||
         token_in(call.begin, "cudaMalloc hipMalloc") ||
         (statement_declares_values(code, statement) && !span_find(statement, "[") &&
          (!pointer || pointer->is_pointer || !span_find(statement, "*") ||
           value_of(code, pointer->initializer).certainty == CERTAIN));
}

Chain chain_read(const Code *code, const GPtrArray *launches, const Token *start, ChainKind kind) {
  g_autoptr(GHashTable) uses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  // A step that saves nothing may still feed a later one, but cannot end the chain.
  Chain chain = {kind, .count = 0}, useful = chain;
  unsigned between = 0;
  for (Span statement = statement_at(start);
       !span_is_empty(statement) && statement.begin->branch == start->branch &&
       chain.count < CHAIN_MAX_STEPS;
       statement = statement_at(statement.end)) {
    Step step;
    if (step_read(code, launches, statement, &step)) {
      if (!can_join(code, &chain, &step) || !extend(code, &chain, &step, uses)) break;
      between = 0;
      if (chain.saved_passes > useful.saved_passes) useful = chain;
    } else if (chain.count == 0 || ++between > MAX_BETWEEN || !may_come_between(code, statement)) {
      break;
    }
  }
  return useful;
}
