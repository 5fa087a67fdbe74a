// Turns the parsed text of one asm statement into C++ statements that call the support headers.
// Nothing here knows where the statement stands in its file.
#pragma once

#include "port/asm/forms.h"

typedef struct {
  char *expression;
  char constraint; // r, l, f, n and so on.
  bool is_output;
  bool has_effects; // Evaluating it twice, or not at all, may differ from evaluating it once.
  bool is_loose;    // It needs parentheses to the left of an assignment.
} AsmOperand;

// What a statement needs from, or leaves to, the statements around it.
typedef struct {
  bool takes_carry, leaves_carry, uses_carry;
  int closed_scopes, opened_scopes; // Of braces that have no partner in the statement.
  GPtrArray *open_registers;        // PtxVariable: declared in a scope that outlasts the statement.
  GPtrArray *free_names;            // Used, but not declared here.
} AsmLinks;

// The lists point into `code`, and the caller frees them with asm_links_clear().
AsmLinks asm_links(const PtxFunction *code);
void asm_links_clear(AsmLinks *links);

typedef struct {
  const AsmOperand *operands; // Outputs first, as %N counts them.
  unsigned operand_count;
  const char *carry;    // Where the carry flag lives, or NULL if within the statement.
  GHashTable *declared; // The names of registers that the function declares, or NULL.
  bool may_return;      // `return` here ends the thread.
} AsmContext;

typedef struct {
  GPtrArray *lines;   // Whole C++ statements.
  bool needs_braces;  // They are not one expression statement.
  GPtrArray *headers; // The support headers that they use.
  GPtrArray *notes;   // AsmNote
  char *problem;      // Why there is no translation, or NULL.
  const char *advice;
} AsmCode;

AsmCode *asm_translate(const PtxFunction *code, const AsmContext *context);
AsmCode *asm_refuse(const char *advice, const char *format, ...) G_GNUC_PRINTF(2, 3);
void asm_code_free(AsmCode *code);

// The C++ variable that stands for a register or for the carry flag, and its type.
char *asm_variable_name(const char *ptx_name);
const char *asm_variable_type(const PtxType *type);

#define ASM_CARRY_NAME "ptx_carry_flag"
#define ASM_REWRITE_ADVICE "write the HIP branch by hand, in C++"
