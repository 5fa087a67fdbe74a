// The parts of the page that show source text: findings on their lines, and diffs.
#include "report/html.h"

#include <string.h>

enum { CONTEXT_LINES = 2, LONGEST_LINE = 240 };

// Files start closed once this much is open, so that a large tree's page is quick and reads as a
// list.
enum { OPEN_FINDINGS = 40, OPEN_DIFF_BYTES = 24 << 10 };

typedef struct {
  const char *path;
  GPtrArray *findings;
  unsigned counts[SEVERITY_ERROR + 1];
  Severity worst;
} FileFindings;

typedef struct {
  GMappedFile *file;
  GPtrArray *starts; // Of each line, and then the end of the text.
} Lines;

static Lines lines_read(const char *path) {
  Lines lines = {g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, NULL)
                                                           : NULL,
                 g_ptr_array_new()};
  char *at = lines.file ? g_mapped_file_get_contents(lines.file) : NULL;
  if (!at) return lines;
  char *end = at + g_mapped_file_get_length(lines.file);
  while (at < end) {
    g_ptr_array_add(lines.starts, at);
    char *newline = memchr(at, '\n', end - at);
    at = newline ? newline + 1 : end;
  }
  g_ptr_array_add(lines.starts, end);
  return lines;
}

static void lines_clear(Lines *lines) {
  g_clear_pointer(&lines->file, g_mapped_file_unref);
  g_ptr_array_unref(lines->starts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lines, lines_clear)

// Returns the start of the line, for the caller to free, or NULL if the file has no such line.
static char *lines_get(const Lines *lines, unsigned number) {
  if (!number || number >= lines->starts->len) return NULL;
  const char *start = lines->starts->pdata[number - 1], *end = lines->starts->pdata[number];
  return g_strchomp(g_strndup(start, MIN(end - start, LONGEST_LINE)));
}

static void write_line(unsigned number, const char *text, bool marked, FILE *out) {
  fprintf(out, "<div%s><span>%u</span>", marked ? " class=hit" : "", number);
  html_text(text, -1, out);
  fputs("</div>", out);
}

// The excerpt serves where the file is gone, or no longer has that text on that line.
static void write_context(const Finding *finding, const Lines *lines, FILE *out) {
  unsigned line = finding->place.line;
  g_autofree char *own = lines_get(lines, line);
  bool is_current = own && (!finding->excerpt || strstr(own, finding->excerpt));
  if (!is_current && !finding->excerpt) return;
  fputs("<div class=source>", out);
  if (!is_current) write_line(line, finding->excerpt, true, out);
  for (unsigned n = line - MIN(line, CONTEXT_LINES); is_current && n <= line + CONTEXT_LINES; n++) {
    g_autofree char *text = lines_get(lines, n);
    if (text) write_line(n, text, n == line, out);
  }
  fputs("</div>", out);
}

static void write_finding(const Finding *finding, const Lines *lines, FILE *out) {
  const char *severity = severity_names[finding->severity];
  fprintf(out, "<article class=%s><p><b>%s</b> ", severity, severity);
  if (finding->impact) fprintf(out, "<b>(%s impact)</b> ", impact_names[finding->impact]);
  html_text(finding->message, -1, out);
  html_element("small", finding->rule, out);
  if (finding->place.line) fprintf(out, "<small>line %u</small>", finding->place.line);
  fputs("</p>", out);
  write_context(finding, lines, out);
  if (finding->fix) html_element("pre class=fix", finding->fix, out);
  fputs("</article>\n", out);
}

static void write_file(const Report *report, const FileFindings *file, bool open, FILE *out) {
  fprintf(out, "<details class=\"file");
  for (Severity severity = 0; severity <= SEVERITY_ERROR; severity++)
    if (file->counts[severity]) fprintf(out, " has-%s", severity_names[severity]);
  fprintf(out, "\"%s><summary>", open ? " open" : "");
  html_element("code", *file->path ? file->path : "General", out);
  for (int severity = SEVERITY_ERROR; severity >= 0; severity--)
    if (file->counts[severity])
      fprintf(out, "<b class=\"badge %s\">%u %s%s</b>", severity_names[severity],
              file->counts[severity], severity_names[severity],
              file->counts[severity] > 1 ? "s" : "");
  fputs("</summary>\n", out);
  g_auto(Lines) lines = lines_read(report->lines_moved ? "" : file->path);
  for (unsigned i = 0; i < file->findings->len; i++)
    write_finding(file->findings->pdata[i], &lines, out);
  fputs("</details>\n", out);
}

static void file_findings_free(void *data) {
  g_ptr_array_unref(((FileFindings *)data)->findings);
  g_free(data);
}

static int worst_first(const void *a, const void *b) {
  return (int)(*(FileFindings *const *)b)->worst - (int)(*(FileFindings *const *)a)->worst;
}

static GPtrArray *group_by_file(const Report *report) {
  GPtrArray *files = g_ptr_array_new_with_free_func(file_findings_free);
  g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
  for (unsigned i = 0; i < report->findings->len; i++) {
    Finding *finding = report->findings->pdata[i];
    FileFindings *file = g_hash_table_lookup(by_path, finding->place.file);
    if (!file) {
      file = g_new(FileFindings, 1);
      *file = (FileFindings){.path = finding->place.file, .findings = g_ptr_array_new()};
      g_hash_table_insert(by_path, (char *)file->path, file);
      g_ptr_array_add(files, file);
    }
    g_ptr_array_add(file->findings, finding);
    file->counts[finding->severity]++;
    file->worst = MAX(file->worst, finding->severity);
  }
  g_ptr_array_sort(files, worst_first);
  return files;
}

void html_findings(const Report *report, FILE *out) {
  fputs("<h2 id=findings>Findings</h2>\n<div class=findings>", out);
  for (int severity = SEVERITY_ERROR; severity >= 0; severity--) {
    const char *name = severity_names[severity];
    unsigned count = report_count(report, severity);
    if (count)
      fprintf(out, "<input type=checkbox checked id=%ss><label for=%ss>%ss (%u)</label>", name,
              name, name, count);
  }
  g_autoptr(GPtrArray) files = group_by_file(report);
  for (unsigned i = 0, shown = 0; i < files->len; i++) {
    const FileFindings *file = files->pdata[i];
    shown += file->findings->len;
    write_file(report, file, shown <= OPEN_FINDINGS || files->len == 1, out);
  }
  fputs("</div>\n", out);
}

static const char *next_line(const char *line) {
  const char *end = strchrnul(line, '\n');
  return end + (*end == '\n');
}

// A removed line can start with dashes too, but no line of a hunk starts with @@.
static bool starts_file(const char *line) {
  return !strncmp(line, "--- ", 4) && !strncmp(next_line(line), "+++ ", 4) &&
         !strncmp(next_line(next_line(line)), "@@", 2);
}

void html_diff(const char *patch, FILE *out) {
  unsigned files = 0;
  for (const char *line = patch; *line; line = next_line(line)) {
    if (starts_file(line)) {
      line = next_line(line);
      const char *name = line + strlen("+++ ") + (strncmp(line, "+++ b/", 6) ? 0 : 2);
      fprintf(out, "%s<details%s><summary><code>", files ? "</pre></details>\n" : "",
              line - patch < OPEN_DIFF_BYTES ? " open" : "");
      html_text(name, strcspn(name, "\t\n"), out);
      fputs("</code></summary><pre class=diff>", out);
      files++;
      continue;
    }
    const char *tag = *line == '+' ? "ins" : *line == '-' ? "del" : *line == '@' ? "small" : NULL;
    if (tag) fprintf(out, "<%s>", tag);
    html_text(line, next_line(line) - line, out);
    if (tag) fprintf(out, "</%s>", tag);
  }
  if (files) fputs("</pre></details>\n", out);
}
