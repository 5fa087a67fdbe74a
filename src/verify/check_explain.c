// An error inside ROCm's headers or ours is moved to the user's line that led there. The first row
// of data/check/explanations.tsv that matches it says what it means for a port.
#include "verify/check_explain.h"

#include "base/embedded.h"
#include "codeobj/codeobj.h"
#include "toolchain/diagnostics.h"

#include <string.h>

typedef struct {
  bool is_warning;
  const char *rule;
  GRegex *pattern;
  const char *advice;
} Explanation;

static void add_explanation(char **fields, void *context) {
  Explanation row = {g_str_equal(fields[0], "warning"), fields[1],
                     g_regex_new(fields[2], G_REGEX_RAW, 0, NULL), fields[3]};
  g_array_append_val((GArray *)context, row);
}

static void *load_explanations(void *unused) {
  (void)unused;
  GArray *rows = g_array_new(false, false, sizeof(Explanation));
  embedded_rows("data/check/explanations.tsv", 4, add_explanation, rows);
  return rows;
}

// Returns the advice for a diagnostic and sets its rule, or returns NULL.
static char *explain(const Diagnostic *diagnostic, const char **rule) {
  static GOnce once = G_ONCE_INIT;
  const GArray *rows = g_once(&once, load_explanations, NULL);
  for (unsigned i = 0; i < rows->len; i++) {
    const Explanation *row = &g_array_index(rows, Explanation, i);
    g_autoptr(GMatchInfo) match = NULL;
    if (row->is_warning != (diagnostic->severity == SEVERITY_WARNING) ||
        !g_regex_match(row->pattern, diagnostic->message, 0, &match))
      continue;
    *rule = row->rule;
    return g_match_info_expand_references(match, row->advice, NULL);
  }
  return NULL;
}

const char *check_shown_path(const char *path) {
  g_autofree char *here = g_get_current_dir();
  size_t length = strlen(here);
  bool is_inside = g_str_has_prefix(path, here) && path[length] == '/';
  return g_intern_string(is_inside ? path + length + 1 : g_str_equal(path, here) ? "." : path);
}

static char *read_line(Place place) {
  enum { LENGTH_LIMIT = 200 };
  g_autofree char *text = NULL;
  if (!place.line || !g_file_get_contents(place.file, &text, NULL, NULL)) return NULL;
  const char *start = text;
  for (unsigned line = 1; start && line < place.line; line++)
    if ((start = strchr(start, '\n'))) start++;
  return start ? g_strndup(start, MIN(strcspn(start, "\r\n"), LENGTH_LIMIT)) : NULL;
}

static Finding *add_finding(Report *report, Severity severity, const char *rule, Place place,
                            const char *message) {
  place.file = check_shown_path(place.file);
  Finding *finding = report_add(report, severity, rule, place, "%s", message);
  finding->excerpt = read_line(place);
  return finding;
}

// The message, with where it arose if that is elsewhere, and why overloads were turned down.
static char *describe(const Diagnostic *diagnostic, Place place) {
  GString *message = g_string_new(diagnostic->message);
  const char *note = diagnostic->notes->len ? diagnostic->notes->pdata[0] : "";
  if (g_str_has_prefix(note, "candidate") && strchr(note, ':'))
    g_string_append_printf(message, "; %s", note);
  if (diagnostic->place.file && diagnostic->place.file != place.file)
    g_string_append_printf(message, " (in %s:%u)", check_shown_path(diagnostic->place.file),
                           diagnostic->place.line);
  return g_string_free(message, false);
}

static void add_unexplained_failure(Report *report, Severity severity, const char *rule,
                                    const ProcessResult *result, const char *file) {
  enum { TAIL = 600 };
  const char *tail = result->out + (result->out_size > TAIL ? result->out_size - TAIL : 0);
  Finding *finding = report_add(report, severity, rule, (Place){check_shown_path(file), 0, 0},
                                "failed with exit status %d", result->status);
  if (*tail) finding->excerpt = g_strdup(tail);
}

static bool report_timeout(Report *report, const ProcessResult *result, const char *file) {
  if (!result->timed_out) return false;
  report_add(report, SEVERITY_ERROR, "timeout", (Place){check_shown_path(file), 0, 0},
             "not checked, as its project reached the time limit")
      ->fix = g_strdup("Raise --timeout.");
  return true;
}

static bool is_guarded(const Finding *finding) {
  return finding->excerpt && strstr(finding->excerpt, "WAVEPORT_TODO");
}

// Returns the finding that it added, if any. Errors that follow from a guard on their line add
// none.
static Finding *add_diagnostic(Report *report, Diagnostic *diagnostic, const char *file,
                               const Finding *previous) {
  Place place = diagnostic_user_place(diagnostic, codeobj_is_library_file);
  if (!place.file || (codeobj_is_library_file(place.file) && !g_str_equal(place.file, file)))
    place = (Place){file, 0, 0};
  if (previous && is_guarded(previous) && previous->place.line == place.line) return NULL;
  g_autofree char *original = diagnostic->message;
  diagnostic->message = describe(diagnostic, place);
  const char *rule = "compile-error";
  char *advice = explain(diagnostic, &rule);
  if (diagnostic->severity == SEVERITY_WARNING && !advice) return NULL;
  Finding *finding = add_finding(report, diagnostic->severity, rule, place, diagnostic->message);
  if (is_guarded(finding) && finding->severity == SEVERITY_ERROR) {
    finding->rule = g_intern_static_string("unported-construct");
    g_free(advice);
    advice = g_strdup(
        "The port left this guard. `waveport audit` on the original says what to write instead.");
  }
  finding->fix = advice;
  return finding;
}

void check_explain_compile(Report *report, const ProcessResult *result, const char *file,
                           const char *folder) {
  if (report_timeout(report, result, file)) return;
  g_autoptr(GPtrArray) diagnostics = diagnostics_parse(result->out, folder);
  const Finding *last_error = NULL;
  for (unsigned i = 0; i < diagnostics->len; i++) {
    Diagnostic *diagnostic = diagnostics->pdata[i];
    if (g_str_has_prefix(diagnostic->message, "too many errors")) continue;
    const Finding *finding = add_diagnostic(report, diagnostic, file, last_error);
    if (finding && finding->severity == SEVERITY_ERROR) last_error = finding;
  }
  if (result->status != 0 && !last_error)
    add_unexplained_failure(report, SEVERITY_ERROR, "compile-error", result, file);
}

void check_explain_build(Report *report, Severity severity, const ProcessResult *result,
                         const char *build_file) {
  if (report_timeout(report, result, build_file)) return;
  g_autofree char *folder = g_path_get_dirname(build_file);
  g_autoptr(GPtrArray) diagnostics = diagnostics_parse(result->out, folder);
  unsigned before = report->findings->len;
  for (unsigned i = 0; i < diagnostics->len; i++) {
    const Diagnostic *diagnostic = diagnostics->pdata[i];
    if (diagnostic->severity != SEVERITY_ERROR) continue;
    bool is_own = diagnostic->place.file && g_str_has_prefix(diagnostic->place.file, folder);
    add_finding(report, severity, "build-file",
                is_own ? diagnostic->place : (Place){build_file, 0, 0}, diagnostic->message);
  }
  if (report->findings->len == before)
    add_unexplained_failure(report, severity, "build-file", result, build_file);
}
