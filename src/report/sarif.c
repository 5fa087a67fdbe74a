// SARIF 2.1.0, which code-scanning services read. It carries the findings, and the summary and
// any verdict as properties of the run.
#include "report/writers.h"

static json_t *locations_json(Place place) {
  if (!*place.file) return NULL;
  g_autofree char *path = g_uri_escape_string(place.file, "/", false);
  g_autofree char *uri = g_strconcat(*path == '/' ? "file://" : "", path, NULL);
  json_t *region = place.line ? json_pack("{si}", "startLine", place.line) : NULL;
  if (region && place.column)
    json_object_set_new(region, "startColumn", json_integer(place.column));
  return json_pack("[{s{s{ss} so*}}]", "physicalLocation", "artifactLocation", "uri", uri, "region",
                   region);
}

static json_t *result_json(const Finding *finding) {
  g_autofree char *text = g_strjoin("\n", finding->message, finding->fix, NULL);
  json_t *properties =
      finding->impact ? json_pack("{ss}", "impact", impact_names[finding->impact]) : NULL;
  return json_pack("{ss ss s{so} so* so*}", "ruleId", finding->rule, "level",
                   severity_names[finding->severity], "message", "text", report_string(text),
                   "locations", locations_json(finding->place), "properties", properties);
}

void report_write_sarif(const Report *report, FILE *out) {
  json_t *results = json_array(), *rules = json_array();
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  for (unsigned i = 0; i < report->findings->len; i++) {
    const Finding *finding = report->findings->pdata[i];
    json_array_append_new(results, result_json(finding));
    if (g_hash_table_add(seen, (void *)finding->rule))
      json_array_append_new(rules, json_pack("{ss}", "id", finding->rule));
  }
  json_t *driver =
      json_pack("{ss ss so}", "name", "waveport", "version", WAVEPORT_VERSION, "rules", rules);
  json_t *properties =
      json_pack("{ss so sO*}", "command", report->command, "summary", report_summary_json(report),
                "verdict", json_object_get(report->facts, "verdict"));
  json_auto_t *log =
      json_pack("{ss ss s[{s{so} so so}]}", "$schema",
                "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0", "runs", "tool",
                "driver", driver, "results", results, "properties", properties);
  json_dumpf(log, out, JSON_INDENT(1));
  fputc('\n', out);
}
