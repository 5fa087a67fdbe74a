// Edits that show the user what to do on their own lines, but need their judgement. They appear in
// findings, and --fix never applies them.
#include "review/fixes/fixes.h"

#include "review/host/query.h"

bool sketch_remove_barrier(const Analysis *analysis, const Fault *fault, Change *change) {
  const Token *barrier = span_find(code_line(analysis->code, fault->place), "__syncthreads");
  if (barrier) change_remove(change, statement_at(barrier));
  return barrier;
}

// It goes outside any branch, so that every thread reaches it.
bool sketch_add_barrier(const Analysis *analysis, const Fault *fault, Change *change) {
  Span statement =
      code_statement_at(analysis->code, code_branch_above(analysis->code, fault->place));
  if (span_is_empty(statement)) return false;
  Span body = function_body(code_function_at(analysis->code, statement.begin));
  while (!token_in(token_previous(statement.begin), "; { }"))
    statement = statement_around(body, statement);
  change_before(change, statement.begin, "__syncthreads();");
  return true;
}

bool sketch_guard(const Analysis *analysis, const Fault *fault, Change *change) {
  Span statement = code_statement_at(analysis->code, fault->place);
  const char *name = fault->site->buffer->name;
  const Token *use = name ? span_find(statement, name) : NULL;
  if (!use || !token_is(use + 1, "[")) return false;
  const char *test = text_format("%s < %" G_GUINT64_FORMAT, text_of(token_inside(use + 1)),
                                 fault->site->buffer->size / fault->site->width);
  Span element = {use, postfix_end(use)};
  if (fault->site->kind == SITE_LOAD && !is_assigned(use))
    change_replace(change, element, "(%s ? %s : 0)", test, text_of(element));
  else
    change_replace(change, statement, "if (%s) %s", test, change_text(change, statement));
  return true;
}

// For a spill it states the block. For occupancy it also asks for one more resident block.
bool sketch_launch_bounds(G_GNUC_UNUSED const Analysis *analysis, const Fault *fault,
                          Change *change) {
  const Kernel *kernel = fault->kernel;
  const Function *function = kernel->definition;
  bool is_spill = fault->rule == &rule_register_spill;
  if (!is_spill && !g_str_equal(kernel->occupancy.limiter, "registers")) return false;
  const char *bounds = text_format("%u", shape_threads(&kernel->shape));
  if (!is_spill && kernel->arch->vendor == VENDOR_NVIDIA)
    bounds = text_format("%s, %u", bounds, kernel->occupancy.blocks + 1);
  const Token *given = span_find((Span){function->first, function->name}, "__launch_bounds__");
  if (given)
    change_replace(change, token_inside(given + 1), "%s", bounds);
  else
    change_replace(change, span_of(function->name), "__launch_bounds__(%s) %s", bounds,
                   kernel->name);
  return !given || !g_str_equal(text_of(token_inside(given + 1)), bounds);
}

bool sketch_read_only(const Analysis *analysis, const Fault *fault, Change *change) {
  const Buffer *buffer = fault->site->buffer;
  const Variable *source =
      buffer
          ? code_variable_in(analysis->code, code_line(analysis->code, fault->place), buffer->name)
          : NULL;
  const Token *constant = source ? span_find(source->type, "__constant__") : NULL;
  if (constant) change_replace(change, span_of(constant), "__device__");
  if (!source || source->parameter < 0 || source->is_restrict) return constant;
  change_replace(change, span_of(source->token), "__restrict__ %s", source->name);
  if (!span_find(source->type, "const"))
    change_replace(change, source->type, "const %s", text_of(source->type));
  return true;
}

// Turns each of the calls in the loop into its version that takes a stream.
static bool make_asynchronous(Span loop, const char *calls, const char *stream, Change *change) {
  bool found = false;
  EACH_TOKEN(token, loop) {
    if (!token_in(token, calls) || !token_is(token + 1, "(")) continue;
    change_replace(change, span_of(token), "%sAsync", word_of(token));
    change_replace(change, span_of(token_match(token + 1)), ", %s)", stream);
    found = true;
  }
  return found;
}

bool sketch_pooled_memory(G_GNUC_UNUSED const Analysis *analysis, const Fault *fault,
                          Change *change) {
  return make_asynchronous(statement_at(fault->statement), "cudaMalloc cudaFree hipMalloc hipFree",
                           "0", change);
}

bool sketch_streams(const Analysis *analysis, const Fault *fault, Change *change) {
  Span statement = statement_at(fault->statement);
  CountedLoop loop;
  if (!counted_loop_read(statement, &loop)) return false;
  const char *stream = text_format("streams[%s %% 2]", word_of(loop.counter));
  change_before(change, statement.begin, "// Each stream needs device buffers of its own.");
  EACH(const HostLaunch, launch, analysis->launches)
  if (span_holds(statement, launch->block.begin) && span_is_empty(launch->shared_bytes))
    change_replace(change, launch->block, "%s, 0, %s", text_of(launch->block), stream);
  return make_asynchronous(statement, "cudaMemcpy hipMemcpy", stream, change);
}
