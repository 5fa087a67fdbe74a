// Names that macros form with ##, as in `cuda##call`. The macro stays as it is, and names.h maps
// each name in the table that its uses form.
#include "port/passes.h"

enum { MAX_ARGUMENTS = 64 };

// Joins a chain `a ## b ## c` with one call's arguments. What is not known becomes `*`.
static char *form_name(const Macro *macro, Span chain, const Source *user, const Token *call) {
  Span arguments[MAX_ARGUMENTS];
  int count = call ? MIN(token_arguments(call, arguments, MAX_ARGUMENTS), MAX_ARGUMENTS) : 0;
  const Macro *outer = call ? source_macro_at(user, call) : NULL;
  GString *name = g_string_new(NULL);
  for (const Token *piece = chain.begin; piece < chain.end; piece += 2) {
    int index = macro_parameter_index(macro, piece);
    const Token *text = piece;
    if (index >= 0 && index < count) {
      if (arguments[index].begin == arguments[index].end) continue;
      text = piece == chain.begin ? arguments[index].end - 1 : arguments[index].begin;
    }
    if (index >= count || (index >= 0 && outer && macro_parameter_index(outer, text) >= 0))
      g_string_append_c(name, '*');
    else
      g_string_append_len(name, text->text, text->length);
  }
  return g_string_free(name, false);
}

static void use_name(PortUnit *unit, const Token *at, const char *name, GHashTable *done) {
  if (!g_hash_table_add(done, g_strdup(name))) return;
  size_t fixed = strcspn(name, "*");
  if (!name[fixed]) {
    Token formed = token_of(name);
    const NameRow *row = table_name(&formed);
    if (row && row->kind != NAME_GUARD) names_use_pasted(unit, at, row);
    return;
  }
  // A short fixed part, such as `c##x`, says nothing about CUDA.
  g_autoptr(GPatternSpec) pattern = g_pattern_spec_new(name);
  for (unsigned i = 0; fixed >= strlen("cuda") && i < table_name_count(); i++) {
    const NameRow *row = table_name_at(i);
    if (row->kind <= NAME_WRAP && g_pattern_spec_match_string(pattern, row->cuda.text) &&
        table_name(&row->cuda) == row)
      names_use_pasted(unit, at, row);
  }
}

// Whether the chain could form a name in the table, which spares reading other files for the rest.
static bool starts_like_api(const Token *first) {
  static const char *const prefixes[] = {"cu", "CU",    "nccl",   "nvrtc", "nvtx",
                                         "__", "make_", "atomic", "tex",   "surf"};
  for (unsigned i = 0; i < G_N_ELEMENTS(prefixes); i++)
    if (token_starts_with(first, prefixes[i])) return true;
  return false;
}

static void follow_chain(PortUnit *unit, const Macro *macro, Span chain) {
  g_autoptr(GHashTable) done = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  bool literal_start = macro_parameter_index(macro, chain.begin) < 0;
  if (literal_start && !starts_like_api(chain.begin)) return;
  const GPtrArray *users = literal_start ? port_includers(unit) : NULL;
  for (unsigned i = 0; i <= (users ? users->len : 0); i++) {
    const Source *user = i ? users->pdata[i - 1] : unit->source;
    for (const Token *token = user->tokens.begin; token < user->tokens.end; token++) {
      if (!token_equal(token, macro->name) || token == macro->name || !token_is(token + 1, "("))
        continue;
      g_autofree char *name = form_name(macro, chain, user, token + 1);
      use_name(unit, i ? chain.begin : token, name, done);
    }
  }
  if (g_hash_table_size(done)) return;
  g_autofree char *any = form_name(macro, chain, NULL, NULL);
  use_name(unit, chain.begin, any, done);
}

void pass_pasting(PortUnit *unit) {
  for (unsigned i = 0; i < unit->source->macros->len; i++) {
    const Macro *macro = &g_array_index(unit->source->macros, Macro, i);
    for (const Token *token = macro->body.begin; token < macro->body.end; token++) {
      Span chain = {token, token + 1};
      while (chain.end + 1 < macro->body.end && token_is(chain.end, "##")) chain.end += 2;
      if (chain.end > token + 1 && token->kind == TOKEN_NAME) follow_chain(unit, macro, chain);
      token = chain.end - 1;
    }
  }
}
