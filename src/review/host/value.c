// A recursive-descent evaluator that never fails: what it cannot read is unknown, and an unknown
// that meets arithmetic becomes ASSUMED_INTEGER. Depth and steps are bounded.
#include "review/host/value.h"

#include "review/sample/sample.h"
#include "source/evaluate.h"

#include <math.h>

enum { MAX_DEPTH = 96, MAX_STEPS = 2000, MAX_ARGUMENTS = 64, MAX_ASSUMED = 1 << 28 };
enum { MAX_CALLERS = 4 };

#define ALLOCATORS                                                                                 \
  "cudaMalloc cudaMallocManaged cudaMallocAsync cudaMallocHost hipMalloc hipMallocManaged "        \
  "hipMallocAsync hipHostMalloc"
#define CASTS "static_cast reinterpret_cast const_cast"

// A call of a macro or a function that is being followed.
typedef struct Frame Frame;
struct Frame {
  const Macro *macro;
  const Function *function;
  const Token *name; // At the call.
  const Frame *caller;
};

typedef struct {
  const Code *code;
  const Binding *bindings;
  unsigned depth, steps;
} Search;

typedef struct {
  Search *search;
  const Frame *frame;
  Span rest;
} Reader;

static Value read_conditional(Reader *reader);
static Value read_unary(Reader *reader);

Value value_integer(int64_t number) { return (Value){VALUE_INTEGER, .parts = {number}}; }
Value value_dimensions(int64_t x, int64_t y, int64_t z) {
  return (Value){VALUE_DIMENSIONS, .parts = {x, y, z}};
}

static Value no_surer_than(Value value, Certainty certainty) {
  value.certainty = MAX(value.certainty, certainty);
  return value;
}

static Value as_number(Value value) {
  return value.kind == VALUE_INTEGER || value.kind == VALUE_REAL
             ? value
             : no_surer_than(value_integer(ASSUMED_INTEGER), ASSUMED);
}

static double real_of(Value value) {
  return value.kind == VALUE_REAL ? value.real : (double)value.parts[0];
}

static Value as_integer(Value value) {
  if (value.kind != VALUE_REAL) return value;
  return no_surer_than(value_integer(fabs(value.real) < 0x1p62 ? (int64_t)value.real : 0),
                       value.certainty);
}

static Value read_span(Search *search, const Frame *frame, Span span) {
  if (span_is_empty(span)) return (Value){0};
  Reader reader = {search, frame, span};
  Value value = read_conditional(&reader);
  return span_is_empty(reader.rest) ? value : (Value){0};
}

// Types

const Token *code_struct(const Code *code, const Token *name) {
  EACH(const Token, token, code_mentions(code, name)) {
    const Token *open = token_is(token - 1, "}") ? token_match(token - 1) : token + 1;
    if (open && token_is(open, "{") && span_find((Span){open - 6, open}, "struct")) return open;
  }
  return NULL;
}

static Span alias_of(const Code *code, const Token *name) {
  EACH(const Macro, macro, code_macros_named(code, name)) return macro->body;
  EACH(const Token, token, code_mentions(code, name)) {
    if (token_is(token - 1, "using") && token_is(token + 1, "="))
      return (Span){token + 2, statement_at(token).end - 1};
    const Token *first = token_is(token + 1, ";") ? token_statement_begin(token) : token;
    if (token_is(first, "typedef")) return (Span){first + 1, token};
  }
  return (Span){0};
}

GPtrArray *code_fields(const Code *code, const Token *braces) {
  GPtrArray *fields = g_ptr_array_new();
  EACH_TOKEN(token, token_inside(braces)) {
    const Variable *field = code_declared_at(code, token);
    if (field && token_parent(token) == braces) g_ptr_array_add(fields, (void *)field);
  }
  return fields;
}

uint64_t variable_elements(const Code *code, const Variable *array) {
  uint64_t count = 1;
  for (const Token *open = array->extents.begin; open < array->extents.end;
       open = token_skip(open)) {
    Value extent = value_of(code, token_inside(open));
    if (extent.kind != VALUE_INTEGER || extent.certainty != CERTAIN) return 0;
    count *= extent.parts[0];
  }
  return count;
}

static unsigned lay_out(const Code *code, Span type, unsigned depth, unsigned *alignment) {
  while (!span_is_empty(type) &&
         token_in(type.begin, "const constexpr volatile static extern __shared__ struct"))
    type.begin++;
  if (span_is_empty(type) || depth > 4) return 0;
  unsigned size = type_size(type);
  *alignment = MIN(size & -size, 16);
  if (size || type.end != type.begin + 1) return size;
  const Token *open = code_struct(code, type.begin);
  if (!open) return lay_out(code, alias_of(code, type.begin), depth + 1, alignment);
  if (span_find_any((Span){token_statement_begin(open), token_skip(open)}, "( : static union") ||
      span_find(token_inside(open), "{"))
    return 0;
  g_autoptr(GPtrArray) fields = code_fields(code, open);
  *alignment = 1;
  EACH(const Variable, field, fields) {
    unsigned own = 8, bytes = field->is_pointer ? 8 : lay_out(code, field->type, depth + 1, &own);
    if (!(bytes *= variable_elements(code, field))) return 0;
    size = (size + own - 1) / own * own + bytes;
    *alignment = MAX(*alignment, own);
  }
  return (size + *alignment - 1) / *alignment * *alignment;
}

unsigned code_type_size(const Code *code, Span type) {
  unsigned alignment;
  return lay_out(code, type, 0, &alignment);
}

static Span template_argument(const Frame *frame, const Token *name) {
  Span arguments[MAX_ARGUMENTS];
  int index = frame && frame->function ? function_template_index(frame->function, name) : -1;
  bool is_given =
      index >= 0 && index < (int)angle_arguments(frame->name + 1, arguments, MAX_ARGUMENTS);
  return is_given ? arguments[index] : (Span){0};
}

static Value size_of(Search *search, const Frame *frame, Span type) {
  for (; !span_is_empty(template_argument(frame, type.begin)); frame = frame->caller)
    type = template_argument(frame, type.begin);
  unsigned size = code_type_size(search->code, type);
  return size ? value_integer(size) : no_surer_than(value_integer(4), ASSUMED);
}

// Names

static Value argument_value(Search *search, const Frame *frame, int index) {
  return read_span(search, frame->caller, call_argument(frame->name, index));
}

// `index` is -1 for a template's parameter.
static Value passed_value(Search *search, const Frame *frame, const Token *name, int index) {
  if (index < 0) return read_span(search, frame->caller, template_argument(frame, name));
  const Token *open = call_parentheses(frame->name);
  const Variable *parameter = code_variable(search->code, name);
  return open && parameter && index >= (int)token_arguments(open, NULL, 0)
             ? read_span(search, NULL, parameter->initializer)
             : argument_value(search, frame, index);
}

// With no call being followed, the first call stands for all, and is sure if the others agree.
static Value parameter_value(Search *search, const Frame *frame, const Token *name, int index) {
  const Function *function = code_function_at(search->code, name);
  if (frame && frame->function == function) return passed_value(search, frame, name, index);
  Value first = {0};
  unsigned calls = 0;
  if (!function) return first;
  EACH(const Token, token, code_mentions(search->code, function->name)) {
    if (!call_parentheses(token) && !(index < 0 && token_is(token + 1, "<"))) continue;
    const Function *caller = code_function_at(search->code, token);
    if (!caller || caller == function || token < caller->body) continue;
    if (calls++ == MAX_CALLERS) return no_surer_than(first, ASSUMED);
    Value value = passed_value(search, &(Frame){.function = function, .name = token}, name, index);
    if (calls == 1) first = value;
    if (!first.kind) break;
    if (value.kind != first.kind || value.allocation != first.allocation ||
        value.real != first.real || memcmp(value.parts, first.parts, sizeof first.parts) != 0)
      return no_surer_than(first, ASSUMED);
    first = no_surer_than(first, value.certainty);
  }
  return first;
}

static Value read_dimensions(Search *search, const Frame *frame, const Token *open) {
  Span arguments[3];
  Value result = value_dimensions(1, 1, 1);
  unsigned count = token_arguments(open, arguments, 3);
  for (unsigned i = 0; i < MIN(count, 3); i++) {
    Value part = read_span(search, frame, arguments[i]);
    if (part.kind == VALUE_DIMENSIONS) return part;
    result.parts[i] = as_integer(as_number(part)).parts[0];
    result = no_surer_than(result, as_number(part).certainty);
  }
  return result;
}

static Value convert(Span type, Value value) {
  if (span_find(type, "*") || value.kind == VALUE_POINTER) return value;
  if (span_find(type, "dim3") && value.kind != VALUE_DIMENSIONS)
    return no_surer_than(value_dimensions(as_integer(as_number(value)).parts[0], 1, 1),
                         as_number(value).certainty);
  if (!span_find_any(type, "float double"))
    return span_find(type, "auto") ? value : as_integer(value);
  return value.kind ? (Value){VALUE_REAL, value.certainty, .real = real_of(value)} : value;
}

static Value initial_value(Search *search, const Frame *frame, const Variable *variable) {
  Span given = variable->initializer;
  bool is_dim3 = span_find(variable->type, "dim3");
  if (variable->parameter >= 0)
    return parameter_value(search, frame, variable->token, variable->parameter);
  if (span_is_empty(given)) return is_dim3 ? value_dimensions(1, 1, 1) : (Value){0};
  bool is_bracketed = token_in(given.begin, "( {") && token_skip(given.begin) == given.end;
  if (is_dim3 && is_bracketed) return read_dimensions(search, frame, given.begin);
  return read_span(search, frame, is_bracketed ? token_inside(given.begin) : given);
}

// What the variable holds after the mention at `token`, given that it held `value` before.
static Value after_mention(Search *search, const Frame *frame, const Token *token, const Token *use,
                           bool repeats, Value value) {
  const Token *call = token_parent(token), *equals = postfix_end(token);
  while (call && token_in(call - 1, "> (") && token_parent(call) && !token_in(call - 1, ALLOCATORS))
    call = token_parent(call);
  Span arguments[2];
  if (is_addressed(token) && call && token_in(call - 1, ALLOCATORS) &&
      token_arguments(call, arguments, 2) >= 2) {
    Value size = as_integer(as_number(read_span(search, frame, arguments[1])));
    return (Value){VALUE_POINTER,
                   size.certainty,
                   {size.parts[0]},
                   .allocation = code_variable(search->code, token)};
  }
  if (!span_changes(span_of(token), word_of(token))) return value;
  const Token *end = equals + 1;
  while (end->kind != TOKEN_END && !token_in(end, "; ,") && end->to_match >= 0)
    end = token_skip(end);
  if (token < use && end > use && !repeats) return value;
  if (!token_is(equals, "=") || token > use || end > use) return no_surer_than(value, ASSUMED);

  if (value.certainty == ASSUMED && value.kind == VALUE_INTEGER &&
      span_count_name((Span){equals, end}, word_of(token)))
    return value;
  Value assigned = read_span(search, frame, (Span){equals + 1, end});
  const Token *block = token_parent(token);
  bool is_sure = token_in(token - 1, "; { }") && block && span_holds(token_inside(block), use);
  if (!is_sure && value.kind) return no_surer_than(value, assigned.kind ? ASSUMED : BY_DEFAULT);
  if (equals > token + 1 && value.kind == VALUE_DIMENSIONS) {
    value.parts[(unsigned)(*token[2].text - 'x') % 3] = as_integer(as_number(assigned)).parts[0];
    return no_surer_than(value, as_number(assigned).certainty);
  }
  return equals > token + 1 ? value : no_surer_than(assigned, is_sure ? CERTAIN : ASSUMED);
}

static Value variable_value(Search *search, const Frame *frame, const Variable *variable,
                            const Token *use) {
  Value value = initial_value(search, frame, variable);
  if (!span_is_empty(variable->extents) && variable->parameter < 0) return (Value){0};
  const Function *function = code_function_at(search->code, use);
  bool is_constant = span_find_any(variable->type, "const constexpr") && !variable->is_pointer;
  if (function && !is_constant) {
    // A change later in a loop comes before the use in the next iteration.
    Span body = function_body(function), reach = {MAX(body.begin, variable->scope.begin), use};
    for (Span loop = span_of(use);
         !span_is_empty(loop = loop_around(body, loop)) && loop.begin >= reach.begin;)
      reach.end = loop.end;
    EACH(const Token, token, code_mentions(search->code, use))
    if (span_holds(reach, token) && token != variable->token &&
        code_variable(search->code, token) == variable)
      value = after_mention(search, frame, token, use, reach.end > use, value);
  }
  if (search->steps > MAX_STEPS || variable->is_macros) value = no_surer_than(value, ASSUMED);
  if (span_is_empty(variable->scope) && !is_constant) value = no_surer_than(value, ASSUMED);
  if (value.kind == VALUE_POINTER && !value.allocation) value.allocation = variable;
  return variable->is_pointer || !value.kind ? value : convert(variable->type, value);
}

static Value macro_value(Search *search, const Frame *frame, const Token *name) {
  const GPtrArray *macros = code_macros_named(search->code, name);
  const Macro *macro = macros->pdata[macros->len - 1];
  bool is_from_flag = !*code_source_of(search->code, macro->name)->path;
  Value value =
      read_span(search, &(Frame){.macro = macro, .name = name, .caller = frame}, macro->body);
  return no_surer_than(value, macros->len > 1 && !is_from_flag ? ASSUMED : CERTAIN);
}

static Value name_value(Search *search, const Frame *frame, const Token *name) {
  for (const Binding *binding = search->bindings; binding && binding->name; binding++)
    if (token_is(name, binding->name)) return binding->value;
  int index = frame && frame->macro ? macro_parameter_index(frame->macro, name) : -1;
  if (index >= 0) return argument_value(search, frame, index);
  if (code_macros_named(search->code, name)->len) return macro_value(search, frame, name);
  if (token_in(name, "true false")) return value_integer(token_is(name, "true"));
  if (token_in(name, "warpSize wp_warpSize")) return value_integer(32);
  const Variable *variable = code_variable(search->code, name);
  const Function *function = code_function_at(search->code, name);
  if (function && function_template_index(function, name) >= 0)
    return parameter_value(search, frame, name, -1);
  if (variable) return variable_value(search, frame, variable, name);
  EACH(const Token, token, code_mentions(search->code, name)) {
    const Token *open = token_is(token + 1, "=") ? token_parent(token) : NULL;
    if (open && span_find((Span){open - 4, open}, "enum"))
      return read_conditional(&(Reader){search, NULL, {token + 2, token_match(open)}});
  }
  return (Value){0};
}

static Value library_call(Search *search, const Frame *frame, const Token *name,
                          const Token *open) {
  Span arguments[2] = {0};
  unsigned count = token_arguments(open, arguments, 2);
  if (token_is(name, "dim3")) return read_dimensions(search, frame, open);
  if (token_is(name, "sizeof")) return size_of(search, frame, token_inside(open));
  if (token_in(name, CASTS))
    return convert((Span){name + 2, open - 1}, read_span(search, frame, arguments[0]));
  if (count == 1 && code_type_size(search->code, span_of(name)))
    return convert(span_of(name), read_span(search, frame, arguments[0]));
  if (!token_in(name, "min max ceil ceilf floor floorf sqrt sqrtf __mul24 __umul24"))
    return (Value){0};
  Value a = as_number(read_span(search, frame, arguments[0]));
  if (count == 1) {
    double real = real_of(a);
    return (Value){VALUE_REAL, a.certainty,
                   .real = *name->text == 'c'   ? ceil(real)
                           : *name->text == 'f' ? floor(real)
                                                : sqrt(real)};
  }
  Value b = as_number(read_span(search, frame, arguments[1]));
  Value product = value_integer((int64_t)((uint64_t)a.parts[0] * b.parts[0]));
  Value result = *name->text == '_'                                   ? product
                 : (real_of(a) < real_of(b)) == token_is(name, "min") ? a
                                                                      : b;
  return no_surer_than(result, MAX(a.certainty, b.certainty));
}

// A function with one return statement is worth that statement's expression.
static Value call_value(Search *search, const Frame *frame, const Token *name, const Token *open) {
  if (code_macros_named(search->code, name)->len) return macro_value(search, frame, name);
  EACH(const Function, function, code_functions_named(search->code, name)) {
    Span body = function_body(function);
    if (span_count_name(body, "return") != 1) continue;
    Span statement = statement_at(span_find(body, "return"));
    Frame callee = {.function = function, .name = name, .caller = frame};
    Value value = read_span(search, &callee, (Span){statement.begin + 1, statement.end - 1});
    if (value.allocation && span_holds(body, value.allocation->token)) value.allocation = NULL;
    return value;
  }
  return library_call(search, frame, name, open);
}

// Members

static Value bound_value(const Search *search, const char *name) {
  for (const Binding *binding = search->bindings; binding && binding->name; binding++)
    if (g_str_equal(binding->name, name)) return binding->value;
  return (Value){0};
}

// thread_rank() and size() of a block's cooperative group.
static Value group_value(const Search *search, const Token *method) {
  Value block = bound_value(search, "blockDim"), thread = bound_value(search, "threadIdx");
  const int64_t *size = block.parts, *at = thread.parts;
  if (block.kind && token_in(method, "size num_threads"))
    return value_integer(size[0] * size[1] * size[2]);
  return thread.kind && token_is(method, "thread_rank")
             ? value_integer((at[2] * size[1] + at[1]) * size[0] + at[0])
             : (Value){0};
}

// A field of the local struct that `name` stands for: as it was last assigned, or else as braces or
// a function made it. Calls and pointers may change it unseen, so it is never certain.
static Value member_value(Search *search, const Frame *frame, const Token *name,
                          const Token *member) {
  const Code *code = search->code;
  const Variable *holder = code_variable(code, name), *field = code_field(code, member);
  if (!holder || ++search->steps > MAX_STEPS) return (Value){0};
  if (span_find(holder->type, "thread_block") ||
      span_find(holder->initializer, "this_thread_block"))
    return group_value(search, member);
  if (!field || !variable_is_local(holder) || !code_struct(code, holder->type.end - 1))
    return (Value){0};
  Span given = {0}, made = holder->initializer;
  EACH_TOKEN(token, ((Span){holder->token + 1, name})) {
    Span statement = statement_at(token);
    if (token_equal(token, name) && token_equal(token + 2, member) && token_is(token + 3, "=") &&
        statement.end <= name)
      given = (Span){token + 4, statement.end - 1};
  }
  if (span_is_empty(given) && !span_is_empty(made) && token_is(made.begin, "{")) {
    g_autoptr(GPtrArray) fields = code_fields(code, token_parent(field->token));
    Span parts[MAX_ARGUMENTS];
    unsigned index, count = MIN(token_arguments(made.begin, parts, MAX_ARGUMENTS), MAX_ARGUMENTS);
    if (g_ptr_array_find(fields, field, &index) && index < count) given = parts[index];
  }
  if (!span_is_empty(given)) {
    Value value = read_span(search, frame, given);
    return no_surer_than(field->is_pointer || !value.kind ? value : convert(field->type, value),
                         BY_DEFAULT);
  }
  if (span_is_empty(made)) return (Value){0};
  EACH(const Function, maker, code_functions_named(code, made.begin)) {
    const Token *result = span_find(function_body(maker), "return");
    if (result && token_is(result + 2, ";"))
      return member_value(search, &(Frame){.function = maker, .name = made.begin, .caller = frame},
                          result + 1, member);
  }
  return (Value){0};
}

// Expressions

static Value read_number(const Token *token) {
  g_autofree char *text = token_text(token);
  g_auto(GStrv) pieces = g_strsplit(text, "'", -1);
  g_autofree char *digits = g_strjoinv("", pieces);
  if (g_ascii_tolower(digits[1]) != 'x' && strpbrk(digits, ".eE"))
    return (Value){VALUE_REAL, .real = g_ascii_strtod(digits, NULL)};
  return value_integer((int64_t)g_ascii_strtoull(digits, NULL, 0));
}

static Value read_postfix(Reader *reader, Value value) {
  for (const Token *token;
       !span_is_empty(reader->rest) && token_in(token = reader->rest.begin, ". -> [ (");) {
    reader->rest.begin = token->to_match ? token_skip(token) : token + 2;
    if (value.kind == VALUE_DIMENSIONS && token_in(token + 1, "x y z"))
      value = no_surer_than(value_integer(value.parts[*token[1].text - 'x']), value.certainty);
    else if (token_is(token + 1, "multiProcessorCount"))
      value = no_surer_than(value_integer(132), ASSUMED);
    else
      value = (Value){0};
  }
  return value;
}

static Value read_name(Reader *reader) {
  const Token *name = reader->rest.begin;
  while (token_is(name + 1, "::") && name + 2 < reader->rest.end) name += 2;
  const Variable *variable = code_variable(reader->search->code, name);
  if (variable && span_find(variable->type, "vector") && name + 5 <= reader->rest.end &&
      span_match((Span){name + 1, name + 5}, ". size ( )", NULL)) {
    reader->rest.begin = name + 5;
    return no_surer_than(as_integer(name_value(reader->search, reader->frame, name)), BY_DEFAULT);
  }
  if (variable && token_is(name + 1, ".") && name + 3 <= reader->rest.end) {
    Value value = member_value(reader->search, reader->frame, name, name + 2);
    if (value.kind) {
      reader->rest.begin = token_is(name + 3, "(") ? token_skip(name + 3) : name + 3;
      return value;
    }
  }
  const Token *open = call_parentheses(name);
  if (token_is(name, "dim3") && token_is(name + 1, "{")) open = name + 1;
  reader->rest.begin = name + 1;
  if (!open || open >= reader->rest.end || (open > name + 1 && variable))
    return name_value(reader->search, reader->frame, name);
  reader->rest.begin = token_skip(open);
  return call_value(reader->search, reader->frame, name, open);
}

static bool is_cast(const Reader *reader, const Token *open) {
  const Token *after = token_skip(open);
  if (after >= reader->rest.end || open->to_match < 2) return false;
  return after->kind == TOKEN_NAME || after->kind == TOKEN_NUMBER || token_is(after - 2, "*") ||
         (token_in(after, "( - &") && (token_is(after, "(") || type_size(token_inside(open))));
}

static Value read_operand(Reader *reader) {
  const Token *token = reader->rest.begin;
  if (token->kind == TOKEN_NAME) return read_postfix(reader, read_name(reader));
  reader->rest.begin = token_skip(token);
  if (token->kind == TOKEN_NUMBER) return read_number(token);
  if (token_is(token, "{")) return read_dimensions(reader->search, reader->frame, token);
  if (token_is(token, "(") && is_cast(reader, token))
    return convert(token_inside(token), read_unary(reader));
  if (token_is(token, "("))
    return read_postfix(reader, read_span(reader->search, reader->frame, token_inside(token)));
  if (!token_in(token, "- + ~ ! * &")) return (Value){0};
  Value value = read_unary(reader);
  if (token_in(token, "* &") || value.kind == VALUE_POINTER) return (Value){0};
  if (token_is(token, "-")) value.real = -value.real;
  if (token_is(token, "-")) value.parts[0] = (int64_t)-(uint64_t)value.parts[0];
  if (token_is(token, "~")) value.parts[0] = ~value.parts[0];
  if (token_is(token, "!")) value.parts[0] = !value.parts[0];
  return value;
}

static Value read_unary(Reader *reader) {
  Search *search = reader->search;
  if (span_is_empty(reader->rest) || search->depth > MAX_DEPTH || ++search->steps > MAX_STEPS) {
    reader->rest.begin = reader->rest.end;
    return (Value){0};
  }
  search->depth++;
  Value value = read_operand(reader);
  search->depth--;
  return value;
}

static Value apply(const Token *operator, Value a, Value b) {
  if (a.kind == VALUE_POINTER) return (Value){VALUE_POINTER, .allocation = a.allocation};
  a = as_number(a);
  b = as_number(b);
  Certainty certainty = MAX(a.certainty, b.certainty);
  if ((a.kind == VALUE_REAL || b.kind == VALUE_REAL) && token_in(operator, "+ - * /")) {
    double x = real_of(a), y = real_of(b);
    char sign = *operator->text;
    return (Value){VALUE_REAL, certainty,
                   .real = sign == '+'   ? x + y
                           : sign == '-' ? x - y
                           : sign == '*' ? x * y
                                         : x / y};
  }
  Constant result = constant_apply(operator, (Constant){true, as_integer(a).parts[0]},
                                   (Constant){true, as_integer(b).parts[0]});
  if (!result.known) return (Value){0};
  return no_surer_than(
      value_integer(certainty == ASSUMED ? MIN(result.number, MAX_ASSUMED) : result.number),
      certainty);
}

static Value read_binary(Reader *reader, int lowest) {
  Value left = read_unary(reader);
  while (!span_is_empty(reader->rest) && constant_precedence(reader->rest.begin) >= lowest) {
    const Token *operator = reader->rest.begin++;
    left = apply(operator, left, read_binary(reader, constant_precedence(operator) + 1));
  }
  return left;
}

static Value read_conditional(Reader *reader) {
  Value test = read_binary(reader, 1);
  if (span_is_empty(reader->rest) || !token_is(reader->rest.begin, "?") ||
      reader->search->depth > MAX_DEPTH)
    return test;
  Value sides[2];
  reader->search->depth++;
  for (int i = 0; i < 2; i++) {
    reader->rest.begin += !span_is_empty(reader->rest);
    sides[i] = read_conditional(reader);
  }
  reader->search->depth--;
  // argc > 1 ? atoi(argv[1]) : 4096
  if (test.certainty != CERTAIN && (!sides[0].kind || !sides[1].kind))
    return no_surer_than(sides[!sides[0].kind], BY_DEFAULT);
  return no_surer_than(sides[test.parts[0] == 0], as_number(test).certainty);
}

Value value_with(const Code *code, Span expression, const Binding *bindings) {
  return read_span(&(Search){code, bindings, 0, 0}, NULL, expression);
}

Value value_of(const Code *code, Span expression) { return value_with(code, expression, NULL); }

Value value_in_macro(const Code *code, const Macro *macro, const Token *use, Span expression) {
  return read_span(&(Search){code, NULL, 0, 0}, &(Frame){.macro = macro, .name = use}, expression);
}
