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

// The model's cycles for all the file's launches.
double analysis_cycles(const Analysis *analysis);

// The fault's automatic fix, or NULL if it has none.
Change *analysis_change(const Analysis *analysis, const Fault *fault);

// Orders two Fault: errors, then by impact, then by saving.
int fault_compare(const Fault *a, const Fault *b);
