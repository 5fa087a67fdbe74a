// A block's tree reduction in shared memory:
//
//   for (step ...) { if (condition) a[x] = combine(a[x], a[x + step]); __syncthreads(); }
#pragma once

#include "review/host/value.h"

typedef struct {
  Span loop;
  Span condition, combine;
  Span own;             // The x above.
  const Variable *step; // Doubles or halves.
  Span first, test;     // Of the loop.
  bool doubles;
} Reduction;

// Reads the loop that starts at the token.
bool reduction_read(const Code *code, const Token *token, Reduction *reduction);

// Whether, in a block of `threads`, it combines the first `threads` elements into element 0.
bool reduction_is_whole(const Code *code, const Reduction *reduction, unsigned threads);

// The shared array or pointer that the token subscripts, or NULL.
const Variable *reduction_array(const Code *code, const Token *token);
