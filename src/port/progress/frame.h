// One call of a function: what its names stand for, and how their values differ between threads.
// Parameters stand for the caller's arguments. Scopes inside the function are ignored.
#pragma once

#include "port/progress/program.h"

typedef struct Frame Frame;
struct Frame {
  Program *program;
  const Function *function;
  Frame *caller;          // NULL for the function that the analysis starts from.
  const Token *call;      // The callee's name in the caller, or where a destructor runs.
  const Token *arguments; // The ( of the call, or NULL.
  GHashTable *variables;  // Token to Variable, made when first needed.
};

typedef struct Assignment Assignment;
struct Assignment {
  const Token *name;      // Where it is assigned or declared.
  Span value;             // Empty for ++, --, an asm output, or a declaration with no value.
  bool declares, updates; // `updates` is for ++, += and the like.
  Assignment *next;
};

void frame_free(Frame *frame);

// Every assignment to a local or parameter of this name, in order.
const Assignment *frame_assignments(Frame *frame, const Token *name);

// The assignment that this token starts, if it does.
bool assignment_at(const Token *name, Assignment *assignment);

// If the name is a parameter, gives the caller's argument for it.
Span frame_argument(const Frame *frame, const Token *name);

// The value of an expression, through locals that are assigned once.
Constant frame_evaluate(Frame *frame, Span expression);

// The variable or member that an address or a place belongs to, looking through local pointers,
// references and parameters. Its name is NULL if there is none.
typedef struct {
  const Token *name;
  bool in_shared_memory;
} Object;
Object frame_object(Frame *frame, Span place);

// The lanes in the cooperative group with this name, or 0 for a block, a grid or an unknown group.
unsigned frame_group_size(Frame *frame, const Token *name);

typedef enum { VARIES_NOT, VARIES_BY_WARP, VARIES_BY_LANE } Variation;

// How an expression's value differs among the threads of a block. It errs towards lanes.
Variation frame_variation(Frame *frame, Span expression);

// Whether it follows from thread indices and from values that all threads share, with no data.
bool frame_is_arithmetic(Frame *frame, Span expression);

// The threads of a model block. Its size makes half of it an odd number of warps, as in a small
// block.
enum { MODEL_WARPS = 30, MODEL_THREADS = 32 * MODEL_WARPS };
typedef struct {
  uint32_t warps[MODEL_WARPS];
} Threads;

// The threads for which the expression may equal `value`, or if `equal` is false, may differ from
// it. Returns whether that is known for every thread.
bool frame_threads(Frame *frame, Span expression, int64_t value, bool equal, Threads *threads);
