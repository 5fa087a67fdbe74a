// A search from start to end: read the sources, find the GPU, copy and port, search, report.
#include "tune/job.h"

#include "port/port.h"

#include <errno.h>
#include <string.h>

static void job_clear(Job *job) {
  if (job->state) job->mode->close(job);
  worker_stop(job->runner);
  g_clear_pointer(&job->results, results_close);
  g_clear_pointer(&job->toolchain, toolchain_free);
  g_clear_pointer(&job->folder, scratch_folder_free);
  g_clear_pointer(&job->sources, sources_free);
  g_ptr_array_unref(job->finalists);
  g_ptr_array_unref(job->trials);
  space_free(job->space);
  g_strfreev(job->environment);
  g_free(job->header);
  g_free(job->arch_name);
  g_free(job->device);
  g_free(job->library);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

static bool mentions(const GPtrArray *words, const char *text) {
  for (unsigned i = 0; i < words->len; i++)
    if (strstr(words->pdata[i], text)) return true;
  return false;
}

static bool check_spec(const TuneSpec *spec, GError **error) {
  if (!spec->sources->len) return fail(error, "tune needs a source file or a .tune file");
  if (spec->jobs > 1024) return fail(error, "--jobs is at most 1024");
  if (spec->build->len &&
      (!mentions(spec->build, "{defines}") || !mentions(spec->build, "{output}")))
    return fail(error, "--build needs {defines} and {output} in its command");
  if (!spec->kernel && (spec->grid || spec->block || spec->shared || spec->arguments->len))
    return fail(error, "--grid, --block, --shared and --arg describe a launch of --kernel");
  if (!spec->kernel) return true;
  if (!spec->grid || !spec->block) return fail(error, "--kernel needs --grid and --block");
  if (spec->sources->len > 1) return fail(error, "--kernel takes one source file");
  if (spec->expect || spec->ignore || spec->time || spec->build->len ||
      spec->program_arguments->len)
    return fail(error, "--kernel runs no program, so --expect, --ignore, --time, --build and "
                       "program arguments do not apply. A buffer's reference is expect=FILE");
  return true;
}

static char *with_extension(const char *path, const char *extension) {
  const char *dot = strrchr(path, '.');
  int length = dot && !strchr(dot, '/') ? dot - path : (int)strlen(path);
  return g_strdup_printf("%.*s%s", length, path, extension);
}

// A launcher's machines share the project's folder, and rarely /tmp.
static bool make_folder(Job *job, GError **error) {
  g_autofree char *parent = g_path_get_dirname(job->header);
  if (!folder_make(parent, error)) return false;
  if (!job->spec->launcher->len) return (job->folder = scratch_folder_new(error));
  g_autofree char *name = g_build_filename(parent, ".waveport-tune-XXXXXX", NULL);
  if (!g_mkdtemp(name)) return fail(error, "cannot create %s: %s", name, g_strerror(errno));
  job->folder = g_canonicalize_filename(name, NULL);
  return true;
}

// What the port cannot translate makes every candidate fail, so its errors end the search.
static bool port_copy(const Job *job, const char *folder, GError **error) {
  const Arch *arch = job->arch;
  g_autoptr(Report) port = report_new("port");
  PortOptions options = {PORT_IN_PLACE, .quiet = true, .archs = &arch, .arch_count = arch != NULL};
  if (!port_run(folder, &options, port, error)) return false;
  for (unsigned i = 0; i < port->findings->len; i++) {
    const Finding *finding = port->findings->pdata[i];
    if (finding->severity == SEVERITY_ERROR)
      return fail(error, "%s:%u: %s. Port this by hand first, and tune the port",
                  sources_original_path(job->sources, finding->place.file), finding->place.line,
                  finding->message);
  }
  return true;
}

// Taking the kernel's address makes the compiler instantiate a template.
static bool copy_sources(Job *job, GError **error) {
  g_autofree char *folder = g_build_filename(job->folder, "source", NULL);
  g_autofree char *tail =
      job->spec->kernel
          ? g_strdup_printf("#ifndef __CUDACC_RTC__\nvoid *waveport_kernel = (void *)&%s;\n#endif",
                            job->spec->kernel)
          : NULL;
  if (!sources_copy(job->sources, folder, tail, error)) return false;
  return job->vendor == VENDOR_NVIDIA || job->spec->build->len ||
         sources_are_ported(job->sources) || port_copy(job, folder, error);
}

static bool tune_for(const TuneSpec *spec, const Arch *arch, Report *report, GError **error) {
  if (!check_spec(spec, error)) return false;
  g_auto(Job) job = {.spec = spec,
                     .space = space_new(),
                     .header = spec->header ? g_strdup(spec->header)
                                            : with_extension(spec->sources->pdata[0], ".tuned.h"),
                     .mode = spec->kernel ? &kernel_mode : &program_mode,
                     .trials = g_ptr_array_new_with_free_func((GDestroyNotify)candidate_free),
                     .finalists = g_ptr_array_new(),
                     .start = g_get_monotonic_time()};
  if (!(job.sources = sources_read(spec, job.header, job.space, error))) return false;
  for (unsigned i = 0; i < spec->constraints->len; i++)
    if (!space_constrain(job.space, spec->constraints->pdata[i], error)) return false;
  if (spec->list) {
    g_autoptr(Search) search = search_new(job.space, NULL, false);
    outcome_list_parameters(&job, report);
    report_say(report, "%.0f candidates.", search_size(search));
    return true;
  }

  g_autofree char *results =
      spec->results ? g_strdup(spec->results) : with_extension(job.header, ".jsonl");
  if (!header_is_ours(job.header, error) || !make_folder(&job, error) ||
      !device_choose(&job, arch, error) || !copy_sources(&job, error) ||
      !(job.results = results_open(&job, results, error)) || !engine_run(&job, error))
    return false;
  if (!job.winner) {
    outcome_report_original(&job, report);
    return true;
  }
  if (!results_add_choice(job.results, &job, error) || !header_write(&job, report, error))
    return false;
  outcome_report(&job, report);
  return true;
}

static void merge(Report *report, Report *part, const char *arch) {
  report_take_findings(report, part);
  for (unsigned i = 0; i < part->sections->len; i++) {
    Section *section = part->sections->pdata[i];
    g_autofree char *key = section->key, *title = section->title;
    section->key = g_strjoin("_", key, arch, NULL);
    section->title = g_strjoin(": ", arch, title, NULL);
  }
  g_ptr_array_extend_and_steal(report->sections, g_ptr_array_ref(part->sections));
  g_ptr_array_extend_and_steal(report->summary, g_ptr_array_ref(part->summary));
  if (part->facts) report_fact(report, arch, json_incref(part->facts));
}

bool tune_run(const TuneSpec *spec, const Arch *const *archs, unsigned count, Report *report,
              GError **error) {
  if (count <= 1) return tune_for(spec, count ? archs[0] : NULL, report, error);
  for (unsigned i = 0; i < count; i++) {
    g_autoptr(Report) part = report_new(report->command);
    if (!tune_for(spec, archs[i], part, error)) return false;
    merge(report, part, archs[i]->name);
  }
  return true;
}
