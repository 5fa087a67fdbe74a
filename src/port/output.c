// Writes a port: to a folder, in place or as a patch. Each file is replaced in one step, and
// whatever it replaces is first saved under .waveport-backup. The support folder goes first, so a
// port that is killed part-way still builds for NVIDIA, and the next run finishes it.
#include "base/parallel.h"
#include "port/tree.h"

#include <errno.h>
#include <gio/gio.h>
#include <glib/gstdio.h>

typedef struct {
  const Tree *tree;
  const char *root;
  char *backup; // This run's backup folder, once something has been saved in it.
  GMutex lock;
  GError *error; // The first failure.
} Output;

// Resolves links in the part of the path that exists.
static char *real_path(const char *path) {
  g_autofree char *resolved = realpath(path, NULL);
  if (resolved) return g_steal_pointer(&resolved);
  g_autofree char *clean = g_canonicalize_filename(path, NULL);
  g_autofree char *folder = g_path_get_dirname(clean), *name = g_path_get_basename(clean);
  g_autofree char *parent = real_path(folder);
  return g_build_filename(parent, name, NULL);
}

bool output_check(const Tree *tree, GError **error) {
  const char *output = tree->options->output;
  if (tree->options->mode != PORT_FOLDER) return true;
  if (g_file_test(output, G_FILE_TEST_EXISTS) && !g_file_test(output, G_FILE_TEST_IS_DIR))
    return fail(error, "%s is a file, and the output must be a folder", output);
  g_autofree char *from = real_path(tree->listing->root), *to = real_path(output);
  if (g_str_equal(from, to))
    return fail(error, "%s is the input's own folder: use --in-place to port there", output);
  if (!tree->listing->single && path_is_within(to, from))
    return fail(error, "the output folder %s is inside the input: choose one outside it", output);
  return true;
}

static char *new_backup_folder(const char *root, GError **error) {
  g_autofree char *ignore = g_build_filename(root, BACKUP_FOLDER, ".gitignore", NULL);
  if (!file_write(ignore, "*\n", -1, 0644, error)) return NULL;
  g_autoptr(GDateTime) now = g_date_time_new_now_local();
  g_autofree char *name = g_date_time_format(now, "%Y%m%d-%H%M%S-XXXXXX");
  g_autofree char *folder = g_build_filename(root, BACKUP_FOLDER, name, NULL);
  if (g_mkdtemp_full(folder, 0777)) return g_steal_pointer(&folder);
  fail(error, "cannot create %s: %s", folder, g_strerror(errno));
  return NULL;
}

static bool back_up(Output *output, const char *relative, const char *path, GError **error) {
  g_mutex_lock(&output->lock);
  if (!output->backup) output->backup = new_backup_folder(output->root, error);
  g_autofree char *saved = output->backup ? g_build_filename(output->backup, relative, NULL) : NULL;
  g_mutex_unlock(&output->lock);
  if (!saved) return false;
  g_autofree char *folder = g_path_get_dirname(saved);
  g_autoptr(GFile) from = g_file_new_for_path(path), to = g_file_new_for_path(saved);
  if (!folder_make(folder, error)) return false;
  if (g_file_copy(from, to, G_FILE_COPY_NOFOLLOW_SYMLINKS, NULL, NULL, NULL, error)) return true;
  g_unlink(saved); // A part of a file must not pass for its backup.
  g_prefix_error(error, "cannot back up %s: ", path);
  return false;
}

static bool put(Output *output, const char *relative, const char *data, size_t size, mode_t mode,
                GError **error) {
  g_autofree char *path = g_build_filename(output->root, relative, NULL);
  struct stat status;
  if (lstat(path, &status) == 0) {
    g_autoptr(GMappedFile) old =
        S_ISREG(status.st_mode) ? g_mapped_file_new(path, false, NULL) : NULL;
    if (old && g_mapped_file_get_length(old) == size &&
        (!size || memcmp(g_mapped_file_get_contents(old), data, size) == 0))
      return true;
    if (!back_up(output, relative, path, error)) return false;
  }
  return file_write(path, size ? data : "", size, mode, error);
}

// A link out of the tree is made absolute, so that it still leads there from the copy.
static bool copy_link(Output *output, const TreeFile *file, GError **error) {
  g_autofree char *target = g_file_read_link(file->shown, error);
  if (!target) return false;
  g_autofree char *path = g_build_filename(output->root, file->entry->path, NULL);
  g_autofree char *root = real_path(output->tree->listing->root),
                  *resolved = realpath(file->shown, NULL);
  const char *wanted = resolved && !path_is_within(resolved, root) ? resolved : target;
  g_autofree char *present = g_file_read_link(path, NULL);
  if (g_strcmp0(present, wanted) == 0) return true;
  if (present || g_file_test(path, G_FILE_TEST_EXISTS)) {
    if (!back_up(output, file->entry->path, path, error)) return false;
    g_unlink(path);
  }
  return symlink(wanted, path) == 0 || fail(error, "cannot create %s: %s", path, g_strerror(errno));
}

static bool write_file(Output *output, const TreeFile *file, GError **error) {
  const FileEntry *entry = file->entry;
  if (file->ported)
    return put(output, entry->path, file->ported, strlen(file->ported),
               S_ISLNK(entry->mode) ? 0644 : entry->mode, error);
  if (output->tree->options->mode == PORT_IN_PLACE || file->is_replaced) return true;
  if (S_ISLNK(entry->mode)) return copy_link(output, file, error);
  if (!S_ISREG(entry->mode)) return true;
  g_autoptr(GError) problem = NULL;
  g_autoptr(GMappedFile) data = g_mapped_file_new(file->shown, false, &problem);
  if (data)
    return put(output, entry->path, g_mapped_file_get_contents(data),
               g_mapped_file_get_length(data), entry->mode, error);
  if (!file->is_source)
    report_add(file->report, SEVERITY_ERROR, "unreadable", (Place){file->shown, 0, 0},
               "not copied: %s", problem->message);
  return true;
}

static void write_one(unsigned index, void *context) {
  Output *output = context;
  GError *error = NULL;
  if (g_atomic_pointer_get(&output->error) ||
      write_file(output, output->tree->files->pdata[index], &error))
    return;
  if (!g_atomic_pointer_compare_and_exchange(&output->error, NULL, error)) g_error_free(error);
}

static bool write_tree(Output *output, GTree *support, GError **error) {
  const Tree *tree = output->tree;
  if (!folder_make(output->root, error)) return false;
  for (GTreeNode *node = g_tree_node_first(support); node; node = g_tree_node_next(node)) {
    g_autofree char *path = g_build_filename(SUPPORT_FOLDER, g_tree_node_key(node), NULL);
    if (!put(output, path, g_tree_node_value(node), strlen(g_tree_node_value(node)), 0644, error))
      return false;
  }
  for (unsigned i = 0; i < tree->files->len; i++) {
    TreeFile *file = tree->files->pdata[i];
    const char *relative = file->entry->path;
    g_autofree char *path = g_build_filename(output->root, relative, NULL);
    if (S_ISDIR(file->entry->mode) && !folder_make(path, error)) return false;
    file->is_replaced = g_str_has_prefix(relative, SUPPORT_FOLDER "/") &&
                        g_tree_lookup(support, relative + strlen(SUPPORT_FOLDER "/"));
  }
  parallel_for(tree->files->len, 0, "writing", write_one, output);
  if (output->error) g_propagate_error(error, output->error);
  return !output->error;
}

static void add_change(const Tree *tree, const char *relative, const char *text, GArray *changes,
                       GStringChunk *texts) {
  g_autofree char *path = file_tree_path(tree->listing, relative), *old = NULL;
  g_file_get_contents(path, &old, NULL, NULL);
  FileChange change = {g_string_chunk_insert(texts, relative),
                       old ? g_string_chunk_insert(texts, old) : NULL, text};
  if (g_strcmp0(old, text) != 0) g_array_append_val(changes, change);
}

char *output_patch(const Tree *tree, GTree *support, GError **error) {
  g_autoptr(GArray) changes = g_array_new(false, false, sizeof(FileChange));
  g_autoptr(GStringChunk) texts = g_string_chunk_new(1 << 16);
  for (unsigned i = 0; i < tree->files->len; i++) {
    const TreeFile *file = tree->files->pdata[i];
    if (file->ported) add_change(tree, file->entry->path, file->ported, changes, texts);
  }
  GTreeNode *node = support ? g_tree_node_first(support) : NULL;
  for (; node; node = g_tree_node_next(node)) {
    g_autofree char *path = g_build_filename(SUPPORT_FOLDER, g_tree_node_key(node), NULL);
    add_change(tree, path, g_tree_node_value(node), changes, texts);
  }
  return diff_files((const FileChange *)changes->data, changes->len, error);
}

static bool print_patch(const Tree *tree, GTree *support, GError **error) {
  g_autofree char *patch = output_patch(tree, support, error);
  if (patch) fputs(patch, tree->options->diff);
  return patch;
}

bool output_write(const Tree *tree, GTree *support, Report *report, GError **error) {
  const PortOptions *options = tree->options;
  if (options->mode == PORT_DIFF) return print_patch(tree, support, error);
  Output output = {.tree = tree,
                   .root = options->mode == PORT_FOLDER ? options->output : tree->listing->root};
  g_mutex_init(&output.lock);
  bool done = write_tree(&output, support, error);
  if (output.backup) {
    report_say(report, "The files that were replaced are saved in %s", output.backup);
    report_fact(report, "backup", report_string(output.backup));
  }
  g_mutex_clear(&output.lock);
  g_free(output.backup);
  return done;
}
