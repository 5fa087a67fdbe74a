// Reads a function's declaration, with or without a body, around its parameter list.
#pragma once

#include "source/source.h"

typedef struct {
  Span specifiers; // After any template head, and up to the name.
  Span name;       // Without its scope: `size`, `~Tile` or `operator+`.
  bool is_template, is_definition, is_defaulted;
  bool is_instance; // It specialises or instantiates a template.
} Declaration;

// Returns false if the bracket opens no parameters of a declaration. It cannot tell a declaration
// from a statement, so it is for use outside the bodies of functions.
bool declaration_read(const Token *open, Declaration *declaration);

// The parameter list of the function that a specifier, such as `static`, belongs to. Or NULL.
const Token *declaration_parameters(const Token *specifier);

// Whether it stands inside a class.
bool declaration_is_member(const Declaration *declaration);

// The innermost scope, the name, the parameters' types and a method's `const`, as a text that is
// the same for each declaration of one function. The caller frees it.
char *declaration_signature(const Declaration *declaration);

// A text that a template shares with its instances, and with templates of the same name.
char *declaration_template_name(const Declaration *declaration);
