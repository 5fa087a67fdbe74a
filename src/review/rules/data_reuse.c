// A block asks global memory for the same data again and again, or constant memory for a different
// word in each lane.
//
//   for (k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
#include "review/fixes/fixes.h"

#include <math.h>

static double rereads(const Site *site) {
  const Buffer *buffer = site->buffer;
  if (site->kind != SITE_LOAD || site->space != IN_GLOBAL || !buffer || buffer->is_written ||
      site->is_scattered)
    return 0;
  return site->requests >= 16 * __builtin_popcount(site->warps_seen) ||
                 site->requests >= 4 * site->misses
             ? site->requests
             : 0;
}

static double uses_of_each_byte(const Kernel *kernel, const Buffer *buffer) {
  double bytes = 0;
  EACH_SITE(site, kernel) if (site->buffer == buffer) bytes += site->lanes * site->width;
  return bytes / MAX(buffer->used_bytes, 1);
}

static void check_global(Analysis *analysis, const Kernel *kernel) {
  enum { WORTHWHILE_USES = 8 };
  g_autofree char *others = NULL;
  const Site *worst = kernel_leading_site(kernel, rereads, &others);
  if (!worst || uses_of_each_byte(kernel, worst->buffer) < WORTHWHILE_USES) return;
  Demand fixed = kernel->demand;
  bool blocks_reread = false;
  EACH_SITE(site, kernel) {
    if (!rereads(site) || uses_of_each_byte(kernel, site->buffer) < WORTHWHILE_USES) continue;
    // From shared memory, several words come with each load.
    Site cached = {.kind = SITE_LOAD,
                   .slots = 1,
                   .requests = site->requests / 2,
                   .warps_seen = site->warps_seen,
                   .space = IN_SHARED,
                   .units = site->requests * 0.6};
    demand_add_site(&fixed, site, -1);
    demand_add_site(&fixed, &cached, 1);
    fixed.cycles[RESOURCE_L2] += site->misses;
    const Buffer *buffer = site->buffer;
    blocks_reread |= site->stride && buffer->touched_bytes > 16384 &&
                     buffer->touched_bytes > 8 * buffer_traffic(buffer, &kernel->shape, INFINITY);
  }
  bool is_table = worst->uniform >= worst->requests * 0.99 && worst->buffer->extent < 65536;
  // L1 already serves most such loads. Only a product of matrices, whose blocks all stream the
  // same large operands, is sure to gain from tiles.
  Fault fault = fault_in_kernel(&rule_data_reuse, kernel, worst, &fixed);
  analysis_add(
      analysis, fault_at_most(fault, blocks_reread ? IMPACT_MEDIUM : IMPACT_LOW),
      "a block reads each element of %s %.0f times from global memory%s, so it belongs in %s",
      site_buffer_name(worst, "an array"), uses_of_each_byte(kernel, worst->buffer), others,
      is_table ? "constant memory, or behind a const __restrict__ pointer" : "shared memory");
}

static double constant_replays(const Site *site) {
  return site->space == IN_CONSTANT && site->units >= 4 * site->needed ? site->units - site->needed
                                                                       : 0;
}

static void check(Analysis *analysis, const Kernel *kernel) {
  check_global(analysis, kernel);
  g_autofree char *others = NULL;
  const Site *worst = kernel_leading_site(kernel, constant_replays, &others);
  if (!worst) return;
  Demand fixed = kernel->demand;
  EACH_SITE(site, kernel) fixed.cycles[RESOURCE_L1] -= constant_replays(site);
  analysis_add(
      analysis, fault_in_kernel(&rule_data_reuse, kernel, worst, &fixed),
      "a warp reads %.3g addresses of %s at once%s, and constant memory serves one at a time, "
      "so it belongs in shared or read-only global memory",
      worst->units / worst->requests, site_buffer_name(worst, "constant memory"), others);
}

const Rule rule_data_reuse = {
    "data-reuse",
    "Load what a block shares into __shared__ tiles once. Keep __constant__ for tables that all "
    "lanes read at the same index.",
    .check_kernel = check, .sketch = sketch_read_only};
