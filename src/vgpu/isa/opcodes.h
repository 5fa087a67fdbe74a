// The opcode tables, indexed by opcode number, and the shorthand that their rows are written in.
// A gap in a table has no name.
#pragma once

#include "vgpu/isa/isa.h"

// The VOP3 encoding numbers all vector opcodes in one space, and so does isa_vector_opcodes.
enum { FIRST_VOP2 = 256, FIRST_VOP1 = 320, FIRST_VOP3 = 448 };

extern const IsaOpcode isa_sop2_opcodes[128], isa_sopk_opcodes[32], isa_sop1_opcodes[256];
extern const IsaOpcode isa_sopc_opcodes[128], isa_sopp_opcodes[128];
extern const IsaOpcode isa_vector_opcodes[1024], isa_vop3p_opcodes[128];
extern const IsaOpcode isa_smem_opcodes[256], isa_ds_opcodes[256];
// Flat, global, scratch and buffer instructions share these, but for isa_buffer_opcodes.
extern const IsaOpcode isa_vmem_opcodes[128], isa_buffer_opcodes[128], isa_mtbuf_opcodes[16];

enum {
  NIL = ISA_VOID,
  U8 = ISA_U8,
  I8 = ISA_I8,
  FP8 = ISA_FP8,
  BF8 = ISA_BF8,
  U16 = ISA_U16,
  I16 = ISA_I16,
  F16 = ISA_F16,
  BF16 = ISA_BF16,
  B32 = ISA_B32,
  F32 = ISA_F32,
  XF32 = ISA_XF32,
  F16X2 = ISA_F16X2,
  B64 = ISA_B64,
  I64 = ISA_I64,
  F64 = ISA_F64,
  MASK = ISA_MASK,
  B96 = ISA_B96,
  B128 = ISA_B128,
  B256 = ISA_B256,
  B512 = ISA_B512,
};

// The arguments after the flags are the types of the result and the sources.
#define ROW(form, name, operation, flags, ...) {#name, #operation, flags, form, {__VA_ARGS__}, {0}}
#define NOP(name) ROW(ISA_NOP, name, none, 0, NIL)
#define UNSUPPORTED(name) ROW(ISA_UNSUPPORTED, name, none, 0, NIL)
