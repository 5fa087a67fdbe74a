// Looks for everything that a command may need, in the way that the command itself would.
#pragma once

#include "report/report.h"

// Adds a table of what was found, another of how to get the rest, and a line on
// which commands work.
void doctor_examine(Report *report);
