// AMD's CSV files: rocprofv3's counters (a row each), kernel trace, copy trace, statistics and
// agent list, and the one-row-a-launch tables of rocprof and rocprof-compute. Headings have changed
// between releases, so each column has several.
#include "profile/readers.h"

#include <string.h>

ExportKind rocprof_kind(const Sheet *sheet) {
  if (sheet_column(sheet, "Kernel_Name|KernelName") < 0) return EXPORT_ROCPROF_OTHER;
  return sheet_column(sheet, "Kind") >= 0 ? EXPORT_ROCPROF_TRACE : EXPORT_ROCPROF_COUNTERS;
}

typedef struct {
  Profile *profile;
  const Sheet *sheet;
  unsigned row;
  GHashTable *columns; // Of the headings asked for so far.
  GError *error;       // The first.
} Reader;

static int column_of(Reader *reader, const char *headings) {
  void *column;
  if (!g_hash_table_lookup_extended(reader->columns, headings, NULL, &column))
    g_hash_table_insert(reader->columns, (char *)headings,
                        column = GINT_TO_POINTER(sheet_column(reader->sheet, headings)));
  return GPOINTER_TO_INT(column);
}

static const char *text(Reader *reader, const char *headings) {
  return sheet_cell(reader->sheet, reader->row, column_of(reader, headings));
}

static long double number(Reader *reader, const char *headings) {
  long double value;
  sheet_number(reader->sheet, reader->row, column_of(reader, headings), &value,
               reader->error ? NULL : &reader->error);
  return value;
}

// Agents are "4" or "Agent 4".
static gint64 identifier(Reader *reader, const char *headings) {
  const char *cell = text(reader, headings);
  return g_ascii_strtoll(cell + strcspn(cell, "0123456789"), NULL, 10);
}

static ProfileEvent event_of(Reader *reader) {
  // Timestamps may count from 1970, which a double cannot hold to the nanosecond.
  static const long double period = 1e15;
  long double start = number(reader, "Start_Timestamp|BeginNs");
  long double length = number(reader, "End_Timestamp|EndNs") - start;
  return (ProfileEvent){.start = fmodl(start, period) / 1e9,
                        .end = (fmodl(start, period) + length) / 1e9,
                        .device = identifier(reader, "Agent_Id|GPU_ID|gpu-id"),
                        .stream = identifier(reader, "Stream_Id|Queue_Id")};
}

static void read_agent(Reader *reader) {
  ProfileDevice *device = &reader->profile->device;
  if (!g_str_equal(text(reader, "Agent_Type"), "GPU") || device->name) return;
  device->name = g_strdup(text(reader, "Product_Name"));
  device->arch = arch_find(text(reader, "Name"));
  device->units = number(reader, "Cu_Count");
  device->hertz = number(reader, "Max_Engine_Clk_Fcompute") * 1e6;
}

// rocprof-compute's sysinfo.csv.
static void read_system(Reader *reader) {
  ProfileDevice *device = &reader->profile->device;
  if (device->name) return;
  device->name = g_strdup(text(reader, "gpu_model"));
  device->arch = arch_find(text(reader, "gpu_arch"));
  device->units = number(reader, "cu_per_gpu");
  device->hertz = number(reader, "max_sclk") * 1e6;
  device->bandwidth = number(reader, "hbm_bw") * 1e9;
}

static void read_copy(Reader *reader) {
  ProfileEvent event = event_of(reader);
  bool inward = strstr(text(reader, "Direction"), "TO_DEVICE");
  event.device = identifier(reader, inward ? "Destination_Agent_Id" : "Source_Agent_Id");
  g_array_append_val(reader->profile->events, event);
}

// Statistics repeat what a trace or counters say, with less detail, so they count only alone.
static void read_statistics(Reader *reader) {
  Profile *profile = reader->profile;
  if (!g_str_equal(profile->path, reader->sheet->path)) return;
  ProfileKernel *kernel = profile_kernel(profile, text(reader, "Name"), NAN, NAN);
  kernel->launches_in_file = fmin(fmax(number(reader, "Calls"), 1), G_MAXUINT);
  counter_add(kernel, "traced seconds", number(reader, "AverageNs") / 1e9);
}

static ProfileKernel *add_launch(Reader *reader, bool traced) {
  static const char *const resources[] = {
      "VGPR_Count|Arch_VGPR", "Accum_VGPR_Count|Accum_VGPR", "SGPR_Count|SGPR",
      "LDS_Block_Size|Group_Segment_Size|LDS_Per_Workgroup|lds",
      "Scratch_Size|Private_Segment_Size|Scratch_Per_Workitem|scr"};
  double width = number(reader, "Workgroup_Size_X");
  double threads =
      either(number(reader, "Workgroup_Size|wgr"),
             width * number(reader, "Workgroup_Size_Y") * number(reader, "Workgroup_Size_Z"));
  double items = either(number(reader, "Grid_Size|grd"), number(reader, "Grid_Size_X") *
                                                             number(reader, "Grid_Size_Y") *
                                                             number(reader, "Grid_Size_Z"));
  ProfileEvent event = event_of(reader);
  ProfileKernel *kernel = event.kernel =
      profile_kernel(reader->profile, text(reader, "Kernel_Name|KernelName"),
                     ceil(ratio(items, threads)), threads);
  kernel->flat &= !(width < threads);
  if (event.end > event.start)
    counter_add(kernel, traced ? "traced seconds" : "counted seconds", event.end - event.start);
  for (size_t i = 0; i < G_N_ELEMENTS(resources); i++) {
    g_autofree char *name = g_strndup(resources[i], strcspn(resources[i], "|"));
    counter_add(kernel, name, number(reader, resources[i]));
  }
  // Collecting counters runs kernels one at a time, so their times make no timeline.
  if (!traced) event.start = event.end = NAN;
  profile_add_launch(reader->profile, event);
  return kernel;
}

static void read_wide_row(Reader *reader) {
  const Sheet *sheet = reader->sheet;
  ProfileKernel *kernel = add_launch(reader, false);
  for (unsigned column = 0; column < sheet_width(sheet, 0); column++) {
    g_autoptr(GError) why = NULL;
    long double value;
    if (sheet_number(sheet, reader->row, column, &value, &why))
      counter_add(kernel, sheet_cell(sheet, 0, column), value);
    else
      counter_spoil(kernel, sheet_cell(sheet, 0, column), why);
  }
}

typedef struct {
  ProfileKernel *kernel;
  const char *counter;
  double sum;
} Total;

// Rows come in any order, and some releases write one for each hardware instance of a counter.
static void read_counter_row(Reader *reader, GHashTable *launches, GHashTable *totals) {
  char *launch = g_strjoin(" ", text(reader, "Process_Id"), text(reader, "Agent_Id"),
                           text(reader, "Dispatch_Id|Correlation_Id"), NULL);
  g_autofree char *key = g_strjoin(" ", launch, text(reader, "Counter_Name"), NULL);
  ProfileKernel *kernel = g_hash_table_lookup(launches, launch);
  if (!kernel) kernel = add_launch(reader, false);
  g_hash_table_replace(launches, launch, kernel);
  Total *total = g_hash_table_lookup(totals, key);
  if (!total) {
    g_hash_table_insert(totals, g_steal_pointer(&key), total = g_new(Total, 1));
    *total = (Total){kernel, text(reader, "Counter_Name"), 0};
  }
  total->sum += number(reader, "Counter_Value");
}

static void add_total(void *key, void *value, void *unused) {
  (void)key, (void)unused;
  const Total *total = value;
  counter_add(total->kernel, total->counter, total->sum);
}

bool rocprof_read(Profile *profile, const Sheet *sheet, GError **error) {
  g_autoptr(GHashTable) columns = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GHashTable) launches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) totals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  Reader reader = {profile, sheet, 1, columns, NULL};
  ExportKind kind = rocprof_kind(sheet);
  bool long_form = column_of(&reader, "Counter_Name") >= 0;
  if (long_form && column_of(&reader, "Counter_Value") < 0)
    return fail(error, "%s lacks the column 'Counter_Value'", sheet->path);
  for (; !reader.error && reader.row < sheet->rows->len; reader.row++) {
    if (!sheet_check_width(sheet, reader.row, sheet_width(sheet, 0), error)) return false;
    // A spreadsheet's totals, or a row of units.
    if (kind != EXPORT_ROCPROF_OTHER && !*text(&reader, "Kernel_Name|KernelName")) continue;
    if (long_form)
      read_counter_row(&reader, launches, totals);
    else if (kind == EXPORT_ROCPROF_TRACE)
      add_launch(&reader, true);
    else if (kind == EXPORT_ROCPROF_COUNTERS)
      read_wide_row(&reader);
    else if (column_of(&reader, "Agent_Type") >= 0)
      read_agent(&reader);
    else if (column_of(&reader, "gpu_arch") >= 0)
      read_system(&reader);
    else if (column_of(&reader, "Direction") >= 0)
      read_copy(&reader);
    else if (column_of(&reader, "Calls") >= 0)
      read_statistics(&reader);
  }
  g_hash_table_foreach(totals, add_total, NULL);
  if (reader.error) g_propagate_error(error, reader.error);
  return !reader.error;
}
