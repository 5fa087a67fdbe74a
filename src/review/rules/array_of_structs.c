// Each lane takes a field of its own struct, so the fields between are fetched for nothing.
//
//   p[i].x += dt;      the whole of every struct moves
//   x[i] += dt;        only x does
#include "review/fixes/fixes.h"
#include "review/rules/strided.h"

static void check(Analysis *analysis, const Kernel *kernel) {
  strided_check(analysis, kernel, &rule_array_of_structs, STRIDED_FIELDS,
                "because each takes a field from an array of structs");
}

const Rule rule_array_of_structs = {
    "array-of-structs",
    "Keep each field in an array of its own. If all fields are used, align the struct to 8 or 16 "
    "bytes and copy it whole.",
    .check_kernel = check, .fixes = {fix_split_structs, fix_widen_accesses}};
