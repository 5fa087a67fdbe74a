// Points includes of CUDA's headers at the port's shims, and adds what else the file now needs.
// Paths are relative, so a ported file builds with no flag of ours.
#include "port/passes.h"

#define THRUST_SHIM "thrust/version.h"

// For an include of one of the port's own headers, its name within the support folder.
static const char *within_support(const char *name) {
  if (g_str_has_prefix(name, SUPPORT_VARIABLE "/")) return name + strlen(SUPPORT_VARIABLE "/");
  while (g_str_has_prefix(name, "../")) name += strlen("../");
  return g_str_has_prefix(name, SUPPORT_FOLDER "/") ? name + strlen(SUPPORT_FOLDER "/") : NULL;
}

static char *quoted_path(const PortUnit *unit, const char *header) {
  const TreeFile *file = unit->state->file;
  g_autofree char *folder = file->is_template && unit->state->tree->configures_files
                                ? g_strdup(SUPPORT_VARIABLE)
                                : tree_support_path(file);
  tree_need_shim(unit->state->tree, header);
  return g_strdup_printf("\"%s/%s\"", folder, header);
}

static void insert_include(PortUnit *unit, const char *position, const char *header) {
  g_autofree char *path = quoted_path(unit, header);
  g_autofree char *line = g_strdup_printf("#include %s\n", path);
  edits_insert_lines(unit->edits, position, line);
}

unsigned guard_branch(const Source *source) {
  const Token *first = source->tokens.begin;
  if (token_is(first + 1, "pragma")) first = token_directive_span(first).end;
  if (source->branches->len < 2) return 0;
  const Branch *branch = &g_array_index(source->branches, Branch, 1);
  const Token *next = token_directive_span(branch->directive).end;
  bool is_guard = branch->directive == first && token_is(first + 1, "ifndef") && !branch->next &&
                  token_is(next + 1, "define") && token_equal(first + 2, next + 2) &&
                  (branch->end == source->tokens.end ||
                   token_directive_span(branch->end).end == source->tokens.end);
  return is_guard;
}

// The first token past the include guard, the pragmas and the defines that open the file, since
// those often configure the headers that follow.
static const Token *first_content(const Source *source) {
  const Token *token = source->tokens.begin;
  const Token *guard =
      guard_branch(source) ? g_array_index(source->branches, Branch, 1).directive : NULL;
  while (token->in_directive && (token == guard || token_in(token + 1, "pragma define undef")) &&
         token_directive_span(token).end->kind != TOKEN_END)
    token = token_directive_span(token).end;
  return token;
}

// Before an #include, its line. Before other code, above the comments that lead up to it.
static const char *insertion_point(const Source *source, const Token *token) {
  const char *line = source_line_start(source, token->text);
  bool starts_line = line + strspn(line, " \t") == token->text;
  if (starts_line && (token->in_directive || token == source->tokens.begin)) {
    const char *blank = token->in_directive ? NULL
                                            : g_strrstr_len(source->text, line - source->text,
                                                            source->newline[1] ? "\n\r\n" : "\n\n");
    bool in_comment = blank && g_strstr_len(blank, line - blank, "*/") &&
                      !g_strstr_len(blank, line - blank, "/*");
    return blank && !in_comment  ? blank + 1 + strlen(source->newline)
           : token->in_directive ? line
                                 : source->tokens.begin[-1].text;
  }
  if (token == source->tokens.begin) return token[-1].text;
  const char *after = token[-1].text + token[-1].length;
  size_t rest = strcspn(after, "\n");
  return after[rest] && !g_strstr_len(after, rest, "/*") ? after + rest + 1
         : starts_line                                   ? line
                                                         : source->tokens.begin[-1].text;
}

void port_insert_first(PortUnit *unit, const char *lines) {
  edits_insert_lines(unit->edits, insertion_point(unit->source, unit->source->tokens.begin), lines);
}

// Whether the port's header `wanted` (any, for NULL) is included before anything can need it: that
// is, with only the C and C++ libraries' includes and the port's own before it.
static bool is_included_early(const PortUnit *unit, const char *wanted) {
  for (const Token *token = first_content(unit->source);
       token->in_directive && token[2].kind == TOKEN_HEADER;
       token = token_directive_span(token).end) {
    g_autofree char *name = header_name(token + 2);
    if (tree_resolve(unit->state->tree, unit->state->file, token + 2)) return false;
    const char *own = table_header(name)                  ? name
                      : g_str_has_prefix(name, "thrust/") ? THRUST_SHIM
                                                          : within_support(name);
    if (own && (!wanted || g_str_equal(own, wanted))) return true;
    if (!own &&
        (*token[2].text == '"' || (!g_str_has_prefix(name, "sys/") && g_strrstr(name, "/"))))
      return false;
  }
  return false;
}

// Whether the file includes the CUDA header anywhere, under its own name or as a shim.
static bool is_included(const PortUnit *unit, const char *wanted) {
  for (unsigned i = 0; i < unit->source->includes->len; i++) {
    g_autofree char *name = header_name(g_array_index(unit->source->includes, const Token *, i));
    if (g_str_equal(within_support(name) ? within_support(name) : name, wanted)) return true;
  }
  return false;
}

static void check_outside(PortUnit *unit, const Token *header, const char *name) {
  if (*header->text != '"' || !g_str_has_prefix(name, "../") || !port_is_live(unit, header)) return;
  g_autofree char *folder = g_path_get_dirname(unit->source->path);
  g_autofree char *path = g_build_filename(folder, name, NULL);
  if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) return;
  port_report(unit, header, SEVERITY_WARNING, "outside-tree",
              "%s is outside the tree, and is not ported", name)
      ->fix = g_strdup("Port the folder that holds both.");
}

static void port_cuda_header(PortUnit *unit, const Token *header, const char *name,
                             const HeaderRow *row) {
  bool missing = table_lacks_header(row), live = port_is_live(unit, header);
  if (live || !missing)
    port_record(unit, header, row->category, name, missing ? EFFORT_REWRITE : EFFORT_MECHANICAL);
  if (live && missing)
    port_report(unit, header, SEVERITY_ERROR, "no-equivalent", "<%s> has no HIP equivalent", name)
        ->fix = g_strdup(row->advice);
  else if (live && row->advice && unit->state->tree->options->mode == PORT_AUDIT)
    port_report(unit, header, SEVERITY_NOTE, "changes-meaning", "<%s>: %s", name, row->advice);
  g_autofree char *path = quoted_path(unit, name);
  if (!token_is(header, path)) edits_replace(unit->edits, (Span){header, header + 1}, path);
}

// For an include that reaches CUDA's header `name` by a path of its own, which NVIDIA builds keep.
static void port_header_at_path(PortUnit *unit, const Token *header, const char *name) {
  const HeaderRow *row = table_header(name);
  if ((!row && !g_str_has_prefix(name, "thrust/")) || !port_is_live(unit, header)) return;
  port_record(unit, header, row ? row->category : "thrust", name, EFFORT_MECHANICAL);
  g_autofree char *shim = quoted_path(unit, row ? name : THRUST_SHIM);
  g_autofree char *library = row ? g_strdup("") : g_strdup_printf("#include <%s>\n", name);
  g_autofree char *lines =
      g_strdup_printf("#if WAVEPORT_HIP\n#include %s\n%s#else\n", shim, library);
  edits_insert_lines(unit->edits, source_line_start(unit->source, token_directive(header)->text),
                     lines);
  edits_insert_after(unit->edits, header, "\n#endif");
}

static void port_vendored_header(PortUnit *unit, const Token *header, const TreeFile *file) {
  g_autofree char *path = g_strconcat("/", file->entry->path, NULL);
  const char *cub = g_strrstr(path, "/cub/"), *thrust = g_strrstr(path, "/thrust/");
  const char *name = cub && (!thrust || cub > thrust) ? cub
                     : thrust                         ? thrust
                                                      : strstr(path, "/cuda/");
  if (name) port_header_at_path(unit, header, name + 1);
}

// The name of a header that is given by its place in a toolkit, as /usr/local/cuda/include/cuda.h.
static const char *within_toolkit(const Token *header) {
  const char *folder = header->text[1] == '/'
                           ? memmem(header->text, header->length, "/include/", strlen("/include/"))
                           : NULL;
  return folder && memmem(header->text, header->length, "cuda", strlen("cuda"))
             ? folder + strlen("/include/")
             : NULL;
}

static void port_includes(PortUnit *unit) {
  const Token *thrust = NULL; // The last include that Thrust's shim stands before.
  for (unsigned i = 0; i < unit->source->includes->len; i++) {
    const Token *header = g_array_index(unit->source->includes, const Token *, i);
    g_autofree char *name = header_name(header);
    const char *own = within_support(name);
    const TreeFile *found = tree_resolve(unit->state->tree, unit->state->file, header);
    bool for_amd = port_is_amd_only(unit, header);
    if (for_amd && own) tree_need_shim(unit->state->tree, own);
    if (!for_amd && found && found->is_vendored) port_vendored_header(unit, header, found);
    if (for_amd || found) continue;
    if (within_toolkit(header)) {
      port_header_at_path(unit, header, name + (within_toolkit(header) - header->text - 1));
      continue;
    }
    const HeaderRow *row = strstr(own ? own : name, "..") ? NULL : table_header(own ? own : name);
    if (g_str_has_prefix(own ? own : name, "thrust/") &&
        (!thrust ||
         (thrust->branch > guard_branch(unit->source) && thrust->branch != header->branch))) {
      thrust = header;
      const Token *hash = token_directive(header);
      if (!g_str_equal(own ? own : name, THRUST_SHIM))
        insert_include(unit, source_line_start(unit->source, hash->text), THRUST_SHIM);
    }
    if (row)
      port_cuda_header(unit, header, own ? own : name, row);
    else if (own)
      tree_need_shim(unit->state->tree, own);
    else if (g_str_has_prefix(name, "thrust/"))
      port_record(unit, header, "thrust", name, EFFORT_MECHANICAL);
    else
      check_outside(unit, header, name);
  }
}

// Whether CUDA is installed beside ROCm must not decide what an AMD build compiles.
static void port_header_tests(PortUnit *unit) {
  if (!strstr(unit->source->text, "__has_include")) return;
  for (const Token *test = unit->source->tokens.begin; test < unit->source->tokens.end; test++) {
    if (test[2].kind != TOKEN_HEADER || !token_is(test, "__has_include") || *test[2].text != '<' ||
        !token_match(test + 1) || port_is_amd_only(unit, test))
      continue;
    g_autofree char *name = header_name(test + 2);
    const HeaderRow *row = table_header(name);
    if (!row || tree_resolve(unit->state->tree, unit->state->file, test + 2)) continue;
    unit->state->needs_portable = true;
    if (token_is(test - 2, "WAVEPORT_HIP")) continue;
    edits_insert_before(unit->edits, test,
                        !table_has_whole_header(row) ? "(!WAVEPORT_HIP && " : "(WAVEPORT_HIP || ");
    edits_insert_after(unit->edits, token_match(test + 1), ")");
  }
}

void pass_includes(PortUnit *unit) {
  const Source *source = unit->source;
  const UnitState *state = unit->state;
  port_header_tests(unit);
  bool portable = state->needs_portable || source_kind(source->path) == SOURCE_CUDA;
  for (unsigned i = 0; i < state->file->included->len; i++)
    portable |= ((const TreeFile *)state->file->included->pdata[i])->is_vendored;
  for (unsigned i = 0; i < source->includes->len; i++)
    portable |= within_toolkit(g_array_index(source->includes, const Token *, i)) != NULL;
  if (source->tokens.begin < source->tokens.end) {
    const char *top = insertion_point(source, first_content(source));
    portable = portable && !is_included_early(unit, NULL);
    for (unsigned i = 0; i < state->first_includes->len; i++) {
      const char *header = state->first_includes->pdata[i];
      if (is_included(unit, header)) continue;
      insert_include(unit, top, header);
      portable = false;
    }
    if (portable) insert_include(unit, top, "portable.h");
  }
  port_includes(unit);
}
