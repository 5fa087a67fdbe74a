// Tunes a whole program. Each candidate is built and run as a process of its own, and must print
// what the original prints. A probe that is linked into it (data/tune/probe.c) times its kernels.
#include "tune/job.h"

#include "base/embedded.h"
#include "base/output_match.h"

#include <string.h>

typedef struct {
  char *probe; // The object file, or NULL where the user's command builds.
  GRegex *ignored, *time;
  GBytes *expected, *repeated;

} State;

static const double default_tolerance = 1e-4, first_timeout = 3600;

static const char *const launch_calls[][8] = {
    [VENDOR_NVIDIA] = {"cudaLaunchKernel", "cudaLaunchKernel_ptsz", "__cudaLaunchKernel",
                       "__cudaLaunchKernel_ptsz", "cudaLaunchCooperativeKernel",
                       "cudaLaunchKernelExC", "cudaGraphLaunch", "cudaDeviceReset"},
    [VENDOR_AMD] = {"hipLaunchKernel", "hipLaunchCooperativeKernel", "hipLaunchKernelExC",
                    "hipGraphLaunch", "hipDeviceReset"},
};

static bool build_probe(Job *job, GError **error) {
  State *state = job->state;
  bool amd = job->vendor == VENDOR_AMD;
  // Twice the largest last-level cache of each vendor.
  unsigned flush_megabytes = job->estimated || job->spec->warm_cache ? 0 : amd ? 512 : 256;
  g_autofree char *source = g_build_filename(job->folder, "probe.c", NULL);
  g_autofree char *flush = g_strdup_printf("-DFLUSH_BYTES=%u", flush_megabytes << 20);
  state->probe = g_build_filename(job->folder, "probe.o", NULL);
  const char *argv[] = {"cc",         "-O1", "-fPIC", amd ? "-DPREFIX=hip" : "-DPREFIX=cuda",
                        flush,        "-c",  source,  "-o",
                        state->probe, NULL};
  g_auto(ProcessResult) result = {0};
  return file_write(source, embedded_file("data/tune/probe.c"), -1, 0600, error) &&
         process_run(argv, NULL, &result, error) &&
         (!result.status || fail(error, "cannot build the timing probe: %s", result.err));
}

static char *build_with_compiler(Job *job, Candidate *candidate) {
  GPtrArray *arguments = g_ptr_array_new_with_free_func(g_free);
  g_ptr_array_add(arguments, g_strdup("-O3"));
  sources_add_files(job->sources, arguments);
  g_ptr_array_add(arguments, g_strdup(((State *)job->state)->probe));
  sources_add_flags(job->sources, arguments);
  compile_add_defines(job, candidate->point, arguments);
  for (size_t i = 0; i < G_N_ELEMENTS(*launch_calls) && launch_calls[job->vendor][i]; i++) {
    g_ptr_array_add(arguments, g_strdup("-Xlinker"));
    g_ptr_array_add(arguments, g_strconcat("--wrap=", launch_calls[job->vendor][i], NULL));
  }
  return compile_run(job, candidate, arguments);
}

// {defines} alone becomes several words. Within a word, as in CFLAGS={defines}, it stays one.
static char *build_with_command(Job *job, Candidate *candidate) {
  g_autoptr(GPtrArray) defines = g_ptr_array_new_with_free_func(g_free);
  compile_add_defines(job, candidate->point, defines);
  g_ptr_array_add(defines, NULL);
  g_autofree char *joined = g_strjoinv(" ", (char **)defines->pdata);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  for (unsigned i = 0; i < job->spec->build->len; i++) {
    g_autoptr(GString) word = g_string_new(job->spec->build->pdata[i]);
    bool alone = g_str_equal(word->str, "{defines}");
    g_string_replace(word, "{defines}", joined, 0);
    g_string_replace(word, "{output}", candidate->code, 0);
    g_strv_builder_addv(builder,
                        alone ? (const char **)defines->pdata : (const char *[]){word->str, NULL});
  }
  g_auto(GStrv) argv = g_strv_builder_end(builder);
  g_autoptr(GError) error = NULL;
  g_auto(ProcessResult) result = {0};
  if (!process_run((const char *const *)argv, &(ProcessOptions){.merge_output = true}, &result,
                   &error))
    candidate_fail(candidate, CANDIDATE_UNBUILT, "%s", error->message);
  else if (result.status)
    compile_explain(job, candidate, result.out);
  else if (!g_file_test(candidate->code, G_FILE_TEST_IS_EXECUTABLE))
    candidate_fail(candidate, CANDIDATE_UNBUILT, "the command made no program at {output}");
  return result.out ? g_steal_pointer(&result.out) : g_strdup("");
}

static void build(Job *job, Candidate *candidate) {
  candidate->code = compile_path(job, candidate->point);
  g_autofree char *log =
      (job->spec->build->len ? build_with_command : build_with_compiler)(job, candidate);
  if (!candidate->status) compile_read_resources(job, candidate, log);
}

// The text after the last `mark`, to the end of its line, or NULL.
static char *text_after(const char *text, const char *mark) {
  const char *found = g_strrstr(text, mark);
  return found ? g_strndup(found + strlen(mark), strcspn(found + strlen(mark), "\n")) : NULL;
}

// Behind a launcher the limit is kept on the far side, where no queue's wait counts against it.
static bool execute(const Job *job, Candidate *candidate, double timeout, ProcessResult *result,
                    GError **error) {
  enum { TIMEOUT_STATUS = 124 };
  const GPtrArray *launcher = job->spec->launcher, *rest = job->spec->program_arguments;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_autofree char *limit = g_strdup_printf("%.1f", timeout);
  for (unsigned i = 0; i < launcher->len; i++) g_strv_builder_add(builder, launcher->pdata[i]);
  if (launcher->len) g_strv_builder_add_many(builder, "timeout", "--kill-after=5", limit, NULL);
  g_strv_builder_add(builder, candidate->code);
  for (unsigned i = 0; i < rest->len; i++) g_strv_builder_add(builder, rest->pdata[i]);
  g_auto(GStrv) argv = g_strv_builder_end(builder);
  ProcessOptions options = {.environment = (const char *const *)job->environment,
                            .timeout = launcher->len ? 0 : timeout};
  if (job->estimated) estimate_reset(job);
  if (!process_run((const char *const *)argv, &options, result, error)) return false;

  g_autofree char *refusal = text_after(result->err, "waveport probe: launch: ");
  g_autofree char *fault = text_after(result->err, "waveport probe: fault: ");
  g_autofree char *complaint = result->status ? log_complaint(result->err) : NULL;
  if (result->timed_out || (launcher->len && result->status == TIMEOUT_STATUS))
    candidate_fail(candidate, CANDIDATE_HUNG, "it ran past the time limit of %s s", limit);
  else if (result->status && complaint_is_hang(complaint))
    candidate_fail(candidate, CANDIDATE_HUNG, "%s", complaint);
  else if (fault)
    candidate_fail(candidate, CANDIDATE_CRASHED, "%s", fault);
  else if (refusal)
    candidate_fail(candidate, CANDIDATE_PRUNED, "a launch failed: %s", refusal);
  else if (result->status)
    candidate_fail(candidate, CANDIDATE_CRASHED, "it ended with status %d%s%s", result->status,
                   *complaint ? ": " : "", complaint);
  return true;
}

static MatchRules rules_of(const Job *job) {
  MatchRules rules = {TOLERANCE_DEFAULT, .skip_timings = true,
                      .ignored = ((State *)job->state)->ignored};
  rules.tolerance.relative = isnan(job->spec->tolerance) ? default_tolerance : job->spec->tolerance;
  return rules;
}

static void check_output(Job *job, Candidate *candidate, const ProcessResult *result) {
  const State *state = job->state;
  // A program may print its own parameters.
  const char *echoes[2 * SPACE_MOST_PARAMETERS + 1] = {0};
  for (unsigned i = 0; i < job->space->count; i++) {
    echoes[2 * i] = space_value(job->space, job->space->original, i);
    echoes[2 * i + 1] = space_value(job->space, candidate->point, i);
  }
  MatchRules rules = rules_of(job);
  rules.excused = echoes;
  g_autoptr(GBytes) output = g_bytes_new_static(result->out, result->out_size);
  g_auto(OutputMatch) match = {0};
  output_match(state->expected, state->repeated, output, &rules, &match);

  candidate->error = fmax(candidate->error, match.largest_error);
  if (!match.matches)
    candidate_fail(candidate, CANDIDATE_WRONG, "line %u is '%s', not '%s'", match.line,
                   match.actual_line ? match.actual_line : "",
                   match.expected_line ? match.expected_line : "");
}

static void read_time(const Job *job, Candidate *candidate, const ProcessResult *result) {
  const State *state = job->state;
  g_autoptr(GMatchInfo) match = NULL;
  g_autofree char *both = g_strconcat(result->out, result->err, NULL), *figure = NULL;
  if (!state->time) figure = text_after(result->err, "waveport probe: time: ");
  if (state->time && g_regex_match(state->time, both, 0, &match))
    figure = g_match_info_fetch(match, 1);
  double seconds = figure ? g_ascii_strtod(figure, NULL) / (state->time ? 1e3 : 1e9) : 0;
  if (!state->time && !state->probe) seconds = result->seconds;
  if (seconds > 0)
    candidate_add_sample(candidate, seconds);
  else
    candidate_fail(candidate, CANDIDATE_WRONG, "%s",
                   state->time ? "it prints no time that --time matches" : "it launches no kernel");
}

static bool run(Job *job, Candidate *candidate, RunPlan plan, GError **error) {
  for (unsigned i = 0; i < (job->estimated ? 1 : plan.samples) && !candidate->status; i++) {
    g_auto(ProcessResult) result = {0};
    if (!execute(job, candidate, plan.timeout, &result, error)) return false;
    if (!candidate->status) check_output(job, candidate, &result);
    if (!candidate->status && job->estimated) estimate_cost(job, candidate, result.err);
    if (!candidate->status && !job->estimated) read_time(job, candidate, &result);
    if (!candidate->status && !job->estimated && plan.cutoff &&
        candidate_cost(candidate, 0) > plan.cutoff)
      candidate->status = CANDIDATE_SLOW;
  }
  return true;
}

static bool compile_pattern(const char *pattern, GRegex **regex, GError **error) {
  return !pattern || (*regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, error));
}

static bool record_output(Job *job, Candidate *original, GBytes **output, GError **error) {
  g_auto(ProcessResult) result = {0};
  if (original->status) return true;
  if (!execute(job, original, job->spec->timeout ? job->spec->timeout : first_timeout, &result,
               error))
    return false;
  *output = g_bytes_new(result.out, result.out_size);
  return true;
}

// The original runs twice, which warms the machine up and shows which of its output varies.
static bool open_program(Job *job, Candidate *original, GError **error) {
  const TuneSpec *spec = job->spec;
  State *state = job->state = g_new0(State, 1);
  g_clear_pointer(&job->runner, worker_stop);
  g_autoptr(GMappedFile) expected = NULL;
  if (!compile_pattern(spec->ignore, &state->ignored, error) ||
      !compile_pattern(spec->time, &state->time, error) ||
      (spec->expect && !(expected = g_mapped_file_new(spec->expect, false, error))) ||
      (!spec->build->len && !build_probe(job, error)))
    return false;
  build(job, original);
  if (expected) state->expected = g_mapped_file_get_bytes(expected);
  return expected || (record_output(job, original, &state->expected, error) &&
                      record_output(job, original, &state->repeated, error));
}

static bool would_pass(const Job *job, GBytes *repeated, GBytes *output) {
  MatchRules rules = rules_of(job);
  g_auto(OutputMatch) match = {0};
  output_match(((State *)job->state)->expected, repeated, output, &rules, &match);
  return match.matches;
}

// Whether the output would still pass with every digit in it changed.
static bool has_no_figures(const Job *job) {
  const State *state = job->state;
  size_t size;
  const char *text = g_bytes_get_data(state->expected, &size);
  char *changed = g_memdup2(text, size);
  for (size_t i = 0; i < size; i++)
    if (g_ascii_isdigit(text[i])) changed[i] = '0' + (text[i] - '0' + 5) % 10;
  g_autoptr(GBytes) output = g_bytes_new_take(changed, size);
  return would_pass(job, state->repeated, output);
}

static void warn_of_weak_check(const Job *job, Report *report) {
  const State *state = job->state;
  const char *gap = NULL;
  if (state->repeated && !would_pass(job, NULL, state->repeated))
    gap = "some output differs between two runs of the original, and was not checked";
  if (has_no_figures(job))
    gap = "the program prints no results, so only its own verdict and exit status were checked. "
          "Make sure that no parameter changes the problem's size";
  if (gap)
    report_add(report, SEVERITY_WARNING, "weak-check",
               (Place){.file = job->spec->sources->pdata[0]}, "%s", gap)
        ->fix = g_strdup(
        "Print a repeatable checksum of the results, or tune the kernel alone with --kernel.");
}

static void describe(const Job *job, Section *setup, Report *report) {
  const TuneSpec *spec = job->spec;
  g_autofree char *check = g_strdup_printf("exit status, and output against %s within %g",
                                           spec->expect ? spec->expect : "the original's",
                                           rules_of(job).tolerance.relative);
  report_row(setup, "ss", "compiler",
             spec->build->len ? spec->build->pdata[0] : job->toolchain->compiler);
  report_row(setup, "ss", "check", check);
  if (!job->estimated)
    report_row(setup, "ss", "timing",
               spec->time         ? "the time that the program prints"
               : spec->build->len ? "the whole process, by the clock"
               : spec->warm_cache
                   ? "events around every launch, summed"
                   : "events around every launch, summed; cold cache at each kernel's first");
  warn_of_weak_check(job, report);
}

static void close_program(Job *job) {
  State *state = job->state;
  g_clear_pointer(&state->ignored, g_regex_unref);
  g_clear_pointer(&state->time, g_regex_unref);
  g_bytes_unref(state->expected);
  g_bytes_unref(state->repeated);
  g_free(state->probe);
  g_free(state);
}

const Mode program_mode = {.samples = 2,
                           .final_samples = 2,
                           .least_timeout = 10,
                           .open = open_program,
                           .build = build,
                           .run = run,
                           .describe = describe,
                           .close = close_program};
