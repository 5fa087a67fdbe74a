// The edits of one fix, over any of the code's files, with what the fix takes for granted.
//
// New text is written with \n between lines and \t for each level of indentation. It takes on the
// indentation and line endings of the place where it goes.
#pragma once

#include "review/rule.h"
#include "source/edits.h"

struct Change {
  const Code *code;
  GHashTable *edits;      // Source to Edits.
  GPtrArray *assumptions; // Interned sentences. A fix with none provably keeps the results.
};

Change *change_new(const Code *code);
void change_free(Change *change);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Change, change_free)

void change_replace(Change *change, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);
// Adds lines before the statement or declaration that starts at the token, or after a statement.
void change_before(Change *change, const Token *token, const char *lines);
void change_after(Change *change, Span statement, const char *lines);
// Adds a definition, and a blank line, before a function and the comments above it.
void change_define(Change *change, const Function *function, const char *lines);
// Replaces what is between a function's braces.
void change_body(Change *change, const Function *function, const char *lines);
// Removes a statement, with its line if nothing else is on it.
void change_remove(Change *change, Span statement);
void change_assume(Change *change, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The span's text with the edits so far, less the indentation of its first line. Interned.
const char *change_text(Change *change, Span span);

// A name that starts with `stem` and is nowhere in `span`. An empty span is all the code.
const char *change_fresh_name(const Change *change, Span span, const char *stem);

// The code's own spelling of a CUDA runtime name, given without its prefix: "Graph_t".
const char *change_api(const Change *change, const char *name);
// An expression that shuffles `value` within 32 lanes. `way` is "down" or "xor".
const char *change_shuffle(const Change *change, const char *way, const char *value,
                           const char *lanes);

// The thread's number within its block.
const char *thread_rank_text(const Kernel *kernel);

// The kernel's launches, or NULL if it is also used in some other way. The caller unrefs it.
GPtrArray *change_launches(Change *change, const Analysis *analysis, const Kernel *kernel);

// Whether every launch has the sampled one's block shape. Notes an assumption if that is not sure.
bool change_needs_block(Change *change, const Analysis *analysis, const Kernel *kernel);

// Notes that a written pointer must not overlap the others, unless __restrict__ or the launches
// show it. Returns false if a launch shows the opposite.
bool change_needs_no_overlap(Change *change, const Analysis *analysis, const Kernel *kernel,
                             const Variable *written);

// Notes that a sum's order changes, unless its type is an integer.
void change_needs_any_order(Change *change, const char *name, Span type);

// One component of a launch's grid or block, as an expression.
const char *extent_text(const Code *code, Span extent, int axis);
