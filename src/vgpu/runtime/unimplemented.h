// The build applies this to every exported name. A real definition replaces the weak one.
#pragma once

#include "vgpu/runtime/error.h"

#define UNIMPLEMENTED(name)                                                                        \
  __attribute__((weak)) HipError name(void) { return error_unimplemented(#name); }
