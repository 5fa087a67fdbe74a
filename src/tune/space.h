// The parameters, their values and the constraints between them. A candidate is a Point: one
// number whose digits, in mixed radix, index each parameter's values.
#pragma once

#include "source/evaluate.h"

enum { SPACE_MOST_PARAMETERS = 32, SPACE_MOST_VALUES = 4096 };

typedef guint64 Point;

// Up to three integer expressions in C, with commas between them.
typedef Source Expression;
enum { EXPRESSION_PARTS = 3 };
#define expression_free(expression) g_clear_pointer(&(expression), source_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Expression, source_free)

typedef struct {
  char *name;
  char *macro;       // What is defined to set it.
  GPtrArray *values; // Text. In ascending order if they are all numbers.
  GArray *numbers;   // gint64, for expressions. A word has a code of its own.
  bool ordered;      // They are all numbers.
  unsigned original; // The index of the value that the source has.
  Point stride;
} Parameter;

typedef struct {
  Parameter parameters[SPACE_MOST_PARAMETERS];
  unsigned count;
  Point size; // Before constraints.
  Point original;
  GPtrArray *constraints;
  // What other names in expressions mean. The caller fills both, and those given take precedence.
  Constants *given, *defined;
  GHashTable *words; // The values that are not numbers.
} Space;

Space *space_new(void);
void space_free(Space *space);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Space, space_free)

// Adds a parameter. `values` is a comma-separated list of words, numbers and ranges: 1..8,
// 32..256+32 or 16..256*2. `original` joins them, and if it is NULL the first takes its role.
bool space_add(Space *space, const char *name, const char *macro, const char *values,
               const char *original, GError **error);
bool space_constrain(Space *space, const char *condition, GError **error);

// Parses an expression of the parameters and constants. Fails if the original gives it no value.
Expression *space_expression(const Space *space, const char *text, GError **error);

// Fills in each part, and 1 for those that it lacks. Returns false if a part has no value.
bool space_evaluate(const Space *space, const Expression *expression, Point point,
                    gint64 values[EXPRESSION_PARTS]);

// Evaluates a source's tokens for the original.
Constant space_evaluate_span(const Space *space, Span span);

// Evaluates text that must not depend on the parameters.
bool space_constant(const Space *space, const char *text, gint64 *value, GError **error);

// Whether a point meets the constraints. The original always does.
bool space_allows(const Space *space, Point point);

unsigned space_digit(const Space *space, Point point, unsigned parameter);
const char *space_value(const Space *space, Point point, unsigned parameter);

// A point as "A=1 B=2", and back. A parameter that the text leaves out keeps its original value.
char *space_describe(const Space *space, Point point);
bool space_parse_point(const Space *space, const char *text, Point *point, GError **error);
