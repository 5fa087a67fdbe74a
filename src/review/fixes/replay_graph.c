// Captures a batch of a loop's iterations in a graph, and replays that. The original loop then does
// what is left, or everything if the capture fails. The batch is a multiple of 12, so up to four
// buffers that the loop swaps or rotates end where they began.
#include "review/fixes/fixes.h"

#include "review/host/query.h"
#include "review/host/step.h"

enum { MAX_STATEMENTS = 32, BATCH_LAUNCHES = 48, PERIOD = 12, MAX_TURNED = 4 };

typedef struct {
  const Analysis *analysis;
  Change *change, *copy; // The copy has the body as it is to be captured.
  const char *stream;    // That of the launches.
  Span wait;
  bool waits_in_wrapper;
  unsigned launches, turned; // How many variables the body swaps.
} Body;

// Swaps, rotates or toggles variables. Returns how many statements that takes, or 0.
static unsigned read_turn(const Span *statements, unsigned count, unsigned *turned) {
  static const struct {
    const char *pattern;
    unsigned length, variables;
  } turns[] = {
      {"?space swap ( $a , $b ) ;", 1, 2},
      {"#a ^= 1 ;", 1, 0},
      {"#a = 1 - #a ;", 1, 0},
      {"#a = ! #a ;", 1, 0},
      {"?type #t = #a ; #a = #b ; #b = #t ;", 3, 2},
      {"?type #t = #a ; #a = #b ; #b = #c ; #c = #t ;", 4, 3},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(turns); i++) {
    if (count < turns[i].length ||
        !span_match((Span){statements[0].begin, statements[turns[i].length - 1].end},
                    turns[i].pattern, NULL))
      continue;
    *turned += turns[i].variables;
    return turns[i].length;
  }
  return 0;
}

// Whether the counter matters other than by being odd or even.
static bool depends_on_counter(Span body, const Token *counter) {
  EACH_TOKEN(token, body) {
    if (!token_names(token, word_of(counter))) continue;
    Span operand = span_of(token);
    if (span_match((Span){token - 1, token + 4}, "( #i + 1 )", NULL))
      operand = (Span){token - 1, token + 4};
    Span after = {operand.end, operand.end + 2};
    if (!token_in(operand.begin - 1, "( , [ =") ||
        (token_is(after.begin, "&") && token_in(after.end, "+ - * / << >>")) ||
        !(span_match(after, "% 2", NULL) || span_match(after, "& 1", NULL)))
      return true;
  }
  return false;
}

static bool use_stream(Body *body, const char *stream) {
  if (!body->stream) body->stream = stream;
  return body->stream == stream;
}

static bool capture_step(Body *body, const Step *step) {
  const Code *code = body->analysis->code;
  const HostLaunch *launch = step->launch;
  const Token *end = launch->name + 1;
  if (token_is(end, "<") && token_match_angle(end)) end = token_match_angle(end) + 1;
  const char *arguments = "", *shared = step_text(code, step, launch->shared_bytes);
  for (unsigned i = 0; i < launch->argument_count; i++)
    arguments = text_format("%s%s%s", arguments, i ? ", " : "",
                            step_text(code, step, launch->arguments[i]));
  const Token *first =
      token_is(launch->call.begin, "hipLaunchKernelGGL") ? launch->name : launch->call.begin;
  change_replace(body->copy, step->statement, "%s<<<%s, %s, %s, %s>>>(%s);",
                 text_of((Span){first, end}), step_text(code, step, launch->grid),
                 step_text(code, step, launch->block), *shared ? shared : "0",
                 change_api(body->change, "StreamPerThread"), arguments);
  body->launches++;
  body->waits_in_wrapper |= step->waits;
  return use_stream(body, step_stream(code, step));
}

// cudaMemset, or cudaMemcpy within the device.
static bool capture_transfer(Body *body, Span statement) {
  const Token *call = span_find_any(statement, "cudaMemset hipMemset cudaMemcpy hipMemcpy");
  if (!call || call > statement.begin + 2 || !span_is_pure(statement) ||
      (strstr(word_of(call), "cpy") &&
       !span_find_any(statement, "cudaMemcpyDeviceToDevice hipMemcpyDeviceToDevice")))
    return false;
  change_replace(body->copy, span_of(call), "%sAsync", word_of(call));
  change_replace(body->copy, span_of(token_match(call + 1)), ", %s)",
                 change_api(body->change, "StreamPerThread"));
  return use_stream(body, g_intern_static_string("0"));
}

static bool capture(Body *body, Span span, bool is_conditional);

static bool capture_statement(Body *body, Span statement) {
  const Code *code = body->analysis->code;
  Step step;
  Match match;
  if (statement_synchronizes(statement) || statement_checks_errors(statement)) {
    if (statement_synchronizes(statement)) body->wait = statement;
    change_remove(body->copy, statement);
    return token_in(token_previous(statement.begin), "; { }");
  }
  if (span_match(statement, "if ( $test ) @then", &match) ||
      span_match(statement, "if ( $test ) @then else @other", &match))
    return span_is_pure(match_get(&match, "test")) &&
           capture(body, statement_inside(match_get(&match, "then")), true) &&
           (span_is_empty(match_get(&match, "other")) ||
            capture(body, statement_inside(match_get(&match, "other")), true));
  if (step_read(code, body->analysis->launches, statement, &step)) return capture_step(body, &step);
  return capture_transfer(body, statement) || statement_declares_values(code, statement);
}

static bool capture(Body *body, Span span, bool is_conditional) {
  Span statements[MAX_STATEMENTS];
  unsigned count = span_statements(span, statements, MAX_STATEMENTS);
  for (unsigned i = 0, length; i < count; i += MAX(length, 1)) {
    if (count > MAX_STATEMENTS) return false;
    length = is_conditional ? 0 : read_turn(statements + i, count - i, &body->turned);
    if (!length && !capture_statement(body, statements[i])) return false;
  }
  return true;
}

// The host must not look at what the kernels write, since it no longer waits for them.
static bool reads_device_memory(const Code *code, Span loop) {
  EACH_TOKEN(token, loop) {
    const Variable *variable = code_variable(code, token);
    if (!variable || variable->token == token) continue;
    bool is_read =
        token_in(token + 1, "[ ->") || (token_is(token - 1, "*") && token_in(token - 2, "( , < ="));
    if (span_find(variable->type, "__managed__") ||
        (variable->is_pointer && span_is_empty(variable->extents) && is_read &&
         !is_addressed(token)))
      return true;
  }
  return false;
}

static Span statements_of(Span statement, const CountedLoop *loop) {
  return token_is(statement.begin, "for") ? statement_inside(loop->body) : loop->body;
}

static bool read_loop(Span statement, CountedLoop *loop, Body *body) {
  return (counted_loop_read(statement, loop) ||
          counted_while_read(body->analysis->code, statement, loop)) &&
         !reads_device_memory(body->analysis->code, statement) &&
         capture(body, statements_of(statement, loop), false) && body->launches > 0;
}

bool fix_wait_once(const Analysis *analysis, const Fault *fault, Change *change) {
  g_autoptr(Change) copy = change_new(analysis->code);
  Body body = {analysis, change, copy, .launches = 0};
  Span statement = statement_at(fault->statement);
  CountedLoop loop;
  if (!read_loop(statement, &loop, &body) || span_is_empty(body.wait) ||
      token_parent(body.wait.begin) != loop_body(statement).begin ||
      !token_in(token_previous(statement.begin), "; { }"))
    return false;
  change_remove(change, body.wait);
  change_after(change, statement, text_of(body.wait));
  return true;
}

static void assume_constant_calls(Change *change, Span body) {
  EACH_TOKEN(token, body) {
    const Token *open = token_parent(token);
    if (open && token_in(open, "( <<<") && token->kind == TOKEN_NAME && token_is(token + 1, "(") &&
        !g_str_has_prefix(word_of(token), change_api(change, "")) &&
        !value_of(change->code, (Span){token, token_skip(token + 1)}).kind)
      change_assume(change, "`%s` gives the same value in every iteration", word_of(token));
  }
}

bool fix_replay_graph(const Analysis *analysis, const Fault *fault, Change *change) {
  const Code *code = analysis->code;
  g_autoptr(Change) copy = change_new(code);
  Body body = {analysis, change, copy, .launches = 0};
  Span statement = statement_at(fault->statement),
       scope = function_body(code_function_at(code, fault->statement));
  CountedLoop loop;
  if (!read_loop(statement, &loop, &body) || body.turned > MAX_TURNED ||
      !span_is_empty(loop.step) || depends_on_counter(loop.body, loop.counter) ||
      !code_variable(code, loop.counter))
    return false;
  double trips = loop_trips(code, statement);
  if (trips != ASSUMED_TRIPS && trips * body.launches <= 4 * BATCH_LAUNCHES)
    return false; // Too few.
  assume_constant_calls(change, loop.body);
  const char *done = change_fresh_name(change, scope, "replayed"), *api = change_api(change, ""),
             *type = variable_type_text(code_variable(code, loop.counter));
  const char *test = text_format("%s %s", loop.is_inclusive ? "<=" : "<", operand_of(loop.bound));
  unsigned batch = MAX(BATCH_LAUNCHES / body.launches / PERIOD, 1) * PERIOD;
  const char *replay = text_format(
      "%1$sGraph_t %2$s;\n%1$sGraphExec_t %3$s;\n"
      "if (%1$sStreamEndCapture(%1$sStreamPerThread, &%2$s) == %1$sSuccess) {\n"
      "\tif (%1$sGraphInstantiateWithFlags(&%3$s, %2$s, 0) == %1$sSuccess) {\n"
      "\t\twhile (%4$s + %5$u %6$s && %1$sGraphLaunch(%3$s, %7$s) == %1$sSuccess) %4$s += %8$u;\n"
      "\t\t(void)%1$sGraphExecDestroy(%3$s);\n\t}\n\t(void)%1$sGraphDestroy(%2$s);\n}%9$s",
      api, change_fresh_name(change, scope, "graph"), change_fresh_name(change, scope, "replay"),
      done, batch - 1, test, body.stream, batch,
      body.waits_in_wrapper || !span_is_empty(body.wait)
          ? text_format("\n(void)%sDeviceSynchronize();", api)
          : "");
  bool is_while = token_is(statement.begin, "while");
  if (is_while) change_remove(copy, statement_at(loop.body.end));
  const char *record = text_format("for (%1$s %2$s = %3$s; %2$s < %3$s + %4$u; %2$s++) %5$s\n%6$s",
                                   type, word_of(loop.counter), done, batch,
                                   change_text(copy, loop_body(statement)), replay);
  if (!is_while) change_replace(change, loop.first, "%s", done);
  const char *lines = text_format(
      "// Replay %1$u iterations at a time from a graph. The loop does the rest.\n"
      "%2$s %3$s = %4$s;\nif (%3$s + %5$u %6$s &&\n"
      "\t%7$sStreamBeginCapture(%7$sStreamPerThread, %7$sStreamCaptureModeThreadLocal) == "
      "%7$sSuccess) {\n%8$s\n}\n%9$s%10$s",
      batch, type, done, is_while ? word_of(loop.counter) : text_of(loop.first), 4 * batch, test,
      api, text_indented(record),
      is_while ? text_format("%s = %s;\n", word_of(loop.counter), done) : "",
      change_text(change, statement));
  change_replace(change, statement, "{\n%s\n}", text_indented(lines));
  return true;
}
