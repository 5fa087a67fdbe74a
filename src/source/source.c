#include "source/source.h"

#include "base/files.h"
#include "source/lexer.h"

// A place further along its line has no column, since finding each would make a long line
// quadratic.
enum { MAX_EXCERPT = 200, MAX_COLUMN = 4096 };

static void add_macro(Source *source, Span directive) {
  const Token *name = directive.begin + 2, *after = name + 1;
  if (name >= directive.end || name->kind != TOKEN_NAME) return;
  bool parameters = token_is(after, "(") && after->text == name->text + name->length;
  Macro macro = {
      name, parameters ? after : NULL, {parameters ? token_skip(after) : after, directive.end}};
  g_array_append_val(source->macros, macro);
}

static void index_directives(Source *source) {
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++) {
    if (!token->in_directive) continue;
    Span directive = token_directive_span(token);
    const Token *header = token + 2;
    if (token_is(token + 1, "define")) add_macro(source, directive);
    if (header < directive.end && header->kind == TOKEN_HEADER)
      g_array_append_val(source->includes, header);
    token = directive.end - 1;
  }
}

// Takes ownership of `text`.
static Source *parse(const char *path, char *text, size_t size, GError **error) {
  g_autoptr(Source) source = g_atomic_rc_box_new(Source);
  const char *line_end = strchr(text, '\n');
  *source = (Source){.path = g_strdup(path),
                     .text = text,
                     .size = size,
                     .newline = line_end && line_end > text && line_end[-1] == '\r' ? "\r\n" : "\n",
                     .branches = g_array_new(false, true, sizeof(Branch)),
                     .macros = g_array_new(false, false, sizeof(Macro)),
                     .includes = g_array_new(false, false, sizeof(const Token *))};
  if (strlen(text) != size) {
    bool utf16 = g_str_has_prefix(text, "\xFF\xFE") || g_str_has_prefix(text, "\xFE\xFF");
    fail(error,
         utf16 ? "%s is UTF-16, which clang cannot compile: save it as UTF-8"
               : "%s has NUL bytes, so it is not source text",
         path);
    return NULL;
  }
  if (!lexer_run(source, error)) return NULL;
  index_directives(source);
  return g_steal_pointer(&source);
}

Source *source_read(const char *path, GError **error) {
  size_t size;
  char *text = file_read(path, SOURCE_MAX_BYTES, &size, error);
  return text ? parse(path, text, size, error) : NULL;
}

bool source_check(const char *path, GError **error) {
  g_autoptr(Source) source = source_read(path, error);
  return source;
}

Source *source_from_text(const char *path, const char *text, size_t size, GError **error) {
  if (size > SOURCE_MAX_BYTES) {
    fail(error, "%s is larger than the limit of %d MiB", path, SOURCE_MAX_BYTES >> 20);
    return NULL;
  }
  return parse(path, g_string_free(g_string_new_len(text, size), false), size, error);
}

static void source_clear(void *data) {
  Source *source = data;
  if (source->tokens.begin) g_free((Token *)source->tokens.begin - TOKEN_PADDING);
  g_array_unref(source->branches);
  g_array_unref(source->macros);
  g_array_unref(source->includes);
  g_free(source->text);
  g_free(source->path);
}

Source *source_share(Source *source) { return g_atomic_rc_box_acquire(source); }
void source_free(Source *source) { g_atomic_rc_box_release_full(source, source_clear); }

SourceKind source_kind(const char *path) {
  static const char *const extensions[] = {
      [SOURCE_CUDA] = "cu",
      [SOURCE_HIP] = "hip",
      [SOURCE_HOST] = "c cc cpp cxx c++ cp",
      [SOURCE_HEADER] = "h hh hpp hxx h++ cuh cuhpp inl inc ipp tpp tcc txx icc cuinl",
  };
  const char *dot = strrchr(path, '.');
  g_autofree char *lower = g_ascii_strdown(dot ? dot + 1 : "", -1);
  Token extension = token_of(lower);
  for (SourceKind kind = SOURCE_CUDA; kind <= SOURCE_HEADER; kind++)
    if (token_in(&extension, extensions[kind])) return kind;
  return SOURCE_OTHER;
}

const char *source_line_start(const Source *source, const char *position) {
  const char *floor = source->tokens.begin[-1].text; // After any byte order mark.
  const char *newline = position > floor ? memrchr(floor, '\n', position - floor) : NULL;
  return newline ? newline + 1 : floor;
}

// The start of the token's line, or NULL if that is more than `reach` bytes before it.
static const char *near_line_start(const Source *source, const Token *token, size_t reach) {
  bool is_far =
      (size_t)(token->text - source->text) > reach && !memrchr(token->text - reach, '\n', reach);
  return is_far ? NULL : source_line_start(source, token->text);
}

Place source_place(const Source *source, const Token *token) {
  const char *start = near_line_start(source, token, MAX_COLUMN);
  return (Place){source->path, token->line, start ? token->text - start + 1 : 0};
}

char *source_excerpt(const Source *source, const Token *token) {
  const char *start = near_line_start(source, token, MAX_EXCERPT / 2);
  if (!start) start = token->text - MAX_EXCERPT / 2;
  char *line = g_strndup(start, MAX_EXCERPT);
  line[strcspn(line, "\r\n")] = '\0';
  return g_strstrip(line);
}

char *source_indentation(const Source *source, const Token *token) {
  const char *start = source_line_start(source, token->text);
  return g_strndup(start, strspn(start, " \t"));
}

const Token *source_token_at_line(const Source *source, unsigned line) {
  Span range = source->tokens;
  while (range.begin < range.end) {
    const Token *middle = range.begin + (range.end - range.begin) / 2;
    range = middle->line < line ? (Span){middle + 1, range.end} : (Span){range.begin, middle};
  }
  return range.begin;
}

static int compare_macro(const void *token, const void *element) {
  const Macro *macro = element;
  return (const Token *)token < macro->name ? -1 : (const Token *)token >= macro->body.end;
}

const Macro *source_macro_at(const Source *source, const Token *token) {
  if (!token->in_directive || !source->macros->len) return NULL;
  return bsearch(token, source->macros->data, source->macros->len, sizeof(Macro), compare_macro);
}

int macro_parameter_index(const Macro *macro, const Token *name) {
  if (!macro->parameters || name->kind != TOKEN_NAME) return -1;
  Span list = token_inside(macro->parameters);
  int index = 0;
  for (const Token *token = list.begin; token < list.end; token++) {
    if (token_equal(token, name) || (token_is(token, "...") && token_is(name, "__VA_ARGS__")))
      return index;
    index += token_is(token, ",");
  }
  return -1;
}

Launch source_launch(const Token *launch_open) {
  const Token *name = token_previous(launch_open), *angle = token_match_angle(name);
  if (angle) name = token_previous(angle);
  const Token *after = token_match(launch_open) ? token_next(token_match(launch_open)) : NULL;
  return (Launch){name->kind == TOKEN_NAME ? name : NULL, launch_open,
                  after && token_is(after, "(") ? after : NULL};
}

unsigned launch_extents(const Source *source, Span span, Span extents[3]) {
  enum { REACH = 2000 };
  const Token *name = span.begin;
  if (token_is(name, "dim3") && token_skip(name + 1) == span.end)
    return MIN(token_arguments(name + 1, extents, 3), 3);
  bool variable = name->kind == TOKEN_NAME && name + 1 == span.end;
  for (const Token *at = name - 1; variable && at > source->tokens.begin && name - at < REACH; at--)
    if (token_equal(at, name) && token_is(at + 1, "("))
      return MIN(token_arguments(at + 1, extents, 3), 3);
  extents[0] = span;
  return 1;
}

bool source_branch_tests(const Source *source, unsigned branch, bool (*test)(Span directive)) {
  enum { NEAREST = 32 };
  for (int tried = 0; branch && tried < NEAREST; tried++) {
    const Branch *arm = &g_array_index(source->branches, Branch, branch);
    if (test(token_directive_span(arm->directive))) return true;
    branch = arm->previous ? arm->previous : arm->parent;
  }
  return false;
}
