// A wrapper may declare its shape, check for errors and wait, besides its one launch.
#include "review/host/step.h"

#include "review/host/query.h"

enum { MAX_STATEMENTS = 8 };

bool statement_declares_values(const Code *code, Span statement) {
  bool declares = false;
  EACH_TOKEN(token, statement) {
    const Variable *variable = code_declared_at(code, token);
    declares |= variable && variable->statement.begin == statement.begin;
    if (variable && !span_is_pure(variable->initializer)) return false;
    if (!variable && token->kind == TOKEN_NAME && call_parentheses(token) &&
        !value_of(code, (Span){token, token_skip(call_parentheses(token))}).kind &&
        !code_type_size(code, span_of(token)))
      return false;
  }
  return declares;
}

static const HostLaunch *launch_at(const GPtrArray *launches, Span statement) {
  EACH(const HostLaunch, launch, launches)
  if (!launch->macro && launch->call.begin == statement.begin &&
      launch->call.end + 1 == statement.end)
    return launch;
  return NULL;
}

static bool read_wrapper(const Code *code, const GPtrArray *launches, const Function *wrapper,
                         Step *step) {
  Span statements[MAX_STATEMENTS];
  unsigned count = span_statements(token_inside(wrapper->body), statements, MAX_STATEMENTS);
  for (unsigned i = 0; i < count && count <= MAX_STATEMENTS; i++) {
    const HostLaunch *launch = launch_at(launches, statements[i]);
    if (launch && !step->launch)
      step->launch = launch;
    else if (statement_synchronizes(statements[i]))
      step->waits = true;
    else if (!statement_checks_errors(statements[i]) &&
             !statement_declares_values(code, statements[i]))
      return false;
  }
  return step->launch;
}

bool step_read(const Code *code, const GPtrArray *launches, Span statement, Step *step) {
  *step = (Step){launch_at(launches, statement), .statement = statement};
  if (!step->launch) {
    const GPtrArray *wrappers = code_functions_named(code, statement.begin);
    step->call = statement.begin;
    if (wrappers->len != 1 || !span_match(statement, "#wrapper ( ?arguments ) ;", NULL) ||
        !read_wrapper(code, launches, wrappers->pdata[0], step))
      return false;
  }
  return step->launch->kernel && span_is_pure(statement) && span_is_pure(step->launch->call);
}

static Span passed_for(const Code *code, const Step *step, const Token *token) {
  const Variable *parameter = step->call ? code_variable(code, token) : NULL;
  if (!parameter || parameter->parameter < 0) return (Span){0};
  Span argument = call_argument(step->call, parameter->parameter);
  return span_is_empty(argument) ? parameter->initializer : argument;
}

typedef struct {
  const Code *code;
  const Step *step;
} Context;

static const char *rename_parameter(const Token *token, const void *data) {
  const Context *context = data;
  Span passed = passed_for(context->code, context->step, token);
  return span_is_empty(passed) ? NULL : operand_of(passed);
}

const char *step_text(const Code *code, const Step *step, Span part) {
  if (span_is_empty(part)) return g_intern_static_string("");
  return step->call ? text_expanded(code, part, rename_parameter, &(Context){code, step})
                    : text_of(part);
}

Span step_buffer(const Step *step, unsigned index) {
  Span argument = step->launch->arguments[index];
  Match match;
  return span_match(argument, "( $type * ) #name", &match) ||
                 span_match(argument, "reinterpret_cast|static_cast < $type * > ( #name )", &match)
             ? match_get(&match, "name")
             : argument;
}

Span step_argument(const Code *code, const Step *step, unsigned index) {
  Span argument = step_buffer(step, index), passed = passed_for(code, step, argument.begin);
  return argument.end == argument.begin + 1 && !span_is_empty(passed) ? passed : argument;
}

const char *step_stream(const Code *code, const Step *step) {
  const char *stream = step_text(code, step, step->launch->stream);
  return *stream ? stream : g_intern_static_string("0");
}
