// Lexing loses no byte: the tokens lie in order, only spaces and comments lie between them, and
// replacing each token with itself gives the text back.
#include "fuzz.h"
#include "source/edits.h"
#include "source/functions.h"

static bool is_trivia(const char *at, const char *end) {
  at += strspn(at, " \t\f\v\r\n");
  return at >= end || *at == '\\' || g_str_has_prefix(at, "//") || g_str_has_prefix(at, "/*");
}

static void check_token(const Token *token) {
  g_assert_cmpuint(token->length, >, 0);
  g_assert_cmpuint(token->line, >=, token[-1].line);
  g_assert_true(token[-1].text + token[-1].length <= token->text);
  g_assert_true(is_trivia(token->text + token->length, token[1].text));
  g_assert_true(!token_match(token) || token_match(token_match(token)) != NULL);
  g_assert_true(!token_parent(token) || token_parent(token) < token);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Source) source = source_from_text("fuzz.cu", (const char *)data, size, &error);
  g_assert_true(!source != !error);
  if (!source) return 0;
  g_autoptr(Edits) edits = edits_new(source);
  g_assert_true(is_trivia(source->tokens.begin[-1].text, source->tokens.begin->text));
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++) {
    check_token(token);
    // An edit's line ends are rewritten as the file's.
    if (memchr(token->text, '\n', token->length)) continue;
    g_autofree char *text = token_text(token);
    edits_replace(edits, (Span){token, token + 1}, text);
  }
  g_autofree char *again = edits_apply(edits);
  g_assert_cmpmem(again, strlen(again), data, size);
  g_array_unref(functions_find(source));
  return 0;
}
