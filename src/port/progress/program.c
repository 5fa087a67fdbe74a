// Expands macros into a list of words, writes them out one to a line, and reads that back as a
// source. The expansion is only as exact as finding locks and barriers needs: every #if branch that
// AMD can compile is kept, and # gives an empty string.
#include "port/progress/program.h"

enum { MAX_MACRO_DEPTH = 32, MAX_MACRO_ARGUMENTS = 32 };

typedef struct {
  const Token *token;
  Origin origin;
  bool pasted; // To the word before it.
} Word;

typedef struct {
  GHashTable *macros; // Token to Macro, or to NULL for one that is left alone.
  const Macro *active[MAX_MACRO_DEPTH];
  unsigned depth;
  size_t budget;
} Expander;

static const Token empty_string = {.text = "\"\"", .length = 2, .kind = TOKEN_STRING};

static const Word *word_at(const GArray *words, unsigned i) {
  static const Token end = {.text = ""};
  static const Word nothing = {.token = &end};
  return i < words->len ? &g_array_index(words, Word, i) : &nothing;
}

static GArray *words_new(void) { return g_array_new(false, false, sizeof(Word)); }

static bool is_number_like(const Macro *macro) {
  return !macro->parameters &&
         (macro->body.begin->kind == TOKEN_NUMBER || token_is(macro->body.begin, "("));
}

// Of several definitions the longest is taken, since the others tend to be stubs for the host. A
// number with several definitions stays a name, whose value is unknown.
static void collect_macros(Expander *expander, const PortUnit *unit, const Source *source) {
  for (unsigned i = 0; i < source->macros->len; i++) {
    const Macro *macro = &g_array_index(source->macros, Macro, i), *earlier = NULL;
    if (token_starts_with(macro->name, "WAVEPORT_") || token_starts_with(macro->name, "__") ||
        (source == unit->source && !port_is_live(unit, macro->name)))
      continue;
    if (g_hash_table_lookup_extended(expander->macros, macro->name, NULL, (void **)&earlier)) {
      if (!earlier || is_number_like(macro))
        macro = NULL;
      else if (earlier->body.end - earlier->body.begin >= macro->body.end - macro->body.begin)
        continue;
    }
    g_hash_table_insert(expander->macros, (void *)g_array_index(source->macros, Macro, i).name,
                        (void *)macro);
  }
}

// Finds the arguments of the use at words[at]: argument i lies between bounds[i] and bounds[i + 1].
// Returns how many there are, or 0 if this is no call.
static unsigned find_arguments(const GArray *words, unsigned at, unsigned *bounds) {
  if (!token_is(word_at(words, at + 1)->token, "(")) return 0;
  unsigned count = 0, depth = 0;
  for (unsigned i = at + 1; i < words->len && count <= MAX_MACRO_ARGUMENTS; i++) {
    const Token *token = word_at(words, i)->token;
    depth += token_is(token, "(");
    if (depth == 1 && token_in(token, "( , )")) bounds[count++] = i;
    if (token_is(token, ")") && --depth == 0) return count - 1;
  }
  return 0;
}

static GArray *substitute(const Macro *macro, const GArray *words, const unsigned *bounds,
                          unsigned count, Origin origin) {
  GArray *result = words_new();
  for (const Token *token = macro->body.begin; token < macro->body.end; token++) {
    Word word = {token, origin, token_is(token - 1, "##")};
    int index = macro->parameters ? macro_parameter_index(macro, token) : -1;
    if (token_in(token, "# ##")) continue;
    if (index < 0 || token_is(token - 1, "#")) {
      if (index >= 0) word.token = &empty_string;
      g_array_append_val(result, word);
    } else if ((unsigned)index < count) {
      unsigned end = bounds[token_is(token, "__VA_ARGS__") ? count : index + 1u];
      for (unsigned i = bounds[index] + 1; i < end; i++, word.pasted = false) {
        word.token = word_at(words, i)->token;
        word.pasted &= word.token->kind == TOKEN_NAME || word.token->kind == TOKEN_NUMBER;
        word.pasted &= !token_is(token - 2, ",");
        g_array_append_val(result, word);
      }
    }
  }
  return result;
}

static const Macro *usable_macro(const Expander *expander, const Token *name) {
  if (name->kind != TOKEN_NAME || expander->depth == MAX_MACRO_DEPTH) return NULL;
  const Macro *macro = g_hash_table_lookup(expander->macros, name);
  for (unsigned i = 0; macro && i < expander->depth; i++)
    if (expander->active[i] == macro) return NULL;
  return macro;
}

static void expand(Expander *expander, const GArray *words, GArray *out) {
  for (unsigned i = 0; i < words->len && expander->budget; i++) {
    expander->budget--;
    const Word *word = word_at(words, i);
    const Macro *macro = usable_macro(expander, word->token);
    unsigned bounds[MAX_MACRO_ARGUMENTS + 1];
    unsigned count = macro && macro->parameters ? find_arguments(words, i, bounds) : 0;
    if (!macro || (macro->parameters && !count) || word->pasted || word_at(words, i + 1)->pasted) {
      g_array_append_val(out, *word);
      continue;
    }
    if (count) i = bounds[count];
    Origin origin = word->origin;
    origin.span.end = word_at(words, i)->origin.span.end;
    g_autoptr(GArray) body = substitute(macro, words, bounds, count, origin);
    // A macro with arguments may be used again inside them, which the depth limit bounds.
    expander->active[expander->depth++] =
        count && !span_find_equal(macro->body, macro->name) ? NULL : macro;
    expand(expander, body, out);
    expander->depth--;
  }
}

bool function_may_use_device(const Function *function) {
  if (function->device || function->kernel) return true;
  for (const Token *word = function->first; word < function->name; word++)
    if (word->length > 1 && g_ascii_isupper(word->text[1]) && word[1].kind == TOKEN_NAME &&
        word + 1 < function->name)
      return true;
  return span_find(token_inside(function->body), "__device__");
}

static bool launches_kernel(const Macro *macro) {
  for (const Token *token = macro ? macro->body.begin : NULL; macro && token < macro->body.end;
       token++)
    if (token->kind == TOKEN_LAUNCH_OPEN || token_contains(token, "Launch")) return true;
  return false;
}

// The last token of a host function's body or of a table, if one starts here. Neither matters in
// another file than the unit's, unless it launches a kernel.
static const Token *irrelevant_until(const Expander *expander, const GArray *functions,
                                     const Token *brace) {
  if (!token_is(brace, "{") || !token_match(brace)) return NULL;
  const Function *function = function_at(functions, brace);
  if (!function) return token_is(brace - 1, "=") ? token_match(brace) : NULL;
  if (function->body != brace || function_may_use_device(function)) return NULL;
  for (const Token *token = brace; token < token_match(brace); token++)
    if (token->kind == TOKEN_LAUNCH_OPEN || token_contains(token, "Launch") ||
        launches_kernel(usable_macro(expander, token)))
      return NULL;
  return token_match(brace);
}

// Whether the token is a bracket that has no partner, or shares one with another #if branch.
static bool is_stray_bracket(const Token *token) {
  if (token->kind != TOKEN_PUNCTUATOR || !strchr("()[]{}", *token->text)) return false;
  return !token_match(token) || token_match(token_match(token)) != token;
}

// Whether it is the name or a bracket of a mark that only stands around a type or a value.
static bool belongs_to_mark(const Token *token) {
  const Token *open = token->to_match < 0 ? token_match(token) : token + !token->to_match;
  return token_starts_with(open - 1, "WAVEPORT_") &&
         token_in(open - 1, "WAVEPORT_ALIASED WAVEPORT_CLAMPED WAVEPORT_WRAPS WAVEPORT_LAST_FIRST");
}

static void add_source(Expander *expander, const PortUnit *unit, const Source *source,
                       GArray *out) {
  g_autoptr(GArray) words = words_new();
  g_autoptr(GArray) functions = source == unit->source ? NULL : functions_find(source);
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++) {
    if (token->in_directive || is_stray_bracket(token) || belongs_to_mark(token)) continue;
    if (source == unit->source && !port_is_live(unit, token)) continue;
    if (token_starts_with(token, "WAVEPORT_")) {
      if (token_is(token, "WAVEPORT_TODO") || token_starts_with(token, "WAVEPORT_RAW"))
        token = token_skip(token + 1) - 1;
      if (token_in(token, ") WAVEPORT_ONE_LANE_AT_A_TIME WAVEPORT_ALL_LANES WAVEPORT_KERNEL_START "
                          "WAVEPORT_IN_STEP WAVEPORT_OWN WAVEPORT_RETURN "
                          "WAVEPORT_SPREAD WAVEPORT_SPREAD_FAR"))
        continue;
    }
    Word word = {token, {source, {token, token + 1}, token}, false};
    g_array_append_val(words, word);
    const Token *close = functions ? irrelevant_until(expander, functions, token) : NULL;
    if (close) token = close - 1;
  }
  expand(expander, words, out);
}

static void append_token(GString *text, const Token *token) {
  size_t start = text->len;
  g_string_append_len(text, token->text, token->length);
  for (char *c = text->str + start; token->kind != TOKEN_NAME && *c; c++)
    if (*c == '\n' || *c == '\r') *c = ' ';
}

// Writes the phrase at words[i] as one name if it is one, and returns how many words it took.
static unsigned write_phrase(GString *text, const GArray *words, unsigned i) {
  const Token *first = word_at(words, i)->token, *member = word_at(words, i + 2)->token;
  if (first->kind == TOKEN_NAME && token_is(word_at(words, i + 1)->token, ".")) {
    const Token *axis = word_at(words, i + 6)->token;
    if (token_in(first, "threadIdx blockIdx blockDim gridDim")) {
      g_string_append_printf(text, "%.*s_%c", (int)first->length, first->text, *member->text);
      return 3;
    }
    if (token_is(member, "thread_index") && token_in(axis, "x y z")) {
      g_string_append_printf(text, "threadIdx_%c", *axis->text);
      return 7;
    }
    if (token_in(member, "thread_rank meta_group_rank") &&
        token_is(word_at(words, i + 4)->token, ")")) {
      g_string_append_printf(text, "%.*s_of_%.*s", (int)member->length, member->text,
                             (int)first->length, first->text);
      return 5;
    }
  }
  if (token_is(member, ")") && token_is(word_at(words, i + 1)->token, "(") &&
      !token_is(word_at(words, i + 3)->token, "{") && token_names_lane(first)) {
    g_string_append(text, "threadIdx_lane");
    return 3;
  }
  append_token(text, first);
  return 1;
}

static Source *write_words(const GArray *words, GArray *origins) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (unsigned i = 0; i < words->len;) {
    Origin origin = word_at(words, i)->origin;
    origin.spelling = word_at(words, i)->token;
    i += write_phrase(text, words, i);
    for (; word_at(words, i)->pasted; i++) append_token(text, word_at(words, i)->token);
    origin.span.end = word_at(words, i - 1)->origin.span.end;
    g_array_append_val(origins, origin);
    g_string_append(text, " \n");
  }
  return source_from_text("", text->str, text->len, NULL);
}

static void index_functions(Program *program) {
  program->functions = functions_find(program->source);
  for (unsigned i = 0; i < program->functions->len; i++) {
    Function *function = &g_array_index(program->functions, Function, i);
    GPtrArray *named = g_hash_table_lookup(program->by_name, function->name);
    if (!named)
      g_hash_table_insert(program->by_name, (void *)function->name, named = g_ptr_array_new());
    g_ptr_array_add(named, function);
  }
}

// Collects what `volatile T a, *b` or `atomic<T> c` declares outside the bodies of functions.
static void index_volatile_names(Program *program) {
  for (const Token *token = program->source->tokens.begin; token < program->source->tokens.end;
       token++) {
    if (token->kind != TOKEN_NAME || !token_in(token, "volatile atomic atomic_flag")) continue;
    const Function *function = function_at(program->functions, token);
    if (function && token > function->body) continue;
    for (const Token *name = token + 1; name->kind != TOKEN_END && !token_in(name, "; ) { (");
         name = token_skip(name)) {
      if (token_is(name, "<") && token_match_angle(name)) name = token_match_angle(name);
      if (name->kind != TOKEN_NAME || !token_in(name + 1, ", ; [ = ) {")) continue;
      g_hash_table_add(program->volatile_names, (void *)name);
      if (token_parent(token) && !token_is(token_parent(token), "{")) break;
    }
  }
}

Program *program_new(PortUnit *unit, const GPtrArray *others) {
  g_autoptr(GHashTable) macros = g_hash_table_new(token_hash, token_hash_equal);
  g_autoptr(GArray) words = words_new();
  Expander expander = {.macros = macros, .budget = PROGRAM_MAX_TOKENS};
  for (unsigned i = 0; i <= others->len; i++)
    collect_macros(&expander, unit, i < others->len ? others->pdata[i] : unit->source);
  for (unsigned i = 0; i <= others->len; i++)
    add_source(&expander, unit, i < others->len ? others->pdata[i] : unit->source, words);

  g_autoptr(GArray) origins = g_array_new(false, false, sizeof(Origin));
  Source *source = expander.budget ? write_words(words, origins) : NULL;
  if (!source) return NULL;
  Program *program = g_new(Program, 1);
  *program = (Program){
      .unit = unit,
      .source = source,
      .origins = g_steal_pointer(&origins),
      .by_name = g_hash_table_new_full(token_hash, token_hash_equal, NULL,
                                       (GDestroyNotify)g_ptr_array_unref),
      .bodies = g_hash_table_new(NULL, NULL),
      .never_spin = g_hash_table_new(NULL, NULL),
      .spelled = g_hash_table_new(NULL, NULL),
      .reported = g_hash_table_new(NULL, NULL),
      .volatile_names = g_hash_table_new(token_hash, token_hash_equal),
      .memory = g_ptr_array_new_with_free_func(g_free),
  };
  index_functions(program);
  index_volatile_names(program);
  return program;
}

void program_free(Program *program) {
  g_ptr_array_unref(program->memory);
  g_hash_table_unref(program->reported);
  g_hash_table_unref(program->spelled);
  g_hash_table_unref(program->never_spin);
  g_hash_table_unref(program->volatile_names);
  g_hash_table_unref(program->bodies);
  g_hash_table_unref(program->by_name);
  g_array_unref(program->origins);
  g_array_unref(program->functions);
  source_free(program->source);
  g_free(program);
}

void *program_allocate(Program *program, size_t size) {
  void *memory = g_malloc0(size);
  g_ptr_array_add(program->memory, memory);
  return memory;
}

const Statement *statement_body(Program *program, const Function *function) {
  const Statement *body = g_hash_table_lookup(program->bodies, function);
  if (!body) {
    body = statement_read(function->body, program->memory);
    g_hash_table_insert(program->bodies, (void *)function, (void *)body);
  }
  return body;
}

const Origin *program_origin(const Program *program, const Token *token) {
  static const Origin none;
  bool known = token->kind != TOKEN_END && token->line - 1 < program->origins->len;
  return known ? &g_array_index(program->origins, Origin, token->line - 1) : &none;
}

const Token *program_own_token(const Program *program, const Token *token) {
  const Origin *origin = program_origin(program, token);
  return origin->source == program->unit->source ? origin->span.begin : NULL;
}

const Token *program_own_spelling(Program *program, const Token *token) {
  const Token *spelling = program_origin(program, token)->spelling;
  bool own = span_holds(program->unit->source->tokens, spelling);
  return own && g_hash_table_add(program->spelled, (void *)spelling) ? spelling : NULL;
}

Span program_own_span(const Program *program, Span span) {
  const Token *first = program_own_token(program, span.begin);
  const Token *last = program_own_token(program, span.end - 1);
  if (!first || !last || first->branch != last->branch ||
      first == program_own_token(program, span.begin - 1) ||
      last == program_own_token(program, span.end))
    return (Span){0};
  return (Span){first, program_origin(program, span.end - 1)->span.end};
}

const Token *program_report_at(Program *program, const Token *token) {
  const Token *own = program_own_token(program, token);
  return own && g_hash_table_add(program->reported, (void *)own) ? own : NULL;
}

const GPtrArray *program_functions_named(const Program *program, const Token *name) {
  return name->kind == TOKEN_NAME ? g_hash_table_lookup(program->by_name, name) : NULL;
}

const Token *span_find_in(Span span, const char *words) {
  for (const Token *token = span.begin; token < span.end; token++)
    if (token_in(token, words)) return token;
  return NULL;
}

bool token_names_lane(const Token *name) {
  return token_in(
      name, "lane laneid laneId laneID lane_id laneIdx lane_idx get_lane_id getLaneId LaneId");
}

bool token_contains(const Token *token, const char *part) {
  return memmem(token->text, token->length, part, strlen(part));
}
