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

static bool has_varying_subscript(const Code *code, Place place, const Variable *array) {
  Span line = code_line(code, place);
  EACH_TOKEN(token, line) {
    if (code_variable(code, token) != array) continue;
    for (const Token *open = token + 1; token_is(open, "["); open = token_skip(open)) {
      Value index = value_of(code, token_inside(open));
      if (!value_is(index, index.parts[0])) return true;
    }
  }
  return false;
}

// A constant subscript, as in best[K - 1], may be the busiest access, but it is not the cause.
static const Site *varying_site(const Kernel *kernel, const Site *site, const Variable *array) {
  if (has_varying_subscript(kernel->code, site->place, array)) return site;
  EACH_SITE(other, kernel)
  if (picked_sectors(other) > 0 && has_varying_subscript(kernel->code, other->place, array))
    return other;
  return site;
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
  const Site *cause = varying_site(kernel, worst, array);
  if (cause != worst) *others = '\0';
  worst = cause;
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
