// Makes one launch of a loop that launches the same element-wise kernel for each row of an array.
// The loop's counter becomes blockIdx.y, and a new kernel works the arguments out from it.
#include "review/fixes/fixes.h"

#include "review/host/elementwise.h"
#include "review/host/query.h"

typedef struct {
  const Code *code;
  const HostLaunch *launch;
  CountedLoop loop;
  Elementwise form;
} Rows;

// An argument for one value of the counter. For a pointer, it is the offset.
static Value argument_in_row(const Rows *rows, unsigned index, int64_t row) {
  Binding bindings[MAX_BINDINGS] = {{word_of(rows->loop.counter), value_integer(row)}};
  Span argument = rows->launch->arguments[index];
  Match match;
  if (!code_parameter(rows->code, rows->launch->kernel, index)->is_pointer)
    return value_with(rows->code, argument, bindings);
  if (span_match(argument, "#base", NULL) &&
      !code_depends_on(rows->code, argument, code_variable(rows->code, rows->loop.counter)))
    return value_integer(0);
  return span_match(argument, "#base + $offset", &match) ||
                 span_match(argument, "& #base [ $offset ]", &match)
             ? value_with(rows->code, match_get(&match, "offset"), bindings)
             : (Value){0};
}

// The value of an expression of the kernel, for one row and element. INT64_MIN if it is not known.
static int64_t value_in_row(const Rows *rows, Span expression, int64_t row, int64_t element) {
  Binding bindings[MAX_BINDINGS] = {{rows->form.index->name, value_integer(element)}};
  for (unsigned i = 0, count = 1; i < rows->launch->argument_count; i++) {
    const Variable *parameter = code_parameter(rows->code, rows->launch->kernel, i);
    if (!parameter->is_pointer)
      bindings[count++] = (Binding){parameter->name, argument_in_row(rows, i, row)};
  }
  Value value = value_with(rows->code, expression, bindings);
  return value_is(value, value.parts[0]) ? value.parts[0] : INT64_MIN;
}

// Whether every use of a written pointer is the element of its own row that the thread has.
static bool has_own_row(const Rows *rows, const Variable *pointer) {
  const Token *first = elementwise_first_use(rows->code, &rows->form, pointer);
  EACH_TOKEN(token, rows->form.work)
  if (code_variable(rows->code, token) == pointer &&
      !(token_is(token + 1, "[") && !is_addressed(token) &&
        span_equal(token_inside(token + 1), token_inside(first + 1))))
    return false;
  int64_t start = value_of(rows->code, rows->loop.first).parts[0], end = INT64_MIN + 1;
  int64_t last = value_of(rows->code, rows->loop.bound).parts[0] - !rows->loop.is_inclusive;
  for (int64_t row = start; row <= last; row++) {
    Value offset = argument_in_row(rows, pointer->parameter, row);
    int64_t width = value_in_row(rows, rows->form.bound, row, 0),
            begin = value_in_row(rows, token_inside(first + 1), row, 0);
    if (!value_is(offset, offset.parts[0]) || width < 0 || begin == INT64_MIN ||
        begin + offset.parts[0] < end ||
        value_in_row(rows, token_inside(first + 1), row, width) != begin + width)
      return false;
    end = begin + offset.parts[0] + width;
  }
  return true;
}

static bool rows_are_apart(const Analysis *analysis, const Kernel *kernel, const Rows *rows,
                           Change *change) {
  for (unsigned i = 0; i < rows->launch->argument_count; i++)
    if (!code_parameter(rows->code, kernel->definition, i)) return false;
  EACH_TOKEN(token, rows->form.work) {
    const Variable *variable = code_variable(rows->code, token);
    if (!variable || !(variable->is_pointer || is_assigned(token)) ||
        (variable_is_local(variable) && !variable->is_pointer))
      continue;
    if (variable->parameter < 0 || !variable->is_pointer) return false;
    if (!pointer_may_write(rows->code, token)) continue;
    const Variable *own =
        value_of(rows->code, rows->launch->arguments[variable->parameter]).allocation;
    for (unsigned i = 0; i < rows->launch->argument_count; i++)
      if ((int)i != variable->parameter &&
          code_parameter(rows->code, kernel->definition, i)->is_pointer &&
          value_of(rows->code, rows->launch->arguments[i]).allocation == own)
        return false;
    if (!has_own_row(rows, variable) ||
        !change_needs_no_overlap(change, analysis, kernel, variable))
      return false;
  }
  return !code_reaches(rows->code, rows->form.work, "printf");
}

// The host's variables in the arguments become parameters. It cannot pass what they point to.
static bool pass_variables(const Rows *rows, const char **parameters, const char **arguments) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  Span all = {rows->launch->arguments[0].begin, rows->launch->call.end};
  EACH_TOKEN(token, all) {
    const Variable *variable = code_variable(rows->code, token);
    if (!variable || token_equal(token, rows->loop.counter)) continue;
    if (token_in(token + 1, "[ . -> (") && !is_addressed(token)) return false;
    if (!g_hash_table_add(seen, (void *)variable)) continue;
    *parameters = text_format("%s, %s %s%s", *parameters, variable_type_text(variable),
                              variable->is_pointer ? "*" : "", variable->name);
    *arguments = text_format("%s, %s", *arguments, variable->name);
  }
  return span_is_pure(all);
}

static bool read_rows(const Analysis *analysis, const Fault *fault, Rows *rows) {
  Span statements[3], statement = statement_at(fault->statement);
  if (!fault->kernel || !counted_loop_read(statement, &rows->loop)) return false;
  unsigned count = span_statements(statement_inside(rows->loop.body), statements, 3);
  EACH(const HostLaunch, launch, analysis->launches)
  if (count > 0 && launch->call.begin == statements[0].begin) rows->launch = launch;
  for (unsigned i = 1; i < count; i++)
    if (count > 3 ||
        !(statement_checks_errors(statements[i]) || statement_synchronizes(statements[i])))
      return false;
  const HostLaunch *launch = rows->launch;
  const Function *kernel = fault->kernel->definition;
  return launch && !launch->macro && launch->kernel == kernel && launch->argument_count > 0 &&
         !token_is(kernel->first, "template") && !span_is_empty(rows->loop.type) &&
         span_is_empty(rows->loop.step) && launch->grid_is_fixed && launch->block_is_fixed &&
         launch->shape.grid[1] * launch->shape.grid[2] == 1 &&
         value_of(rows->code, rows->loop.first).certainty == CERTAIN &&
         value_of(rows->code, rows->loop.bound).certainty == CERTAIN &&
         loop_trips(rows->code, statement) <= UINT16_MAX &&
         elementwise_read(rows->code, kernel, &rows->form) && !span_is_empty(rows->form.bound);
}

bool fix_merge_launches(const Analysis *analysis, const Fault *fault, Change *change) {
  Rows rows = {analysis->code, .launch = NULL};
  const char *parameters = "", *arguments = "";
  if (!read_rows(analysis, fault, &rows) ||
      !rows_are_apart(analysis, fault->kernel, &rows, change) ||
      !pass_variables(&rows, &parameters, &arguments))
    return false;
  const HostLaunch *launch = rows.launch;
  const Function *kernel = launch->kernel;
  const char *one =
                 change_fresh_name(change, (Span){0}, text_format("%s_one", fault->kernel->name)),
             *all =
                 change_fresh_name(change, (Span){0}, text_format("%s_all", fault->kernel->name)),
             *first = change_fresh_name(change, launch->call, "first");
  Span whole = {kernel->first, function_body(kernel).end};
  change_after(
      change, whole,
      text_format(
          "\n// What one launch of `%1$s` does, and a kernel that does it for each blockIdx.y.\n"
          "static __device__ void %2$s%3$s\n\n"
          "static __global__ void %4$s(%5$s %6$s%7$s) {\n\tconst %5$s %8$s = %6$s + blockIdx.y;\n"
          "\t%2$s(%9$s;\n}",
          fault->kernel->name, one, change_text(change, (Span){kernel->parameters, whole.end}), all,
          text_of(rows.loop.type), first, parameters, word_of(rows.loop.counter),
          text_of((Span){launch->arguments[0].begin, launch->call.end})));
  Span rest = {launch->statement.end, statement_inside(rows.loop.body).end};
  change_replace(
      change, statement_at(fault->statement), "{\n\t%s<<<dim3(%s, %s%s%s), %s>>>(%s%s);%s\n}", all,
      extent_text(rows.code, launch->grid, 0), operand_of(rows.loop.bound),
      span_match(rows.loop.first, "0", NULL) ? ""
                                             : text_format(" - %s", operand_of(rows.loop.first)),
      rows.loop.is_inclusive ? " + 1" : "",
      text_of((Span){launch->block.begin, MAX(launch->block.end, launch->stream.end)}),
      text_of(rows.loop.first), arguments,
      span_is_empty(rest) ? "" : text_format("\n%s", text_indented(change_text(change, rest))));
  return true;
}
