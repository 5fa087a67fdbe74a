// Nsight Compute's CSV. The raw page has a row for each launch, under a row of units. The details
// page has a row for each metric, and keeps some figures only in the sentences of its rules.
// Values are stored in base units, and percentages as shares.
#include "profile/readers.h"

#include <string.h>

static double word_scale(const char *word) {
  static const struct {
    const char *pattern;
    double scale;
  } units[] = {
      {"ns|nsecond", 1e-9},
      {"us|usecond|µs", 1e-6},
      {"ms|msecond", 1e-3},
      {"%", 1e-2},
      {"K(byte|hz)", 1e3},
      {"M(byte|hz)", 1e6},
      {"G(byte|hz)", 1e9},
      {"Tbyte", 1e12},
      {"|s|second|hz|SM|(byte|cycle|inst|sector|request|block|thread|warp|register|cluster)s?", 1},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
    g_autofree char *whole = g_strdup_printf("^(%s)$", units[i].pattern);
    if (g_regex_match_simple(whole, word, G_REGEX_RAW | G_REGEX_CASELESS, 0)) return units[i].scale;
  }
  return NAN;
}

typedef struct {
  Profile *profile;
  const Sheet *sheet;
  GHashTable *scales; // Of the units seen so far.
} Reader;

// Returns NAN for an unknown unit.
static double unit_scale(Reader *reader, const char *unit) {
  double *scale = g_hash_table_lookup(reader->scales, unit);
  if (!scale) {
    g_auto(GStrv) words = g_strsplit(unit, "/", 2);
    g_hash_table_insert(reader->scales, (char *)unit, scale = g_new(double, 1));
    *scale = !*words ? 1 : word_scale(words[0]) / (words[1] ? word_scale(words[1]) : 1);
  }
  return *scale;
}

static void add_metric(Reader *reader, ProfileKernel *kernel, const char *name, const char *unit,
                       unsigned row, int column) {
  const Sheet *sheet = reader->sheet;
  const char *cell = sheet_cell(sheet, row, column);
  if (g_str_equal(name, "device__attribute_display_name") && !reader->profile->device.name)
    reader->profile->device.name = g_strdup(cell);

  // --print-metric-instances follows a total with its parts in brackets.
  g_autofree char *total = g_strchomp(g_strndup(cell, strcspn(cell, "(")));
  bool needs_unit = strstr(name, "uration") || strstr(name, ".pct") || strstr(name, "__bytes");
  double scale = needs_unit && !*unit ? NAN : unit_scale(reader, unit);
  g_autoptr(GError) why = NULL;
  long double value;
  if (!sheet_parse_number(sheet, total, &value))
    fail(&why, "%s:%u: %s is '%s', which is not a number", sheet->path, sheet_line(sheet, row),
         name, cell);
  else if (isnan(scale) && fabsl(value) > 0)
    fail(&why, "%s:%u: %s has the unknown unit '%s'", sheet->path, sheet_line(sheet, row), name,
         unit);
  if (why) counter_spoil(kernel, name, why);
  if (!why) counter_add(kernel, name, value * scale);
}

// Reads "(32, 8, 1)" as its product. Sets *first to its first number.
static double extent(const char *text, double *first) {
  g_auto(GStrv) parts = g_strsplit_set(text, "(), ;", -1);
  double product = *first = NAN;
  for (char **part = parts; *part; part++) {
    if (!**part) continue;
    product = either(product, 1) * g_ascii_strtod(*part, NULL);
    *first = either(*first, product);
  }
  return product > 0 ? product : NAN;
}

static ProfileKernel *add_launch(Reader *reader, unsigned row) {
  const Sheet *sheet = reader->sheet;
  Profile *profile = reader->profile;
  double width, blocks = extent(sheet_cell(sheet, row, sheet_column(sheet, "Grid Size")), &width);
  double threads = extent(sheet_cell(sheet, row, sheet_column(sheet, "Block Size")), &width);
  ProfileKernel *kernel = profile_kernel(
      profile, sheet_cell(sheet, row, sheet_column(sheet, "Kernel Name")), blocks, threads);
  kernel->flat &= !(width < threads);
  gint64 stream = g_ascii_strtoll(sheet_cell(sheet, row, sheet_column(sheet, "Stream")), NULL, 10);
  profile_add_launch(profile, (ProfileEvent){NAN, NAN, .stream = stream, .kernel = kernel});

  long double capability;
  if (sheet_parse_number(sheet, sheet_cell(sheet, row, sheet_column(sheet, "CC")), &capability)) {
    g_autofree char *name = g_strdup_printf("sm_%.0Lf", capability * 10);
    if (!profile->device.arch) profile->device.arch = arch_find(name);
  }
  return kernel;
}

// A launch's row has a number in its first cell. Others are units, repeated headings, or what the
// program printed.
static bool is_launch(const Sheet *sheet, unsigned row) {
  int id = sheet_column(sheet, "ID");
  long double number;
  if (id < 0) return *sheet_cell(sheet, row, sheet_column(sheet, "Kernel Name"));
  return sheet_parse_number(sheet, sheet_cell(sheet, row, id), &number) && !isnan(number);
}

static bool read_raw(Reader *reader, GError **error) {
  const Sheet *sheet = reader->sheet;
  int name_column = sheet_column(sheet, "Kernel Name");
  unsigned headings = 0, units = G_MAXUINT;
  for (unsigned row = 1; row < sheet->rows->len; row++) {
    const char *name = sheet_cell(sheet, row, name_column);
    if (g_str_equal(name, sheet_cell(sheet, 0, name_column))) headings = row;
    if (row == headings + 1 && !*name) units = row;
    if (row == headings || !is_launch(sheet, row)) continue;

    if (!sheet_check_width(sheet, row, sheet_width(sheet, headings), error)) return false;
    ProfileKernel *kernel = add_launch(reader, row);
    for (unsigned column = 0; column < sheet_width(sheet, headings); column++) {
      const char *metric = sheet_cell(sheet, headings, column);
      if (strchr(metric, '_'))
        add_metric(reader, kernel, metric, sheet_cell(sheet, units, column), row, column);
    }
  }
  return true;
}

#define NUMBER "([0-9]+(?:[.][0-9]+)?)"

// The figures in rules' sentences, and the counters that they become.
static const struct {
  const char *rule, *pattern, *counter;
  double scale;
} sentences[] = {
    {"UncoalescedGlobalAccess", "excessive sectors \\(" NUMBER "%", "Excessive Sectors", 0.01},
    {"UncoalescedSharedAccess", "excessive wavefronts \\(" NUMBER "%", "Excessive Wavefronts",
     0.01},
    {"MemoryCacheAccessPattern", "global loads from .*? only " NUMBER " of the 32 bytes",
     "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.ratio", 1},
    {"MemoryCacheAccessPattern", "global stores to .*? only " NUMBER " of the 32 bytes",
     "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.ratio", 1},
    {"MemoryCacheAccessPattern", "local (?:loads|stores) .*? only " NUMBER " of the 32 bytes",
     "Local Bytes Per Sector", 1},
    {"LocalMemoryUsage", NUMBER "% of all sectors requested in L1TEX", "Local Sectors", 0.01},
    {"SOLFPRoofline", NUMBER "% of this device's (?i:fp32) peak", "FP32 Peak Share", 0.01},
    {"SOLFPRoofline", NUMBER "% of its (?i:fp64) peak", "FP64 Peak Share", 0.01},
    {"SOLFPRoofline", "on this device is " NUMBER ":1", "FP32 To FP64", 1},
    {"HighPipeUtilization", "FP64 is the highest-utilized pipeline \\(" NUMBER, "FP64 Pipe", 0.01},
    {"HighPipeUtilization", "Tensor.{0,12} is the highest-utilized pipeline \\(" NUMBER,
     "Tensor Pipe", 0.01},
};

static double find_number(const char *pattern, const char *text) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(regex, text, 0, &match)) return NAN;
  g_autofree char *number = g_match_info_fetch(match, 1);
  return g_ascii_strtod(number, NULL);
}

static void add_rule(ProfileKernel *kernel, const char *rule, const char *text) {
  for (size_t i = 0; i < G_N_ELEMENTS(sentences); i++)
    if (g_str_equal(rule, sentences[i].rule))
      counter_add(kernel, sentences[i].counter,
                  find_number(sentences[i].pattern, text) * sentences[i].scale);
  if (!g_str_equal(rule, "CPIStall")) return;

  // Later sentences mention other reasons.
  const char *stop = strstr(text, ". ");
  g_autofree char *opening = g_strndup(text, stop ? (size_t)(stop - text) : strlen(text));
  for (const StallReason *reason = stall_reasons; reason->name; reason++) {
    if (!reason->phrase || !strstr(opening, reason->phrase)) continue;
    g_autofree char *name = g_strconcat("smsp__average_warps_issue_stalled_", reason->name,
                                        "_per_issue_active.ratio", NULL);
    counter_add(kernel, name, find_number("spends " NUMBER " cycles", opening));
  }
}

static bool read_details(Reader *reader, GError **error) {
  const Sheet *sheet = reader->sheet;
  int id = sheet_column(sheet, "ID|Kernel Name"), name = sheet_column(sheet, "Metric Name");
  int unit = sheet_column(sheet, "Metric Unit"), rule = sheet_column(sheet, "Rule Name");
  int value = sheet_column(sheet, "Metric Value|Average");
  int description = sheet_column(sheet, "Rule Description");
  if (unit < 0 || value < 0)
    return fail(error, "%s lacks the column '%s'", sheet->path,
                unit < 0 ? "Metric Unit" : "Metric Value");
  ProfileKernel *kernel = NULL;
  const char *launch = NULL;
  for (unsigned row = 1; row < sheet->rows->len; row++) {
    if (!is_launch(sheet, row)) continue;
    if (!sheet_check_width(sheet, row, value + 1, error)) return false;
    if (g_strcmp0(launch, sheet_cell(sheet, row, id))) kernel = add_launch(reader, row);
    launch = sheet_cell(sheet, row, id);
    const char *metric = sheet_cell(sheet, row, name), *its_unit = sheet_cell(sheet, row, unit);
    // Two sections use this label, one for a percentage and one for a rate.
    if (g_str_equal(metric, "Memory Throughput") && strchr(its_unit, '/'))
      metric = "dram__bytes.sum.per_second";
    if (*metric) add_metric(reader, kernel, metric, its_unit, row, value);
    add_rule(kernel, sheet_cell(sheet, row, rule), sheet_cell(sheet, row, description));
  }
  return true;
}

bool ncu_read(Profile *profile, const Sheet *sheet, GError **error) {
  g_autoptr(GHashTable) scales = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
  Reader reader = {profile, sheet, scales};
  return sheet_column(sheet, "Metric Name") >= 0 ? read_details(&reader, error)
                                                 : read_raw(&reader, error);
}
