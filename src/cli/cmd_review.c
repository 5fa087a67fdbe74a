// waveport review: reads the options, and reviews or repairs a file or a tree.
#include "cli/cli.h"
#include "repair/repair.h"

static char *block, *flag_words, *output;
static GStrv folders, macros;
static gboolean fixes, allows_unsafe, no_run;
static const char *swallowed_path;
static double timeout = 60;

static gboolean take_fix(G_GNUC_UNUSED const char *name, const char *value,
                         G_GNUC_UNUSED void *data, GError **error) {
  fixes = true;
  allows_unsafe = g_strcmp0(value, "unsafe") == 0;
  // In `--fix PATH`, the parser takes the path for the option's value.
  if (!value || allows_unsafe || g_str_equal(value, "safe")) return true;
  if (!g_file_test(value, G_FILE_TEST_EXISTS))
    return fail(error, "--fix takes safe or unsafe, not %s", value);
  swallowed_path = g_intern_string(value);
  return true;
}

static const GOptionEntry options[] = {
    {"fix", 0, G_OPTION_FLAG_OPTIONAL_ARG | G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, take_fix,
     "Apply the fixes that keep the results. With =unsafe, also those that state an assumption",
     "unsafe"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the fixed sources to this folder",
     "DIR"},
    {"no-run", 0, 0, G_OPTION_ARG_NONE, &no_run, "Do not run the program to check a fix", NULL},
    {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &timeout,
     "Time limit to build and run each version (default 60)", "SECONDS"},
    {"block", 0, 0, G_OPTION_ARG_STRING, &block,
     "Review every kernel with this block, as in 256 or 32x8", "SHAPE"},
    {"include", 'I', 0, G_OPTION_ARG_FILENAME_ARRAY, &folders, "Look for headers here too", "DIR"},
    {"define", 'D', 0, G_OPTION_ARG_FILENAME_ARRAY, &macros, "Define a macro", "NAME[=VALUE]"},
    {"flags", 0, 0, G_OPTION_ARG_FILENAME, &flag_words, "More nvcc flags", "WORDS"},
    G_OPTION_ENTRY_NULL};

static bool read_block(unsigned shape[3], GError **error) {
  g_auto(GStrv) parts = g_strsplit_set(block, "x,", -1);
  unsigned count = g_strv_length(parts);
  bool is_valid = count >= 1 && count <= 3;
  for (unsigned axis = 0; axis < 3; axis++) {
    guint64 size = 1;
    is_valid &= axis >= count || g_ascii_string_to_unsigned(parts[axis], 10, 1, 1024, &size, NULL);
    shape[axis] = size;
  }
  return (is_valid && shape[0] * shape[1] * shape[2] <= 1024) ||
         fail(error,
              "--block takes up to three sizes, as in 32x8, with at most 1024 threads in all");
}

static GStrv read_flags(GError **error) {
  g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
  g_auto(GStrv) words = NULL;
  if (!cli_split(flag_words, &words, error)) return NULL;
  for (char **folder = folders; folder && *folder; folder++)
    g_strv_builder_add(flags, text_format("-I%s", *folder));
  for (char **macro = macros; macro && *macro; macro++)
    g_strv_builder_add(flags, text_format("-D%s", *macro));
  if (words) g_strv_builder_addv(flags, (const char **)words);
  return g_strv_builder_end(flags);
}

static int run(const Invocation *invocation) {
  g_autoptr(GError) error = NULL;
  if (invocation->operand_count != !swallowed_path)
    return cli_complain("name one CUDA or HIP file, or one folder");
  if (output && !fixes) return cli_complain("-o names the folder for --fix");
  if (!(timeout > 0 && timeout < 1e9)) return cli_complain("--timeout takes a number of seconds");
  const char *path = swallowed_path ? swallowed_path : invocation->operands[0];
  g_auto(GStrv) flags = read_flags(&error);
  ReviewOptions review = {invocation->archs, invocation->arch_count, (const char *const *)flags,
                          .port = repair_port_for_review};
  if (!flags || (block && !read_block(review.block, &error))) return cli_fail(error);
  g_autoptr(Report) report = review_file(path, &review, &error);
  RepairOptions repair = {&review, allows_unsafe, no_run, (const char *const *)invocation->rest,
                          timeout, output};
  if (!report || (fixes && !repair_path(path, &repair, report, &error))) return cli_fail(error);
  report->brief = fixes;
  return cli_finish(invocation, report);
}

const Command cmd_review = {
    .name = "review",
    .order = 60,
    .usage = "PATH [-- ARGUMENT...]",
    .summary = "Find what makes kernels slow, and fix it",
    .examples = "Examples:\n"
                "  waveport review kernels.cu --arch sm_90,gfx942 --block 32x8\n"
                "  waveport review main.cu --fix=unsafe -o fixed -- 1000\n",
    .options = options,
    .default_arch = "",
    .run = run,
};
