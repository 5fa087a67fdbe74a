// Questions that rules and fixes ask about source code.
#pragma once

#include "review/host/value.h"

#define BUILTINS "threadIdx blockIdx blockDim gridDim"
// Each has a float version, whose name ends in f.
#define DOUBLE_FUNCTIONS                                                                           \
  "exp exp2 exp10 expm1 log log2 log10 log1p pow sqrt rsqrt cbrt hypot sin cos tan asin acos "     \
  "atan atan2 sinh cosh tanh sinpi cospi erf erfc fmod fabs fmin fmax"

// for (T i = first; i < bound; i += step) body
typedef struct {
  const Token *counter;
  Span type; // Empty if the counter is declared outside.
  Span first, bound;
  Span step; // Empty for ++.
  Span body;
  bool is_inclusive;
} CountedLoop;

bool counted_loop_read(Span statement, CountedLoop *loop);
// `while (i < bound) { body i++; }`. `first` is what the counter was declared with.
bool counted_while_read(const Code *code, Span statement, CountedLoop *loop);

// Calls `visit` on each token of the span and of the macros and functions that it uses, each once,
// until it returns true. Returns that token, or NULL.
const Token *code_search(const Code *code, Span span,
                         bool (*visit)(const Token *token, const void *data), const void *data);
// The first of the space-separated words that the span reaches in that way, or NULL.
const Token *code_reaches(const Code *code, Span span, const char *words);
// Whether a macro's body names the variable for itself.
bool macro_reaches(const Code *code, const Macro *macro, const Variable *variable);
bool code_uses_axis(const Code *code, Span span, const char *builtin, const char *axis);

// Whether the code uses warp-level operations, assembly or cooperative groups.
bool code_uses_warps(const Code *code, Span span);
// Whether each thread works alone: none of those, and no shared memory or barriers.
bool kernel_is_independent(const Code *code, const Function *kernel);
// Whether, besides, the built-in indices appear only in whole global indices and grid strides, so
// that the kernel cannot tell how the grid is cut into blocks.
bool kernel_uses_only_global_indices(const Code *code, const Function *kernel);

// Whether the expression has the same value in every thread, and throughout the kernel: it has only
// constants, blockDim, gridDim, and parameters and variables that never change.
bool code_is_uniform(const Code *code, const Function *kernel, Span expression);
// The same, but it may also have blockIdx.
bool code_is_uniform_in_block(const Code *code, const Function *kernel, Span expression);
// Whether the span uses the variable, or a local one that was made from it.
bool code_depends_on(const Code *code, Span span, const Variable *source);
// Whether a function that the kernel calls reads threadIdx and the like for itself.
bool kernel_helpers_use_builtins(const Code *code, const Function *kernel);

// Whether the expression is worth blockIdx.x * blockDim.x + threadIdx.x, or gridDim.x * blockDim.x.
// A constant may stand for blockDim.x, if every launch has that width.
bool code_is_global_index(const Code *code, Span expression);
bool code_is_grid_stride(const Code *code, Span expression);

// Finds `index / divisor` or `index % divisor` on a thread's global index. Of several, it takes
// the one that moves a subscript on the line by one, given the kernel's arguments.
const Variable *code_split_index(const Code *code, const Function *kernel, Span line,
                                 const Binding *arguments, Span *divisor);

// Whether the variable, or each of its elements, is a struct or a vector such as float2.
bool code_is_compound(const Code *code, const Variable *variable);
// Whether the kernel takes fields from the elements of this pointer or array.
bool code_takes_fields(const Code *code, const Function *kernel, const char *name);
// Whether the line updates memory from its old value, inside a loop.
bool code_updates_in_loop(const Code *code, Place place);
bool variable_is_thread_array(const Variable *variable);
// The array that a name stands for, or that a pointer or parameter was given. Otherwise NULL.
const Variable *code_array_behind(const Code *code, const Token *name);
// The thread's own array that the line uses, or else a struct's, or one whose type has a name.
// Otherwise NULL.
const Variable *code_local_array_at(const Code *code, Place place);
// The place of the nearest `if` or `switch` around a line, or else that line.
Place code_branch_above(const Code *code, Place place);
// The smallest statement that holds the line's token at a place. Empty if there is none.
Span code_statement_at(const Code *code, Place place);

// Whether the statement only checks for errors, or only waits for the GPU.
bool statement_checks_errors(Span statement);
bool statement_synchronizes(Span statement);

// Whether the token is a double literal, or a macro or constant that stands for one.
bool code_is_double_constant(const Code *code, const Token *token);
// Whether it is a double that is set once. One that changes may be a sum that needs the digits.
bool variable_is_double_temporary(const Variable *variable);
// The statement at a place, if such constants and temporaries are all that is double in it.
Span code_accidental_double_at(const Code *code, Place place);

// The span's text as it would read elsewhere: each local variable gives way to its initial value.
// `rename` goes first, and gives a token's new text or NULL. It may itself be NULL. Interned.
const char *text_expanded(const Code *code, Span span,
                          const char *(*rename)(const Token *token, const void *data),
                          const void *data);

// Whether the expression has no load and no choice in it, so that a few values show all of it.
bool code_is_smooth(const Code *code, Span expression);
