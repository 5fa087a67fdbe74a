// Finds a file's asm statements that hold PTX, and reads their text and operands.
#pragma once

#include "port/asm/translate.h"
#include "port/unit.h"

// One text that a statement can have.
typedef struct {
  char *key;         // The value of the part that macros supply.
  PtxModule *module; // NULL if it is not known or does not parse.
  AsmLinks links;
  AsmCode *code; // Its translation, once there is one, or the reason why there is none.
} AsmText;

// The statement as one arm of an #if inside it sees it. Most statements have one arm.
typedef struct {
  const Token *directive; // The # that starts the arm, or NULL for the last or only one.
  bool is_live;
  GArray *operands; // AsmOperand
  char *selector;   // The C++ for the part of the text that macros supply, or NULL.
  GPtrArray *texts; // AsmText. Empty in a macro that nothing uses.
} AsmArm;

typedef struct {
  const Token *keyword, *close; // `asm` or a macro that stands for it, and the last parenthesis.
  bool has_semicolon;           // That macro supplies the semicolon.
  bool is_ported;               // An earlier run gave it a HIP branch.
  const Token *scope;           // The { of its function, lambda or macro, or NULL.
  bool is_in_kernel;            // `scope` is a kernel's body.
  GPtrArray *arms;              // AsmArm
} AsmStatement;

// Returns an array of AsmStatement, in order. It leaves out those that AMD never compiles.
GPtrArray *asm_statements_find(PortUnit *unit);

const PtxFunction *asm_text_function(const AsmText *text);
