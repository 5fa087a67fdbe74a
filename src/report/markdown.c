// The Markdown format, for a pull request or a wiki. Users' text is escaped so that it stays text.
#include "report/writers.h"

#include <string.h>

static void write_text(const char *text, FILE *out) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  for (const char *c = valid; *c; c++) {
    bool inside_word = *c == '_' && c > valid && g_ascii_isalnum(c[-1]) && g_ascii_isalnum(c[1]);
    if (strchr("\\`*_[]<>|&~#", *c) && !inside_word) fputc('\\', out);
    fputc(*c == '\n' || *c == '\r' ? ' ' : *c, out);
  }
}

// An indented block has no closing fence for its text to imitate.
static void write_code(const char *text, const char *indent, FILE *out) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_auto(GStrv) lines = g_regex_split_simple("\\R", g_strchomp(valid), 0, 0);
  fputc('\n', out);
  for (char **line = lines; *line; line++) fprintf(out, "%s    %s\n", indent, *line);
}

static void write_table(const Section *table, FILE *out) {
  fputc('\n', out);
  for (char **column = table->columns; *column; column++) fprintf(out, "| %s ", *column);
  fputs("|\n", out);
  for (char **column = table->columns; *column; column++) fputs("|---", out);
  fputs("|\n", out);
  for (size_t i = 0; i < json_array_size(table->rows); i++) {
    json_t *row = json_array_get(table->rows, i);
    for (size_t k = 0; k < json_array_size(row); k++) {
      g_autofree char *text = report_cell_text(json_array_get(row, k));
      fputs("| ", out);
      write_text(text, out);
      fputc(' ', out);
    }
    fputs("|\n", out);
  }
}

static void write_finding(const Finding *finding, FILE *out) {
  g_autofree char *place = report_place_text(finding->place);
  fprintf(out, "- **%s**", severity_names[finding->severity]);
  if (finding->impact) fprintf(out, " (%s impact)", impact_names[finding->impact]);
  fputc(' ', out);
  write_text(place, out);
  fputs(*place ? ": " : "", out);
  write_text(finding->message, out);
  fprintf(out, " (`%s`)\n", finding->rule);
  if (finding->fix) write_code(finding->fix, "  ", out);
}

void report_write_markdown(const Report *report, FILE *out) {
  fprintf(out, "# waveport %s\n", report->command);
  for (unsigned i = 0; i < report->summary->len; i++) {
    fputc('\n', out);
    write_text(report->summary->pdata[i], out);
    fputc('\n', out);
  }
  for (unsigned i = 0; i < report->sections->len; i++) {
    const Section *section = report->sections->pdata[i];
    if (!report_section_is_shown(section) || section->kind == SECTION_FIGURE) continue;
    if (section->title) {
      fputs("\n## ", out);
      write_text(section->title, out);
      fputc('\n', out);
    }
    if (section->kind == SECTION_TABLE)
      write_table(section, out);
    else
      write_code(section->text, "", out);
  }
  if (report->findings->len) fputs("\n## Findings\n\n", out);
  for (unsigned i = 0; i < report->findings->len; i++)
    write_finding(report->findings->pdata[i], out);
}
