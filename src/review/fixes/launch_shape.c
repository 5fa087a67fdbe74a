// Cuts the same threads into other blocks, or gives a grid-stride loop more of them.
#include "review/fixes/fixes.h"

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
  if (!divides && !is_guarded) {
    if (!span_find_any(function_body(kernel->definition), "if for while")) return false;
    change_assume(change, "`%s` ignores threads past the end of its data", kernel->name);
  }
  change_replace(change, launch->grid, is_2d ? "dim3(%s, %s)" : "%s%.0s", grid[0], grid[1]);
  change_replace(change, launch->block, is_2d ? "dim3(%u, %u)" : "%u", block[0], block[1]);
  return true;
}

// With one thread in a block, blockIdx alone is the global index.
static bool index_by_thread(const Analysis *analysis, const Kernel *kernel, Change *change) {
  Span body = function_body(kernel->definition);
  if (shape_threads(&kernel->shape) > 1 ||
      !kernel_is_independent(analysis->code, kernel->definition) ||
      !change_needs_block(change, analysis, kernel))
    return false;
  EACH_TOKEN(token, body) {
    if (token_is(token, "blockIdx") && token_is(token + 1, ".")) {
      char axis = *token[2].text;
      change_replace(change, (Span){token, token + 3},
                     token_is(token - 1, "=") && token_in(token + 3, "; ,")
                         ? "blockIdx.%c * blockDim.%c + threadIdx.%c"
                         : "(blockIdx.%c * blockDim.%c + threadIdx.%c)",
                     axis, axis, axis);
    } else if (code_reaches(analysis->code, span_of(token), BUILTINS)) {
      return false;
    }
  }
  return true;
}

bool fix_enlarge_blocks(const Analysis *analysis, const Fault *fault, Change *change) {
  const Kernel *kernel = fault->kernel;
  const Function *function = kernel->definition;
  g_autoptr(GPtrArray) launches = change_launches(change, analysis, kernel);
  if (!launches || span_find((Span){function->first, function->name}, "__launch_bounds__"))
    return false;
  bool is_plain = kernel_uses_only_global_indices(analysis->code, function);
  Elementwise form;
  if (!is_plain && elementwise_read(analysis->code, function, &form) && !form.is_grid_stride)
    change_replace(change, form.index->initializer,
                   "(size_t)blockIdx.x * blockDim.x + threadIdx.x");
  else if (!is_plain && !index_by_thread(analysis, kernel, change))
    return false;
  EACH(const HostLaunch, launch, launches)
  if (!recut(change, launch, kernel, is_plain)) return false;
  return true;
}

bool fix_enlarge_grid(const Analysis *analysis, const Fault *fault, Change *change) {
  const Kernel *kernel = fault->kernel;
  Elementwise form;
  if (!kernel->launch || !elementwise_read(analysis->code, kernel->definition, &form) ||
      !form.is_grid_stride || kernel->shape.grid[1] * kernel->shape.grid[2] > 1)
    return false;
  if (code_reaches(analysis->code, form.work, "atomicAdd"))
    change_assume(change, "atomic sums may be added in another order");
  change_replace(change, kernel->launch->grid, "%u", 1024 * 1024 / shape_threads(&kernel->shape));
  return true;
}
