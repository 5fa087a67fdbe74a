// Projects often reach outside their folder, for ../common or a shared CMake module. So sources and
// build files are scanned for such paths, and what they name is copied too, in the same layout.
#include "verify/stage.h"

#include "toolchain/commands.h"

#include <errno.h>
#include <gio/gio.h>
#include <string.h>

// Larger files are data, and are not scanned. A larger folder outside the project is linked to.
enum { SCAN_LIMIT = 8 << 20, OUTSIDE_LIMIT = 512 << 20 };

typedef struct {
  Stage *stage;
  char *home;         // The project's folder, or the file's.
  GPtrArray *pieces;  // Absolute paths of the files and folders to copy. The first is the user's.
  GPtrArray *folders; // Where else an #include may be found.
  GChecksum *digest;
  bool uses_hip, uses_cuda;
} Gathering;

static const struct {
  const char *header, *flag;
} library_headers[] = {
    {"cublas_v2", "-lcublas"}, {"cublas", "-lcublas"},         {"cublasLt", "-lcublasLt"},
    {"curand", "-lcurand"},    {"cufft", "-lcufft"},           {"cusparse", "-lcusparse"},
    {"nccl", "-lnccl"},        {"cusolverDn", "-lcusolver"},   {"nvrtc", "-lnvrtc"},
    {"cuda", "-lcuda"},        {"hipblas", "-lhipblas"},       {"hiprand", "-lhiprand"},
    {"rccl", "-lrccl"},        {"omp", "-Xcompiler=-fopenmp"},
};

static bool is_within(const char *path, const char *folder) {
  size_t length = g_str_equal(folder, "/") ? 0 : strlen(folder);
  return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

static bool text_has(const char *text, const char *pattern) {
  return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static bool build_kind(const char *p) {
  return text_has(p, "(?:[Mm]akefile[^/]*|CMakeLists.txt|\\.mk|\\.cmake)$");
} // PORT
static unsigned line_in_original(const char *a, const char *b, unsigned line) {
  (void)a, (void)b;
  return line;
} // PORT

// Returns the first group of each match.
static GStrv find_all(const char *text, const char *pattern) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  GPtrArray *found = g_ptr_array_new();
  for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL))
    g_ptr_array_add(found, g_match_info_fetch(match, 1));
  g_ptr_array_add(found, NULL);
  return (GStrv)g_ptr_array_free(found, false);
}

static void add_once(GPtrArray *texts, const char *text) {
  if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
    g_ptr_array_add(texts, g_strdup(text));
}

// Returns whether there is such a file or folder.
static bool want(Gathering *gathering, const char *name, const char *folder) {
  g_autofree char *path = g_canonicalize_filename(name, folder);
  bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
  if (!is_folder && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) return false;
  if (is_folder) add_once(gathering->folders, path);
  // A folder above the project is only searched: all of it would be too much.
  if (is_folder && is_within(gathering->home, path)) return true;
  for (unsigned i = 0; i < gathering->pieces->len; i++)
    if (is_within(path, gathering->pieces->pdata[i])) return true;
  g_ptr_array_add(gathering->pieces, g_steal_pointer(&path));
  return true;
}

static void follow_include(Gathering *gathering, const char *name, const char *folder) {
  g_autofree char *base = g_path_get_basename(name);
  for (size_t i = 0; i < G_N_ELEMENTS(library_headers); i++) {
    const char *header = library_headers[i].header;
    if (g_str_has_prefix(base, header) && g_str_equal(base + strlen(header), ".h"))
      add_once(gathering->stage->libraries, library_headers[i].flag);
  }
  if (g_path_is_absolute(name) || want(gathering, name, folder)) return;
  for (unsigned i = 0; i < gathering->folders->len; i++)
    if (want(gathering, name, gathering->folders->pdata[i])) return;
}

// Whether main ends by returning something other than a constant, or fails after a comparison that
// is not about arguments, allocation or the API.
static bool main_checks_results(const char *text) {
  g_auto(GStrv) bodies = find_all(text, "^int\\s+main\\s*\\([^)]*\\)\\s*\\{((?s).*?)^\\}");
  return bodies[0] &&
         text_has(bodies[0],
                  "\\b(?:return\\b|exit\\s*\\()\\s*+(?!\\(?\\s*(?:0|EXIT_SUCCESS)\\s*\\)?\\s*;)"
                  "[^;]*(?:[?<>!]|==)[^;]*;\\s*\\z|"
                  "\\breturn\\s+(?:bad|err|fail|mismatch|wrong)\\w*\\s*;\\s*\\z");
}

static void scan_source(Gathering *gathering, const char *text, const char *folder) {
  g_auto(GStrv) includes = find_all(text, "^\\s*#\\s*include\\s*[<\"]([^>\"\\n]+)");
  for (char **name = includes; *name; name++) follow_include(gathering, *name, folder);
  gathering->uses_hip |= text_has(text, "^\\s*#\\s*include\\s*[<\"]hip/hip_runtime");
  gathering->uses_cuda |=
      text_has(text, "^\\s*#\\s*include\\s*[<\"]cuda|\\bcuda(?:Malloc|Memcpy)\\w*\\s*\\(");
  gathering->stage->is_hip |= text_has(text, "^#include \"[./]*waveport/portable.h\"");
  gathering->stage->status_checks |= main_checks_results(text);
}

static bool is_source(const char *path) {
  return language_of_file(path) || text_has(path, "\\.(?:cuh|h|hh|hpp|hxx|inc|inl)$");
}

static void scan_file(Gathering *gathering, const char *path, bool is_own) {
  g_autofree char *text = NULL, *folder = g_path_get_dirname(path);
  bool source = is_source(path);
  if (!(source || build_kind(path)) || !g_file_get_contents(path, &text, NULL, NULL)) return;
  if (source) {
    if (is_own) g_checksum_update(gathering->digest, (const guchar *)text, -1);
    scan_source(gathering, text, folder);
  }
  // In a source these are data files, which are opened from where the program runs.
  g_auto(GStrv) paths = find_all(text, source ? "\"(\\.\\./[^\"\\n]*[^\"\\n/.])\""
                                              : "((?:\\.\\./)*\\.\\.(?:/[\\w.+-]+)*)");
  for (char **name = paths; *name && !gathering->stage->single; name++)
    want(gathering, *name, folder);
}

static int builds_first(const void *left, const void *right) {
  const FileEntry *a = *(FileEntry *const *)left, *b = *(FileEntry *const *)right;
  return !build_kind(a->path) - !build_kind(b->path);
}

// Build files go first, since they name the folders in which includes are found. Those of another
// project that is only borrowed from are not followed.
static void scan_piece(Gathering *gathering, const char *piece, bool is_own) {
  g_autoptr(FileTree) tree = file_tree_list(piece, NULL);
  if (tree) g_ptr_array_sort(tree->entries, builds_first);
  for (unsigned i = 0; tree && i < tree->entries->len; i++) {
    const FileEntry *entry = tree->entries->pdata[i];
    g_autofree char *path = file_tree_path(tree, entry->path);
    bool followed = is_own || tree->single || !build_kind(path);
    if (followed && entry->size <= SCAN_LIMIT && g_file_test(path, G_FILE_TEST_IS_REGULAR))
      scan_file(gathering, path, is_own);
  }
}

static void follow_flags(Gathering *gathering, const char *const *flags) {
  for (; flags && *flags; flags++) {
    const char *name = g_str_has_prefix(*flags, "-I") ? *flags + 2 : *flags;
    g_autofree char *path = g_canonicalize_filename(name, NULL);
    if (name[0] == '-' || !name[0]) continue;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
      add_once(gathering->folders, path);
    else if (is_source(path))
      want(gathering, path, NULL);
  }
}

// Copying

static bool copy_file(const char *from, const char *to, GError **error) {
  g_autoptr(GFile) source = g_file_new_for_path(from), target = g_file_new_for_path(to);
  g_autofree char *folder = g_path_get_dirname(to);
  g_mkdir_with_parents(folder, 0777);
  struct stat status;
  // A read-only tree must still be built in.
  return g_file_copy(source, target, G_FILE_COPY_OVERWRITE | G_FILE_COPY_ALL_METADATA, NULL, NULL,
                     NULL, error) &&
         ((stat(to, &status) == 0 && chmod(to, status.st_mode | S_IWUSR) == 0) ||
          fail(error, "%s: %s", to, g_strerror(errno)));
}

// A link to a file becomes a copy, so that it is ported and a build cannot write through it. A link
// to a folder stays a link, and leads to the copy if the folder is within the piece.
static bool copy_link(const char *piece, const char *from, const char *to, GError **error) {
  if (g_file_test(from, G_FILE_TEST_IS_REGULAR)) return copy_file(from, to, error);
  g_autofree char *text = g_file_read_link(from, NULL), *folder = g_path_get_dirname(from);
  g_autofree char *target = text ? g_canonicalize_filename(text, folder) : NULL;
  if (!target || symlink(is_within(target, piece) ? text : target, to) == 0 || errno == EEXIST)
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
    if (skipped && is_within(source, skipped)) continue;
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

static char *common_folder(const Gathering *gathering) {
  char *root = g_strdup(gathering->home);
  for (unsigned i = 0; i < gathering->pieces->len; i++)
    while (!is_within(gathering->pieces->pdata[i], root)) {
      char *parent = g_path_get_dirname(root);
      g_free(root);
      root = parent;
    }
  return root;
}

static bool make_folder(Stage *stage, const char *keep, GError **error) {
  if (keep) {
    g_autoptr(GDir) existing = g_dir_open(keep, 0, NULL);
    if (existing && g_dir_read_name(existing)) return fail(error, "%s is not empty", keep);
    if (g_mkdir_with_parents(keep, 0777) != 0)
      return fail(error, "%s: %s", keep, g_strerror(errno));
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
  if (!readable) return NULL;
  g_autoptr(Stage) stage = g_new0(Stage, 1);
  stage->given = g_strdup(path);
  stage->single = readable->single;
  stage->libraries = g_ptr_array_new_with_free_func(g_free);
  if (!make_folder(stage, keep, error)) return NULL;

  char *whole = g_canonicalize_filename(path, NULL);
  g_autofree char *home = stage->single ? g_path_get_dirname(whole) : g_strdup(whole);
  g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
  Gathering gathering = {
      .stage = stage, .home = home, .pieces = pieces, .folders = folders, .digest = digest};
  g_ptr_array_add(pieces, whole);
  follow_flags(&gathering, flags);
  for (unsigned i = 0; i < pieces->len; i++) scan_piece(&gathering, pieces->pdata[i], i == 0);
  stage->digest = g_strdup(g_checksum_get_string(digest));
  stage->is_hip |= gathering.uses_hip && !gathering.uses_cuda;

  stage->root = common_folder(&gathering);
  const char *below = whole + strlen(stage->root);
  stage->relative = g_strdup(*below ? below + (*below == '/') : ".");
  for (unsigned i = 0; i < pieces->len; i++)
    if (!copy_piece(stage, pieces->pdata[i], i == 0, error)) return NULL;
  return g_steal_pointer(&stage);
}

void stage_free(Stage *stage) {
  if (stage->scratch) scratch_folder_free(stage->scratch);
  g_ptr_array_unref(stage->libraries);
  g_free(stage->given);
  g_free(stage->root);
  g_free(stage->relative);
  g_free(stage->folder);
  g_free(stage->source);
  g_free(stage->digest);
  g_free(stage);
}

char *stage_duplicate(const Stage *stage, const char *name, GError **error) {
  g_autofree char *tree = g_build_filename(stage->folder, name, NULL);
  return copy_tree(stage->source, tree, NULL, error) ? g_steal_pointer(&tree) : NULL;
}

char *stage_path_in(const Stage *stage, const char *tree, const char *path) {
  g_autofree char *whole = g_canonicalize_filename(path, NULL);
  if (!is_within(whole, stage->root)) return g_steal_pointer(&whole);
  g_autofree char *copy = g_build_filename(tree, whole + strlen(stage->root), NULL);
  return g_file_test(copy, G_FILE_TEST_EXISTS) ? g_steal_pointer(&copy) : g_steal_pointer(&whole);
}

// Places

// Relative to the working folder if the user gave a relative path.
static char *as_given(const Stage *stage, const char *path) {
  g_autofree char *whole = g_canonicalize_filename(stage->given, NULL);
  if (g_str_equal(path, whole)) return g_strdup(stage->given);
  if (is_within(path, whole)) return g_build_filename(stage->given, path + strlen(whole), NULL);
  g_autofree char *here = g_get_current_dir();
  bool relative = !g_path_is_absolute(stage->given) && strlen(here) > 1 && is_within(path, here);
  return g_strdup(relative ? path + strlen(here) + 1 : path);
}

Place stage_user_place(const Stage *stage, Place place) {
  if (!place.file || !place.file[0]) return (Place){.file = g_intern_string(stage->given)};
  g_autofree char *path = g_canonicalize_filename(place.file, NULL);
  const char *below = is_within(path, stage->folder) ? path + strlen(stage->folder) : "";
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
