// Ports a file or a tree from CUDA to HIP, or only reports what that would take.
#pragma once

#include "arch/arch.h"
#include "report/report.h"

typedef enum {
  PORT_AUDIT,    // Write nothing.
  PORT_FOLDER,   // Write the whole ported tree to `output`.
  PORT_IN_PLACE, // Replace the files that change.
  PORT_DIFF,     // Print a patch to `diff`.
} PortMode;

typedef struct {
  PortMode mode;
  const char *output;
  FILE *diff;
  bool cuda_names;    // Keep CUDA's spelling.
  bool quiet;         // Add findings to the report, and no tables or summary.
  bool constructs;    // List every construct, and not only their counts.
  bool detailed;      // The text format shows everything, and not one screen.
  bool whole_story;   // The report of a port also has the kernels' verdicts and the sources' diff.
  const Arch **archs; // The targets. With none, gfx942.
  unsigned arch_count;
} PortOptions;

// For a single file, the tree is that file and what it includes from its own folder down. Fails
// when the input cannot be read or the output written. What is wrong with one file is a finding.
bool port_run(const char *path, const PortOptions *options, Report *report, GError **error);
