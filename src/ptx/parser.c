// Parses declarations, statements, functions and modules. Variables resolve as they are met, since
// PTX declares them before use. Labels resolve once a body is complete.
#include "ptx/parser.h"

#include <string.h>

static bool at_directive(const PtxParser *parser, const char *name) {
  return parser->token.kind == PTX_TOKEN_DIRECTIVE && strcmp(parser->token.text, name) == 0;
}

static bool accept_directive(PtxParser *parser, const char *name) {
  if (!at_directive(parser, name)) return false;
  ptx_advance(parser);
  return true;
}

static unsigned parse_count(PtxParser *parser) {
  uint64_t value = g_ascii_strtoull(ptx_take(parser, PTX_TOKEN_NUMBER, "a number"), NULL, 0);
  return MIN(value, UINT32_MAX);
}

static void skip_past(PtxParser *parser, const char *punctuator) {
  while (parser->token.kind != PTX_TOKEN_END && !ptx_at(parser, punctuator)) ptx_advance(parser);
  ptx_expect(parser, punctuator);
}

static void skip_line(PtxParser *parser) {
  size_t end = parser->previous_end + strcspn(parser->source + parser->previous_end, "\n");
  while (parser->token.kind != PTX_TOKEN_END && parser->token.begin < end) ptx_advance(parser);
}

static void open_scope(PtxParser *parser) {
  if (parser->scope_count == G_N_ELEMENTS(parser->scopes))
    ptx_fail(parser, PTX_ERROR_LIMIT, "scopes nest more than %d deep", PTX_MAX_NESTING);
  else
    parser->scopes[parser->scope_count++] =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void close_scope(PtxParser *parser) {
  g_hash_table_unref(parser->scopes[--parser->scope_count]);
}

static void add_statement(PtxParser *parser, PtxStatement statement) {
  statement.location = parser->location;
  statement.end = parser->previous_end;
  g_array_append_val(parser->statements, statement);
}

// Declarations

static PtxVariable parse_attributes(PtxParser *parser) {
  PtxVariable variable = {.vector = 1};
  while (parser->token.kind == PTX_TOKEN_DIRECTIVE) {
    const char *word = ptx_take(parser, PTX_TOKEN_DIRECTIVE, "an attribute");
    if (strcmp(word, "align") == 0) {
      unsigned alignment = parse_count(parser);
      // After the type, it is the alignment of what a .ptr parameter points to.
      if (!variable.type) variable.alignment = alignment;
    } else if (strcmp(word, "attribute") == 0) {
      skip_past(parser, ")");
    } else if (word[0] == 'v' && g_ascii_isdigit(word[1])) {
      variable.vector = word[1] - '0';
    } else if (ptx_type(word)) {
      variable.type = ptx_type(word);
    } else if (variable.space == PTX_SPACE_GENERIC) {
      variable.space = ptx_space(word);
    }
  }
  if (!variable.type) ptx_fail_expecting(parser, "a type");
  variable.size = variable.type ? variable.vector * ((variable.type->bits + 7) / 8) : 0;
  if (!variable.alignment) variable.alignment = variable.size;
  return variable;
}

static void skip_initializer(PtxParser *parser) {
  for (size_t depth = 0; parser->token.kind != PTX_TOKEN_END; ptx_advance(parser)) {
    if (ptx_at(parser, ";") || (depth == 0 && ptx_at(parser, ","))) return;
    depth += ptx_at(parser, "{") - ptx_at(parser, "}");
  }
}

static PtxVariable *parse_declarator(PtxParser *parser, PtxVariable variable) {
  variable.name = ptx_take(parser, PTX_TOKEN_NAME, "a name");
  if (ptx_accept(parser, "<")) {
    variable.range = parse_count(parser);
    ptx_expect(parser, ">");
  }
  while (ptx_accept(parser, "[")) {
    variable.size *= ptx_at(parser, "]") ? 0 : (uint64_t)ptx_parse_operand(parser).value;
    ptx_expect(parser, "]");
  }
  if (ptx_accept(parser, "=")) skip_initializer(parser);
  if (variable.space == PTX_SPACE_REG && parser->function) {
    variable.slot = parser->function->register_count;
    if (MAX(variable.range, 1) > PTX_MAX_REGISTERS - variable.slot)
      ptx_fail(parser, PTX_ERROR_LIMIT, "more than %d registers are declared", PTX_MAX_REGISTERS);
    parser->function->register_count += MAX(variable.range, 1);
  }
  PtxVariable *kept = ptx_keep(parser, &variable, sizeof variable);
  g_hash_table_insert(parser->scopes[parser->scope_count - 1],
                      g_strconcat(variable.name, variable.range ? "<" : "", NULL), kept);
  return kept;
}

static void end_statement(PtxParser *parser) {
  if (!parser->is_fragment || parser->token.kind != PTX_TOKEN_END) ptx_expect(parser, ";");
}

static void parse_declaration(PtxParser *parser, bool external) {
  size_t begin = parser->token.begin;
  PtxVariable attributes = parse_attributes(parser);
  attributes.external = external;
  do {
    PtxVariable *variable = parse_declarator(parser, attributes);
    if (parser->function)
      add_statement(parser, (PtxStatement){PTX_DECLARATION, .variable = variable, .begin = begin});
    else
      g_ptr_array_add(parser->module->variables, variable);
  } while (ptx_accept(parser, ","));
  end_statement(parser);
}

// Statements

static PtxLocation parse_place(PtxParser *parser) {
  PtxLocation place = {.file = parse_count(parser)};
  place.line = parse_count(parser);
  place.column = parse_count(parser);
  return place;
}

static guint hash_place(const void *key) {
  const PtxLocation *place = key;
  return (place->file * 8191 + place->line) * 127 + place->column;
}

static gboolean equal_places(const void *first, const void *second) {
  const PtxLocation *a = first, *b = second;
  return a->file == b->file && a->line == b->line && a->column == b->column;
}

static void parse_location(PtxParser *parser) {
  PtxLocation location = parse_place(parser);
  while (ptx_accept(parser, ",")) {
    if (strcmp(ptx_take(parser, PTX_TOKEN_NAME, "an attribute"), "inlined_at") != 0) {
      ptx_parse_operand(parser);
      continue;
    }
    PtxLocation call = parse_place(parser);
    location.inlined_at = g_hash_table_lookup(parser->locations, &call);
    if (!location.inlined_at) location.inlined_at = ptx_keep(parser, &call, sizeof call);
  }
  PtxLocation *kept = ptx_keep(parser, &location, sizeof location);
  g_hash_table_add(parser->locations, kept);
  parser->location = kept;
}

static void parse_body_directive(PtxParser *parser) {
  bool external = accept_directive(parser, "extern");
  if (accept_directive(parser, "loc"))
    parse_location(parser);
  else if (at_directive(parser, "pragma") || at_directive(parser, "callprototype") ||
           at_directive(parser, "calltargets") || at_directive(parser, "branchtargets"))
    skip_past(parser, ";");
  else if (ptx_space(parser->token.text) != PTX_SPACE_GENERIC)
    parse_declaration(parser, external);
  else
    ptx_fail_expecting(parser, "an instruction or a declaration");
}

static void parse_instruction_or_label(PtxParser *parser) {
  PtxStatement statement = {PTX_INSTRUCTION, .begin = parser->token.begin};
  if (ptx_accept(parser, "@")) {
    PtxOperand guard = ptx_parse_operand(parser);
    statement.guard = ptx_keep(parser, &guard, sizeof guard);
  }
  statement.name = ptx_take(parser, PTX_TOKEN_NAME, "an instruction");
  if (!statement.guard && ptx_accept(parser, ":")) {
    statement.kind = PTX_LABEL;
    add_statement(parser, statement);
    return;
  }
  g_autoptr(GPtrArray) modifiers = g_ptr_array_new();
  while (parser->token.kind == PTX_TOKEN_DIRECTIVE)
    g_ptr_array_add(modifiers, (char *)ptx_take(parser, PTX_TOKEN_DIRECTIVE, "a modifier"));
  statement.modifiers = ptx_keep(parser, modifiers->pdata, modifiers->len * sizeof(char *));
  statement.modifier_count = modifiers->len;
  if (!ptx_at(parser, ";") && parser->token.kind != PTX_TOKEN_END)
    statement.operands =
        ptx_parse_operands(parser, strcmp(statement.name, "call") == 0, &statement.operand_count);
  end_statement(parser);
  add_statement(parser, statement);
}

// Parses up to the brace that closes a function, or to the end of a fragment.
static void parse_statements(PtxParser *parser) {
  unsigned outermost = parser->scope_count;
  while (parser->token.kind != PTX_TOKEN_END) {
    size_t begin = parser->token.begin;
    if (ptx_at(parser, "}") && parser->scope_count == outermost && !parser->is_fragment) return;
    if (ptx_accept(parser, "{")) {
      open_scope(parser);
      add_statement(parser, (PtxStatement){PTX_OPEN, .begin = begin});
    } else if (ptx_accept(parser, "}")) {
      if (parser->scope_count > outermost) close_scope(parser);
      add_statement(parser, (PtxStatement){PTX_CLOSE, .begin = begin});
    } else if (parser->token.kind == PTX_TOKEN_DIRECTIVE) {
      parse_body_directive(parser);
    } else if (!ptx_accept(parser, ";")) {
      parse_instruction_or_label(parser);
    }
  }
}

typedef struct LabelScope {
  const struct LabelScope *outer;
  GHashTable *labels; // interned name to PtxStatement
} LabelScope;

static void resolve_label(const PtxFunction *function, const LabelScope *scope,
                          PtxOperand *operand) {
  if (operand->kind != PTX_NAME || operand->variable) return;
  for (; scope && operand->label < 0; scope = scope->outer) {
    const PtxStatement *label = g_hash_table_lookup(scope->labels, operand->name);
    if (label) operand->label = (int)(label - function->statements);
  }
}

// Resolves the scope that starts at `first`, and returns where it closes.
static unsigned resolve_labels(PtxFunction *function, unsigned first, const LabelScope *outer) {
  g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL);
  LabelScope scope = {outer, labels};
  unsigned end = first;
  for (unsigned depth = 0; end < function->statement_count; end++) {
    PtxStatement *statement = &function->statements[end];
    if (statement->kind == PTX_CLOSE && depth == 0 && outer) break;
    depth += (statement->kind == PTX_OPEN) - (statement->kind == PTX_CLOSE && depth > 0);
    if (statement->kind == PTX_LABEL && depth == 0)
      g_hash_table_insert(labels, (char *)statement->name, statement);
  }
  for (unsigned i = first; i < end; i++) {
    PtxStatement *statement = &function->statements[i];
    for (unsigned k = 0; k < statement->operand_count; k++)
      resolve_label(function, &scope, &statement->operands[k]);
    if (statement->kind == PTX_OPEN) i = resolve_labels(function, i + 1, &scope);
  }
  return end;
}

// Functions and modules

static PtxFunction *begin_function(PtxParser *parser) {
  PtxFunction function = {"", .parameters = g_ptr_array_new(), .results = g_ptr_array_new()};
  parser->function = ptx_keep(parser, &function, sizeof function);
  parser->location = NULL;
  g_array_set_size(parser->statements, 0);
  return parser->function;
}

static void parse_body(PtxParser *parser) {
  PtxFunction *function = parser->function;
  g_ptr_array_add(parser->module->functions, function);
  parse_statements(parser);
  function->statement_count = parser->statements->len;
  function->statements =
      ptx_keep(parser, parser->statements->data, function->statement_count * sizeof(PtxStatement));
  if (!parser->error) resolve_labels(function, 0, NULL);
}

static void parse_parameters(PtxParser *parser, GPtrArray *parameters) {
  if (!ptx_accept(parser, "(") || ptx_accept(parser, ")")) return;
  do g_ptr_array_add(parameters, parse_declarator(parser, parse_attributes(parser)));
  while (ptx_accept(parser, ","));
  ptx_expect(parser, ")");
}

static void parse_tuning_directive(PtxParser *parser, PtxFunction *function) {
  const char *name = ptx_take(parser, PTX_TOKEN_DIRECTIVE, "a directive");
  unsigned values[3] = {1, 1, 1};
  for (size_t i = 0; i < 3 && parser->token.kind == PTX_TOKEN_NUMBER; i++) {
    values[i] = parse_count(parser);
    ptx_accept(parser, ",");
  }
  if (strcmp(name, "maxntid") == 0) memcpy(function->max_threads, values, sizeof values);
  if (strcmp(name, "reqntid") == 0) memcpy(function->required_threads, values, sizeof values);
  if (strcmp(name, "minnctapersm") == 0) function->min_blocks = values[0];
  if (strcmp(name, "pragma") == 0) skip_past(parser, ";");
}

static void parse_function(PtxParser *parser, bool is_kernel) {
  PtxFunction *function = begin_function(parser);
  function->is_kernel = is_kernel;
  open_scope(parser);
  if (accept_directive(parser, "attribute")) skip_past(parser, ")");
  parse_parameters(parser, function->results);
  function->name = ptx_take(parser, PTX_TOKEN_NAME, "a function's name");
  parse_parameters(parser, function->parameters);
  while (parser->token.kind == PTX_TOKEN_DIRECTIVE) parse_tuning_directive(parser, function);
  if (ptx_accept(parser, ";")) {
    g_ptr_array_unref(function->parameters);
    g_ptr_array_unref(function->results);
  } else {
    ptx_expect(parser, "{");
    parse_body(parser);
    ptx_expect(parser, "}");
  }
  close_scope(parser);
  parser->function = NULL;
}

static void parse_file(PtxParser *parser) {
  unsigned number = parse_count(parser);
  char *path = g_strcompress(ptx_take(parser, PTX_TOKEN_STRING, "a path"));
  g_hash_table_insert(parser->module->files, GUINT_TO_POINTER(number), path);
  skip_line(parser);
}

static void parse_module_directive(PtxParser *parser) {
  bool external = accept_directive(parser, "extern");
  if (accept_directive(parser, "visible") || accept_directive(parser, "weak") ||
      accept_directive(parser, "common"))
    return;
  bool is_kernel = accept_directive(parser, "entry");
  if (is_kernel || accept_directive(parser, "func")) {
    parse_function(parser, is_kernel);
  } else if (accept_directive(parser, "target")) {
    parser->module->target = parser->token.text;
    skip_line(parser);
  } else if (accept_directive(parser, "version") || accept_directive(parser, "address_size")) {
    skip_line(parser);
  } else if (accept_directive(parser, "file")) {
    parse_file(parser);
  } else if (accept_directive(parser, "section")) {
    skip_past(parser, "}");
  } else if (accept_directive(parser, "pragma") || accept_directive(parser, "alias")) {
    skip_past(parser, ";");
  } else if (parser->token.kind == PTX_TOKEN_DIRECTIVE) {
    parse_declaration(parser, external);
  } else {
    ptx_fail_expecting(parser, "a directive");
  }
}

static PtxModule *parse(const char *text, bool is_fragment, GError **error) {
  g_autoptr(PtxModule) module = g_new(PtxModule, 1);
  *module = (PtxModule){.functions = g_ptr_array_new(),
                        .variables = g_ptr_array_new(),
                        .files = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                        .allocations = g_ptr_array_new_with_free_func(g_free),
                        .strings = g_string_chunk_new(256)};
  g_autoptr(GString) spelling = g_string_new(NULL);
  g_autoptr(GArray) statements = g_array_new(false, false, sizeof(PtxStatement));
  g_autoptr(GHashTable) locations = g_hash_table_new(hash_place, equal_places);
  PtxParser parser = {module,
                      text,
                      is_fragment,
                      .spelling = spelling,
                      .statements = statements,
                      .locations = locations};
  open_scope(&parser);
  ptx_advance(&parser);
  if (is_fragment) {
    begin_function(&parser);
    parse_body(&parser);
  }
  while (parser.token.kind != PTX_TOKEN_END) parse_module_directive(&parser);
  while (parser.scope_count > 0) close_scope(&parser);
  if (!parser.error) return g_steal_pointer(&module);
  g_propagate_error(error, parser.error);
  return NULL;
}

PtxModule *ptx_parse_module(const char *text, GError **error) { return parse(text, false, error); }

PtxModule *ptx_parse_fragment(const char *text, GError **error) { return parse(text, true, error); }
