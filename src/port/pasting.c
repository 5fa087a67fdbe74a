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
    if (row && row->kind != NAME_GUARD) names_use_pasted(unit, at, row, true);
    return;
  }
  // A short fixed part, such as `c##x`, says nothing about CUDA.
  g_autoptr(GPatternSpec) pattern = g_pattern_spec_new(name);
  for (unsigned i = 0; fixed >= strlen("cuda") && i < table_name_count(); i++) {
    const NameRow *row = table_name_at(i);
    if (row->kind <= NAME_WRAP && g_pattern_spec_match_string(pattern, row->cuda.text) &&
        table_name(&row->cuda) == row)
      names_use_pasted(unit, at, row, false);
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

// The name of each call in a source to one of the unit's macros that paste.
static GPtrArray *find_calls(const Source *user, GHashTable *pasting_macros) {
  GPtrArray *calls = g_ptr_array_new();
  for (const Token *token = user->tokens.begin; token < user->tokens.end; token++)
    if (token->kind == TOKEN_NAME && token_is(token + 1, "(") && !token_is(token - 1, "define") &&
        g_hash_table_contains(pasting_macros, token))
      g_ptr_array_add(calls, (void *)token);
  return calls;
}

typedef struct {
  const Macro *macro;
  Span pieces;
  bool called;
} Chain;

static void move_finding(Finding *finding, const Source *user, const Token *call) {
  finding->place = source_place(user, call);
  finding->place.file = g_intern_string(finding->place.file);
  g_free(finding->excerpt);
  finding->excerpt = source_excerpt(user, call);
}

static void follow_calls(PortUnit *unit, const Source *user, GHashTable *chains, GHashTable *done) {
  g_autoptr(GPtrArray) calls = find_calls(user, chains);
  for (unsigned i = 0; i < calls->len; i++) {
    const Token *call = calls->pdata[i];
    GArray *list = g_hash_table_lookup(chains, call);
    for (unsigned k = 0; k < list->len; k++) {
      Chain *chain = &g_array_index(list, Chain, k);
      g_autofree char *name = form_name(chain->macro, chain->pieces, user, call + 1);
      const GPtrArray *findings = unit->state->file->report->findings;
      unsigned known = findings->len;
      use_name(unit, user == unit->source ? call : chain->pieces.begin, name, done);
      for (; user != unit->source && known < findings->len; known++)
        move_finding(findings->pdata[known], user, call);
      chain->called = true;
    }
  }
}

// Files the macro's chains under its name. Returns whether one of them starts like an API name.
static bool collect_chains(const Macro *macro, GHashTable *chains) {
  bool literal_api = false;
  for (const Token *token = macro->body.begin; token < macro->body.end; token++) {
    Chain chain = {macro, {token, token + 1}, false};
    while (chain.pieces.end + 1 < macro->body.end && token_is(chain.pieces.end, "##"))
      chain.pieces.end += 2;
    if (chain.pieces.end > token + 1 && token->kind == TOKEN_NAME &&
        (starts_like_api(token) || macro_parameter_index(macro, token) >= 0)) {
      literal_api |= starts_like_api(token);
      if (!g_hash_table_contains(chains, macro->name))
        g_hash_table_insert(chains, (void *)macro->name, g_array_new(false, false, sizeof(Chain)));
      g_array_append_val(g_hash_table_lookup(chains, macro->name), chain);
    }
    token = chain.pieces.end - 1;
  }
  return literal_api;
}

void pass_pasting(PortUnit *unit) {
  g_autoptr(GHashTable) chains =
      g_hash_table_new_full(token_hash, token_hash_equal, NULL, (GDestroyNotify)g_array_unref);
  const GArray *macros = unit->source->macros;
  bool literal_api = false;
  for (unsigned i = 0; i < macros->len; i++)
    literal_api |= collect_chains(&g_array_index(macros, Macro, i), chains);
  if (!g_hash_table_size(chains)) return;

  g_autoptr(GHashTable) done = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  follow_calls(unit, unit->source, chains, done);
  if (!literal_api) return;
  g_autoptr(GPtrArray) users = tree_companions(unit->state->file);
  for (unsigned i = 0; i < users->len; i++) {
    g_autoptr(Source) user = tree_read(users->pdata[i], NULL);
    if (user) follow_calls(unit, user, chains, done);
  }

  // A macro that nothing in the tree calls could form any name that fits.
  for (unsigned i = 0; i < macros->len; i++) {
    GArray *list = g_hash_table_lookup(chains, g_array_index(macros, Macro, i).name);
    for (unsigned k = 0; list && k < list->len; k++) {
      const Chain *chain = &g_array_index(list, Chain, k);
      g_autofree char *any = form_name(chain->macro, chain->pieces, NULL, NULL);
      if (!chain->called) use_name(unit, chain->pieces.begin, any, done);
    }
  }
}
