// Reads and evaluates in one pass. Printed notation and C++ share one grammar:
//
//   expression  operand ('o' operand)*
//   operand     primary (':' primary)? ('(' list ')')*
//   primary     integer | '_' | '(' list ')' | '<' list '>' | name ('<' list '>')? '(' list ')'?
#include "cutlass/layout_algebra.h"

#include <string.h>

typedef struct {
  Algebra *algebra;
  const char *text, *at;
  unsigned depth;
} Parser;

static const Term *expression(Parser *parser);

static void skip_space(Parser *parser) {
  while (g_ascii_isspace(*parser->at)) parser->at++;
}

static bool accept(Parser *parser, const char *text) {
  skip_space(parser);
  if (strncmp(parser->at, text, strlen(text)) != 0) return false;
  parser->at += strlen(text);
  return true;
}

G_NORETURN static void expected(Parser *parser, const char *what) {
  algebra_refuse(parser->algebra, LAYOUT_MALFORMED, "expected %s at %s %td", what,
                 *parser->at ? "column" : "the end, column", parser->at - parser->text + 1);
}

static Terms list(Parser *parser, char close) {
  Terms terms = {0};
  while (!accept(parser, (char[]){close, '\0'})) {
    if (terms.count && !accept(parser, ","))
      expected(parser, close == ')' ? "',' or ')'" : "',' or '>'");
    terms_add(parser->algebra, &terms, expression(parser));
  }
  return terms;
}

static gint64 number(Parser *parser) {
  if (!g_ascii_isdigit(parser->at[*parser->at == '-'])) expected(parser, "an integer");
  char *end;
  gint64 value = g_ascii_strtoll(parser->at, &end, 10);
  parser->at = end + strspn(end, "uUlL");
  return value;
}

static const Term *named(Parser *parser) {
  char name[64] = {0};
  for (size_t i = 0; g_ascii_isalnum(*parser->at) || *parser->at == '_'; i++) {
    if (i + 1 == sizeof name) expected(parser, "a shorter name");
    name[i] = *parser->at++;
  }
  Terms indices = {0}, arguments = {0};
  if (g_str_equal(name, "smem_ptr") && accept(parser, "[")) {
    indices = (Terms){1, {term_leaf(parser->algebra, TERM_INTEGER, number(parser), 0)}};
    if (!accept(parser, "b](unset)")) expected(parser, "'b](unset)'");
    return layout_call(parser->algebra, "smem_ptr_flag_bits", &indices, &arguments);
  }
  if (g_str_equal(name, "Underscore")) return term_leaf(parser->algebra, TERM_BLANK, 0, 0);
  parser->algebra->marks_static |= g_str_equal(name, "Int") || g_str_equal(name, "C");
  if (accept(parser, "<")) indices = list(parser, '>');
  if (g_ascii_islower(*name) && accept(parser, "(")) arguments = list(parser, ')');
  return layout_call(parser->algebra, name, &indices, &arguments);
}

static const Term *primary(Parser *parser) {
  Algebra *algebra = parser->algebra;
  accept(parser, "const ");
  accept(parser, "cute::");
  if (accept(parser, "(") || accept(parser, "<")) {
    Terms items = list(parser, parser->at[-1] == '(' ? ')' : '>');
    return term_group(algebra, TERM_TUPLE, &items);
  }
  if (g_ascii_isalpha(*parser->at)) return named(parser);
  bool marked = accept(parser, "_");
  if (marked && *parser->at == 'm') {
    parser->at++;
    algebra->marks_static = true;
    return term_leaf(algebra, TERM_INTEGER, algebra_multiply(algebra, number(parser), -1), 0);
  }
  if (*parser->at != '-' && !g_ascii_isdigit(*parser->at)) {
    if (marked) return term_leaf(algebra, TERM_BLANK, 0, 0);
    expected(parser, "an integer, a tuple or a function");
  }
  algebra->marks_static |= marked;
  return term_leaf(algebra, TERM_INTEGER, number(parser), 0);
}

// Parentheses around one layout only group it, when it is then applied or composed.
static const Term *ungroup(const Term *term) {
  return term->kind == TERM_TUPLE && term->count == 1 && term_is_layout(term->items[0])
             ? term->items[0]
             : term;
}

static const Term *apply(Parser *parser, const Term *term) {
  Algebra *algebra = parser->algebra;
  Terms items = list(parser, ')');
  if (!items.count) return term; // C++'s other way to write {}.
  const Term *coordinate =
      items.count == 1 ? items.items[0] : term_group(algebra, TERM_TUPLE, &items);
  if (term->kind == TERM_SWIZZLE && coordinate->kind == TERM_INTEGER)
    return term_leaf(algebra, TERM_INTEGER, term_offset(term, coordinate->number), 0);
  if (!term_is_layout(ungroup(term)))
    algebra_refuse(algebra, LAYOUT_MALFORMED, "only a layout takes a coordinate");
  return layout_apply(algebra, ungroup(term), coordinate);
}

static const Term *literal(Parser *parser) {
  const Term *term = primary(parser);
  if (accept(parser, "{") && !accept(parser, "}")) expected(parser, "'}'");
  return term;
}

static const Term *operand(Parser *parser) {
  const Term *term = literal(parser);
  if (accept(parser, ":")) term = layout_make(parser->algebra, term, literal(parser));
  while (accept(parser, "(")) term = apply(parser, term);
  return term;
}

static const Term *expression(Parser *parser) {
  if (++parser->depth > LAYOUT_MAX_DEPTH) expected(parser, "less nesting");
  const Term *term = operand(parser);
  while (accept(parser, "o")) {
    Terms parts = {2, {ungroup(term), ungroup(operand(parser))}};
    TermKind kind = parts.items[1]->kind;
    if (term->kind == TERM_SWIZZLE && (kind == TERM_INTEGER || kind == TERM_POINTER)) {
      if (!accept(parser, "o")) expected(parser, "'o' and a layout");
      terms_add(parser->algebra, &parts, ungroup(operand(parser)));
    }
    term = layout_call(parser->algebra, "composition", &(Terms){0}, &parts);
  }
  parser->depth--;
  return term;
}

const Term *layout_evaluate(Algebra *algebra, const char *text, GError **error) {
  Parser parser = {algebra, text, text, 0};
  if (setjmp(algebra->escape)) {
    g_propagate_error(error, g_steal_pointer(&algebra->error));
    return NULL;
  }
  const Term *term = expression(&parser);
  skip_space(&parser);
  if (*parser.at) expected(&parser, "the end");
  return ungroup(term);
}
