// Scripts, templates and build files may write CUDA as the build runs, or pass its names as flags.
// That text cannot be ported, so AMD builds get a macro for each name in it, and find a shim under
// each header's own name. What a macro cannot do is reported.
#include "port/build/build.h"
#include "port/passes.h"

static bool may_generate(const char *path) {
  const char *dot = strrchr(path, '.');
  Token extension = token_of(dot ? dot + 1 : "");
  return build_kind(path) || token_in(&extension, "sh pl rb awk m4 lua tcl in tmpl tpl template j2 "
                                                  "jinja jinja2 mako cmakein");
}

static void warn(TreeFile *file, unsigned line, const Token *what, const char *problem) {
  report_add(file->report, SEVERITY_WARNING, "generated-source", (Place){file->shown, line, 0},
             "if this text is compiled, %.*s %s", (int)what->length, what->text, problem)
      ->fix =
      g_strdup("Move that code to a header of the project, which is ported, and include it.");
}

static void need_header(Tree *tree, const char *header) {
  g_autofree char *name = g_strconcat(GENERATED_FOLDER "/", header, NULL);
  tree_need_shim(tree, header);
  tree_need_shim(tree, name);
}

static void note_name(Tree *tree, TreeFile *file, unsigned line, const Token *name, bool has_code) {
  const NameRow *row = table_name(name);
  if (has_code && token_is(name, "asm")) warn(file, line, name, "is not translated");
  if (!row) return;
  if (row->kind == NAME_GUARD || row->kind == NAME_FORCE) {
    // Builds have variables such as CUDA_VERSION too.
    if (has_code && !token_starts_with(name, "CUDA")) warn(file, line, name, "has HIP's meaning");
    return;
  }
  if (row->kind == NAME_NONE || (!has_code && !token_starts_with(name, "cuda"))) return;
  if (table_renames(row)) g_atomic_int_or(&tree->uses[row->index], USE_KEPT);
  if (row->header && !table_header_bringing(row->header)) tree_need_header(tree, row->header);
  if (row->kind != NAME_SAME) need_header(tree, "cuda_runtime.h");
}

// The header after `#include` or `-include`, however it is quoted.
static void note_include(Tree *tree, const char *after) {
  after += strspn(after, " =<\"\\");
  g_autofree char *name =
      g_strndup(after, strspn(after, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_./"));
  const HeaderRow *row =
      strstr(name, "..") || g_str_has_prefix(name, "thrust/") ? NULL : table_header(name);
  if (row && !table_lacks_header(row)) need_header(tree, name);
}

void generator_port(Tree *tree, TreeFile *file) {
  if (!may_generate(file->entry->path)) return;
  g_autofree char *text = file_read(file->shown, FILE_TEXT_LIMIT, NULL, NULL);
  if (!text || strstr(text, "load_inline")) return;
  bool has_code = strstr(text, "__global__") || strstr(text, "__device__");
  if (!has_code && !strstr(text, "#include") && !strstr(text, "-include") && !strstr(text, "=cuda"))
    return;
  if (strstr(text, "__global__") || strstr(text, "cudaStream_t"))
    need_header(tree, "cuda_runtime.h");
  unsigned line = 1;
  for (const char *at = text; *at;) {
    size_t length = strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    Token word = {.text = at, .length = length, .kind = TOKEN_NAME};
    if (length && at > text && strchr("#-", at[-1]) && token_is(&word, "include"))
      note_include(tree, at + length);
    else if (length)
      note_name(tree, file, line, &word, has_code);
    line += *at == '\n';
    at += length ? length : *at == '\\' && g_ascii_isalpha(at[1]) ? 2 : 1;
  }
}
