// Finds an instruction's encoding by its leading bits, and decodes operands and the scalar
// encodings. Field positions are those of chapter 13 of AMD's CDNA3 instruction set manual.
#include "vgpu/isa/decoder.h"

#include <stdio.h>
#include <string.h>

static const struct {
  uint8_t bytes;
  bool is_float;
} TYPES[] = {
    [ISA_VOID] = {0, false},  [ISA_U8] = {1, false},    [ISA_I8] = {1, false},
    [ISA_FP8] = {1, true},    [ISA_BF8] = {1, true},    [ISA_U16] = {2, false},
    [ISA_I16] = {2, false},   [ISA_F16] = {2, true},    [ISA_BF16] = {2, true},
    [ISA_B32] = {4, false},   [ISA_F32] = {4, true},    [ISA_XF32] = {4, true},
    [ISA_F16X2] = {4, true},  [ISA_B64] = {8, false},   [ISA_I64] = {8, false},
    [ISA_F64] = {8, true},    [ISA_MASK] = {8, false},  [ISA_B96] = {12, false},
    [ISA_B128] = {16, false}, [ISA_B256] = {32, false}, [ISA_B512] = {64, false},
};

unsigned isa_type_bytes(IsaType type) { return TYPES[type].bytes; }

bool isa_type_is_float(IsaType type) { return TYPES[type].is_float; }

enum {
  INLINE_ZERO = 128,
  INLINE_LAST_POSITIVE = 192,
  INLINE_LAST_NEGATIVE = 208,
  INLINE_FIRST_FLOAT = 240,
  INLINE_LAST_FLOAT = 248,
};

// 0.5, 1, 2 and 4 with both signs, and 1/(2 pi).
static const struct {
  uint16_t f16;
  uint32_t f32;
  uint64_t f64;
} INLINE_FLOATS[] = {
    {0x3800, 0x3f000000, 0x3fe0000000000000}, {0xb800, 0xbf000000, 0xbfe0000000000000},
    {0x3c00, 0x3f800000, 0x3ff0000000000000}, {0xbc00, 0xbf800000, 0xbff0000000000000},
    {0x4000, 0x40000000, 0x4000000000000000}, {0xc000, 0xc0000000, 0xc000000000000000},
    {0x4400, 0x40800000, 0x4010000000000000}, {0xc400, 0xc0800000, 0xc010000000000000},
    {0x3118, 0x3e22f983, 0x3fc45f306dc9c882},
};

static uint64_t inline_float(unsigned index, IsaType type) {
  if (type == ISA_F16 || type == ISA_F16X2) return INLINE_FLOATS[index].f16;
  return isa_type_bytes(type) == 8 ? INLINE_FLOATS[index].f64 : INLINE_FLOATS[index].f32;
}

static uint64_t expand_literal(uint32_t literal, IsaType type) {
  if (type == ISA_F64) return (uint64_t)literal << 32;
  return type == ISA_I64 ? (uint64_t)(int32_t)literal : literal;
}

static IsaOperand constant(uint64_t value, IsaType type) {
  IsaOperand operand = decoder_register(ISA_CONSTANT, 0, type);
  operand.value = value;
  return operand;
}

IsaOperand decoder_register(IsaFile file, unsigned index, IsaType type) {
  if (type == ISA_VOID) return (IsaOperand){0};
  return (IsaOperand){
      .file = file, .index = index, .type = type, .count = (isa_type_bytes(type) + 3) / 4};
}

IsaOperand decoder_source(Decoder *decoder, unsigned field, IsaType type) {
  if (type == ISA_VOID) return (IsaOperand){0};
  if (field >= SOURCE_VGPR) return decoder_register(ISA_VGPR, field - SOURCE_VGPR, type);
  if (field == SOURCE_LITERAL) {
    // Only the one-word encodings have room for a literal.
    decoder->invalid |= decoder_field(decoder, 31, 30) == 3;
    decoder->instruction->size = 8;
    return constant(expand_literal(decoder_field(decoder, 63, 32), type), type);
  }
  if (field >= INLINE_ZERO && field <= INLINE_LAST_POSITIVE)
    return constant(field - INLINE_ZERO, type);
  if (field > INLINE_LAST_POSITIVE && field <= INLINE_LAST_NEGATIVE)
    return constant((uint64_t)INLINE_LAST_POSITIVE - field, type);
  if (field >= INLINE_FIRST_FLOAT && field <= INLINE_LAST_FLOAT)
    return constant(inline_float(field - INLINE_FIRST_FLOAT, type), type);
  return decoder_register(ISA_SGPR, field, type);
}

bool decoder_begin(Decoder *decoder, const IsaOpcode *opcode, unsigned size) {
  decoder->instruction->opcode = opcode;
  decoder->instruction->size = size;
  decoder->invalid |= !opcode->name;
  return opcode->form != ISA_UNSUPPORTED && opcode->form != ISA_NOP;
}

static void decode_scalar_operands(Decoder *decoder, const IsaOpcode *opcode) {
  if (!decoder_begin(decoder, opcode, 4)) return;
  IsaInstruction *out = decoder->instruction;
  out->dst = decoder_register(ISA_SGPR, decoder_field(decoder, 22, 16), opcode->types[0]);
  out->src[0] = decoder_source(decoder, decoder_field(decoder, 7, 0), opcode->types[1]);
  out->src[1] = opcode->flags & ISA_ACCUMULATES
                    ? out->dst
                    : decoder_source(decoder, decoder_field(decoder, 15, 8), opcode->types[2]);
}

static void decode_sop2(Decoder *decoder) {
  decode_scalar_operands(decoder, &isa_sop2_opcodes[decoder_field(decoder, 29, 23)]);
}

static void decode_sop1(Decoder *decoder) {
  decode_scalar_operands(decoder, &isa_sop1_opcodes[decoder_field(decoder, 15, 8)]);
}

static void decode_sopc(Decoder *decoder) {
  const IsaOpcode *opcode = &isa_sopc_opcodes[decoder_field(decoder, 22, 16)];
  decode_scalar_operands(decoder, opcode);
  if (opcode->form == ISA_CONTROL) decoder->instruction->immediate = decoder_field(decoder, 15, 8);
}

static void decode_sopk(Decoder *decoder) {
  const IsaOpcode *opcode = &isa_sopk_opcodes[decoder_field(decoder, 27, 23)];
  if (!decoder_begin(decoder, opcode, 4)) return;
  IsaInstruction *out = decoder->instruction;
  unsigned sgpr = decoder_field(decoder, 22, 16);
  out->immediate = decoder_signed_field(decoder, 15, 0);
  out->dst = decoder_register(ISA_SGPR, sgpr, opcode->types[0]);
  for (int i = 0; i < 2; i++) {
    IsaType type = opcode->types[i + 1];
    if (type == ISA_I16)
      out->src[i] = constant((uint32_t)out->immediate, ISA_B32);
    else if (type == ISA_U16)
      out->src[i] = constant((uint16_t)out->immediate, ISA_B32);
    else
      out->src[i] =
          decoder_source(decoder, opcode->flags & ISA_LITERAL_LAST ? SOURCE_LITERAL : sgpr, type);
  }
}

static void decode_sopp(Decoder *decoder) {
  decoder_begin(decoder, &isa_sopp_opcodes[decoder_field(decoder, 22, 16)], 4);
  decoder->instruction->immediate = decoder_signed_field(decoder, 15, 0);
}

// The first row whose leading bits match wins.
static const struct {
  uint32_t prefix, length;
  void (*decode)(Decoder *decoder);
} ENCODINGS[] = {
    {0x3f, 7, decode_vop1},  {0x3e, 7, decode_vopc},  {0x0, 1, decode_vop2},
    {0x17d, 9, decode_sop1}, {0x17e, 9, decode_sopc}, {0x17f, 9, decode_sopp},
    {0xb, 4, decode_sopk},   {0x2, 2, decode_sop2},   {0x1a7, 9, decode_vop3p},
    {0x34, 6, decode_vop3},  {0x30, 6, decode_smem},  {0x36, 6, decode_ds},
    {0x37, 6, decode_flat},  {0x38, 6, decode_mubuf}, {0x3a, 6, decode_mtbuf},
};

static bool is_read_only_scalar(unsigned index) {
  return (index >= ISA_SHARED_BASE && index <= ISA_PRIVATE_LIMIT) ||
         (index >= ISA_VCCZ && index <= ISA_SCC);
}

static bool registers_exist(const IsaOperand *operand, bool is_source) {
  if (operand->type == ISA_MASK && operand->file == ISA_VGPR) return false;
  if (operand->file == ISA_VGPR)
    return operand->index % ISA_FIRST_AGPR + operand->count <= ISA_FIRST_AGPR;
  if (operand->file != ISA_SGPR) return true;
  return operand->index + operand->count <= ISA_SGPRS ||
         (is_source && operand->count <= 2 && is_read_only_scalar(operand->index));
}

bool isa_decode(const void *code, size_t available, IsaInstruction *instruction) {
  *instruction = (IsaInstruction){0};
  if (available < 4) return false;
  Decoder decoder = {.instruction = instruction};
  memcpy(&decoder.bits, code, available < 8 ? 4 : 8);
  for (size_t i = 0; i < sizeof ENCODINGS / sizeof *ENCODINGS && !instruction->opcode; i++)
    if (decoder_field(&decoder, 31, 32 - ENCODINGS[i].length) == ENCODINGS[i].prefix)
      ENCODINGS[i].decode(&decoder);
  if (!instruction->opcode || decoder.invalid || instruction->size > available) return false;
  for (int i = 0; i < ISA_SOURCES; i++)
    if (!registers_exist(&instruction->src[i], true)) return false;
  return registers_exist(&instruction->dst, false) &&
         registers_exist(&instruction->mask_dst, false);
}

IsaName isa_name(const IsaInstruction *instruction) {
  static const char *const PREFIXES[] = {
      [ISA_FLAT] = "flat_",
      [ISA_SCRATCH] = "scratch_",
      [ISA_GLOBAL] = "global_",
      [ISA_MUBUF] = "buffer_",
  };
  const char *prefix = PREFIXES[instruction->segment];
  IsaName name;
  snprintf(name.text, sizeof name.text, "%s%s", prefix ? prefix : "", instruction->opcode->name);
  return name;
}
