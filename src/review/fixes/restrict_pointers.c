// Tells the compiler that a kernel's pointers do not overlap. It may then keep an element in a
// register by itself, through macros and helpers too, and read the others by the read-only path.
#include "review/fixes/fixes.h"

bool change_restrict(Change *change, const Analysis *analysis, const Kernel *kernel) {
  for (unsigned i = 0; i < function_parameter_count(kernel->definition); i++) {
    const Variable *pointer = code_parameter(analysis->code, kernel->definition, i);
    if (!pointer || !token_is(pointer->token - 1, "*")) continue;
    if (!span_find(pointer->type, "const") &&
        !change_needs_no_overlap(change, analysis, kernel, pointer))
      return false;
    change_replace(change, span_of(pointer->token), "__restrict__ %s", pointer->name);
  }
  return true;
}

bool fix_restrict_pointers(const Analysis *analysis, const Fault *fault, Change *change) {
  const Kernel *kernel = fault->kernel;
  // Threads that work together must see each other's stores.
  bool cooperates =
      kernel_requests(kernel, SITE_BARRIER) + kernel_requests(kernel, SITE_ATOMIC) > 0 ||
      (fault->site->uniform > 0 && fault->site->lanes > fault->site->requests);
  return !cooperates && change_restrict(change, analysis, kernel) &&
         g_hash_table_size(change->edits) > 0;
}
