// What every step of a job needs: its time limit, and ways to report and to conclude.
#include "verify/job.h"

enum { TAIL_LINES = 12, TAIL_BYTES = 2000 };

// The first verdict stands.
void job_conclude(Job *job, VerdictKind kind, const char *format, ...) {
  if (job->verdict->evidence) return;
  va_list arguments;
  va_start(arguments, format);
  *job->verdict = (Verdict){kind, g_strdup_vprintf(format, arguments)};
  va_end(arguments);
}

void job_fail(Job *job, VerdictKind kind, const char *rule, Place place, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const Finding *finding = report_addv(job->report, SEVERITY_ERROR, rule, place, format, arguments);
  va_end(arguments);
  job_conclude(job, kind, "%c%s.", g_ascii_toupper(finding->message[0]), finding->message + 1);
}

void job_add_evidence(Job *job, const char *text) {
  g_autofree char *earlier = job->verdict->evidence;
  job->verdict->evidence = g_strconcat(earlier, text, NULL);
}

Place job_place(const Job *job) { return (Place){.file = job->stage->given}; }

double job_time_left(const Job *job) {
  if (!job->deadline) return 0;
  return MAX((double)(job->deadline - g_get_monotonic_time()) / G_USEC_PER_SEC, 0.001);
}

void job_show_tail(Job *job, const char *key, const char *title, GBytes *text) {
  size_t size;
  const char *bytes = g_bytes_get_data(text, &size);
  if (!size) return;
  size_t start = size - 1;
  for (unsigned lines = 0; start && size - start < TAIL_BYTES; start--)
    if (bytes[start - 1] == '\n' && ++lines == TAIL_LINES) break;
  g_autofree char *tail = g_utf8_make_valid(bytes + start, size - start);
  report_block(job->report, key, title, tail);
}
