// An array indexed by a run-time value cannot live in registers. It goes to local memory, which is
// as far away as global memory.
//
//   int tally[12] = {};  tally[label]++;
#include "review/fixes/fixes.h"
#include "review/host/query.h"

static double local_sectors(const Site *site) { return site->space == IN_LOCAL ? site->units : 0; }

static double picked_sectors(const Site *site) {
  return site->is_scattered || site->is_guessed ? local_sectors(site) : 0;
}

static void check(Analysis *analysis, const Kernel *kernel) {
  g_autofree char *others = NULL;
  const Site *worst = kernel_leading_site(kernel, local_sectors, &others);
  // The line to blame is one that picks an element at run time, not one that sets them all.
  g_autofree char *ignored = NULL;
  const Site *picking = kernel_leading_site(kernel, picked_sectors, &ignored);
  if (picking && picking->place.line != worst->place.line) {
    worst = picking;
    *others = '\0';
  }
  // printf and the slow paths of sin and cos have arrays too, which are not the user's.
  const Variable *array = worst ? code_local_array_at(analysis->code, worst->place) : NULL;
  if (!array) return;
  Demand fixed = kernel->demand;
  double requests = 0;
  EACH_SITE(site, kernel) {
    if (site->space != IN_LOCAL) continue;
    demand_add_site(&fixed, site, -1);
    fixed.cycles[RESOURCE_L1] += site->requests;
    requests += site->lanes;
  }
  analysis_add(
      analysis, fault_in_kernel(&rule_local_array, kernel, worst, &fixed),
      "`%s` is indexed at run time, so it lives in %s and not in registers%s: %.0f accesses a "
      "thread, at %s%.3g sectors a request",
      array->name, kernel->arch->vendor == VENDOR_AMD ? "scratch memory" : "local memory", others,
      requests / shape_threads(&kernel->shape), worst->is_scattered ? "about " : "",
      worst->units / worst->requests);
}

const Rule rule_local_array = {
    "local-array",
    "Unroll the loops so that every index is a constant, or give each thread a column of a "
    "__shared__ array.",
    .check_kernel = check, .fixes = {fix_share_local_array}};
