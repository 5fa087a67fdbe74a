// A block reduces through shared memory with a barrier at every step, or leaves it all to one
// thread. With steps that double, every warp also stays busy with most of its lanes idle.
//
//   for (s = 1; s < n; s *= 2) { if (t % (2 * s) == 0) a[t] += a[t + s]; __syncthreads(); }
#include "review/fixes/fixes.h"
#include "review/host/query.h"
#include "review/host/reduction.h"

static bool is_within(const Code *code, const Site *site, Span span) {
  Place first = code_place(code, span.begin);
  return site->place.file == first.file && site->place.line >= first.line &&
         site->place.line <= span.end[-1].line;
}

static void check_tree(Analysis *analysis, const Kernel *kernel, const Reduction *reduction) {
  const Code *code = analysis->code;
  Demand fixed = kernel->demand;
  double barriers = 0, stores = 0, lanes = 0,
         warps = MAX(shape_threads(&kernel->shape) / kernel->arch->lanes, 1);
  EACH_SITE(site, kernel) {
    if (!is_within(code, site, reduction->loop)) continue;
    demand_add_site(&fixed, site, -1);
    if (site->kind == SITE_BARRIER) barriers += site->requests / warps;
    if (site->kind == SITE_STORE && site->space == IN_SHARED) {
      stores += site->requests;
      lanes += site->lanes;
    }
  }
  // In a scan, most threads store at every step.
  if (stores == 0 || lanes > barriers * shape_threads(&kernel->shape) * 0.45) return;
  double steps = g_bit_storage(shape_threads(&kernel->shape) - 1);
  Site shuffles = {.kind = SITE_SHUFFLE,
                   .slots = 2,
                   .requests = MAX(barriers / steps, 1) * (6 * warps + 5),
                   .warps_seen = UINT32_MAX >> (32 - (unsigned)warps)};
  demand_add_site(&fixed, &shuffles, 1);
  Fault fault = fault_in_kernel(&rule_slow_reduction, kernel, NULL, &fixed);
  fault.statement = reduction->loop.begin;
  fault.place = code_place(code, reduction->picks[0].begin);
  // Halving the step is the textbook's own cure. Shuffles only improve on it.
  if (!reduction->doubles) fault = fault_at_most(fault, IMPACT_LOW);
  analysis_add(analysis, fault,
               "this reduction takes %.0f barriers%s %.3g of %u lanes active, where shuffles need "
               "2 barriers",
               MIN(barriers, steps),
               reduction->doubles ? ", and its interleaved steps diverge or conflict, with"
                                  : ", with",
               lanes / stores, kernel->arch->lanes);
}

static double serial_loads(const Site *site) {
  return site->kind == SITE_LOAD && site->space == IN_SHARED && site->lanes == site->requests &&
                 site->warps_seen == 1
             ? site->requests * site->width / 4
             : 0;
}

static void check_serial(Analysis *analysis, const Kernel *kernel) {
  g_autofree char *others = NULL;
  const Site *worst = kernel_leading_site(kernel, serial_loads, &others);
  Demand fixed = kernel->demand;
  double words = 0;
  EACH_SITE(site, kernel) {
    words += serial_loads(site);
    if (site->warps_seen == 1 && site->lanes == site->requests)
      demand_add_site(&fixed, site, -0.85);
  }
  if (!worst || words < 64 || shape_threads(&kernel->shape) < 64) return;
  // With made-up sizes, a bound may leave just one thread at work.
  Span branch = code_line(analysis->code, code_branch_above(analysis->code, worst->place));
  if (kernel->has_assumed_sizes && !span_find_any(branch, "== !")) return;
  Fault fault = fault_in_kernel(&rule_slow_reduction, kernel, worst, &fixed);
  analysis_add(analysis,
               fault_at_most(fault, kernel->has_assumed_sizes ? IMPACT_MEDIUM : IMPACT_HIGH),
               "one thread reduces %.0f words of %s%s, while the rest of its block is idle", words,
               site_buffer_name(worst, "shared memory"), others);
}

static double interleaved_stores(const Site *site) {
  return site->kind == SITE_STORE && site->space == IN_SHARED &&
                 site->lanes <= 16 * site->requests && site->stride > site->width &&
                 site->stride <= 32 * site->width && site->warps_seen & (site->warps_seen - 1)
             ? site->requests
             : 0;
}

// The same tree, written out step by step or in a loop that is not understood.
static void check_steps(Analysis *analysis, const Kernel *kernel) {
  g_autofree char *others = NULL;
  const Site *worst = kernel_leading_site(kernel, interleaved_stores, &others);
  double warps = MAX(shape_threads(&kernel->shape) / kernel->arch->lanes, 1), stores = 0;
  double barriers = kernel_requests(kernel, SITE_BARRIER) / warps;
  EACH_SITE(site, kernel) stores += interleaved_stores(site);
  if (!worst || barriers < 5 || stores < MAX(barriers / 2, 4) * warps ||
      analysis_has_fault(analysis, kernel, &rule_slow_reduction))
    return;
  Demand fixed = kernel->demand;
  EACH_SITE(site, kernel)
  if (site->kind == SITE_BARRIER ||
      (site->space != IN_GLOBAL && site->lanes <= 16 * site->requests))
    demand_add_site(&fixed, site, -0.7);
  Fault fault =
      fault_at_most(fault_in_kernel(&rule_slow_reduction, kernel, worst, &fixed), IMPACT_MEDIUM);
  analysis_add(analysis, fault,
               "this tree takes %.0f barriers, and its interleaved steps leave most lanes idle%s",
               barriers, others);
}

typedef struct {
  Analysis *analysis;
  const Kernel *kernel;
} Search;

static bool visit(const Token *token, const void *data) {
  const Search *search = data;
  Reduction reduction;
  if (reduction_read(search->analysis->code, token, &reduction))
    check_tree(search->analysis, search->kernel, &reduction);
  return false;
}

static void check(Analysis *analysis, const Kernel *kernel) {
  if (kernel->definition)
    code_search(analysis->code, function_body(kernel->definition), visit,
                &(Search){analysis, kernel});
  check_steps(analysis, kernel);
  check_serial(analysis, kernel);
}

const Rule rule_slow_reduction = {
    "slow-reduction", "Reduce each warp with shuffles, then combine one value for each warp.",
    .check_kernel = check, .fixes = {fix_shuffle_reduction}};
