// One search: its problem, its GPU and its trials, and the parts that act on them.
#pragma once

#include "toolchain/toolchain.h"
#include "tune/search.h"
#include "tune/sources.h"
#include "tune/worker.h"

#include <math.h>

typedef enum {
  CANDIDATE_GOOD,
  CANDIDATE_SLOW,   // Right, and dropped before it was fully timed.
  CANDIDATE_PRUNED, // Its resources rule it out.
  CANDIDATE_UNBUILT,
  CANDIDATE_WRONG,
  CANDIDATE_CRASHED,
  CANDIDATE_HUNG,
  CANDIDATE_STATUS_COUNT,
} CandidateStatus;

extern const char *const candidate_status_names[CANDIDATE_STATUS_COUNT];

typedef struct {
  Point point;
  CandidateStatus status;
  char *detail;    // Why it is not good.
  Place place;     // Of a compiler's error.
  GArray *samples; // Sorted doubles: seconds, or on the virtual GPU an estimate with no unit.
  double error;    // The largest difference from the reference, relative to it.
  KernelResources resources;
  unsigned spill_bytes;
  char *code, *symbol; // The file that was built, and the kernel's name in it.
} Candidate;

Candidate *candidate_new(Point point);
void candidate_free(Candidate *candidate);

// Sets the status, and the detail from a format.
void candidate_fail(Candidate *candidate, CandidateStatus status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

// Takes the status, detail, error and samples of a worker's reply or a record of results.
void candidate_read(Candidate *candidate, const json_t *message);
void candidate_add_sample(Candidate *candidate, double sample);

// A quantile of its samples: 0.5 is the median. INFINITY for a candidate that cannot win.
double candidate_cost(const Candidate *candidate, double quantile);

typedef struct Job Job;

// A run takes `samples` timings, or stops early once it is clearly above `cutoff` (0 is never).
typedef struct {
  unsigned samples;
  double cutoff, timeout;
} RunPlan;

// The two ways of tuning: a kernel on its own, and a whole program. A fault of a candidate goes
// into its Candidate. The functions fail only when the search cannot go on.
typedef struct {
  unsigned samples, final_samples; // For a candidate, and for a finalist in each round.
  double least_timeout;
  // Sets up job->state, builds the original and makes its results the reference.
  bool (*open)(Job *job, Candidate *original, GError **error);
  void (*build)(Job *job, Candidate *candidate); // Called from several threads at once.
  bool (*run)(Job *job, Candidate *candidate, RunPlan plan, GError **error);
  // Returns whether finalists need a different build from the search's. May be NULL.
  bool (*begin_finals)(Job *job);
  void (*describe)(const Job *job, Section *setup, Report *report);
  void (*close)(Job *job);
} Mode;

extern const Mode kernel_mode, program_mode;

typedef struct Results Results;

struct Job {
  const TuneSpec *spec;
  Space *space;
  Sources *sources;
  char *header;
  ScratchFolder *folder;
  Results *results;

  Toolchain *toolchain;
  Vendor vendor;
  const Arch *arch; // NULL for a GPU that the table lacks.
  char *arch_name, *device;
  const char
      *target;    // The architecture being tuned for: arch_name, unless the virtual GPU stands in.
  bool estimated; // It is the virtual GPU.
  char *library;  // The driver.
  GStrv environment; // For whatever runs on the GPU, or NULL.
  Worker *runner;    // On the GPU's machine, with the driver open. NULL after it has died.

  const Mode *mode;
  void *state;

  GPtrArray *trials;    // The original, then the rest as they ended.
  GPtrArray *finalists; // Borrowed from `trials`, the best first. The original is among them.
  Candidate *winner;
  unsigned resumed;   // Trials that came from the results file.
  double candidates;  // That meet the constraints.
  const char *ending; // Why the search stopped.
  gint64 start;       // Monotonic time.
};

// device.c: finds the GPU for `arch`, or for any architecture if that is NULL, and its compiler.
bool device_choose(Job *job, const Arch *arch, GError **error);
// Starts job->runner again.
bool device_reopen(Job *job, GError **error);

// compile.c: the macros that set a candidate's parameters, and flags with them.
void compile_add_defines(const Job *job, Point point, GPtrArray *arguments);
// Runs the vendor's compiler, and returns what it printed. Frees the arguments.
char *compile_run(const Job *job, Candidate *candidate, GPtrArray *arguments);
// Marks a candidate whose build failed, with the first error in the log.
void compile_explain(const Job *job, Candidate *candidate, const char *log);
// Fills in a built candidate's resources: of candidate->symbol if it is set, or else the largest.
void compile_read_resources(const Job *job, Candidate *candidate, const char *log);
// The symbols of a built candidate's kernels.
GPtrArray *compile_list_kernels(const Job *job, const Candidate *candidate, const char *log);
// A path in the job's folder that belongs to the candidate.
char *compile_path(const Job *job, Point point);

// estimate.c: what the virtual GPU needs in order to count, and a run's cost from its counts.
void estimate_enable(const Job *job, GStrvBuilder *environment);
void estimate_reset(const Job *job);
void estimate_cost(const Job *job, Candidate *candidate, const char *log);

// engine.c: tries candidates until the search ends, then times the best again and picks the winner.
bool engine_run(Job *job, GError **error);

// results.c: the file of trials and choices, one line of JSON each, appended as they come.
Results *results_open(const Job *job, const char *path, GError **error);
void results_close(Results *results);
// Returns the earlier trials of this problem on this GPU.
GPtrArray *results_trials(const Results *results, const Space *space);
bool results_add_trial(Results *results, const Space *space, const Candidate *candidate,
                       GError **error);
bool results_add_choice(Results *results, const Job *job, GError **error);
// The latest choice for each architecture, by its name.
const json_t *results_choices(const Results *results);
const char *results_path(const Results *results);

// header.c: writes job->header from the choices.
bool header_write(const Job *job, Report *report, GError **error);
// Fails if there is a file at `path` that must not be overwritten.
bool header_is_ours(const char *path, GError **error);
// The macro that selects an architecture's choice.
char *header_selector(const char *arch_name);

// outcome.c: the report's tables, findings and summary.
void outcome_list_parameters(const Job *job, Report *report);
void outcome_report_original(const Job *job, Report *report);
void outcome_report(const Job *job, Report *report);
