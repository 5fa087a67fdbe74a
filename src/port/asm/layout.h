// Puts a statement's translations into its file, beside the original.
#pragma once

#include "port/asm/statement.h"

// Every text of the statement must have its `code`.
void asm_lay_out(PortUnit *unit, const AsmStatement *statement);

// Declares a variable, for AMD alone, at the start of the block that `scope` opens.
void asm_declare(PortUnit *unit, const Token *scope, const char *type, const char *name);
