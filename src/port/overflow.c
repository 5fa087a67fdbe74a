// Integers that are given more than they can hold. Clang takes that never to happen, and drops the
// code that depends on it. Under nvcc a float constant is clamped, and a hash's product wraps.
#include "port/passes.h"
#include "port/variables.h"

#define CLAMPED "WAVEPORT_CLAMPED"
#define WRAPS "WAVEPORT_WRAPS"

typedef enum { VALUE_ORDINARY, VALUE_HUGE, VALUE_MULTIPLIER } ValueKind;

enum { LEAST_MULTIPLIER = 10007, LEAST_OWN_MULTIPLIER = 31 };

// The value of a signed, odd integer literal, as generators and hashes multiply by. Otherwise 0.
static uint64_t odd_literal(const Token *number) {
  if (number->kind != TOKEN_NUMBER) return 0;
  char *suffix;
  uint64_t value = g_ascii_strtoull(number->text, &suffix, 0);
  bool is_signed = suffix + strspn(suffix, "lL") == number->text + number->length &&
                   value <= INT64_MAX && (*number->text != '0' || value <= INT32_MAX);
  return is_signed && value % 2 ? value : 0;
}

static bool is_huge_literal(const Token *number) {
  size_t whole = strspn(number->text, "0123456789");
  bool has_exponent =
      memchr(number->text, 'e', number->length) || memchr(number->text, 'E', number->length);
  return (has_exponent || whole >= 10) && whole < number->length &&
         strchr(".eE", number->text[whole]) && g_ascii_strtod(number->text, NULL) > INT32_MAX;
}

// `named` has the ValueKind of this file's constants.
static ValueKind value_kind(GHashTable *named, const Token *token) {
  if (token->kind == TOKEN_NUMBER && token->length >= 3) {
    if (odd_literal(token) >= LEAST_MULTIPLIER) return VALUE_MULTIPLIER;
    return is_huge_literal(token) ? VALUE_HUGE : VALUE_ORDINARY;
  }
  if (token->kind != TOKEN_NAME) return VALUE_ORDINARY;
  if (token->length >= 7 && g_ascii_isupper(*token->text) &&
      token_in(token, "INFINITY FLT_MAX DBL_MAX HUGE_VAL HUGE_VALF MAXFLOAT CUDART_INF "
                      "CUDART_INF_F"))
    return VALUE_HUGE;
  return g_hash_table_size(named) ? GPOINTER_TO_INT(g_hash_table_lookup(named, token))
                                  : VALUE_ORDINARY;
}

static void mark(PortUnit *unit, Span value, const char *opening, const char *what) {
  if (!port_was_nvccs(unit, value.begin)) return;
  edits_insert_before(unit->edits, value.begin, opening);
  edits_insert_after(unit->edits, value.end - 1, ")");
  port_need_header(unit, "amd/overflow.h");
  port_record(unit, value.begin, "intrinsic", what, EFFORT_MECHANICAL);
}

// The type that a value is assigned, cast or returned as.
static Span target_type(PortUnit *unit, Span value) {
  const Token *before = value.begin - 1;
  if (token_is(before, ")") && token_match(before)) return token_inside(token_match(before));
  if (!token_in(value.end, ", ; )")) return (Span){0};
  if (token_is(before, "=")) return operand_type_before(unit, before - 1);
  if (token_is(before, "(") && token_is(value.end, ")")) {
    // `int best(x)`, or a member's initialiser. Any other name with brackets is a function's.
    const Variable *variable = variable_at(unit, before - 1);
    if (variable && !variable->depth &&
        (variable->name == before - 1 || !token_is(variable->name + 1, "(")))
      return variable->type;
    return type_ending_at(before - 1 - token_is(before - 1, ">"));
  }
  const Function *function = function_at(unit->functions, before);
  if (!function || !token_is(before, "return")) return (Span){0};
  return type_ending_at(function->name - 1);
}

static void clamp(PortUnit *unit, const Token *constant) {
  Span value = {constant - token_is(constant - 1, "-"), constant + 1};
  // `max<int>(1e10)` is no cast.
  if (token_is(value.begin - 1, "(") && token_is(value.begin - 2, ">") &&
      !(token_match_angle(value.begin - 2) &&
        token_is(token_match_angle(value.begin - 2) - 1, "static_cast")))
    return;
  Span type = type_behind_aliases(unit, target_type(unit, value));
  NumberKind kind = type_number_kind(type);
  if (kind != NUMBER_SIGNED && kind != NUMBER_UNSIGNED) return;
  // A number that is written out may fit.
  double limit = (kind == NUMBER_SIGNED ? 1.0 : 2.0) * (type_size(type) == 8 ? 0x1p63 : 0x1p31);
  if (constant->kind == TOKEN_NUMBER && g_ascii_strtod(constant->text, NULL) < limit) return;
  if (type_size(type) >= sizeof(int)) mark(unit, value, CLAMPED "(", "constant out of range");
}

// `hash = hash * 31 + c` and `hash *= 33`.
static bool feeds_itself(const Token *factor, const Token *other) {
  if (odd_literal(factor) < LEAST_OWN_MULTIPLIER) return false;
  const Token *sign = MIN(factor, other) - 1;
  while (token_is(sign, "(")) sign--;
  return token_is(factor - 1, "*=") || (token_is(sign, "=") && token_equal(sign - 1, other));
}

static void wrap(PortUnit *unit, const Token *factor, bool is_large) {
  bool is_second = token_in(factor - 1, "* *=");
  const Token *other = is_second ? factor - 2 : factor + 2;
  if ((!is_second && token_in(factor - 1, "/ % ) - ~ . -> ::")) ||
      (token_is(factor - 1, "*=") && !token_is(factor + 1, ";")) ||
      (!is_large && !feeds_itself(factor, other)))
    return;
  // Of an operand in brackets, the first name tells.
  bool looks_back = is_second && !(token_is(other, ")") && token_match(other));
  if (is_second && !looks_back) other = token_match(other);
  if (token_is(is_second ? other - 1 : other, "sizeof")) return;
  while (token_is(other, "(")) other++;
  Span type = looks_back ? operand_type_before(unit, other) : operand_type_from(unit, other);
  // The mark changes no other product, so an operand of unknown type gets it too.
  NumberKind kind = type_number_kind(type_behind_aliases(unit, type));
  if (kind == NUMBER_SIGNED ||
      (!kind && other->kind != TOKEN_NUMBER && !token_is(factor - 1, "*=")))
    mark(unit, (Span){factor, factor + 1}, WRAPS "(", "product that wraps");
}

// The name in `#define NAME value` or `const type name = value;`, or NULL.
static const Token *name_of_constant(const PortUnit *unit, const Token *value, ValueKind kind) {
  const Token *before = value - 1;
  while (token_in(before, "( -")) before--;
  const Macro *macro = value->in_directive ? source_macro_at(unit->source, value) : NULL;
  if (macro) return macro->name == before && macro->body.end <= value + 2 ? before : NULL;
  bool is_constant =
      token_is(before, "=") && token_in(before - 3, "const constexpr") && token_is(value + 1, ";");
  return is_constant && (kind == VALUE_HUGE) == token_in(before - 2, "float double") ? before - 1
                                                                                     : NULL;
}

void pass_overflow(PortUnit *unit) {
  if (!port_may_be_cuda(unit)) return;
  g_autoptr(GHashTable) named = g_hash_table_new(token_hash, token_hash_equal);
  for (const Token *token = unit->source->tokens.begin; token < unit->source->tokens.end; token++) {
    if (token->kind != TOKEN_NAME && token->kind != TOKEN_NUMBER) continue;
    if (token_is(token, CLAMPED) || token_is(token, WRAPS)) {
      port_need_header(unit, "amd/overflow.h");
      token = token_skip(token + 1) - 1;
      continue;
    }
    ValueKind kind = value_kind(named, token);
    const Token *name = kind ? name_of_constant(unit, token, kind) : NULL;
    if (name) g_hash_table_insert(named, (void *)name, GINT_TO_POINTER(kind));
    if (token->in_directive) continue;
    if (kind == VALUE_HUGE)
      clamp(unit, token);
    else if ((kind || token->kind == TOKEN_NUMBER) &&
             (token_in(token - 1, "* *=") || token_is(token + 1, "*")))
      wrap(unit, token, kind);
  }
}
