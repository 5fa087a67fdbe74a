// The build applies this to every function that a port may call. A real definition replaces the
// weak one. Returning an error would let a program that does not look for one go on with no result.
#pragma once

#include "base/vgpu_stand_in.h"

#define MISSING(name)                                                                              \
  __attribute__((weak)) void name(void) {                                                          \
    waveport_stand_in_fail("not-implemented", #name,                                               \
                           "has no stand-in. That is a limit of the virtual GPU, and no fault of " \
                           "the program");                                                         \
  }
