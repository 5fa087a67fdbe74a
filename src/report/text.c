// The text format: findings as a compiler prints them, aligned tables, and the summary last, where
// a terminal leaves it in view. Colour is for terminals only.
#include "report/writers.h"

#include "base/progress.h"

#include <string.h>

static const char bold[] = "\033[1m", plain[] = "\033[0m";

static bool uses_colour(FILE *out) {
  const char *refused = g_getenv("NO_COLOR");
  return terminal_is_capable(fileno(out)) && !(refused && *refused);
}

// Users' text must not drive the terminal. `style` may be NULL.
static void write_styled(const char *style, const char *text, FILE *out) {
  fputs(style ? style : "", out);
  for (; *text; text++) {
    bool is_layout = *text == '\t' || *text == '\n' || (*text == '\r' && !text[1]);
    fputc_unlocked(g_ascii_iscntrl(*text) && !is_layout ? '?' : *text, out);
  }
  fputs(style ? plain : "", out);
}

static const char *diff_style(char mark) {
  return mark == '+' ? "\033[32m" : mark == '-' ? "\033[31m" : mark == '@' ? "\033[36m" : NULL;
}

static void write_indented(FILE *out, const char *first, const char *text, bool colour_diff) {
  g_autofree char *copy = g_strdup(text);
  char *rest = copy;
  for (const char *line; (line = strsep(&rest, "\n")) && (*line || rest);) {
    fprintf(out, "%*s", (int)strlen(first), line == copy ? first : "");
    write_styled(colour_diff ? diff_style(*line) : NULL, line, out);
    fputc('\n', out);
  }
}

static void write_finding(const Report *report, const Finding *finding, bool colour, FILE *out) {
  static const char *const colours[] = {"\033[1;36m", "\033[1;35m", "\033[1;31m"};
  g_autofree char *place = report_place_text(finding->place);
  const char *severity = severity_names[finding->severity];
  g_autofree char *label =
      finding->impact ? g_strdup_printf("%s (%s impact):", severity, impact_names[finding->impact])
                      : g_strconcat(severity, ":", NULL);
  write_styled(colour ? bold : NULL, place, out);
  fputs(*place ? ": " : "", out);
  write_styled(colour ? colours[finding->severity] : NULL, label, out);
  fputc(' ', out);
  write_styled(NULL, finding->message, out);
  fprintf(out, " [%s]\n", finding->rule);
  if (report->brief) return;
  if (finding->excerpt) write_indented(out, "  | ", finding->excerpt, false);
  if (finding->fix) write_indented(out, "  fix: ", finding->fix, false);
}

// Returns whether anything was written.
static bool write_findings(const Report *report, bool colour, FILE *out) {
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
    fprintf(out, "  %*s", numeric[column] ? padding : 0, "");
    write_styled(NULL, cells->pdata[i], out);
    fprintf(out, "%*s%s", numeric[column] || last ? 0 : padding, "", last ? "\n" : "");
  }
  if (rows < all) fprintf(out, "  ... and %zu more\n", all - rows);
}

void report_write_text(const Report *report, FILE *out) {
  bool colour = uses_colour(out), started = write_findings(report, colour, out);
  for (unsigned i = 0; i < report->sections->len; i++) {
    const Section *section = report->sections->pdata[i];
    if (!report_section_is_shown(section) || section->kind == SECTION_FIGURE) continue;
    if (started) fputc('\n', out);
    started = true;
    if (section->title) {
      write_styled(colour ? bold : NULL, section->title, out);
      fputc('\n', out);
    }
    if (section->kind == SECTION_TABLE)
      write_table(section, out);
    else
      write_indented(out, "", section->text, colour && report_section_is_diff(section));
  }
  if (started && report->summary->len) fputc('\n', out);
  for (unsigned i = 0; i < report->summary->len; i++)
    write_indented(out, "", report->summary->pdata[i], false);
}
