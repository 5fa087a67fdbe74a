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
  GHashTable *variables; // Name to a GArray of Variable, for variables.c.
  GHashTable *aliases;   // The name of a typedef to the last word of its type.
  GHashTable *lacked;    // What branches_lack_macro has found.
} UnitState;

typedef struct {
  const Token *token;
  Effort effort;
  const char *reason; // Interned.
} Mark;

// Runs every pass on a file, and leaves the results in it.
void unit_port(Tree *tree, TreeFile *file);

// Whether nvcc may be what compiles the file: it is CUDA, or a header that a CUDA file may include.
bool port_may_be_cuda(const PortUnit *unit);

// Whether nvcc does compile the token, as far as the tree shows, and an AMD build will too.
bool port_was_nvccs(const PortUnit *unit, const Token *token);

// Where a guard for the token can stand: at the start of its line, and inside any macro's body.
const Token *port_guard_position(const PortUnit *unit, const Token *token);

// Returns the REACH_ flags of each branch, for the caller to free. With the unit that is or
// includes the source, what the project's own macros say of the compute capability is known too.
uint8_t *branches_reach(const Source *source, const TreeFile *file, PortUnit *unit);

// Notes a macro that only some compute capabilities may have.
void branches_note_macro(Tree *tree, const Source *source, const Macro *macro);

// Whether the project defines the macro only for capabilities that AMD builds do not present.
bool branches_lack_macro(PortUnit *unit, const Token *name);

// The branch of the file's include guard, or 0.
unsigned guard_branch(const Source *source);

// How a name is being declared at this token, if it is.
typedef enum { DECLARES_NOTHING, DECLARES_MACRO, DECLARES_FUNCTION, DECLARES_OBJECT } Declares;
Declares declaration_at(const Token *name);

// Whether it declares one of the API's types or constants for builds that have no CUDA: it is under
// an #if, or names HIP's.
bool declaration_stands_in(const Source *source, const Token *name, const NameRow *row);

// Ports one use of a name that the compiler will form by pasting, at the token that causes it. One
// that it only might form gets no finding.
void names_use_pasted(PortUnit *unit, const Token *at, const NameRow *row, bool is_certain);

// For pass_spaces, these note a function whose specifier `word` may be, and a macro that may stand
// for some. The first returns the token up to which the declaration has been read.
const Token *spaces_note(Tree *tree, const TreeFile *file, const Token *word);
void spaces_note_macro(Tree *tree, const TreeFile *file, const Macro *macro);

// Gives each Function the specifiers that the project's macros stand for.
void spaces_expand(PortUnit *unit, GArray *functions);

// Goes before the name of a macro that tells AMD builds apart, to switch its branches off.
#define OWN_HIP_OFF "WAVEPORT_OFF_"
bool own_hip_is_switch(const Token *name);

// For the survey: notes one file, and then decides for all. Returns the files that are switched
// off.
void own_hip_note(TreeFile *file, const Source *source, const uint8_t *reach);
GPtrArray *own_hip_settle(Tree *tree);

// Provides for the CUDA that a file which is no source may write.
void generator_port(Tree *tree, TreeFile *file);

void pass_spaces(PortUnit *unit);
void pass_shared_objects(PortUnit *unit);
void pass_initialisers(PortUnit *unit);
void pass_float_casts(PortUnit *unit);
void pass_relaxed_rules(PortUnit *unit);
void pass_overflow(PortUnit *unit);
void pass_aliasing(PortUnit *unit);
void pass_returns(PortUnit *unit);
void pass_argument_order(PortUnit *unit);
void pass_unset_locals(PortUnit *unit);
void pass_gnu_extensions(PortUnit *unit);
void pass_host_checks(PortUnit *unit);
void pass_own_hip(PortUnit *unit);
void pass_names(PortUnit *unit);
void pass_pasting(PortUnit *unit);
void pass_launches(PortUnit *unit);
void pass_shifts(PortUnit *unit);
void pass_lockstep(PortUnit *unit);
void pass_dialect(PortUnit *unit);
void pass_guards(PortUnit *unit);
void pass_includes(PortUnit *unit); // Last, as the others say what must be included.
void verdicts_collect(PortUnit *unit);
