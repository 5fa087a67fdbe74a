// The source still includes all that its preamble did. Include guards make that cheap.
#include "verify/preamble.h"

#include "base/files.h"
#include "port/tree.h"

// What every port has first. Its names.h differs, and so cannot be shared.
static const char platform[] = "#include \"" SUPPORT_FOLDER "/amd/user_macros_begin.h\"\n"
                               "#include \"" SUPPORT_FOLDER "/amd/platform.h\"\n"
                               "#include \"" SUPPORT_FOLDER "/amd/user_macros_end.h\"\n";

// Takes `text`. Fails if a header is missing, or could not tell that its copy has been read.
static bool add_with_includes(GTree *files, const char *root, const char *name, char *text) {
  g_tree_insert(files, g_strdup(name), text);
  g_autoptr(Source) source = source_from_text(name, text, strlen(text), NULL);
  if (!source || (strstr(name, "/amd/") && strstr(text, "#pragma once"))) return false;
  for (unsigned i = 0; i < source->includes->len; i++) {
    const Token *header = g_array_index(source->includes, const Token *, i);
    if (*header->text != '"') continue;
    g_autofree char *relative = header_name(header);
    g_autofree char *joined = g_build_filename("/", name, "..", relative, NULL);
    g_autofree char *path = g_canonicalize_filename(joined, NULL);
    if (g_tree_lookup(files, path + 1)) continue;
    g_autofree char *original = g_build_filename(root, path, NULL);
    char *included = path_is_within(path, "/" SUPPORT_FOLDER)
                         ? file_read(original, FILE_TEXT_LIMIT, NULL, NULL)
                         : NULL;
    if (!included || !add_with_includes(files, root, path + 1, included)) return false;
  }
  return true;
}

static void add_choice(GPtrArray *choices, const char *root, const char *text) {
  g_autoptr(GTree) files = g_tree_new_full(tree_compare_text, NULL, g_free, g_free);
  if (add_with_includes(files, root, PREAMBLE_NAME, g_strdup(text)))
    g_ptr_array_add(choices, g_steal_pointer(&files));
}

static bool keeps_hip_vectors(const char *root) {
  g_autofree char *path = g_build_filename(root, SUPPORT_FOLDER, "names.h", NULL);
  g_autofree char *text = file_read(path, FILE_TEXT_LIMIT, NULL, NULL);
  return !text || strstr(text, "WAVEPORT_HIP_VECTORS");
}

static void add_choices(GPtrArray *choices, const CompileLine *line, const Source *source) {
  g_autoptr(GString) text = g_string_new(NULL);
  g_autofree char *root = NULL; // Of the port.
  bool defines = false, starts_plain = false;
  size_t includes_end = 0;
  for (const Token *hash = source->tokens.begin; hash->in_directive;
       hash = token_directive_span(hash).end) {
    g_autofree char *directive = span_text(token_directive_span(hash));
    if (token_is(hash + 1, "define")) {
      g_string_append_printf(text, "%s\n", directive);
      defines = true;
      continue;
    }
    if (!token_is(hash + 1, "include") || hash[2].kind != TOKEN_HEADER) break;
    g_autofree char *name = header_name(hash + 2);
    const char *own = name + strspn(name, "./");
    if (*hash[2].text == '<' && !compile_line_finds(line, name)) {
      g_string_append_printf(text, "%s\n", directive);
      // HIP's headers before the port's would give the file HIP's own vector types.
      defines |= strstr(name, "hip") || strstr(name, "roc") || strstr(name, "thrust");
    } else if (*hash[2].text == '"' && g_str_has_prefix(own, SUPPORT_FOLDER "/")) {
      starts_plain |= !root && !defines;
      if (!root) {
        g_autofree char *up = g_strndup(name, own - name);
        g_autofree char *folder = g_path_get_dirname(source->path);
        root = g_build_filename(folder, up, NULL);
      }
      g_string_append_printf(text, "#include \"%s\"\n", own);
    } else {
      break;
    }
    includes_end = text->len;
  }
  if (includes_end) add_choice(choices, root, g_string_truncate(text, includes_end)->str);
  if (starts_plain && !keeps_hip_vectors(root)) add_choice(choices, root, platform);
}

GPtrArray *preamble_choices(const CompileLine *line) {
  GPtrArray *choices = g_ptr_array_new_with_free_func((GDestroyNotify)g_tree_unref);
  g_autoptr(Source) source =
      line->sources->len == 1 ? source_read(line->sources->pdata[0], NULL) : NULL;
  if (source) add_choices(choices, line, source);
  add_choice(choices, NULL, "");
  return choices;
}
