// waveport help: the overview, one command's options, or the whole man page.
#include "cli/commands.h"

static gboolean man;

static const GOptionEntry options[] = {
    {"man", 0, 0, G_OPTION_ARG_NONE, &man, "Print the man page, as roff", NULL},
    G_OPTION_ENTRY_NULL,
};

static int run(const Invocation *invocation) {
  if (!invocation->operand_count) {
    (man ? help_write_man_page : help_write_overview)(stdout);
    return cli_flush();
  }
  g_autoptr(GError) error = NULL;
  const Command *command = commands_find(invocation->operands[0], &error);
  if (!command) return cli_fail(error);
  CommonOptions unused;
  g_autoptr(GOptionContext) parser = command_parser(command, &unused);
  g_autofree char *text = g_option_context_get_help(parser, true, NULL);
  g_print("%s", text);
  return cli_flush();
}

const Command cmd_help = {
    .name = "help",
    .order = 230,
    .usage = "[COMMAND]",
    .summary = "List the commands, or one command's options",
    .examples = "Examples:\n"
                "  waveport help port\n"
                "  waveport help --man | man -l -\n",
    .options = options,
    .has_no_report = true,
    .run = run,
};
