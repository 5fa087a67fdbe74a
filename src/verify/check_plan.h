// Decides which files `check` compiles, and with what flags.
#pragma once

#include "toolchain/project.h"
#include "verify/check.h"

// A set of files with one source of flags.
typedef struct {
  char *folder;        // Absolute.
  const char *origin;  // "Makefile", "CMake", "compile_commands.json" or "defaults".
  GPtrArray *commands; // CompileCommand, one for each file.
  bool is_port;        // A port's support folder is in or above it.
} CheckProject;

// Returns an empty array of CheckProject that owns them.
GPtrArray *check_projects_new(void);

// Adds the projects of a file or tree, and reports build files that fail and sources that they
// leave out. Build folders go under `scratch`, and must outlive the compiles.
bool check_plan(const char *path, const Toolchain *rocm, const CheckOptions *options,
                const char *scratch, GPtrArray *projects, Report *report, GError **error);
