// Finds function definitions from the bracket tree alone: free functions, methods, and those that
// a macro's body defines. Lambdas belong to the function around them.
#pragma once

#include "source/source.h"

typedef struct {
  const Token *first;        // Of the declaration: `template`, a specifier or the return type.
  const Token *name;         // Unqualified. For an operator, the word `operator`.
  const Token *parameters;   // The (.
  const Token *body;         // The {, which always has a match.
  bool kernel, device, host; // __global__, __device__ and __host__, where they are spelled out.
} Function;

// Returns an array of Function, in order. The caller unrefs it.
GArray *functions_find(const Source *source);

// The function whose declaration or body holds the token, or NULL.
const Function *function_at(const GArray *functions, const Token *token);
