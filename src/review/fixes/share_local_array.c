// Moves a thread's own array to shared memory, as one column of a larger array. Whatever the
// indices are, each lane then has a bank to itself.
#include "review/fixes/fixes.h"

#include "review/host/query.h"

enum { STATIC_SHARED_BYTES = 48 * 1024 };

static bool is_zeros(Span initializer) {
  return span_match(initializer, "{ }", NULL) ||
         span_match(initializer, "{ 0|0u|0.0|0.f|0.0f|false }", NULL);
}

bool fix_share_local_array(const Analysis *analysis, const Fault *fault, Change *change) {
  const Code *code = analysis->code;
  const Kernel *kernel = fault->kernel;
  const Variable *array = code_local_array_at(code, fault->place);
  if (!array || !array->is_alone || array->is_pointer ||
      code_function_at(code, array->token)->host ||
      token_skip(array->extents.begin) != array->extents.end ||
      !change_needs_block(change, analysis, kernel))
    return false;
  // Another kernel could call a function with a larger block.
  if (code_function_at(code, array->token) != kernel->definition && analysis->kernels->len > 1)
    return false;
  Span length = token_inside(array->extents.begin);
  unsigned threads = shape_threads(&kernel->shape), size = code_type_size(code, array->type);
  Value elements = value_of(code, length);
  if ((double)elements.parts[0] * (size ? size : 4) * threads + kernel->resources.shared_bytes >
          STATIC_SHARED_BYTES ||
      span_is_empty(length) || !(span_is_empty(array->initializer) || is_zeros(array->initializer)))
    return false;

  const char *rank = thread_rank_text(kernel), *zeroing = "";
  EACH_TOKEN(token, array->scope) {
    if (token == array->token || code_variable(code, token) != array) continue;
    if (!token_is(token + 1, "[") || is_addressed(token)) return false;
    change_replace(change, span_of(token_match(token + 1)), "][%s]", rank);
  }
  if (!span_is_empty(array->initializer)) {
    const char *k = change_fresh_name(change, length, "k");
    zeroing = text_format("\nfor (int %s = 0; %s < %s; %s++) %s[%s][%s] = {};", k, k,
                          operand_of(length), k, array->name, k, rank);
  }
  change_replace(change, array->statement,
                 "// A column for each thread of the block.\n__shared__ %s %s[%s][%u];%s",
                 variable_type_text(array), array->name, text_of(length), threads, zeroing);
  return true;
}
