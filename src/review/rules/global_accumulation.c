// A loop accumulates into global memory. Because the pointers might overlap, the compiler has to
// store in every iteration, and can load nothing ahead.
//
//   for (k = 0; k < n; k++) y[i] += h[k] * x[i + k];
#include "review/fixes/fixes.h"
#include "review/host/query.h"

static double repeated_stores(const Site *site) {
  bool is_own = site->kind == SITE_STORE ||
                (site->kind == SITE_ATOMIC && site->uniform == 0 && !site->blocks_share);
  return is_own && site->space == IN_GLOBAL && site->repeats >= site->requests / 2 ? site->repeats
                                                                                   : 0;
}

static void check(Analysis *analysis, const Kernel *kernel) {
  g_autofree char *others = NULL;
  const Site *worst = kernel_leading_site(kernel, repeated_stores, &others);
  if (!worst || !code_updates_in_loop(analysis->code, worst->place)) return;
  Demand fixed = kernel->demand;
  double stores = 0;
  EACH_SITE(site, kernel) {
    if (repeated_stores(site)) demand_add_site(&fixed, site, -site->repeats / site->requests);
    if (site->kind == worst->kind && site->buffer == worst->buffer)
      stores += site->lanes * site->width;
    if (site->kind != SITE_LOAD || site->place.line != worst->place.line) continue;
    Site batched = *site;
    batched.stalls /= 4;
    demand_add_site(&fixed, site, -1);
    if (site->buffer != worst->buffer) demand_add_site(&fixed, &batched, 1);
  }
  double times = worst->buffer ? stores / MAX(worst->buffer->used_bytes, 1) : 4;
  if (times < 3) return;
  Fault fault = fault_in_kernel(&rule_global_accumulation, kernel, worst, &fixed);
  // The model does not see the address arithmetic and the waits that go with the stores.
  if (fault.impact == IMPACT_LOW && times >= 16) fault.impact = IMPACT_MEDIUM;
  analysis_add(
      analysis, fault,
      "the loop accumulates in global memory%s: each element of %s is stored %.0f times, and "
      "once is needed",
      others, site_buffer_name(worst, "the result"), times);
}

const Rule rule_global_accumulation = {
    "global-accumulation", "Accumulate in a local variable, and store it after the loop.",
    .check_kernel = check,
    .fixes = {fix_accumulate_locally, fix_accumulate_few, fix_sum_before_atomic,
              fix_restrict_pointers}};
