// A macro that is undefined or under #ifndef is set by its own name. Any other definition (a plain
// #define, a constexpr, or `int threads = 256`) has its value replaced by the macro TUNED_NAME.
#include "tune/knobs.h"

static const char integer_types[] = "int unsigned uint size_t long short auto uint32_t int32_t";

static const Source *file_of(const GPtrArray *files, const Token *token) {
  for (unsigned i = 0; i < files->len; i++) {
    const Source *source = files->pdata[i];
    if (token >= source->tokens.begin && token <= source->tokens.end) return source;
  }
  return NULL;
}

char *knob_site_text(const KnobSite *site, const Space *space) {
  return g_strconcat(site->before ? site->before : "", space->parameters[site->parameter].macro,
                     site->less_one ? " - 1" : site->after, NULL);
}

static bool initialises_integer(const Token *name) {
  return token_in(name - 1, integer_types) && token_is(name + 1, "=") &&
         name[2].kind == TOKEN_NUMBER && token_in(name + 3, "; ,") &&
         !(token_parent(name) && token_is(token_parent(name), "("));
}

// The values that the files give a name. Sets *used if they mention it at all.
static GArray *find_values(const Space *space, const GPtrArray *files, const Token *name,
                           bool *used) {
  GArray *values = g_array_new(false, false, sizeof(Span));
  const GArray *constant = constants_definitions(space->defined, name);
  if (constant) g_array_append_vals(values, constant->data, constant->len);
  *used = constant;
  for (unsigned i = 0; !constant && i < files->len; i++) {
    Span tokens = ((const Source *)files->pdata[i])->tokens;
    for (const Token *token = tokens.begin; token < tokens.end; token++) {
      if (!token_equal(token, name)) continue;
      *used = true;
      if (initialises_integer(token)) g_array_append_vals(values, &(Span){token + 2, token + 3}, 1);
    }
  }
  return values;
}

static bool is_overridable(const Source *source, Span value) {
  const Token *name = value.begin - 1;
  const Branch *branch = &g_array_index(source->branches, Branch, name->branch);
  if (!name->in_directive || !name->branch) return false;
  Span test = token_directive_span(branch->directive);
  g_autofree char *text = token_text(name);
  return span_find(test, text) &&
         (token_is(test.begin + 1, "ifndef") || token_is(test.begin + 2, "!"));
}

static bool all_overridable(const GPtrArray *files, const GArray *values) {
  for (unsigned i = 0; i < values->len; i++) {
    Span value = g_array_index(values, Span, i);
    if (!is_overridable(file_of(files, value.begin), value)) return false;
  }
  return true;
}

// The one value that all the definitions have, as a number if it is one. NULL if they differ.
static char *agreed_value(const Space *space, const GArray *values) {
  g_autofree char *agreed = NULL;
  for (unsigned i = 0; i < values->len; i++) {
    Span span = g_array_index(values, Span, i);
    Constant value = space_evaluate_span(space, span);
    g_autofree char *text = value.known && !token_in(span.begin, "true false")
                                ? g_strdup_printf("%" G_GINT64_FORMAT, value.number)
                                : span_text(span);
    if (!*text || (agreed && !g_str_equal(agreed, text))) return NULL;
    if (!agreed) agreed = g_steal_pointer(&text);
  }
  return g_steal_pointer(&agreed);
}

static bool add(Space *space, const GPtrArray *files, const char *name, const char *list,
                GArray *sites, GError **error) {
  Token token = token_of(name);
  bool used;
  g_autoptr(GArray) values = find_values(space, files, &token, &used);
  if (!used) return fail(error, "parameter %s appears nowhere in the source", name);
  bool by_flag = all_overridable(files, values);
  const GArray *given = by_flag ? constants_definitions(space->given, &token) : NULL;
  g_autofree char *original = agreed_value(space, given ? given : values);
  if (values->len && !original)
    return fail(error, "parameter %s has no single value in the source. Give each use its own name",
                name);
  for (unsigned i = 0; !by_flag && i < values->len; i++) {
    Span value = g_array_index(values, Span, i);
    KnobSite site = {file_of(files, value.begin), value, space->count, .less_one = false};
    g_array_append_val(sites, site);
  }
  g_autofree char *macro = g_strconcat(by_flag ? "" : "TUNED_", name, NULL);
  return space_add(space, name, macro, list, original, error);
}

bool knobs_add(Space *space, const GPtrArray *files, const char *text, GArray *sites,
               GError **error) {
  g_auto(GStrv) pair = g_strsplit(text, "=", 2);
  if (!pair[0] || !pair[1]) return fail(error, "a parameter is NAME=VALUES, not '%s'", text);
  return add(space, files, g_strstrip(pair[0]), pair[1], sites, error);
}

// Names in upper case with no underscores. The first row that matches decides. No values means
// "leave it", and "" means a ladder of halves and doubles around the original.
static const struct {
  const char *pattern, *values;
} conventions[] = {
    {"WARPSIZE|WAVESIZE|^K?(MAX|MIN)|RADIUS|HALO|BINS|^K?(N|NUM)(BLOCKS|TILES|ITEMS|VECTORS)$",
     NULL},
    {"STAGES", "1..4"},
    {"^K?VEC(TOR)?(WIDTH|SIZE)?$|^K?VW$", "1,2,4"},
    {"^K?(SMEM|SHARED|TILE)?(PAD|PADDING|SKEW)$", "0,1,4,8"},
    {"UNROLL|PERTHREAD|COARSEN|^K?(ITEMS|ILP|[EIW]PT)$|^K?(NUM|N)?WARPS(PERBLOCK)?$", "1..16*2"},
    {"THREADS(PERBLOCK)?$|TPB", "32..1024*2"},
    {"THREADS|TILE|^K?BLOCK(SIZE|DIM|WIDTH|HEIGHT|ROWS|COLS)?[XYZMNK]?$|^[BWT][MNKXY]$|^BS$|"
     "^(WORK)?GROUPSIZE$|^WGSIZE$",
     ""},
};

// Whether it is a launch's block, an extent of a dim3 that is named as one, or an unroll count.
static bool is_used_as_choice(const Token *name) {
  const Token *open = token_parent(name);
  if (token_is(name - 1, "unroll") && name->in_directive) return true;
  if (!open || !token_in(name - 1, "( ,") ||
      (!token_in(name + 1, ") ,") && name[1].kind != TOKEN_LAUNCH_CLOSE))
    return false;
  if (token_is(open - 1, "dim3") && token_parent(open)) name = open - 1, open = token_parent(open);
  Span parts[2];
  if (open->kind == TOKEN_LAUNCH_OPEN)
    return token_arguments(open, parts, 2) >= 2 && parts[1].begin == name;
  g_autofree char *variable = token_text(open - 1);
  return token_is(open - 2, "dim3") &&
         g_regex_match_simple("thread|block(?!s)", variable, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static const char *conventional_values(const char *name, bool used_as_choice) {
  g_autoptr(GString) plain = g_string_ascii_up(g_string_new(name));
  g_string_replace(plain, "_", "", 0);
  for (size_t i = 0; i < G_N_ELEMENTS(conventions); i++)
    if (g_regex_match_simple(conventions[i].pattern, plain->str, G_REGEX_RAW, 0))
      return conventions[i].values;
  return used_as_choice ? "" : NULL;
}

static char *ladder(gint64 original) {
  GString *values = g_string_new(NULL);
  gint64 value = original;
  for (int i = 0; i < 2 && value % 2 == 0; i++) value /= 2;
  for (; value <= MIN(original * (original == 32 ? 8 : 4), MAX(original, 1024)); value *= 2)
    g_string_append_printf(values, "%s%" G_GINT64_FORMAT, values->len ? "," : "", value);
  return g_string_free(values, false);
}

// Only a literal is a free choice: anything else follows from other constants.
static bool propose(Space *space, const GPtrArray *files, const Token *token, bool used_as_choice,
                    bool flags_only, GArray *sites, GError **error) {
  g_autofree char *name = token_text(token);
  const char *list = conventional_values(name, used_as_choice);
  bool used;
  g_autoptr(GArray) values = list ? find_values(space, files, token, &used) : NULL;
  g_autofree char *original = values ? agreed_value(space, values) : NULL;
  gint64 number;
  if (!original || !g_ascii_string_to_signed(original, 10, !*list, 4096, &number, NULL) ||
      (flags_only && !all_overridable(files, values)))
    return true;
  Span value = g_array_index(values, Span, 0);
  for (const Token *part = value.begin; part < value.end; part++)
    if (part->kind == TOKEN_NAME && !token_starts_with(part, "TUNED_")) return true;
  g_autofree char *around = *list ? NULL : ladder(number);
  return add(space, files, name, around ? around : list, sites, error);
}

static bool has_site(const GArray *sites, const Token *token) {
  for (unsigned i = 0; i < sites->len; i++)
    if (g_array_index(sites, KnobSite, i).value.begin == token) return true;
  return false;
}

// A literal extent of a block is a choice if the grid's extent is divided by it.
static bool propose_literal(Space *space, const Source *source, const char *macro, Span grid,
                            Span block, GArray *sites, GError **error) {
  const Token *literal = block.begin, *divide = span_find(grid, "/");
  if (literal->kind != TOKEN_NUMBER || literal + 1 != block.end || !divide ||
      !token_equal(divide + 1, literal) || has_site(sites, literal) || has_site(sites, divide + 1))
    return true;
  gint64 size = space_evaluate_span(space, block).number;
  if (size < 1 || size > 1024) return true;
  g_array_append_vals(sites, &(KnobSite){source, block, space->count, .less_one = false}, 1);
  for (const Token *token = grid.begin; token < grid.end; token++) {
    Span span = {token, token + 1};
    gint64 less = token->kind == TOKEN_NUMBER ? size - space_evaluate_span(space, span).number : -1;
    if (token == divide + 1 ||
        (token < divide && token_is(token - 1, "+") && (less == 0 || less == 1)))
      g_array_append_vals(sites, &(KnobSite){source, span, space->count, .less_one = less == 1}, 1);
  }
  g_autofree char *values = ladder(size), *original = g_strdup_printf("%" G_GINT64_FORMAT, size);
  return space_add(space, macro, macro, values, original, error);
}

static bool propose_launch(Space *space, const Source *source, const Token *open, GArray *sites,
                           GError **error) {
  Span shape[2], grid[3], block[3];
  const Token *kernel = source_launch(open).name;
  if (!kernel || token_arguments(open, shape, 2) < 2) return true;
  unsigned count =
      MIN(launch_extents(source, shape[0], grid), launch_extents(source, shape[1], block));
  for (unsigned i = 0; i < count; i++) {
    g_autofree char *name = g_ascii_strup(kernel->text, kernel->length);
    g_autofree char *macro = g_strdup_printf("TUNED_%s_%u_BLOCK_%c", name, open->line, "XYZ"[i]);
    if (!propose_literal(space, source, macro, grid[i], block[i], sites, error)) return false;
  }
  return true;
}

// As in `constexpr int TILE = TUNED_TILE;`, where TILE is the parameter.
static bool stands_for_constant(const Token *token) {
  return token_starts_with(token, "TUNED_") &&
         (token_is(token - 1, "=") || token_is(token - 2, "define"));
}

bool knobs_propose(Space *space, const GPtrArray *files, bool flags_only, GArray *sites,
                   GError **error) {
  enum { MOST_PROPOSED = 12 };
  g_autoptr(GHashTable) seen = g_hash_table_new(token_hash, token_hash_equal);
  g_autoptr(GHashTable) choices = g_hash_table_new(token_hash, token_hash_equal);
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  for (unsigned i = 0; i < files->len; i++) {
    Span tokens = ((const Source *)files->pdata[i])->tokens;
    for (const Token *token = tokens.begin; token < tokens.end; token++) {
      if (token->kind != TOKEN_NAME) continue;
      if (is_used_as_choice(token)) g_hash_table_add(choices, (void *)token);
      // A constant that nothing uses is not worth a search.
      bool defines = token_in(token - 1, "define ifndef") || token_is(token + 1, "=");
      if ((initialises_integer(token) ||
           (!defines && constants_definitions(space->defined, token))) &&
          !stands_for_constant(token) && g_hash_table_add(seen, (void *)token))
        g_ptr_array_add(names, (void *)token);
    }
  }
  for (unsigned i = 0; i < names->len && space->count < MOST_PROPOSED; i++)
    if (!propose(space, files, names->pdata[i], g_hash_table_contains(choices, names->pdata[i]),
                 flags_only, sites, error))
      return false;
  for (unsigned i = 0; !flags_only && i < files->len; i++) {
    const Source *source = files->pdata[i];
    for (const Token *token = source->tokens.begin; token < source->tokens.end; token++)
      if (token->kind == TOKEN_LAUNCH_OPEN && space->count < MOST_PROPOSED &&
          !propose_launch(space, source, token, sites, error))
        return false;
  }
  return space->count ||
         fail(error, "found no constant that looks like a tile, block size, stage count, vector "
                     "width or unroll count. Name parameters with -p NAME=VALUES");
}
