// Unified diffs come from diff(1). It is run once, on two folders of numbered files, and its
// headings are then replaced with the real names.
#include "base/files.h"
#include "base/process.h"
#include "source/edits.h"

static bool write_side(const char *folder, const char *side, unsigned index, const char *text,
                       GError **error) {
  g_autofree char *path = g_strdup_printf("%s/%s/%09u", folder, side, index);
  return file_write(path, text ? text : "", -1, 0666, error);
}

// patch(1) reads a name with spaces only when a tab follows it.
static void add_heading(GString *patch, const FileChange *change) {
  const char *tab = strchr(change->path, ' ') ? "\t" : "";
  if (change->before)
    g_string_append_printf(patch, "--- a/%s%s\n", change->path, tab);
  else
    g_string_append(patch, "--- /dev/null\n");
  g_string_append_printf(patch, "+++ b/%s%s\n", change->path, tab);
}

// Each file starts with the line "diff -au a/N b/N" and two that name it. Hunks have no such line.
static char *name_files(char *output, const FileChange *changes) {
  GString *patch = g_string_new(NULL);
  for (const char *line; (line = strsep(&output, "\n")) && output;) {
    if (*line != 'd') {
      g_string_append_c(g_string_append(patch, line), '\n');
      continue;
    }
    add_heading(patch, &changes[g_ascii_strtoull(strrchr(line, '/') + 1, NULL, 10)]);
    for (int heading = 0; heading < 2; heading++) strsep(&output, "\n");
  }
  return g_string_free(patch, false);
}

char *diff_files(const FileChange *changes, unsigned count, GError **error) {
  if (!count) return g_strdup("");
  g_autoptr(ScratchFolder) folder = scratch_folder_new(error);
  if (!folder) return NULL;
  for (unsigned i = 0; i < count; i++)
    if (!write_side(folder, "a", i, changes[i].before, error) ||
        !write_side(folder, "b", i, changes[i].after, error))
      return NULL;
  g_auto(ProcessResult) result = {0};
  ProcessOptions options = {.folder = folder, .environment = (const char *[]){"LC_ALL=C", NULL}};
  if (!process_run((const char *[]){"diff", "-au", "a", "b", NULL}, &options, &result, error))
    return NULL;
  if (result.status <= 1) return name_files(result.out, changes);
  fail(error, "cannot compare the files: %s", g_strchomp(result.err));
  return NULL;
}

char *diff_unified(const char *path, const char *before, const char *after, GError **error) {
  return diff_files(&(FileChange){path, before, after}, 1, error);
}
