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
} Span;

// Replaces a span, which may be empty, with a copy of `text`, where \n is the file's line end.
// Edits may come in any order, and must not overlap.
void rewrite_replace(Rewrite *rewrite, Span span, const char *text);

Finding *rewrite_report(Rewrite *rewrite, const char *at, Severity severity, const char *rule,
                        const char *format, ...) G_GNUC_PRINTF(5, 6);

// Reports each library in the span, as -lNAME or CUDA::NAME, that ROCm has no counterpart of.
void rewrite_check_libraries(Rewrite *rewrite, Span span);

// `pattern` must be a string literal, as it is compiled once and found again by its address.
bool span_matches(Span span, const char *pattern);
// Returns the first match's group, or a span with a NULL start.
Span span_find(Span span, const char *pattern, int group);
bool span_equals(Span span, const char *text);
char *span_dup(Span span);

#define MENTIONS_CUDA "(?i)cuda|nvcc|\\.cu\\b|-lcu(blas|fft|rand|sparse|solver)"

void rewrite_makefile(Rewrite *rewrite);
void rewrite_cmake(Rewrite *rewrite);
void rewrite_setup_py(Rewrite *rewrite);
