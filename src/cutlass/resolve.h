// Has nvcc resolve a file's CUTLASS templates. The text only shows where to ask: a copy of the file
// gets questions beside its aliases, and CUTLASS's kernel templates answer for what is launched.
#pragma once

#include "arch/arch.h"
#include "cutlass/type_name.h"
#include "ptx/usage.h"
#include "source/source.h"

// What the compiler said about a kernel, or about a template's arguments.
typedef struct {
  const char *name; // The alias, or else the template's. Interned.
  Place place;
  unsigned last_line; // Of the statement.
  GHashTable *facts;  // TypeName, under the keys of data/cutlass/probe.h.
  PtxUsage usage;     // No registers if the kernel was not compiled.
  bool serialised;    // ptxas could not overlap its wgmma instructions.
} Answer;

const TypeName *answer_type(const Answer *answer, const char *key);
gint64 answer_number(const Answer *answer, const char *key);
gint64 answer_extent(const Answer *answer, const char *key, unsigned mode);
// Of "a", "b", "c" or "d": RowMajor, ColumnMajor or another layout's name. NULL if it is unknown.
const char *answer_layout(const Answer *kernel, const char *operand);
// The same, but from a 3.x stride alone, and NULL unless that is of a plain matrix.
const char *answer_stride_layout(const Answer *kernel, const char *operand);

typedef struct {
  const char *checkout;
  const Arch *arch;         // NULL is the one that the file's kernels are for.
  const char *const *flags; // For nvcc. NULL-terminated.
  bool quick;               // Compile no kernel's body.
} ResolveOptions;

typedef struct {
  const Arch *arch;
  GPtrArray *kernels;  // Answer
  GPtrArray *requests; // Answer, whose fact "request" is a builder or a 2.x operator.
  GPtrArray *errors;   // Diagnostic, each moved to the user's line.
} Resolved;

// A file that does not compile is no failure: it has `errors`.
Resolved *resolve_file(const Source *source, const ResolveOptions *options, GError **error);
void resolved_free(Resolved *resolved);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Resolved, resolved_free)

// mistakes.c: turns the errors into findings with a cause and a valid choice.
void mistakes_report(const Resolved *resolved, const Source *source, Report *report);

// explain.c
bool explain_file(const char *path, const ResolveOptions *options, Report *report, GError **error);

// advice.c: where a kernel cannot run on the architecture, or leaves part of it unused.
void advice_report(const Answer *kernel, const Arch *arch, Report *report);
