// One run of a built program, and all that came of it.
#pragma once

#include "base/error.h"

typedef struct {
  int status;
  bool timed_out;
  GBytes *out, *err;
  GBytes *transfers; // See base/transfer_log.h. Empty unless they were asked for.
  GBytes *journal;   // The virtual GPU's messages: see base/vgpu_settings.h.
} Trial;

typedef struct {
  const char *const *argv;
  const char *folder; // To run in.
  const char *const *environment;
  bool log_transfers;
  double timeout;
} TrialPlan;

Trial *trial_run(const TrialPlan *plan, GError **error);

// Makes `trial` the result of running it and then `next`, which it frees.
void trial_append(Trial *trial, Trial *next);

void trial_free(Trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

typedef enum { CLAIM_NONE, CLAIM_USAGE, CLAIM_PASS, CLAIM_FAIL } Claim;

// What the program said about its own results. `line` gets the line that said it, or NULL.
Claim trial_claim(const Trial *trial, char **line);
