// Atomics on one address are served one at a time, for the whole GPU.
//
//   atomicAdd(total, x[i]);      one for each thread, where one for each block would do
#include "review/fixes/fixes.h"
#include "review/host/query.h"

static double contention(const Site *site) {
  if (site->kind != SITE_ATOMIC) return 0;
  if (site->space == IN_SHARED)
    return site->uniform > 0 && !site->is_aggregated ? site->lanes - site->requests : 0;
  if (site->is_scattered)
    return site->buffer && site->buffer->size && !site->buffer->size_is_assumed &&
                   site->buffer->size <= 16384
               ? site->lanes
               : 0;
  return site->lanes >= (site->blocks_share ? 2 : 16) * site->targets ? site->lanes : 0;
}

// `list[atomicAdd(count, 1)] = x` and `if (v > *top) atomicMax(top, v)` are made to be rare.
static bool is_meant_to_be_rare(const Code *code, const Site *site) {
  Span line = code_line(code, site->place),
       branch = code_line(code, code_branch_above(code, site->place));
  EACH_TOKEN(token, line) {
    if (!token_in(token, "atomicAdd atomicInc atomicMax atomicMin")) continue;
    const Token *test = span_find(branch, "if");
    return !token_in(token - 1, "; { } ) else") ||
           (test && site->buffer && site->buffer->name &&
            span_count_name(token_inside(test + 1), site->buffer->name));
  }
  return false;
}

static void check(Analysis *analysis, const Kernel *kernel) {
  g_autofree char *others = NULL;
  const Site *worst = kernel_leading_site(kernel, contention, &others);
  if (!worst) return;
  double targets =
      worst->is_scattered ? (double)worst->buffer->size / worst->width : MAX(worst->targets, 1);
  Demand fixed = kernel->demand;
  EACH_SITE(site, kernel) {
    if (!contention(site)) continue;
    double count = site->is_aggregated && site->uniform > 0 ? site->requests : site->lanes;
    demand_add_site(&fixed, site, site->is_scattered ? -0.9 : MIN(targets / count, 1) - 1);
    fixed.cycles[RESOURCE_L1] += 5 * site->requests;
  }
  Fault fault = fault_in_kernel(&rule_contended_atomic, kernel, worst, &fixed);
  // How often a guarded atomic runs is up to the data, and one for each warp is a fair design.
  if (worst->is_guessed)
    fault = fault_at_most(fault,
                          is_meant_to_be_rare(analysis->code, worst) ? IMPACT_LOW : IMPACT_MEDIUM);
  if (worst->lanes < 2 * worst->requests) fault = fault_at_most(fault, IMPACT_LOW);
  analysis_add(analysis, fault,
               "each block makes %s%.0f atomic updates of %.0f address%s in %s%s, and those on one "
               "address are served one at a time",
               worst->is_guessed ? "an estimated " : "", worst->lanes, targets,
               targets < 1.5 ? "" : "es", site_buffer_name(worst, "memory"), others);
}

const Rule rule_contended_atomic = {
    "contended-atomic",
    "Combine within the block first, with shuffles or a shared copy, and make one atomic update "
    "for each block.",
    .check_kernel = check, .fixes = {fix_combine_atomics, fix_combine_in_warps}};
