// Picks the command, parses its options and the common ones, and runs it.
#include "cli/commands.h"

#include <locale.h>
#include <malloc.h>
#include <string.h>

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
  CommonOptions common = {0};
  g_autoptr(GOptionContext) parser = command_parser(command, &common);

  int own = 0;
  while (own < argc && strcmp(argv[own], "--") != 0) own++;
  Invocation invocation = {.rest = argv + MIN(own + 1, argc)};
  g_auto(GStrv) words = detach_values(command, argv);

  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) archs = g_ptr_array_new();
  const char *default_arch = command->default_arch ? command->default_arch : "";
  bool parsed = g_option_context_parse_strv(parser, &words, &error);
  g_autofree char *format = common.format, *arch_list = common.archs;
  if (!parsed && error->domain == G_OPTION_ERROR)
    return cli_complain("%s. 'waveport %s --help' lists the options", error->message,
                        command->name);
  if (!parsed || (format && !report_parse_format(format, &invocation.format, &error)) ||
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
  // One file's tokens reuse the pages of the last, where glibc would return them and fault anew.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  // The builds that we start go through `waveport compile`, unless the user has emptied this.
  g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
  if (self) g_setenv("HIP_PRECOMPILER", self, false);
  if (argc < 2) {
    help_write_overview(stderr);
    return EXIT_USAGE;
  }
  if (g_str_equal(argv[1], "--version") || g_str_equal(argv[1], "-V")) {
    puts("waveport " WAVEPORT_VERSION);
    return cli_flush();
  }
  bool asks_help = g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h");
  g_autoptr(GError) error = NULL;
  const Command *command = commands_find(asks_help ? "help" : argv[1], &error);
  return command ? run_command(command, argc - 1, argv + 1) : cli_fail(error);
}
