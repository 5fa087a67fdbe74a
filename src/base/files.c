#include "base/files.h"

#include <errno.h>
#include <fts.h>
#include <glib/gstdio.h>
#include <string.h>

static void entry_free(void *data) {
  FileEntry *entry = data;
  g_free(entry->path);
  g_free(entry);
}

static void add_entry(FileTree *tree, const char *path, const struct stat *status) {
  FileEntry *entry = g_new(FileEntry, 1);
  *entry = (FileEntry){g_strdup(path), status->st_mode, status->st_size, 0};
  g_ptr_array_add(tree->entries, entry);
}

static int by_name(const FTSENT **a, const FTSENT **b) {
  return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool list_folder(FileTree *tree, GError **error) {
  static const char *const left_out[] = {".git", ".hg", ".svn", BACKUP_FOLDER, NULL};
  g_autofree char *top = g_build_filename(tree->root, ".", NULL);
  FTS *walk = fts_open((char *[]){top, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
  int failure = walk ? 0 : errno;
  for (FTSENT *node; walk && (node = fts_read(walk));) {
    if (node->fts_level == 0) {
      failure = node->fts_info == FTS_DNR ? node->fts_errno : failure;
    } else if (g_strv_contains(left_out, node->fts_name)) {
      fts_set(walk, node, FTS_SKIP);
    } else if (node->fts_info != FTS_DP) {
      bool unreadable = node->fts_info == FTS_DNR || node->fts_info == FTS_NS;
      struct stat unknown = {0};
      add_entry(tree, node->fts_path + strlen(top) + 1, unreadable ? &unknown : node->fts_statp);
      FileEntry *added = tree->entries->pdata[tree->entries->len - 1];
      added->failure = unreadable ? node->fts_errno : 0;
    }
  }
  if (walk) fts_close(walk);
  return !failure || fail(error, "cannot read %s: %s", tree->root, g_strerror(failure));
}

FileTree *file_tree_list(const char *path, GError **error) {
  struct stat status;
  if (stat(path, &status) != 0) {
    fail(error, "cannot read %s: %s", path, g_strerror(errno));
    return NULL;
  }
  if (!S_ISDIR(status.st_mode) && !file_check(path, G_MAXOFFSET, error)) return NULL;
  g_autoptr(FileTree) tree = g_new0(FileTree, 1);
  tree->single = !S_ISDIR(status.st_mode);
  tree->root = tree->single ? g_path_get_dirname(path) : g_strdup(path);
  tree->entries = g_ptr_array_new_with_free_func(entry_free);
  if (tree->single) {
    g_autofree char *name = g_path_get_basename(path);
    add_entry(tree, name, &status);
  } else if (!list_folder(tree, error)) {
    return NULL;
  }
  return g_steal_pointer(&tree);
}

void file_tree_free(FileTree *tree) {
  g_ptr_array_unref(tree->entries);
  g_free(tree->root);
  g_free(tree);
}

char *file_tree_path(const FileTree *tree, const char *relative) {
  return g_str_equal(tree->root, ".") ? g_strdup(relative)
                                      : g_build_filename(tree->root, relative, NULL);
}

bool path_is_within(const char *path, const char *folder) {
  size_t length = g_str_equal(folder, "/") ? 0 : strlen(folder);
  return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

void path_widen(char **folder, const char *path) {
  while (!path_is_within(path, *folder)) {
    g_autofree char *deeper = *folder;
    *folder = g_path_get_dirname(deeper);
  }
}

bool file_check(const char *path, goffset limit, GError **error) {
  struct stat status;
  if (stat(path, &status) != 0) return fail(error, "cannot read %s: %s", path, g_strerror(errno));
  if (!S_ISREG(status.st_mode))
    return fail(error, "%s is a %s, not a plain file", path,
                S_ISDIR(status.st_mode) ? "folder" : "pipe or a device");
  return status.st_size <= limit ||
         fail(error, "%s is larger than the limit of %d MiB", path, (int)(limit >> 20));
}

char *file_read(const char *path, goffset limit, size_t *size, GError **error) {
  char *text = NULL;
  return file_check(path, limit, error) && g_file_get_contents(path, &text, size, error) ? text
                                                                                         : NULL;
}

bool folder_make(const char *path, GError **error) {
  return g_mkdir_with_parents(path, 0777) == 0 ||
         fail(error, "cannot create %s: %s", path, g_strerror(errno));
}

bool file_write(const char *path, const char *data, gssize size, mode_t mode, GError **error) {
  g_autofree char *folder = g_path_get_dirname(path);
  if (!folder_make(folder, error)) return false;
  GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING;
  if (!g_file_set_contents_full(path, data, size, flags, mode & 0777, error)) return false;
  // The umask has narrowed the mode that the file was created with.
  return mode == 0666 || g_chmod(path, mode & 0777) == 0 ||
         fail(error, "cannot set the mode of %s: %s", path, g_strerror(errno));
}

char *program_folder(void) {
  g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
  return g_path_get_dirname(program ? program : ".");
}
