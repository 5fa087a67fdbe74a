// Ports a CMake file by including hip.cmake, and by writing ${GPU_LANGUAGE} where the file enables
// the CUDA language. hip.cmake does the rest once the project has been read, when variables,
// functions and subdirectories have all had their effect.
#include "port/build/rewrite.h"

#include <string.h>

typedef struct {
  Slice name;
  GArray *arguments; // Slice, with quotes
  Slice statement;   // The whole lines of the top-level command or block that holds it.
} Command;

// Reading commands

// Returns the end of the [==[...]==] at the start of the slice, or NULL if there is none.
static const char *skip_bracket(Slice slice) {
  if (slice.start == slice.end || *slice.start != '[') return NULL;
  Slice open = slice_find(slice, "^\\[=*\\[", 0);
  if (!open.start) return NULL;
  g_autofree char *close = g_strdelimit(slice_dup(open), "[", ']');
  const char *found = memmem(open.end, slice.end - open.end, close, strlen(close));
  return found ? found + strlen(close) : slice.end;
}

static const char *line_end(const char *at, const char *end) {
  const char *newline = memchr(at, '\n', end - at);
  return newline ? newline + 1 : end;
}

static const char *skip_blanks(const char *at, const char *end) {
  while (at < end && (g_ascii_isspace(*at) || *at == '#')) {
    const char *bracket = *at == '#' ? skip_bracket((Slice){at + 1, end}) : at + 1;
    at = bracket ? bracket : line_end(at, end);
  }
  return at;
}

// A token is a parenthesis, a command's name or an argument.
static Slice next_token(const char *at, const char *end) {
  const char *start = at = skip_blanks(at, end), *bracket = skip_bracket((Slice){at, end});
  if (bracket) return (Slice){start, bracket};
  for (bool quoted = false; at < end; at++) {
    if (!quoted && (g_ascii_isspace(*at) || strchr("()#", *at))) break;
    if (*at == '\\' && at + 1 < end)
      at++;
    else if (*at == '"')
      quoted = !quoted;
  }
  return (Slice){start, at == start && at < end ? at + 1 : at};
}

static const char *read_arguments(GArray *arguments, const char *at, const char *end) {
  for (int depth = 1; depth && at < end;) {
    Slice token = next_token(at, end);
    at = token.end;
    if (slice_equals(token, "(") || slice_equals(token, ")"))
      depth += *token.start == '(' ? 1 : -1;
    else
      g_array_append_val(arguments, token);
  }
  return at;
}

static void command_clear(void *command) { g_array_unref(((Command *)command)->arguments); }

static GArray *read_commands(const Rewrite *rewrite) {
  GArray *commands = g_array_new(false, false, sizeof(Command));
  g_array_set_clear_func(commands, command_clear);
  const char *end = rewrite->end, *statement = NULL;
  unsigned depth = 0, first = 0;
  for (const char *at = rewrite->text; at < end;) {
    Slice name = next_token(at, end), open = next_token(name.end, end);
    at = name.end;
    if (!slice_equals(open, "(")) continue;
    if (!depth) {
      const char *newline = memrchr(rewrite->text, '\n', name.start - rewrite->text);
      statement = newline ? newline + 1 : rewrite->text;
      first = commands->len;
    }
    Command command = {name, g_array_new(false, false, sizeof(Slice)), {statement, end}};
    at = read_arguments(command.arguments, open.end, end);
    g_array_append_val(commands, command);
    if (slice_matches(name, "(?i)^(if|foreach|while|function|macro|block)$")) depth++;
    if (depth && slice_matches(name, "(?i)^end(if|foreach|while|function|macro|block)$")) depth--;
    for (unsigned i = first; !depth && i < commands->len; i++)
      g_array_index(commands, Command, i).statement.end = line_end(at, end);
  }
  return commands;
}

static Slice argument(const Command *command, unsigned index) {
  Slice none = {command->name.end, command->name.end};
  return index < command->arguments->len ? g_array_index(command->arguments, Slice, index) : none;
}

static bool any_argument_matches(const Command *command, const char *pattern) {
  for (unsigned i = 0; i < command->arguments->len; i++)
    if (slice_matches(argument(command, i), pattern)) return true;
  return false;
}

// Editing

static bool enables_languages(const Command *command) {
  return slice_matches(command->name, "(?i)^(project|enable_language)$");
}

// Returns the names of the variables that hold languages, as in project(x ${languages}).
static GHashTable *find_language_lists(const GArray *commands) {
  GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (unsigned i = 0; i < commands->len; i++) {
    const Command *command = &g_array_index(commands, Command, i);
    for (unsigned j = 0; enables_languages(command) && j < command->arguments->len; j++) {
      Slice name = slice_find(argument(command, j), "^\"?\\$\\{(\\w+)\\}\"?$", 1);
      bool is_title = j == 0 && slice_matches(command->name, "(?i)project");
      if (name.start && !is_title) g_hash_table_add(names, slice_dup(name));
    }
    if (any_argument_matches(command, "^ENABLED_LANGUAGES$"))
      g_hash_table_add(names, slice_dup(argument(command, 0)));
  }
  return names;
}

static bool is_language_list(GHashTable *lists, Slice name) {
  g_autofree char *key = slice_dup(name);
  return g_hash_table_contains(lists, key);
}

static bool is_language(const Command *command, unsigned index, GHashTable *lists) {
  Slice name = command->name;
  if (slice_matches(name, "(?i)^project$"))
    return index > 0 && !slice_equals(argument(command, index - 1), "DESCRIPTION");
  if (enables_languages(command)) return true;
  if (slice_matches(name, "(?i)^check_(compiler_flag|linker_flag|source_(compiles|runs))$"))
    return index == 0;
  if (slice_matches(name, "(?i)^set$"))
    return index > 0 && is_language_list(lists, argument(command, 0));
  if (slice_matches(name, "(?i)^list$"))
    return index > 1 && is_language_list(lists, argument(command, 1));
  return slice_equals(argument(command, index + 1), "IN_LIST") &&
         is_language_list(lists, argument(command, index + 2));
}

static void port_languages(Rewrite *rewrite, const Command *command, GHashTable *lists) {
  for (unsigned i = 0; i < command->arguments->len; i++) {
    Slice text = argument(command, i);
    rewrite_check_libraries(rewrite, text);
    Slice word = slice_find(text, "(?:^\"?|;)(CUDA)(?:\"?$|;)", 1);
    if (word.start && is_language(command, i, lists))
      rewrite_replace(rewrite, word, "${GPU_LANGUAGE}");
  }
}

static void add_include(Rewrite *rewrite, const char *at) {
  g_autofree char *line = g_strdup_printf(
      "%sinclude(\"${CMAKE_CURRENT_LIST_DIR}/%s/hip.cmake\") # -DUSE_HIP=ON builds for AMD GPUs\n",
      at > rewrite->text && at[-1] != '\n' ? "\n" : "", rewrite->file->support);
  rewrite_replace(rewrite, (Slice){at, at}, line);
}

void rewrite_cmake(Rewrite *rewrite) {
  g_autoptr(GArray) commands = read_commands(rewrite);
  g_autoptr(GHashTable) lists = find_language_lists(commands);
  const char *first_edit = NULL, *after_project = NULL, *first_cuda = NULL;
  bool has_include = false, has_parts = false;
  for (unsigned i = 0; i < commands->len; i++) {
    const Command *command = &g_array_index(commands, Command, i);
    port_languages(rewrite, command, lists);
    if (!first_edit && rewrite->edits->len) first_edit = command->statement.start;
    if (!after_project && slice_matches(command->name, "(?i)^project$"))
      after_project = command->statement.end;
    if (!first_cuda && (slice_matches(command->name, MENTIONS_CUDA) ||
                        any_argument_matches(command, MENTIONS_CUDA)))
      first_cuda = command->statement.start;
    has_parts |= slice_matches(command->name, "(?i)^(add_subdirectory|include)$");
    has_include |= any_argument_matches(command, "waveport/hip\\.cmake");
    if (slice_matches(command->name, "(?i)^option$") &&
        slice_equals(argument(command, 0), "USE_HIP"))
      rewrite_report(rewrite, command->name.start, SEVERITY_WARNING, "build-has-hip",
                     "the project has a USE_HIP option of its own, which now also builds its CUDA "
                     "sources as HIP");
  }
  // In a file whose brackets do not balance, our own line may not read as a command.
  if (has_include ||
      slice_matches((Slice){rewrite->text, rewrite->end},
                    "(?m)^include\\(\"\\$\\{CMAKE_CURRENT_LIST_DIR\\}/\\S*/hip\\.cmake"))
    return;

  // The top folder must enable HIP for those below it, whether or not it names CUDA itself.
  bool is_top = g_str_equal(rewrite->file->path, "CMakeLists.txt");
  const char *at = NULL;
  if (after_project && (first_cuda || (is_top && has_parts)))
    at = after_project;
  else if (is_top)
    at = first_cuda;
  if (first_edit && (!at || first_edit < at)) at = first_edit;
  if (at) add_include(rewrite, at);
}
