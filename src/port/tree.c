#include "port/tree.h"

#include "port/progress/far_launches.h"

static void routine_clear(void *routine) { g_array_unref(((Routine *)routine)->mentions); }

static void file_free(void *data) {
  TreeFile *file = data;
  g_free(file->shown);
  GPtrArray *arrays[] = {file->included, file->includers, file->macros,
                         file->declared, file->hiding,    file->certain};
  for (unsigned i = 0; i < G_N_ELEMENTS(arrays); i++) g_ptr_array_unref(arrays[i]);
  report_free(file->report);
  g_array_unref(file->constructs);
  g_array_unref(file->routines);
  g_free(file->ported);
  g_clear_pointer(&file->kept, source_free);
  g_free(file);
}

static void add_file(Tree *tree, const FileEntry *entry) {
  TreeFile *file = g_new(TreeFile, 1);
  *file = (TreeFile){.entry = entry,
                     .shown = file_tree_path(tree->listing, entry->path),
                     .included = g_ptr_array_new(),
                     .includers = g_ptr_array_new(),
                     .macros = g_ptr_array_new(),
                     .declared = g_ptr_array_new(),
                     .hiding = g_ptr_array_new(),
                     .certain = g_ptr_array_new(),
                     .report = report_new(NULL),
                     .constructs = g_array_new(false, false, sizeof(Construct)),
                     .routines = g_array_new(false, false, sizeof(Routine))};
  g_array_set_clear_func(file->routines, routine_clear);
  g_ptr_array_add(tree->files, file);
  bool regular = S_ISREG(entry->mode) ||
                 (S_ISLNK(entry->mode) && g_file_test(file->shown, G_FILE_TEST_IS_REGULAR));
  if (!regular || g_str_has_prefix(entry->path, SUPPORT_FOLDER "/")) return;
  if (g_str_has_suffix(entry->path, ".in") || g_str_has_suffix(entry->path, ".h.cmake")) {
    g_autofree char *made = g_strndup(entry->path, strrchr(entry->path, '.') - entry->path);
    file->is_template = source_kind(made) != SOURCE_OTHER;
  }
  // One of several versions, of which the build links or copies one into place.
  const char *last = strrchr(entry->path, '.');
  g_autofree char *chosen = last && g_ascii_strcasecmp(last, ".cuda") == 0
                                ? g_strndup(entry->path, last - entry->path)
                                : NULL;
  file->is_source = (chosen && source_kind(chosen) != SOURCE_OTHER) || file->is_template ||
                    source_kind(entry->path) != SOURCE_OTHER;

  const char *slash = strrchr(entry->path, '/'), *name = slash ? slash + 1 : entry->path;
  for (const char *end = entry->path; end <= name; end++) {
    if (end > entry->path && end[-1] != '/') continue;
    g_autofree char *key = g_strdup_printf("%.*s%s", (int)(end - entry->path), entry->path, name);
    GPtrArray *namesakes = g_hash_table_lookup(tree->by_name, key);
    if (!namesakes)
      g_hash_table_insert(tree->by_name, g_steal_pointer(&key), namesakes = g_ptr_array_new());
    g_ptr_array_add(namesakes, file);
  }
  g_hash_table_insert(tree->by_path, entry->path, file);
}

void tree_reset_file(TreeFile *file) {
  report_free(file->report);
  file->report = report_new(NULL);
  g_array_set_size(file->constructs, 0);
  g_array_set_size(file->routines, 0);
  g_clear_pointer(&file->ported, g_free);
}

char *header_name(const Token *header) {
  return g_strdelimit(g_strndup(header->text + 1, MAX(header->length, 2) - 2), "\\", '/');
}

// The tree path that `name` has when it is beside `from`, or NULL when that leaves the tree.
static char *path_beside(const char *from, const char *name) {
  g_autofree char *joined = g_build_filename("/\n", from, "..", name, NULL);
  g_autofree char *clean = g_canonicalize_filename(joined, NULL);
  return *name != '/' && g_str_has_prefix(clean, "/\n/") ? g_strdup(clean + 3) : NULL;
}

// A single file brings along what it includes from its own folder down.
static void follow_includes(Tree *tree) {
  for (unsigned i = 0; i < tree->files->len; i++) {
    TreeFile *file = tree->files->pdata[i];
    file->is_source |= S_ISREG(file->entry->mode) && source_kind(file->shown) != SOURCE_OTHER;
    g_autoptr(Source) source = file->is_source ? source_read(file->shown, NULL) : NULL;
    for (unsigned k = 0; source && k < source->includes->len; k++) {
      const Token *header = g_array_index(source->includes, const Token *, k);
      g_autofree char *name = header_name(header);
      g_autofree char *path = path_beside(file->entry->path, name);
      if (*header->text != '"' || !path || g_hash_table_contains(tree->by_path, path) ||
          g_str_has_prefix(path, SUPPORT_FOLDER "/"))
        continue;
      g_autofree char *shown = file_tree_path(tree->listing, path);
      struct stat status;
      if (stat(shown, &status) != 0 || !S_ISREG(status.st_mode)) continue;
      FileEntry entry = {g_steal_pointer(&path), status.st_mode, status.st_size, 0};
      g_ptr_array_add(tree->listing->entries, g_memdup2(&entry, sizeof entry));
      add_file(tree, tree->listing->entries->pdata[tree->listing->entries->len - 1]);
    }
  }
}

int tree_compare_text(const void *a, const void *b, G_GNUC_UNUSED void *unused) {
  return strcmp(a, b);
}

Tree *tree_open(const char *path, const PortOptions *options, GError **error) {
  FileTree *listing = file_tree_list(path, error);
  if (!listing) return NULL;
  Tree *tree = g_new(Tree, 1);
  *tree = (Tree){.options = options,
                 .listing = listing,
                 .files = g_ptr_array_new_with_free_func(file_free),
                 .by_path = g_hash_table_new(g_str_hash, g_str_equal),
                 .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                  (GDestroyNotify)g_ptr_array_unref),
                 .spellings = g_hash_table_new(token_hash, token_hash_equal),
                 .arch_macros = g_hash_table_new(NULL, NULL),
                 .kernels = far_launches_new(),
                 .signatures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                     (GDestroyNotify)g_array_unref),
                 .uses = g_new0(unsigned, table_name_count()),
                 .interned = g_string_chunk_new(4096),
                 .headers = g_tree_new_full(tree_compare_text, NULL, g_free, NULL),
                 .shims = g_tree_new_full(tree_compare_text, NULL, g_free, NULL)};
  g_mutex_init(&tree->lock);
  g_mutex_init(&tree->interning);
  for (unsigned i = 0; i < listing->entries->len; i++) add_file(tree, listing->entries->pdata[i]);
  if (listing->single) follow_includes(tree);
  return tree;
}

void tree_free(Tree *tree) {
  g_ptr_array_unref(tree->files);
  g_hash_table_unref(tree->by_path);
  g_hash_table_unref(tree->by_name);
  g_hash_table_unref(tree->spellings);
  g_hash_table_unref(tree->signatures);
  g_hash_table_unref(tree->kernels);
  g_hash_table_unref(tree->arch_macros);
  g_free(tree->uses);
  g_mutex_clear(&tree->lock);
  g_mutex_clear(&tree->interning);
  g_string_chunk_free(tree->interned);
  g_tree_unref(tree->headers);
  g_tree_unref(tree->shims);
  file_tree_free(tree->listing);
  g_free(tree);
}

TreeFile *tree_resolve(const Tree *tree, const TreeFile *from, const Token *header) {
  g_autofree char *name = header_name(header), *base = g_path_get_basename(name);
  if (!g_hash_table_contains(tree->by_name, base)) return NULL;
  g_autofree char *beside = path_beside(from->entry->path, name);
  TreeFile *best = beside ? g_hash_table_lookup(tree->by_path, beside) : NULL;
  if (best && best != from && *header->text == '"') return best;
  if (table_header(name) || g_str_has_prefix(name, "thrust/")) return NULL;

  // The include path is unknown, so take the nearest file whose path ends in the name.
  g_autofree char *suffix = g_canonicalize_filename(name, "/");
  const char *own = from->entry->path;
  for (int length = strlen(own); length >= 0; length--) {
    if (length && own[length - 1] != '/') continue;
    g_autofree char *key = g_strdup_printf("%.*s%s", length, own, base);
    const GPtrArray *namesakes = g_hash_table_lookup(tree->by_name, key);
    for (unsigned i = 0; namesakes && i < namesakes->len; i++) {
      TreeFile *file = namesakes->pdata[i];
      const char *path = file->entry->path;
      if (file != from && (g_str_has_suffix(path, suffix) || g_str_equal(path, suffix + 1)))
        return file;
    }
  }
  return NULL;
}

GPtrArray *tree_closure(const TreeFile *file, bool upwards) {
  GPtrArray *found = g_ptr_array_new();
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  g_hash_table_add(seen, (void *)file);
  for (unsigned done = 0; file; file = done < found->len ? found->pdata[done++] : NULL) {
    const GPtrArray *next = upwards ? file->includers : file->included;
    for (unsigned i = 0; i < next->len; i++)
      if (g_hash_table_add(seen, next->pdata[i])) g_ptr_array_add(found, next->pdata[i]);
  }
  return found;
}

GPtrArray *tree_companions(const TreeFile *file) {
  GPtrArray *found = tree_closure(file, true);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  g_hash_table_add(seen, (void *)file);
  for (unsigned i = 0; i < found->len; i++) g_hash_table_add(seen, found->pdata[i]);
  for (unsigned done = 0; done < found->len; done++) {
    const GPtrArray *next = ((const TreeFile *)found->pdata[done])->included;
    for (unsigned i = 0; i < next->len; i++)
      if (g_hash_table_add(seen, next->pdata[i])) g_ptr_array_add(found, next->pdata[i]);
  }
  return found;
}

char *tree_support_path(const TreeFile *file) {
  GString *path = g_string_new(NULL);
  for (const char *c = file->entry->path; (c = strchr(c, '/')); c++) g_string_append(path, "../");
  return g_string_free(g_string_append(path, SUPPORT_FOLDER), false);
}

const char *tree_intern(Tree *tree, const char *text) {
  g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&tree->interning);
  return g_string_chunk_insert_const(tree->interned, text);
}

static void add_to_set(Tree *tree, GTree *set, const char *member) {
  g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&tree->lock);
  if (!g_tree_lookup_node(set, member)) g_tree_insert(set, g_strdup(member), NULL);
}

void tree_need_header(Tree *tree, const char *header) { add_to_set(tree, tree->headers, header); }
void tree_need_shim(Tree *tree, const char *header) { add_to_set(tree, tree->shims, header); }

void tree_keep(Tree *tree, TreeFile *file, Source *source) {
  enum { LARGE_FILE = 128 << 10, BUDGET = 48 << 20 };
  size_t bytes = source->size + (source->tokens.end - source->tokens.begin) * sizeof(Token);
  if (source->size >= LARGE_FILE &&
      g_atomic_pointer_add(&tree->kept_bytes, bytes) + bytes <= BUDGET)
    file->kept = source_share(source);
}

Source *tree_read(const TreeFile *file, GError **error) {
  return file->kept ? source_share(file->kept) : source_read(file->shown, error);
}
