// Spreads independent pieces of work over the machine's cores.
#pragma once

#include "base/progress.h"

#include <glib.h>

// Calls work(i, context) for each i below count, started in order, on `threads` threads (0 is one
// for each core), and returns when all are done. With a label, progress is shown on stderr.
void parallel_for(unsigned count, unsigned threads, const char *label,
                  void (*work)(unsigned index, void *context), void *context);
