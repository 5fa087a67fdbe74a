// Older kernels pass values between the lanes of a warp through shared memory with no __syncwarp,
// and work because nvcc keeps the branches in order. Clang may copy what follows a branch into its
// arms, and then run the readers' arm before the writer's. A mark after the branch forbids that,
// and costs no instruction. Kernels that count on which lane wins a store are reported.
#include "port/passes.h"
#include "port/progress/program.h"

#define MARK "WAVEPORT_IN_STEP"

enum { REACH = 400 }; // Tokens that are searched, in the branch and after it.

static bool is_meeting(const Token *token) {
  return token_is(token, MARK) ||
         (token_is(token + 1, "(") && (memmem(token->text, token->length, "sync", 4) ||
                                       memmem(token->text, token->length, "Sync", 4) ||
                                       memmem(token->text, token->length, "SYNC", 4) ||
                                       token_in(token, "barrier __threadfence_block")));
}

// What follows `name[i].member`.
static const Token *past_element(const Token *name) {
  const Token *token = name + 1;
  while (token_in(token, "[ .")) token = token_is(token, "[") ? token_skip(token) : token + 2;
  return token;
}

// The shared variable that the statement writes after its last meeting, or NULL.
static const Token *last_written(GHashTable *shared, Span statement) {
  const Token *written = NULL;
  for (const Token *token = statement.begin; token < statement.end; token++) {
    if (token->kind != TOKEN_NAME) continue;
    if (is_meeting(token)) written = NULL;
    if (g_hash_table_contains(shared, token) && !token_in(token - 1, ". ->") &&
        token_in(past_element(token), "= += -= *= |= &= ^="))
      written = token;
  }
  return written;
}

static bool is_read_soon(const Token *name, const Token *from, const Token *end) {
  for (const Token *token = from; token < MIN(end, from + REACH); token++) {
    if (token->kind != TOKEN_NAME) continue;
    if (is_meeting(token)) return false;
    if (token_equal(token, name) && !token_in(token - 1, ". -> &") &&
        !token_is(past_element(token), "="))
      return true;
  }
  return false;
}

static bool holds_directive(Span span) {
  for (const Token *token = span.begin; token < span.end; token++)
    if (token->in_directive && !token_is(token_directive(token) + 1, "pragma")) return true;
  return false;
}

// The last token of an `if` with all its arms, or NULL if it is too long to look at.
static const Token *branch_last(const Token *keyword, const Token *end) {
  const Token *last = token_statement_last(keyword);
  while (last < end && token_is(last + 1, "else")) last = token_statement_last(last + 2);
  return last > keyword && last < MIN(end, keyword + REACH) ? last : NULL;
}

static void mark_branch(PortUnit *unit, GHashTable *shared, const Token *keyword) {
  const Token *block = token_parent(keyword), *end = block ? token_match(block) : NULL;
  if (!end || !token_is(block, "{") || !token_in(keyword - 1, "; { } " MARK) ||
      !token_is(keyword + 1, "("))
    return;
  const Token *last = branch_last(keyword, end);
  const Token *written = last ? last_written(shared, (Span){keyword, last}) : NULL;
  if (!written || !is_read_soon(written, last + 1, end) ||
      holds_directive((Span){keyword, last + 2}) || !port_is_live(unit, keyword) ||
      port_is_amd_only(unit, keyword))
    return;
  edits_insert_after(unit->edits, last, " " MARK);
  unit->state->needs_portable = true;
  port_record(unit, written, "warp", "lanes in step", EFFORT_MECHANICAL);
}

static bool is_loop_body(const Token *brace) {
  const Token *open = token_is(brace - 1, ")") ? token_match(brace - 1) : NULL;
  return token_is(brace - 1, "do") || (open && token_in(open - 1, "while for"));
}

// In `while (...) { if (lane == 0) i = ...; i = __shfl_sync(..., i, 0); ...; if (lane == 0) ... }`
// clang sends the other lanes from the last test straight to the shuffle, in a loop of their own. A
// mark at the top of the body makes all lanes pass there together.
static void mark_loop(PortUnit *unit, const Token *keyword) {
  const Token *body = token_parent(keyword), *end = body ? token_match(body) : NULL;
  if (!end || !token_is(body, "{") || keyword > body + REACH || !is_loop_body(body) ||
      !token_is(keyword + 1, "(") || !token_match(keyword + 1))
    return;
  for (const Token *token = body + 1; token < keyword; token++)
    if (is_meeting(token) || token_is(token, "if")) return;
  const Token *last = branch_last(keyword, end), *meeting = last;
  if (!last || token_in(token_match(keyword + 1) + 1, "break continue return")) return;
  while (meeting < MIN(end, last + REACH) && !is_meeting(meeting) &&
         !memmem(meeting->text, meeting->length, "shfl", 4))
    meeting++;
  if (meeting == MIN(end, last + REACH) || token_is(meeting, MARK) ||
      !span_find((Span){keyword, token_match(keyword + 1)}, "==") ||
      holds_directive((Span){body, keyword + 1}) || !port_is_live(unit, keyword) ||
      port_is_amd_only(unit, keyword))
    return;
  edits_insert_after(unit->edits, body, " " MARK);
  unit->state->needs_portable = true;
  port_record(unit, keyword, "warp", "lanes in step", EFFORT_MECHANICAL);
}

// Notes the names that a declaration with __shared__ or volatile brings in.
static void note_shared(GHashTable *shared, const Token *word) {
  const Token *token = word;
  for (; token->kind != TOKEN_END && token < word + REACH && !token_in(token, "; = ) {");
       token = token_skip(token)) {
    if (token->kind == TOKEN_NAME && token_in(token + 1, "[ , ; = )"))
      g_hash_table_add(shared, (void *)token);
    if (token_is(token, ",") && token_parent(word) && token_is(token_parent(word), "(")) return;
  }
}

// Whether the expression may differ between lanes, following locals to their first value.
static bool may_vary_by_lane(const Function *function, Span expression, int depth) {
  for (const Token *name = expression.begin; name < expression.end; name++) {
    if (name->kind != TOKEN_NAME || token_is(name - 1, ".")) continue;
    if (token_is(name + 1, "(") || (token_is(name, "threadIdx") && token_is(name + 2, "x")))
      return true;
    for (const Token *local = function->body; local < name; local++)
      if (token_equal(local, name) && token_in(local + 1, "= +=") &&
          (!depth ||
           may_vary_by_lane(function, (Span){local + 2, token_statement_last(local)}, depth - 1)))
        return true;
  }
  return false;
}

// After `sum += __shfl_down(...)` only the first lane has the total. If all then store to one
// place, the result is that of whichever lane the GPU lets win.
static void check_store_of_sum(PortUnit *unit, const Token *shuffle) {
  enum { LOCALS_DEPTH = 2 };
  const Function *kernel = function_at(unit->functions, shuffle);
  const Token *sum = shuffle - 2, *last = token_statement_last(shuffle);
  if (!kernel || !kernel->kernel || !token_is(shuffle - 1, "+=") ||
      shuffle > kernel->body + 10 * REACH)
    return;
  const Token *open = token_is(last + 1, "}") ? token_match(last + 1) : NULL;
  if (open && token_is(open - 1, ")") && token_match(open - 1) &&
      token_is(token_match(open - 1) - 1, "for"))
    last++;
  const Token *array = last + 1, *sign = token_skip(array + 1);
  if (!token_is(array + 1, "[") || !token_is(sign, "=") || !token_equal(sign + 1, sum) ||
      !token_is(sign + 2, ";") || !span_find_equal(token_inside(kernel->parameters), array) ||
      !port_is_live(unit, array) || may_vary_by_lane(kernel, (Span){array, sign}, LOCALS_DEPTH))
    return;
  port_report(unit, array, SEVERITY_ERROR, "lane-race",
              "every lane stores its own partial sum here, and only the first lane's is the total: "
              "which one stays differs between GPUs")
      ->fix = g_strdup("Store only from the first lane.");
}

void pass_lockstep(PortUnit *unit) {
  const char *text = unit->source->text;
  Span tokens = strstr(text, "shfl_down") ? unit->source->tokens : (Span){0};
  for (const Token *token = tokens.begin; token < tokens.end; token++)
    if (token_in(token, "__shfl_down __shfl_down_sync wp_shfl_down wp_shfl_down_sync"))
      check_store_of_sum(unit, token);
  if (!strstr(text, "__shared__") && !strstr(text, "volatile") && !strstr(text, "shfl") &&
      !strstr(text, "sync"))
    return;
  for (unsigned i = 0; i < unit->functions->len; i++) {
    const Function *function = &g_array_index(unit->functions, Function, i);
    if ((!function->kernel && !function->device) || function->host || function->body->in_directive)
      continue;
    g_autoptr(GHashTable) shared = g_hash_table_new(token_hash, token_hash_equal);
    for (const Token *token = function->parameters; token < token_match(function->body); token++) {
      if (token->kind != TOKEN_NAME) continue;
      if (token_is(token, "if")) mark_loop(unit, token);
      if (token_is(token, "__shared__") ||
          (token_is(token, "volatile") && !token_is(token + 1, "(")))
        note_shared(shared, token);
      else if (token_is(token, "if") && g_hash_table_size(shared))
        mark_branch(unit, shared, token);
    }
  }
}
