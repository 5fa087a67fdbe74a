// Under nvcc a function that runs off its end returns some value, which is harmless if nobody
// looks. Clang takes that path never to be taken, and drops it with all that leads there.
#include "port/passes.h"
#include "port/statement.h"
#include "port/variables.h"

#define MARK "WAVEPORT_RETURN"

// The word may come after macros that need no semicolon.
static bool stops(Span statement) {
  for (const Token *word = statement.begin; word < statement.end; word = token_skip(word))
    if (token_in(word, "return throw goto exit abort __builtin_unreachable __builtin_trap") ||
        (token_is(word, "assert") && token_in(word + 2, "0 false")))
      return true;
  return false;
}

static bool may_finish(const Statement *statement) {
  const Statement *last = statement->child;
  while (last && last->next) last = last->next;
  Span test = statement->condition;
  switch (statement->kind) {
  case STATEMENT_BLOCK: return !last || may_finish(last);
  case STATEMENT_IF:
    if (last == statement->child) return !token_is(statement->span.begin + 1, "constexpr");
    return may_finish(statement->child) || may_finish(last);
  case STATEMENT_SWITCH:
    return !span_find(statement->span, "default") || span_find(statement->span, "break") ||
           may_finish(last);
  case STATEMENT_LOOP:
    return span_find(statement->span, "break") ||
           (test.begin < test.end &&
            (test.end > test.begin + 1 || !token_in(test.begin, "true 1")));
  default: return !stops(statement->span);
  }
}

static bool returns_plain_value(const Function *function) {
  const Token *last = function->name - 1;
  while (token_is(last, "::") && last[-1].kind == TOKEN_NAME) last -= 2;
  while (token_in(last, "__device__ __host__ __forceinline__ inline static const")) last--;
  return last >= function->first && !token_in(function->name, "main operator") &&
         (type_size((Span){last, last + 1}) || token_is(last, "cudaError_t") ||
          token_is(last, "hipError_t"));
}

// Which statement is last depends on the build.
static bool has_conditional(Span span) {
  for (const Token *token = span.begin; token < span.end; token++)
    if (token->branch != span.begin->branch) return true;
  return false;
}

static bool needs_mark(const Function *function) {
  const Token *close = token_match(function->body), *last = token_previous(close);
  Span body = {function->body, close + 1};
  if (token_is(last, MARK) || token_is(token_statement_begin(last), "return") ||
      function->body->branch != close->branch)
    return false;
  if (has_conditional(body) || span_find(body, "try")) return !span_find(body, "return");
  g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
  return may_finish(statement_read(function->body, memory));
}

void pass_returns(PortUnit *unit) {
  if (!port_may_be_cuda(unit)) return;
  for (unsigned i = 0; i < unit->functions->len; i++) {
    const Function *function = &g_array_index(unit->functions, Function, i);
    const Token *close = token_match(function->body);
    if (token_is(close - 1, MARK)) unit->state->needs_portable = true;
    if (close->in_directive || !returns_plain_value(function) || !needs_mark(function) ||
        !port_was_nvccs(unit, close))
      continue;
    edits_insert_before(unit->edits, close, MARK " ");
    unit->state->needs_portable = true;
    port_record(unit, close, "intrinsic", "missing return", EFFORT_MECHANICAL);
  }
}
