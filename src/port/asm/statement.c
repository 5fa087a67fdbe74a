#include "port/asm/statement.h"

#include "port/asm/macros.h"

static const char keywords[] = "asm __asm __asm__";
static const char qualifiers[] = "volatile __volatile __volatile__ inline __inline__";

enum { MAX_OPERAND_MACROS = 1024 };

typedef struct {
  PortUnit *unit;
  AsmMacros *macros;
  AsmStatement *statement;
  const Function *function; // That holds the statement, or NULL.
  unsigned operand_macros;
  bool is_ptx;     // Something in it can only be PTX.
  bool is_foreign; // Something in it cannot be.
} Reader;

static void free_text(void *data) {
  AsmText *text = data;
  asm_links_clear(&text->links);
  asm_code_free(text->code);
  if (text->module) ptx_module_free(text->module);
  g_free(text->key);
  g_free(text);
}

static void clear_operand(void *operand) { g_free(((AsmOperand *)operand)->expression); }

static void free_arm(void *data) {
  AsmArm *arm = data;
  g_array_unref(arm->operands);
  g_ptr_array_unref(arm->texts);
  g_free(arm->selector);
  g_free(arm);
}

static void free_statement(void *statement) {
  g_ptr_array_unref(((AsmStatement *)statement)->arms);
  g_free(statement);
}

const PtxFunction *asm_text_function(const AsmText *text) {
  return text->module->functions->pdata[0];
}

// Telling PTX from other assembly

static bool starts_like_ptx(const char *text) {
  text += strspn(text, "\" \t\r\n{");
  size_t length = strspn(text, G_CSET_a_2_z G_CSET_DIGITS);
  if (length == 0) return *text == '@' || g_str_has_prefix(text, ".reg");
  g_autofree char *word = g_strndup(text, length);
  return (text[length] == '.' || text[length] == ';') && asm_is_opcode(word);
}

static bool is_device_only(const Reader *reader) {
  const Function *function = reader->function;
  return function && (function->kernel || (function->device && !function->host));
}

static bool is_upper_case(const Token *token) {
  return token->length > 1 && strspn(token->text, G_CSET_A_2_Z G_CSET_DIGITS "_") == token->length;
}

// In a CUDA file, a macro may stand for __device__ or be expanded in device code.
static bool may_be_device(const Reader *reader) {
  const Function *function = reader->function;
  if (function && (function->kernel || function->device)) return true;
  if (source_kind(reader->unit->source->path) != SOURCE_CUDA) return false;
  for (const Token *token = function ? function->first : NULL; token && token < function->name;
       token++)
    if (is_upper_case(token)) return true;
  return reader->statement->keyword->in_directive;
}

static bool is_ptx_instruction(const Reader *reader, const PtxStatement *instruction) {
  const char *name = instruction->name;
  if (instruction->modifier_count == 0)
    return strcmp(name, "exit") == 0 || strcmp(name, "brkpt") == 0 ||
           (strcmp(name, "trap") == 0 && instruction->operand_count == 0 && may_be_device(reader));
  return is_device_only(reader) || asm_form(instruction) || asm_refused_instruction(instruction) ||
         (asm_is_opcode(name) && ptx_instruction_type(instruction, 0));
}

static bool is_ptx_code(const Reader *reader, const PtxFunction *code, const AsmArm *arm) {
  if (code->statement_count == 0) return arm->operands->len > 0 && may_be_device(reader);
  bool has_instruction = false, has_scope = false;
  for (unsigned i = 0; i < code->statement_count; i++) {
    const PtxStatement *statement = &code->statements[i];
    if (statement->kind == PTX_DECLARATION || statement->guard ||
        (statement->kind == PTX_INSTRUCTION && is_ptx_instruction(reader, statement)))
      return true;
    has_instruction |= statement->kind == PTX_INSTRUCTION;
    has_scope |= statement->kind == PTX_OPEN || statement->kind == PTX_CLOSE;
  }
  return has_scope && !has_instruction;
}

// Operands

// Prefers the text as the other passes have edited it.
static char *spell(const Reader *reader, AsmWords words) {
  const Token *first = words.begin->origin, *last = words.end[-1].origin;
  const AsmStatement *statement = reader->statement;
  bool is_original = (uintptr_t)first > (uintptr_t)statement->keyword &&
                     (uintptr_t)last < (uintptr_t)statement->close &&
                     last - first == words.end - 1 - words.begin;
  if (is_original && first->line == last->line)
    return edits_text(reader->unit->edits, (Span){first, last + 1});
  if (words.end - words.begin == 1) return asm_words_text(words);
  GString *text = g_string_new(NULL);
  for (const AsmWord *word = words.begin; word < words.end; word++) {
    g_autofree char *piece = spell(reader, (AsmWords){word, word + 1});
    g_string_append_printf(text, "%s%s", word->is_spaced && text->len ? " " : "", piece);
  }
  return g_string_free(text, false);
}

static void describe_expression(const Reader *reader, AsmWords words, AsmOperand *operand) {
  const Macro *macro = source_macro_at(reader->unit->source, reader->statement->keyword);
  operand->expression = spell(reader, words);
  for (const AsmWord *word = words.begin; word < words.end; word++) {
    const Token *token = &word->token;
    bool is_parameter = macro && macro->parameters && macro_parameter_index(macro, token) >= 0;
    bool is_call = word > words.begin && token_is(token, "(") &&
                   (word[-1].token.kind == TOKEN_NAME || token_in(&word[-1].token, "> )"));
    bool assigns = token_in(token, "= += -= *= /= %= &= |= ^= <<= >>=");
    operand->has_effects |= is_parameter || is_call || assigns || token_in(token, "++ --");
    operand->is_loose |=
        (is_parameter && words.end - words.begin == 1) || assigns || token_is(token, "?");
  }
}

static bool read_operands(Reader *reader, AsmWords list, bool is_output, GArray *operands);

// Reads "constraint"(expression), or a macro that stands for some of those.
static bool read_operand(Reader *reader, AsmWords words, bool is_output, GArray *operands) {
  g_autoptr(GArray) replacement = asm_words_new();
  if (words.begin->token.kind == TOKEN_NAME && reader->operand_macros++ < MAX_OPERAND_MACROS &&
      asm_macros_replace(reader->macros, words, replacement))
    return read_operands(reader, asm_words_of(replacement), is_output, operands);
  const AsmWord *open = words.begin;
  while (asm_word_skip(open, words.end) < words.end) open = asm_word_skip(open, words.end);
  if (open == words.begin || words.end - open < 3 || !token_is(&open->token, "(")) return false;
  // A constraint that a macro supplies is taken for a register, which also serves for a constant.
  g_autofree char *constraint = asm_words_value((AsmWords){words.begin, open});
  const char *letters = constraint ? constraint + strspn(constraint, "=+&") : "r";
  reader->is_foreign |= strlen(letters) != 1 || !strchr("hrlqfdnC", *letters);
  AsmOperand operand = {.constraint = *letters, .is_output = is_output};
  describe_expression(reader, (AsmWords){open + 1, words.end - 1}, &operand);
  g_array_append_val(operands, operand);
  return true;
}

// The first word that is one of `separators`, outside brackets.
static const AsmWord *find_separator(AsmWords words, const char *separators) {
  while (words.begin < words.end && !token_in(&words.begin->token, separators))
    words.begin = asm_word_skip(words.begin, words.end);
  return words.begin;
}

// nvcc does not need the comma between two operands.
static const AsmWord *operand_end(AsmWords list) {
  if (list.begin->token.kind == TOKEN_STRING && list.end - list.begin > 1 &&
      token_is(&list.begin[1].token, "("))
    return asm_word_skip(list.begin + 1, list.end);
  return find_separator(list, ",");
}

static bool read_operands(Reader *reader, AsmWords list, bool is_output, GArray *operands) {
  while (list.begin < list.end) {
    const AsmWord *end = operand_end(list);
    if (end == list.begin ||
        !read_operand(reader, (AsmWords){list.begin, end}, is_output, operands))
      return false;
    list.begin = end + (end < list.end && token_is(&end->token, ","));
  }
  return true;
}

// Reads the outputs, inputs and clobbers that follow the text.
static bool read_sections(Reader *reader, AsmWords words, GArray *operands) {
  for (unsigned section = 0; words.begin < words.end;) {
    section += words.begin++->token.length;
    AsmWords list = {words.begin, find_separator(words, ": ::")};
    if (section <= 2 && !read_operands(reader, list, section == 1, operands)) return false;
    for (const AsmWord *word = list.begin; section > 2 && word < list.end; word++)
      reader->is_foreign |=
          word->token.kind == TOKEN_STRING && !token_is(&word->token, "\"memory\"");
    words.begin = list.end;
  }
  return true;
}

// Text

static AsmText *add_text(AsmArm *arm, const char *key) {
  AsmText *text = g_new0(AsmText, 1);
  text->key = g_strdup(key);
  g_ptr_array_add(arm->texts, text);
  return text;
}

static void refuse(AsmArm *arm, const char *advice, const char *problem) {
  add_text(arm, NULL)->code = asm_refuse(advice, "%s", problem);
}

static void parse_text(Reader *reader, AsmArm *arm, const char *key, const char *ptx) {
  g_autoptr(GError) error = NULL;
  AsmText *text = add_text(arm, key);
  text->module = ptx_parse_fragment(ptx, &error);
  if (text->module) {
    text->links = asm_links(asm_text_function(text));
    reader->is_ptx |= is_ptx_code(reader, asm_text_function(text), arm) || strstr(ptx, ".pragma");
  } else {
    text->code = asm_refuse(ASM_REWRITE_ADVICE, "the PTX cannot be read: %s", error->message);
    reader->is_ptx |= starts_like_ptx(ptx) && (may_be_device(reader) || strchr(ptx, ';'));
  }
}

static void read_text(Reader *reader, AsmArm *arm, AsmWords words) {
  AsmWords supplied = words;
  while (supplied.begin < words.end && supplied.begin->token.kind == TOKEN_STRING) supplied.begin++;
  while (supplied.begin < supplied.end && supplied.end[-1].token.kind == TOKEN_STRING)
    supplied.end--;
  g_autofree char *before = asm_words_value((AsmWords){words.begin, supplied.begin});
  g_autofree char *after = asm_words_value((AsmWords){supplied.end, words.end});
  if (!before || !after) return;
  if (supplied.begin == supplied.end) {
    parse_text(reader, arm, NULL, before);
    return;
  }
  bool is_complete;
  g_autoptr(GPtrArray) keys =
      asm_macros_values(reader->macros, supplied, reader->statement->keyword, &is_complete);
  arm->selector = asm_words_text(supplied);
  for (unsigned i = 0; i < keys->len; i++) {
    g_autofree char *ptx = g_strconcat(before, keys->pdata[i], after, NULL);
    parse_text(reader, arm, keys->pdata[i], ptx);
  }
  if (!is_complete)
    refuse(arm, "port the files that define those macros with this one, or spell the text out",
           "the text of this asm statement comes from macros whose values cannot be found");
  if (!is_complete || keys->len == 0)
    reader->is_ptx |= is_device_only(reader) || starts_like_ptx(before) ||
                      (may_be_device(reader) && strchr(after, ';'));
}

static AsmArm *add_arm(Reader *reader, const Token *directive) {
  AsmArm *arm = g_new0(AsmArm, 1);
  arm->directive = directive;
  arm->is_live = true;
  arm->operands = g_array_new(false, false, sizeof(AsmOperand));
  g_array_set_clear_func(arm->operands, clear_operand);
  arm->texts = g_ptr_array_new_with_free_func(free_text);
  g_ptr_array_add(reader->statement->arms, arm);
  return arm;
}

// Reads what is inside the parentheses, leaving out all of `conditional` but `kept`.
static AsmArm *read_arm(Reader *reader, const Token *directive, Span conditional, Span kept) {
  AsmArm *arm = add_arm(reader, directive);
  g_autoptr(GArray) array = asm_words_new();
  const Token *close = reader->statement->close;
  for (const Token *token = token_match(close) + 1; token < close; token++)
    if (token < conditional.begin || token >= conditional.end ||
        (token >= kept.begin && token < kept.end))
      asm_words_add(array, token);
  AsmWords words = asm_words_of(array);
  const AsmWord *colon = find_separator(words, ": ::");
  bool is_readable = read_sections(reader, (AsmWords){colon, words.end}, arm->operands);
  if (reader->is_foreign) return arm;
  read_text(reader, arm, (AsmWords){words.begin, colon});
  if (!is_readable) {
    g_ptr_array_set_size(arm->texts, 0);
    refuse(arm, "spell the operands out", "the operands of this asm statement cannot be read");
  }
  return arm;
}

// The next directive within the statement, or its closing parenthesis.
static const Token *next_directive(const AsmStatement *statement, const Token *token) {
  while (token < statement->close && (statement->keyword->in_directive || !token->in_directive))
    token++;
  return token;
}

// The directives within the statement if they are one whole conditional, and otherwise no tokens.
static Span find_conditional(const AsmStatement *statement, const Token *first) {
  const char *expected = "if ifdef ifndef";
  for (const Token *hash = first; hash < statement->close && token_in(hash + 1, expected);) {
    const Token *end = token_directive_span(hash).end, *next = next_directive(statement, end);
    if (token_is(hash + 1, "endif") && next == statement->close) return (Span){first, end};
    expected = token_is(hash + 1, "endif") ? "" : "elif else endif";
    hash = next;
  }
  return (Span){first, first};
}

static void read_arms(Reader *reader) {
  AsmStatement *statement = reader->statement;
  const Token *hash = next_directive(statement, statement->keyword);
  Span conditional = find_conditional(statement, hash), none = {hash, hash};
  if (hash < statement->close && conditional.end == hash) {
    refuse(add_arm(reader, NULL), "put whole asm statements in the arms of the conditionals",
           "more than one #if, or part of one, lies inside this asm statement");
    reader->is_ptx =
        is_device_only(reader) || starts_like_ptx(token_match(statement->close)[1].text);
    return;
  }
  while (hash < conditional.end && !token_is(hash + 1, "endif")) {
    const Token *begin = token_directive_span(hash).end, *end = next_directive(statement, begin);
    bool is_last = token_is(hash + 1, "else");
    read_arm(reader, is_last ? NULL : hash, conditional, (Span){begin, end})->is_live =
        begin == end || statement->is_ported || port_is_live(reader->unit, begin);
    if (is_last) return;
    hash = end;
  }
  read_arm(reader, NULL, conditional, none);
}

// Finding statements

// If `token` starts `asm volatile`, returns the token after that.
static const Token *skip_keyword(const Token *token) {
  if (!token_in(token, keywords)) return NULL;
  do token = token_next(token);
  while (token_in(token, qualifiers));
  return token;
}

// Whether a macro is only another name for asm, with or without its parentheses.
static bool is_alias(const Macro *macro) {
  const Token *open = macro->body.begin < macro->body.end ? skip_keyword(macro->body.begin) : NULL;
  if (!open || !macro->parameters) return open && open->kind == TOKEN_END;
  return token_match(open) == open + 2 && macro_parameter_index(macro, open + 1) == 0 &&
         (open + 3 == macro->body.end || (open + 4 == macro->body.end && token_is(open + 3, ";")));
}

// Whether a call is worth reading other files for.
static bool resembles_asm(const Token *open) {
  if (open[1].kind == TOKEN_STRING && starts_like_ptx(open[1].text)) return true;
  for (const Token *token = open + 1; token < token_match(open); token = token_skip(token))
    if (token[1].kind == TOKEN_STRING && token_is(token + 2, "(") && token_in(token, ": ::"))
      return true;
  return false;
}

// Fills in the statement's tokens if `open` is the parenthesis of one.
static bool find_keyword(Reader *reader, const Token *open, AsmStatement *statement) {
  const Token *keyword = open - 1;
  while (keyword->kind == TOKEN_NAME && token_in(keyword, qualifiers)) keyword--;
  if (keyword->kind != TOKEN_NAME || token_directive(keyword) != token_directive(open) ||
      token_directive(keyword) == keyword - 2)
    return false;
  *statement = (AsmStatement){.keyword = keyword, .close = token_match(open)};
  if (token_in(keyword, keywords)) {
    const Macro *around = source_macro_at(reader->unit->source, keyword);
    return !around || !is_alias(around);
  }
  const GPtrArray *definitions =
      resembles_asm(open) ? asm_macros_find(reader->macros, keyword) : NULL;
  for (unsigned i = 0; definitions && i < definitions->len; i++) {
    const Macro *macro = definitions->pdata[i];
    if (!is_alias(macro)) continue;
    statement->has_semicolon = token_is(macro->body.end - 1, ";");
    return true;
  }
  return false;
}

// The HIP branch that stands just before the statement, or no tokens.
static Span hip_branch(const Source *source, const Token *keyword) {
  if (token_is(keyword - 2, "WAVEPORT_ON_NVIDIA") && keyword[-3].to_match < 0)
    return token_inside(token_match(keyword - 3));
  const Branch *branches = (const Branch *)source->branches->data,
               *own = branches + keyword->branch;
  const Token *first = own->previous ? branches[own->previous].directive : NULL;
  if (first && own->directive == keyword - 2 && token_is(first + 2, "WAVEPORT_HIP"))
    return (Span){first + 3, own->directive};
  return (Span){keyword, keyword};
}

static bool is_wanted(PortUnit *unit, AsmStatement *statement) {
  if (port_is_live(unit, statement->keyword)) return !port_is_amd_only(unit, statement->keyword);
  Span branch = hip_branch(unit->source, statement->keyword);
  bool is_ours = span_find(branch, "wp_ptx") || token_in(branch.begin, "__syncthreads return");
  statement->is_ported = is_ours && port_is_live(unit, branch.begin);
  return statement->is_ported;
}

// Whether a brace opens a block of statements, and not a lambda's body.
static bool is_block(const Token *brace) {
  const Token *before = token_previous(brace);
  if (!token_is(before, ")") || !token_match(before)) return token_in(before, "; { } : else do");
  const Token *head = token_previous(token_match(before));
  return head->kind == TOKEN_NAME && !token_in(head, "__device__ __host__");
}

static void find_scope(Reader *reader) {
  AsmStatement *statement = reader->statement;
  const Function *function = function_at(reader->unit->functions, statement->keyword);
  if (function && token_directive(function->body) == token_directive(statement->keyword))
    reader->function = function;
  const Token *body = reader->function ? reader->function->body : NULL;
  for (const Token *open = statement->keyword; (open = token_parent(open));) {
    if (!token_is(open, "{")) continue;
    statement->scope = open;
    if (open == body || !is_block(open)) break;
  }
  statement->is_in_kernel = body && statement->scope == body && reader->function->kernel;
}

GPtrArray *asm_statements_find(PortUnit *unit) {
  GPtrArray *statements = g_ptr_array_new_with_free_func(free_statement);
  g_autoptr(AsmMacros) macros = asm_macros_new(unit);
  for (const Token *open = unit->source->tokens.begin; open < unit->source->tokens.end; open++) {
    if (open->to_match <= 1 || *open->text != '(') continue;
    AsmStatement found;
    Reader reader = {.unit = unit, .macros = macros};
    if (!find_keyword(&reader, open, &found) || !is_wanted(unit, &found)) continue;
    found.arms = g_ptr_array_new_with_free_func(free_arm);
    reader.statement = g_memdup2(&found, sizeof found);
    find_scope(&reader);
    read_arms(&reader);
    if (reader.is_ptx && !reader.is_foreign)
      g_ptr_array_add(statements, reader.statement);
    else
      free_statement(reader.statement);
  }
  return statements;
}
