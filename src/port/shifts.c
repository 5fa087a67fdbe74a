// C++ leaves a shift by an operand's whole width undefined. NVIDIA GPUs shift every bit out, and
// AMD's take the count modulo the width, so `(1u << lanes) - 1` is 0 there for 32 lanes. A count
// gets a mark unless the tokens show that it stays small.
#include "port/passes.h"
#include "port/variables.h"

#define MARK "WAVEPORT_SHIFTS_OUT"

// The shift's left operand, if that is a name, a number or brackets, with any ~ or - before it.
static Span left_operand(const Token *shift) {
  const Token *first = token_is(shift - 1, ")") ? token_match(shift - 1) : shift - 1;
  if (!first || (first == shift - 1 && first->kind != TOKEN_NUMBER && first->kind != TOKEN_NAME))
    return (Span){shift, shift};
  while (token_is(first - 1, "::") && first[-2].kind == TOKEN_NAME &&
         !token_is(first - 2, "return"))
    first -= 2;
  if (token_in(first - 1, "~ -")) first--;
  bool whole = token_in(first - 1, "( [ { , ; ? : = &= |= ^= += & | ^ == != && || return");
  return (Span){whole ? first : shift, shift};
}

// As far as it binds more tightly than a shift.
static Span expression_from(const Token *first) {
  const Token *end = first;
  while (end->kind != TOKEN_END && token_directive(end) == token_directive(first - 1) &&
         end->to_match >= 0 && !token_in(end, ", ; ? : << >>") &&
         !(constant_precedence(end) && !token_in(end, "+ - * / %")))
    end = token_skip(end);
  return (Span){first, end};
}

static bool is_constant(PortUnit *unit, Span span, int64_t number) {
  // Constants are known by their last name.
  while (span.end - span.begin > 2 && token_is(span.begin + 1, "::")) span.begin += 2;
  Constant value = port_evaluate(unit, span);
  return value.known && value.number == number;
}

// Reading the project's constants is slow, and a mask's name has a capital or says so.
static bool may_be_constant(Span span) {
  const Token *last = span.end - 1;
  return last->kind != TOKEN_NAME ||
         g_ascii_isupper(last->text[last->text[0] == 'k' && last->length > 1]) ||
         memmem(last->text, last->length, "ask", 3);
}

// `~0u << n`, `FULL_MASK >> n` or `(1u << n) - 1`.
static bool builds_mask(PortUnit *unit, Span left, Span right) {
  bool less_one = token_is(left.begin - 1, "(") && token_is(right.end, ")") &&
                  token_is(right.end + 1, "-") && token_starts_with(right.end + 2, "1");
  if (!may_be_constant(left)) return false;
  return is_constant(unit, left, -1) || is_constant(unit, left, UINT32_MAX) ||
         (less_one && is_constant(unit, left, 1));
}

// `32 - n` or `(WORD_BITS - n)`.
static bool counts_from_width(PortUnit *unit, Span count) {
  while (token_is(count.begin, "(") && token_skip(count.begin) == count.end)
    count = token_inside(count.begin);
  const Token *minus = count.begin;
  while (minus < count.end && !token_is(minus, "-")) minus = token_skip(minus);
  Span width = {count.begin, minus};
  return minus < count.end && minus > count.begin &&
         (span_find(width, "sizeof") || (may_be_constant(width) && (is_constant(unit, width, 32) ||
                                                                    is_constant(unit, width, 64))));
}

// Where the variable was changed or declared, if that was shortly before this use of it.
static const Token *last_setting(const Token *name) {
  enum { REACH = 600 };
  for (const Token *set = name - 1; set > name - REACH && set->kind != TOKEN_END; set--)
    if (token_equal(set, name) && !token_in(set - 1, ". ->") &&
        (token_in(set + 1, "= += -= *= <<= ++ --") || token_in(set - 1, "++ -- int unsigned")))
      return set;
  return NULL;
}

// The same, perhaps by way of a variable.
static bool takes_end_bits(PortUnit *unit, Span count) {
  const Token *name = count.begin;
  if (count.end > name + 1 || name->kind != TOKEN_NAME) return counts_from_width(unit, count);
  const Token *set = last_setting(name);
  return set && token_is(set + 1, "=") && counts_from_width(unit, expression_from(set + 2));
}

// Whether the shift's left operand shows that it has 32 bits or fewer.
static bool is_narrow(PortUnit *unit, const Token *shift) {
  const Token *last = shift - 1, *first = last;
  while (token_is(first, "]") && token_match(first)) first = token_match(first) - 1;
  if (token_in(first - 1, ") * + -") || (token_is(first - 1, "~") && token_is(first - 2, ")")))
    return false;
  if (last->kind == TOKEN_NUMBER)
    return !memchr(last->text, 'L', last->length) && !memchr(last->text, 'l', last->length) &&
           g_ascii_strtoull(last->text, NULL, 0) <= UINT32_MAX;
  Span type = operand_type_before(unit, last);
  return type_number_kind(type) && type_size(type) <= 4;
}

// `n & 63`, `n % 48` or the counter of a loop up to 64.
static bool may_pass_32(Span count) {
  const Token *set = count.end == count.begin + 1 ? last_setting(count.begin) : NULL;
  if (set) count = (Span){set, value_end(set)};
  if (set && token_parent(set) && token_is(token_parent(set) - 1, "for"))
    count = token_inside(token_parent(set));
  for (const Token *number = count.begin + 1; number < count.end; number++)
    if (number->kind == TOKEN_NUMBER && token_in(number - 1, "& % < <=") &&
        g_ascii_strtoull(number->text, NULL, 0) >= 32u + token_in(number - 1, "% <"))
      return true;
  return false;
}

static bool stays_small(Span count, int depth);

// Whether what is fixed at compile time, or cut to size, decides the variable's value.
static bool variable_stays_small(const Token *name, int depth) {
  const Token *set = depth ? last_setting(name) : NULL, *open = set ? token_parent(set) : NULL;
  if (!set) return false;
  if (open && token_is(open - 1, "for")) {
    for (const Token *token = open + 1; token < token_match(open); token++)
      if (token->kind == TOKEN_NAME && !token_equal(token, name) && token[1].kind != TOKEN_NAME &&
          !stays_small((Span){token, token + 1}, depth - 1))
        return false;
    return true;
  }
  Span before = {token_statement_begin(set), set}, value = {set + 2, value_end(set + 2)};
  return token_is(set + 1, "=") && (!open || token_is(open, "{")) &&
         (span_find(before, "const") || span_find(before, "constexpr") || span_find(value, "&") ||
          span_find(value, "%")) &&
         stays_small(value, depth - 1);
}

// A count that is fixed, or that its author has cut with & or %, is taken to be in range.
static bool stays_small(Span count, int depth) {
  for (const Token *token = count.begin; token < count.end; token = token_skip(token))
    if (token_in(token, "& %") && token > count.begin) return true;
  for (const Token *token = count.begin; token < count.end; token = token_skip(token)) {
    if (token_is(token, "(") && !token_is(token - 1, "sizeof") &&
        !(depth && stays_small(token_inside(token), depth - 1)))
      return false;
    if (token->kind != TOKEN_NAME || token_is(token + 1, "::") ||
        token_in(token, "sizeof int unsigned uint32_t size_t"))
      continue;
    bool is_named_constant = g_ascii_isupper(token->text[*token->text == 'k' && token->length > 1]);
    if (token_in(token + 1, "[ . -> (") ||
        !(is_named_constant || variable_stays_small(token, depth)))
      return false;
  }
  return true;
}

// Half of a rotation, whose result is the same either way.
static bool rotates(Span left, Span right) {
  const Token *before = left.begin - 1, *after = right.end;
  if (token_is(before, "(") && token_is(after, ")")) before--, after++;
  const Token *other = token_is(before, "|") && token_is(before - 1, ")") ? token_match(before - 1)
                       : token_is(after, "|")                             ? after + 1
                                                                          : NULL;
  if (left.begin == left.end || !other || !token_is(other, "(")) return false;
  for (const Token *token = left.begin; token < left.end; token++)
    if (!token_equal(token, ++other)) return false;
  return token_in(other + 1, "<< >>");
}

typedef struct {
  PortUnit *unit;
  GHashTable *tested; // The macros that an #if uses, in the file or one that includes it.
  bool has_device_code;
  bool has_streams; // In the function at hand, where << may be no shift.
} Shifts;

static void read_user(Shifts *shifts, const Source *source) {
  shifts->has_device_code |=
      strstr(source->text, "__device__") || strstr(source->text, "__global__");
  for (unsigned i = 1; i < source->branches->len; i++) {
    Span test = token_directive_span(g_array_index(source->branches, Branch, i).directive);
    for (const Token *token = test.begin; token < test.end; token++)
      if (token_in(test.begin + 1, "if elif")) g_hash_table_add(shifts->tested, (void *)token);
  }
}

// Whether device code may use the macro, and no #if does, where the mark would not be understood.
static bool serves_device_code(Shifts *shifts, const Macro *macro) {
  if (!shifts->tested) {
    shifts->tested = g_hash_table_new(token_hash, token_hash_equal);
    const GPtrArray *includers = port_includers(shifts->unit);
    for (unsigned i = 0; i < includers->len; i++) read_user(shifts, includers->pdata[i]);
    read_user(shifts, shifts->unit->source);
  }
  return shifts->has_device_code && !g_hash_table_contains(shifts->tested, macro->name);
}

static bool may_shift_out(Shifts *shifts, const Token *shift, Span right, const Macro *macro) {
  PortUnit *unit = shifts->unit;
  if (right.end - right.begin == 1 && right.begin->kind != TOKEN_NAME)
    return g_ascii_strtoull(right.begin->text, NULL, 0) >= 32 && is_narrow(unit, shift);
  Span left = left_operand(shift);
  if (token_match_angle(shift) || rotates(left, right) || (macro && !macro->parameters))
    return false;
  // What a macro shifts may be a stream too, unless both operands are in brackets.
  bool is_of_numbers =
      macro ? left.begin < left.end && left.begin->kind != TOKEN_NAME && token_is(right.begin, "(")
            : !shifts->has_streams;
  if (!((is_of_numbers &&
         (!stays_small(right, 5) || (may_pass_32(right) && is_narrow(unit, shift)))) ||
        takes_end_bits(unit, right) || (left.begin < left.end && builds_mask(unit, left, right))))
    return false;
  Constant count = port_evaluate(unit, right);
  return !count.known || (count.number >= 32 && is_narrow(unit, shift));
}

static void mark_shift(Shifts *shifts, const Token *shift, const Macro *macro) {
  PortUnit *unit = shifts->unit;
  Span right = expression_from(shift + 1);
  if (right.begin == right.end || token_is(right.begin, MARK) ||
      !may_shift_out(shifts, shift, right, macro) || !port_is_live(unit, shift) ||
      port_is_amd_only(unit, shift) || (macro && !serves_device_code(shifts, macro)))
    return;
  edits_insert_before(unit->edits, right.begin, MARK "(");
  edits_insert_after(unit->edits, right.end - 1, ")");
  port_need_header(unit, "amd/shift.h");
  port_record(unit, shift, "intrinsic", "shift by the whole width", EFFORT_MECHANICAL);
}

static void mark_shifts(Shifts *shifts, Span code, const Macro *macro) {
  for (const Token *token = code.begin; token < code.end; token++) {
    if (token->kind == TOKEN_NAME && token_is(token, MARK))
      port_need_header(shifts->unit, "amd/shift.h");
    if (token_in(token, "<< >> <<= >>=") && token->in_directive == (macro != NULL))
      mark_shift(shifts, token, macro);
  }
}

static void mark_function(Shifts *shifts, const Function *function) {
  Span body = token_inside(function->body);
  if (function->kernel || function->device) {
    shifts->has_streams = false;
    for (const Token *token = function->parameters; function->host && token < body.end; token++)
      shifts->has_streams |=
          token_in(token, "cout cerr cin") ||
          (token->kind == TOKEN_NAME && memmem(token->text, token->length, "stream", 6));
    mark_shifts(shifts, body, NULL);
    return;
  }
  for (const Token *token = body.begin; token < body.end; token++) {
    if (token->length != 10 || !token_is(token, "__device__") || !token_in(token - 1, "] __host__"))
      continue;
    while (token < body.end && !token_is(token, "{")) token = token_skip(token);
    if (token >= body.end || !token_match(token)) return;
    shifts->has_streams = false; // It is a device lambda.
    mark_shifts(shifts, token_inside(token), NULL);
    token = token_match(token);
  }
}

void pass_shifts(PortUnit *unit) {
  Shifts shifts = {.unit = unit};
  for (unsigned i = 0; i < unit->source->macros->len; i++) {
    const Macro *macro = &g_array_index(unit->source->macros, Macro, i);
    mark_shifts(&shifts, macro->body, macro);
  }
  for (unsigned i = 0; i < unit->functions->len; i++) {
    const Function *function = &g_array_index(unit->functions, Function, i);
    if (!function->body->in_directive) mark_function(&shifts, function);
  }
  g_clear_pointer(&shifts.tested, g_hash_table_unref);
}
