// The order of the work: stage the sources, find a reference, port and build, run, judge.
#include "verify/job.h"

#include "base/vgpu_environment.h"
#include "base/vgpu_settings.h"
#include "verify/transfers.h"

#include <string.h>

const char *verdict_name(VerdictKind kind) {
  static const char *const names[] = {
      [VERDICT_MATCHED] = "matched",   [VERDICT_PASSED] = "passed",
      [VERDICT_RAN] = "ran",           [VERDICT_RECORDED] = "recorded",
      [VERDICT_MISMATCH] = "mismatch", [VERDICT_FAILED] = "failed",
      [VERDICT_FAULT] = "fault",       [VERDICT_TIMEOUT] = "timed out",
      [VERDICT_NO_BUILD] = "not built"};
  return names[kind];
}

char *verify_recording_path(const char *path) {
  if (g_file_test(path, G_FILE_TEST_IS_DIR))
    return g_build_filename(path, "waveport.recording", NULL);
  const char *dot = strrchr(path, '.');
  int stem = dot && !strchr(dot, '/') ? dot - path : (int)strlen(path);
  return g_strdup_printf("%.*s.recording", stem, path);
}

static Job start_job(Stage *stage, const VerifyOptions *options, Report *report, Verdict *verdict) {
  *verdict = (Verdict){0};
  gint64 deadline = g_get_monotonic_time() + (gint64)(options->timeout * G_USEC_PER_SEC);
  return (Job){options, stage, report, verdict, options->timeout > 0 ? deadline : 0};
}

static bool suits_arguments(const Reference *reference, const char *const *arguments) {
  return !reference->arguments || !*arguments ||
         g_strv_equal(arguments, (const char *const *)reference->arguments);
}

// A recording that was only found is passed over if it is of other arguments.
static bool read_reference(Job *job, const char *path, bool named, Reference **reference,
                           GError **error) {
  g_autoptr(Reference) found = reference_read(path, error);
  if (!found) return false;
  if (!suits_arguments(found, job->options->arguments)) {
    g_autofree char *recorded = g_strjoinv(" ", found->arguments);
    if (named) return fail(error, "%s was recorded with other arguments: \"%s\"", path, recorded);
    report_add(job->report, SEVERITY_WARNING, "other-recording", job_place(job),
               "%s is not used, because it was recorded with other arguments: \"%s\"", path,
               recorded);
    return true;
  }
  if (found->digest && !g_str_equal(found->digest, job->stage->survey.digest))
    report_add(job->report, SEVERITY_NOTE, "older-recording", job_place(job),
               "the sources have changed since %s was recorded", path);
  *reference = g_steal_pointer(&found);
  return true;
}

static bool find_reference(Job *job, Reference **reference, GError **error) {
  const VerifyOptions *options = job->options;
  if (options->expected) return read_reference(job, options->expected, true, reference, error);
  g_autofree char *recording = verify_recording_path(job->stage->given);
  if (reference_is_recording(recording) && !read_reference(job, recording, false, reference, error))
    return false;
  NvidiaGpu gpu;
  if (*reference || options->skip_gpu || options->skip_port || job->stage->survey.is_hip ||
      !nvidia_find_gpu(&gpu, NULL))
    return true;
  g_autoptr(GError) missing = NULL;
  g_autoptr(Toolchain) cuda = toolchain_find(VENDOR_NVIDIA, &missing);
  if (cuda) return nvidia_record(job, &gpu, reference, error);
  report_add(job->report, SEVERITY_WARNING, "no-reference", job_place(job),
             "the %s is not used: %s", gpu.name, missing->message);
  return true;
}

static GStrv port_environment(const Build *build, const Reference *reference,
                              const VerifyOptions *options, GError **error) {
  g_autoptr(GStrvBuilder) environment = g_strv_builder_new();
  if (!vgpu_environment(environment, error)) return NULL;
  environment_add(environment, "ROCM_PATH", "%s", build->toolchain->root);
  // For a command that runs make, which must find the port built and not build it for CUDA.
  environment_add(environment, "HIP", "1");
  environment_add(environment, VGPU_CHECKS_VARIABLE, "%u", options->checks);
  if (options->skip_poison) environment_add(environment, VGPU_POISON_VARIABLE, "0");
  if (reference && reference->device_count > 0)
    environment_add(environment, VGPU_DEVICES_VARIABLE, "%d",
                    MIN(reference->device_count, VGPU_DEVICE_LIMIT));
  return g_strv_builder_end(environment);
}

// Expected text is one program's. Of several, the one that follows it furthest is taken to be
// meant.
static Trial *run_likeliest(Job *job, const Build *build, const Reference *reference,
                            const char *const *environment, GError **error) {
  g_autoptr(Trial) best = NULL;
  unsigned best_score = 0;
  const char *chosen = NULL;
  for (char **program = build->programs; *program && best_score != G_MAXUINT; program++) {
    g_autoptr(Trial) trial =
        job_run(job, build, *program, job->options->arguments, environment, false, error);
    if (!trial) return NULL;
    g_auto(OutputMatch) match = {0};
    output_match(reference->out, NULL, trial->out, &job->options->rules, &match);
    unsigned score = match.matches ? G_MAXUINT : match.lines + 1;
    if (score <= best_score) continue;
    g_clear_pointer(&best, trial_free);
    best = g_steal_pointer(&trial), best_score = score, chosen = *program;
  }
  if (chosen && build->programs[1])
    report_add(job->report, SEVERITY_NOTE, "program", job_place(job),
               "of the programs that the build made, %s was compared: --program names another",
               strrchr(chosen, '/') + 1);
  return g_steal_pointer(&best);
}

Trial *job_run_port(Job *job, const Build *build, const Reference *reference, GError **error) {
  g_auto(GStrv) entries = port_environment(build, reference, job->options, error);
  if (!entries) return NULL;
  const char *const *environment = (const char *const *)entries;
  if (!reference || (!reference->transfers && job->options->command))
    return job_run(job, build, NULL, job->options->arguments, environment, false, error);
  if (!reference->transfers) return run_likeliest(job, build, reference, environment, error);
  return job_run(job, build, NULL, (const char *const *)reference->arguments, environment, true,
                 error);
}

// A name or PTX instruction with no equivalent stops the compiler wherever it is used. So if the
// port built and ran, it is in code that this configuration leaves out.
static void excuse_unused_names(const Job *job) {
  for (unsigned i = 0; job->verdict->kind < VERDICT_MISMATCH && i < job->report->findings->len;
       i++) {
    Finding *finding = job->report->findings->pdata[i];
    bool stops_compiler = g_str_equal(finding->rule, "no-equivalent") ||
                          g_str_equal(finding->rule, "unsupported-ptx");
    if (finding->severity != SEVERITY_ERROR || !stops_compiler) continue;
    g_autofree char *message = finding->message;
    finding->message = g_strconcat(message, ", but this build does not use it", NULL);
    finding->severity = SEVERITY_WARNING;
  }
}

bool verify_path(const char *path, const VerifyOptions *options, Report *report, Verdict *verdict,
                 GError **error) {
  g_autoptr(Stage) stage = stage_new(path, options->flags, options->keep, error);
  Job job = start_job(stage, options, report, verdict);
  g_autoptr(Reference) reference = NULL;
  if (!stage || !find_reference(&job, &reference, error)) return false;
  if (verdict->evidence) return true;
  g_auto(Build) build = {0};
  if (!job_build(&job, VENDOR_AMD, "gfx942", &build, error)) return false;
  if (!build.programs) return true;
  g_autoptr(Trial) trial = job_run_port(&job, &build, reference, error);
  if (!trial) return false;
  judge_trial(&job, trial, reference);
  causes_find(&job, &build, reference);
  excuse_unused_names(&job);
  return true;
}

bool verify_record(const char *path, const char *output, const VerifyOptions *options,
                   Report *report, Verdict *verdict, GError **error) {
  NvidiaGpu gpu;
  if (g_file_test(output, G_FILE_TEST_EXISTS) && !reference_is_recording(output))
    return fail(error, "%s exists and is not a recording, so it is left alone", output);
  g_autoptr(Stage) stage = stage_new(path, options->flags, options->keep, error);
  Job job = start_job(stage, options, report, verdict);
  g_autoptr(Reference) recording = NULL;
  if (!stage || !nvidia_find_gpu(&gpu, error) || !nvidia_record(&job, &gpu, &recording, error))
    return false;
  if (!recording) return true;
  if (!reference_write(recording, output, error)) return false;
  TransferMatch copies;
  transfers_match(recording->transfers, recording->transfers, options->rules.tolerance, &copies);
  job_conclude(&job, VERDICT_RECORDED,
               "%s holds two runs on the %s: exit status %d, %zu bytes of output, and %u of %u "
               "copies to the host (%u varied).",
               output, gpu.name, recording->status, g_bytes_get_size(recording->out),
               copies.matched, transfers_count(recording->transfers), copies.varying);
  return true;
}
