// A reader of PTX: whole modules as nvcc writes them, and the fragments inside asm statements.
//
// The parser knows PTX's grammar and scopes, and nothing of what an instruction means. A body is a
// flat list of statements in which names already point at their declarations, branches at their
// labels, and constant expressions are folded.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define PTX_ERROR (ptx_error_quark())
GQuark ptx_error_quark(void);
typedef enum { PTX_ERROR_SYNTAX, PTX_ERROR_LIMIT } PtxError;

enum {
  PTX_MAX_NESTING = 64,        // of scopes, and of brackets and operators in one operand
  PTX_MAX_REGISTERS = 1 << 22, // in one function
};

// A scalar type, such as f32 or bf16x2.
typedef struct {
  const char *name; // without the dot
  char kind;        // 'b' bits, 'u' unsigned, 's' signed, 'f' floating point, 'p' predicate
  unsigned bits;    // of the whole value: 32 for f16x2
} PtxType;

typedef enum {
  PTX_SPACE_GENERIC,
  PTX_SPACE_REG,
  PTX_SPACE_PARAM,
  PTX_SPACE_GLOBAL,
  PTX_SPACE_SHARED,
  PTX_SPACE_LOCAL,
  PTX_SPACE_CONST,
} PtxSpace;

typedef struct {
  const char *name; // "%r" for %r<8>
  PtxSpace space;
  const PtxType *type;
  unsigned vector;    // 1, or N for .vN
  unsigned range;     // 8 for %r<8>, otherwise 0
  unsigned alignment; // in bytes
  uint64_t size;      // in bytes, of the whole array; 0 for name[]
  bool external;      // .extern, as dynamic shared memory is
  unsigned slot;      // a register's first number; a function's registers are numbered from 0
} PtxVariable;

typedef enum {
  PTX_NAME,        // a register, variable, special register, label or function
  PTX_PLACEHOLDER, // %N in a fragment; `value` is N
  PTX_INTEGER,     // `value`
  PTX_FLOAT,       // `real`; for 0f and 0d literals `value` has the bits and `float_bits` 32 or 64
  PTX_SINK,        // _
  PTX_VECTOR,      // {a, b}
  PTX_PAIR,        // d|p
  PTX_ADDRESS,     // [items[0] + value], or [items[0], items[1], ...] for textures
  PTX_LIST,        // (a, b) in a call
  PTX_EXPRESSION, // the operator `name` ("+", "<<", "?", "(u64)") on 1 to 3 items, not all constant
} PtxOperandKind;

typedef struct PtxOperand PtxOperand;
struct PtxOperand {
  PtxOperandKind kind;
  const char *name;            // "%r5", "tile"; "%laneid" for %%laneid; "%tid" for %tid.x
  const char *component;       // "x" in %tid.x, "b0" in %1.b0, otherwise NULL
  const PtxVariable *variable; // the declaration of `name` in scope, or NULL
  unsigned element;            // 5 for %r5 out of %r<8>
  int label;                   // the statement that `name` labels, or -1
  bool negated;                // !p
  bool is_unsigned;            // an integer with a U suffix, or too large for 63 bits
  unsigned float_bits;
  int64_t value;
  double real;
  PtxOperand *items;
  unsigned count;
};

// A .loc directive. `file` is a key of ptx_file_name().
typedef struct PtxLocation PtxLocation;
struct PtxLocation {
  unsigned file, line, column;
  const PtxLocation *inlined_at; // the call that this code was inlined into, or NULL
};

typedef enum { PTX_INSTRUCTION, PTX_LABEL, PTX_DECLARATION, PTX_OPEN, PTX_CLOSE } PtxStatementKind;

typedef struct {
  PtxStatementKind kind;
  const char *name;       // the opcode ("ld"), or the label
  const char **modifiers; // in order, without dots: "global", "L2::128B", "v4", "f32"
  unsigned modifier_count;
  PtxOperand *guard; // @p or @!p, otherwise NULL
  PtxOperand *operands;
  unsigned operand_count;
  const PtxVariable *variable; // of a declaration; `.reg .b32 a, b;` gives two statements
  const PtxLocation *location; // the last .loc, or NULL
  size_t begin, end;           // byte range in the PTX text
} PtxStatement;

typedef struct {
  const char *name; // mangled; "" for a fragment
  bool is_kernel;
  GPtrArray *parameters, *results; // of PtxVariable
  PtxStatement *statements;
  unsigned statement_count;
  unsigned register_count;
  unsigned max_threads[3], required_threads[3]; // .maxntid and .reqntid; zeros if absent
  unsigned min_blocks;                          // .minnctapersm, or 0
} PtxFunction;

// Everything reached from a module lives until ptx_module_free().
typedef struct {
  const char *target;     // "sm_90", or NULL
  GPtrArray *functions;   // of PtxFunction: those with a body
  GPtrArray *variables;   // of PtxVariable: those outside functions
  GHashTable *files;      // private
  GPtrArray *allocations; // private
  GStringChunk *strings;  // private
} PtxModule;

// Parses a module. An error names the line of the PTX and what was expected there.
PtxModule *ptx_parse_module(const char *text, GError **error);

// Parses the text of an asm statement, with C's escapes already decoded, as the module's only
// function. Braces need not balance and names need no declaration, because a scope may span several
// asm statements. The last semicolon is optional, and %= stays part of a name.
PtxModule *ptx_parse_fragment(const char *text, GError **error);

void ptx_module_free(PtxModule *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtxModule, ptx_module_free)

// The path that a .file directive gave this number, or NULL.
const char *ptx_file_name(const PtxModule *module, unsigned file);

// The type with this name ("f32"), or NULL.
const PtxType *ptx_type(const char *name);

// The state space with this name ("shared", "shared::cta"), or PTX_SPACE_GENERIC.
PtxSpace ptx_space(const char *name);

bool ptx_has_modifier(const PtxStatement *instruction, const char *modifier);

// The nth of an instruction's modifiers that are types, or NULL: cvt.rn.f32.s32 has f32, then s32.
const PtxType *ptx_instruction_type(const PtxStatement *instruction, unsigned nth);

// The first state space among an instruction's modifiers.
PtxSpace ptx_instruction_space(const PtxStatement *instruction);

// N for an instruction with .vN, otherwise 1.
unsigned ptx_instruction_vector(const PtxStatement *instruction);
