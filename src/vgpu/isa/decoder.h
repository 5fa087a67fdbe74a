// What the decoders of the scalar, vector and memory encodings share.
#pragma once

#include "vgpu/isa/opcodes.h"

// A 9-bit source field names a vector register from this value on.
enum { SOURCE_VGPR = 256, SOURCE_LITERAL = 255 };

typedef struct {
  uint64_t bits; // the first two words; the second is 0 if the code ends before it
  IsaInstruction *instruction;
  bool invalid;
} Decoder;

static inline unsigned decoder_field(const Decoder *decoder, unsigned high, unsigned low) {
  return (unsigned)(decoder->bits >> low & ((2ull << (high - low)) - 1));
}

static inline bool decoder_bit(const Decoder *decoder, unsigned bit) {
  return decoder->bits >> bit & 1;
}

static inline int32_t decoder_signed_field(const Decoder *decoder, unsigned high, unsigned low) {
  return (int32_t)((int64_t)(decoder->bits << (63 - high)) >> (63 - high + low));
}

// Records the opcode and the size. Returns whether there are operands to decode.
bool decoder_begin(Decoder *decoder, const IsaOpcode *opcode, unsigned size);

// Each of these gives an absent operand for ISA_VOID.
IsaOperand decoder_register(IsaFile file, unsigned index, IsaType type);
// The operand that a source field names. A literal makes the instruction longer.
IsaOperand decoder_source(Decoder *decoder, unsigned field, IsaType type);

void decode_vop1(Decoder *decoder);
void decode_vop2(Decoder *decoder);
void decode_vopc(Decoder *decoder);
void decode_vop3(Decoder *decoder);
void decode_vop3p(Decoder *decoder);
void decode_smem(Decoder *decoder);
void decode_ds(Decoder *decoder);
void decode_flat(Decoder *decoder);
void decode_mubuf(Decoder *decoder);
void decode_mtbuf(Decoder *decoder);
