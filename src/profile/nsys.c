// Nsight Systems' SQLite export: a timeline of kernels and copies. It creates a table only when it
// has rows for it, and versions differ in their columns, so columns are looked up by name.
#include "profile/readers.h"

#include <sqlite3.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

typedef struct {
  Profile *profile;
  sqlite3 *database;
  sqlite3_stmt *row;
  GHashTable *columns; // Name to index plus one.
  GHashTable *strings; // StringIds.
} Reader;

static int column_of(const Reader *reader, const char *name) {
  int column = GPOINTER_TO_INT(g_hash_table_lookup(reader->columns, name)) - 1;
  return column >= 0 && sqlite3_column_type(reader->row, column) != SQLITE_NULL ? column : -1;
}

static double number(const Reader *reader, const char *name) {
  int column = column_of(reader, name);
  return column < 0 ? NAN : sqlite3_column_double(reader->row, column);
}

static gint64 integer(const Reader *reader, const char *name) {
  int column = column_of(reader, name);
  return column < 0 ? -1 : sqlite3_column_int64(reader->row, column);
}

static const char *text(const Reader *reader, const char *name) {
  int column = column_of(reader, name);
  return column < 0 ? NULL : (const char *)sqlite3_column_text(reader->row, column);
}

static const char *string(const Reader *reader, const char *name) {
  return g_hash_table_lookup(reader->strings, GSIZE_TO_POINTER(integer(reader, name)));
}

static void on_string(Reader *reader) {
  g_hash_table_insert(reader->strings, GSIZE_TO_POINTER(integer(reader, "id")),
                      g_strdup(text(reader, "value")));
}

static void on_device(Reader *reader) {
  ProfileDevice *device = &reader->profile->device;
  if (device->name) return;
  g_autofree char *arch = g_strdup_printf("sm_%.0f%.0f", number(reader, "computeMajor"),
                                          number(reader, "computeMinor"));
  device->name = g_strdup(text(reader, "name"));
  device->arch = arch_find(arch);
  device->units = number(reader, "smCount");
}

static ProfileEvent event_of(const Reader *reader) {
  return (ProfileEvent){.start = number(reader, "start") / 1e9,
                        .end = number(reader, "end") / 1e9,
                        .device = integer(reader, "deviceId"),
                        .stream = integer(reader, "streamId")};
}

static void on_kernel(Reader *reader) {
  const char *name = string(reader, "demangledName");
  if (!name) name = string(reader, "shortName");
  ProfileEvent event = event_of(reader);
  ProfileKernel *kernel = event.kernel = profile_kernel(
      reader->profile, name ? name : "unnamed",
      number(reader, "gridX") * number(reader, "gridY") * number(reader, "gridZ"),
      number(reader, "blockX") * number(reader, "blockY") * number(reader, "blockZ"));
  profile_add_launch(reader->profile, event);
  counter_add(kernel, "traced seconds", event.end - event.start);
  counter_add(kernel, "registersPerThread", number(reader, "registersPerThread"));
  counter_add(kernel, "localMemoryPerThread", number(reader, "localMemoryPerThread"));
  counter_add(kernel, "sharedMemory",
              number(reader, "staticSharedMemory") + number(reader, "dynamicSharedMemory"));
}

static void on_copy(Reader *reader) {
  enum { MEMORY_PAGEABLE = 0 };
  ProfileEvent event = event_of(reader);
  event.pageable = integer(reader, "srcKind") == MEMORY_PAGEABLE ||
                   integer(reader, "dstKind") == MEMORY_PAGEABLE;
  g_array_append_val(reader->profile->events, event);
}

static void on_call(Reader *reader) {
  const char *name = string(reader, "nameId");
  reader->profile->waits += name && strstr(name, "Synchronize");
}

static bool read_table(Reader *reader, const char *table, void (*visit)(Reader *reader)) {
  g_autofree char *query = g_strconcat("SELECT * FROM ", table, NULL);
  g_autoptr(sqlite3_stmt) row = NULL;
  int status = sqlite3_prepare_v2(reader->database, query, -1, &row, NULL);
  if (status != SQLITE_OK) return status == SQLITE_ERROR; // There is no such table.
  g_autoptr(GHashTable) columns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (int i = 0; i < sqlite3_column_count(row); i++)
    g_hash_table_insert(columns, g_strdup(sqlite3_column_name(row, i)), GINT_TO_POINTER(i + 1));
  reader->row = row;
  reader->columns = columns;
  while ((status = sqlite3_step(row)) == SQLITE_ROW) visit(reader);
  return status == SQLITE_DONE;
}

bool nsys_read(Profile *profile, const char *path, GError **error) {
  static const struct {
    const char *name;
    void (*visit)(Reader *reader);
  } tables[] = {
      {"StringIds", on_string},
      {"TARGET_INFO_GPU", on_device},
      {"CUPTI_ACTIVITY_KIND_KERNEL", on_kernel},
      {"CUPTI_ACTIVITY_KIND_MEMCPY", on_copy},
      {"CUPTI_ACTIVITY_KIND_RUNTIME", on_call},
  };
  g_autoptr(sqlite3) database = NULL;
  g_autoptr(GHashTable) strings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  int status = sqlite3_open_v2(path, &database, SQLITE_OPEN_READONLY, NULL);
  Reader reader = {profile, database, .strings = strings};
  for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
    if (status != SQLITE_OK || !read_table(&reader, tables[i].name, tables[i].visit))
      return fail(error, "cannot read %s: %s", path, sqlite3_errmsg(database));
  return profile->kernels->len ||
         fail(error,
              "%s has no rows in CUPTI_ACTIVITY_KIND_KERNEL. Record it with 'nsys profile --trace "
              "cuda --cuda-graph-trace node', or export a rocprofv3 database as CSV",
              path);
}

void nsys_derive(Profile *profile, ProfileKernel *kernel) {
  Metrics *m = &kernel->metrics;
  m->seconds = either(m->seconds, counter_get(profile, kernel, "traced seconds"));
  m->registers = either(m->registers, counter_get(profile, kernel, "registersPerThread"));
  m->shared_bytes = either(m->shared_bytes, counter_get(profile, kernel, "sharedMemory"));
  m->scratch_bytes = counter_get(profile, kernel, "localMemoryPerThread");
}
