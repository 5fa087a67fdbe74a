// The scalar ALU. Each operation is one row: the types of its result and its sources a and b, the
// result r, and the new value of the condition code scc.
#include "vgpu/machine/translate.h"

#include <stdio.h>

typedef uint32_t U32;
typedef int32_t I32;
typedef uint64_t U64;
typedef int64_t I64;

static U64 low_bits(unsigned count) { return count >= 64 ? UINT64_MAX : (1ull << count) - 1; }

static unsigned field_width(U32 field) { return field >> 16 & 127; }

static I64 sign_extend(U64 value, unsigned width) {
  if (width == 0) return 0;
  return width >= 64 ? (I64)value : (I64)(value << (64 - width)) >> (64 - width);
}

static I32 lowest_set(U64 x) { return x ? __builtin_ctzll(x) : -1; }

static I32 leading_zeros(U64 x) { return x ? __builtin_clzll(x) : -1; }

static U64 reverse_bits(U64 x) {
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  x = (x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f);
  return __builtin_bswap64(x);
}

// Each group of `from` bits becomes `to` bits, which are all set if any of the group was.
static U64 regroup(U64 x, unsigned from, unsigned to) {
  U64 result = 0;
  for (unsigned group = 0; group * from < 64 && group * to < 64; group++)
    if (x >> group * from & low_bits(from)) result |= low_bits(to) << group * to;
  return result;
}

static U32 magnitude(U32 x) { return (I32)x < 0 ? -x : x; }

// clang-format off
#define BITWISE(X, bits) \
  X(mov_b##bits, U##bits, U##bits, U##bits, a, scc) \
  X(cselect_b##bits, U##bits, U##bits, U##bits, scc ? a : b, scc) \
  X(not_b##bits, U##bits, U##bits, U##bits, ~a, r != 0) \
  X(and_b##bits, U##bits, U##bits, U##bits, a & b, r != 0) \
  X(or_b##bits, U##bits, U##bits, U##bits, a | b, r != 0) \
  X(xor_b##bits, U##bits, U##bits, U##bits, a ^ b, r != 0) \
  X(andn2_b##bits, U##bits, U##bits, U##bits, a & ~b, r != 0) \
  X(orn2_b##bits, U##bits, U##bits, U##bits, a | ~b, r != 0) \
  X(nand_b##bits, U##bits, U##bits, U##bits, ~(a & b), r != 0) \
  X(nor_b##bits, U##bits, U##bits, U##bits, ~(a | b), r != 0) \
  X(xnor_b##bits, U##bits, U##bits, U##bits, ~(a ^ b), r != 0) \
  X(lshl_b##bits, U##bits, U##bits, U32, a << b % bits, r != 0) \
  X(lshr_b##bits, U##bits, U##bits, U32, a >> b % bits, r != 0) \
  X(ashr_i##bits, I##bits, I##bits, U32, a >> b % bits, r != 0) \
  X(bfm_b##bits, U##bits, U32, U32, low_bits(a % bits) << b % bits, scc) \
  X(bfe_u##bits, U##bits, U##bits, U32, a >> b % bits & low_bits(field_width(b)), r != 0) \
  X(bfe_i##bits, I##bits, I##bits, U32, sign_extend(a >> b % bits, field_width(b)), r != 0) \
  X(wqm_b##bits, U##bits, U##bits, U32, regroup(a, 4, 4), r != 0) \
  X(quadmask_b##bits, U##bits, U##bits, U32, regroup(a, 4, 1), r != 0) \
  X(brev_b##bits, U##bits, U##bits, U32, reverse_bits(a) >> (64 - bits), scc) \
  X(bcnt0_i32_b##bits, U32, U##bits, U32, bits - __builtin_popcountll(a), r != 0) \
  X(bcnt1_i32_b##bits, U32, U##bits, U32, __builtin_popcountll(a), r != 0) \
  X(ff0_i32_b##bits, I32, U##bits, U32, lowest_set((U##bits)~a), scc) \
  X(ff1_i32_b##bits, I32, U##bits, U32, lowest_set(a), scc) \
  X(flbit_i32_b##bits, I32, U##bits, U32, leading_zeros((U64)a << (64 - bits)), scc) \
  X(bitset0_b##bits, U##bits, U32, U##bits, b & ~(1ull << a % bits), scc) \
  X(bitset1_b##bits, U##bits, U32, U##bits, b | 1ull << a % bits, scc)

#define OPERATIONS(X) \
  BITWISE(X, 32) \
  BITWISE(X, 64) \
  X(add_u32, U32, U32, U32, a + b, r < a) \
  X(sub_u32, U32, U32, U32, a - b, b > a) \
  X(add_i32, U32, U32, U32, a + b, (~(a ^ b) & (a ^ r)) >> 31) \
  X(sub_i32, U32, U32, U32, a - b, ((a ^ b) & (a ^ r)) >> 31) \
  X(addc_u32, U32, U32, U32, a + b + scc, ((U64)a + b + scc) >> 32) \
  X(subb_u32, U32, U32, U32, a - b - scc, (U64)b + scc > a) \
  X(min_i32, I32, I32, I32, a < b ? a : b, a < b) \
  X(min_u32, U32, U32, U32, a < b ? a : b, a < b) \
  X(max_i32, I32, I32, I32, a >= b ? a : b, a >= b) \
  X(max_u32, U32, U32, U32, a >= b ? a : b, a >= b) \
  X(mul_i32, U32, U32, U32, a * b, scc) \
  X(mul_hi_u32, U32, U32, U32, (U64)a * b >> 32, scc) \
  X(mul_hi_i32, I32, I32, I32, (I64)a * b >> 32, scc) \
  X(abs_i32, U32, U32, U32, magnitude(a), r != 0) \
  X(absdiff_i32, U32, U32, U32, magnitude(a - b), r != 0) \
  X(lshl1_add_u32, U32, U32, U32, (a << 1) + b, (((U64)a << 1) + b) >> 32 != 0) \
  X(lshl2_add_u32, U32, U32, U32, (a << 2) + b, (((U64)a << 2) + b) >> 32 != 0) \
  X(lshl3_add_u32, U32, U32, U32, (a << 3) + b, (((U64)a << 3) + b) >> 32 != 0) \
  X(lshl4_add_u32, U32, U32, U32, (a << 4) + b, (((U64)a << 4) + b) >> 32 != 0) \
  X(pack_ll_b32_b16, U32, U32, U32, (a & 0xffff) | b << 16, scc) \
  X(pack_lh_b32_b16, U32, U32, U32, (a & 0xffff) | (b & 0xffff0000), scc) \
  X(pack_hh_b32_b16, U32, U32, U32, a >> 16 | (b & 0xffff0000), scc) \
  X(flbit_i32, I32, I32, U32, leading_zeros((U64)(a ^ a >> 31) << 32), scc) \
  X(flbit_i32_i64, I32, I64, U32, leading_zeros(a ^ a >> 63), scc) \
  X(sext_i32_i8, I32, U32, U32, sign_extend(a, 8), scc) \
  X(sext_i32_i16, I32, U32, U32, sign_extend(a, 16), scc) \
  X(bitreplicate_b64_b32, U64, U32, U32, regroup(a, 1, 2), scc)

#define COMPARISONS(X) \
  X(cmp_eq_u32, U32, U32, a == b) X(cmp_lg_u32, U32, U32, a != b) \
  X(cmp_eq_u64, U64, U64, a == b) X(cmp_lg_u64, U64, U64, a != b) \
  X(cmp_gt_i32, I32, I32, a > b) X(cmp_gt_u32, U32, U32, a > b) \
  X(cmp_ge_i32, I32, I32, a >= b) X(cmp_ge_u32, U32, U32, a >= b) \
  X(cmp_lt_i32, I32, I32, a < b) X(cmp_lt_u32, U32, U32, a < b) \
  X(cmp_le_i32, I32, I32, a <= b) X(cmp_le_u32, U32, U32, a <= b) \
  X(bitcmp0_b32, U32, U32, !(a >> b % 32 & 1)) X(bitcmp1_b32, U32, U32, a >> b % 32 & 1) \
  X(bitcmp0_b64, U64, U32, !(a >> b % 64 & 1)) X(bitcmp1_b64, U64, U32, a >> b % 64 & 1)

// The new EXEC, r, and what the destination gets.
#define EXEC_UPDATES(X) \
  X(and_saveexec, a & exec, exec) \
  X(or_saveexec, a | exec, exec) \
  X(xor_saveexec, a ^ exec, exec) \
  X(andn1_saveexec, ~a & exec, exec) \
  X(andn2_saveexec, a & ~exec, exec) \
  X(orn1_saveexec, ~a | exec, exec) \
  X(orn2_saveexec, a | ~exec, exec) \
  X(nand_saveexec, ~(a & exec), exec) \
  X(nor_saveexec, ~(a | exec), exec) \
  X(xnor_saveexec, ~(a ^ exec), exec) \
  X(andn1_wrexec, ~a & exec, r) \
  X(andn2_wrexec, a & ~exec, r)
// clang-format on

#define READ_SOURCES(A, B)                                                                         \
  A a;                                                                                             \
  B b;                                                                                             \
  memcpy(&a, op_source(wave, op, 0), sizeof a);                                                    \
  memcpy(&b, op_source(wave, op, 1), sizeof b)

#define DEFINE_OPERATION(name, R, A, B, result, condition)                                         \
  static const Op *name(Wave *wave, const Op *op) {                                                \
    READ_SOURCES(A, B);                                                                            \
    U32 scc = wave->scc;                                                                           \
    R r = (R)(result);                                                                             \
    (void)scc;                                                                                     \
    wave->scc = (condition);                                                                       \
    memcpy(op_result(wave, op), &r, sizeof r);                                                     \
    return op_next(wave, op);                                                                      \
  }

#define DEFINE_COMPARISON(name, A, B, condition)                                                   \
  static const Op *name(Wave *wave, const Op *op) {                                                \
    READ_SOURCES(A, B);                                                                            \
    wave->scc = (condition);                                                                       \
    return op_next(wave, op);                                                                      \
  }

#define DEFINE_EXEC_UPDATE(name, result, saved)                                                    \
  static const Op *name(Wave *wave, const Op *op) {                                                \
    U64 a = load_u64(op_source(wave, op, 0)), exec = wave_exec(wave), r = (result);                \
    store_u64(op_result(wave, op), saved);                                                         \
    store_u64(&wave->sgpr[ISA_EXEC], r);                                                           \
    wave->scc = r != 0;                                                                            \
    return op_next(wave, op);                                                                      \
  }

OPERATIONS(DEFINE_OPERATION)
COMPARISONS(DEFINE_COMPARISON)
EXEC_UPDATES(DEFINE_EXEC_UPDATE)

// The prefix tells these from the vector operations of the same name.
#define ENTRY(name, ...) {"s_" #name, name},
const NamedHandler scalar_handlers[] = {OPERATIONS(ENTRY) COMPARISONS(ENTRY)
                                            EXEC_UPDATES(ENTRY){0}};

void translate_scalar(Translator *translator) {
  const IsaInstruction *instruction = &translator->instruction;
  Place a = scalar_source(translator, &instruction->src[0]);
  Place b = scalar_source(translator, &instruction->src[1]);
  char name[sizeof(IsaName)];
  snprintf(name, sizeof name, "s_%s", instruction->opcode->operation);
  Op *op = emit_named(translator, name);
  op->dst = sgpr_place(instruction->dst.index);
  op->src[0] = a;
  op->src[1] = b;
}
