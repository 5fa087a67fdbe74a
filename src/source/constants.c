// The named integer constants of a set of files. Each is evaluated once, when first asked for.
#include "source/evaluate.h"

typedef struct {
  GArray *definitions; // Span
  bool evaluated;
  Constant value;
} Entry;

struct Constants {
  GHashTable *entries; // Token to Entry
};

static void entry_free(void *entry) {
  g_array_unref(((Entry *)entry)->definitions);
  g_free(entry);
}

Constants *constants_new(void) {
  Constants *constants = g_new(Constants, 1);
  constants->entries = g_hash_table_new_full(token_hash, token_hash_equal, NULL, entry_free);
  return constants;
}

void constants_free(Constants *constants) {
  g_hash_table_unref(constants->entries);
  g_free(constants);
}

static void define(Constants *constants, const Token *name, Span value) {
  Entry *entry = g_hash_table_lookup(constants->entries, name);
  if (!entry) {
    entry = g_new0(Entry, 1);
    entry->definitions = g_array_new(false, false, sizeof(Span));
    g_hash_table_insert(constants->entries, (void *)name, entry);
  }
  entry->evaluated = false;
  g_array_append_val(entry->definitions, value);
}

// Reads `NAME = VALUE, ...` up to the end of the declaration, and returns that end.
static const Token *define_declarators(Constants *constants, const Token *token) {
  for (; token->kind != TOKEN_END && !token_in(token, "; ) } { ("); token = token_skip(token)) {
    if (token->kind != TOKEN_NAME || !token_is(token + 1, "=")) continue;
    Span value = {token + 2, token + 2};
    while (value.end->kind != TOKEN_END && value.end->to_match >= 0 && !token_in(value.end, ", ;"))
      value.end = token_skip(value.end);
    define(constants, token, value);
    token = value.end;
    if (!token_is(token, ",")) break;
  }
  return token;
}

static bool names_warp_size(const Token *name) {
  g_autofree char *text = token_text(name);
  return g_regex_match_simple("^ws$|(warp|wave|wavefront|lane)_?(size|width|count|sz)(_|$)|"
                              "(lanes|threads)_?per_?wa",
                              text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool names_amd(Span directive) {
  static const char *const words[] = {"hip", "rocm", "amd", "gfx", "cdna"};
  g_autofree char *text = span_text(directive);
  for (unsigned i = 0; i < G_N_ELEMENTS(words); i++)
    if (strcasestr(text, words[i])) return true;
  return false;
}

const Token *constant_for_wave_size(const Source *source, const Token *number) {
  if (!number->branch || !token_in(number, "64 64u 64U")) return NULL;
  bool in_brackets = token_is(number - 1, "(") && token_is(number + 1, ")");
  const Token *name = number - 1 - in_brackets, *after = number + 1 + in_brackets;
  if (token_is(name, "=") && token_in(after, "; ,"))
    name--;
  else if (!token_is(name - 1, "define") || token_directive(after) == token_directive(number))
    return NULL;
  return source_branch_tests(source, number->branch, names_amd) && names_warp_size(name) ? name
                                                                                         : NULL;
}

void constants_add(Constants *constants, const Source *source) {
  for (unsigned i = 0; i < source->macros->len; i++) {
    const Macro *macro = &g_array_index(source->macros, Macro, i);
    const Token *number = macro->body.begin + token_is(macro->body.begin, "(");
    if (!macro->parameters && !constant_for_wave_size(source, number))
      define(constants, macro->name, macro->body);
  }
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++) {
    if (token->kind != TOKEN_NAME || token->in_directive) continue;
    const Token *parent = token_parent(token);
    if (token_in(token, "const constexpr") && (!parent || token_is(parent, "{"))) {
      token = define_declarators(constants, token);
    } else if (token_is(token, "enum")) {
      while (token->kind != TOKEN_END && !token_in(token, "{ ; ( )")) token++;
      if (token_is(token, "{")) token = define_declarators(constants, token + 1);
    }
  }
}

const GArray *constants_definitions(const Constants *constants, const Token *name) {
  const Entry *entry = g_hash_table_lookup(constants->entries, name);
  return entry ? entry->definitions : NULL;
}

static Constant resolve(Evaluator *evaluator, const Token *name, bool defined) {
  Constants *constants = evaluator->context;
  Entry *entry = g_hash_table_lookup(constants->entries, name);
  if (!entry || defined) return (Constant){0};
  if (entry->evaluated) return entry->value;
  entry->evaluated = true; // A definition that uses itself finds it unknown.
  entry->value = (Constant){0};
  Constant agreed = {0};
  for (unsigned i = 0; i < entry->definitions->len; i++) {
    Constant value = evaluate(evaluator, g_array_index(entry->definitions, Span, i));
    if (!value.known || (i && value.number != agreed.number)) return entry->value;
    agreed = value;
  }
  return entry->value = agreed;
}

Constant constants_evaluate(Constants *constants, Span expression) {
  return evaluate(&(Evaluator){.resolve = resolve, .context = constants}, expression);
}
