// Declarations before the guard are either about the thread's index, which a fix writes anew, or
// constants, which it copies.
#include "review/host/elementwise.h"

#include "review/host/query.h"

enum { MAX_STATEMENTS = 16, MAX_SCALE = 4 };

static const Variable *first_declared(const Code *code, Span statement) {
  EACH_TOKEN(token, statement) {
    const Variable *variable = code_variable(code, token);
    if (variable && variable->token == token)
      return variable->statement.begin == statement.begin ? variable : NULL;
  }
  return NULL;
}

static bool read_guard(const Code *code, Span rest, Elementwise *form) {
  Match match;
  CountedLoop loop;
  Span first = statement_at(rest.begin);
  bool is_last = first.end == rest.end;
  if (is_last && counted_loop_read(first, &loop) && !loop.is_inclusive &&
      code_global_index_axis(code, loop.first) == 0 &&
      code_grid_stride_axis(code, loop.step) == 0) {
    *form = (Elementwise){code_variable(code, loop.counter), loop.bound,
                          statement_inside(loop.body), form->constants, .is_grid_stride = true};
    return form->index;
  }
  if (is_last && (span_match(first, "if ( #i < $bound ) @work", &match) ||
                  span_match(first, "if ( $bound > #i ) @work", &match)))
    form->work = statement_inside(match_get(&match, "work"));
  else if (span_match(first, "if ( #i >= $bound ) @leave", &match) &&
           span_match(statement_inside(match_get(&match, "leave")), "return ;", NULL))
    form->work = (Span){first.end, rest.end};
  else
    return false;
  const Variable *index = code_variable(code, match_get(&match, "i").begin);
  if (!index || code_global_index_axis(code, index->initializer) != 0) return false;
  form->index = index;
  form->bound = match_get(&match, "bound");
  return true;
}

static bool depends_on_thread(const Code *code, const Function *kernel, Span span,
                              const Elementwise *form) {
  EACH_TOKEN(token, span) {
    const Variable *variable = code_variable(code, token);
    if (variable && variable != form->index && span_holds(function_body(kernel), variable->token) &&
        variable->token < span.begin && variable->initializer.end <= span.begin &&
        depends_on_thread(code, kernel, variable->initializer, &(Elementwise){0}))
      return true;
  }
  return code_reaches(code, span, BUILTINS);
}

bool elementwise_read(const Code *code, const Function *kernel, Elementwise *form) {
  if (!kernel || !kernel_is_independent(code, kernel)) return false;
  Span rest = token_inside(kernel->body);
  *form = (Elementwise){.constants = ""};
  Elementwise unguarded = {0};
  for (int n = 0; !read_guard(code, rest, form); n++) {
    Span statement = statement_at(rest.begin);
    const Variable *variable = span_is_empty(rest) ? NULL : first_declared(code, statement);
    bool is_about_thread =
        variable && depends_on_thread(code, kernel, statement, &(Elementwise){0});
    if (!variable || n == MAX_STATEMENTS || (is_about_thread && span_find(statement, "["))) {
      *form = unguarded;
      break;
    }
    if (!is_about_thread)
      form->constants = text_format("%s%s\n", form->constants, text_of(statement));
    rest.begin = statement.end;
    if (code_global_index_axis(code, variable->initializer) == 0)
      unguarded = (Elementwise){variable, .work = rest, .constants = form->constants};
  }
  return form->index && !span_find_any(form->bound, "&& ||") &&
         code_is_uniform(code, kernel, form->bound) && !code_reaches(code, form->bound, BUILTINS) &&
         !span_find_any(form->work, "return goto continue") &&
         !(form->is_grid_stride && span_find(form->work, "break")) &&
         !span_changes(form->work, form->index->name) &&
         !depends_on_thread(code, kernel, form->work, form);
}

Span elementwise_bound_at(const Code *code, const Elementwise *form, const HostLaunch *launch) {
  const Variable *bound =
      form->bound.end == form->bound.begin + 1 ? code_variable(code, form->bound.begin) : NULL;
  bool is_passed = bound && bound->parameter >= 0 && bound->parameter < (int)launch->argument_count;
  return is_passed ? launch->arguments[bound->parameter] : form->bound;
}

bool elementwise_is_covered(const Code *code, const Elementwise *form, const HostLaunch *launch) {
  if (form->is_grid_stride) return true;
  Binding bindings[LAUNCH_MAX_ARGUMENTS + 1] = {0};
  for (unsigned i = 0; i < launch->argument_count; i++) {
    const Variable *parameter = code_parameter(code, launch->kernel, i);
    bindings[i] = (Binding){parameter ? parameter->name : "", value_of(code, launch->arguments[i])};
  }
  Value bound = value_with(code, form->bound, bindings);
  return launch->grid_is_fixed && launch->block_is_fixed && bound.kind == VALUE_INTEGER &&
         bound.certainty == CERTAIN &&
         (double)bound.parts[0] <= (double)launch->shape.grid[0] * launch->shape.block[0];
}

static Value subscript_at(const Code *code, const Elementwise *form, const Token *use, int64_t i) {
  return value_with(code, token_inside(use + 1),
                    (Binding[]){{form->index->name, value_integer(i)}, {0}});
}

int64_t elementwise_offset(const Code *code, const Elementwise *form, const Token *use) {
  return subscript_at(code, form, use, 0).parts[0];
}

static unsigned scale_of(const Code *code, const Elementwise *form, const Token *use) {
  if (!token_is(use + 1, "[") || is_addressed(use) || span_find(token_inside(use + 1), "?"))
    return 0;
  int64_t offset = elementwise_offset(code, form, use),
          scale = subscript_at(code, form, use, 1).parts[0] - offset;
  const int64_t far = 1000000007;
  bool is_affine = offset >= 0 && offset < scale && scale <= MAX_SCALE &&
                   value_is(subscript_at(code, form, use, far), scale * far + offset);
  return is_affine ? scale : 0;
}

static bool may_be_passed_by_reference(const Code *code, const Token *use) {
  const Token *open = token_parent(use);
  if (token_is(use - 1, "=") && token_is(use - 3, "&")) return true;
  if (!token_in(use - 1, "( ,") || !token_in(postfix_end(use), ", )") || !open) return false;
  EACH(const Function, callee, code_functions_named(code, open - 1))
  if (span_find(token_inside(callee->parameters), "&")) return true;
  return code_macros_named(code, open - 1)->len > 0;
}

ElementUse elementwise_use(const Code *code, const Elementwise *form, const Variable *pointer) {
  ElementUse use = {0};
  EACH_TOKEN(token, form->work) {
    if (code_variable(code, token) != pointer) continue;
    unsigned scale = scale_of(code, form, token);
    Span statement = statement_at(token);
    if (!use.is_used)
      use.is_overwritten =
          scale == 1 && (token == form->work.begin || token_in(token - 1, "; }")) &&
          token_parent(token) == token_parent(form->work.begin) &&
          token_is(token_skip(token + 1), "=") && span_count_name(statement, pointer->name) == 1;
    use.scale = !use.is_used || use.scale == scale ? scale : 0;
    use.is_used = true;
    use.is_written |= !span_find(pointer->type, "const") &&
                      (is_assigned(token) || !token_is(token + 1, "[") || is_addressed(token) ||
                       may_be_passed_by_reference(code, token));
  }
  return use;
}
