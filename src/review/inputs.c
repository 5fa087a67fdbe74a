// Finds the files worth compiling, and guesses their include folders where no compile_commands.json
// says. No build is run.
#include "review/review.h"

#include "review/host/query.h"
#include "toolchain/commands.h"

static void free_input(void *item) {
  ReviewInput *input = item;
  g_free(input->path);
  g_strfreev(input->flags);
  g_free(input);
}

static GPtrArray *read_database(const FileTree *tree) {
  static const char *const places[] = {"compile_commands.json", "build/compile_commands.json"};
  for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
    g_autofree char *path = g_build_filename(tree->root, places[i], NULL);
    GPtrArray *commands =
        g_file_test(path, G_FILE_TEST_EXISTS) ? commands_read_database(path, NULL) : NULL;
    if (commands) return commands;
  }
  return commands_new();
}

static void add_recorded_flags(GStrvBuilder *flags, const CompileCommand *command) {
  for (char **flag = command->flags; *flag; flag++) {
    if (g_str_has_prefix(*flag, "-D") || g_str_has_prefix(*flag, "-std=") ||
        g_str_has_prefix(*flag, "--expt-") || g_str_equal(*flag, "--use_fast_math") ||
        g_str_equal(*flag, "--extended-lambda")) {
      g_strv_builder_add(flags, text_format("%s%s", *flag, !(*flag)[2] && flag[1] ? flag[1] : ""));
    } else if (g_str_has_prefix(*flag, "-I") && ((*flag)[2] || flag[1])) {
      g_autofree char *folder =
          g_canonicalize_filename((*flag)[2] ? *flag + 2 : flag[1], command->folder);
      g_strv_builder_add(flags, text_format("-I%s", folder));
    }
  }
}

static GStrv flags_for(const char *path, const FileTree *tree, const GPtrArray *commands,
                       const ReviewOptions *options) {
  g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
  g_autofree char *absolute = g_canonicalize_filename(path, NULL),
                  *root = g_canonicalize_filename(tree->root, NULL);
  if (options->flags) g_strv_builder_addv(flags, (const char **)options->flags);
  EACH(const CompileCommand, command, commands) {
    if (!g_str_equal(command->file, absolute)) continue;
    add_recorded_flags(flags, command);
    return g_strv_builder_end(flags);
  }
  g_strv_builder_add(flags, text_format("-I%s", root));
  EACH(const FileEntry, entry, tree->entries) {
    g_autofree char *name = g_path_get_basename(entry->path);
    if (S_ISDIR(entry->mode) &&
        g_strv_contains((const char *[]){"include", "inc", "common", "Common", NULL}, name))
      g_strv_builder_add(flags, text_format("-I%s/%s", root, entry->path));
  }
  return g_strv_builder_end(flags);
}

static bool has_kernels(const Code *code) {
  EACH(const Source, source, code->sources)
  if (span_find(source->tokens, "__global__")) return true;
  return false;
}

GPtrArray *review_inputs(const char *path, const ReviewOptions *options, GError **error) {
  g_autoptr(FileTree) tree = file_tree_list(path, error);
  if (!tree) return NULL;
  g_autoptr(GPtrArray) commands = read_database(tree),
                       inputs = g_ptr_array_new_with_free_func(free_input);
  g_autoptr(GHashTable) included = g_hash_table_new(NULL, NULL);
  EACH(const FileEntry, entry, tree->entries) {
    SourceKind kind = source_kind(entry->path);
    if (!tree->single && (!S_ISREG(entry->mode) || kind == SOURCE_OTHER || kind == SOURCE_HEADER))
      continue;
    ReviewInput *input = g_new0(ReviewInput, 1);
    input->path = file_tree_path(tree, entry->path);
    input->flags = flags_for(input->path, tree, commands, options);
    g_ptr_array_add(inputs, input);
    // In a tree, a file that cannot be read stays in the list, to be reported with the others.
    g_autoptr(Code) code =
        code_load(input->path, (const char *const *)input->flags, tree->single ? error : NULL);
    if (!code && tree->single) return NULL;
    if (!code) continue;
    input->dialect = code->dialect;
    for (unsigned i = 1; i < code->sources->len; i++)
      g_hash_table_add(included,
                       (void *)g_intern_string(((const Source *)code->sources->pdata[i])->path));
    if (!tree->single && !has_kernels(code)) g_ptr_array_remove(inputs, input);
  }
  // A .cu file that another includes is reviewed there.
  for (unsigned i = inputs->len; !tree->single && i-- > 0;)
    if (g_hash_table_contains(included,
                              sample_user_file(((const ReviewInput *)inputs->pdata[i])->path)))
      g_ptr_array_remove_index(inputs, i);
  return g_steal_pointer(&inputs);
}

const Arch *review_default_arch(const ReviewInput *input) {
  g_autoptr(Toolchain) nvcc =
      input->dialect == DIALECT_CUDA ? toolchain_find(VENDOR_NVIDIA, NULL) : NULL;
  return arch_find(nvcc ? "sm_90" : "gfx942");
}
