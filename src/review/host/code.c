// Declarations are found by their shape, a type and then a name, with no knowledge of which names
// are types. That misreads `a * b;`, which has no effect and so does not occur.
#include "review/host/code.h"

#include "review/sample/sample.h"

enum { MAX_SOURCES = 512, MAX_PARAMETERS = 64 };

#define QUALIFIERS "const volatile __restrict__ __restrict restrict"
#define STORAGE                                                                                    \
  "static extern constexpr inline register __shared__ __device__ __constant__ __managed__ "        \
  "__grid_constant__ struct"
#define ATTRIBUTES "__align__ alignas __attribute__"
#define NOT_TYPES                                                                                  \
  "return else delete goto case default typedef using new throw if for while do switch break "     \
  "continue template namespace operator sizeof asm"

static void index_add(GHashTable *index, const Token *name, const void *item, GDestroyNotify drop) {
  GPtrArray *items = g_hash_table_lookup(index, name);
  if (!items)
    g_hash_table_insert(index, (void *)name, items = g_ptr_array_new_with_free_func(drop));
  g_ptr_array_add(items, (void *)item);
}

static const GPtrArray *index_get(GHashTable *index, const Token *name) {
  static const GPtrArray none = {0};
  const GPtrArray *items = g_hash_table_lookup(index, name);
  return items ? items : &none;
}

// Returns the first declared name, or NULL if this is no declaration.
static const Token *skip_type(const Token *token) {
  const Token *name = NULL;
  for (unsigned words = 0;; token++) {
    if (token_in(token, NOT_TYPES)) return NULL;
    if (token_in(token, ATTRIBUTES " decltype")) {
      words += token_is(token, "decltype");
      token = token_skip(token + 1) - 1;
    } else if (token->kind == TOKEN_NAME) {
      words += !token_is(token - 1, "::");
      name = token;
    } else if (token_is(token, "<") && name && token_match_angle(token)) {
      token = token_match_angle(token);
    } else if (!token_in(token, ":: * & &&") || !words) {
      return words > 1 && name == token - 1 && !token_is(name - 1, "::") ? name : NULL;
    }
  }
}

// Reads what follows a variable's name, and returns the comma or whatever else ends it.
static const Token *read_declarator(Variable *variable, const Token *limit) {
  const Token *token = variable->token + 1;
  for (const Token *before = variable->token - 1; token_in(before, "* & " QUALIFIERS); before--) {
    variable->is_pointer |= token_is(before, "*");
    variable->is_restrict |= token_in(before, "__restrict__ __restrict restrict");
  }
  while (token_is(token, "[")) token = token_skip(token);
  variable->extents = (Span){variable->token + 1, token};
  variable->is_pointer |= variable->parameter >= 0 && !span_is_empty(variable->extents);
  const Token *value = token + token_is(token, "=");
  if (token_in(token, "( {"))
    token = token_skip(token);
  else if (token_is(token, "="))
    while (token < limit && !token_in(token, ", ;") && token->to_match >= 0) {
      const Token *close = token_is(token, "<") ? token_match_angle(token) : NULL;
      token = close && token_in(close + 1, "( ::") ? close + 1 : token_skip(token);
    }
  variable->initializer = (Span){value, token};
  return token;
}

static void add_variable(Code *code, const Variable *variable) {
  const Variable *kept = g_memdup2(variable, sizeof *variable);
  index_add(code->variables, kept->token, kept, g_free);
  if (!span_is_empty(kept->scope)) index_add(code->locals, kept->token, kept, NULL);
}

static void read_declaration(Code *code, Span statement, Span scope, int parameter) {
  const Token *name = skip_type(statement.begin), *type_end = name;
  if (!name || name >= statement.end) return;
  while (token_in(type_end - 1, "* & " QUALIFIERS) && type_end - 1 > statement.begin) type_end--;
  for (bool is_first = true; name->kind == TOKEN_NAME; is_first = false) {
    Variable variable = {word_of(name),          name,           {statement.begin, type_end},
                         .statement = statement, .scope = scope, .parameter = parameter};
    const Token *end = read_declarator(&variable, statement.end);
    if (parameter < 0 && !token_in(end, ", ;")) return;
    variable.is_alone = is_first && token_is(end, ";");
    variable.statement.end = parameter < 0 ? statement_at(statement.begin).end : end;
    add_variable(code, &variable);
    if (parameter >= 0 || !token_is(end, ",")) return;
    for (name = end + 1; token_in(name, "* & " QUALIFIERS);) name++;
  }
}

// FOR_EACH(i, n) declares i, if the macro is the head of a loop.
static void read_macro_counter(Code *code, const Token *use) {
  Match match;
  EACH(const Macro, macro, code_macros_named(code, use)) {
    if (!span_match(macro->body, "for ( $type #i = $first ; $test ; $next )", &match)) continue;
    int index = macro_parameter_index(macro, match_get(&match, "i").begin);
    const Token *name = index >= 0 ? call_argument(use, index).begin : NULL;
    if (!name || !token_parent(use)) continue;
    Variable counter = {word_of(name),
                        name,
                        match_get(&match, "type"),
                        .initializer = match_get(&match, "first"),
                        .statement = {use, token_skip(use + 1)},
                        .scope = {use, statement_at(token_skip(use + 1)).end},
                        .parameter = -1,
                        .is_macros = true};
    add_variable(code, &counter);
  }
}

static void read_variables(Code *code, const Source *source, const GArray *functions) {
  EACH_TOKEN(token, source->tokens) {
    if (token->in_directive || token->kind != TOKEN_NAME) continue;
    if (token_is(token + 1, "(")) read_macro_counter(code, token);
    const Token *before = token_previous(token), *open = token_parent(token);
    bool starts_loop = token_is(before, "(") && token_is(before - 1, "for");
    bool is_first = before->kind == TOKEN_END || token_in(before, "; { }");
    if (!starts_loop && !(is_first && (!open || token_is(open, "{")))) continue;
    const Function *function = function_at(functions, token);
    if (function && token < function->body) continue;
    Span scope = starts_loop        ? statement_at(before - 1)
                 : function && open ? (Span){token, token_skip(open)}
                                    : (Span){0};
    read_declaration(code, (Span){token, source->tokens.end}, scope, -1);
  }
}

static void index_source(Code *code, const Source *source) {
  GArray *functions = functions_find(source);
  g_ptr_array_add(code->function_lists, functions);
  for (unsigned i = 0; i < functions->len; i++) {
    const Function *function = &g_array_index(functions, Function, i);
    if (function->body->in_directive) continue;
    g_ptr_array_add(code->functions, (void *)function);
    index_add(code->functions_named, function->name, function, NULL);
    Span parameters[MAX_PARAMETERS], scope = {function->parameters, function_body(function).end};
    unsigned count = token_arguments(function->parameters, parameters, MAX_PARAMETERS);
    for (unsigned k = 0; k < MIN(count, MAX_PARAMETERS); k++)
      read_declaration(code, parameters[k], scope, (int)k);
  }
  for (unsigned i = 0; i < source->macros->len; i++) {
    const Macro *macro = &g_array_index(source->macros, Macro, i);
    index_add(code->macros, macro->name, macro, NULL);
  }
  EACH_TOKEN(token, source->tokens)
  if (token->kind == TOKEN_NAME) index_add(code->mentions, token, token, NULL);
}

// Collects the values of -I or -D, whether or not a space follows the flag.
static GPtrArray *flag_values(const char *const *flags, const char *flag) {
  GPtrArray *values = g_ptr_array_new();
  for (; flags && *flags; flags++)
    if (g_str_has_prefix(*flags, flag) && ((*flags)[2] || flags[1]))
      g_ptr_array_add(values, (void *)((*flags)[2] ? *flags + 2 : flags[1]));
  return values;
}

static void load_header(Code *code, const Source *from, const Token *name,
                        const GPtrArray *folders) {
  g_autofree char *relative = g_strndup(name->text + 1, MAX(name->length, 2) - 2);
  g_autofree char *own_folder = g_path_get_dirname(from->path);
  if (g_str_has_suffix(relative, "waveport/portable.h")) code->dialect = DIALECT_PORT;
  if (g_str_has_prefix(relative, "hip/") && code->dialect == DIALECT_CUDA && !name->branch)
    code->dialect = DIALECT_HIP;
  for (int i = *name->text == '"' ? -1 : 0; i < (int)folders->len; i++) {
    g_autofree char *joined =
        g_build_filename(i < 0 ? own_folder : folders->pdata[i], relative, NULL);
    if (!g_file_test(joined, G_FILE_TEST_IS_REGULAR)) continue;
    const char *path = sample_user_file(joined);
    EACH(const Source, known, code->sources) if (!path || g_str_equal(known->path, path)) return;
    // The compiler reports a header that cannot be read, if it is really needed.
    Source *source = source_read(path, NULL);
    if (source) g_ptr_array_add(code->sources, source);
    return;
  }
}

static Source *source_of_defines(const char *const *flags) {
  g_autoptr(GPtrArray) defines = flag_values(flags, "-D");
  g_autoptr(GString) text = g_string_new("");
  EACH(const char, define, defines) {
    size_t length = strcspn(define, "=");
    g_string_append_printf(text, "#define %.*s %s\n", (int)length, define,
                           define[length] ? define + length + 1 : "1");
  }
  return source_from_text("", text->str, text->len, NULL);
}

static GHashTable *index_new(void) {
  return g_hash_table_new_full(token_hash, token_hash_equal, NULL,
                               (GDestroyNotify)g_ptr_array_unref);
}

static int by_position(const void *a, const void *b) {
  const Token *x = (*(Variable *const *)a)->token, *y = (*(Variable *const *)b)->token;
  return (x > y) - (x < y);
}

static void sort_by_position(G_GNUC_UNUSED void *name, void *variables,
                             G_GNUC_UNUSED void *unused) {
  g_ptr_array_sort(variables, by_position);
}

Code *code_load(const char *path, const char *const *flags, GError **error) {
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  Source *first = source_read(absolute, error);
  if (!first) return NULL;
  Code *code = g_new(Code, 1);
  *code = (Code){g_ptr_array_new_with_free_func((GDestroyNotify)source_free),
                 g_ptr_array_new(),
                 source_kind(path) == SOURCE_HIP ? DIALECT_HIP : DIALECT_CUDA,
                 g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                 index_new(),
                 index_new(),
                 index_new(),
                 index_new(),
                 index_new()};
  g_ptr_array_add(code->sources, first);
  g_autoptr(GPtrArray) folders = flag_values(flags, "-I");
  for (unsigned i = 0; i < code->sources->len; i++) {
    const Source *source = code->sources->pdata[i];
    for (unsigned k = 0; k < source->includes->len && code->sources->len < MAX_SOURCES; k++)
      load_header(code, source, g_array_index(source->includes, const Token *, k), folders);
  }
  Source *defines = source_of_defines(flags);
  if (defines) g_ptr_array_add(code->sources, defines);
  EACH(const Source, source, code->sources) index_source(code, source);
  for (unsigned i = 0; i < code->sources->len; i++)
    read_variables(code, code->sources->pdata[i], code->function_lists->pdata[i]);
  g_hash_table_foreach(code->locals, sort_by_position, NULL);
  return code;
}

void code_free(Code *code) {
  if (!code) return;
  g_hash_table_unref(code->macros);
  g_hash_table_unref(code->mentions);
  g_hash_table_unref(code->locals);
  g_hash_table_unref(code->variables);
  g_hash_table_unref(code->functions_named);
  g_ptr_array_unref(code->functions);
  g_ptr_array_unref(code->function_lists);
  g_ptr_array_unref(code->sources);
  g_free(code);
}

static unsigned source_index(const Code *code, const Token *token) {
  for (unsigned i = 0; i < code->sources->len; i++)
    if (span_holds(((const Source *)code->sources->pdata[i])->tokens, token)) return i;
  return 0;
}

const Source *code_source_of(const Code *code, const Token *token) {
  return code->sources->pdata[source_index(code, token)];
}

Place code_place(const Code *code, const Token *token) {
  Place place = source_place(code_source_of(code, token), token);
  place.file = g_intern_string(place.file);
  return place;
}

Span code_line(const Code *code, Place place) {
  EACH(const Source, source, code->sources)
  if (g_strcmp0(source->path, place.file) == 0)
    return (Span){source_token_at_line(source, place.line),
                  source_token_at_line(source, place.line + 1)};
  return (Span){0};
}

const Function *code_function_at(const Code *code, const Token *token) {
  return token ? function_at(code->function_lists->pdata[source_index(code, token)], token) : NULL;
}

const GPtrArray *code_functions_named(const Code *code, const Token *name) {
  return index_get(code->functions_named, name);
}

const GPtrArray *code_macros_named(const Code *code, const Token *name) {
  return index_get(code->macros, name);
}

const GPtrArray *code_mentions(const Code *code, const Token *name) {
  return index_get(code->mentions, name);
}

// The last declaration before the name whose scope holds it. Many functions have their own `i`, so
// the search starts at the name and ends with its function.
static const Variable *local_variable(const Code *code, const Token *name) {
  const GPtrArray *locals = index_get(code->locals, name);
  unsigned after = 0;
  for (unsigned end = locals->len; after < end;) {
    unsigned middle = (after + end) / 2;
    if (((const Variable *)locals->pdata[middle])->token <= name)
      after = middle + 1;
    else
      end = middle;
  }
  const Function *function = after ? code_function_at(code, name) : NULL;
  while (after--) {
    const Variable *variable = locals->pdata[after];
    if (span_holds(variable->scope, name)) return variable;
    if (function && variable->token < function->first) break;
  }
  return NULL;
}

const Variable *code_variable(const Code *code, const Token *name) {
  if (name->kind != TOKEN_NAME || token_in(name - 1, ". ->")) return NULL;
  const Variable *local = local_variable(code, name);
  if (local) return local;
  EACH(const Variable, variable, index_get(code->variables, name))
  if (span_is_empty(variable->scope)) return variable;
  return NULL;
}

const Variable *code_declared_at(const Code *code, const Token *name) {
  if (name->kind != TOKEN_NAME) return NULL;
  const Variable *local = local_variable(code, name);
  if (local) return local->token == name ? local : NULL;
  EACH(const Variable, variable, index_get(code->variables, name))
  if (variable->token == name) return variable;
  return NULL;
}

const Variable *code_field(const Code *code, const Token *name) {
  const Variable *found = NULL;
  EACH(const Variable, variable, index_get(code->variables, name)) {
    if (!span_is_empty(variable->scope) || !token_parent(variable->token)) continue;
    if (found && !span_equal(found->type, variable->type)) return NULL;
    found = variable;
  }
  return found;
}

const Token *code_only_call(const Code *code, const Function *function) {
  const Token *call = NULL;
  EACH(const Token, token, code_mentions(code, function->name)) {
    const Function *caller = code_function_at(code, token);
    if (!token->in_directive && (!caller || token < caller->body)) continue;
    if (call || token->in_directive || caller == function) return NULL;
    call = token;
  }
  return call && call_parentheses(call) && code_functions_named(code, call)->len == 1 ? call : NULL;
}

const Variable *code_variable_in(const Code *code, Span span, const char *name) {
  EACH_TOKEN(token, span) if (name && token_names(token, name)) return code_variable(code, token);
  return NULL;
}

const Variable *code_parameter(const Code *code, const Function *function, unsigned index) {
  EACH_TOKEN(token, token_inside(function->parameters)) {
    const Variable *variable = code_variable(code, token);
    if (variable && variable->token == token && variable->parameter == (int)index) return variable;
  }
  return NULL;
}

const char *variable_type_text(const Variable *variable) {
  g_autoptr(GString) text = g_string_new("");
  const Token *previous = NULL;
  EACH_TOKEN(token, variable->type) {
    if (token_in(token, ATTRIBUTES)) {
      token = token_skip(token + 1) - 1;
    } else if (!token_in(token, QUALIFIERS " " STORAGE)) {
      if (previous && previous->text + previous->length < token->text) g_string_append_c(text, ' ');
      g_string_append_len(text, token->text, token->length);
      previous = token;
    }
  }
  return g_intern_string(text->str);
}

unsigned function_parameter_count(const Function *function) {
  return token_arguments(function->parameters, NULL, 0);
}

unsigned angle_arguments(const Token *open, Span *arguments, unsigned capacity) {
  const Token *close = token_is(open, "<") ? token_match_angle(open) : NULL, *begin = open + 1;
  unsigned count = 0;
  for (const Token *token = begin; close && token <= close; token = token_skip(token)) {
    if (token_is(token, "<") && token_match_angle(token)) token = token_match_angle(token);
    if (token < close && !token_is(token, ",")) continue;
    if (count < capacity) arguments[count] = (Span){begin, token};
    count++;
    begin = token + 1;
  }
  return count;
}

int function_template_index(const Function *function, const Token *name) {
  Span parameters[MAX_PARAMETERS];
  if (!token_is(function->first, "template")) return -1;
  unsigned count = angle_arguments(function->first + 1, parameters, MAX_PARAMETERS);
  for (unsigned i = 0; i < MIN(count, MAX_PARAMETERS); i++) {
    const Token *equals = span_find(parameters[i], "=");
    if (token_equal((equals ? equals : parameters[i].end) - 1, name)) return (int)i;
  }
  return -1;
}
