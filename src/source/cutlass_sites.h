// Finds where a file names CUTLASS's operators and builders.
#pragma once

#include "source/source.h"

typedef struct {
  const Token *first, *last; // Of the statement.
  const Token *alias;        // The name that it declares, if that may be an operator. Or NULL.
  Span request;              // A builder or a 2.x GEMM, with its arguments. Or empty.
  const Token *open;         // The < of the request.
} CutlassSite;

// Returns an array of CutlassSite, in order.
GArray *cutlass_sites_find(const Source *source);

// Splits the arguments after a <. Stores at most `capacity`, and returns how many there are.
unsigned template_arguments(const Token *open, Span *arguments, unsigned capacity);

bool source_includes_cutlass(const Source *source);
