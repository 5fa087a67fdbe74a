// A HIP compiler's command line, read for what a precompiled header depends on.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
  GPtrArray *flags;   // The compiler, and the flags that can change what a header means.
  GPtrArray *folders; // Where includes are looked for, other than in ROCm.
  GPtrArray *sources; // The HIP sources.
  bool for_device, for_host;
} CompileLine;

// Returns NULL for a command that compiles no HIP, or that cannot take a precompiled header. The
// result points into `argv`.
CompileLine *compile_line_read(char *const *argv);
void compile_line_free(CompileLine *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CompileLine, compile_line_free)

// Whether one of the folders has this file.
bool compile_line_finds(const CompileLine *line, const char *header);
