// Which threads of a block reach an event, and how the threads of two events lie in their waves.
#pragma once

#include "port/progress/events.h"

// The threads that may reach the event.
Threads guards_threads(const Event *event);

// How many of the threads a wave can hold.
typedef enum { CROWD_ONE_IN_WAVE, CROWD_ONE_IN_WARP, CROWD_SEVERAL_IN_WARP } Crowd;
Crowd guards_crowd(const Event *event);

// Whether some thread reaches `a` and some other thread of its wave reaches `b` instead, and if so
// whether the two can be in the same warp.
Variation guards_split(const Event *a, const Event *b);

// The same for the threads that reach `b` without having reached `a`.
Variation guards_bypass(const Event *a, const Event *b);

// Whether the two lie in different arms of a branch that depends on data, not only on thread
// indices.
bool guards_part_on_data(const Event *a, const Event *b);

// Whether no thread gets to both events because they lie in different arms of one branch.
bool guards_exclusive(const Event *a, const Event *b);

// Whether a guard that differs between threads holds the event but not the token, in `frame`.
bool guards_narrower_than(const Event *event, const Frame *frame, const Token *token);
