// Decodes gfx942 machine code. A decoded instruction says what is done to which registers in terms
// that do not depend on the encoding: implicit operands are spelled out, and the many ways to pick
// part of a register are one. Nothing here executes anything.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Scalar operands with a meaning of their own.
enum {
  ISA_VCC = 106,
  ISA_M0 = 124,
  ISA_EXEC = 126,
  ISA_SGPRS = 128, // those above can only be read
  ISA_SHARED_BASE = 235,
  ISA_SHARED_LIMIT,
  ISA_PRIVATE_BASE,
  ISA_PRIVATE_LIMIT,
  ISA_VCCZ = 251,
  ISA_EXECZ,
  ISA_SCC,
};

// Accumulator registers are numbered after the ordinary vector registers.
enum { ISA_FIRST_AGPR = 256, ISA_VGPRS = 512 };

typedef enum {
  ISA_VOID,
  ISA_U8,
  ISA_I8,
  ISA_FP8,
  ISA_BF8,
  ISA_U16,
  ISA_I16,
  ISA_F16,
  ISA_BF16,
  ISA_B32,
  ISA_F32,
  ISA_XF32,
  ISA_F16X2,
  ISA_B64,
  ISA_I64,
  ISA_F64,
  ISA_MASK, // a bit for each lane, in a pair of scalar registers
  ISA_B96,
  ISA_B128,
  ISA_B256,
  ISA_B512,
} IsaType;

typedef enum {
  ISA_UNSUPPORTED, // has a name, but no compiler of compute kernels emits it: operands are not read
  ISA_NOP,         // waits and hints
  ISA_SALU,
  ISA_CONTROL, // branches, calls, traps, messages, clocks and hardware registers
  ISA_BARRIER,
  ISA_FENCE,
  ISA_VALU,
  ISA_PACKED, // the operation is done twice, on the two halves of each operand
  ISA_CROSS_LANE,
  ISA_MATRIX,
  ISA_LOAD,
  ISA_STORE,
  ISA_ATOMIC,
} IsaForm;

typedef enum {
  ISA_REVERSED = 1 << 0,    // the operation takes the first two sources the other way round
  ISA_NEGATED = 1 << 1,     // the result of the comparison is inverted
  ISA_ACCUMULATES = 1 << 2, // the destination is also the last source
  ISA_CARRY_OUT = 1 << 3,   // it writes a lane mask beside its result
  ISA_WRITES_EXEC = 1 << 4,
  ISA_LITERAL_FACTOR = 1 << 5, // the second source is the next word of code
  ISA_LITERAL_LAST = 1 << 6,   // the last source is
  ISA_KEEPS_REST = 1 << 7,     // a narrow result leaves the rest of its register alone
  ISA_LOW_HALF = 1 << 8,       // the datum is in bits 0 to 15 of its register
  ISA_HIGH_HALF = 1 << 9,      // or in bits 16 to 31
  ISA_RAW_HALVES = 1 << 10,    // the operation looks at the bits of its f16 sources
  ISA_MIXED = 1 << 11,         // the instruction says which sources are f16 and which are f32
  ISA_SPARSE = 1 << 12,
  ISA_RETURNS = 1 << 13,       // an LDS atomic that returns the old value
  ISA_TWO_ADDRESSES = 1 << 14, // one access at each of two offsets
  ISA_STRIDE_64 = 1 << 15,     // which count in units of 64 elements
  ISA_LANE_ADDRESS = 1 << 16,  // the address is M0 plus four times the lane
  ISA_TO_LDS = 1 << 17,        // what is loaded goes to LDS at M0 plus four times the lane
  ISA_READS_VCC = 1 << 18,     // as a fourth source
  ISA_SCALAR_RESULT = 1 << 19,
  ISA_READS_AGPR = 1 << 20,
  ISA_WRITES_AGPR = 1 << 21,
  ISA_BUFFER = 1 << 22,       // a scalar access through a buffer resource
  ISA_PICKS_DWORDS = 1 << 23, // each source is one register of a pair
} IsaFlag;

// A product of `blocks` independent pairs of matrices, size x depth by depth x size.
typedef struct {
  uint8_t size, depth, blocks;
} IsaShape;

typedef struct {
  const char *name; // less the prefix that the encoding gives: see isa_name
  // What is computed, on sources widened to at least 32 bits. Opcodes share these freely:
  // v_subrev_f16 and v_sub_f32 are both "sub_f32".
  const char *operation;
  uint32_t flags;   // IsaFlag
  uint8_t form;     // IsaForm
  uint8_t types[4]; // IsaType of the result and the sources; for memory, of the datum and operands
  IsaShape shape;
} IsaOpcode;

typedef enum { ISA_ABSENT, ISA_SGPR, ISA_VGPR, ISA_CONSTANT } IsaFile;

// Part of a register. For packed f32, the "halves" are the two registers of a pair.
typedef enum {
  ISA_WHOLE,
  ISA_BYTE0,
  ISA_BYTE1,
  ISA_BYTE2,
  ISA_BYTE3,
  ISA_HALF0,
  ISA_HALF1,
} IsaPart;

// What becomes of the bits of a destination outside its part.
typedef enum { ISA_REST_ZERO, ISA_REST_SIGN, ISA_REST_KEPT } IsaRest;

typedef struct {
  uint64_t value; // of a constant, expanded to the operand's type
  uint16_t index; // the first register
  uint8_t count;  // of 32-bit registers
  uint8_t file;   // IsaFile
  uint8_t type;   // IsaType
  uint8_t part;   // IsaPart
  bool abs, neg, sign_extend;
  // In a packed instruction, `part` and `neg` are for the low result, and these for the high one.
  uint8_t part_high;
  bool neg_high;
} IsaOperand;

typedef enum {
  ISA_NO_MEMORY,
  ISA_SMEM,
  ISA_DS,
  ISA_FLAT,
  ISA_SCRATCH,
  ISA_GLOBAL,
  ISA_MUBUF,
} IsaSegment;

// The sources of a memory instruction.
enum {
  ISA_ADDRESS, // vector: an address, an offset from ISA_BASE, or a buffer's index and offset
  ISA_DATA,
  ISA_DATA2,  // the value that a compare-and-swap expects, or the datum for the second address
  ISA_BASE,   // scalar: an address or a buffer resource
  ISA_OFFSET, // scalar
  ISA_SOURCES,
};

// The first source is read from other lanes.
typedef struct {
  bool present;
  bool zero_fill; // a lane with no active source reads 0, instead of being disabled
  uint16_t control;
  uint8_t row_mask, bank_mask;
} IsaDpp;

typedef struct {
  const IsaOpcode *opcode;
  uint8_t size; // in bytes
  IsaOperand dst;
  IsaOperand mask_dst; // of a comparison or a carry
  IsaOperand src[ISA_SOURCES];
  // The immediate of a scalar instruction, or a memory instruction's offsets in bytes.
  int32_t immediate, immediate2;

  bool clamp;
  uint8_t omod; // the result is multiplied by 1, 2, 4 or 0.5
  uint8_t rest; // IsaRest
  IsaDpp dpp;
  uint8_t cbsz, abid, blgp; // a matrix instruction's broadcast controls

  uint8_t segment; // IsaSegment
  // Cache scope: 0 wave, 1 workgroup, 2 device, 3 system. Relaxed atomic and volatile loads and
  // stores show only by this. An atomic is 2 or 3, and a fence has one too.
  uint8_t scope;
  bool to_lds;
  bool indexed, offset_in_vgpr; // what a buffer instruction's ISA_ADDRESS holds
} IsaInstruction;

// Decodes the instruction at `code`, of which `available` bytes may be read. Returns false if the
// bytes are no instruction, are cut short, or name registers that do not exist.
bool isa_decode(const void *code, size_t available, IsaInstruction *instruction);

typedef struct {
  char text[40];
} IsaName;

// The mnemonic, without an encoding's suffix such as _e32.
IsaName isa_name(const IsaInstruction *instruction);

unsigned isa_type_bytes(IsaType type);
bool isa_type_is_float(IsaType type);

// The lane that `lane` reads under a DPP control, or -1 if there is none.
int isa_dpp_source(unsigned control, int lane);
// The lanes that a DPP instruction's row and bank masks let it write.
uint64_t isa_dpp_enabled(const IsaDpp *dpp);
// The lane that `lane` reads in a ds_swizzle_b32 with this offset.
int isa_swizzle_source(unsigned pattern, int lane);
