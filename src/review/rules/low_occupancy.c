// Registers or shared memory (VGPRs or LDS on AMD) leave too few warps to hide latency, or do not
// let the kernel start at all.
#include "review/fixes/fixes.h"

static void check(Analysis *analysis, const Kernel *kernel) {
  const Occupancy *occupancy = &kernel->occupancy;
  const KernelResources *resources = &kernel->resources;
  bool is_amd = kernel->arch->vendor == VENDOR_AMD;
  if (occupancy->fraction >= 0.5 || g_str_equal(occupancy->limiter, "blocks")) return;
  Demand fixed = kernel->demand;
  fixed.resident_blocks *= 0.75 / MAX(occupancy->fraction, 0.01);
  Fault fault = fault_in_kernel(&rule_low_occupancy, kernel, NULL, &fixed);
  // Tiled kernels trade occupancy for reuse on purpose.
  bool is_deliberate = kernel_requests(kernel, SITE_MATRIX) > 0 || resources->registers > 64;
  fault = fault_at_most(fault,
                        is_deliberate || kernel->shape.block_is_assumed ? IMPACT_LOW : IMPACT_HIGH);
  if (occupancy->blocks == 0) {
    if (kernel->shape.block_is_assumed) return;
    fault.impact = IMPACT_HIGH;
    fault.severity = SEVERITY_ERROR;
    fault.place = kernel_launch_place(kernel);
  }
  analysis_add(analysis, fault,
               "`%s` %s %.0f%% occupancy on %s, limited by %s: %u threads with %u %s each, and %u "
               "bytes of %s",
               kernel->name, occupancy->blocks ? "reaches" : "cannot launch, with",
               occupancy->fraction * 100, kernel->arch->name, occupancy->limiter,
               resources->threads, resources->registers, is_amd ? "VGPRs" : "registers",
               resources->shared_bytes, is_amd ? "LDS" : "shared memory");
}

const Rule rule_low_occupancy = {
    "low-occupancy",
    "Use less shared memory, or cap the registers with __launch_bounds__. A kernel that keeps "
    "tiles in registers is often right as it is: measure first.",
    .check_kernel = check, .sketch = sketch_launch_bounds};
