// nvcc takes __host__ and __device__ from any one declaration of a function. Clang counts them as
// part of the signature, so the others get them too. The survey notes each signature that has them.
#include "port/passes.h"

enum { MAX_PARAMETERS = 32, MAX_SPECIFIERS = 64 };
enum { SPACE_DEVICE = 1, SPACE_HOST = 2, SPACE_KERNEL = 4, SPACE_UNKNOWN = 8 };

typedef struct {
  const TreeFile *file;
  unsigned spaces;
  bool is_definition; // Two of those are in different #if branches, and say nothing of each other.
} Declared;

// The name after `struct`, `class` or `namespace`, for the brace that opens one.
static const Token *scope_name(const Token *open) {
  for (const Token *word = open - 1;
       word > open - MAX_SPECIFIERS && word->kind != TOKEN_END && !token_in(word, "; { }"); word--)
    if (token_in(word - 1, "struct class namespace") && word->kind == TOKEN_NAME) return word;
  return NULL;
}

// A parameter's type: its tokens but for its name and default value.
static void append_type(GString *key, Span parameter) {
  const Token *value = span_find(parameter, "="), *end = value ? value : parameter.end;
  if (end - parameter.begin > 1 && end[-1].kind == TOKEN_NAME && !token_in(end - 2, ":: const") &&
      !type_size((Span){end - 1, end}))
    end--;
  for (const Token *token = parameter.begin; token < end; token++)
    g_string_append_c(g_string_append_len(key, token->text, token->length), ' ');
  g_string_append_c(key, ',');
}

// The innermost scope, the name, the parameters' types and a method's `const`.
static char *signature(const Token *name) {
  bool is_qualified = token_is(name - 1, "::");
  const Token *angle = is_qualified ? token_match_angle(name - 2) : NULL,
              *open = token_parent(name);
  const Token *around = !is_qualified && open ? scope_name(open) : NULL;
  Token scope = angle ? angle[-1] : is_qualified ? name[-2] : around ? *around : token_of("");
  GString *key = g_string_new_len(scope.text, scope.length);
  g_string_append_printf(key, "::%.*s(", (int)name->length, name->text);
  Span parameters[MAX_PARAMETERS];
  unsigned count = token_arguments(name + 1, parameters, MAX_PARAMETERS);
  for (unsigned i = 0; i < MIN(count, MAX_PARAMETERS); i++) append_type(key, parameters[i]);
  if (token_is(token_skip(name + 1), "const")) g_string_append(key, "const");
  return g_string_free(key, false);
}

// Reads back from a function's name to where its specifiers start, which is after any template
// head.
static unsigned spaces_before(const Token *name, const Token **first) {
  unsigned spaces = 0;
  const Token *token = name - 1;
  for (; token->kind != TOKEN_END && !token->in_directive && !token_in(token, "; { } :"); token--) {
    if (token < name - MAX_SPECIFIERS) return SPACE_UNKNOWN;
    const Token *angle = token_is(token, ">") ? token_match_angle(token) : NULL;
    if (angle && token_is(angle - 1, "template")) break;
    if (angle) token = angle;
    if (token_is(token, "__device__"))
      spaces |= SPACE_DEVICE;
    else if (token_is(token, "__host__"))
      spaces |= SPACE_HOST;
    else if (token_is(token, "__global__"))
      spaces |= SPACE_KERNEL;
    // A name in capitals may be a macro for them.
    else if (token_in(token, ") = , ( friend extern typedef") ||
             (token->kind == TOKEN_NAME && token->length > 1 && token_is_capitals(token)))
      spaces |= SPACE_UNKNOWN;
  }
  *first = token + 1;
  // An #if may hold the specifiers.
  return token->in_directive && token_is(token, "endif") ? spaces | SPACE_UNKNOWN : spaces;
}

static bool is_prototype(const Token *name) {
  const Token *after = token_skip(name + 1);
  while (token_in(after, "const noexcept override")) after++;
  return token_is(after, ";");
}

void spaces_note(Tree *tree, const TreeFile *file, const Token *specifier) {
  const Token *name = specifier, *first;
  while (name < specifier + MAX_SPECIFIERS && name->kind != TOKEN_END &&
         !token_in(name + 1, "( ; = { ["))
    name++;
  if (specifier->in_directive || name->kind != TOKEN_NAME || !token_is(name + 1, "(") ||
      !token_match(name + 1) || token_starts_with(name, "__"))
    return;
  Declared declared = {file, spaces_before(name, &first) & ~SPACE_UNKNOWN, !is_prototype(name)};
  char *key = signature(name);
  g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&tree->lock);
  GArray *namesakes = g_hash_table_lookup(tree->signatures, key);
  if (namesakes)
    g_free(key);
  else
    g_hash_table_insert(tree->signatures, key,
                        namesakes = g_array_new(false, false, sizeof declared));
  g_array_append_val(namesakes, declared);
}

// What the declarations in the file's own translation units say.
static unsigned declared_spaces(PortUnit *unit, const Token *name, GHashTable **related) {
  g_autofree char *key = signature(name);
  const GArray *namesakes = g_hash_table_lookup(unit->state->tree->signatures, key);
  if (namesakes && !*related) {
    *related = g_hash_table_new(NULL, NULL);
    g_hash_table_add(*related, unit->state->file);
    for (int upwards = 0; upwards <= 1; upwards++) {
      g_autoptr(GPtrArray) files = tree_closure(unit->state->file, upwards);
      for (unsigned i = 0; i < files->len; i++) g_hash_table_add(*related, files->pdata[i]);
    }
  }
  for (unsigned i = 0; namesakes && i < namesakes->len; i++) {
    const Declared *other = &g_array_index(namesakes, Declared, i);
    if (g_hash_table_contains(*related, other->file) &&
        (!other->is_definition || is_prototype(name)))
      return other->spaces;
  }
  return 0;
}

void pass_spaces(PortUnit *unit) {
  if (source_kind(unit->source->path) == SOURCE_HOST) return;
  g_autoptr(GHashTable) related = NULL;
  Span tokens = unit->source->tokens;
  for (const Token *open = tokens.begin + 1; open < tokens.end; open++) {
    if (open->in_directive || !token_is(open, "(") || !token_match(open)) continue;
    const Token *name = open - 1, *first = NULL;
    const Function *function = function_at(unit->functions, open);
    bool is_declared = function ? function->parameters == open : is_prototype(name);
    unsigned spaces = is_declared && name->kind == TOKEN_NAME && !spaces_before(name, &first)
                          ? declared_spaces(unit, name, &related)
                          : 0;
    if (spaces && (unit->state->reach[name->branch] & REACH_AMD) == REACH_AMD &&
        !port_is_amd_only(unit, name)) {
      edits_insert_before(unit->edits, first,
                          spaces & SPACE_KERNEL ? "WAVEPORT_ON_AMD(__global__) "
                          : spaces & SPACE_HOST ? "WAVEPORT_ON_AMD(__host__ __device__) "
                                                : "WAVEPORT_ON_AMD(__device__) ");
      unit->state->needs_portable = true;
    }
    open =
        function && function->parameters == open ? token_match(function->body) : token_match(open);
  }
}
