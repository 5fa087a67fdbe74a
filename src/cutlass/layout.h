// CuTe's layout algebra. Every integer counts as static, so results are those that CuTe gives at
// compile time, and what CuTe refuses with a static_assert is refused here.
#pragma once

#include "arch/arch.h"
#include "report/report.h"

#include <setjmp.h>

#define LAYOUT_ERROR g_quark_from_static_string("layout")
typedef enum { LAYOUT_MALFORMED, LAYOUT_REFUSED } LayoutError;

enum { LAYOUT_MAX_DEPTH = 64, LAYOUT_MAX_RANK = 64, LAYOUT_MAX_TERMS = 1 << 18 };

typedef enum {
  TERM_INTEGER,  // `number`
  TERM_TUPLE,    // A shape, a stride, a coordinate or a tiler.
  TERM_BLANK,    // _
  TERM_ORDER,    // LayoutLeft, or with `number` set LayoutRight.
  TERM_MODE,     // The layout number:stride.
  TERM_LAYOUT,   // A layout whose items are its modes.
  TERM_SWIZZLE,  // Its items are the integers B, M and S.
  TERM_POINTER,  // An offset of 0, in an address of elements of `number` bits.
  TERM_COMPOSED, // Its items are a swizzle, an offset and a layout.
} TermKind;

typedef struct Term Term;
struct Term {
  TermKind kind;
  gint64 number, stride;
  unsigned count;
  unsigned weight, height; // Of the tree that it heads.
  const Term *items[];
};

// Owns the terms of one expression. A refusal unwinds to layout_evaluate, which is the only way in.
typedef struct {
  GPtrArray *terms;
  jmp_buf escape;
  GError *error;
  bool marks_static; // The text wrote an integer as _4 or Int<4>, and so does the result.
} Algebra;

Algebra *algebra_new(void);
void algebra_free(Algebra *algebra);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Algebra, algebra_free)

// layout_parse.c: reads CuTe's printed notation, or its C++. The result lives as long as `algebra`.
const Term *layout_evaluate(Algebra *algebra, const char *text, GError **error);

// layout_term.c. The caller frees the text.
char *term_print(const Term *term, bool marks_static);
bool term_is_layout(const Term *term);    // Swizzled or not.
const Term *term_plain(const Term *term); // Less its swizzle.
unsigned term_rank(const Term *term);     // 1 for what is not a tuple of items.
const Term *term_item(const Term *term, unsigned index);
gint64 term_size(const Term *term);
gint64 term_cosize(const Term *layout);
gint64 term_offset(const Term *layout, gint64 index); // Of a layout or a swizzle.

typedef struct {
  const char *partition; // A thread-value layout over the expression's tile, or NULL.
  unsigned element_bytes;
  unsigned vector; // Elements that a thread moves at once. 0 is 1, or with a partition the widest.
  const char *svg_path;
  const Arch *const *archs;
  unsigned arch_count;
} LayoutOptions;

// layout_report.c: evaluates each expression, and if there is one draws it and counts its bank
// conflicts. What CuTe refuses is an error finding, and malformed text is a failure.
bool layout_report(char **expressions, const LayoutOptions *options, Report *report,
                   GError **error);
