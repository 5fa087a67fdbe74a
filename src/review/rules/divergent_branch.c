// A branch on the thread's index splits every warp, so each runs both sides with lanes idle. The
// same threads gathered into whole warps would do the work in fewer instructions.
//
//   if (i % 2 == 0) long_way(); else other_way();
#include "review/host/query.h"
#include "review/rule.h"

// The share of a site's requests that packing its lanes would save.
static double idle_share(const Kernel *kernel, const Site *site) {
  unsigned warps = __builtin_popcount(site->warps_seen);
  unsigned lanes = MIN(kernel->arch->lanes, shape_threads(&kernel->shape));
  if (site->requests == 0 || site->kind >= SITE_SHUFFLE) return 0;
  double used = MAX(site->lanes / site->requests / lanes, 1.0 / warps);
  return used < 0.7 ? 1 - used : 0;
}

static void check(Analysis *analysis, const Kernel *kernel) {
  Demand fixed = kernel->demand;
  const Site *first = NULL;
  double wasted = 0, all = 0;
  EACH_SITE(site, kernel) {
    wasted += idle_share(kernel, site) * site->requests * site->slots;
    all += site->requests * site->slots;
    demand_add_site(&fixed, site, -idle_share(kernel, site));
  }
  double passed = 0;
  EACH_SITE(site, kernel) {
    passed += idle_share(kernel, site) * site->requests * site->slots;
    if (!first && passed > wasted / 4 && site->place.file) first = site;
  }
  if (!first || wasted < all / 4 || analysis_has_fault(analysis, kernel, &rule_slow_reduction))
    return;
  Fault fault = fault_in_kernel(&rule_divergent_branch, kernel, first, &fixed);
  if (kernel->shape.block_is_assumed || kernel->shape.grid_is_assumed)
    fault = fault_at_most(fault, IMPACT_LOW);
  fault.place = code_branch_above(analysis->code, first->place);
  analysis_add(analysis, fault,
               "warps diverge here: line %u runs with %.3g of %u lanes active, and idle lanes take "
               "%.0f%% of the kernel's instructions",
               first->place.line, first->lanes / first->requests, kernel->arch->lanes,
               100 * wasted / all);
}

const Rule rule_divergent_branch = {
    "divergent-branch", "Arrange the work so that all lanes of a warp take the same side.",
    .check_kernel = check};
