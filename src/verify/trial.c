// Runs a program with its logs pointed at a scratch folder, and reads its own verdict from what it
// printed. Many programs print FAIL and still exit with 0.
#include "verify/trial.h"

#include "base/files.h"
#include "base/process.h"
#include "base/vgpu_environment.h"
#include "base/vgpu_settings.h"

#include <string.h>

static GBytes *read_log(const char *path) {
  char *bytes = NULL;
  size_t size = 0;
  g_file_get_contents(path, &bytes, &size, NULL); // a program with nothing to log leaves no file
  return g_bytes_new_take(bytes, size);
}

Trial *trial_run(const TrialPlan *plan, GError **error) {
  g_autoptr(ScratchFolder) logs = scratch_folder_new(error);
  if (!logs) return NULL;
  g_autofree char *journal = g_build_filename(logs, "journal", NULL);
  g_autofree char *transfers = g_build_filename(logs, "transfers", NULL);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_addv(builder, (const char **)plan->environment);
  environment_add(builder, VGPU_JOURNAL_VARIABLE, "%s", journal);
  if (plan->log_transfers) environment_add(builder, VGPU_TRANSFERS_VARIABLE, "%s", transfers);
  g_auto(GStrv) environment = g_strv_builder_end(builder);

  ProcessOptions options = {.folder = plan->folder,
                            .environment = (const char *const *)environment,
                            .timeout = plan->timeout};
  g_auto(ProcessResult) result = {0};
  if (!process_run(plan->argv, &options, &result, error)) return NULL;
  Trial trial = {.status = result.status,
                 .timed_out = result.timed_out,
                 .out = g_bytes_new_take(g_steal_pointer(&result.out), result.out_size),
                 .err = g_bytes_new(result.err, strlen(result.err)),
                 .transfers = read_log(transfers),
                 .journal = read_log(journal)};
  return g_memdup2(&trial, sizeof trial);
}

static void append_bytes(GBytes **bytes, GBytes *more) {
  GByteArray *joined = g_bytes_unref_to_array(*bytes);
  g_byte_array_append(joined, g_bytes_get_data(more, NULL), g_bytes_get_size(more));
  *bytes = g_byte_array_free_to_bytes(joined);
}

void trial_append(Trial *trial, Trial *next) {
  if (!trial->status) trial->status = next->status;
  trial->timed_out |= next->timed_out;
  append_bytes(&trial->out, next->out);
  append_bytes(&trial->err, next->err);
  append_bytes(&trial->transfers, next->transfers);
  append_bytes(&trial->journal, next->journal);
  trial_free(next);
}

void trial_free(Trial *trial) {
  g_bytes_unref(trial->out);
  g_bytes_unref(trial->err);
  g_bytes_unref(trial->transfers);
  g_bytes_unref(trial->journal);
  g_free(trial);
}

#define BAD "(?:fail(?:s|ed|ures?)?|mismatch(?:es|ed)?|errors?|wrong|incorrect|bad)"
#define NOUN "(?:(?:tests?|checks?|results?|values?|elements?)\\s+)?"

// "0 tests failed" and "mismatches: 0" are passes, although they hold a word of failure.
static const char no_failures[] =
    "(?:(?<![\\w.])0|\\bno|\\bzero)\\s+" NOUN BAD "\\b|"
    "(?<!max |mean |abs |rel )\\b" BAD "(?:(?:\\s+count)?\\s*[:=]?|\\s+(?:match|test|result|value|"
    "element|pixel)e?s\\s*[:=])\\s*0(?![\\w.])";
// A share of mismatches is a measurement, and the program may go on to say that it is acceptable.
static const char share[] = "\\d\\s*\\(?%.*\\bmismatch|\\bmismatch.*\\d\\s*%";
static const char failure[] =
    "\\b(?:fail(?:ed)?|failure|mismatch(?:es|ed)?|incorrect|wrong)\\b(?!\\s+(?:rate|penalty|score))"
    "|"
    "(?:\\bnot|n't)\\s+(?:pass|match|correct|ok\\b)|(?<![\\w.])[1-9]\\d*\\s+(?:errors|failures)\\b|"
    "\\b(?:errors|failures)\\s*[:=]\\s*[1-9]\\d*(?![\\w.])";
static const char success[] =
    "(?-i:\\bPASS\\b|\\bOK\\b)|\\b(?:passed|success|correct|verified|results?\\s+match(?:es)?)\\b|"
    "(?:^|[:=]\\s*)(?:pass|ok)\\W*$";

static Claim claim_of_line(const char *line, size_t length, GRegex *const *patterns) {
  g_autofree char *rest = g_regex_replace_literal(patterns[0], line, length, 0, "", 0, NULL);
  if (!rest) return CLAIM_NONE;
  if (g_ascii_strncasecmp(rest, "usage", strlen("usage")) == 0) return CLAIM_USAGE;
  if (g_regex_match(patterns[1], rest, 0, NULL)) return CLAIM_FAIL;
  return strlen(rest) < length || g_regex_match(patterns[2], rest, 0, NULL) ? CLAIM_PASS
                                                                            : CLAIM_NONE;
}

Claim trial_claim(const Trial *trial, char **line) {
  const GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_OPTIMIZE;
  g_autoptr(GRegex) none = g_regex_new(no_failures, flags, 0, NULL);
  g_autoptr(GRegex) bad = g_regex_new(failure, flags, 0, NULL);
  g_autoptr(GRegex) good = g_regex_new(success, flags, 0, NULL);
  g_autoptr(GRegex) measured = g_regex_new(share, flags, 0, NULL);
  bool open = true; // to a later pass
  GBytes *const streams[] = {trial->out, trial->err};
  Claim strongest = CLAIM_NONE;
  *line = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
    size_t size;
    const char *text = g_bytes_get_data(streams[i], &size);
    for (size_t at = 0, length; at < size && open; at += length + 1) {
      const char *newline = memchr(text + at, '\n', size - at);
      length = newline ? (size_t)(newline - text) - at : size - at;
      Claim claim =
          claim_of_line(text + at, strnlen(text + at, length), (GRegex *[]){none, bad, good});
      if (!claim || claim < MIN(strongest, CLAIM_PASS)) continue; // the last pass sums up
      open =
          claim != CLAIM_FAIL || g_regex_match_full(measured, text + at, length, 0, 0, NULL, NULL);
      strongest = claim;
      g_free(*line);
      *line = g_strstrip(g_utf8_make_valid(text + at, MIN(length, 200)));
    }
  }
  return strongest;
}
