// A loop launches kernels that end sooner than the host can start them.
//
//   for (step = 0; step < 10000; step++) relax<<<4, 256>>>(a, b);
#include "review/fixes/fixes.h"

enum { MANY_LAUNCHES = 200 };

static void check(Analysis *analysis) {
  const Token *reported = NULL;
  EACH(const HostLaunch, launch, analysis->launches) {
    if (span_is_empty(launch->loop) || launch->loop.begin == reported) continue;
    reported = launch->loop.begin;
    LoopLoad load = analysis_loop_load(analysis, launch->loop);
    double count = load.launches * launch->repeats, overhead = load.launches * LAUNCH_CYCLES;
    if (!load.is_known || count < MANY_LAUNCHES || load.cycles > 2 * overhead) continue;
    Fault fault = fault_with_gain(&rule_tiny_launches, load.cycles * launch->repeats,
                                  load.cycles / MAX(load.cycles - overhead, overhead * 0.4));
    // The model is least sure of how long a kernel that fills the GPU takes.
    if (load.most_blocks > cost_units(analysis->arch) || load.trips == ASSUMED_TRIPS)
      fault = fault_at_most(fault, IMPACT_MEDIUM);
    fault.kernel = analysis_kernel_of(analysis, launch);
    fault.launch = launch;
    fault.place = code_place(analysis->code, launch->name);
    analysis_add(analysis, fault,
                 "this loop makes about %.0f tiny launches, of %.0f block%s each, so the launch "
                 "overhead and not the work "
                 "sets its speed",
                 count, shape_blocks(&launch->shape), shape_blocks(&launch->shape) == 1 ? "" : "s");
  }
}

const Rule rule_tiny_launches = {
    "tiny-launches",
    "Do many iterations' work in one launch, or capture the launches in a graph and replay it.",
    .check_host = check, .fix = fix_replay_graph};
