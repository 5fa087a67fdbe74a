// The text of one translation unit: a file and the user's headers that it includes, with their
// functions, macros and variables.
#pragma once

#include "review/host/syntax.h"
#include "source/functions.h"

typedef struct {
  const char *name; // Interned.
  const Token *token;
  Span type;        // What stands before the first declarator, specifiers included.
  Span extents;     // [a][b]
  Span initializer; // After the =, or the brackets in `dim3 grid(a, b)`.
  Span statement;   // The whole declaration.
  Span scope;       // Empty at file scope.
  int parameter;    // Its position among its function's, or -1.
  bool is_pointer, is_restrict, is_alone; // Alone in its statement.
  bool is_macros; // A loop's counter that a macro declares. Its type and first value are in there.
} Variable;

typedef enum { DIALECT_CUDA, DIALECT_HIP, DIALECT_PORT } Dialect;

typedef struct {
  GPtrArray *sources;   // Source. The file itself is first, and every path is absolute.
  GPtrArray *functions; // Function
  Dialect dialect;
  GPtrArray *function_lists;                                   // The rest is private.
  GHashTable *macros, *variables, *functions_named, *mentions; // Each maps a name to a GPtrArray.
  GHashTable *locals; // The variables that have a scope, by position.
} Code;

// `flags` are the compiler's, of which -I and -D are read. It may be NULL.
Code *code_load(const char *path, const char *const *flags, GError **error);
void code_free(Code *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Code, code_free)

const Source *code_source_of(const Code *code, const Token *token);
Place code_place(const Code *code, const Token *token);
// The tokens of a place's line. Empty if its file is not part of the code.
Span code_line(const Code *code, Place place);

const Function *code_function_at(const Code *code, const Token *token);
// Each gives all that have the name, and never NULL.
const GPtrArray *code_functions_named(const Code *code, const Token *name);
const GPtrArray *code_macros_named(const Code *code, const Token *name);
const GPtrArray *code_mentions(const Code *code, const Token *name); // Of Token.

// The declaration that a name refers to, or NULL.
const Variable *code_variable(const Code *code, const Token *name);
// The variable that this very token declares, or NULL.
const Variable *code_declared_at(const Code *code, const Token *name);
// The field of this name, if all structs that have one give it the same type. Otherwise NULL.
const Variable *code_field(const Code *code, const Token *name);
// The name in a function's call, if it has one call and no other use. Otherwise NULL.
const Token *code_only_call(const Code *code, const Function *function);
const Variable *code_parameter(const Code *code, const Function *function, unsigned index);
// The variable that the first use of `name` in the span refers to, or NULL.
const Variable *code_variable_in(const Code *code, Span span, const char *name);

// A variable's type without storage classes and qualifiers: for a pointer or an array, that of
// its elements. Interned.
const char *variable_type_text(const Variable *variable);

static inline bool variable_is_local(const Variable *variable) {
  return variable && variable->parameter < 0 && !span_is_empty(variable->scope);
}

static inline Span function_body(const Function *function) {
  return (Span){function->body, token_skip(function->body)};
}
unsigned function_parameter_count(const Function *function);
// The position of a name among the function's template parameters, or -1.
int function_template_index(const Function *function, const Token *name);
// Splits template arguments or parameters that start at `open`, as token_arguments() does.
unsigned angle_arguments(const Token *open, Span *arguments, unsigned capacity);
