// waveport completion: prints a shell's script, which hands each command line back here. The answer
// is a line for each candidate, with a tab before its description. With none, shells offer files.
#include "base/embedded.h"
#include "cli/commands.h"

#include <string.h>

static void offer(const char *typed, const char *kept, const char *word, const char *description) {
  g_autofree char *whole = g_strconcat(kept, word, NULL);
  if (g_str_has_prefix(whole, typed)) printf("%s\t%s\n", whole, description);
}

// A usage line or a value's name has literal words in lower case, as in "hip|cuda" or "find WORDS".
static void offer_literals(const char *typed, const char *kept, const char *text) {
  g_auto(GStrv) words = g_strsplit_set(text, " |()[]", -1);
  for (char **word = words; *word; word++)
    if (g_ascii_islower(**word)) offer(typed, kept, *word, "");
}

static void offer_values(const GOptionEntry *option, const char *typed) {
  size_t start = strlen(typed);
  while (start && !strchr("=,", typed[start - 1])) start--;
  g_autofree char *kept = g_strndup(typed, start);
  if (g_str_equal(option->long_name, "arch"))
    for (unsigned i = 0; i < arch_count; i++)
      offer(typed, kept, arch_table[i].name, arch_table[i].example);
  else if (g_str_equal(option->long_name, "format"))
    for (unsigned format = 0; format < FORMAT_COUNT; format++)
      offer(typed, kept, report_format_name(format), "");
  else
    offer_literals(typed, kept, option->arg_description);
}

// The option that `word` names, if it takes a value.
static const GOptionEntry *option_with_value(const GOptionEntry *option, const char *word) {
  for (; option->long_name; option++) {
    g_autofree char *name = g_strconcat("--", option->long_name, NULL);
    const char letter[] = {'-', option->short_name, '\0'};
    if (g_str_equal(word, name) || g_str_equal(word, letter))
      return option->arg_description ? option : NULL;
  }
  return NULL;
}

static void complete_in_command(const Command *command, char **words, unsigned last) {
  g_autoptr(GArray) array = command_options(command, &(CommonOptions){0});
  const GOptionEntry *options = (GOptionEntry *)array->data;
  // Bash makes a word of the = in --name=value.
  bool after_equals = g_str_equal(words[last - 1], "="), at_equals = g_str_equal(words[last], "=");
  const char *typed = at_equals ? "" : words[last];
  bool attached = g_str_has_prefix(typed, "--") && strchr(typed, '=');
  g_autofree char *name =
      attached ? g_strndup(typed, strcspn(typed, "=")) : g_strdup(words[last - 1 - after_equals]);
  const GOptionEntry *valued = option_with_value(options, name);
  if (valued &&
      (attached || after_equals || at_equals || !(valued->flags & G_OPTION_FLAG_OPTIONAL_ARG))) {
    offer_values(valued, typed);
  } else if (*typed == '-') {
    for (const GOptionEntry *option = options; option->long_name; option++)
      if (!(option->flags & G_OPTION_FLAG_HIDDEN))
        offer(typed, "--", option->long_name, option->description);
    offer(typed, "--", "help", "Show the options and examples");
  } else if (last == 1) {
    offer_literals(typed, "", command->usage);
  }
}

// The last of `words` is the one being typed.
static void complete(char **words) {
  unsigned last = g_strv_length(words) - 1;
  for (unsigned i = 0; i < last; i++)
    if (g_str_equal(words[i], "--")) return;
  if (last == 0 || (last == 1 && g_str_equal(words[0], "help") && *words[1] != '-')) {
    for (const Command *const *command = commands_all(); *command; command++)
      offer(words[last], "", (*command)->name, (*command)->summary);
    if (last == 0 && *words[0]) offer(words[0], "--", "version", "Print the version");
    if (last == 0 && *words[0]) offer(words[0], "--", "help", "List the commands");
    return;
  }
  const Command *command = commands_find(words[0], NULL);
  if (command) complete_in_command(command, words, last);
}

static int run(const Invocation *invocation) {
  if (*invocation->rest) {
    complete(invocation->rest);
    return cli_flush();
  }
  g_autofree char *path = g_strconcat("data/cli/completion.", invocation->operands[0], NULL);
  if (invocation->operand_count != 1 || !embedded_file(path))
    return cli_complain("completion takes bash, zsh or fish");
  fputs(embedded_file(path), stdout);
  return cli_flush();
}

const Command cmd_completion = {
    .name = "completion",
    .order = 220,
    .usage = "(bash | zsh | fish)",
    .summary = "Print the script that completes waveport's commands in a shell",
    .examples = "Examples:\n"
                "  waveport completion bash > ~/.local/share/bash-completion/completions/waveport\n"
                "  waveport completion fish | source\n",
    .has_no_report = true,
    .run = run,
};
