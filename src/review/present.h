// Turns analyses into a report: findings with their fixes, and a table of kernels.
#pragma once

#include "review/analysis.h"

typedef struct {
  Analysis *analysis;
  // Set if what was analysed is a port of the user's file, whose lines are then traced back.
  const char *original_folder, *port_folder;
  Report *hotspots;
} Outcome;

// `path` is what the user named. Files are shown as they would name them.
void present_outcomes(Report *report, const GPtrArray *outcomes, const char *path);

// The name by which a user who named `path` knows a file. Interned.
const char *present_path(const char *file, const char *path);
