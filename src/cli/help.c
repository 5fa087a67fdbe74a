// The overview that `waveport --help` prints, and the man page.
#include "base/embedded.h"
#include "cli/commands.h"

#include <string.h>

void help_write_overview(FILE *out) {
  fputs("Usage: waveport COMMAND [OPTION...] ARGUMENT...\n\n" CLI_PURPOSE ".\n\n", out);
  for (const Command *const *command = commands_all(); *command; command++)
    fprintf(out, "  %-11s %s\n", (*command)->name, (*command)->summary);
  fputs("\nExamples:\n"
        "  waveport audit my-project\n"
        "  waveport port my-project -o my-project-hip\n"
        "  waveport verify my-project\n"
        "\n'waveport COMMAND --help' gives a command's options and examples.\n",
        out);
}

// Writes text so that roff prints it as it is, and so that it can be pasted into a shell.
static void write_roff(const char *before, const char *text, const char *after, FILE *out) {
  fprintf(out, "%s\\&", before);
  for (; *text; text++) {
    const char *escape = *text == '\\' ? "\\e" : *text == '-' ? "\\-" : NULL;
    fputs(*text == '\'' ? "\\(aq" : escape ? escape : (char[]){*text, '\0'}, out);
  }
  fputs(after, out);
}

static void write_option(const GOptionEntry *option, FILE *out) {
  bool optional = option->flags & G_OPTION_FLAG_OPTIONAL_ARG;
  fputs(".TP\n", out);
  if (option->short_name) fprintf(out, "\\fB\\-%c\\fR, ", option->short_name);
  write_roff("\\fB\\-\\-", option->long_name, "\\fR", out);
  if (option->arg_description)
    write_roff(optional ? "[=\\fI" : " \\fI", option->arg_description, optional ? "\\fR]" : "\\fR",
               out);
  write_roff("\n", option->description, ".\n", out);
}

static void write_command(const Command *command, FILE *out) {
  fprintf(out, ".SS waveport %s\n\\fBwaveport %s\\fR [OPTION...] ", command->name, command->name);
  write_roff("", command->usage, "\n.PP\n", out);
  write_roff("", command->summary, ".\n", out);
  g_autoptr(GArray) options = command_options(command, &(CommonOptions){0});
  for (const GOptionEntry *option = (GOptionEntry *)options->data; option->long_name; option++)
    if (!(option->flags & G_OPTION_FLAG_HIDDEN)) write_option(option, out);
  g_auto(GStrv) examples = command_examples(command);
  fputs(".PP\nExamples:\n.RS 2\n.EX\n", out);
  for (char **example = examples; *example; example++) write_roff("", *example, "\n", out);
  fputs(".EE\n.RE\n", out);
}

void help_write_man_page(FILE *out) {
  g_auto(GStrv) parts = g_strsplit(embedded_file("data/cli/manual.roff"), "@COMMANDS@\n", 2);
  fputs(".TH WAVEPORT 1 \"\" \"waveport " WAVEPORT_VERSION "\" \"User Commands\"\n"
        ".SH NAME\nwaveport \\- " CLI_PURPOSE "\n",
        out);
  fputs(parts[0], out);
  for (const Command *const *command = commands_all(); *command; command++)
    write_command(*command, out);
  fputs(parts[1], out);
}
