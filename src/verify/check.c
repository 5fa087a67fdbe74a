// Each file is one job for its host code, and one for its device code on each architecture. Jobs
// run in parallel, each into a report of its own. Those are then merged, so that an error that
// several architectures or files share is shown once.
#include "verify/check.h"

#include "base/parallel.h"
#include "verify/check_explain.h"
#include "verify/check_kernels.h"
#include "verify/check_plan.h"

#include <glib/gstdio.h>
#include <stdatomic.h>
#include <string.h>

enum { TEXT_FINDINGS = 30 };

typedef struct {
  const CheckProject *project;
  atomic_llong microseconds;
  unsigned failed_files;
} Tally;

typedef struct {
  Tally *tally;
  const CompileCommand *command;
  const Arch *arch; // NULL for host code.
  Report *report;
  Section *kernels;
  unsigned library_kernels;
} Job;

typedef struct {
  const Toolchain *rocm;
  const CheckOptions *options;
  const char *scratch;
  GArray *jobs;
} Checker;

// Compiling

static GStrv make_arguments(const Checker *checker, const Job *job, const char *output) {
  static const char *const languages[] = {
      [LANGUAGE_C] = "c", [LANGUAGE_CXX] = "c++", [LANGUAGE_GPU] = "cu"};
  g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
  g_strv_builder_addv(arguments, (const char **)job->command->flags);
  g_strv_builder_addv(arguments, (const char **)checker->options->flags);
  g_strv_builder_add_many(arguments, "-fdiagnostics-color=never", "-x",
                          languages[job->command->language], job->command->file, NULL);
  // Relocatable device code is only bitcode, with no registers to count yet.
  if (job->arch)
    g_strv_builder_add_many(arguments, "-rdc=false", "-res-usage", "-cubin", "-o", output, NULL);
  else
    g_strv_builder_add_many(arguments, "-c", "--cuda-host-only", "-fsyntax-only", NULL);
  return g_strv_builder_end(arguments);
}

static bool is_relocatable(const CompileCommand *command) {
  for (char **flag = command->flags; *flag; flag++)
    if (g_regex_match_simple(
            "^(-dc|--device-c|-fgpu-rdc|(-rdc|--relocatable-device-code)(=true)?)$", *flag,
            G_REGEX_RAW, 0))
      return true;
  return false;
}

static bool only_lacks_other_files(const Job *job, const ProcessResult *result) {
  return result->status != 0 && is_relocatable(job->command) &&
         g_regex_match_simple("lld: error: undefined \\w* ?symbol", result->out, G_REGEX_RAW, 0);
}

static bool compile(const Checker *checker, Job *job, const char *output, ProcessResult *result,
                    GError **error) {
  double limit = checker->options->timeout;
  ProcessOptions options = {.folder = job->command->folder,
                            .environment = (const char *const[]){"LC_ALL=C", NULL},
                            .timeout = limit ? limit - job->tally->microseconds / 1e6 : 0};
  if (limit && options.timeout <= 0) return result->timed_out = true;
  // The build folder that a database names may be gone.
  if (!g_file_test(options.folder, G_FILE_TEST_IS_DIR))
    options.folder = job->tally->project->folder;
  g_auto(GStrv) arguments = make_arguments(checker, job, output);
  const Arch *arch = job->arch ? job->arch : checker->options->archs[0];
  if (!toolchain_run(checker->rocm, arch->name, (const char *const *)arguments, &options, result,
                     error))
    return false;
  job->tally->microseconds += (long long)(result->seconds * 1e6);
  return true;
}

static bool check_job(const Checker *checker, Job *job, const char *output, GError **error) {
  const char *file = job->command->file;
  g_auto(ProcessResult) result = {0};
  if (!compile(checker, job, output, &result, error)) return false;
  if (only_lacks_other_files(job, &result)) {
    report_add(job->report, SEVERITY_NOTE, "separate-compilation",
               (Place){check_shown_path(file), 0, 0},
               "it compiles, and uses device code of other files, so its kernels' registers are "
               "settled only by the link");
    return true;
  }
  check_explain_compile(job->report, &result, file, job->command->folder);
  if (!job->arch || result.status != 0 || result.timed_out) return true;
  DeviceCode code = {job->command, job->arch, output, result.out};
  return check_kernels_read(&code, job->kernels, job->report, &job->library_kernels, error);
}

static void run_job(unsigned index, void *context) {
  const Checker *checker = context;
  Job *job = &g_array_index(checker->jobs, Job, index);
  job->report = report_new("check");
  job->kernels = check_kernels_table(job->report);
  g_autofree char *output = g_strdup_printf("%s/%u.co", checker->scratch, index);
  g_autoptr(GError) error = NULL;
  if (!check_job(checker, job, output, &error))
    report_add(job->report, SEVERITY_ERROR, "compile-error",
               (Place){check_shown_path(job->command->file), 0, 0}, "%s", error->message);
  g_unlink(output);
}

static void add_jobs(Checker *checker, Tally *tally) {
  const GPtrArray *commands = tally->project->commands;
  for (unsigned i = 0; i < commands->len; i++) {
    Job job = {.tally = tally, .command = commands->pdata[i]};
    for (unsigned a = 0; job.command->language == LANGUAGE_GPU && a < checker->options->arch_count;
         a++) {
      job.arch = checker->options->archs[a];
      g_array_append_val(checker->jobs, job);
    }
    job.arch = NULL;
    g_array_append_val(checker->jobs, job);
  }
}

// Merging

typedef struct {
  Report *report;
  Section *kernels;
  GHashTable *findings, *rows; // What the report has, by a text that identifies it.
  unsigned library_kernels;
} Merger;

static void add_target(Finding *finding, const char *target) {
  if (!finding->extra) finding->extra = json_pack("{s[]}", "targets");
  json_t *targets = json_object_get(finding->extra, "targets");
  for (size_t i = 0; i < json_array_size(targets); i++)
    if (g_str_equal(json_string_value(json_array_get(targets, i)), target)) return;
  json_array_append_new(targets, json_string(target));
}

static void merge_job(Merger *merger, Job *job) {
  gsize count;
  g_autofree Finding **findings = (Finding **)g_ptr_array_steal(job->report->findings, &count);
  for (gsize i = 0; i < count; i++) {
    Finding *finding = findings[i];
    char *key =
        g_strdup_printf("%s:%u:%s", finding->place.file, finding->place.line, finding->message);
    Finding *first = g_hash_table_lookup(merger->findings, key);
    g_hash_table_insert(merger->findings, key, first ? first : finding);
    g_ptr_array_add((first ? job->report : merger->report)->findings, finding);
    add_target(first ? first : finding, job->arch ? job->arch->name : "host");
  }
  for (size_t i = 0; i < json_array_size(job->kernels->rows); i++) {
    json_t *row = json_array_get(job->kernels->rows, i);
    if (g_hash_table_add(merger->rows, json_dumps(row, 0)))
      json_array_append(merger->kernels->rows, row);
  }
  merger->library_kernels += job->library_kernels;
}

// Outside a port, a file that fails and is written in CUDA's words has simply not been ported.
static bool is_unported(const Job *job) {
  g_autofree char *text = NULL;
  return !job->tally->project->is_port &&
         g_file_get_contents(job->command->file, &text, NULL, NULL) &&
         !g_regex_match_simple("hip/|\\bhip[A-Z]", text, G_REGEX_RAW, 0) &&
         (g_str_has_suffix(job->command->file, ".cu") || strstr(text, "cuda"));
}

static void report_unported(Report *report, const Job *job) {
  Finding *finding = report_add(report, SEVERITY_ERROR, "not-ported",
                                (Place){check_shown_path(job->command->file), 0, 0},
                                "this is CUDA, which has to be ported first");
  finding->fix = g_strdup_printf("Run `waveport port %s -o DIR`, then `waveport check DIR`.",
                                 check_shown_path(job->tally->project->folder));
}

// Merges the jobs of one file, and returns how many they are.
static unsigned merge_file(Merger *merger, Job *jobs) {
  unsigned count = 0;
  bool failed = false;
  do failed |= report_count(jobs[count].report, SEVERITY_ERROR) > 0;
  while (jobs[count++].arch);
  jobs->tally->failed_files += failed;
  bool unported = failed && is_unported(jobs);
  if (unported) report_unported(merger->report, jobs);
  for (unsigned i = 0; i < count; i++) {
    if (!unported) merge_job(merger, &jobs[i]);
    report_free(jobs[i].report);
  }
  return count;
}

// An error that only some of the architectures have says which.
static void name_targets(Report *report, unsigned arch_count) {
  for (unsigned i = 0; arch_count > 1 && i < report->findings->len; i++) {
    Finding *finding = report->findings->pdata[i];
    const json_t *targets = json_object_get(finding->extra, "targets");
    if (finding->severity != SEVERITY_ERROR || !targets || json_array_size(targets) >= arch_count)
      continue;
    GString *message = g_string_new(finding->message);
    for (size_t t = 0; t < json_array_size(targets); t++)
      g_string_append_printf(message, "%s%s", t ? ", " : " (only for ",
                             json_string_value(json_array_get(targets, t)));
    g_free(finding->message);
    finding->message = g_string_free(g_string_append_c(message, ')'), false);
  }
}

static void summarise(const Checker *checker, const Merger *merger, const Tally *tallies,
                      unsigned count) {
  Report *report = merger->report;
  Section *table =
      report_table(report, "projects", "Projects", "Project,Flags from,Files,Failed,Seconds");
  table->data_only = count == 1;
  unsigned files = 0, failed = 0, failed_projects = 0;
  for (const Tally *tally = tallies; tally < tallies + count; tally++) {
    const CheckProject *project = tally->project;
    report_row(table, "ssiif", check_shown_path(project->folder), project->origin,
               project->commands->len, tally->failed_files, tally->microseconds / 1e6);
    files += project->commands->len;
    failed += tally->failed_files;
    failed_projects += tally->failed_files > 0;
  }
  g_autoptr(GString) archs = g_string_new(NULL);
  for (unsigned i = 0; i < checker->options->arch_count; i++)
    g_string_append_printf(archs, "%s%s", i ? ", " : "", checker->options->archs[i]->name);
  if (merger->library_kernels)
    report_say(report, "Kernels that library headers define are not listed: %u.",
               merger->library_kernels);
  if (count > 1) report_say(report, "%u of %u projects compile.", count - failed_projects, count);
  report_say(report, "%u of %u files compile for %s with ROCm %s.", files - failed, files,
             archs->str, checker->rocm->version);
  report_fact(report, "rocm", json_string(checker->rocm->version));
  report_fact(report, "files", json_integer(files));
  report_fact(report, "failed", json_integer(failed));
}

static void check_projects(Checker *checker, const GPtrArray *projects, Report *report) {
  g_autofree Tally *tallies = g_new0(Tally, projects->len);
  for (unsigned i = 0; i < projects->len; i++) {
    tallies[i].project = projects->pdata[i];
    add_jobs(checker, &tallies[i]);
  }
  parallel_for(checker->jobs->len, checker->options->jobs, "compiling", run_job, checker);

  g_autoptr(GHashTable) findings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
  Merger merger = {report, check_kernels_table(report), findings, rows, 0};
  for (unsigned i = 0; i < checker->jobs->len;)
    i += merge_file(&merger, &g_array_index(checker->jobs, Job, i));
  name_targets(report, checker->options->arch_count);
  report_sort_by_place(report);
  summarise(checker, &merger, tallies, projects->len);
}

Report *check_paths(const char *const *paths, const CheckOptions *options, GError **error) {
  g_autoptr(Toolchain) rocm = toolchain_find(VENDOR_AMD, error);
  g_autoptr(ScratchFolder) scratch = rocm ? scratch_folder_new(error) : NULL;
  if (!scratch) return NULL;
  g_autoptr(Report) report = report_new("check");
  report->limit = TEXT_FINDINGS;
  g_autoptr(GPtrArray) projects = check_projects_new();
  for (; *paths; paths++)
    if (!check_plan(*paths, rocm, options, scratch, projects, report, error)) return NULL;

  g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(Job));
  Checker checker = {rocm, options, scratch, jobs};
  check_projects(&checker, projects, report);
  return g_steal_pointer(&report);
}
