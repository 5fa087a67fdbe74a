// Each output is cut into lines, and each pair of lines is walked token by token. A token is a
// number, a word or a single sign. A number that is part of a word, such as a hash, is a word.
#include "base/output_match.h"

#include <math.h>
#include <string.h>

// A printed number may be rounded the other way if it has this many digits. With fewer, one unit in
// its last place is too much to forgive.
enum { ROUNDING_DIGITS = 5, SHOWN_LIMIT = 200, NUMBER_LIMIT = 400 };

typedef struct {
  const char *start, *end;
  unsigned number; // Of a line.
} Span;

typedef enum { TOKEN_END, TOKEN_TEXT, TOKEN_INTEGER, TOKEN_REAL } TokenKind;

typedef struct {
  TokenKind kind;
  Span text;
  double value, last_place;
  unsigned digits; // Significant ones.
} Token;

bool tolerance_accepts(Tolerance tolerance, double expected, double actual) {
  if (!isfinite(expected) || !isfinite(actual))
    return expected == actual || (isnan(expected) && isnan(actual));
  return fabs(expected - actual) <=
         tolerance.absolute + tolerance.relative * fmax(fabs(expected), fabs(actual));
}

static size_t length_of(Span span) { return span.end - span.start; }

static Span span_of(const char *text) { return (Span){text, text + strlen(text), 0}; }

static int compare_spans(const void *left, const void *right) {
  const Span *a = left, *b = right;
  int order = memcmp(a->start, b->start, MIN(length_of(*a), length_of(*b)));
  return order ? order : (length_of(*a) > length_of(*b)) - (length_of(*a) < length_of(*b));
}

static bool span_matches(const GRegex *pattern, Span span) {
  return g_regex_match_full(pattern, span.start, length_of(span), 0, 0, NULL, NULL);
}

// Blank lines are left out.
static GArray *split_lines(GBytes *output, const MatchRules *rules) {
  GArray *lines = g_array_new(false, false, sizeof(Span));
  size_t size;
  const char *at = g_bytes_get_data(output, &size);
  if (!size) return lines;
  const char *end = at + size;
  if (size >= 3 && memcmp(at, "\xef\xbb\xbf", 3) == 0) at += 3;
  for (unsigned number = 1; at < end; number++) {
    const char *newline = memchr(at, '\n', end - at);
    Span line = {at, newline ? newline : end, number};
    at = newline ? newline + 1 : end;
    while (line.end > line.start && g_ascii_isspace(line.end[-1])) line.end--;
    if (length_of(line) && !(rules->ignored && span_matches(rules->ignored, line)))
      g_array_append_val(lines, line);
  }
  if (rules->any_order) g_array_sort(lines, compare_spans);
  return lines;
}

// Tokens

static char peek(const char *at, const char *end) { return at < end ? *at : '\0'; }
static bool is_word_byte(char c) {
  return g_ascii_isalnum(c) || c == '_' || (unsigned char)c > 127;
}

static const char *skip_digits(const char *at, const char *end) {
  while (g_ascii_isdigit(peek(at, end))) at++;
  return at;
}

static const char *skip_word(const char *at, const char *end) {
  while (is_word_byte(peek(at, end))) at++;
  return at;
}

static bool read_non_finite(const char *word, const char *end, Token *token) {
  const char *after = skip_word(word, end);
  bool nan = after - word == 3 && !g_ascii_strncasecmp(word, "nan", 3);
  if (!nan && !(after - word == 3 && !g_ascii_strncasecmp(word, "inf", 3))) return false;
  token->kind = TOKEN_REAL;
  token->text.end = after;
  token->value = nan ? NAN : *token->text.start == '-' ? -INFINITY : INFINITY;
  return true;
}

static bool read_number(const char *end, Token *token) {
  const char *start = token->text.start, *first = start + (*start == '-' || *start == '+');
  if (read_non_finite(first, end, token)) return true;
  const char *point = skip_digits(first, end), *at = point;
  if (point == first) return false;
  if (peek(at, end) == '.' && g_ascii_isdigit(peek(at + 1, end))) at = skip_digits(at + 1, end);
  const char *mantissa_end = at;
  if (g_ascii_tolower(peek(at, end)) == 'e') {
    // "12e34" is more likely hexadecimal: printf gives an exponent a sign.
    bool has_sign = peek(at + 1, end) == '-' || peek(at + 1, end) == '+';
    if ((has_sign || at != point) && g_ascii_isdigit(peek(at + 1 + has_sign, end)))
      at = skip_digits(at + 1 + has_sign, end);
  }
  if (at - start > NUMBER_LIMIT) return false;
  // Letters after an integer may be its unit. With digits among them, it is all one word.
  for (const char *after = at; at == point && is_word_byte(peek(after, end)); after++)
    if (g_ascii_isdigit(*after)) return false;

  char text[NUMBER_LIMIT + 1] = "";
  memcpy(text, start, at - start);
  double exponent = at > mantissa_end ? g_ascii_strtod(text + (mantissa_end + 1 - start), NULL) : 0;
  token->kind = at == point ? TOKEN_INTEGER : TOKEN_REAL;
  token->text.end = at;
  token->value = g_ascii_strtod(text, NULL);
  token->last_place = pow(10, exponent - (mantissa_end > point ? mantissa_end - point - 1 : 0));
  for (const char *digit = first; digit < mantissa_end; digit++)
    token->digits += *digit != '.' && (token->digits || *digit != '0');
  return true;
}

static Token next_token(Span *rest) {
  while (g_ascii_isspace(peek(rest->start, rest->end))) rest->start++;
  Token token = {.text = {rest->start, rest->start, 0}};
  if (rest->start == rest->end) return token;
  if (!read_number(rest->end, &token)) {
    token.kind = TOKEN_TEXT;
    token.text.end = MAX(skip_word(rest->start, rest->end), rest->start + 1);
  }
  rest->start = token.text.end;
  return token;
}

// Timings

static const GRegex *cached_pattern(GRegex **slot, const char *pattern) {
  if (g_once_init_enter(slot))
    g_once_init_leave(slot, g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL));
  return *slot;
}

#define TIMING_UNIT                                                                                \
  "(?:[mun]s|\xc2\xb5s|\xce\xbcs|(?:[mun]|milli|micro|nano)secs?|(?:milli|micro|nano)seconds?|"    \
  "[kmgt]i?(?:b|bytes?)(?:/s|/sec|ps)|[kmgt](?:fl)?ops?(?:/s|/sec)?|fps|"                          \
  "[a-z]+(?: ?/ ?| per )s(?:ec(?:ond)?)?)\\b"
#define SECONDS "(?:s|secs?|seconds?)\\b"
#define TIMING_WORD                                                                                \
  "(?:elapsed|runtime|took|latency|throughput|bandwidth|speed-?up|duration|timing|[mgt]flops|per " \
  "second|"                                                                                        \
  "(?:kernel|execution|total|average|avg|gpu|cpu|wall|run|offload|compute|processing)[ _]time)"

#define MATCHES(span, pattern)                                                                     \
  G_GNUC_EXTENSION({                                                                               \
    static GRegex *slot;                                                                           \
    span_matches(cached_pattern(&slot, pattern), span);                                            \
  })

// What stands around a number. A little is enough, and keeps long lines linear.
typedef struct {
  Span before, after;
  Span heading;     // The last line without digits, which may be that of a table.
  bool line_varies; // Between the reference's two runs.
} Context;

static Context around(Context context, Span line, const Token *token) {
  const Span *text = &token->text;
  context.before = (Span){text->start - MIN(text->start - line.start, 80), text->start, 0};
  context.after = (Span){text->end, text->end + MIN(line.end - text->end, 32), 0};
  return context;
}

// A short time can print the same in both runs, but seldom its whole line.
static bool is_among_timings(const Context *context) {
  if (!context->line_varies) return false;
  if (MATCHES(context->after, "^\\s*[[(]?" SECONDS)) return true;
  return MATCHES(context->before, "^\\s*\\S*[^a-z]*$") &&
         MATCHES(context->heading, "\\b" TIMING_UNIT "|[[(]" SECONDS "|\\btime\\b|" TIMING_WORD) &&
         !MATCHES(context->heading, "err|result|sum|diff|value|resid|norm|energy|loss");
}

static bool is_timing(const Context *context, const Token *token) {
  Span before = context->before, after = context->after;
  if (MATCHES(after, "^\\s*(?:(?:avg|average|total|logical|[mb]illion) )?[[(]?" TIMING_UNIT) ||
      MATCHES(before, "(?:\\b" TIMING_UNIT "|time ?[[(]" SECONDS ")[])]?\\s*[:=]\\s*$"))
    return true;
  if (MATCHES(after, "^\\s*[[(]?" SECONDS) &&
      MATCHES(before, "time|(?:\\bin|[[(])\\s*$|" TIMING_WORD))
    return true;
  return token->kind == TOKEN_REAL &&
         (MATCHES(before, TIMING_WORD "[^0-9,;]*$") || is_among_timings(context));
}

#define MONTH "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
#define DATE                                                                                       \
  "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?(?:\\d{1,4}[-/.]\\d\\d?(?:[-/.]\\d{1,4})?|"        \
  "\\d\\d? " MONTH " \\d{4}|" MONTH " +\\d\\d?(?:,? \\d{4})?),?[ T_]+"
#define TIME_OF_DAY "(?:2[0-3]|[01]?\\d):[0-5]?\\d:[0-5]?\\d(?!\\d)"

// A time of day counts only with a date, or if the line varies: "1:2:3" is data.
static char *without_time_stamps(Span line, bool varies) {
  static GRegex *dated, *any;
  const GRegex *stamp =
      varies ? cached_pattern(&any, "(?<![\\d:])(?:" DATE ")?" TIME_OF_DAY
                                    "(?:\\.\\d+)?(?: [AP]M)?(?: [A-Z]{3,4})?(?: \\d{4}$)?")
             : cached_pattern(&dated, "(?<![\\d:])" DATE "\\d\\d:\\d\\d:\\d\\d"
                                      "(?:\\.\\d+)?(?: [AP]M)?(?: [A-Z]{3,4})?(?: \\d{4}$)?");
  return g_regex_replace_literal(stamp, line.start, length_of(line), 0, "(time)", 0, NULL);
}

// What differs between two kinds of GPU

#define UNITS "(?:multi-?processors?|SMs|compute units)"
#define PROPERTY                                                                                   \
  "(?:(?:number of|num|#) ?(?:" UNITS "|(?:host )?CPUs)|multi-?processor ?count|"                  \
  "(?:total|size of|amount of|available|free|max|maximum) (?:global|device|shared|constant|GPU) "  \
  "mem|(?:global|shared|constant) mem(?:ory)? (?:size )?per |(?:clock|memory) ?(?:clock )?rate|"   \
  "bus width|L2 cache size|(?:driver|runtime|CUDA|Thrust|CUB) version)"

static bool describes_gpu(const Context *context, const Token *got, unsigned units) {
  if (MATCHES(context->before, PROPERTY "[^0-9,;]*$|priority range|(?:GPU|device) memory usage"))
    return true;
  // A grid that is sized by the number of compute units.
  return got->kind == TOKEN_INTEGER && got->value > 0 && fmod(got->value, units) == 0 &&
         (MATCHES(context->before, "(?:" UNITS "|blocks|groups|grid size)[^0-9,;]*$") ||
          MATCHES(context->after, "^\\s*(?:" UNITS "|(?:thread ?)?blocks)"));
}

// A program that checks itself often prints how far it was off, which is all rounding.
static bool is_like_rounding_error(const Context *context, const Token *wanted, const Token *got) {
  enum { FACTOR = 4 };
  return wanted->kind == TOKEN_REAL && fabs(wanted->value) < 0.01 &&
         fabs(got->value) <= FACTOR * fabs(wanted->value) &&
         MATCHES(context->before, "(?:(?:rms|square|max|maximum|mean|average|avg|abs|absolute|rel|"
                                  "relative|l1|l2)\\.? (?:err|diff|norm of)|\\brmse?)[^0-9,;]*$");
}

// Comparing

typedef enum { SAME, CLOSE, DIFFERENT } Likeness;

static Likeness compare_tokens(const Token *a, const Token *b, Tolerance tolerance) {
  if (compare_spans(&a->text, &b->text) == 0) return SAME;
  // %g prints 2.0 as an integer, so one real among the two is enough.
  if (MIN(a->kind, b->kind) < TOKEN_INTEGER || MAX(a->kind, b->kind) != TOKEN_REAL)
    return DIFFERENT;
  if (tolerance.relative > 0 && MIN(a->digits, b->digits) >= ROUNDING_DIGITS)
    tolerance.absolute += fmin(a->last_place, b->last_place);
  return tolerance_accepts(tolerance, a->value, b->value) ? CLOSE : DIFFERENT;
}

static bool spells(const Token *token, const char *text) {
  Span span = span_of(text);
  return compare_spans(&token->text, &span) == 0;
}

static bool is_excused(const Token *wanted, const Token *got, const MatchRules *rules) {
  for (const char *const *pair = rules->excused; pair && *pair; pair += 2)
    if (spells(wanted, pair[0]) && spells(got, pair[1])) return true;
  return false;
}

static char *shown(Span span) {
  return g_utf8_make_valid(span.start, MIN(length_of(span), SHOWN_LIMIT));
}

static size_t count_tokens(Span line) {
  size_t count = 0;
  while (next_token(&line).kind != TOKEN_END) count++;
  return count;
}

// Returns the counter of the kind of number that may differ here, or NULL.
static unsigned *exemption(Context context, const Token *wanted, const Token *got,
                           const MatchRules *rules, OutputMatch *match) {
  if (MIN(wanted->kind, got->kind) < TOKEN_INTEGER) return NULL;
  if (rules->skip_timings && is_timing(&context, wanted)) return &match->timings;
  if (!rules->other_gpu_units) return NULL;
  if (describes_gpu(&context, got, rules->other_gpu_units)) return &match->facts;
  return is_like_rounding_error(&context, wanted, got) ? &match->errors : NULL;
}

static bool match_tokens(Span expected, Span repeated, Span actual, Context context,
                         const MatchRules *rules, OutputMatch *match) {
  if (context.line_varies && count_tokens(expected) != count_tokens(repeated)) {
    match->varying++;
    return true;
  }
  for (Span line = expected;;) {
    Token wanted = next_token(&expected), again = next_token(&repeated), got = next_token(&actual);
    Likeness likeness = compare_tokens(&wanted, &got, rules->tolerance);
    unsigned *exempt;
    if (likeness == SAME && wanted.kind == TOKEN_END) return true;
    if (likeness == SAME || is_excused(&wanted, &got, rules)) continue;
    if (likeness == CLOSE) {
      match->close++;
      double error = fabs(wanted.value - got.value) / fmax(fabs(wanted.value), fabs(got.value));
      match->largest_error = fmax(match->largest_error, error);
    } else if (got.kind != TOKEN_END &&
               compare_tokens(&wanted, &again, rules->tolerance) == DIFFERENT) {
      match->varying++;
    } else if ((exempt = exemption(around(context, line, &wanted), &wanted, &got, rules, match))) {
      ++*exempt;
    } else {
      match->expected_value = shown(wanted.text);
      match->actual_value = shown(got.text);
      return false;
    }
  }
}

static bool match_line(Span expected, Span repeated, Span actual, Span heading,
                       const MatchRules *rules, OutputMatch *match) {
  if (compare_spans(&expected, &actual) == 0) return true;
  Context context = {.heading = heading, .line_varies = compare_spans(&expected, &repeated) != 0};
  if (!rules->skip_timings || memchr(expected.start, '\0', length_of(expected)) ||
      memchr(actual.start, '\0', length_of(actual)) || !MATCHES(expected, TIME_OF_DAY))
    return match_tokens(expected, repeated, actual, context, rules, match);
  g_autofree char *wanted = without_time_stamps(expected, context.line_varies),
                  *again = without_time_stamps(repeated, context.line_varies),
                  *got = without_time_stamps(actual, context.line_varies);
  match->timings++;
  return match_tokens(span_of(wanted), span_of(again), span_of(got), context, rules, match);
}

static bool is_heading(Span line) {
  bool has_letter = false;
  for (const char *at = line.start; at < line.end; at++) {
    if (g_ascii_isdigit(*at)) return false;
    has_letter |= g_ascii_isalpha(*at);
  }
  return has_letter && length_of(line) <= SHOWN_LIMIT;
}

static const Span *line_at(const GArray *lines, unsigned index) {
  return index < lines->len ? &g_array_index(lines, Span, index) : NULL;
}

void output_match(GBytes *expected, GBytes *repeated, GBytes *actual, const MatchRules *rules,
                  OutputMatch *match) {
  g_autoptr(GArray) wanted = split_lines(expected, rules), got = split_lines(actual, rules);
  g_autoptr(GArray) again = repeated ? split_lines(repeated, rules) : g_array_ref(wanted);
  *match = (OutputMatch){.matches = true};
  Span heading = span_of("");
  for (unsigned i = 0; i < MAX(wanted->len, got->len); i++) {
    const Span *a = line_at(wanted, i), *b = line_at(again, i), *c = line_at(got, i);
    if (wanted->len != again->len && (!a || !b || compare_spans(a, b) != 0)) {
      // From here on the reference's own lines cannot be paired.
      match->varying += MAX(wanted->len, again->len) - i;
      return;
    }
    if (a && b && c && match_line(*a, *b, *c, heading, rules, match)) {
      if (is_heading(*a)) heading = *a;
      match->lines++;
      continue;
    }
    match->matches = false;
    match->line = a ? a->number : i ? line_at(wanted, i - 1)->number + 1 : 1;
    match->expected_line = a ? shown(*a) : NULL;
    match->actual_line = c ? shown(*c) : NULL;
    return;
  }
}

void output_match_clear(OutputMatch *match) {
  g_clear_pointer(&match->expected_value, g_free);
  g_clear_pointer(&match->actual_value, g_free);
  g_clear_pointer(&match->expected_line, g_free);
  g_clear_pointer(&match->actual_line, g_free);
}
