// gcc works out a call's arguments from the last to the first, and clang from the first. That
// matters to host code which draws its data there, as in `make_float2(rand(), rand())`.
#include "port/passes.h"
#include "port/variables.h"

#define MARK "WAVEPORT_LAST_FIRST"
#define ENGINES                                                                                    \
  "mt19937 mt19937_64 default_random_engine minstd_rand minstd_rand0 ranlux24 ranlux48 knuth_b"

enum { MAX_ARGUMENTS = 8, MAX_DRAWER_TOKENS = 200 };

typedef struct {
  PortUnit *unit;
  GHashTable *drawers; // The file's own functions and macros that draw a number.
  bool has_engines;
} Order;

static bool has_part(const Token *name, const char *part) {
  size_t length = strlen(part);
  for (const char *c = name->text; c + length <= name->text + name->length; c++)
    if ((*c | 32) == *part && !g_ascii_strncasecmp(c, part, length)) return true;
  return false;
}

static bool is_draw(const Order *order, const Token *name) {
  if (name->kind != TOKEN_NAME) return false;
  if (g_hash_table_size(order->drawers) && g_hash_table_contains(order->drawers, name)) return true;
  if (token_is(name + 1, "(") && !has_part(name, "operand") && !has_part(name, "curand") &&
      (has_part(name, "rand") || has_part(name, "rng")))
    return true;
  const Variable *variable = order->has_engines ? variable_at(order->unit, name) : NULL;
  return variable && variable->name != name && token_in(variable->type.end - 1, ENGINES) &&
         (token_is(name + 1, "(") || (token_is(name - 1, "(") && token_is(name + 1, ")")));
}

static bool draws(const Order *order, Span span) {
  for (const Token *token = span.begin; token < span.end; token++)
    if (is_draw(order, token)) return true;
  return false;
}

// `int next() { return state = state * a + c; }`: with no parameters, it steps a state of its own.
static bool is_generator(const Function *function) {
  Span parameters = token_inside(function->parameters), body = token_inside(function->body);
  if (parameters.begin != parameters.end && !token_is(parameters.begin, "void")) return false;
  for (const Token *sign = body.begin; sign < body.end; sign++)
    if (token_is(sign, "^=") || (token_is(sign, "=") && sign[-2].kind != TOKEN_NAME &&
                                 span_find_equal((Span){sign, value_end(sign)}, sign - 1)))
      return true;
  return false;
}

static void find_drawers(Order *order) {
  const GArray *macros = order->unit->source->macros, *functions = order->unit->functions;
  for (unsigned i = 0; i < macros->len; i++) {
    const Macro *macro = &g_array_index(macros, Macro, i);
    if (draws(order, macro->body)) g_hash_table_add(order->drawers, (void *)macro->name);
  }
  for (unsigned i = 0; i < functions->len; i++) {
    const Function *function = &g_array_index(functions, Function, i);
    Span body = token_inside(function->body);
    if (body.end - body.begin < MAX_DRAWER_TOKENS && !token_is(function->name, "operator") &&
        (function->host || !function->device) && span_find(body, "return") &&
        (is_generator(function) || draws(order, body)))
      g_hash_table_add(order->drawers, (void *)function->name);
  }
}

static bool defines_macro(const Source *source, const Token *name) {
  for (unsigned i = 0; i < source->macros->len; i++)
    if (token_equal(g_array_index(source->macros, Macro, i).name, name)) return true;
  return false;
}

static bool may_be_macro(PortUnit *unit, const Token *name) {
  bool found = (token_is_capitals(name) && name[-1].kind != TOKEN_NAME && name->length > 1) ||
               defines_macro(unit->source, name);
  for (int upwards = 0; upwards <= 1 && !found; upwards++) {
    const GPtrArray *others = upwards ? port_includers(unit) : port_included(unit);
    for (unsigned i = 0; i < others->len && !found; i++)
      found = defines_macro(others->pdata[i], name);
  }
  return found;
}

// The mark counts its arguments by their commas, and names the type of each.
static bool can_be_marked(Span span, unsigned count) {
  unsigned commas = 0;
  for (const Token *token = span.begin; token < span.end; token++) {
    if (token->in_directive || token_in(token, "{ ... NULL")) return false;
    commas += token_is(token, ",") && token_parent(token) == token_parent(span.begin);
  }
  return commas + 1 == count && count <= MAX_ARGUMENTS;
}

static void port_call(const Order *order, const Token *open) {
  enum { SEARCHED = 32 };
  PortUnit *unit = order->unit;
  Span arguments[SEARCHED];
  unsigned count = MIN(token_arguments(open, arguments, SEARCHED), SEARCHED), first = 0;
  while (first + 1 < count && !draws(order, arguments[first])) first++;
  while (first + 1 < count && !draws(order, arguments[count - 1])) count--;
  const Function *function = function_at(unit->functions, open);
  if (first + 1 >= count || !port_was_nvccs(unit, open) ||
      (function && (open == function->parameters ||
                    ((function->kernel || function->device) && !function->host))))
    return;
  Span span = {arguments[first].begin, arguments[count - 1].end};
  if (!can_be_marked(span, count - first) || may_be_macro(unit, open - 1)) {
    port_report(unit, span.begin, SEVERITY_WARNING, "argument-order",
                "the arguments of this call may draw random numbers in the other order on AMD, "
                "where clang compiles the host code, and then the program's data differs")
        ->fix = g_strdup("Draw the numbers into variables first.");
    return;
  }
  edits_insert_before(unit->edits, span.begin, MARK "(");
  edits_insert_after(unit->edits, span.end - 1, ")");
  port_need_header(unit, "amd/argument_order.h");
  port_record(unit, open, "intrinsic", "order of arguments", EFFORT_MECHANICAL);
}

void pass_argument_order(PortUnit *unit) {
  const Source *source = unit->source;
  if (!port_may_be_cuda(unit)) return;
  if (strstr(source->text, MARK)) port_need_header(unit, "amd/argument_order.h");
  g_autoptr(GHashTable) drawers = g_hash_table_new(token_hash, token_hash_equal);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  Order order = {unit, drawers,
                 strstr(source->text, "mt19937") || strstr(source->text, "<random>")};
  find_drawers(&order);
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++) {
    if (token->in_directive || !token->to_parent || !is_draw(&order, token)) continue;
    // An outer call's first argument starts before an inner one's, so marks nest in any order.
    for (const Token *open = token_parent(token);
         open && token_in(open, "( [") && token_match(open) && g_hash_table_add(seen, (void *)open);
         open = token_parent(open))
      if (token_is(open, "(") && (open[-1].kind == TOKEN_NAME || token_is(open - 1, ">")) &&
          !token_in(open - 1, "for if while return switch " MARK))
        port_call(&order, open);
  }
}
