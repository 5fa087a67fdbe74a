#include "cli/cli.h"
#include "port/port.h"

static char *output, *names;
static gboolean in_place, diff, all;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the ported tree to this folder",
     "DIR"},
    {"in-place", 0, 0, G_OPTION_ARG_NONE, &in_place, "Change the files, and keep a backup", NULL},
    {"diff", 0, 0, G_OPTION_ARG_NONE, &diff, "Print a patch, with the report on stderr", NULL},
    {"names", 0, 0, G_OPTION_ARG_STRING, &names, "Spell the API as hip (default) or cuda",
     "hip|cuda"},
    {"all", 0, 0, G_OPTION_ARG_NONE, &all, "List every file, name and finding", NULL},
    G_OPTION_ENTRY_NULL,
};

static int run(const Invocation *invocation) {
  if (invocation->operand_count != 1) return cli_complain("port takes one file or folder");
  if (!!output + in_place + diff != 1 || (output && !*output))
    return cli_complain("port needs one of -o DIR, --in-place and --diff");
  if (names && !g_str_equal(names, "hip") && !g_str_equal(names, "cuda"))
    return cli_complain("--names is hip or cuda, not '%s'", names);
  for (unsigned i = 0; i < invocation->arch_count; i++)
    if (invocation->archs[i]->vendor != VENDOR_AMD)
      return cli_complain("port takes AMD architectures, and %s is not one",
                          invocation->archs[i]->name);

  // In a report for programs, the patch is one of its parts.
  g_autofree char *patch = NULL;
  size_t patch_size;
  bool embed = diff && invocation->format != FORMAT_TEXT;
  PortOptions port = {.mode = diff       ? PORT_DIFF
                              : in_place ? PORT_IN_PLACE
                                         : PORT_FOLDER,
                      .output = output,
                      .diff = embed ? open_memstream(&patch, &patch_size) : stdout,
                      .cuda_names = g_strcmp0(names, "cuda") == 0,
                      .detailed = all,
                      .whole_story = invocation->format == FORMAT_HTML,
                      .archs = invocation->archs,
                      .arch_count = invocation->arch_count};
  g_autoptr(Report) report = report_new("port");
  g_autoptr(GError) error = NULL;
  bool done = port_run(invocation->operands[0], &port, report, &error);
  if (embed) {
    fclose(port.diff);
    report_block(report, "diff", "Changes", patch);
  }
  report->lines_moved = in_place;
  if (!done) return cli_fail(error);
  return cli_finish_on(diff && !embed ? stderr : stdout, invocation, report);
}

const Command cmd_port = {
    .name = "port",
    .order = 20,
    .usage = "PATH (-o DIR | --in-place | --diff)",
    .summary = "Rewrite sources and build files for HIP, with CUDA's results",
    .examples = "Examples:\n"
                "  waveport port my-project -o my-project-hip\n"
                "  waveport port . --in-place --names cuda\n"
                "  waveport port kernel.cu --diff | less\n",
    .options = options,
    .default_arch = "gfx942",
    .run = run,
};
