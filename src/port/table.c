#include "port/table.h"

#include "base/embedded.h"

typedef struct {
  const char *pattern, *advice;
} Advice;

static struct {
  GArray *names, *headers, *advice; // NameRow, HeaderRow, Advice
  GHashTable *by_cuda, *by_target;  // Token to NameRow
} table;

static void add_name(char **fields, void *unused) {
  (void)unused;
  static const char *const kinds[] = {"api", "wrap", "force", "guard", "unused", "same", "none"};
  NameRow row = {token_of(fields[0]),
                 token_of(fields[fields[1] ? 1 : 0]),
                 NAME_API,
                 fields[3],
                 fields[4],
                 fields[5],
                 table.names->len};
  while (row.kind < NAME_NONE && strcmp(kinds[row.kind], fields[2]) != 0) row.kind++;
  g_array_append_val(table.names, row);
}

static void add_header(char **fields, void *unused) {
  (void)unused;
  g_array_append_val(table.headers, ((HeaderRow){fields[0], fields[1], fields[2], fields[3]}));
}

static void add_advice(char **fields, void *unused) {
  (void)unused;
  g_array_append_val(table.advice, ((Advice){fields[0], fields[1]}));
}

// cudaError_t is preferred to cudaError, and cublasSgemm to cublasSgemm_v2.
static bool is_better_spelling(const NameRow *row, const NameRow *rival) {
  return !rival ||
         (g_str_equal(row->category, rival->category) && g_str_has_suffix(row->cuda.text, "_t") &&
          !g_str_has_suffix(rival->cuda.text, "_t"));
}

static void index_names(void) {
  table.by_cuda = g_hash_table_new(token_hash, token_hash_equal);
  table.by_target = g_hash_table_new(token_hash, token_hash_equal);
  for (unsigned i = 0; i < table.names->len; i++) {
    NameRow *row = &g_array_index(table.names, NameRow, i);
    if (g_hash_table_contains(table.by_cuda, &row->cuda)) continue;
    g_hash_table_insert(table.by_cuda, &row->cuda, row);
    if (table_renames(row) &&
        is_better_spelling(row, g_hash_table_lookup(table.by_target, &row->target)))
      g_hash_table_insert(table.by_target, &row->target, row);
  }
}

static void *load_once(void *unused) {
  table.names = g_array_new(false, false, sizeof(NameRow));
  table.headers = g_array_new(false, false, sizeof(HeaderRow));
  table.advice = g_array_new(false, false, sizeof(Advice));
  g_auto(GStrv) names = embedded_list("data/names"), headers = embedded_list("data/headers");
  // The first row for a name wins, so the hand-written files go before the derived ones.
  for (int derived = 0; derived <= 1; derived++)
    for (char **path = names; *path; path++)
      if (g_str_has_prefix(*path, "data/names/api_") == derived)
        embedded_rows(*path, 6, add_name, NULL);
  for (char **path = headers; *path; path++) embedded_rows(*path, 4, add_header, NULL);
  embedded_rows("data/advice.tsv", 2, add_advice, NULL);
  index_names();
  return unused;
}

static void load(void) {
  static GOnce once = G_ONCE_INIT;
  g_once(&once, load_once, NULL);
}

unsigned table_name_count(void) { return load(), table.names->len; }

const NameRow *table_name_at(unsigned index) {
  return load(), &g_array_index(table.names, NameRow, index);
}

const NameRow *table_name(const Token *cuda) {
  return load(), g_hash_table_lookup(table.by_cuda, cuda);
}

const NameRow *table_name_by_target(const Token *target) {
  return load(), g_hash_table_lookup(table.by_target, target);
}

bool table_renames(const NameRow *row) { return !token_equal(&row->cuda, &row->target); }

const char *table_advice(const NameRow *row) {
  for (unsigned i = 0; !row->advice && i < table.advice->len; i++) {
    const Advice *entry = &g_array_index(table.advice, Advice, i);
    g_auto(GStrv) patterns = g_strsplit(entry->pattern, " ", -1);
    for (char **pattern = patterns; *pattern; pattern++)
      if (g_pattern_match_simple(*pattern, row->cuda.text)) return entry->advice;
  }
  return row->advice;
}

const HeaderRow *table_header(const char *name) {
  load();
  const HeaderRow *best = NULL;
  for (unsigned i = 0; i < table.headers->len; i++) {
    const HeaderRow *row = &g_array_index(table.headers, HeaderRow, i);
    if (*row->pattern != *name) continue;
    if (g_str_equal(row->pattern, name)) return row;
    if (strchr(row->pattern, '*') && g_pattern_match_simple(row->pattern, name) &&
        (!best || strlen(row->pattern) > strlen(best->pattern)))
      best = row;
  }
  return best;
}

bool table_lacks_header(const HeaderRow *row) { return g_strcmp0(row->replacement, "!") == 0; }

GStrv table_header_replacement(const HeaderRow *row, const char *name) {
  g_autoptr(GString) text = g_string_new(row->replacement);
  const char *star = strchr(row->pattern, '*');
  if (star) {
    g_autofree char *matched =
        g_strndup(name + (star - row->pattern), strlen(name) - strlen(row->pattern) + 1);
    g_string_replace(text, "*", matched, 0);
  }
  return g_strsplit(text->str, " ", -1);
}

static unsigned count_includes(const HeaderRow *row) {
  unsigned count = 0;
  for (const char *c = row->replacement; (c = strchr(c, '/')); c++) count++;
  return count;
}

const char *table_header_bringing(const char *support_header) {
  load();
  Token wanted = token_of(support_header);
  // The first of those that bring the least besides. Later ones are its parts, which NVIDIA builds
  // cannot include alone.
  const HeaderRow *best = NULL;
  for (unsigned i = 0; i < table.headers->len; i++) {
    const HeaderRow *row = &g_array_index(table.headers, HeaderRow, i);
    if (row->replacement && !strchr(row->pattern, '*') && token_in(&wanted, row->replacement) &&
        (!best || count_includes(row) < count_includes(best)))
      best = row;
  }
  return best ? best->pattern : NULL;
}

bool table_has_whole_header(const HeaderRow *row) {
  return !table_lacks_header(row) && !(row->replacement && *row->replacement == '?');
}
