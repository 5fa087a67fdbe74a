// Analyses each file for each architecture, side by side, and gathers the findings into one report.
#include "review/review.h"

#include "base/parallel.h"
#include "review/present.h"

typedef struct {
  const ReviewInput *input;
  const Arch *arch;
  Outcome outcome;
  ScratchFolder *port_folder;
  GError *error;
} Job;

typedef struct {
  const ReviewOptions *options;
  Toolchain *toolchains[2]; // By vendor.
  GArray *jobs;
} Batch;

static void run_job(unsigned index, void *context) {
  const Batch *batch = context;
  const ReviewOptions *options = batch->options;
  Job *job = &g_array_index(batch->jobs, Job, index);
  Target target = {batch->toolchains[job->arch->vendor],
                   job->arch,
                   (const char *const *)job->input->flags,
                   {options->block[0], options->block[1], options->block[2]}};
  g_autofree char *ported = NULL;
  if (job->arch->vendor == VENDOR_AMD && job->input->dialect == DIALECT_CUDA && options->port) {
    job->outcome.hotspots = report_new("port");
    if (!(job->port_folder = scratch_folder_new(&job->error)) ||
        !(ported = options->port(job->input->path, job->arch, job->port_folder,
                                 job->outcome.hotspots, &job->error)))
      return;
    g_autofree char *folder = g_path_get_dirname(job->input->path),
                    *copy = g_path_get_dirname(ported);
    job->outcome.original_folder = g_intern_string(folder);
    job->outcome.port_folder = g_intern_string(copy);
  }
  job->outcome.analysis = analysis_new(ported ? ported : job->input->path, &target, &job->error);
}

static void clear_job(void *item) {
  Job *job = item;
  analysis_free(job->outcome.analysis);
  if (job->outcome.hotspots) report_free(job->outcome.hotspots);
  if (job->port_folder) scratch_folder_free(job->port_folder);
  g_clear_error(&job->error);
}

static bool plan_jobs(Batch *batch, const GPtrArray *inputs, GError **error) {
  const ReviewOptions *options = batch->options;
  EACH(const ReviewInput, input, inputs)
  for (unsigned i = 0; i < MAX(options->arch_count, 1); i++) {
    Job job = {input, options->arch_count ? options->archs[i] : review_default_arch(input),
               .error = NULL};
    Toolchain **toolchain = &batch->toolchains[job.arch->vendor];
    if (!*toolchain && !(*toolchain = toolchain_find(job.arch->vendor, error))) return false;
    g_array_append_val(batch->jobs, job);
  }
  return true;
}

static Report *gather(const Batch *batch, const char *path, GError **error) {
  g_autoptr(Report) report = report_new("review");
  g_autoptr(GPtrArray) outcomes = g_ptr_array_new();
  for (unsigned i = 0; i < batch->jobs->len; i++) {
    Job *job = &g_array_index(batch->jobs, Job, i);
    if (job->error)
      report_add(report, SEVERITY_ERROR, "not-reviewed", (Place){.file = job->input->path}, "%s",
                 job->error->message);
    else
      g_ptr_array_add(outcomes, &job->outcome);
  }
  if (batch->jobs->len == 0) {
    fail(error, "%s has no CUDA or HIP file with a kernel", path);
    return NULL;
  }
  present_outcomes(report, outcomes, path);
  return g_steal_pointer(&report);
}

Report *review_file(const char *path, const ReviewOptions *options, GError **error) {
  g_autoptr(GPtrArray) inputs = review_inputs(path, options, error);
  if (!inputs) return NULL;
  Batch batch = {options, .jobs = g_array_new(false, false, sizeof(Job))};
  g_array_set_clear_func(batch.jobs, clear_job);
  Report *report = NULL;
  if (plan_jobs(&batch, inputs, error)) {
    parallel_for(batch.jobs->len, 0, batch.jobs->len > 1 ? "reviewing" : NULL, run_job, &batch);
    report = gather(&batch, path, error);
  }
  g_array_unref(batch.jobs);
  for (size_t i = 0; i < G_N_ELEMENTS(batch.toolchains); i++)
    if (batch.toolchains[i]) toolchain_free(batch.toolchains[i]);
  return report;
}
