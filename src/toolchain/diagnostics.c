// Each line is tried against a table of the forms that tools print. Lines that match none, such as
// source excerpts and carets, are skipped.
#include "toolchain/diagnostics.h"

#include <stdlib.h>
#include <string.h>

#define KIND "(?:fatal |catastrophic )?(?<kind>error|warning|note)"

typedef enum { LINE_MESSAGE, LINE_INCLUDE, LINE_INSTANCE, LINE_CMAKE } LineKind;

static const struct {
  LineKind kind;
  const char *pattern;
} forms[] = {
    {LINE_INCLUDE, "^(?:In file included| {10,}) from (?<file>.+?):(?<line>\\d+)(?::\\d+)?[:,]$"},
    // nvcc leaves out the file when it is the diagnostic's own.
    {LINE_INSTANCE, "^ +(?:detected during )?(?:instantiation|implicit|processing) .* at line "
                    "(?<line>\\d+)(?: of (?<file>.+))?$"},
    {LINE_MESSAGE, "^(?<file>\\S.*?):(?<line>\\d+)(?::(?<column>\\d+))?: " KIND ": (?<text>.*)"},
    {LINE_MESSAGE, "^(?<file>\\S.*?)\\((?<line>\\d+)\\): " KIND "(?: #[-\\w]+)?: (?<text>.*)"},
    // The code generator: "error: a.cu:3:0: local memory (70000) exceeds limit".
    {LINE_MESSAGE, "^(?:lld: )?" KIND ": (?:<unknown>:0:0|(?<file>\\S.*?):(?<line>\\d+):"
                   "(?<column>\\d+)): (?<text>.*)"},
    {LINE_MESSAGE, "^(?:[-+./\\w]+ ?:? )?" KIND " *: (?!.*command failed|ld returned)(?<text>.*)"},
    {LINE_MESSAGE, "^(?:nvcc|ptxas|nvlink) fatal *: (?<text>.*)"},
    {LINE_MESSAGE, "^hip-launcher: (?<text>.*)"},
    {LINE_MESSAGE, "^\\S.*: (?<text>(?:undefined reference to|multiple definition of|cannot find "
                   "-l).*)"},
    {LINE_MESSAGE, "^(?<file>\\S.*?):(?<line>\\d+): \\*\\*\\* (?<text>.*?)\\.?  Stop\\.$"},
    {LINE_MESSAGE, "^g?make(?:\\[\\d+\\])?: \\*\\*\\* (?<text>No .*?)\\.?(?:  Stop\\.)?$"},
    {LINE_CMAKE, "^CMake Error(?: at (?<file>.+?):(?<line>\\d+).*| in .*)?:(?<text>.*)"},
};

// Notes that name a cause of the error, not a declaration that it is compared with.
static const char *const trail_notes[] = {"in instantiation", "called by",   "while ",
                                          "in call to",       "in implicit", "during ",
                                          "expanded from"};

typedef struct {
  const char *folder;
  GPtrArray *diagnostics;
  GHashTable *seen;
  GArray *includes;    // The chain printed last, outermost first.
  Diagnostic *current; // Takes the notes that follow. NULL after a repeat.
  unsigned causes;     // How much of its trail is from notes.
} Reader;

static void diagnostic_free(void *data) {
  Diagnostic *diagnostic = data;
  g_free(diagnostic->message);
  g_array_unref(diagnostic->trail);
  g_ptr_array_unref(diagnostic->notes);
  g_free(diagnostic);
}

// Returns NULL for a group that is absent or empty.
static char *group(const GMatchInfo *match, const char *name) {
  char *text = g_match_info_fetch_named(match, name);
  if (text && !*text) g_clear_pointer(&text, g_free);
  return text;
}

static unsigned group_number(const GMatchInfo *match, const char *name) {
  g_autofree char *text = group(match, name);
  return text ? strtoul(text, NULL, 10) : 0;
}

static Place read_place(const Reader *reader, const GMatchInfo *match) {
  g_autofree char *file = group(match, "file");
  if (!file || *file == '<') return (Place){0};
  g_autofree char *path = reader->folder ? g_canonicalize_filename(file, reader->folder) : NULL;
  return (Place){g_intern_string(path ? path : file), group_number(match, "line"),
                 group_number(match, "column")};
}

static void add_note(Reader *reader, Place place, const char *text) {
  if (!reader->current) return;
  g_ptr_array_add(reader->current->notes, g_strdup(text));
  for (size_t i = 0; place.file && i < G_N_ELEMENTS(trail_notes); i++)
    if (g_str_has_prefix(text, trail_notes[i]))
      g_array_insert_val(reader->current->trail, reader->causes++, place);
}

static void add_diagnostic(Reader *reader, Severity severity, Place place, const char *text) {
  reader->current = NULL;
  char *key = g_strdup_printf("%p:%u:%u:%s", (void *)place.file, place.line, place.column, text);
  if (!g_hash_table_add(reader->seen, key)) return;
  Diagnostic *diagnostic = g_new(Diagnostic, 1);
  *diagnostic = (Diagnostic){severity, place, g_strdup(text), g_array_new(0, 0, sizeof(Place)),
                             g_ptr_array_new_with_free_func(g_free)};
  for (unsigned i = reader->includes->len; i-- > 0;)
    g_array_append_val(diagnostic->trail, g_array_index(reader->includes, Place, i));
  g_ptr_array_add(reader->diagnostics, diagnostic);
  reader->current = diagnostic;
  reader->causes = 0;
}

// CMake prints its message on the indented lines below the heading.
static char *read_paragraph(const char *first, char *const *lines) {
  GString *text = g_string_new(first);
  for (; *lines && **lines == ' '; lines++)
    g_string_append_printf(text, " %s", *lines + strspn(*lines, " "));
  return g_strstrip(g_string_free(text, false));
}

static void read_line(Reader *reader, LineKind kind, const GMatchInfo *match, char *const *line) {
  Place place = read_place(reader, match);
  if (kind == LINE_INCLUDE) {
    // Clang prints the outermost first, and gcc, with its indented lines, the innermost.
    if (place.file)
      g_array_insert_val(reader->includes, **line == ' ' ? 0 : reader->includes->len, place);
    return;
  }
  if (kind == LINE_INSTANCE) {
    if (!reader->current) return;
    if (!place.file) place = (Place){reader->current->place.file, group_number(match, "line"), 0};
    if (place.file) g_array_insert_val(reader->current->trail, reader->causes++, place);
    return;
  }
  g_autofree char *severity = group(match, "kind");
  g_autofree char *first = group(match, "text");
  g_autofree char *text = kind == LINE_CMAKE ? read_paragraph(first, line + 1) : g_strdup(first);
  if (text && g_strcmp0(severity, "note") == 0)
    add_note(reader, place, text);
  else if (text)
    add_diagnostic(reader, g_strcmp0(severity, "warning") ? SEVERITY_ERROR : SEVERITY_WARNING,
                   place, text);
  g_array_set_size(reader->includes, 0);
}

static void *compile_forms(void *unused) {
  (void)unused;
  static GRegex *patterns[G_N_ELEMENTS(forms)];
  for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
    patterns[i] = g_regex_new(forms[i].pattern, G_REGEX_RAW, 0, NULL);
  return patterns;
}

GPtrArray *diagnostics_parse(const char *output, const char *folder) {
  static GOnce once = G_ONCE_INIT;
  GRegex **patterns = g_once(&once, compile_forms, NULL);
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GArray) includes = g_array_new(false, false, sizeof(Place));
  Reader reader = {folder, g_ptr_array_new_with_free_func(diagnostic_free), seen, includes, NULL,
                   0};
  g_auto(GStrv) lines = g_strsplit_set(output, "\n", -1);
  for (char **line = lines; *line; line++) {
    g_strchomp(*line);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
      g_autoptr(GMatchInfo) match = NULL;
      if (!g_regex_match(patterns[i], *line, 0, &match)) continue;
      read_line(&reader, forms[i].kind, match, line);
      break;
    }
  }
  return reader.diagnostics;
}

Place diagnostic_user_place(const Diagnostic *diagnostic, bool (*is_library)(const char *file)) {
  if (diagnostic->place.file && !is_library(diagnostic->place.file)) return diagnostic->place;
  for (unsigned i = 0; i < diagnostic->trail->len; i++) {
    Place place = g_array_index(diagnostic->trail, Place, i);
    if (!is_library(place.file)) return place;
  }
  return diagnostic->place;
}
