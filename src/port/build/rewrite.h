// What the rewriters of each kind of build file share: a list of edits to the text, and findings.
#pragma once

#include "port/build/build.h"

typedef struct {
  const BuildFile *file;
  Report *report;
  const char *text, *end; // After any byte order mark.
  const char *newline;    // As the file has them.
  GArray *edits;
  const char *counted; // Findings mostly come in order, so lines are counted on from the last.
  unsigned line;
} Rewrite;

typedef struct {
  const char *start, *end;
} Slice;

// Replaces a slice, which may be empty, with a copy of `text`, where \n is the file's line end.
// Edits may come in any order, and must not overlap.
void rewrite_replace(Rewrite *rewrite, Slice slice, const char *text);

Finding *rewrite_report(Rewrite *rewrite, const char *at, Severity severity, const char *rule,
                        const char *format, ...) G_GNUC_PRINTF(5, 6);

// Reports each library in the slice, as -lNAME or CUDA::NAME, that ROCm has no counterpart of.
void rewrite_check_libraries(Rewrite *rewrite, Slice slice);

// `pattern` must be a string literal, as it is compiled once and found again by its address.
bool slice_matches(Slice slice, const char *pattern);
// Returns the first match's group, or a slice with a NULL start.
Slice slice_find(Slice slice, const char *pattern, int group);
bool slice_equals(Slice slice, const char *text);
char *slice_dup(Slice slice);

#define MENTIONS_CUDA "(?i)cuda|nvcc|(\\.|-x[ =])cu\\b|-lcu(blas|fft|rand|sparse|solver)"

void rewrite_makefile(Rewrite *rewrite);
void rewrite_cmake(Rewrite *rewrite);
void rewrite_setup_py(Rewrite *rewrite);
