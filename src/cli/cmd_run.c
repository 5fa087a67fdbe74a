// waveport run: becomes the program, with the virtual GPU in place of ROCm's runtime. Its input,
// output, signals and exit status are then its own.
#include "base/vgpu_environment.h"
#include "base/vgpu_settings.h"
#include "cli/cli.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { UNSET = G_MININT, THREAD_LIMIT = 1024 };

static int devices = UNSET, compute_units = UNSET, threads = UNSET;
static gboolean no_poison;

static const GOptionEntry options[] = {
    {"devices", 0, 0, G_OPTION_ARG_INT, &devices, "How many GPUs there are (default 2)", "N"},
    {"compute-units", 0, 0, G_OPTION_ARG_INT, &compute_units,
     "Compute units of each (default 304), for programs that size their grids by it", "N"},
    {"threads", 0, 0, G_OPTION_ARG_INT, &threads, "Host threads (default: one for each core)", "N"},
    {"no-poison", 0, 0, G_OPTION_ARG_NONE, &no_poison, "Leave fresh device memory zeroed", NULL},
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

static int run(const Invocation *invocation) {
  char **program = invocation->operand_count ? invocation->operands : invocation->rest;
  if (!program[0] || (invocation->operand_count && invocation->rest[0]))
    return cli_complain("give the program and its arguments after --: waveport run -- ./program");
  g_autoptr(GError) error = NULL;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  if (!vgpu_environment(builder, &error) || !add_options(builder, &error)) return cli_fail(error);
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
                "  waveport run -- ctest --test-dir build\n",
    .options = options,
    .run = run,
};
