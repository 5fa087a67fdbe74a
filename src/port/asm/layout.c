// A statement that ends its line goes under #if WAVEPORT_HIP. Any other, and any in a macro's
// body, goes into WAVEPORT_ON_NVIDIA(...), after its translation in WAVEPORT_ON_AMD(...).
#include "port/asm/layout.h"

enum { COLUMNS = 100, SHORTEST_PIECE = 12 };

static const char untranslated[] = "wp_ptx::untranslated();";

// Lines of C++, each indented from the first. Directives start with #.
static GPtrArray *lines_new(void) { return g_ptr_array_new_with_free_func(g_free); }

static void add_code(GPtrArray *lines, const AsmCode *code, const char *indent) {
  for (unsigned i = 0; i < code->lines->len; i++)
    g_ptr_array_add(lines, g_strconcat(indent, code->lines->pdata[i], NULL));
}

static void add_todo(GPtrArray *lines, const AsmArm *arm, const char *indent) {
  for (unsigned i = 0; i < arm->texts->len; i++) {
    const AsmCode *code = ((const AsmText *)arm->texts->pdata[i])->code;
    if (!code->problem) continue;
    g_autofree char *problem = g_strdelimit(g_strdup(code->problem), "*\r\n", ' ');
    g_ptr_array_add(lines, g_strdup_printf("%s/* TODO(waveport): %s */", indent, problem));
  }
  g_ptr_array_add(lines, g_strconcat(indent, untranslated, NULL));
}

// Tests what the macros supply against each value that has a translation.
static void add_choice(GPtrArray *lines, const AsmArm *arm) {
  for (unsigned i = 0; i < arm->texts->len; i++) {
    const AsmText *text = arm->texts->pdata[i];
    if (text->code->problem) continue;
    g_autofree char *key = g_strescape(text->key, NULL);
    // The literal in front keeps an empty macro argument valid.
    g_ptr_array_add(lines, g_strdup_printf("%sif (wp_ptx::same_text(\"\" %s, \"%s\")) {",
                                           lines->len ? "} else " : "", arm->selector, key));
    add_code(lines, text->code, "  ");
  }
  g_ptr_array_add(lines, g_strdup(lines->len ? "} else {" : "{"));
  add_todo(lines, arm, "  ");
  g_ptr_array_add(lines, g_strdup("}"));
}

static GPtrArray *arm_lines(const AsmArm *arm, bool *needs_braces) {
  GPtrArray *lines = lines_new();
  const AsmCode *code =
      arm->selector || !arm->texts->len ? NULL : ((const AsmText *)arm->texts->pdata[0])->code;
  *needs_braces |= !code || code->needs_braces || code->problem;
  if (arm->selector)
    add_choice(lines, arm);
  else if (code && !code->problem)
    add_code(lines, code, "");
  else
    add_todo(lines, arm, "");
  return lines;
}

static bool same_lines(const GPtrArray *a, const GPtrArray *b) {
  for (unsigned i = 0; a->len == b->len && i < a->len; i++)
    if (strcmp(a->pdata[i], b->pdata[i]) != 0) return false;
  return a->len == b->len;
}

// Repeats the statement's own conditional, unless its arms translate alike.
static GPtrArray *statement_lines(PortUnit *unit, const AsmStatement *statement,
                                  bool *needs_braces) {
  g_autoptr(GPtrArray) first = arm_lines(statement->arms->pdata[0], needs_braces);
  g_autoptr(GPtrArray) all = lines_new();
  bool are_alike = true;
  for (unsigned i = 0; statement->arms->len > 1 && i < statement->arms->len; i++) {
    const AsmArm *arm = statement->arms->pdata[i];
    GPtrArray *lines = arm_lines(arm, needs_braces);
    are_alike &= same_lines(first, lines);
    g_ptr_array_add(all, arm->directive
                             ? edits_text(unit->edits, token_directive_span(arm->directive))
                             : g_strdup("#else"));
    g_ptr_array_extend_and_steal(all, lines);
  }
  g_ptr_array_add(all, g_strdup("#endif"));
  return g_ptr_array_ref(are_alike ? first : all);
}

// How a character changes the nesting. Operators have spaces round them, and templates do not.
static int nesting_change(const char *at) {
  if (strchr("([{", *at) || (*at == '<' && g_ascii_isalnum(at[-1]) && g_ascii_isalpha(at[1])))
    return 1;
  return strchr(")]}", *at) || (*at == '>' && at[-1] != ' ' && at[1] == '(') ? -1 : 0;
}

// The length of the part of `line` that should fit in `room`: up to its shallowest comma or =.
static size_t first_piece(const char *line, size_t room) {
  size_t length = strlen(line), best = length;
  int depth = 0, best_depth = G_MAXINT;
  char quote = '\0';
  for (size_t i = 0; length > room && i + 1 < length && (i < room || best == length); i++) {
    if (quote) {
      quote = line[i] == quote ? '\0' : quote;
      i += line[i] == '\\';
    } else if (line[i] == '"' || line[i] == '\'') {
      quote = line[i];
    } else if (i > 0) {
      depth += nesting_change(line + i);
      if (!strchr(",=", line[i]) || line[i + 1] != ' ' || i < SHORTEST_PIECE || depth > best_depth)
        continue;
      best = i + 1;
      best_depth = depth;
    }
  }
  return best;
}

// Appends a line, broken where it is too long. `newline` includes the indentation.
static void put_line(GString *out, const char *line, const char *newline) {
  int own_indent = (int)strspn(line, " ");
  size_t room = COLUMNS - MIN(strlen(newline), COLUMNS / 2), length = first_piece(line, room);
  g_string_append_len(out, line, length);
  while (line[length]) {
    line += length + 1;
    length = first_piece(line, room - own_indent - 4);
    g_string_append_printf(out, "%s%*s%.*s", newline, own_indent + 4, "", (int)length, line);
  }
}

static void put_lines(GString *out, const GPtrArray *lines, const char *newline) {
  for (unsigned i = 0; i < lines->len; i++) {
    const char *line = lines->pdata[i];
    g_string_append(out, *line == '#' ? "\n" : newline);
    if (*line == '#')
      g_string_append(out, line);
    else
      put_line(out, line, newline);
  }
}

static void put_block(GString *out, const GPtrArray *lines, const char *newline) {
  g_autofree char *deeper = g_strconcat(newline, "  ", NULL);
  g_string_append_c(out, '{');
  put_lines(out, lines, deeper);
  g_string_append_printf(out, "%s}", newline);
}

// A name of ours that is also a parameter of the macro is pasted from two halves, out of its reach.
static void protect_names(GString *code, const Macro *macro) {
  static const char prefix[] = "wp_ptx::";
  for (const char *at = code->str; macro && macro->parameters && (at = strstr(at, prefix));) {
    at += strlen(prefix);
    Token name = {.text = at, .kind = TOKEN_NAME};
    name.length = strspn(at, G_CSET_a_2_z G_CSET_DIGITS "_");
    if (macro_parameter_index(macro, &name) < 0) continue;
    size_t position = at - code->str + 1;
    at = g_string_insert(code, (gssize)position, "##")->str + position;
  }
}

static bool is_blank(const char *begin, const char *end) {
  return begin + strspn(begin, " \t") >= end;
}

// The end of the token before `keyword`, if only spaces part them. Otherwise the keyword's start.
static const char *gap_before(const Token *keyword) {
  const char *gap = keyword[-1].text + keyword[-1].length;
  return keyword[-1].kind != TOKEN_END && is_blank(gap, keyword->text) ? gap : keyword->text;
}

// Text that goes before a statement in mid-line starts a new line, so the spaces there are dropped.
static void insert_before(PortUnit *unit, const Token *keyword, const char *text) {
  const char *gap = gap_before(keyword);
  edits_splice(unit->edits, gap, keyword->text - gap, text);
}

static void lay_out_inline(PortUnit *unit, const AsmStatement *statement, GPtrArray *lines,
                           bool needs_braces, const char *newline, bool starts_line) {
  const Token *keyword = statement->keyword;
  g_autoptr(GString) out = g_string_new(starts_line ? "" : newline);
  g_string_append(out, "WAVEPORT_ON_AMD(");
  if (needs_braces) {
    g_string_append(out, "do ");
    put_block(out, lines, newline);
    g_string_append(out, " while (0);");
  } else {
    put_line(out, lines->pdata[0], newline);
  }
  if (!statement->has_semicolon) g_string_truncate(out, out->len - 1);
  protect_names(out, source_macro_at(unit->source, keyword));
  g_string_append_printf(out, ")%sWAVEPORT_ON_NVIDIA(", newline);
  insert_before(unit, keyword, out->str);
  edits_insert_after(unit->edits, statement->close, ")");
}

// Where a directive can follow `last` without moving anything: the end of its line. Otherwise NULL.
static const char *line_end_after(const Token *last) {
  const char *after = last->text + last->length, *end = after + strcspn(after, "\r\n");
  after += strspn(after, " \t");
  return after == end || (g_str_has_prefix(after, "//") && end[-1] != '\\') ? end : NULL;
}

static void lay_out_guarded(PortUnit *unit, const Token *keyword, const Token *last,
                            GPtrArray *lines, bool needs_braces, const char *newline,
                            bool starts_line) {
  g_autoptr(GString) out = g_string_new(starts_line ? "#if WAVEPORT_HIP" : "\n#if WAVEPORT_HIP");
  if (needs_braces) {
    g_string_append(out, newline);
    put_block(out, lines, newline);
  } else {
    put_lines(out, lines, newline);
  }
  g_string_append_printf(out, "\n#else%s", starts_line ? "\n" : newline);
  if (starts_line)
    edits_splice(unit->edits, source_line_start(unit->source, keyword->text), 0, out->str);
  else
    insert_before(unit, keyword, out->str);
  const char *end = line_end_after(last);
  edits_splice(unit->edits, end ? end : last->text + last->length, 0,
               end ? "\n#endif" : "\n#endif\n");
}

static bool is_in_parentheses(const Token *token) {
  while ((token = token_parent(token)))
    if (token_is(token, "(")) return true;
  return false;
}

void asm_lay_out(PortUnit *unit, const AsmStatement *statement) {
  const Token *keyword = statement->keyword, *last = statement->close;
  bool needs_braces = false;
  g_autoptr(GPtrArray) lines = statement_lines(unit, statement, &needs_braces);
  g_autofree char *indent = source_indentation(unit->source, keyword);
  bool starts_line = is_blank(source_line_start(unit->source, keyword->text), keyword->text);
  g_autofree char *newline =
      g_strconcat(keyword->in_directive ? " \\\n" : "\n", indent, starts_line ? "" : "  ", NULL);
  last += token_is(last + 1, ";") && !statement->has_semicolon;
  bool ends_line = (last != statement->close || statement->has_semicolon) && line_end_after(last);
  if (statement->arms->len > 1 ||
      (ends_line && !keyword->in_directive && !is_in_parentheses(keyword)))
    lay_out_guarded(unit, keyword, last, lines, needs_braces, newline, starts_line);
  else
    lay_out_inline(unit, statement, lines, needs_braces, newline, starts_line);
}

void asm_declare(PortUnit *unit, const Token *scope, const char *type, const char *name) {
  const char *end = scope->in_directive ? NULL : line_end_after(scope);
  g_autofree char *indent = source_indentation(unit->source, token_next(scope));
  g_autofree char *text = g_strdup_printf("%s%sWAVEPORT_ON_AMD(%s %s{};)", end ? "\n" : " ",
                                          end ? indent : "", type, name);
  edits_splice(unit->edits, end ? end : scope->text + 1, 0, text);
}
