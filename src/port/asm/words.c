// Lists of tokens that macros can rearrange, and the value of C's string literals.
#include "port/asm/macros.h"

GArray *asm_words_new(void) { return g_array_sized_new(false, false, sizeof(AsmWord), 16); }

void asm_words_add(GArray *words, const Token *token) {
  AsmWord word = {{.text = token->text, .length = token->length, .kind = token->kind},
                  token,
                  token[-1].text + token[-1].length != token->text};
  g_array_append_val(words, word);
}

AsmWords asm_words_of(const GArray *words) {
  const AsmWord *first = (const AsmWord *)words->data;
  return (AsmWords){first, first + words->len};
}

const AsmWord *asm_word_skip(const AsmWord *word, const AsmWord *end) {
  int depth = 0;
  do depth += token_in(&word->token, "( [ {") - token_in(&word->token, ") ] }");
  while (++word < end && depth > 0);
  return word;
}

char *asm_words_text(AsmWords words) {
  GString *text = g_string_new(NULL);
  for (const AsmWord *word = words.begin; word < words.end; word++) {
    if (word->is_spaced && word > words.begin) g_string_append_c(text, ' ');
    g_string_append_len(text, word->token.text, word->token.length);
  }
  return g_string_free(text, false);
}

// Appends the escape that starts after the backslash at `at`, and returns where it ends.
static const char *decode_escape(GString *value, const char *at, const char *end) {
  static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
  if (*at == '\r' || *at == '\n') return at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
  unsigned base = *at == 'x' ? 16 : 8, code = 0;
  if (base == 8 && !g_ascii_isdigit(*at)) {
    const char *letter = strchr(letters, *at);
    g_string_append_c(value, letter ? meanings[letter - letters] : *at);
    return at + 1;
  }
  const char *limit = base == 16 ? end : MIN(end, at + 3);
  for (at += base == 16; at < limit && (unsigned)g_ascii_xdigit_value(*at) < base; at++)
    code = code * base + g_ascii_xdigit_value(*at);
  g_string_append_c(value, (char)code ? (char)code : ' ');
  return at;
}

static bool decode_literal(GString *value, const Token *literal) {
  const char *open = memchr(literal->text, '"', literal->length);
  const char *close = literal->text + literal->length - 1;
  if (literal->kind != TOKEN_STRING || !open || close <= open || *close != '"') return false;
  if (open > literal->text && open[-1] == 'R') {
    const char *body = memchr(open, '(', close - open);
    if (!body || close - (body - open) <= body) return false;
    g_string_append_len(value, body + 1, close - (body - open) - (body + 1));
    return true;
  }
  for (const char *at = open + 1; at < close;) {
    if (*at == '\\')
      at = decode_escape(value, at + 1, close);
    else
      g_string_append_c(value, *at++);
  }
  return true;
}

char *asm_words_value(AsmWords words) {
  GString *value = g_string_new(NULL);
  for (const AsmWord *word = words.begin; word < words.end; word++)
    if (!decode_literal(value, &word->token)) return g_string_free(value, true);
  return g_string_free(value, false);
}
