// threadIdx.x picks the row of a row-major array, so a warp reads down a column.
//
//   r = ... threadIdx.x; c = ... threadIdx.y; a[r * N + c]      a sector for each lane
//   r = ... threadIdx.y; c = ... threadIdx.x; a[r * N + c]      neighbours share sectors
#include "review/fixes/fixes.h"
#include "review/rules/strided.h"

static void check(Analysis *analysis, const Kernel *kernel) {
  strided_check(analysis, kernel, &rule_slow_dimension, STRIDED_SLOW_DIMENSION,
                "because threadIdx.x walks the array's slow dimension");
}

const Rule rule_slow_dimension = {
    "slow-dimension", "Let threadIdx.x give the index that is contiguous in memory.",
    .check_kernel = check, .fixes = {fix_swap_axes, fix_turn_grid, fix_turn_flat_index}};
