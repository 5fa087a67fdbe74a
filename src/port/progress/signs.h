// A quick look at a file and its headers, which tells whether it can have a hazard at all. Few can,
// and only they are expanded and traced.
#pragma once

#include "port/tree.h"

enum {
  SIGN_SPINS = 1,     // A loop with no count reads something atomic or volatile.
  SIGN_MEETS = 2,     // Threads may meet from different branches, or at a barrier that they name.
  SIGN_FRAGMENTS = 4, // It uses WMMA.
};

// The signs of a file and of all that it includes, which are remembered. `unit` is the file's own,
// or NULL when it is not at hand.
unsigned signs_find(TreeFile *file, const PortUnit *unit);

// Whether the source asks for enough shared memory to be worth checking.
bool signs_of_much_shared_memory(const Source *source);
