// The port's support folder: names.h, a shim for each CUDA header in use, the support headers that
// those reach, and the helpers of ported build files.
#include "base/embedded.h"
#include "port/build/build.h"
#include "port/tree.h"

#define NOTICE                                                                                     \
  "// Written by waveport. Port the tree again to bring it up to date.\n#pragma once\n\n"

void support_read_existing(Tree *tree, const char *folder) {
  g_autofree char *path = g_build_filename(folder, SUPPORT_FOLDER, "names.h", NULL);
  g_autoptr(Source) source = source_read(path, NULL);
  if (!source) return;
  tree->is_port = true;
  for (unsigned i = 0; i < source->includes->len; i++) {
    g_autofree char *header = header_name(g_array_index(source->includes, const Token *, i));
    if (!g_str_has_prefix(header, "amd/user_macros_")) tree_need_header(tree, header);
  }
  for (unsigned i = 0; i < source->macros->len; i++) {
    const Macro *macro = &g_array_index(source->macros, Macro, i);
    const NameRow *kept = table_name(macro->name), *renamed = table_name(macro->body.begin);
    if (kept) {
      tree->uses[kept->index] |= USE_KEPT;
    } else if (renamed && token_equal(&renamed->target, macro->name)) {
      tree->uses[renamed->index] |= USE_RENAMED;
      g_hash_table_insert(tree->spellings, (void *)&renamed->target, (void *)renamed);
    }
  }
}

static void append_defines(GString *out, const Tree *tree, unsigned flag) {
  for (unsigned i = 0; i < table_name_count(); i++) {
    const NameRow *row = table_name_at(i);
    const char *cuda = row->cuda.text, *target = row->target.text;
    if (tree->uses[i] & flag)
      g_string_append_printf(out, "#define %s %s\n", flag == USE_KEPT ? cuda : target,
                             flag == USE_KEPT ? target : cuda);
  }
}

static char *names_header(const Tree *tree) {
  GString *out = g_string_new(NOTICE "#if WAVEPORT_HIP\n");
  if (tree->has_hip_code && !tree->has_vector_operators)
    g_string_append(out, "#define WAVEPORT_HIP_VECTORS 1\n");
  g_string_append(out, "#include \"amd/user_macros_begin.h\"\n#include \"amd/platform.h\"\n");
  for (GTreeNode *node = g_tree_node_first(tree->headers); node; node = g_tree_node_next(node))
    if (!g_str_equal(g_tree_node_key(node), "amd/platform.h"))
      g_string_append_printf(out, "#include \"%s\"\n", (char *)g_tree_node_key(node));
  g_string_append(out, "#include \"amd/user_macros_end.h\"\n");
  append_defines(out, tree, USE_KEPT);
  g_string_append(out, "#else\n");
  append_defines(out, tree, USE_RENAMED);
  return g_string_free(g_string_append(out, "#endif\n"), false);
}

static void suspend_macro(GString *out, const char *name, bool resume) {
  if (resume)
    g_string_append_printf(out, "#pragma pop_macro(\"%s\")\n", name);
  else
    g_string_append_printf(out, "#pragma push_macro(\"%s\")\n#undef %s\n", name, name);
}

// ROCm's headers declare some of the names that the port maps to its own wrappers.
static void append_suspension(GString *out, const Tree *tree, bool resume) {
  for (unsigned i = 0; i < table_name_count(); i++)
    if (tree->uses[i] & USE_KEPT && table_name_at(i)->kind == NAME_WRAP)
      suspend_macro(out, table_name_at(i)->cuda.text, resume);
}

static void append_replacement(GString *out, const Tree *tree, const HeaderRow *row,
                               const char *name, const char *up) {
  if (!row->replacement) return;
  if (table_lacks_header(row)) {
    g_autofree char *advice = g_strescape(row->advice, NULL), *header = g_strescape(name, NULL);
    g_string_append_printf(out, "#error \"TODO(waveport): <%s> has no HIP equivalent. %s\"\n",
                           header, advice);
    return;
  }
  g_auto(GStrv) words = table_header_replacement(row, name);
  bool includes = strpbrk(row->replacement, "</");
  if (includes) {
    g_string_append(out, "#ifdef __cplusplus\nextern \"C++\" {\n#endif\n");
    g_string_append_printf(out, "#include \"%samd/user_macros_begin.h\"\n", up);
    append_suspension(out, tree, false);
  }
  for (char **word = words; *word; word++) {
    if (**word == '<')
      g_string_append_printf(out, "#include %s\n", *word);
    else if (strchr(*word, '/'))
      g_string_append_printf(out, "#include \"%s%s\"\n", up, *word);
    else if (**word != '?')
      g_string_append_printf(out, "#define %s\n", *word); // An include guard that projects test.
  }
  if (includes) {
    append_suspension(out, tree, true);
    g_string_append_printf(out, "#include \"%samd/user_macros_end.h\"\n", up);
    g_string_append(out, "#ifdef __cplusplus\n}\n#endif\n");
  }
}

static char *shim(const Tree *tree, const HeaderRow *row, const char *name) {
  g_autoptr(GString) up = g_string_new(NULL);
  for (const char *c = name; (c = strchr(c, '/')); c++) g_string_append(up, "../");
  GString *out = g_string_new(NOTICE);
  g_string_append_printf(out, "#include \"%sportable.h\"\n\n#if WAVEPORT_HIP\n", up->str);
  append_replacement(out, tree, row, name, up->str);
  g_string_append_printf(out, "#else\n#include <%s>\n#endif\n", name);
  return g_string_free(out, false);
}

// Only AMD builds search the folder of these, for sources that include CUDA's header by its name.
static char *forward(const char *name) {
  GString *out = g_string_new(NOTICE "#include \"../");
  for (const char *c = name; (c = strchr(c, '/')); c++) g_string_append(out, "../");
  g_string_append_printf(out, "%s\"\n", name);
  return g_string_free(out, false);
}

// One file may reach two copies of a header for AMD: in two ported libraries, or precompiled and in
// its port. Only an include guard knows them for the same. Like CUDA's own headers, they are no
// concern of the project's warning flags.
static char *static_header(const char *name, const char *text) {
  GString *guarded = g_string_new(text);
  g_autofree char *guard = g_strcanon(g_ascii_strup(name, -1), G_CSET_A_2_Z G_CSET_DIGITS, '_');
  g_autofree char *opening = g_strdup_printf(
      "\n#ifndef WAVEPORT_%s\n#define WAVEPORT_%s\n#pragma GCC system_header\n", guard, guard);
  if (g_str_has_prefix(name, "amd/") && g_string_replace(guarded, "\n#pragma once\n", opening, 1))
    g_string_append(guarded, "#endif\n");
  return g_string_free(guarded, false);
}

// Adds a file, taking its text, and the static headers that it includes.
static void add_with_includes(GTree *files, const char *name, char *text) {
  g_tree_insert(files, g_strdup(name), text);
  g_autoptr(Source) source = source_from_text(name, text, strlen(text), NULL);
  for (unsigned i = 0; i < source->includes->len; i++) {
    const Token *header = g_array_index(source->includes, const Token *, i);
    g_autofree char *relative = header_name(header);
    g_autofree char *joined = g_build_filename("/", name, "..", relative, NULL);
    g_autofree char *path = g_canonicalize_filename(joined, NULL);
    g_autofree char *embedded = g_strconcat("include/waveport", path, NULL);
    if (*header->text == '"' && !g_tree_lookup(files, path + 1) && embedded_file(embedded))
      add_with_includes(files, path + 1, static_header(path + 1, embedded_file(embedded)));
  }
}

static void add_build_helpers(const Tree *tree, GTree *files) {
  for (unsigned i = 0; i < tree->files->len; i++) {
    const TreeFile *file = tree->files->pdata[i];
    if (!file->uses_build_helpers) continue;
    for (const char *const *path = build_support_files(build_kind(file->shown)); *path; path++) {
      g_autofree char *name = g_path_get_basename(*path);
      if (!g_tree_lookup(files, name))
        g_tree_insert(files, g_steal_pointer(&name), g_strdup(embedded_file(*path)));
    }
  }
}

GTree *support_files(Tree *tree) {
  GTree *files = g_tree_new_full(tree_compare_text, NULL, g_free, g_free);
  if (g_tree_nnodes(tree->shims)) add_with_includes(files, "names.h", names_header(tree));
  for (GTreeNode *node = g_tree_node_first(tree->shims); node; node = g_tree_node_next(node)) {
    const char *name = g_tree_node_key(node);
    g_autofree char *embedded = g_strconcat("include/waveport/", name, NULL);
    if (embedded_file(embedded))
      add_with_includes(files, name, static_header(name, embedded_file(embedded)));
    else if (g_str_has_prefix(name, GENERATED_FOLDER "/"))
      g_tree_insert(files, g_strdup(name), forward(name + strlen(GENERATED_FOLDER "/")));
    else if (table_header(name) && !strstr(name, ".."))
      add_with_includes(files, name, shim(tree, table_header(name), name));
  }
  add_build_helpers(tree, files);
  return files;
}
