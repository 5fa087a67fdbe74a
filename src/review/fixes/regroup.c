// The new launch may be larger than the old, so the kernel is told the old one's extent.
#include "review/fixes/regroup.h"

#include "review/host/query.h"

GPtrArray *regroup_launches(Change *change, const Analysis *analysis, const Kernel *kernel) {
  if (!kernel_is_independent(analysis->code, kernel->definition) ||
      kernel_helpers_use_builtins(analysis->code, kernel->definition) ||
      code_reaches(analysis->code, function_body(kernel->definition), "printf"))
    return NULL;
  g_autoptr(GPtrArray) launches = change_launches(change, analysis, kernel);
  if (!launches) return NULL;
  EACH(const HostLaunch, launch, launches)
  if (!span_is_pure(launch->grid) || !span_is_pure(launch->block) || !launch->argument_count)
    return NULL;
  return g_steal_pointer(&launches);
}

void change_add_parameter(Change *change, const Function *function, const char *declaration) {
  EACH(const Token, name, code_mentions(change->code, function->name)) {
    const Token *open = call_parentheses(name);
    if (open && !name->in_directive &&
        (name == function->name || !code_function_at(change->code, name)))
      change_replace(change, span_of(open), "(%s, ", declaration);
  }
}

void change_add_argument(Change *change, const HostLaunch *launch, const char *value) {
  const Token *before = launch->arguments[0].begin - 1;
  change_replace(change, span_of(before), token_is(before, "(") ? "(%s, " : ", %s,", value);
}

static const char *threads_text(const Code *code, const HostLaunch *launch, int axis) {
  const char *grid = extent_text(code, launch->grid, axis),
             *block = extent_text(code, launch->block, axis);
  if (launch->grid_is_fixed && launch->shape.grid[axis] == 1 && axis > 0) grid = "1";
  if (launch->block_is_fixed && launch->shape.block[axis] == 1) return grid;
  return g_str_equal(grid, "1") ? block : text_format("%s * %s", grid, block);
}

static const char *dim3_text(const char *const parts[3]) {
  if (!g_str_equal(parts[2], "1"))
    return text_format("dim3(%s, %s, %s)", parts[0], parts[1], parts[2]);
  return g_str_equal(parts[1], "1") ? text_format("dim3(%s)", parts[0])
                                    : text_format("dim3(%s, %s)", parts[0], parts[1]);
}

static bool adds_rows(const Shape *shape, const Grouping *grouping) {
  return shape_is_flat(shape) && (grouping->order[0] == 1 || grouping->block[1] > 1);
}

typedef struct {
  const Code *code;
  const HostLaunch *launch;
} Caller;

static const char *argument_for(const Token *token, const void *data) {
  const Caller *caller = data;
  const Variable *variable = code_variable(caller->code, token);
  if (!variable || variable->parameter < 0) return NULL;
  return operand_of(caller->launch->arguments[variable->parameter]);
}

// The old launch's threads along each axis, as text and as numbers. With rows of a given length,
// the third text is the number of all threads.
static bool measure(const Code *code, const HostLaunch *launch, const Grouping *grouping,
                    const char *texts[3], double sizes[3]) {
  const Shape *shape = &launch->shape;
  for (int axis = 0; axis < 3; axis++) {
    texts[axis] = threads_text(code, launch, axis);
    sizes[axis] = (double)shape->grid[axis] * shape->block[axis];
  }
  if (sizes[0] > INT32_MAX) return false;
  if (!adds_rows(shape, grouping)) return true;
  if (span_is_empty(grouping->row_length)) {
    texts[0] = extent_text(code, launch->block, 0);
    texts[1] = extent_text(code, launch->grid, 0);
    sizes[0] = shape->block[0];
    sizes[1] = shape->grid[0];
    return true;
  }
  Binding arguments[MAX_BINDINGS];
  launch_bindings(code, launch, arguments);
  double length = (double)value_with(code, grouping->row_length, arguments).parts[0];
  texts[2] = texts[0];
  texts[0] = text_format("unsigned(%s)", text_expanded(code, span_unwrap(grouping->row_length),
                                                       argument_for, &(Caller){code, launch}));
  texts[1] = text_format("((%s - 1) / %s + 1)", texts[2], texts[0]);
  sizes[1] = sizes[0] / length;
  sizes[0] = length;
  return length >= 1 && span_is_pure(launch->call) &&
         !code_reaches(code, grouping->row_length, BUILTINS);
}

static bool relaunch(Change *change, const HostLaunch *launch, const Grouping *grouping) {
  const char *extents[3], *grid[3], *block[3];
  double sizes[3];
  if (!measure(change->code, launch, grouping, extents, sizes)) return false;
  for (int axis = 0; axis < 3; axis++) {
    int old = grouping->order[axis];
    unsigned covered = grouping->block[axis] * (axis ? 1 : grouping->repeats);
    if (axis > 0 && sizes[old] / covered > UINT16_MAX) return false;
    block[axis] = text_format("%u", grouping->block[axis]);
    grid[axis] = old == 2 && adds_rows(&launch->shape, grouping) ? "1"
                 : covered == 1 ? extents[old]
                                : text_format("(%s + %u) / %u", extents[old], covered - 1, covered);
  }
  if (!launch->grid_is_fixed)
    change_assume(change, "the grid of `%s` stays within the limits of its new shape",
                  word_of(launch->name));
  change_replace(change, launch->grid, "%s", dim3_text(grid));
  change_replace(change, launch->block, "%s", dim3_text(block));
  change_add_argument(change, launch, dim3_text(extents));
  return true;
}

// The parts of the dim3 `whole`, divided by the block's or with '%' their remainders.
static const char *parts_text(const char *whole, char operation, const unsigned block[3]) {
  const char *parts[3];
  for (int axis = 0; axis < 3; axis++)
    parts[axis] = block[axis] > 1
                      ? text_format("%s.%c %c %u", whole, 'x' + axis, operation, block[axis])
                  : operation == '%' ? "0"
                                     : text_format("%s.%c", whole, 'x' + axis);
  return text_format("%s, %s, %s", parts[0], parts[1], parts[2]);
}

// Declares the built-in variables that the kernel uses, as they were. `old` is the block.
static const char *stand_ins(const Kernel *kernel, const Grouping *grouping, const char *place,
                             const char *extent, const unsigned old[3]) {
  static const char *const names[] = {"gridDim", "blockDim", "blockIdx", "threadIdx"};
  const char *values[] = {parts_text(extent, '/', old),
                          text_format("%u, %u, %u", old[0], old[1], old[2]),
                          parts_text(place, '/', old), parts_text(place, '%', old)},
             *lines = "";
  if (!span_is_empty(grouping->row_length)) {
    const char *rank = text_format("(%1$s.y * %2$s.x + %1$s.x)", place, extent);
    lines = text_format("\nif (%s >= %s.z) return;", rank, extent);
    values[0] = text_format("%s.z / %u", extent, old[0]);
    values[2] = text_format("%s / %u, 0, 0", rank, old[0]);
    values[3] = text_format("%s %% %u, 0, 0", rank, old[0]);
  } else if (adds_rows(&kernel->shape, grouping)) {
    values[0] = text_format("%s.y", extent);
    values[1] = text_format("%s.x", extent);
    values[2] = text_format("%s.y, 0, 0", place);
    values[3] = text_format("%s.x, 0, 0", place);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
    if (code_reaches(kernel->code, function_body(kernel->definition), names[i]))
      lines = text_format("%s\nconst dim3 %s(%s);", lines, names[i], values[i]);
  return lines;
}

static void rewrite_kernel(Change *change, const Kernel *kernel, const Grouping *grouping,
                           const unsigned old[3]) {
  const Function *function = kernel->definition;
  Span body = function_body(function), whole = {function->first, body.end};
  const char *extent = change_fresh_name(change, whole, "extent"),
             *place = change_fresh_name(change, whole, "place"),
             *turn = change_fresh_name(change, whole, "turn"), *indices[3];
  for (int axis = 0; axis < 3; axis++)
    indices[grouping->order[axis]] =
        axis == 0 && grouping->repeats > 1
            ? text_format("(blockIdx.x * %u + %s) * blockDim.x + threadIdx.x", grouping->repeats,
                          turn)
            : text_format("blockIdx.%1$c * blockDim.%1$c + threadIdx.%1$c", 'x' + axis);
  const char *comment =
      "// The threads are regrouped. The code below sees them as they were first launched.";
  const char *start =
      text_format("const dim3 %1$s(%3$s,\n\t\t%4$s,\n\t\t%5$s);\n"
                  "if (%1$s.x >= %2$s.x || %1$s.y >= %2$s.y || %1$s.z >= %2$s.z) return;%6$s",
                  place, extent, indices[0], indices[1], indices[2],
                  stand_ins(kernel, grouping, place, extent, old));
  change_add_parameter(change, function, text_format("const dim3 %s", extent));
  if (grouping->repeats == 1)
    change_before(change, statement_with_pragmas(statement_at(body.begin + 1)).begin,
                  text_format("%s\n%s", comment, start));
  else
    change_body(change, function,
                text_format("%1$s\n#pragma unroll\nfor (unsigned %2$s = 0; %2$s < %3$u; %2$s++) "
                            "[=]() mutable {\n%4$s\n}();",
                            comment, turn, grouping->repeats,
                            text_indented(text_format(
                                "%s\n%s", start, change_text(change, token_inside(body.begin))))));
}

bool regroup_threads(Change *change, const Analysis *analysis, const Kernel *kernel,
                     const Grouping *grouping) {
  const Function *function = kernel->definition;
  g_autoptr(GPtrArray) launches = regroup_launches(change, analysis, kernel);
  // A kernel that cannot tell how the grid is cut may as well see blocks of one thread.
  bool is_plain = kernel_uses_only_global_indices(analysis->code, function),
       has_rows = adds_rows(&kernel->shape, grouping);
  bool needs_block = !is_plain && !(has_rows && span_is_empty(grouping->row_length));
  if (!launches || (needs_block && !change_needs_block(change, analysis, kernel)) ||
      (has_rows && code_uses_axis(analysis->code, function_body(function), "blockIdx", "y")))
    return false;
  EACH(const HostLaunch, launch, launches)
  if (adds_rows(&launch->shape, grouping) != has_rows || !relaunch(change, launch, grouping))
    return false;
  rewrite_kernel(change, kernel, grouping,
                 is_plain ? (const unsigned[3]){1, 1, 1} : kernel->shape.block);
  const Token *bounds = span_find((Span){function->first, function->name}, "__launch_bounds__");
  if (bounds)
    change_replace(change, token_inside(bounds + 1), "%u", grouping->block[0] * grouping->block[1]);
  return true;
}

bool regroup_blocks(Change *change, const Analysis *analysis, const Kernel *kernel,
                    unsigned threads) {
  const Shape *shape = &kernel->shape;
  double width = (double)shape->grid[0] * shape->block[0],
         height = (double)shape->grid[1] * shape->block[1];
  unsigned across = threads;
  while (across > 1 && height >= 2.0 * threads / across && across > MIN(width, 64)) across /= 2;
  return regroup_threads(change, analysis, kernel,
                         &(Grouping){{0, 1, 2}, {across, threads / across, 1}, .repeats = 1});
}
