// Samples an AMD kernel by running a few of its workgroups on the virtual GPU.
#pragma once

#include "codeobj/codeobj.h"
#include "review/sample/sample.h"

// The only machine code that the virtual GPU runs.
#define NATIVE_PROCESSOR "gfx942"

// `object` is for NATIVE_PROCESSOR, and `arch` is the GPU whose memory system is modelled.
// `arguments` has an Argument for each of the kernel's parameters, or for fewer.
Sample *sample_native(Codeobj *object, const CodeobjKernel *kernel, const Arch *arch,
                      const Shape *shape, const GArray *arguments, GError **error);
