// Tells exports apart by their content, hands each to its reader, and completes the metrics that
// follow from others.
#include "profile/readers.h"

#include "base/files.h"

#include <string.h>

static const char *const table_headings[] = {
    "Kernel Name",     "Kernel_Name",     "KernelName", "Agent_Type",
    "Source_Agent_Id", "TotalDurationNs", "gpu_arch",   NULL};

typedef struct {
  ExportKind kind; // 0 if it is not an export.
  GMappedFile *file;
  Sheet *sheet;
  json_t *json;
} Export;

static void export_clear(Export *export) {
  g_clear_pointer(&export->sheet, sheet_free);
  g_clear_pointer(&export->json, json_decref);
  g_clear_pointer(&export->file, g_mapped_file_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Export, export_clear)

static bool starts_with(const char *data, size_t size, const char *prefix) {
  return size >= strlen(prefix) && !memcmp(data, prefix, strlen(prefix));
}

static bool export_open(const char *path, Export *export, GError **error) {
  if (!file_check(path, G_MAXOFFSET, error) ||
      !(export->file = g_mapped_file_new(path, false, error)))
    return false;
  const char *data = g_mapped_file_get_contents(export->file);
  size_t size = g_mapped_file_get_length(export->file);
  if (!size) return true;
  if (starts_with(data, size, "SQLite format 3")) {
    export->kind = EXPORT_NSYS;
    return true;
  }
  if (!file_check(path, FILE_DATA_LIMIT, error)) return false;
  // PowerShell redirects output as UTF-16.
  bool wide = starts_with(data, size, "\xff\xfe") || starts_with(data, size, "\xfe\xff");
  size_t mark = starts_with(data, size, "\xef\xbb\xbf") ? 3 : 0;
  g_autofree char *text = wide ? g_convert(data, size, "UTF-8", "UTF-16", NULL, NULL, error)
                               : g_strndup(data + mark, size - mark);
  if (!text) return false;
  if (text[strspn(text, " \t\r\n")] == '{' && strstr(text, "\"counts_version\"")) {
    json_error_t why;
    export->kind = EXPORT_VIRTUAL;
    export->json = json_loads(text, 0, &why);
    return export->json || fail(error, "%s:%d: %s", path, why.line, why.text);
  }
  GError *broken = NULL;
  export->sheet = sheet_parse(path, text, table_headings, &broken);
  if (broken) g_propagate_error(error, broken);
  if (!export->sheet) return !broken;
  export->kind =
      sheet_column(export->sheet, "Kernel Name") >= 0 ? EXPORT_NCU : rocprof_kind(export->sheet);
  return true;
}

static bool refuse(const char *path, GError **error) {
  if (g_str_has_suffix(path, ".ncu-rep"))
    return fail(error, "export %s first: ncu --import FILE --csv --page raw > profile.csv", path);
  if (g_str_has_suffix(path, ".nsys-rep"))
    return fail(error, "export %s first: nsys export --type sqlite FILE", path);
  return fail(error,
              "%s holds no kernels' profile. Expected CSV from Nsight Compute or rocprofv3, SQLite "
              "from Nsight Systems, or JSON from 'waveport run --profile'",
              path);
}

static bool read_file(Profile *profile, const char *path, bool required, GError **error) {
  g_auto(Export) export = {0};
  if (!export_open(path, &export, error)) return false;
  if (!export.kind) return !required || refuse(path, error);
  bool read = export.kind == EXPORT_NSYS      ? nsys_read(profile, path, error)
              : export.kind == EXPORT_VIRTUAL ? virtual_read(profile, path, export.json, error)
              : export.kind == EXPORT_NCU     ? ncu_read(profile, export.sheet, error)
                                              : rocprof_read(profile, export.sheet, error);
  profile->exports |= export.kind;
  for (unsigned i = 0; i < profile->kernels->len; i++) {
    ProfileKernel *kernel = profile->kernels->pdata[i];
    kernel->launches = MAX(kernel->launches, kernel->launches_in_file);
    kernel->launches_in_file = 0;
  }
  return read;
}

// AMD's profilers describe the device in a file beside the others.
static bool read_device_beside(Profile *profile, const char *path, GError **error) {
  static const char *const companions[][2] = {{"counter_collection.csv", "agent_info.csv"},
                                              {"kernel_trace.csv", "agent_info.csv"},
                                              {"kernel_stats.csv", "agent_info.csv"},
                                              {"pmc_perf.csv", "sysinfo.csv"}};
  for (size_t i = 0; i < G_N_ELEMENTS(companions); i++) {
    if (!g_str_has_suffix(path, companions[i][0])) continue;
    g_autofree char *other = g_strdup_printf(
        "%.*s%s", (int)(strlen(path) - strlen(companions[i][0])), path, companions[i][1]);
    return !g_file_test(other, G_FILE_TEST_EXISTS) || read_file(profile, other, false, error);
  }
  return true;
}

static bool read_path(Profile *profile, const char *path, GError **error) {
  if (!g_file_test(path, G_FILE_TEST_IS_DIR))
    return read_file(profile, path, true, error) && read_device_beside(profile, path, error);
  g_autoptr(FileTree) tree = file_tree_list(path, error);
  for (unsigned i = 0; tree && i < tree->entries->len; i++) {
    const FileEntry *entry = tree->entries->pdata[i];
    g_autofree char *file = file_tree_path(tree, entry->path);
    if (g_regex_match_simple("\\.(csv|sqlite|json)$", file, G_REGEX_RAW, 0) &&
        !read_file(profile, file, false, error))
      return false;
  }
  return tree;
}

static void complete_occupancy(const ProfileDevice *device, ProfileKernel *kernel) {
  Metrics *m = &kernel->metrics;
  if (!device->arch || !(kernel->threads >= 1 && kernel->threads <= 1024) || isnan(m->registers))
    return;
  Occupancy fit =
      arch_occupancy(device->arch, (KernelResources){kernel->threads, fmin(fabs(m->registers), 1e4),
                                                     fmin(fmax(m->scalar_registers, 0), 1e4),
                                                     fmin(fmax(m->shared_bytes, 0), 1e9)});
  if (!fit.blocks) return;
  m->occupancy_limit = either(m->occupancy_limit, fit.fraction);
  m->rounds = either(m->rounds, ratio(kernel->blocks, fit.blocks * device->units));
  if (!kernel->limiter) kernel->limiter = fit.limiter;
}

static void complete_metrics(const ProfileDevice *device, ProfileKernel *kernel) {
  Metrics *m = &kernel->metrics;
  m->dram_busy = either(m->dram_busy, ratio(m->dram_bytes, m->seconds * device->bandwidth));
  m->memory_busy = either(m->memory_busy,
                          fmax(fmax(m->dram_busy, m->shared_busy), fmax(m->l1_busy, m->l2_busy)));
  m->compute_busy = either(m->compute_busy, fmax(m->fma_busy, fmax(m->fp64_busy, m->tensor_busy)));
  double wasted = known_sum(m->load_waste * m->load_bytes, m->store_waste * m->store_bytes);
  m->access_waste =
      either(m->access_waste, ratio(wasted, known_sum(m->load_bytes, m->store_bytes)));
  complete_occupancy(device, kernel);
}

static int by_weight(const void *a, const void *b) {
  double first = kernel_weight(*(ProfileKernel *const *)a);
  double second = kernel_weight(*(ProfileKernel *const *)b);
  return (first < second) - (first > second);
}

static void derive(Profile *profile, const ProfileDevice *known) {
  ProfileDevice *device = &profile->device;
  if (known->arch) device->arch = known->arch;
  if (known->bandwidth > 0) device->bandwidth = known->bandwidth;
  if (known->fp32_peak > 0) device->fp32_peak = known->fp32_peak;
  for (unsigned i = 0; i < profile->kernels->len; i++) {
    ProfileKernel *kernel = profile->kernels->pdata[i];
    if (profile->exports & EXPORT_NCU) ncu_derive(profile, kernel);
    if (profile->exports & EXPORT_NSYS) nsys_derive(profile, kernel);
    if (!(profile->exports & (EXPORT_NCU | EXPORT_NSYS | EXPORT_VIRTUAL)))
      rocprof_derive(profile, kernel);
    complete_metrics(device, kernel);
  }
  g_ptr_array_sort(profile->kernels, by_weight);
}

Profile *profile_read(const char *const *paths, const ProfileDevice *known, GError **error) {
  g_autoptr(Profile) profile = g_new(Profile, 1);
  *profile = (Profile){.path = g_strdup(*paths),
                       .device = {NULL, NULL, NAN, NAN, NAN, NAN, NAN, NAN, NAN},
                       .kernels = g_ptr_array_new(),
                       .kernel_index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .events = g_array_new(false, false, sizeof(ProfileEvent))};
  for (const char *const *path = paths; *path; path++)
    if (!read_path(profile, *path, error)) return NULL;
  if (!profile->kernels->len) {
    if (profile->exports) fail(error, "%s records no kernel launch", *paths);
    if (!profile->exports) refuse(*paths, error);
    return NULL;
  }
  derive(profile, known);
  if (!profile->problem) return g_steal_pointer(&profile);
  g_propagate_error(error, g_steal_pointer(&profile->problem));
  return NULL;
}

bool profile_same_kind(const char *a, const char *b) {
  if (g_file_test(a, G_FILE_TEST_IS_DIR)) return g_file_test(b, G_FILE_TEST_IS_DIR);
  g_auto(Export) first = {0}, second = {0};
  return export_open(a, &first, NULL) && export_open(b, &second, NULL) && first.kind == second.kind;
}
