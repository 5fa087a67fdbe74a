// What the four rules on uncoalesced global accesses share. A kernel's strided accesses are judged
// together, because curing only some of them gains little, and the pattern picks the rule.
#pragma once

#include "review/rule.h"

typedef enum {
  STRIDED_NONE,
  STRIDED_SLOW_DIMENSION, // threadIdx.y walks along the rows, and threadIdx.x across them.
  STRIDED_TRANSPOSE,      // Reads go along rows and writes across, or the other way round.
  STRIDED_FIELDS,         // Each lane takes one field of a struct.
  STRIDED_OTHER,
} StridedPattern;

bool site_is_strided(const Site *site);

// Adds a fault if the kernel's strided accesses have this pattern. `cause` ends its message.
void strided_check(Analysis *analysis, const Kernel *kernel, const Rule *rule,
                   StridedPattern pattern, const char *cause);
