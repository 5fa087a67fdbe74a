// Reads the errors and warnings in what clang, gcc, nvcc, a linker, Make or CMake printed.
#pragma once

#include "report/report.h"

typedef struct {
  Severity severity;
  Place place; // The file is interned, and NULL where the tool named none, as a linker does.
  char *message;
  // Place: how the compiler got there, the nearest first. Macro uses, template instantiations and
  // calls come before the chain of #include lines.
  GArray *trail;
  GPtrArray *notes; // The text of each note that followed.
} Diagnostic;

// Returns an array of Diagnostic that owns them, in the order printed and without repeats.
// Relative paths are taken from `folder`, or left as they are if it is NULL.
GPtrArray *diagnostics_parse(const char *output, const char *folder);

// Returns the first of the diagnostic's own place and its trail whose file is not a library's.
// Failing that, its own place.
Place diagnostic_user_place(const Diagnostic *diagnostic, bool (*is_library)(const char *file));
