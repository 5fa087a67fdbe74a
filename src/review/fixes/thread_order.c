// Changes which thread does which piece of work, and nothing else. The same pieces are done, so
// the results stay the same unless the kernel relies on who shares a warp.
#include "review/fixes/fixes.h"

#include "review/fixes/regroup.h"
#include "review/host/query.h"

static bool has_builtins_only_in_body(const Code *code, const Function *kernel) {
  EACH_TOKEN(token, function_body(kernel))
  if (!token_in(token, BUILTINS) && token->kind == TOKEN_NAME &&
      code_reaches(code, span_of(token), BUILTINS))
    return false;
  return !code_uses_warps(code, function_body(kernel));
}

typedef struct {
  const Analysis *analysis;
  const Kernel *kernel;
  Change *change;
} Swap;

static bool is_token(const Token *token, const void *wanted) { return token == wanted; }

// Returns true at a helper or a macro that another kernel needs as it is.
static bool swap_builtin(const Token *token, const void *data) {
  const Swap *swap = data;
  if (!token_in(token, BUILTINS)) return false;
  if (!token_is(token + 1, ".")) return true;
  EACH(const Kernel, other, swap->analysis->kernels)
  if (other->definition && other->definition != swap->kernel->definition &&
      code_search(other->code, function_body(other->definition), is_token, token))
    return true;
  if (token_in(token + 2, "x y"))
    change_replace(swap->change, span_of(token + 2), token_is(token + 2, "x") ? "y" : "x");
  return false;
}

// With only global indices in the kernel, the blocks can keep their shape if they tile the swapped
// extent. Otherwise grid and block both turn.
static bool swap_in_launch(Change *change, const HostLaunch *launch, bool has_only_global_indices) {
  const Code *code = change->code;
  const unsigned *grid = launch->shape.grid, *block = launch->shape.block;
  const char *g[3], *b[3];
  for (int axis = 0; axis < 3; axis++) {
    g[axis] = extent_text(code, launch->grid, axis);
    b[axis] = extent_text(code, launch->block, axis);
  }
  const char *depth = launch->grid_is_fixed && grid[2] == 1 ? "" : text_format(", %s", g[2]);
  uint64_t width = (uint64_t)grid[0] * block[0], height = (uint64_t)grid[1] * block[1];
  bool is_fixed = launch->grid_is_fixed && launch->block_is_fixed;
  if (!launch->grid_is_fixed) change_assume(change, "the grid's first dimension stays under 65536");
  if (is_fixed && has_only_global_indices && height % block[0] == 0 && width % block[1] == 0) {
    if (width != height)
      change_replace(change, launch->grid, "dim3(%s * %s / %s, %s * %s / %s%s)", g[1], b[1], b[0],
                     g[0], b[0], b[1], depth);
    return width / block[1] <= UINT16_MAX;
  }
  // Turned, a flat block has few lanes along a row, so it is better regrouped where it can be.
  if (block[1] < 8 && kernel_is_independent(code, launch->kernel) &&
      !kernel_helpers_use_builtins(code, launch->kernel))
    return false;
  if (!is_fixed || grid[0] != grid[1])
    change_replace(change, launch->grid, "dim3(%s, %s%s)", g[1], g[0], depth);
  if (!launch->block_is_fixed || block[0] != block[1])
    change_replace(change, launch->block, "dim3(%s, %s, %s)", b[1], b[0], b[2]);
  return grid[0] <= UINT16_MAX;
}

// Renumbers threads so that a warp covers a patch `run` wide and `rows` high. `rank` counts along
// rows that are `width` long.
static const char *patch_column(const char *rank, const char *width, unsigned rows, unsigned run) {
  if (run == 1) return text_format("%s / %u %% %s", rank, rows, width);
  return text_format("(%s / %u * %u + %s %% %u) %% %s", rank, rows * run, run, rank, run, width);
}

static const char *patch_row(const char *rank, const char *width, unsigned rows, unsigned run) {
  return text_format("%s / (%u * %s) * %u + %s%s %% %u", rank, rows, width, rows, rank,
                     run == 1 ? "" : text_format(" / %u", run), rows);
}

static bool patch_block(const Analysis *analysis, const Kernel *kernel, unsigned rows, unsigned run,
                        Change *change) {
  const Function *function = kernel->definition;
  while (kernel->shape.block[1] % rows) rows /= 2;
  if (rows == 1 || kernel->shape.block[0] % run ||
      !has_builtins_only_in_body(analysis->code, function) ||
      !change_needs_block(change, analysis, kernel))
    return false;
  Span body = function_body(function);
  const char *rank = change_fresh_name(change, body, "rank");
  const char *names[2] = {change_fresh_name(change, body, "thread_x"),
                          change_fresh_name(change, body, "thread_y")};
  change_before(change, statement_at(body.begin + 1).begin,
                text_format("// A warp covers a patch %u rows high, so that loads and stores both "
                            "use whole sectors.\n"
                            "const unsigned %s = threadIdx.y * blockDim.x + threadIdx.x;\n"
                            "const unsigned %s = %s;\nconst unsigned %s = %s;",
                            rows, rank, names[0], patch_column(rank, "blockDim.x", rows, run),
                            names[1], patch_row(rank, "blockDim.x", rows, run)));
  EACH_TOKEN(token, body) {
    if (token_is(token, "threadIdx") && !token_is(token + 1, ".")) return false;
    if (token_is(token, "threadIdx") && token_in(token + 2, "x y"))
      change_replace(change, (Span){token, token + 3}, "%s", names[token_is(token + 2, "y")]);
  }
  return true;
}

// For a kernel that splits a flat index into row and column. The last rows, if they do not fill a
// patch, keep their order.
static bool patch_flat_index(const Analysis *analysis, const Fault *fault, unsigned rows,
                             unsigned run, Change *change) {
  const Kernel *kernel = fault->kernel;
  const Code *code = analysis->code;
  const Function *function = kernel->definition;
  Span divisor;
  const Variable *index = kernel_split_index(kernel, fault->site, &divisor);
  if (!index || !kernel_is_independent(code, function)) return false;
  EACH_TOKEN(token, divisor) {
    const Variable *variable = code_variable(code, token);
    if (variable && span_holds(function_body(function), variable->token) &&
        variable->token > index->token)
      return false;
  }
  if (code_reaches(code, (Span){function->body, index->statement.begin}, "threadIdx") ||
      code_reaches(code, (Span){index->initializer.end, function_body(function).end},
                   "threadIdx blockIdx"))
    return false;
  const char *helper = change_fresh_name(change, (Span){0}, "index_in_patches");
  change_define(
      change, function,
      text_format("// Renumbers the grid's threads so that a warp covers a patch %u rows high.\n"
                  "static __device__ size_t %s(size_t rank, size_t width) {\n"
                  "\tconst size_t threads = (size_t)gridDim.x * blockDim.x;\n"
                  "\tif (threads >> 31 || width == 0 || width >> 24%s) return rank;\n"
                  "\tconst unsigned r = rank, w = width, row = %s;\n"
                  "\treturn (size_t)(row / %u + 1) * %u * w <= threads ? row * w + %s : r;\n}",
                  rows, helper, run > 1 ? text_format(" || width %% %u", run) : "",
                  patch_row("r", "w", rows, run), rows, rows, patch_column("r", "w", rows, run)));
  change_replace(change, index->initializer, "%s(%s, %s)", helper, text_of(index->initializer),
                 text_of(span_unwrap(divisor)));
  return true;
}

static bool patch(const Analysis *analysis, const Fault *fault, unsigned rows, unsigned run,
                  Change *change) {
  return fault->kernel->shape.block[1] > 1 ? patch_block(analysis, fault->kernel, rows, run, change)
                                           : patch_flat_index(analysis, fault, rows, run, change);
}

// A store that fills only part of a sector is the dearest, so the patch is a sector long in the
// direction of the stores.
bool fix_patch_threads(const Analysis *analysis, const Fault *fault, Change *change) {
  unsigned sector = CLAMP(32 / fault->site->width, 4, 16);
  return fault->site->kind == SITE_STORE ? patch(analysis, fault, sector, 1, change)
                                         : patch(analysis, fault, 32 / sector, sector, change);
}

bool fix_swap_axes(const Analysis *analysis, const Fault *fault, Change *change) {
  const Kernel *kernel = fault->kernel;
  double sectors;
  if (kernel_contiguous_axis(kernel, &sectors) == 2) return false;
  g_autoptr(GPtrArray) launches =
      kernel->shape.block[1] > 1 ? change_launches(change, analysis, kernel) : NULL;
  Span body = function_body(kernel->definition);
  if (!launches || code_uses_warps(analysis->code, body) ||
      code_search(analysis->code, body, swap_builtin, &(Swap){analysis, kernel, change}))
    return false;
  bool is_plain = kernel_uses_only_global_indices(analysis->code, kernel->definition);
  EACH(const HostLaunch, launch, launches)
  if (!swap_in_launch(change, launch, is_plain)) return false;
  return true;
}

// Sets up a grouping with `run` threads of a block along the axis on which the fault's access is
// contiguous, or along x where `keeps_x`.
static bool find_grouping(const Fault *fault, unsigned run, bool keeps_x, Grouping *grouping) {
  const Kernel *kernel = fault->kernel;
  double sectors;
  int axis = kernel_contiguous_axis(kernel, &sectors);
  double rows = shape_rows(&kernel->shape, axis);
  Span length = {0};
  if (shape_is_flat(&kernel->shape) && kernel_split_index(kernel, fault->site, &length)) {
    Binding arguments[MAX_BINDINGS];
    launch_bindings(kernel->code, kernel->launch, arguments);
    rows *= shape_threads(&kernel->shape) /
            MAX((double)value_with(kernel->code, length, arguments).parts[0], 1);
  }
  while (!keeps_x && run > 1 && run > rows) run /= 2;
  *grouping = (Grouping){{keeps_x ? 0 : axis, keeps_x ? axis : 0, 3 - axis},
                         {run, GOOD_BLOCK_THREADS / run, 1},
                         1,
                         length};
  return axis;
}

bool fix_turn_grid(const Analysis *analysis, const Fault *fault, Change *change) {
  Grouping grouping;
  return find_grouping(fault, 64, false, &grouping) &&
         regroup_threads(change, analysis, fault->kernel, &grouping);
}

bool fix_turn_flat_index(const Analysis *analysis, const Fault *fault, Change *change) {
  return patch(analysis, fault, 32, 1, change);
}

// A warp covers a patch that is a sector long in the direction of the stores. Each thread takes
// four such patches, whose loads can be issued together once the pointers are known to differ.
bool fix_tile_grid(const Analysis *analysis, const Fault *fault, Change *change) {
  Grouping grouping;
  if (!find_grouping(fault, CLAMP(32 / fault->site->width, 4, 16), fault->site->kind != SITE_STORE,
                     &grouping))
    return false;
  if (!code_reaches(analysis->code, function_body(fault->kernel->definition), "for while"))
    grouping.repeats = 4;
  return change_restrict(change, analysis, fault->kernel) &&
         regroup_threads(change, analysis, fault->kernel, &grouping);
}
