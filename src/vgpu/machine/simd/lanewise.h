// Makes a handler from a C expression for one lane. The compiler vectorises the loop around it.
//
// A table row is X(name, R, A, B, C, expression): the types of the result and of the sources a, b
// and c, which the expression may use along with `lane`. Each type has a few small functions below
// that move it between rows and lanes.
#pragma once

#include "vgpu/machine/simd/chunk.h"

// Before a loop: no turn of it reads what another writes.
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

typedef uint32_t U32;
typedef int32_t I32;
typedef float F32;
typedef double F64;
typedef int None;
// A source that is a lane mask, as 0 or 1, or a result that goes to one.
typedef uint32_t Bit;

// A 64-bit integer, in the two rows that hold it: to join them would cost more than it saves.
typedef struct {
  U32 low, high;
} Pair;

// Results that come with a bit of a lane mask.
typedef struct {
  U32 value;
  Bit bit;
} U32AndBit;

typedef struct {
  Pair value;
  Bit bit;
} PairAndBit;

INLINE Pair pair_of(uint64_t x) { return (Pair){(U32)x, (U32)(x >> 32)}; }
INLINE uint64_t pair_value(Pair x) { return (uint64_t)x.high << 32 | x.low; }

// Room for an operand that is not used in the form that its registers have.
typedef union {
  alignas(64) U32 words[2 * MACHINE_LANES];
  F64 doubles[MACHINE_LANES];
} Staging;

INLINE const void *open_rows(const Wave *wave, const Op *op, int index, Staging *unused) {
  (void)unused;
  return op_source(wave, op, index);
}

#define open_U32 open_rows
#define open_I32 open_rows
#define open_F32 open_rows
#define open_Pair open_rows
#define open_None open_rows

INLINE const void *open_F64(const Wave *wave, const Op *op, int index, Staging *staging) {
  const Row *rows = op_source(wave, op, index);
  FOR_EACH_CHUNK(at) {
    Chunk low = chunk_load(rows[0] + at), high = chunk_load(rows[1] + at);
    chunk_store(staging->words + 2 * at, chunk_zip_low(low, high));
    chunk_store(staging->words + 2 * at + CHUNK_LANES, chunk_zip_high(low, high));
  }
  return staging;
}

INLINE const void *open_Bit(const Wave *wave, const Op *op, int index, Staging *staging) {
  uint64_t mask = load_u64(op_source(wave, op, index));
  FOR_EACH_CHUNK(at)
    chunk_store(staging->words + at,
                chunk_select(chunk_bits_of(mask, at), chunk_splat(1), (Chunk){0}));
  return staging;
}

#define read_U32(rows, lane) ((const U32 *)(rows))[lane]
#define read_I32(rows, lane) ((const I32 *)(rows))[lane]
#define read_F32(rows, lane) ((const F32 *)(rows))[lane]
#define read_F64(rows, lane) ((const F64 *)(rows))[lane]
#define read_Pair(rows, lane)                                                                      \
  (Pair) { read_U32(rows, lane), read_U32(rows, MACHINE_LANES + (lane)) }
#define read_None(rows, lane) ((void)(rows), 0)
#define read_Bit read_U32

// A result is computed in all lanes: in its registers if all are active, or else beside them.
INLINE void write_U32(Row *rows, Staging *staging, int lane, U32 value) {
  (void)staging;
  rows[0][lane] = value;
}

#define write_I32 write_U32

INLINE void write_F32(Row *rows, Staging *staging, int lane, F32 value) {
  write_U32(rows, staging, lane, float_bits(value));
}

INLINE void write_Pair(Row *rows, Staging *staging, int lane, Pair value) {
  write_U32(rows, staging, lane, value.low);
  write_U32(rows + 1, staging, lane, value.high);
}

INLINE void write_F64(Row *rows, Staging *staging, int lane, F64 value) {
  (void)rows;
  staging->doubles[lane] = value;
}

INLINE void write_Bit(Row *rows, Staging *staging, int lane, Bit value) {
  (void)rows;
  staging->words[lane] = value ? UINT32_MAX : 0;
}

INLINE void write_U32AndBit(Row *rows, Staging *staging, int lane, U32AndBit result) {
  write_U32(rows, staging, lane, result.value);
  write_Bit(rows, staging, lane, result.bit);
}

INLINE void write_PairAndBit(Row *rows, Staging *staging, int lane, PairAndBit result) {
  write_Pair(rows, staging, lane, result.value);
  write_Bit(rows, staging, lane, result.bit);
}

typedef struct {
  int rows;
  bool doubles, bit;
} ResultShape;

#define SHAPE_U32 {1, false, false}
#define SHAPE_I32 {1, false, false}
#define SHAPE_F32 {1, false, false}
#define SHAPE_Pair {2, false, false}
#define SHAPE_F64 {2, true, false}
#define SHAPE_Bit {0, false, true}
#define SHAPE_U32AndBit {1, false, true}
#define SHAPE_PairAndBit {2, false, true}

// Moves a result from wave->unmasked to the op's lanes, and goes on to the next op.
const Op *SIMD_NAME(merge_row)(Wave *wave, const Op *op, uint64_t lanes);
const Op *SIMD_NAME(merge_two_rows)(Wave *wave, const Op *op, uint64_t lanes);

INLINE const Op *close_result(Wave *wave, const Op *op, uint64_t lanes, Row *rows,
                              const Staging *staging, ResultShape shape) {
  if (shape.doubles) {
    FOR_EACH_CHUNK(at) {
      Chunk first = chunk_load(staging->words + 2 * at);
      Chunk second = chunk_load(staging->words + 2 * at + CHUNK_LANES);
      chunk_store(rows[0] + at, chunk_evens(first, second));
      chunk_store(rows[1] + at, chunk_odds(first, second));
    }
  }
  // The immediate is all ones for a negated comparison.
  if (shape.bit)
    store_u64((char *)wave + op->mask_dst,
              (row_signs(staging->words) ^ (uint64_t)(int64_t)op->immediate) & lanes);
  if (shape.rows == 0 || lanes == ALL_LANES) return op_next(wave, op);
  return (shape.rows == 1 ? SIMD_NAME(merge_row) : SIMD_NAME(merge_two_rows))(wave, op, lanes);
}

// A result may replace a source, but only lane for lane.
#define LANEWISE(name, R, A, B, C, ...)                                                            \
  static const Op *name(Wave *wave, const Op *op) {                                                \
    Staging a_staging, b_staging, c_staging, result;                                               \
    const void *a_rows = open_##A(wave, op, 0, &a_staging);                                        \
    const void *b_rows = open_##B(wave, op, 1, &b_staging);                                        \
    const void *c_rows = open_##C(wave, op, 2, &c_staging);                                        \
    uint64_t lanes = op_lanes(wave, op);                                                           \
    Row *rows = lanes == ALL_LANES ? op_result(wave, op) : wave->unmasked;                         \
    INDEPENDENT for (int lane = 0; lane < MACHINE_LANES; lane++) {                                 \
      __attribute__((unused)) A a = read_##A(a_rows, lane);                                        \
      __attribute__((unused)) B b = read_##B(b_rows, lane);                                        \
      __attribute__((unused)) C c = read_##C(c_rows, lane);                                        \
      write_##R(rows, &result, lane, __VA_ARGS__);                                                 \
    }                                                                                              \
    return close_result(wave, op, lanes, rows, &result, (ResultShape)SHAPE_##R);                   \
  }

#define LANEWISE_ENTRY(name, ...) {#name, name},

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MEDIAN(a, b, c) MAX(MIN(a, b), MIN(MAX(a, b), c))

INLINE I32 sign_extend(U32 x, U32 width) { return (I32)(x << (32 - width)) >> (32 - width); }

// The sum of the products of the fields of `width` bits.
INLINE int64_t dot_product(U32 a, U32 b, U32 width, bool is_signed) {
  int64_t sum = 0;
  U32 mask = (1u << width) - 1;
  for (U32 at = 0; at < 32; at += width)
    sum += is_signed ? sign_extend(a >> at, width) * sign_extend(b >> at, width)
                     : (int64_t)(a >> at & mask) * (b >> at & mask);
  return sum;
}
