// Ports a file or project, builds it for gfx942, runs it on the virtual GPU, and holds the result
// against a reference. All of it happens in a scratch folder: the user's tree is only read.
#pragma once

#include "base/output_match.h"
#include "report/report.h"

typedef struct {
  const char *expected;         // A text file or a recording, or NULL to look for a reference.
  const char *program;          // Which of a project's programs to run, or NULL.
  const char *const *command;   // Run in place of a program, or NULL.
  const char *const *arguments; // For the program. NULL-terminated, as are `command` and `flags`.
  const char *const *flags;     // nvcc's for a single file, and make's or CMake's for a project.
  const char *keep;             // A folder to work in and leave behind, or NULL.
  MatchRules rules;
  bool show_changes;   // Add the port's diff to the report.
  bool skip_port;      // The source is HIP already.
  bool skip_gpu;       // Do not use an NVIDIA GPU as the reference.
  bool skip_copies;    // Compare a recording's status and output alone.
  bool skip_poison;    // Leave fresh memory zeroed.
  bool skip_optimiser; // Build device code with -O0.
  unsigned checks;     // VgpuCheck flags.
  double timeout;      // Seconds for the whole of one path. 0 is no limit.
} VerifyOptions;

typedef enum {
  VERDICT_MATCHED,
  VERDICT_PASSED,
  VERDICT_RAN,
  VERDICT_RECORDED,
  // The rest come with an error finding.
  VERDICT_MISMATCH,
  VERDICT_FAILED,
  VERDICT_FAULT,
  VERDICT_TIMEOUT,
  VERDICT_NO_BUILD,
} VerdictKind;

typedef struct {
  VerdictKind kind;
  char *evidence; // A sentence or two. The caller frees it.
} Verdict;

// "matched", "passed", "ran" and so on.
const char *verdict_name(VerdictKind kind);

// Each returns false only if it could not try: bad input or a missing tool. Findings are at the
// lines of the user's own files. Several threads may call these, each with its own report.
bool verify_path(const char *path, const VerifyOptions *options, Report *report, Verdict *verdict,
                 GError **error);

// Builds the original with nvcc, runs it twice on an NVIDIA GPU, and writes a recording to
// `output`.
bool verify_record(const char *path, const char *output, const VerifyOptions *options,
                   Report *report, Verdict *verdict, GError **error);

// Where a recording of `path` goes by default, and is looked for. The caller frees it.
char *verify_recording_path(const char *path);
