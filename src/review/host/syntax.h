// Statements and patterns over tokens. Rules and fixes read source code through these.
#pragma once

#include "source/source.h"

#define EACH(Type, item, array)                                                                    \
  for (const GPtrArray *item##_all = (array); item##_all; item##_all = NULL)                       \
    for (Type *item = NULL, **item##_at = (Type **)item##_all->pdata;                              \
         item##_at && item##_at < (Type **)item##_all->pdata + item##_all->len &&                  \
         (item = *item##_at);                                                                      \
         item##_at++)
#define EACH_TOKEN(token, span) for (const Token *token = (span).begin; token < (span).end; token++)

static inline bool span_is_empty(Span span) { return span.begin >= span.end; }
static inline Span span_of(const Token *token) { return (Span){token, token + 1}; }

// These strings are interned, so they need no freeing and compare as pointers.
const char *word_of(const Token *token);
const char *text_of(Span span);
const char *text_format(const char *format, ...) G_GNUC_PRINTF(1, 2);
// Puts a tab before each line.
const char *text_indented(const char *lines);
// The text, in parentheses unless it is a single operand.
const char *operand_of(Span span);

bool span_equal(Span a, Span b);
Span span_unwrap(Span span); // Drops parentheses around the whole.

// Whether the token is this name, and not a member of that name.
bool token_names(const Token *token, const char *name);
unsigned span_count_name(Span span, const char *name);
// The first token that is one of the space-separated words, or NULL.
const Token *span_find_any(Span span, const char *words);

// The end of the name with its subscripts, members and call arguments: a[i].x
const Token *postfix_end(const Token *name);
// The end of the subscripts after a name, and their number.
const Token *subscripts_end(const Token *name);
unsigned count_subscripts(const Token *name);
// The ( of a call, which may follow template arguments, or NULL.
const Token *call_parentheses(const Token *name);
// Empty if the call has no such argument.
Span call_argument(const Token *name, unsigned index);
// Splits an expression at an operator outside brackets, as span_statements() splits statements.
unsigned span_split(Span span, const char *separator, Span *terms, unsigned capacity);
// Whether the expression from `name` to its postfix_end() is assigned to or incremented.
bool is_assigned(const Token *name);
// Whether a unary & stands before the name.
bool is_addressed(const Token *name);
// Whether the variable itself, not what it points to, may change in the span.
bool span_changes(Span span, const char *name);
// Whether the span has no assignment or increment.
bool span_is_pure(Span span);

// The statement that starts at the token, or at the first one after it that is not in a directive.
Span statement_at(const Token *token);
// Extends a statement back over the #pragma lines that belong to it.
Span statement_with_pragmas(Span statement);
// Splits a run of statements. Returns their number, of which at most `capacity` are stored.
unsigned span_statements(Span span, Span *statements, unsigned capacity);
// What is inside a statement's braces, or the statement itself if it has none.
Span statement_inside(Span statement);
// The smallest statement in `body` that is larger than `inner` and holds it. Empty if none does.
Span statement_around(Span body, Span inner);
// Likewise the smallest loop.
Span loop_around(Span body, Span inner);
// The statement that a for, while or do repeats.
Span loop_body(Span loop);

enum { MATCH_CAPACITY = 12 };
typedef struct {
  struct {
    const char *name; // In the pattern.
    Span span;
  } holes[MATCH_CAPACITY];
  unsigned count;
} Match;

// Matches the whole span against a pattern of words separated by spaces:
//   $name   one or more tokens, with brackets balanced and no ; outside them
//   ?name   the same, or nothing
//   @name   a statement
//   #name   an identifier
//   a|b     either token
// A name used twice must match the same tokens.
bool span_match(Span span, const char *pattern, Match *match);
Span match_get(const Match *match, const char *name);
