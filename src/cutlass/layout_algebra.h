// What the parts of the layout algebra share. Each function may refuse, and then does not return.
#pragma once

#include "cutlass/layout.h"

typedef struct {
  unsigned count;
  const Term *items[LAYOUT_MAX_RANK];
} Terms;

// layout_term.c
G_NORETURN void algebra_refuse(Algebra *algebra, LayoutError code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
gint64 algebra_multiply(Algebra *algebra, gint64 a, gint64 b);
void terms_add(Algebra *algebra, Terms *terms, const Term *term);
void terms_add_items(Algebra *algebra, Terms *terms, const Term *term, unsigned first);
void terms_add_leaves(Algebra *algebra, Terms *terms, const Term *term);
const Term *term_leaf(Algebra *algebra, TermKind kind, gint64 number, gint64 stride);
const Term *term_group(Algebra *algebra, TermKind kind, const Terms *terms);
const Term *term_swizzle(Algebra *algebra, gint64 bits, gint64 base, gint64 shift);
const Term *term_composed(Algebra *algebra, const Term *swizzle, const Term *offset,
                          const Term *layout);
// Puts `layout` under the swizzle of `like`, if that has one.
const Term *term_under_swizzle(Algebra *algebra, const Term *like, const Term *layout);

// layout_algebra.c. Layouts here have no swizzle, unless the name says so.
const Term *layout_make(Algebra *algebra, const Term *shape, const Term *stride_or_order);
const Term *layout_ordered(Algebra *algebra, const Term *shape, const Term *order);
const Term *layout_shape(Algebra *algebra, const Term *layout);
const Term *layout_stride(Algebra *algebra, const Term *layout);
const Term *layout_flatten(Algebra *algebra, const Term *term);
const Term *layout_coalesce(Algebra *algebra, const Term *layout, const Term *profile);
const Term *layout_filter(Algebra *algebra, const Term *layout, const Term *profile);
const Term *layout_compose(Algebra *algebra, const Term *layout, const Term *tiler);
const Term *layout_compose_swizzle(Algebra *algebra, const Term *layout, const Term *swizzle);
const Term *layout_complement(Algebra *algebra, const Term *layout, const Term *cotarget);
const Term *layout_right_inverse(Algebra *algebra, const Term *layout);
const Term *layout_left_inverse(Algebra *algebra, const Term *layout);
const Term *layout_divide(Algebra *algebra, const Term *layout, const Term *tiler);
const Term *layout_product(Algebra *algebra, const Term *layout, const Term *tiler);
const Term *layout_unzip(Algebra *algebra, const Term *layout, const Term *tiler);
const Term *layout_interleave(Algebra *algebra, const Term *block, const Term *tiler, bool raked);
const Term *layout_tile_to_shape(Algebra *algebra, const Term *block, const Term *shape,
                                 const Term *order);
// An offset or, for a coordinate with a _ in it, a slice. The layout may be swizzled.
const Term *layout_apply(Algebra *algebra, const Term *layout, const Term *coordinate);

// layout_functions.c: name<indices>(arguments).
const Term *layout_call(Algebra *algebra, const char *name, const Terms *indices,
                        const Terms *arguments);
