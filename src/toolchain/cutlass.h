// The user's copy of CUTLASS.
#pragma once

#include "base/error.h"

// Returns the absolute path of the folder that has include/cutlass: `given`, CUTLASS_DIR, one above
// `near`, or the copy that `scripts/setup cutlass` made. `given` and `near` may be NULL.
char *cutlass_find(const char *given, const char *near, GError **error);

// The flags that CUTLASS's own release build would give. `include` is -I or -isystem.
void cutlass_add_flags(const char *checkout, const char *include, GStrvBuilder *flags);
