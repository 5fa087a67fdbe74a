// What is known of one candidate.
#include "tune/job.h"

const char *const candidate_status_names[] = {"good",  "slow",    "pruned", "unbuilt",
                                              "wrong", "crashed", "hung"};

Candidate *candidate_new(Point point) {
  Candidate *candidate = g_new(Candidate, 1);
  *candidate =
      (Candidate){point, CANDIDATE_GOOD, .samples = g_array_new(false, false, sizeof(double))};
  return candidate;
}

void candidate_free(Candidate *candidate) {
  g_array_unref(candidate->samples);
  g_free(candidate->detail);
  g_free(candidate->code);
  g_free(candidate->symbol);
  g_free(candidate);
}

void candidate_fail(Candidate *candidate, CandidateStatus status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *detail = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_free(candidate->detail);
  candidate->detail = detail;
  candidate->status = status;
}

void candidate_add_sample(Candidate *candidate, double sample) {
  unsigned index = candidate->samples->len;
  while (index && g_array_index(candidate->samples, double, index - 1) > sample) index--;
  g_array_insert_val(candidate->samples, index, sample);
}

void candidate_read(Candidate *candidate, const json_t *message) {
  CandidateStatus status = CANDIDATE_GOOD;
  while (status < CANDIDATE_HUNG &&
         !g_str_equal(message_text(message, "status"), candidate_status_names[status]))
    status++;
  candidate_fail(candidate, status, "%s", message_text(message, "detail"));
  candidate->error = fmax(candidate->error, message_number(message, "error"));
  const json_t *samples = json_object_get(message, "samples");
  for (size_t i = 0; i < json_array_size(samples); i++)
    candidate_add_sample(candidate, json_number_value(json_array_get(samples, i)));
}

double candidate_cost(const Candidate *candidate, double quantile) {
  if (candidate->status > CANDIDATE_SLOW || !candidate->samples->len) return INFINITY;
  const double *samples = &g_array_index(candidate->samples, double, 0);
  double position = quantile * (candidate->samples->len - 1), low = samples[(size_t)position];
  return low + (position - floor(position)) * (samples[(size_t)ceil(position)] - low);
}
