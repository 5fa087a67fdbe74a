// The user's copy of CUTLASS.
#pragma once

#include "report/report.h"

// Returns the absolute path of the folder that has include/cutlass: `given`, CUTLASS_DIR, one above
// `near`, or the copy that `scripts/setup cutlass` made. `given` and `near` may be NULL.
char *checkout_find(const char *given, const char *near, GError **error);

// The -I flags and language flags that CUTLASS's own build would give.
void checkout_add_flags(const char *checkout, GStrvBuilder *flags);

// find.c: ranks examples and headers by their likeness to the words, or locates a symbol.
bool checkout_search(const char *checkout, char **words, unsigned limit, Report *report,
                     GError **error);
