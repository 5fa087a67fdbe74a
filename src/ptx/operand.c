// Parses operands. Any scalar operand is read as a C-like expression and folded as far as it is
// constant, which covers literals, name+offset, and arithmetic on a fragment's "n" operands alike.
#include "ptx/parser.h"

#include <errno.h>
#include <string.h>

static const struct {
  const char *spelling;
  int precedence;
} operators[] = {
    {"*", 10}, {"/", 10}, {"%", 10}, {"+", 9},  {"-", 9},  {"<<", 8},
    {">>", 8}, {"<", 7},  {">", 7},  {"<=", 7}, {">=", 7}, {"==", 6},
    {"!=", 6}, {"&", 5},  {"^", 4},  {"|", 3},  {"&&", 2}, {"||", 1},
};

static PtxOperand parse_expression(PtxParser *parser);

static PtxOperand leaf(PtxOperandKind kind, int64_t value) {
  return (PtxOperand){.kind = kind, .value = value, .label = -1};
}

static PtxOperand node(PtxParser *parser, PtxOperandKind kind, const char *name,
                       const PtxOperand *items, unsigned count) {
  PtxOperand result = leaf(kind, 0);
  result.name = name;
  result.items = ptx_keep(parser, items, count * sizeof *items);
  result.count = count;
  return result;
}

static void descend(PtxParser *parser) {
  if (++parser->operand_depth > PTX_MAX_NESTING)
    ptx_fail(parser, PTX_ERROR_LIMIT, "an operand nests more than %d deep", PTX_MAX_NESTING);
}

static PtxOperand parse_float_bits(const char *digits, unsigned bits, char **end) {
  PtxOperand result = leaf(PTX_FLOAT, (int64_t)g_ascii_strtoull(digits, end, 16));
  union {
    uint64_t bits;
    float single;
    double real;
  } value = {result.value};
  result.float_bits = bits;
  result.real = bits == 32 ? value.single : value.real;
  if (*end - digits != bits / 4) errno = EINVAL;
  return result;
}

static PtxOperand parse_number(PtxParser *parser) {
  const char *text = parser->token.text;
  char prefix = text[0] == '0' ? g_ascii_tolower(text[1]) : '\0', *end;
  PtxOperand result = leaf(PTX_INTEGER, 0);
  errno = 0;
  if (prefix == 'f' || prefix == 'd') {
    result = parse_float_bits(text + 2, prefix == 'f' ? 32 : 64, &end);
  } else if (prefix != 'x' && strpbrk(text, ".eE")) {
    result.kind = PTX_FLOAT;
    result.real = g_ascii_strtod(text, &end);
  } else {
    result.value = (int64_t)(prefix == 'b' ? g_ascii_strtoull(text + 2, &end, 2)
                                           : g_ascii_strtoull(text, &end, 0));
    result.is_unsigned = result.value < 0 || g_ascii_toupper(*end) == 'U';
    end += g_ascii_toupper(*end) == 'U';
  }
  if (*end || errno) ptx_fail_expecting(parser, "a number of at most 64 bits");
  ptx_advance(parser);
  return result;
}

// %r12 is either declared as such, or element 12 of %r<N>.
static void resolve_name(const PtxParser *parser, PtxOperand *operand) {
  size_t length = strlen(operand->name), stem = length;
  while (stem > 0 && g_ascii_isdigit(operand->name[stem - 1])) stem--;
  g_autofree char *key = g_strdup_printf("%.*s<", (int)stem, operand->name);
  uint64_t element = stem < length ? g_ascii_strtoull(operand->name + stem, NULL, 10) : UINT64_MAX;
  for (unsigned i = parser->scope_count; i-- > 0;) {
    if ((operand->variable = g_hash_table_lookup(parser->scopes[i], operand->name))) return;
    const PtxVariable *range = g_hash_table_lookup(parser->scopes[i], key);
    if (range && element < range->range) {
      operand->variable = range;
      operand->element = element;
      return;
    }
  }
}

static PtxOperand parse_name(PtxParser *parser) {
  const char *text = parser->token.text;
  PtxOperand result = leaf(PTX_NAME, 0);
  if (parser->token.kind == PTX_TOKEN_PLACEHOLDER) {
    uint64_t number = g_ascii_strtoull(text, NULL, 10);
    result = leaf(PTX_PLACEHOLDER, (int64_t)MIN(number, INT32_MAX));
  } else if (strcmp(text, "_") == 0) {
    result.kind = PTX_SINK;
  } else {
    result.name = text;
    resolve_name(parser, &result);
  }
  ptx_advance(parser);
  if (parser->token.kind == PTX_TOKEN_DIRECTIVE && parser->token.begin == parser->previous_end)
    result.component = ptx_take(parser, PTX_TOKEN_DIRECTIVE, "a component");
  return result;
}

static PtxOperand apply_unary(PtxParser *parser, const char *name, PtxOperand operand) {
  if (*name == '+') return operand;
  if (operand.kind == PTX_INTEGER) {
    if (*name == '(') operand.is_unsigned = name[1] == 'u';
    if (*name == '-') operand.value = (int64_t)-(uint64_t)operand.value;
    if (*name == '~') operand.value = ~operand.value;
    if (*name == '!') operand.value = !operand.value;
  } else if (operand.kind == PTX_FLOAT && *name == '-') {
    operand.real = -operand.real;
    if (operand.float_bits) operand.value ^= (int64_t)(UINT64_C(1) << (operand.float_bits - 1));
  } else if (*name == '!' && (operand.kind == PTX_NAME || operand.kind == PTX_PLACEHOLDER)) {
    operand.negated = !operand.negated;
  } else {
    return node(parser, PTX_EXPRESSION, name, &operand, 1);
  }
  return operand;
}

static PtxOperand parse_unary(PtxParser *parser) {
  PtxOperand result = leaf(PTX_INTEGER, 0);
  const char *text = parser->token.text;
  descend(parser);
  if (parser->token.kind == PTX_TOKEN_NUMBER) {
    result = parse_number(parser);
  } else if (parser->token.kind == PTX_TOKEN_NAME || parser->token.kind == PTX_TOKEN_PLACEHOLDER) {
    result = parse_name(parser);
  } else if (ptx_accept(parser, "-") || ptx_accept(parser, "+") || ptx_accept(parser, "~") ||
             ptx_accept(parser, "!")) {
    result = apply_unary(parser, text, parse_unary(parser));
  } else if (!ptx_accept(parser, "(")) {
    ptx_fail_expecting(parser, "an operand");
  } else if (parser->token.kind == PTX_TOKEN_DIRECTIVE) {
    bool is_unsigned = *ptx_take(parser, PTX_TOKEN_DIRECTIVE, "a type") == 'u';
    ptx_expect(parser, ")");
    result = apply_unary(parser, is_unsigned ? "(u64)" : "(s64)", parse_unary(parser));
  } else {
    result = parse_expression(parser);
    ptx_expect(parser, ")");
  }
  parser->operand_depth--;
  return result;
}

// PTX takes the remainder of unsigned values, whatever their type.
static uint64_t fold_integers(const char *name, uint64_t a, uint64_t b, bool is_unsigned) {
  bool less = is_unsigned ? a < b : (int64_t)a < (int64_t)b;
  switch (name[0]) {
  case '*': return a * b;
  case '/':
    if (is_unsigned) return a / b;
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
  case '%': return a % b;
  case '+': return a + b;
  case '-': return a - b;
  case '^': return a ^ b;
  case '&': return name[1] ? a && b : a & b;
  case '|': return name[1] ? a || b : a | b;
  case '=': return a == b;
  case '!': return a != b;
  case '<': return name[1] == '<' ? a << (b & 63) : less || (name[1] && a == b);
  default:
    if (name[1] != '>') return !less && (name[1] || a != b);
    return is_unsigned ? a >> (b & 63) : (uint64_t)((int64_t)a >> (b & 63));
  }
}

static PtxOperand apply_binary(PtxParser *parser, const char *name, PtxOperand a, PtxOperand b) {
  if (a.kind != PTX_INTEGER || b.kind != PTX_INTEGER)
    return node(parser, PTX_EXPRESSION, name, (PtxOperand[]){a, b}, 2);
  if ((*name == '/' || *name == '%') && b.value == 0) {
    ptx_fail(parser, PTX_ERROR_SYNTAX, "a constant is divided by zero");
    return a;
  }
  a.is_unsigned |= b.is_unsigned && strcmp(name, "<<") != 0 && strcmp(name, ">>") != 0;
  a.value = (int64_t)fold_integers(name, a.value, b.value, a.is_unsigned);
  return a;
}

static int precedence_here(const PtxParser *parser) {
  for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
    if (ptx_at(parser, operators[i].spelling)) return operators[i].precedence;
  return 0;
}

static PtxOperand parse_binary(PtxParser *parser, int lowest) {
  unsigned depth = parser->operand_depth;
  PtxOperand left = parse_unary(parser);
  for (int precedence; (precedence = precedence_here(parser)) >= lowest;) {
    const char *name = ptx_take(parser, PTX_TOKEN_PUNCTUATOR, "an operator");
    left = apply_binary(parser, name, left, parse_binary(parser, precedence + 1));
    if (left.kind == PTX_EXPRESSION) descend(parser);
  }
  parser->operand_depth = depth;
  return left;
}

static PtxOperand parse_expression(PtxParser *parser) {
  PtxOperand parts[3] = {parse_binary(parser, 1)};
  if (!ptx_accept(parser, "?")) return parts[0];
  descend(parser);
  parts[1] = parse_expression(parser);
  ptx_expect(parser, ":");
  parts[2] = parse_expression(parser);
  parser->operand_depth--;
  if (parts[0].kind == PTX_INTEGER) return parts[parts[0].value ? 1 : 2];
  return node(parser, PTX_EXPRESSION, "?", parts, 3);
}

static PtxOperand parse_group(PtxParser *parser, PtxOperandKind kind, const char *close) {
  PtxOperand group = leaf(kind, 0);
  descend(parser);
  if (kind != PTX_LIST || !ptx_at(parser, close))
    group.items = ptx_parse_operands(parser, false, &group.count);
  parser->operand_depth--;
  ptx_expect(parser, close);
  return group;
}

// Moves the constant terms of [base + 8 - 4] into the address's offset.
static PtxOperand split_offset(PtxOperand address) {
  PtxOperand *base = address.items;
  while (base->kind == PTX_EXPRESSION && base->count == 2 && base->items[1].kind == PTX_INTEGER &&
         (*base->name == '+' || *base->name == '-')) {
    address.value = (int64_t)fold_integers(base->name, address.value, base->items[1].value, false);
    *base = base->items[0];
  }
  return address;
}

PtxOperand ptx_parse_operand(PtxParser *parser) {
  if (ptx_accept(parser, "{")) return parse_group(parser, PTX_VECTOR, "}");
  if (ptx_accept(parser, "[")) return split_offset(parse_group(parser, PTX_ADDRESS, "]"));
  return parse_expression(parser);
}

// In a destination, | joins two results and is no operator.
static PtxOperand as_destination(PtxParser *parser, PtxOperand operand) {
  if (operand.kind == PTX_VECTOR && ptx_accept(parser, "|"))
    return node(parser, PTX_PAIR, NULL, (PtxOperand[]){operand, parse_unary(parser)}, 2);
  if (operand.kind == PTX_EXPRESSION && strcmp(operand.name, "|") == 0 &&
      operand.items[1].kind != PTX_INTEGER)
    return node(parser, PTX_PAIR, NULL, operand.items, 2);
  return operand;
}

PtxOperand *ptx_parse_operands(PtxParser *parser, bool is_call, unsigned *count) {
  g_autoptr(GArray) operands = g_array_new(false, false, sizeof(PtxOperand));
  do {
    PtxOperand operand = is_call && ptx_accept(parser, "(") ? parse_group(parser, PTX_LIST, ")")
                                                            : ptx_parse_operand(parser);
    if (operands->len == 0 && parser->operand_depth == 0) operand = as_destination(parser, operand);
    g_array_append_val(operands, operand);
  } while (ptx_accept(parser, ","));
  *count = operands->len;
  return ptx_keep(parser, operands->data, operands->len * sizeof(PtxOperand));
}
