// A file together with the project's headers, as one run of tokens with no directives and with the
// project's macros expanded. So a lock looks the same whether or not a macro spells it, and every
// token still knows where it came from.
//
// A few phrases become single names, which the evaluator can resolve: threadIdx.x is threadIdx_x,
// and tile.thread_rank() is thread_rank_of_tile, and lane_id() is threadIdx_lane. The marks of
// progress.h are left out, so a ported file gives the same program as its original.
#pragma once

#include "port/statement.h"
#include "port/unit.h"

enum { PROGRAM_MAX_TOKENS = 8 << 20 };

// What a token came from: itself, or the whole use of the macro that produced it.
typedef struct {
  const Source *source;
  Span span;
  const Token *spelling; // Where it is written, which may be in a macro's body or arguments.
} Origin;

typedef struct {
  PortUnit *unit;
  Source *source;
  GArray *functions;          // Function
  GArray *origins;            // Origin, for each line of `source`, which has a token to a line.
  GHashTable *by_name;        // Token to GPtrArray of Function
  GHashTable *bodies;         // Function to Statement, for statement_body.
  GHashTable *spelled;        // The places that program_own_spelling has given.
  GHashTable *reported;       // The tokens that have a finding, so that none gets two.
  GHashTable *volatile_names; // Of parameters, members and globals that are volatile or atomic.
  GHashTable *never_spin;     // Functions, for function_may_spin.
  bool may_spin;              // Whether loops and writes are worth looking at.
  unsigned searches;          // How many template parameters have been looked up.
  GPtrArray *memory;
} Program;

// `others` is an array of Source. Returns NULL for a program that is too large or too deeply
// nested.
Program *program_new(PortUnit *unit, const GPtrArray *others);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

// Zeroed memory that lasts as long as the program.
void *program_allocate(Program *program, size_t size);

// Parses the function when first asked. The program owns the result.
const Statement *statement_body(Program *program, const Function *function);

const Origin *program_origin(const Program *program, const Token *token);

// The token of the unit's own file that produced `token`, or NULL if another file did.
const Token *program_own_token(const Program *program, const Token *token);

// Where `token` is written, if that is in the unit's own file. It gives each place only once, since
// a macro's body may be used many times.
const Token *program_own_spelling(Program *program, const Token *token);

// The unit's own tokens that produce exactly `span`. Empty if the span starts or ends inside a
// macro's expansion, crosses an #if, or lies in another file.
Span program_own_span(const Program *program, Span span);

// Like program_own_token, but gives each token only once.
const Token *program_report_at(Program *program, const Token *token);

// The functions that have this name, or NULL.
const GPtrArray *program_functions_named(const Program *program, const Token *name);

// Whether the function is for the device, has a lambda that is, or has a macro among its
// specifiers.
bool function_may_use_device(const Function *function);

// The first token of the span that is one of the space-separated words, or equals `wanted`.
const Token *span_find_in(Span span, const char *words);

// Whether the token's text has `part` in it.
bool token_contains(const Token *token, const char *part);

// A lane number that comes from asm or a helper function is known only by its name.
bool token_names_lane(const Token *name);
