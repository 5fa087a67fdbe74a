// Decides where the state that outlives an asm statement is kept (the carry flag, and registers
// that one statement declares for another), then translates each statement and reports on it.
#include "port/asm/asm.h"

#include "port/asm/layout.h"
#include "port/passes.h"

// The statements of one function, lambda or macro.
typedef struct {
  const Token *brace;    // NULL for a statement in a macro without braces, which is alone.
  GPtrArray *texts;      // AsmText: those that parse, in order.
  GHashTable *registers; // Those that span statements: a name to its C++ type.
  bool passes_carry;     // From one statement to another.
  bool is_ported;        // An earlier run has declared its variables.
} Scope;

static void free_scope(void *data) {
  Scope *scope = data;
  g_ptr_array_unref(scope->texts);
  g_hash_table_unref(scope->registers);
  g_free(scope);
}

static GPtrArray *texts_of(const AsmStatement *statement) {
  GPtrArray *texts = g_ptr_array_new();
  for (unsigned i = 0; i < statement->arms->len; i++)
    g_ptr_array_extend(texts, ((AsmArm *)statement->arms->pdata[i])->texts, NULL, NULL);
  return texts;
}

static const void *scope_key(const AsmStatement *statement) {
  return statement->scope ? statement->scope : statement->keyword;
}

static GHashTable *find_scopes(const GPtrArray *statements) {
  GHashTable *scopes = g_hash_table_new_full(NULL, NULL, NULL, free_scope);
  for (unsigned i = 0; i < statements->len; i++) {
    const AsmStatement *statement = statements->pdata[i];
    Scope *scope = g_hash_table_lookup(scopes, scope_key(statement));
    if (!scope) {
      scope = g_new(Scope, 1);
      *scope = (Scope){.brace = statement->scope,
                       .texts = g_ptr_array_new(),
                       .registers = g_hash_table_new(g_str_hash, g_str_equal)};
      g_hash_table_insert(scopes, (void *)scope_key(statement), scope);
    }
    g_autoptr(GPtrArray) texts = texts_of(statement);
    for (unsigned k = 0; k < texts->len; k++) {
      AsmText *text = texts->pdata[k];
      if (text->module) g_ptr_array_add(scope->texts, text);
      scope->passes_carry |= text->links.takes_carry;
    }
    scope->is_ported |= statement->is_ported;
  }
  return scopes;
}

// The carry flag

static bool mentions_carry(const GPtrArray *sources) {
  static const char *const marks[] = {".cc.", "addc.", "subc.", "madc."};
  for (unsigned i = 0; i < sources->len; i++)
    for (size_t k = 0; k < G_N_ELEMENTS(marks); k++)
      if (strstr(((const Source *)sources->pdata[i])->text, marks[k])) return true;
  return false;
}

// Whether a carry may pass from one function or macro to another, in this file or with another one.
static bool carry_escapes(PortUnit *unit, GHashTable *scopes) {
  bool is_taken = false, is_left = false;
  GHashTableIter iterator;
  g_hash_table_iter_init(&iterator, scopes);
  for (Scope *scope; g_hash_table_iter_next(&iterator, NULL, (void **)&scope);) {
    const AsmLinks *last = NULL;
    for (unsigned i = 0; i < scope->texts->len; i++) {
      const AsmText *text = scope->texts->pdata[i];
      // The texts that macros supply to one statement are alternatives, and not a chain.
      if (text->links.takes_carry && (!last || text->key || !scope->brace)) return true;
      is_left |= text->links.leaves_carry && text->key;
      if (text->links.uses_carry) last = &text->links;
    }
    is_taken |= scope->passes_carry;
    is_left |= last && last->leaves_carry;
  }
  if (!is_taken && !is_left) return false;
  return (is_left && (is_taken || port_includers(unit)->len > 0)) ||
         mentions_carry(port_included(unit)) || mentions_carry(port_includers(unit));
}

// Registers that span statements

// A register that an earlier statement has declared.
typedef struct {
  const PtxVariable *variable;
  int depth;        // Of PTX's braces.
  bool is_shadowed; // Another one of the same name was declared inside its scope.
} OpenRegister;

// The registers are keyed by name, or for t<4> by "t<".
static OpenRegister *find_register(GHashTable *open, const char *name) {
  size_t stem = strlen(name);
  while (stem > 0 && g_ascii_isdigit(name[stem - 1])) stem--;
  g_autofree char *key = g_strdup_printf("%.*s<", (int)stem, name);
  OpenRegister *found = g_hash_table_lookup(open, name);
  return found ? found : g_hash_table_lookup(open, key);
}

static void open_register(GHashTable *open, const PtxVariable *variable, int depth) {
  char *key = g_strconcat(variable->name, variable->range ? "<" : "", NULL);
  const OpenRegister *outer = g_hash_table_lookup(open, key);
  OpenRegister entry = {variable, depth, outer && outer->depth < depth};
  if (entry.is_shadowed) entry.depth = outer->depth;
  g_hash_table_insert(open, key, g_memdup2(&entry, sizeof entry));
}

static gboolean is_deeper(void *key, void *entry, void *depth) {
  (void)key;
  return ((OpenRegister *)entry)->depth > *(int *)depth;
}

// One variable serves every register of a name in the function.
static void share_register(Scope *scope, AsmText *text, const char *name,
                           const OpenRegister *open) {
  const char *type = asm_variable_type(open->variable->type);
  const char *earlier = g_hash_table_lookup(scope->registers, name);
  if (!earlier) g_hash_table_insert(scope->registers, (char *)name, (char *)type);
  if (!text->code && (open->is_shadowed || (earlier && strcmp(earlier, type) != 0)))
    text->code = asm_refuse(
        "give each its own name",
        "the PTX register '%s' is declared again, in an inner scope or with another type", name);
}

static void share_registers(Scope *scope) {
  g_autoptr(GHashTable) open = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  int depth = 0;
  for (unsigned i = 0; scope->brace && i < scope->texts->len; i++) {
    AsmText *text = scope->texts->pdata[i];
    const AsmLinks *links = &text->links;
    for (unsigned k = 0; k < links->free_names->len; k++) {
      const OpenRegister *found = find_register(open, links->free_names->pdata[k]);
      if (found && found->variable->vector == 1)
        share_register(scope, text, links->free_names->pdata[k], found);
    }
    depth -= links->closed_scopes;
    if (links->closed_scopes > 0) g_hash_table_foreach_remove(open, is_deeper, &depth);
    depth += links->opened_scopes;
    for (unsigned k = 0; k < links->open_registers->len; k++)
      open_register(open, links->open_registers->pdata[k], depth);
  }
}

static void declare_variables(PortUnit *unit, const Scope *scope, bool needs_carry) {
  if (scope->is_ported || !scope->brace) return;
  if (needs_carry) asm_declare(unit, scope->brace, "bool", ASM_CARRY_NAME);
  g_autoptr(GList) names =
      g_list_sort(g_hash_table_get_keys(scope->registers), (GCompareFunc)strcmp);
  for (const GList *item = names; item; item = item->next) {
    g_autofree char *name = asm_variable_name(item->data);
    asm_declare(unit, scope->brace, g_hash_table_lookup(scope->registers, item->data), name);
  }
}

// One statement

static void translate(const AsmStatement *statement, const Scope *scope, const char *carry) {
  for (unsigned i = 0; i < statement->arms->len; i++) {
    const AsmArm *arm = statement->arms->pdata[i];
    AsmContext context = {(const AsmOperand *)arm->operands->data, arm->operands->len, carry,
                          scope->registers, statement->is_in_kernel};
    for (unsigned k = 0; k < arm->texts->len; k++) {
      AsmText *text = arm->texts->pdata[k];
      if (text->code) continue;
      text->code = statement->scope || statement->keyword->in_directive
                       ? asm_translate(asm_text_function(text), &context)
                       : asm_refuse("write it in C++", "PTX outside a function is not translated");
    }
  }
}

// The name under which the audit lists a text: its last instruction.
static char *audit_name(const AsmText *text) {
  const PtxFunction *code = text->module ? asm_text_function(text) : NULL;
  for (unsigned i = code ? code->statement_count : 0; i-- > 0;)
    if (code->statements[i].kind == PTX_INSTRUCTION) return asm_mnemonic(&code->statements[i]);
  return g_strdup("asm");
}

static void report_notes(PortUnit *unit, const Token *place, const AsmCode *code, GPtrArray *said) {
  for (unsigned i = 0; i < code->notes->len; i++) {
    const AsmNote *note = code->notes->pdata[i];
    if (g_ptr_array_find(said, note, NULL)) continue;
    g_ptr_array_add(said, (void *)note);
    Finding *finding = port_report(unit, place, note->severity, note->rule, "%s", note->message);
    finding->impact = note->impact;
    finding->fix = g_strdup(note->fix);
  }
}

// A header of helpers must not stop the programs that never call this one. Returns whether the
// statement has a guard that waits for a call.
static bool guard_if_used(PortUnit *unit, const Token *keyword, const char *problem) {
  const Function *function = function_at(unit->functions, keyword);
  const Token *open = keyword + 1 + !token_is(keyword + 1, "(");
  if (!function || function->kernel || keyword->in_directive || !token_is(open, "(") ||
      !token_match(open) || span_find(token_inside(open), "#"))
    return false;
  unit->state->needs_portable = true;
  if (token_is(keyword - 4, "WAVEPORT_TODO_IF_USED") ||
      !g_hash_table_add(unit->state->guarded, (void *)keyword))
    return true;
  // The text goes through the assembler too.
  g_autofree char *escaped = g_strdelimit(g_str_to_ascii(problem, "C"), "\"\\\n", '\'');
  g_autofree char *guard = g_strdup_printf("WAVEPORT_TODO_IF_USED(\"%s\", ", escaped);
  edits_insert_before(unit->edits, keyword, guard);
  edits_insert_after(unit->edits, token_match(open), ")");
  return true;
}

// Where other texts of the statement do port, its HIP branch has the TODO and the guard.
static void report_text(PortUnit *unit, const Token *place, const AsmText *text, bool has_branch,
                        GPtrArray *said) {
  static const char rule[] = "unsupported-ptx";
  const AsmCode *code = text->code;
  g_autofree char *name = audit_name(text);
  port_record(unit, place, "ptx", name, code->problem ? EFFORT_REWRITE : EFFORT_MECHANICAL);
  if (!code->problem)
    report_notes(unit, place, code, said);
  else if (has_branch || guard_if_used(unit, place, code->problem))
    port_report(unit, place, SEVERITY_ERROR, rule, "%s", code->problem)->fix =
        g_strdup(code->advice);
  else
    port_unsupported(unit, place, rule, code->advice, "%s", code->problem);
}

// Asks for the headers of the texts that translate, and says whether a HIP branch is called for.
static bool need_headers(PortUnit *unit, const AsmStatement *statement) {
  g_autoptr(GPtrArray) texts = texts_of(statement);
  bool has_branch = texts->len == 0 || statement->is_ported;
  for (unsigned i = 0; i < texts->len; i++) {
    const AsmCode *code = ((const AsmText *)texts->pdata[i])->code;
    for (unsigned k = 0; !code->problem && k < code->headers->len; k++)
      port_need_header(unit, code->headers->pdata[k]);
    has_branch |= !code->problem;
  }
  if (has_branch) port_need_header(unit, "amd/ptx_operand.h");
  return has_branch;
}

static void port_statement(PortUnit *unit, const AsmStatement *statement) {
  g_autoptr(GPtrArray) said = g_ptr_array_new();
  bool has_branch = need_headers(unit, statement);
  for (unsigned i = 0; i < statement->arms->len; i++) {
    const AsmArm *arm = statement->arms->pdata[i];
    for (unsigned k = 0; arm->is_live && k < arm->texts->len; k++)
      report_text(unit, statement->keyword, arm->texts->pdata[k], has_branch, said);
    if (arm->texts->len > 0) continue;
    port_report(unit, statement->keyword, SEVERITY_WARNING, "unused-ptx-macro",
                "the text of this asm statement is a macro argument, and no use of the macro was "
                "found, so a use will not compile for AMD")
        ->fix = g_strdup("port the files that use the macro together with this one");
  }
  if (has_branch && !statement->is_ported) asm_lay_out(unit, statement);
}

void port_asm(PortUnit *unit) {
  g_autoptr(GPtrArray) statements = asm_statements_find(unit);
  g_autoptr(GHashTable) scopes = find_scopes(statements);
  g_autoptr(GHashTable) prepared = g_hash_table_new(NULL, NULL);
  bool escapes = carry_escapes(unit, scopes);
  for (unsigned i = 0; i < statements->len; i++) {
    const AsmStatement *statement = statements->pdata[i];
    Scope *scope = g_hash_table_lookup(scopes, scope_key(statement));
    if (g_hash_table_add(prepared, scope)) {
      share_registers(scope);
      declare_variables(unit, scope, scope->passes_carry && !escapes);
    }
    translate(statement, scope,
              escapes               ? "wp_ptx::thread_carry()"
              : scope->passes_carry ? ASM_CARRY_NAME
                                    : NULL);
    port_statement(unit, statement);
  }
}
