#include "source/token.h"

#include <glib.h>

// Template arguments longer than this are taken for comparisons, which keeps searches bounded.
enum { MAX_ANGLE_TOKENS = 256 };

#define END_MARKER {.text = ""}
static const Token nowhere[] = {END_MARKER, END_MARKER, END_MARKER, END_MARKER, END_MARKER,
                                END_MARKER, END_MARKER, END_MARKER, END_MARKER};

bool token_search_words(const Token *token, const char *words) {
  char first = *token->text;
  for (const char *word = words; first && (word = strchr(word, first)); word++) {
    if (word > words && word[-1] != ' ') continue;
    uint32_t same = 1;
    while (same < token->length && word[same] == token->text[same]) same++;
    if (same == token->length && (word[same] == ' ' || !word[same])) return true;
  }
  return false;
}

static const Token *neighbour(const Token *token, int step) {
  const Token *other = token + step, *end = nowhere + G_N_ELEMENTS(nowhere) / 2;
  if (token->kind == TOKEN_END) return end;
  if (token->in_directive) return token_directive(other) == token_directive(token) ? other : end;
  while (other->in_directive) other += step;
  return other;
}

const Token *token_next(const Token *token) { return neighbour(token, 1); }
const Token *token_previous(const Token *token) { return neighbour(token, -1); }

Span token_directive_span(const Token *hash) {
  const Token *end = hash + 1;
  while (token_directive(end) == hash) end++;
  return (Span){hash, end};
}

const Token *token_match_angle(const Token *angle) {
  int step = token_is(angle, "<") ? 1 : -1, depth = 0;
  if (step < 0 && !token_in(angle, "> >>")) return NULL;
  const Token *token = angle;
  for (int n = 0; n < MAX_ANGLE_TOKENS && token->kind != TOKEN_END; n++) {
    if (token->to_match * step < 0 || token_in(token, "; { } || ?")) return NULL;
    if (token_is(token, "<")) depth += step;
    if (token_in(token, "> >>")) depth -= step * (int)token->length;
    if (depth <= 0) return token;
    token = neighbour(token + token->to_match, step);
  }
  return NULL;
}

// Leaves parentheses and square brackets, so that only braces are around the result.
static const Token *outermost_in_statement(const Token *token) {
  for (const Token *open; (open = token_parent(token)) && !token_is(open, "{");) token = open;
  return token;
}

// The first token after a #define's name and parameters.
static const Token *macro_body(const Token *hash) {
  const Token *name = hash + 2;
  bool parameters = token_is(name + 1, "(") && name[1].text == name->text + name->length;
  return parameters ? token_skip(name + 1) : name + 1;
}

// Whether this } ends a statement, rather than an initialiser or a lambda inside one.
static bool ends_statement(const Token *brace) {
  const Token *after = token_next(brace);
  return !token_in(after, "; , ) ( . else");
}

const Token *token_statement_begin(const Token *token) {
  const Token *floor = token->in_directive ? macro_body(token_directive(token)) : NULL;
  token = outermost_in_statement(token);
  for (;;) {
    if (token->to_match < 0) token = token_match(token);
    const Token *before = token_previous(token);
    if (before->kind == TOKEN_END || (floor && before < floor) || token_in(before, "; {") ||
        (token_is(before, "}") && ends_statement(before)))
      return token;
    token = before;
  }
}

const Token *token_statement_last(const Token *token) {
  // A bracket that closes in another #if branch can close before the token.
  const Token *start = token;
  for (token = outermost_in_statement(token);;) {
    if (token->to_match > 0) token = token_match(token);
    const Token *after = token_next(token);
    if (token_is(token, ";") || (token_is(token, "}") && ends_statement(token)) ||
        after->kind == TOKEN_END || token_is(after, "}"))
      return MAX(token, start);
    token = after;
  }
}

// Whether the < follows a name and its > is followed by what only a template-id can be.
static const Token *template_arguments_end(const Token *token) {
  if (!token_is(token, "<") || token[-1].kind != TOKEN_NAME) return NULL;
  const Token *close = token_match_angle(token);
  return close && (token_in(close + 1, "( :: { , ) & * &&") || token_is(token - 2, "const") ||
                   (close[1].kind == TOKEN_NAME && token_in(close + 2, ", ) = [")))
             ? close
             : NULL;
}

unsigned token_arguments(const Token *open, Span *arguments, unsigned capacity) {
  Span inside = token_inside(open);
  unsigned count = 0;
  if (inside.begin == inside.end) return 0;
  for (const Token *token = inside.begin, *begin = token;; token = token_skip(token)) {
    const Token *close = token < inside.end ? template_arguments_end(token) : NULL;
    if (close) token = close;
    if (token < inside.end && (!token_is(token, ",") || token->in_directive != open->in_directive))
      continue;
    if (count < capacity) arguments[count] = (Span){begin, MIN(token, inside.end)};
    count++;
    begin = token + 1;
    if (token >= inside.end) return count;
  }
}

char *token_text(const Token *token) { return g_strndup(token->text, token->length); }

char *span_text(Span span) {
  if (span.begin >= span.end) return g_strdup("");
  return g_strndup(span.begin->text, span.end[-1].text + span.end[-1].length - span.begin->text);
}

unsigned token_hash(const void *token) {
  const Token *t = token;
  uint32_t hash = t->length;
  for (uint32_t i = 0; i < t->length; i++) hash = hash * 33 + (unsigned char)t->text[i];
  return hash;
}

int token_hash_equal(const void *a, const void *b) { return token_equal(a, b); }
