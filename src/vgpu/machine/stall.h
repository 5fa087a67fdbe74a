// Tells a workgroup that is working from one that waits, and a wait that may end from a deadlock.
#pragma once

#include "vgpu/machine/wave.h"

// In order: a set of workgroups is as stalled as the least stalled of them.
typedef enum {
  STALL_NONE,
  STALL_WAITING, // it does little but poll; or it is stuck, on memory that the host may write
  STALL_STUCK,   // it has come back to a state that it was in, with memory unchanged
} Stall;

typedef struct {
  uint32_t rounds, samples;
  uint64_t fingerprint;
  bool repeating;
  bool suspect; // it would be stalled if its stores changed nothing
} StallHistory;

typedef struct Group Group;

// Judges a workgroup that has just been preempted, by what it did in that round.
Stall stall_judge(Group *group, const Activity *round);

// A host thread's part in finding deadlocks. A stalled workgroup may be freed by any other, in any
// dispatch, so time counts only while every thread of the process that runs waves is stalled.
typedef struct {
  Stall stall;
  uint64_t epoch;
  double seconds, last_time;
} StallWatch;

void stall_watch_begin(StallWatch *watch);
void stall_watch_end(StallWatch *watch);
// Records how stalled this thread's workgroups are. Returns true once they count as deadlocked.
bool stall_watch_update(StallWatch *watch, Stall stall);
// For the child of a fork, in which the other threads are gone.
void stall_forget_threads(void);

// Faults the wave that best shows where the workgroup is deadlocked.
void stall_report(Group *group, Stall stall);
