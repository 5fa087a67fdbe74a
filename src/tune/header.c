// The tuned header. A macro selects an architecture's values, and with none the original's apply.
// It cannot test __CUDA_ARCH__ instead, because host and device code must agree on launch shapes.
#include "tune/job.h"

#include <string.h>

static const char header_mark[] = "// Written by `waveport tune`.";

char *header_selector(const char *arch_name) {
  g_autofree char *upper = g_ascii_strup(arch_name, -1);
  return g_strconcat("TUNED_FOR_", g_strcanon(upper, G_CSET_A_2_Z G_CSET_DIGITS, '_'), NULL);
}

static void add_macro(GString *text, const char *macro, const char *value) {
  g_string_append_printf(text, "#ifndef %s\n#define %s %s\n#endif\n", macro, macro, value);
}

static void add_choice(GString *text, const Job *job, const char *arch, const json_t *choice,
                       bool first) {
  g_autofree char *selector = header_selector(arch),
                  *device = g_strdup(message_text(choice, "device"));
  g_string_append_printf(text, "#%s defined(%s)\n", first ? "if" : "elif", selector);
  if (message_flag(choice, "estimate"))
    g_string_append(text, "// An estimate from the virtual GPU's counts. It has not been timed.\n");
  else
    g_string_append_printf(text, "// %s: %.2f times the original's speed.\n",
                           g_strdelimit(device, "\r\n", ' '), message_number(choice, "speedup"));
  for (unsigned i = 0; i < job->space->count; i++) {
    const char *macro = job->space->parameters[i].macro;
    const char *value = message_text(json_object_get(choice, "macros"), macro);
    if (*value) add_macro(text, macro, value);
  }
}

// A choice holds as a whole or not at all: a part of it was never checked.
static bool still_applies(const Job *job, const json_t *choice) {
  size_t known = 0;
  const json_t *macros = json_object_get(choice, "macros");
  for (unsigned i = 0; i < job->space->count; i++)
    known += *message_text(macros, job->space->parameters[i].macro) != '\0';
  return known == json_object_size(macros);
}

bool header_is_ours(const char *path, GError **error) {
  g_autofree char *text = NULL;
  return !g_file_get_contents(path, &text, NULL, NULL) || !*text || strstr(text, header_mark) ||
         fail(error, "%s was not written by waveport tune: name another header with -o", path);
}

bool header_write(const Job *job, Report *report, GError **error) {
  g_autoptr(GString) text = g_string_new(header_mark);
  g_string_append(text, " Define a TUNED_FOR_ macro, for host and device code\n"
                        "// alike, to use that architecture's values. Without one, the original "
                        "values apply.\n#pragma once\n\n");
  const char *arch;
  json_t *choice;
  unsigned count = 0;
  json_object_foreach((json_t *)results_choices(job->results), arch, choice) {
    bool applies = still_applies(job, choice);
    if (applies) add_choice(text, job, arch, choice, !count++);
    if (!applies || !g_str_equal(message_text(choice, "source"), sources_checksum(job->sources)))
      report_add(report, SEVERITY_WARNING, "stale-choice", (Place){.file = job->header},
                 "the choice for %s was made for %s. Tune for it again", arch,
                 applies ? "an earlier version of the source"
                         : "other parameters, and is left out");
  }
  g_string_append(text, count ? "#endif\n\n" : "");
  g_string_append(text, TUNE_FALLBACK_MARK "\n");
  for (unsigned i = 0; i < job->space->count; i++)
    add_macro(text, job->space->parameters[i].macro,
              space_value(job->space, job->space->original, i));
  return file_write(job->header, text->str, text->len, 0666, error);
}
