// Which lane holds which element of a WMMA fragment. There are two answers: the one that NVIDIA
// GPUs have used since sm_80, and one that MFMA instructions read and write without any shuffle.
//
// Both see an operand as lines (the rows of A, the columns of B) made of words along K, and give
// each lane every crossing of a few rows and a few columns of the product. A layout provides:
//
//   rows, cols              how many of each a lane owns
//   row(lane, r), col(...)  which ones
//   element(r, c)           the index in the accumulator's x[] of one crossing
//   words(side), run(side)  the words of an operand in a lane, and how many in a row are adjacent
//   place(side, lane, w)    where word w of a lane lies in the operand
//   holder(side, lane, i, k) who has word k of the lane's i-th row or column
#pragma once

#include "lanes.h"

namespace waveport {
namespace wmma {

enum Side { side_a, side_b };

struct Place {
  unsigned line, word;
};

// `slot` never depends on the lane, so a shuffle can fetch it. `own` says that none is needed.
struct Holder {
  unsigned lane, slot;
  bool own;
};

// Lane 4g + t holds words t and t + 4 of lines g, g + 8 and so on. The 8x32 shape is the transpose
// of the 32x8 shape.
template <int M, int N, int LineWords> struct CudaLayout {
  static constexpr Side major = M < N ? side_b : side_a;
  static constexpr unsigned majors = (M < N ? N : M) / 8, minors = (M < N ? M : N) / 4;
  static constexpr unsigned depth = LineWords / 4;
  static constexpr unsigned rows = M < N ? minors : majors, cols = M < N ? majors : minors;

  static constexpr unsigned line(Side side, unsigned lane, unsigned i) {
    return side == major ? lane / 4 + 8 * i : lane % 4 * 2 + i % 2 + i / 2 * 8;
  }
  static constexpr unsigned row(unsigned lane, unsigned r) { return line(side_a, lane, r); }
  static constexpr unsigned col(unsigned lane, unsigned c) { return line(side_b, lane, c); }

  static constexpr unsigned element(unsigned r, unsigned c) {
    const unsigned i = M < N ? c : r, j = M < N ? r : c;
    return j % 2 + 2 * (i + j / 2 * majors);
  }

  static constexpr unsigned words(Side side) { return (side == side_a ? M : N) / 8 * depth; }
  static constexpr unsigned run(Side) { return 1; }

  // Words go through this many groups of eight lines before they step along K.
  static constexpr unsigned stripe(Side side) { return side == major && majors > 1 ? 2 : 1; }

  static constexpr Place place(Side side, unsigned lane, unsigned w) {
    const unsigned n = stripe(side);
    return {lane / 4 + 8 * (w % n + w / n / depth * n), lane % 4 + 4 * (w / n % depth)};
  }

  static constexpr Holder holder(Side side, unsigned lane, unsigned i, unsigned k) {
    const unsigned n = stripe(side), group = side == major ? i : i / 2;
    return {line(side, lane, i) % 8 * 4 + k % 4, group % n + n * (k / 4 + group / n * depth),
            false};
  }
};

// The 4x4 MFMA instructions treat each quad of lanes as a matrix of its own, and can broadcast one
// quad's part of A to its neighbours. So each lane keeps a whole column of B and owns eight rows
// of it, while N lanes share those rows of A in chunks of ChunkWords, one instruction's worth.
template <int N, int LineWords, int ChunkWords> struct MfmaLayout {
  static constexpr unsigned rows = 8, cols = 1;
  static constexpr unsigned chunks = LineWords / ChunkWords;
  static constexpr unsigned a_words = rows * LineWords / N;

  static constexpr unsigned row(unsigned lane, unsigned r) { return lane / N * rows + r; }
  static constexpr unsigned col(unsigned lane, unsigned) { return lane % N; }
  static constexpr unsigned element(unsigned r, unsigned) { return r; }

  static constexpr unsigned words(Side side) { return side == side_a ? a_words : LineWords; }
  static constexpr unsigned run(Side side) { return words(side); }

  static constexpr Place place(Side side, unsigned lane, unsigned w) {
    if (side == side_b) return {lane % N, w};
    const unsigned first = lane % N / 4 * a_words;
    return {row(lane, first / LineWords * 4 + lane % 4), first % LineWords + w};
  }

  static constexpr Holder holder(Side side, unsigned lane, unsigned i, unsigned k) {
    if (side == side_b) return {lane, k, true};
    const unsigned position = i / 4 * LineWords + k;
    return {lane / N * N + position / a_words * 4 + i % 4, position % a_words, false};
  }
};

} // namespace wmma
} // namespace waveport
