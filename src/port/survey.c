// The first reading of the tree: the include graph, the API names that the project declares for
// itself, and which CUDA name each shared HIP name will stand for.
#include "base/parallel.h"
#include "port/build/build.h"
#include "port/passes.h"
#include "port/progress/far_launches.h"

static bool ends_type(const Token *token) {
  static const char not_types[] =
      "return case else do new delete sizeof throw goto and or not typename template const "
      "volatile static inline extern typedef using friend virtual explicit constexpr mutable "
      "register __device__ __host__ __shared__ __constant__ __managed__ __forceinline__ "
      "__inline__ struct class union enum";
  // A name in capitals is as likely a macro for specifiers as a type.
  return token->kind == TOKEN_NAME && !token_is_capitals(token) && !token_in(token, not_types);
}

Declares declaration_at(const Token *name) {
  const Token *before = token_previous(name), *after = token_next(name),
              *parent = token_parent(name);
  const Token *hash = token_directive(name);
  if (hash && name == hash + 2)
    return token_is(before, "define") ? DECLARES_MACRO : DECLARES_NOTHING;
  if (hash && (!token_is(hash + 1, "define") || name == hash + 3)) return DECLARES_NOTHING;
  if (token_in(before, "struct class union enum") && token_in(after, "{ :")) return DECLARES_OBJECT;
  if (token_is(before, "using") && token_is(after, "=")) return DECLARES_OBJECT;
  if (token_is(before, "}") && token_is(after, ";") &&
      token_is(token_statement_begin(before), "typedef"))
    return DECLARES_OBJECT;
  if (parent && token_is(parent, "{") && token_in(before, "{ ,") &&
      (token_is(parent - 1, "enum") || token_is(parent - 2, "enum") ||
       token_is(parent - 3, "enum")))
    return DECLARES_OBJECT;

  if (token_is(before, ",") && parent && token_is(parent, "{") && !token_in(parent - 1, "= ,") &&
      token_in(after, "; , =") &&
      token_in(token_statement_begin(name), "int unsigned size_t const static"))
    return DECLARES_OBJECT;
  // `a * name(b)` is a product unless a body follows.
  if (token_is(after, "(") && token_in(before, "* & >") && token_is(token_skip(after), "{"))
    return DECLARES_FUNCTION;
  if (!ends_type(before) &&
      !(token_is(after, "(") && token_is(token_skip(after), "{") && before->kind == TOKEN_NAME))
    return DECLARES_NOTHING;
  return token_is(after, "(")               ? DECLARES_FUNCTION
         : token_in(after, "= ; , ) [ { >") ? DECLARES_OBJECT
                                            : DECLARES_NOTHING;
}

// `#define cudaFree hipFree`, as projects with some support for HIP have.
static bool maps_to_hip(const Token *name, const NameRow *row) {
  Token plain = row->target;
  if (token_starts_with(&plain, "wp_hip"))
    plain.text += strlen("wp_"), plain.length -= strlen("wp_");
  return token_equal(name + 1, &plain) &&
         token_directive_span(token_directive(name)).end == name + 2;
}

bool declaration_stands_in(const Source *source, const Token *name, const NameRow *row) {
  return (row->kind == NAME_API || row->kind == NAME_WRAP) && token_starts_with(name, "cu") &&
         !token_parent(name) &&
         (name->branch > guard_branch(source) || token_starts_with(name - 1, "hip") ||
          token_starts_with(name + 2, "hip"));
}

static void note_declaration(TreeFile *file, const Source *source, const Token *name,
                             const NameRow *row) {
  Declares what = declaration_at(name);
  // A macro under `#ifndef ITSELF` only fills in for a toolkit that lacks it.
  bool fallback = token_is(name - 4, "ifndef") && token_equal(name - 3, name);
  if (what == DECLARES_MACRO && maps_to_hip(name, row)) return;
  if (what == DECLARES_OBJECT && declaration_stands_in(source, name, row)) return;
  if (what == DECLARES_MACRO && name->branch <= guard_branch(source))
    g_ptr_array_add(file->certain, (void *)row);
  if (what == DECLARES_MACRO && !(fallback && row->kind != NAME_NONE))
    g_ptr_array_add(file->macros, (void *)row);
  else if (what > DECLARES_MACRO)
    g_ptr_array_add(file->declared, (void *)row);
  if (what == DECLARES_OBJECT && !token_parent(name)) g_ptr_array_add(file->hiding, (void *)row);
}

// `operator+(float2 a, ...`
static bool is_vector_operator(const Token *word) {
  static const char elements[] =
      "char uchar short ushort int uint long ulong longlong float double";
  if (!token_is(word + 2, "(")) return false;
  Span parameters = token_inside(word + 2);
  for (const Token *type = parameters.begin; type < parameters.end; type++)
    if (strchr("1234", type->text[type->length - 1]) &&
        token_in(&(Token){.text = type->text, .length = type->length - 1}, elements))
      return true;
  return false;
}

static void survey_includes(Tree *tree, TreeFile *file, const Source *source,
                            const uint8_t *reach) {
  unsigned guard = guard_branch(source);
  for (unsigned i = 0; i < source->includes->len; i++) {
    const Token *header = g_array_index(source->includes, const Token *, i);
    TreeFile *other = tree_resolve(tree, file, header);
    Token folder = {.text = header->text + 1, .length = strcspn(header->text + 1, "/\">\n")};
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&tree->lock);
    if (other) g_ptr_array_add(file->included, other);
    if (other) other->is_always_included |= header->branch <= guard;
    tree->has_hip_code |= !other && reach[header->branch] & REACH_AMD &&
                          token_in(&folder, "torch ATen c10 ck ck_tile");
  }
}

static void survey_string(Tree *tree, const TreeFile *file, const Token *string) {
  const char *end = string->text + string->length;
  if (string->length < 6 || (memcmp(end - 4, ".cu\"", 4) != 0 && memcmp(end - 5, ".cuh\"", 5) != 0))
    return;
  TreeFile *other = tree_resolve(tree, file, string);
  g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&tree->lock);
  if (other) other->named_in_string = true;
}

typedef struct {
  Tree *tree;
  GPtrArray *files;
} Round;

static void survey_file(unsigned index, void *context) {
  Tree *tree = ((Round *)context)->tree;
  TreeFile *file = ((Round *)context)->files->pdata[index];
  g_autoptr(Source) source = source_read(file->shown, NULL); // Porting reports the failure.
  if (!source) return;
  g_autofree uint8_t *reach = branches_reach(source, file, NULL);
  for (unsigned i = 0; i < source->macros->len; i++) {
    const Macro *macro = &g_array_index(source->macros, Macro, i);
    branches_note_macro(tree, source, macro);
    if (reach[macro->name->branch] & REACH_AMD) spaces_note_macro(tree, file, macro);
  }
  const Token *noted = source->tokens.begin - 1;
  // A file is read again once its own HIP is switched off.
  if (!file->own_hip_is_off) {
    tree_keep(tree, file, source);
    survey_includes(tree, file, source, reach);
    own_hip_note(file, source, reach);
  }
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++) {
    if (token->kind == TOKEN_STRING) survey_string(tree, file, token);
    if (token->kind == TOKEN_LAUNCH_OPEN) far_note_launch(tree, file, token);
    if (token->kind != TOKEN_NAME) continue;
    file->opens_cub |=
        token_is(token, "cub") && token_is(token - 1, "namespace") && token_is(token + 1, ";");
    if (token > noted && !g_ascii_islower(*token->text) &&
        (reach[token->branch] & REACH_AMD) == REACH_AMD)
      noted = spaces_note(tree, file, token);
    const NameRow *row = table_name(token);
    if (row) g_atomic_int_or(&tree->uses[row->index], USE_SEEN);
    if (row && reach[token->branch] & REACH_AMD) note_declaration(file, source, token, row);
    if (token_is(token, "operator") && is_vector_operator(token)) {
      g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&tree->lock);
      tree->has_vector_operators = true;
    }
  }
}

// NVIDIA builds map each HIP name back to one CUDA name. Where a tree uses two that share a HIP
// name, such as cudaEventQuery and cuEventQuery, one is renamed and the other is kept.
static void choose_spellings(Tree *tree) {
  for (int preferred = 1; preferred >= 0; preferred--) {
    for (unsigned i = 0; i < table_name_count(); i++) {
      const NameRow *row = table_name_at(i);
      if (tree->uses[i] & USE_SEEN && table_renames(row) &&
          (table_name_by_target(&row->target) == row) == preferred &&
          !g_hash_table_contains(tree->spellings, &row->target))
        g_hash_table_insert(tree->spellings, (void *)&row->target, (void *)row);
    }
  }
}

// A copy of CUB, Thrust or libcu++ inside the project is left alone: AMD builds use ROCm's.
static void skip_vendored_libraries(Tree *tree) {
  static const char *const markers[] = {"/cub/util_ptx.cuh", "/thrust/device_vector.h",
                                        "/cuda/std/detail/__config"};
  g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
  for (unsigned i = 0; i < tree->files->len; i++) {
    g_autofree char *path =
        g_strconcat("/", ((TreeFile *)tree->files->pdata[i])->entry->path, NULL);
    for (unsigned k = 0; k < G_N_ELEMENTS(markers); k++)
      if (g_str_has_suffix(path, markers[k]))
        g_ptr_array_add(folders,
                        g_strndup(path + 1, strlen(path) - strlen(strchr(markers[k] + 1, '/'))));
  }
  for (unsigned i = 0; i < tree->files->len; i++) {
    TreeFile *file = tree->files->pdata[i];
    for (unsigned k = 0; k < folders->len; k++)
      if (g_str_has_prefix(file->entry->path, folders->pdata[k]))
        file->is_vendored = true, file->is_source = false;
  }
}

static void find_configured_files(Tree *tree) {
  bool has_templates = false;
  for (unsigned i = 0; i < tree->files->len; i++)
    has_templates |= ((TreeFile *)tree->files->pdata[i])->is_template;
  for (unsigned i = 0; has_templates && i < tree->files->len && !tree->configures_files; i++) {
    const TreeFile *file = tree->files->pdata[i];
    if (build_kind(file->entry->path) != BUILD_CMAKE) continue;
    g_autofree char *text = file_read(file->shown, FILE_TEXT_LIMIT, NULL, NULL);
    tree->configures_files = text && strcasestr(text, "configure_file");
  }
}

void survey_tree(Tree *tree) {
  find_configured_files(tree);
  skip_vendored_libraries(tree);
  g_autoptr(GPtrArray) pending = g_ptr_array_new();
  for (unsigned i = 0; i < tree->files->len; i++)
    if (((TreeFile *)tree->files->pdata[i])->is_source)
      g_ptr_array_add(pending, tree->files->pdata[i]);

  // Whatever a source includes is a source, under any extension.
  while (pending->len) {
    g_autoptr(GPtrArray) files = g_steal_pointer(&pending);
    pending = g_ptr_array_new();
    parallel_for(files->len, 0, "reading", survey_file, &(Round){tree, files});
    for (unsigned i = 0; i < files->len; i++) {
      TreeFile *file = files->pdata[i];
      for (unsigned k = 0; k < file->included->len; k++) {
        TreeFile *other = file->included->pdata[k];
        g_ptr_array_add(other->includers, file);
        if (other->is_source || source_kind(other->shown) != SOURCE_OTHER ||
            other->entry->mode & S_IXUSR)
          continue;
        other->is_source = true;
        g_ptr_array_add(pending, other);
      }
    }
  }
  g_autoptr(GPtrArray) switched = own_hip_settle(tree);
  for (unsigned i = 0; i < switched->len; i++) {
    const TreeFile *file = switched->pdata[i];
    GPtrArray *names[] = {file->macros, file->certain, file->declared, file->hiding};
    for (unsigned k = 0; k < G_N_ELEMENTS(names); k++) g_ptr_array_set_size(names[k], 0);
  }
  parallel_for(switched->len, 0, "reading", survey_file, &(Round){tree, switched});
  choose_spellings(tree);
}
