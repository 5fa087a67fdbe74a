// The cache has a folder for each preamble, pass and set of flags. It is made empty when those are
// first met, and filled the second time, so that nothing is spent on what is compiled only once.
#include "verify/precompiled.h"

#include "base/files.h"
#include "verify/preamble.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define BINARY_NAME PREAMBLE_NAME ".pch" // Clang takes this in place of the header beside it.
#define INPUTS_NAME "inputs"             // What was read to make it, as a rule for Make.

enum { MAX_BYTES = 1 << 30, MAX_FOLDERS = 2000 };

typedef struct {
  const char *only, *for_it; // The flags that choose it, and that pass it another flag.
} Pass;

static const Pass device = {"--cuda-device-only", "-Xarch_device"};
static const Pass host = {"--cuda-host-only", "-Xarch_host"};

static void add_text(GChecksum *sum, const char *text) {
  g_checksum_update(sum, (const guchar *)text, strlen(text) + 1);
}

static gboolean add_file(void *name, void *text, void *sum) {
  add_text(sum, name);
  add_text(sum, text);
  return false;
}

static char *folder_for(const CompileLine *line, const Pass *pass, GTree *files) {
  static const char *const variables[] = {"ROCM_PATH", "HIP_PATH", "CPATH", "CPLUS_INCLUDE_PATH",
                                          "HIPCC_COMPILE_FLAGS_APPEND"};
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
  add_text(sum, pass->only);
  for (unsigned i = 0; i < line->flags->len; i++) add_text(sum, line->flags->pdata[i]);
  for (unsigned i = 0; i < G_N_ELEMENTS(variables); i++)
    add_text(sum, g_getenv(variables[i]) ? g_getenv(variables[i]) : "");
  g_tree_foreach(files, add_file, sum);
  return g_build_filename(g_get_user_cache_dir(), "waveport/precompiled",
                          g_checksum_get_string(sum), NULL);
}

typedef struct {
  char *folder;
  time_t used;
  off_t size;
} Entry;

static int latest_first(const void *a, const void *b) {
  time_t first = ((const Entry *)a)->used, second = ((const Entry *)b)->used;
  return (first < second) - (first > second);
}

static void trim_cache(const char *cache) {
  g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
  g_autoptr(GDir) listing = g_dir_open(cache, 0, NULL);
  for (const char *name; listing && (name = g_dir_read_name(listing));) {
    Entry entry = {.folder = g_build_filename(cache, name, NULL)};
    g_autofree char *binary = g_build_filename(entry.folder, BINARY_NAME, NULL);
    struct stat status;
    if (stat(entry.folder, &status) == 0) entry.used = status.st_mtime;
    if (stat(binary, &status) == 0) entry.size = status.st_size;
    g_array_append_val(entries, entry);
  }
  g_array_sort(entries, latest_first);
  off_t bytes = 0;
  for (unsigned i = 0; i < entries->len; i++) {
    Entry entry = g_array_index(entries, Entry, i);
    bytes += entry.size;
    if ((entry.size && bytes > MAX_BYTES) || i >= MAX_FOLDERS)
      scratch_folder_free(entry.folder);
    else
      g_free(entry.folder);
  }
}

static bool precompile(const CompileLine *line, const Pass *pass, GTree *files,
                       const char *folder) {
  for (GTreeNode *node = g_tree_node_first(files); node; node = g_tree_node_next(node)) {
    g_autofree char *path = g_build_filename(folder, g_tree_node_key(node), NULL);
    if (!file_write(path, g_tree_node_value(node), -1, 0666, NULL)) return false;
  }
  g_autofree char *header = g_build_filename(folder, PREAMBLE_NAME, NULL);
  g_autofree char *inputs = g_build_filename(folder, INPUTS_NAME, NULL);
  g_autofree char *partial = g_build_filename(folder, "partial", NULL);
  g_autofree char *binary = g_build_filename(folder, BINARY_NAME, NULL);
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  for (unsigned i = 0; i < line->flags->len; i++) g_strv_builder_add(words, line->flags->pdata[i]);
  // The driver has no way to precompile HIP, so its first step is told to do that instead.
  g_strv_builder_add_many(words, pass->only, "-w", "-S", "-emit-llvm", "-Xclang", "-emit-pch",
                          "-MD", "-MF", inputs, "-o", partial, "-x", "hip", header, NULL);
  g_auto(GStrv) argv = g_strv_builder_end(words);
  g_auto(ProcessResult) result = {0};
  return process_run((const char *const *)argv, NULL, &result, NULL) && result.status == 0 &&
         g_rename(partial, binary) == 0;
}

// Returns whether the folder has its precompiled header.
static bool fill(const CompileLine *line, const Pass *pass, GTree *files, const char *folder) {
  g_autofree char *binary = g_build_filename(folder, BINARY_NAME, NULL);
  g_autofree char *failed = g_build_filename(folder, "failed", NULL);
  int lock = open(folder, O_RDONLY | O_CLOEXEC);
  if (lock < 0) {
    folder_make(folder, NULL);
    return false;
  }
  futimens(lock, NULL);
  if (flock(lock, LOCK_EX | LOCK_NB) == 0 && !g_file_test(binary, G_FILE_TEST_EXISTS) &&
      !g_file_test(failed, G_FILE_TEST_EXISTS)) {
    if (!precompile(line, pass, files, folder)) file_write(failed, "", 0, 0666, NULL);
    g_autofree char *cache = g_path_get_dirname(folder);
    trim_cache(cache);
  }
  close(lock);
  return g_file_test(binary, G_FILE_TEST_EXISTS);
}

// Whether the project has a header of its own that would have been read in place of a library's.
static bool is_hidden_by_project(const CompileLine *line, const char *folder) {
  enum { MAX_FOLDERS_IN_NAME = 4 };
  if (!line->folders->len) return false;
  g_autofree char *path = g_build_filename(folder, INPUTS_NAME, NULL);
  g_autofree char *rule = file_read(path, FILE_TEXT_LIMIT, NULL, NULL);
  if (!rule) return true;
  g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (unsigned i = 0; i < line->folders->len; i++) {
    g_autoptr(GDir) listing = g_dir_open(line->folders->pdata[i], 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
      g_hash_table_add(names, g_strdup(name));
  }
  g_auto(GStrv) inputs = g_strsplit_set(rule, " \n", -1);
  for (char **input = inputs; *input; input++) {
    if (g_str_has_prefix(*input, folder)) continue;
    char *end = strchr(*input, '\0');
    for (int i = 0; i <= MAX_FOLDERS_IN_NAME && (end = memrchr(*input, '/', end - *input)); i++) {
      g_autofree char *first = g_strndup(end + 1, strcspn(end + 1, "/"));
      if (g_hash_table_contains(names, first) && compile_line_finds(line, end + 1)) return true;
    }
  }
  return false;
}

static void add_header(GStrvBuilder *words, GPtrArray *used, const CompileLine *line,
                       const Pass *pass, const GPtrArray *choices) {
  for (unsigned i = 0; i < choices->len; i++) {
    g_autofree char *folder = folder_for(line, pass, choices->pdata[i]);
    if (!fill(line, pass, choices->pdata[i], folder) || is_hidden_by_project(line, folder))
      continue;
    g_autofree char *flag = g_strconcat("-include", folder, "/" PREAMBLE_NAME, NULL);
    g_strv_builder_add_many(words, pass->for_it, flag, NULL);
    g_ptr_array_add(used, g_steal_pointer(&folder));
    return;
  }
}

bool precompiled_run(char *const *argv, ProcessResult *result, GError **error) {
  g_autoptr(CompileLine) line = compile_line_read(argv);
  g_autoptr(GPtrArray) choices = line ? preamble_choices(line) : NULL;
  g_autoptr(GPtrArray) used = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  // The flag has clang refuse a precompiled header when a system header has changed.
  g_strv_builder_add_many(words, argv[0], "-Xclang", "-fmodules-validate-system-headers", NULL);
  if (line && line->for_device) add_header(words, used, line, &device, choices);
  if (line && line->for_host) add_header(words, used, line, &host, choices);
  g_strv_builder_addv(words, (const char **)argv + 1);
  g_auto(GStrv) faster = g_strv_builder_end(words);
  if (used->len && process_run((const char *const *)faster, NULL, result, NULL) &&
      result->status == 0)
    return true;

  // Errors always come from the command as it was given. If that has none, the cache is stale.
  process_result_clear(result);
  if (!process_run((const char *const *)argv, NULL, result, error)) return false;
  while (result->status == 0 && used->len) scratch_folder_free(g_ptr_array_steal_index(used, 0));
  return true;
}
