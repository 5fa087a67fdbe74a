// Lets nvcc read a HIP program, so that it can be reviewed for NVIDIA targets.
#pragma once

#include "review/host/code.h"

// Writes stand-ins for HIP's headers under `folder`, which then has to be on the include path.
bool hip_write_stand_ins(const Code *code, const char *folder, GError **error);
