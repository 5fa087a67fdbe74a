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

int cli_finish(const Invocation *invocation, const Report *report) {
  return cli_finish_on(stdout, invocation, report);
}

int cli_finish_on(FILE *out, const Invocation *invocation, const Report *report) {
  report_write(report, invocation->format, out);
  if (fflush(stdout) != 0 || ferror(stdout))
    return cli_complain("cannot write the report: %s", g_strerror(errno));
  return report_count(report, SEVERITY_ERROR) ? EXIT_FINDINGS : EXIT_DONE;
}
