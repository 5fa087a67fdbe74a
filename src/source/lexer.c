// Cuts text into tokens and pairs brackets in the same pass. Each arm of a conditional starts from
// the brackets that were open at its #if, so `#if A / if (x) { / #else / if (y) { / #endif` opens
// one block and not two.
#include "source/lexer.h"

typedef struct {
  uint32_t token; // The innermost open bracket, or 0.
  uint32_t depth;
} Nesting;

typedef struct {
  unsigned branch;
  Nesting before, after; // At the #if, and at the end of the arm that counts.
  bool settled;
} Conditional;

typedef struct {
  uint32_t directive, end;
} BranchTokens;

typedef struct {
  Source *source;
  const char *at;
  uint32_t line;
  Token *tokens;
  uint32_t count, capacity;
  uint32_t directive; // The # of the directive being read, or 0.
  Nesting open, open_in_code;
  GArray *conditionals;  // Conditional
  GArray *branch_tokens; // BranchTokens, until the token array has stopped moving.
  unsigned branch;
} Lexer;

static inline bool is_name_byte(char c) {
  static const bool table[256] = {['0' ... '9'] = true, ['A' ... 'Z'] = true,
                                  ['a' ... 'z'] = true, ['_'] = true,
                                  ['$'] = true,         [0x80 ... 0xff] = true};
  return table[(unsigned char)c];
}

static int newline_length(const char *p) { return *p == '\r' ? 1 + (p[1] == '\n') : *p == '\n'; }

// Compilers allow blanks between the backslash and the end of the line.
static int splice_length(const char *p) {
  if (*p != '\\') return 0;
  int blanks = 1 + strspn(p + 1, " \t");
  return newline_length(p + blanks) ? blanks + newline_length(p + blanks) : 0;
}

static void advance_to(Lexer *lexer, const char *end) {
  for (const char *p = lexer->at; p < end; p++)
    lexer->line += *p == '\n' || (*p == '\r' && p[1] != '\n');
  lexer->at = end;
}

static const char *line_comment_end(const char *p) {
  for (;;) {
    p += strcspn(p, "\\\r\n");
    if (*p != '\\') return p;
    p += MAX(splice_length(p), 1);
  }
}

// Skips to the next token, and returns whether a line ended on the way.
static bool skip_trivia(Lexer *lexer) {
  for (bool line_ended = false;;) {
    const char *p = lexer->at;
    while (*p == ' ' || *p == '\t' || *p == '\f' || *p == '\v') p++;
    lexer->at = p;
    if (*p > '\r' && *p != '/' && *p != '\\') return line_ended;
    if (newline_length(p)) {
      lexer->at += newline_length(p);
      lexer->line++;
      line_ended = true;
    } else if (splice_length(p)) {
      advance_to(lexer, p + splice_length(p));
    } else if (*p == '/' && p[1] == '/') {
      advance_to(lexer, line_comment_end(p));
    } else if (*p == '/' && p[1] == '*') {
      const char *close = strstr(p + 2, "*/");
      advance_to(lexer, close ? close + 2 : p + strlen(p));
    } else {
      return line_ended;
    }
  }
}

// An unterminated literal, such as an apostrophe in #if 0 prose, ends with its line.
static const char *quoted_end(const char *p, char close) {
  for (p++; *p && *p != close && !newline_length(p); p++)
    if (*p == '\\' && p[1]) p += MAX(splice_length(p) - 1, 1);
  return p + (*p == close);
}

static const char *raw_string_end(const char *quote) {
  enum { MAX_DELIMITER = 16 };
  const char *open = memchr(quote, '(', strnlen(quote, MAX_DELIMITER + 2));
  if (!open) return quoted_end(quote, '"');
  g_autofree char *close = g_strdup_printf(")%.*s\"", (int)(open - quote - 1), quote + 1);
  const char *found = strstr(open, close);
  return found ? found + strlen(close) : open + strlen(open);
}

static const char *number_end(const char *p) {
  for (p++;; p++) {
    while (is_name_byte(*p)) p++;
    bool sign = (*p == '+' || *p == '-') && strchr("eEpP", p[-1]);
    if (*p != '.' && !sign && !(*p == '\'' && g_ascii_isalnum(p[1]))) return p;
  }
}

// The end of three `angle` characters with any spacing, or NULL when there are more or fewer.
static const char *chevron_end(const char *p, char angle) {
  const char *end = NULL;
  for (int i = 0; i < 3; i++) {
    if (*p != angle) return NULL;
    end = p + 1;
    p = end + strspn(end, " \t\r\n");
  }
  return *p == angle ? NULL : end;
}

static int punctuator_length(const char *p) {
  switch (*p) {
  case '<':
  case '>': return p[1] == *p ? 2 + (p[2] == '=') : 1 + (p[1] == '=');
  case '-': return 1 + (p[1] == '-' || p[1] == '=' || p[1] == '>');
  case '+':
  case '&':
  case '|': return 1 + (p[1] == *p || p[1] == '=');
  case ':':
  case '#': return 1 + (p[1] == *p);
  case '*':
  case '/':
  case '%':
  case '^':
  case '!':
  case '=': return 1 + (p[1] == '=');
  case '.': return p[1] == '.' && p[2] == '.' ? 3 : 1;
  default: return 1;
  }
}

static bool expects_header(const Lexer *lexer) {
  const Token *last = lexer->tokens + lexer->count - 1;
  if (!lexer->directive) return false;
  if (lexer->count == lexer->directive + 2) return token_in(last, "include include_next import");
  return token_is(last, "(") && token_is(last - 1, "__has_include");
}

static TokenKind scan(const Lexer *lexer, const char **end) {
  const char *p = lexer->at;
  if (*p == ',' || *p == '(' || *p == ')' || *p == ';') return *end = p + 1, TOKEN_PUNCTUATOR;
  if (g_ascii_isdigit(*p) || (*p == '.' && g_ascii_isdigit(p[1])))
    return *end = number_end(p), TOKEN_NUMBER;
  if (is_name_byte(*p)) {
    while (is_name_byte(*p)) p++;
    Token prefix = {.text = lexer->at, .length = p - lexer->at};
    if (*p == '"' && token_in(&prefix, "R LR uR UR u8R"))
      return *end = raw_string_end(p), TOKEN_STRING;
    if ((*p != '"' && *p != '\'') || !token_in(&prefix, "L u U u8")) return *end = p, TOKEN_NAME;
  }
  if ((*p == '"' || *p == '<') && expects_header(lexer))
    return *end = quoted_end(p, *p == '<' ? '>' : '"'), TOKEN_HEADER;
  if (*p == '"' || *p == '\'')
    return *end = quoted_end(p, *p), *p == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
  if (*p == '<' && (*end = chevron_end(p, '<')) &&
      !token_in(lexer->tokens + lexer->count - 1, "operator << <"))
    return TOKEN_LAUNCH_OPEN;
  if (*p == '>' && lexer->tokens[lexer->open.token].kind == TOKEN_LAUNCH_OPEN) {
    if ((*end = chevron_end(p, '>'))) return TOKEN_LAUNCH_CLOSE;
    if (g_str_has_prefix(p, ">>>>")) return *end = p + 1, TOKEN_PUNCTUATOR;
  }
  return *end = p + punctuator_length(p), TOKEN_PUNCTUATOR;
}

static inline Token *append(Lexer *lexer) {
  if (lexer->count == lexer->capacity) {
    // Room that is never touched costs nothing, and growing would copy.
    size_t size = lexer->source->size, guess = MAX(MIN(size / 2, 1 << 20), size / 6);
    lexer->capacity = lexer->capacity * 2 + guess + 2 * TOKEN_PADDING;
    lexer->tokens = g_renew(Token, lexer->tokens, lexer->capacity);
  }
  Token *token = &lexer->tokens[lexer->count++];
  *token = (Token){.text = lexer->at, .line = lexer->line};
  return token;
}

static Nesting outer(const Lexer *lexer, Nesting nesting) {
  int32_t to_parent = lexer->tokens[nesting.token].to_parent;
  return (Nesting){to_parent ? nesting.token + to_parent : 0, nesting.depth - 1};
}

static void close_bracket(Lexer *lexer, Token *close, char opener) {
  // Only a brace gives up on the brackets inside it, so one stray bracket harms one block.
  Nesting nesting = lexer->open;
  while (opener == '{' && nesting.token && *lexer->tokens[nesting.token].text != '{')
    nesting = outer(lexer, nesting);
  Token *open = &lexer->tokens[nesting.token];
  if (!nesting.token || *open->text != opener) return;
  open->to_match = close - open;
  close->to_match = open - close;
  lexer->open = outer(lexer, nesting);
}

static void add_token(Lexer *lexer) {
  const char *end;
  TokenKind kind = scan(lexer, &end);
  uint32_t index = lexer->count;
  Token *token = append(lexer);
  token->length = end - lexer->at;
  token->kind = kind;
  token->branch = lexer->branch;
  token->in_directive = lexer->directive;
  token->to_directive = lexer->directive ? (int32_t)(lexer->directive - index) : 0;
  if (kind == TOKEN_NAME || kind == TOKEN_PUNCTUATOR || kind == TOKEN_NUMBER)
    lexer->at = end;
  else
    advance_to(lexer, end);

  char c = kind == TOKEN_PUNCTUATOR ? *token->text : 0;
  if (c == ')' || c == ']' || c == '}' || kind == TOKEN_LAUNCH_CLOSE)
    close_bracket(lexer, token, c == ')' ? '(' : c == ']' ? '[' : c == '}' ? '{' : '<');
  token->to_parent = lexer->open.token ? (int32_t)(lexer->open.token - index) : 0;
  if (c == '(' || c == '[' || c == '{' || kind == TOKEN_LAUNCH_OPEN)
    lexer->open = (Nesting){index, lexer->open.depth + 1};
}

static void start_branch(Lexer *lexer, Conditional *conditional) {
  GArray *branches = lexer->source->branches;
  Branch branch = {.parent = lexer->branch, .previous = conditional->branch};
  if (branch.previous) g_array_index(branches, Branch, branch.previous).next = branches->len;
  lexer->branch = conditional->branch = branches->len;
  g_array_append_val(branches, branch);
  g_array_append_val(lexer->branch_tokens, ((BranchTokens){lexer->directive, 0}));
}

static void end_branch(Lexer *lexer, Conditional *conditional) {
  BranchTokens *ended = &g_array_index(lexer->branch_tokens, BranchTokens, conditional->branch);
  ended->end = lexer->directive;
  if (!conditional->settled && !token_is(&lexer->tokens[ended->directive + 2], "0")) {
    conditional->after = lexer->open;
    conditional->settled = true;
  }
  lexer->branch = g_array_index(lexer->source->branches, Branch, conditional->branch).parent;
  for (uint32_t i = lexer->directive; i < lexer->count; i++)
    lexer->tokens[i].branch = lexer->branch;
}

static void end_directive(Lexer *lexer) {
  GArray *stack = lexer->conditionals;
  Conditional *top = stack->len ? &g_array_index(stack, Conditional, stack->len - 1) : NULL;
  const Token *word = lexer->tokens + MIN(lexer->directive + 1, lexer->count - 1);
  lexer->open = lexer->open_in_code;
  if (token_in(word, "if ifdef ifndef") && word + 1 < lexer->tokens + lexer->count) {
    Conditional conditional = {.before = lexer->open, .after = lexer->open};
    start_branch(lexer, &conditional);
    g_array_append_val(stack, conditional);
  } else if (top && token_in(word, "else elif elifdef elifndef")) {
    end_branch(lexer, top);
    lexer->open = top->before;
    start_branch(lexer, top);
  } else if (top && token_is(word, "endif")) {
    end_branch(lexer, top);
    lexer->open = top->after;
    g_array_set_size(stack, stack->len - 1);
  }
  lexer->directive = 0;
}

static void finish(Lexer *lexer) {
  Source *source = lexer->source;
  for (int i = 0; i < TOKEN_PADDING; i++) append(lexer);
  source->tokens =
      (Span){lexer->tokens + TOKEN_PADDING, lexer->tokens + lexer->count - TOKEN_PADDING};
  for (unsigned i = 0; i < source->branches->len; i++) {
    BranchTokens indices = g_array_index(lexer->branch_tokens, BranchTokens, i);
    Branch *branch = &g_array_index(source->branches, Branch, i);
    branch->directive = i ? lexer->tokens + indices.directive : NULL;
    branch->end = indices.end ? lexer->tokens + indices.end : source->tokens.end;
  }
}

bool lexer_run(Source *source, GError **error) {
  g_autoptr(GArray) conditionals = g_array_new(false, true, sizeof(Conditional));
  g_autoptr(GArray) branch_tokens = g_array_new(false, true, sizeof(BranchTokens));
  Lexer lexer = {.source = source,
                 .at = source->text,
                 .line = 1,
                 .conditionals = conditionals,
                 .branch_tokens = branch_tokens};
  g_array_set_size(source->branches, 1);
  g_array_set_size(branch_tokens, 1);
  if (g_str_has_prefix(lexer.at, "\xEF\xBB\xBF")) lexer.at += 3;
  for (int i = 0; i < TOKEN_PADDING; i++) append(&lexer);

  bool too_deep = false;
  while (!too_deep) {
    bool line_start = skip_trivia(&lexer) || lexer.count == TOKEN_PADDING;
    if (lexer.directive && (line_start || !*lexer.at)) end_directive(&lexer);
    if (!*lexer.at) break;
    if (line_start && *lexer.at == '#') {
      lexer.directive = lexer.count;
      lexer.open_in_code = lexer.open;
      lexer.open = (Nesting){0};
    }
    add_token(&lexer);
    too_deep = MAX(lexer.open.depth, conditionals->len) > SOURCE_MAX_NESTING;
  }
  finish(&lexer);
  return !too_deep || fail(error, "%s:%u: brackets or #if are nested more than %d deep",
                           source->path, lexer.line, SOURCE_MAX_NESTING);
}
