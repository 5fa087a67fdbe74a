// Tells a loop that waits for another thread from one that makes progress by itself.
#pragma once

#include "port/progress/events.h"

// If the loop can end only when another thread acts, fills in the event's kind, object, test, value
// and start, and returns the token of the access that it polls. Otherwise returns NULL.
const Token *spin_classify(Frame *frame, const Statement *loop, Event *event);
