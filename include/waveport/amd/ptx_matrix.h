// ldmatrix, stmatrix and movmatrix. In a fragment of an 8x8 matrix of 16-bit elements, lane 4g+t
// holds columns 2t and 2t+1 of row g. Lane 8i+r supplies the address of row r of matrix i, so each
// lane fetches the addresses that it needs and then accesses shared memory itself.
#pragma once
#ifdef __HIP__

#include "lanes.h"
#include "ptx_memory.h"

namespace wp_ptx {

enum : unsigned { trans = own };

namespace detail {

struct Quad {
  int g = waveport::lane_id() / 4, t = waveport::lane_id() % 4;
};

// Given the caller's row address, that of an element of another lane's row.
WAVEPORT_DEVICE char *matrix_element(const char *address, int matrix, int row, int column) {
  const unsigned offset = __cvta_generic_to_shared(address);
  return at_shared(waveport::shuffle(offset, 8 * matrix + row), 2 * column);
}

template <int Count, unsigned Flags>
WAVEPORT_DEVICE Vector<unsigned, Count> load_matrices(const char *address) {
  const Quad at;
  Vector<unsigned, Count> fragments;
  waveport::sync_warp();
#pragma unroll
  for (int i = 0; i < Count; i++) {
    if (Flags & trans)
      fragments.element[i] =
          pack<unsigned>({load<uint16_t, nc>(matrix_element(address, i, 2 * at.t, at.g)),
                          load<uint16_t, nc>(matrix_element(address, i, 2 * at.t + 1, at.g))});
    else
      fragments.element[i] = load<unsigned, nc>(matrix_element(address, i, at.g, 2 * at.t));
  }
  waveport::sync_warp();
  return fragments;
}

template <int Count, unsigned Flags>
WAVEPORT_DEVICE void store_matrices(char *address, const Reg<unsigned> *fragments) {
  const Quad at;
  waveport::sync_warp();
#pragma unroll
  for (int i = 0; i < Count; i++) {
    if (Flags & trans) {
      st<uint16_t>(matrix_element(address, i, 2 * at.t, at.g), fragments[i]);
      st<uint16_t>(matrix_element(address, i, 2 * at.t + 1, at.g), fragments[i].value >> 16);
    } else {
      st<unsigned>(matrix_element(address, i, at.g, 2 * at.t), fragments[i]);
    }
  }
  waveport::sync_warp();
}

} // namespace detail

template <unsigned Flags = 0> WAVEPORT_DEVICE Reg<unsigned> ldmatrix_x1(const char *address) {
  return detail::load_matrices<1, Flags>(address).element[0];
}
template <unsigned Flags = 0> WAVEPORT_DEVICE Vector<unsigned, 2> ldmatrix_x2(const char *address) {
  return detail::load_matrices<2, Flags>(address);
}
template <unsigned Flags = 0> WAVEPORT_DEVICE Vector<unsigned, 4> ldmatrix_x4(const char *address) {
  return detail::load_matrices<4, Flags>(address);
}

template <unsigned Flags = 0> WAVEPORT_DEVICE void stmatrix_x1(char *address, Reg<unsigned> a) {
  detail::store_matrices<1, Flags>(address, &a);
}
template <unsigned Flags = 0>
WAVEPORT_DEVICE void stmatrix_x2(char *address, const Reg<unsigned> (&a)[2]) {
  detail::store_matrices<2, Flags>(address, a);
}
template <unsigned Flags = 0>
WAVEPORT_DEVICE void stmatrix_x4(char *address, const Reg<unsigned> (&a)[4]) {
  detail::store_matrices<4, Flags>(address, a);
}

WAVEPORT_DEVICE Reg<unsigned> movmatrix_trans(Reg<unsigned> a) {
  const detail::Quad at;
  const int source = 8 * at.t + at.g / 2, shift = at.g % 2 * 16;
  return pack<unsigned>({waveport::shuffle(a.value, source) >> shift,
                         waveport::shuffle(a.value, source + 4) >> shift});
}

} // namespace wp_ptx

#endif
