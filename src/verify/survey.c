// Projects often reach outside their folder, for ../common or a shared CMake module. So sources and
// build files are scanned for such paths, and what they name is scanned in turn.
#include "verify/survey.h"

#include "base/files.h"
#include "port/build/build.h"
#include "source/functions.h"

typedef struct {
  Survey *survey;
  char *home;         // The project's folder, or the file's.
  bool single;        // A file, which runs in the user's own folder and so finds its data there.
  GPtrArray *folders; // Where else an #include may be found.
  GQueue unread;      // Borrowed files that are used, and have yet to be scanned.
  GString *build_text;
  GChecksum *digest;
  bool uses_hip, uses_cuda;
} Scan;

static const struct {
  const char *header, *flag;
} library_headers[] = {
    {"cublas_v2.h", "-lcublas"}, {"cublas.h", "-lcublas"},       {"cublasLt.h", "-lcublasLt"},
    {"curand.h", "-lcurand"},    {"cufft.h", "-lcufft"},         {"cusparse.h", "-lcusparse"},
    {"nccl.h", "-lnccl"},        {"cusolverDn.h", "-lcusolver"}, {"nvrtc.h", "-lnvrtc"},
    {"cuda.h", "-lcuda"},        {"hipblas.h", "-lhipblas"},     {"hiprand.h", "-lhiprand"},
    {"rccl.h", "-lrccl"},        {"hiprtc.h", "-lhiprtc"},
};

bool survey_uses(const Survey *survey, const char *path) {
  return path_is_within(path, survey->pieces->pdata[0]) ||
         g_hash_table_contains(survey->borrowed, path);
}

static void add_once(GPtrArray *texts, const char *text) {
  if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
    g_ptr_array_add(texts, g_strdup(text));
}

// Returns whether there is such a file or folder.
static bool want(Scan *scan, const char *name, const char *folder) {
  g_autofree char *path = g_canonicalize_filename(name, folder);
  bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
  if (!is_folder && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) return false;
  if (is_folder) add_once(scan->folders, path);
  // A folder above the project is only searched: all of it would be too much.
  if (is_folder && path_is_within(scan->home, path)) return true;
  GPtrArray *pieces = scan->survey->pieces;
  if (!is_folder && !survey_uses(scan->survey, path)) {
    g_hash_table_add(scan->survey->borrowed, g_strdup(path));
    g_queue_push_tail(&scan->unread, g_strdup(path));
  }
  for (unsigned i = 0; i < pieces->len; i++)
    if (path_is_within(path, pieces->pdata[i])) return true;
  g_ptr_array_add(pieces, g_steal_pointer(&path));
  return true;
}

static void follow_include(Scan *scan, const char *name, const char *folder) {
  g_autofree char *base = g_path_get_basename(name);
  for (size_t i = 0; i < G_N_ELEMENTS(library_headers); i++)
    if (g_str_equal(base, library_headers[i].header))
      add_once(scan->survey->libraries, library_headers[i].flag);
  scan->uses_hip |= g_str_has_prefix(name, "hip/hip_runtime");
  scan->uses_cuda |= g_str_has_prefix(name, "cuda_runtime");
  scan->survey->is_hip |= g_str_has_suffix(name, "waveport/portable.h");
  if (g_path_is_absolute(name) || want(scan, name, folder)) return;
  for (unsigned i = 0; i < scan->folders->len; i++)
    if (want(scan, name, scan->folders->pdata[i])) return;
}

static bool name_holds(const Token *token, const char *part) {
  return token->kind == TOKEN_NAME && g_strstr_len(token->text, token->length, part);
}

static bool is_in_lambda(const Token *token) {
  for (const Token *open = token_parent(token); open; open = token_parent(open)) {
    const Token *before = open - 1; // Past `mutable` and a result's type.
    while (before->kind == TOKEN_NAME || token_in(before, "-> :: * &")) before--;
    if (token_is(before, ")") && token_match(before)) before = token_match(before) - 1;
    if (token_is(open, "{") && token_is(before, "]")) return true;
  }
  return false;
}

// Whether the token ends the program with a status that is not plainly 0, and not the API's.
static bool may_end_badly(const Token *token) {
  if (!token_is(token, "exit") && (!token_is(token, "return") || is_in_lambda(token))) return false;
  const Token *value = token_is(token + 1, "(") ? token + 2 : token + 1;
  if (token_in(value, "0 EXIT_SUCCESS") && token_in(value + 1, ") ;")) return false;
  const Token *block = token_parent(token), *first = token_statement_begin(token);
  if (block && token_is(block - 1, ")") && token_is(token_statement_begin(block - 1), "if"))
    first = token_statement_begin(block - 1);
  for (const Token *near = first; near <= token_statement_last(token); near++)
    if (token_starts_with(near, "cuda") || token_starts_with(near, "hip")) return false;
  // What a function returns might be anything.
  return !(value->kind == TOKEN_NAME && token_is(value + 1, "(") &&
           token_in(token_skip(value + 1), ") ;"));
}

// Whether main can fail after it has last fetched or awaited results.
static bool checks_results(const Function *main) {
  bool fetched = false, checks = false;
  for (const Token *token = main->body; token < token_match(main->body); token++) {
    if (name_holds(token, "Memcpy") || name_holds(token, "Synchronize"))
      fetched = true, checks = false;
    checks |= fetched && may_end_badly(token);
  }
  return checks;
}

static char *unquoted(const Token *token) {
  return g_strndup(token->text + 1, MAX(token->length, 2) - 2);
}

static void scan_source(Scan *scan, const Source *source, const char *folder) {
  for (unsigned i = 0; i < source->includes->len; i++) {
    g_autofree char *name = unquoted(g_array_index(source->includes, const Token *, i));
    follow_include(scan, name, folder);
  }
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++) {
    scan->uses_cuda |=
        token_starts_with(token, "cudaMalloc") || token_starts_with(token, "cudaMemcpy");
    if (scan->single || token->kind != TOKEN_STRING || !token_starts_with(token, "\"../")) continue;
    g_autofree char *data = unquoted(token);
    want(scan, data, scan->home);
  }
  g_autoptr(GArray) functions = functions_find(source);
  for (unsigned i = 0; i < functions->len; i++) {
    const Function *function = &g_array_index(functions, Function, i);
    if (token_is(function->name, "main")) scan->survey->status_checks |= checks_results(function);
  }
}

static void scan_build_file(Scan *scan, const char *path, const char *folder) {
  g_autofree char *text = NULL;
  if (!(text = file_read(path, FILE_TEXT_LIMIT, NULL, NULL))) return;
  g_string_append(scan->build_text, text);
  g_autoptr(GRegex) upwards =
      g_regex_new("(?:\\.\\./)*\\.\\.(?:/[\\w.+-]+)*", G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  for (g_regex_match(upwards, text, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL)) {
    g_autofree char *name = g_match_info_fetch(match, 0);
    want(scan, name, folder);
    // A port's build files run the launcher beside them.
    g_autofree char *above = g_path_get_dirname(name);
    if (g_str_has_suffix(above, "/waveport")) want(scan, above, folder);
  }
}

static void scan_file(Scan *scan, const char *path, bool is_own) {
  g_autofree char *folder = g_path_get_dirname(path);
  if (build_kind(path)) scan_build_file(scan, path, folder);
  g_autoptr(Source) source = source_kind(path) ? source_read(path, NULL) : NULL;
  if (!source) return;
  if (is_own) g_checksum_update(scan->digest, (const guchar *)source->text, source->size);
  scan_source(scan, source, folder);
}

static int builds_first(const void *left, const void *right) {
  const FileEntry *a = *(FileEntry *const *)left, *b = *(FileEntry *const *)right;
  return !build_kind(a->path) - !build_kind(b->path);
}

// Build files go first, since they name the folders in which includes are found.
static void scan_own(Scan *scan, const char *piece) {
  g_autoptr(FileTree) tree = file_tree_list(piece, NULL);
  if (tree) g_ptr_array_sort(tree->entries, builds_first);
  for (unsigned i = 0; tree && i < tree->entries->len; i++) {
    g_autofree char *path =
        file_tree_path(tree, ((const FileEntry *)tree->entries->pdata[i])->path);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) scan_file(scan, path, true);
  }
}

// A build may compile a source of a borrowed folder by its bare name, through VPATH or a pattern.
static void want_named_sources(Scan *scan, const char *folder) {
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  for (const char *name; listing && (name = g_dir_read_name(listing));) {
    g_autofree char *own = g_build_filename(scan->home, name, NULL);
    if (source_kind(name) && strstr(scan->build_text->str, name) &&
        !g_file_test(own, G_FILE_TEST_EXISTS))
      want(scan, name, folder);
  }
}

static void scan_borrowed(Scan *scan) {
  const GPtrArray *pieces = scan->survey->pieces;
  for (unsigned next = 1; next < pieces->len || scan->unread.length;) {
    g_autofree char *path = g_queue_pop_head(&scan->unread);
    if (path)
      scan_file(scan, path, false);
    else
      want_named_sources(scan, pieces->pdata[next++]);
  }
}

static void follow_flags(Scan *scan, const char *const *flags) {
  for (; flags && *flags; flags++) {
    const char *name = g_str_has_prefix(*flags, "-I") ? *flags + 2 : *flags;
    g_autofree char *path = g_canonicalize_filename(name, NULL);
    if (name[0] == '-' || !name[0]) continue;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
      add_once(scan->folders, path);
    else if (source_kind(path))
      want(scan, path, NULL);
  }
}

void survey_take(Survey *survey, const char *path, const char *const *flags) {
  *survey = (Survey){.pieces = g_ptr_array_new_with_free_func(g_free),
                     .borrowed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     .libraries = g_ptr_array_new_with_free_func(g_free)};
  char *whole = g_canonicalize_filename(path, NULL);
  bool single = !g_file_test(whole, G_FILE_TEST_IS_DIR);
  g_autofree char *home = single ? g_path_get_dirname(whole) : g_strdup(whole);
  g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
  g_autoptr(GString) build_text = g_string_new(NULL);
  Scan scan = {.survey = survey,
               .home = home,
               .single = single,
               .folders = folders,
               .build_text = build_text,
               .digest = digest};
  g_ptr_array_add(survey->pieces, whole);
  if (single) follow_flags(&scan, flags);
  // The project's own sources say which runtime it uses, whatever it borrows.
  scan_own(&scan, whole);
  bool is_hip = scan.uses_hip && !scan.uses_cuda, says_nothing = !scan.uses_hip && !scan.uses_cuda;
  scan_borrowed(&scan);
  survey->is_hip |= says_nothing ? scan.uses_hip && !scan.uses_cuda : is_hip;
  survey->digest = g_strdup(g_checksum_get_string(digest));
}

void survey_clear(Survey *survey) {
  g_clear_pointer(&survey->pieces, g_ptr_array_unref);
  g_clear_pointer(&survey->borrowed, g_hash_table_unref);
  g_clear_pointer(&survey->libraries, g_ptr_array_unref);
  g_clear_pointer(&survey->digest, g_free);
}
