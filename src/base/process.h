// Runs another program from an argv, never through a shell, and collects what it printed.
#pragma once

#include "base/error.h"

typedef struct {
  const char *folder;             // Working folder, or NULL for ours.
  const char *const *environment; // NAME=VALUE entries added to ours, NULL-terminated, or NULL.
  double timeout;                 // Seconds until it and its children are killed. 0 is no limit.
  bool merge_output;              // Collect stderr in `out` too, in the order printed.
} ProcessOptions;

typedef struct {
  int status;     // The exit status, or 128 plus the signal that killed it.
  bool timed_out; // It was killed at the time limit.
  double seconds;
  char *out, *err; // NUL-terminated, and never NULL after a successful start.
  size_t out_size;
} ProcessResult;

// Looks argv[0] up in PATH and waits for it, with stdin empty. Fails only when the program cannot
// be started. `options` may be NULL. Safe to call from several threads.
bool process_run(const char *const *argv, const ProcessOptions *options, ProcessResult *result,
                 GError **error);

// Declare results as `g_auto(ProcessResult) result = {0};`.
void process_result_clear(ProcessResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProcessResult, process_result_clear)
