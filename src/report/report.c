// Filling a report. The writers are in the files named after their formats.
#include "report/writers.h"

#include <math.h>
#include <string.h>

const char *const severity_names[] = {"note", "warning", "error"};
const char *const impact_names[] = {NULL, "low", "medium", "high"};

static void finding_free(void *data) {
  Finding *finding = data;
  g_free(finding->message);
  g_free(finding->fix);
  g_free(finding->excerpt);
  json_decref(finding->extra);
  g_free(finding);
}

static void section_free(void *data) {
  Section *section = data;
  g_free(section->key);
  g_free(section->title);
  g_strfreev(section->columns);
  json_decref(section->rows);
  g_free(section->text);
  g_free(section);
}

Report *report_new(const char *command) {
  Report *report = g_new0(Report, 1);
  report->command = command;
  report->findings = g_ptr_array_new_with_free_func(finding_free);
  report->sections = g_ptr_array_new_with_free_func(section_free);
  report->summary = g_ptr_array_new_with_free_func(g_free);
  return report;
}

void report_free(Report *report) {
  g_ptr_array_unref(report->findings);
  g_ptr_array_unref(report->sections);
  g_ptr_array_unref(report->summary);
  json_decref(report->facts);
  g_free(report);
}

Finding *report_addv(Report *report, Severity severity, const char *rule, Place place,
                     const char *format, va_list arguments) {
  Finding *finding = g_new0(Finding, 1);
  finding->rule = g_intern_string(rule);
  finding->place = (Place){g_intern_string(place.file ? place.file : ""), place.line, place.column};
  finding->severity = severity;
  finding->message = g_strdup_vprintf(format, arguments);
  g_ptr_array_add(report->findings, finding);
  return finding;
}

Finding *report_add(Report *report, Severity severity, const char *rule, Place place,
                    const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Finding *finding = report_addv(report, severity, rule, place, format, arguments);
  va_end(arguments);
  return finding;
}

void report_take_findings(Report *report, Report *from) {
  gsize count;
  g_autofree void **findings = g_ptr_array_steal(from->findings, &count);
  for (gsize i = 0; i < count; i++) g_ptr_array_add(report->findings, findings[i]);
}

static int by_place(const void *a, const void *b) {
  Place x = (*(Finding *const *)a)->place, y = (*(Finding *const *)b)->place;
  if (x.file != y.file) return strcmp(x.file, y.file);
  return x.line != y.line ? (int)(x.line - y.line) : (int)(x.column - y.column);
}

void report_sort_by_place(Report *report) { g_ptr_array_sort(report->findings, by_place); }

unsigned report_count(const Report *report, Severity severity) {
  unsigned count = 0;
  for (unsigned i = 0; i < report->findings->len; i++)
    count += ((Finding *)report->findings->pdata[i])->severity == severity;
  return count;
}

static Section *add_section(Report *report, SectionKind kind, const char *key, const char *title) {
  Section *section = g_new0(Section, 1);
  section->kind = kind;
  section->key = g_strdup(key);
  section->title = g_strdup(title);
  g_ptr_array_add(report->sections, section);
  return section;
}

Section *report_table(Report *report, const char *key, const char *title, const char *columns) {
  Section *table = add_section(report, SECTION_TABLE, key, title);
  table->columns = g_strsplit(columns, ",", -1);
  for (char **column = table->columns; *column; column++) g_strstrip(*column);
  table->rows = json_array();
  return table;
}

static json_t *real_or_null(double value) {
  return isfinite(value) ? json_real(value) : json_null();
}

void report_row(Section *table, const char *cells, ...) {
  g_assert(strlen(cells) == g_strv_length(table->columns));
  va_list arguments;
  va_start(arguments, cells);
  json_t *row = json_array();
  for (; *cells; cells++) {
    json_array_append_new(row, *cells == 's'   ? report_string(va_arg(arguments, const char *))
                               : *cells == 'i' ? json_integer(va_arg(arguments, int))
                               : *cells == 'I' ? json_integer(va_arg(arguments, json_int_t))
                                               : real_or_null(va_arg(arguments, double)));
  }
  va_end(arguments);
  json_array_append_new(table->rows, row);
}

void report_block(Report *report, const char *key, const char *title, const char *text) {
  add_section(report, SECTION_BLOCK, key, title)->text = g_strdup(text);
}

void report_figure(Report *report, const char *title, const char *svg) {
  add_section(report, SECTION_FIGURE, NULL, title)->text = g_strdup(svg);
}

void report_say(Report *report, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_ptr_array_add(report->summary, g_strdup_vprintf(format, arguments));
  va_end(arguments);
}

void report_fact(Report *report, const char *key, json_t *value) {
  if (!report->facts) report->facts = json_object();
  json_object_set_new(report->facts, key, value);
}

json_t *report_string(const char *text) {
  if (!text) return json_null();
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  return json_string_nocheck(valid);
}

json_t *report_summary_json(const Report *report) {
  json_t *summary = json_array();
  for (unsigned i = 0; i < report->summary->len; i++)
    json_array_append_new(summary, report_string(report->summary->pdata[i]));
  return summary;
}

char *report_cell_text(const json_t *cell) {
  if (json_is_string(cell)) return g_strdup(json_string_value(cell));
  if (json_is_integer(cell)) return g_strdup_printf("%lld", (long long)json_integer_value(cell));
  if (!json_is_real(cell)) return g_strdup("-");
  double value = json_real_value(cell);
  return g_strdup_printf(fabs(value) >= 100 ? "%.0f" : "%.3g", value);
}

char *report_place_text(Place place) {
  if (!place.line) return g_strdup(place.file);
  return place.column ? g_strdup_printf("%s:%u:%u", place.file, place.line, place.column)
                      : g_strdup_printf("%s:%u", place.file, place.line);
}

bool report_section_is_shown(const Section *section) {
  if (section->data_only) return false;
  return section->kind == SECTION_TABLE ? json_array_size(section->rows)
                                        : section->text && *section->text;
}

bool report_section_is_diff(const Section *section) {
  return section->kind == SECTION_BLOCK && g_strcmp0(section->key, "diff") == 0;
}

int report_column(const Section *table, const char *heading) {
  for (int i = 0; table->columns[i]; i++)
    if (g_str_equal(table->columns[i], heading)) return i;
  return -1;
}

static const struct {
  const char *name;
  void (*write)(const Report *report, FILE *out);
} formats[] = {
    [FORMAT_TEXT] = {"text", report_write_text},
    [FORMAT_JSON] = {"json", report_write_json},
    [FORMAT_SARIF] = {"sarif", report_write_sarif},
    [FORMAT_MARKDOWN] = {"markdown", report_write_markdown},
    [FORMAT_HTML] = {"html", report_write_html},
};

const char *report_format_name(Format format) { return formats[format].name; }

bool report_parse_format(const char *name, Format *format, GError **error) {
  for (*format = 0; *format < G_N_ELEMENTS(formats); ++*format)
    if (g_str_equal(name, formats[*format].name)) return true;
  return fail(error, "unknown format '%s': use text, json, sarif, markdown or html", name);
}

void report_write(const Report *report, Format format, FILE *out) {
  formats[format].write(report, out);
}
