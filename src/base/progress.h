// The line on stderr that shows that long work goes on. Quick work prints nothing. Thread-safe.
#pragma once

#include <stdbool.h>

// Whether a stream is a terminal that understands colours and erasing a line.
bool terminal_is_capable(int descriptor);

// Shows "label done/total": in place on a terminal, and otherwise as a line every ten seconds. Call
// it with done == total to finish.
void progress_show(const char *label, unsigned done, unsigned total);

// On a terminal, shows for how long a program has run, after any count. NULL takes that away.
void progress_wait(const char *program, unsigned seconds);
