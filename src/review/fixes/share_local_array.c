// Moves a thread's own arrays to shared memory. One that is always subscripted becomes a column of
// a larger array, so that each lane has a bank to itself whatever the indices are. Any other
// becomes a row of an odd number of words, which can still be passed around as a pointer.
#include "review/fixes/fixes.h"

#include "review/fixes/regroup.h"
#include "review/host/query.h"

enum { STATIC_SHARED_BYTES = 48 * 1024, FEWEST_THREADS = 64 };

typedef struct {
  Change *change;
  const char *rank; // The thread's number in its block.
  unsigned threads;
} Move;

// Adds the kernel's variables of the struct that has this field.
static void add_holders(const Kernel *kernel, const Variable *field, GPtrArray *arrays) {
  EACH_TOKEN(token, function_body(kernel->definition)) {
    const Variable *holder = code_declared_at(kernel->code, token);
    if (holder && holder->type.end == token && span_is_empty(holder->extents) &&
        holder->type.end == holder->type.begin + 1 &&
        code_struct(kernel->code, token - 1) == token_parent(field->token) &&
        !g_ptr_array_find(arrays, holder, NULL))
      g_ptr_array_add(arrays, (void *)holder);
  }
}

static GPtrArray *find_arrays(const Kernel *kernel) {
  GPtrArray *arrays = g_ptr_array_new();
  EACH_SITE(site, kernel) {
    Span line = site->space == IN_LOCAL ? code_line(kernel->code, site->place) : (Span){0};
    EACH_TOKEN(token, line) {
      const Variable *array = code_array_behind(kernel->code, token);
      if (variable_is_thread_array(array) && !g_ptr_array_find(arrays, array, NULL))
        g_ptr_array_add(arrays, (void *)array);
    }
    const Variable *field =
        span_is_empty(line) ? NULL : code_local_array_at(kernel->code, site->place);
    if (field && span_is_empty(field->scope)) add_holders(kernel, field, arrays);
  }
  return arrays;
}

static uint64_t bytes_of(const Code *code, const Variable *array) {
  const Token *braces = code_struct(code, array->type.end - 1);
  uint64_t size = code_type_size(code, array->type);
  if (!size && braces) { // One with methods.
    g_autoptr(GPtrArray) fields = code_fields(code, braces);
    EACH(const Variable, field, fields)
    size += variable_elements(code, field) *
            (field->is_pointer ? 8 : code_type_size(code, field->type));
  }
  return variable_elements(code, array) * (size ? size : 4);
}

// The statement `memset(array, 0, sizeof array);` around a mention, or an empty span.
static Span clearing_at(const Token *use) {
  const Token *first = token_statement_begin(use);
  Span statement = statement_at(first);
  bool clears = span_match(statement, "memset ( #a , 0 , sizeof ( #a ) ) ;", NULL) ||
                span_match(statement, "memset ( #a , 0 , sizeof #a ) ;", NULL);
  return clears ? statement : (Span){0};
}

static bool is_always_subscripted(const Code *code, const Variable *array) {
  EACH_TOKEN(token, array->scope) {
    EACH(const Macro, macro, code_macros_named(code, token))
    if (macro_reaches(code, macro, array)) return false;
    if (token != array->token && code_variable(code, token) == array &&
        (count_subscripts(token) != count_subscripts(array->token) || is_addressed(token)) &&
        span_is_empty(clearing_at(token)))
      return false;
  }
  return true;
}

// Loops that set every element from `source`, or to zero if that is NULL.
static const char *filling(const Move *move, const Variable *array, const char *column,
                           const char *source) {
  const char *loops = "", *subscripts = "";
  for (const Token *open = array->extents.begin; open < array->extents.end;
       open = token_skip(open)) {
    const char *k =
        text_format("%s_k%s", array->name, *loops ? text_format("%zu", strlen(subscripts)) : "");
    k = change_fresh_name(move->change, array->scope, k);
    loops = text_format("%s#pragma unroll\nfor (int %s = 0; %s < %s; %s++)\n", loops, k, k,
                        operand_of(token_inside(open)), k);
    subscripts = text_format("%s[%s]", subscripts, k);
  }
  return text_format("%s\t%s%s%s = %s%s;", loops, array->name, subscripts, column,
                     source ? source : "{}", source ? subscripts : "");
}

static bool is_zeros(Span initializer) {
  EACH_TOKEN(token, initializer)
  if (!token_in(token, "{ } , 0 0u 0.0 0.f 0.0f false")) return false;
  return true;
}

// A shared variable cannot have a constructor, so the object is built in shared bytes.
static const char *move_object(const Move *move, const Variable *object) {
  bool is_copy = token_is(object->token + 1, "=") && !token_is(object->initializer.begin, "{");
  return text_format(
      "// A row for each thread.\n"
      "__shared__ __align__(8) char %2$s[%3$u][sizeof(%1$s) | (alignof(%1$s) < 4 ? 4 : "
      "alignof(%1$s))];\n"
      "%1$s &%4$s = *new (%2$s[%5$s]) %1$s%6$s%7$s%8$s;",
      variable_type_text(object),
      change_fresh_name(move->change, object->scope, text_format("%s_rows", object->name)),
      move->threads, object->name, move->rank, is_copy ? "(" : "",
      change_text(move->change, object->initializer), is_copy ? ")" : "");
}

// Returns what takes the place of the array's declaration.
static const char *move_array(const Move *move, const Variable *array) {
  const Code *code = move->change->code;
  const char *type = variable_type_text(array), *extents = text_of(array->extents), *lines,
             *column = "";
  if (span_is_empty(array->extents)) return move_object(move, array);
  if (is_always_subscripted(code, array)) {
    column = text_format("[%s]", move->rank);
    lines = text_format("__shared__ %s %s%s[%u]; // A column for each thread.", type, array->name,
                        extents, move->threads);
    EACH_TOKEN(token, array->scope) {
      if (token == array->token || code_variable(code, token) != array) continue;
      if (span_is_empty(clearing_at(token)))
        change_replace(move->change, span_of(subscripts_end(token) - 1), "]%s", column);
      else
        change_replace(move->change, clearing_at(token), "{\n%s\n}",
                       text_indented(filling(move, array, column, NULL)));
    }
  } else {
    const char *rows =
        change_fresh_name(move->change, array->scope, text_format("%s_rows", array->name));
    lines = text_format("__shared__ struct { %s row%s;%s } %s[%u]; // A row for each thread.\n"
                        "auto &%s = %s[%s].row;",
                        type, extents, bytes_of(code, array) % 8 ? "" : " int gap;", rows,
                        move->threads, array->name, rows, move->rank);
  }
  if (span_is_empty(array->initializer)) return lines;
  if (is_zeros(array->initializer))
    return text_format("%s\n%s", lines, filling(move, array, column, NULL));
  const char *first =
      change_fresh_name(move->change, array->scope, text_format("%s_first", array->name));
  return text_format("%s\nconst %s %s%s = %s;\n%s", lines, type, first, extents,
                     change_text(move->change, array->initializer),
                     filling(move, array, column, first));
}

// The statement may declare other variables too, and each then gets one of its own.
static void move_declaration(const Move *move, const GPtrArray *arrays, Span statement) {
  const char *lines = "";
  EACH_TOKEN(token, statement) {
    const Variable *variable = code_declared_at(move->change->code, token);
    if (!variable) continue;
    lines = text_format("%s%s%s", lines, *lines ? "\n" : "",
                        g_ptr_array_find((GPtrArray *)arrays, variable, NULL)
                            ? move_array(move, variable)
                            : text_format("%s %s%s;", text_of(variable->type),
                                          variable->is_pointer ? "*" : "",
                                          text_of((Span){token, variable->initializer.end})));
  }
  change_replace(move->change, statement, "%s", lines);
}

// A helper's array is sized for this kernel's block, so nothing else may call the helper.
static bool is_kernels_own(const Analysis *analysis, const Kernel *kernel, const Variable *array) {
  const Function *function = code_function_at(analysis->code, array->token);
  if (function == kernel->definition) return true;
  EACH(const Kernel, other, analysis->kernels)
  if (other->definition != kernel->definition &&
      (!other->definition ||
       code_reaches(analysis->code, function_body(other->definition), word_of(function->name))))
    return false;
  return !function->host && span_count_name(function_body(function), word_of(function->name)) == 0;
}

// Smaller blocks leave each thread more shared memory.
static bool shrink_blocks(const Analysis *analysis, const Kernel *kernel, Move *move) {
  Span body = function_body(kernel->definition);
  move->rank = change_fresh_name(move->change, body, "rank");
  change_before(
      move->change, statement_with_pragmas(statement_at(body.begin + 1)).begin,
      text_format("const unsigned %s = threadIdx.y * blockDim.x + threadIdx.x;", move->rank));
  return regroup_blocks(move->change, analysis, kernel, move->threads);
}

bool fix_share_local_array(const Analysis *analysis, const Fault *fault, Change *change) {
  const Kernel *kernel = fault->kernel;
  g_autoptr(GPtrArray) arrays = find_arrays(kernel);
  uint64_t bytes = 0;
  bool is_in_helper = false;
  EACH(const Variable, array, arrays) {
    if (!bytes_of(analysis->code, array) || span_find(array->type, "volatile") ||
        !is_kernels_own(analysis, kernel, array))
      return false;
    bytes += bytes_of(analysis->code, array) +
             (span_is_empty(array->extents) || !is_always_subscripted(analysis->code, array)) * 4UL;
    is_in_helper |= !span_holds(function_body(kernel->definition), array->token);
  }
  Move move = {change, thread_rank_text(kernel), shape_threads(&kernel->shape)};
  if (bytes == 0) return false;
  if (bytes * move.threads + kernel->resources.shared_bytes <= STATIC_SHARED_BYTES) {
    if (!change_needs_block(change, analysis, kernel)) return false;
  } else {
    for (move.threads = GOOD_BLOCK_THREADS; bytes * move.threads > STATIC_SHARED_BYTES;)
      move.threads /= 2;
    if (move.threads < FEWEST_THREADS || is_in_helper || !shrink_blocks(analysis, kernel, &move))
      return false;
  }
  g_autoptr(GHashTable) moved = g_hash_table_new(NULL, NULL);
  EACH(const Variable, array, arrays)
  if (g_hash_table_add(moved, (void *)array->statement.begin))
    move_declaration(&move, arrays, array->statement);
  return true;
}
