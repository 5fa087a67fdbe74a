// Decodes the memory encodings into one set of operands: a vector address, data, and a scalar base
// and offset.
#include "vgpu/isa/decoder.h"

enum { NO_SCALAR_ADDRESS = 0x7f, DEVICE_SCOPE = 2, SYSTEM_SCOPE = 3 };

// For the encodings that keep all of an instruction's data in one run of registers.
static void set_data(IsaInstruction *out, IsaFile file, unsigned data, unsigned result,
                     bool returns) {
  const IsaOpcode *opcode = out->opcode;
  if (!out->to_lds && (opcode->form == ISA_LOAD || (opcode->form == ISA_ATOMIC && returns)))
    out->dst = decoder_register(file, result, opcode->types[0]);
  out->src[ISA_DATA] = decoder_register(file, data, opcode->types[1]);
  out->src[ISA_DATA2] = decoder_register(file, data + out->src[ISA_DATA].count, opcode->types[2]);
}

// In an atomic, SC0 asks for the old value instead.
static void set_scope(IsaInstruction *out, bool sc0, bool sc1) {
  if (out->opcode->form == ISA_ATOMIC)
    out->scope = sc1 ? SYSTEM_SCOPE : DEVICE_SCOPE;
  else
    out->scope = sc0 + 2 * sc1;
}

void decode_smem(Decoder *decoder) {
  const IsaOpcode *opcode = &isa_smem_opcodes[decoder_field(decoder, 25, 18)];
  if (!decoder_begin(decoder, opcode, 8)) return;
  IsaInstruction *out = decoder->instruction;
  unsigned data = decoder_field(decoder, 12, 6);
  if (opcode->form == ISA_CONTROL) {
    out->dst = decoder_register(ISA_SGPR, data, opcode->types[0]);
    return;
  }
  out->segment = ISA_SMEM;
  set_scope(out, false, false);
  set_data(out, ISA_SGPR, data, data, decoder_bit(decoder, 16));
  out->src[ISA_BASE] = decoder_register(ISA_SGPR, 2 * decoder_field(decoder, 5, 0),
                                        opcode->flags & ISA_BUFFER ? ISA_B128 : ISA_B64);
  bool has_immediate = decoder_bit(decoder, 17);
  if (has_immediate) out->immediate = decoder_signed_field(decoder, 52, 32);
  if (decoder_bit(decoder, 14))
    out->src[ISA_OFFSET] = decoder_register(ISA_SGPR, decoder_field(decoder, 63, 57), ISA_B32);
  else if (!has_immediate)
    out->src[ISA_OFFSET] = decoder_register(ISA_SGPR, decoder_field(decoder, 38, 32), ISA_B32);
}

void decode_ds(Decoder *decoder) {
  const IsaOpcode *opcode = &isa_ds_opcodes[decoder_field(decoder, 24, 17)];
  if (!decoder_begin(decoder, opcode, 8)) return;
  IsaInstruction *out = decoder->instruction;
  decoder->invalid |= decoder_bit(decoder, 16); // gfx942 has no global data share
  unsigned bank = decoder_bit(decoder, 25) ? ISA_FIRST_AGPR : 0;
  bool twice = opcode->flags & ISA_TWO_ADDRESSES;
  if (opcode->form != ISA_CROSS_LANE) out->segment = ISA_DS;
  if (!(opcode->flags & ISA_LANE_ADDRESS))
    out->src[ISA_ADDRESS] = decoder_register(ISA_VGPR, decoder_field(decoder, 39, 32), ISA_B32);
  out->src[ISA_DATA] =
      decoder_register(ISA_VGPR, bank + decoder_field(decoder, 47, 40), opcode->types[1]);
  out->src[ISA_DATA2] = decoder_register(ISA_VGPR, bank + decoder_field(decoder, 55, 48),
                                         opcode->types[twice ? 1 : 2]);
  if (opcode->flags & ISA_REVERSED) {
    IsaOperand expected = out->src[ISA_DATA];
    out->src[ISA_DATA] = out->src[ISA_DATA2];
    out->src[ISA_DATA2] = expected;
  }
  if (opcode->form == ISA_LOAD || opcode->form == ISA_CROSS_LANE || opcode->flags & ISA_RETURNS)
    out->dst = decoder_register(ISA_VGPR, bank + decoder_field(decoder, 63, 56), opcode->types[0]);
  out->immediate = decoder_field(decoder, 15, 0);
  if (twice) {
    unsigned unit = isa_type_bytes(opcode->types[0]) * (opcode->flags & ISA_STRIDE_64 ? 64 : 1);
    out->immediate = unit * decoder_field(decoder, 7, 0);
    out->immediate2 = unit * decoder_field(decoder, 15, 8);
    out->dst.count *= 2;
  }
}

void decode_flat(Decoder *decoder) {
  static const IsaSegment SEGMENTS[4] = {ISA_FLAT, ISA_SCRATCH, ISA_GLOBAL};
  const IsaOpcode *opcode = &isa_vmem_opcodes[decoder_field(decoder, 24, 18)];
  if (!decoder_begin(decoder, opcode, 8)) return;
  IsaInstruction *out = decoder->instruction;
  out->segment = SEGMENTS[decoder_field(decoder, 15, 14)];
  out->to_lds = opcode->flags & ISA_TO_LDS;
  bool flat = out->segment == ISA_FLAT, scratch = out->segment == ISA_SCRATCH;
  decoder->invalid |= out->segment == ISA_NO_MEMORY || (flat && out->to_lds) ||
                      (scratch && opcode->form == ISA_ATOMIC);
  out->immediate =
      flat ? (int32_t)decoder_field(decoder, 11, 0) : decoder_signed_field(decoder, 12, 0);

  unsigned base = decoder_field(decoder, 54, 48);
  bool has_base = !flat && base != NO_SCALAR_ADDRESS;
  if (has_base) out->src[ISA_BASE] = decoder_register(ISA_SGPR, base, scratch ? ISA_B32 : ISA_B64);
  if (!scratch || decoder_bit(decoder, 13))
    out->src[ISA_ADDRESS] = decoder_register(ISA_VGPR, decoder_field(decoder, 39, 32),
                                             scratch || has_base ? ISA_B32 : ISA_B64);
  unsigned bank = decoder_bit(decoder, 55) ? ISA_FIRST_AGPR : 0;
  set_scope(out, decoder_bit(decoder, 16), decoder_bit(decoder, 25));
  set_data(out, ISA_VGPR, bank + decoder_field(decoder, 47, 40),
           bank + decoder_field(decoder, 63, 56), decoder_bit(decoder, 16));
}

void decode_mubuf(Decoder *decoder) {
  unsigned number = decoder_field(decoder, 24, 18);
  const IsaOpcode *opcode = &isa_buffer_opcodes[number];
  if (!opcode->name) opcode = &isa_vmem_opcodes[number];
  IsaInstruction *out = decoder->instruction;
  out->segment = ISA_MUBUF;
  if (!decoder_begin(decoder, opcode, 8)) return;
  set_scope(out, decoder_bit(decoder, 14), decoder_bit(decoder, 15));
  if (opcode->form == ISA_FENCE) return;

  out->immediate = decoder_field(decoder, 11, 0);
  out->offset_in_vgpr = decoder_bit(decoder, 12);
  out->indexed = decoder_bit(decoder, 13);
  out->to_lds = decoder_bit(decoder, 16);
  decoder->invalid |=
      opcode->flags & ISA_TO_LDS ||
      (out->to_lds && (opcode->form != ISA_LOAD || isa_type_bytes(opcode->types[0]) > 4));
  static const IsaType ADDRESS_TYPES[] = {ISA_VOID, ISA_B32, ISA_B64};
  out->src[ISA_ADDRESS] = decoder_register(ISA_VGPR, decoder_field(decoder, 39, 32),
                                           ADDRESS_TYPES[out->offset_in_vgpr + out->indexed]);
  out->src[ISA_BASE] = decoder_register(ISA_SGPR, 4 * decoder_field(decoder, 52, 48), ISA_B128);
  out->src[ISA_OFFSET] = decoder_source(decoder, decoder_field(decoder, 63, 56), ISA_B32);
  unsigned data = decoder_field(decoder, 47, 40) + (decoder_bit(decoder, 55) ? ISA_FIRST_AGPR : 0);
  set_data(out, ISA_VGPR, data, data, decoder_bit(decoder, 14));
}

void decode_mtbuf(Decoder *decoder) {
  decoder_begin(decoder, &isa_mtbuf_opcodes[decoder_field(decoder, 18, 15)], 8);
}
