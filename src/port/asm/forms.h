// What each PTX instruction and special register becomes on AMD, or why it cannot be ported.
//
// In the tables a pattern is an opcode and the modifiers that must come with it, in any order, each
// with alternatives: "shf.l|r". A trailing * matches any text.
#pragma once

#include "ptx/ptx.h"
#include "report/report.h"

// A finding about code that does port.
typedef struct {
  const char *rule;
  Severity severity;
  Impact impact;
  const char *message, *fix;
} AsmNote;

enum {
  ASM_READS_CARRY = 1,
  ASM_WRITES_CARRY = 2,
  ASM_VIDEO = 4, // Operands may have suffixes and be negated.
};

typedef struct {
  const char *pattern;
  // One word of alternatives for each type, in order. Each becomes a template argument unless the
  // word starts with -.
  const char *types;
  // Optional modifiers. "rn" becomes the flag of that name, "lo=lt" another flag,
  // "equ=eq+unordered" two, and "weak=" none.
  const char *options;
  // A letter for each operand: d destination, a value, v vector, m address, 0 a literal zero that
  // is left out. Those after ? are optional.
  const char *operands;
  // $N is the Nth word of the pattern as matched. NULL joins all the words with underscores.
  const char *function;
  unsigned traits;
  const AsmNote *note;
} AsmForm;

// The forms that one support header implements. Both lists end with a row of zeros.
typedef struct {
  const char *header;
  const AsmForm *forms;
} AsmFamily;
extern const AsmFamily asm_families[];

typedef struct {
  const char *pattern;
  const char *what, *advice;
} AsmRefusal;
extern const AsmRefusal asm_refused_instructions[], asm_refused_registers[];

typedef struct {
  const char *pattern;
  const char *function; // NULL for the register's name, with _x for a component.
  const AsmNote *note;
} AsmRegister;
extern const AsmRegister asm_registers[];

typedef struct {
  const AsmForm *form;
  const char *header;
  char *callee;           // "wp_ptx::cvt<int, float, wp_ptx::rni>"
  unsigned operand_count; // Without a cache policy, which means nothing on AMD.
} AsmMatch;

// Finds the form of an instruction. The caller frees match->callee.
bool asm_match(const PtxStatement *instruction, AsmMatch *match);

// The same, giving only the form, or NULL.
const AsmForm *asm_form(const PtxStatement *instruction);

// Whether any form, ported or refused, has this opcode.
bool asm_is_opcode(const char *opcode);

// Each returns NULL if the table has no row for it.
const AsmRefusal *asm_refused_instruction(const PtxStatement *instruction);
const AsmRefusal *asm_refused_register(const char *name);
const AsmRegister *asm_special_register(const char *name);

// "ld.global.u32"
char *asm_mnemonic(const PtxStatement *instruction);
