// Cuts the same threads into other blocks, or gives a grid-stride loop more of them.
#include "review/fixes/fixes.h"

#include "review/fixes/regroup.h"
#include "review/host/elementwise.h"
#include "review/host/query.h"

static Span definition_of(const Code *code, Span expression) {
  if (expression.end != expression.begin + 1) return (Span){0};
  const GPtrArray *macros = code_macros_named(code, expression.begin);
  const Variable *variable = code_variable(code, expression.begin);
  return macros->len == 1 ? ((const Macro *)macros->pdata[0])->body
         : variable       ? variable->initializer
                          : (Span){0};
}

// The smallest change: the block size is a constant that only this launch uses, and the grid
// follows from it.
static bool redefine_constant(Change *change, const HostLaunch *launch, bool is_guarded) {
  const Code *code = change->code;
  Span definition = definition_of(code, launch->block), grid = definition_of(code, launch->grid);
  if (definition.end != definition.begin + 1 || definition.begin->kind != TOKEN_NUMBER)
    return false;
  const char *name = word_of(launch->block.begin);
  if (span_is_empty(grid) || code_mentions(code, launch->grid.begin)->len != 2) grid = launch->grid;
  if (code_mentions(code, launch->block.begin)->len != 2 + span_count_name(grid, name))
    return false;
  Value blocks =
      value_with(code, grid, (Binding[]){{name, value_integer(GOOD_BLOCK_THREADS)}, {0}});
  int64_t threads = (int64_t)launch->shape.grid[0] * launch->shape.block[0];
  if (!launch->grid_is_fixed || !(is_guarded || threads % GOOD_BLOCK_THREADS == 0) ||
      !value_is(blocks, (threads + GOOD_BLOCK_THREADS - 1) / GOOD_BLOCK_THREADS))
    return false;
  change_replace(change, definition, "%d", GOOD_BLOCK_THREADS);
  return true;
}

static bool recut(Change *change, const HostLaunch *launch, const Kernel *kernel, bool is_plain) {
  const Code *code = change->code;
  const Shape *shape = &launch->shape;
  bool is_2d = code_uses_axis(code, function_body(kernel->definition), "blockIdx", "y");
  if (shape->grid[2] * shape->block[2] > 1 || (!is_2d && shape->grid[1] * shape->block[1] > 1))
    return false;
  const unsigned block[2] = {is_2d ? 32 : GOOD_BLOCK_THREADS, is_2d ? GOOD_BLOCK_THREADS / 32 : 1};
  Elementwise form;
  bool is_guarded = elementwise_read(code, kernel->definition, &form) &&
                    elementwise_is_covered(code, &form, launch);
  if (!is_2d && is_plain && redefine_constant(change, launch, is_guarded)) return true;

  const char *grid[2];
  bool divides = launch->grid_is_fixed && launch->block_is_fixed;
  for (int axis = 0; axis < 2; axis++) {
    divides &= (uint64_t)shape->grid[axis] * shape->block[axis] % block[axis] == 0;
    grid[axis] = text_format("((size_t)%s * %s + %u) / %u", extent_text(code, launch->grid, axis),
                             extent_text(code, launch->block, axis), block[axis] - 1, block[axis]);
  }
  if (!divides && !is_guarded) return false;
  change_replace(change, launch->grid, is_2d ? "dim3(%s, %s)" : "%s%.0s", grid[0], grid[1]);
  change_replace(change, launch->block, is_2d ? "dim3(%u, %u)" : "%u", block[0], block[1]);
  return true;
}

bool fix_enlarge_blocks(const Analysis *analysis, const Fault *fault, Change *change) {
  const Kernel *kernel = fault->kernel;
  const Function *function = kernel->definition;
  g_autoptr(GPtrArray) launches = change_launches(change, analysis, kernel);
  if (!launches || kernel->has_launch_bounds) return false;
  bool is_plain = kernel_uses_only_global_indices(analysis->code, function);
  Elementwise form;
  if (!is_plain && elementwise_read(analysis->code, function, &form) && !form.is_grid_stride)
    change_replace(change, form.index->initializer,
                   "(size_t)blockIdx.x * blockDim.x + threadIdx.x");
  else if (!is_plain)
    return false;
  EACH(const HostLaunch, launch, launches)
  if (!recut(change, launch, kernel, is_plain)) return false;
  return true;
}

bool fix_regroup_blocks(const Analysis *analysis, const Fault *fault, Change *change) {
  return regroup_blocks(change, analysis, fault->kernel, GOOD_BLOCK_THREADS);
}

static bool has_value(const Code *code, Span expression, const Shape *shape, unsigned thread,
                      int64_t number) {
  const Binding bindings[] = {{"threadIdx", value_dimensions(thread, 0, 0)},
                              {"blockDim", value_dimensions(shape->block[0], 1, 1)},
                              {0}};
  return span_is_empty(expression) ? number == 1
                                   : value_is(value_with(code, expression, bindings), number);
}

// Iterations may run on any thread if each writes only its own element, and reads no other's.
static bool has_own_elements(const Analysis *analysis, const Kernel *kernel, Elementwise *form,
                             Change *change) {
  EACH_TOKEN(token, form->work) {
    const Variable *pointer = code_variable(analysis->code, token);
    if (!pointer || span_holds(form->work, pointer->token)) continue;
    if (span_is_empty(pointer->scope) && is_assigned(token)) return false;
    ElementUse use =
        pointer->is_pointer ? elementwise_use(analysis->code, form, pointer) : (ElementUse){0};
    if (use.is_written &&
        (!use.scale || !change_needs_no_overlap(change, analysis, kernel, pointer)))
      return false;
  }
  return true;
}

// One block steps through everything: for (i = threadIdx.x; i < n; i += blockDim.x).
static bool stride_by_grid(const Analysis *analysis, const Kernel *kernel, Change *change) {
  const Code *code = analysis->code;
  const Shape *shape = &kernel->shape;
  Span body = token_inside(kernel->definition->body);
  const Token *start = span_find(body, "for");
  if (!start) return false;
  Span statement = statement_at(start);
  g_autoptr(GPtrArray) launches = regroup_launches(change, analysis, kernel);
  CountedLoop loop;
  if (!launches || launches->len > 1 || shape_blocks(shape) > 1 || !kernel->launch->grid_is_fixed ||
      shape->block[0] != shape_threads(shape) || statement.end != body.end ||
      token_parent(start) != kernel->definition->body || !counted_loop_read(statement, &loop) ||
      span_find_any((Span){body.begin, start}, "[ ( return") ||
      !has_value(code, loop.first, shape, 0, 0) ||
      !has_value(code, loop.first, shape, shape->block[0] - 1, shape->block[0] - 1) ||
      !has_value(code, loop.step, shape, 0, shape->block[0]) ||
      !change_needs_block(change, analysis, kernel))
    return false;
  Elementwise form = {code_variable(code, loop.counter), loop.bound, statement_inside(loop.body),
                      .constants = ""};
  if (!form.index || span_is_empty(form.work) || token_is(loop.bound.begin - 1, "!=") ||
      !work_is_self_contained(code, form.work, true) ||
      !code_is_uniform(code, kernel->definition, loop.bound) ||
      !has_own_elements(analysis, kernel, &form, change))
    return false;
  EACH_TOKEN(token, form.work) {
    const Variable *variable = code_variable(code, token);
    if (token_in(token, BUILTINS " printf") ||
        (variable_is_local(variable) && variable->token < start &&
         !code_is_uniform(code, kernel->definition, span_of(token))))
      return false;
  }
  change_replace(change, (Span){loop.first.begin, token_match(start + 1)},
                 "blockIdx.x * blockDim.x + threadIdx.x; %s; %s += gridDim.x * blockDim.x",
                 text_of((Span){loop.first.end + 1, loop.bound.end}), form.index->name);
  return true;
}

bool fix_enlarge_grid(const Analysis *analysis, const Fault *fault, Change *change) {
  enum { ENOUGH_THREADS = 1 << 20 };
  const Kernel *kernel = fault->kernel;
  Elementwise form;
  unsigned threads = shape_threads(&kernel->shape);
  if (!kernel->launch || kernel->launch->macro ||
      kernel->shape.grid[1] * kernel->shape.grid[2] > 1 ||
      !((elementwise_read(analysis->code, kernel->definition, &form) && form.is_grid_stride) ||
        stride_by_grid(analysis, kernel, change)))
    return false;
  if (code_reaches(analysis->code, function_body(kernel->definition), "atomicAdd"))
    change_assume(change, "atomic sums may be added in another order");
  if (threads < GOOD_BLOCK_THREADS / 2 && kernel->shape.block[0] == threads &&
      (threads == 1 || kernel_uses_only_global_indices(analysis->code, kernel->definition)) &&
      !kernel->has_launch_bounds)
    change_replace(change, kernel->launch->block, "%u", threads = GOOD_BLOCK_THREADS);
  change_replace(change, kernel->launch->grid, "%u", ENOUGH_THREADS / threads);
  return true;
}
