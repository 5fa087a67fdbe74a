#include "cli/cli.h"

#include <errno.h>

int cli_complain(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  fprintf(stderr, "waveport: %s\n", message);
  return EXIT_USAGE;
}

int cli_fail(const GError *error) { return cli_complain("%s", error->message); }

bool cli_split(const char *value, GStrv *words, GError **error) {
  return !value || !*value || g_shell_parse_argv(value, NULL, words, error);
}

int cli_flush(void) {
  if (fflush(stdout) == 0 && !ferror(stdout)) return EXIT_DONE;
  return cli_complain("cannot write the output: %s", g_strerror(errno));
}

int cli_finish(const Invocation *invocation, const Report *report) {
  return cli_finish_on(stdout, invocation, report);
}

int cli_finish_on(FILE *out, const Invocation *invocation, const Report *report) {
  g_autofree char *subject = g_strjoinv(" ", invocation->operands);
  Report titled = *report;
  if (!titled.subject) titled.subject = subject;
  report_write(&titled, invocation->format, out);
  if (cli_flush() != EXIT_DONE) return EXIT_USAGE;
  return report_count(report, SEVERITY_ERROR) ? EXIT_FINDINGS : EXIT_DONE;
}
