// Compiles one file for one architecture, samples its kernels, and runs the rules.
#pragma once

#include "review/fixes/change.h"
#include "toolchain/toolchain.h"

typedef struct {
  const Toolchain *toolchain; // Of the architecture's vendor.
  const Arch *arch;
  const char *const *flags;
  unsigned block[3]; // Overrides every launch, unless it is zeros.
} Target;

// The faults come largest gain first, without those that a comment silences.
Analysis *analysis_new(const char *path, const Target *target, GError **error);
void analysis_free(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)

// Whether the cost model finds the file faster once a fault of `before` has been fixed.
bool analysis_gains(const Analysis *before, const Analysis *after, const Fault *fault);

// The next of the fault's automatic fixes, or NULL if it has no more. *next starts at 0.
Change *analysis_change(const Analysis *analysis, const Fault *fault, unsigned *next);

// Orders two Fault: errors, then by impact, then by saving.
int fault_compare(const Fault *a, const Fault *b);
