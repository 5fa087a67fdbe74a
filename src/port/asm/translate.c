// Writes one C++ statement for each PTX instruction.
//
// An asm statement evaluates each C++ operand once, reads all inputs first, and writes outputs
// last. An operand's expression is pasted where the PTX uses it if that cannot be told apart, and
// is otherwise bound to a local at the top.
#include "port/asm/writer.h"

#include <string.h>

// How the PTX uses one C++ operand.
typedef struct {
  unsigned count;
  bool is_written;
  bool is_conditional;
  bool is_late; // Used after something has been written.
} Use;

static AsmCode *code_new(void) {
  AsmCode *code = g_new0(AsmCode, 1);
  code->lines = g_ptr_array_new_with_free_func(g_free);
  code->headers = g_ptr_array_new();
  code->notes = g_ptr_array_new();
  return code;
}

void asm_code_free(AsmCode *code) {
  if (!code) return;
  g_ptr_array_unref(code->lines);
  g_ptr_array_unref(code->headers);
  g_ptr_array_unref(code->notes);
  g_free(code->problem);
  g_free(code);
}

static void set_problem(AsmCode *code, const char *advice, const char *format, va_list arguments) {
  if (code->problem) return;
  code->problem = g_strdup_vprintf(format, arguments);
  code->advice = advice;
}

AsmCode *asm_refuse(const char *advice, const char *format, ...) {
  AsmCode *code = code_new();
  va_list arguments;
  va_start(arguments, format);
  set_problem(code, advice, format, arguments);
  va_end(arguments);
  return code;
}

void asm_fail(AsmWriter *writer, const char *advice, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  set_problem(writer->code, advice, format, arguments);
  va_end(arguments);
}

void asm_fail_refused(AsmWriter *writer, const char *name, const AsmRefusal *refusal) {
  asm_fail(writer, refusal->advice, "%s has no equivalent on AMD: it needs %s", name,
           refusal->what);
}

static void add_once(GPtrArray *set, const void *item) {
  if (item && !g_ptr_array_find(set, item, NULL)) g_ptr_array_add(set, (void *)item);
}

void asm_need(AsmWriter *writer, const char *header, const AsmNote *note) {
  add_once(writer->code->headers, header);
  add_once(writer->code->notes, note);
}

// Links to other statements

static void collect_free_names(const PtxOperand *operand, GPtrArray *names) {
  if (operand->kind == PTX_NAME && !operand->variable && operand->label < 0)
    g_ptr_array_add(names, (char *)operand->name);
  for (unsigned i = 0; i < operand->count; i++) collect_free_names(&operand->items[i], names);
}

static void follow_carry(const PtxStatement *statement, AsmLinks *links) {
  const AsmForm *form = statement->kind == PTX_INSTRUCTION ? asm_form(statement) : NULL;
  if (!form || !(form->traits & (ASM_READS_CARRY | ASM_WRITES_CARRY))) return;
  links->takes_carry |= !links->uses_carry && (form->traits & ASM_READS_CARRY || statement->guard);
  links->leaves_carry = form->traits & ASM_WRITES_CARRY;
  links->uses_carry = true;
}

AsmLinks asm_links(const PtxFunction *code) {
  AsmLinks links = {.open_registers = g_ptr_array_new(), .free_names = g_ptr_array_new()};
  unsigned scopes[PTX_MAX_NESTING + 1], depth = 0;
  for (unsigned i = 0; i < code->statement_count; i++) {
    const PtxStatement *statement = &code->statements[i];
    if (statement->kind == PTX_OPEN) scopes[depth++] = links.open_registers->len;
    links.closed_scopes += statement->kind == PTX_CLOSE && depth == 0;
    if (statement->kind == PTX_CLOSE)
      g_ptr_array_set_size(links.open_registers, depth > 0 ? (int)scopes[--depth] : 0);
    if (statement->kind == PTX_DECLARATION && statement->variable->space == PTX_SPACE_REG)
      g_ptr_array_add(links.open_registers, (void *)statement->variable);
    if (statement->guard) collect_free_names(statement->guard, links.free_names);
    for (unsigned k = 0; k < statement->operand_count; k++)
      collect_free_names(&statement->operands[k], links.free_names);
    follow_carry(statement, &links);
  }
  links.opened_scopes = (int)depth;
  return links;
}

void asm_links_clear(AsmLinks *links) {
  g_clear_pointer(&links->open_registers, g_ptr_array_unref);
  g_clear_pointer(&links->free_names, g_ptr_array_unref);
}

// Binding the C++ operands

// Merges `here` into the use of each placeholder within `operand`, and says whether it has any.
static bool count_uses(const PtxOperand *operand, Use here, Use *uses, unsigned count) {
  bool found = operand->kind == PTX_PLACEHOLDER && operand->value < count;
  if (found) {
    Use *use = &uses[operand->value];
    *use = (Use){use->count + 1, use->is_written || here.is_written,
                 use->is_conditional || here.is_conditional, use->is_late || here.is_late};
  }
  for (unsigned i = 0; i < operand->count; i++)
    found |= count_uses(&operand->items[i], here, uses, count);
  return found;
}

static bool is_branch(const PtxStatement *statement) {
  return statement->kind == PTX_INSTRUCTION && strcmp(statement->name, "bra") == 0;
}

static Use *find_uses(const PtxFunction *source, unsigned count) {
  Use *uses = g_new0(Use, count);
  bool has_jumped = false, has_written = false;
  for (unsigned i = 0; i < source->statement_count; i++) {
    const PtxStatement *statement = &source->statements[i];
    AsmMatch match;
    has_jumped |= statement->kind == PTX_LABEL || is_branch(statement);
    if (statement->kind != PTX_INSTRUCTION || !asm_match(statement, &match)) continue;
    g_free(match.callee);
    Use here = {.is_conditional = has_jumped || statement->guard,
                .is_late = has_jumped || has_written};
    for (unsigned k = 0; k < match.operand_count; k++) {
      here.is_written = k == 0 && match.form->operands[0] == 'd';
      has_written |= count_uses(&statement->operands[k], here, uses, count) && here.is_written;
    }
    has_written |= strchr(match.form->operands, 'm') || match.form->operands[0] != 'd';
  }
  return uses;
}

static bool mentions_another_output(const AsmContext *context, unsigned index) {
  const char *expression = context->operands[index].expression;
  for (unsigned i = 0; i < context->operand_count && context->operands[i].is_output; i++)
    if (i != index && strstr(expression + 1, context->operands[i].expression)) return true;
  return false;
}

// The declaration that binds an operand, up to its name, or NULL if its expression is pasted.
static const char *binding_for(const AsmContext *context, unsigned index, Use use) {
  const AsmOperand *operand = &context->operands[index];
  if (operand->constraint == 'n') return NULL;
  bool needs_once = operand->has_effects && (use.count > 1 || use.is_conditional);
  if (operand->is_output)
    return needs_once || (use.is_late && mentions_another_output(context, index)) ? "auto &" : NULL;
  if (use.is_written) return "auto ";
  return needs_once || (use.is_late && !g_ascii_isdigit(*operand->expression)) ? "const auto "
                                                                               : NULL;
}

static void bind_operands(AsmWriter *writer) {
  const AsmContext *context = writer->context;
  g_autofree Use *uses = find_uses(writer->source, context->operand_count);
  for (unsigned i = 0; i < context->operand_count; i++) {
    const AsmOperand *operand = &context->operands[i];
    const char *binding = uses[i].count ? binding_for(context, i, uses[i]) : NULL;
    char *name =
        binding ? g_strdup_printf("ptx_%s_%u", operand->is_output ? "out" : "in", i) : NULL;
    g_ptr_array_add(writer->bindings, name);
    if (name) {
      g_hash_table_add(writer->taken, name);
      g_ptr_array_add(writer->code->lines,
                      g_strdup_printf("%s%s = %s;", binding, name, operand->expression));
    } else if (uses[i].count == 0) {
      g_ptr_array_add(writer->code->lines, g_strdup_printf("(void)(%s);", operand->expression));
    }
    writer->code->needs_braces |= name != NULL;
  }
}

// Instructions

// The destination's suffix, for a video instruction.
static void write_merge(AsmWriter *writer, const char *suffix) {
  const char *opcode = writer->instruction->name;
  if (strcmp(suffix, "h1") == 0 && !strpbrk(opcode, "24"))
    asm_fail(writer, ASM_REWRITE_ADVICE,
             "%s into .h1 is not translated: NVIDIA's GPUs and the PTX manual disagree on it",
             opcode);
  g_string_append_printf(writer->line, ", \"%s\"", suffix);
}

static void write_call(AsmWriter *writer, const AsmMatch *match) {
  const PtxOperand *operands = writer->instruction->operands;
  const AsmForm *form = match->form;
  unsigned first = form->operands[0] == 'd' || form->operands[0] == '0', addresses = 0;
  const char *separator = "";
  g_string_append_printf(writer->line, "%s(", match->callee);
  if (form->traits & (ASM_READS_CARRY | ASM_WRITES_CARRY)) {
    g_string_append(writer->line, writer->context->carry ? writer->context->carry : ASM_CARRY_NAME);
    separator = ", ";
  }
  for (unsigned i = first; i < match->operand_count; i++, separator = ", ") {
    g_string_append(writer->line, separator);
    if (form->traits & ASM_VIDEO)
      asm_write_video_source(writer, &operands[i]);
    else
      asm_write_source(writer, &operands[i], addresses);
    addresses += operands[i].kind == PTX_ADDRESS;
  }
  if (form->traits & ASM_VIDEO && operands->component) write_merge(writer, operands->component);
  g_string_append_c(writer->line, ')');
}

static bool reads_special_register(const PtxStatement *instruction) {
  const PtxOperand *operands = instruction->operands;
  return strcmp(instruction->name, "mov") == 0 && operands[1].kind == PTX_NAME &&
         !operands[1].variable && asm_special_register(operands[1].name);
}

static void write_operation(AsmWriter *writer) {
  const PtxStatement *instruction = writer->instruction;
  g_autofree char *mnemonic = asm_mnemonic(instruction);
  const AsmRefusal *refusal = asm_refused_instruction(instruction);
  AsmMatch match;
  if (refusal) {
    asm_fail_refused(writer, mnemonic, refusal);
  } else if (!asm_match(instruction, &match)) {
    asm_fail(writer, ASM_REWRITE_ADVICE, "there is no translation of %s with %u operand%s",
             mnemonic, instruction->operand_count, instruction->operand_count == 1 ? "" : "s");
  } else {
    asm_need(writer, match.header, match.form->note);
    if (match.form->operands[0] == 'd' && instruction->operands->kind != PTX_SINK) {
      asm_write_destination(writer, instruction->operands);
      g_string_append(writer->line, " = ");
    }
    if (reads_special_register(instruction))
      asm_write_source(writer, &instruction->operands[1], 0);
    else
      write_call(writer, &match);
    g_free(match.callee);
  }
}

// Inner scopes may reuse a label, so its name has its position.
static char *label_name(const AsmWriter *writer, int position) {
  g_autofree char *name = asm_variable_name(writer->source->statements[position].name);
  while (g_str_has_suffix(name, "_")) name[strlen(name) - 1] = '\0';
  return g_strdup_printf("%s_%d", name, position);
}

static void write_branch(AsmWriter *writer) {
  const PtxStatement *branch = writer->instruction;
  if (branch->operand_count != 1 || branch->operands->label < 0) {
    asm_fail(writer, "write the control flow in C++",
             "bra jumps to a label outside its own asm statement");
    return;
  }
  g_autofree char *label = label_name(writer, branch->operands->label);
  g_string_append_printf(writer->line, "goto %s", label);
}

static void write_exit(AsmWriter *writer) {
  if (!writer->context->may_return)
    asm_fail(writer, "return from the kernel instead",
             "exit has no equivalent outside a kernel's own body: AMD can only end a whole wave");
  g_string_append(writer->line, "return");
}

static void write_instruction(AsmWriter *writer) {
  const PtxStatement *instruction = writer->instruction;
  if (instruction->guard) {
    g_string_append(writer->line, "if (");
    asm_write_source(writer, instruction->guard, 0);
    g_string_append(writer->line, ") ");
    writer->code->needs_braces = true;
  }
  if (is_branch(instruction))
    write_branch(writer);
  else if (strcmp(instruction->name, "exit") == 0)
    write_exit(writer);
  else
    write_operation(writer);
  g_string_append_c(writer->line, ';');
}

static void write_statements(AsmWriter *writer) {
  for (unsigned i = 0; i < writer->source->statement_count && !writer->code->problem; i++) {
    writer->instruction = &writer->source->statements[i];
    g_string_truncate(writer->line, 0);
    if (writer->instruction->kind == PTX_INSTRUCTION) write_instruction(writer);
    if (writer->instruction->kind == PTX_LABEL) {
      g_autofree char *label = label_name(writer, (int)i);
      g_string_append_printf(writer->line, "%s:;", label);
    }
    if (writer->line->len) g_ptr_array_add(writer->code->lines, g_strdup(writer->line->str));
  }
}

// Puts declarations before the lines. A __label__ is local to its block, so that a function can
// expand the same macro twice.
static void declare(AsmWriter *writer) {
  GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
  for (unsigned i = 0; i < writer->source->statement_count; i++) {
    if (writer->source->statements[i].kind != PTX_LABEL) continue;
    g_autofree char *label = label_name(writer, (int)i);
    g_ptr_array_add(lines, g_strdup_printf("__label__ %s;", label));
  }
  if (writer->links.uses_carry && !writer->context->carry)
    g_ptr_array_add(lines, g_strdup("bool " ASM_CARRY_NAME "{};"));
  for (unsigned i = 0; i < writer->locals->len; i++) {
    const AsmLocal *local = writer->locals->pdata[i];
    g_ptr_array_add(lines, g_strdup_printf("%s%s %s{};", local->is_read ? "" : "[[maybe_unused]] ",
                                           local->type, local->name));
  }
  writer->code->needs_braces |= lines->len > 0;
  g_ptr_array_extend_and_steal(lines, writer->code->lines);
  writer->code->lines = lines;
}

// A statement without text exists to hide its operands from the optimiser.
static void write_barrier(AsmWriter *writer) {
  for (unsigned i = 0; i < writer->context->operand_count; i++) {
    const AsmOperand *operand = &writer->context->operands[i];
    g_ptr_array_add(writer->code->lines,
                    g_strdup_printf("wp_ptx::%s(%s);", operand->is_output ? "opaque" : "observe",
                                    operand->expression));
  }
}

static void free_local(void *local) {
  g_free(((AsmLocal *)local)->name);
  g_free(local);
}

AsmCode *asm_translate(const PtxFunction *source, const AsmContext *context) {
  g_autoptr(GPtrArray) bindings = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GPtrArray) locals = g_ptr_array_new_with_free_func(free_local);
  g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GString) line = g_string_new(NULL);
  AsmCode *code = code_new();
  AsmWriter writer = {source, context, code, asm_links(source), bindings, locals, slots,
                      taken,  NULL,    line};
  if (source->statement_count == 0) {
    write_barrier(&writer);
  } else {
    bind_operands(&writer);
    write_statements(&writer);
    declare(&writer);
  }
  if (code->lines->len == 0) g_ptr_array_add(code->lines, g_strdup("wp_ptx::hint();"));
  code->needs_braces |= code->lines->len > 1;
  asm_links_clear(&writer.links);
  return code;
}
