// Launches a kernel in another shape, while its code goes on seeing the indices that it was written
// for: local variables stand in for the built-in ones. So it works however they are used, as long
// as the threads work alone.
#pragma once

#include "review/fixes/change.h"

// The launches of a kernel that can be treated so, or NULL. The caller unrefs the array.
GPtrArray *regroup_launches(Change *change, const Analysis *analysis, const Kernel *kernel);

// Gives the function a new first parameter, in its prototypes too, and a launch a first argument.
void change_add_parameter(Change *change, const Function *function, const char *declaration);
void change_add_argument(Change *change, const HostLaunch *launch, const char *value);

typedef struct {
  int order[3];      // The new launch's axis i is the old one's order[i].
  unsigned block[3]; // Of the new launch.
  unsigned repeats;  // How many of the old threads a new one stands for, along its x.
  // A flat launch is given rows, if it has to have a second axis. They are this long, in the
  // kernel's terms. If it is empty, each block is a row.
  Span row_length;
} Grouping;

// Runs the same threads in other groups.
bool regroup_threads(Change *change, const Analysis *analysis, const Kernel *kernel,
                     const Grouping *grouping);

// The same with the axes as they are, in blocks of about `threads`.
bool regroup_blocks(Change *change, const Analysis *analysis, const Kernel *kernel,
                    unsigned threads);
