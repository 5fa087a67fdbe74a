// The command with which a build compiles each source file, read from compile_commands.json or from
// what Make prints in a dry run.
#pragma once

#include "base/error.h"

typedef enum { LANGUAGE_NONE, LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_GPU } Language;

// Goes by the file's extension. Headers have no language.
Language language_of_file(const char *path);

typedef struct {
  char *folder; // Absolute, as is `file`. Paths in `flags` may be relative to it.
  char *file;
  Language language;
  // nvcc's or the host compiler's flags, less inputs, outputs, architectures and the stage to stop
  // at. Pass them to toolchain_command.
  GStrv flags;
} CompileCommand;

CompileCommand *command_copy(const CompileCommand *command);

// Each returns an array of CompileCommand that owns them.
GPtrArray *commands_new(void);
GPtrArray *commands_read_database(const char *path, GError **error);
GPtrArray *commands_read_make_output(const char *output, const char *folder);

// Adds a command for each source file in `argv`, if it runs a compiler.
void commands_add(GPtrArray *commands, const char *folder, const char *const *argv);
