// Runs a program before and after a fix: on an NVIDIA GPU if there is one and the program is CUDA,
// and otherwise on the virtual GPU.
#pragma once

#include "repair/repair.h"

typedef struct Comparison Comparison;

// `path` is the original file or project, which is first run when a fix needs it.
Comparison *comparison_new(const char *path, const RepairOptions *options, Dialect dialect);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

// Returns false if the version at `path` gives other results, or is slower than the last one that
// passed. *evidence gets an interned phrase either way, which may say that nothing could be run.
bool comparison_accepts(Comparison *comparison, const char *path, const char *const *flags,
                        bool is_exact, const char **evidence);
