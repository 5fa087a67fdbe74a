// Logs device-to-host copies for `waveport verify`, each with the launch that its data came from.
// Both do nothing unless the log is on.
#pragma once

#include "vgpu/runtime/launch.h"

void transfers_note_launch(const Launch *launch);
// Call it after the copy has been made.
void transfers_note_copy(const HipCopy3D *copy);
