// Blocks are too small to fill a unit, or are not a whole number of warps.
//
//   kernel<<<n / 32, 32>>>(...);
#include "review/fixes/fixes.h"
#include "review/host/elementwise.h"

// A grid-stride loop with a fixed number of small blocks lacks threads. Larger blocks give it more.
static bool spread_loop(const Kernel *kernel, Demand *demand) {
  Elementwise form;
  return shape_threads(&kernel->shape) < GOOD_BLOCK_THREADS / 2 && kernel->definition &&
         demand_time(&kernel->demand) >= LONG_KERNEL_CYCLES &&
         elementwise_read(kernel->code, kernel->definition, &form) && form.is_grid_stride &&
         demand_fill_units(demand);
}

static bool fix_add_threads(const Analysis *analysis, const Fault *fault, Change *change) {
  Demand demand = kernel_demand_with_block(fault->kernel, GOOD_BLOCK_THREADS);
  return spread_loop(fault->kernel, &demand) && fix_enlarge_grid(analysis, fault, change);
}

static void check(Analysis *analysis, const Kernel *kernel) {
  unsigned threads = shape_threads(&kernel->shape), lanes = kernel->arch->lanes;
  bool is_small = threads < 128, is_ragged = threads % 32 != 0;
  if (kernel->shape.block_is_assumed || (!is_small && !is_ragged) ||
      kernel->demand.blocks * threads < 4 * GOOD_BLOCK_THREADS)
    return;
  Demand fixed =
      kernel_demand_with_block(kernel, is_small ? GOOD_BLOCK_THREADS : threads / 32 * 32);
  // With fewer blocks than units, grid-size reports the lack of threads.
  if (kernel->demand.blocks >= cost_units(kernel->arch)) spread_loop(kernel, &fixed);
  Fault fault = fault_in_kernel(&rule_block_size, kernel, NULL, &fixed);
  // A kernel whose threads work together chose its size for that.
  if (kernel_uses_space(kernel, IN_SHARED) || kernel_requests(kernel, SITE_SHUFFLE) > 0)
    fault = fault_at_most(fault, IMPACT_LOW);
  if (kernel->shape.grid_is_assumed) fault = fault_at_most(fault, IMPACT_MEDIUM);
  fault.place = kernel_launch_place(kernel);
  g_autofree char *idle = threads % lanes ? g_strdup_printf(", and leave %u lanes of a warp idle",
                                                            lanes - threads % lanes)
                                          : g_strdup("");
  analysis_add(
      analysis, fault,
      "`%s` is launched with a block size of %u thread%s. Such blocks reach %.0f%% occupancy "
      "on %s%s, and each has to be started",
      kernel->name, threads, threads == 1 ? "" : "s", kernel->occupancy.fraction * 100,
      kernel->arch->name, idle);
}

const Rule rule_block_size = {
    "block-size", "Launch 128 to 512 threads a block, in a multiple of the warp size.",
    .check_kernel = check, .fixes = {fix_add_threads, fix_enlarge_blocks, fix_regroup_blocks}};
