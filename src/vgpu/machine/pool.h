// The host threads that help with dispatches. They start when they are first wanted.
#pragma once

typedef struct PoolJob {
  void (*work)(void *argument);
  void *argument;
  // The pool's own.
  struct PoolJob *next;
  unsigned wanted, running;
} PoolJob;

// How many threads a dispatch may use, the one that asks for it included.
unsigned pool_threads(void);

// Asks up to `helpers` threads to call the job's work, as they become free.
void pool_invite(PoolJob *job, unsigned helpers);
// Withdraws the invitations that are still open, and waits for the helpers that came.
void pool_finish(PoolJob *job);
