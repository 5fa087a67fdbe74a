// The new launch may be larger than the old, so the kernel is told the old one's extent.
#include "review/fixes/regroup.h"

#include "review/host/query.h"

GPtrArray *regroup_launches(Change *change, const Analysis *analysis, const Kernel *kernel) {
  if (!kernel_is_independent(analysis->code, kernel->definition) ||
      kernel_helpers_use_builtins(analysis->code, kernel->definition))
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

static bool relaunch(Change *change, const HostLaunch *launch, const int order[3],
                     const unsigned block[3]) {
  const char *extents[3], *grid[3], *sizes[3];
  for (int axis = 0; axis < 3; axis++) extents[axis] = threads_text(change->code, launch, axis);
  for (int axis = 0; axis < 3; axis++) {
    double threads = (double)launch->shape.grid[order[axis]] * launch->shape.block[order[axis]];
    if (threads > INT32_MAX || (axis > 0 && threads / block[axis] > UINT16_MAX)) return false;
    sizes[axis] = text_format("%u", block[axis]);
    grid[axis] = block[axis] == 1 ? extents[order[axis]]
                                  : text_format("(%s + %u) / %u", extents[order[axis]],
                                                block[axis] - 1, block[axis]);
  }
  if (!launch->grid_is_fixed)
    change_assume(change, "the grid of `%s` stays within the limits of its new shape",
                  word_of(launch->name));
  change_replace(change, launch->grid, "%s", dim3_text(grid));
  change_replace(change, launch->block, "%s", dim3_text(sizes));
  change_add_argument(change, launch, dim3_text(extents));
  return true;
}

// `whole` is a dim3 whose parts are divided by the block's, or with '%' give the remainder.
static const char *stand_in(const char *name, const char *whole, char operation,
                            const unsigned block[3]) {
  const char *parts[3];
  for (int axis = 0; axis < 3; axis++)
    parts[axis] = !whole ? text_format("%u", block[axis])
                  : block[axis] > 1
                      ? text_format("%s.%c %c %u", whole, 'x' + axis, operation, block[axis])
                  : operation == '%' ? "0"
                                     : text_format("%s.%c", whole, 'x' + axis);
  return text_format("\nconst dim3 %s(%s, %s, %s);", name, parts[0], parts[1], parts[2]);
}

static const char *preamble(const Code *code, Span body, const int order[3], const char *place,
                            const char *extent, const unsigned old[3]) {
  const char *indices[3];
  for (int axis = 0; axis < 3; axis++)
    indices[order[axis]] =
        text_format("blockIdx.%1$c * blockDim.%1$c + threadIdx.%1$c", 'x' + axis);
  const char *lines = text_format(
      "// The threads are regrouped. The code below sees them as they were first launched.\n"
      "const dim3 %1$s(%3$s,\n\t\t%4$s,\n\t\t%5$s);\n"
      "if (%1$s.x >= %2$s.x || %1$s.y >= %2$s.y || %1$s.z >= %2$s.z) return;",
      place, extent, indices[0], indices[1], indices[2]);
  const struct {
    const char *name, *whole;
    char operation;
  } builtins[] = {{"gridDim", extent, '/'},
                  {"blockDim", NULL, 0},
                  {"blockIdx", place, '/'},
                  {"threadIdx", place, '%'}};
  for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
    if (code_reaches(code, body, builtins[i].name))
      lines = text_format(
          "%s%s", lines, stand_in(builtins[i].name, builtins[i].whole, builtins[i].operation, old));
  return lines;
}

bool regroup_threads(Change *change, const Analysis *analysis, const Kernel *kernel,
                     const int order[3], const unsigned block[3]) {
  const Function *function = kernel->definition;
  g_autoptr(GPtrArray) launches = regroup_launches(change, analysis, kernel);
  // A kernel that cannot tell how the grid is cut may as well see blocks of one thread.
  bool is_plain = kernel_uses_only_global_indices(analysis->code, function);
  if (!launches || (!is_plain && !change_needs_block(change, analysis, kernel))) return false;
  EACH(const HostLaunch, launch, launches)
  if (!relaunch(change, launch, order, block)) return false;
  Span body = function_body(function), whole = {function->first, body.end};
  const char *extent = change_fresh_name(change, whole, "extent");
  change_add_parameter(change, function, text_format("const dim3 %s", extent));
  change_before(change, statement_with_pragmas(statement_at(body.begin + 1)).begin,
                preamble(analysis->code, body, order, change_fresh_name(change, whole, "place"),
                         extent, is_plain ? (const unsigned[3]){1, 1, 1} : kernel->shape.block));
  const Token *bounds = span_find((Span){function->first, function->name}, "__launch_bounds__");
  if (bounds)
    change_replace(change, token_inside(bounds + 1), "%u", block[0] * block[1] * block[2]);
  return true;
}

bool regroup_blocks(Change *change, const Analysis *analysis, const Kernel *kernel,
                    unsigned threads) {
  const Shape *shape = &kernel->shape;
  double width = (double)shape->grid[0] * shape->block[0],
         height = (double)shape->grid[1] * shape->block[1];
  unsigned across = threads;
  while (across > 1 && height >= 2.0 * threads / across && across > MIN(width, 64)) across /= 2;
  return regroup_threads(change, analysis, kernel, (const int[3]){0, 1, 2},
                         (const unsigned[3]){across, threads / across, 1});
}
