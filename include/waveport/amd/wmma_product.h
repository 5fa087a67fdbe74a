// One warp's matrix product, on registers laid out as wmma_layout.h describes. Shuffles and
// multiply-adds serve every layout and target. MFMA serves its own layout, but writes all 64 lanes
// whatever EXEC says, so a warp whose neighbour is in another branch falls back to shuffles.
#pragma once

#include "thread.h"
#include "wmma_layout.h"
#include <utility>

#if (defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)) &&                         \
    !defined(WAVEPORT_PORTABLE_MMA)
#define WAVEPORT_WMMA_MFMA 1
#else
#define WAVEPORT_WMMA_MFMA 0
#endif

namespace waveport {
namespace wmma {

// A vector, because unlike an array it is passed to a function in registers.
template <class T, int N> using Registers = T __attribute__((ext_vector_type(N)));

// A format says how elements are packed into a Word, and adds the dot product of two words to a
// Sum. One that has an MFMA instruction says how many words the instruction takes from a lane.

struct F16 {
  using Word = unsigned;
  using Sum = float;
  static constexpr int per_word = 2, mfma_words = 2;
  static WAVEPORT_DEVICE Sum dot(Word a, Word b, Sum sum) {
    const auto x = bit_cast<Registers<_Float16, 2>>(a), y = bit_cast<Registers<_Float16, 2>>(b);
    return __builtin_fmaf(x[1], y[1], __builtin_fmaf(x[0], y[0], sum));
  }
};

struct Bf16 {
  using Word = unsigned;
  using Sum = float;
  static constexpr int per_word = 2, mfma_words = 2;
  static WAVEPORT_DEVICE Sum dot(Word a, Word b, Sum sum) {
    sum = __builtin_fmaf(bit_cast<float>(a << 16), bit_cast<float>(b << 16), sum);
    return __builtin_fmaf(bit_cast<float>(a & 0xffff0000), bit_cast<float>(b & 0xffff0000), sum);
  }
};

struct Tf32 {
  using Word = unsigned;
  using Sum = float;
  static constexpr int per_word = 1, mfma_words = 1;
  // Tensor cores ignore the low bits of the mantissa.
  static WAVEPORT_DEVICE float value(Word word) { return bit_cast<float>(word & 0xffffe000); }
  static WAVEPORT_DEVICE Sum dot(Word a, Word b, Sum sum) {
    return __builtin_fmaf(value(a), value(b), sum);
  }
};

struct F64 {
  using Word = double;
  using Sum = double;
  static constexpr int per_word = 1, mfma_words = 0;
  static WAVEPORT_DEVICE Sum dot(Word a, Word b, Sum sum) { return __builtin_fma(a, b, sum); }
};

// Sums are unsigned so that they wrap.
template <int Bits, bool Signed> struct Integer {
  using Word = unsigned;
  using Sum = unsigned;
  static constexpr int per_word = 32 / Bits, mfma_words = Bits == 8 && Signed;
  static WAVEPORT_DEVICE Sum field(Word word, int i) {
    const Word top = word << (32 - Bits * (i + 1));
    return Signed ? static_cast<int>(top) >> (32 - Bits) : top >> (32 - Bits);
  }
  static WAVEPORT_DEVICE Sum dot(Word a, Word b, Sum sum) {
#pragma unroll
    for (int i = 0; i < per_word; i++) sum += field(a, i) * field(b, i);
    return sum;
  }
};

template <bool Xor> struct Popcount {
  using Word = unsigned;
  using Sum = unsigned;
  static constexpr int per_word = 32, mfma_words = 0;
  static WAVEPORT_DEVICE Sum dot(Word a, Word b, Sum sum) {
    return sum + __builtin_popcount(Xor ? a ^ b : a & b);
  }
};

constexpr bool uses_mfma_layout(int m, int n) { return WAVEPORT_WMMA_MFMA && m * n == 256; }

template <class Format, int M, int N, int K>
using Layout = typename std::conditional<
    uses_mfma_layout(M, N),
    MfmaLayout<N, K / Format::per_word, Format::mfma_words ? Format::mfma_words : 1>,
    CudaLayout<M, N, K / Format::per_word>>::type;

#if WAVEPORT_WMMA_MFMA
// Each takes a chunk of A from quad `Quad` of every 2^Spread quads.

template <int Spread, int Quad>
WAVEPORT_DEVICE Registers<float, 4> mfma(F16, const unsigned *a, const unsigned *b,
                                         Registers<float, 4> sum) {
  using Chunk = Registers<_Float16, 4>;
  return __builtin_amdgcn_mfma_f32_4x4x4f16(bit_cast<Chunk>(Registers<unsigned, 2>{a[0], a[1]}),
                                            bit_cast<Chunk>(Registers<unsigned, 2>{b[0], b[1]}),
                                            sum, Spread, Quad, 0);
}

template <int Spread, int Quad>
WAVEPORT_DEVICE Registers<float, 4> mfma(Bf16, const unsigned *a, const unsigned *b,
                                         Registers<float, 4> sum) {
  using Chunk = Registers<short, 4>;
  return __builtin_amdgcn_mfma_f32_4x4x4bf16_1k(bit_cast<Chunk>(Registers<unsigned, 2>{a[0], a[1]}),
                                                bit_cast<Chunk>(Registers<unsigned, 2>{b[0], b[1]}),
                                                sum, Spread, Quad, 0);
}

template <int Spread, int Quad>
WAVEPORT_DEVICE Registers<float, 4> mfma(Tf32, const unsigned *a, const unsigned *b,
                                         Registers<float, 4> sum) {
  return __builtin_amdgcn_mfma_f32_4x4x1f32(Tf32::value(*a), Tf32::value(*b), sum, Spread, Quad, 0);
}

template <int Spread, int Quad>
WAVEPORT_DEVICE Registers<unsigned, 4> mfma(Integer<8, true>, const unsigned *a, const unsigned *b,
                                            Registers<unsigned, 4> sum) {
  return bit_cast<Registers<unsigned, 4>>(
      __builtin_amdgcn_mfma_i32_4x4x4i8(*a, *b, bit_cast<Registers<int, 4>>(sum), Spread, Quad, 0));
}
#endif

template <class Format, int M, int N, int K> struct Product {
  using L = Layout<Format, M, N, K>;
  using Word = typename Format::Word;
  using A = Registers<Word, L::words(side_a)>;
  using B = Registers<Word, L::words(side_b)>;
  using C = Registers<typename Format::Sum, L::rows * L::cols>;
  static constexpr unsigned line_words = K / Format::per_word;

  template <class Operand>
  static WAVEPORT_DEVICE Word fetch(Side side, Operand operand, unsigned i, unsigned k) {
    const Holder holder = L::holder(side, lane_id(), i, k);
    const Word word = operand[holder.slot];
    return holder.own ? word : shuffle(word, holder.lane);
  }

  static WAVEPORT_DEVICE C by_shuffles(A a, B b, C c) {
#pragma unroll
    for (unsigned k = 0; k < line_words; k++) {
      Word columns[L::cols];
#pragma unroll
      for (unsigned j = 0; j < L::cols; j++) columns[j] = fetch(side_b, b, j, k);
#pragma unroll
      for (unsigned i = 0; i < L::rows; i++) {
        const Word row = fetch(side_a, a, i, k);
#pragma unroll
        for (unsigned j = 0; j < L::cols; j++)
          c[L::element(i, j)] = Format::dot(row, columns[j], c[L::element(i, j)]);
      }
    }
    return c;
  }

  static WAVEPORT_DEVICE C compute(A a, B b, C c, std::false_type) { return by_shuffles(a, b, c); }

#if WAVEPORT_WMMA_MFMA
  // Out of line, or every product in an unrolled GEMM would carry a copy.
  static __device__ __attribute__((noinline, cold)) C alone(A a, B b, C c) {
    return by_shuffles(a, b, c);
  }

  // Steps alternate between the upper and lower four rows, so that neighbours are independent.
  template <unsigned Step, class Half>
  static WAVEPORT_DEVICE void step(const Word *a, const Word *b, Half *sums) {
    constexpr unsigned half = Step % 2, k = Step / 2 * Format::mfma_words;
    constexpr Holder holder = L::holder(side_a, 0, 4 * half, k);
    sums[half] =
        mfma<__builtin_ctz(N / 4), holder.lane / 4>(Format(), a + holder.slot, b + k, sums[half]);
  }

  template <unsigned... Steps>
  static WAVEPORT_DEVICE C by_mfma(A a, B b, C c, std::integer_sequence<unsigned, Steps...>) {
    Word a_words[L::words(side_a)], b_words[L::words(side_b)];
    __builtin_memcpy(a_words, &a, sizeof a_words);
    __builtin_memcpy(b_words, &b, sizeof b_words);
    Registers<typename Format::Sum, 4> sums[2] = {c.lo, c.hi};
    const int in_order[] = {(step<Steps>(a_words, b_words, sums), 0)...};
    (void)in_order;
    return bit_cast<C>(sums);
  }

  static WAVEPORT_DEVICE C compute(A a, B b, C c, std::true_type) {
    if (__builtin_expect(!whole_wave_is_here(), 0)) return alone(a, b, c);
    return by_mfma(a, b, c, std::make_integer_sequence<unsigned, 2 * L::chunks>());
  }
#endif

  // Returns A times B plus C.
  static WAVEPORT_DEVICE C compute(A a, B b, C c) {
    constexpr bool has_mfma = uses_mfma_layout(M, N) && Format::mfma_words != 0;
    return compute(a, b, c, std::integral_constant<bool, has_mfma>());
  }
};

} // namespace wmma
} // namespace waveport
