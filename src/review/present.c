// A fault that several architectures share is one finding, which names them all.
#include "review/present.h"

#include <math.h>

enum { MAX_PREVIEW_LINES = 60 };

typedef struct {
  const Outcome *outcome;
  const Fault *fault;
  Place place;
  const char *archs;
} Entry;

const char *present_path(const char *file, const char *path) {
  bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
  g_autofree char *named = is_folder ? g_strdup(path) : g_path_get_dirname(path);
  g_autofree char *root = g_canonicalize_filename(named, NULL),
                  *absolute = g_canonicalize_filename(file, NULL);
  if (!g_str_has_prefix(absolute, root) || absolute[strlen(root)] != '/') {
    g_autofree char *here = g_get_current_dir();
    bool is_below = !g_path_is_absolute(path) && g_str_has_prefix(absolute, here) &&
                    absolute[strlen(here)] == '/';
    return g_intern_string(absolute + (is_below ? strlen(here) + 1 : 0));
  }
  const char *relative = absolute + strlen(root) + 1;
  g_autofree char *joined = g_build_filename(named, relative, NULL);
  return g_intern_string(!is_folder && !strchr(path, '/') ? relative : joined);
}

// A port mostly rewrites lines in place, so only hunks that change the count shift what follows.
static Place trace_back(const Outcome *outcome, Place place) {
  if (!outcome->port_folder || !g_str_has_prefix(place.file, outcome->port_folder)) return place;
  g_autofree char *path =
      g_build_filename(outcome->original_folder, place.file + strlen(outcome->port_folder), NULL);
  g_autofree char *before = NULL, *after = NULL, *diff = NULL;
  if (!g_file_get_contents(path, &before, NULL, NULL) ||
      !g_file_get_contents(place.file, &after, NULL, NULL) ||
      !(diff = diff_unified("file", before, after, NULL)))
    return place;
  unsigned old = 1, new = 1;
  for (const char *line = strstr(diff, "\n@@"); line && line[1]; line = strchr(line, '\n')) {
    line++;
    if (*line == '@') {
      unsigned next = g_ascii_strtoull(strchr(line, '+') + 1, NULL, 10);
      if (next > place.line) break;
      old = g_ascii_strtoull(line + 4, NULL, 10);
      new = next;
    } else if (*line == ' ' && new >= place.line) {
      break;
    } else {
      old += *line == ' ' || *line == '-';
      new += *line == ' ' || *line == '+';
    }
  }
  return (Place){g_intern_string(path), MAX((int)(place.line + old - new), 1), 0};
}

static char *preview(const Change *change) {
  GString *text = g_string_new("");
  unsigned count = 0;
  EACH(const Source, source, change->code->sources) {
    Edits *edits = g_hash_table_lookup(change->edits, source);
    g_autofree char *after = edits ? edits_apply(edits) : NULL;
    g_autofree char *diff = after ? diff_unified("file", source->text, after, NULL) : NULL;
    g_auto(GStrv) lines =
        g_strsplit(diff && strstr(diff, "\n@@") ? strstr(diff, "\n@@") : "", "\n", -1);
    for (char **line = lines; *line; line++)
      if ((**line == '-' || **line == '+') && count++ < MAX_PREVIEW_LINES)
        g_string_append_printf(text, "\n%c %s", **line, g_strchomp(*line + 1));
  }
  if (count > MAX_PREVIEW_LINES)
    g_string_append_printf(text, "\n... and %u more lines", count - MAX_PREVIEW_LINES);
  EACH(const char, assumption, change->assumptions)
  g_string_append_printf(text, "\nThis assumes that %s.", assumption);
  return g_string_free(text, false);
}

static json_t *rounded(double value) { return json_real(round(value * 100) / 100); }

static void add_finding(Report *report, const Entry *entry, bool names_archs) {
  const Fault *fault = entry->fault;
  const Analysis *analysis = entry->outcome->analysis;
  Finding *finding =
      report_add(report, fault->severity, fault->rule->name, entry->place, "%s%s", fault->message,
                 names_archs ? text_format(" (on %s)", entry->archs) : "");
  finding->impact = fault->impact;
  Span line = code_line(analysis->code, fault->place);
  if (!span_is_empty(line))
    finding->excerpt = source_excerpt(code_source_of(analysis->code, line.begin), line.begin);
  g_autoptr(Change) change = analysis_change(analysis, fault, &(unsigned){0});
  g_autoptr(Change) sketch = change_new(analysis->code);
  bool is_sketched = !change && fault->rule->sketch &&
                     (!fault->kernel || fault->kernel->definition) &&
                     fault->rule->sketch(analysis, fault, sketch);
  g_autofree char *code = change || is_sketched ? preview(change ? change : sketch) : NULL;
  finding->fix = g_strconcat(fault->rule->advice, code, NULL);
  finding->extra = json_pack("{ss ss}", "arch", entry->archs, "fixable",
                             !change                    ? "no"
                             : change->assumptions->len ? "unsafe"
                                                        : "safe");
  if (fault->kernel)
    json_object_set_new(finding->extra, "kernel", report_string(fault->kernel->name));
  const Site *site = fault->site;
  if (site && site->requests > 0 && site->needed > 0) {
    const char *unit = site->space == IN_SHARED ? "wavefronts" : "sectors";
    json_object_set_new(finding->extra, text_format("%s_per_request", unit),
                        rounded(site->units / site->requests));
    json_object_set_new(finding->extra, text_format("%s_needed", unit),
                        rounded(site->needed / site->requests));
  }
}

static int compare_entries(const void *a, const void *b) {
  return fault_compare(((const Entry *)a)->fault, ((const Entry *)b)->fault);
}

static void add_findings(Report *report, const GPtrArray *outcomes, const char *path) {
  g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
  bool has_many_archs = false;
  EACH(const Outcome, outcome, outcomes) {
    has_many_archs |=
        outcome->analysis->arch != ((const Outcome *)outcomes->pdata[0])->analysis->arch;
    EACH(const Fault, fault, outcome->analysis->faults) {
      Entry entry = {outcome, fault, trace_back(outcome, fault->place),
                     outcome->analysis->arch->name};
      entry.place.file = present_path(entry.place.file, path);
      g_array_append_val(entries, entry);
    }
  }
  g_array_sort(entries, compare_entries);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  for (unsigned i = 0; i < entries->len; i++) {
    Entry *entry = &g_array_index(entries, Entry, i);
    void *key = (void *)text_format("%s:%u:%s", entry->place.file, entry->place.line,
                                    entry->fault->rule->name);
    Entry *first = g_hash_table_lookup(seen, key);
    if (!first) {
      g_hash_table_insert(seen, key, entry);
      continue;
    }
    if (!strstr(first->archs, entry->archs))
      first->archs = text_format("%s, %s", first->archs, entry->archs);
    entry->fault = NULL;
  }
  for (unsigned i = 0; i < entries->len; i++)
    if (g_array_index(entries, Entry, i).fault)
      add_finding(report, &g_array_index(entries, Entry, i), has_many_archs);
}

static int compare_findings(const void *first, const void *second) {
  const Finding *a = *(const Finding *const *)first, *b = *(const Finding *const *)second;
  if ((a->severity == SEVERITY_ERROR) != (b->severity == SEVERITY_ERROR))
    return a->severity == SEVERITY_ERROR ? -1 : 1;
  return (int)b->impact - (int)a->impact;
}

static void add_hotspots(Report *report, const GPtrArray *outcomes, const char *path) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  EACH(const Outcome, outcome, outcomes) {
    if (!outcome->hotspots) continue;
    EACH(const Finding, hotspot, outcome->hotspots->findings) {
      if (!g_str_equal(hotspot->rule, "hotspot")) continue;
      Place place = {present_path(hotspot->place.file, path), hotspot->place.line,
                     hotspot->place.column};
      if (!g_hash_table_add(seen, (void *)text_format("%s:%u", place.file, place.line))) continue;
      Finding *finding =
          report_add(report, hotspot->impact > IMPACT_LOW ? SEVERITY_WARNING : SEVERITY_NOTE,
                     "port-hotspot", place, "%s", hotspot->message);
      finding->impact = MAX(hotspot->impact, IMPACT_LOW);
      finding->fix = g_strdup(hotspot->fix);
      finding->excerpt = g_strdup(hotspot->excerpt);
    }
  }
  g_ptr_array_sort(report->findings, compare_findings);
}

static double per_request(const Kernel *kernel, SiteKind kind, Space space) {
  double units = 0, requests = 0;
  EACH_SITE(site, kernel) {
    if (site->kind != kind || site->space != space) continue;
    units += site->units;
    requests += site->requests;
  }
  return requests > 0 ? units / requests : 0;
}

static const char *extent_name(const unsigned extent[3], bool is_assumed) {
  return text_format("%ux%ux%u%s", extent[0], extent[1], extent[2], is_assumed ? "?" : "");
}

static void add_kernels(Report *report, const GPtrArray *outcomes) {
  Section *kernels = report_table(
      report, "kernels", "Kernels",
      "Kernel,Arch,Grid,Block,Registers,Shared bytes,Occupancy,Per SIMD,Limiter,Verdict,Busiest");
  Section *requests = report_table(report, "requests", "Sectors and wavefronts for each request",
                                   "Kernel,Arch,Global load,Global store,Shared load,Shared store");
  bool has_assumed = false;
  EACH(const Outcome, outcome, outcomes) EACH(const Kernel, kernel, outcome->analysis->kernels) {
    const Shape *shape = &kernel->shape;
    report_row(kernels, "ssssiifisss", kernel->title, kernel->arch->name,
               extent_name(shape->grid, shape->grid_is_assumed),
               extent_name(shape->block, shape->block_is_assumed), kernel->resources.registers,
               kernel->resources.shared_bytes, kernel->occupancy.fraction * 100,
               kernel->occupancy.warps_per_simd, kernel->occupancy.limiter,
               demand_verdict(&kernel->demand), resource_name(demand_limit(&kernel->demand)));
    report_row(
        requests, "ssffff", kernel->title, kernel->arch->name,
        per_request(kernel, SITE_LOAD, IN_GLOBAL), per_request(kernel, SITE_STORE, IN_GLOBAL),
        per_request(kernel, SITE_LOAD, IN_SHARED), per_request(kernel, SITE_STORE, IN_SHARED));
    has_assumed |= shape->grid_is_assumed || shape->block_is_assumed;
    if (kernel->sample->is_partial)
      report_say(report, "Only the start of `%s` could be followed on %s.", kernel->title,
                 kernel->arch->name);
  }
  if (has_assumed)
    report_say(report,
               "A shape with ? is assumed, because the source does not fix it. Unknown sizes are "
               "taken as %d. Use --block to give the block.",
               ASSUMED_INTEGER);
}

void present_outcomes(Report *report, const GPtrArray *outcomes, const char *path) {
  add_findings(report, outcomes, path);
  add_hotspots(report, outcomes, path);
  add_kernels(report, outcomes);
  unsigned counts[IMPACT_HIGH + 1] = {0}, kernels = 0;
  EACH(const Finding, finding, report->findings) counts[finding->impact]++;
  EACH(const Outcome, outcome, outcomes) kernels += outcome->analysis->kernels->len;
  report_say(report, "%u kernel%s reviewed: %u high, %u medium and %u low findings.", kernels,
             kernels == 1 ? "" : "s", counts[IMPACT_HIGH], counts[IMPACT_MEDIUM],
             counts[IMPACT_LOW]);
}
