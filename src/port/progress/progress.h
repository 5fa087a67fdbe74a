// The porter's passes for kernels that would hang, fail to launch or misplace their data on AMD
// although every name in them ports. docs/progress.md describes what they find and do.
#pragma once

#include "port/unit.h"

// Rewrites spin locks, gives each warp its own wave where warps wait for each other, keeps NVIDIA's
// WMMA layout for code that relies on it, and reports what has no sound remedy, such as more shared
// memory than the target has.
void port_progress(PortUnit *unit);
