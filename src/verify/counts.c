// Sums the virtual GPU's counts by kernel and by source line, and makes the tables of
// `run --profile`. JSON gets every count, and the other formats what a reader looks at first.
#include "arch/arch.h"
#include "base/vgpu_settings.h"
#include "verify/journal.h"

enum { LINES_SHOWN = 12, KERNEL_NUMBERS = 7 };

// A kernel, or one of its lines.
typedef struct Entry {
  const char *name; // The kernel's, or the line's file. Interned.
  unsigned line;
  VgpuCounts counts;
  uint64_t launches, waves, scratch;
  KernelResources resources;
  GHashTable *lines; // "file:line" to Entry
} Entry;

static void entry_free(void *data) {
  g_clear_pointer(&((Entry *)data)->lines, g_hash_table_unref);
  g_free(data);
}

static GHashTable *entries_new(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free);
}

static Entry *entry_for(GHashTable *entries, const char *name, unsigned line) {
  g_autofree char *key = g_strdup_printf("%s:%u", name, line);
  Entry *entry = g_hash_table_lookup(entries, key);
  if (entry) return entry;
  entry = g_memdup2(&(Entry){.name = g_intern_string(name), .line = line}, sizeof *entry);
  g_hash_table_insert(entries, g_steal_pointer(&key), entry);
  return entry;
}

// Reads the number after a tab, and moves past it.
static uint64_t number(char **rest) { return **rest ? g_ascii_strtoull(*rest + 1, rest, 10) : 0; }

static Entry *read_kernel(GHashTable *kernels, char *rest) {
  uint64_t numbers[KERNEL_NUMBERS];
  for (unsigned i = 0; i < KERNEL_NUMBERS; i++) numbers[i] = number(&rest);
  Entry *kernel = entry_for(kernels, rest + !!*rest, 0);
  if (!kernel->lines) kernel->lines = entries_new();
  kernel->launches += numbers[0];
  kernel->waves += numbers[1];
  kernel->resources = (KernelResources){numbers[2], numbers[3], numbers[4], numbers[5]};
  kernel->scratch = numbers[6];
  return kernel;
}

static void read_site(Entry *kernel, char *rest) {
  VgpuCounts counts;
#define X(name) counts.name = number(&rest);
  VGPU_COUNTERS(X)
#undef X
  unsigned line_number = number(&rest);
  Entry *line = entry_for(kernel->lines, rest + !!*rest, line_number);
  vgpu_counts_add(&line->counts, &counts);
  vgpu_counts_add(&kernel->counts, &counts);
}

static int by_instructions(const void *a, const void *b) {
  const Entry *x = a, *y = b;
  if (x->counts.instructions != y->counts.instructions)
    return x->counts.instructions < y->counts.instructions ? 1 : -1;
  return x->name != y->name ? strcmp(x->name, y->name) : (int)(x->line - y->line);
}

static GList *busiest_first(GHashTable *entries) {
  return g_list_sort(g_hash_table_get_values(entries), by_instructions);
}

static double percent(uint64_t part, uint64_t whole) { return 100.0 * part / whole; }

static json_t *counts_json(const VgpuCounts *counts, json_t *object) {
#define X(name) json_object_set_new(object, #name, json_integer(counts->name));
  VGPU_COUNTERS(X)
#undef X
  return object;
}

static void add_row(Section *table, const char *label, const VgpuCounts *c) {
  report_row(table, "sIIIIIIfIIfIII", label, (json_int_t)c->instructions,
             (json_int_t)c->vector + (json_int_t)c->cross_lane,
             (json_int_t)c->scalar + (json_int_t)c->control, (json_int_t)c->memory,
             (json_int_t)c->lds, (json_int_t)c->matrix, percent(c->active_lanes, c->lane_slots),
             (json_int_t)c->requests, (json_int_t)c->bytes_moved,
             percent(c->bytes_used, c->bytes_moved), (json_int_t)c->lds_conflicts,
             (json_int_t)c->scratch_bytes, (json_int_t)c->flops);
}

static json_t *add_kernel(const Entry *kernel, Section *overview, Report *report) {
  const VgpuCounts *counts = &kernel->counts;
  Occupancy occupancy = arch_occupancy(arch_find("gfx942"), kernel->resources);
  report_row(overview, "sIIffis", kernel->name, (json_int_t)kernel->launches,
             (json_int_t)counts->instructions, (double)counts->flops / counts->bytes_moved,
             percent(counts->matrix_flops, counts->flops), occupancy.warps_per_simd,
             occupancy.limiter);
  Section *table = report_table(report, NULL, kernel->name,
                                "Line,Instructions,Vector,Scalar,Memory,LDS,MFMA,Lanes "
                                "%,Requests,Bytes moved,Used %,Conflicts,Scratch bytes,FLOP");
  table->limit = LINES_SHOWN + 1;
  add_row(table, "all", counts);
  json_t *lines = json_array();
  g_autoptr(GList) sorted = busiest_first(kernel->lines);
  for (const GList *item = sorted; item; item = item->next) {
    const Entry *line = item->data;
    g_autofree char *file = g_path_get_basename(line->name),
                    *label = g_strdup_printf("%s:%u", file, line->line);
    add_row(table, line->line ? label : "unknown (needs -g)", &line->counts);
    json_array_append_new(
        lines, counts_json(&line->counts, json_pack("{so si}", "file", report_string(line->name),
                                                    "line", line->line)));
  }
  json_t *object =
      json_pack("{so sI sI si si si si sI si ss}", "name", report_string(kernel->name), "launches",
                (json_int_t)kernel->launches, "waves", (json_int_t)kernel->waves, "threads",
                kernel->resources.threads, "vgprs", kernel->resources.registers, "sgprs",
                kernel->resources.scalar_registers, "lds_bytes", kernel->resources.shared_bytes,
                "scratch_per_lane", (json_int_t)kernel->scratch, "waves_per_simd",
                occupancy.warps_per_simd, "limiter", occupancy.limiter);
  json_object_set_new(counts_json(counts, object), "lines", lines);
  return object;
}

void journal_read_counts(const char *text, Report *report) {
  g_autoptr(GHashTable) kernels = entries_new();
  g_auto(GStrv) records = g_strsplit(text, "\n", -1);
  Entry *kernel = NULL;
  for (char **record = records; *record; record++) {
    if (g_str_has_prefix(*record, "kernel\t"))
      kernel = read_kernel(kernels, *record + strlen("kernel"));
    if (g_str_has_prefix(*record, "site\t") && kernel) read_site(kernel, *record + strlen("site"));
  }
  Section *overview =
      report_table(report, NULL, NULL,
                   "Kernel,Launches,Instructions,FLOP a byte,MFMA %,Waves a SIMD,Limited by");
  json_t *list = json_array();
  bool estimated = false;
  g_autoptr(GList) sorted = busiest_first(kernels);
  for (const GList *item = sorted; item; item = item->next) {
    json_array_append_new(list, add_kernel(item->data, overview, report));
    estimated |= ((const Entry *)item->data)->counts.lds_estimates != 0;
  }
  report_fact(report, "counts_version", json_integer(VGPU_COUNTS_VERSION));
  report_fact(report, "kernels", list);
  report_say(report,
             sorted ? "These are counts of wave instructions and bytes on gfx942, and not times."
                    : "No kernel ran.");
  if (estimated)
    report_say(report, "Bank conflicts of LDS writes and paired accesses are estimates.");
}
