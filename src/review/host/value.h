// What an expression is worth at its place in the program, found by following each name back to
// where it was last set: through macros, variables, parameters and small functions.
#pragma once

#include "review/host/code.h"

typedef enum {
  VALUE_UNKNOWN,
  VALUE_INTEGER,
  VALUE_REAL,
  VALUE_DIMENSIONS,
  VALUE_POINTER
} ValueKind;

typedef enum {
  CERTAIN,
  BY_DEFAULT, // The program can be told otherwise, as by its command line.
  ASSUMED,    // It rests on ASSUMED_INTEGER, or on the first of several values.
} Certainty;

typedef struct {
  ValueKind kind;
  Certainty certainty;
  int64_t parts[3]; // An integer, x, y and z, or the bytes allocated (0 if that is not known).
  double real;
  const Variable *allocation; // The variable that first held this pointer, or NULL.
} Value;

// Gives a name a value of the caller's choice: "i", or "threadIdx" with VALUE_DIMENSIONS.
typedef struct {
  const char *name;
  Value value;
} Binding;

enum { MAX_BINDINGS = 72 };

Value value_of(const Code *code, Span expression);
// `bindings` ends with a NULL name. A kernel's parameters are unknown unless bound.
Value value_with(const Code *code, Span expression, const Binding *bindings);

// For a part of a macro's body, at one of its uses.
Value value_in_macro(const Code *code, const Macro *macro, const Token *use, Span expression);

Value value_integer(int64_t number);
Value value_dimensions(int64_t x, int64_t y, int64_t z);
static inline bool value_is(Value value, int64_t number) {
  return value.kind == VALUE_INTEGER && value.certainty == CERTAIN && value.parts[0] == number;
}

// The size of a type, through typedefs and plain structs, or 0.
unsigned code_type_size(const Code *code, Span type);
// The braces of the struct with this name, or NULL.
const Token *code_struct(const Code *code, const Token *name);

// The Variable of each field between a struct's braces. The caller unrefs the array.
GPtrArray *code_fields(const Code *code, const Token *braces);
// The product of an array's extents, which is 1 for a scalar and 0 if one is not known.
uint64_t variable_elements(const Code *code, const Variable *array);
