// Bar charts of a report's verdicts and findings.
#include "report/html.h"

enum { MOST_BARS = 10 };

typedef struct {
  const char *label;
  const char *tone; // A severity, or NULL for a bar that its verdict colours.
  unsigned count;
} Bar;

// There are only as many bars as rules or verdicts, so a search is quick.
static void count_in(GArray *bars, const char *label, const char *tone) {
  for (Bar *bar = (Bar *)bars->data; bar->label; bar++) {
    if (bar->tone != tone || !g_str_equal(bar->label, label)) continue;
    bar->count++;
    return;
  }
  g_array_append_val(bars, ((Bar){label, tone, 1}));
}

static int by_count(const void *a, const void *b) {
  return (int)(((const Bar *)b)->count - ((const Bar *)a)->count);
}

static void write_chart(const char *title, GArray *bars, FILE *out) {
  if (!bars->len) return;
  g_array_sort(bars, by_count);
  const Bar *first = (Bar *)bars->data;
  fprintf(out, "<figure class=chart><figcaption>%s</figcaption>", title);
  for (const Bar *bar = first; bar < first + MIN(bars->len, MOST_BARS); bar++) {
    html_element("span", bar->label, out);
    fprintf(out, "<div class=\"%s\" data-verdict=\"", bar->tone ? bar->tone : "");
    html_text(bar->tone ? "" : bar->label, -1, out);
    fprintf(out, "\"><i style=\"width:%.1f%%\"></i>%u %s%s</div>\n",
            60.0 * bar->count / first->count, bar->count, bar->tone ? bar->tone : "",
            bar->tone && bar->count > 1 ? "s" : "");
  }
  if (bars->len > MOST_BARS) fprintf(out, "<span>and %u more</span>", bars->len - MOST_BARS);
  fputs("</figure>\n", out);
}

static void plot_verdicts(const Section *table, FILE *out) {
  int column = table->kind == SECTION_TABLE ? report_column(table, "Verdict") : -1;
  g_autoptr(GArray) bars = g_array_sized_new(true, true, sizeof(Bar), MOST_BARS);
  for (size_t i = 0; column >= 0 && i < json_array_size(table->rows); i++) {
    const char *verdict = json_string_value(json_array_get(json_array_get(table->rows, i), column));
    if (verdict) count_in(bars, verdict, NULL);
  }
  write_chart("Verdicts", bars, out);
}

void html_plots(const Report *report, FILE *out) {
  fputs("<div class=plots>", out);
  for (unsigned i = 0; i < report->sections->len; i++)
    plot_verdicts(report->sections->pdata[i], out);
  g_autoptr(GArray) bars = g_array_sized_new(true, true, sizeof(Bar), MOST_BARS);
  for (unsigned i = 0; i < report->findings->len; i++) {
    const Finding *finding = report->findings->pdata[i];
    count_in(bars, finding->rule, severity_names[finding->severity]);
  }
  write_chart("Findings by rule", bars, out);
  fputs("</div>\n", out);
}
