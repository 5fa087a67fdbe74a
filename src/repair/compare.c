// Building and running are verify's. On a real GPU, tune's probe is linked in to time the kernels.
#include "repair/compare.h"

#include "base/embedded.h"
#include "base/vgpu_environment.h"
#include "verify/job.h"

enum { TIMED_RUNS = 3, FIXED_PATIENCE = 4 };
// A last printed digit may turn when the rounding changes. Times within 3% count as the same.
static const double rounding_tolerance = 2e-4, timing_noise = 1.03;

typedef struct {
  Trial *trial;
  GBytes *repeated;    // The output of a second run, or NULL.
  double nanoseconds;  // In kernels, or 0 if it was not timed.
  const char *failure; // Why there is no trial.
} Run;

struct Comparison {
  const char *path;
  const RepairOptions *options;
  bool has_gpu, has_run, is_inexact;
  NvidiaGpu gpu;
  ScratchFolder *scratch;
  Run original;
  double best_nanoseconds;
};

Comparison *comparison_new(const char *path, const RepairOptions *options, Dialect dialect) {
  Comparison *comparison = g_new(Comparison, 1);
  *comparison = (Comparison){.path = path, .options = options};
  comparison->has_gpu =
      !options->skip_runs && dialect == DIALECT_CUDA && nvidia_find_gpu(&comparison->gpu, NULL);
  return comparison;
}

static void run_clear(Run *run) {
  g_clear_pointer(&run->trial, trial_free);
  g_clear_pointer(&run->repeated, g_bytes_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

void comparison_free(Comparison *comparison) {
  run_clear(&comparison->original);
  if (comparison->scratch) scratch_folder_free(comparison->scratch);
  g_free(comparison);
}

static void add_probe(Comparison *comparison, GStrvBuilder *flags) {
  static const char *const calls[] = {"cudaLaunchKernel", "__cudaLaunchKernel", "cudaGraphLaunch",
                                      "cudaDeviceReset"};
  if (!comparison->scratch && !(comparison->scratch = scratch_folder_new(NULL))) return;
  const char *path = text_format("%s/probe.c", comparison->scratch);
  g_autofree char *text = g_strconcat("#define PREFIX cuda\n#define FLUSH_BYTES 0\n",
                                      embedded_file("data/tune/probe.c"), NULL);
  if (!file_write(path, text, -1, 0600, NULL)) return;
  g_strv_builder_add(flags, path);
  for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
    g_strv_builder_add_many(flags, "-Xlinker", text_format("--wrap=%s", calls[i]), NULL);
}

static double probed_time(const Trial *trial) {
  static const char mark[] = "waveport probe: time: ";
  size_t size;
  const char *text = g_bytes_get_data(trial->err, &size),
             *found = size ? memmem(text, size, mark, strlen(mark)) : NULL;
  return found ? g_ascii_strtod(found + strlen(mark), NULL) : 0;
}

static bool run_built(const Comparison *comparison, Job *job, const Build *build, unsigned times,
                      Run *run, GError **error) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  const char *root = build->toolchain->root, *others = g_getenv("LD_LIBRARY_PATH");
  if (comparison->has_gpu)
    environment_add(builder, "LD_LIBRARY_PATH", "%s/lib64:%s/lib%s%s", root, root,
                    others ? ":" : "", others ? others : "");
  else if (!vgpu_environment(builder, error))
    return false;
  g_auto(GStrv) environment = g_strv_builder_end(builder);
  for (unsigned i = 0; i < times; i++) {
    g_autoptr(Trial) trial = job_run(job, build, NULL, comparison->options->arguments,
                                     (const char *const *)environment, false, error);
    if (!trial) return false;
    if (trial->timed_out)
      return run->trial || fail(error, "it runs for more than %g s", job->options->timeout);
    double time = probed_time(trial);
    if (i == 0 || time < run->nanoseconds) run->nanoseconds = time;
    if (i == 1) run->repeated = g_bytes_ref(trial->out);
    if (i == 0) run->trial = g_steal_pointer(&trial);
  }
  return true;
}

// `patience` multiplies the time limit.
static Run run_version(Comparison *comparison, const char *path, const char *const *given_flags,
                       unsigned patience) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  if (given_flags) g_strv_builder_addv(builder, (const char **)given_flags);
  if (comparison->has_gpu && !g_file_test(path, G_FILE_TEST_IS_DIR)) add_probe(comparison, builder);
  g_auto(GStrv) flags = g_strv_builder_end(builder);
  VerifyOptions options = {.arguments = comparison->options->arguments,
                           .flags = (const char *const *)flags,
                           .timeout = comparison->options->timeout * patience};
  g_autoptr(GError) error = NULL;
  g_autoptr(Stage) stage = stage_new(path, options.flags, NULL, &error);
  g_autoptr(Report) report = report_new("verify");
  Verdict verdict = {0};
  Job job = {&options, stage, report, &verdict,
             g_get_monotonic_time() + (gint64)(options.timeout * G_USEC_PER_SEC)};
  g_auto(Build) build = {0};
  Run run = {0};
  if (stage &&
      job_build(&job, comparison->has_gpu ? VENDOR_NVIDIA : VENDOR_AMD,
                comparison->has_gpu ? comparison->gpu.arch : "gfx942", &build, &error) &&
      build.programs)
    run_built(comparison, &job, &build, comparison->has_gpu ? TIMED_RUNS : 1, &run, &error);
  if (!run.trial)
    run.failure = error ? g_intern_string(error->message) : "it does not build as a program";
  g_free(verdict.evidence);
  return run;
}

static bool outputs_match(const Comparison *comparison, const Run *run, bool is_exact,
                          const char **evidence) {
  // The virtual GPU's threads, like a real GPU's, add floating-point atomics in any order.
  MatchRules rules = {TOLERANCE_DEFAULT, .skip_timings = true};
  if (!is_exact) rules.tolerance.relative = rounding_tolerance;
  g_auto(OutputMatch) match = {0};
  output_match(comparison->original.trial->out, comparison->original.repeated, run->trial->out,
               &rules, &match);
  if (!match.matches)
    *evidence = text_format("it prints \"%.60s\" where the original prints \"%.60s\"",
                            match.actual_line ? match.actual_line : "",
                            match.expected_line ? match.expected_line : "");
  return match.matches;
}

bool comparison_accepts(Comparison *comparison, const char *path, const char *const *flags,
                        bool is_exact, const char **evidence) {
  const RepairOptions *options = comparison->options;
  Run *original = &comparison->original;
  const char *device = comparison->has_gpu ? comparison->gpu.name : "virtual GPU";
  *evidence = "compiled, and not run";
  if (options->skip_runs) return true;
  if (!comparison->has_run) {
    *original = run_version(comparison, comparison->path, options->review->flags, 1);
    comparison->best_nanoseconds = original->nanoseconds;
    comparison->has_run = true;
  }
  if (!original->trial || original->trial->status != 0) {
    *evidence =
        text_format("compiled, and not compared on the %s: of the original, %s", device,
                    original->trial ? text_format("the exit status is %d", original->trial->status)
                                    : original->failure);
    return true;
  }
  // The original finished in time, so a version that takes much longer hangs.
  g_auto(Run) run = run_version(comparison, path, flags, FIXED_PATIENCE);
  if (!run.trial || run.trial->status != 0) {
    *evidence = run.trial ? text_format("it exits with %d on the %s", run.trial->status, device)
                          : run.failure;
    return false;
  }
  is_exact &= !comparison->is_inexact;
  if (!outputs_match(comparison, &run, is_exact, evidence) && !original->repeated) {
    g_auto(Run) again = run_version(comparison, comparison->path, options->review->flags, 1);
    if (again.trial) original->repeated = g_bytes_ref(again.trial->out);
  }
  if (!outputs_match(comparison, &run, is_exact, evidence)) return false;
  double speed_up = run.nanoseconds > 0 ? comparison->best_nanoseconds / run.nanoseconds : 0;
  *evidence = text_format(
      "same %s on the %s%s",
      g_bytes_get_size(run.trial->out) ? "output" : "exit status, with no output,", device,
      speed_up > 0 ? text_format(", and kernels %.2f times as fast", speed_up) : "");
  if (speed_up > 0 && speed_up * timing_noise < 1) return false;
  comparison->best_nanoseconds = run.nanoseconds;
  comparison->is_inexact |= !is_exact;
  return true;
}
