// A reduction over 32 lanes:
//
//   for (step = 16; step > 0; step /= 2) v += __shfl_down(v, step, 32);
#pragma once

#include "review/host/value.h"

#define WARP_SHUFFLES                                                                              \
  "__shfl_down __shfl_xor __shfl_up __shfl_down_sync __shfl_xor_sync __shfl_up_sync "              \
  "wp_shfl_down wp_shfl_xor wp_shfl_up wp_shfl_down_sync wp_shfl_xor_sync wp_shfl_up_sync"

// The shuffle in the body of a loop that doubles or halves its distance, or NULL.
const Token *warp_loop_shuffle(const Token *token);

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
