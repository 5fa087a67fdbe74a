// The JSON format: one object, with a `findings` array. Long arrays are written an element at a
// time, one to a line, so that a large tree's report is never held twice.
#include "report/writers.h"

enum { DUMP_FLAGS = JSON_ENCODE_ANY | JSON_REAL_PRECISION(9) };

static void dump(json_t *value, FILE *out) {
  g_autofree char *text = json_dumps(value, DUMP_FLAGS);
  fputs(text, out);
  json_decref(value);
}

static void start_key(const char *key, FILE *out) {
  fputs(",\n  ", out);
  dump(json_string(key), out);
  fputs(": ", out);
}

static void dump_element(json_t *value, size_t index, FILE *out) {
  fputs(index ? ",\n    " : "\n    ", out);
  dump(value, out);
}

static json_t *finding_json(const Finding *finding) {
  json_t *object =
      json_pack("{ss so si si ss so ss* so*}", "rule", finding->rule, "file",
                report_string(finding->place.file), "line", finding->place.line, "column",
                finding->place.column, "severity", severity_names[finding->severity], "message",
                report_string(finding->message), "impact", impact_names[finding->impact], "fix",
                finding->fix ? report_string(finding->fix) : NULL);
  if (finding->extra) json_object_update(object, finding->extra);
  return object;
}

static char *heading_key(const char *heading) {
  g_auto(GStrv) words = g_str_tokenize_and_fold(heading, NULL, NULL);
  return g_strjoinv("_", words);
}

static void write_table(const Section *table, FILE *out) {
  g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
  for (char **column = table->columns; *column; column++)
    g_ptr_array_add(keys, heading_key(*column));
  fputc('[', out);
  for (size_t i = 0; i < json_array_size(table->rows); i++) {
    json_t *object = json_object(), *row = json_array_get(table->rows, i);
    for (unsigned k = 0; k < keys->len; k++)
      json_object_set(object, keys->pdata[k], json_array_get(row, k));
    dump_element(object, i, out);
  }
  fputc(']', out);
}

void report_write_json(const Report *report, FILE *out) {
  fputs("{\n  \"command\": ", out);
  dump(json_string(report->command), out);
  start_key("summary", out);
  dump(report_summary_json(report), out);

  const char *key;
  json_t *value;
  json_object_foreach(report->facts, key, value) {
    start_key(key, out);
    dump(json_incref(value), out);
  }
  for (unsigned i = 0; i < report->sections->len; i++) {
    const Section *section = report->sections->pdata[i];
    if (!section->key) continue;
    start_key(section->key, out);
    if (section->kind == SECTION_TABLE)
      write_table(section, out);
    else
      dump(report_string(section->text), out);
  }
  start_key("findings", out);
  fputc('[', out);
  for (unsigned i = 0; i < report->findings->len; i++)
    dump_element(finding_json(report->findings->pdata[i]), i, out);
  fputs("]\n}\n", out);
}
