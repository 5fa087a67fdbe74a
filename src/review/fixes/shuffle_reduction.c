// Replaces a tree reduction in shared memory by shuffles: within each warp, then across the warps'
// results. With steps that double, the same pairs meet in the same order, so even the rounding
// stays. The user's own combining statement is kept, on registers.
#include "review/fixes/fixes.h"

#include "review/host/query.h"
#include "review/host/reduction.h"

enum { MAX_ARRAYS = 4 };

typedef struct {
  const Variable *variables[MAX_ARRAYS];
  const char *own[MAX_ARRAYS], *other[MAX_ARRAYS];
  unsigned count;
} Arrays;

// Returns the combining statement on registers, or NULL.
static const char *combine_registers(const Change *change, const Reduction *reduction, Span scope,
                                     Arrays *arrays) {
  g_autoptr(Change) copy = change_new(change->code);
  EACH_TOKEN(token, reduction->combine) {
    const Variable *array = reduction_array(change->code, token),
                   *variable = code_variable(change->code, token);
    if (!array) {
      if (token_in(token, BUILTINS) ||
          (variable && !span_holds(reduction->combine, variable->token) &&
           !code_is_uniform(change->code, code_function_at(change->code, token), span_of(token))))
        return NULL;
      continue;
    }
    unsigned i = 0;
    while (i < arrays->count && arrays->variables[i] != array) i++;
    if (i == MAX_ARRAYS) return NULL;
    arrays->count += i == arrays->count;
    arrays->variables[i] = array;
    arrays->own[i] = change_fresh_name(change, scope, text_format("%s_own", array->name));
    arrays->other[i] = change_fresh_name(change, scope, text_format("%s_other", array->name));
    change_replace(
        copy, (Span){token, token_skip(token + 1)}, "%s",
        (span_equal(token_inside(token + 1), reduction->own) ? arrays->own : arrays->other)[i]);
    token = token_match(token + 1);
  }
  return change_text(copy, reduction->combine);
}

// The other elements end up with different partial results, so only element 0 may be read.
static bool reads_only_result(Change *change, const Variable *array, Span after) {
  EACH_TOKEN(token, after) {
    if (code_variable(change->code, token) != array ||
        span_match((Span){token + 1, token + 4}, "[ 0 ]", NULL))
      continue;
    if (!token_is(token + 1, "[") || !token_is(postfix_end(token), "=")) return false;
    change_assume(change,
                  "after the reduction, `%s` is refilled before any element but the first is read",
                  array->name);
    break;
  }
  if (array->is_pointer)
    change_assume(change, "only `%s[0]` is read after the reduction", array->name);
  return true;
}

// `if (threadIdx.x == 0) { T sum = 0; for (k ...) sum += a[k]; ... }`: the first warp sums instead,
// just before.
static bool share_serial_sum(const Analysis *analysis, const Fault *fault, Change *change) {
  const Code *code = analysis->code;
  const Kernel *kernel = fault->kernel;
  Span body = function_body(kernel->definition), update = code_statement_at(code, fault->place);
  Span statement = span_is_empty(update) ? update : loop_around(body, update);
  CountedLoop loop;
  Match sum, guard;
  if (span_is_empty(statement) || !counted_loop_read(statement, &loop) ||
      span_is_empty(loop.type) || !span_is_empty(loop.step) ||
      !span_match(statement_inside(loop.body), "#sum += #array [ #k ] ;", &sum))
    return false;
  Span block = statement_around(body, statement), branch = statement_around(body, block),
       around = statement_around(body, branch);
  const Variable *total = code_variable(code, match_get(&sum, "sum").begin);
  if (!total || !span_match(branch, "if ( $test ) @then", &guard) || around.begin != body.begin ||
      span_find_any((Span){body.begin, branch.begin}, "return") ||
      span_find((Span){block.begin, statement.begin}, "[") ||
      !code_is_uniform(code, kernel->definition, loop.bound) ||
      !code_is_uniform(code, kernel->definition, loop.first) || kernel->shape.block[0] < 32 ||
      !change_needs_block(change, analysis, kernel))
    return false;
  const char *name = change_fresh_name(change, body, text_format("%s_of_warp", total->name)),
             *k = word_of(loop.counter);
  change_assume(change, "`%s` may be summed in another order, which changes its rounding",
                total->name);
  change_before(change, branch.begin,
                text_format("%s %s = 0;\nif (threadIdx.x < 32) {\n\tfor (%s %s = %s + threadIdx.x; "
                            "%s; %s += 32) %s += %s[%s];\n"
                            "\tfor (int step = 16; step > 0; step /= 2) %s += %s;\n}",
                            variable_type_text(total), name, text_of(loop.type), k,
                            operand_of(loop.first),
                            text_of((Span){loop.first.end + 1, loop.bound.end}), k, name,
                            text_of(match_get(&sum, "array")), k, name,
                            change_shuffle(change, "xor", name, "step")));
  change_replace(change, statement_with_pragmas(statement), "%s += %s;", total->name, name);
  Binding second[] = {{"threadIdx", value_dimensions(32, 0, 0)}, {0}};
  return token_equal(match_get(&sum, "k").begin, loop.counter) &&
         !token_is(loop.bound.begin - 1, "!=") &&
         value_is(value_with(code, match_get(&guard, "test"), second), 0);
}

bool fix_shuffle_reduction(const Analysis *analysis, const Fault *fault, Change *change) {
  if (fault->site) return share_serial_sum(analysis, fault, change);
  const Code *code = analysis->code;
  const Kernel *kernel = fault->kernel;
  Span statement = code_statement_at(code, fault->place);
  const Function *function = code_function_at(code, statement.begin);
  unsigned threads = kernel->shape.block[0];
  Reduction reduction;
  Arrays arrays = {0};
  if (!function || threads < 32 || threads != shape_threads(&kernel->shape) ||
      (threads & (threads - 1)))
    return false;
  Span scope = function_body(function), loop = loop_around(scope, statement);
  if (span_is_empty(loop) || !reduction_read(code, loop.begin, &reduction) ||
      !reduction_is_whole(code, &reduction, threads) ||
      !change_needs_block(change, analysis, kernel))
    return false;
  const char *combine = combine_registers(change, &reduction, scope, &arrays);
  if (!combine) return false;
  if (!reduction.doubles)
    change_assume(change, "the reduction may combine its values in another order");

  const char *step = reduction.step->name, *loads = "", *shuffles = "", *stores = "", *reloads = "";
  for (unsigned i = 0; i < arrays.count; i++) {
    const char *name = arrays.variables[i]->name, *own = arrays.own[i];
    if (!reads_only_result(change, arrays.variables[i], (Span){loop.end, scope.end})) return false;
    loads = text_format("%sauto %s = %s[threadIdx.x];\n", loads, own, name);
    shuffles = text_format("%sconst auto %s = %s;\n", shuffles, arrays.other[i],
                           change_shuffle(change, "down", own, step));
    stores = text_format("%s%s%s[threadIdx.x] = %s;", stores, i ? " " : "", name, own);
    reloads = text_format("%s%s = %s[threadIdx.x * 32 %% %u];\n", reloads, own, name, threads);
  }
  if (arrays.count > 1) stores = text_format("{ %s }", stores);
  const char *round =
      text_format("%s *= 2) {\n%s\n}", step, text_indented(text_format("%s%s", shuffles, combine)));
  const char *across = text_format("%sfor (unsigned %s = 1; %s < %u; %s\nif (threadIdx.x == 0) %s",
                                   reloads, step, step, threads / 32, round, stores);
  bool waits_first = token_is(statement_inside(loop_body(loop)).begin, "__syncthreads");
  const char *lines = text_format(
      "// Reduce each warp with shuffles, then the warps' results.\n%s%s"
      "for (unsigned %s = 1; %s < 32; %s\nif (threadIdx.x %% 32 == 0) %s\n__syncthreads();\n"
      "if (threadIdx.x < 32) {\n%s\n}\n__syncthreads();",
      waits_first ? "__syncthreads();\n" : "", loads, step, step, round, stores,
      text_indented(across));
  change_replace(change, statement_with_pragmas(loop), "{\n%s\n}", text_indented(lines));
  return true;
}
