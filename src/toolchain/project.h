// Drives a project's own build, with Make or CMake. For AMD the project must be a port.
#pragma once

#include "toolchain/commands.h"
#include "toolchain/toolchain.h"

typedef enum { PROJECT_NONE, PROJECT_MAKE, PROJECT_CMAKE } ProjectKind;

// Says how the folder is built. A CMakeLists.txt counts if it can stand alone. Where there are both
// kinds, a Makefile that was written for nvcc wins.
ProjectKind project_kind(const char *folder);

// Returns the path of the folder's Makefile or CMakeLists.txt, or NULL. The caller frees it.
char *project_file(const char *folder);

typedef struct {
  const char *folder;
  const char *build_folder; // For CMake. Make builds where its Makefile says, so give it a copy.
  const char *arch;         // A Makefile for NVIDIA keeps its own choice.
  bool line_info;           // Device code gets line tables.
  bool unoptimised;         // For AMD: device code is built with -O0.
  bool shared_runtime;      // For NVIDIA: programs link libcudart.so, not the static library.
  const char *const *arguments; // More words for make or for CMake's configure step, or NULL.
  double timeout;               // Seconds for each step. 0 is no limit.
} Project;

// Configures and builds. A failure of the build is in result->status, with its log in result->out.
// `programs`, unless NULL, gets the sorted paths of the programs that the build made.
bool project_build(const Project *project, const Toolchain *toolchain, ProcessResult *result,
                   GStrv *programs, GError **error);

// Asks the build how it compiles each file, without compiling: a CMake configure or a Make dry run.
// Returns the CompileCommand array, with whatever was learnt even if result->status is a failure.
GPtrArray *project_commands(const Project *project, const Toolchain *toolchain,
                            ProcessResult *result, GError **error);
