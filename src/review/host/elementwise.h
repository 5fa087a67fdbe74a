// A kernel in which a thread handles element i, in any of the usual spellings:
//
//   int i = GLOBAL_INDEX; if (i < n) work          int i = GLOBAL_INDEX; if (i >= n) return; work
//   int i = GLOBAL_INDEX; work                     a `for` or `while` that steps by the grid
#pragma once

#include "review/host/launch.h"

enum { MAX_CARRIED = 16 };

typedef struct {
  const Variable *index;
  Span bound; // Empty if there is no guard.
  Span work;  // Statements that use no built-in index.
  // Declarations before the guard that do not depend on the thread, a line each. Interned.
  const char *constants;
  bool is_grid_stride, has_rows, is_inner;
  bool steps_by_block;   // An inner loop in which a block walks its own row.
  bool follows_pointers; // Set by the caller, to have *(p + i) and `q = p + i` read as elements.
  const char *derived;   // Likewise those that come from the index.
  const Variable *carried[MAX_CARRIED]; // The variables of both kinds, in order.
  unsigned carried_count;
} Elementwise;

bool elementwise_read(const Code *code, const Function *kernel, Elementwise *form);
// Also allows y and z to pick a row. Their declarations and guards are then among the constants,
// and subscripts count from the pointer's first use.
bool elementwise_read_rows(const Code *code, const Function *kernel, Elementwise *form);

// Reads a grid-stride or block-stride `for` among other code. Its work may change outer variables.
bool elementwise_read_loop(const Code *code, Span loop, Elementwise *form);

// p[subscript], *(p + subscript), or the start of a local pointer: p + subscript, &p[subscript].
typedef struct {
  Span whole, subscript; // Empty for any other use.
  const Variable *alias; // The local pointer.
} ElementAccess;

ElementAccess elementwise_access(const Code *code, const Token *use);

// Whether the launch certainly has a thread for each element.
bool elementwise_is_covered(const Code *code, const Elementwise *form, const HostLaunch *launch);

// How the work uses a pointer: as p[scale * i + c], with 0 <= c < scale.
typedef struct {
  unsigned scale; // 0 if some use has another form.
  bool is_used, is_written;
  bool is_overwritten; // Its first use is an assignment that always runs.
} ElementUse;

ElementUse elementwise_use(const Code *code, const Elementwise *form, const Variable *pointer);
const Token *elementwise_first_use(const Code *code, const Elementwise *form,
                                   const Variable *pointer);
// The c of one such use.
int64_t elementwise_offset(const Code *code, const Elementwise *form, const Token *use);

// What does one element, given the work's text: a `return` in it then ends only that element.
const char *elementwise_text(const Elementwise *form, const char *work);

// Whether a mention of a pointer may change what it points to.
bool pointer_may_write(const Code *code, const Token *use);
// Whether the statements change no variable from outside, and cannot cut short a loop around them.
bool work_is_self_contained(const Code *code, Span work, bool is_in_loop);

// Whether the mention starts `p[i] = value;`, which always runs and does not read p.
bool work_overwrites(Span work, const Token *use);
