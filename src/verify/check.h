// Compiles ported files and trees for AMD GPUs, explains each error at its source line, and lists
// what each kernel needs of the hardware. It runs nothing and links nothing.
#pragma once

#include "arch/arch.h"
#include "report/report.h"

typedef struct {
  const Arch *const *archs;
  unsigned arch_count;
  const char *database;     // A compile_commands.json to use before any build file, or NULL.
  const char *const *flags; // Added to every compile. NULL-terminated.
  unsigned jobs;            // 0 is one for each core.
  double timeout;           // Seconds of compiling for each project. 0 is no limit.
} CheckOptions;

// `paths` is NULL-terminated. A failed compile is a finding. NULL is for a path that cannot be read
// or has no sources, and for a missing compiler.
Report *check_paths(const char *const *paths, const CheckOptions *options, GError **error);
