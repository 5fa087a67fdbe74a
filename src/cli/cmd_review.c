// waveport review: reads the options, and reviews or repairs a file or a tree.
#include "cli/cli.h"
#include "review/review.h"

static char *block, *flag_words;
static GStrv folders, macros;

static const GOptionEntry options[] = {
    {"block", 0, 0, G_OPTION_ARG_STRING, &block, "Review every kernel with this block, as in 256 or 32x8", "SHAPE"},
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
         fail(error, "--block takes up to three sizes, as in 32x8, with at most 1024 threads in all");
}

static GStrv read_flags(const Invocation *invocation, GError **error) {
  g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
  g_auto(GStrv) words = NULL;
  if (flag_words && *flag_words && !g_shell_parse_argv(flag_words, NULL, &words, error)) return NULL;
  for (char **folder = folders; folder && *folder; folder++) g_strv_builder_add(flags, text_format("-I%s", *folder));
  for (char **macro = macros; macro && *macro; macro++) g_strv_builder_add(flags, text_format("-D%s", *macro));
  if (words) g_strv_builder_addv(flags, (const char **)words);
  if (invocation->rest) g_strv_builder_addv(flags, (const char **)invocation->rest);
  return g_strv_builder_end(flags);
}

static int run(const Invocation *invocation) {
  g_autoptr(GError) error = NULL;
  if (invocation->operand_count != 1) return cli_complain("name one CUDA or HIP file, or one folder");
  g_auto(GStrv) flags = read_flags(invocation, &error);
  ReviewOptions review = {invocation->archs, invocation->arch_count, (const char *const *)flags, .port = NULL};
  if (!flags || (block && !read_block(review.block, &error))) return cli_fail(error);
  g_autoptr(Report) report = review_file(invocation->operands[0], &review, &error);
  return report ? cli_finish(invocation, report) : cli_fail(error);
}

const Command cmd_review = {
    .name = "review",
    .order = 60,
    .usage = "PATH [-- FLAGS]",
    .summary = "Find what makes kernels slow, and fix it",
    .examples = "waveport review kernels.cu --arch sm_90,gfx942\n"
                "waveport review main.cu --fix=unsafe -o fixed",
    .options = options,
    .default_arch = "",
    .run = run,
};
