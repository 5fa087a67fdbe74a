// The host waits for the GPU in every iteration, and then does nothing that needs the result. The
// GPU idles until the next launch arrives.
//
//   for (...) { kernel<<<g, b>>>(a); cudaDeviceSynchronize(); }
#include "review/fixes/fixes.h"
#include "review/host/query.h"

enum { WAIT_CYCLES = 2 * LAUNCH_CYCLES, MAX_STATEMENTS = 32 };

static void check_loop(Analysis *analysis, Span loop, LoopLoad load) {
  Span statements[MAX_STATEMENTS], wait = {0};
  unsigned count = span_statements(statement_inside(loop_body(loop)), statements, MAX_STATEMENTS);
  for (unsigned i = 0; i < count; i++) {
    if (count > MAX_STATEMENTS) return;
    if (statement_synchronizes(statements[i]))
      wait = statements[i];
    else if (!statement_checks_errors(statements[i]) &&
             !span_find_any(statements[i], "<<< hipLaunchKernelGGL swap") &&
             span_find_any(statements[i], "( ["))
      return;
  }
  if (span_is_empty(wait) || load.trips < 8) return;
  Fault fault = fault_with_gain(&rule_sync_in_loop, (load.cycles + WAIT_CYCLES) * load.trips,
                                (load.cycles + WAIT_CYCLES) / load.cycles);
  // Where the launches are tiny, that is the larger matter, and its fix removes the wait too.
  fault = fault_at_most(fault, load.is_known ? IMPACT_MEDIUM : IMPACT_LOW);
  fault.statement = loop.begin;
  fault.place = code_place(analysis->code, wait.begin);
  analysis_add(analysis, fault,
               "the host synchronizes in every iteration, although launches on one stream already "
               "run in order");
}

static void check(Analysis *analysis) { analysis_each_launching_loop(analysis, check_loop); }

const Rule rule_sync_in_loop = {"sync-in-loop", "Synchronize once, after the loop.",
                                .check_host = check, .fixes = {fix_wait_once},
                                .is_beyond_model = true};
