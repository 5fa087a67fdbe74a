// The text format: findings as a compiler prints them, aligned tables, and the summary last, where
// a terminal leaves it in view. Colour is for terminals only.
#include "report/writers.h"

#include <string.h>
#include <unistd.h>

static void write_indented(FILE *out, const char *first, const char *text) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  for (char **line = lines; *line && (**line || line[1]); line++)
    fprintf(out, "%*s%s\n", (int)strlen(first), line == lines ? first : "", *line);
}

static void write_finding(const Report *report, const Finding *finding, bool colour, FILE *out) {
  static const char *const colours[] = {"\033[1;36m", "\033[1;35m", "\033[1;31m"};
  g_autofree char *place = report_place_text(finding->place);
  fprintf(out, "%s%s%s%s", place, *place ? ": " : "", colour ? colours[finding->severity] : "",
          severity_names[finding->severity]);
  if (finding->impact) fprintf(out, " (%s impact)", impact_names[finding->impact]);
  fprintf(out, ":%s %s [%s]\n", colour ? "\033[0m" : "", finding->message, finding->rule);
  if (report->brief) return;
  if (finding->excerpt) write_indented(out, "  | ", finding->excerpt);
  if (finding->fix) write_indented(out, "  fix: ", finding->fix);
}

// Returns whether anything was written.
static bool write_findings(const Report *report, FILE *out) {
  bool colour = isatty(fileno(out)) && !g_getenv("NO_COLOR");
  unsigned room[SEVERITY_ERROR + 1] = {0}, left = report->limit ? report->limit : G_MAXUINT;
  unsigned shown = 0, omitted = 0;
  for (int severity = SEVERITY_ERROR; severity >= report->hide_notes; severity--) {
    unsigned count = report_count(report, severity);
    room[severity] = MIN(count, left);
    left -= room[severity];
    omitted += count - room[severity];
  }
  for (unsigned i = 0; i < report->findings->len; i++) {
    const Finding *finding = report->findings->pdata[i];
    if (!room[finding->severity]) continue;
    room[finding->severity]--;
    shown++;
    write_finding(report, finding, colour, out);
  }
  if (omitted) fprintf(out, "... and %u more\n", omitted);
  return shown;
}

static void write_table(const Section *table, FILE *out) {
  size_t columns = g_strv_length(table->columns), all = json_array_size(table->rows);
  size_t rows = table->limit ? MIN(table->limit, all) : all;
  g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
  g_autofree long *widths = g_new0(long, columns);
  g_autofree bool *numeric = g_new0(bool, columns);
  for (size_t i = 0; i < (rows + 1) * columns; i++) {
    size_t column = i % columns;
    json_t *cell = json_array_get(json_array_get(table->rows, i / columns - 1), column);
    char *text = i < columns ? g_strdup(table->columns[i]) : report_cell_text(cell);
    g_ptr_array_add(cells, text);
    widths[column] = MAX(widths[column], g_utf8_strlen(text, -1));
    numeric[column] |= json_is_number(cell);
  }
  for (size_t i = 0; i < cells->len; i++) {
    size_t column = i % columns;
    int padding = widths[column] - g_utf8_strlen(cells->pdata[i], -1);
    bool last = column == columns - 1;
    fprintf(out, "  %*s%s%*s%s", numeric[column] ? padding : 0, "", (char *)cells->pdata[i],
            numeric[column] || last ? 0 : padding, "", last ? "\n" : "");
  }
  if (rows < all) fprintf(out, "  ... and %zu more\n", all - rows);
}

void report_write_text(const Report *report, FILE *out) {
  bool started = write_findings(report, out);
  for (unsigned i = 0; i < report->sections->len; i++) {
    const Section *section = report->sections->pdata[i];
    if (!report_section_is_shown(section) || section->kind == SECTION_FIGURE) continue;
    if (started) fputc('\n', out);
    started = true;
    if (section->title) fprintf(out, "%s\n", section->title);
    if (section->kind == SECTION_TABLE)
      write_table(section, out);
    else
      write_indented(out, "", section->text);
  }
  if (started && report->summary->len) fputc('\n', out);
  for (unsigned i = 0; i < report->summary->len; i++)
    fprintf(out, "%s\n", (char *)report->summary->pdata[i]);
}
