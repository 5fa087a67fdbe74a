// Older kernels pass values between the lanes of a warp through shared memory with no __syncwarp,
// and work because nvcc keeps the branches in order. Clang may copy what follows a branch into its
// arms, and then run the readers' arm before the writer's. A mark after the branch forbids that,
// and costs no instruction.
#include "port/passes.h"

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

void pass_lockstep(PortUnit *unit) {
  const char *text = unit->source->text;
  if (!strstr(text, "__shared__") && !strstr(text, "volatile")) return;
  for (unsigned i = 0; i < unit->functions->len; i++) {
    const Function *function = &g_array_index(unit->functions, Function, i);
    if ((!function->kernel && !function->device) || function->host || function->body->in_directive)
      continue;
    g_autoptr(GHashTable) shared = g_hash_table_new(token_hash, token_hash_equal);
    for (const Token *token = function->parameters; token < token_match(function->body); token++) {
      if (token->kind != TOKEN_NAME) continue;
      if (token_is(token, "__shared__") ||
          (token_is(token, "volatile") && !token_is(token + 1, "(")))
        note_shared(shared, token);
      else if (token_is(token, "if") && g_hash_table_size(shared))
        mark_branch(unit, shared, token);
    }
  }
}
