// Searches the compile-time parameters of a kernel or a program, checks each candidate's output,
// and writes the fastest as a header.
#pragma once

#include "arch/arch.h"
#include "report/report.h"

// What to tune. Lists hold strings, and what was not given is NULL, 0 or empty.
typedef struct {
  GPtrArray *sources, *parameters, *constraints, *only, *flags, *arguments;
  GPtrArray *program_arguments, *launcher, *build;
  char *kernel, *grid, *block, *shared;
  char *expect, *ignore, *time, *header, *results, *cutlass;
  double tolerance, timeout, budget, trials, jobs;
  bool exhaustive, no_nvrtc, warm_cache, fresh, list;
  GPtrArray *words; // A command line that gives the same problem, less its search's limits.
} TuneSpec;

// Each setting is both an option and a line of a .tune file.
typedef struct {
  const char *name;
  char letter;
  const char *value; // What the help calls its value. NULL for a switch.
  const char *help;
  unsigned kind;
  size_t offset;
} TuneSetting;

extern const TuneSetting tune_settings[]; // Ends in one with no name.

TuneSpec *tune_spec_new(void);
void tune_spec_free(TuneSpec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TuneSpec, tune_spec_free)

bool tune_spec_set(TuneSpec *spec, const char *name, const char *value, GError **error);

// Reads lines of "name value", with # comments. Paths in it are relative to its folder.
bool tune_spec_load(TuneSpec *spec, const char *path, GError **error);

// Tunes for each architecture in turn or, with none, for the GPU at hand. With several, each one's
// tables and facts go under its name. A fault of the original is an error finding. Returns false if
// a search could not be made at all.
bool tune_run(const TuneSpec *spec, const Arch *const *archs, unsigned count, Report *report,
              GError **error);

// The main loop of the child processes that tune_run starts as `waveport tune --serve`.
void tune_serve(void);
