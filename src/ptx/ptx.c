// PTX's types and state spaces, and questions about parsed instructions.
#include "ptx/ptx.h"

#include <string.h>

G_DEFINE_QUARK(ptx_error, ptx_error)

static const PtxType types[] = {
    {"b32", 'b', 32},     {"u32", 'u', 32},        {"s32", 's', 32},    {"f32", 'f', 32},
    {"b64", 'b', 64},     {"u64", 'u', 64},        {"s64", 's', 64},    {"f64", 'f', 64},
    {"b16", 'b', 16},     {"u16", 'u', 16},        {"s16", 's', 16},    {"f16", 'f', 16},
    {"b8", 'b', 8},       {"u8", 'u', 8},          {"s8", 's', 8},      {"pred", 'p', 1},
    {"b128", 'b', 128},   {"f16x2", 'f', 32},      {"bf16", 'f', 16},   {"bf16x2", 'f', 32},
    {"tf32", 'f', 32},    {"f32x2", 'f', 64},      {"u16x2", 'u', 32},  {"s16x2", 's', 32},
    {"e4m3", 'f', 8},     {"e5m2", 'f', 8},        {"e4m3x2", 'f', 16}, {"e5m2x2", 'f', 16},
    {"u4", 'u', 4},       {"s4", 's', 4},          {"b1", 'b', 1},      {"texref", 'b', 64},
    {"surfref", 'b', 64}, {"samplerref", 'b', 64},
};

const PtxType *ptx_type(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
    if (types[i].name[0] == name[0] && strcmp(types[i].name, name) == 0) return &types[i];
  return NULL;
}

PtxSpace ptx_space(const char *name) {
  static const char *const names[] = {
      [PTX_SPACE_REG] = "reg",       [PTX_SPACE_PARAM] = "param", [PTX_SPACE_GLOBAL] = "global",
      [PTX_SPACE_SHARED] = "shared", [PTX_SPACE_LOCAL] = "local", [PTX_SPACE_CONST] = "const",
  };
  size_t length = strcspn(name, ":");
  for (PtxSpace space = PTX_SPACE_REG; space < G_N_ELEMENTS(names); space++)
    if (strncmp(names[space], name, length) == 0 && !names[space][length]) return space;
  return PTX_SPACE_GENERIC;
}

bool ptx_has_modifier(const PtxStatement *instruction, const char *modifier) {
  for (unsigned i = 0; i < instruction->modifier_count; i++)
    if (strcmp(instruction->modifiers[i], modifier) == 0) return true;
  return false;
}

const PtxType *ptx_instruction_type(const PtxStatement *instruction, unsigned nth) {
  for (unsigned i = 0; i < instruction->modifier_count; i++) {
    const PtxType *type = ptx_type(instruction->modifiers[i]);
    if (type && nth-- == 0) return type;
  }
  return NULL;
}

PtxSpace ptx_instruction_space(const PtxStatement *instruction) {
  for (unsigned i = 0; i < instruction->modifier_count; i++) {
    PtxSpace space = ptx_space(instruction->modifiers[i]);
    if (space != PTX_SPACE_GENERIC) return space;
  }
  return PTX_SPACE_GENERIC;
}

unsigned ptx_instruction_vector(const PtxStatement *instruction) {
  for (unsigned i = 0; i < instruction->modifier_count; i++) {
    const char *modifier = instruction->modifiers[i];
    if (modifier[0] == 'v' && modifier[1] > '0' && modifier[1] <= '9' && !modifier[2])
      return modifier[1] - '0';
  }
  return 1;
}

const char *ptx_file_name(const PtxModule *module, unsigned file) {
  return g_hash_table_lookup(module->files, GUINT_TO_POINTER(file));
}

void ptx_module_free(PtxModule *module) {
  if (!module) return;
  for (unsigned i = 0; i < module->functions->len; i++) {
    PtxFunction *function = module->functions->pdata[i];
    g_ptr_array_unref(function->parameters);
    g_ptr_array_unref(function->results);
  }
  g_ptr_array_unref(module->functions);
  g_ptr_array_unref(module->variables);
  g_hash_table_unref(module->files);
  g_ptr_array_unref(module->allocations);
  g_string_chunk_free(module->strings);
  g_free(module);
}
