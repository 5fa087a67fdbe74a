// Element-wise kernels run back to back, each writing to DRAM what the next reads from it.
//
//   scale<<<g, b>>>(x, t, n);  add<<<g, b>>>(t, y, out, n);
#include "review/fixes/fixes.h"
#include "review/host/chain.h"

static void add_chain(Analysis *analysis, const Chain *chain) {
  const Step *first = chain->steps, *last = &chain->steps[chain->count - 1];
  double time = 0, computing = 0, left = MAX(chain->passes - chain->saved_passes, 2);
  for (const Step *step = first; step <= last; step++) {
    const Kernel *kernel = analysis_kernel_of(analysis, step->launch);
    if (!kernel) return;
    time += demand_time(&kernel->demand);
    if (!g_str_equal(demand_verdict(&kernel->demand), "memory-bound"))
      computing += demand_time(&kernel->demand);
  }
  Fault fault = fault_with_gain(&rule_unfused_chain, time * first->launch->repeats,
                                time / MAX(time * left / chain->passes, computing * 0.9));
  fault.kernel = analysis_kernel_of(analysis, first->launch);
  fault.statement = first->statement.begin;
  fault.place = code_place(analysis->code, first->call ? first->call : first->launch->name);
  analysis_add(analysis, fault,
               "%u element-wise kernels run back to back, up to line %u, and could be fused: they "
               "make %.0f passes over memory, and one kernel needs %.0f if nothing else reads what "
               "lies between",
               chain->count, last->statement.begin->line, chain->passes, left);
}

static void check(Analysis *analysis) {
  const Code *code = analysis->code;
  EACH(const Function, function, code->functions) {
    if (function->kernel || function->device) continue;
    EACH_TOKEN(token, function_body(function)) {
      if (token->kind != TOKEN_NAME || token->in_directive ||
          !token_in(token_previous(token), "; { }"))
        continue;
      Chain elements = chain_read(code, analysis->launches, token, CHAIN_OF_ELEMENTS),
            threads = chain_read(code, analysis->launches, token, CHAIN_OF_THREADS);
      const Chain *chain = elements.count >= threads.count ? &elements : &threads;
      if (chain->count < 2) continue;
      add_chain(analysis, chain);
      token = chain->steps[chain->count - 1].statement.end - 1;
    }
  }
}

const Rule rule_unfused_chain = {
    "unfused-chain", "Do the steps in one kernel, and keep what lies between them in registers.",
    .check_host = check, .fixes = {fix_fuse_elements, fix_fuse_threads}};
