// What a file's tokens show of its variables' types. `a.member` is not followed, nor are
// other files' variables.
#pragma once

#include "port/unit.h"

typedef enum { NUMBER_NONE, NUMBER_SIGNED, NUMBER_UNSIGNED, NUMBER_REAL } NumberKind;

// For a built-in or fixed-width type. Any other, and `bool`, is NUMBER_NONE.
NumberKind type_number_kind(Span type);

// The type whose last word is given, without `const` and the like: `unsigned long` or `half2`.
Span type_ending_at(const Token *last);

// What a typedef or `using` of the file or its headers stands for. Scopes are ignored.
Span type_behind_aliases(PortUnit *unit, Span type);

typedef struct {
  const Token *name;
  Span type;      // Of its elements, if it has any.
  unsigned depth; // How many stars and array extents it has.
  const Token *scope_end;
} Variable;

// Where the scope of a name that is being declared ends. What parentheses declare lasts through the
// statement or body after them.
const Token *declaration_scope_end(const PortUnit *unit, const Token *name);

// The declaration that the name stands for, which may be the name itself. NULL if none shows.
const Variable *variable_at(PortUnit *unit, const Token *name);

// The type of `name` or `name[i][j]`, from the last token. Empty for a pointer, and if unknown.
Span operand_type_before(PortUnit *unit, const Token *last);
// The same from the first token.
Span operand_type_from(PortUnit *unit, const Token *first);

// The first token past a value that starts at the token: its comma, semicolon or closing bracket.
const Token *value_end(const Token *first);
