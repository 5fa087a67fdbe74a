// Lanes ask one bank of shared memory for different words, and are served one after another.
//
//   __shared__ float t[32][32];  t[threadIdx.x][k]      32 passes
//   __shared__ float t[32][33];  t[threadIdx.x][k]      one
#include "review/fixes/fixes.h"

#include <stdlib.h>

static double conflicts(const Site *site) {
  return site_is_access(site, IN_SHARED) && site->units >= 1.5 * site->needed
             ? site->units - site->needed
             : 0;
}

static void check(Analysis *analysis, const Kernel *kernel) {
  g_autofree char *others = NULL;
  const Site *worst = kernel_leading_site(kernel, conflicts, &others);
  if (!worst) return;
  const Variable *array = site_shared_array(kernel, worst);
  Demand fixed = kernel->demand;
  EACH_SITE(site, kernel)
  demand_add_site(&fixed,
                  &(Site){.kind = SITE_LOAD,
                          .space = IN_SHARED,
                          .units = conflicts(site),
                          .warps_seen = site->warps_seen},
                  -1);
  Fault fault = fault_in_kernel(&rule_bank_conflict, kernel, worst, &fixed);
  // A stride that was only assumed is a power of two, the worst case. A well-tiled kernel often
  // accepts a two-way conflict for the sake of wide loads.
  if (worst->units < 3 * worst->needed) fault = fault_at_most(fault, IMPACT_LOW);
  if (worst->is_assumed && worst->stride % ASSUMED_INTEGER == 0)
    fault = fault_at_most(fault, IMPACT_LOW);
  analysis_add(analysis, fault,
               "the %s %s has %.2g-way bank conflicts%s: %s%.3g wavefronts a request, where %.3g "
               "would do, because lanes are %lld bytes apart in %u banks of 4 bytes",
               worst->kind == SITE_STORE ? "store to" : "load of",
               array ? text_format("`%s`", array->name) : "shared memory",
               worst->units / worst->needed, others, worst->is_estimate ? "an estimated " : "",
               worst->units / worst->requests, worst->needed / worst->requests,
               llabs(worst->stride), kernel->arch->banks);
}

const Rule rule_bank_conflict = {"bank-conflict",
                                 "Pad each row by one element, or XOR the column with the row.",
                                 .check_kernel = check, .fixes = {fix_pad_shared}};
