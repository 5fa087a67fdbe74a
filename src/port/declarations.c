#include "port/declarations.h"

#include "source/evaluate.h"

enum { MAX_PARAMETERS = 32, MAX_SPECIFIERS = 64, MAX_OPERATOR_TOKENS = 4 };

static bool is_attribute(const Token *word) {
  return token_in(word, "__attribute__ __declspec __launch_bounds__ decltype WAVEPORT_ON_AMD "
                        "WAVEPORT_ON_NVIDIA WAVEPORT_LAUNCH_BOUNDS");
}

static Span name_before(const Token *open) {
  if (token_is(open - 1, "operator")) return (Span){open, open}; // That of operator() is to come.
  for (const Token *word = open - 2; word >= open - MAX_OPERATOR_TOKENS - 1; word--) {
    if (token_is(word, "operator") && (!token_is(word + 2, "(") || word + 2 == open))
      return (Span){word, open};
    if (token_in(word, "; { }")) break;
  }
  const Token *angle = token_in(open - 1, "> >>") ? token_match_angle(open - 1) : NULL;
  const Token *name = (angle ? angle : open) - 1;
  if (name->kind != TOKEN_NAME || is_attribute(name)) return (Span){open, open};
  return (Span){name - token_is(name - 1, "~"), open};
}

static bool read_specifiers(Declaration *declaration) {
  const Token *name = declaration->name.begin, *token = name - 1;
  for (; token->kind != TOKEN_END && !token->in_directive && !token_in(token, "; { } :"); token--) {
    const Token *angle = token_in(token, "> >>") ? token_match_angle(token) : NULL;
    if ((declaration->is_template = angle && token_is(angle - 1, "template"))) break;
    if (angle)
      token = angle;
    else if (token_is(token, ")") && token_match(token) && is_attribute(token_match(token) - 1))
      token = token_match(token);
    else if (token < name - MAX_SPECIFIERS || token_in(token, ") = , ( . -> typedef return"))
      return false;
  }
  // A specifier cannot go before these.
  if (token_is(token + 1, "extern") && token[2].kind == TOKEN_STRING) token += 2;
  while (token_is(token + 1, "[") && token_match(token + 1)) token = token_match(token + 1);
  declaration->is_instance = declaration->is_template && token_is(token - 1, "<");
  if (token_is(token + 1 + token_is(token + 1, "extern"), "template")) {
    token += 1 + token_is(token + 1, "extern");
    declaration->is_instance = true;
  }
  declaration->specifiers = (Span){token + 1, name};
  return true;
}

bool declaration_read(const Token *open, Declaration *declaration) {
  if (open->in_directive || !token_match(open)) return false;
  *declaration = (Declaration){.name = name_before(open)};
  const Token *after = token_skip(open);
  while (token_in(after, "const volatile & && noexcept override final"))
    after = token_is(after + 1, "(") ? token_skip(after + 1) : after + 1;
  declaration->is_defaulted = token_is(after, "=") && token_is(after + 1, "default");
  declaration->is_definition = token_in(after, "{ :");
  return declaration->name.begin < open && token_in(after, "; { : =") &&
         read_specifiers(declaration);
}

const Token *declaration_parameters(const Token *specifier) {
  for (const Token *token = specifier + 1; token < specifier + MAX_SPECIFIERS;
       token = token_skip(token)) {
    if (token_is(token, "(") && name_before(token).begin < token) return token;
    bool names_operator = token_is(token - 1, "operator");
    if (token->kind == TOKEN_END || (token_in(token, "; = { } [") && !names_operator)) break;
  }
  return NULL;
}

// The name after `struct`, `class` or `namespace`, for the brace that opens one.
static const Token *scope_name(const Token *open) {
  for (const Token *word = open - 1;
       word > open - MAX_SPECIFIERS && word->kind != TOKEN_END && !token_in(word, "; { }"); word--)
    if (token_in(word - 1, "struct class namespace") && word->kind == TOKEN_NAME) return word;
  return NULL;
}

bool declaration_is_member(const Declaration *declaration) {
  const Token *open = token_parent(declaration->name.begin),
              *scope = open ? scope_name(open) : NULL;
  return scope && !token_is(scope - 1, "namespace");
}

static Token scope_of(const Declaration *declaration) {
  const Token *name = declaration->name.begin, *open = token_parent(name);
  if (token_is(name - 1, "::"))
    return token_match_angle(name - 2) ? token_match_angle(name - 2)[-1] : name[-2];
  if (open && span_find(declaration->specifiers, "friend")) open = token_parent(open);
  return open && scope_name(open) ? *scope_name(open) : token_of("");
}

static void append_tokens(GString *key, Span span) {
  for (const Token *token = span.begin; token < span.end; token++)
    g_string_append_c(g_string_append_len(key, token->text, token->length), ' ');
  g_string_append_c(key, ',');
}

// A parameter but for its name and default value.
static Span parameter_type(Span parameter) {
  const Token *value = span_find(parameter, "="), *end = value ? value : parameter.end;
  if (end - parameter.begin > 1 && end[-1].kind == TOKEN_NAME && !token_in(end - 2, ":: const") &&
      !type_size((Span){end - 1, end}))
    end--;
  return (Span){parameter.begin, end};
}

char *declaration_template_name(const Declaration *declaration) {
  Token scope = scope_of(declaration);
  const Token *name = declaration->name.begin;
  return g_strdup_printf("%.*s::%.*s<", (int)scope.length, scope.text, (int)name->length,
                         name->text);
}

char *declaration_signature(const Declaration *declaration) {
  const Token *open = declaration->name.end;
  Token scope = scope_of(declaration);
  GString *key = g_string_append(g_string_new_len(scope.text, scope.length), "::");
  append_tokens(key, declaration->name);
  Span parameters[MAX_PARAMETERS];
  unsigned count = token_arguments(open, parameters, MAX_PARAMETERS);
  if (token_is(open + 1, "void") && token_is(open + 2, ")")) count = 0;
  for (unsigned i = 0; i < MIN(count, MAX_PARAMETERS); i++)
    append_tokens(key, parameter_type(parameters[i]));
  if (token_is(token_skip(open), "const")) g_string_append(key, "const");
  return g_string_free(key, false);
}
