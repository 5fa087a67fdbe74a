// C++ leaves a shift by an operand's whole width undefined. NVIDIA GPUs shift every bit out, and
// AMD's take the count modulo the width, so `(1u << lanes) - 1` is 0 there for 32 lanes. The idioms
// that meet this case get a mark on their left operand.
#include "port/passes.h"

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

static Span right_operand(const Token *shift) {
  const Token *end = shift + 1;
  while (end->kind != TOKEN_END && !token_in(end, ") ] } , ; ? : << >>") &&
         !(constant_precedence(end) && !token_in(end, "+ - * / %")))
    end = token_skip(end);
  return (Span){shift + 1, end};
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

// `word >> (32 - n)`, but for half of a rotation, whose result is the same either way.
static bool takes_end_bits(Span left, Span right) {
  const Token *before = left.begin - 1, *after = right.end;
  if (token_is(before, "(") && token_is(after, ")")) before--, after++;
  const Token *other = token_is(before, "|") && token_is(before - 1, ")") ? token_match(before - 1)
                       : token_is(after, "|")                             ? after + 1
                                                                          : NULL;
  bool rotates = other && token_is(other, "(") && token_equal(other + 1, left.begin);
  return !rotates && token_is(right.begin, "(") && token_in(right.begin + 1, "32 32u 32U 64") &&
         token_is(right.begin + 2, "-");
}

static void mark_shift(PortUnit *unit, const Token *shift) {
  Span left = left_operand(shift);
  if (left.begin == left.end) return;
  Span right = right_operand(shift);
  if (right.end - right.begin < 1 ||
      (right.end - right.begin == 1 && right.begin->kind == TOKEN_NUMBER))
    return;
  if ((!takes_end_bits(left, right) && !builds_mask(unit, left, right)) ||
      port_evaluate(unit, right).known || !port_is_live(unit, shift) ||
      port_is_amd_only(unit, shift))
    return;
  edits_insert_before(unit->edits, left.begin, MARK "(");
  edits_insert_after(unit->edits, left.end - 1, ")");
  port_need_header(unit, "amd/shift.h");
  port_record(unit, shift, "intrinsic", "shift by the whole width", EFFORT_MECHANICAL);
}

void pass_shifts(PortUnit *unit) {
  for (unsigned i = 0; i < unit->functions->len; i++) {
    const Function *function = &g_array_index(unit->functions, Function, i);
    if ((!function->kernel && !function->device) || function->body->in_directive) continue;
    for (const Token *token = function->body; token < token_match(function->body); token++) {
      if (token_is(token, MARK)) port_need_header(unit, "amd/shift.h");
      if (token_in(token, "<< >>") && !token->in_directive) mark_shift(unit, token);
    }
  }
}
