// The list of commands and of each one's options. Parsing, help, the man page and completion all
// read these, so they cannot disagree.
#pragma once

#include "cli/cli.h"

#define CLI_PURPOSE                                                                                \
  "Ports CUDA to AMD GPUs, checks that it gives the same answers, and makes it fast"

// In the order of the help. NULL-terminated.
const Command *const *commands_all(void);

// Fails with a message that suggests what was meant.
const Command *commands_find(const char *name, GError **error);

// Where parsing leaves the values of the options that commands share.
typedef struct {
  char *format, *archs;
} CommonOptions;

// Returns the command's own GOptionEntry values and then the shared ones, zero-terminated.
GArray *command_options(const Command *command, CommonOptions *values);

// Returns the parser, which also writes the command's --help.
GOptionContext *command_parser(const Command *command, CommonOptions *values);

// Returns the command's examples, one to a line, without the heading or the indentation.
GStrv command_examples(const Command *command);

void help_write_overview(FILE *out);
void help_write_man_page(FILE *out);
