// Copies what the survey found into a scratch folder, in the same layout, and maps paths and places
// between the copy and the user's tree.
#include "verify/stage.h"

#include "source/source.h"
#include "verify/line_map.h"

#include <errno.h>
#include <gio/gio.h>
#include <string.h>

// A larger folder outside the project is data, and is linked to.
enum { OUTSIDE_LIMIT = 512 << 20 };

static bool copy_file(const char *from, const char *to, GError **error) {
  g_autoptr(GFile) source = g_file_new_for_path(from), target = g_file_new_for_path(to);
  g_autofree char *folder = g_path_get_dirname(to);
  g_mkdir_with_parents(folder, 0777);
  struct stat status;
  GFileCopyFlags flags = G_FILE_COPY_OVERWRITE | G_FILE_COPY_ALL_METADATA;
  if (!g_file_copy(source, target, flags, NULL, NULL, NULL, error)) {
    g_prefix_error(error, "cannot copy %s to %s: ", from, folder);
    return false;
  }
  // A read-only tree must still be built in.
  return (stat(to, &status) == 0 && chmod(to, status.st_mode | S_IWUSR) == 0) ||
         fail(error, "%s: %s", to, g_strerror(errno));
}

// A link to a file becomes a copy, so that it is ported and a build cannot write through it. A link
// to a folder stays a link, and leads to the copy if the folder is within the piece.
static bool copy_link(const char *piece, const char *from, const char *to, GError **error) {
  if (g_file_test(from, G_FILE_TEST_IS_REGULAR)) return copy_file(from, to, error);
  g_autofree char *text = g_file_read_link(from, NULL), *folder = g_path_get_dirname(from);
  g_autofree char *target = text ? g_canonicalize_filename(text, folder) : NULL;
  if (!target || symlink(path_is_within(target, piece) ? text : target, to) == 0 || errno == EEXIST)
    return true;
  return fail(error, "%s: %s", to, g_strerror(errno));
}

// CMake's build folders are left behind: they hold absolute paths, and much else.
static bool copy_tree(const char *from, const char *to, const char *left_out, GError **error) {
  g_autoptr(FileTree) tree = file_tree_list(from, error);
  if (!tree) return false;
  if (tree->single) return copy_file(from, to, error);
  g_mkdir_with_parents(to, 0777);
  g_autofree char *skipped = NULL;
  for (unsigned i = 0; i < tree->entries->len; i++) {
    const FileEntry *entry = tree->entries->pdata[i];
    g_autofree char *source = g_build_filename(from, entry->path, NULL);
    g_autofree char *target = g_build_filename(to, entry->path, NULL);
    g_autofree char *cache = g_build_filename(source, "CMakeCache.txt", NULL);
    if (skipped && path_is_within(source, skipped)) continue;
    if (S_ISDIR(entry->mode) &&
        (!g_strcmp0(source, left_out) || g_file_test(cache, G_FILE_TEST_EXISTS))) {
      g_free(skipped);
      skipped = g_steal_pointer(&source);
    } else if (S_ISDIR(entry->mode)) {
      g_mkdir_with_parents(target, 0777);
    } else if (S_ISLNK(entry->mode) ? !copy_link(from, source, target, error)
                                    : S_ISREG(entry->mode) && !copy_file(source, target, error)) {
      return false;
    }
  }
  return true;
}

static goffset tree_size(const char *path) {
  g_autoptr(FileTree) tree = file_tree_list(path, NULL);
  goffset size = 0;
  for (unsigned i = 0; tree && i < tree->entries->len; i++)
    size += ((const FileEntry *)tree->entries->pdata[i])->size;
  return size;
}

static bool copy_piece(const Stage *stage, const char *piece, bool is_own, GError **error) {
  g_autofree char *target = g_build_filename(stage->source, piece + strlen(stage->root), NULL);
  if (is_own || tree_size(piece) <= OUTSIDE_LIMIT)
    return copy_tree(piece, target, stage->folder, error);
  g_autofree char *folder = g_path_get_dirname(target);
  g_mkdir_with_parents(folder, 0777);
  return symlink(piece, target) == 0 || fail(error, "%s: %s", target, g_strerror(errno));
}

static char *common_folder(const GPtrArray *pieces, bool single) {
  char *root = single ? g_path_get_dirname(pieces->pdata[0]) : g_strdup(pieces->pdata[0]);
  for (unsigned i = 0; i < pieces->len; i++) path_widen(&root, pieces->pdata[i]);
  return root;
}

static bool make_folder(Stage *stage, const char *keep, GError **error) {
  if (keep) {
    g_autoptr(GDir) existing = g_dir_open(keep, 0, NULL);
    if (existing && g_dir_read_name(existing)) return fail(error, "%s is not empty", keep);
    if (!folder_make(keep, error)) return false;
  } else if (!(stage->scratch = scratch_folder_new(error))) {
    return false;
  }
  g_autofree char *real = realpath(keep ? keep : stage->scratch, NULL);
  stage->folder = g_strdup(real);
  stage->source = g_build_filename(stage->folder, "source", NULL);
  return true;
}

Stage *stage_new(const char *path, const char *const *flags, const char *keep, GError **error) {
  g_autoptr(FileTree) readable = file_tree_list(path, error);
  if (!readable || (readable->single && !source_check(path, error))) return NULL;
  g_autoptr(Stage) stage = g_new0(Stage, 1);
  stage->given = g_strdup(path);
  stage->single = readable->single;
  survey_take(&stage->survey, path, flags);
  if (!make_folder(stage, keep, error)) return NULL;

  const GPtrArray *pieces = stage->survey.pieces;
  stage->root = common_folder(pieces, stage->single);
  const char *below = (char *)pieces->pdata[0] + strlen(stage->root);
  stage->relative = g_strdup(*below ? below + (*below == '/') : ".");
  for (unsigned i = 0; i < pieces->len; i++)
    if (!copy_piece(stage, pieces->pdata[i], i == 0, error)) return NULL;
  return g_steal_pointer(&stage);
}

void stage_free(Stage *stage) {
  if (stage->scratch) scratch_folder_free(stage->scratch);
  survey_clear(&stage->survey);
  g_free(stage->given);
  g_free(stage->root);
  g_free(stage->relative);
  g_free(stage->folder);
  g_free(stage->source);
  g_free(stage);
}

char *stage_duplicate(const Stage *stage, const char *name, GError **error) {
  g_autofree char *tree = g_build_filename(stage->folder, name, NULL);
  return copy_tree(stage->source, tree, NULL, error) ? g_steal_pointer(&tree) : NULL;
}

char *stage_path_in(const Stage *stage, const char *tree, const char *path) {
  g_autofree char *whole = g_canonicalize_filename(path, NULL);
  if (!path_is_within(whole, stage->root)) return g_steal_pointer(&whole);
  g_autofree char *copy = g_build_filename(tree, whole + strlen(stage->root), NULL);
  return g_file_test(copy, G_FILE_TEST_EXISTS) ? g_steal_pointer(&copy) : g_steal_pointer(&whole);
}

// Relative to the working folder if the user gave a relative path.
static char *as_given(const Stage *stage, const char *path) {
  g_autofree char *whole = g_canonicalize_filename(stage->given, NULL);
  if (g_str_equal(path, whole)) return g_strdup(stage->given);
  if (path_is_within(path, whole))
    return g_build_filename(stage->given, path + strlen(whole), NULL);
  g_autofree char *here = g_get_current_dir();
  bool relative =
      !g_path_is_absolute(stage->given) && strlen(here) > 1 && path_is_within(path, here);
  return g_strdup(relative ? path + strlen(here) + 1 : path);
}

Place stage_user_place(const Stage *stage, Place place) {
  if (!place.file || !place.file[0]) return (Place){.file = g_intern_string(stage->given)};
  g_autofree char *path = g_canonicalize_filename(place.file, NULL);
  const char *below = path_is_within(path, stage->folder) ? path + strlen(stage->folder) : "";
  below = *below ? strchr(below + 1, '/') : NULL; // past the name of the tree
  if (!below) return place;
  g_autofree char *original = g_build_filename(stage->source, below, NULL);
  g_autofree char *users = g_build_filename(stage->root, below, NULL);
  g_autofree char *shown = as_given(stage, users);
  if (place.line && !g_str_equal(path, original)) {
    place.line = line_in_original(original, path, place.line);
    place.column = 0; // a rename moves it
  }
  place.file = g_intern_string(shown);
  return place;
}
