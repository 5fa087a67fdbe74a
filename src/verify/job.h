// The verification of one path, as its steps share it.
#pragma once

#include "toolchain/gpu.h"
#include "toolchain/toolchain.h"
#include "verify/reference.h"
#include "verify/stage.h"
#include "verify/trial.h"
#include "verify/verify.h"

typedef struct {
  const VerifyOptions *options;
  Stage *stage;
  Report *report;
  Verdict *verdict; // Its evidence is NULL until a step has concluded.
  gint64 deadline;  // On the monotonic clock, or 0.
} Job;

// Sets the verdict.
void job_conclude(Job *job, VerdictKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Sets a bad verdict, and adds an error finding that says the same.
void job_fail(Job *job, VerdictKind kind, const char *rule, Place place, const char *format, ...)
    G_GNUC_PRINTF(5, 6);

// Appends to the verdict's evidence.
void job_add_evidence(Job *job, const char *text);

// The place for a finding about the whole file or project.
Place job_place(const Job *job);

// Seconds until the time limit, for ProcessOptions.
double job_time_left(const Job *job);

// Adds the last lines of `text` to the report.
void job_show_tail(Job *job, const char *key, const char *title, GBytes *text);

// build.c

typedef struct {
  Toolchain *toolchain;
  char *folder;   // In which to run.
  GStrv programs; // NULL if the build failed, and then the job has its verdict.
  char *tests;    // CMake's build folder, if the project has tests for ctest.
} Build;

void build_clear(Build *build);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Build, build_clear)

// For AMD it ports first.
bool job_build(Job *job, Vendor vendor, const char *arch, Build *build, GError **error);

// Runs `program`, or with NULL all that the options and the build call for.
Trial *job_run(Job *job, const Build *build, const char *program, const char *const *arguments,
               const char *const *environment, bool log_transfers, GError **error);

// verify.c

// Runs the port on the virtual GPU, as the reference was run. That may be NULL.
Trial *job_run_port(Job *job, const Build *build, const Reference *reference, GError **error);

// causes.c

// If the job has failed, adds findings that say why.
void causes_find(Job *job, const Build *build, const Reference *reference);

// nvidia.c

// Builds the original and runs it twice. *recording stays NULL if the job got a verdict instead.
bool nvidia_record(Job *job, const NvidiaGpu *gpu, Reference **recording, GError **error);

// judge.c

// How to compare with `reference`. The caller unrefs rules.ignored if it is not NULL.
MatchRules judge_rules(const Job *job, const Reference *reference);

// Gives the verdict on a run of the port. `reference` may be NULL.
void judge_trial(Job *job, const Trial *trial, const Reference *reference);
