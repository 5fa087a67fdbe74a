#include "tune/space.h"

#include <string.h>

Space *space_new(void) {
  Space *space = g_new0(Space, 1);
  space->size = 1;
  space->constraints = g_ptr_array_new_with_free_func((GDestroyNotify)source_free);
  space->given = constants_new();
  space->defined = constants_new();
  space->words = g_hash_table_new(g_str_hash, g_str_equal);
  return space;
}

void space_free(Space *space) {
  for (Parameter *p = space->parameters; p < space->parameters + space->count; p++) {
    g_free(p->name);
    g_free(p->macro);
    g_ptr_array_unref(p->values);
    g_array_unref(p->numbers);
  }
  g_ptr_array_unref(space->constraints);
  constants_free(space->given);
  constants_free(space->defined);
  g_hash_table_unref(space->words);
  g_free(space);
}

static int parameter_named(const Space *space, const char *name) {
  for (unsigned i = 0; i < space->count; i++)
    if (g_str_equal(name, space->parameters[i].name)) return i;
  return -1;
}

// A word compares equal to itself, and to no plausible number.
static gint64 word_code(const char *word) {
  if (g_str_equal(word, "false") || g_str_equal(word, "true")) return *word == 't';
  return ((gint64)1 << 40) + g_quark_from_string(word);
}

typedef struct {
  const Space *space;
  Point point;
  unsigned steps;       // Bounds the work on definitions that use each other.
  bool varies;          // A parameter was read.
  const Token *unknown; // The first name with no meaning.
} Evaluation;

static Constant resolve(Evaluator *evaluator, const Token *name, bool defined) {
  enum { MOST_STEPS = 10000 };
  Evaluation *evaluation = evaluator->context;
  const Space *space = evaluation->space;
  if (defined || ++evaluation->steps > MOST_STEPS) return (Constant){0};
  for (unsigned i = 0; i < space->count; i++) {
    if (!token_is(name, space->parameters[i].name)) continue;
    evaluation->varies = true;
    return (Constant){true, g_array_index(space->parameters[i].numbers, gint64,
                                          space_digit(space, evaluation->point, i))};
  }
  const GArray *definitions = constants_definitions(space->given, name);
  if (!definitions) definitions = constants_definitions(space->defined, name);
  g_autofree char *word = token_text(name);
  if (g_hash_table_contains(space->words, word)) return (Constant){true, word_code(word)};
  Constant agreed = {0};
  for (unsigned i = 0; definitions && i < definitions->len && (!i || agreed.known); i++) {
    Constant value = evaluate(evaluator, g_array_index(definitions, Span, i));
    agreed = (Constant){value.known && (!i || value.number == agreed.number), value.number};
  }
  if (!agreed.known && !evaluation->unknown) evaluation->unknown = name;
  return agreed;
}

static bool evaluate_parts(Evaluation *evaluation, const Expression *expression,
                           gint64 values[EXPRESSION_PARTS]) {
  const Token *open = expression->tokens.begin;
  Span parts[EXPRESSION_PARTS];
  unsigned count = token_skip(open) == expression->tokens.end
                       ? token_arguments(open, parts, EXPRESSION_PARTS)
                       : 0;
  bool known = count >= 1 && count <= EXPRESSION_PARTS;
  for (unsigned i = 0; known && i < EXPRESSION_PARTS; i++) {
    Constant value =
        i < count ? evaluate(&(Evaluator){resolve, evaluation, 0}, parts[i]) : (Constant){true, 1};
    known = value.known;
    values[i] = value.number;
  }
  return known;
}

static Expression *parse(Evaluation *evaluation, const char *text, gint64 *values, GError **error) {
  g_autofree char *bracketed = g_strconcat("(", text, ")", NULL);
  g_autoptr(Expression) expression = source_from_text(text, bracketed, strlen(bracketed), error);
  if (!expression || evaluate_parts(evaluation, expression, values))
    return g_steal_pointer(&expression);
  g_autofree char *name = evaluation->unknown ? token_text(evaluation->unknown) : NULL;
  if (name) fail(error, "in '%s': %s is not a parameter, or a constant with one value", text, name);
  if (!name) fail(error, "'%s' is not an integer expression that has a value", text);
  return NULL;
}

Expression *space_expression(const Space *space, const char *text, GError **error) {
  gint64 values[EXPRESSION_PARTS];
  return parse(&(Evaluation){.space = space, .point = space->original}, text, values, error);
}

bool space_evaluate(const Space *space, const Expression *expression, Point point,
                    gint64 values[EXPRESSION_PARTS]) {
  return evaluate_parts(&(Evaluation){.space = space, .point = point}, expression, values);
}

Constant space_evaluate_span(const Space *space, Span span) {
  return evaluate(&(Evaluator){resolve, &(Evaluation){.space = space, .point = space->original}, 0},
                  span);
}

bool space_constant(const Space *space, const char *text, gint64 *value, GError **error) {
  Evaluation evaluation = {.space = space, .point = space->original};
  gint64 values[EXPRESSION_PARTS];
  g_autoptr(Expression) expression = parse(&evaluation, text, values, error);
  if (!expression) return false;
  *value = values[0];
  return !evaluation.varies || fail(error, "'%s' must be the same for every candidate", text);
}

static bool is_integer(const char *text, gint64 *value) {
  return g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, value, NULL);
}

static void add_value(GPtrArray *values, const char *text) {
  if (!g_ptr_array_find_with_equal_func(values, text, g_str_equal, NULL))
    g_ptr_array_add(values, g_strdup(text));
}

static bool add_item(GPtrArray *values, const char *item, GError **error) {
  if (!strstr(item, "..")) {
    if (!*item || strpbrk(item, " \t\n\\\"")) return fail(error, "'%s' is not a value", item);
    add_value(values, item);
    return true;
  }
  g_auto(GStrv) parts = g_regex_split_simple(
      "^(-?\\d{1,9}) *\\.\\. *(-?\\d{1,9})(?: *([+*]) *(\\d{1,9}))?$", item, 0, 0);
  unsigned count = g_strv_length(parts);
  bool multiplies = count > 5 && *parts[3] == '*';
  gint64 value = 1, last = 0, step = 1;
  if (count > 3 && is_integer(parts[1], &value)) is_integer(parts[2], &last);
  if (count > 5) is_integer(parts[4], &step);
  if (value > last || step < 1 + multiplies || (multiplies && value < 1))
    return fail(error, "'%s' is not a range such as 1..8, 32..256+32 or 16..256*2", item);
  for (; value <= last && values->len <= SPACE_MOST_VALUES;
       value = multiplies ? value * step : value + step) {
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, value);
    add_value(values, text);
  }
  return true;
}

static int by_number(const void *a, const void *b) {
  gint64 x = g_ascii_strtoll(*(char *const *)a, NULL, 10);
  gint64 y = g_ascii_strtoll(*(char *const *)b, NULL, 10);
  return (x > y) - (x < y);
}

static gint64 number_of(Space *space, char *text) {
  gint64 value;
  if (is_integer(text, &value)) return value;
  g_hash_table_add(space->words, text);
  return word_code(text);
}

bool space_add(Space *space, const char *name, const char *macro, const char *values,
               const char *original, GError **error) {
  if (parameter_named(space, name) >= 0) return fail(error, "parameter %s is given twice", name);
  g_auto(GStrv) items = g_strsplit(values, ",", -1);
  g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(g_free);
  for (char **item = items; *item; item++)
    if (!add_item(list, g_strstrip(*item), error)) return false;
  if (!list->len) return fail(error, "parameter %s has no values", name);
  if (!original) original = list->pdata[0];
  add_value(list, original);
  if (space->count == SPACE_MOST_PARAMETERS || list->len > SPACE_MOST_VALUES ||
      space->size > G_MAXINT64 / list->len)
    return fail(error,
                "too many candidates at %s: the limits are %d parameters, %d values and 2^63 "
                "combinations",
                name, SPACE_MOST_PARAMETERS, SPACE_MOST_VALUES);

  Parameter *p = &space->parameters[space->count++];
  *p = (Parameter){g_strdup(name),         g_strdup(macro),
                   g_steal_pointer(&list), g_array_new(false, false, sizeof(gint64)),
                   .ordered = true,        .stride = space->size};
  for (unsigned i = 0; i < p->values->len; i++) p->ordered &= is_integer(p->values->pdata[i], NULL);
  if (p->ordered) g_ptr_array_sort(p->values, by_number);
  for (unsigned i = 0; i < p->values->len; i++) {
    gint64 number = number_of(space, p->values->pdata[i]);
    g_array_append_val(p->numbers, number);
  }
  g_ptr_array_find_with_equal_func(p->values, original, g_str_equal, &p->original);
  space->original += p->original * p->stride;
  space->size *= p->values->len;
  return true;
}

bool space_constrain(Space *space, const char *condition, GError **error) {
  Expression *expression = space_expression(space, condition, error);
  if (expression) g_ptr_array_add(space->constraints, expression);
  return expression;
}

bool space_allows(const Space *space, Point point) {
  for (unsigned i = 0; point != space->original && i < space->constraints->len; i++) {
    gint64 values[EXPRESSION_PARTS];
    if (!space_evaluate(space, space->constraints->pdata[i], point, values) || !values[0] ||
        !values[1] || !values[2])
      return false;
  }
  return true;
}

unsigned space_digit(const Space *space, Point point, unsigned parameter) {
  const Parameter *p = &space->parameters[parameter];
  return point / p->stride % p->values->len;
}

const char *space_value(const Space *space, Point point, unsigned parameter) {
  return space->parameters[parameter].values->pdata[space_digit(space, point, parameter)];
}

char *space_describe(const Space *space, Point point) {
  GString *text = g_string_new(NULL);
  for (unsigned i = 0; i < space->count; i++)
    g_string_append_printf(text, "%s%s=%s", i ? " " : "", space->parameters[i].name,
                           space_value(space, point, i));
  return g_string_free(text, false);
}

bool space_parse_point(const Space *space, const char *text, Point *point, GError **error) {
  g_auto(GStrv) settings = g_strsplit_set(text, " ,", -1);
  *point = space->original;
  for (char **setting = settings; *setting; setting++) {
    if (!**setting) continue;
    g_auto(GStrv) pair = g_strsplit(*setting, "=", 2);
    int index = parameter_named(space, pair[0]);
    unsigned digit;
    if (index < 0 || !pair[1] ||
        !g_ptr_array_find_with_equal_func(space->parameters[index].values, pair[1], g_str_equal,
                                          &digit))
      return fail(error, "'%s' is not a parameter with one of its values", *setting);
    *point += ((Point)digit - space_digit(space, *point, index)) * space->parameters[index].stride;
  }
  return true;
}
