// A recording is a line that gives its version, a line of JSON, and then three parts whose sizes
// the JSON states: the output of each run and the log of copies. A checksum covers the parts.
#include "verify/reference.h"

#include "base/files.h"
#include "report/report.h"
#include "verify/transfers.h"

#include <stdio.h>
#include <string.h>

#define MAGIC "waveport recording "
enum { VERSION = 1, PARTS = 3 };

bool reference_is_recording(const char *path) {
  char start[sizeof MAGIC] = "";
  FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
  bool is = file && fgets(start, sizeof start, file) && g_str_equal(start, MAGIC);
  if (file) fclose(file);
  return is;
}

// Arguments need not be UTF-8, which JSON must be.
static json_t *pack_arguments(char **arguments) {
  json_t *list = json_array();
  for (; *arguments; arguments++) {
    g_autofree char *escaped = g_strescape(*arguments, NULL);
    json_array_append_new(list, json_string(escaped));
  }
  return list;
}

static GStrv unpack_arguments(const json_t *list) {
  GStrv arguments = g_new0(char *, json_array_size(list) + 1);
  for (size_t i = 0; i < json_array_size(list); i++) {
    const char *text = json_string_value(json_array_get(list, i));
    arguments[i] = g_strcompress(text ? text : "");
  }
  return arguments;
}

bool reference_write(const Reference *recording, const char *path, GError **error) {
  GBytes *const parts[PARTS] = {recording->out, recording->repeated_out, recording->transfers};
  json_t *sizes = json_array();
  g_autoptr(GString) file = g_string_new(NULL);
  for (size_t i = 0; i < PARTS; i++) {
    size_t size = g_bytes_get_size(parts[i]);
    if (size) g_string_append_len(file, g_bytes_get_data(parts[i], NULL), size);
    json_array_append_new(sizes, json_integer(size));
  }
  g_autofree char *checksum =
      g_compute_checksum_for_data(G_CHECKSUM_SHA256, (guchar *)file->str, file->len);
  json_auto_t *header =
      json_pack("{so si ss so si so ss}", "device", report_string(recording->device),
                "device_count", recording->device_count, "sources", recording->digest, "arguments",
                pack_arguments(recording->arguments), "status", recording->status, "sizes", sizes,
                "checksum", checksum);
  g_autofree char *json = json_dumps(header, JSON_COMPACT);
  g_autofree char *lines = g_strdup_printf(MAGIC "%d\n%s\n", VERSION, json);
  g_string_prepend(file, lines);
  return file_write(path, file->str, file->len, 0644, error);
}

static bool read_parts(Reference *recording, GBytes *file, size_t at, const json_int_t *sizes) {
  GBytes **const parts[PARTS] = {&recording->out, &recording->repeated_out, &recording->transfers};
  for (size_t i = 0; i < PARTS; at += sizes[i++]) {
    if ((size_t)sizes[i] > g_bytes_get_size(file) - at) return false;
    *parts[i] = g_bytes_new_from_bytes(file, at, sizes[i]);
  }
  return transfers_are_whole(recording->transfers);
}

static bool read_recording(Reference *recording, GBytes *file, GError **error) {
  size_t size;
  const char *text = g_bytes_get_data(file, &size); // NUL-terminated
  char *json;
  long version = strtol(text + strlen(MAGIC), &json, 10);
  if (version != VERSION)
    return fail(
        error,
        "%s is a recording of version %ld, and this waveport reads version %d. Record it again",
        recording->name, version, VERSION);
  const char *end = *json == '\n' ? strchr(json + 1, '\n') : NULL, *device, *digest, *checksum;
  json_auto_t *header = end ? json_loadb(json, end - json, 0, NULL) : NULL;
  json_t *arguments;
  json_int_t sizes[PARTS];
  if (!end || json_unpack(header, "{ss si ss so si s[III] ss}", "device", &device, "device_count",
                          &recording->device_count, "sources", &digest, "arguments", &arguments,
                          "status", &recording->status, "sizes", &sizes[0], &sizes[1], &sizes[2],
                          "checksum", &checksum) != 0)
    return fail(error, "the recording %s has a damaged header", recording->name);
  size_t start = end + 1 - text;
  g_autofree char *actual =
      g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text + start, size - start);
  if (!g_str_equal(actual, checksum) || !read_parts(recording, file, start, sizes))
    return fail(error, "the recording %s is damaged or cut short", recording->name);
  recording->device = g_strdup(device);
  recording->digest = g_strdup(digest);
  recording->arguments = unpack_arguments(arguments);
  return true;
}

Reference *reference_read(const char *path, GError **error) {
  char *text;
  size_t size;
  if (!g_file_get_contents(path, &text, &size, error)) return NULL;
  // PowerShell redirects output as UTF-16.
  if (g_str_has_prefix(text, "\xff\xfe") || g_str_has_prefix(text, "\xfe\xff")) {
    g_autofree char *wide = text;
    if (!(text = g_convert(wide, size, "UTF-8", "UTF-16", NULL, &size, error))) return NULL;
  }
  g_autoptr(GBytes) file = g_bytes_new_take(text, size);
  g_autoptr(Reference) reference = g_new0(Reference, 1);
  reference->name = g_strdup(path);
  if (!g_str_has_prefix(text, MAGIC))
    reference->out = g_bytes_ref(file);
  else if (!read_recording(reference, file, error))
    return NULL;
  return g_steal_pointer(&reference);
}

void reference_free(Reference *reference) {
  g_free(reference->name);
  g_bytes_unref(reference->out);
  g_bytes_unref(reference->repeated_out);
  g_bytes_unref(reference->transfers);
  g_free(reference->device);
  g_free(reference->digest);
  g_strfreev(reference->arguments);
  g_free(reference);
}
