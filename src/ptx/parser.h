// What the lexer, the operand parser and the statement parser share. After the first error the
// lexer yields only the end of input, so every loop ends and no caller has to check.
#pragma once

#include "ptx/ptx.h"

typedef enum {
  PTX_TOKEN_END,
  PTX_TOKEN_NAME,
  PTX_TOKEN_DIRECTIVE, // `text` has no dot
  PTX_TOKEN_PLACEHOLDER,
  PTX_TOKEN_NUMBER,
  PTX_TOKEN_STRING,
  PTX_TOKEN_PUNCTUATOR,
} PtxTokenKind;

typedef struct {
  PtxTokenKind kind;
  const char *text; // interned in the module
  size_t begin, end;
} PtxToken;

typedef struct {
  PtxModule *module;
  const char *source;
  bool is_fragment;
  PtxToken token;
  size_t previous_end;
  GString *spelling;
  GError *error;

  GHashTable *scopes[PTX_MAX_NESTING + 1]; // name to PtxVariable
  unsigned scope_count;
  unsigned operand_depth;

  PtxFunction *function;
  GArray *statements;
  const PtxLocation *location;
  GHashTable *locations; // the latest PtxLocation at each place, for inlined_at
} PtxParser;

void ptx_advance(PtxParser *parser);
bool ptx_at(const PtxParser *parser, const char *punctuator);
bool ptx_accept(PtxParser *parser, const char *punctuator);
void ptx_expect(PtxParser *parser, const char *punctuator);
// Returns the token's text, or "" after failing with "expected WHAT".
const char *ptx_take(PtxParser *parser, PtxTokenKind kind, const char *what);
void ptx_fail(PtxParser *parser, PtxError code, const char *format, ...) G_GNUC_PRINTF(3, 4);
void ptx_fail_expecting(PtxParser *parser, const char *what);

// Copies `size` bytes into memory that the module owns.
void *ptx_keep(PtxParser *parser, const void *data, size_t size);

PtxOperand ptx_parse_operand(PtxParser *parser);
// Parses operands separated by commas. In a call, parentheses hold lists.
PtxOperand *ptx_parse_operands(PtxParser *parser, bool is_call, unsigned *count);
