// Captures a batch of a loop's iterations in a graph, and replays that. The original loop then does
// what is left, or everything if the capture fails. The batch is even, so buffers that the loop
// swaps end where they began.
#include "review/fixes/fixes.h"

#include "review/host/query.h"

enum { MAX_STATEMENTS = 32, BATCH_LAUNCHES = 50 };

// std::swap(a, b); or the three assignments. Returns how many statements it takes, or 0.
static unsigned swap_length(const Span *statements, unsigned count) {
  if (span_match(statements[0], "?space swap ( #a , #b ) ;", NULL)) return 1;
  return count >= 3 && span_match((Span){statements[0].begin, statements[2].end},
                                  "?type #t = #a ; #a = #b ; #b = #t ;", NULL)
             ? 3
             : 0;
}

static bool depends_on_counter(Span body, const Token *counter) {
  EACH_TOKEN(token, body)
  if (token_equal(token, counter) &&
      !(token_in(token - 1, "( ,") && (span_match((Span){token + 1, token + 3}, "% 2", NULL) ||
                                       span_match((Span){token + 1, token + 3}, "& 1", NULL))))
    return true;
  return false;
}

static const HostLaunch *launch_of(const Analysis *analysis, Span statement) {
  EACH(const HostLaunch, launch, analysis->launches)
  if (launch->statement.begin == statement.begin) return launch;
  return NULL;
}

// Returns the loop's body as it is to be captured, or NULL.
static const char *captured_body(const Analysis *analysis, Span body, const char *stream,
                                 bool *waits, unsigned *launches) {
  Span statements[MAX_STATEMENTS];
  unsigned count = span_statements(body, statements, MAX_STATEMENTS), swaps = 0;
  g_autoptr(Change) copy = change_new(analysis->code);
  const char *lines = "";
  for (unsigned i = 0, length; i < count; i += length) {
    if (count > MAX_STATEMENTS) return NULL;
    const HostLaunch *launch = launch_of(analysis, statements[i]);
    length = MAX(swap_length(statements + i, count - i), 1);
    *waits |= statement_synchronizes(statements[i]);
    if (statement_synchronizes(statements[i]) || statement_checks_errors(statements[i])) continue;
    if (launch) {
      if (!span_is_pure(launch->call) ||
          !(span_is_empty(launch->stream) || token_is(launch->stream.begin, "0")))
        return NULL;
      Span tail = {launch->block.begin,
                   MAX(launch->block.end, MAX(launch->shared_bytes.end, launch->stream.end))};
      change_replace(copy, tail, "%s, %s, %s", text_of(launch->block),
                     span_is_empty(launch->shared_bytes) ? "0" : text_of(launch->shared_bytes),
                     stream);
      ++*launches;
    } else if (!swap_length(statements + i, count - i) || ++swaps > 1) {
      return NULL;
    }
    lines =
        text_format("%s%s%s", lines, *lines ? "\n" : "",
                    change_text(copy, (Span){statements[i].begin, statements[i + length - 1].end}));
  }
  return lines;
}

bool fix_replay_graph(const Analysis *analysis, const Fault *fault, Change *change) {
  Span statement = fault->launch->loop, scope = function_body(fault->launch->caller);
  CountedLoop loop;
  if (!counted_loop_read(statement, &loop) || span_is_empty(loop.type) ||
      !span_is_empty(loop.step) || depends_on_counter(loop.body, loop.counter))
    return false;
  bool waits = false;
  unsigned launches = 0;
  const char *stream = change_api(change, "StreamPerThread");
  const char *captured =
      captured_body(analysis, statement_inside(loop.body), stream, &waits, &launches);
  if (!captured || launches == 0) return false;
  EACH(const HostLaunch, launch, analysis->launches)
  EACH_TOKEN(token, launch->call)
  if (span_holds(statement, token) && token != launch->name && token->kind == TOKEN_NAME &&
      token_is(token + 1, "(") && !token_in(token, "dim3 sizeof hipLaunchKernelGGL"))
    change_assume(change, "`%s` gives the same value in every iteration", word_of(token));

  const char *i = word_of(loop.counter), *graph = change_fresh_name(change, scope, "graph");
  const char *replay = change_fresh_name(change, scope, "replay"),
             *done = change_fresh_name(change, scope, "replayed");
  const char *test = loop.is_inclusive ? "<=" : "<", *bound = operand_of(loop.bound),
             *success = change_api(change, "Success");
  unsigned batch = MAX(BATCH_LAUNCHES / launches / 2 * 2, 2);
  const char *type = text_of(loop.type), *api = change_api(change, "");
  const char *capture = text_format(
      "for (%s %s = %s; %s < %s + %u; %s++) {\n%s\n}\n%sGraph_t %s;\n%sGraphExec_t %s;\n"
      "if (%sStreamEndCapture(%s, &%s) == %s) {\n"
      "\tif (%sGraphInstantiateWithFlags(&%s, %s, 0) == %s) {\n"
      "\t\twhile (%s + %u %s %s && %sGraphLaunch(%s, 0) == %s) %s += %u;\n"
      "\t\t(void)%sGraphExecDestroy(%s);\n\t}\n\t(void)%sGraphDestroy(%s);\n}%s",
      type, i, done, i, done, batch, i, text_indented(captured), api, graph, api, replay, api,
      stream, graph, success, api, replay, graph, success, done, batch - 1, test, bound, api,
      replay, success, done, batch, api, replay, api, graph,
      waits ? text_format("\n(void)%sDeviceSynchronize();", api) : "");
  change_replace(change, loop.first, "%s", done);
  const char *lines = text_format(
      "// Replay %u iterations at a time from a graph. The loop does the rest.\n%s %s = %s;\n"
      "if (%s + %u %s %s &&\n\t%sStreamBeginCapture(%s, %sStreamCaptureModeThreadLocal) == %s) "
      "{\n%s\n}\n%s",
      batch, type, done, text_of(loop.first), done, 4 * batch, test, bound, api, stream, api,
      success, text_indented(capture), change_text(change, statement));
  change_replace(change, statement, "{\n%s\n}", text_indented(lines));
  return true;
}
