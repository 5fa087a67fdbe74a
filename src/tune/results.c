// The results file: a line that names the format, then a line of JSON for each trial and each
// choice. Lines are only appended, so a kill loses at most one, and a later line replaces an
// earlier one about the same thing. A trial is reused only if its problem's checksum is the same.
#include "tune/job.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { VERSION = 1 };
static const char format_name[] = "waveport-tune";

struct Results {
  char *path, *problem;
  int descriptor;
  json_t *trials, *choices; // By candidate, and by architecture.
};

static void hash_text(GChecksum *sum, const char *text) {
  g_checksum_update(sum, (const guchar *)(text ? text : ""), (text ? strlen(text) : 0) + 1);
}

// All that a candidate's outcome depends on. The lists of values and the constraints are not part
// of it.
static char *problem_checksum(const Job *job) {
  const TuneSpec *spec = job->spec;
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
  g_autofree char *original = space_describe(job->space, job->space->original), *expected = NULL;
  g_autofree char *numbers =
      g_strdup_printf("%g %d %d", spec->tolerance, spec->warm_cache, spec->no_nvrtc);
  if (spec->expect) g_file_get_contents(spec->expect, &expected, NULL, NULL);
  const char *const texts[] = {sources_checksum(job->sources),
                               job->device,
                               job->toolchain->root,
                               original,
                               numbers,
                               spec->kernel,
                               spec->grid,
                               spec->block,
                               spec->shared,
                               expected,
                               spec->ignore,
                               spec->time};
  const GPtrArray *const lists[] = {spec->flags, spec->arguments, spec->program_arguments,
                                    spec->build};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) hash_text(sum, texts[i]);
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    for (unsigned k = 0; k <= lists[i]->len; k++)
      hash_text(sum, k < lists[i]->len ? lists[i]->pdata[k] : NULL);
  return g_strndup(g_checksum_get_string(sum), 16);
}

// An estimate does not displace a measurement of the same source.
static void remember(Results *results, json_t *record) {
  const char *arch = message_text(record, "choice");
  const json_t *earlier = json_object_get(results->choices, arch);
  bool weaker = earlier && message_flag(record, "estimate") && !message_flag(earlier, "estimate") &&
                g_str_equal(message_text(earlier, "source"), message_text(record, "source"));
  if (*arch && !weaker) json_object_set(results->choices, arch, record);
  if (g_str_equal(message_text(record, "problem"), results->problem))
    json_object_set(results->trials, message_text(record, "trial"), record);
}

static bool write_line(Results *results, const char *line, GError **error) {
  g_autofree char *whole = g_strconcat(line, "\n", NULL);
  return write(results->descriptor, whole, strlen(whole)) == (ssize_t)strlen(whole) ||
         fail(error, "cannot write %s: %s", results->path, g_strerror(errno));
}

static bool append(Results *results, json_t *record, GError **error) {
  g_autoptr(json_t) owned = record;
  g_autofree char *line = json_dumps(record, JSON_REAL_PRECISION(9));
  remember(results, record);
  return write_line(results, line, error);
}

static bool load(Results *results, const char *text, GError **error) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  g_autoptr(json_t) head = json_loads(lines[0], 0, NULL);
  if (!g_str_equal(message_text(head, "format"), format_name))
    return fail(error, "%s is not a file of tuning results: name another with --results",
                results->path);
  if (message_number(head, "version") != VERSION)
    return fail(error, "%s has format version %g, and this waveport reads %d", results->path,
                message_number(head, "version"), VERSION);
  for (char **line = lines + 1; *line; line++) {
    g_autoptr(json_t) record = json_loads(*line, 0, NULL);
    if (record) remember(results, record);
  }
  return g_str_has_suffix(text, "\n") || write_line(results, "", error);
}

Results *results_open(const Job *job, const char *path, GError **error) {
  Results *results = g_new(Results, 1);
  *results = (Results){g_strdup(path), problem_checksum(job),
                       open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666), json_object(),
                       json_object()};
  g_autofree char *text = NULL;
  if ((results->descriptor >= 0 || fail(error, "cannot open %s: %s", path, g_strerror(errno))) &&
      g_file_get_contents(path, &text, NULL, error) &&
      (*text ? load(results, text, error)
             : append(results, json_pack("{ss si}", "format", format_name, "version", VERSION),
                      error)))
    return results;
  results_close(results);
  return NULL;
}

void results_close(Results *results) {
  if (results->descriptor >= 0) close(results->descriptor);
  json_decref(results->trials);
  json_decref(results->choices);
  g_free(results->path);
  g_free(results->problem);
  g_free(results);
}

GPtrArray *results_trials(const Results *results, const Space *space) {
  GPtrArray *trials = g_ptr_array_new();
  const char *values;
  json_t *record;
  json_object_foreach(results->trials, values, record) {
    Point point;
    if (!space_parse_point(space, values, &point, NULL)) continue;
    Candidate *candidate = candidate_new(point);
    candidate_read(candidate, record);
    candidate->resources.registers = message_number(record, "registers");
    candidate->resources.shared_bytes = message_number(record, "shared_bytes");
    candidate->spill_bytes = message_number(record, "spill_bytes");
    g_ptr_array_add(trials, candidate);
  }
  return trials;
}

bool results_add_trial(Results *results, const Space *space, const Candidate *candidate,
                       GError **error) {
  g_autofree char *values = space_describe(space, candidate->point);
  json_t *samples = json_array();
  for (unsigned i = 0; i < candidate->samples->len; i++)
    json_array_append_new(samples, json_real(g_array_index(candidate->samples, double, i)));
  return append(results,
                json_pack("{so ss ss so so sf si si si}", "trial", report_string(values), "problem",
                          results->problem, "status", candidate_status_names[candidate->status],
                          "detail", report_string(candidate->detail ? candidate->detail : ""),
                          "samples", samples, "error", candidate->error, "registers",
                          candidate->resources.registers, "shared_bytes",
                          candidate->resources.shared_bytes, "spill_bytes", candidate->spill_bytes),
                error);
}

bool results_add_choice(Results *results, const Job *job, GError **error) {
  json_t *macros = json_object();
  for (unsigned i = 0; i < job->space->count; i++)
    json_object_set_new(macros, job->space->parameters[i].macro,
                        report_string(space_value(job->space, job->winner->point, i)));
  double speedup = candidate_cost(job->trials->pdata[0], 0.5) / candidate_cost(job->winner, 0.5);
  return append(results,
                json_pack("{ss ss ss sb sf so}", "choice", job->target, "device", job->device,
                          "source", sources_checksum(job->sources), "estimate", job->estimated,
                          "speedup", isfinite(speedup) ? speedup : 1, "macros", macros),
                error);
}

const json_t *results_choices(const Results *results) { return results->choices; }
const char *results_path(const Results *results) { return results->path; }
