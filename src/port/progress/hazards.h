// The parts of the pass, which progress.c runs in turn.
#pragma once

#include "port/progress/events.h"

// Why a file needs one warp per wave: the first such event of each kernel that has one.
typedef struct {
  const Function *kernel;
  const Token *token; // In the unit's own file where the way to the event passes through it.
  const char *what;
} Reason;

// Adds a reason to `reasons` unless the event's kernel has one.
void hazard_needs_own_wave(GArray *reasons, const Event *event, const char *what);

// Reports an event that has no remedy, if the way to it passes through the unit's own file.
void hazard_refuse(const Event *event, const char *rule, const char *advice, const char *message);

// Makes the lanes of a wave take turns at each lock that the trace's own function takes and
// releases. With `is_outermost` it also judges the locks for which that cannot be done, and turns
// an acquire that is never released into a wait.
void locks_port(Trace *trace, bool is_outermost, GArray *reasons);

// Judges a kernel's waits and barriers.
void waits_check(const Trace *trace, GArray *reasons);

// Makes the file run one warp per wave, or reports why it cannot.
void warp_per_wave_port(Program *program, const GArray *reasons);

void shared_memory_check(Program *program);

// Selects NVIDIA's layout of WMMA fragments if the program relies on it.
void fragments_check(Program *program);

// Defines a macro ahead of everything else in the unit's file, unless the file defines it.
void hazard_define(PortUnit *unit, const char *macro);

// Puts a mark on a line of its own after the token, with the indentation of `like`'s line.
void hazard_mark_after(PortUnit *unit, const Token *token, const Token *like, const char *mark);
