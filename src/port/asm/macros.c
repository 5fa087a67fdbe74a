// One expansion is deterministic: wherever there are several definitions or uses, it follows a list
// of choices. Advancing that list like an odometer visits every combination.
#include "port/asm/macros.h"

// Past these, the text counts as unknown.
enum { MAX_DEPTH = 32, MAX_EXPANSIONS = 20000, MAX_WORDS = 1 << 22 };

// The ( that follows a macro's name.
typedef struct {
  const Source *source;
  const Token *open;
} Use;

typedef struct {
  const void *among; // The array that is chosen from.
  unsigned taken, count;
} Choice;

struct AsmMacros {
  PortUnit *unit;
  GPtrArray *sources;
  GHashTable *definitions; // A name to an array of Macro.
  GHashTable *uses;        // A Macro to an array of Use.
  GStringChunk *texts;
};

typedef struct {
  AsmMacros *macros;
  GArray *choices;
  const Macro *active[MAX_DEPTH];
  unsigned depth, words;
  bool met_unused, is_too_large;
} Expansion;

AsmMacros *asm_macros_new(PortUnit *unit) {
  AsmMacros *macros = g_new0(AsmMacros, 1);
  macros->unit = unit;
  return macros;
}

void asm_macros_free(AsmMacros *macros) {
  if (macros->sources) {
    g_ptr_array_unref(macros->sources);
    g_hash_table_unref(macros->definitions);
    g_hash_table_unref(macros->uses);
    g_string_chunk_free(macros->texts);
  }
  g_free(macros);
}

static void add_source(void *data, void *user) {
  const Source *source = data;
  AsmMacros *macros = user;
  g_ptr_array_add(macros->sources, data);
  for (unsigned i = 0; i < source->macros->len; i++) {
    Macro *macro = &g_array_index(source->macros, Macro, i);
    GPtrArray *list = g_hash_table_lookup(macros->definitions, macro->name);
    if (!list)
      g_hash_table_insert(macros->definitions, (void *)macro->name, list = g_ptr_array_new());
    g_ptr_array_add(list, macro);
  }
}

static void load(AsmMacros *macros) {
  if (macros->sources) return;
  macros->sources = g_ptr_array_new();
  macros->definitions =
      g_hash_table_new_full(token_hash, token_hash_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
  macros->uses = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  macros->texts = g_string_chunk_new(1024);
  add_source((void *)macros->unit->source, macros);
  g_ptr_array_foreach((GPtrArray *)port_included(macros->unit), add_source, macros);
  g_ptr_array_foreach((GPtrArray *)port_includers(macros->unit), add_source, macros);
}

const GPtrArray *asm_macros_find(AsmMacros *macros, const Token *name) {
  load(macros);
  return name->kind == TOKEN_NAME ? g_hash_table_lookup(macros->definitions, name) : NULL;
}

// Uses

static const Source *source_of(const AsmMacros *macros, const Token *token) {
  for (unsigned i = 0;; i++) {
    const Source *source = macros->sources->pdata[i];
    if ((uintptr_t)token - (uintptr_t)source->tokens.begin <
        (uintptr_t)source->tokens.end - (uintptr_t)source->tokens.begin)
      return source;
  }
}

// In LIST(NAME), the uses of NAME are the calls of LIST's parameter.
static void add_indirect_uses(AsmMacros *macros, const Token *name, GArray *uses) {
  const Token *open = token_parent(name);
  const GPtrArray *lists = open && token_is(open, "(") ? asm_macros_find(macros, open - 1) : NULL;
  int position = 0;
  for (const Token *token = open; lists && token < name;
       token = token == open ? open + 1 : token_skip(token))
    position += token_is(token, ",");
  for (unsigned i = 0; lists && i < lists->len; i++) {
    const Macro *list = lists->pdata[i];
    for (const Token *token = list->body.begin; token + 1 < list->body.end; token++)
      if (token_is(token + 1, "(") && macro_parameter_index(list, token) == position)
        g_array_append_val(uses, ((Use){source_of(macros, token), token + 1}));
  }
}

static const GArray *uses_of(AsmMacros *macros, const Macro *macro) {
  GArray *uses = g_hash_table_lookup(macros->uses, macro);
  if (uses) return uses;
  uses = g_array_new(false, false, sizeof(Use));
  g_hash_table_insert(macros->uses, (void *)macro, uses);
  for (unsigned i = 0; i < macros->sources->len; i++) {
    const Source *source = macros->sources->pdata[i];
    for (const Token *token = source->tokens.begin; token < source->tokens.end; token++) {
      if (!token_equal(token, macro->name) || token_directive(token) == token - 2 ||
          (source == macros->unit->source && !port_is_live(macros->unit, token)))
        continue;
      if (token_is(token + 1, "("))
        g_array_append_val(uses, ((Use){source, token + 1}));
      else
        add_indirect_uses(macros, token, uses);
    }
  }
  return uses;
}

// Choices

static unsigned choose(Expansion *run, const void *among, unsigned count) {
  for (unsigned i = 0; i < run->choices->len; i++)
    if (g_array_index(run->choices, Choice, i).among == among)
      return g_array_index(run->choices, Choice, i).taken;
  g_array_append_val(run->choices, ((Choice){among, 0, count}));
  return 0;
}

static bool advance(GArray *choices) {
  for (; choices->len > 0; g_array_set_size(choices, choices->len - 1)) {
    Choice *last = &g_array_index(choices, Choice, choices->len - 1);
    if (++last->taken < last->count) return true;
  }
  return false;
}

// Substitution

static void append(Expansion *run, GArray *out, AsmWords words) {
  run->words += words.end - words.begin;
  run->is_too_large |= run->words > MAX_WORDS;
  if (!run->is_too_large) g_array_append_vals(out, words.begin, words.end - words.begin);
}

static AsmWord make_word(Expansion *run, TokenKind kind, const char *text) {
  return (AsmWord){.token = {.text = g_string_chunk_insert_const(run->macros->texts, text),
                             .length = strlen(text),
                             .kind = kind}};
}

static AsmWord stringify(Expansion *run, AsmWords words) {
  g_autofree char *text = asm_words_text(words);
  g_autofree char *escaped = g_strescape(text, NULL);
  g_autofree char *literal = g_strdup_printf("\"%s\"", escaped);
  return make_word(run, TOKEN_STRING, literal);
}

// Joins the word at `index` to the one before it.
static void paste(Expansion *run, GArray *words, unsigned index) {
  AsmWord *left = &g_array_index(words, AsmWord, index - 1);
  bool is_spaced = left->is_spaced;
  left[1].is_spaced = false;
  g_autofree char *text = asm_words_text((AsmWords){left, left + 2});
  *left = make_word(run, left->token.kind, text);
  left->is_spaced = is_spaced;
  g_array_remove_index(words, index);
}

// The argument for parameter `index`, out of all that is between a call's parentheses.
static AsmWords argument(const Macro *macro, AsmWords all, int index) {
  const Token *last = token_inside(macro->parameters).end - 1;
  Span unused[1];
  bool takes_rest =
      token_is(last, "...") && index + 1 == (int)token_arguments(macro->parameters, unused, 1);
  for (const AsmWord *word = all.begin; word < all.end; word = asm_word_skip(word, all.end)) {
    if (!token_is(&word->token, ",")) continue;
    if (index == 0) return (AsmWords){all.begin, takes_rest ? all.end : word};
    all.begin = word + 1;
    index--;
  }
  return (AsmWords){index == 0 ? all.begin : all.end, all.end};
}

static int parameter_index(const Macro *macro, const AsmWord *word) {
  return macro->parameters ? macro_parameter_index(macro, &word->token) : -1;
}

static void expand(Expansion *run, AsmWords words, GArray *out);

// Replaces the parameters in part of a macro's body. With no choices to follow, the arguments are
// not expanded.
static void substitute(Expansion *run, const Macro *macro, AsmWords body, AsmWords arguments,
                       GArray *out) {
  bool left_exists = false;
  for (const AsmWord *word = body.begin; word < body.end; word++) {
    bool is_pasted = token_is(&word->token, "##") && word + 1 < body.end;
    word += is_pasted;
    bool is_spaced = word->is_spaced;
    bool is_quoted = token_is(&word->token, "#") && word + 1 < body.end;
    word += is_quoted;
    unsigned first = out->len;
    int index = parameter_index(macro, word);
    AsmWords value = index < 0 ? (AsmWords){word, word + 1} : argument(macro, arguments, index);
    bool is_raw = is_pasted || (word + 1 < body.end && token_is(&word[1].token, "##"));
    if (is_quoted) {
      AsmWord literal = stringify(run, value);
      g_array_append_val(out, literal);
    } else if (index < 0 || is_raw || !run->choices) {
      append(run, out, value);
    } else {
      expand(run, value, out);
    }
    bool exists = out->len > first;
    if (exists) g_array_index(out, AsmWord, first).is_spaced = is_spaced;
    if (exists && is_pasted && left_exists) paste(run, out, first);
    left_exists = exists || (is_pasted && left_exists);
  }
}

static GArray *words_in(Span span) {
  GArray *words = asm_words_new();
  for (const Token *token = span.begin; token < span.end; token++) asm_words_add(words, token);
  return words;
}

// Appends the replacement of the use of `macro` that starts `words`, and returns where the use
// ends, or NULL if it is not one.
static const AsmWord *replace(Expansion *run, const Macro *macro, AsmWords words, GArray *out) {
  const AsmWord *end = words.begin + 1;
  AsmWords arguments = {end, end};
  if (macro->parameters) {
    if (end + 1 >= words.end || !token_is(&end->token, "(")) return NULL;
    end = asm_word_skip(end, words.end);
    arguments = (AsmWords){words.begin + 2, end - 1};
  }
  g_autoptr(GArray) body = words_in(macro->body);
  substitute(run, macro, asm_words_of(body), arguments, out);
  return end;
}

static bool is_active(const Expansion *run, const Macro *macro) {
  for (unsigned i = 0; i < run->depth; i++)
    if (run->active[i] == macro) return true;
  return false;
}

// `macro` is the one whose name must not expand again meanwhile, or NULL.
static bool descend(Expansion *run, const Macro *macro) {
  run->is_too_large |= run->depth == MAX_DEPTH;
  if (!run->is_too_large) run->active[run->depth++] = macro;
  return !run->is_too_large;
}

static void expand(Expansion *run, AsmWords words, GArray *out) {
  if (!descend(run, NULL)) return;
  while (words.begin < words.end && !run->is_too_large) {
    const GPtrArray *found = asm_macros_find(run->macros, &words.begin->token);
    const Macro *macro = found ? found->pdata[choose(run, found, found->len)] : NULL;
    g_autoptr(GArray) replacement = macro && !is_active(run, macro) ? asm_words_new() : NULL;
    const AsmWord *end = replacement ? replace(run, macro, words, replacement) : NULL;
    unsigned first = out->len;
    if (end) {
      run->active[run->depth - 1] = macro;
      expand(run, asm_words_of(replacement), out);
      run->active[run->depth - 1] = NULL;
    } else {
      append(run, out, (AsmWords){words.begin, words.begin + 1});
    }
    if (out->len > first) g_array_index(out, AsmWord, first).is_spaced = words.begin->is_spaced;
    words.begin = end ? end : words.begin + 1;
  }
  run->depth--;
}

static bool mentions_parameter(const Macro *macro, AsmWords words) {
  for (const AsmWord *word = words.begin; word < words.end; word++)
    if (parameter_index(macro, word) >= 0) return true;
  return false;
}

// Gives the parameters among `words`, which are part of `macro`, their values at one of its uses.
static void instantiate(Expansion *run, const Macro *macro, AsmWords words, GArray *out) {
  const GArray *uses =
      macro && mentions_parameter(macro, words) ? uses_of(run->macros, macro) : NULL;
  run->met_unused |= uses && uses->len == 0;
  if (!uses || uses->len == 0 || !descend(run, NULL)) {
    append(run, out, words);
    return;
  }
  Use use = g_array_index(uses, Use, choose(run, uses, uses->len));
  g_autoptr(GArray) written = words_in(token_inside(use.open));
  g_autoptr(GArray) arguments = asm_words_new();
  instantiate(run, source_macro_at(use.source, use.open), asm_words_of(written), arguments);
  substitute(run, macro, words, asm_words_of(arguments), out);
  run->depth--;
}

bool asm_macros_replace(AsmMacros *macros, AsmWords call, GArray *out) {
  const GPtrArray *found = asm_macros_find(macros, &call.begin->token);
  Expansion run = {.macros = macros};
  return found && found->len == 1 && replace(&run, found->pdata[0], call, out) == call.end;
}

GPtrArray *asm_macros_values(AsmMacros *macros, AsmWords words, const Token *place,
                             bool *is_complete) {
  load(macros);
  GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GArray) choices = g_array_new(false, false, sizeof(Choice));
  Expansion run = {.macros = macros, .choices = choices};
  unsigned count = 0;
  *is_complete = true;
  do {
    g_autoptr(GArray) instance = asm_words_new();
    g_autoptr(GArray) expanded = asm_words_new();
    run.met_unused = false;
    instantiate(&run, source_macro_at(macros->unit->source, place), words, instance);
    expand(&run, asm_words_of(instance), expanded);
    run.is_too_large |= ++count > MAX_EXPANSIONS;
    g_autofree char *value = run.is_too_large ? NULL : asm_words_value(asm_words_of(expanded));
    *is_complete &= value || (run.met_unused && !run.is_too_large);
    if (value && !run.met_unused && !g_hash_table_contains(seen, value)) {
      g_hash_table_add(seen, value);
      g_ptr_array_add(values, g_steal_pointer(&value));
    }
  } while (!run.is_too_large && advance(choices));
  return values;
}
