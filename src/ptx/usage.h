// Reads what `ptxas -v` says about a kernel.
#pragma once

#include <stdbool.h>

typedef struct {
  unsigned registers;
  unsigned shared_bytes; // Static.
  unsigned stack_bytes;  // For each thread, as are the spills.
  unsigned spill_bytes;  // Stored.
} PtxUsage;

// Returns false if the log has no kernel with this mangled name. NULL takes the first kernel.
bool ptx_read_usage(const char *log, const char *kernel, PtxUsage *usage);
