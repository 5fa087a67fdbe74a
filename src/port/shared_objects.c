// Declarations of shared memory that only nvcc takes. Above all, nvcc leaves out the constructor of
// a __shared__ object, where clang refuses the declaration. Such objects are put inside a union.
#include "port/passes.h"

#define MARK "WAVEPORT_RAW"

enum { MAX_NESTING = 6, MAX_DECLARATORS = 16, MAX_HEAD_TOKENS = 64 };

typedef struct {
  PortUnit *unit;
  GHashTable *classes;         // Name to the { of its definition.
  GHashTable *aliases;         // Name to the Span of the type that it stands for.
  GHashTable *known;           // Name to whether it constructs.
  GHashTable *instances;       // Templates that are given a type which does.
  bool has_own, has_includers; // Whose types are in the tables so far.
} Types;

static void add_alias(Types *types, const Token *name, Span type) {
  g_hash_table_insert(types->aliases, (void *)name, g_memdup2(&type, sizeof type));
}

static void index_class(Types *types, const Token *keyword) {
  const Token *name = NULL, *token = keyword + 1;
  for (bool in_bases = false; token < keyword + MAX_HEAD_TOKENS && token->kind != TOKEN_END &&
                              !token_in(token, "{ ; ) = *");
       token = token_skip(token)) {
    in_bases |= token_in(token, ": <");
    if (!in_bases && token_in(token, ", >")) return;
    if (!in_bases && token->kind == TOKEN_NAME && !token_is(token, "final")) name = token;
  }
  if (!token_is(token, "{") || !token_match(token)) return;
  if (name) g_hash_table_insert(types->classes, (void *)name, (void *)token);
  if (token_is(keyword - 1, "typedef"))
    g_hash_table_insert(types->classes, (void *)token_skip(token), (void *)token);
}

static void index_source(Types *types, const Source *source) {
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++) {
    if (token->kind != TOKEN_NAME || token->in_directive) continue;
    if (token_in(token, "struct class") && !token_is(token - 1, "enum")) index_class(types, token);
    if (token_is(token, "using") && token_is(token + 2, "="))
      add_alias(types, token + 1, (Span){token + 3, token_statement_last(token)});
    const Token *last = token_is(token, "typedef") ? token_statement_last(token) - 1 : NULL;
    if (last > token && !token_is(last - 1, "}")) add_alias(types, last, (Span){token + 1, last});
  }
}

static void index_sources(Types *types, const GPtrArray *sources) {
  for (unsigned i = 0; i < sources->len; i++) index_source(types, sources->pdata[i]);
  g_hash_table_remove_all(types->known);
}

static bool name_constructs(Types *types, const Token *name, unsigned depth);

// Whether a type, or the variables that a declaration makes, have a constructor that does anything.
static bool constructs(Types *types, Span type, unsigned depth) {
  if (span_find(type, "*") || span_find(type, "&")) return false;
  for (const Token *token = type.begin; token < type.end; token = token_skip(token)) {
    const Token *angle = token_is(token + 1, "<") ? token_match_angle(token + 1) : NULL;
    // What a library makes of its arguments, as in cub::BlockScan<T>::TempStorage, is not known.
    bool is_scope = token_is(angle ? angle + 1 : token + 1, "::");
    if (token->kind == TOKEN_NAME && !is_scope && name_constructs(types, token, depth + 1))
      return true;
    if (angle && is_scope) token = angle;
  }
  return false;
}

static bool takes_no_arguments(const Token *open) {
  Span first;
  return !token_arguments(open, &first, 1) || token_is(first.begin, "void") ||
         span_find(first, "=");
}

static bool member_constructs(Types *types, const Token *owner, Span member, unsigned depth) {
  for (const Token *token = member.begin; token < member.end; token = token_skip(token)) {
    if (token_in(token, "static typedef using friend template enum struct class union operator"))
      return false;
    if (token_in(token, "virtual = {")) return true;
    if (!token_is(token, "(") || token_starts_with(token - 1, "_") ||
        token_is(token - 1, "alignas"))
      continue;
    const Token *after = token_skip(token) + token_is(token_skip(token), "noexcept");
    return token_equal(token - 1, owner) && takes_no_arguments(token) && !token_is(after, "=") &&
           !(token_is(after, "{") && token_is(after + 1, "}"));
  }
  return constructs(types, member, depth);
}

static bool class_constructs(Types *types, const Token *name, const Token *open, unsigned depth) {
  const Token *colon = span_find((Span){token_statement_begin(open), open}, ":");
  if (colon && constructs(types, (Span){colon, open}, depth)) return true;
  const Token *first = open + 1;
  for (const Token *token = first; token < token_match(open); token = token_skip(token)) {
    if (token->in_directive) first = token_skip(token);
    if (token->in_directive || !token_in(token, "; {")) continue;
    if (member_constructs(types, name, (Span){first, token_skip(token)}, depth)) return true;
    first = token_skip(token);
  }
  return false;
}

static bool name_constructs(Types *types, const Token *name, unsigned depth) {
  void *known;
  if (depth > MAX_NESTING) return false;
  if (g_hash_table_lookup_extended(types->known, name, NULL, &known)) return known;
  g_hash_table_insert(types->known, (void *)name, NULL);
  const Token *open = g_hash_table_lookup(types->classes, name);
  const Span *alias = g_hash_table_lookup(types->aliases, name);
  bool result = open    ? class_constructs(types, name, open, depth)
                : alias ? constructs(types, *alias, depth)
                        : token_is(name, "dim3") || (token_is(name + 1, "<") &&
                                                     token_in(name, "pair tuple complex optional"));
  // A variable may be called `pair` too.
  if (open || alias)
    g_hash_table_insert(types->known, (void *)name, GINT_TO_POINTER(result));
  else
    g_hash_table_remove(types->known, name);
  return result;
}

// Notes the functions that are given such a type: in angle brackets, or most likely by deduction,
// since the caller has a pointer to one.
static void note_instances(Types *types, const Source *source) {
  g_autoptr(GArray) functions = functions_find(source);
  const Function *has_pointer = NULL;
  for (const Token *name = source->tokens.begin; name < source->tokens.end; name++) {
    if (name->kind != TOKEN_NAME) continue;
    const Token *angle = token_is(name + 1, "<") ? token_match_angle(name + 1) : NULL;
    if (token_is(name + 1, "*") && name_constructs(types, name, 0))
      has_pointer = function_at(functions, name);
    bool is_called = token_is(name + 1, "(") || name[1].kind == TOKEN_LAUNCH_OPEN;
    if (angle ? constructs(types, (Span){name + 2, angle}, 0)
              : is_called && has_pointer && name < token_match(has_pointer->body))
      g_hash_table_add(types->instances, (void *)name);
  }
}

static bool parameter_constructs(Types *types, const Token *type) {
  PortUnit *unit = types->unit;
  const Function *function = function_at(unit->functions, type);
  if (!function || !token_is(function->first, "template")) return false;
  bool is_parameter = false;
  for (const Token *token = function->first; token < function->name; token++)
    is_parameter |= token_equal(token, type) && token_in(token - 1, "class typename");
  if (!is_parameter) return false;
  if (!types->has_includers) {
    types->has_includers = true;
    const GPtrArray *includers = port_includers(unit);
    index_sources(types, includers);
    for (unsigned i = 0; i < includers->len; i++) note_instances(types, includers->pdata[i]);
    note_instances(types, unit->source);
  }
  return g_hash_table_contains(types->instances, function->name);
}

static unsigned find_declarators(Span declaration, const Token **names) {
  unsigned count = 0;
  for (const Token *token = declaration.begin; token < declaration.end; token = token_skip(token)) {
    if (token_is(token, "<") && token_match_angle(token)) token = token_match_angle(token);
    if (token_in(token, "= {") || token->in_directive || count == MAX_DECLARATORS) return 0;
    if (token->kind == TOKEN_NAME && token_in(token + 1, "[ , ;")) names[count++] = token;
  }
  return count;
}

static void mark_raw(PortUnit *unit, Span declaration, const Token **names, unsigned count) {
  g_autofree char *first = token_text(names[0]);
  g_autofree char *opening = g_strdup_printf(MARK "(%s) ", first);
  g_autoptr(GString) closing = g_string_new(NULL);
  g_string_printf(closing, " " MARK "_END(%s)", first);
  for (unsigned i = 1; i < count; i++)
    g_string_append_printf(closing, " " MARK "_ALSO(%s, %.*s)", first, (int)names[i]->length,
                           names[i]->text);
  edits_insert_before(unit->edits, declaration.begin, opening);
  edits_insert_after(unit->edits, declaration.end - 1, closing->str);
  unit->state->needs_portable = true;
}

static void port_objects(Types *types, Span declaration) {
  const Token *names[MAX_DECLARATORS];
  unsigned count = find_declarators(declaration, names);
  if (!count || token_is(declaration.begin, MARK)) return;
  Span type = {declaration.begin, names[0]};
  if (type.begin == type.end || type_size(type) || type_size((Span){type.end - 1, type.end}))
    return;
  if (!types->has_own) {
    types->has_own = true;
    index_sources(types, port_included(types->unit));
    index_source(types, types->unit->source);
  }
  if (constructs(types, type, 0) || parameter_constructs(types, type.end - 1))
    mark_raw(types->unit, declaration, names, count);
}

static void port_shared(Types *types, const Token *keyword) {
  PortUnit *unit = types->unit;
  Span statement = {token_statement_begin(keyword), token_statement_last(keyword)};
  if (!token_is(statement.end, ";") || !span_holds(statement, keyword)) return;
  // __shared__ implies __device__, which clang does not take on a local.
  for (const Token *word = keyword - 1; word <= keyword + 1; word += 2)
    if (token_is(word, "__device__") && function_at(unit->functions, word))
      port_keep_for_nvidia(unit, (Span){word, word + 1});
  if (span_find(statement, "extern")) {
    // The launch gives the size, whatever the declaration says.
    const Token *open = span_find(statement, "[");
    if (open) port_keep_for_nvidia(unit, token_inside(open));
    return;
  }
  const Token *first = keyword + 1;
  while (token_in(first, "static __device__ WAVEPORT_ON_NVIDIA"))
    first = token_is(first + 1, "(") ? token_skip(first + 1) : first + 1;
  if (first < statement.end) port_objects(types, (Span){first, statement.end});
}

void pass_shared_objects(PortUnit *unit) {
  if (!strstr(unit->source->text, "__shared__")) return;
  g_autoptr(GHashTable) classes = g_hash_table_new(token_hash, token_hash_equal);
  g_autoptr(GHashTable) aliases = g_hash_table_new_full(token_hash, token_hash_equal, NULL, g_free);
  g_autoptr(GHashTable) known = g_hash_table_new(token_hash, token_hash_equal);
  g_autoptr(GHashTable) instances = g_hash_table_new(token_hash, token_hash_equal);
  Types types = {unit, classes, aliases, known, instances, false, false};
  Span rest = unit->source->tokens;
  for (const Token *keyword; (keyword = span_find(rest, "__shared__")); rest.begin = keyword + 1)
    if (!keyword->in_directive && port_is_live(unit, keyword) && !port_is_amd_only(unit, keyword))
      port_shared(&types, keyword);
}
