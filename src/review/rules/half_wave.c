// A reduction or a scan that is written for 32 lanes runs on each half of a 64-lane wave, and
// leaves twice as many results to combine, by atomics or through shared memory.
#include "review/fixes/fixes.h"
#include "review/host/query.h"
#include "review/host/warp_tree.h"

static bool starts_warp_loop(const Token *token, G_GNUC_UNUSED const void *data) {
  return warp_loop_shuffle(token) && !span_find_any(token_inside(token + 1), "warpSize WAVE_LANES");
}

// Other loops of shuffles may well want 32 lanes, so only one that can be widened is a fault.
static void check_block(Analysis *analysis, const Kernel *kernel) {
  const Token *loop =
      code_search(analysis->code, function_body(kernel->definition), starts_warp_loop, NULL);
  if (!loop) return;
  Fault fault = {&rule_half_wave, kernel, .place = code_place(analysis->code, loop),
                 .impact = IMPACT_LOW};
  g_autoptr(Change) trial = change_new(analysis->code);
  if (fix_widen_block(analysis, &fault, trial))
    analysis_add(analysis, fault,
                 "this %s 32 lanes at a time, so a block has %u results to combine in LDS, where "
                 "the waves of %s would leave %u",
                 strstr(word_of(warp_loop_shuffle(loop)), "_up") ? "scans" : "reduces",
                 shape_threads(&kernel->shape) / 32, kernel->arch->name,
                 shape_threads(&kernel->shape) / 64);
}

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
  check_block(analysis, kernel);
}

const Rule rule_half_wave = {
    "half-wave",
    "Use warpSize for 32, in the shuffles and in the numbers of lanes and warps.",
    .check_kernel = check,
    .fixes = {fix_widen_to_wave, fix_widen_block},
    .is_beyond_model = true,
    .is_fixed_at_low_impact = true};
