// Gives each row to a warp where it had a thread. The lanes step along the row together, and after
// each loop they combine what they accumulated, so that all go on with the same values.
#include "review/fixes/fixes.h"

#include "review/fixes/regroup.h"
#include "review/host/elementwise.h"
#include "review/host/query.h"
#include "review/host/reduction.h"

enum { MAX_STATEMENTS = 48 };

typedef struct {
  Change *change;
  Span work;
  const char *lane;
} Sharing;

// Whether no loop lies between the variable's declaration and the row's loop, whose body is given.
static bool is_set_for_each_row(const Code *code, const Variable *variable, Span row_body) {
  Span body = function_body(code_function_at(code, row_body.begin));
  Span outer = loop_around(body, loop_around(body, row_body));
  return span_is_empty(outer) || span_holds(outer, variable->token);
}

static bool share_accumulator(const Sharing *sharing, Span loop, const Token *token,
                              const char **before, const char **after) {
  const char *name = word_of(token);
  unsigned mentions;
  const char *kind = reduction_kind(loop, token, &mentions);
  if (!kind || span_count_name(loop, name) != mentions) return false;
  const char *step = change_fresh_name(sharing->change, span_of(token), "step");
  const char *other = change_shuffle(sharing->change, "xor", name, step);
  const Variable *variable = code_variable(sharing->change->code, token);
  Value initial = value_of(sharing->change->code, variable->initializer);
  bool starts_at_zero = initial.kind && initial.certainty == CERTAIN && !initial.parts[0] &&
                        initial.real == 0 &&
                        !span_changes((Span){variable->statement.end, loop.begin}, name) &&
                        is_set_for_each_row(sharing->change->code, variable, loop);
  if (*kind == '+' && !starts_at_zero)
    *before = text_format("%sif (%s != 0) %s = 0;\n", *before, sharing->lane, name);
  if (*kind == '+') change_needs_any_order(sharing->change, name, variable->type);
  *after = text_format("%s\nfor (int %s = 16; %s > 0; %s /= 2) %s;", *after, step, step, step,
                       *kind == '+' ? text_format("%s += %s", name, other)
                                    : text_format("%s = %s(%s, %s)", name, kind, name, other));
  return true;
}

// Each lane must read back only what it wrote itself, so all uses of the pointer have to look
// alike.
static bool is_only_element(const Sharing *sharing, const Token *write) {
  const Code *code = sharing->change->code;
  const Variable *pointer = code_variable(code, write);
  EACH_TOKEN(token, sharing->work) {
    const Variable *variable = code_variable(code, token);
    if (variable && variable != pointer && variable->is_pointer &&
        !span_holds(pointer->initializer, token) && code_depends_on(code, span_of(write), variable))
      return false;
    if (token_equal(token, write) && variable && variable->token != token &&
        !span_equal((Span){token, postfix_end(token)}, (Span){write, postfix_end(write)}))
      return false;
  }
  return true;
}

// Whether each iteration has an element to itself.
static bool moves_with(const Code *code, const Token *write, const char *counter) {
  Span subscript = token_inside(write + 1);
  int64_t at[3];
  for (int i = 0; i < 3; i++)
    at[i] = value_with(code, subscript,
                       (Binding[]){{counter, value_integer(i < 2 ? 6 + i : 100006)},
                                   {"threadIdx", value_dimensions(1, 0, 0)},
                                   {"blockIdx", value_dimensions(0, 0, 0)},
                                   {0}})
                .parts[0];
  return token_is(write + 1, "[") && !strchr(text_expanded(code, subscript, NULL, NULL), '[') &&
         at[1] != at[0] && at[2] - at[0] == 100000 * (at[1] - at[0]);
}

// Also takes `i < end && i < n` for the test.
static bool read_row_loop(Span statement, CountedLoop *loop) {
  Match match;
  if (counted_loop_read(statement, loop)) return true;
  if (!span_match(statement, "for ( $type #i = $first ; #i < $end && #i < $n ; $next ) @body",
                  &match))
    return false;
  *loop = (CountedLoop){match_get(&match, "i").begin,
                        match_get(&match, "type"),
                        match_get(&match, "first"),
                        {match_get(&match, "end").begin, match_get(&match, "n").end},
                        .body = match_get(&match, "body")};
  Span next = match_get(&match, "next");
  return next.end == next.begin + 2 && span_find(next, "++") &&
         span_find(next, word_of(loop->counter));
}

static const char *shared_loop(const Sharing *sharing, Span statement, const CountedLoop *loop) {
  const Code *code = sharing->change->code;
  const char *before = "", *after = "", *j = word_of(loop->counter);
  if (span_is_empty(loop->type) || !span_is_empty(loop->step) ||
      token_is(loop->bound.begin - 1, "!=") || span_find_any(loop->body, "break return goto"))
    return NULL;
  EACH_TOKEN(token, loop->body) {
    const Variable *variable = code_variable(code, token);
    if (!variable || variable->token == token || (!is_assigned(token) && !is_addressed(token)))
      continue;
    if (variable->is_pointer) {
      if (!moves_with(code, token, j) || !is_only_element(sharing, token)) return NULL;
    } else if (!span_holds(loop->body, variable->token) &&
               (variable->name == j || postfix_end(token) != token + 1 ||
                !share_accumulator(sharing, loop->body, token, &before, &after))) {
      return NULL;
    }
  }
  g_autoptr(Change) copy = change_new(code);
  change_replace(copy, (Span){loop->first.begin, token_match(statement.begin + 1)},
                 "%s; %s; %s += 32",
                 span_match(loop->first, "0", NULL)
                     ? sharing->lane
                     : text_format("%s + %s", operand_of(loop->first), sharing->lane),
                 text_of((Span){loop->first.end + 1, loop->bound.end}), j);
  return text_format("%s%s%s", before, change_text(copy, statement), after);
}

static const char *shared_statements(const Sharing *sharing, Span work);

// Outside the loops every lane does the same, and only the first writes to memory.
static const char *shared_statement(const Sharing *sharing, Span statement) {
  CountedLoop loop;
  Match match;
  bool is_loop = read_row_loop(statement, &loop);
  if (is_loop && !span_is_empty(loop.step) &&
      span_find(loop.body, "for")) { // It steps through rows.
    const char *inner = shared_statements(sharing, statement_inside(loop.body));
    return inner ? text_format("%s {%s\n}",
                               text_of((Span){statement.begin, token_skip(statement.begin + 1)}),
                               text_indented(inner) + 1)
                 : NULL;
  }
  if (is_loop) return shared_loop(sharing, statement, &loop);
  if (span_match(statement, "if ( $test ) @then", &match) && span_find(statement, "for") &&
      span_is_pure(match_get(&match, "test"))) {
    const char *inner = shared_statements(sharing, statement_inside(match_get(&match, "then")));
    return inner ? text_format("if (%s) {%s\n}", text_of(match_get(&match, "test")),
                               text_indented(inner) + 1)
                 : NULL;
  }
  bool writes_memory = false, writes_local = false;
  EACH_TOKEN(token, statement) {
    const Variable *variable = code_variable(sharing->change->code, token);
    if (!variable || !is_assigned(token)) continue;
    bool is_memory = variable->token != token &&
                     (variable->is_pointer
                          ? token_in(token + 1, "[ ->") || token_is(token - 1, "*")
                          : span_is_empty(variable->scope) || token_is(variable->token - 1, "&") ||
                                (variable->parameter >= 0 && token_is(token + 1, ".")));
    if (is_memory && span_count_name(sharing->work, variable->name) !=
                         span_count_name(statement, variable->name))
      return NULL;
    *(is_memory ? &writes_memory : &writes_local) = true;
  }
  if ((writes_memory && writes_local) || span_find_any(statement, "for while do") ||
      (writes_memory && span_find(statement, "return")))
    return NULL;
  const char *text = change_text(sharing->change, statement);
  return writes_memory ? text_format("if (%s == 0) %s", sharing->lane, text) : text;
}

// Each statement starts with a new line.
static const char *shared_statements(const Sharing *sharing, Span work) {
  Span statements[MAX_STATEMENTS];
  const char *lines = "";
  unsigned count = span_statements(work, statements, MAX_STATEMENTS);
  for (unsigned k = 0; k < count; k++) {
    const char *shared = count <= MAX_STATEMENTS ? shared_statement(sharing, statements[k]) : NULL;
    if (!shared) return NULL;
    lines = text_format("%s\n%s", lines, shared);
  }
  return lines;
}

static bool has_hidden_effect(const Token *token, const void *code) {
  EACH(const Function, callee, code_functions_named(code, token))
  if (span_find_any(token_inside(callee->parameters), "& *") &&
      !span_find(token_inside(callee->parameters), "const"))
    return true;
  // A macro that is assigned to hides which element is written.
  if (code_macros_named(code, token)->len && is_assigned(token)) return true;
  return token_starts_with(token, "atomic") || token_is(token, "printf");
}

// Gives a warp the index that a thread had, and sets the statements that follow.
static const char *number_warps(const Kernel *kernel, Sharing *sharing) {
  const char *warp = "((size_t)blockIdx.x * blockDim.x + threadIdx.x) / 32";
  Elementwise form;
  if (elementwise_read(kernel->code, kernel->definition, &form) && !form.is_grid_stride &&
      !*form.derived) {
    sharing->work = form.work;
    const char *i = form.index->name;
    return text_format(
        "%sconst %s %s = %s;%s", form.constants, variable_type_text(form.index), i, warp,
        span_is_empty(form.bound) ? ""
                                  : text_format("\nif (%s >= %s) return;", i, text_of(form.bound)));
  }
  sharing->work = token_inside(kernel->definition->body);
  return text_format("const size_t %1$s = %2$s;\n"
                     "const dim3 blockIdx(%1$s / %3$u), threadIdx(%1$s %% %3$u, 0, 0);%4$s",
                     change_fresh_name(sharing->change, sharing->work, "warp"), warp,
                     kernel->shape.block[0],
                     code_reaches(kernel->code, sharing->work, "gridDim")
                         ? "\nconst dim3 gridDim(::gridDim.x / 32);"
                         : "");
}

bool fix_share_rows(const Analysis *analysis, const Fault *fault, Change *change) {
  const Kernel *kernel = fault->kernel;
  Span body = function_body(kernel->definition);
  g_autoptr(GPtrArray) launches = regroup_launches(change, analysis, kernel);
  if (!launches || !span_find(body, "for") ||
      code_search(analysis->code, body, has_hidden_effect, analysis->code) ||
      code_uses_axis(analysis->code, body, "blockIdx", "y") ||
      code_uses_axis(analysis->code, body, "blockIdx", "z") || kernel->shape.block[0] % 32 ||
      kernel->shape.block[0] != shape_threads(&kernel->shape) ||
      !change_needs_block(change, analysis, kernel))
    return false;
  Sharing sharing = {change, .lane = change_fresh_name(change, body, "lane")};
  const char *start = number_warps(kernel, &sharing),
             *lines = shared_statements(&sharing, sharing.work);
  if (!lines) return false;
  EACH(const Buffer, buffer, kernel->sample->buffers) {
    const Variable *pointer =
        buffer->argument >= 0 ? code_parameter(analysis->code, kernel->definition, buffer->argument)
                              : NULL;
    if (pointer && buffer->is_written &&
        !change_needs_no_overlap(change, analysis, kernel, pointer))
      return false;
  }
  EACH(const HostLaunch, launch, launches) {
    if (launch->shape.grid[1] * launch->shape.grid[2] > 1) return false;
    change_replace(change, launch->grid, "%s * 32", extent_text(analysis->code, launch->grid, 0));
  }
  change_body(
      change, kernel->definition,
      text_format("// A warp takes each thread's row, and its lanes walk along it together.\n"
                  "const int %s = threadIdx.x %% 32;\n%s%s",
                  sharing.lane, start, lines));
  return true;
}
