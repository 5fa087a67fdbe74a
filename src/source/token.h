// A token points into its file's text. Spaces, comments and line splices lie between tokens, so no
// byte is lost. Directives and every #if branch are tokens like the rest. A file's tokens are one
// array with TOKEN_PADDING end markers on each side, so looking a few tokens away needs no check.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { TOKEN_PADDING = 8 };

typedef enum {
  TOKEN_END,
  TOKEN_NAME,
  TOKEN_NUMBER,
  TOKEN_STRING, // With its prefix and quotes. Raw strings too.
  TOKEN_CHARACTER,
  TOKEN_HEADER, // <name> or "name" after #include or __has_include.
  TOKEN_PUNCTUATOR,
  TOKEN_LAUNCH_OPEN, // <<<, however it is spaced. It is a bracket, as is >>>.
  TOKEN_LAUNCH_CLOSE,
} TokenKind;

typedef struct {
  const char *text;
  uint32_t length, line;
  int32_t to_match, to_parent, to_directive; // Distances, for the functions below.
  uint32_t branch : 27;                      // Index in Source.branches. 0 is outside every #if.
  TokenKind kind : 4;
  bool in_directive : 1;
} Token;

// The tokens from `begin` up to, and not including, `end`.
typedef struct {
  const Token *begin, *end;
} Span;

static inline bool token_is(const Token *token, const char *text) {
  return token->length == strlen(text) && memcmp(token->text, text, token->length) == 0;
}

static inline bool token_equal(const Token *a, const Token *b) {
  return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

static inline bool token_starts_with(const Token *token, const char *prefix) {
  return token->length >= strlen(prefix) && memcmp(token->text, prefix, strlen(prefix)) == 0;
}

// Whether it has no lower-case letter, as macros are written.
static inline bool token_is_capitals(const Token *token) {
  for (uint32_t i = 0; i < token->length; i++)
    if (token->text[i] >= 'a' && token->text[i] <= 'z') return false;
  return true;
}

// Whether the token is one of the space-separated words.
bool token_search_words(const Token *token, const char *words);
static inline bool token_in(const Token *token, const char *words) {
  // A short literal list costs a few compares: most tokens start with none of its characters.
  if (__builtin_constant_p(strlen(words)) && strlen(words) <= 24) {
    bool possible = false;
#pragma GCC unroll 24
    for (size_t i = 0; i < strlen(words); i++)
      possible |= (i == 0 || words[i - 1] == ' ') && words[i] == *token->text;
    if (!possible) return false;
  }
  return token->length && token_search_words(token, words);
}

// The other bracket of a pair: () [] {} <<<>>>. NULL for other tokens and unmatched brackets.
static inline const Token *token_match(const Token *token) {
  return token->to_match ? token + token->to_match : NULL;
}

// The opening bracket around the token, or NULL. Brackets in a directive pair up only there.
static inline const Token *token_parent(const Token *token) {
  return token->to_parent ? token + token->to_parent : NULL;
}

// The # of the directive that holds the token, or NULL.
static inline const Token *token_directive(const Token *token) {
  return token->in_directive ? token + token->to_directive : NULL;
}

// The next token at the same depth: after an opening bracket, the one after its match.
static inline const Token *token_skip(const Token *token) {
  return token + (token->to_match > 0 ? token->to_match : 0) + 1;
}

// What lies between an opening bracket and its match. Empty when it has none.
static inline Span token_inside(const Token *open) {
  return (Span){open + 1, open + (open->to_match > 0 ? open->to_match : 1)};
}

// The neighbours in the same stream: from code they step over directives, and from a directive
// they stay inside it. Past the end they give a TOKEN_END, which has end markers around it too.
const Token *token_next(const Token *token);
const Token *token_previous(const Token *token);

// The whole directive that starts at `hash`.
Span token_directive_span(const Token *hash);

// For a < or > that brackets template arguments, the token at the other end. Otherwise NULL.
const Token *token_match_angle(const Token *angle);

// The first token of the statement or declaration that holds the token, and its last: the ; or }
// that ends it. Both stay within the innermost braces or macro body. `if (c) x;` is one statement.
const Token *token_statement_begin(const Token *token);
const Token *token_statement_last(const Token *token);

// Splits what is inside a bracket at its own commas. Stores at most `capacity` spans, and returns
// how many there are.
unsigned token_arguments(const Token *open, Span *arguments, unsigned capacity);

static inline bool span_holds(Span span, const Token *token) {
  return span.begin <= token && token < span.end;
}

// The first token of the span that is `text`, at any depth, or NULL.
static inline const Token *span_find(Span span, const char *text) {
  for (const Token *token = span.begin; token < span.end; token++)
    if (token_is(token, text)) return token;
  return NULL;
}

static inline const Token *span_find_equal(Span span, const Token *wanted) {
  for (const Token *token = span.begin; token < span.end; token++)
    if (token_equal(token, wanted)) return token;
  return NULL;
}

// Copies of the original text, for the caller to g_free.
char *token_text(const Token *token);
char *span_text(Span span);

// Hash and equality on the text, for a GHashTable keyed by tokens.
unsigned token_hash(const void *token);
int token_hash_equal(const void *a, const void *b);

// A token that stands for `text` in such a table's look-ups. It has no neighbours.
static inline Token token_of(const char *text) {
  return (Token){.text = text, .length = strlen(text), .kind = TOKEN_NAME};
}
