// Replaces a tree reduction in shared memory by shuffles: within each warp, then across the warps'
// results. With steps that double, the same pairs meet in the same order, so even the rounding
// stays. The user's own combining statement is kept, on registers.
#include "review/fixes/fixes.h"

#include "review/host/query.h"
#include "review/host/reduction.h"

enum { MAX_ARRAYS = 4 };

#define ROUND "for (unsigned %1$s = 1; %1$s < %2$u; %1$s *= 2) {\n%3$s\n}"

typedef struct {
  const Variable *variable;
  Span row; // The array's name, with all subscripts but the last.
  const char *own, *other;
} Array;

typedef struct {
  Change *change;
  const Reduction *reduction;
  Span scope;
  Array arrays[MAX_ARRAYS];
  unsigned count;
  bool is_helper_defined;
} Tree;

static const Array *array_at(Tree *tree, const Token *name) {
  Span row = {name, reduction_subscript(name).begin - 1};
  for (unsigned i = 0; i < tree->count; i++)
    if (span_equal(tree->arrays[i].row, row)) return &tree->arrays[i];
  if (tree->count == MAX_ARRAYS) return NULL;
  const char *stem = text_format("%s%.0u", word_of(name), row.end > name + 1 ? tree->count : 0);
  tree->arrays[tree->count] =
      (Array){code_variable(tree->change->code, name), row,
              change_fresh_name(tree->change, tree->scope, text_format("%s_own", stem)),
              change_fresh_name(tree->change, tree->scope, text_format("%s_other", stem))};
  return &tree->arrays[tree->count++];
}

// Returns the code with registers for its elements, or NULL.
static const char *on_registers(Tree *tree, Span span) {
  const Code *code = tree->change->code;
  g_autoptr(Change) copy = change_new(code);
  EACH_TOKEN(token, span) {
    const Variable *variable = code_variable(code, token);
    if (reduction_array(code, token)) {
      const Array *array = array_at(tree, token);
      if (!array) return NULL;
      bool is_own = span_equal(reduction_subscript(token), tree->reduction->own);
      change_replace(copy, (Span){token, subscripts_end(token)}, "%s",
                     is_own ? array->own : array->other);
      token = subscripts_end(token) - 1;
    } else if (token_in(token, BUILTINS) || variable == tree->reduction->step ||
               (variable && !span_holds(span, variable->token) &&
                !code_is_uniform(code, code_function_at(code, token), span_of(token)))) {
      return NULL;
    }
  }
  return change_text(copy, span);
}

static const char *combining(Tree *tree) {
  const Reduction *reduction = tree->reduction;
  const char *text = on_registers(tree, reduction->combine);
  for (unsigned i = reduction->comparison_count; text && i-- > 0;) {
    const char *test = on_registers(tree, reduction->comparisons[i]);
    text = test ? text_format("if (%s) {\n%s\n}", test, text_indented(text)) : NULL;
  }
  return text;
}

// The other elements end up with different partial results, so only the first may be read.
static bool reads_only_result(const Tree *tree, const Team *team, const Variable *array) {
  Change *change = tree->change;
  EACH_TOKEN(token, ((Span){tree->reduction->loop.end, tree->scope.end})) {
    if (code_variable(change->code, token) != array ||
        reduction_reads_result(change->code, tree->reduction, team, token))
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

// Whether each thread stores its own element of every array right before `end`, and so needs no
// barrier to read it back.
static bool stores_own_elements(const Tree *tree, const Team *team, const Token *end) {
  unsigned stored = 0;
  for (Match match; token_is(end - 1, ";") && stored + 1 < 1U << tree->count;) {
    Span statement = statement_at(token_statement_begin(end - 1));
    if (!span_match(statement, "$row [ $own ] = $value ;", &match)) return false;
    for (unsigned thread = 0; thread < team->threads; thread += team->threads - 1) {
      Binding bindings[] = {{"threadIdx", value_dimensions(thread, 0, 0)}, {0}};
      if (!span_equal(match_get(&match, "own"), tree->reduction->own) &&
          !(team->block[1] == 1 &&
            value_is(value_with(tree->change->code, match_get(&match, "own"), bindings), thread)))
        return false;
    }
    for (unsigned i = 0; i < tree->count; i++)
      stored |= (unsigned)span_equal(tree->arrays[i].row, match_get(&match, "row")) << i;
    end = statement.begin;
  }
  return stored + 1 == 1U << tree->count;
}

// Reads `total += a[k];`, or the same with a minimum or a maximum. Returns the mention of `total`.
static const Token *read_update(const Code *code, const CountedLoop *loop, Span *element,
                                const char **kind) {
  const Token *total = NULL;
  unsigned mentions;
  EACH_TOKEN(token, loop->body) {
    if (reduction_array(code, token)) {
      Span own = {token, subscripts_end(token)};
      if (is_assigned(token) || (element->begin && !span_equal(own, *element))) return NULL;
      *element = own;
      token = own.end - 1;
    } else if (code_variable(code, token) && is_assigned(token) && !total) {
      total = token;
    } else if (!token_in(token, "{ } ( ) , ; = + += < > if min max fmin fmax fminf fmaxf") &&
               !code_variable(code, token)) {
      return NULL;
    }
  }
  if (!total || !element->begin || !(*kind = reduction_kind(loop->body, total, &mentions)))
    return NULL;
  EACH_TOKEN(token, loop->body) {
    if (reduction_array(code, token)) token = subscripts_end(token);
    if (code_variable(code, token) && !token_equal(token, total)) return NULL;
  }
  bool is_once = span_count_name(loop->body, word_of(element->begin)) == 1 || **kind != '+';
  return is_once && span_count_name(loop->body, word_of(total)) == mentions ? total : NULL;
}

// `if (threadIdx.x == 0) { for (k ...) sum += a[k]; ... }`: the first warp sums instead, just
// before.
static bool share_serial_sum(const Analysis *analysis, const Fault *fault, Change *change) {
  const Code *code = analysis->code;
  const Kernel *kernel = fault->kernel;
  Span body = function_body(kernel->definition), update = code_statement_at(code, fault->place);
  if (span_is_empty(update) || !span_holds(body, update.begin)) return false;
  Span statement = token_is(update.begin, "for") ? update : loop_around(body, update),
       element = {0};
  CountedLoop loop;
  Match guard;
  const char *kind;
  const Token *total = !span_is_empty(statement) && counted_loop_read(statement, &loop)
                           ? read_update(code, &loop, &element, &kind)
                           : NULL;
  if (!total || span_is_empty(loop.type) || !span_is_empty(loop.step)) return false;
  Span block = statement_around(body, statement), branch = statement_around(body, block);
  Binding second[] = {{"threadIdx", value_dimensions(1, 0, 0)}, {0}};
  if (span_is_empty(branch) || !span_match(branch, "if ( $test ) @then", &guard) ||
      token_parent(branch.begin) != body.begin || token_is(loop.bound.begin - 1, "!=") ||
      span_find_any((Span){body.begin, branch.begin}, "return") ||
      !span_match(token_inside(element.begin + 1), "#k", NULL) ||
      !value_is(value_with(code, match_get(&guard, "test"), second), 0) ||
      !code_is_uniform(code, kernel->definition, loop.bound) ||
      !code_is_uniform(code, kernel->definition, loop.first) || kernel->shape.block[0] < 32 ||
      kernel->shape.block[0] != shape_threads(&kernel->shape) ||
      !change_needs_block(change, analysis, kernel))
    return false;
  EACH_TOKEN(token, ((Span){block.begin, statement.begin}))
  if (reduction_array(code, token) && is_assigned(token)) return false;
  const Variable *variable = code_variable(code, total);
  const char *name = change_fresh_name(change, body, text_format("%s_of_warp", variable->name)),
             *k = word_of(loop.counter), *array = word_of(element.begin),
             *fold =
                 *kind == '+' ? "%1$s += %2$s;" : text_format("%%1$s = %s(%%1$s, %%2$s);", kind);
  const char *test = text_of((Span){loop.bound.begin - 1, loop.bound.end}),
             *first = operand_of(loop.first), *type = variable_type_text(variable);
  if (*kind == '+') change_needs_any_order(change, variable->name, variable->type);
  change_before(change, branch.begin,
                text_format("%1$s %2$s = 0;\nif (threadIdx.x < 32 && %3$s %4$s) {\n%5$s"
                            "\tfor (%6$s %7$s = %3$s + threadIdx.x; %7$s %4$s; %7$s += 32) %8$s\n"
                            "\tfor (int step = 16; step > 0; step /= 2) %9$s\n}",
                            type, name, first, test,
                            *kind == '+' ? "" : text_format("\t%s = %s[%s];\n", name, array, first),
                            text_of(loop.type), k,
                            text_format(fold, name, text_format("(%s)%s", type, text_of(element))),
                            text_format(fold, name, change_shuffle(change, "xor", name, "step"))));
  change_replace(change, statement_with_pragmas(statement), "if (%s %s) %s", first, test,
                 text_format(fold, variable->name, name));
  return token_equal(element.begin + 2, loop.counter);
}

// Returns the name of a helper that shuffles any type, word by word, and defines it if need be.
static const char *struct_shuffle(Tree *tree) {
  const char *name = "shuffle_words_down";
  const Code *code = tree->change->code;
  if (tree->is_helper_defined || code_functions_named(code, (Token[]){token_of(name)})->len)
    return name;
  tree->is_helper_defined = true;
  change_define(
      tree->change, code_function_at(code, tree->scope.begin),
      text_format("template <class T> static __device__ T %s(T value, unsigned distance) {\n"
                  "\tint words[(sizeof(T) + 3) / 4] = {};\n\tmemcpy(words, &value, sizeof(T));\n"
                  "\tfor (int &word : words) word = %s;\n\tmemcpy(&value, words, sizeof(T));\n"
                  "\treturn value;\n}",
                  name, change_shuffle(tree->change, "down", "word", "distance")));
  return name;
}

// `rank` is the thread's number in its team, and `own` the subscript of its element.
static const char *shuffling(Tree *tree, const char *combine, const char *rank, const char *own,
                             unsigned threads) {
  const char *step = change_fresh_name(tree->change, tree->scope, "distance"), *loads = "",
             *shuffles = "", *stores = "", *reloads = "";
  const char *base = g_str_equal(own, rank) ? "" : text_format("%s - %s + ", own, rank);
  for (const Array *array = tree->arrays; array < tree->arrays + tree->count; array++) {
    const char *row = text_of(array->row);
    loads = text_format("%sauto %s = %s[%s];\n", loads, array->own, row, own);
    shuffles = text_format("%sconst auto %s = %s;\n", shuffles, array->other,
                           !code_is_compound(tree->change->code, array->variable)
                               ? change_shuffle(tree->change, "down", array->own, step)
                               : text_format("%s(%s, %s)", struct_shuffle(tree), array->own, step));
    stores = text_format("%s%s%s[%s] = %s;", stores, *stores ? " " : "", row, own, array->own);
    reloads = text_format("%sif (%s < %u) %s = %s[%s%s * 32];\n", reloads, rank, threads / 32,
                          array->own, row, base, rank);
  }
  if (tree->count > 1) stores = text_format("{ %s }", stores);
  const char *last = threads & (threads - 1) ? text_format("if (%s + %s < %u) {\n%s\n}", rank, step,
                                                           threads / 32, text_indented(combine))
                                             : combine;
  const char *across = text_format(
      "%s%s\nif (%s == 0) %s", reloads,
      text_format(ROUND, step, threads / 32, text_indented(text_format("%s%s", shuffles, last))),
      rank, stores);
  return text_format(
      "%s%s\nif (%s %% 32 == 0) %s\n__syncthreads();\nif (%s < 32) {\n%s\n}\n__syncthreads();",
      loads, text_format(ROUND, step, 32, text_indented(text_format("%s%s", shuffles, combine))),
      rank, stores, rank, text_indented(across));
}

// Finds whether the whole block or each of its rows reduces.
static bool find_team(const Analysis *analysis, const Kernel *kernel, const Reduction *reduction,
                      Team *team, bool *starts_at_zero) {
  unsigned launches = 0;
  EACH(const HostLaunch, launch, analysis->launches)
  launches += launch->kernel == kernel->definition;
  *team = (Team){launches == 1 ? kernel->launch : NULL, kernel->shape.block,
                 shape_threads(&kernel->shape)};
  if (reduction_is_whole(analysis->code, reduction, team, starts_at_zero)) return true;
  team->threads = kernel->shape.block[0];
  return team->threads < shape_threads(&kernel->shape) &&
         reduction_is_whole(analysis->code, reduction, team, starts_at_zero);
}

// Barriers forgive threads that have left or went another way. Shuffles do not.
static bool all_threads_reach(const Code *code, const Function *function, const Token *end) {
  EACH_TOKEN(token, ((Span){function->body, end})) {
    Span statement = statement_at(token);
    if (token_is(token, "if") && (span_holds(statement, end) || span_find(statement, "return")) &&
        !code_is_uniform_in_block(code, function, token_inside(token + 1)))
      return false;
  }
  return true;
}

// A helper's loop is rewritten for one size of block, which all that call it must then have.
static bool needs_block_everywhere(const Analysis *analysis, const Kernel *kernel,
                                   const Function *function, Change *change) {
  EACH(const Kernel, other, analysis->kernels) {
    if (other->definition != function &&
        !(other->definition &&
          code_reaches(analysis->code, function_body(other->definition), word_of(function->name))))
      continue;
    if (memcmp(other->shape.block, kernel->shape.block, sizeof other->shape.block) != 0 ||
        !change_needs_block(change, analysis, other))
      return false;
  }
  return true;
}

bool fix_shuffle_reduction(const Analysis *analysis, const Fault *fault, Change *change) {
  if (fault->site) return share_serial_sum(analysis, fault, change);
  const Code *code = analysis->code;
  const Kernel *kernel = fault->kernel;
  const Function *function = code_function_at(code, fault->statement);
  Reduction reduction;
  Team team;
  bool starts_at_zero;
  Span body = function_body(kernel->definition);
  const Token *call = function ? span_find(body, word_of(function->name)) : NULL;
  if (!function || !reduction_read(code, fault->statement, &reduction) ||
      !find_team(analysis, kernel, &reduction, &team, &starts_at_zero) || team.threads % 32 ||
      !all_threads_reach(code, function, fault->statement) ||
      (function != kernel->definition &&
       !all_threads_reach(code, kernel->definition, call ? call : body.end)) ||
      !needs_block_everywhere(analysis, kernel, function, change))
    return false;
  Tree tree = {change, &reduction, function_body(function), .count = 0};
  Span loop = statement_with_pragmas(reduction.loop);
  const char *combine = combining(&tree);
  if (!combine ||
      span_count_name((Span){loop.end, reduction.step->scope.end}, reduction.step->name))
    return false;
  if (!reduction.doubles)
    change_assume(change, "the reduction may combine its values in another order");
  for (unsigned i = 0; i < tree.count; i++)
    if (!reads_only_result(&tree, &team, tree.arrays[i].variable)) return false;

  const char *rank = team.threads == kernel->shape.block[0]
                         ? "threadIdx.x"
                         : text_format("(%s)", thread_rank_text(kernel));
  if (!starts_at_zero && code_depends_on(code, reduction.own, reduction.step)) return false;
  const char *own = starts_at_zero ? rank : operand_of(reduction.own);
  const Token *start =
      reduction.step->statement.end == loop.begin ? reduction.step->statement.begin : loop.begin;
  Span barrier = {start - 4, start};
  bool has_barrier = span_match(barrier, "__syncthreads ( ) ;", NULL),
       is_own = stores_own_elements(&tree, &team, has_barrier ? barrier.begin : start);
  if (has_barrier && is_own) change_remove(change, barrier);
  change_replace(
      change, loop, "{\n%s\n}",
      text_indented(text_format("// Reduce each warp with shuffles, then the warps' results.\n%s%s",
                                has_barrier || is_own ? "" : "__syncthreads();\n",
                                shuffling(&tree, combine, rank, own, team.threads))));
  return true;
}
