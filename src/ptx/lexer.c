// Splits PTX into tokens on demand. Each dotted word is a token of its own, so an opcode's
// modifiers, a declaration's attributes and the .x of %tid.x all read the same way.
#include "ptx/parser.h"

#include <string.h>

void ptx_fail(PtxParser *parser, PtxError code, const char *format, ...) {
  if (parser->error) return;
  va_list arguments;
  va_start(arguments, format);
  parser->error = g_error_new_valist(PTX_ERROR, code, format, arguments);
  va_end(arguments);
  unsigned line = 1;
  for (size_t i = 0; i < parser->token.begin; i++) line += parser->source[i] == '\n';
  if (!parser->is_fragment) g_prefix_error(&parser->error, "PTX line %u: ", line);
  parser->token.kind = PTX_TOKEN_END;
}

void ptx_fail_expecting(PtxParser *parser, const char *what) {
  const PtxToken *token = &parser->token;
  if (token->kind == PTX_TOKEN_END) {
    ptx_fail(parser, PTX_ERROR_SYNTAX, "expected %s, but the PTX ends", what);
    return;
  }
  g_autofree char *found =
      g_utf8_make_valid(parser->source + token->begin, MIN(token->end - token->begin, 40));
  ptx_fail(parser, PTX_ERROR_SYNTAX, "expected %s, found '%s'", what, found);
}

void *ptx_keep(PtxParser *parser, const void *data, size_t size) {
  void *copy = g_memdup2(data, size);
  if (copy) g_ptr_array_add(parser->module->allocations, copy);
  return copy;
}

static const char *skip_blanks(const char *at) {
  for (;;) {
    const char *close;
    if (g_ascii_isspace(*at))
      at++;
    else if (at[0] == '/' && at[1] == '/')
      at += strcspn(at, "\n");
    else if (at[0] == '/' && at[1] == '*' && (close = strstr(at + 2, "*/")))
      at = close + 2;
    else
      return at;
  }
}

static bool is_word_character(char c) { return g_ascii_isalnum(c) || c == '_' || c == '$'; }

// `joint` is the pair of characters that may stand inside the word.
static const char *skip_word(const char *at, const char *joint) {
  for (;;) {
    if (is_word_character(*at))
      at++;
    else if (at[0] == joint[0] && at[1] == joint[1])
      at += 2;
    else
      return at;
  }
}

static const char *skip_number(const char *at) {
  bool is_decimal = !(at[0] == '0' && at[1] && strchr("xXfFdDbB", at[1]));
  while (g_ascii_isalnum(*at) || *at == '.' ||
         (is_decimal && (*at == '+' || *at == '-') && g_ascii_tolower(at[-1]) == 'e'))
    at++;
  return at;
}

static const char *skip_string(const char *at) {
  for (at++; *at && *at != '"' && *at != '\n'; at++)
    if (*at == '\\' && at[1]) at++;
  return at;
}

static const char *skip_punctuator(const char *at) {
  static const char *const pairs[] = {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
  for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
    if (at[0] == pairs[i][0] && at[1] == pairs[i][1]) return at + 2;
  return at + 1;
}

void ptx_advance(PtxParser *parser) {
  if (parser->error) return;
  PtxToken *token = &parser->token;
  parser->previous_end = token->end;
  const char *at = skip_blanks(parser->source + token->end), *end = at;
  token->begin = at - parser->source;
  bool is_escaped = parser->is_fragment && at[0] == '%' && at[1] == '%';
  at += is_escaped;
  if (!*at) {
    token->kind = PTX_TOKEN_END;
  } else if (parser->is_fragment && !is_escaped && at[0] == '%' && g_ascii_isdigit(at[1])) {
    token->kind = PTX_TOKEN_PLACEHOLDER;
    at++;
    end = at + strspn(at, "0123456789");
  } else if (g_ascii_isdigit(*at)) {
    token->kind = PTX_TOKEN_NUMBER;
    end = skip_number(at);
  } else if (is_word_character(*at) || (*at == '%' && is_word_character(at[1]))) {
    token->kind = PTX_TOKEN_NAME;
    end = skip_word(at + 1, "%=");
  } else if (*at == '.' && is_word_character(at[1])) {
    token->kind = PTX_TOKEN_DIRECTIVE;
    end = skip_word(++at, "::");
  } else if (*at == '"') {
    token->kind = PTX_TOKEN_STRING;
    end = skip_string(at++);
  } else {
    token->kind = PTX_TOKEN_PUNCTUATOR;
    end = skip_punctuator(at);
  }
  g_string_append_len(g_string_truncate(parser->spelling, 0), at, end - at);
  token->text = g_string_chunk_insert_const(parser->module->strings, parser->spelling->str);
  token->end = end - parser->source;
  if (token->kind != PTX_TOKEN_STRING) return;
  if (*end == '"')
    token->end++;
  else
    ptx_fail(parser, PTX_ERROR_SYNTAX, "a string is not closed");
}

bool ptx_at(const PtxParser *parser, const char *punctuator) {
  return parser->token.kind == PTX_TOKEN_PUNCTUATOR && strcmp(parser->token.text, punctuator) == 0;
}

bool ptx_accept(PtxParser *parser, const char *punctuator) {
  if (!ptx_at(parser, punctuator)) return false;
  ptx_advance(parser);
  return true;
}

void ptx_expect(PtxParser *parser, const char *punctuator) {
  if (ptx_accept(parser, punctuator)) return;
  g_autofree char *quoted = g_strdup_printf("'%s'", punctuator);
  ptx_fail_expecting(parser, quoted);
}

const char *ptx_take(PtxParser *parser, PtxTokenKind kind, const char *what) {
  if (parser->token.kind != kind) {
    ptx_fail_expecting(parser, what);
    return "";
  }
  const char *text = parser->token.text;
  ptx_advance(parser);
  return text;
}
