// Gives a project's build files an AMD build that is off by default: `make HIP=1` or `cmake
// -DUSE_HIP=ON`. The edits are few, and only hand commands to the support files, which translate
// flags as the build runs. The CUDA build runs the same commands as before.
#pragma once

#include "report/report.h"

typedef enum { BUILD_NONE, BUILD_MAKE, BUILD_CMAKE, BUILD_SETUP_PY, BUILD_OTHER } BuildKind;

// Goes by the file's name.
BuildKind build_kind(const char *path);

typedef struct {
  const char *path;  // Within the tree.
  const char *shown; // As findings name it.
  const char *text;
  size_t size;
  const char *support; // From the file's folder to the port's support folder: "../waveport".
} BuildFile;

// Returns the ported text, or NULL if the file needs no change, as a ported one does not. The
// caller frees it. Safe to call from several threads, each with its own report.
GString *build_port(const BuildFile *file, Report *report);

// Returns the NULL-terminated embedded files that a ported build file of this kind needs. Each goes
// in the support folder under its base name, with mode 644.
const char *const *build_support_files(BuildKind kind);
