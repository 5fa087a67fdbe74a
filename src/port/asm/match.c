// Looks an instruction up in the tables of forms.c, and spells the C++ function that it becomes.
#include "port/asm/forms.h"

#include <string.h>

enum { MAX_MODIFIERS = 16 };

// Part of a table's string.
typedef struct {
  const char *text;
  size_t length;
} Word;

// An instruction's modifiers that nothing has accounted for yet, and the words of its pattern.
typedef struct {
  const char *left[MAX_MODIFIERS], *matched[MAX_MODIFIERS + 1];
  unsigned left_count, matched_count;
} Modifiers;

// Takes the next word off the front of `list`.
static bool next_word(Word *list, char separator, Word *word) {
  if (list->length == 0) return false;
  const char *end = memchr(list->text, separator, list->length);
  *word = (Word){list->text, end ? (size_t)(end - list->text) : list->length};
  size_t used = word->length + (end != NULL);
  *list = (Word){list->text + used, list->length - used};
  return true;
}

static Word whole(const char *text) { return (Word){text, strlen(text)}; }

static bool is_among(const char *name, Word alternatives) {
  for (Word word; next_word(&alternatives, '|', &word);) {
    bool is_prefix = word.length > 0 && word.text[word.length - 1] == '*';
    size_t length = word.length - is_prefix;
    if (strncmp(name, word.text, length) == 0 && (is_prefix || name[length] == '\0')) return true;
  }
  return false;
}

// Removes and returns the first modifier that is among `alternatives`.
static const char *take(Modifiers *modifiers, Word alternatives) {
  for (unsigned i = 0; i < modifiers->left_count; i++) {
    const char *name = modifiers->left[i];
    if (!is_among(name, alternatives)) continue;
    modifiers->left_count--;
    for (; i < modifiers->left_count; i++) modifiers->left[i] = modifiers->left[i + 1];
    return name;
  }
  return NULL;
}

static bool has_opcode(const char *pattern, const char *opcode) {
  return is_among(opcode, (Word){pattern, strcspn(pattern, ".")});
}

static bool match_pattern(const char *pattern, const PtxStatement *instruction,
                          Modifiers *modifiers) {
  if (!has_opcode(pattern, instruction->name) || instruction->modifier_count > MAX_MODIFIERS)
    return false;
  *modifiers = (Modifiers){.matched = {instruction->name},
                           .matched_count = 1,
                           .left_count = instruction->modifier_count};
  for (unsigned i = 0; i < modifiers->left_count; i++)
    modifiers->left[i] = instruction->modifiers[i];
  Word words = whole(pattern), word;
  next_word(&words, '.', &word);
  while (next_word(&words, '.', &word)) {
    const char *name = take(modifiers, word);
    if (!name) return false;
    modifiers->matched[modifiers->matched_count++] = name;
  }
  return true;
}

static void append_name(GString *list, const char *separator, Word name) {
  g_string_append_printf(list, "%swp_ptx::%.*s", list->len ? separator : "", (int)name.length,
                         name.text);
}

static void take_options(Modifiers *modifiers, Word options, GString *flags) {
  for (Word option, name, flag; next_word(&options, ' ', &option);) {
    Word meaning = option;
    if (!next_word(&meaning, '=', &name)) continue;
    if (name.length == option.length) meaning = name;
    bool is_present = false;
    while (take(modifiers, name)) is_present = true;
    while (is_present && next_word(&meaning, '+', &flag)) append_name(flags, " | ", flag);
  }
}

static void append_type(GString *list, const char *name) {
  static const char *const builtin[][2] = {
      {"pred", "bool"},        {"f32", "float"},        {"f64", "double"},
      {"s32", "int"},          {"s8", "int8_t"},        {"s16", "int16_t"},
      {"s64", "int64_t"},      {"u32|b32", "unsigned"}, {"u8|b8", "uint8_t"},
      {"u16|b16", "uint16_t"}, {"u64|b64", "uint64_t"}};
  for (size_t i = 0; i < G_N_ELEMENTS(builtin); i++) {
    if (!is_among(name, whole(builtin[i][0]))) continue;
    g_string_append_printf(list, "%s%s", list->len ? ", " : "", builtin[i][1]);
    return;
  }
  append_name(list, ", ", whole(name));
}

// What is left once the options are gone must be the types, in order.
static bool match_types(const Modifiers *modifiers, Word types, GString *arguments) {
  unsigned i = 0;
  for (Word slot; next_word(&types, ' ', &slot); i++) {
    bool is_implied = slot.text[0] == '-';
    if (i == modifiers->left_count ||
        !is_among(modifiers->left[i], (Word){slot.text + is_implied, slot.length - is_implied}))
      return false;
    if (!is_implied) append_type(arguments, modifiers->left[i]);
  }
  return i == modifiers->left_count;
}

static bool match_operand(char letter, const PtxOperand *operand) {
  switch (letter) {
  case 'm': return operand->kind == PTX_ADDRESS && operand->count == 1;
  case 'v': return operand->kind == PTX_VECTOR;
  case '0': return operand->kind == PTX_INTEGER && operand->value == 0;
  case '\0': return false;
  default: return operand->kind != PTX_ADDRESS;
  }
}

static bool match_operands(const char *letters, const PtxOperand *operands, unsigned count) {
  if (count < strcspn(letters, "?")) return false;
  for (unsigned i = 0; i < count; i++, letters++) {
    letters += *letters == '?';
    if (!match_operand(*letters, &operands[i])) return false;
  }
  return true;
}

static GString *function_name(const AsmForm *form, const Modifiers *modifiers) {
  const char *recipe = form->function;
  GString *name = g_string_new(recipe && *recipe == '_' ? "" : "wp_ptx::");
  for (unsigned i = 0; !recipe && i < modifiers->matched_count; i++)
    g_string_append_printf(name, "%s%s", i ? "_" : "", modifiers->matched[i]);
  for (; recipe && *recipe; recipe++) {
    if (*recipe == '$')
      g_string_append(name, modifiers->matched[*++recipe - '0']);
    else
      g_string_append_c(name, *recipe);
  }
  return name;
}

// Returns the callee, or NULL if the instruction is not of this form.
static char *match_form(const AsmForm *form, const PtxStatement *instruction, unsigned operands) {
  Modifiers modifiers;
  if (!match_pattern(form->pattern, instruction, &modifiers) ||
      !match_operands(form->operands, instruction->operands, operands))
    return NULL;
  g_autoptr(GString) flags = g_string_new(NULL);
  g_autoptr(GString) arguments = g_string_new(NULL);
  take_options(&modifiers, whole(form->options), flags);
  if (!match_types(&modifiers, whole(form->types), arguments)) return NULL;
  g_string_append_printf(arguments, "%s%s", arguments->len && flags->len ? ", " : "", flags->str);
  GString *callee = function_name(form, &modifiers);
  if (arguments->len) g_string_append_printf(callee, "<%s>", arguments->str);
  return g_string_free(callee, false);
}

bool asm_match(const PtxStatement *instruction, AsmMatch *match) {
  unsigned operands = instruction->operand_count;
  if (operands > 0 && ptx_has_modifier(instruction, "L2::cache_hint")) operands--;
  for (const AsmFamily *family = asm_families; family->header; family++) {
    for (const AsmForm *form = family->forms; form->pattern; form++) {
      *match = (AsmMatch){form, family->header, match_form(form, instruction, operands), operands};
      if (match->callee) return true;
    }
  }
  return false;
}

const AsmForm *asm_form(const PtxStatement *instruction) {
  AsmMatch match;
  if (!asm_match(instruction, &match)) return NULL;
  g_free(match.callee);
  return match.form;
}

bool asm_is_opcode(const char *opcode) {
  for (const AsmFamily *family = asm_families; family->header; family++)
    for (const AsmForm *form = family->forms; form->pattern; form++)
      if (has_opcode(form->pattern, opcode)) return true;
  for (const AsmRefusal *row = asm_refused_instructions; row->pattern; row++)
    if (has_opcode(row->pattern, opcode)) return true;
  return false;
}

const AsmRefusal *asm_refused_instruction(const PtxStatement *instruction) {
  Modifiers modifiers;
  for (const AsmRefusal *row = asm_refused_instructions; row->pattern; row++)
    if (match_pattern(row->pattern, instruction, &modifiers)) return row;
  return NULL;
}

const AsmRefusal *asm_refused_register(const char *name) {
  for (const AsmRefusal *row = asm_refused_registers; row->pattern; row++)
    if (is_among(name, whole(row->pattern))) return row;
  return NULL;
}

const AsmRegister *asm_special_register(const char *name) {
  for (const AsmRegister *row = asm_registers; row->pattern; row++)
    if (is_among(name, whole(row->pattern))) return row;
  return NULL;
}

char *asm_mnemonic(const PtxStatement *instruction) {
  GString *text = g_string_new(instruction->name);
  for (unsigned i = 0; i < instruction->modifier_count; i++)
    g_string_append_printf(text, ".%s", instruction->modifiers[i]);
  return g_string_free(text, false);
}
