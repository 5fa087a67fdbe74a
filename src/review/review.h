// Reviews CUDA or HIP source for performance, with no GPU.
#pragma once

#include "review/analysis.h"

typedef struct {
  const Arch *const
      *archs; // With none: sm_90 for CUDA, and gfx942 for HIP or where nvcc is missing.
  unsigned arch_count;
  const char *const *flags; // For the compiler, spelled as for nvcc. NULL-terminated, or NULL.
  unsigned block[3];        // Overrides every launch, unless it is zeros.

  // Makes a file that AMD's compiler takes from a CUDA one, in `folder`, and adds its hotspots to
  // the report. Returns the new file's path. Without it, CUDA is reviewed only for NVIDIA.
  char *(*port)(const char *path, const Arch *arch, const char *folder, Report *hotspots,
                GError **error);
} ReviewOptions;

// Reviews a file or a tree. Findings come largest gain first, and those about a kernel have its
// bare name as the extra key "kernel". In a tree, a file that does not compile is an error finding.
Report *review_file(const char *path, const ReviewOptions *options, GError **error);

// One file to compile, with the flags that it needs.
typedef struct {
  char *path;
  GStrv flags;
  Dialect dialect;
} ReviewInput;

// Lists the files under `path` that have kernels. Returns an array of ReviewInput that owns them.
GPtrArray *review_inputs(const char *path, const ReviewOptions *options, GError **error);

// The architecture for an input when the options name none.
const Arch *review_default_arch(const ReviewInput *input);
