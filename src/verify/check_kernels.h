// Lists each compiled kernel's registers, LDS, scratch and occupancy.
#pragma once

#include "arch/arch.h"
#include "report/report.h"

// Adds the empty table of kernels to a report.
Section *check_kernels_table(Report *report);

// Adds a row for each of the user's kernels in a code object bundle, and a finding for each that
// spills. Kernels that a library's headers define are only counted, in *library_kernels.
bool check_kernels_read(const char *bundle, const char *source, const Arch *arch, Section *table,
                        Report *report, unsigned *library_kernels, GError **error);
