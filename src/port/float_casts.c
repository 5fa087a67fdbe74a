// C++ leaves a float's conversion undefined when the integer cannot hold it. NVIDIA GPUs make 0 of
// a negative number for every unsigned type. AMD's do so only for 32 bits, so a pixel just below
// black turns white. Conversions that the tokens show to be of this kind get a mark.
#include "port/passes.h"
#include "port/variables.h"

#define MARK "WAVEPORT_TO_UNSIGNED"

typedef enum { TYPE_OTHER, TYPE_FLOAT, TYPE_NARROW, TYPE_WIDE } TypeKind;

// For the last word of a type.
static TypeKind kind_of(const Token *type) {
  if (type->kind != TOKEN_NAME) return TYPE_OTHER;
  if (token_in(type, "float double float2 float3 float4 double2 double3 double4"))
    return TYPE_FLOAT;
  if (token_in(type,
               "uint8_t uint16_t uchar ushort uchar2 uchar3 uchar4 ushort2 ushort3 ushort4") ||
      (token_is(type - 1, "unsigned") && token_in(type, "char short")))
    return TYPE_NARROW;
  bool is_unsigned = token_is(type - 1 - token_is(type - 1, "long"), "unsigned");
  return token_in(type, "size_t uint64_t") || (is_unsigned && token_is(type, "long")) ? TYPE_WIDE
                                                                                      : TYPE_OTHER;
}

// Of the variable or its elements.
static TypeKind variable_kind(PortUnit *unit, const Token *name) {
  const Variable *variable = variable_at(unit, name);
  return variable ? kind_of(variable->type.end - 1) : TYPE_OTHER;
}

// Whether the value is a float, as far as it shows, that nothing keeps from being negative.
static bool may_be_negative_float(PortUnit *unit, Span value) {
  bool is_float = false;
  for (const Token *token = value.begin; token < value.end; token++) {
    if (token_in(token, "? & | ^ << >> % < > == != <= >= && || int unsigned") ||
        token->in_directive)
      return false;
    if (token->kind == TOKEN_NAME && token_is(token + 1, "(")) {
      if (!token_in(token, "round roundf rint rintf floor floorf ceil ceilf min fmin fminf"))
        token = token_skip(token + 1) - 1;
    } else if (token_is(token, "[")) {
      token = token_skip(token) - 1;
    } else {
      bool is_fraction = token->kind == TOKEN_NUMBER && memchr(token->text, '.', token->length);
      is_float |=
          (is_fraction && value.end > value.begin + 1) || variable_kind(unit, token) == TYPE_FLOAT;
    }
  }
  return is_float;
}

static void mark_value(PortUnit *unit, Span value) {
  if (value.begin >= value.end || span_find(value, MARK) || token_is(value.begin, "{") ||
      !may_be_negative_float(unit, value) || !port_is_live(unit, value.begin) ||
      port_is_amd_only(unit, value.begin))
    return;
  edits_insert_before(unit->edits, value.begin, MARK "(");
  edits_insert_after(unit->edits, value.end - 1, ")");
  port_need_header(unit, "amd/float_casts.h");
  port_record(unit, value.begin, "intrinsic", "float to unsigned", EFFORT_MECHANICAL);
}

// What follows `name[i].x` or `name(x)`.
static const Token *past_operand(const Token *first) {
  const Token *end = token_skip(first);
  for (int steps = 0; steps < 16 && token_in(end, "[ ( . ->"); steps++)
    end = end->to_match > 0 ? token_skip(end) : end + 2;
  return end;
}

static void port_cast(PortUnit *unit, const Token *type) {
  const Token *open = token_is(type + 1, ")") ? token_match(type + 1) : NULL;
  if (token_is(type + 1, ">") && token_is(type + 2, "(") && token_match_angle(type + 1) &&
      token_is(token_match_angle(type + 1) - 1, "static_cast"))
    mark_value(unit, token_inside(type + 2));
  else if (token_is(type + 1, "("))
    mark_value(unit, token_inside(type + 1));
  else if (open && (open[-1].kind != TOKEN_NAME || token_is(open - 1, "return")) &&
           (type[2].kind == TOKEN_NAME || token_is(type + 2, "(")))
    mark_value(unit, (Span){type + 2, past_operand(type + 2)});
}

static void port_assignment(PortUnit *unit, const Token *name) {
  const Token *sign = past_operand(name), *end = sign + 1;
  if (!token_is(sign, "=")) return;
  while (end->kind != TOKEN_END && end->to_match >= 0 && !token_in(end, ", ; ="))
    end = token_skip(end);
  // A pointer, a vector or a cast has another type than its parts show.
  Span value = {sign + 1, end};
  for (const Token *token = value.begin; token < end; token++)
    if (kind_of(token) > TYPE_FLOAT || (token_is(token, "*") && token_in(token + 1, ") >"))) return;
  if (!token_is(end, "=")) mark_value(unit, value);
}

static void port_function(PortUnit *unit, const Function *function) {
  for (const Token *token = function->parameters; token < token_match(function->body); token++) {
    if (token->kind != TOKEN_NAME || token->in_directive) continue;
    if (token_is(token, MARK)) port_need_header(unit, "amd/float_casts.h");
    TypeKind kind = kind_of(token);
    if (kind > TYPE_FLOAT && !g_ascii_isdigit(token->text[token->length - 1]))
      port_cast(unit, token);
    if (token_in(token + 1, "= [ . ->") && variable_kind(unit, token) == TYPE_NARROW)
      port_assignment(unit, token);
    Span parts[4];
    bool makes = token_starts_with(token, "make_uchar") || token_starts_with(token, "make_ushort");
    for (unsigned i = makes ? MIN(token_arguments(token + 1, parts, 4), 4u) : 0; i-- > 0;)
      if (!token_is(parts[i].begin, "(") || !kind_of(token_skip(parts[i].begin) - 2))
        mark_value(unit, parts[i]);
  }
}

void pass_float_casts(PortUnit *unit) {
  const char *text = unit->source->text;
  if (!strstr(text, "char") && !strstr(text, "short") && !strstr(text, "uint") &&
      !strstr(text, "size_t") && !strstr(text, "unsigned long"))
    return;
  for (unsigned i = 0; i < unit->functions->len; i++) {
    const Function *function = &g_array_index(unit->functions, Function, i);
    if ((!function->kernel && !function->device) || function->body->in_directive) continue;
    port_function(unit, function);
  }
}
