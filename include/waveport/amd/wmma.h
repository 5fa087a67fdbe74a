// CUDA's <mma.h>: fragments, their loads and stores, and their products, in every shape and type.
//
// CUDA leaves the order of a fragment's elements unspecified. On CDNA it is the order that suits
// MFMA, and the operands' num_elements differ from NVIDIA's. With WAVEPORT_PORTABLE_MMA, and on
// other targets, every fragment is laid out exactly as on an H100.
#pragma once
#ifdef __HIP__

#include "bfloat16.h"
#include "wmma_product.h"

namespace nvcuda {
namespace wmma {

struct row_major;
struct col_major;
struct matrix_a;
struct matrix_b;
struct accumulator;

enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

namespace experimental {
namespace precision {
struct u4;
struct s4;
struct b1;
} // namespace precision
enum bmmaBitOp { bmmaBitOpXOR = 1, bmmaBitOpAND = 2 };
enum bmmaAccumulateOp { bmmaAccumulateOpPOPC = 1 };
} // namespace experimental

} // namespace wmma
} // namespace nvcuda

namespace waveport {
namespace wmma {

// A parameter of this type takes no part in deduction, so its argument may convert.
template <class T> using Given = If<true, T>;

// An element type: its format, what x[] holds, and how many elements one of those packs.
template <class F, class S, int Packed = 1> struct ElementOf {
  using Format = F;
  using Storage = S;
  static constexpr int packed = Packed;
};

namespace narrow = nvcuda::wmma::experimental::precision;

template <class T> struct Element;
template <> struct Element<__half> : ElementOf<F16, __half> {};
template <> struct Element<__hip_bfloat16> : ElementOf<Bf16, __hip_bfloat16> {};
template <> struct Element<nvcuda::wmma::precision::tf32> : ElementOf<Tf32, float> {};
template <> struct Element<double> : ElementOf<F64, double> {};
template <> struct Element<signed char> : ElementOf<Integer<8, true>, signed char> {};
template <> struct Element<unsigned char> : ElementOf<Integer<8, false>, unsigned char> {};
template <> struct Element<narrow::s4> : ElementOf<Integer<4, true>, int, 8> {};
template <> struct Element<narrow::u4> : ElementOf<Integer<4, false>, unsigned, 8> {};
template <> struct Element<narrow::b1> : ElementOf<Popcount<true>, unsigned, 32> {};

// Alone in its namespace, so that a program's unqualified calls find none of the functions here.
namespace storage {
template <class T, class Storage, int Count, int Packed = 1>
struct alignas(4) alignas(Storage) Fragment {
  using element_type = T;
  using storage_element_type = Storage;
  enum { num_elements = Count * Packed, num_storage_elements = Count };
  Storage x[Count];
};
} // namespace storage
using storage::Fragment;

template <Side S, int M, int N, int K, class T> struct OperandShape {
  using Format = typename Element<T>::Format;
  using Storage = typename Element<T>::Storage;
  using Word = typename Format::Word;
  using L = Layout<Format, M, N, K>;
  static constexpr int words = L::words(S), per_word = sizeof(Word) / sizeof(Storage);
  // NVIDIA repeats the elements of a half operand until there are sixteen.
  static constexpr bool repeats = std::is_same<Format, F16>::value && !uses_mfma_layout(M, N);
  using Base = Fragment<T, Storage, repeats ? 16 : words * per_word, Element<T>::packed>;

  // Loads from memory whose lines are contiguous. CUDA requires each to be aligned to 16 bytes.
  static WAVEPORT_DEVICE void load(Base &to, const Storage *from, unsigned stride, std::true_type) {
    constexpr unsigned run = L::run(S), bytes = run * sizeof(Word);
#pragma unroll
    for (unsigned w = 0; w < Base::num_storage_elements / per_word; w += run) {
      const Place at = L::place(S, lane_id(), w % words);
      const Storage *first = from + (at.line * (stride / Element<T>::packed) + at.word * per_word);
      __builtin_memcpy(static_cast<void *>(to.x + w * per_word),
                       __builtin_assume_aligned(first, bytes < 16 ? bytes : 16), bytes);
    }
  }

  static WAVEPORT_DEVICE void load(Base &to, const Storage *from, unsigned stride,
                                   std::false_type) {
    static_assert(Element<T>::packed == 1, "sub-byte operands need row-major A and col-major B");
#pragma unroll
    for (unsigned e = 0; e < Base::num_elements; e++) {
      const Place at = L::place(S, lane_id(), e / per_word % words);
      to.x[e] = from[(at.word * per_word + e % per_word) * stride + at.line];
    }
  }

  static WAVEPORT_DEVICE Registers<Word, words> registers(const Base &from) {
    Registers<Word, words> to;
    __builtin_memcpy(&to, static_cast<const void *>(from.x), words * sizeof(Word));
    return to;
  }
};

// Calls visit(index in x[], offset in memory) for each element that the lane has of an accumulator.
template <int M, int N, class Visit>
WAVEPORT_DEVICE void each_sum(unsigned stride, nvcuda::wmma::layout_t order, Visit visit) {
  using L = Layout<F16, M, N, 16>; // An accumulator's layout depends on M and N alone.
#pragma unroll
  for (unsigned e = 0; e < L::rows * L::cols; e++) {
    const unsigned r = e / L::cols, c = e % L::cols;
    const unsigned row = L::row(lane_id(), r), col = L::col(lane_id(), c);
    visit(L::element(r, c),
          order == nvcuda::wmma::mem_row_major ? row * stride + col : col * stride + row);
  }
}

// A program may have turned off __half's conversions.
template <class T> WAVEPORT_DEVICE T widen(T value) { return value; }
WAVEPORT_DEVICE float widen(__half value) { return bit_cast<_Float16>(value); }

// Rounds a sum to an accumulator's type. `clamp` is CUDA's satf, and `rest` is what was left out of
// the sum so that an integer overflow could be seen.
WAVEPORT_DEVICE void finish(int &to, unsigned sum, int rest, bool clamp) {
  to = clamp ? __builtin_elementwise_add_sat(static_cast<int>(sum), rest) : static_cast<int>(sum);
}
template <class Rest> WAVEPORT_DEVICE void finish(__half &to, float sum, Rest, bool) {
  to = bit_cast<__half>(static_cast<_Float16>(sum));
}
template <class T, class Rest> WAVEPORT_DEVICE void finish(T &to, T sum, Rest, bool) { to = sum; }

template <class Format, int M, int N, int K, class T, class D, class A, class B, class C>
WAVEPORT_DEVICE void multiply(D &d, const A &a, const B &b, const C &c, bool clamp) {
  using P = Product<Format, M, N, K>;
  typename P::C sums;
#pragma unroll
  for (int e = 0; e < C::num_elements; e++)
    sums[e] = clamp ? 0 : static_cast<typename Format::Sum>(wmma::widen(c.x[e]));
  sums = P::compute(OperandShape<side_a, M, N, K, T>::registers(a),
                    OperandShape<side_b, M, N, K, T>::registers(b), sums);
#pragma unroll
  for (int e = 0; e < D::num_elements; e++)
    wmma::finish(d.x[e], static_cast<typename Format::Sum>(sums[e]), c.x[e], clamp);
}

template <class Use> constexpr Side side_of() {
  return std::is_same<Use, nvcuda::wmma::matrix_a>::value ? side_a : side_b;
}

} // namespace wmma
} // namespace waveport

namespace nvcuda {
namespace wmma {

template <class Use, int M, int N, int K, class T, class Order = void>
class fragment
    : public waveport::wmma::OperandShape<waveport::wmma::side_of<Use>(), M, N, K, T>::Base {};

template <int M, int N, int K, class T>
class fragment<accumulator, M, N, K, T>
    : public waveport::wmma::Fragment<T, T, M * N / waveport::warp_size> {};

template <class T, class Storage, int Count, int Packed>
WAVEPORT_DEVICE void fill_fragment(waveport::wmma::Fragment<T, Storage, Count, Packed> &to,
                                   const waveport::wmma::Given<Storage> &value) {
#pragma unroll
  for (Storage &element : to.x) element = value;
}

template <class T, class Storage, int Packed, waveport::If<(Packed > 1)> = 0>
WAVEPORT_DEVICE void fill_fragment(waveport::wmma::Fragment<T, Storage, 1, Packed> &to,
                                   const waveport::wmma::Given<Storage> &value) {
  constexpr unsigned field = (1u << 32 / Packed) - 1;
  to.x[0] = (value & field) * (~0u / field);
}

template <class Use, int M, int N, int K, class T, class Order>
WAVEPORT_DEVICE void load_matrix_sync(fragment<Use, M, N, K, T, Order> &to, const void *from,
                                      unsigned stride) {
  constexpr auto side = waveport::wmma::side_of<Use>();
  constexpr bool by_line =
      std::is_same<Order, row_major>::value == (side == waveport::wmma::side_a);
  using Shape = waveport::wmma::OperandShape<side, M, N, K, T>;
  waveport::sync_warp();
  Shape::load(to, static_cast<const typename Shape::Storage *>(from), stride,
              std::integral_constant<bool, by_line>());
}

template <int M, int N, int K, class T>
WAVEPORT_DEVICE void load_matrix_sync(fragment<accumulator, M, N, K, T> &to,
                                      const waveport::wmma::Given<T> *from, unsigned stride,
                                      layout_t order) {
  waveport::sync_warp();
  waveport::wmma::each_sum<M, N>(stride, order,
                                 [&](unsigned e, unsigned offset) { to.x[e] = from[offset]; });
}

template <int M, int N, int K, class T>
WAVEPORT_DEVICE void store_matrix_sync(waveport::wmma::Given<T> *to,
                                       const fragment<accumulator, M, N, K, T> &from,
                                       unsigned stride, layout_t order) {
  waveport::sync_warp();
  waveport::wmma::each_sum<M, N>(stride, order,
                                 [&](unsigned e, unsigned offset) { to[offset] = from.x[e]; });
  waveport::sync_warp();
}

template <int M, int N, int K, class T, class D, class C, class OrderA, class OrderB>
WAVEPORT_DEVICE void mma_sync(fragment<accumulator, M, N, K, D> &d,
                              const fragment<matrix_a, M, N, K, T, OrderA> &a,
                              const fragment<matrix_b, M, N, K, T, OrderB> &b,
                              const fragment<accumulator, M, N, K, C> &c) {
  using Format = typename waveport::wmma::Element<T>::Format;
  waveport::wmma::multiply<Format, M, N, K, T>(d, a, b, c, false);
}

template <int M, int N, int K, class T, class OrderA, class OrderB>
WAVEPORT_DEVICE void mma_sync(fragment<accumulator, M, N, K, int> &d,
                              const fragment<matrix_a, M, N, K, T, OrderA> &a,
                              const fragment<matrix_b, M, N, K, T, OrderB> &b,
                              const fragment<accumulator, M, N, K, int> &c, bool saturate) {
  using Format = typename waveport::wmma::Element<T>::Format;
  waveport::wmma::multiply<Format, M, N, K, T>(d, a, b, c, saturate);
}

WAVEPORT_DEVICE void
bmma_sync(fragment<accumulator, 8, 8, 128, int> &d,
          const fragment<matrix_a, 8, 8, 128, experimental::precision::b1, row_major> &a,
          const fragment<matrix_b, 8, 8, 128, experimental::precision::b1, col_major> &b,
          const fragment<accumulator, 8, 8, 128, int> &c,
          experimental::bmmaBitOp operation = experimental::bmmaBitOpXOR,
          experimental::bmmaAccumulateOp = experimental::bmmaAccumulateOpPOPC) {
  using namespace waveport::wmma;
  if (operation == experimental::bmmaBitOpXOR)
    multiply<Popcount<true>, 8, 8, 128, narrow::b1>(d, a, b, c, false);
  else
    multiply<Popcount<false>, 8, 8, 128, narrow::b1>(d, a, b, c, false);
}

// Rounds to nearest, with ties away from zero.
WAVEPORT_DEVICE float __float_to_tf32(float value) {
  const unsigned bits = waveport::bit_cast<unsigned>(value);
  return waveport::wmma::Tf32::value(__builtin_isfinite(value) ? bits + 0x1000 : bits);
}

} // namespace wmma
} // namespace nvcuda

#endif
