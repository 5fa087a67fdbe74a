// A resident workgroup: its waves, LDS and scratch, in one mapping that later workgroups reuse.
#pragma once

#include "vgpu/machine/kernel.h"
#include "vgpu/machine/stall.h"

typedef struct Group {
  struct Group *next; // in whichever list holds it
  size_t mapped_bytes;
  const Kernel *kernel;
  ObservedGroup view;
  StallHistory history;
  // What v0 starts as in each thread, and the workgroup size that this was worked out for.
  uint32_t thread_ids[MACHINE_MAX_BLOCK_THREADS];
  uint32_t thread_ids_size[3];
  Wave waves[];
} Group;

// Returns NULL when memory runs out.
Group *group_new(const Kernel *kernel);
// Keeps a few groups for later dispatches.
void group_free(Group *group);

// Makes `group` the kernel's workgroup number `index`, about to run its first instruction.
void group_begin(Group *group, Core *core, uint64_t index);
void group_end(Group *group);

typedef enum { GROUP_ENDED, GROUP_PREEMPTED, GROUP_FAULTED } GroupOutcome;

// Runs the waves in order, through any barriers, until one of them has used up its turn.
GroupOutcome group_run(Group *group);
