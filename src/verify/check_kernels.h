// Lists each compiled kernel's registers, LDS, scratch and occupancy.
#pragma once

#include "arch/arch.h"
#include "report/report.h"
#include "toolchain/commands.h"

// What compiling one file's device code with -res-usage gave.
typedef struct {
  const CompileCommand *command;
  const Arch *arch;
  const char *bundle; // The path of the code object bundle.
  const char *output; // What the compiler printed.
} DeviceCode;

// Adds the empty table of kernels to a report.
Section *check_kernels_table(Report *report);

// Adds a row for each of the user's kernels, and a finding for each that spills. Kernels that a
// library's headers define are only counted, in *library_kernels.
bool check_kernels_read(const DeviceCode *code, Section *table, Report *report,
                        unsigned *library_kernels, GError **error);
