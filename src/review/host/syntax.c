// A statement's extent follows from its first word and the bracket tree. Patterns match by
// backtracking, which is bounded because a hole takes at most MAX_HOLE_TOKENS outside brackets.
#include "review/host/syntax.h"

enum { MAX_HOLE_TOKENS = 64, MAX_STATEMENT_DEPTH = 256 };

#define ASSIGNMENTS "= += -= *= /= %= &= |= ^= <<= >>= ++ --"

static const char *intern_owned(char *text) {
  const char *interned = g_intern_string(text);
  g_free(text);
  return interned;
}

const char *word_of(const Token *token) { return intern_owned(token_text(token)); }
const char *text_of(Span span) { return intern_owned(span_text(span)); }

const char *text_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return intern_owned(text);
}

const char *operand_of(Span span) {
  const Token *end =
      span.begin->kind == TOKEN_NAME ? postfix_end(span.begin) : token_skip(span.begin);
  return end == span.end ? text_of(span) : text_format("(%s)", text_of(span));
}

bool span_equal(Span a, Span b) {
  if (a.end - a.begin != b.end - b.begin) return false;
  for (; a.begin < a.end; a.begin++, b.begin++)
    if (!token_equal(a.begin, b.begin)) return false;
  return true;
}

Span span_unwrap(Span span) {
  while (!span_is_empty(span) && token_is(span.begin, "(") &&
         token_match(span.begin) == span.end - 1)
    span = token_inside(span.begin);
  return span;
}

bool token_names(const Token *token, const char *name) {
  return token_is(token, name) && !token_in(token - 1, ". ->");
}

unsigned span_count_name(Span span, const char *name) {
  unsigned count = 0;
  EACH_TOKEN(token, span) count += token_names(token, name);
  return count;
}

const Token *span_find_any(Span span, const char *words) {
  EACH_TOKEN(token, span) if (token_in(token, words)) return token;
  return NULL;
}

const Token *postfix_end(const Token *name) {
  for (const Token *token = name + 1;;) {
    if (token_in(token, "[ ("))
      token = token_skip(token);
    else if (token_in(token, ". -> ::") && token[1].kind == TOKEN_NAME)
      token += 2;
    else
      return token;
  }
}

static bool ends_operand(const Token *token) {
  if (token_is(token, ")")) // Unless it ends a cast or a condition.
    return !token_is(token - 1, "*") &&
           !(token_match(token) && token_in(token_match(token) - 1, "if for while"));
  return (token->kind == TOKEN_NAME && !token_in(token, "return else")) ||
         token->kind == TOKEN_NUMBER || token_is(token, "]");
}

bool is_assigned(const Token *name) {
  return token_in(postfix_end(name), ASSIGNMENTS) || token_in(name - 1, "++ --");
}

bool is_addressed(const Token *name) { return token_is(name - 1, "&") && !ends_operand(name - 2); }

bool span_changes(Span span, const char *name) {
  EACH_TOKEN(token, span) {
    bool is_dereferenced =
        token_in(token + 1, "[ ->") || (token_is(token - 1, "*") && !ends_operand(token - 2));
    if (token_names(token, name) && !is_dereferenced && (is_assigned(token) || is_addressed(token)))
      return true;
  }
  return false;
}

bool span_is_pure(Span span) { return !span_find_any(span, ASSIGNMENTS); }

static const Token *skip_directives(const Token *token) {
  while (token->in_directive) token++;
  return token;
}

static const Token *statement_end(const Token *token, unsigned depth) {
  token = skip_directives(token);
  if (token_is(token, "{")) return token_skip(token);
  if (token_is(token, "do") && depth < MAX_STATEMENT_DEPTH)
    token = skip_directives(statement_end(token + 1, depth + 1));
  else if (token_in(token, "if for while switch") && depth < MAX_STATEMENT_DEPTH) {
    const Token *condition = token + 1 + token_is(token + 1, "constexpr");
    const Token *end = statement_end(token_skip(condition), depth + 1),
                *next = skip_directives(end);
    return token_is(token, "if") && token_is(next, "else") ? statement_end(next + 1, depth + 1)
                                                           : end;
  }
  while (token->kind != TOKEN_END && token->to_match >= 0 && !token_is(token, ";"))
    token = skip_directives(token_skip(token));
  return token + token_is(token, ";");
}

Span statement_at(const Token *token) {
  return (Span){skip_directives(token), statement_end(token, 0)};
}

Span statement_with_pragmas(Span statement) {
  while (statement.begin[-1].in_directive &&
         token_is(token_directive(statement.begin - 1) + 1, "pragma"))
    statement.begin = token_directive(statement.begin - 1);
  return statement;
}

unsigned span_statements(Span span, Span *statements, unsigned capacity) {
  unsigned count = 0;
  for (Span next = {span.begin, span.begin}; skip_directives(next.end) < span.end; count++) {
    next = statement_at(next.end);
    if (span_is_empty(next)) break;
    if (count < capacity) statements[count] = next;
  }
  return count;
}

Span statement_inside(Span statement) {
  return token_is(statement.begin, "{") ? token_inside(statement.begin) : statement;
}

Span loop_body(Span loop) {
  return statement_at(token_is(loop.begin, "do") ? loop.begin + 1 : token_skip(loop.begin + 1));
}

// The statement directly inside `outer` that holds the token, or an empty span.
static Span child_holding(Span outer, const Token *token) {
  const Token *first = outer.begin;
  bool is_control = token_in(first, "if for while switch do");
  if (!is_control && !token_is(first, "{")) {
    // The body of a lambda, or of a function that a macro heads.
    const Token *brace = NULL;
    for (const Token *open = token_parent(token); open > first; open = token_parent(open))
      if (token_is(open, "{")) brace = open;
    return brace ? (Span){brace, token_skip(brace)} : (Span){0};
  }
  Span child = !is_control                        ? statement_at(first + 1)
               : token_is(first + 1, "constexpr") ? statement_at(token_skip(first + 2))
                                                  : loop_body(outer);
  while (!span_is_empty(child) && child.end <= token)
    child = statement_at(child.end + token_is(skip_directives(child.end), "else"));
  return span_holds(child, token) && child.end <= outer.end ? child : (Span){0};
}

static Span smallest_around(Span body, Span inner, const char *first_words) {
  Span found = {0};
  for (Span outer = body; !span_is_empty(outer); outer = child_holding(outer, inner.begin)) {
    if (outer.end < inner.end || (outer.begin == inner.begin && outer.end == inner.end)) break;
    if (!first_words || token_in(outer.begin, first_words)) found = outer;
  }
  return found;
}

Span statement_around(Span body, Span inner) { return smallest_around(body, inner, NULL); }
Span loop_around(Span body, Span inner) { return smallest_around(body, inner, "for while do"); }

static bool is_hole(const char *word) { return strchr("$?@#", *word) && g_ascii_isalpha(word[1]); }

static const Span *find_hole(const Match *match, const char *name) {
  size_t length = strcspn(name, " ");
  for (unsigned i = 0; i < match->count; i++)
    if (strcspn(match->holes[i].name, " ") == length &&
        !strncmp(match->holes[i].name, name, length))
      return &match->holes[i].span;
  return NULL;
}

Span match_get(const Match *match, const char *name) {
  const Span *span = find_hole(match, name);
  return span ? *span : (Span){0};
}

static bool is_alternative(const Token *token, const char *word, size_t length) {
  if (length == token->length && !strncmp(word, token->text, length)) return true;
  const char *bar = memchr(word + 1, '|', length - 1);
  return bar && bar < word + length - 1 &&
         (is_alternative(token, word, bar - word) ||
          is_alternative(token, bar + 1, word + length - bar - 1));
}

static bool match_from(Span span, const char *pattern, Match *match);

static bool try_hole(Span span, const Token *end, const char *word, Match *match) {
  unsigned count = match->count;
  const Span *earlier = find_hole(match, word + 1);
  Span taken = {span.begin, end};
  if (end > span.end || (earlier ? !span_equal(*earlier, taken) : count == MATCH_CAPACITY))
    return false;
  if (!earlier) {
    match->holes[count].name = word + 1;
    match->holes[match->count++].span = taken;
  }
  if (match_from((Span){end, span.end}, word + strcspn(word, " "), match)) return true;
  match->count = count;
  return false;
}

static bool match_from(Span span, const char *pattern, Match *match) {
  const char *word = pattern + strspn(pattern, " ");
  size_t length = strcspn(word, " ");
  if (!length) return span_is_empty(span);
  if (*word == '?' && is_hole(word) && try_hole(span, span.begin, word, match)) return true;
  if (span_is_empty(span)) return false;
  if (!is_hole(word))
    return is_alternative(span.begin, word, length) &&
           match_from((Span){span.begin + 1, span.end}, word + length, match);
  if (*word == '#')
    return span.begin->kind == TOKEN_NAME && try_hole(span, span.begin + 1, word, match);
  if (*word == '@') {
    Span statement = statement_at(span.begin);
    return try_hole((Span){statement.begin, span.end}, statement.end, word, match);
  }
  const Token *end = span.begin;
  for (int n = 0;
       n < MAX_HOLE_TOKENS && end < span.end && end->to_match >= 0 && !token_is(end, ";"); n++)
    if (try_hole(span, end = token_skip(end), word, match)) return true;
  return false;
}

bool span_match(Span span, const char *pattern, Match *match) {
  Match ignored;
  if (!match) match = &ignored;
  match->count = 0;
  return match_from(span, pattern, match);
}

const Token *call_parentheses(const Token *name) {
  const Token *close = token_is(name + 1, "<") ? token_match_angle(name + 1) : NULL;
  const Token *open = close ? close + 1 : name + 1;
  return token_is(open, "(") ? open : NULL;
}

Span call_argument(const Token *name, unsigned index) {
  Span arguments[MAX_HOLE_TOKENS];
  const Token *open = call_parentheses(name);
  unsigned count = open ? token_arguments(open, arguments, G_N_ELEMENTS(arguments)) : 0;
  return index < MIN(count, G_N_ELEMENTS(arguments)) ? arguments[index] : (Span){0};
}

unsigned count_subscripts(const Token *name) {
  unsigned count = 0;
  for (const Token *token = name + 1; token_is(token, "["); token = token_skip(token)) count++;
  return count;
}

const Token *subscripts_end(const Token *name) {
  const Token *token = name + 1;
  while (token_is(token, "[")) token = token_skip(token);
  return token;
}

unsigned span_split(Span span, const char *separator, Span *terms, unsigned capacity) {
  unsigned count = 0;
  span = span_unwrap(span);
  const Token *begin = span.begin;
  for (const Token *token = begin; token && token <= span.end; token = token_skip(token)) {
    if (token < span.end && !token_is(token, separator)) continue;
    if (count < capacity) terms[count] = span_unwrap((Span){begin, token});
    count++;
    begin = token + 1;
  }
  return count;
}

const char *text_indented(const char *lines) {
  g_autoptr(GString) text = g_string_new(lines);
  g_string_replace(text, "\n", "\n\t", 0);
  return text_format("\t%s", text->str);
}
