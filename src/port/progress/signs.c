// One scan finds the polls and the meetings, and notes the functions, macros and variables that
// carry them. A second looks for any of those in the places where they can do harm.
#include "port/progress/signs.h"
#include "port/progress/program.h"

enum { SIGNS_KNOWN = 8 };
enum { MANY_ELEMENTS = 4096 }; // Of at most 16 bytes, these fill the smallest shared memory.

static const char *const device_words[] = {"_sync", "atomic", "volatile",   "asm",
                                           "sync(", "cuda::", "__device__", "__global__"};
static const char *const thread_words[] = {"thread", "Thread", "arp",  "lane",  "tid",
                                           "wid",    "role",   "rank", "roduc", "onsum"};

typedef struct {
  bool spins, meets, fragments;
  GHashTable *polls, *meetings, *barriers; // Names.
  bool found_any;
  unsigned guarded_meetings; // In the kernel being read.
} Scan;

static bool is_poll(const Token *token) {
  if (token->kind == TOKEN_STRING)
    return token_contains(token, "atom.") || token_contains(token, "ld.volatile") ||
           token_contains(token, "ld.acquire") || token_contains(token, "ld.relaxed");
  if (token_starts_with(token, "atomic")) // But not a call whose result is dropped.
    return !token_is(token + 1, "(") || !token_in(token - 1, "; { } ) else");
  if (token_is(token, "volatile")) return !token_is(token + 1, "(");
  if (*token->text == '_')
    return token_starts_with(token, "__threadfence") ||
           token_in(token, "__ldcg __ldcv __nanosleep __nv_atomic_load_n");
  return token_in(token - 1, ". ->") &&
         token_in(token, "load test exchange test_and_set try_acquire compare_exchange_weak "
                         "compare_exchange_strong fetch_add fetch_sub fetch_or");
}

static bool is_block_barrier(const Token *token) {
  if (token->kind == TOKEN_STRING) return token_contains(token, "bar.sync");
  return token_is(token, "sync") || token_starts_with(token, "__syncthreads");
}

static bool is_meeting(const Token *token) {
  return (token->kind == TOKEN_STRING || token_is(token + 1, "(")) &&
         (is_block_barrier(token) || token_contains(token, "_sync"));
}

// What is a sign wherever it stands.
static void note_outright(Scan *scan, const Token *token) {
  if (token->kind == TOKEN_STRING) {
    bool names_barrier = token_contains(token, "bar.") || token_contains(token, "barrier.");
    scan->meets |=
        names_barrier && !token_contains(token, "membar") && !token_contains(token, "bar.sync 0;");
  } else if (token_in(token - 1, ". ->")) {
    scan->meets |= token_in(token, "arrive arrive_and_wait producer_commit count_down");
    scan->spins |= token_in(token, "acquire notify_one notify_all");
  } else {
    scan->meets |= token_in(token, "__mbarrier_arrive __barrier_sync_count");
    scan->meets |= token_is(token, "wp_barrier_sync_count");
    scan->spins |= token_is(token, "atomic") && token_is(token + 1, "<");
    scan->fragments |= token_is(token, "load_matrix_sync");
  }
}

// Notes the names that `volatile T a, *b` declares.
static void note_declared(GHashTable *names, const Token *token) {
  for (; token->kind != TOKEN_END && !token_in(token, "; ) { ("); token = token_skip(token))
    if (token->kind == TOKEN_NAME && token_in(token + 1, ", ; [ = )"))
      g_hash_table_add(names, (void *)token);
}

static void note_carrier(GHashTable *names, const Source *source, const GArray *functions,
                         const Token *token) {
  const Macro *macro = token->in_directive ? source_macro_at(source, token) : NULL;
  const Function *function = function_at(functions, token);
  if (macro) g_hash_table_add(names, (void *)macro->name);
  if (function && !function->kernel) g_hash_table_add(names, (void *)function->name);
}

// The next token that is not in the body of a host function. `*next` indexes the function ahead.
static const Token *skip_host_code(const GArray *functions, unsigned *next, const Token *token) {
  if (*next == functions->len) return token;
  const Function *function = &g_array_index(functions, Function, *next);
  if (token < function->body) return token;
  ++*next;
  return function_may_use_device(function) ? token : MAX(token, token_match(function->body));
}

static void find_carriers(Scan *scan, const Source *source, const GArray *functions) {
  unsigned next = 0;
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++) {
    token = skip_host_code(functions, &next, token);
    if (token->kind != TOKEN_NAME && token->kind != TOKEN_STRING) continue;
    note_outright(scan, token);
    bool polls = is_poll(token);
    if (polls || is_meeting(token)) {
      scan->found_any = true;
      note_carrier(polls ? scan->polls : scan->meetings, source, functions, token);
    }
    if (is_block_barrier(token)) note_carrier(scan->barriers, source, functions, token);
    if (polls && token_is(token, "volatile")) note_declared(scan->polls, token);
    // A function that calls a carrier defined before it is one too.
    if (token_is(token + 1, "(") && g_hash_table_contains(scan->meetings, token))
      note_carrier(scan->meetings, source, functions, token);
  }
}

static bool holds(Span span, bool (*is_one)(const Token *), GHashTable *carriers) {
  for (const Token *token = span.begin; token < span.end; token++)
    if ((token->kind == TOKEN_NAME || token->kind == TOKEN_STRING) &&
        (is_one(token) || g_hash_table_contains(carriers, token)))
      return true;
  return false;
}

// What a loop's exit can depend on: nothing much, if it counts its turns.
static Span loop_extent(const Token *keyword) {
  if (token_is(keyword, "goto")) {
    const Token *block = token_parent(keyword);
    while (block && token_parent(block)) block = token_parent(block);
    return (Span){block ? block : keyword, keyword};
  }
  if (token_is(keyword, "for")) {
    Span head = token_inside(keyword + 1);
    const Token *first = span_find(head, ";");
    if (!first || !(token_is(first + 1, ";") || token_is(head.end - 1, ";"))) return head;
  }
  return (Span){keyword, token_statement_last(keyword)};
}

// Whether an `if` can part threads at a meeting: it has one in an arm that leaves, or it is the
// second to keep a barrier for threads that its condition seems to pick.
static bool parts_threads(Scan *scan, const Token *keyword) {
  const Token *first = token_skip(keyword + 1);
  Span arm = {first, token_is(first, "{") ? token_skip(first) : token_statement_last(first)};
  if (!holds(arm, is_meeting, scan->meetings)) return false;
  if (span_find_in(arm, "return continue break goto")) return true;
  if (!holds(arm, is_block_barrier, scan->barriers)) return false;
  bool by_thread = false;
  for (const Token *word = keyword + 2; word < first; word++)
    for (unsigned i = 0; i < G_N_ELEMENTS(thread_words); i++)
      by_thread |= token_contains(word, thread_words[i]);
  return by_thread && ++scan->guarded_meetings > 1;
}

static void find_harm(Scan *scan, const Source *source, const GArray *functions) {
  unsigned next = 0;
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++) {
    token = skip_host_code(functions, &next, token);
    if (token->kind != TOKEN_NAME) continue;
    if (token_is(token, "__global__")) scan->guarded_meetings = 0;
    if (!scan->spins && token_in(token, "while do for goto"))
      scan->spins = holds(loop_extent(token), is_poll, scan->polls);
    if (scan->meets) continue;
    if (token_is(token, "if") && token_is(token + 1, "("))
      scan->meets = parts_threads(scan, token);
    else if (token_is(token, "switch") || (token_is(token, "else") && !token_is(token + 1, "if")))
      scan->meets = holds((Span){token, token_statement_last(token)}, is_meeting, scan->meetings);
  }
}

bool signs_of_much_shared_memory(const Source *source) {
  if (strstr(source->text, "MaxDynamicSharedMemorySize")) return true;
  if (!strstr(source->text, "__shared__")) return false;
  g_autoptr(Constants) constants = constants_new();
  constants_add(constants, source);
  Span rest = source->tokens;
  for (const Token *token; (token = span_find(rest, "__shared__")); rest.begin = token) {
    double elements = 1;
    for (token++; token < rest.end && !token_is(token, ";"); token = token_skip(token))
      if (token_is(token, "["))
        elements *= constants_evaluate(constants, token_inside(token)).number;
    if (elements > MANY_ELEMENTS) return true;
  }
  return false;
}

// Most files hold no device code, which shows without reading them as tokens.
static void read_if_relevant(const TreeFile *file, GPtrArray *sources) {
  size_t size;
  g_autofree char *read = file->kept ? NULL : file_read(file->shown, FILE_TEXT_LIMIT, &size, NULL);
  const char *text = file->kept ? file->kept->text : read;
  if (!text) return;
  bool relevant = false;
  for (unsigned i = 0; i < G_N_ELEMENTS(device_words) && !relevant; i++)
    relevant = strstr(text, device_words[i]);
  if (!relevant) return;
  Source *source =
      read ? source_from_text(file->shown, text, size, NULL) : source_share(file->kept);
  if (source) g_ptr_array_add(sources, source);
}

static unsigned scan_sources(const GPtrArray *sources, const PortUnit *unit) {
  g_autoptr(GHashTable) polls = g_hash_table_new(token_hash, token_hash_equal);
  g_autoptr(GHashTable) meetings = g_hash_table_new(token_hash, token_hash_equal);
  g_autoptr(GHashTable) barriers = g_hash_table_new(token_hash, token_hash_equal);
  g_autoptr(GPtrArray) functions = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  Scan scan = {.polls = polls, .meetings = meetings, .barriers = barriers};
  for (unsigned i = 0; i < sources->len; i++) {
    g_ptr_array_add(functions, functions_find(sources->pdata[i]));
    find_carriers(&scan, sources->pdata[i], functions->pdata[i]);
  }
  if (unit) find_carriers(&scan, unit->source, unit->functions);
  for (unsigned i = 0; i < sources->len && scan.found_any; i++)
    find_harm(&scan, sources->pdata[i], functions->pdata[i]);
  if (unit && scan.found_any) find_harm(&scan, unit->source, unit->functions);
  return scan.spins * SIGN_SPINS | scan.meets * SIGN_MEETS | scan.fragments * SIGN_FRAGMENTS;
}

unsigned signs_find(TreeFile *file, const PortUnit *unit) {
  unsigned signs = g_atomic_int_get(&file->signs);
  if (signs) return signs & ~SIGNS_KNOWN;
  g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func((GDestroyNotify)source_free);
  g_autoptr(GPtrArray) included = tree_closure(file, false);
  for (unsigned i = 0; i < included->len; i++) read_if_relevant(included->pdata[i], sources);
  if (!unit) read_if_relevant(file, sources);
  signs = scan_sources(sources, unit);
  g_atomic_int_set(&file->signs, signs | SIGNS_KNOWN);
  return signs;
}
