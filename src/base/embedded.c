#include "base/embedded.h"

#include <gio/gio.h>
#include <string.h>

GResource *embedded_files_get_resource(void);

const char *embedded_file(const char *path) {
  g_autofree char *name = g_strconcat("/waveport/", path, NULL);
  g_autoptr(GBytes) bytes = g_resource_lookup_data(embedded_files_get_resource(), name, 0, NULL);
  return bytes ? g_bytes_get_data(bytes, NULL) : NULL;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv embedded_list(const char *folder) {
  g_autofree char *name = g_strconcat("/waveport/", folder, NULL);
  g_auto(GStrv) children =
      g_resource_enumerate_children(embedded_files_get_resource(), name, 0, NULL);
  g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
  if (children) qsort(children, g_strv_length(children), sizeof *children, compare_names);
  for (char **child = children; child && *child; child++) {
    g_autofree char *path = g_strconcat(folder, "/", *child, NULL);
    if (!g_str_has_suffix(path, "/")) g_strv_builder_add(paths, path);
  }
  return g_strv_builder_end(paths);
}

void embedded_rows(const char *path, unsigned columns, void (*visit)(char **fields, void *context),
                   void *context) {
  static GSList *kept; // Owns the split copies, which rows point into.
  G_LOCK_DEFINE_STATIC(kept);
  char *rest = g_strdup(embedded_file(path));
  G_LOCK(kept);
  kept = g_slist_prepend(kept, rest);
  G_UNLOCK(kept);

  g_autofree char **fields = g_new(char *, columns);
  for (char *line; (line = strsep(&rest, "\n"));) {
    if (!*line || *line == '#') continue;
    for (unsigned i = 0; i < columns; i++) {
      char *field = strsep(&line, "\t");
      fields[i] = field && *field && strcmp(field, "-") != 0 ? field : NULL;
    }
    visit(fields, context);
  }
}
