// A precedence-climbing parser that computes as it goes. What it cannot parse is unknown.
#include "source/evaluate.h"

enum { MAX_DEPTH = 200 };
static const Constant unknown;

typedef struct {
  Evaluator *evaluator;
  Span rest;
} Parser;

static Constant known(int64_t number) { return (Constant){true, number}; }

static bool accept(Parser *parser, const char *text) {
  bool found = parser->rest.begin < parser->rest.end && token_is(parser->rest.begin, text);
  parser->rest.begin += found;
  return found;
}

static unsigned word_size(const Token *word) {
  static const char *const words[] = {
      [1] = "char uchar bool int8_t uint8_t __nv_fp8_e4m3 __nv_fp8_e5m2",
      [2] = "short ushort int16_t uint16_t half __half __nv_bfloat16 nv_bfloat16",
      [4] = "int uint unsigned signed float int32_t uint32_t __nv_bfloat162 nv_bfloat162",
      [8] = ("long ulong longlong ulonglong double size_t ptrdiff_t int64_t uint64_t * cuComplex "
             "cuFloatComplex"),
  };
  for (unsigned size = 1; size <= 8; size *= 2)
    if (token_in(word, words[size])) return size;
  char last = word->length > 1 ? word->text[word->length - 1] : 0;
  Token element = {.text = word->text, .length = word->length - 1};
  return last >= '1' && last <= '4' && !g_ascii_isdigit(word->text[word->length - 2])
             ? word_size(&element) * (last - '0')
             : 0;
}

unsigned type_size(Span type) {
  if (type.begin < type.end && token_is(type.end - 1, "*")) return 8;
  unsigned size = 0;
  for (const Token *word = type.begin; word < type.end; word++) {
    if (token_in(word, "const volatile std ::")) continue;
    if (!word_size(word)) return 0;
    if (!size || !token_in(word, "int unsigned signed")) size = word_size(word);
  }
  return size;
}

static bool is_integer_type(Span type) {
  return type_size(type) && !span_find(type, "float") && !span_find(type, "double");
}

static Constant number(const Token *token) {
  g_autoptr(GString) digits = g_string_new_len(token->text, token->length);
  g_string_replace(digits, "'", "", 0);
  bool binary = g_ascii_strncasecmp(digits->str, "0b", 2) == 0;
  char *suffix;
  uint64_t value = g_ascii_strtoull(digits->str + 2 * binary, &suffix, 2 * binary);
  return suffix[strspn(suffix, "uUlLzZ")] ? unknown : known(value);
}

static Constant call(Parser *parser, const Token *name, const Token *open) {
  Span arguments[2];
  unsigned count = token_arguments(open, arguments, 2);
  parser->rest.begin = token_skip(open);
  if (count == 1 && token_is(name, "sizeof") && type_size(*arguments))
    return known(type_size(*arguments));
  if (count == 1 && is_integer_type((Span){name, name + 1}))
    return evaluate(parser->evaluator, *arguments);
  if (count != 2 || !token_in(name, "min max")) return unknown;
  Constant a = evaluate(parser->evaluator, arguments[0]);
  Constant b = evaluate(parser->evaluator, arguments[1]);
  if (!a.known || !b.known) return unknown;
  return (a.number < b.number) == token_is(name, "min") ? a : b;
}

static Constant named(Parser *parser, const Token *name) {
  Evaluator *evaluator = parser->evaluator;
  const Token *after = parser->rest.begin, *angle;
  if (token_in(name, "true false")) return known(token_is(name, "true"));
  if (after >= parser->rest.end) return evaluator->resolve(evaluator, name, false);
  if (token_is(name, "defined")) {
    parser->rest.begin = token_skip(after);
    return evaluator->resolve(evaluator, after + token_is(after, "("), true);
  }
  if (token_is(name, "__has_include")) {
    parser->rest.begin = token_skip(after);
    return evaluator->resolve(evaluator, after + 1, true);
  }
  if (accept(parser, "::")) return named(parser, parser->rest.begin++);
  if (token_is(name, "static_cast") && (angle = token_match_angle(after))) {
    parser->rest.begin = token_skip(angle + 1);
    return is_integer_type((Span){after + 1, angle}) ? evaluate(evaluator, token_inside(angle + 1))
                                                     : unknown;
  }
  if (token_is(after, "(")) return call(parser, name, after);
  return evaluator->resolve(evaluator, name, false);
}

static Constant operand(Parser *parser);

static Constant operand_within_depth(Parser *parser) {
  const Token *token = parser->rest.begin;
  parser->rest.begin = token_skip(token);
  if (token->kind == TOKEN_NUMBER) return number(token);
  if (token_in(token, "- + ! ~ not")) {
    Constant value = operand(parser);
    uint64_t n = value.number;
    char c = *token->text;
    return (Constant){value.known, c == '-' ? -n : c == '+' ? n : c == '~' ? ~n : !n};
  }
  if (token->kind == TOKEN_NAME) return named(parser, token);
  if (!token_is(token, "(")) return unknown;
  if (is_integer_type(token_inside(token))) return operand(parser);
  return evaluate(parser->evaluator, token_inside(token));
}

static Constant operand(Parser *parser) {
  if (parser->rest.begin >= parser->rest.end || parser->evaluator->depth > MAX_DEPTH)
    return unknown;
  parser->evaluator->depth++;
  Constant value = operand_within_depth(parser);
  parser->evaluator->depth--;
  return value;
}

int constant_precedence(const Token *token) {
  static const char *const levels[] = {"|| or", "&& and",    "|",     "^",   "&",
                                       "== !=", "< > <= >=", "<< >>", "+ -", "* / %"};
  for (unsigned level = 0; level < G_N_ELEMENTS(levels); level++)
    if (token_in(token, levels[level])) return level + 1;
  return 0;
}

Constant constant_apply(const Token *op, Constant left, Constant right) {
  int64_t a = left.number, b = right.number;
  if (constant_precedence(op) <= 2) {
    bool decisive = constant_precedence(op) == 1;
    if ((left.known && !!a == decisive) || (right.known && !!b == decisive)) return known(decisive);
    return left.known && right.known ? known(!decisive) : unknown;
  }
  if (!left.known || !right.known) return unknown;
  if (token_is(op, "<<")) return known((uint64_t)a << (b & 63));
  if (token_is(op, ">>")) return known(a >> (b & 63));
  bool or_equal = op->length == 2 && a == b;
  switch (*op->text) {
  case '|': return known(a | b);
  case '^': return known(a ^ b);
  case '&': return known(a & b);
  case '=': return known(a == b);
  case '!': return known(a != b);
  case '<': return known(a < b || or_equal);
  case '>': return known(a > b || or_equal);
  case '+': return known((uint64_t)a + b);
  case '-': return known((uint64_t)a - b);
  case '*': return known((uint64_t)a * b);
  default: return b == 0 || a == INT64_MIN ? unknown : known(*op->text == '/' ? a / b : a % b);
  }
}

static Constant binary(Parser *parser, int lowest) {
  Constant value = operand(parser);
  while (parser->rest.begin < parser->rest.end &&
         constant_precedence(parser->rest.begin) >= lowest) {
    const Token *op = parser->rest.begin++;
    value = constant_apply(op, value, binary(parser, constant_precedence(op) + 1));
  }
  return value;
}

static Constant conditional(Parser *parser) {
  Constant condition = binary(parser, 1);
  if (parser->evaluator->depth > MAX_DEPTH || !accept(parser, "?")) return condition;
  parser->evaluator->depth++;
  Constant yes = conditional(parser);
  Constant no = accept(parser, ":") ? conditional(parser) : unknown;
  parser->evaluator->depth--;
  return !condition.known ? unknown : condition.number ? yes : no;
}

Constant evaluate(Evaluator *evaluator, Span expression) {
  Parser parser = {evaluator, expression};
  Constant value = conditional(&parser);
  return parser.rest.begin == expression.end ? value : unknown;
}
