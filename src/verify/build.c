// Ports and builds the staged copy, and runs what was built. A single file is compiled directly,
// and a project by its own Makefile or CMakeLists.txt.
#include "verify/job.h"

#include "codeobj/codeobj.h"
#include "port/port.h"
#include "toolchain/diagnostics.h"
#include "toolchain/project.h"

#include <string.h>

enum { SHOWN_ERRORS = 10 };

// What porting says of a file that was only copied along is no concern of this project's.
static void take_port_findings(Job *job, const Report *ported) {
  for (unsigned i = 0; i < ported->findings->len; i++) {
    const Finding *found = ported->findings->pdata[i];
    Place place = stage_user_place(job->stage, found->place);
    g_autofree char *path = g_canonicalize_filename(place.file, NULL);
    if (found->severity == SEVERITY_NOTE || !survey_uses(&job->stage->survey, path)) continue;
    Finding *copy =
        report_add(job->report, found->severity, found->rule, place, "%s", found->message);
    copy->impact = found->impact;
    copy->fix = g_strdup(found->fix);
    copy->excerpt = g_strdup(found->excerpt);
  }
}

static char *port_stage(Job *job, GError **error) {
  const Stage *stage = job->stage;
  if (job->options->skip_port || stage->survey.is_hip) return stage_duplicate(stage, "port", error);
  g_autofree char *tree = g_build_filename(stage->folder, "port", NULL);
  g_autoptr(Report) ported = report_new("port");
  PortOptions options = {.mode = PORT_FOLDER,
                         .output = tree,
                         .quiet = true,
                         .whole_story = job->options->show_changes};
  if (!port_run(stage->source, &options, ported, error)) return NULL;
  take_port_findings(job, ported);
  const Section *changes = options.whole_story ? ported->sections->pdata[0] : NULL;
  if (changes) report_block(job->report, changes->key, changes->title, changes->text);
  return g_steal_pointer(&tree);
}

// Paths among the flags are the user's, and must lead to the copy.
static void add_flags(GStrvBuilder *words, const Job *job, const char *tree) {
  for (const char *const *flag = job->options->flags; flag && *flag; flag++) {
    const char *prefix = g_str_has_prefix(*flag, "-I") ? "-I" : "", *name = *flag + strlen(prefix);
    bool is_path = name[0] != '-' && g_file_test(name, G_FILE_TEST_EXISTS);
    g_autofree char *path = is_path ? stage_path_in(job->stage, tree, name) : g_strdup(name);
    g_autofree char *word = g_strconcat(prefix, path, NULL);
    g_strv_builder_add(words, word);
  }
}

static bool build_file(Job *job, const char *tree, const char *arch, Build *build,
                       ProcessResult *result, GError **error) {
  const Stage *stage = job->stage;
  g_autofree char *source = g_build_filename(tree, stage->relative, NULL);
  g_autofree char *name = g_path_get_basename(source);
  if (strrchr(name, '.')) *strrchr(name, '.') = '\0';
  g_autofree char *folder = g_strconcat(tree, "-build", NULL);
  g_autofree char *program = g_build_filename(folder, *name ? name : "program", NULL);
  g_mkdir_with_parents(folder, 0777);

  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_strv_builder_add_many(words, "-O3", "-lineinfo", "--extended-lambda",
                          "--expt-relaxed-constexpr", NULL);
  if (build->toolchain->vendor == VENDOR_NVIDIA) g_strv_builder_add(words, "--cudart=shared");
  if (job->options->skip_optimiser) g_strv_builder_add_many(words, "-Xarch_device", "-O0", NULL);
  if (language_of_file(source) != LANGUAGE_GPU) g_strv_builder_add_many(words, "-x", "cu", NULL);
  g_strv_builder_add_many(words, source, "-o", program, NULL);
  add_flags(words, job, tree);
  for (unsigned i = 0; i < stage->survey.libraries->len; i++)
    g_strv_builder_add(words, stage->survey.libraries->pdata[i]);
  g_auto(GStrv) arguments = g_strv_builder_end(words);

  build->folder = g_get_current_dir();
  build->programs = g_strdupv((char *[]){program, NULL});
  ProcessOptions options = {.timeout = job_time_left(job)};
  return toolchain_run(build->toolchain, arch, (const char *const *)arguments, &options, result,
                       error);
}

static bool has_tests(const char *build_folder) {
  g_autofree char *path = g_build_filename(build_folder, "CTestTestfile.cmake", NULL), *text = NULL;
  if (!g_file_get_contents(path, &text, NULL, NULL)) return false;
  const char *argv[] = {"ctest", "--show-only", NULL};
  g_auto(ProcessResult) listed = {0};
  return process_run(argv, &(ProcessOptions){.folder = build_folder}, &listed, NULL) &&
         strstr(listed.out, " #1: ");
}

static bool build_project(Job *job, const char *tree, const char *arch, Build *build,
                          ProcessResult *result, GError **error) {
  build->folder = g_canonicalize_filename(job->stage->relative, tree);
  g_autofree char *build_folder = g_strconcat(tree, "-build", NULL);
  Project project = {.folder = build->folder,
                     .build_folder = build_folder,
                     .arch = arch,
                     .line_info = true,
                     .unoptimised = job->options->skip_optimiser,
                     .shared_runtime = true,
                     .arguments = job->options->flags,
                     .timeout = job_time_left(job)};
  if (!project_build(&project, build->toolchain, result, &build->programs, error)) return false;
  if (has_tests(build_folder)) build->tests = g_steal_pointer(&build_folder);
  return true;
}

static void report_build_failure(Job *job, const Build *build, const ProcessResult *result) {
  g_autoptr(GPtrArray) diagnostics = diagnostics_parse(result->out, build->folder);
  unsigned shown = 0;
  for (unsigned i = 0; i < diagnostics->len && shown < SHOWN_ERRORS; i++) {
    const Diagnostic *diagnostic = diagnostics->pdata[i];
    if (diagnostic->severity != SEVERITY_ERROR) continue;
    Place place = diagnostic_user_place(diagnostic, codeobj_is_library_file);
    report_add(job->report, SEVERITY_ERROR, "compile", stage_user_place(job->stage, place), "%s",
               diagnostic->message);
    shown++;
  }
  g_autoptr(GBytes) log = g_bytes_new(result->out, result->out_size);
  if (!shown) job_show_tail(job, "build_log", "End of the build's log", log);
  job_fail(job, VERDICT_NO_BUILD, "build-failed", job_place(job), "%s",
           build->toolchain->vendor == VENDOR_AMD ? "the port does not build for gfx942"
                                                  : "the original does not build with nvcc");
}

// Leaves only the program that the user named.
static bool choose_program(const Job *job, Build *build, GError **error) {
  const char *wanted = job->options->program;
  if (!wanted) return true;
  g_autofree char *ending = g_build_filename("/", wanted, NULL);
  g_autoptr(GString) names = g_string_new(NULL);
  for (char **program = build->programs; *program; program++) {
    g_string_append_printf(names, " %s", strrchr(*program, '/') + 1);
    if (!g_str_has_suffix(*program, ending)) continue;
    GStrv chosen = g_strdupv((char *[]){*program, NULL});
    g_strfreev(build->programs);
    build->programs = chosen;
    g_clear_pointer(&build->tests, g_free);
    return true;
  }
  return fail(error, "the build made no program named %s. It made:%s", wanted, names->str);
}

bool job_build(Job *job, Vendor vendor, const char *arch, Build *build, GError **error) {
  const Stage *stage = job->stage;
  if (!stage->single && !project_kind(stage->given))
    return fail(error, "%s has no Makefile or CMakeLists.txt. Name the source file that has main",
                stage->given);
  if (stage->single && !language_of_file(stage->given))
    return fail(error, "%s is not a CUDA, HIP or C++ source file", stage->given);
  if (!(build->toolchain = toolchain_find(vendor, error))) return false;
  g_autofree char *tree =
      vendor == VENDOR_AMD ? port_stage(job, error) : stage_duplicate(stage, "cuda", error);
  g_auto(ProcessResult) result = {0};
  if (!tree ||
      !(stage->single ? build_file : build_project)(job, tree, arch, build, &result, error))
    return false;
  if (result.timed_out)
    job_fail(job, VERDICT_TIMEOUT, "time-limit", job_place(job),
             "the build did not end within the time limit of %g s", job->options->timeout);
  else if (result.status != 0)
    report_build_failure(job, build, &result);
  else if (!build->programs[0] && !job->options->command)
    job_fail(job, VERDICT_NO_BUILD, "no-program", job_place(job),
             "the build made no program to run");
  else
    return choose_program(job, build, error);
  g_clear_pointer(&build->programs, g_strfreev);
  return true;
}

void build_clear(Build *build) {
  g_clear_pointer(&build->toolchain, toolchain_free);
  g_clear_pointer(&build->folder, g_free);
  g_clear_pointer(&build->programs, g_strfreev);
  g_clear_pointer(&build->tests, g_free);
}

// A project's program runs in the copy, so a path that only makes sense from here is made absolute.
static void add_arguments(GStrvBuilder *words, const Build *build, const char *const *arguments) {
  for (; *arguments; arguments++) {
    g_autofree char *there = g_canonicalize_filename(*arguments, build->folder);
    g_autofree char *here = g_canonicalize_filename(*arguments, NULL);
    bool moved = !g_file_test(there, G_FILE_TEST_EXISTS) && g_file_test(here, G_FILE_TEST_EXISTS);
    g_strv_builder_add(words, moved ? here : *arguments);
  }
}

static Trial *run_command(Job *job, const Build *build, const char *const *command,
                          const char *const *arguments, TrialPlan plan, GError **error) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_strv_builder_addv(words, (const char **)command);
  add_arguments(words, build, arguments);
  g_auto(GStrv) argv = g_strv_builder_end(words);
  plan.argv = (const char *const *)argv;
  plan.timeout = job_time_left(job);
  return trial_run(&plan, error);
}

Trial *job_run(Job *job, const Build *build, const char *program, const char *const *arguments,
               const char *const *environment, bool log_transfers, GError **error) {
  TrialPlan plan = {
      .folder = build->folder, .environment = environment, .log_transfers = log_transfers};
  const char *const ctest[] = {"ctest", "--test-dir", build->tests, "--output-on-failure", NULL};
  if (program)
    return run_command(job, build, (const char *[]){program, NULL}, arguments, plan, error);
  if (job->options->command)
    return run_command(job, build, job->options->command, arguments, plan, error);
  // What ctest prints names the scratch folder, so it is of no use in a recording.
  if (build->tests && !*arguments && !log_transfers)
    return run_command(job, build, ctest, arguments, plan, error);
  g_autoptr(Trial) all = NULL;
  for (char **each = build->programs; *each; each++) {
    Trial *trial = run_command(job, build, (const char *[]){*each, NULL}, arguments, plan, error);
    if (!trial) return NULL;
    if (all)
      trial_append(all, trial);
    else
      all = trial;
  }
  return g_steal_pointer(&all);
}
