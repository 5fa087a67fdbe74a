// waveport check: compiles a port for AMD GPUs.
#include "cli/cli.h"
#include "verify/check.h"

static char *database;
static int jobs;
static double timeout = 1800;

static const GOptionEntry options[] = {
    {"compile-commands", 'p', 0, G_OPTION_ARG_FILENAME, &database,
     "Take flags from this compile_commands.json", "FILE"},
    {"jobs", 'j', 0, G_OPTION_ARG_INT, &jobs, "Compile this many at once (default: one a core)",
     "N"},
    {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &timeout,
     "Compile each project for at most this long (default 1800, 0 for no limit)", "SECONDS"},
    G_OPTION_ENTRY_NULL,
};

static int run(const Invocation *invocation) {
  if (!invocation->operand_count) return cli_complain("check needs a ported file or folder");
  if (jobs < 0 || !(timeout >= 0)) return cli_complain("--jobs and --timeout cannot be negative");
  for (unsigned i = 0; i < invocation->arch_count; i++)
    if (invocation->archs[i]->vendor != VENDOR_AMD)
      return cli_complain("check compiles for AMD GPUs, and %s is NVIDIA's",
                          invocation->archs[i]->name);

  CheckOptions settings = {invocation->archs,
                           invocation->arch_count,
                           database,
                           (const char *const *)invocation->rest,
                           jobs,
                           timeout};
  g_autoptr(GError) error = NULL;
  g_autoptr(Report) report =
      check_paths((const char *const *)invocation->operands, &settings, &error);
  return report ? cli_finish(invocation, report) : cli_fail(error);
}

const Command cmd_check = {
    .name = "check",
    .order = 30,
    .usage = "PATH... [-- FLAG...]",
    .summary = "Compile a port for AMD GPUs, and explain each error at its source line",
    .examples = "Examples:\n"
                "  waveport check ported/\n"
                "  waveport check --arch gfx942,gfx1100 ported/kernel.cu -- -Iinclude -DTILE=32\n",
    .options = options,
    .default_arch = "gfx942",
    .run = run,
};
