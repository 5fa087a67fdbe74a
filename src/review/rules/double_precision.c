// A constant without an f makes float arithmetic double, with a conversion each way.
//
//   float y = 0.5 * x * exp(-1.0 * x);
#include "review/fixes/fixes.h"
#include "review/host/query.h"

static void check(Analysis *analysis, const Kernel *kernel) {
  if (kernel_keeps_doubles(kernel)) return;
  Demand fixed = kernel->demand;
  const Site *worst = NULL;
  double requests = 0, most = 0, on_line = 0, conversions = 0;
  Place line = {0};
  bool is_accidental = false;
  EACH_SITE(site, kernel) {
    if (site->kind != SITE_DOUBLE && site->kind != SITE_DOUBLE_CONVERSION) continue;
    if (site->place.line != line.line || site->place.file != line.file) {
      line = site->place;
      on_line = 0;
      is_accidental = !span_is_empty(code_accidental_double_at(analysis->code, line));
    }
    if (!is_accidental) continue;
    demand_add_site(&fixed, site, -1);
    demand_add_site(&fixed,
                    &(Site){.slots = 0.4F * site->slots,
                            .requests = site->requests,
                            .warps_seen = site->warps_seen},
                    1);
    requests += site->lanes;
    conversions += site->kind == SITE_DOUBLE_CONVERSION;
    if ((on_line += site->requests * site->slots) > most) {
      most = on_line;
      worst = site;
    }
  }
  if (!worst || conversions == 0) return;
  Fault fault = fault_in_kernel(&rule_double_precision, kernel, worst, &fixed);
  // The rare paths of sin and cos have a few doubles of their own.
  if (requests >= shape_threads(&kernel->shape)) fault.impact = MAX(fault.impact, IMPACT_LOW);
  double ratio = cost_double_ratio(kernel->arch);
  analysis_add(
      analysis, fault,
      "a double constant or temporary makes float arithmetic double precision: %.0f such "
      "instructions "
      "a thread, with conversions and longer library functions%s",
      requests / shape_threads(&kernel->shape),
      ratio > 1 ? text_format(". On %s they run at 1/%.0f of the rate", kernel->arch->name, ratio)
                : "");
}

const Rule rule_double_precision = {"double-precision",
                                    "Write 0.5f for 0.5, and cast constants such as M_PI to float.",
                                    .check_kernel = check, .fixes = {fix_single_precision}};
