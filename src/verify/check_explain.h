// Turns what a compiler or a build printed into findings at the user's own lines.
#pragma once

#include "base/process.h"
#include "report/report.h"

// Returns the interned path by which to name a file: from the working folder, if it is in there.
const char *check_shown_path(const char *path);

// Adds a finding for each error, and for the few warnings that mean a changed result. `file` was
// compiled in `folder`. A failure always gives at least one error.
void check_explain_compile(Report *report, const ProcessResult *result, const char *file,
                           const char *folder);

// Adds findings for a configure step or dry run that failed.
void check_explain_build(Report *report, Severity severity, const ProcessResult *result,
                         const char *build_file);
