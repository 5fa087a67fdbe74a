// Tells the compiler that a kernel's pointers do not overlap. It may then keep an element in a
// register by itself, through macros and helpers too, and read the others by the read-only path.
#include "review/fixes/fixes.h"

bool fix_restrict_pointers(const Analysis *analysis, const Fault *fault, Change *change) {
  const Function *function = fault->kernel->definition;
  bool found = false;
  // Threads that wait for each other must see each other's stores.
  if (kernel_requests(fault->kernel, SITE_BARRIER) + kernel_requests(fault->kernel, SITE_ATOMIC) >
      0)
    return false;
  for (unsigned i = 0; i < function_parameter_count(function); i++) {
    const Variable *pointer = code_parameter(analysis->code, function, i);
    if (!pointer || !token_is(pointer->token - 1, "*")) continue;
    if (!span_find(pointer->type, "const") &&
        !change_needs_no_overlap(change, analysis, fault->kernel, pointer))
      return false;
    change_replace(change, span_of(pointer->token), "__restrict__ %s", pointer->name);
    found = true;
  }
  return found;
}
