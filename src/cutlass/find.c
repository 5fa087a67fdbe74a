// Searches a checkout with no index: each file is scanned once for the words. A word counts most in
// a path, then in the opening comment, and least in the code, where BM25 weighs its repeats.
#include "cutlass/find.h"

#include "base/embedded.h"
#include "base/files.h"
#include "base/parallel.h"

#include <math.h>
#include <string.h>

enum { MOST_WORDS = 16 };

typedef struct {
  char *path;
  char *summary;
  size_t size;
  unsigned in_path[MOST_WORDS], in_summary[MOST_WORDS], in_text[MOST_WORDS];
  double score;
  unsigned line; // Of the symbol's first definition.
  char *definition;
} Document;

typedef struct {
  const char *checkout;
  GArray *documents;
  unsigned count;
  GPtrArray *spellings[MOST_WORDS]; // In lower case, the user's first.
  const char *symbol;               // Or NULL.
  GRegex *defines;
} Search;

static void document_clear(void *pointer) {
  Document *document = pointer;
  g_free(document->path);
  g_free(document->summary);
  g_free(document->definition);
}

static void add_synonyms(char **fields, void *context) {
  g_auto(GStrv) words = g_strsplit(fields[0], " ", -1), spellings = g_strsplit(fields[1], " ", -1);
  GPtrArray *known = context;
  if (!g_strv_contains((const char *const *)words, known->pdata[0])) return;
  for (char **spelling = spellings; *spelling; spelling++)
    if (!g_str_equal(*spelling, known->pdata[0])) g_ptr_array_add(known, g_strdup(*spelling));
}

static unsigned occurrences(const char *text, const GPtrArray *spellings) {
  enum { ENOUGH = 40 };
  unsigned count = 0;
  for (unsigned i = 0; i < spellings->len; i++) {
    const char *word = spellings->pdata[i];
    size_t length = strlen(word);
    // A short word must start one, so that "ada" is not found in "metadata", and sm10 is not sm100.
    for (const char *at = text; count < ENOUGH && (at = strstr(at, word)); at += length)
      count += (length > 3 || at == text || !g_ascii_isalpha(at[-1])) &&
               (length > 3 || g_ascii_isdigit(word[length - 1]) || !g_ascii_isalpha(at[length])) &&
               !(g_ascii_isdigit(word[length - 1]) && g_ascii_isdigit(at[length]));
  }
  return count;
}

// The first sentence or so after \brief.
static char *summary_of(const char *text) {
  enum { LONGEST = 200 };
  const char *brief = g_strstr_len(text, 4096, "\\brief");
  GString *summary = g_string_new(NULL);
  for (const char *at = brief ? brief + strlen("\\brief") : "";
       *at && summary->len < LONGEST && !g_str_has_prefix(at, "*/"); at++) {
    if (summary->len && (g_str_has_prefix(at, "\n\n") || g_str_has_prefix(at, "\n\r\n"))) break;
    if (!g_ascii_isspace(*at) && *at != '*')
      g_string_append_c(summary, *at);
    else if (summary->len && summary->str[summary->len - 1] != ' ')
      g_string_append_c(summary, ' ');
  }
  return g_strchomp(g_string_free(summary, false));
}

static bool is_name_part(char c) { return g_ascii_isalnum(c) || c == '_'; }

static void find_symbol(const Search *search, Document *document, const char *text) {
  size_t length = strlen(search->symbol);
  for (const char *at = text; (at = strstr(at, search->symbol)); at += length) {
    if ((at > text && is_name_part(at[-1])) || is_name_part(at[length])) continue;
    if (document->definition) continue;
    const char *start = at;
    while (start > text && start[-1] != '\n' && at - start < 200) start--;
    g_autofree char *nearby = g_strndup(start, 800);
    if (!g_regex_match(search->defines, nearby, G_REGEX_MATCH_ANCHORED, NULL)) continue;
    document->definition = g_strstrip(g_strndup(nearby, MIN(strcspn(nearby, "\n"), 100)));
    document->line = 1;
    for (const char *c = text; c < start; c++) document->line += *c == '\n';
  }
}

static void scan(unsigned index, void *context) {
  const Search *search = context;
  Document *document = &g_array_index(search->documents, Document, index);
  g_autofree char *path = g_build_filename(search->checkout, document->path, NULL), *text = NULL;
  if (!g_file_get_contents(path, &text, &document->size, NULL)) return;
  document->summary = summary_of(text);
  if (search->symbol) find_symbol(search, document, text);
  for (char *c = text; *c; c++) *c |= (*c >= 'A' && *c <= 'Z') << 5;
  g_autofree char *name = g_ascii_strdown(document->path, -1);
  g_autofree char *summary = g_ascii_strdown(document->summary, -1);
  for (unsigned i = 0; i < search->count; i++) {
    document->in_path[i] = occurrences(name, search->spellings[i]);
    document->in_summary[i] = occurrences(summary, search->spellings[i]);
    document->in_text[i] = occurrences(text, search->spellings[i]);
  }
}

static bool list_documents(Search *search, GError **error) {
  static const char *const folders[] = {"examples", "include", "tools/util/include", "media/docs"};
  g_autoptr(GRegex) readable =
      g_regex_new("\\.(cu|cuh|h|hpp|inl|cpp|md|py)$", G_REGEX_RAW, 0, NULL);
  for (size_t f = 0; f < G_N_ELEMENTS(folders); f++) {
    g_autofree char *root = g_build_filename(search->checkout, folders[f], ".", NULL);
    if (!g_file_test(root, G_FILE_TEST_IS_DIR)) continue;
    g_autoptr(FileTree) tree = file_tree_list(root, error);
    if (!tree) return false;
    for (unsigned i = 0; i < tree->entries->len; i++) {
      const FileEntry *entry = tree->entries->pdata[i];
      if (S_ISREG(entry->mode) && g_regex_match(readable, entry->path, 0, NULL))
        g_array_append_vals(search->documents,
                            &(Document){.path = g_build_filename(folders[f], entry->path, NULL)},
                            1);
    }
  }
  return true;
}

static void score_word(const Search *search, unsigned word) {
  const double usual_size = 25000;
  Document *documents = (Document *)search->documents->data;
  unsigned total = search->documents->len, holding = 0;
  for (unsigned i = 0; i < total; i++)
    holding += documents[i].in_text[word] || documents[i].in_path[word];
  double rarity = 0.5 + log((total + 1.0) / (holding + 1));
  for (Document *d = documents; d < documents + total; d++) {
    double repeats = d->in_text[word], length = 0.5 + 0.5 * (double)d->size / usual_size;
    d->score += rarity * ((d->in_path[word] ? 1.5 : 0) + (d->in_summary[word] ? 0.6 : 0) +
                          repeats / (repeats + 3 * length));
  }
}

// A file that lacks some of the words loses much. Of two that are alike, the one with the shorter
// name is the plainer, and an example's program is a better start than its helpers.
static void weigh(const Search *search, Document *document) {
  unsigned found = 0;
  for (unsigned i = 0; i < search->count; i++)
    found += document->in_text[i] || document->in_path[i];
  document->score *= pow((double)found / search->count, 2) *
                     (g_str_has_suffix(document->path, ".cu") ? 1.15 : 1) /
                     (1 + (double)strlen(document->path) / 600);
}

static int by_score(const void *a, const void *b) {
  const Document *left = a, *right = b;
  return left->score == right->score ? strcmp(left->path, right->path)
                                     : (left->score < right->score) - (left->score > right->score);
}

// Paths are too long to share a line, so people get a list, and JSON a table.
static unsigned list_best(const Search *search, bool examples, unsigned limit, Report *report) {
  Section *table =
      report_table(report, examples ? "examples" : "headers", "", "path,score,summary");
  table->data_only = true;
  g_autoptr(GString) text = g_string_new(NULL);
  unsigned listed = 0;
  for (unsigned i = 0; i < search->documents->len && listed < limit; i++) {
    const Document *document = &g_array_index(search->documents, Document, i);
    if (!document->score || g_str_has_prefix(document->path, "examples/") != examples) continue;
    listed++;
    report_row(table, "sfs", document->path, document->score, document->summary);
    g_string_append_printf(text, "  %s\n", document->path);
    if (*document->summary) g_string_append_printf(text, "      %.110s\n", document->summary);
  }
  if (listed)
    report_block(report, examples ? "examples_text" : "headers_text",
                 examples ? "Examples" : "Headers and guides", text->str);
  return listed;
}

static unsigned list_definitions(const Search *search, unsigned limit, Report *report) {
  Section *table = NULL;
  unsigned listed = 0;
  for (int examples = 0; examples < 2; examples++)
    for (unsigned i = 0; i < search->documents->len; i++) {
      const Document *document = &g_array_index(search->documents, Document, i);
      if (!document->definition || g_str_has_prefix(document->path, "examples/") != examples ||
          g_str_has_suffix(document->path, ".md"))
        continue;
      if (!listed++) table = report_table(report, "definitions", "Definitions", "path,line,text");
      table->limit = limit;
      report_row(table, "sis", document->path, document->line, document->definition);
    }
  return listed;
}

static void add_word(Search *search, const char *word) {
  GPtrArray *spellings = search->spellings[search->count++] =
      g_ptr_array_new_with_free_func(g_free);
  g_ptr_array_add(spellings, g_ascii_strdown(word, -1));
  embedded_rows("data/cutlass/synonyms.tsv", 2, add_synonyms, spellings);
}

static bool run_search(Search *search, char **words, unsigned limit, Report *report,
                       GError **error) {
  static const char *const idle[] = {"",   "a",   "an", "the", "with",  "for",     "on", "of",
                                     "in", "and", "to", "how", "using", "example", NULL};
  for (char **word = words; *word; word++) {
    if (search->count == MOST_WORDS) return fail(error, "give at most %d words", MOST_WORDS);
    if (!g_strv_contains(idle, *word)) add_word(search, *word);
  }
  if (!search->count) return fail(error, "give some words that describe a task, or a symbol");
  if (!list_documents(search, error)) return false;
  parallel_for(search->documents->len, 0, NULL, scan, search);
  for (unsigned i = 0; i < search->count; i++) score_word(search, i);
  for (unsigned i = 0; i < search->documents->len; i++)
    weigh(search, &g_array_index(search->documents, Document, i));
  g_array_sort(search->documents, by_score);
  unsigned listed = list_definitions(search, limit, report);
  listed += list_best(search, true, limit, report);
  listed += list_best(search, false, limit, report);
  report_fact(report, "cutlass", report_string(search->checkout));
  report_say(report, listed ? "Paths are in %s." : "Nothing in %s matches.", search->checkout);
  return true;
}

bool find_in_checkout(const char *checkout, char **words, unsigned limit, Report *report,
                      GError **error) {
  g_autofree char *query = g_strstrip(g_strjoinv(" ", words));
  bool is_symbol = g_regex_match_simple("^(\\w*::)*[A-Za-z_]\\w*$", query, G_REGEX_RAW, 0);
  const char *name = is_symbol && strrchr(query, ':') ? strrchr(query, ':') + 1 : query;
  g_auto(GStrv) parts = g_strsplit_set(name, " \t\n,-", -1);
  g_autoptr(GArray) documents = g_array_new(false, false, sizeof(Document));
  g_array_set_clear_func(documents, document_clear);
  // A type, an alias, a macro, or a function whose body follows.
  g_autoptr(GString) pattern =
      g_string_new("[ \t]*(?:(?:template *<.*> *)?(?:struct|class|enum|enum class|union) +@\\b(?! "
                   "*;)|using +@ *=|"
                   "# *define +@\\b|(?!return|else)(?:[\\w:<>,&*]+ +)*@\\([^;{]*\\)[\\s\\w]*\\{)");
  g_string_replace(pattern, "@", is_symbol ? name : "", 0);
  g_autoptr(GRegex) defines = g_regex_new(pattern->str, G_REGEX_RAW, 0, NULL);
  Search search = {checkout, documents, .symbol = is_symbol ? name : NULL, .defines = defines};
  bool done = run_search(&search, parts, limit, report, error);
  for (unsigned i = 0; i < search.count; i++) g_ptr_array_unref(search.spellings[i]);
  return done;
}
