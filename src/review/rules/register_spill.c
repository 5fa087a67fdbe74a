// The kernel needs more registers than it may have, and the compiler keeps the rest in memory.
#include "review/fixes/fixes.h"

// Compilers do not say how often the spill code runs, so the impact goes by its size.
enum { MEDIUM_SPILL_BYTES = 128 };

static void check(Analysis *analysis, const Kernel *kernel) {
  if (kernel->spill_bytes == 0) return;
  Fault fault = {&rule_register_spill, kernel, .place = kernel->place,
                 .impact = kernel->spill_bytes >= MEDIUM_SPILL_BYTES ? IMPACT_MEDIUM : IMPACT_LOW};
  analysis_add(analysis, fault, "`%s` spills %u bytes a thread, with %u %s in use", kernel->name,
               kernel->spill_bytes, kernel->resources.registers,
               kernel->arch->vendor == VENDOR_AMD
                   ? "VGPRs (without __launch_bounds__, HIP budgets for 1024 threads)"
                   : "registers");
}

const Rule rule_register_spill = {
    "register-spill",
    "Set __launch_bounds__ to the real block size, unroll less, or keep fewer values live.",
    .check_kernel = check, .sketch = sketch_launch_bounds};
