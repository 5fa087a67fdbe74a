// The values of the algebra. They never change, so they share their parts. Limits are checked as
// each is made, which keeps every later walk short and every size and offset within 64 bits.
#include "cutlass/layout_algebra.h"

static const gint64 largest = G_GINT64_CONSTANT(1) << 48;

Algebra *algebra_new(void) {
  Algebra *algebra = g_new0(Algebra, 1);
  algebra->terms = g_ptr_array_new_with_free_func(g_free);
  return algebra;
}

void algebra_free(Algebra *algebra) {
  g_ptr_array_unref(algebra->terms);
  g_free(algebra);
}

void algebra_refuse(Algebra *algebra, LayoutError code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  algebra->error = g_error_new_valist(LAYOUT_ERROR, code, format, arguments);
  va_end(arguments);
  longjmp(algebra->escape, 1);
}

gint64 algebra_multiply(Algebra *algebra, gint64 a, gint64 b) {
  gint64 product;
  if (__builtin_mul_overflow(a, b, &product) || product > largest || product < -largest)
    algebra_refuse(algebra, LAYOUT_MALFORMED, "a size or an offset is past the limit of 2^48");
  return product;
}

void terms_add(Algebra *algebra, Terms *terms, const Term *term) {
  if (terms->count == LAYOUT_MAX_RANK)
    algebra_refuse(algebra, LAYOUT_MALFORMED, "there are more than %d modes", LAYOUT_MAX_RANK);
  terms->items[terms->count++] = term;
}

static bool has_modes(const Term *term) {
  return term->kind == TERM_TUPLE || term->kind == TERM_LAYOUT;
}

void terms_add_items(Algebra *algebra, Terms *terms, const Term *term, unsigned first) {
  for (unsigned i = first; i < term_rank(term); i++) terms_add(algebra, terms, term_item(term, i));
}

void terms_add_leaves(Algebra *algebra, Terms *terms, const Term *term) {
  if (!has_modes(term)) terms_add(algebra, terms, term);
  for (unsigned i = 0; has_modes(term) && i < term->count; i++)
    terms_add_leaves(algebra, terms, term->items[i]);
}

static Term *allocate(Algebra *algebra, TermKind kind, unsigned count) {
  if (algebra->terms->len >= LAYOUT_MAX_TERMS)
    algebra_refuse(algebra, LAYOUT_MALFORMED, "the expression is too large");
  Term *term = g_malloc0(sizeof *term + count * sizeof(Term *));
  g_ptr_array_add(algebra->terms, term);
  *term = (Term){.kind = kind, .count = count, .weight = 1};
  return term;
}

const Term *term_leaf(Algebra *algebra, TermKind kind, gint64 number, gint64 stride) {
  if (kind == TERM_MODE && number < 1)
    algebra_refuse(algebra, LAYOUT_MALFORMED, "a shape's extents must be 1 or more");
  algebra_multiply(algebra, number, stride ? stride : 1);
  Term *term = allocate(algebra, kind, 0);
  term->number = number;
  term->stride = stride;
  return term;
}

const Term *term_group(Algebra *algebra, TermKind kind, const Terms *terms) {
  enum { MOST_WEIGHT = 1024 };
  Term *term = allocate(algebra, kind, terms->count);
  term->number = 1;
  for (unsigned i = 0; i < terms->count; i++) {
    const Term *item = term->items[i] = terms->items[i];
    term->weight += item->weight;
    term->height = MAX(term->height, item->height + 1);
    if (kind == TERM_LAYOUT && item->kind != TERM_MODE && item->kind != TERM_LAYOUT)
      algebra_refuse(algebra, LAYOUT_MALFORMED, "a layout's modes must be layouts with no swizzle");
    if (kind == TERM_LAYOUT) term->number = algebra_multiply(algebra, term->number, item->number);
  }
  if (!terms->count) algebra_refuse(algebra, LAYOUT_MALFORMED, "a tuple cannot be empty");
  if (term->weight > MOST_WEIGHT || term->height > LAYOUT_MAX_DEPTH)
    algebra_refuse(algebra, LAYOUT_MALFORMED, "a tuple is too large or too deep");
  return term;
}

const Term *term_swizzle(Algebra *algebra, gint64 bits, gint64 base, gint64 shift) {
  if (bits < 0 || base < 0 || ABS(shift) < bits || bits + base + ABS(shift) > 31)
    algebra_refuse(algebra, LAYOUT_REFUSED,
                   "Swizzle<B,M,S> needs 0 <= B <= |S| and 0 <= M, within 31 bits");
  Terms parts = {3,
                 {term_leaf(algebra, TERM_INTEGER, bits, 0),
                  term_leaf(algebra, TERM_INTEGER, base, 0),
                  term_leaf(algebra, TERM_INTEGER, shift, 0)}};
  return term_group(algebra, TERM_SWIZZLE, &parts);
}

const Term *term_composed(Algebra *algebra, const Term *swizzle, const Term *offset,
                          const Term *layout) {
  if (swizzle->kind != TERM_SWIZZLE || !term_is_layout(layout) || layout->kind == TERM_COMPOSED ||
      (offset->kind != TERM_INTEGER && offset->kind != TERM_POINTER))
    algebra_refuse(algebra, LAYOUT_MALFORMED, "a swizzled layout is SWIZZLE o OFFSET o LAYOUT");
  if (!swizzle->items[0]->number && offset->kind == TERM_INTEGER && !offset->number) return layout;
  return term_group(algebra, TERM_COMPOSED, &(Terms){3, {swizzle, offset, layout}});
}

const Term *term_under_swizzle(Algebra *algebra, const Term *like, const Term *layout) {
  return like->kind == TERM_COMPOSED
             ? term_composed(algebra, like->items[0], like->items[1], layout)
             : layout;
}

bool term_is_layout(const Term *term) {
  return term->kind == TERM_MODE || term->kind == TERM_LAYOUT || term->kind == TERM_COMPOSED;
}

const Term *term_plain(const Term *term) {
  return term->kind == TERM_COMPOSED ? term->items[2] : term;
}

unsigned term_rank(const Term *term) { return has_modes(term) ? term->count : 1; }

const Term *term_item(const Term *term, unsigned index) {
  return has_modes(term) ? term->items[index] : term;
}

// A layout keeps its size in `number`.
gint64 term_size(const Term *layout) { return term_plain(layout)->number; }

gint64 term_cosize(const Term *layout) {
  layout = term_plain(layout);
  gint64 last = layout->kind == TERM_MODE ? (layout->number - 1) * ABS(layout->stride) : 0;
  for (unsigned i = 0; i < layout->count; i++) last += term_cosize(layout->items[i]) - 1;
  return last + 1;
}

static gint64 swizzled(const Term *swizzle, gint64 offset) {
  gint64 shift = swizzle->items[2]->number;
  gint64 mask = ((1 << swizzle->items[0]->number) - 1)
                << (swizzle->items[1]->number + MAX(shift, 0));
  return offset ^ (shift < 0 ? (offset & mask) << -shift : (offset & mask) >> shift);
}

// An index past the end runs on along the last mode.
gint64 term_offset(const Term *layout, gint64 index) {
  if (layout->kind == TERM_MODE) return index * layout->stride;
  if (layout->kind == TERM_SWIZZLE) return swizzled(layout, index);
  if (layout->kind == TERM_COMPOSED) {
    gint64 offset = term_offset(layout->items[2], index), start = layout->items[1]->number;
    if (layout->items[1]->kind == TERM_INTEGER) return swizzled(layout->items[0], start + offset);
    gint64 byte = offset * start / 8;
    return offset + (swizzled(layout->items[0], byte) - byte) * 8 / start;
  }
  gint64 offset = 0;
  for (unsigned i = 0; i < layout->count; i++) {
    gint64 size = layout->items[i]->number;
    offset += term_offset(layout->items[i], i + 1 < layout->count ? index % size : index);
    index /= size;
  }
  return offset;
}

static void print_half(GString *out, const Term *layout, bool strides, const char *mark) {
  if (layout->kind == TERM_MODE) {
    g_string_append_printf(out, "%s%" G_GINT64_FORMAT, mark,
                           strides ? layout->stride : layout->number);
    return;
  }
  for (unsigned i = 0; i < layout->count; i++)
    print_half(g_string_append_c(out, i ? ',' : '('), layout->items[i], strides, mark);
  g_string_append_c(out, ')');
}

static void print_items(GString *out, const Term *term, const char *mark, const char *between);

static void print(GString *out, const Term *term, const char *mark) {
  switch (term->kind) {
  case TERM_INTEGER: g_string_append_printf(out, "%s%" G_GINT64_FORMAT, mark, term->number); break;
  case TERM_BLANK: g_string_append_c(out, '_'); break;
  case TERM_ORDER: g_string_append(out, term->number ? "LayoutRight" : "LayoutLeft"); break;
  case TERM_POINTER: g_string_append_printf(out, "smem_ptr[%db](unset)", (int)term->number); break;
  case TERM_COMPOSED: print_items(out, term, mark, " o "); break;
  case TERM_TUPLE:
    print_items(g_string_append_c(out, '('), term, mark, ",");
    g_string_append_c(out, ')');
    break;
  case TERM_SWIZZLE:
    print_items(g_string_append(out, "Sw<"), term, "", ",");
    g_string_append_c(out, '>');
    break;
  default:
    print_half(out, term, false, mark);
    print_half(g_string_append_c(out, ':'), term, true, mark);
  }
}

static void print_items(GString *out, const Term *term, const char *mark, const char *between) {
  for (unsigned i = 0; i < term->count; i++)
    print(g_string_append(out, i ? between : ""), term->items[i], mark);
}

char *term_print(const Term *term, bool marks_static) {
  GString *out = g_string_new(NULL);
  print(out, term, marks_static ? "_" : "");
  return g_string_free(out, false);
}
