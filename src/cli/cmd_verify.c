// waveport verify: reads the options, verifies each path, and gives one verdict or a table of them.
#include "base/parallel.h"
#include "cli/cli.h"
#include "verify/journal.h"
#include "verify/reference.h"
#include "verify/verify.h"

#include <math.h>
#include <string.h>

static char *expected, *record_path, *output, *program, *command, *flags, *keep, *ignored, *checks;
static gboolean record, exact, any_order, no_port, no_gpu, no_copies, no_poison;
static double tolerance = NAN, timeout = 600;
static int jobs = 1;

static gboolean take_record(const char *name, const char *value, void *data, GError **error) {
  (void)name, (void)data, (void)error;
  record = true;
  g_free(record_path);
  record_path = g_strdup(value);
  return true;
}

static const GOptionEntry options[] = {
    {"expect", 0, 0, G_OPTION_ARG_FILENAME, &expected,
     "The expected output, a recording, or a folder of NAME.expected and NAME.recording files",
     "FILE"},
    {"record", 0, G_OPTION_FLAG_OPTIONAL_ARG | G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK,
     take_record, "Run the original on an NVIDIA GPU and store the results (default: beside PATH)",
     "FILE"},
    {"output", 'o', G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &output, NULL, NULL},
    {"program", 0, 0, G_OPTION_ARG_FILENAME, &program, "Which of a project's programs to run",
     "NAME"},
    {"command", 0, 0, G_OPTION_ARG_FILENAME, &command,
     "Run this in the project's folder instead, as in \"make run\"", "WORDS"},
    {"flags", 0, 0, G_OPTION_ARG_FILENAME, &flags,
     "More words for the build: nvcc's for a file, make's or CMake's for a project", "WORDS"},
    {"tolerance", 0, 0, G_OPTION_ARG_DOUBLE, &tolerance,
     "Relative tolerance for floats (default 1e-5)", "X"},
    {"exact", 0, 0, G_OPTION_ARG_NONE, &exact, "Allow no tolerance, and compare timings too", NULL},
    {"ignore", 0, 0, G_OPTION_ARG_FILENAME, &ignored, "Leave out lines of output that match",
     "REGEX"},
    {"any-order", 0, 0, G_OPTION_ARG_NONE, &any_order, "Lines of output may come in any order",
     NULL},
    {"no-copies", 0, 0, G_OPTION_ARG_NONE, &no_copies, "Do not compare copies to the host", NULL},
    {"no-port", 0, 0, G_OPTION_ARG_NONE, &no_port, "The source is HIP already", NULL},
    {"no-gpu", 0, 0, G_OPTION_ARG_NONE, &no_gpu, "Do not use an NVIDIA GPU as the reference", NULL},
    {"check", 0, 0, G_OPTION_ARG_STRING, &checks, "memory (default), race, init, sync, all or none",
     "LIST"},
    {"no-poison", 0, 0, G_OPTION_ARG_NONE, &no_poison, "Leave fresh memory zeroed", NULL},
    {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &timeout,
     "Time limit for each PATH (default 600, 0 for none)", "SECONDS"},
    {"jobs", 0, 0, G_OPTION_ARG_INT, &jobs, "Verify this many PATHs at once (default 1)", "N"},
    {"keep", 0, 0, G_OPTION_ARG_FILENAME, &keep,
     "Work in this new folder, and leave the port there", "DIR"},
    G_OPTION_ENTRY_NULL};

typedef struct {
  const char *path;
  Report *report;
  Verdict verdict;
  GError *error;
  double seconds;
} Outcome;

typedef struct {
  VerifyOptions options;
  Outcome *outcomes;
} Batch;

static char *expected_in_folder(const char *path) {
  g_autofree char *whole = g_canonicalize_filename(path, NULL), *name = g_path_get_basename(whole);
  if (!g_file_test(path, G_FILE_TEST_IS_DIR) && strrchr(name, '.')) *strrchr(name, '.') = '\0';
  g_autofree char *recording = g_strdup_printf("%s/%s.recording", expected, name);
  if (g_file_test(recording, G_FILE_TEST_EXISTS)) return g_steal_pointer(&recording);
  return g_strdup_printf("%s/%s.expected", expected, name);
}

static void verify_one(unsigned index, void *context) {
  const Batch *batch = context;
  Outcome *outcome = &batch->outcomes[index];
  VerifyOptions own = batch->options;
  bool in_folder = expected && g_file_test(expected, G_FILE_TEST_IS_DIR);
  g_autofree char *reference = in_folder ? expected_in_folder(outcome->path) : g_strdup(expected);
  g_autofree char *recording =
      record_path ? g_strdup(record_path) : verify_recording_path(outcome->path);
  own.expected = reference;
  outcome->report = report_new("verify");
  gint64 start = g_get_monotonic_time();
  if (record)
    verify_record(outcome->path, recording, &own, outcome->report, &outcome->verdict,
                  &outcome->error);
  else
    verify_path(outcome->path, &own, outcome->report, &outcome->verdict, &outcome->error);
  outcome->seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
}

static int finish_one(const Invocation *invocation, const Outcome *outcome) {
  if (outcome->error) return cli_fail(outcome->error);
  const Verdict *verdict = &outcome->verdict;
  Report *report = outcome->report;
  report_fact(report, "verdict", json_string(verdict_name(verdict->kind)));
  report_fact(report, "evidence", report_string(verdict->evidence));
  report_say(report, "%s: %s. %s", outcome->path, verdict_name(verdict->kind), verdict->evidence);
  if (verdict->kind < VERDICT_MISMATCH && report_count(report, SEVERITY_ERROR))
    report_say(report, "The port has errors all the same, which this run did not show.");
  return cli_finish(invocation, report);
}

// Projects that share a header each report what is wrong with it.
static void drop_repeats(Report *report, GHashTable *seen) {
  for (unsigned i = 0; i < report->findings->len;) {
    const Finding *finding = report->findings->pdata[i];
    char *key =
        g_strdup_printf("%s:%u:%s", finding->place.file, finding->place.line, finding->message);
    if (g_hash_table_add(seen, key))
      i++;
    else
      g_ptr_array_remove_index(report->findings, i);
  }
}

static int finish_many(const Invocation *invocation, const Outcome *outcomes, unsigned count) {
  g_autoptr(Report) report = report_new("verify");
  Section *table =
      report_table(report, "results", "Results", "Path,Verdict,Errors,Seconds,Evidence");
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  unsigned totals[VERDICT_NO_BUILD + 1] = {0}, untried = 0;
  for (const Outcome *outcome = outcomes; outcome < outcomes + count; outcome++) {
    if (outcome->error)
      report_add(outcome->report, SEVERITY_ERROR, "not-tried", (Place){.file = outcome->path}, "%s",
                 outcome->error->message);
    *(outcome->error ? &untried : &totals[outcome->verdict.kind]) += 1;
    report_row(table, "ssifs", outcome->path,
               outcome->error ? "not tried" : verdict_name(outcome->verdict.kind),
               report_count(outcome->report, SEVERITY_ERROR), outcome->seconds,
               outcome->error ? outcome->error->message : outcome->verdict.evidence);
    drop_repeats(outcome->report, seen);
    report_take_findings(report, outcome->report);
  }
  g_autoptr(GString) summary = g_string_new(NULL);
  for (VerdictKind kind = 0; kind <= VERDICT_NO_BUILD; kind++)
    if (totals[kind]) g_string_append_printf(summary, ", %u %s", totals[kind], verdict_name(kind));
  if (untried) g_string_append_printf(summary, ", %u not tried", untried);
  report_say(report, "Of %u:%s.", count, summary->str + 1);
  report->brief = report->hide_notes = true;
  int status = cli_finish(invocation, report);
  return untried ? EXIT_USAGE : status;
}

// In `--record PATH`, the parser takes the path for the option's value.
static GPtrArray *collect_paths(const Invocation *invocation) {
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  if (record_path && (!invocation->operand_count || (g_file_test(record_path, G_FILE_TEST_EXISTS) &&
                                                     !reference_is_recording(record_path))))
    g_ptr_array_add(paths, g_steal_pointer(&record_path));
  if (!record_path) record_path = output;
  for (char **operand = invocation->operands; *operand; operand++)
    g_ptr_array_add(paths, g_strdup(*operand));
  return paths;
}

static bool check_options(unsigned count, GError **error) {
  if (!count) return fail(error, "name a CUDA file or a project's folder");
  if (record && expected)
    return fail(error, "--record makes a reference and --expect reads one: give one of them");
  if (output && !record)
    return fail(error, "-o names the file for --record. To keep the port, use --keep");
  if (program && command) return fail(error, "give --program or --command, not both");
  if (count > 1 && (keep || record_path))
    return fail(error, "--keep and --record=FILE take a single PATH");
  if (tolerance < 0 || tolerance >= 1)
    return fail(error, "--tolerance takes a number from 0 to below 1");
  if (!(timeout >= 0 && timeout < 1e9)) return fail(error, "--timeout takes a number of seconds");
  return jobs >= 1 || fail(error, "--jobs takes a number from 1 up");
}

static MatchRules match_rules(const GRegex *pattern) {
  MatchRules rules = {.tolerance = TOLERANCE_DEFAULT,
                      .skip_timings = !exact,
                      .any_order = any_order,
                      .ignored = pattern};
  double scale = exact ? 0 : isnan(tolerance) ? 1 : tolerance / rules.tolerance.relative;
  rules.tolerance = (Tolerance){rules.tolerance.relative * scale, rules.tolerance.absolute * scale};
  return rules;
}

static int run(const Invocation *invocation) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) paths = collect_paths(invocation);
  g_autoptr(GRegex) pattern = NULL;
  g_auto(GStrv) command_words = NULL, flag_words = NULL;
  unsigned check_flags;
  if (!check_options(paths->len, &error) ||
      !journal_parse_checks(checks ? checks : "memory", &check_flags, &error) ||
      (command && !g_shell_parse_argv(command, NULL, &command_words, &error)) ||
      !cli_split(flags, &flag_words, &error) ||
      (ignored && !(pattern = g_regex_new(ignored, G_REGEX_RAW, 0, &error))))
    return cli_fail(error);

  g_autofree Outcome *outcomes = g_new0(Outcome, paths->len);
  for (unsigned i = 0; i < paths->len; i++) outcomes[i].path = paths->pdata[i];
  Batch batch = {.outcomes = outcomes,
                 .options = {.program = program,
                             .command = (const char *const *)command_words,
                             .arguments = (const char *const *)invocation->rest,
                             .flags = (const char *const *)flag_words,
                             .keep = keep,
                             .rules = match_rules(pattern),
                             .show_changes = invocation->format == FORMAT_HTML && paths->len == 1,
                             .skip_port = no_port,
                             .skip_gpu = no_gpu,
                             .skip_copies = no_copies,
                             .skip_poison = no_poison,
                             .checks = check_flags,
                             .timeout = timeout}};
  parallel_for(paths->len, jobs, paths->len > 1 ? "verifying" : NULL, verify_one, &batch);
  int status = paths->len > 1 ? finish_many(invocation, outcomes, paths->len)
                              : finish_one(invocation, outcomes);
  for (unsigned i = 0; i < paths->len; i++) {
    report_free(outcomes[i].report);
    g_free(outcomes[i].verdict.evidence);
    g_clear_error(&outcomes[i].error);
  }
  return status;
}

const Command cmd_verify = {
    .name = "verify",
    .order = 50,
    .usage = "PATH... [-- ARGUMENT...]",
    .summary = "Port, build, run on the virtual GPU, and compare with CUDA's results",
    .examples = "Examples:\n"
                "  waveport verify scan.cu --expect scan.expected\n"
                "  waveport verify --record project/ -- 1000    once, on an NVIDIA GPU\n"
                "  waveport verify project/                     anywhere, against that recording\n"
                "  waveport verify --timeout 60 samples/*/\n",
    .options = options,
    .run = run,
};
