// Launches that follow each other, in which each thread only uses what the same thread of an
// earlier launch wrote.
#pragma once

#include "review/host/elementwise.h"
#include "review/host/step.h"

enum { CHAIN_MAX_STEPS = 16 };

typedef enum {
  CHAIN_OF_ELEMENTS, // The kernels are Elementwise, and may be launched in different shapes.
  CHAIN_OF_THREADS,  // They have one shape, in any dimensions, and any code.
} ChainKind;

typedef struct {
  ChainKind kind;
  Step steps[CHAIN_MAX_STEPS];
  unsigned count;
  double passes, saved_passes; // Over memory: as it is, and how many fewer if it were fused.
} Chain;

// Reads the longest chain that starts at the token. It may have no steps.
Chain chain_read(const Code *code, const GPtrArray *launches, const Token *start, ChainKind kind);

// How a step uses the pointer in one of its arguments. A scale of 1 is the thread's own element.
ElementUse chain_use(const Code *code, const Chain *chain, const Step *step, unsigned argument);

// Whether the same threads get past the guards in every step of a CHAIN_OF_THREADS.
bool chain_has_one_guard(const Code *code, const Chain *chain);
