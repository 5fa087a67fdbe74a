// States what makes a CUDA kernel fast, and what does that job on an AMD GPU. A CUTLASS GEMM is
// also written anew on Composable Kernel.
#pragma once

#include "cutlass/resolve.h"

typedef struct {
  const char *cutlass; // The checkout, or NULL to look for it.
  const Arch *const *archs;
  unsigned arch_count;
  const char *const *flags; // For nvcc.
  const char *name;         // The one kernel or alias to map, or NULL.
  const char *output;       // A folder, or NULL.
  bool verify;              // Build what was written, and run its test on the virtual GPU.
} MapOptions;

bool map_file(const char *path, const MapOptions *options, Report *report, GError **error);

// One kernel's part of the report, for one architecture: a block of text, and an item of the array
// `kernels` for JSON.
typedef struct {
  const Arch *arch;
  json_t *object;
} Mapping;

Mapping mapping_begin(const char *name, Place place, const Arch *arch);
// `line` may be 0.
void mapping_mechanism(Mapping *mapping, const char *area, unsigned line, const char *cuda,
                       const char *amd);
// Leaves out a parameter that did not change.
void mapping_parameter(Mapping *mapping, const char *name, const char *was, const char *now,
                       const char *why);
void mapping_end(Mapping *mapping, const char *correctness, const char *performance,
                 Report *report);

// map_kernels.c: maps the file's own __global__ functions, and adds their number to *count.
bool map_kernels(const Source *source, const MapOptions *options, unsigned *count, Report *report,
                 GError **error);
