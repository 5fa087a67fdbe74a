// The vector ALU's common integer operations, one lane of each. See lanewise.h for the rows' form.
#include "vgpu/machine/simd/lanewise.h"

INLINE U32 low_bits(U32 count) { return (1u << (count & 31)) - 1; }

INLINE U32 u24(U32 x) { return x & 0xffffff; }
INLINE U32 i24(U32 x) { return sign_extend(x, 24); }

// Source types that stand for the 64-bit product of that source and the next. Index arithmetic is
// full of these, and compilers vectorise them poorly.
typedef Pair Product, SignedProduct;
#define read_Product read_Pair
#define read_SignedProduct read_Pair
#define open_Product(...) open_products(__VA_ARGS__, false)
#define open_SignedProduct(...) open_products(__VA_ARGS__, true)

INLINE const void *open_products(const Wave *wave, const Op *op, int index, Staging *staging,
                                 bool is_signed) {
  const U32 *left = op_source(wave, op, index), *right = op_source(wave, op, index + 1);
  FOR_EACH_CHUNK(at) {
    Chunk a = chunk_load(left + at), b = chunk_load(right + at);
    WideChunk even = chunk_multiply_evens(a, b);
    WideChunk odd = chunk_multiply_evens((Chunk)((WideChunk)a >> 32), (Chunk)((WideChunk)b >> 32));
    Chunk high = (Chunk)(even >> 32 | (odd & ~(uint64_t)UINT32_MAX));
    if (is_signed) high -= (-(a >> 31) & b) + (-(b >> 31) & a);
    chunk_store(staging->words + at, (Chunk)((even & UINT32_MAX) | odd << 32));
    chunk_store(staging->words + MACHINE_LANES + at, high);
  }
  return staging;
}

INLINE I32 signed_field(I32 x, U32 offset, U32 width) {
  U32 above = -width & 31;
  return width & 31 ? (I32)((U32)(x >> (offset & 31)) << above) >> above : 0;
}

// The low word of high:low >> count, and the high word of high:low << count, for counts below 32.
INLINE U32 funnel_right(U32 high, U32 low, U32 count) {
  return low >> count | high << 1 << (31 - count);
}

INLINE U32 funnel_left(U32 high, U32 low, U32 count) {
  return high << count | low >> 1 >> (31 - count);
}

INLINE Pair shift_left(Pair x, U32 count) {
  U32 low = x.low << (count & 31), high = funnel_left(x.high, x.low, count & 31);
  return (Pair){count & 32 ? 0 : low, count & 32 ? low : high};
}

// `fill` is the word that comes in from above.
INLINE Pair shift_right(Pair x, U32 count, U32 fill) {
  U32 low = funnel_right(x.high, x.low, count & 31), high = funnel_right(fill, x.high, count & 31);
  return (Pair){count & 32 ? high : low, count & 32 ? fill : high};
}

INLINE U32AndBit add_with_carry(U32 a, U32 b, Bit carry) {
  U32 sum = a + b + carry;
  return (U32AndBit){sum, ((a & b) | ((a | b) & ~sum)) >> 31};
}

INLINE U32AndBit subtract_with_borrow(U32 a, U32 b, Bit borrow) {
  U32 difference = a - b - borrow;
  return (U32AndBit){difference, ((~a & b) | ((~a | b) & difference)) >> 31};
}

INLINE PairAndBit add_pairs(Pair a, Pair b) {
  U32 low = a.low + b.low;
  U32AndBit high = add_with_carry(a.high, b.high, low < a.low);
  return (PairAndBit){{low, high.value}, high.bit};
}

// The bit is the sign of the 65-bit sum.
INLINE PairAndBit add_signed_pairs(Pair a, Pair b) {
  PairAndBit sum = add_pairs(a, b);
  return (PairAndBit){sum.value, sum.bit ^ (a.high ^ b.high) >> 31};
}

INLINE Pair pair_sum(Pair a, Pair b) {
  U32 low = a.low + b.low, high = a.high + b.high;
  return (Pair){low, low < a.low ? high + 1 : high};
}

INLINE Pair shift_and_add(Pair a, U32 count, Pair b) {
  return pair_sum((Pair){a.low << count, funnel_left(a.high, a.low, count)}, b);
}

INLINE U32 count_bits(U32 x) {
  x -= x >> 1 & 0x55555555;
  x = (x & 0x33333333) + (x >> 2 & 0x33333333);
  x = (x + (x >> 4)) & 0x0f0f0f0f;
  x += x >> 8;
  return (x + (x >> 16)) & 63;
}

// The mask of the lanes below `lane` in the 32 that start at `first`.
INLINE U32 lanes_below(int lane, int first) {
  return lane < first ? 0 : lane >= first + 32 ? UINT32_MAX : low_bits(lane);
}

INLINE U32 leading_zeros(U32 x) {
  U32 smeared = x | x >> 1;
  smeared |= smeared >> 2;
  smeared |= smeared >> 4;
  smeared |= smeared >> 8;
  smeared |= smeared >> 16;
  return x ? count_bits(~smeared) : UINT32_MAX;
}

INLINE U32 reverse_bits(U32 x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
  x = (x & 0x00ff00ff) << 8 | (x >> 8 & 0x00ff00ff);
  return x << 16 | x >> 16;
}

// Selectors 0 to 7 name a byte of high:low, 8 to 11 the sign of an odd byte, 12 zeros, others ones.
INLINE U32 pick_byte(U32 high, U32 low, U32 selectors, int at) {
  U32 selector = selectors >> at & 0xff;
  U32 byte = (selector & 4 ? high : low) >> 8 * (selector & 3);
  U32 sign = (I32)((selector & 2 ? high : low) << (~selector & 1) * 16) >> 31;
  U32 fill = selector == 12 ? 0 : UINT32_MAX;
  return ((selector < 8 ? byte : selector < 12 ? sign : fill) & 0xff) << at;
}

INLINE U32 permute_bytes(U32 high, U32 low, U32 selectors) {
  return pick_byte(high, low, selectors, 0) | pick_byte(high, low, selectors, 8) |
         pick_byte(high, low, selectors, 16) | pick_byte(high, low, selectors, 24);
}

INLINE Bit pair_below(Pair a, Pair b, U32 sign) {
  return ((a.high ^ sign) < (b.high ^ sign)) | ((a.high == b.high) & (a.low < b.low));
}

// clang-format off
#define OPERATIONS(X) \
  X(mov_b32, U32, U32, None, None, a) \
  X(mov_b64, Pair, Pair, None, None, a) \
  X(pk_mov_b32, Pair, U32, U32, None, (Pair){a, b}) \
  X(pack_b16, U32, U32, U32, None, (a & 0xffff) | b << 16) \
  X(not_b32, U32, U32, None, None, ~a) \
  X(and_b32, U32, U32, U32, None, a & b) \
  X(or_b32, U32, U32, U32, None, a | b) \
  X(xor_b32, U32, U32, U32, None, a ^ b) \
  X(xnor_b32, U32, U32, U32, None, ~(a ^ b)) \
  X(and_b64, Pair, Pair, Pair, None, (Pair){a.low & b.low, a.high & b.high}) \
  X(xor_b64, Pair, Pair, Pair, None, (Pair){a.low ^ b.low, a.high ^ b.high}) \
  X(or3_b32, U32, U32, U32, U32, a | b | c) \
  X(and_or_b32, U32, U32, U32, U32, (a & b) | c) \
  X(bfi_b32, U32, U32, U32, U32, (a & b) | (~a & c)) \
  X(bfe_u32, U32, U32, U32, U32, a >> (b & 31) & low_bits(c)) \
  X(bfe_i32, I32, I32, U32, U32, signed_field(a, b, c)) \
  X(bfm_b32, U32, U32, U32, None, low_bits(a) << (b & 31)) \
  X(bfrev_b32, U32, U32, None, None, reverse_bits(a)) \
  X(perm_b32, U32, U32, U32, U32, permute_bytes(a, b, c)) \
  X(alignbit_b32, U32, U32, U32, U32, funnel_right(a, b, c & 31)) \
  X(alignbyte_b32, U32, U32, U32, U32, funnel_right(a, b, 8 * (c & 3))) \
  X(ffbh_u32, U32, U32, None, None, leading_zeros(a)) \
  X(ffbh_i32, U32, I32, None, None, leading_zeros(a ^ a >> 31)) \
  X(ffbl_b32, U32, U32, None, None, a ? count_bits(~a & (a - 1)) : UINT32_MAX) \
  X(bcnt_u32_b32, U32, U32, U32, None, count_bits(a) + b) \
  X(mbcnt_lo_u32_b32, U32, U32, U32, None, count_bits(a & lanes_below(lane, 0)) + b) \
  X(mbcnt_hi_u32_b32, U32, U32, U32, None, count_bits(a & lanes_below(lane, 32)) + b) \
  X(lshl_b16, U32, U32, U32, None, a << (b & 15)) \
  X(ashr_i16, I32, I32, U32, None, a >> (b & 15)) \
  X(lshl_b32, U32, U32, U32, None, a << (b & 31)) \
  X(lshr_b32, U32, U32, U32, None, a >> (b & 31)) \
  X(ashr_i32, I32, I32, U32, None, a >> (b & 31)) \
  X(lshl_b64, Pair, Pair, U32, None, shift_left(a, b)) \
  X(lshr_b64, Pair, Pair, U32, None, shift_right(a, b, 0)) \
  X(ashr_i64, Pair, Pair, U32, None, shift_right(a, b, (I32)a.high >> 31)) \
  X(lshl_or_b32, U32, U32, U32, U32, a << (b & 31) | c) \
  X(lshl_add_u32, U32, U32, U32, U32, (a << (b & 31)) + c) \
  X(add_lshl_u32, U32, U32, U32, U32, (a + b) << (c & 31)) \
  X(lshl_add_u64, Pair, Pair, U32, Pair, shift_and_add(a, b & 7, c)) \
  X(add_u64, Pair, Pair, None, Pair, pair_sum(a, c)) \
  X(add_u32, U32, U32, U32, None, a + b) \
  X(sub_u32, U32, U32, U32, None, a - b) \
  X(add_u32_sat, U32, U32, U32, None, a + MIN(b, ~a)) \
  X(sub_u32_sat, U32, U32, U32, None, a - MIN(a, b)) \
  X(add3_u32, U32, U32, U32, U32, a + b + c) \
  X(xad_u32, U32, U32, U32, U32, (a ^ b) + c) \
  X(add_co_u32, U32AndBit, U32, U32, None, (U32AndBit){a + b, a + b < a}) \
  X(sub_co_u32, U32AndBit, U32, U32, None, (U32AndBit){a - b, b > a}) \
  X(addc_co_u32, U32AndBit, U32, U32, Bit, add_with_carry(a, b, c)) \
  X(subb_co_u32, U32AndBit, U32, U32, Bit, subtract_with_borrow(a, b, c)) \
  X(mul_lo_u32, U32, U32, U32, None, a * b) \
  X(mul_hi_u32, U32, Product, None, None, a.high) \
  X(mul_hi_i32, U32, SignedProduct, None, None, a.high) \
  X(mul_u32_u24, U32, U32, U32, None, u24(a) * u24(b)) \
  X(mul_i32_i24, U32, U32, U32, None, i24(a) * i24(b)) \
  X(mad_u32_u24, U32, U32, U32, U32, u24(a) * u24(b) + c) \
  X(mad_i32_i24, U32, U32, U32, U32, i24(a) * i24(b) + c) \
  X(mad_u64_u32, PairAndBit, Product, None, Pair, add_pairs(a, c)) \
  X(mad_i64_i32, PairAndBit, SignedProduct, None, Pair, add_signed_pairs(a, c)) \
  X(dot4_i32_i8, U32, U32, U32, U32, (U32)dot_product(a, b, 8, true) + c) \
  X(dot4_u32_u8, U32, U32, U32, U32, (U32)dot_product(a, b, 8, false) + c) \
  X(min_u32, U32, U32, U32, None, MIN(a, b)) \
  X(min_i32, I32, I32, I32, None, MIN(a, b)) \
  X(max_u32, U32, U32, U32, None, MAX(a, b)) \
  X(max_i32, I32, I32, I32, None, MAX(a, b)) \
  X(min3_u32, U32, U32, U32, U32, MIN(MIN(a, b), c)) \
  X(min3_i32, I32, I32, I32, I32, MIN(MIN(a, b), c)) \
  X(max3_u32, U32, U32, U32, U32, MAX(MAX(a, b), c)) \
  X(max3_i32, I32, I32, I32, I32, MAX(MAX(a, b), c)) \
  X(med3_u32, U32, U32, U32, U32, MEDIAN(a, b, c)) \
  X(med3_i32, I32, I32, I32, I32, MEDIAN(a, b, c)) \
  X(never, Bit, None, None, None, 0) \
  X(eq_b32, Bit, U32, U32, None, a == b) \
  X(lt_u32, Bit, U32, U32, None, a < b) \
  X(lt_i32, Bit, I32, I32, None, a < b) \
  X(eq_b64, Bit, Pair, Pair, None, ((a.low ^ b.low) | (a.high ^ b.high)) == 0) \
  X(lt_u64, Bit, Pair, Pair, None, pair_below(a, b, 0)) \
  X(lt_i64, Bit, Pair, Pair, None, pair_below(a, b, 1u << 31))
// clang-format on

OPERATIONS(LANEWISE)

// These differ from the unsigned ones only in how they saturate.
const NamedHandler SIMD_NAME(integer_handlers)[] = {
    {"add_i32", add_u32}, {"sub_i32", sub_u32}, OPERATIONS(LANEWISE_ENTRY){0}};
