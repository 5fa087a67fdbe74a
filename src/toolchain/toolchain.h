// Finds a vendor's GPU compiler and makes commands for it. Arguments are spelled as for nvcc on
// both vendors: for AMD they pass through the hip-launcher that ported builds use, so a file
// compiles here exactly as it will there.
#pragma once

#include "arch/arch.h"
#include "base/files.h"
#include "base/process.h"

typedef struct {
  Vendor vendor;
  char *root;     // Of ROCm or the CUDA toolkit.
  char *compiler; // The path of hipcc or nvcc.
  char *version;  // Of ROCm, as "7.2". NULL for CUDA.
  char *runtime;  // The virtual GPU's folder if ROCm has no libamdhip64 to link with, else NULL.
  char *launcher;
  ScratchFolder *scratch;
} Toolchain;

// ROCm is looked for in ROCM_PATH, around a hipcc in PATH, in /opt/rocm and in the SDK that
// `waveport setup` lays out. nvcc is looked for in CUDA_PATH, CUDA_HOME, PATH and /usr/local/cuda.
Toolchain *toolchain_find(Vendor vendor, GError **error);
void toolchain_free(Toolchain *toolchain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Toolchain, toolchain_free)

// Returns the argv that compiles or links for `arch` ("gfx942", "sm_90"). `arguments` is
// NULL-terminated, as in {"-O3", "-lineinfo", "a.cu", "b.o", "-lcublas", "-o", "a", NULL}. For AMD,
// clang's own flags may be among them, .hip is as .cu, and "-cubin" gives a code object bundle.
GStrv toolchain_command(const Toolchain *toolchain, const char *arch, const char *const *arguments);

// Runs that command with stderr merged into result->out, ready for diagnostics_parse. Fails only
// if the compiler cannot be started. `options` may be NULL.
bool toolchain_run(const Toolchain *toolchain, const char *arch, const char *const *arguments,
                   const ProcessOptions *options, ProcessResult *result, GError **error);

// Returns the argv that runs `command`, whose first word is nvcc or a host compiler, for AMD.
GStrv toolchain_launch(const Toolchain *rocm, const char *arch, const char *const *command);
