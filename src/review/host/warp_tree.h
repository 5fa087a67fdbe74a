// A reduction over 32 lanes:
//
//   for (step = 16; step > 0; step /= 2) v += __shfl_down(v, step, 32);
#pragma once

#include "review/host/value.h"

typedef struct {
  Span loop, first;
  const Token *step, *shuffle; // The loop's variable, and the name of the call.
  Span value;                  // What is shuffled.
  Span commit;                 // The statement after the loop.
} WarpTree;

// Reads the loop that starts at the token, if one lane of each 32 then hands the result to an
// atomic on an address that all share. How the lanes are grouped makes no difference to such a
// result.
bool warp_tree_read(const Code *code, const Token *token, WarpTree *tree);
