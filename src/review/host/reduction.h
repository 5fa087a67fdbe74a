// A block's tree reduction in shared memory, as a `for` or a `while`:
//
//   for (step ...) { if (condition) a[x] = combine(a[x], a[x + distance]); __syncthreads(); }
#pragma once

#include "review/host/launch.h"

enum { REDUCTION_MAX_TESTS = 6 };

typedef struct {
  Span loop;
  const Variable *step;   // What the loop counts with.
  Span first, test, next; // Of the loop.
  bool doubles;           // The count goes up, and so the distance does.
  // The parts of the conditions that pick threads, and those that compare elements.
  Span picks[REDUCTION_MAX_TESTS], comparisons[REDUCTION_MAX_TESTS];
  unsigned pick_count, comparison_count;
  Span combine;
  Span own; // The x above.
} Reduction;

// Reads the loop that starts at the token.
bool reduction_read(const Code *code, const Token *token, Reduction *reduction);

// The threads that reduce together: a whole block, or each of its rows.
typedef struct {
  const HostLaunch *launch; // For the kernel's arguments. May be NULL.
  const unsigned *block;
  unsigned threads;
} Team;

// Whether each team's elements are all combined into its first. Those elements may start anywhere,
// unless *starts_at_zero is set.
bool reduction_is_whole(const Code *code, const Reduction *reduction, const Team *team,
                        bool *starts_at_zero);

// Whether a later mention of the array can only read a team's first element.
bool reduction_reads_result(const Code *code, const Reduction *reduction, const Team *team,
                            const Token *use);

// The shared array or pointer that the token subscripts, or NULL.
const Variable *reduction_array(const Code *code, const Token *token);
// The last subscript after an array's name.
Span reduction_subscript(const Token *name);
// Whether the statement only declares an index.
bool reduction_declares_index(const Code *code, Span statement);

// How the update of a variable at `token` combines: "+", or the name of a function. NULL if it is
// no reduction. *mentions gets how often such an update names the variable.
const char *reduction_kind(Span scope, const Token *token, unsigned *mentions);
