// What stands before the guard is either about the thread's index along x, which a fix writes anew,
// or the same for all such threads, which it copies.
#include "review/host/elementwise.h"

#include "review/host/query.h"

enum { MAX_STATEMENTS = 16, MAX_SCALE = 4, MAX_DEPTH = 8 };

typedef struct {
  const Code *code;
  const Function *kernel;
  bool allows_rows;
  Elementwise *form;
} Reader;

static bool is_thread_builtin(const Token *token, const void *data) {
  const Reader *reader = data;
  if (reader->form->steps_by_block)
    return token_is(token, "threadIdx") && !token_in(token + 2, "y z");
  return token_in(token, BUILTINS) && !(reader->allows_rows && token_in(token + 2, "y z"));
}

// `except` is a variable that does not count.
static bool depends_on_thread(const Reader *reader, Span span, const Variable *except, int depth) {
  EACH_TOKEN(token, span) {
    const Variable *variable = code_variable(reader->code, token);
    if (variable && variable != except &&
        span_holds(function_body(reader->kernel), variable->token) &&
        variable->initializer.end <= span.begin &&
        (depth == MAX_DEPTH || depends_on_thread(reader, variable->initializer, except, depth + 1)))
      return true;
  }
  return code_search(reader->code, span, is_thread_builtin, reader);
}

// Reads one of the tests that && or || join in a guard. `leaves` says that it is true out of range.
static bool read_test(const Reader *reader, Span test, bool leaves, Elementwise *form) {
  Match match;
  if (!depends_on_thread(reader, test, NULL, 0)) {
    form->constants = text_format(leaves ? "%sif (%s) return;\n" : "%sif (!(%s)) return;\n",
                                  form->constants, text_of(test));
    return reader->allows_rows;
  }
  if (form->index || !(span_match(test, leaves ? "#i >= $bound" : "#i < $bound", &match) ||
                       span_match(test, leaves ? "$bound <= #i" : "$bound > #i", &match) ||
                       span_match(test, leaves ? "#i > $bound - 1" : "#i <= $bound - 1", &match)))
    return false;
  form->index = code_variable(reader->code, match_get(&match, "i").begin);
  form->bound = match_get(&match, "bound");
  return form->index && code_is_global_index(reader->code, form->index->initializer);
}

static bool read_macro_loop(const Code *code, Span statement, CountedLoop *loop) {
  Match use, head;
  const GPtrArray *macros = code_macros_named(code, statement.begin);
  const Macro *macro = macros->len == 1 ? macros->pdata[0] : NULL;
  if (!macro || !span_match(statement, "#macro ( #i , $bound ) @body", &use) ||
      !span_match(macro->body, "for ( $type #i = $first ; #i < $bound ; #i += $step )", &head))
    return false;
  Span bound = span_unwrap(match_get(&head, "bound"));
  *loop = (CountedLoop){match_get(&use, "i").begin,
                        match_get(&head, "type"),
                        match_get(&head, "first"),
                        match_get(&use, "bound"),
                        match_get(&head, "step"),
                        match_get(&use, "body"),
                        false};
  return bound.end == bound.begin + 1 && macro_parameter_index(macro, bound.begin) == 1;
}

// for (i = threadIdx.x; i < n; i += blockDim.x)
static bool steps_by_block(const Code *code, const CountedLoop *loop) {
  const Binding probe[] = {
      {"threadIdx", value_dimensions(19, 3, 2)}, {"blockDim", value_dimensions(96, 5, 7)}, {0}};
  return value_is(value_with(code, loop->first, probe), 19) &&
         value_is(value_with(code, loop->step, probe), 96);
}

// The counter may be declared before the loop, and a `while` steps it in its last statement.
static bool read_stride_loop(const Code *code, Span statement, Elementwise *form) {
  CountedLoop loop = {0};
  Match match;
  if (span_match(statement, "for ( ; #i < $bound ; #i += $step ) @body", &match) ||
      span_match(statement, "while ( #i < $bound ) @body", &match)) {
    const Variable *counter = code_variable(code, match_get(&match, "i").begin);
    if (!counter) return false;
    loop = (CountedLoop){counter->token, .first = counter->initializer, match_get(&match, "bound"),
                         match_get(&match, "step"), match_get(&match, "body")};
  } else if (!(counted_loop_read(statement, &loop) || read_macro_loop(code, statement, &loop)) ||
             loop.is_inclusive) {
    return false;
  }
  Span work = statement_inside(loop.body);
  if (token_is(statement.begin, "while")) {
    Span last = {token_statement_begin(work.end - 1), work.end};
    if (!span_match(last, "#i += $step ;", &match) || !token_equal(last.begin, loop.counter))
      return false;
    loop.step = match_get(&match, "step");
    work.end = last.begin;
  }
  const Variable *index = code_variable(code, loop.counter);
  bool by_block = form->is_inner && steps_by_block(code, &loop);
  if (!index || !(by_block ||
                  (code_is_global_index(code, loop.first) && code_is_grid_stride(code, loop.step))))
    return false;
  *form = (Elementwise){index,
                        loop.bound,
                        work,
                        form->constants,
                        .is_grid_stride = true,
                        .has_rows = by_block,
                        .steps_by_block = by_block};
  return true;
}

// Also takes in a guard that is only about rows, and then leaves the index unset.
static bool read_guard(const Reader *reader, Span rest) {
  Match match;
  Span first = statement_at(rest.begin);
  Elementwise form = {.constants = reader->form->constants};
  if (first.end == rest.end && read_stride_loop(reader->code, first, &form)) {
    *reader->form = form;
    return true;
  }
  if (!span_match(first, "if ( $test ) @then", &match)) return false;
  Span then = statement_inside(match_get(&match, "then"));
  bool leaves = span_match(then, "return ;", NULL);
  form.work = leaves ? (Span){first.end, rest.end} : then;
  Span test = match_get(&match, "test"), terms[MAX_STATEMENTS];
  unsigned count = span_split(test, leaves ? "||" : "&&", terms, MAX_STATEMENTS);
  if ((!leaves && first.end != rest.end) || count > MAX_STATEMENTS ||
      (!leaves && span_split(test, "||", NULL, 0) > 1))
    return false;
  for (unsigned i = 0; i < count; i++) {
    Elementwise longer = form;
    if (read_test(reader, terms[i], leaves, &longer)) {
      form = longer;
      continue;
    }
    // What follows the bound may test the data, and the work then starts with the whole test.
    if (!form.index) return false;
    form.work = rest;
    break;
  }
  *reader->form = form;
  return true;
}

// Returns false if the statement is no declaration, or loads something for the thread.
static bool read_declaration(const Reader *reader, Span statement, Span rest,
                             Elementwise *unguarded) {
  bool declares = false;
  const Variable *index = NULL;
  Elementwise *form = reader->form;
  EACH_TOKEN(token, statement) {
    const Variable *variable = code_variable(reader->code, token);
    if (!variable || variable->token != token || variable->statement.begin != statement.begin)
      continue;
    declares = true;
    if (code_is_global_index(reader->code, variable->initializer)) index = variable;
    if (depends_on_thread(reader, variable->initializer, NULL, 0)) {
      if (span_find(variable->initializer, "[") || !span_is_pure(variable->initializer))
        return false;
    } else if (variable->is_alone) {
      form->constants = text_format("%s%s\n", form->constants, text_of(statement));
    } else if (variable->is_pointer || span_is_empty(variable->initializer)) {
      return false;
    } else {
      form->constants = text_format("%s%s %s;\n", form->constants, text_of(variable->type),
                                    text_of((Span){token, variable->initializer.end}));
    }
  }
  if (index && !span_changes((Span){statement.end, rest.end}, index->name))
    *unguarded =
        (Elementwise){index, .work = {statement.end, rest.end}, .constants = form->constants};
  return declares;
}

bool work_is_self_contained(const Code *code, Span work, bool is_in_loop) {
  Span body = function_body(code_function_at(code, work.begin));
  EACH_TOKEN(token, work) {
    const Variable *variable = code_variable(code, token);
    if (token_is(token, "goto") || (is_in_loop && token_is(token, "return")) ||
        (token_in(token, "break continue") && is_in_loop &&
         !span_holds(work, loop_around(body, span_of(token)).begin)))
      return false;
    if (variable && !span_is_empty(variable->scope) && !span_holds(work, variable->token) &&
        (span_changes(span_of(token), variable->name) ||
         (variable_is_thread_array(variable) && is_assigned(token))))
      return false;
  }
  return true;
}

// Lists the variables before the work that come from the index or from no thread at all.
static bool carry_variables(const Reader *reader) {
  Elementwise *form = reader->form;
  form->derived = "";
  EACH_TOKEN(token, ((Span){reader->kernel->body, form->work.begin})) {
    const Variable *variable = code_declared_at(reader->code, token);
    if (!variable || variable == form->index ||
        depends_on_thread(reader, variable->initializer, form->index, 0))
      continue;
    bool is_derived = depends_on_thread(reader, variable->initializer, NULL, 0);
    if (form->carried_count == MAX_CARRIED || (is_derived && form->is_grid_stride)) return false;
    form->carried[form->carried_count++] = variable;
    if (is_derived)
      form->derived = text_format("%s%s %s%s;\n", form->derived, text_of(variable->type),
                                  variable->is_pointer ? "*" : "",
                                  text_of((Span){token, variable->initializer.end}));
  }
  return true;
}

static bool read_kernel(const Reader *reader) {
  Elementwise *form = reader->form, unguarded = {0};
  if (!reader->kernel || !kernel_is_independent(reader->code, reader->kernel)) return false;
  *form = (Elementwise){.work = token_inside(reader->kernel->body), .constants = ""};
  for (int n = 0; n < MAX_STATEMENTS && !form->index && !span_is_empty(form->work); n++) {
    Span statement = statement_at(form->work.begin);
    if (read_guard(reader, form->work)) continue;
    if (!read_declaration(reader, statement, form->work, &unguarded)) break;
    form->work.begin = statement.end;
  }
  if (!form->index) *form = unguarded;
  return form->index && !span_is_empty(form->work) && !span_find_any(form->bound, "&& ||") &&
         code_is_uniform(reader->code, reader->kernel, form->bound) &&
         !code_reaches(reader->code, form->bound, BUILTINS) &&
         work_is_self_contained(reader->code, form->work, form->is_grid_stride) &&
         !depends_on_thread(reader, form->work, form->index, 0) && carry_variables(reader);
}

bool elementwise_read(const Code *code, const Function *kernel, Elementwise *form) {
  return read_kernel(&(Reader){code, kernel, false, form});
}

bool elementwise_read_rows(const Code *code, const Function *kernel, Elementwise *form) {
  bool is_read = read_kernel(&(Reader){code, kernel, true, form});
  form->has_rows = true;
  return is_read;
}

bool elementwise_read_loop(const Code *code, Span loop, Elementwise *form) {
  Reader reader = {code, code_function_at(code, loop.begin), false, form};
  *form = (Elementwise){.constants = "", .is_inner = true};
  if (!read_stride_loop(code, loop, form) || !span_holds(loop, form->index->token) ||
      span_is_empty(form->work))
    return false;
  form->derived = "";
  form->is_inner = true;
  return code_is_uniform(code, reader.kernel, form->bound) && !code_uses_warps(code, form->work) &&
         !code_reaches(code, form->work, "__syncthreads") &&
         !span_changes(form->work, form->index->name) &&
         !depends_on_thread(&reader, form->work, form->index, 0);
}

ElementAccess elementwise_access(const Code *code, const Token *use) {
  const Token *first = use - is_addressed(use), *open = use - 1;
  const Variable *alias = token_is(first - 1, "=") ? code_declared_at(code, first - 2) : NULL;
  Match match;
  if (alias && alias->is_pointer &&
      (span_match(alias->initializer, "#p + $subscript", &match) ||
       span_match(alias->initializer, "& #p [ $subscript ]", &match)))
    return (ElementAccess){alias->initializer, match_get(&match, "subscript"), alias};
  if (token_is(use + 1, "[") && first == use)
    return (ElementAccess){{use, token_skip(use + 1)}, token_inside(use + 1), NULL};
  if (token_is(open - 1, "*") && token_is(open, "(") && token_is(use + 1, "+") && open->to_match &&
      !token_is(open - 2, "&"))
    return (ElementAccess){{open - 1, token_skip(open)}, {use + 2, token_match(open)}, NULL};
  return (ElementAccess){0};
}

// Gives each integer variable of the bound's arguments a size, and looks at the grid that follows.
static bool covers_size(const Code *code, const Elementwise *form, const HostLaunch *launch,
                        int64_t size) {
  Binding sizes[MAX_BINDINGS] = {0}, arguments[MAX_BINDINGS] = {0};
  unsigned count = 0;
  for (unsigned i = 0; i < launch->argument_count; i++) {
    const Variable *parameter = code_parameter(code, launch->kernel, i);
    if (!parameter) return false;
    arguments[i].name = parameter->name;
    if (!code_depends_on(code, form->bound, parameter)) continue;
    EACH_TOKEN(token, launch->arguments[i]) {
      const Variable *variable = code_variable(code, token);
      if (variable && count < LAUNCH_MAX_ARGUMENTS)
        sizes[count++] = (Binding){variable->name, value_integer(size)};
    }
  }
  for (unsigned i = 0; i < launch->argument_count; i++)
    arguments[i].value = value_with(code, launch->arguments[i], sizes);
  Value bound = value_with(code, form->bound, arguments),
        grid = value_with(code, launch->grid, sizes);
  return value_is(bound, bound.parts[0]) && grid.certainty == CERTAIN &&
         (double)bound.parts[0] <= (double)grid.parts[0] * launch->shape.block[0];
}

bool elementwise_is_covered(const Code *code, const Elementwise *form, const HostLaunch *launch) {
  if (form->is_grid_stride) return true;
  Binding bindings[MAX_BINDINGS];
  launch_bindings(code, launch, bindings);
  Value bound = value_with(code, form->bound, bindings);
  if (!launch->block_is_fixed) return false;
  if (launch->grid_is_fixed && value_is(bound, bound.parts[0]))
    return (double)bound.parts[0] <= (double)launch->shape.grid[0] * launch->shape.block[0];
  return covers_size(code, form, launch, 1) && covers_size(code, form, launch, 30011) &&
         covers_size(code, form, launch, (1 << 30) + 1);
}

const char *elementwise_text(const Elementwise *form, const char *work) {
  work = text_format("%s%s", form->derived, work);
  return span_find(form->work, "return") ? text_format("[&] {\n%s\n}();", text_indented(work))
                                         : work;
}

// The subscript at element i. With rows, `probe` picks made-up values for everything else.
static Value subscript_at(const Code *code, const Elementwise *form, const Token *use, int64_t i,
                          int64_t probe) {
  Binding bindings[LAUNCH_MAX_ARGUMENTS + 5] = {{form->index->name, value_integer(i)}},
                                          *next = bindings + 1;
  const Function *kernel = code_function_at(code, use);
  if (form->has_rows) {
    *next++ = (Binding){"threadIdx", value_dimensions(0, 3 + probe, 1)};
    *next++ = (Binding){"blockIdx", value_dimensions(form->steps_by_block * (7 + probe),
                                                     11 * probe + 2, 5 + probe)};
    *next++ = (Binding){"blockDim", value_dimensions(32, 8, 2)};
    for (unsigned k = 0; k < MIN(function_parameter_count(kernel), LAUNCH_MAX_ARGUMENTS); k++) {
      const Variable *parameter = code_parameter(code, kernel, k);
      if (parameter && !parameter->is_pointer)
        *next++ = (Binding){parameter->name, value_integer(101 + 37 * k + 1000 * probe)};
    }
  }
  return value_with(code, elementwise_access(code, use).subscript, bindings);
}

const Token *elementwise_first_use(const Code *code, const Elementwise *form,
                                   const Variable *pointer) {
  EACH_TOKEN(token, form->work) if (code_variable(code, token) == pointer) return token;
  return NULL;
}

static int64_t offset_at(const Code *code, const Elementwise *form, const Token *use,
                         int64_t probe) {
  const Token *first = elementwise_first_use(code, form, code_variable(code, use));
  return subscript_at(code, form, use, 0, probe).parts[0] -
         (form->has_rows ? subscript_at(code, form, first, 0, probe).parts[0] : 0);
}

int64_t elementwise_offset(const Code *code, const Elementwise *form, const Token *use) {
  return offset_at(code, form, use, 0);
}

// Whether a local pointer is only subscripted, by constants below `limit`.
static bool stays_within(const Code *code, const Variable *pointer, int64_t limit) {
  EACH_TOKEN(token, pointer->scope) {
    if (token == pointer->token || code_variable(code, token) != pointer) continue;
    Value at = value_of(code, token_inside(token + 1));
    if (!token_is(token + 1, "[") || is_addressed(token) || !value_is(at, at.parts[0]) ||
        at.parts[0] < 0 || at.parts[0] >= limit)
      return false;
  }
  return true;
}

static unsigned scale_of(const Code *code, const Elementwise *form, const Token *use) {
  ElementAccess access = elementwise_access(code, use);
  bool is_plain = access.whole.begin == use && !access.alias;
  if (span_is_empty(access.whole) || (!is_plain && !form->follows_pointers) ||
      !code_is_smooth(code, access.subscript))
    return 0;
  int64_t start = subscript_at(code, form, use, 0, 1).parts[0],
          offset = offset_at(code, form, use, 0);
  int64_t scale = subscript_at(code, form, use, 1, 1).parts[0] - start;
  const int64_t far = 1000000007;
  bool is_affine = offset >= 0 && offset < scale && scale <= MAX_SCALE &&
                   offset == offset_at(code, form, use, 1) &&
                   value_is(subscript_at(code, form, use, far, 1), scale * far + start);
  return is_affine && (!access.alias || stays_within(code, access.alias, scale - offset)) ? scale
                                                                                          : 0;
}

static bool may_be_passed_by_reference(const Code *code, const Token *use) {
  const Token *open = token_parent(use);
  if (token_is(use - 1, "=") && token_is(use - 3, "&")) return true;
  if (!token_in(use - 1, "( ,") || !token_in(postfix_end(use), ", )") || !open) return false;
  EACH(const Function, callee, code_functions_named(code, open - 1))
  if (span_find(token_inside(callee->parameters), "&")) return true;
  return code_macros_named(code, open - 1)->len > 0;
}

bool work_overwrites(Span work, const Token *use) {
  return span_holds(work, use) && (use == work.begin || token_in(use - 1, "; }")) &&
         token_parent(use) == token_parent(work.begin) &&
         !span_find((Span){work.begin, use}, "return") && token_is(token_skip(use + 1), "=") &&
         span_count_name(statement_at(use), word_of(use)) == 1;
}

bool pointer_may_write(const Code *code, const Token *use) {
  return !span_find(code_variable(code, use)->type, "const") &&
         (is_assigned(use) || !token_is(use + 1, "[") || is_addressed(use) ||
          may_be_passed_by_reference(code, use));
}

ElementUse elementwise_use(const Code *code, const Elementwise *form, const Variable *pointer) {
  ElementUse use = {0};
  EACH_TOKEN(token, form->work) {
    if (code_variable(code, token) != pointer) continue;
    unsigned scale = scale_of(code, form, token);
    if (!use.is_used) use.is_overwritten = scale == 1 && work_overwrites(form->work, token);
    use.scale = !use.is_used || use.scale == scale ? scale : 0;
    use.is_used = true;
    use.is_written |= pointer_may_write(code, token);
  }
  for (unsigned i = 0; i < form->carried_count; i++)
    if (span_count_name(form->carried[i]->initializer, pointer->name))
      use = (ElementUse){.is_used = true, .is_written = !span_find(pointer->type, "const")};
  return use;
}
