// Index expressions are recognised by their values under a few made-up launches, not by their
// spelling, so casts, helper functions and the order of terms make no difference.
#include "review/host/query.h"

#include <stdlib.h>

bool counted_loop_read(Span statement, CountedLoop *loop) {
  Match match;
  if (!span_match(statement, "for ( ?type #i = $first ; #i <|<=|!= $bound ; $next ) @body", &match))
    return false;
  *loop = (CountedLoop){match_get(&match, "i").begin, match_get(&match, "type"),
                        match_get(&match, "first"), match_get(&match, "bound"),
                        .body = match_get(&match, "body")};
  loop->is_inclusive = token_is(loop->bound.begin - 1, "<=");
  Span next = match_get(&match, "next");
  bool steps = span_match(next, "#i ++", &match) || span_match(next, "++ #i", &match) ||
               span_match(next, "#i += $step", &match) ||
               span_match(next, "#i = #i + $step", &match);
  loop->step = match_get(&match, "step");
  return steps && token_equal(match_get(&match, "i").begin, loop->counter) &&
         !span_find_any(loop->bound, "&& ||") && !span_find(loop->step, ",");
}

bool counted_while_read(const Code *code, Span statement, CountedLoop *loop) {
  Match match;
  if (!span_match(statement, "while ( #i <|<= $bound ) @body", &match)) return false;
  const Variable *counter = code_variable(code, match_get(&match, "i").begin);
  Span body = statement_inside(match_get(&match, "body")),
       last = {token_statement_begin(body.end - 1), body.end};
  if (!counter || span_is_empty(body)) return false;
  *loop = (CountedLoop){statement.begin + 2, .first = counter->initializer,
                        match_get(&match, "bound"), .body = {body.begin, last.begin},
                        .is_inclusive = token_is(statement.begin + 3, "<=")};
  return (span_match(last, "#i ++ ;", &match) || span_match(last, "++ #i ;", &match) ||
          span_match(last, "#i += 1 ;", &match)) &&
         token_equal(match_get(&match, "i").begin, loop->counter) &&
         !span_find_any(loop->bound, "&& ||") && !span_is_empty(loop->body);
}

const Token *code_search(const Code *code, Span span,
                         bool (*visit)(const Token *token, const void *data), const void *data) {
  g_autoptr(GHashTable) seen = g_hash_table_new(token_hash, token_hash_equal);
  g_autoptr(GArray) work = g_array_new(false, false, sizeof(Span));
  g_array_append_val(work, span);
  for (unsigned i = 0; i < work->len; i++) {
    span = g_array_index(work, Span, i);
    EACH_TOKEN(token, span) {
      if (visit(token, data)) return token;
      if (token->kind != TOKEN_NAME || !g_hash_table_add(seen, (void *)token)) continue;
      EACH(const Macro, macro, code_macros_named(code, token))
      g_array_append_val(work, macro->body);
      EACH(const Function, function, code_functions_named(code, token)) {
        Span body = function_body(function);
        g_array_append_val(work, body);
      }
    }
  }
  return NULL;
}

static bool is_one_of(const Token *token, const void *words) { return token_in(token, words); }

const Token *code_reaches(const Code *code, Span span, const char *words) {
  return code_search(code, span, is_one_of, words);
}

static bool is_name(const Token *token, const void *name) { return token_names(token, name); }

bool macro_reaches(const Code *code, const Macro *macro, const Variable *variable) {
  return macro_parameter_index(macro, variable->token) < 0 &&
         code_search(code, macro->body, is_name, variable->name);
}

static bool is_builtin_axis(const Token *token, const void *data) {
  const char *const *words = data;
  return token_is(token, words[0]) && token_is(token + 2, words[1]);
}

bool code_uses_axis(const Code *code, Span span, const char *builtin, const char *axis) {
  return code_search(code, span, is_builtin_axis, (const char *[]){builtin, axis});
}

static bool is_warp_word(const Token *token, G_GNUC_UNUSED const void *data) {
  static const char *const stems[] = {"shfl",   "ballot",        "any",      "all",
                                      "match_", "reduce_",       "syncwarp", "activemask",
                                      "lane",   "builtin_amdgcn"};
  if (token_in(token,
               "asm __asm__ __asm warpSize cooperative_groups cg this_thread_block this_grid "
               "coalesced_threads cub hipcub rocprim wmma rocwmma"))
    return true;
  size_t prefix = token_starts_with(token, "__") ? 2 : token_starts_with(token, "wp_") ? 3 : 0;
  for (size_t i = 0; prefix && i < G_N_ELEMENTS(stems); i++)
    if (g_str_has_prefix(token->text + prefix, stems[i])) return true;
  return false;
}

bool code_uses_warps(const Code *code, Span span) {
  return code_search(code, span, is_warp_word, NULL);
}

static bool is_block_word(const Token *token, const void *code) {
  const Variable *variable = code_variable(code, token);
  return token_starts_with(token, "__syncthreads") || token_starts_with(token, "__threadfence") ||
         token_is(token, "__shared__") || (variable && span_find(variable->type, "__shared__"));
}

bool kernel_is_independent(const Code *code, const Function *kernel) {
  Span body = function_body(kernel);
  return !code_uses_warps(code, body) && !code_search(code, body, is_block_word, code);
}

static bool is_uniform(const Code *code, const Function *kernel, Span expression,
                       const char *varying) {
  if (!span_is_pure(expression) || code_reaches(code, expression, varying)) return false;
  EACH_TOKEN(token, expression) {
    const Variable *variable = code_variable(code, token);
    if (!variable) continue;
    Span rest = {token == variable->token ? token + 1 : MAX(variable->statement.end, kernel->body),
                 function_body(kernel).end};
    if (span_is_empty(variable->scope)) rest = function_body(kernel);
    if (span_changes(rest, variable->name)) return false;
    if (variable_is_local(variable) &&
        (span_is_empty(variable->initializer) || variable->initializer.end > token ||
         token_is(variable->scope.begin, "for") || variable->is_macros ||
         span_find(variable->initializer, "[") ||
         !is_uniform(code, kernel, variable->initializer, varying)))
      return false;
  }
  return true;
}

bool code_is_uniform(const Code *code, const Function *kernel, Span expression) {
  return is_uniform(code, kernel, expression, "threadIdx blockIdx");
}

bool code_is_uniform_in_block(const Code *code, const Function *kernel, Span expression) {
  return is_uniform(code, kernel, expression, "threadIdx");
}

bool code_depends_on(const Code *code, Span span, const Variable *source) {
  EACH_TOKEN(token, span) {
    const Variable *variable = code_variable(code, token);
    if (variable == source ||
        (variable_is_local(variable) && variable->initializer.end <= token &&
         variable->token > source->token && code_depends_on(code, variable->initializer, source)))
      return true;
  }
  return false;
}

static bool calls_for_builtins(const Token *token, const void *code) {
  EACH(const Function, function, code_functions_named(code, token))
  if (!function->kernel && code_reaches(code, function_body(function), BUILTINS)) return true;
  return token_in(token, BUILTINS) && token_is(token - 1, "::");
}

bool kernel_helpers_use_builtins(const Code *code, const Function *kernel) {
  return code_search(code, function_body(kernel), calls_for_builtins, code);
}

// `width` is blockDim.x, or 0 to try several.
static int matching_axis(const Code *code, Span expression, bool is_stride, int64_t width) {
  static const int64_t probes[2][4][3] = {{{3, 5, 2}, {7, 11, 13}, {32, 8, 4}, {17, 19, 23}},
                                          {{61, 2, 1}, {900, 3, 8}, {64, 6, 2}, {1009, 29, 31}}};
  static const char *const names[] = {"threadIdx", "blockIdx", "blockDim", "gridDim"};
  unsigned axes = 7;
  for (int probe = 0; probe < 2; probe++) {
    int64_t values[4][3];
    memcpy(values, probes[probe], sizeof values);
    if (width) values[2][0] = width;
    Binding bindings[5] = {0};
    for (int i = 0; i < 4; i++)
      bindings[i] = (Binding){names[i], value_dimensions(values[i][0], values[i][1], values[i][2])};
    Value value = value_with(code, expression, bindings);
    for (int axis = 0; axis < 3; axis++)
      if (!value_is(value, is_stride ? values[3][axis] * values[2][axis]
                                     : values[1][axis] * values[2][axis] + values[0][axis]))
        axes &= ~(1U << axis);
  }
  return axes ? __builtin_ctz(axes) : -1;
}

// The width of the blocks in all launches of the kernel around the token, or 0.
static int64_t launched_width(const Code *code, const Token *token) {
  const Function *kernel = code_function_at(code, token);
  int64_t width = 0;
  if (!kernel) return 0;
  EACH(const Token, name, code_mentions(code, kernel->name)) {
    const Token *open = token_is(name + 1, "<") && token_match_angle(name + 1)
                            ? token_match_angle(name + 1) + 1
                            : name + 1;
    Span configuration[2];
    if (name == kernel->name) continue;
    if (!name->in_directive && !code_function_at(code, name)) continue; // A prototype.
    if (open->kind != TOKEN_LAUNCH_OPEN || token_arguments(open, configuration, 2) < 2) return 0;
    Value block = value_of(code, configuration[1]);
    if (block.certainty != CERTAIN || (width && block.parts[0] != width)) return 0;
    width = block.parts[0];
  }
  return width;
}

bool code_is_global_index(const Code *code, Span expression) {
  return !span_is_empty(expression) &&
         matching_axis(code, expression, false, launched_width(code, expression.begin)) == 0;
}

bool code_is_grid_stride(const Code *code, Span expression) {
  return !span_is_empty(expression) &&
         matching_axis(code, expression, true, launched_width(code, expression.begin)) == 0;
}

static bool steps_by_one(const Code *code, const Variable *index, Span divisor, Span subscript,
                         const Binding *arguments) {
  Binding bindings[MAX_BINDINGS] = {{index->name, value_integer(0)}};
  for (unsigned i = 0; arguments[i].name && i + 2 < MAX_BINDINGS; i++)
    bindings[i + 1] = arguments[i];
  int64_t first = value_with(code, subscript, bindings).parts[0];
  bindings[0].value = value_with(code, divisor, bindings);
  return llabs(value_with(code, subscript, bindings).parts[0] - first) == 1;
}

const Variable *code_split_index(const Code *code, const Function *kernel, Span line,
                                 const Binding *arguments, Span *divisor) {
  const Variable *found = NULL;
  if (!kernel) return NULL;
  EACH_TOKEN(token, function_body(kernel)) {
    const Variable *index = token_in(token + 1, "/ %") ? code_variable(code, token) : NULL;
    if (!index || !code_is_global_index(code, index->initializer)) continue;
    Span own = {token + 2,
                token[2].kind == TOKEN_NAME ? postfix_end(token + 2) : token_skip(token + 2)};
    if (!code_is_uniform(code, kernel, own)) continue;
    bool is_best = false;
    EACH_TOKEN(open, line)
    is_best |= token_is(open, "[") && steps_by_one(code, index, own, token_inside(open), arguments);
    if (!found || is_best) *divisor = own;
    if (is_best) return index;
    if (!found) found = index;
  }
  return found;
}

bool code_is_compound(const Code *code, const Variable *variable) {
  return code_struct(code, variable->type.end - 1) ||
         g_regex_match_simple("^[a-z]+[234]$", variable_type_text(variable), 0, 0);
}

bool code_takes_fields(const Code *code, const Function *kernel, const char *name) {
  if (!kernel || !name) return false;
  const Variable *variable = code_variable_in(code, function_body(kernel), name);
  return variable && (variable->is_pointer || !span_is_empty(variable->extents)) &&
         code_is_compound(code, variable);
}

Span code_statement_at(const Code *code, Place place) {
  Span line = code_line(code, place);
  const Token *token = line.begin;
  while (token + 1 < line.end && code_place(code, token + 1).column <= place.column) token++;
  const Function *function = span_is_empty(line) ? NULL : code_function_at(code, token);
  return function ? statement_around(function_body(function), span_of(token)) : (Span){0};
}

// Whether the token is in a loop, or in a function that is called in one.
static bool is_repeated(const Code *code, const Token *token, unsigned depth) {
  const Function *function = code_function_at(code, token);
  if (!function || token < function->body) return false;
  if (!span_is_empty(loop_around(function_body(function), span_of(token)))) return true;
  EACH(const Token, call, code_mentions(code, function->name))
  if (!function->kernel && depth > 0 && is_repeated(code, call, depth - 1)) return true;
  return false;
}

bool code_updates_in_loop(const Code *code, Place place) {
  Span line = code_line(code, place);
  EACH_TOKEN(token, line) {
    if (token_is(token, "atomicAdd")) return is_repeated(code, token, 2);
    if (token->kind != TOKEN_NAME || !is_assigned(token)) continue;
    const Variable *variable = code_variable(code, token);
    bool is_memory = token_in(token + 1, "[ -> . (") || token_is(token - 1, "*") ||
                     (variable && token_is(variable->token - 1, "&"));
    if (is_memory && is_repeated(code, token, 2)) return true;
  }
  return false;
}

bool variable_is_thread_array(const Variable *variable) {
  return variable_is_local(variable) && !span_is_empty(variable->extents) &&
         !span_find_any(variable->type, "__shared__ static");
}

const Variable *code_array_behind(const Code *code, const Token *name) {
  const Variable *variable = code_variable(code, name);
  for (int depth = 0; variable && variable->is_pointer && depth < 4; depth++) {
    Span source = variable->initializer;
    if (variable->parameter >= 0) {
      const Function *function = code_function_at(code, variable->token);
      source = (Span){0};
      EACH(const Token, call, code_mentions(code, function->name))
      if (call != function->name && code_function_at(code, call))
        source = call_argument(call, variable->parameter);
    }
    variable = NULL;
    EACH_TOKEN(token, source) if (!variable) variable = code_variable(code, token);
  }
  return variable && !variable->is_pointer && !span_is_empty(variable->extents) ? variable : NULL;
}

const Variable *code_local_array_at(const Code *code, Place place) {
  Span line = code_line(code, place);
  const Variable *found = NULL;
  EACH_TOKEN(token, line) {
    const Variable *array = code_array_behind(code, token);
    if (variable_is_thread_array(array) && (!found || is_assigned(token))) found = array;
  }
  EACH_TOKEN(token, line) {
    const Variable *field = token_is(token + 1, "[") ? code_field(code, token) : NULL;
    if (!found && field && !span_is_empty(field->extents)) found = field;
    const Variable *named = token_is(token + 1, "[") ? code_variable(code, token) : NULL;
    if (!found && named && !named->is_pointer && span_is_empty(named->extents)) found = named;
  }
  return found;
}

Place code_branch_above(const Code *code, Place place) {
  Span statement = code_statement_at(code, place);
  const Function *function = code_function_at(code, statement.begin);
  for (; !span_is_empty(statement);
       statement = statement_around(function_body(function), statement))
    if (token_in(statement.begin, "if switch")) return code_place(code, statement.begin);
  return place;
}

// Whether the statement is this call with no arguments, perhaps inside a checking macro.
static bool is_bare_call(Span statement, const char *names) {
  Match match;
  return (span_match(statement, "#call ( ?argument ) ;", &match) &&
          token_in(match_get(&match, "call").begin, names)) ||
         (span_match(statement, "#check ( #call ( ?argument ) ?more ) ;", &match) &&
          token_in(match_get(&match, "call").begin, names));
}

bool statement_checks_errors(Span statement) {
  return is_bare_call(statement,
                      "cudaGetLastError cudaPeekAtLastError hipGetLastError hipPeekAtLastError");
}

bool statement_synchronizes(Span statement) {
  return is_bare_call(statement,
                      "cudaDeviceSynchronize cudaStreamSynchronize cudaThreadSynchronize "
                      "hipDeviceSynchronize hipStreamSynchronize");
}

// The expression around the token that is a global index or a grid's stride.
static Span index_expression_around(const Code *code, const Token *token) {
  enum { REACH = 32 };
  for (const Token *begin = token; begin > token - REACH && !token_in(begin, "; { }"); begin--)
    for (const Token *end = token_skip(begin); end < begin + REACH && end->kind != TOKEN_END;
         end = token_skip(end)) {
      Span span = {begin, end};
      if (end > token && token_in(begin - 1, "= ( += return ,") && token_in(end, "; , )") &&
          (matching_axis(code, span, false, 0) >= 0 || matching_axis(code, span, true, 0) >= 0))
        return span;
      if (token_is(end, ";") || end->to_match < 0) break;
    }
  return (Span){0};
}

static bool is_other_builtin_use(const Token *token, const void *code) {
  return token_in(token, BUILTINS) && span_is_empty(index_expression_around(code, token));
}

bool kernel_uses_only_global_indices(const Code *code, const Function *kernel) {
  return kernel_is_independent(code, kernel) &&
         !code_search(code, function_body(kernel), is_other_builtin_use, code);
}

static bool is_double_literal(const Token *token, G_GNUC_UNUSED const void *data) {
  const char *text = token->kind == TOKEN_NUMBER ? word_of(token) : "";
  char last = *text ? text[strlen(text) - 1] : '\0';
  return !strpbrk(text, "xX") && strpbrk(text, ".eE") && (g_ascii_isdigit(last) || last == '.');
}

bool code_is_double_constant(const Code *code, const Token *token) {
  if (token_in(token - 1, "( )") && token_is(token - 2, "float")) return false;
  const Variable *variable = code_variable(code, token);
  if (variable)
    return span_find(variable->type, "double") &&
           span_find_any(variable->type, "const constexpr __constant__") &&
           variable->token != token && variable->parameter < 0 &&
           count_subscripts(token) == count_subscripts(variable->token) && !variable->is_pointer &&
           !is_addressed(token) &&
           (span_is_empty(variable->scope) || !span_is_empty(variable->extents) ||
            value_of(code, variable->initializer).kind == VALUE_REAL);
  EACH(const Macro, macro, code_macros_named(code, token))
  return code_search(code, macro->body, is_double_literal, NULL);
  return is_double_literal(token, NULL) ||
         token_in(token, "M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_E M_LN2 M_LN10 M_LOG2E M_SQRT2 "
                         "M_SQRT1_2 M_2_SQRTPI");
}

bool variable_is_double_temporary(const Variable *variable) {
  return variable && span_find(variable->type, "double") && !variable->is_pointer &&
         span_is_empty(variable->extents) && !span_is_empty(variable->scope) &&
         !token_is(variable->token - 1, "&") &&
         !span_changes((Span){variable->token + 1, variable->scope.end}, variable->name);
}

static bool promotes(const Token *token) {
  return token_in(token, DOUBLE_FUNCTIONS) && token_is(token + 1, "(");
}

Span code_accidental_double_at(const Code *code, Place place) {
  Span line = code_line(code, place), statement = code_statement_at(code, place);
  if (span_is_empty(statement)) return statement;
  if (!token_in(statement.begin, "if for while do switch {"))
    line = (Span){MIN(line.begin, statement.begin), MAX(line.end, statement.end)};
  bool has_cause = false;
  EACH_TOKEN(token, line) {
    const Variable *variable = code_variable(code, token);
    bool is_cause = code_is_double_constant(code, token) || variable_is_double_temporary(variable);
    has_cause |= is_cause || promotes(token);
    if (is_cause) continue;
    if ((token_is(token, "double") && token_in(token + 1, ") ( > *")) ||
        (variable && code_reaches(code, variable->type, "double")))
      return (Span){0};
  }
  return has_cause ? line : (Span){0};
}

const char *text_expanded(const Code *code, Span span,
                          const char *(*rename)(const Token *token, const void *data),
                          const void *data) {
  g_autoptr(GString) result = g_string_new("");
  EACH_TOKEN(token, span) {
    const char *text = rename ? rename(token, data) : NULL;
    const Variable *variable = text ? NULL : code_variable(code, token);
    if (variable && variable_is_local(variable) && !span_is_empty(variable->initializer) &&
        !variable->is_macros && variable->initializer.end <= token) {
      const char *value = text_expanded(code, variable->initializer, rename, data),
                 *type = variable_type_text(variable);
      text = !token_is(variable->token + 1, "=")                 ? text_format("%s%s", type, value)
             : variable->is_pointer || g_str_equal(type, "auto") ? text_format("(%s)", value)
             : strchr(type, ' ') ? text_format("((%s)(%s))", type, value)
                                 : text_format("%s(%s)", type, value);
    }
    if (token > span.begin && token[-1].text + token[-1].length < token->text)
      g_string_append_c(result, ' ');
    g_string_append(result, text ? text : word_of(token));
  }
  return g_intern_string(result->str);
}

bool code_is_smooth(const Code *code, Span expression) {
  EACH_TOKEN(token, expression) {
    const Variable *variable = code_variable(code, token);
    if (variable_is_local(variable) && variable->initializer.end <= token &&
        !code_is_smooth(code, variable->initializer))
      return false;
  }
  return !code_reaches(code, expression, "? [ min max if == != <= >=");
}
