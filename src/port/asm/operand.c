// Spells PTX operands in C++: the statement's own operands, registers, literals and addresses.
#include "port/asm/writer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void put(AsmWriter *writer, const char *text) { g_string_append(writer->line, text); }

char *asm_variable_name(const char *ptx_name) {
  char *name = g_strconcat("ptx_", ptx_name + strspn(ptx_name, "%$_"), NULL);
  return g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
}

const char *asm_variable_type(const PtxType *type) {
  if (type->kind == 'p') return "bool";
  if (strcmp(type->name, "f32") == 0) return "float";
  if (strcmp(type->name, "f64") == 0) return "double";
  switch (type->bits) {
  case 8: return "uint8_t";
  case 16: return "uint16_t";
  case 64: return "uint64_t";
  case 128: return "wp_ptx::b128";
  default: return "unsigned";
  }
}

static bool is_taken(const AsmWriter *writer, const char *name) {
  for (unsigned i = 0; i < writer->context->operand_count; i++)
    if (strstr(writer->context->operands[i].expression, name)) return true;
  return g_hash_table_contains(writer->taken, name);
}

// PTX's scopes are flattened, so a name that an inner scope reuses gets a number.
static AsmLocal *find_local(AsmWriter *writer, const PtxOperand *operand) {
  unsigned slot = operand->variable->slot + operand->element;
  AsmLocal *local = g_hash_table_lookup(writer->slots, GUINT_TO_POINTER(slot));
  if (local) return local;
  g_autofree char *plain = asm_variable_name(operand->name);
  local = g_new0(AsmLocal, 1);
  local->name = is_taken(writer, plain) ? g_strdup_printf("%s_%u", plain, slot) : g_strdup(plain);
  local->type = asm_variable_type(operand->variable->type);
  g_ptr_array_add(writer->locals, local);
  g_hash_table_add(writer->taken, local->name);
  g_hash_table_insert(writer->slots, GUINT_TO_POINTER(slot), local);
  return local;
}

static bool function_declares(const AsmWriter *writer, const PtxOperand *operand) {
  GHashTable *declared = writer->context->declared;
  return declared && g_hash_table_contains(declared, operand->name) &&
         (!operand->variable ||
          g_ptr_array_find(writer->links.open_registers, operand->variable, NULL));
}

static void write_special(AsmWriter *writer, const PtxOperand *operand) {
  const AsmRegister *special = asm_special_register(operand->name);
  const AsmRefusal *refusal = asm_refused_register(operand->name);
  if (refusal) {
    asm_fail_refused(writer, operand->name, refusal);
  } else if (!special) {
    asm_fail(writer, "pass it to the statement as an operand, or declare it in the same function",
             "the PTX name '%s' is not a register that this function declares", operand->name);
  } else {
    asm_need(writer, "amd/ptx_warp.h", special->note);
    g_string_append_printf(writer->line, "wp_ptx::get_%s%s%s()",
                           special->function ? special->function : operand->name + 1,
                           operand->component ? "_" : "",
                           operand->component ? operand->component : "");
  }
}

static void write_name(AsmWriter *writer, const PtxOperand *operand, bool is_read) {
  const PtxVariable *variable = operand->variable;
  if (variable && (variable->space != PTX_SPACE_REG || variable->vector != 1)) {
    asm_fail(writer, "declare it in C++, and pass it to the statement as an operand",
             "the PTX variable '%s' is not a scalar register", operand->name);
  } else if (function_declares(writer, operand)) {
    g_autofree char *name = asm_variable_name(operand->name);
    put(writer, name);
  } else if (variable) {
    AsmLocal *local = find_local(writer, operand);
    local->is_read |= is_read;
    put(writer, local->name);
  } else {
    write_special(writer, operand);
  }
}

static void write_placeholder(AsmWriter *writer, const PtxOperand *operand, bool is_read) {
  if (operand->value >= writer->context->operand_count) {
    asm_fail(writer, ASM_REWRITE_ADVICE, "the asm statement has no operand %%%" PRId64,
             operand->value);
    return;
  }
  const AsmOperand *given = &writer->context->operands[operand->value];
  const char *binding = writer->bindings->pdata[operand->value];
  if (!binding && !is_read && given->is_loose)
    g_string_append_printf(writer->line, "(%s)", given->expression);
  else
    put(writer, binding ? binding : given->expression);
}

static void write_integer(AsmWriter *writer, int64_t value) {
  if (value > 128 || value == INT64_MIN)
    g_string_append_printf(writer->line, "0x%" PRIx64, (uint64_t)value);
  else
    g_string_append_printf(writer->line, "%" PRId64, value);
}

// A literal takes the size of the instruction's type. Infinity and NaN are given as bits.
static void write_real(AsmWriter *writer, const PtxOperand *operand) {
  const PtxType *type = NULL;
  for (unsigned i = 0; ptx_instruction_type(writer->instruction, i); i++)
    type = ptx_instruction_type(writer->instruction, i);
  bool is_single = !type || type->bits < 64;
  float single = (float)operand->real;
  if (isfinite(is_single ? single : operand->real)) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, is_single ? "%.9g" : "%.17g",
                    is_single ? single : operand->real);
    g_string_append_printf(writer->line, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0",
                           is_single ? "f" : "");
    return;
  }
  uint64_t bits = 0;
  if (is_single)
    memcpy(&bits, &single, sizeof single);
  else
    memcpy(&bits, &operand->real, sizeof bits);
  write_integer(writer,
                operand->float_bits == (is_single ? 32 : 64) ? operand->value : (int64_t)bits);
}

// A constant expression over "n" operands, which PTX evaluates in 64 bits.
static void write_expression(AsmWriter *writer, const PtxOperand *operand) {
  if (operand->kind != PTX_EXPRESSION) {
    put(writer, operand->kind == PTX_PLACEHOLDER ? "int64_t(" : "");
    asm_write_source(writer, operand, 0);
    put(writer, operand->kind == PTX_PLACEHOLDER ? ")" : "");
    return;
  }
  const char *name = operand->name;
  put(writer, "(");
  if (operand->count == 1)
    put(writer, *name != '(' ? name : name[1] == 'u' ? "(uint64_t)" : "(int64_t)");
  for (unsigned i = 0; i < operand->count; i++) {
    if (i > 0) g_string_append_printf(writer->line, " %s ", i == 1 ? name : ":");
    write_expression(writer, &operand->items[i]);
  }
  put(writer, ")");
}

static bool is_sum(const PtxOperand *operand) {
  return operand->kind == PTX_EXPRESSION && operand->count == 2 && strchr("+-", *operand->name);
}

// Writes base + a - b as the arguments "base, a - b".
static void write_sum(AsmWriter *writer, const PtxOperand *operand) {
  if (!is_sum(operand)) {
    asm_write_source(writer, operand, 0);
    return;
  }
  bool adds = *operand->name == '+';
  write_sum(writer, &operand->items[0]);
  put(writer, is_sum(&operand->items[0]) ? (adds ? " + " : " - ") : (adds ? ", " : ", -"));
  write_expression(writer, &operand->items[1]);
}

// The instruction names a state space for each of its addresses, in order.
static const char *address_function(const PtxStatement *instruction, unsigned nth) {
  for (unsigned i = 0; i < instruction->modifier_count; i++) {
    PtxSpace space = ptx_space(instruction->modifiers[i]);
    if (space != PTX_SPACE_GENERIC && nth-- == 0)
      return space == PTX_SPACE_SHARED ? "shared" : space == PTX_SPACE_LOCAL ? "local" : "global";
  }
  return "generic";
}

static void write_address(AsmWriter *writer, const PtxOperand *address, unsigned nth) {
  g_string_append_printf(writer->line, "wp_ptx::at_%s(",
                         address_function(writer->instruction, nth));
  write_sum(writer, address->items);
  if (address->value != 0)
    g_string_append_printf(writer->line, "%s%" PRId64, is_sum(address->items) ? " + " : ", ",
                           address->value);
  put(writer, ")");
}

static void write_value(AsmWriter *writer, const PtxOperand *operand, unsigned nth_address) {
  put(writer, operand->negated ? "!" : "");
  switch (operand->kind) {
  case PTX_NAME: write_name(writer, operand, true); break;
  case PTX_PLACEHOLDER: write_placeholder(writer, operand, true); break;
  case PTX_INTEGER: write_integer(writer, operand->value); break;
  case PTX_FLOAT: write_real(writer, operand); break;
  case PTX_EXPRESSION: write_expression(writer, operand); break;
  case PTX_ADDRESS: write_address(writer, operand, nth_address); break;
  case PTX_VECTOR:
    for (unsigned i = 0; i < operand->count; i++) {
      put(writer, i == 0 ? "{" : ", ");
      asm_write_source(writer, &operand->items[i], 0);
    }
    put(writer, "}");
    break;
  default: asm_fail(writer, ASM_REWRITE_ADVICE, "a PTX source operand has no value");
  }
}

void asm_write_source(AsmWriter *writer, const PtxOperand *operand, unsigned nth_address) {
  if (operand->component && operand->kind == PTX_PLACEHOLDER)
    asm_fail(writer, ASM_REWRITE_ADVICE, "the PTX operand suffix '.%s' is not translated",
             operand->component);
  write_value(writer, operand, nth_address);
}

void asm_write_video_source(AsmWriter *writer, const PtxOperand *operand) {
  if (operand->kind == PTX_EXPRESSION && operand->count == 1 && *operand->name == '-') {
    put(writer, "wp_ptx::negated(");
    asm_write_video_source(writer, operand->items);
    put(writer, ")");
    return;
  }
  put(writer, operand->component ? "wp_ptx::part(" : "");
  write_value(writer, operand, 0);
  if (operand->component) g_string_append_printf(writer->line, ", \"%s\")", operand->component);
}

void asm_write_destination(AsmWriter *writer, const PtxOperand *operand) {
  switch (operand->kind) {
  case PTX_NAME: write_name(writer, operand, false); break;
  case PTX_PLACEHOLDER: write_placeholder(writer, operand, false); break;
  case PTX_SINK: put(writer, "wp_ptx::Sink()"); break;
  case PTX_VECTOR:
  case PTX_PAIR:
    for (unsigned i = 0; i < operand->count; i++) {
      put(writer, i == 0 ? "wp_ptx::tie(" : ", ");
      asm_write_destination(writer, &operand->items[i]);
    }
    put(writer, ")");
    break;
  default: asm_fail(writer, ASM_REWRITE_ADVICE, "a PTX destination is not a register");
  }
}
