// Reads what the virtual GPU wrote down during a run (base/vgpu_settings.h) into a report.
#pragma once

#include "report/report.h"

// Parses "memory,race", "all" or "none" into VgpuCheck flags.
bool journal_parse_checks(const char *list, unsigned *checks, GError **error);

// Adds each message as a finding.
void journal_read(const char *text, Report *report);

// Adds the tables of `run --profile`: one row for each kernel, and one for each source line.
void journal_read_counts(const char *text, Report *report);
