// The only code that differs among the host's instruction sets. A chunk is as many lanes as one
// host vector holds, and `bits` has a bit for each of them. The other files in this folder are
// compiled once for each instruction set, and name their tables with SIMD_NAME.
#pragma once

#include "vgpu/machine/op.h"
#include "vgpu/machine/small_floats.h"

#include <immintrin.h>

#define INLINE static inline __attribute__((always_inline))

// clang-format off
#if defined __AVX512F__
#define SIMD_NAME(name) name##_avx512
#define CHUNK_LANES 16
#define CHUNK_EVENS 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30
#define CHUNK_ODDS 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31
#define CHUNK_ZIP_LOW 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define CHUNK_ZIP_HIGH 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#elif defined __AVX2__
#define SIMD_NAME(name) name##_avx2
#define CHUNK_LANES 8
#define CHUNK_EVENS 0, 2, 4, 6, 8, 10, 12, 14
#define CHUNK_ODDS 1, 3, 5, 7, 9, 11, 13, 15
#define CHUNK_ZIP_LOW 0, 8, 1, 9, 2, 10, 3, 11
#define CHUNK_ZIP_HIGH 4, 12, 5, 13, 6, 14, 7, 15
#else
#define SIMD_NAME(name) name##_baseline
#define CHUNK_LANES 4
#define CHUNK_EVENS 0, 2, 4, 6
#define CHUNK_ODDS 1, 3, 5, 7
#define CHUNK_ZIP_LOW 0, 4, 1, 5
#define CHUNK_ZIP_HIGH 2, 6, 3, 7
#endif
// clang-format on

enum { CHUNK_FULL = (1 << CHUNK_LANES) - 1 };

typedef uint32_t Chunk __attribute__((vector_size(4 * CHUNK_LANES)));
typedef uint64_t WideChunk __attribute__((vector_size(4 * CHUNK_LANES)));
typedef float FloatChunk __attribute__((vector_size(4 * CHUNK_LANES)));

// `at` is the first lane of each chunk in turn.
#define FOR_EACH_CHUNK(at)                                                                         \
  _Pragma("GCC unroll 8") for (int at = 0; at < MACHINE_LANES; at += CHUNK_LANES)

INLINE Chunk chunk_load(const void *address) {
  Chunk chunk;
  memcpy(&chunk, address, sizeof chunk);
  return chunk;
}

INLINE void chunk_store(void *address, Chunk chunk) { memcpy(address, &chunk, sizeof chunk); }

INLINE Chunk chunk_splat(uint32_t value) { return (Chunk){0} + value; }

INLINE Chunk chunk_lane_numbers(void) {
  static const uint32_t NUMBERS[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return chunk_load(NUMBERS);
}

INLINE unsigned chunk_bits_of(uint64_t lanes, int at) { return lanes >> at & CHUNK_FULL; }

INLINE Chunk chunk_evens(Chunk a, Chunk b) { return __builtin_shufflevector(a, b, CHUNK_EVENS); }
INLINE Chunk chunk_odds(Chunk a, Chunk b) { return __builtin_shufflevector(a, b, CHUNK_ODDS); }
INLINE Chunk chunk_zip_low(Chunk a, Chunk b) {
  return __builtin_shufflevector(a, b, CHUNK_ZIP_LOW);
}
INLINE Chunk chunk_zip_high(Chunk a, Chunk b) {
  return __builtin_shufflevector(a, b, CHUNK_ZIP_HIGH);
}

// Each instruction set then gives:
//   chunk_signs, chunk_equal, chunk_at_most: bits of the lanes that pass (unsigned);
//   chunk_select: `yes` in the lanes of `bits`, and `no` elsewhere;
//   chunk_gather, chunk_load_some, chunk_store_some: dwords of memory, touched in those lanes only;
//   chunk_permute: the lanes of a row that the low six bits of `index` name;
//   chunk_multiply_evens: the 64-bit products of the even lanes;
//   chunk_fma, and chunk_widen and chunk_narrow between f32 and f16 in the low half of a lane.
#if defined __AVX512F__

INLINE unsigned chunk_signs(Chunk a) { return _mm512_movepi32_mask((__m512i)a); }

INLINE unsigned chunk_equal(Chunk a, Chunk b) {
  return _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b);
}

INLINE unsigned chunk_at_most(Chunk a, Chunk b) {
  return _mm512_cmple_epu32_mask((__m512i)a, (__m512i)b);
}

INLINE Chunk chunk_select(unsigned bits, Chunk yes, Chunk no) {
  return (Chunk)_mm512_mask_blend_epi32(bits, (__m512i)no, (__m512i)yes);
}

INLINE Chunk chunk_gather(unsigned bits, const char *origin, Chunk offsets) {
  return (Chunk)_mm512_mask_i32gather_epi32(_mm512_setzero_si512(), bits, (__m512i)offsets, origin,
                                            1);
}

INLINE Chunk chunk_load_some(unsigned bits, const void *address) {
  return (Chunk)_mm512_maskz_loadu_epi32(bits, address);
}

INLINE void chunk_store_some(unsigned bits, void *address, Chunk chunk) {
  _mm512_mask_storeu_epi32(address, bits, (__m512i)chunk);
}

INLINE Chunk chunk_permute(const uint32_t *row, Chunk index) {
  __m512i low = _mm512_permutex2var_epi32((__m512i)chunk_load(row), (__m512i)index,
                                          (__m512i)chunk_load(row + 16));
  __m512i high = _mm512_permutex2var_epi32((__m512i)chunk_load(row + 32), (__m512i)index,
                                           (__m512i)chunk_load(row + 48));
  return chunk_select(chunk_signs(index << 26), (Chunk)high, (Chunk)low);
}

INLINE WideChunk chunk_multiply_evens(Chunk a, Chunk b) {
  return (WideChunk)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

INLINE FloatChunk chunk_fma(FloatChunk a, FloatChunk b, FloatChunk c) {
  return _mm512_fmadd_ps(a, b, c);
}

INLINE Chunk chunk_widen(Chunk halves) {
  return (Chunk)_mm512_cvtph_ps(_mm512_cvtepi32_epi16((__m512i)halves));
}

INLINE Chunk chunk_narrow(Chunk floats) {
  return (Chunk)_mm512_cvtepu16_epi32(_mm512_cvtps_ph((__m512)floats, _MM_FROUND_CUR_DIRECTION));
}

#else

INLINE Chunk chunk_expand(unsigned bits) {
  Chunk lane_bits = chunk_splat(1) << chunk_lane_numbers();
  return (Chunk)((bits & lane_bits) == lane_bits);
}

#if defined __AVX2__

INLINE unsigned chunk_signs(Chunk a) { return _mm256_movemask_ps((__m256)a); }

INLINE Chunk chunk_gather(unsigned bits, const char *origin, Chunk offsets) {
  return (Chunk)_mm256_mask_i32gather_epi32(_mm256_setzero_si256(), (const int *)origin,
                                            (__m256i)offsets, (__m256i)chunk_expand(bits), 1);
}

INLINE Chunk chunk_load_some(unsigned bits, const void *address) {
  return (Chunk)_mm256_maskload_epi32(address, (__m256i)chunk_expand(bits));
}

INLINE void chunk_store_some(unsigned bits, void *address, Chunk chunk) {
  _mm256_maskstore_epi32(address, (__m256i)chunk_expand(bits), (__m256i)chunk);
}

// Gathers are slow, and most shuffles take a chunk's lanes from no more than two chunks.
INLINE Chunk chunk_permute(const uint32_t *row, Chunk index) {
  Chunk start = index & (MACHINE_LANES - CHUNK_LANES);
  uint32_t first = start[0], last = start[CHUNK_LANES - 1];
  if (chunk_signs((Chunk)((start == first) | (start == last))) != CHUNK_FULL)
    return chunk_gather(CHUNK_FULL, (const char *)row, (index & 63) * 4);
  return (Chunk)_mm256_blendv_ps(
      _mm256_permutevar8x32_ps((__m256)chunk_load(row + last), (__m256i)index),
      _mm256_permutevar8x32_ps((__m256)chunk_load(row + first), (__m256i)index),
      (__m256)(start == first));
}

INLINE WideChunk chunk_multiply_evens(Chunk a, Chunk b) {
  return (WideChunk)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

INLINE FloatChunk chunk_fma(FloatChunk a, FloatChunk b, FloatChunk c) {
  return _mm256_fmadd_ps(a, b, c);
}

INLINE Chunk chunk_widen(Chunk halves) {
  __m256i low = (__m256i)(halves & 0xffff);
  return (Chunk)_mm256_cvtph_ps(
      _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
}

INLINE Chunk chunk_narrow(Chunk floats) {
  return (Chunk)_mm256_cvtepu16_epi32(_mm256_cvtps_ph((__m256)floats, _MM_FROUND_CUR_DIRECTION));
}

#else

INLINE unsigned chunk_signs(Chunk a) { return _mm_movemask_ps((__m128)a); }

INLINE Chunk chunk_gather(unsigned bits, const char *origin, Chunk offsets) {
  uint32_t result[CHUNK_LANES] = {0};
  FOR_EACH_LANE(lane, bits) memcpy(&result[lane], origin + (int32_t)offsets[lane], 4);
  return chunk_load(result);
}

INLINE Chunk chunk_load_some(unsigned bits, const void *address) {
  return chunk_gather(bits, address, chunk_lane_numbers() * 4);
}

INLINE void chunk_store_some(unsigned bits, void *address, Chunk chunk) {
  FOR_EACH_LANE(lane, bits) memcpy((char *)address + 4 * lane, &(uint32_t){chunk[lane]}, 4);
}

INLINE Chunk chunk_permute(const uint32_t *row, Chunk index) {
  return chunk_gather(CHUNK_FULL, (const char *)row, (index & 63) * 4);
}

INLINE WideChunk chunk_multiply_evens(Chunk a, Chunk b) {
  return (WideChunk)_mm_mul_epu32((__m128i)a, (__m128i)b);
}

INLINE FloatChunk chunk_fma(FloatChunk a, FloatChunk b, FloatChunk c) {
  for (int lane = 0; lane < CHUNK_LANES; lane++) c[lane] = fmaf(a[lane], b[lane], c[lane]);
  return c;
}

INLINE Chunk chunk_widen(Chunk halves) {
  for (int lane = 0; lane < CHUNK_LANES; lane++)
    halves[lane] = float_bits(f16_to_float(halves[lane]));
  return halves;
}

INLINE Chunk chunk_narrow(Chunk floats) {
  for (int lane = 0; lane < CHUNK_LANES; lane++)
    floats[lane] = float_to_f16(float_from_bits(floats[lane]));
  return floats;
}

#endif

INLINE unsigned chunk_equal(Chunk a, Chunk b) { return chunk_signs((Chunk)(a == b)); }

INLINE unsigned chunk_at_most(Chunk a, Chunk b) { return chunk_signs((Chunk)(a <= b)); }

INLINE Chunk chunk_select(unsigned bits, Chunk yes, Chunk no) {
  Chunk mask = chunk_expand(bits);
  return (yes & mask) | (no & ~mask);
}

#endif

// Writes the lanes of `bits` in a register.
INLINE void chunk_merge(unsigned bits, uint32_t *lanes, Chunk chunk) {
  chunk_store(lanes, bits == CHUNK_FULL ? chunk : chunk_select(bits, chunk, chunk_load(lanes)));
}

// Writes `lanes` of the row `to`, with an expression for the chunk that starts at lane `at`.
#define ROW_WRITE(to, lanes, at, chunk)                                                            \
  do {                                                                                             \
    if ((lanes) == ALL_LANES) {                                                                    \
      FOR_EACH_CHUNK(at) chunk_store((to) + at, chunk);                                            \
    } else {                                                                                       \
      FOR_EACH_CHUNK(at)                                                                           \
        chunk_store((to) + at,                                                                     \
                    chunk_select(chunk_bits_of(lanes, at), chunk, chunk_load((to) + at)));         \
    }                                                                                              \
  } while (0)

// Those of `lanes` whose value, less `low`, is at most `span`.
INLINE uint64_t lanes_within(uint64_t lanes, const uint32_t *row, uint32_t low, uint32_t span) {
  // Most often that is all of them, which is cheaper to see when there are many chunks.
  if (CHUNK_LANES < 16) {
    Chunk inside = ~(Chunk){0};
    FOR_EACH_CHUNK(at) inside &= (Chunk)(chunk_load(row + at) - low <= span);
    if (chunk_signs(inside) == CHUNK_FULL) return lanes;
  }
  uint64_t within = 0;
  FOR_EACH_CHUNK(at)
    within |= (uint64_t)chunk_at_most(chunk_load(row + at) - low, chunk_splat(span)) << at;
  return lanes & within;
}

INLINE uint64_t row_signs(const uint32_t *row) {
  uint64_t lanes = 0;
  FOR_EACH_CHUNK(at) lanes |= (uint64_t)chunk_signs(chunk_load(row + at)) << at;
  return lanes;
}
