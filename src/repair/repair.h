// Applies review's fixes to a private copy of a file or tree, one at a time, and keeps those that
// pass their checks.
#pragma once

#include "review/review.h"

typedef struct {
  const ReviewOptions *review;
  bool allows_unsafe;           // Also fixes that rest on an assumption.
  bool skip_runs;               // Only compile and review each fixed version.
  const char *const *arguments; // For the program. NULL-terminated.
  double timeout;               // Seconds to build and run one version.
  const char *output;           // The folder for the result, or NULL for the diff alone.
} RepairOptions;

// Adds the table "fixes" and the block "diff" to the report. The user's files are only read.
bool repair_path(const char *path, const RepairOptions *options, Report *report, GError **error);

// ReviewOptions.port, by way of `waveport port`.
char *repair_port_for_review(const char *path, const Arch *arch, const char *folder,
                             Report *hotspots, GError **error);
