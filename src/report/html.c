// The HTML format: one page that needs no other file and runs no script. What can be opened or
// filtered is done by <details>, and by check boxes that data/report.css reads.
#include "report/html.h"

#include "base/embedded.h"

enum { SHOWN_ROWS = 12 };

void html_text(const char *text, gssize length, FILE *out) {
  g_autofree char *valid = g_utf8_make_valid(text, length);
  g_autofree char *escaped = g_markup_escape_text(valid, -1);
  fputs(escaped, out);
}

void html_element(const char *tag, const char *text, FILE *out) {
  fprintf(out, "<%s>", tag);
  html_text(text, -1, out);
  fprintf(out, "</%.*s>", (int)strcspn(tag, " "), tag);
}

static void write_verdict(const char *verdict, FILE *out) {
  fputs("<b class=badge data-verdict=\"", out);
  html_text(verdict, -1, out);
  fputs("\">", out);
  html_text(verdict, -1, out);
  fputs("</b>", out);
}

// A long path may break after any of its slashes.
static void write_cell(const char *text, FILE *out) {
  for (const char *slash; (slash = strchr(text, '/')); text = slash + 1) {
    html_text(text, slash + 1 - text, out);
    fputs("<wbr>", out);
  }
  html_text(text, -1, out);
}

static void write_row(const json_t *row, int verdict_column, FILE *out) {
  fputs("\n<tr>", out);
  for (size_t k = 0; k < json_array_size(row); k++) {
    g_autofree char *text = report_cell_text(json_array_get(row, k));
    fputs(json_is_number(json_array_get(row, k)) ? "<td class=number>" : "<td>", out);
    if ((int)k == verdict_column)
      write_verdict(text, out);
    else
      write_cell(text, out);
  }
}

static void write_table(const Section *table, FILE *out) {
  size_t rows = json_array_size(table->rows);
  bool folds = rows > 2 * (size_t)SHOWN_ROWS;
  fputs("<div class=table>", out);
  if (folds) fprintf(out, "<label><input type=checkbox> Show all %zu rows</label>", rows);
  fputs("<table><thead><tr>", out);
  for (unsigned k = 0; table->columns[k]; k++) {
    bool numeric = json_is_number(json_array_get(json_array_get(table->rows, 0), k));
    html_element(numeric ? "th class=number" : "th", table->columns[k], out);
  }
  fputs("<tbody>", out);
  int verdict_column = report_column(table, "Verdict");
  for (size_t i = 0; i < rows; i++) {
    if (folds && i == SHOWN_ROWS) fputs("<tbody class=more>", out);
    write_row(json_array_get(table->rows, i), verdict_column, out);
  }
  fputs("</table></div>\n", out);
}

// The text format needs no title for some sections, and a page does.
static char *section_title(const Section *section) {
  if (section->title || !section->key) return g_strdup(section->title ? section->title : "Details");
  char *title = g_strdelimit(g_strdup(section->key), "_", ' ');
  *title = g_ascii_toupper(*title);
  return title;
}

static void write_section(const Section *section, unsigned number, FILE *out) {
  g_autofree char *title = section_title(section), *tag = g_strdup_printf("h2 id=s%u", number);
  html_element(tag, title, out);
  if (section->kind == SECTION_TABLE)
    write_table(section, out);
  else if (section->kind == SECTION_FIGURE)
    fprintf(out, "<figure>%s</figure>\n", section->text);
  else if (report_section_is_diff(section))
    html_diff(section->text, out);
  else
    html_element("pre", section->text, out);
}

static void write_header(const Report *report, const char *subject, FILE *out) {
  fprintf(out,
          "<!doctype html>\n<html lang=en><meta charset=utf-8>"
          "<meta name=viewport content=\"width=device-width\">\n<title>waveport %s ",
          report->command);
  html_text(subject, -1, out);
  fprintf(out, "</title>\n<style>\n%s</style>\n<h1>waveport %s ", embedded_file("data/report.css"),
          report->command);
  html_element("code", subject, out);
  const char *verdict = json_string_value(json_object_get(report->facts, "verdict"));
  if (verdict) write_verdict(verdict, out);
  fputs("</h1>\n", out);
  for (unsigned i = 0; i < report->summary->len; i++)
    html_element("p", report->summary->pdata[i], out);
}

static void write_link(const Section *section, unsigned number, FILE *out) {
  g_autofree char *title = section_title(section), *tag = g_strdup_printf("a href=#s%u", number);
  html_element(tag, title, out);
}

// Diffs are the longest part, so they come after the findings and the other sections before.
static void for_sections(const Report *report, bool diffs,
                         void (*write)(const Section *, unsigned, FILE *), FILE *out) {
  for (unsigned i = 0; i < report->sections->len; i++) {
    const Section *section = report->sections->pdata[i];
    if (report_section_is_shown(section) && report_section_is_diff(section) == diffs)
      write(section, i, out);
  }
}

void report_write_html(const Report *report, FILE *out) {
  write_header(report, report->subject ? report->subject : "", out);
  fputs("\n<nav>", out);
  for_sections(report, false, write_link, out);
  if (report->findings->len) fputs("<a href=#findings>Findings</a>", out);
  for_sections(report, true, write_link, out);
  fputs("</nav>\n", out);
  html_plots(report, out);
  for_sections(report, false, write_section, out);
  if (report->findings->len) html_findings(report, out);
  for_sections(report, true, write_section, out);
  fputs("<footer>waveport " WAVEPORT_VERSION "</footer>\n</html>\n", out);
}
