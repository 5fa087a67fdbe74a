// One source file's kernels, compiled for one architecture: their resources, and a way to sample
// each. NVIDIA's come from nvcc's PTX and ptxas, and AMD's from the code object.
#pragma once

#include "review/host/code.h"
#include "review/sample/sample.h"
#include "toolchain/toolchain.h"

typedef struct {
  const char *mangled;       // Interned.
  KernelResources resources; // With no threads, and only static shared memory.
  unsigned spill_bytes;      // Stored by each thread.
  unsigned max_threads;      // From __launch_bounds__, or 0.
  Place place;               // Of its first line in the user's code. No file if it is a library's.
} CompiledKernel;

typedef struct Compiled Compiled;

// `flags` is NULL-terminated, and spelled as for nvcc. A failure's message has the first error.
Compiled *compiled_new(const Toolchain *toolchain, const Arch *arch, const Code *code,
                       const char *const *flags, GError **error);
void compiled_free(Compiled *compiled);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compiled, compiled_free)

// How many flags had to be added, because the compiler asked for them.
unsigned compiled_added_flags(const Compiled *compiled);

// The array of CompiledKernel.
const GArray *compiled_kernels(const Compiled *compiled);

Sample *compiled_sample(const Compiled *compiled, const CompiledKernel *kernel, const Shape *shape,
                        const GArray *arguments, GError **error);
