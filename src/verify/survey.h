// What verifying needs to know of a file or project before it copies it.
#pragma once

#include "base/error.h"

typedef struct {
  // Absolute paths of the files and folders that a build needs. The first is the one surveyed.
  GPtrArray *pieces;
  GHashTable *borrowed; // The files outside the first piece that it includes or compiles.
  GPtrArray *libraries; // Link flags for the libraries whose headers it includes.
  char *digest;         // Of the sources within the first piece.
  bool is_hip;          // It uses HIP's runtime and not CUDA's, or is a port.
  bool status_checks;   // A main function's exit status depends on what it computed.
} Survey;

// `flags` are a compiler's, and may name include folders and more sources. They may be NULL.
void survey_take(Survey *survey, const char *path, const char *const *flags);
void survey_clear(Survey *survey);

// Whether a file is the surveyed piece's own or borrowed by it, and not merely beside one that is.
bool survey_uses(const Survey *survey, const char *path);
