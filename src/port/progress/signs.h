// A quick look at a file and its headers, which tells whether it can have a hazard at all. Few can,
// and only they are expanded and traced.
#pragma once

#include "port/unit.h"

typedef struct {
  bool spins;     // A loop with no count reads something atomic or volatile.
  bool meets;     // Threads may meet from different branches, or at a barrier that they name.
  bool sizes;     // The file itself asks for much shared memory.
  bool fragments; // It uses WMMA.
} Signs;

// `paths` names the other files that are compiled together with the unit's.
Signs signs_find(const PortUnit *unit, const GPtrArray *paths);
