#include "cli/commands.h"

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

const Command *const *commands_all(void) {
  qsort(commands, G_N_ELEMENTS(commands) - 1, sizeof *commands, by_order);
  return commands;
}

// The word is the name cut short, or has one slip: a letter more, fewer or other, or two swapped.
static bool is_near(const char *word, const char *name) {
  size_t start = 0, word_end = strlen(word), name_end = strlen(name);
  while (word[start] && word[start] == name[start]) start++;
  if (start >= 3 && !word[start]) return true;
  while (word_end > start && name_end > start && word[word_end - 1] == name[name_end - 1])
    word_end--, name_end--;
  return MAX(word_end, name_end) <= start + 1 ||
         (word_end == start + 2 && name_end == word_end && word[start] == name[start + 1] &&
          word[start + 1] == name[start]);
}

const Command *commands_find(const char *name, GError **error) {
  const Command *near = NULL;
  for (const Command *const *command = commands_all(); *command; command++) {
    if (g_str_equal(name, (*command)->name)) return *command;
    if (!near && is_near(name, (*command)->name)) near = *command;
  }
  if (near)
    fail(error, "unknown command '%s'. Did you mean '%s'?", name, near->name);
  else
    fail(error, "unknown command '%s'. 'waveport --help' lists them", name);
  return NULL;
}

GArray *command_options(const Command *command, CommonOptions *values) {
  const GOptionEntry arch = {"arch",
                             0,
                             0,
                             G_OPTION_ARG_STRING,
                             &values->archs,
                             "GPU architectures, such as gfx942,gfx1100 or sm_90",
                             "LIST"};
  const GOptionEntry format = {
      "format", 0, 0, G_OPTION_ARG_STRING, &values->format, "text, json, sarif, markdown or html",
      "NAME"};
  GArray *options = g_array_new(true, true, sizeof(GOptionEntry));
  for (const GOptionEntry *own = command->options; own && own->long_name; own++)
    g_array_append_val(options, *own);
  if (command->default_arch) g_array_append_val(options, arch);
  if (!command->has_no_report) g_array_append_val(options, format);
  return options;
}

GOptionContext *command_parser(const Command *command, CommonOptions *values) {
  g_autofree char *name = g_strconcat("waveport ", command->name, NULL);
  g_set_prgname(name);
  g_autoptr(GArray) options = command_options(command, values);
  GOptionContext *parser = g_option_context_new(command->usage);
  g_option_context_set_summary(parser, command->summary);
  g_option_context_set_description(parser, command->examples);
  g_option_context_add_main_entries(parser, (const GOptionEntry *)options->data, NULL);
  return parser;
}

GStrv command_examples(const Command *command) {
  g_auto(GStrv) lines = g_strsplit(command->examples, "\n", -1);
  g_autoptr(GStrvBuilder) examples = g_strv_builder_new();
  for (char **line = lines; *line; line++)
    if (!g_str_equal(*line, "Examples:") && (**line || line[1]))
      g_strv_builder_add(examples, *line + (g_str_has_prefix(*line, "  ") ? 2 : 0));
  return g_strv_builder_end(examples);
}
