// The HTML format: one page that needs no other file and runs no script.
#include "report/writers.h"

#include "base/embedded.h"

// Writes <tag>text</tag>. `tag` may carry attributes.
static void element(const char *tag, const char *text, FILE *out) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_autofree char *escaped = g_markup_escape_text(valid, -1);
  fprintf(out, "<%s>%s</%.*s>", tag, escaped, (int)strcspn(tag, " "), tag);
}

static void write_table(const Section *table, FILE *out) {
  fputs("<div class=scroll><table><tr>", out);
  for (char **column = table->columns; *column; column++) element("th", *column, out);
  for (size_t i = 0; i < json_array_size(table->rows); i++) {
    json_t *row = json_array_get(table->rows, i);
    fputs("\n<tr>", out);
    for (size_t k = 0; k < json_array_size(row); k++) {
      g_autofree char *text = report_cell_text(json_array_get(row, k));
      element(json_is_number(json_array_get(row, k)) ? "td class=number" : "td", text, out);
    }
  }
  fputs("</table></div>\n", out);
}

static void write_finding(const Finding *finding, FILE *out) {
  g_autofree char *place = report_place_text(finding->place);
  const char *severity = severity_names[finding->severity];
  fprintf(out, "<article class=%s><b>%s</b> ", severity, severity);
  if (finding->impact) fprintf(out, "<b>%s impact</b> ", impact_names[finding->impact]);
  element("code", place, out);
  element("small", finding->rule, out);
  element("p", finding->message, out);
  if (finding->excerpt) element("pre", finding->excerpt, out);
  if (finding->fix) element("pre class=fix", finding->fix, out);
  fputs("</article>\n", out);
}

void report_write_html(const Report *report, FILE *out) {
  fprintf(out,
          "<!doctype html>\n<html lang=en><meta charset=utf-8>"
          "<meta name=viewport content=\"width=device-width\">\n"
          "<title>waveport %s</title>\n<style>\n%s</style>\n<h1>waveport %s</h1>\n",
          report->command, embedded_file("data/report.css"), report->command);
  for (unsigned i = 0; i < report->summary->len; i++) element("p", report->summary->pdata[i], out);
  for (unsigned i = 0; i < report->sections->len; i++) {
    const Section *section = report->sections->pdata[i];
    if (!report_section_is_shown(section)) continue;
    if (section->title) element("h2", section->title, out);
    if (section->kind == SECTION_TABLE) write_table(section, out);
    if (section->kind == SECTION_BLOCK) element("pre", section->text, out);
    if (section->kind == SECTION_FIGURE) fprintf(out, "<figure>%s</figure>\n", section->text);
  }
  if (report->findings->len) element("h2", "Findings", out);
  for (unsigned i = 0; i < report->findings->len; i++)
    write_finding(report->findings->pdata[i], out);
  fputs("</html>\n", out);
}
