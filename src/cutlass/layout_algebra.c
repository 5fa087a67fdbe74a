// The operations of the algebra. A layout is a tree whose leaves are size:stride. Results keep the
// nesting, and the strides of size-1 modes, that CuTe's have, so that they print the same.
#include "cutlass/layout_algebra.h"

typedef const Term *Operation(Algebra *algebra, const Term *layout, const Term *argument);

static const Term *mode(Algebra *algebra, gint64 size, gint64 stride) {
  return term_leaf(algebra, TERM_MODE, size, stride);
}

static const Term *integer(Algebra *algebra, gint64 number) {
  return term_leaf(algebra, TERM_INTEGER, number, 0);
}

static const Term *pair(Algebra *algebra, const Term *first, const Term *second) {
  return term_group(algebra, TERM_LAYOUT, &(Terms){2, {first, second}});
}

static const Term *unwrap(Algebra *algebra, const Terms *modes) {
  if (!modes->count) return mode(algebra, 1, 0);
  return modes->count == 1 ? modes->items[0] : term_group(algebra, TERM_LAYOUT, modes);
}

static gint64 divide_up(gint64 a, gint64 b) { return (a + b - 1) / b; }

static const Term *compact(Algebra *algebra, const Term *shape, bool from_right, gint64 step) {
  if (shape->kind == TERM_INTEGER)
    return mode(algebra, shape->number, shape->number == 1 ? 0 : step);
  if (shape->kind != TERM_TUPLE)
    algebra_refuse(algebra, LAYOUT_MALFORMED, "a shape holds only integers");
  Terms modes = {.count = shape->count};
  for (unsigned n = 0; n < shape->count; n++) {
    unsigned i = from_right ? shape->count - 1 - n : n;
    modes.items[i] = compact(algebra, shape->items[i], from_right, step);
    step = algebra_multiply(algebra, step, term_size(modes.items[i]));
  }
  return term_group(algebra, TERM_LAYOUT, &modes);
}

const Term *layout_make(Algebra *algebra, const Term *shape, const Term *stride) {
  if (!stride || stride->kind == TERM_ORDER)
    return compact(algebra, shape, stride && stride->number, 1);
  if (shape->kind == TERM_INTEGER && stride->kind == TERM_INTEGER)
    return mode(algebra, shape->number, stride->number);
  if (shape->kind != TERM_TUPLE || stride->kind != TERM_TUPLE || shape->count != stride->count ||
      !shape->count)
    algebra_refuse(algebra, LAYOUT_MALFORMED, "a shape and its stride must nest alike");
  Terms modes = {0};
  for (unsigned i = 0; i < shape->count; i++)
    terms_add(algebra, &modes, layout_make(algebra, shape->items[i], stride->items[i]));
  return term_group(algebra, TERM_LAYOUT, &modes);
}

// The size of the parts of `shape` whose place in `order` is before `place`.
static gint64 size_before(Algebra *algebra, const Term *shape, const Term *order, gint64 place) {
  if (order->kind == TERM_INTEGER)
    return order->number < place ? term_size(compact(algebra, shape, false, 1)) : 1;
  if (order->kind != TERM_TUPLE || shape->kind != TERM_TUPLE || order->count != shape->count)
    algebra_refuse(algebra, LAYOUT_MALFORMED, "an order needs an integer for each mode");
  gint64 size = 1;
  for (unsigned i = 0; i < order->count; i++)
    size = algebra_multiply(algebra, size,
                            size_before(algebra, shape->items[i], order->items[i], place));
  return size;
}

static const Term *ordered(Algebra *algebra, const Term *shape, const Term *order,
                           const Term *whole_shape, const Term *whole_order) {
  gint64 step = size_before(algebra, whole_shape, whole_order, order->number);
  if (order->kind == TERM_INTEGER) return compact(algebra, shape, false, step);
  Terms modes = {0};
  for (unsigned i = 0; i < order->count; i++)
    terms_add(algebra, &modes,
              ordered(algebra, shape->items[i], order->items[i], whole_shape, whole_order));
  return term_group(algebra, TERM_LAYOUT, &modes);
}

const Term *layout_ordered(Algebra *algebra, const Term *shape, const Term *order) {
  return !order || order->kind == TERM_ORDER ? layout_make(algebra, shape, order)
                                             : ordered(algebra, shape, order, shape, order);
}

static const Term *half_of(Algebra *algebra, const Term *layout, bool strides) {
  if (layout->kind == TERM_MODE) return integer(algebra, strides ? layout->stride : layout->number);
  Terms items = {0};
  for (unsigned i = 0; i < layout->count; i++)
    terms_add(algebra, &items, half_of(algebra, layout->items[i], strides));
  return term_group(algebra, TERM_TUPLE, &items);
}

const Term *layout_shape(Algebra *algebra, const Term *layout) {
  return half_of(algebra, layout, false);
}

const Term *layout_stride(Algebra *algebra, const Term *layout) {
  return half_of(algebra, layout, true);
}

const Term *layout_flatten(Algebra *algebra, const Term *term) {
  Terms leaves = {0};
  terms_add_leaves(algebra, &leaves, term);
  return leaves.items[0] == term ? term : term_group(algebra, term->kind, &leaves);
}

// Applies an operation to each mode that the tuple has an item for.
static const Term *by_mode(Algebra *algebra, Operation *operation, const Term *layout,
                           const Term *tuple, bool keep_rest) {
  if (tuple->count > term_rank(layout))
    algebra_refuse(algebra, LAYOUT_REFUSED, "the tiler has %u modes, and the layout only %u",
                   tuple->count, term_rank(layout));
  Terms modes = {0};
  for (unsigned i = 0; i < tuple->count; i++)
    terms_add(algebra, &modes, operation(algebra, term_item(layout, i), tuple->items[i]));
  if (keep_rest) terms_add_items(algebra, &modes, layout, tuple->count);
  return term_group(algebra, TERM_LAYOUT, &modes);
}

static Terms merge_modes(Algebra *algebra, const Terms *leaves) {
  Terms merged = {0};
  for (unsigned i = 0; i < leaves->count; i++) {
    const Term *next = leaves->items[i],
               *last = merged.count ? merged.items[merged.count - 1] : NULL;
    if (last && last->number * last->stride == next->stride)
      merged.items[merged.count - 1] =
          mode(algebra, algebra_multiply(algebra, last->number, next->number), last->stride);
    else if (next->number != 1)
      terms_add(algebra, &merged, next);
  }
  return merged;
}

static Terms coalesced(Algebra *algebra, const Term *layout) {
  Terms leaves = {0};
  terms_add_leaves(algebra, &leaves, layout);
  return merge_modes(algebra, &leaves);
}

const Term *layout_coalesce(Algebra *algebra, const Term *layout, const Term *profile) {
  if (profile && profile->kind == TERM_TUPLE)
    return by_mode(algebra, layout_coalesce, layout, profile, true);
  Terms modes = coalesced(algebra, layout);
  return unwrap(algebra, &modes);
}

const Term *layout_filter(Algebra *algebra, const Term *layout, const Term *profile) {
  if (profile && profile->kind == TERM_TUPLE)
    return by_mode(algebra, layout_filter, layout, profile, true);
  Terms leaves = {0}, moving = {0};
  terms_add_leaves(algebra, &leaves, layout);
  for (unsigned i = 0; i < leaves.count; i++)
    if (leaves.items[i]->stride) terms_add(algebra, &moving, leaves.items[i]);
  return layout_coalesce(algebra, unwrap(algebra, &moving), NULL);
}

// Takes every stride-th element of `modes`, and keeps the first `size` of those.
static const Term *compose_mode(Algebra *algebra, const Terms *modes, gint64 size, gint64 stride) {
  if (!stride) return mode(algebra, size, 0);
  Terms result = {0};
  for (unsigned i = 0; i + 1 < modes->count; i++) {
    gint64 extent = modes->items[i]->number, taken = MIN(divide_up(extent, ABS(stride)), size);
    if (stride % extent && stride > extent)
      algebra_refuse(algebra, LAYOUT_REFUSED,
                     "Stride Divisibility Condition: a stride of %" G_GINT64_FORMAT
                     " is not a whole number of modes of size %" G_GINT64_FORMAT,
                     stride, extent);
    if (size % taken)
      algebra_refuse(algebra, LAYOUT_REFUSED,
                     "Shape Divisibility Condition: a size of %" G_GINT64_FORMAT
                     " is not a multiple of the %" G_GINT64_FORMAT " that one mode supplies",
                     size, taken);
    if (taken > 1)
      terms_add(algebra, &result,
                mode(algebra, taken, algebra_multiply(algebra, stride, modes->items[i]->stride)));
    size /= taken;
    stride = divide_up(ABS(stride), extent) * (stride < 0 ? -1 : 1);
  }
  gint64 last = algebra_multiply(algebra, stride, modes->items[modes->count - 1]->stride);
  if (!result.count || size != 1) terms_add(algebra, &result, mode(algebra, size, last));
  return unwrap(algebra, &result);
}

static const Term *as_layout(Algebra *algebra, const Term *tiler) {
  if (tiler->kind == TERM_INTEGER) return layout_make(algebra, tiler, NULL);
  if (tiler->kind != TERM_MODE && tiler->kind != TERM_LAYOUT)
    algebra_refuse(algebra, LAYOUT_MALFORMED,
                   "a tiler is a layout, an integer, _ or a tuple of them");
  return tiler;
}

const Term *layout_compose(Algebra *algebra, const Term *layout, const Term *tiler) {
  if (tiler->kind == TERM_TUPLE) return by_mode(algebra, layout_compose, layout, tiler, false);
  if (tiler->kind == TERM_BLANK) return layout;
  tiler = tiler->kind == TERM_INTEGER ? mode(algebra, tiler->number, 1) : as_layout(algebra, tiler);
  Terms parts = {0};
  for (unsigned i = 0; i < tiler->count; i++)
    terms_add(algebra, &parts, layout_compose(algebra, layout, tiler->items[i]));
  if (tiler->count) return term_group(algebra, TERM_LAYOUT, &parts);

  // The last mode extends without end, so it stays even if its size is 1.
  terms_add_leaves(algebra, &parts, layout);
  const Term **last = &parts.items[parts.count - 1];
  if ((*last)->number == 1) *last = mode(algebra, 2, (*last)->stride);
  parts = merge_modes(algebra, &parts);
  return compose_mode(algebra, &parts, tiler->number, tiler->stride);
}

// The layout moves the bits that the swizzle reads and flips, which gives a new swizzle.
const Term *layout_compose_swizzle(Algebra *algebra, const Term *layout, const Term *swizzle) {
  gint64 bits = swizzle->items[0]->number, shift = swizzle->items[2]->number;
  gint64 mask = ((1 << bits) - 1) << swizzle->items[1]->number;
  if (!bits) return layout;
  guint64 read = layout_apply(algebra, layout, integer(algebra, mask << MAX(shift, 0)))->number;
  guint64 flipped = layout_apply(algebra, layout, integer(algebra, mask << MAX(-shift, 0)))->number;
  if (!read && !flipped) return layout;
  int count = __builtin_popcountll(read), from = g_bit_nth_lsf(read, -1),
      to = g_bit_nth_lsf(flipped, -1);
  if (count != __builtin_popcountll(flipped) || count > 31 ||
      (read | flipped) != ((((guint64)1 << count) - 1) << from | (((guint64)1 << count) - 1) << to))
    algebra_refuse(algebra, LAYOUT_REFUSED, "the layout scatters the swizzle's bits");
  return term_composed(algebra, term_swizzle(algebra, count, MIN(from, to), from - to),
                       integer(algebra, 0), layout);
}

// Fills `order` with the modes' indices by rising stride, and `position` with the distance between
// the indices that each mode steps through.
static void sort_by_stride(const Terms *modes, unsigned *order, gint64 *position) {
  for (unsigned i = 0; i < modes->count; i++) {
    unsigned at = i;
    for (; at && modes->items[order[at - 1]]->stride > modes->items[i]->stride; at--)
      order[at] = order[at - 1];
    order[at] = i;
    position[i] = i ? position[i - 1] * modes->items[i - 1]->number : 1;
  }
}

const Term *layout_complement(Algebra *algebra, const Term *layout, const Term *cotarget) {
  layout = layout_filter(algebra, layout, NULL);
  Terms modes = coalesced(algebra, layout), gaps = {0}, target = {0};
  unsigned order[LAYOUT_MAX_RANK];
  gint64 position[LAYOUT_MAX_RANK], covered = 1, repeats = 1;
  sort_by_stride(&modes, order, position);
  for (unsigned i = 0; i < modes.count; i++) {
    const Term *next = modes.items[order[i]];
    if (next->stride < covered)
      algebra_refuse(algebra, LAYOUT_REFUSED,
                     "a complement needs a layout whose modes do not overlap or run backwards");
    terms_add(algebra, &gaps, mode(algebra, next->stride / covered, covered));
    covered = next->stride * next->number;
  }
  if (!cotarget) cotarget = integer(algebra, term_cosize(layout));
  terms_add_leaves(algebra, &target,
                   term_is_layout(cotarget) ? term_plain(cotarget)
                                            : layout_make(algebra, cotarget, NULL));
  gint64 divisor = covered;
  for (unsigned i = 0; i < target.count; i++) {
    repeats *= divide_up(target.items[i]->number, divisor);
    divisor = divide_up(divisor, target.items[i]->number);
  }
  terms_add(algebra, &gaps, mode(algebra, repeats, covered));
  return layout_coalesce(algebra, unwrap(algebra, &gaps), NULL);
}

const Term *layout_right_inverse(Algebra *algebra, const Term *layout) {
  Terms modes = coalesced(algebra, layout), result = {0};
  unsigned order[LAYOUT_MAX_RANK];
  gint64 position[LAYOUT_MAX_RANK], covered = 1;
  sort_by_stride(&modes, order, position);
  for (unsigned i = 0; i < modes.count; i++) {
    const Term *next = modes.items[order[i]];
    if (next->stride != covered) continue;
    terms_add(algebra, &result, mode(algebra, next->number, position[order[i]]));
    covered *= next->number;
  }
  return layout_coalesce(algebra, unwrap(algebra, &result), NULL);
}

const Term *layout_left_inverse(Algebra *algebra, const Term *layout) {
  Terms modes = coalesced(algebra, layout), result = {0};
  unsigned order[LAYOUT_MAX_RANK];
  gint64 position[LAYOUT_MAX_RANK], covered = 1, step = 0, last_size = 1;
  sort_by_stride(&modes, order, position);
  for (unsigned i = 0; i < modes.count; i++) {
    const Term *next = modes.items[order[i]];
    last_size = next->number;
    if (!next->stride) continue;
    if (next->stride < 0 || next->stride % covered)
      algebra_refuse(algebra, LAYOUT_REFUSED,
                     "a left inverse needs each stride to divide the next larger one");
    terms_add(algebra, &result, mode(algebra, next->stride / covered, step));
    covered = next->stride;
    step = position[order[i]];
  }
  terms_add(algebra, &result, mode(algebra, last_size, step));
  return layout_coalesce(algebra, unwrap(algebra, &result), NULL);
}

const Term *layout_divide(Algebra *algebra, const Term *layout, const Term *tiler) {
  if (tiler->kind == TERM_TUPLE) return by_mode(algebra, layout_divide, layout, tiler, true);
  if (tiler->kind == TERM_BLANK) return layout;
  tiler = as_layout(algebra, tiler);
  const Term *rest = layout_complement(algebra, tiler, layout_coalesce(algebra, layout, NULL));
  return layout_compose(algebra, layout, pair(algebra, tiler, rest));
}

const Term *layout_product(Algebra *algebra, const Term *layout, const Term *tiler) {
  if (tiler->kind == TERM_TUPLE) return by_mode(algebra, layout_product, layout, tiler, true);
  if (tiler->kind == TERM_BLANK) return layout;
  tiler = as_layout(algebra, tiler);
  gint64 extent = algebra_multiply(algebra, term_size(layout), term_cosize(tiler));
  const Term *gaps = layout_complement(algebra, layout, integer(algebra, extent));
  return pair(algebra, layout, layout_compose(algebra, gaps, tiler));
}

const Term *layout_unzip(Algebra *algebra, const Term *layout, const Term *tiler) {
  if (tiler->kind != TERM_TUPLE) {
    if (term_rank(layout) != 2)
      algebra_refuse(algebra, LAYOUT_REFUSED, "a mode that _ leaves alone must have two parts");
    return layout;
  }
  const Term *split = by_mode(algebra, layout_unzip, layout, tiler, false);
  Terms tiles = {0}, rests = {0};
  for (unsigned i = 0; i < split->count; i++) {
    terms_add(algebra, &tiles, split->items[i]->items[0]);
    terms_add(algebra, &rests, split->items[i]->items[1]);
  }
  terms_add_items(algebra, &rests, layout, tiler->count);
  return pair(algebra, term_group(algebra, TERM_LAYOUT, &tiles),
              term_group(algebra, TERM_LAYOUT, &rests));
}

static const Term *pad(Algebra *algebra, const Term *layout, unsigned rank) {
  if (term_rank(layout) == rank) return layout;
  Terms modes = {0};
  terms_add_items(algebra, &modes, layout, 0);
  while (modes.count < rank) terms_add(algebra, &modes, mode(algebra, 1, 0));
  return term_group(algebra, TERM_LAYOUT, &modes);
}

const Term *layout_interleave(Algebra *algebra, const Term *block, const Term *tiler, bool raked) {
  unsigned rank = MAX(term_rank(block), term_rank(tiler));
  const Term *product =
      layout_product(algebra, pad(algebra, block, rank), pad(algebra, tiler, rank));
  const Term *first = product->items[raked], *second = product->items[!raked];
  Terms modes = {0};
  for (unsigned i = 0; i < rank; i++)
    terms_add(algebra, &modes,
              first->kind == TERM_MODE || term_rank(first) != term_rank(second)
                  ? pair(algebra, first, second)
                  : pair(algebra, term_item(first, i), term_item(second, i)));
  return term_group(algebra, TERM_LAYOUT, &modes);
}

const Term *layout_tile_to_shape(Algebra *algebra, const Term *block, const Term *shape,
                                 const Term *order) {
  const Term *target = layout_make(algebra, shape, NULL);
  if (term_rank(block) > term_rank(target))
    algebra_refuse(algebra, LAYOUT_REFUSED, "the block has more modes than the shape");
  block = pad(algebra, block, term_rank(target));
  Terms repeats = {0};
  for (unsigned i = 0; i < term_rank(target); i++) {
    gint64 whole = term_size(term_item(target, i)), part = term_size(term_item(block, i));
    if (whole % part)
      algebra_refuse(algebra, LAYOUT_REFUSED, "the block does not divide mode %u of the shape", i);
    terms_add(algebra, &repeats, integer(algebra, whole / part));
  }
  const Term *tiler = layout_ordered(algebra, term_group(algebra, TERM_TUPLE, &repeats), order);
  return layout_interleave(algebra, block, tiler, false);
}

// Returns the offset of the coordinate's integers, and adds the modes under its blanks to `kept`.
static gint64 slice(Algebra *algebra, const Term *layout, const Term *coordinate, Terms *kept) {
  if (coordinate->kind == TERM_BLANK) return terms_add(algebra, kept, layout), 0;
  if (coordinate->kind == TERM_INTEGER) {
    Terms leaves = {0};
    terms_add_leaves(algebra, &leaves, layout);
    algebra_multiply(algebra, coordinate->number / term_size(layout) + 1,
                     leaves.items[leaves.count - 1]->stride);
    return term_offset(layout, coordinate->number);
  }
  if (coordinate->kind != TERM_TUPLE || coordinate->count != layout->count)
    algebra_refuse(algebra, LAYOUT_REFUSED, "the coordinate does not nest as the shape does");
  gint64 offset = 0;
  for (unsigned i = 0; i < layout->count; i++)
    offset += slice(algebra, layout->items[i], coordinate->items[i], kept);
  return offset;
}

const Term *layout_apply(Algebra *algebra, const Term *layout, const Term *coordinate) {
  if (coordinate->kind == TERM_BLANK) return layout;
  Terms kept = {0};
  const Term *offset = integer(algebra, slice(algebra, term_plain(layout), coordinate, &kept));
  if (!kept.count)
    return integer(algebra, term_offset(term_under_swizzle(algebra, layout, mode(algebra, 1, 1)),
                                        offset->number));
  const Term *sliced = term_group(algebra, TERM_LAYOUT, &kept);
  if (layout->kind != TERM_COMPOSED || !offset->number)
    return term_under_swizzle(algebra, layout, sliced);
  if (layout->items[1]->kind == TERM_POINTER)
    algebra_refuse(algebra, LAYOUT_REFUSED, "a layout with a smem_ptr is sliced only at offset 0");
  return term_composed(algebra, layout->items[0],
                       integer(algebra, layout->items[1]->number + offset->number), sliced);
}
