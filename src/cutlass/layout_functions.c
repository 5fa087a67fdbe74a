// CuTe's functions and types by name. A row says what its arguments must be. Most operations pass
// under a swizzle, so the row can ask for it to be taken off first and put back afterwards.
#include "cutlass/layout_algebra.h"

#include <string.h>

typedef struct {
  Algebra *algebra;
  const Terms *indices, *arguments;
  const Term *first, *second; // Of the arguments. The second may be NULL.
  int variant;
} Call;

enum { LOGICAL, ZIPPED, TILED, FLAT, PRODUCT };

static const Term *integer(const Call *call, gint64 number) {
  return term_leaf(call->algebra, TERM_INTEGER, number, 0);
}

static const Term *tuple(const Call *call) {
  return term_group(call->algebra, TERM_TUPLE, call->arguments);
}

static const Term *same(const Call *call) { return call->first; }

static const Term *order(const Call *call) {
  return term_leaf(call->algebra, TERM_ORDER, call->variant, 0);
}

static const Term *pointer(const Call *call) {
  if (call->first->number < 1 || call->first->number > 128)
    algebra_refuse(call->algebra, LAYOUT_MALFORMED, "an element has 1 to 128 bits");
  return term_leaf(call->algebra, TERM_POINTER, call->first->number, 0);
}

static const Term *swizzle(const Call *call) {
  const Term *shift = call->arguments->items[call->arguments->count == 3 ? 2 : 0];
  return term_swizzle(call->algebra, call->first->number, call->second->number, shift->number);
}

static const Term *make_layout(const Call *call) {
  if (term_is_layout(call->first)) return term_group(call->algebra, TERM_LAYOUT, call->arguments);
  if (call->arguments->count > 2)
    algebra_refuse(call->algebra, LAYOUT_MALFORMED, "a layout takes a shape and a stride");
  return layout_make(call->algebra, call->first, call->second);
}

static const Term *make_ordered(const Call *call) {
  return layout_ordered(call->algebra, call->first, call->second);
}

static const Term *mode_at(const Call *call, const Term *term, gint64 index) {
  if (index < 0 || index >= term_rank(term))
    algebra_refuse(call->algebra, LAYOUT_REFUSED, "there is no mode %" G_GINT64_FORMAT, index);
  return term_item(term, index);
}

static const Term *get(const Call *call) {
  const Term *term = call->first;
  for (unsigned i = 0; i < call->indices->count; i++)
    term = mode_at(call, term, call->indices->items[i]->number);
  return term;
}

enum { SIZE, COSIZE, RANK, DEPTH, SHAPE, STRIDE };

static const Term *measure(const Call *call) {
  const Term *term = get(call);
  if (!term_is_layout(term)) term = layout_make(call->algebra, term, NULL);
  switch (call->variant) {
  case SIZE: return integer(call, term_size(term));
  case COSIZE: return integer(call, term_cosize(term));
  case RANK: return integer(call, term_rank(term));
  case DEPTH: return integer(call, term->height);
  case SHAPE: return layout_shape(call->algebra, term);
  default: return layout_stride(call->algebra, term);
  }
}

static const Term *regroup(const Call *call, const Terms *items) {
  return term_group(call->algebra, term_is_layout(call->first) ? TERM_LAYOUT : TERM_TUPLE, items);
}

static const Term *select_modes(const Call *call) {
  Terms items = {0};
  for (unsigned i = 0; i < call->indices->count; i++)
    terms_add(call->algebra, &items, mode_at(call, call->first, call->indices->items[i]->number));
  return regroup(call, &items);
}

// take<B,E> keeps that range of modes. group<B,E> keeps the others too, and nests the range.
static const Term *take(const Call *call) {
  Terms inside = {0}, all = {0};
  gint64 begin = call->indices->items[0]->number, end = call->indices->items[1]->number;
  for (gint64 i = begin; i < end; i++)
    terms_add(call->algebra, &inside, mode_at(call, call->first, i));
  const Term *range = regroup(call, &inside);
  for (gint64 i = 0; i < begin; i++) terms_add(call->algebra, &all, mode_at(call, call->first, i));
  terms_add(call->algebra, &all, range);
  terms_add_items(call->algebra, &all, call->first, end);
  return call->variant ? regroup(call, &all) : range;
}

static const Term *append(const Call *call) {
  Terms items = {call->variant, {call->second}};
  terms_add_items(call->algebra, &items, call->first, 0);
  if (!call->variant) terms_add(call->algebra, &items, call->second);
  return regroup(call, &items);
}

static const Term *flatten(const Call *call) { return layout_flatten(call->algebra, call->first); }

static const Term *coalesce(const Call *call) {
  return (call->variant ? layout_filter : layout_coalesce)(call->algebra, call->first,
                                                           call->second);
}

static const Term *complement(const Call *call) {
  return layout_complement(call->algebra, call->first, call->second);
}

static const Term *compose(const Call *call, const Term *left, const Term *right) {
  Algebra *algebra = call->algebra;
  if (left->kind == TERM_SWIZZLE) return term_composed(algebra, left, integer(call, 0), right);
  if (!term_is_layout(left))
    algebra_refuse(algebra, LAYOUT_MALFORMED, "composition starts with a layout or a swizzle");
  if (right->kind == TERM_COMPOSED) {
    if (right->items[1]->number)
      algebra_refuse(algebra, LAYOUT_REFUSED, "the swizzled layout's offset must be 0");
    return compose(call, compose(call, left, right->items[0]), right->items[2]);
  }
  Term const *plain = term_plain(left);
  return term_under_swizzle(algebra, left,
                            right->kind == TERM_SWIZZLE
                                ? layout_compose_swizzle(algebra, plain, right)
                                : layout_compose(algebra, plain, right));
}

static const Term *composition(const Call *call) {
  if (call->arguments->count == 2) return compose(call, call->first, call->second);
  return term_composed(call->algebra, call->first, call->second, call->arguments->items[2]);
}

static const Term *inverse(const Call *call) {
  const Term *term = call->first;
  if (term->kind == TERM_SWIZZLE) return term;
  if (!term_is_layout(term))
    algebra_refuse(call->algebra, LAYOUT_MALFORMED, "only a layout or a swizzle has an inverse");
  if (term->kind == TERM_COMPOSED && term->items[1]->number)
    algebra_refuse(call->algebra, LAYOUT_REFUSED, "the swizzled layout's offset must be 0");
  const Term *plain =
      (call->variant ? layout_left_inverse : layout_right_inverse)(call->algebra, term_plain(term));
  return term->kind == TERM_COMPOSED ? compose(call, plain, term->items[0]) : plain;
}

static const Term *tile(const Call *call) {
  Algebra *algebra = call->algebra;
  int form = call->variant % PRODUCT;
  const Term *result = (call->variant >= PRODUCT ? layout_product : layout_divide)(
      algebra, call->first, call->second);
  if (form == LOGICAL) return result;
  result = layout_unzip(algebra, result, call->second);
  Terms modes = {0};
  for (int i = 0; i < 2; i++) {
    const Term *half = result->items[i];
    if (term_rank(half) > 1 && form >= FLAT - i)
      terms_add_items(algebra, &modes, half, 0);
    else
      terms_add(algebra, &modes, half);
  }
  return term_group(algebra, TERM_LAYOUT, &modes);
}

static const Term *interleave(const Call *call) {
  return layout_interleave(call->algebra, call->first, call->second, call->variant);
}

static const Term *tile_to_shape(const Call *call) {
  return layout_tile_to_shape(call->algebra, call->first, call->second,
                              call->arguments->count == 3 ? call->arguments->items[2] : NULL);
}

static const Term *max_common_vector(const Call *call) {
  Algebra *algebra = call->algebra;
  const Term *common =
      layout_compose(algebra, call->first, layout_right_inverse(algebra, call->second));
  const Term *run = term_item(layout_coalesce(algebra, common, NULL), 0);
  return integer(call, run->stride == 1 ? run->number : 1);
}

// A letter for each argument: L is a layout with no swizzle, and i an integer. S is a layout, and M
// a layout or a tuple, whose swizzle is put back on the result. P is a layout whose swizzle is
// dropped, Q that or a tuple, and ? anything. Those after | are optional, and * repeats the last.
// `indices` is how many integers go in <>, and -1 is any number. A type has its arguments there.
enum { TYPE = -2 };
static const struct {
  const char *names, *arguments;
  int indices;
  const Term *(*function)(const Call *call);
  int variant;
} functions[] = {
    {"Shape Stride Step Coord Tile tuple", "?*", TYPE, tuple, 0},
    {"Int C", "i", TYPE, same, 0},
    {"Layout", "?|?", TYPE, make_layout, 0},
    {"Swizzle Sw", "ii|i", TYPE, swizzle, 0},
    {"ComposedLayout", "???", TYPE, composition, 0},
    {"smem_ptr_flag_bits", "i", TYPE, pointer, 0},
    {"LayoutLeft GenColMajor", "", TYPE, order, 0},
    {"LayoutRight GenRowMajor", "", TYPE, order, 1},
    {"make_shape make_stride make_step make_coord make_tile make_tuple", "?*", 0, tuple, 0},
    {"make_layout", "?*", 0, make_layout, 0},
    {"make_ordered_layout", "??", 0, make_ordered, 0},
    {"size", "Q", -1, measure, SIZE},
    {"cosize", "P", -1, measure, COSIZE},
    {"rank", "Q", -1, measure, RANK},
    {"depth", "Q", -1, measure, DEPTH},
    {"shape", "Q", -1, measure, SHAPE},
    {"stride", "L", -1, measure, STRIDE},
    {"get layout", "M", -1, get, 0},
    {"select", "M", -1, select_modes, 0},
    {"take", "M", 2, take, 0},
    {"group", "M", 2, take, 1},
    {"append", "M?", 0, append, 0},
    {"prepend", "M?", 0, append, 1},
    {"flatten", "M", 0, flatten, 0},
    {"coalesce", "S|?", 0, coalesce, 0},
    {"filter", "S|?", 0, coalesce, 1},
    {"composition", "??|?", 0, composition, 0},
    {"complement", "P|?", 0, complement, 0},
    {"right_inverse", "?", 0, inverse, 0},
    {"left_inverse", "?", 0, inverse, 1},
    {"logical_divide", "S?", 0, tile, LOGICAL},
    {"zipped_divide", "S?", 0, tile, ZIPPED},
    {"tiled_divide", "S?", 0, tile, TILED},
    {"flat_divide", "S?", 0, tile, FLAT},
    {"logical_product", "S?", 0, tile, PRODUCT + LOGICAL},
    {"zipped_product", "S?", 0, tile, PRODUCT + ZIPPED},
    {"tiled_product", "S?", 0, tile, PRODUCT + TILED},
    {"flat_product", "S?", 0, tile, PRODUCT + FLAT},
    {"blocked_product", "SL", 0, interleave, 0},
    {"raked_product", "SL", 0, interleave, 1},
    {"tile_to_shape", "S?|?", 0, tile_to_shape, 0},
    {"max_common_vector", "LL", 0, max_common_vector, 0},
};

static const char *mismatch(char letter, const Term *term) {
  bool shape = term->kind == TERM_TUPLE || term->kind == TERM_INTEGER;
  if (letter == 'i') return term->kind == TERM_INTEGER ? NULL : "an integer";
  if (letter == 'L' && term->kind == TERM_COMPOSED) return "a layout with no swizzle";
  if (letter == '?' || term_is_layout(term) || (shape && strchr("MQ", letter))) return NULL;
  return "a layout, such as (4,8):(8,1)";
}

static void check_arguments(Algebra *algebra, const char *name, const char *letters,
                            const Terms *arguments) {
  unsigned i = 0;
  for (const char *letter = letters; *letter && i < arguments->count; letter += *letter != '*') {
    if (*letter == '|') continue;
    const char *wanted = mismatch(*letter == '*' ? letter[-1] : *letter, arguments->items[i++]);
    if (wanted)
      algebra_refuse(algebra, LAYOUT_MALFORMED, "argument %u of %s must be %s", i, name, wanted);
  }
  if (i < arguments->count || i < strcspn(letters, "|*"))
    algebra_refuse(algebra, LAYOUT_MALFORMED, "%s has too %s arguments", name,
                   i < arguments->count ? "many" : "few");
}

static bool has_name(const char *names, const char *name) {
  g_auto(GStrv) words = g_strsplit(names, " ", -1);
  return g_strv_contains((const char *const *)words, name);
}

const Term *layout_call(Algebra *algebra, const char *name, const Terms *indices,
                        const Terms *arguments) {
  size_t row = 0;
  while (row < G_N_ELEMENTS(functions) && !has_name(functions[row].names, name)) row++;
  if (row == G_N_ELEMENTS(functions))
    algebra_refuse(algebra, LAYOUT_MALFORMED, "'%s' is not a function or type of the algebra",
                   name);
  const char *letters = functions[row].arguments;
  int wanted = functions[row].indices;
  if (wanted == TYPE && arguments->count)
    algebra_refuse(algebra, LAYOUT_MALFORMED, "%s takes its arguments in <>", name);
  if (wanted >= 0 && indices->count != (unsigned)wanted)
    algebra_refuse(algebra, LAYOUT_MALFORMED, "%s takes %d integers in <>", name, wanted);
  if (wanted == TYPE)
    arguments = indices;
  else
    check_arguments(algebra, name, "|i*", indices);
  check_arguments(algebra, name, letters, arguments);

  const Term *first = arguments->items[0];
  Call call = {algebra,
               indices,
               arguments,
               *letters && strchr("SMPQ", *letters) ? term_plain(first) : first,
               arguments->count > 1 ? arguments->items[1] : NULL,
               functions[row].variant};
  const Term *result = functions[row].function(&call);
  return *letters && strchr("SM", *letters) ? term_under_swizzle(algebra, first, result) : result;
}
