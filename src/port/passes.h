// The porter's own passes, and the state behind a PortUnit that they share.
#pragma once

#include "port/tree.h"

// The compilations that can reach a branch.
enum { REACH_DEVICE = 1, REACH_HOST = 2, REACH_NVIDIA = 4, REACH_AMD = REACH_DEVICE | REACH_HOST };

typedef struct UnitState {
  Tree *tree;
  TreeFile *file;
  const uint8_t *reach;      // By branch index.
  GArray *marks;             // Mark: where the effort is more than mechanical.
  GPtrArray *first_includes; // Interned names of the port's headers to include at the top.
  GHashTable *guarded;       // Tokens that have been given a WAVEPORT_TODO.
  bool needs_portable;
  GPtrArray *included, *includers;
  Constants *constants;
} UnitState;

typedef struct {
  const Token *token;
  Effort effort;
  const char *reason; // Interned.
} Mark;

// Runs every pass on a file, and leaves the results in it.
void unit_port(Tree *tree, TreeFile *file);

// Returns the REACH_ flags of each branch. The caller frees them.
uint8_t *branches_reach(const Source *source);

// How a name is being declared at this token, if it is.
typedef enum { DECLARES_NOTHING, DECLARES_MACRO, DECLARES_FUNCTION, DECLARES_OBJECT } Declares;
Declares declaration_at(const Token *name);

// Ports one use of a name that the compiler will form by pasting, at the token that causes it.
void names_use_pasted(PortUnit *unit, const Token *at, const NameRow *row);

// Notes the function that a __device__ or __global__ belongs to, for pass_spaces.
void spaces_note(Tree *tree, const TreeFile *file, const Token *specifier);

void pass_spaces(PortUnit *unit);
void pass_names(PortUnit *unit);
void pass_pasting(PortUnit *unit);
void pass_launches(PortUnit *unit);
void pass_shifts(PortUnit *unit);
void pass_lockstep(PortUnit *unit);
void pass_dialect(PortUnit *unit);
void pass_guards(PortUnit *unit);
void pass_includes(PortUnit *unit); // Last, as the others say what must be included.
void verdicts_collect(PortUnit *unit);
