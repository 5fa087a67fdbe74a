// Unified diffs come from diff(1).
#include "base/files.h"
#include "base/process.h"
#include "source/edits.h"

// patch(1) reads a name with spaces only when a tab follows it.
static char *label(const char *side, const char *path) {
  return g_strconcat(side, path, strchr(path, ' ') ? "\t" : "", NULL);
}

char *diff_unified(const char *path, const char *before, const char *after, GError **error) {
  g_autoptr(ScratchFolder) folder = scratch_folder_new(error);
  if (!folder) return NULL;
  g_autofree char *old_file = g_build_filename(folder, "a", NULL);
  g_autofree char *new_file = g_build_filename(folder, "b", NULL);
  g_autofree char *old_label = before ? label("a/", path) : g_strdup("/dev/null");
  g_autofree char *new_label = label("b/", path);
  const char *argv[] = {"diff", "-au", "-L", old_label, "-L", new_label, old_file, new_file, NULL};
  g_auto(ProcessResult) result = {0};
  if (!file_write(old_file, before ? before : "", -1, 0600, error) ||
      !file_write(new_file, after, -1, 0600, error) || !process_run(argv, NULL, &result, error))
    return NULL;
  if (result.status <= 1) return g_steal_pointer(&result.out);
  fail(error, "cannot compare %s: %s", path, g_strchomp(result.err));
  return NULL;
}
