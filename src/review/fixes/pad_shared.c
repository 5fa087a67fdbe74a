// Moves the rows of a shared array apart, so that a column falls in different banks. Only arrays
// that are always subscripted are touched: a pointer into one would not know of the gaps.
#include "review/fixes/fixes.h"

#include <stdlib.h>

static unsigned count_subscripts(const Token *name) {
  unsigned count = 0;
  for (const Token *token = name + 1; token_is(token, "["); token = token_skip(token)) count++;
  return count;
}

static bool is_always_subscripted(const Code *code, const Variable *array, Span scope) {
  EACH_TOKEN(token, scope)
  if (token != array->token && code_variable(code, token) == array &&
      (count_subscripts(token) != count_subscripts(array->token) || is_addressed(token)))
    return false;
  return !span_is_empty(array->scope);
}

static bool pad_flat_array(const Analysis *analysis, const Kernel *kernel, const Variable *array,
                           unsigned period, unsigned gap, Change *change) {
  const char *helper = change_fresh_name(change, (Span){0}, text_format("%s_padded", array->name));
  change_define(
      change, code_function_at(analysis->code, array->token),
      text_format(
          "// Leaves a gap after every %u elements of `%s`, to spread a column over the banks.\n"
          "static __host__ __device__ constexpr unsigned %s(unsigned i) { return i + i / %u%s; }",
          period, array->name, helper, period, gap > 1 ? text_format(" * %u", gap) : ""));
  EACH_TOKEN(token, array->scope) {
    Span index = token_inside(token + 1);
    if (code_variable(analysis->code, token) != array || span_is_empty(index)) continue;
    change_replace(change, span_of(token + 1), "[%s(", helper);
    change_replace(change, span_of(index.end), ")]");
  }
  if (!span_find(array->type, "extern")) return true;
  g_autoptr(GPtrArray) launches = change_launches(change, analysis, kernel);
  if (!launches || span_count_name(function_body(kernel->definition), "extern") != 1) return false;
  EACH(const HostLaunch, launch, launches) {
    if (span_is_empty(launch->shared_bytes)) return false;
    change_replace(change, launch->shared_bytes, "%s(%s) + 16", helper,
                   text_of(launch->shared_bytes));
  }
  return true;
}

static bool pad_array(const Analysis *analysis, const Kernel *kernel, const Site *site,
                      const Variable *array, Change *change) {
  const Code *code = analysis->code;

  if (span_is_empty(array->extents) || !is_always_subscripted(code, array, array->scope))
    return false;
  unsigned size = code_type_size(code, array->type);
  if (!size) size = MIN(site->width, 4);
  unsigned gap = MAX(4 / size, 1), row = kernel->arch->banks * 4 / size,
           stride = llabs(site->stride) / size;
  if (count_subscripts(array->token) == 1)
    return pad_flat_array(analysis, kernel, array,
                          stride > row && stride % row == 0 ? stride : MAX(row, 1), gap, change);
  Span last = token_inside(token_match(array->extents.end - 1));
  change_replace(change, last, "%s + %u",
                 span_find_any(last, "<< >> ? & |") ? operand_of(last) : text_of(last), gap);
  return true;
}

bool fix_pad_shared(const Analysis *analysis, const Fault *fault, Change *change) {
  g_autoptr(GHashTable) padded = g_hash_table_new(NULL, NULL);
  EACH_SITE(site, fault->kernel) {
    if (!site_is_access(site, IN_SHARED) || site->units < 3 * site->needed || site->units == 0)
      continue;
    const Variable *array = site_shared_array(analysis->code, site);
    if (array && g_hash_table_add(padded, (void *)array) &&
        !pad_array(analysis, fault->kernel, site, array, change))
      return false;
  }
  return g_hash_table_size(padded) > 0;
}
