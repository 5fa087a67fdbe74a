// A kernel reads along rows and writes along columns, so no choice of axes coalesces both.
//
//   out[x * rows + y] = in[y * columns + x];
#include "review/fixes/fixes.h"
#include "review/rules/strided.h"

static void check(Analysis *analysis, const Kernel *kernel) {
  strided_check(analysis, kernel, &rule_naive_transpose, STRIDED_TRANSPOSE,
                "because the kernel transposes straight from one array to the other");
}

const Rule rule_naive_transpose = {
    "naive-transpose",
    "Read a tile into shared memory (padded by one column), and write it out by rows.",
    .check_kernel = check, .fixes = {fix_tile_grid, fix_patch_threads}};
