// A command line is cut down to the flags that say how to read its sources, so that each can be
// compiled again by itself, for another GPU, into another place.
#include "toolchain/commands.h"

#include "base/files.h"

#include <jansson.h>
#include <string.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

Language language_of_file(const char *path) {
  const char *extension = strrchr(path, '.');
  if (!extension) return LANGUAGE_NONE;
  if (g_strv_contains(WORDS(".cu", ".hip"), extension)) return LANGUAGE_GPU;
  if (g_strv_contains(WORDS(".cpp", ".cc", ".cxx", ".C", ".c++"), extension)) return LANGUAGE_CXX;
  return g_str_equal(extension, ".c") ? LANGUAGE_C : LANGUAGE_NONE;
}

static void command_free(void *data) {
  CompileCommand *command = data;
  g_free(command->folder);
  g_free(command->file);
  g_strfreev(command->flags);
  g_free(command);
}

CompileCommand *command_copy(const CompileCommand *command) {
  CompileCommand *copy = g_new(CompileCommand, 1);
  *copy = (CompileCommand){g_strdup(command->folder), g_strdup(command->file), command->language,
                           g_strdupv(command->flags)};
  return copy;
}

GPtrArray *commands_new(void) { return g_ptr_array_new_with_free_func(command_free); }

static bool matches(const char *pattern, const char *word) {
  return g_regex_match_simple(pattern, word, G_REGEX_RAW, 0);
}

// Skips launchers and variable settings. Returns NULL if the command is no compiler's.
static const char *const *find_compiler(const char *const *argv) {
  static const char compiler[] =
      "(^|[-/])(nvcc|hipcc|g?cc|[cg]\\+\\+|(amd)?clang(\\+\\+)?|mpi(cc|c\\+\\+|cxx))(-[\\d.]+)?$";
  for (; *argv; argv++) {
    if (matches("^(--|\\w+=)|(^|/)(bash|env|time|s?ccache|distcc|hip-launcher)$", *argv)) continue;
    return matches(compiler, *argv) ? argv : NULL;
  }
  return NULL;
}

static Language language_named(const char *name) {
  if (g_strv_contains(WORDS("cu", "cuda", "hip"), name)) return LANGUAGE_GPU;
  if (g_str_equal(name, "c++")) return LANGUAGE_CXX;
  return g_str_equal(name, "c") ? LANGUAGE_C : LANGUAGE_NONE;
}

static bool is_dropped_with_value(const char *word) {
  return g_strv_contains(WORDS("-o", "--output-file", "-MF", "-MT", "-MQ", "-Xlinker"), word);
}

static bool is_dropped(const char *word) {
  return g_strv_contains(WORDS("-c", "--compile", "-MD", "-MMD", "-MP", "-ptx", "--ptx", "-cubin",
                               "--cubin", "-fatbin", "--fatbin", "-lib", "-shared", "--shared"),
                         word) ||
         matches(
             "^(--offload-arch=|--output-file=|-o=|-M[FT].|-Wl,|-l(?!ineinfo))|^[^-].*\\.(o|a|so)$",
             word);
}

void commands_add(GPtrArray *commands, const char *folder, const char *const *argv) {
  if (!(argv = find_compiler(argv))) return;
  bool is_hipcc = g_str_has_suffix(*argv, "hipcc");
  Language forced = LANGUAGE_NONE;
  g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
  g_autoptr(GPtrArray) sources = g_ptr_array_new();
  for (argv++; *argv; argv++) {
    if (g_strv_contains(WORDS("-E", "-M", "-MM"), *argv)) return;
    if (argv[1] && is_dropped_with_value(*argv))
      argv++;
    else if (argv[1] && g_strv_contains(WORDS("-x", "--x"), *argv))
      forced = language_named(*++argv);
    else if (g_str_has_prefix(*argv, "-x="))
      forced = language_named(*argv + 3);
    else if (**argv != '-' && language_of_file(*argv) && !g_str_equal(argv[-1], "-include"))
      g_ptr_array_add(sources, (char *)*argv);
    else if (!is_dropped(*argv))
      g_strv_builder_add(kept, *argv);
  }
  g_auto(GStrv) flags = g_strv_builder_end(kept);
  for (unsigned i = 0; i < sources->len; i++) {
    Language language = forced ? forced : language_of_file(sources->pdata[i]);
    if (is_hipcc && !forced && language == LANGUAGE_CXX) language = LANGUAGE_GPU;
    g_autofree char *file = g_canonicalize_filename(sources->pdata[i], folder);
    g_ptr_array_add(commands,
                    command_copy(&(CompileCommand){(char *)folder, file, language, flags}));
  }
}

static GStrv entry_arguments(const json_t *entry) {
  GStrv argv = NULL;
  const char *line = json_string_value(json_object_get(entry, "command"));
  if (line) return g_shell_parse_argv(line, NULL, &argv, NULL) ? argv : NULL;
  const json_t *arguments = json_object_get(entry, "arguments");
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  for (size_t i = 0; i < json_array_size(arguments); i++) {
    const char *word = json_string_value(json_array_get(arguments, i));
    if (!word) return NULL;
    g_strv_builder_add(words, word);
  }
  return json_is_array(arguments) ? g_strv_builder_end(words) : NULL;
}

GPtrArray *commands_read_database(const char *path, GError **error) {
  g_autofree char *text = NULL;
  if (!(text = file_read(path, FILE_DATA_LIMIT, NULL, error))) return NULL;
  json_error_t fault;
  json_auto_t *entries =
      json_loads(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), 0, &fault);
  if (!json_is_array(entries)) {
    fail(error, "%s: %s", path, entries ? "expected an array of commands" : fault.text);
    return NULL;
  }
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  g_autofree char *home = g_path_get_dirname(absolute);
  g_autoptr(GPtrArray) commands = commands_new();
  for (size_t i = 0; i < json_array_size(entries); i++) {
    const json_t *entry = json_array_get(entries, i);
    const char *directory = json_string_value(json_object_get(entry, "directory"));
    g_auto(GStrv) argv = entry_arguments(entry);
    if (!directory || !argv) {
      fail(error, "%s: entry %zu lacks a directory or a readable command", path, i + 1);
      return NULL;
    }
    g_autofree char *folder = g_canonicalize_filename(directory, home);
    commands_add(commands, folder, (const char *const *)argv);
  }
  return g_steal_pointer(&commands);
}

// Returns the length of the simple shell command at the start of a line.
static size_t simple_command_length(const char *text) {
  const char *at = text;
  for (char quote = 0; *at && (quote || !strchr(";&|()<>", *at)); at++) {
    if (*at == '\\' && quote != '\'' && at[1])
      at++;
    else if (*at == quote)
      quote = 0;
    else if (!quote && strchr("'\"", *at))
      quote = *at;
  }
  return at - text;
}

static void read_recipe_line(GPtrArray *commands, const char *line, const char *start_folder) {
  g_autofree char *folder = g_strdup(start_folder);
  while (*line) {
    size_t length = simple_command_length(line);
    g_autofree char *text = g_strndup(line, length);
    line += length + (line[length] != '\0');
    g_auto(GStrv) argv = NULL;
    if (!g_shell_parse_argv(text, NULL, &argv, NULL)) continue;
    if (g_str_equal(argv[0], "cd") && argv[1]) {
      g_autofree char *previous = folder;
      folder = g_canonicalize_filename(argv[1], previous);
    } else {
      commands_add(commands, folder, (const char *const *)argv);
    }
  }
}

GPtrArray *commands_read_make_output(const char *output, const char *folder) {
  // Continuation lines are joined. A command substitution is dropped, as a dry run has no value
  // for it, and so is the number in 2>file.
  g_autoptr(GRegex) noise =
      g_regex_new("\\\\\\r?\\n|`[^`'\\n]*`|\\$\\([^()\\n]*\\)| \\d(?=>)", G_REGEX_RAW, 0, NULL);
  g_autoptr(GRegex) move =
      g_regex_new("^\\S*make\\S*: (Entering|Leaving) directory [`'](.*)'$", G_REGEX_RAW, 0, NULL);
  g_autofree char *joined = g_regex_replace_literal(noise, output, -1, 0, " ", 0, NULL);
  g_auto(GStrv) lines = g_strsplit_set(joined, "\r\n", -1);
  g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
  g_ptr_array_add(folders, g_canonicalize_filename(folder, NULL));
  GPtrArray *commands = commands_new();
  for (char **line = lines; *line; line++) {
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(move, *line, 0, &match))
      read_recipe_line(commands, *line, folders->pdata[folders->len - 1]);
    else if (strstr(*line, ": Entering"))
      g_ptr_array_add(folders, g_match_info_fetch(match, 2));
    else if (folders->len > 1)
      g_ptr_array_set_size(folders, folders->len - 1);
  }
  return commands;
}
