// A long kernel has too few blocks to give every unit some.
//
//   kernel<<<8, 256>>>(...);      with a loop over millions of elements
#include "review/fixes/fixes.h"

static void check(Analysis *analysis, const Kernel *kernel) {
  unsigned units = cost_units(kernel->arch);
  double blocks = kernel->demand.blocks;
  if (kernel->shape.grid_is_assumed || blocks >= units) return;
  Demand fixed = kernel->demand;
  demand_fill_units(&fixed);
  Fault fault = fault_in_kernel(&rule_grid_size, kernel, NULL, &fixed);
  // A short kernel, such as the last step of a reduction, has nothing to spread.
  if (demand_time(&kernel->demand) < LONG_KERNEL_CYCLES) return;
  if (blocks * 2 > units) fault = fault_at_most(fault, IMPACT_LOW);
  fault.place = kernel_launch_place(kernel);
  analysis_add(analysis, fault,
               "the grid of `%s` has %.0f block%s, and an %s has %u units to keep busy",
               kernel->name, blocks, blocks == 1 ? "" : "s", kernel->arch->example, units);
}

const Rule rule_grid_size = {"grid-size",
                             "Split the work over several blocks for each unit of the GPU.",
                             .check_kernel = check, .fixes = {fix_enlarge_grid}};
