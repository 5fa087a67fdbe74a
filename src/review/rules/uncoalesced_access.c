// The lanes of a warp are far apart in global memory, in none of the patterns that have a rule of
// their own. Most often each thread walks a row or a chunk.
//
//   for (j = 0; j < n; j++) sum += a[thread * n + j];
#include "review/fixes/fixes.h"
#include "review/rules/strided.h"

static void check(Analysis *analysis, const Kernel *kernel) {
  strided_check(analysis, kernel, &rule_uncoalesced_access, STRIDED_OTHER,
                "so the access is not coalesced");
}

const Rule rule_uncoalesced_access = {
    "uncoalesced-access",
    "Give neighbouring threads neighbouring elements: share each row among a warp, step by the "
    "grid's size, or store the array transposed.",
    .check_kernel = check, .fixes = {fix_share_rows, fix_widen_accesses}};
