// The state that translate.c, which writes statements, shares with operand.c, which writes
// operands.
#pragma once

#include "port/asm/translate.h"

// A register that the statement declares.
typedef struct {
  char *name;
  const char *type;
  bool is_read;
} AsmLocal;

typedef struct {
  const PtxFunction *source;
  const AsmContext *context;
  AsmCode *code;
  AsmLinks links;
  GPtrArray *bindings; // For each C++ operand, the local that holds it, or NULL.
  GPtrArray *locals;   // AsmLocal, in order of first use.
  GHashTable *slots;   // A register's number to its AsmLocal.
  GHashTable *taken;   // The names of the locals.
  const PtxStatement *instruction;
  GString *line;
} AsmWriter;

// Records the first reason why the statement cannot be translated.
void asm_fail(AsmWriter *writer, const char *advice, const char *format, ...) G_GNUC_PRINTF(3, 4);
void asm_fail_refused(AsmWriter *writer, const char *name, const AsmRefusal *refusal);

// Records a support header that the code needs, and a note if it is not NULL.
void asm_need(AsmWriter *writer, const char *header, const AsmNote *note);

// Each appends to writer->line. A source may be an address, which is then the instruction's
// `nth_address`. The suffix of a destination is left to the caller.
void asm_write_source(AsmWriter *writer, const PtxOperand *operand, unsigned nth_address);
void asm_write_video_source(AsmWriter *writer, const PtxOperand *operand);
void asm_write_destination(AsmWriter *writer, const PtxOperand *operand);
