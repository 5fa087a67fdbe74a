// Turns a PTX kernel and its launch into a Program. Arguments, the launch's shape and addresses of
// variables become constants. Parameters of calls become registers, so that a callee is inlined by
// decoding it in place.
#include "review/sample/program.h"

#include "codeobj/codeobj.h"

#include <string.h>

enum { MAX_CALL_DEPTH = 6, MAX_INLINED_INSTRUCTIONS = 200000, BUFFER_SHIFT = 40 };

// `slots` is what the instruction expands to in machine code, roughly. An opcode that is not here
// is OP_OPAQUE.
static const struct Opcode {
  const char *name;
  Op op;
  SiteKind kind;
  float slots;
} opcodes[] = {
    {"mov", OP_MOV, SITE_PLAIN, 0},
    {"cvta", OP_MOV, SITE_PLAIN, 0},
    {"add", OP_ADD, SITE_PLAIN, 1},
    {"sub", OP_SUB, SITE_PLAIN, 1},
    {"mul", OP_MUL, SITE_PLAIN, 1},
    {"mul24", OP_MUL, SITE_PLAIN, 1},
    {"mad", OP_MAD, SITE_PLAIN, 1},
    {"mad24", OP_MAD, SITE_PLAIN, 1},
    {"fma", OP_MAD, SITE_PLAIN, 1},
    {"div", OP_DIV, SITE_SPECIAL_FUNCTION, 16},
    {"rem", OP_REM, SITE_SPECIAL_FUNCTION, 20},
    {"abs", OP_ABS, SITE_PLAIN, 0},
    {"neg", OP_NEG, SITE_PLAIN, 0},
    {"min", OP_MIN, SITE_PLAIN, 1},
    {"max", OP_MAX, SITE_PLAIN, 1},
    {"and", OP_AND, SITE_PLAIN, 1},
    {"or", OP_OR, SITE_PLAIN, 1},
    {"xor", OP_XOR, SITE_PLAIN, 1},
    {"not", OP_NOT, SITE_PLAIN, 0},
    {"shl", OP_SHL, SITE_PLAIN, 1},
    {"shr", OP_SHR, SITE_PLAIN, 1},
    {"bfe", OP_BFE, SITE_PLAIN, 1},
    {"bfi", OP_BFI, SITE_PLAIN, 1},
    {"popc", OP_POPC, SITE_PLAIN, 1},
    {"clz", OP_CLZ, SITE_PLAIN, 1},
    {"bfind", OP_BFIND, SITE_PLAIN, 1},
    {"brev", OP_BREV, SITE_PLAIN, 1},
    {"selp", OP_SELP, SITE_PLAIN, 1},
    {"setp", OP_SETP, SITE_PLAIN, 1},
    {"cvt", OP_CVT, SITE_PLAIN, 0.5F},
    {"sqrt", OP_SQRT, SITE_SPECIAL_FUNCTION, 8},
    {"rcp", OP_RCP, SITE_SPECIAL_FUNCTION, 8},
    {"rsqrt", OP_OPAQUE, SITE_SPECIAL_FUNCTION, 1},
    {"ex2", OP_OPAQUE, SITE_SPECIAL_FUNCTION, 1},
    {"lg2", OP_OPAQUE, SITE_SPECIAL_FUNCTION, 1},
    {"sin", OP_OPAQUE, SITE_SPECIAL_FUNCTION, 1},
    {"cos", OP_OPAQUE, SITE_SPECIAL_FUNCTION, 1},
    {"tanh", OP_OPAQUE, SITE_SPECIAL_FUNCTION, 1},
    {"tex", OP_OPAQUE, SITE_SPECIAL_FUNCTION, 8},
    {"mma", OP_OPAQUE, SITE_MATRIX, 8},
    {"wmma", OP_OPAQUE, SITE_MATRIX, 16},
    {"wgmma", OP_OPAQUE, SITE_MATRIX, 32},
    {"shfl", OP_SHUFFLE, SITE_SHUFFLE, 1},
    {"redux", OP_OPAQUE, SITE_SHUFFLE, 1},
    {"vote", OP_VOTE, SITE_SHUFFLE, 1},
    {"activemask", OP_VOTE, SITE_SHUFFLE, 1},
    {"ld", OP_MEMORY, SITE_LOAD, 1},
    {"ldu", OP_MEMORY, SITE_LOAD, 1},
    {"st", OP_MEMORY, SITE_STORE, 1},
    {"atom", OP_MEMORY, SITE_ATOMIC, 1},
    {"red", OP_MEMORY, SITE_ATOMIC, 1},
    {"bar", OP_BARRIER, SITE_BARRIER, 2},
    {"barrier", OP_BARRIER, SITE_BARRIER, 2},
    {"mbarrier", OP_OTHER_SYNC, SITE_PLAIN, 1},
    {"membar", OP_OTHER_SYNC, SITE_PLAIN, 8},
    {"fence", OP_OTHER_SYNC, SITE_PLAIN, 8},
    {"bra", OP_BRANCH, SITE_PLAIN, 1},
    {"ret", OP_EXIT, SITE_PLAIN, 1},
    {"exit", OP_EXIT, SITE_PLAIN, 1},
    {"trap", OP_EXIT, SITE_PLAIN, 1},
};

// Comparisons, and the roundings of cvt in the same terms. A u after a name adds "unordered".
static const struct {
  const char *name;
  unsigned outcomes;
} comparisons[] = {
    {"lt", 1}, {"eq", 2},  {"le", 3},  {"gt", 4},  {"ne", 5},  {"ge", 6},  {"ls", 3},
    {"hs", 6}, {"num", 7}, {"nan", 8}, {"rmi", 1}, {"rni", 2}, {"rpi", 4},
};

typedef struct {
  const PtxModule *module;
  const PtxFunction *kernel;
  const Shape *shape;
  const GArray *arguments;
  Recorder *recorder;
  Program program;
  GHashTable *constants;  // Value to register.
  GHashTable *variables;  // PtxVariable to the register with its address.
  GHashTable *parameters; // "ADDRESS+OFFSET" of a parameter to its register.
  GHashTable *aliases;    // A callee's parameter to the caller's PtxVariable.
  GHashTable *user_files; // File number to interned path.
  uint64_t shared_end, local_end, buffer_count;
  Place place;
  unsigned depth;
} Decoder;

static Register *register_at(const Decoder *decoder, unsigned number) {
  return &g_array_index(decoder->program.registers, Register, number);
}

static unsigned add_register(Decoder *decoder, Register value) {
  g_array_append_val(decoder->program.registers, value);
  return decoder->program.registers->len - 1;
}

static unsigned constant(Decoder *decoder, uint64_t value) {
  unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(decoder->constants, (void *)value));
  if (number || !value) return number;
  number = add_register(decoder, (Register){.scalar = value});
  g_hash_table_insert(decoder->constants, (void *)value, GUINT_TO_POINTER(number));
  return number;
}

static Space space_of(PtxSpace space) {
  static const Space spaces[] = {[PTX_SPACE_GLOBAL] = IN_GLOBAL,
                                 [PTX_SPACE_SHARED] = IN_SHARED,
                                 [PTX_SPACE_LOCAL] = IN_LOCAL,
                                 [PTX_SPACE_CONST] = IN_CONSTANT};
  return spaces[space];
}

static uint64_t add_far_buffer(Decoder *decoder, Buffer buffer) {
  buffer.base = ++decoder->buffer_count << BUFFER_SHIFT;
  return recorder_add_buffer(decoder->recorder, buffer)->base;
}

static const char *variable_name(const PtxVariable *variable) {
  g_autofree char *name = codeobj_demangle(variable->name);
  const char *last = strrchr(name, ':');
  return g_intern_string(last ? last + 1 : name);
}

static uint64_t place_variable(Decoder *decoder, const PtxVariable *variable) {
  enum { DYNAMIC_SHARED_BASE = 48 * 1024 };
  Buffer buffer = {variable_name(variable), space_of(variable->space), -1, .size = variable->size};
  if (buffer.space == IN_GLOBAL || buffer.space == IN_CONSTANT)
    return add_far_buffer(decoder, buffer);
  uint64_t *end = buffer.space == IN_SHARED ? &decoder->shared_end : &decoder->local_end;
  uint64_t alignment = MAX(variable->alignment, 1);
  buffer.base =
      variable->external ? DYNAMIC_SHARED_BASE : (*end + alignment - 1) / alignment * alignment;
  if (!variable->external) *end = buffer.base + variable->size;
  if (buffer.space == IN_SHARED) recorder_add_buffer(decoder->recorder, buffer);
  return buffer.base;
}

static unsigned variable_address(Decoder *decoder, const PtxVariable *variable) {
  if (variable->space == PTX_SPACE_PARAM) return REGISTER_DATA;
  if (!g_hash_table_contains(decoder->variables, variable))
    g_hash_table_insert(decoder->variables, (void *)variable,
                        GUINT_TO_POINTER(constant(decoder, place_variable(decoder, variable))));
  return GPOINTER_TO_UINT(g_hash_table_lookup(decoder->variables, variable));
}

static unsigned special_register(Decoder *decoder, const PtxOperand *operand) {
  const char *name = operand->name;
  unsigned axis = operand->component ? (unsigned)(operand->component[0] - 'x') % 3 : 0;
  if (g_str_equal(name, "%tid")) return REGISTER_TID + axis;
  if (g_str_equal(name, "%ctaid")) return REGISTER_CTAID + axis;
  if (g_str_equal(name, "%ntid")) return constant(decoder, decoder->shape->block[axis]);
  if (g_str_equal(name, "%nctaid")) return constant(decoder, decoder->shape->grid[axis]);
  if (g_str_equal(name, "%laneid")) return REGISTER_LANE;
  if (g_str_equal(name, "%warpid")) return REGISTER_WARP;
  if (g_str_equal(name, "%lanemask_lt")) return REGISTER_LANES_BELOW;
  return g_str_equal(name, "WARP_SZ") ? constant(decoder, 32) : REGISTER_DATA;
}

// `frame` is the number of the function's first register.
static unsigned operand_register(Decoder *decoder, unsigned frame, const PtxOperand *operand) {
  if (operand->kind == PTX_INTEGER || operand->float_bits) return constant(decoder, operand->value);
  if (operand->kind == PTX_ADDRESS) return operand_register(decoder, frame, operand->items);
  if (operand->kind != PTX_NAME) return REGISTER_DATA;
  if (!operand->variable) return special_register(decoder, operand);
  if (operand->variable->space != PTX_SPACE_REG)
    return variable_address(decoder, operand->variable);
  return frame + operand->variable->slot + operand->element;
}

// Whether the kernel uses what `load` gave as a global pointer.
static bool is_used_as_pointer(const PtxFunction *kernel, const PtxOperand *loaded) {
  for (unsigned i = 0; i < kernel->statement_count; i++) {
    const PtxStatement *statement = &kernel->statements[i];
    if (statement->operand_count == 2 && g_str_equal(statement->name, "cvta") &&
        statement->operands[1].name == loaded->name)
      return true;
  }
  return false;
}

static Register argument_value(Decoder *decoder, unsigned index, const PtxType *type,
                               const PtxOperand *result) {
  const PtxVariable *parameter = decoder->kernel->parameters->pdata[index];
  Argument argument = {0};
  if (index < decoder->arguments->len)
    argument = g_array_index(decoder->arguments, Argument, index);
  if (parameter->size * 8 > MAX(type->bits, 32) && argument.kind != ARGUMENT_INTEGER)
    argument = (Argument){.name = argument.name};
  bool is_unknown = argument.kind == ARGUMENT_UNKNOWN;
  uint8_t doubt = argument.is_assumed || is_unknown ? DOUBT_ASSUMED : 0;
  if (type->bits == 64 && (argument.kind == ARGUMENT_POINTER ||
                           (is_unknown && is_used_as_pointer(decoder->kernel, result)))) {
    Buffer buffer = {argument.name, IN_GLOBAL, (int)index, .size = argument.integer,
                     .size_is_assumed = argument.is_assumed};
    return (Register){.scalar = add_far_buffer(decoder, buffer)};
  }
  if (argument.kind == ARGUMENT_REAL && !doubt)
    return (Register){.scalar = value_from_real(type, argument.real)};
  if (type->kind == 'f' || argument.kind == ARGUMENT_REAL || (is_unknown && type->bits < 32))
    return (Register){.scalar = value_stand_in(type), .doubt = DOUBT_DATA};
  return (Register){.scalar = is_unknown ? ASSUMED_INTEGER : argument.integer, .doubt = doubt};
}

static unsigned parameter_register(Decoder *decoder, const PtxVariable *variable, int64_t offset,
                                   const PtxType *type, const PtxOperand *value) {
  if (!variable || variable->space != PTX_SPACE_PARAM) return REGISTER_DATA;
  const PtxVariable *alias = g_hash_table_lookup(decoder->aliases, variable);
  g_autofree char *key = g_strdup_printf("%p+%ld", (void *)(alias ? alias : variable), offset);
  unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(decoder->parameters, key)), index;
  if (number) return number;
  Register initial = {.scalar = value_stand_in(type), .doubt = DOUBT_DATA | DOUBT_VARYING};
  if (g_ptr_array_find(decoder->kernel->parameters, variable, &index)) {
    initial = argument_value(decoder, index, type, value);
    initial.is_argument = true;
  }
  number = add_register(decoder, initial);
  g_hash_table_insert(decoder->parameters, g_steal_pointer(&key), GUINT_TO_POINTER(number));
  return number;
}

static void emit(Decoder *decoder, Instruction instruction, Site site) {
  for (unsigned i = 0; i < instruction.result_count; i++) {
    if (instruction.results[i] < REGISTER_FIRST_FREE)
      instruction.results[i] = add_register(decoder, (Register){0});
    Register *result = register_at(decoder, instruction.results[i]);
    result->definitions = result->definitions || instruction.guard ? 2 : 1;
  }
  site.place = decoder->place;
  instruction.site = recorder_add_site(decoder->recorder, site);
  g_array_append_val(decoder->program.instructions, instruction);
}

static const PtxOperand *elements_of(const PtxOperand *operand, unsigned *count) {
  bool is_group = operand->kind == PTX_VECTOR || operand->kind == PTX_PAIR;
  *count = is_group ? operand->count : 1;
  return is_group ? operand->items : operand;
}

static void decode_parameter_move(Decoder *decoder, unsigned frame, Instruction move,
                                  bool is_load) {
  const PtxOperand *address = &move.statement->operands[is_load];
  unsigned count;
  const PtxOperand *values = elements_of(&move.statement->operands[!is_load], &count);
  move.op = OP_MOV;
  move.result_count = 1;
  for (unsigned i = 0; i < count && address->kind == PTX_ADDRESS; i++) {
    unsigned value = operand_register(decoder, frame, &values[i]);
    unsigned slot =
        parameter_register(decoder, address->items->variable,
                           address->value + i * move.type->bits / 8, move.type, &values[i]);
    move.results[0] = is_load ? value : slot;
    move.sources[0] = is_load ? slot : value;
    emit(decoder, move, (Site){0});
  }
}

static void decode_operands(Decoder *decoder, unsigned frame, Instruction *instruction) {
  const PtxStatement *statement = instruction->statement;
  unsigned source_count = 0, count;
  for (unsigned i = 0; i < statement->operand_count; i++) {
    const PtxOperand *operand = &statement->operands[i], *elements = elements_of(operand, &count);
    bool is_result = i == 0 && operand->kind != PTX_ADDRESS && operand->kind != PTX_INTEGER &&
                     instruction->op < OP_BRANCH;
    if (operand->kind == PTX_ADDRESS && source_count == 0) instruction->offset = operand->value;
    for (unsigned k = 0; k < count; k++) {
      unsigned number = operand_register(decoder, frame, &elements[k]);
      if (is_result && instruction->result_count < MAX_RESULTS)
        instruction->results[instruction->result_count++] =
            elements[k].variable && elements[k].variable->space == PTX_SPACE_REG ? number : 0;
      if (!is_result && source_count < MAX_SOURCES) instruction->sources[source_count++] = number;
    }
    if (instruction->op == OP_MOV && !is_result && count > 1)
      instruction->op = count == 2 ? OP_PACK : OP_OPAQUE;
  }
}

static void decode_modifiers(Instruction *instruction) {
  const PtxStatement *statement = instruction->statement;
  instruction->is_wide = ptx_has_modifier(statement, "wide");
  instruction->is_high =
      ptx_has_modifier(statement, "hi") || ptx_has_modifier(statement, "shiftamt");
  const char *first = statement->modifier_count ? statement->modifiers[0] : "";
  for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++)
    if (g_str_has_prefix(first, comparisons[i].name))
      instruction->compare =
          comparisons[i].outcomes | (g_str_has_suffix(first, "u") ? COMPARE_UNORDERED : 0);
  if (g_str_equal(first, "lo")) instruction->compare = COMPARE_LESS;
  if (g_str_equal(first, "hi")) instruction->compare = COMPARE_GREATER;

  Space space = space_of(ptx_instruction_space(statement));
  if (instruction->op == OP_MEMORY) {
    instruction->space = space;
    instruction->width =
        CLAMP(instruction->type->bits / 8 * ptx_instruction_vector(statement), 1, 32);
  } else if (g_str_equal(statement->name, "cvta") && space != IN_GLOBAL) {
    int64_t window = (int64_t)space << WINDOW_SHIFT;
    instruction->offset = ptx_has_modifier(statement, "to") ? -window : window;
  }
}

static bool is_computable(const PtxType *type) {
  return type->kind == 'f' ? g_str_equal(type->name, "f32") || g_str_equal(type->name, "f64")
                           : type->bits <= 64;
}

static void refine(Decoder *decoder, Instruction *instruction, Site *site) {
  const PtxStatement *statement = instruction->statement;
  bool has_double = ptx_has_modifier(statement, "f64");
  Op op = instruction->op;
  if (has_double && op == OP_CVT)
    site->kind = SITE_DOUBLE_CONVERSION;
  else if (has_double && site->slots > 0 && op != OP_MEMORY && op != OP_SELP &&
           site->kind != SITE_MATRIX)
    site->kind = SITE_DOUBLE;
  if (ptx_has_modifier(statement, "approx")) site->slots = 1;
  // ptxas multiplies by the reciprocal of a constant.
  const Register *divisor = register_at(decoder, instruction->sources[1]);
  if ((op == OP_DIV || op == OP_REM) && instruction->type->kind != 'f' && !divisor->definitions)
    *site = (Site){.slots = 4};
  site->is_aggregated = instruction->type->kind != 'f' && !ptx_has_modifier(statement, "cas") &&
                        !ptx_has_modifier(statement, "exch") && !ptx_has_modifier(statement, "inc");
  if (op == OP_BARRIER && ptx_has_modifier(statement, "warp")) {
    instruction->op = OP_OPAQUE;
    *site = (Site){.slots = 1};
  }
  if (op <= OP_LAST_ARITHMETIC && op != OP_MOV &&
      !(is_computable(instruction->type) && is_computable(instruction->source_type)))
    instruction->op = OP_OPAQUE;
}

// cp.async is a global load and a shared store. ldmatrix reads a 16-byte row at each address.
static bool decode_compound(Decoder *decoder, Instruction access) {
  const PtxStatement *statement = access.statement;
  access.op = OP_MEMORY;
  if (g_str_equal(statement->name, "ldmatrix") && ptx_has_modifier(statement, "x4")) {
    access.space = space_of(ptx_instruction_space(statement));
    access.width = 16;
    emit(decoder, access, (Site){.kind = SITE_LOAD, .slots = 1});
    return true;
  }
  if (!g_str_equal(statement->name, "cp") || statement->operand_count < 3 ||
      ptx_has_modifier(statement, "bulk"))
    return false;
  access.width = CLAMP(statement->operands[2].value, 4, 16);
  Instruction load = access;
  load.space = IN_GLOBAL;
  load.sources[0] = access.sources[1];
  load.offset = statement->operands[1].value;
  emit(decoder, load, (Site){.kind = SITE_LOAD, .slots = 1});
  access.space = IN_SHARED;
  emit(decoder, access, (Site){.kind = SITE_STORE});
  return true;
}

static void decode_function(Decoder *decoder, const PtxFunction *function);

static void alias_parameters(Decoder *decoder, const GPtrArray *own, const PtxOperand *list) {
  for (unsigned i = 0; i < own->len && i < list->count; i++)
    g_hash_table_insert(decoder->aliases, own->pdata[i], (void *)list->items[i].variable);
}

// A call that is not inlined leaves its results as stand-ins.
static void decode_call(Decoder *decoder, const PtxStatement *call) {
  unsigned at = call->operand_count > 1 && call->operands[0].kind == PTX_LIST;
  if (call->operand_count == 0 || decoder->depth == MAX_CALL_DEPTH ||
      decoder->program.instructions->len > MAX_INLINED_INSTRUCTIONS)
    return;
  for (unsigned i = 0; i < decoder->module->functions->len; i++) {
    const PtxFunction *callee = decoder->module->functions->pdata[i];
    if (callee->name != call->operands[at].name) continue;
    if (at) alias_parameters(decoder, callee->results, &call->operands[0]);
    if (at + 1 < call->operand_count)
      alias_parameters(decoder, callee->parameters, &call->operands[at + 1]);
    decoder->depth++;
    decode_function(decoder, callee);
    decoder->depth--;
  }
}

static void decode_instruction(Decoder *decoder, unsigned frame, const PtxStatement *statement) {
  struct Opcode opcode = {NULL, OP_OPAQUE, SITE_PLAIN, 1};
  for (size_t i = 0; i < G_N_ELEMENTS(opcodes) && !opcode.name; i++)
    if (g_str_equal(opcodes[i].name, statement->name)) opcode = opcodes[i];
  const PtxType *first = ptx_instruction_type(statement, 0);
  const PtxType *second = ptx_instruction_type(statement, 1);
  Instruction instruction = {opcode.op, statement, .type = first ? first : ptx_type("b32")};
  instruction.source_type = second ? second : instruction.type;
  if (statement->guard) {
    instruction.guard = operand_register(decoder, frame, statement->guard);
    instruction.negates_guard = statement->guard->negated;
  }
  if (ptx_instruction_space(statement) == PTX_SPACE_PARAM && opcode.op == OP_MEMORY &&
      statement->operand_count == 2) {
    decode_parameter_move(decoder, frame, instruction, opcode.kind == SITE_LOAD);
    return;
  }
  Site site = {.kind = opcode.kind, .slots = opcode.slots};
  decode_operands(decoder, frame, &instruction);
  if (!opcode.name && decode_compound(decoder, instruction)) return;
  decode_modifiers(&instruction);
  refine(decoder, &instruction, &site);
  if (decoder->depth > 0 && g_str_equal(statement->name, "ret")) instruction.op = OP_BRANCH;
  emit(decoder, instruction, site);
}

// The innermost place that is not in a library's header.
static void follow_location(Decoder *decoder, const PtxLocation *location) {
  for (; location; location = location->inlined_at) {
    void *key = GUINT_TO_POINTER(location->file);
    if (!g_hash_table_contains(decoder->user_files, key))
      g_hash_table_insert(decoder->user_files, key,
                          (void *)sample_user_file(ptx_file_name(decoder->module, location->file)));
    const char *file = g_hash_table_lookup(decoder->user_files, key);
    if (!file || !location->line) continue;
    decoder->place = (Place){file, location->line, location->column};
    return;
  }
}

static void decode_function(Decoder *decoder, const PtxFunction *function) {
  GArray *code = decoder->program.instructions, *registers = decoder->program.registers;
  unsigned frame = registers->len;
  g_array_set_size(registers, frame + function->register_count);
  g_autofree unsigned *starts = g_new(unsigned, function->statement_count + 1);
  for (unsigned i = 0; i < function->statement_count; i++) {
    const PtxStatement *statement = &function->statements[i];
    starts[i] = code->len;
    if (statement->kind != PTX_INSTRUCTION) continue;
    follow_location(decoder, statement->location);
    if (g_str_equal(statement->name, "call"))
      decode_call(decoder, statement);
    else
      decode_instruction(decoder, frame, statement);
  }
  starts[function->statement_count] = code->len;
  for (unsigned i = 0; i < function->statement_count; i++) {
    const PtxStatement *statement = &function->statements[i];
    if (starts[i] == starts[i + 1]) continue;
    Instruction *branch = &g_array_index(code, Instruction, starts[i]);
    if (branch->op != OP_BRANCH || branch->statement != statement) continue;
    int label = statement->operand_count ? statement->operands[0].label : -1;
    branch->target = label >= 0 ? starts[label] : code->len;
  }
}

Program program_decode(const PtxModule *module, const PtxFunction *kernel, const Shape *shape,
                       const GArray *arguments, Recorder *recorder) {
  g_autoptr(GHashTable) constants = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) variables = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) parameters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) aliases = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) user_files = g_hash_table_new(NULL, NULL);
  Program program = {.instructions = g_array_new(false, false, sizeof(Instruction)),
                     .registers = g_array_new(false, true, sizeof(Register))};
  Decoder decoder = {module,    kernel,    shape,      arguments, recorder,   program,
                     constants, variables, parameters, aliases,   user_files, .depth = 0};
  g_array_set_size(program.registers, REGISTER_FIRST_FREE);
  *register_at(&decoder, REGISTER_DATA) = (Register){.scalar = 1, .doubt = DOUBT_DATA};
  decode_function(&decoder, kernel);
  emit(&decoder, (Instruction){.op = OP_EXIT}, (Site){0});
  program_find_blocks(&program);
  return program;
}
