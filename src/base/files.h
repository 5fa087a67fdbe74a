// Trees of files: listing them, writing into them safely, and scratch folders.
#pragma once

#include "base/error.h"

#include <sys/stat.h>

typedef struct {
  char *path;  // Relative to the tree's root.
  mode_t mode; // From lstat, so a symbolic link is an entry of its own and is never followed.
  goffset size;
  int failure; // The errno that kept a folder from being read, or 0.
} FileEntry;

typedef struct {
  char *root;         // The folder itself, or the folder that holds a single file.
  bool single;        // The path named one file.
  GPtrArray *entries; // FileEntry, sorted by name, each folder before its contents.
} FileTree;

#define BACKUP_FOLDER ".waveport-backup"

// Lists a file or a whole tree, less version-control folders and the backups of a port.
FileTree *file_tree_list(const char *path, GError **error);
void file_tree_free(FileTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileTree, file_tree_free)

// Returns the path by which to open an entry, which is also how a user would name it.
char *file_tree_path(const FileTree *tree, const char *relative);

// Whether `path` is `folder` or lies below it. Both are absolute and canonical.
bool path_is_within(const char *path, const char *folder);

// Replaces *folder with the nearest folder, from it upwards, that holds `path`.
void path_widen(char **folder, const char *path);

enum { FILE_TEXT_LIMIT = 64 << 20, FILE_DATA_LIMIT = 1 << 30 };

// Fails unless the path leads to a plain file of at most `limit` bytes. Reading a pipe or a device
// might never end.
bool file_check(const char *path, goffset limit, GError **error);

// Returns the NUL-terminated bytes of such a file, for the caller to free. `size` may be NULL.
char *file_read(const char *path, goffset limit, size_t *size, GError **error);

// Makes a folder and those above it, unless they exist.
bool folder_make(const char *path, GError **error);

// Writes a whole file or nothing, creating its folders. A size of -1 means NUL-terminated. The mode
// 0666 is narrowed by the umask, as for any new file, and others are set exactly.
bool file_write(const char *path, const char *data, gssize size, mode_t mode, GError **error);

// A temporary folder. Declared as `g_autoptr(ScratchFolder) folder`, it is removed with all that
// is in it at the end of the scope, or after Ctrl-C.
typedef char ScratchFolder;
ScratchFolder *scratch_folder_new(GError **error);
void scratch_folder_free(ScratchFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScratchFolder, scratch_folder_free)

// Returns the folder that holds the running program. The caller frees it.
char *program_folder(void);
