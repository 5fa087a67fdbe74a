// mma.sync on CUDA's register layouts. Lane 4g+t holds words t, t+4, ... of rows g and g+8 of A and
// of column g of B, and columns 2t and 2t+1 of rows g and g+8 of the result.
//
// Shuffles and multiply-adds serve every type and target. On CDNA one 16x16 MFMA computes eight
// rows for both warps of a wave, but it takes its operands from all 64 lanes, so a warp whose
// neighbour is in another branch falls back to shuffles. WAVEPORT_PORTABLE_MMA turns MFMA off.
#pragma once
#ifdef __HIP__

#include "ptx_convert.h"
#include "ptx_matrix.h"
#include "wmma_product.h"

namespace wp_ptx {

// The layouts of m8n8k4's f16 operands, and the operation on single bits.
struct row {};
struct col {};
enum : unsigned { xor_popc = own };

namespace detail {

using waveport::wmma::Registers;

template <class A, class B> struct Integers {
  using Word = unsigned;
  using Sum = unsigned;
  static WAVEPORT_DEVICE Sum dot(Word a, Word b, Sum sum) {
#pragma unroll
    for (unsigned at = 0; at < 32; at += width<A>)
      sum += field<is_signed<A>>(a, at, width<A>) * field<is_signed<B>>(b, at, width<B>);
    return sum;
  }
};

template <class A, class B> struct Fp8s {
  using Word = unsigned;
  using Sum = float;
  static WAVEPORT_DEVICE Sum dot(Word a, Word b, Sum sum) {
#pragma unroll
    for (unsigned at = 0; at < 32; at += 8)
      sum = __builtin_fmaf(widen(A{uint8_t(a >> at)}), widen(B{uint8_t(b >> at)}), sum);
    return sum;
  }
};

template <class A, class B, unsigned Flags> WAVEPORT_DEVICE auto format() {
  if constexpr (same<A, f16>)
    return waveport::wmma::F16();
  else if constexpr (same<A, bf16>)
    return waveport::wmma::Bf16();
  else if constexpr (same<A, tf32>)
    return waveport::wmma::Tf32();
  else if constexpr (same<A, double>)
    return waveport::wmma::F64();
  else if constexpr (same<A, b1>)
    return waveport::wmma::Popcount<(Flags & xor_popc) != 0>();
  else if constexpr (same<A, e4m3> || same<A, e5m2>)
    return Fp8s<A, B>();
  else
    return Integers<A, B>();
}

// How a lane's N elements of C or D lie in its registers.
template <class T, int N> struct Accumulator {
  using Word = typename std::conditional<same<T, f16>, f16x2, T>::type;
  static constexpr int words = N * sizeof(T) / sizeof(Word);
  using In = Reg<Word>[words];
  using Out = Vector<Word, words>;

  template <class Sum> static WAVEPORT_DEVICE Registers<Sum, N> unpack(const In &c) {
    return __builtin_convertvector(bit_cast<Registers<T, N>>(c), Registers<Sum, N>);
  }
  template <class Sums> static WAVEPORT_DEVICE Out pack(Sums sums) {
    return bit_cast<Out>(__builtin_convertvector(sums, Registers<T, N>));
  }
};

template <class A, class B, int M, int K, unsigned Flags> struct Product {
  using Format = decltype(format<A, B, Flags>());
  using Word = typename Format::Word;
  using Sum = typename Format::Sum;
  static constexpr int halves = M / 8, steps = K * width<A> / width<Word> / 4;
  using Sums = Registers<Sum, 2 * halves>;
  using Left = Reg<Word>[steps * halves];
  using Right = Reg<Word>[steps];

  // `Unroll` is 1 where this is the rare path, or each mma of a GEMM would carry a long copy.
  template <int Unroll>
  static WAVEPORT_DEVICE Sums by_shuffles(const Left &a, const Right &b, Sums sums) {
    const Quad at;
#pragma unroll
    for (int step = 0; step < steps; step++) {
#pragma unroll Unroll
      for (int t = 0; t < 4; t++) {
        const Word even = waveport::shuffle(b[step].value, 8 * at.t + t);
        const Word odd = waveport::shuffle(b[step].value, 8 * at.t + 4 + t);
#pragma unroll
        for (int half = 0; half < halves; half++) {
          const Word line = waveport::shuffle(a[step * halves + half].value, 4 * at.g + t);
          sums[2 * half] = Format::dot(line, even, sums[2 * half]);
          sums[2 * half + 1] = Format::dot(line, odd, sums[2 * half + 1]);
        }
      }
    }
    return sums;
  }

#if WAVEPORT_WMMA_MFMA
  static constexpr bool has_mfma =
      same<A, f16> || same<A, bf16> || same<A, tf32> || (same<A, int8_t> && same<B, int8_t>);
  using Words = Registers<unsigned, 2>;
  using Tile = Registers<Sum, 4>;

  // Takes one or two steps.
  static WAVEPORT_DEVICE Tile mfma(Words x, Words y, Tile tile) {
    if constexpr (same<A, f16>) {
      using Chunk = Registers<f16, 4>;
      return __builtin_amdgcn_mfma_f32_16x16x16f16(Chunk(x), Chunk(y), tile, 0, 0, 0);
    } else if constexpr (same<A, bf16>) {
      using Chunk = Registers<short, 4>;
      return __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(Chunk(x), Chunk(y), tile, 0, 0, 0);
    } else if constexpr (same<A, tf32>) {
      for (int i = 0; i < (steps > 1 ? 2 : 1); i++)
        tile = __builtin_amdgcn_mfma_f32_16x16x4f32(Format::value(x[i]), Format::value(y[i]), tile,
                                                    0, 0, 0);
      return tile;
    } else {
      auto sums = Registers<int, 4>(tile);
#ifdef __gfx90a__
      for (int i = 0; i < (steps > 1 ? 2 : 1); i++)
        sums = __builtin_amdgcn_mfma_i32_16x16x16i8(x[i], y[i], sums, 0, 0, 0);
#else
      sums = __builtin_amdgcn_mfma_i32_16x16x32_i8(bit_cast<long>(x), bit_cast<long>(y), sums, 0, 0,
                                                   0);
#endif
      return Tile(sums);
    }
  }

  // MFMA wants t in the top two bits of a lane's number. With A and B swapped, and lane 4g+t of
  // warp w moved to lane g0 | w<<1 | g1<<2 | g2<<3 | t<<4, each lane ends up with its own two
  // results beside two that mix the warps.
  static WAVEPORT_DEVICE Sums by_mfma(const Left &a, const Right &b) {
    const unsigned lane = waveport::wave_lane();
    const unsigned to = (lane >> 2 & 1) | (lane >> 4 & 2) | (lane >> 1 & 12) | (lane & 3) << 4;
    const unsigned from = lane >> 4 | (lane & 1) << 2 | (lane & 12) << 1 | (lane & 2) << 4;
    const auto gather = [from](const Reg<Word> *words, int stride) {
      const unsigned first = waveport::lanes::read(words[0], from);
      return Words{first, steps > 1 ? unsigned(waveport::lanes::read(words[stride], from)) : 0};
    };
    Tile tiles[halves] = {};
#pragma unroll
    for (int step = 0; step < steps; step += 2) {
      const Words columns = gather(b + step, 1);
#pragma unroll
      for (int half = 0; half < halves; half++)
        tiles[half] = mfma(columns, gather(a + step * halves + half, halves), tiles[half]);
    }
    Sums sums;
#pragma unroll
    for (int i = 0; i < 2 * halves; i++) {
      const Sum kept = lane & 2 ? tiles[i / 2][2 + i % 2] : tiles[i / 2][i % 2];
      sums[i] = bit_cast<Sum>(waveport::lanes::read(bit_cast<int>(kept), to));
    }
    return sums;
  }
#endif

  static WAVEPORT_DEVICE Sums add_product(const Left &a, const Right &b, Sums sums) {
#if WAVEPORT_WMMA_MFMA
    if constexpr (has_mfma) {
      const bool both_warps = __builtin_amdgcn_ballot_w64(true) == ~0ull;
      return __builtin_expect(both_warps, 1) ? sums + by_mfma(a, b) : by_shuffles<1>(a, b, sums);
    }
#endif
    return by_shuffles<4>(a, b, sums);
  }

  static WAVEPORT_DEVICE Sums compute(const Left &a, const Right &b, Sums c) {
    if constexpr (Flags & satfinite) {
      using Signed = Registers<int, 2 * halves>;
      return Sums(__builtin_elementwise_add_sat(Signed(add_product(a, b, 0)), Signed(c)));
    } else {
      return add_product(a, b, c);
    }
  }
};

// Expands a 16x16 block of A that has two values in each chunk of four. Lane 4g+t holds chunk t,
// and each nibble of `places` says where a chunk's values lie.
WAVEPORT_DEVICE unsigned densify(unsigned values, unsigned places, int step) {
  const Quad at;
  const int chunk = 2 * step + at.t / 2;
  const unsigned pair = waveport::shuffle(values, 4 * at.g + chunk);
  const auto put = [&](unsigned value, unsigned place) {
    return place / 2 == at.t % 2u ? value << place % 2 * 16 : 0;
  };
  return put(pair & 0xffff, places >> 4 * chunk & 3) |
         put(pair >> 16, places >> (4 * chunk + 2) & 3);
}

} // namespace detail

#define WAVEPORT_PTX_MMA(m, k)                                                                     \
  template <class D, class A, class B, class C, unsigned Flags = 0,                                \
            class P = detail::Product<A, B, m, k, Flags>>                                          \
  WAVEPORT_DEVICE auto mma_m##m##n8k##k(const typename P::Left &a, const typename P::Right &b,     \
                                        const typename detail::Accumulator<C, m / 4>::In &c) {     \
    return detail::Accumulator<D, m / 4>::pack(                                                    \
        P::compute(a, b, detail::Accumulator<C, m / 4>::template unpack<typename P::Sum>(c)));     \
  }
WAVEPORT_PTX_MMA(8, 4)
WAVEPORT_PTX_MMA(8, 16)
WAVEPORT_PTX_MMA(8, 32)
WAVEPORT_PTX_MMA(8, 128)
WAVEPORT_PTX_MMA(16, 4)
WAVEPORT_PTX_MMA(16, 8)
WAVEPORT_PTX_MMA(16, 16)
WAVEPORT_PTX_MMA(16, 32)
WAVEPORT_PTX_MMA(16, 64)
WAVEPORT_PTX_MMA(16, 128)
WAVEPORT_PTX_MMA(16, 256)
#undef WAVEPORT_PTX_MMA

// Sparse A of 16-bit elements, one dense 16x16 block at a time.
template <class D, class A, class B, class C, int Words>
WAVEPORT_DEVICE auto mma_sp(const Reg<unsigned> (&a)[Words], const Reg<unsigned> (&b)[Words],
                            const typename detail::Accumulator<C, 4>::In &c, Reg<unsigned> metadata,
                            Reg<int> selector) {
  auto sums = detail::Accumulator<C, 4>::template unpack<float>(c);
#pragma unroll
  for (int i = 0; i < Words; i += 2) {
    const int holder = 4 * detail::Quad().g + (selector.value * Words + i) / 2;
    const unsigned upper = waveport::shuffle(metadata.value, holder), lower = upper >> 16;
    sums = detail::Product<A, B, 16, 16, 0>::compute(
        {detail::densify(a[i], upper, 0), detail::densify(a[i + 1], lower, 0),
         detail::densify(a[i], upper, 1), detail::densify(a[i + 1], lower, 1)},
        {b[i], b[i + 1]}, sums);
  }
  return detail::Accumulator<D, 4>::pack(sums);
}

// Volta's m8n8k4, in which quads q and q+4 share one of four separate products.
template <class LayoutA, class LayoutB, class D, class A, class B, class C>
WAVEPORT_DEVICE auto mma_quad_pairs(const Reg<unsigned> (&a)[2], const Reg<unsigned> (&b)[2],
                                    const typename detail::Accumulator<C, 8>::In &c) {
  static_assert(detail::same<C, D>, "the two accumulator types have different layouts");
  const int lane = waveport::lane_id();
  // Element k of row `line` of A, or of column `line` of B.
  const auto element = [lane](const Reg<unsigned>(&words)[2], bool along_k, int line, int k) {
    const int holder = (lane & 12) + line / 4 * 16 + (along_k ? line % 4 : k);
    const uint64_t all = waveport::shuffle(bit_cast<uint64_t>(words), holder);
    return static_cast<float>(Reg<f16>(all >> 16 * (along_k ? k : line % 4)).value);
  };
  auto sums = detail::Accumulator<C, 8>::template unpack<float>(c);
#pragma unroll
  for (int i = 0; i < 8; i++) {
    const int m = lane / 16 * 4 + (detail::same<D, f16> ? lane % 4 : (lane & 1) + (i & 2));
    const int n = detail::same<D, f16> ? i : (i & 5) + (lane & 2);
#pragma unroll 1
    for (int k = 0; k < 4; k++)
      sums[i] = __builtin_fmaf(element(a, detail::same<LayoutA, row>, m, k),
                               element(b, detail::same<LayoutB, col>, n, k), sums[i]);
  }
  return detail::Accumulator<D, 8>::pack(sums);
}

} // namespace wp_ptx

#endif
