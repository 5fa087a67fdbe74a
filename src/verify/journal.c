#include "verify/journal.h"

#include "base/vgpu_settings.h"

enum { FIELD_SEVERITY, FIELD_RULE, FIELD_FILE, FIELD_LINE, FIELD_COLUMN, FIELD_TEXT, FIELD_COUNT };

bool journal_parse_checks(const char *list, unsigned *checks, GError **error) {
  static const GDebugKey known[] = {{"memory", VGPU_CHECK_MEMORY}, {"race", VGPU_CHECK_RACE},
                                    {"init", VGPU_CHECK_INIT},     {"sync", VGPU_CHECK_SYNC},
                                    {"all", VGPU_CHECK_ALL},       {"none", 0}};
  g_auto(GStrv) names = g_strsplit(*list ? list : " ", ",", -1);
  *checks = 0;
  for (char **name = names; *name; name++) {
    unsigned i = 0;
    while (i < G_N_ELEMENTS(known) && !g_str_equal(g_strstrip(*name), known[i].key)) i++;
    if (i == G_N_ELEMENTS(known))
      return fail(error, "unknown check '%s': use memory, race, init, sync, all or none", *name);
    *checks |= known[i].value;
  }
  return true;
}

void journal_read(const char *text, Report *report) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  for (char **line = lines; *line; line++) {
    g_auto(GStrv) fields = g_strsplit(*line, "\t", FIELD_COUNT);
    if (g_strv_length(fields) != FIELD_COUNT) continue;
    const char *level = fields[FIELD_SEVERITY];
    Severity severity = g_str_equal(level, "error")  ? SEVERITY_ERROR
                        : g_str_equal(level, "note") ? SEVERITY_NOTE
                                                     : SEVERITY_WARNING;
    Place place = {fields[FIELD_FILE], strtoul(fields[FIELD_LINE], NULL, 10),
                   strtoul(fields[FIELD_COLUMN], NULL, 10)};
    report_add(report, severity, fields[FIELD_RULE], place, "%s", fields[FIELD_TEXT]);
  }
}
