// A reduction written for 32 lanes runs twice in each 64-lane wave, and makes twice the atomics.
#include "review/fixes/fixes.h"
#include "review/host/warp_tree.h"

static void check(Analysis *analysis, const Kernel *kernel) {
  if (kernel->arch->lanes != 64 || !kernel->definition) return;
  EACH_TOKEN(token, function_body(kernel->definition)) {
    WarpTree tree;
    if (!warp_tree_read(analysis->code, token, &tree)) continue;
    Demand fixed = kernel->demand;
    fixed.cycles[RESOURCE_ATOMICS] /= 2;
    Fault fault = fault_in_kernel(&rule_half_wave, kernel, NULL, &fixed);
    fault.impact = CLAMP(fault.impact, IMPACT_LOW, IMPACT_MEDIUM);
    fault.place = code_place(analysis->code, token);
    analysis_add(analysis, fault,
                 "this reduces 32 lanes at a time, so each wave of %s makes two atomic updates "
                 "where one would do",
                 kernel->arch->name);
  }
}

const Rule rule_half_wave = {
    "half-wave", "Start from warpSize / 2, and let the first lane of the wave make the update.",
    .check_kernel = check, .fix = fix_widen_to_wave, .is_fixed_at_low_impact = true};
