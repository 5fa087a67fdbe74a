// A block's reduction or scan in two levels, first within warps and then across their results in
// shared memory, gives the same answer however wide a warp is. So every constant that stands for
// the width can become the wave's size. One that is not understood stops the fix.
#include "review/fixes/fixes.h"

#include "review/host/query.h"
#include "review/host/warp_tree.h"

typedef struct {
  Change *change;
  const Code *code;
  const char *lanes; // The wave's size, as the code can say it.
  int64_t threads;
  GPtrArray *functions; // The kernel, and those that it calls.
  GPtrArray *places;    // The Variables that hold a lane's or a warp's number.
} Widening;

static int64_t constant_at(const Code *code, const Token *token) {
  if (token->kind != TOKEN_NUMBER && (token->kind != TOKEN_NAME || postfix_end(token) != token + 1))
    return -1;
  Value value = value_of(code, span_of(token));
  return value_is(value, value.parts[0]) ? value.parts[0] : -1;
}

// The value, in thread 77, of the operand that ends before an operator.
static int64_t operand_before(const Widening *widening, const Token *sign) {
  Span operand = {token_is(sign - 2, ".") ? sign - 3 : sign - 1, sign};
  const Binding bindings[] = {{"threadIdx", value_dimensions(77, 0, 0)},
                              {"blockDim", value_dimensions(widening->threads, 1, 1)},
                              {0}};
  Value value = value_with(widening->code, operand, bindings);
  return value_is(value, value.parts[0]) ? value.parts[0] : -1;
}

static bool is_in_shuffle_header(const Token *token) {
  const Token *open = token_parent(token);
  return open && warp_loop_shuffle(open - 1);
}

// WARPS, where that is THREADS / 32.
static bool counts_warps(const Widening *widening, const Token *token) {
  const Variable *variable = code_variable(widening->code, token);
  Span definition = variable ? variable->initializer : (Span){0};
  EACH(const Macro, macro, code_macros_named(widening->code, token)) definition = macro->body;
  return span_find_any(definition, "/ >>") &&
         constant_at(widening->code, token) == widening->threads / 32;
}

static bool is_in_global_subscript(const Code *code, const Token *token) {
  for (const Token *open = token_parent(token); open; open = token_parent(open)) {
    const Variable *array = token_is(open, "[") ? code_array_behind(code, open - 1) : NULL;
    if (token_is(open, "[") && !(array && span_find(array->type, "__shared__"))) return true;
  }
  return false;
}

// Rewrites a constant that has to do with the warp's width. Returns false if it cannot tell.
static bool widen_constant(const Widening *widening, const Token *token) {
  int64_t value = constant_at(widening->code, token), warps = widening->threads / 32;
  if (value < 2 && !counts_warps(widening, token)) return true;
  int64_t left = operand_before(widening, token - 1);
  bool splits = left == 77 || left == widening->threads, in_header = is_in_shuffle_header(token);
  bool is_compared = token_in(token - 1, "< == !=") && (left == 77 || left == 77 % 32);
  Span span = span_of(token);
  const char *text = NULL;
  if (counts_warps(widening, token)) {
    text = text_format("int(blockDim.x / %s)", widening->lanes);
  } else if (value == 32 && (in_header || is_compared || (splits && token_in(token - 1, "% /")) ||
                             (left < 0 && token_is(token + 1, "-") && token_is(token + 2, "1") &&
                              token_in(token - 2, "& ==")))) {
    text = widening->lanes;
  } else if (value == 31 && (is_compared || (splits && token_is(token - 1, "&")))) {
    text = text_format("(%s - 1)", widening->lanes);
  } else if (value == 16 && in_header) {
    text = text_format("%s / 2", widening->lanes);
  } else if (value == 5 && splits && token_is(token - 1, ">>")) {
    span.begin--;
    text = text_format("/ %s", widening->lanes);
  } else {
    bool is_step = in_header && value == 2 && token_in(token - 1, "/ /= *= *");
    bool may_count_warps =
        (value == warps || value == warps - 1) && token_in(token - 1, "< <= == != >= > [");
    return is_step || (!in_header && value != 32 && value != 31 && !may_count_warps);
  }
  change_replace(widening->change, span, "%s", text);
  return !is_in_global_subscript(widening->code, token);
}

static bool widen_shuffle(const Widening *widening, const Token *name) {
  const char *word = word_of(name), *way = strstr(word, "_up")    ? "up"
                                           : strstr(word, "_xor") ? "xor"
                                                                  : "down";
  unsigned first = g_str_has_suffix(word, "_sync");
  Span value = call_argument(name, first), width = call_argument(name, first + 2);
  Span loop = loop_around(function_body(code_function_at(widening->code, name)), span_of(name));
  change_replace(widening->change, (Span){name, token_skip(name + 1)}, "%s_%s(%s, %s)",
                 widening->code->dialect == DIALECT_PORT ? "WAVE_SHUFFLE" : "__shfl", way,
                 text_of(value), text_of(call_argument(name, first + 1)));
  return !span_is_empty(loop) && warp_loop_shuffle(loop.begin) &&
         (span_is_empty(width) || value_is(value_of(widening->code, width), 32));
}

static bool widen_function(const Widening *widening, const Function *function) {
  const Code *code = widening->code;
  EACH_TOKEN(token, function_body(function)) {
    const Variable *declared = code_declared_at(code, token);
    if (token->in_directive) continue;
    if (declared && (!span_is_empty(declared->extents) || constant_at(code, token) >= 0) &&
        !token_is(declared->scope.begin, "for") &&
        !span_changes((Span){token + 1, declared->scope.end}, declared->name)) {
      token = declared->initializer.end - 1; // A size has to stay a constant, and may be too large.
    } else if (token_in(token, WARP_SHUFFLES)) {
      if (!widen_shuffle(widening, token)) return false;
      token = token_match(token + 1);
    } else if (!token_is(token, "wp_warpSize") && !code_functions_named(code, token)->len &&
               code_uses_warps(code, span_of(token))) {
      return false;
    } else if (!declared && !is_assigned(token) &&
               !(code_variable(code, token) &&
                 span_changes(function_body(function), word_of(token)) &&
                 !counts_warps(widening, token) &&
                 !span_find_any(code_variable(code, token)->type, "const constexpr")) &&
               !widen_constant(widening, token)) {
      return false;
    }
  }
  return true;
}

static bool add_function(const Token *token, const void *data) {
  const Widening *widening = data;
  EACH(const Function, function, code_functions_named(widening->code, token))
  if (!g_ptr_array_find(widening->functions, function, NULL))
    g_ptr_array_add(widening->functions, (void *)function);
  const Variable *variable = code_declared_at(widening->code, token);
  if (variable && span_find_any(variable->initializer, "% / & >>") &&
      (operand_before(widening, token + 1) == 77 % 32 ||
       operand_before(widening, token + 1) == 77 / 32) &&
      constant_at(widening->code, token) < 0)
    g_ptr_array_add(widening->places, (void *)variable);
  return false;
}

// Lanes' and warps' numbers must pick nothing in global memory, and the warps' results must meet.
static bool is_two_level(const Widening *widening) {
  const Code *code = widening->code;
  bool meets = false;
  EACH(const Function, function, widening->functions) EACH_TOKEN(token, function_body(function)) {
    const Variable *variable = code_variable(code, token);
    bool is_pointer = variable && variable->token == token && variable->is_pointer;
    if (!token_is(token, "[") && !is_pointer) continue;
    Span index = is_pointer ? variable->initializer : token_inside(token);
    bool has_place = span_find_any(index, "/ >>") && span_find(index, "threadIdx");
    EACH(const Variable, place, widening->places) has_place |= code_depends_on(code, index, place);
    if (has_place && (is_pointer || is_in_global_subscript(code, index.begin))) return false;
    meets |= has_place && is_assigned(token - 1);
  }
  return meets;
}

static bool has_own_helpers(const Analysis *analysis, const Kernel *kernel,
                            const Widening *widening) {
  EACH(const Kernel, other, analysis->kernels) EACH(const Function, helper, widening->functions) {
    if (other == kernel || !code_uses_warps(analysis->code, function_body(helper))) continue;
    if (!other->definition || other->definition == helper ||
        code_reaches(analysis->code, function_body(other->definition), word_of(helper->name)))
      return false;
  }
  return true;
}

// A port also builds for NVIDIA, where nothing changes.
static void define_wave(Change *change, const GPtrArray *functions) {
  const Function *first = functions->pdata[0];
  EACH(const Function, function, functions) first = MIN(first, function);
  if (code_macros_named(change->code, (Token[]){token_of("WAVE_LANES")})->len) return;
  const char *amd = "", *nvidia = "", *const ways[] = {"up", "down", "xor"};
  for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
    amd = text_format("%1$s#define WAVE_SHUFFLE_%2$s __shfl_%2$s\n", amd, ways[i]);
    nvidia = text_format("%1$s#define WAVE_SHUFFLE_%2$s(v, d) __shfl_%2$s_sync(~0u, v, d)\n",
                         nvidia, ways[i]);
  }
  change_define(change, first,
                text_format("#if WAVEPORT_HIP\n#define WAVE_LANES int(warpSize)\n%s#else\n"
                            "#define WAVE_LANES 32\n%s#endif",
                            amd, nvidia));
}

bool fix_widen_block(const Analysis *analysis, const Fault *fault, Change *change) {
  const Kernel *kernel = fault->kernel;
  const Code *code = analysis->code;
  g_autoptr(GPtrArray) functions = g_ptr_array_new(), places = g_ptr_array_new();
  Widening widening = {change,
                       code,
                       code->dialect == DIALECT_PORT ? "WAVE_LANES" : "warpSize",
                       kernel->shape.block[0],
                       functions,
                       places};
  g_ptr_array_add(functions, (void *)kernel->definition);
  code_search(code, function_body(kernel->definition), add_function, &widening);
  if (widening.threads % 64 || widening.threads != shape_threads(&kernel->shape) ||
      !is_two_level(&widening) || !has_own_helpers(analysis, kernel, &widening) ||
      !change_needs_block(change, analysis, kernel))
    return false;
  EACH(const Function, function, functions) if (!widen_function(&widening, function)) return false;
  if (code->dialect == DIALECT_PORT) define_wave(change, functions);
  change_assume(change,
                "the results of `%s` do not depend on how its threads form warps, beyond "
                "their rounding",
                kernel->name);
  return true;
}
