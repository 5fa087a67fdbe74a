// What every command shares: the common options, the exit statuses and the way a report ends.
#pragma once

#include "arch/arch.h"
#include "report/report.h"

enum {
  EXIT_DONE = 0,
  EXIT_FINDINGS = 1, // An error finding, a failed compile or a mismatch.
  EXIT_USAGE = 2,    // Bad usage, unreadable input or a missing tool.
};

typedef struct {
  char **operands; // Before any "--". NULL-terminated, as is `rest`.
  unsigned operand_count;
  char **rest; // After "--".
  Format format;
  const Arch **archs; // From --arch, or the command's default.
  unsigned arch_count;
} Invocation;

typedef struct {
  const char *name;
  unsigned order;              // Its place in the help, in tens: audit is 10 and port 20.
  const char *usage;           // What follows the name and options.
  const char *summary;         // One line.
  const char *examples;        // For --help: "Examples:", then indented lines.
  const GOptionEntry *options; // Its own, ending in G_OPTION_ENTRY_NULL. May be NULL.
  const char *default_arch;    // With one, the command takes --arch. "" is no default.
  bool has_no_report;          // It does not take --format.
  int (*run)(const Invocation *invocation);
} Command;

// Each prints "waveport: MESSAGE" on stderr and returns EXIT_USAGE.
int cli_fail(const GError *error);
int cli_complain(const char *format, ...) G_GNUC_PRINTF(1, 2);

// Splits an option's value as a shell would. With no value or an empty one, *words stays NULL.
bool cli_split(const char *value, GStrv *words, GError **error);

// Flushes stdout. Returns EXIT_DONE, or complains if anything could not be written.
int cli_flush(void);

// Writes the report to stdout, and returns the exit status that it calls for.
int cli_finish(const Invocation *invocation, const Report *report);
int cli_finish_on(FILE *out, const Invocation *invocation, const Report *report);
