// A loop launches kernels that end sooner than the host can start them.
//
//   for (step = 0; step < 10000; step++) relax<<<4, 256>>>(a, b);
#include "review/fixes/fixes.h"
#include "review/host/query.h"

enum { MANY_LAUNCHES = 100 };

// The loop's own first launch, or else its first call of a function that makes one.
static const Token *launching_name(const Analysis *analysis, Span loop, double *repeats) {
  Span body = function_body(code_function_at(analysis->code, loop.begin));
  *repeats = 1;
  for (Span outer = loop; !span_is_empty(outer); outer = loop_around(body, outer))
    *repeats *= loop_trips(analysis->code, outer);
  EACH_TOKEN(token, loop_body(loop)) {
    if (loop_around(body, span_of(token)).begin != loop.begin) continue;
    EACH(const Function, callee, code_functions_named(analysis->code, token))
    if (callee->kernel || analysis_loop_load(analysis, function_body(callee)).launches > 0)
      return token;
  }
  return NULL;
}

// Whether the loop is being captured, or only does what a graph left over.
static bool is_for_graph(const Code *code, Span loop) {
  Span body = function_body(code_function_at(code, loop.begin));
  bool captures = false;
  EACH_TOKEN(token, ((Span){body.begin, loop.begin})) {
    if (token_in(token, "cudaStreamBeginCapture hipStreamBeginCapture")) captures = true;
    if (token_in(token, "cudaStreamEndCapture hipStreamEndCapture")) captures = false;
  }
  const Token *block = token_parent(loop.begin);
  return captures || (block != body.begin &&
                      span_find_any((Span){block, loop.begin}, "cudaGraphLaunch hipGraphLaunch"));
}

static void check_loop(Analysis *analysis, Span loop, LoopLoad load) {
  double repeats, overhead = load.launches * LAUNCH_CYCLES;
  if (!load.is_known || load.cycles > 2 * overhead) return;
  const Token *name = launching_name(analysis, loop, &repeats);
  // One launch in a loop of unknown length is most often a benchmark's repetition.
  bool is_counted = load.trips != ASSUMED_TRIPS;
  if (!name || load.launches * repeats < MANY_LAUNCHES * (is_counted ? 1 : 2) ||
      is_for_graph(analysis->code, loop))
    return;
  Fault fault = fault_with_gain(&rule_tiny_launches, load.cycles * repeats,
                                load.cycles / MAX(load.cycles - overhead, overhead * 0.4));
  // The model is least sure of how long a kernel that fills the GPU takes.
  if (load.most_blocks > cost_units(analysis->arch) || load.trips == ASSUMED_TRIPS)
    fault = fault_at_most(fault, IMPACT_MEDIUM);
  EACH(const HostLaunch, launch, analysis->launches)
  if (launch->name == name) fault.kernel = analysis_kernel_of(analysis, launch);
  fault.statement = loop.begin;
  fault.place = code_place(analysis->code, name);
  analysis_add(analysis, fault,
               "this loop makes about %.0f tiny launches, of at most %.0f block%s each, so the "
               "launch overhead and not the work sets its speed",
               load.launches * repeats, load.most_blocks, load.most_blocks == 1 ? "" : "s");
}

static void check(Analysis *analysis) { analysis_each_launching_loop(analysis, check_loop); }

const Rule rule_tiny_launches = {
    "tiny-launches",
    "Do many iterations' work in one launch, or capture the launches in a graph and replay it.",
    .check_host = check, .fixes = {fix_merge_launches, fix_replay_graph}, .is_beyond_model = true};
