// Sends an atomic sum through a helper that looks, at run time, whether the whole warp adds to one
// address. That needs nothing of the code around it, so it also serves shared memory, helpers, and
// addresses that only most warps share.
#include "review/fixes/fixes.h"

#include "review/host/query.h"

static const char *helper_text(const char *name, bool is_hip) {
  return text_format(
      "// As atomicAdd, but once for the warp if all its lanes have the same address.\n"
      "template <class T> static __device__ void %s(T *address, decltype(T()) value) {\n"
      "\tconst unsigned long long own = (size_t)address;\n"
      "\tif (%s) {\n"
      "\t\tfor (int step = warpSize / 2; step > 0; step /= 2) value += %svalue, step);\n"
      "\t\tif (((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) %% warpSize) "
      "return;\n\t}\n\tatomicAdd(address, value);\n}",
      name,
      is_hip ? "__popcll(__ballot(1)) == warpSize && __all(own == __shfl(own, 0))"
             : "__activemask() == ~0u && __all_sync(~0u, own == __shfl_sync(~0u, own, 0))",
      is_hip ? "__shfl_down(" : "__shfl_down_sync(~0u, ");
}

bool fix_combine_in_warps(const Analysis *analysis, const Fault *fault, Change *change) {
  const Code *code = analysis->code;
  const char *helper = change_fresh_name(change, (Span){0}, "add_for_warp");
  const Function *first = NULL;
  EACH_SITE(site, fault->kernel) {
    if (site->kind != SITE_ATOMIC || site->uniform == 0 || site->is_aggregated) continue;
    Span line = code_line(code, site->place);
    EACH_TOKEN(token, line) {
      const Function *function = code_function_at(code, token);
      if (!function || !token_in(token - 1, "; { } ) else") ||
          !span_match(statement_at(token), "atomicAdd ( $address , $value ) ;", NULL))
        continue;
      change_replace(change, span_of(token), "%s", helper);
      if (!first || function->first < first->first) first = function;
    }
  }
  if (!first || code->dialect == DIALECT_PORT) return false;
  change_define(change, first, helper_text(helper, code->dialect == DIALECT_HIP));
  change_assume(change,
                "the atomic sums may be added in another order, which changes their rounding");
  return true;
}
