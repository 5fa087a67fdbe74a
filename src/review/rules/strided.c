// Tells the patterns apart by how addresses move along threadIdx.x and threadIdx.y.
#include "review/rules/strided.h"

#include "arch/memory_model.h"
#include "review/host/query.h"

#include <stdlib.h>

bool site_is_strided(const Site *site) {
  return site_is_access(site, IN_GLOBAL) && !site->is_scattered && site->requests > 0 &&
         site->units >= 1.9 * site->needed && site->units - site->needed >= 2 * site->requests;
}

static StridedPattern find_pattern(const Analysis *analysis, const Kernel *kernel,
                                   const Site *worst) {
  double now = 0, swapped, strided[2] = {0}, coalesced[2] = {0};
  int axis = kernel_contiguous_axis(kernel, &swapped);
  EACH_SITE(site, kernel) {
    if (!site_is_access(site, IN_GLOBAL) || site->is_scattered) continue;
    now += site->units;
    if (site->uniform < site->requests / 2)
      (site_is_strided(site) ? strided : coalesced)[site->kind == SITE_STORE] += site->lanes;
  }
  if (llabs(worst->stride) <= MEMORY_LINE_BYTES * 2 && worst->buffer &&
      code_takes_fields(analysis->code, kernel->definition, worst->buffer->name))
    return STRIDED_FIELDS;
  Span divisor;
  bool is_flattened = kernel->shape.block[1] == 1 && kernel_split_index(kernel, worst, &divisor);
  if (axis && swapped < now / 2) return STRIDED_SLOW_DIMENSION;
  if (is_flattened && coalesced[0] + coalesced[1] == 0) return STRIDED_SLOW_DIMENSION;
  bool crosses = coalesced[0] + coalesced[1] >= (strided[0] + strided[1]) / 4;
  return crosses && (is_flattened || (axis && llabs(worst->steps[axis]) == worst->width))
             ? STRIDED_TRANSPOSE
             : STRIDED_OTHER;
}

static Demand coalesced_demand(const Kernel *kernel) {
  Demand demand = kernel->demand;
  g_autoptr(GHashTable) buffers = g_hash_table_new(NULL, NULL);
  EACH_SITE(site, kernel) {
    if (!site_is_strided(site)) continue;
    Site fixed = *site;
    fixed.units = site->needed;
    fixed.lines = MAX(site->requests, site->needed / 4);
    fixed.misses = MIN(site->misses, site->needed);
    demand_add_site(&demand, site, -1);
    demand_add_site(&demand, &fixed, 1);
    const Buffer *buffer = site->buffer;
    if (buffer && g_hash_table_add(buffers, (void *)buffer))
      demand_add_dram(&demand, buffer_traffic(buffer, &kernel->shape, buffer->used_bytes) -
                                   buffer_traffic(buffer, &kernel->shape, buffer->touched_bytes));
  }
  return demand;
}

static double waste(const Site *site) {
  return site_is_strided(site) ? site->units - site->needed : 0;
}

void strided_check(Analysis *analysis, const Kernel *kernel, const Rule *rule,
                   StridedPattern pattern, const char *cause) {
  g_autofree char *others = NULL;
  const Site *site = kernel_leading_site(kernel, waste, &others);
  if (!site || find_pattern(analysis, kernel, site) != pattern) return;
  Demand fixed = coalesced_demand(kernel);
  Fault fault = fault_in_kernel(rule, kernel, site, &fixed);
  // With a short stride and every byte used, the caches make up for most of it.
  double excess = site->units / site->needed;
  if (site->buffer && site->buffer->used_bytes > 0.9 * site->buffer->touched_bytes && excess < 3.5)
    fault = fault_at_most(fault, excess < 2.5 ? IMPACT_LOW : IMPACT_MEDIUM);
  if (excess >= 3.5 && site->requests >= 1) fault.impact = MAX(fault.impact, IMPACT_LOW);
  analysis_add(
      analysis, fault,
      "the %s %s takes %.3g sectors a request, where %.3g would do%s: neighbouring lanes are "
      "%lld bytes apart%s, %s",
      site->kind == SITE_STORE ? "store to" : "load of", site_buffer_name(site, "global memory"),
      site->units / site->requests, site->needed / site->requests, others, llabs(site->stride),
      site->is_assumed ? " with the assumed arguments" : "", cause);
}
