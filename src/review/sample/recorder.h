// Turns the events of an execution into a Sample. Both executors report to it.
#pragma once

#include "review/sample/sample.h"

typedef struct Recorder Recorder;

typedef struct {
  unsigned warp;
  uint64_t active;
  const uint64_t *addresses; // One for each lane. Shared and local ones are offsets.
  Space space;
  unsigned width;
  double weight; // How many executions this one stands for.
  bool is_exact; // Neither the address nor the path here depends on data or an assumption.
  bool is_scattered;
} Access;

Recorder *recorder_new(const Arch *arch, const Shape *shape);
// Frees the recorder.
Sample *recorder_finish(Recorder *recorder, bool is_partial);

// Which blocks to execute: the first few are spread over the grid, and the one after them is the
// grid's last, which is run only for its bounds. Then come the first one's neighbours in y and z,
// which show how addresses move. *next starts at 0. Returns false when there are no more.
enum { RECORDER_SPREAD_BLOCKS = 4 };
bool recorder_begin_block(Recorder *recorder, unsigned *next, unsigned block[3]);

// The sample owns the copy that each returns. A buffer's base must be set.
Buffer *recorder_add_buffer(Recorder *recorder, Buffer buffer);
Site *recorder_add_site(Recorder *recorder, Site site);

// Counts an execution by one warp. recorder_access() does so itself.
void recorder_step(Recorder *recorder, Site *site, unsigned warp, uint64_t active, double weight);
void recorder_access(Recorder *recorder, Site *site, const Access *access);

// The whole block has passed a barrier.
void recorder_barrier(Recorder *recorder, Site *site, double weight);

// Loads after this point cannot be issued together with the loads before it.
void recorder_end_batch(Recorder *recorder);

// The rest of this block is ordered in ways that the executor does not follow.
void recorder_ignore_races(Recorder *recorder);
