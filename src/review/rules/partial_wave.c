// A block that is whole warps on NVIDIA leaves half of a 64-lane wave idle.
//
//   kernel<<<blocks, 96>>>(...);
#include "review/fixes/fixes.h"

static void check(Analysis *analysis, const Kernel *kernel) {
  unsigned threads = shape_threads(&kernel->shape), lanes = kernel->arch->lanes;
  if (lanes != 64 || threads % 64 == 0 || kernel->shape.block_is_assumed ||
      kernel->demand.blocks < 2 || analysis_has_fault(analysis, kernel, &rule_block_size))
    return;
  unsigned idle = lanes - threads % lanes;
  Fault fault = {&rule_partial_wave, kernel, .place = kernel_launch_place(kernel),
                 .impact = idle * 4 >= threads + idle ? IMPACT_MEDIUM : IMPACT_LOW};
  analysis_add(
      analysis, fault,
      "`%s` has blocks of %u threads, which is no multiple of 64: %u of every %u lanes are "
      "idle on %s",
      kernel->name, threads, idle, threads + idle, kernel->arch->name);
}

const Rule rule_partial_wave = {"partial-wave", "Launch a multiple of 64 threads in a block.",
                                .check_kernel = check,
                                .fixes = {fix_enlarge_blocks, fix_regroup_blocks}};
