// Runs the original on an NVIDIA GPU, with the recorder in front of CUDA's shared runtime.
#include "verify/job.h"

#include "base/vgpu_environment.h"
#include "verify/transfers.h"

// The virtual GPU's folder is on the search path too, which does a CUDA program no harm.
static GStrv recorder_environment(const Toolchain *cuda, GError **error) {
  g_autoptr(GStrvBuilder) environment = g_strv_builder_new();
  g_autofree char *libraries = g_strdup_printf("%1$s/lib64:%1$s/lib", cuda->root);
  if (!vgpu_preload(environment, "libwaveport-recorder.so", libraries, error)) return NULL;
  return g_strv_builder_end(environment);
}

static bool is_usable(Job *job, const Trial *first, const Trial *second) {
  if (first->timed_out || second->timed_out)
    job_fail(job, VERDICT_TIMEOUT, "time-limit", job_place(job),
             "the original did not end within the time limit of %g s", job->options->timeout);
  else if (first->status != second->status || first->status >= 126)
    job_fail(job, VERDICT_FAILED, "no-reference", job_place(job),
             "the original is no reference: on the NVIDIA GPU it exits with %d, then %d",
             first->status, second->status);
  else if (first->status != 0)
    report_add(job->report, SEVERITY_WARNING, "exit-status", job_place(job),
               "the original exits with %d on the NVIDIA GPU, so the port must too", first->status);
  if (job->verdict->evidence) job_show_tail(job, "stderr", "End of its stderr", first->err);
  return !job->verdict->evidence;
}

bool nvidia_record(Job *job, const NvidiaGpu *gpu, Reference **recording, GError **error) {
  g_auto(Build) build = {0};
  if (!job_build(job, VENDOR_NVIDIA, gpu->arch, &build, error)) return false;
  if (!build.programs) return true;
  g_auto(GStrv) entries = recorder_environment(build.toolchain, error);
  const char *const *environment = (const char *const *)entries, *const *arguments =
                                                                     job->options->arguments;
  g_autoptr(Trial) first =
      entries ? job_run(job, &build, NULL, arguments, environment, true, error) : NULL;
  // A program that seeds from the clock's seconds must show that it varies.
  if (first) g_usleep(G_USEC_PER_SEC);
  g_autoptr(Trial) second =
      first ? job_run(job, &build, NULL, arguments, environment, true, error) : NULL;
  if (!second) return false;
  if (!is_usable(job, first, second)) return true;

  Reference made = {.name = g_strdup_printf("the original on the %s", gpu->name),
                    .status = first->status,
                    .out = g_bytes_ref(first->out),
                    .repeated_out = g_bytes_ref(second->out),
                    .transfers = transfers_keep_repeated(first->transfers, second->transfers,
                                                         job->options->rules.tolerance),
                    .device = g_strdup(gpu->name),
                    .digest = g_strdup(job->stage->survey.digest),
                    .arguments = g_strdupv((char **)arguments),
                    .device_count = gpu->count};
  *recording = g_memdup2(&made, sizeof made);
  return true;
}
