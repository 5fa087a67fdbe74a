// waveport run: becomes the program, with the virtual GPU in place of ROCm's runtime. Its input,
// output, signals and exit status are then its own. With checks or counts it runs the program as a
// child instead, and reports afterwards.
#include "base/files.h"
#include "base/vgpu_environment.h"
#include "base/vgpu_settings.h"
#include "cli/cli.h"
#include "toolchain/toolchain.h"
#include "verify/journal.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { UNSET = G_MININT, THREAD_LIMIT = 1024 };

static int devices = UNSET, compute_units = UNSET, threads = UNSET;
static gboolean no_poison, profile;
static char *check_list, *output;

static const GOptionEntry options[] = {
    {"check", 0, 0, G_OPTION_ARG_STRING, &check_list,
     "Look for faults: memory, race, init, sync or all", "LIST"},
    {"profile", 0, 0, G_OPTION_ARG_NONE, &profile,
     "Count instructions and memory traffic by source line", NULL},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "Write the report of those here, and not to stderr", "FILE"},
    {"devices", 0, 0, G_OPTION_ARG_INT, &devices, "How many GPUs there are (default 2)", "N"},
    {"compute-units", 0, 0, G_OPTION_ARG_INT, &compute_units,
     "Compute units of each (default 304), for programs that size their grids by it", "N"},
    {"threads", 0, 0, G_OPTION_ARG_INT, &threads, "Host threads (default: one for each core)", "N"},
    {"no-poison", 0, 0, G_OPTION_ARG_NONE, &no_poison, "Leave fresh memory zeroed", NULL},
    G_OPTION_ENTRY_NULL};

static bool add_count(GStrvBuilder *environment, const char *variable, const char *option,
                      int value, int limit, GError **error) {
  if (value == UNSET) return true;
  if (value < 1 || value > limit)
    return fail(error, "%s takes a number from 1 to %d", option, limit);
  environment_add(environment, variable, "%d", value);
  return true;
}

static bool add_options(GStrvBuilder *environment, GError **error) {
  if (no_poison) environment_add(environment, VGPU_POISON_VARIABLE, "0");
  return add_count(environment, VGPU_DEVICES_VARIABLE, "--devices", devices, VGPU_DEVICE_LIMIT,
                   error) &&
         add_count(environment, VGPU_UNITS_VARIABLE, "--compute-units", compute_units,
                   VGPU_UNIT_LIMIT, error) &&
         add_count(environment, VGPU_THREADS_VARIABLE, "--threads", threads, THREAD_LIMIT, error);
}

static int become(char **program, char **environment) {
  for (char **entry = environment; *entry; entry++) {
    g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
    g_setenv(name, *entry + strlen(name) + 1, true);
  }
  execvp(program[0], program);
  int cause = errno;
  if (cause == ENOENT && !strchr(program[0], '/') && g_file_test(program[0], G_FILE_TEST_EXISTS))
    return cli_complain("%s is not in PATH. Did you mean ./%s?", program[0], program[0]);
  return cli_complain("cannot run %s: %s", program[0], g_strerror(cause));
}

static int run_child(char **program, char **environment) {
  pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    _exit(become(program, environment));
  }
  signal(SIGINT, SIG_IGN); // Ctrl-C ends the program, and what was found so far is still reported.
  int status;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    return cli_complain("cannot run %s: %s", program[0], g_strerror(errno));
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void read_log(const char *path, void (*read)(const char *text, Report *report),
                     Report *report) {
  g_autofree char *text = NULL;
  read(g_file_get_contents(path, &text, NULL, NULL) ? text : "", report);
}

static bool write_report(Report *report, Format format, GError **error) {
  if (!output) {
    // The virtual GPU has printed the findings already.
    if (format == FORMAT_TEXT) g_ptr_array_set_size(report->findings, 0);
    report_write(report, format, stderr);
    return true;
  }
  g_autofree char *text = NULL;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  report_write(report, format, out);
  fclose(out);
  return file_write(output, text, size, 0644, error);
}

static int observe(char **program, GStrvBuilder *builder, Format format) {
  g_autoptr(GError) error = NULL;
  unsigned checks = 0;
  if (check_list && !journal_parse_checks(check_list, &checks, &error)) return cli_fail(error);
  g_autoptr(ScratchFolder) folder = scratch_folder_new(&error);
  if (!folder) return cli_fail(error);
  g_autofree char *journal = g_build_filename(folder, "journal", NULL),
                  *counts = g_build_filename(folder, "counts", NULL);
  environment_add(builder, VGPU_CHECKS_VARIABLE, "%u", checks | (profile ? VGPU_CHECK_PROFILE : 0));
  environment_add(builder, VGPU_JOURNAL_VARIABLE, "%s", journal);
  if (profile) environment_add(builder, VGPU_COUNTS_VARIABLE, "%s", counts);
  g_auto(GStrv) environment = g_strv_builder_end(builder);
  int status = run_child(program, environment);

  g_autoptr(Report) report = report_new("run");
  read_log(journal, journal_read, report);
  if (profile) read_log(counts, journal_read_counts, report);
  unsigned found = report->findings->len - report_count(report, SEVERITY_NOTE);
  if (checks)
    report_say(report, "waveport: checked %s: %u finding%s", check_list, found,
               found == 1 ? "" : "s");
  if (!write_report(report, format, &error)) return cli_fail(error);
  return checks && found ? EXIT_FINDINGS : status;
}

// The stand-in for hipRTC needs the compiler. Finding it takes time, which other programs are
// spared.
static void offer_rocm(GStrvBuilder *environment, const char *program) {
  g_autoptr(GMappedFile) file =
      g_getenv("ROCM_PATH") ? NULL : g_mapped_file_new(program, false, NULL);
  enum { SYMBOLS = 1 << 20 }; // A program's dynamic symbols come first.
  static const char call[] = "hiprtcCompileProgram";
  const char *bytes = file ? g_mapped_file_get_contents(file) : NULL;
  if (!bytes ||
      !memmem(bytes, MIN(g_mapped_file_get_length(file), (gsize)SYMBOLS), call, strlen(call)))
    return;
  g_autoptr(Toolchain) rocm = toolchain_find(VENDOR_AMD, NULL);
  if (rocm) environment_add(environment, "ROCM_PATH", "%s", rocm->root);
}

static int run(const Invocation *invocation) {
  char **program = invocation->operand_count ? invocation->operands : invocation->rest;
  if (!program[0] || (invocation->operand_count && invocation->rest[0]))
    return cli_complain("give the program and its arguments after --: waveport run -- ./program");
  g_autoptr(GError) error = NULL;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  if (!vgpu_environment(builder, &error) || !add_options(builder, &error)) return cli_fail(error);
  offer_rocm(builder, program[0]);
  if (check_list || profile || output) return observe(program, builder, invocation->format);
  g_auto(GStrv) environment = g_strv_builder_end(builder);
  return become(program, environment);
}

const Command cmd_run = {
    .name = "run",
    .order = 40,
    .usage = "-- PROGRAM [ARGUMENT...]",
    .summary = "Run a program built for gfx942 on the CPU",
    .examples = "Examples:\n"
                "  waveport run -- ./saxpy 1000\n"
                "  waveport run --check all -- ./saxpy\n"
                "  waveport run --profile --format json -o counts.json -- ./saxpy\n"
                "  waveport run -- ctest --test-dir build\n",
    .options = options,
    .run = run,
};
