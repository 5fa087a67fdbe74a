// Gives each row to a warp where it had a thread. The lanes step along the row together, and after
// each loop they combine what they accumulated, so that all go on with the same values.
#include "review/fixes/fixes.h"

#include "review/host/elementwise.h"
#include "review/host/query.h"

enum { MAX_STATEMENTS = 48 };

typedef struct {
  Change *change;
  const Elementwise *form;
  const char *lane;
} Sharing;

// How the update at `token` combines: "+", or the name of a function. NULL if it is no reduction.
static const char *reduction_kind(Span scope, const Token *token, unsigned *mentions) {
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
                        !span_changes((Span){variable->statement.end, loop.begin}, name);
  if (*kind == '+' && !starts_at_zero)
    *before = text_format("%sif (%s != 0) %s = 0;\n", *before, sharing->lane, name);
  if (*kind == '+' && !span_find_any(variable->type, "int unsigned long"))
    change_assume(sharing->change,
                  "`%s` may be summed in another order, which changes its rounding", name);
  *after = text_format("%s\nfor (int %s = 16; %s > 0; %s /= 2) %s;", *after, step, step, step,
                       *kind == '+' ? text_format("%s += %s", name, other)
                                    : text_format("%s = %s(%s, %s)", name, kind, name, other));
  return true;
}

// Each lane must read back only what it wrote itself, so all uses of the pointer have to look
// alike.
static bool is_only_element(const Sharing *sharing, const Token *write) {
  EACH_TOKEN(token, sharing->form->work) {
    const Variable *variable = code_variable(sharing->change->code, token);
    if (token_equal(token, write) && variable && variable->token != token &&
        !span_equal((Span){token, postfix_end(token)}, (Span){write, postfix_end(write)}))
      return false;
  }
  return true;
}

static const char *shared_loop(const Sharing *sharing, Span statement, const CountedLoop *loop) {
  const Code *code = sharing->change->code;
  const char *before = "", *after = "", *j = word_of(loop->counter);
  if (span_is_empty(loop->type) || !span_is_empty(loop->step) ||
      token_is(loop->bound.begin - 1, "!=") || span_find(loop->body, "break"))
    return NULL;
  EACH_TOKEN(token, loop->body) {
    const Variable *variable = code_variable(code, token);
    if (!variable || variable->token == token || (!is_assigned(token) && !is_addressed(token)))
      continue;
    if (variable->is_pointer) {
      if (!token_is(token + 1, "[") || !span_count_name(token_inside(token + 1), j) ||
          !is_only_element(sharing, token))
        return NULL;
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

// Outside the loops every lane does the same, and only the first writes to memory.
static const char *shared_statement(const Sharing *sharing, Span statement) {
  CountedLoop loop;
  if (counted_loop_read(statement, &loop)) return shared_loop(sharing, statement, &loop);
  bool writes_memory = false, writes_local = false;
  EACH_TOKEN(token, statement) {
    const Variable *variable = code_variable(sharing->change->code, token);
    if (!variable || !is_assigned(token)) continue;
    bool is_memory =
        variable->is_pointer && variable->token != token && token_in(token + 1, "[ ->");
    if (is_memory && span_count_name(sharing->form->work, variable->name) !=
                         span_count_name(statement, variable->name))
      return NULL;
    *(is_memory ? &writes_memory : &writes_local) = true;
  }
  if ((writes_memory && writes_local) || span_find_any(statement, "for while do")) return NULL;
  const char *text = change_text(sharing->change, statement);
  return writes_memory ? text_format("if (%s == 0) %s", sharing->lane, text) : text;
}

static bool has_hidden_effect(const Token *token, const void *code) {
  EACH(const Function, callee, code_functions_named(code, token))
  if (span_find_any(token_inside(callee->parameters), "& *") &&
      !span_find(token_inside(callee->parameters), "const"))
    return true;
  return token_starts_with(token, "atomic") || token_is(token, "printf");
}

bool fix_share_rows(const Analysis *analysis, const Fault *fault, Change *change) {
  const Kernel *kernel = fault->kernel;
  Elementwise form;
  Span statements[MAX_STATEMENTS];
  g_autoptr(GPtrArray) launches = change_launches(change, analysis, kernel);
  if (!launches || !elementwise_read(analysis->code, kernel->definition, &form) ||
      form.is_grid_stride || !span_find(form.work, "for") ||
      code_search(analysis->code, form.work, has_hidden_effect, analysis->code) ||
      kernel->shape.block[0] % 32 || kernel->shape.block[0] != shape_threads(&kernel->shape) ||
      !change_needs_block(change, analysis, kernel))
    return false;
  Sharing sharing = {change, &form,
                     change_fresh_name(change, function_body(kernel->definition), "lane")};
  const char *i = form.index->name;
  const char *lines = text_format(
      "%s// A warp takes each row, and its lanes walk along it together.\nconst int %s = "
      "threadIdx.x %% 32;\n"
      "const %s %s = ((size_t)blockIdx.x * blockDim.x + threadIdx.x) / 32;%s",
      form.constants, sharing.lane, variable_type_text(form.index), i,
      span_is_empty(form.bound) ? ""
                                : text_format("\nif (%s >= %s) return;", i, text_of(form.bound)));
  unsigned count = span_statements(form.work, statements, MAX_STATEMENTS);
  for (unsigned k = 0; k < count; k++) {
    const char *shared = count <= MAX_STATEMENTS ? shared_statement(&sharing, statements[k]) : NULL;
    if (!shared) return false;
    lines = text_format("%s\n%s", lines, shared);
  }
  EACH(const Buffer, buffer, kernel->sample->buffers) {
    const Variable *pointer =
        buffer->argument >= 0 ? code_parameter(analysis->code, kernel->definition, buffer->argument)
                              : NULL;
    if (pointer && buffer->is_written) change_needs_no_overlap(change, analysis, kernel, pointer);
  }
  EACH(const HostLaunch, launch, launches) {
    if (launch->shape.grid[1] * launch->shape.grid[2] > 1) return false;
    change_replace(change, launch->grid, "%s * 32", extent_text(analysis->code, launch->grid, 0));
  }
  change_body(change, kernel->definition, lines);
  return true;
}
