// Integer constant expressions, in code and in #if. A value may be unknown, and `0 && unknown` is
// still 0. Arithmetic is signed and 64 bits wide.
#pragma once

#include "source/source.h"

typedef struct {
  bool known;
  int64_t number;
} Constant;

typedef struct Evaluator Evaluator;
struct Evaluator {
  // Gives the value of a name, or with `defined` set, of defined(name) or __has_include(name). It
  // may call evaluate again.
  Constant (*resolve)(Evaluator *evaluator, const Token *name, bool defined);
  void *context;
  unsigned depth; // Starts at 0, and bounds recursion.
};

// Also knows casts, sizeof of built-in and vector types, and min and max.
Constant evaluate(Evaluator *evaluator, Span expression);

// Integer constants that files define: object-like macros, const and constexpr variables, and
// enumerators with a value. Scopes are ignored, so a name with differing definitions is unknown.
typedef struct Constants Constants;
Constants *constants_new(void);
void constants_free(Constants *constants);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Constants, constants_free)

// If the number is the 64 that a branch for AMD gives the size of a warp, the name of that
// constant.
const Token *constant_for_wave_size(const Source *source, const Token *number);

// The source must outlive `constants`. A macro for the size of a wave is left out.
void constants_add(Constants *constants, const Source *source);
Constant constants_evaluate(Constants *constants, Span expression);

// The Span of each of a name's values, or NULL if it has none.
const GArray *constants_definitions(const Constants *constants, const Token *name);

// The size of a built-in, fixed-width, half or vector type, or of a pointer. 0 when unknown.
unsigned type_size(Span type);

// How tightly a binary operator binds, from 1 for ||. 0 for any other token.
int constant_precedence(const Token *op);
Constant constant_apply(const Token *op, Constant left, Constant right);
