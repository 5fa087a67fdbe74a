// Decodes the vector ALU's encodings. One opcode may come as a single word, with a second word of
// SDWA or DPP modifiers, or as VOP3, and all of them give the same kind of operands.
#include "vgpu/isa/decoder.h"

enum { SOURCE_SDWA = 249, SOURCE_DPP = 250, WAVE_LANES = 64 };

static bool is_16_bit(IsaType type) { return isa_type_bytes(type) == 2; }

static void set_destination(Decoder *decoder, unsigned field, unsigned mask_field) {
  IsaInstruction *out = decoder->instruction;
  uint32_t flags = out->opcode->flags;
  IsaType type = out->opcode->types[0];
  if (type == ISA_MASK || flags & ISA_CARRY_OUT)
    out->mask_dst = decoder_register(ISA_SGPR, mask_field, ISA_MASK);
  if (type == ISA_MASK) return;
  if (flags & ISA_WRITES_AGPR) field += ISA_FIRST_AGPR;
  out->dst = decoder_register(flags & ISA_SCALAR_RESULT ? ISA_SGPR : ISA_VGPR, field, type);
  if (is_16_bit(type) && out->opcode->form != ISA_PACKED)
    out->dst.part = flags & ISA_HIGH_HALF ? ISA_HALF1 : ISA_HALF0;
  if (flags & (ISA_KEEPS_REST | ISA_HIGH_HALF)) out->rest = ISA_REST_KEPT;
}

// Call after set_destination, which an accumulating opcode reads back.
static void set_sources(Decoder *decoder, const unsigned fields[3]) {
  IsaInstruction *out = decoder->instruction;
  const IsaOpcode *opcode = out->opcode;
  for (int i = 0; i < 3; i++) {
    IsaType type = opcode->types[i + 1];
    bool is_last = i == 2 || opcode->types[i + 2] == ISA_VOID;
    out->src[i] = is_last && opcode->flags & ISA_ACCUMULATES
                      ? decoder_register(ISA_VGPR, out->dst.index, type)
                      : decoder_source(decoder, fields[i], type);
    if (opcode->form == ISA_PACKED) {
      out->src[i].part = ISA_HALF0;
      out->src[i].part_high = ISA_HALF1;
    }
  }
  if (opcode->flags & ISA_READS_VCC) out->src[3] = decoder_register(ISA_SGPR, ISA_VCC, ISA_MASK);
  if (opcode->flags & ISA_READS_AGPR) {
    decoder->invalid |= out->src[0].file != ISA_VGPR;
    out->src[0].index += ISA_FIRST_AGPR;
  }
}

static IsaPart sdwa_part(Decoder *decoder, unsigned low_bit) {
  static const IsaPart PARTS[8] = {ISA_BYTE0, ISA_BYTE1, ISA_BYTE2, ISA_BYTE3,
                                   ISA_HALF0, ISA_HALF1, ISA_WHOLE};
  unsigned select = decoder_field(decoder, low_bit + 2, low_bit);
  decoder->invalid |= select == 7;
  return PARTS[select];
}

static void apply_sdwa(Decoder *decoder) {
  IsaInstruction *out = decoder->instruction;
  for (int i = 0; i < 2 && out->src[i].file != ISA_ABSENT; i++) {
    IsaOperand *source = &out->src[i];
    source->part = sdwa_part(decoder, 48 + 8 * i);
    source->sign_extend = decoder_bit(decoder, 51 + 8 * i);
    source->neg = decoder_bit(decoder, 52 + 8 * i);
    source->abs = decoder_bit(decoder, 53 + 8 * i);
    decoder->invalid |= source->count > 1;
  }
  if (out->dst.file == ISA_ABSENT && decoder_bit(decoder, 47))
    out->mask_dst.index = decoder_field(decoder, 46, 40);
  if (out->dst.count != 1) return;
  IsaPart part = sdwa_part(decoder, 40);
  if (part != ISA_WHOLE) {
    out->dst.part = part;
    out->rest = decoder_field(decoder, 44, 43);
  }
  out->clamp = decoder_bit(decoder, 45);
  out->omod = decoder_field(decoder, 47, 46);
  decoder->invalid |= out->rest > ISA_REST_KEPT || out->opcode->form != ISA_VALU;
}

static void apply_dpp(Decoder *decoder) {
  IsaInstruction *out = decoder->instruction;
  out->dpp = (IsaDpp){.present = true,
                      .control = decoder_field(decoder, 48, 40),
                      .zero_fill = decoder_bit(decoder, 51),
                      .bank_mask = decoder_field(decoder, 59, 56),
                      .row_mask = decoder_field(decoder, 63, 60)};
  for (int i = 0; i < 2; i++) {
    out->src[i].neg = decoder_bit(decoder, 52 + 2 * i);
    out->src[i].abs = decoder_bit(decoder, 53 + 2 * i);
  }
  decoder->invalid |= out->opcode->form == ISA_CROSS_LANE;
}

static void decode_short(Decoder *decoder, const IsaOpcode *opcode) {
  unsigned fields[3] = {decoder_field(decoder, 8, 0), SOURCE_VGPR + decoder_field(decoder, 16, 9),
                        ISA_VCC};
  bool sdwa = fields[0] == SOURCE_SDWA, dpp = fields[0] == SOURCE_DPP;
  if (!decoder_begin(decoder, opcode, sdwa || dpp ? 8 : 4)) return;
  if (sdwa || dpp) fields[0] = SOURCE_VGPR + decoder_field(decoder, 39, 32);
  if (sdwa && decoder_bit(decoder, 55)) fields[0] -= SOURCE_VGPR;
  if (sdwa && decoder_bit(decoder, 63)) fields[1] -= SOURCE_VGPR;
  if (opcode->flags & ISA_LITERAL_LAST) fields[2] = SOURCE_LITERAL;
  if (opcode->flags & ISA_LITERAL_FACTOR) {
    fields[2] = fields[1];
    fields[1] = SOURCE_LITERAL;
  }
  set_destination(decoder, decoder_field(decoder, 24, 17), ISA_VCC);
  set_sources(decoder, fields);
  if (sdwa) apply_sdwa(decoder);
  if (dpp) apply_dpp(decoder);
}

void decode_vopc(Decoder *decoder) {
  decode_short(decoder, &isa_vector_opcodes[decoder_field(decoder, 24, 17)]);
}

void decode_vop2(Decoder *decoder) {
  decode_short(decoder, &isa_vector_opcodes[FIRST_VOP2 + decoder_field(decoder, 30, 25)]);
}

void decode_vop1(Decoder *decoder) {
  unsigned number = FIRST_VOP1 + decoder_field(decoder, 16, 9);
  decoder->invalid |= number >= FIRST_VOP3;
  decode_short(decoder, &isa_vector_opcodes[number]);
}

static void set_long_operands(Decoder *decoder, unsigned mask_field) {
  set_destination(decoder, decoder_field(decoder, 7, 0), mask_field);
  set_sources(decoder, (unsigned[]){decoder_field(decoder, 40, 32), decoder_field(decoder, 49, 41),
                                    decoder_field(decoder, 58, 50)});
  for (int i = 0; i < 3; i++) decoder->instruction->src[i].neg = decoder_bit(decoder, 61 + i);
  decoder->instruction->clamp = decoder_bit(decoder, 15);
}

void decode_vop3(Decoder *decoder) {
  const IsaOpcode *opcode = &isa_vector_opcodes[decoder_field(decoder, 25, 16)];
  if (!decoder_begin(decoder, opcode, 8)) return;
  IsaInstruction *out = decoder->instruction;
  bool carries = opcode->flags & ISA_CARRY_OUT;
  set_long_operands(decoder,
                    carries ? decoder_field(decoder, 14, 8) : decoder_field(decoder, 7, 0));
  out->omod = decoder_field(decoder, 60, 59);
  if (carries) return;
  for (int i = 0; i < 3; i++) {
    out->src[i].abs = decoder_bit(decoder, 8 + i);
    if (is_16_bit(out->src[i].type) && decoder_bit(decoder, 11 + i)) out->src[i].part = ISA_HALF1;
  }
  if (out->dst.type == ISA_U8) out->dst.part = ISA_BYTE0 + decoder_field(decoder, 14, 13);
  if (is_16_bit(out->dst.type) && decoder_bit(decoder, 14)) {
    out->dst.part = ISA_HALF1;
    out->rest = ISA_REST_KEPT;
  }
}

static IsaOperand matrix_operand(Decoder *decoder, unsigned field, IsaType type, unsigned elements,
                                 bool accumulator) {
  IsaOperand operand = decoder_source(decoder, field, type);
  decoder->invalid |= operand.file == ISA_SGPR;
  if (operand.file != ISA_VGPR) return operand;
  operand.count = elements * isa_type_bytes(type) / (4 * WAVE_LANES);
  if (accumulator) operand.index += ISA_FIRST_AGPR;
  return operand;
}

static void decode_matrix(Decoder *decoder) {
  IsaInstruction *out = decoder->instruction;
  const IsaOpcode *opcode = out->opcode;
  bool sparse = opcode->flags & ISA_SPARSE, accumulator = decoder_bit(decoder, 15);
  unsigned inputs = opcode->shape.blocks * opcode->shape.size * opcode->shape.depth;
  unsigned outputs = opcode->shape.blocks * opcode->shape.size * opcode->shape.size;
  out->dst = matrix_operand(decoder, SOURCE_VGPR + decoder_field(decoder, 7, 0), opcode->types[0],
                            outputs, accumulator);
  out->src[0] = matrix_operand(decoder, decoder_field(decoder, 40, 32), opcode->types[1],
                               sparse ? inputs / 2 : inputs, decoder_bit(decoder, 59));
  out->src[1] = matrix_operand(decoder, decoder_field(decoder, 49, 41), opcode->types[2], inputs,
                               decoder_bit(decoder, 60));
  out->src[2] = matrix_operand(decoder, decoder_field(decoder, 58, 50), opcode->types[3],
                               sparse ? WAVE_LANES : outputs, accumulator && !sparse);
  if (sparse) out->src[3] = out->dst;
  out->cbsz = decoder_field(decoder, 10, 8);
  out->abid = decoder_field(decoder, 14, 11);
  out->blgp = decoder_field(decoder, 63, 61);
}

void decode_vop3p(Decoder *decoder) {
  static const unsigned OP_SEL_HI_BITS[] = {59, 60, 14};
  const IsaOpcode *opcode = &isa_vop3p_opcodes[decoder_field(decoder, 22, 16)];
  if (!decoder_begin(decoder, opcode, 8)) return;
  if (opcode->form == ISA_MATRIX) {
    decode_matrix(decoder);
    return;
  }
  IsaInstruction *out = decoder->instruction;
  set_long_operands(decoder, 0);
  bool pairs = opcode->form == ISA_PACKED && !is_16_bit(out->dst.type);
  if (pairs) out->dst.count = 2;
  for (int i = 0; i < 3 && out->src[i].file != ISA_ABSENT; i++) {
    IsaOperand *source = &out->src[i];
    IsaPart part = decoder_bit(decoder, 11 + i) ? ISA_HALF1 : ISA_HALF0;
    bool op_sel_hi = decoder_bit(decoder, OP_SEL_HI_BITS[i]), neg_hi = decoder_bit(decoder, 8 + i);
    if (opcode->flags & ISA_MIXED) {
      if (op_sel_hi) {
        *source = decoder_source(decoder, decoder_field(decoder, 40 + 9 * i, 32 + 9 * i), ISA_F16);
        source->neg = decoder_bit(decoder, 61 + i);
        source->part = part;
      }
      source->abs = neg_hi;
      continue;
    }
    if (opcode->flags & ISA_PICKS_DWORDS && part == ISA_HALF1) {
      source->index++;
      source->value >>= 32;
    }
    source->neg_high = neg_hi;
    if (opcode->form != ISA_PACKED) continue;
    source->part = part;
    source->part_high = op_sel_hi ? ISA_HALF1 : ISA_HALF0;
    if (pairs) source->count = 2;
  }
}
