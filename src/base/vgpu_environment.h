// How a program is made to run on the virtual GPU: its libraries are put in front of ROCm's.
#pragma once

#include "base/error.h"

// The folder that holds libamdhip64.so: lib/ beside this program, or ../lib/waveport/ once it is
// installed. The caller frees it.
char *vgpu_library_folder(GError **error);

// Adds the NAME=VALUE entries that a program and its children need.
bool vgpu_environment(GStrvBuilder *environment, GError **error);

// Adds the entries that load `library`, a file in that folder, ahead of a program's own. `folders`,
// unless NULL, go on the search path too.
bool vgpu_preload(GStrvBuilder *environment, const char *library, const char *folders,
                  GError **error);

// Adds one entry.
void environment_add(GStrvBuilder *environment, const char *name, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
