// Searches a CUTLASS checkout.
#pragma once

#include "report/report.h"

// Ranks examples and headers by their likeness to the words, or locates a symbol.
bool find_in_checkout(const char *checkout, char **words, unsigned limit, Report *report,
                      GError **error);
