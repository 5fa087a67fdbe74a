// A streaming kernel moves a byte or two with each instruction. The accesses coalesce, but too few
// bytes are in flight to keep DRAM busy.
//
//   dst[i] = 255 - src[i];      32 bytes a warp, where 512 are possible
#include "review/fixes/fixes.h"

enum { WIDEST = 16 };

static double narrowness(const Site *site) {
  bool is_contiguous = site->stride == site->width && site->units < 2.5 * site->needed;
  return site_is_access(site, IN_GLOBAL) && !site->is_scattered && is_contiguous && site->width < 8
             ? site->requests * (WIDEST - site->width) / site->width
             : 0;
}

static void check(Analysis *analysis, const Kernel *kernel) {
  g_autofree char *others = NULL;
  const Site *worst = kernel_leading_site(kernel, narrowness, &others);
  Resource limit = demand_limit(&kernel->demand);
  if (!worst || limit == RESOURCE_DRAM) return;
  // With a barrier for every few accesses, the kernel works on tiles and does not stream.
  double barriers = kernel_requests(kernel, SITE_BARRIER), accesses = 0;
  EACH_SITE(site, kernel) accesses += narrowness(site) ? site->requests : 0;
  if (barriers > 0 && (worst->width == 4 || accesses < 8 * barriers)) return;
  double factor = (double)WIDEST / worst->width, reread = 0;
  Demand fixed = kernel->demand;
  EACH_SITE(site, kernel) {
    if (!narrowness(site)) continue;
    Site wide = *site;
    wide.requests /= factor;
    wide.stalls /= factor;
    wide.lines = site->units / 4;
    demand_add_site(&fixed, site, -1);
    demand_add_site(&fixed, &wide, 1);
    reread += site->units - 2 * site->misses;
  }
  double stalls = fixed.cycles[RESOURCE_LATENCY];
  demand_merge_blocks(&fixed, MIN(factor, MAX(fixed.blocks / 2048, 1)));
  fixed.cycles[RESOURCE_LATENCY] = stalls * 1.5;
  Fault fault = fault_in_kernel(&rule_narrow_access, kernel, worst, &fixed);
  // Four bytes a lane is the usual way to write a kernel, and comes close to the peak. A stencil
  // rereads its neighbours, and cannot simply be widened.
  if (worst->width == 4 &&
      (reread > 0 || kernel->shape.grid_is_assumed || shape_threads(&kernel->shape) < 128))
    return;
  if (worst->width == 4 || reread > 0) fault = fault_at_most(fault, IMPACT_LOW);
  analysis_add(analysis, fault,
               "each lane moves only %u byte%s of %s at a time%s: %u bytes a request, where %u are "
               "possible, so the kernel is limited by %s and not by DRAM",
               worst->width, worst->width == 1 ? "" : "s", site_buffer_name(worst, "global memory"),
               others, worst->width * kernel->arch->lanes, WIDEST * kernel->arch->lanes,
               resource_name(limit));
}

const Rule rule_narrow_access = {"narrow-access",
                                 "Give each thread 16 bytes, moved as one uint4 or float4.",
                                 .check_kernel = check, .fixes = {fix_widen_accesses}};
