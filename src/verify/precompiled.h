// Most of a HIP compile goes on reading the same headers, once for the device and once for the
// host. This keeps them precompiled in the user's cache.
#pragma once

#include "base/process.h"

// Runs a compiler's command, with the result that it would have had by itself. Fails only if the
// compiler cannot be started.
bool precompiled_run(char *const *argv, ProcessResult *result, GError **error);
