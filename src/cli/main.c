// Picks the command, parses its options and the common ones, and runs it.
#include "cli/cli.h"

#include <locale.h>
#include <string.h>

#define COMMAND(command) extern const Command command;
#include "commands.inc"
#undef COMMAND

static const Command *commands[] = {
#define COMMAND(command) &command,
#include "commands.inc" // NOLINT(readability-duplicate-include)
    NULL,
};

static int by_order(const void *a, const void *b) {
  return (int)((*(const Command *const *)a)->order - (*(const Command *const *)b)->order);
}

static void print_help(FILE *out) {
  fputs("Usage: waveport COMMAND [OPTION...] ARGUMENT...\n\n"
        "Ports CUDA to AMD GPUs, checks that it gives the same answers, and makes it fast.\n\n",
        out);
  qsort(commands, G_N_ELEMENTS(commands) - 1, sizeof *commands, by_order);
  for (const Command **command = commands; *command; command++)
    fprintf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);
  fputs("\n'waveport COMMAND --help' gives its options and examples.\n", out);
}

static bool parse_archs(const char *list, GPtrArray *archs, GError **error) {
  g_auto(GStrv) names = g_strsplit_set(list, ",;", -1);
  for (char **name = names; *name; name++) {
    const Arch *arch = arch_find(g_strstrip(*name));
    if (!arch) {
      g_autoptr(GString) known = g_string_new(NULL);
      for (unsigned i = 0; i < arch_count; i++)
        g_string_append_printf(known, " %s", arch_table[i].name);
      return fail(error, "unknown architecture '%s'. Known:%s", *name, known->str);
    }
    if (!g_ptr_array_find(archs, arch, NULL)) g_ptr_array_add(archs, (void *)arch);
  }
  return true;
}

// GOption does not take a value that is attached to a short option, as in -j4.
static GStrv detach_values(const Command *command, char **words) {
  g_autoptr(GStrvBuilder) detached = g_strv_builder_new();
  for (; *words && strcmp(*words, "--") != 0; words++) {
    const char *word = *words;
    const GOptionEntry *option = word[0] == '-' && word[1] && word[2] ? command->options : NULL;
    while (option && option->long_name && option->short_name != word[1]) option++;
    if (option && option->long_name && option->arg != G_OPTION_ARG_NONE)
      g_strv_builder_add_many(detached, (char[]){'-', word[1], '\0'}, word + 2, NULL);
    else
      g_strv_builder_add(detached, word);
  }
  return g_strv_builder_end(detached);
}

static int run_command(const Command *command, int argc, char **argv) {
  g_autofree char *format = NULL, *arch_list = NULL;
  const GOptionEntry format_option[] = {
      {"format", 0, 0, G_OPTION_ARG_STRING, &format, "text, json, sarif, markdown or html", "NAME"},
      G_OPTION_ENTRY_NULL};
  const GOptionEntry arch_option[] = {{"arch", 0, 0, G_OPTION_ARG_STRING, &arch_list,
                                       "GPU architectures, such as gfx942,gfx1100 or sm_90",
                                       "LIST"},
                                      G_OPTION_ENTRY_NULL};
  g_autofree char *name = g_strconcat("waveport ", command->name, NULL);
  g_set_prgname(name);
  g_autoptr(GOptionContext) context = g_option_context_new(command->usage);
  g_option_context_set_summary(context, command->summary);
  g_option_context_set_description(context, command->examples);
  if (command->options) g_option_context_add_main_entries(context, command->options, NULL);
  if (command->default_arch) g_option_context_add_main_entries(context, arch_option, NULL);
  g_option_context_add_main_entries(context, format_option, NULL);

  int own = 0;
  while (own < argc && strcmp(argv[own], "--") != 0) own++;
  Invocation invocation = {.rest = argv + MIN(own + 1, argc)};
  g_auto(GStrv) words = detach_values(command, argv);

  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) archs = g_ptr_array_new();
  const char *default_arch = command->default_arch ? command->default_arch : "";
  if (!g_option_context_parse_strv(context, &words, &error) ||
      (format && !report_parse_format(format, &invocation.format, &error)) ||
      !parse_archs(arch_list && *arch_list ? arch_list : default_arch, archs, &error))
    return cli_fail(error);
  invocation.operands = words + 1;
  invocation.operand_count = g_strv_length(words) - 1;
  invocation.archs = (const Arch **)archs->pdata;
  invocation.arch_count = archs->len;
  return command->run(&invocation);
}

int main(int argc, char **argv) {
  // Only the character set follows the user's locale: numbers are read and written one way.
  setlocale(LC_CTYPE, "");
  if (argc < 2) {
    print_help(stderr);
    return EXIT_USAGE;
  }
  if (g_strv_contains((const char *[]){"help", "--help", "-h", NULL}, argv[1])) {
    print_help(stdout);
    return EXIT_DONE;
  }
  if (g_str_equal(argv[1], "--version")) {
    puts("waveport " WAVEPORT_VERSION);
    return EXIT_DONE;
  }
  for (const Command **command = commands; *command; command++)
    if (g_str_equal(argv[1], (*command)->name)) return run_command(*command, argc - 1, argv + 1);
  return cli_complain("unknown command '%s'. 'waveport --help' lists them", argv[1]);
}
