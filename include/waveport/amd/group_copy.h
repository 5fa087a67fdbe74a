// What stands behind every memcpy_async: a plain copy, shared among a group's threads, in the
// widest pieces that alignment allows. It has finished on return, so there is never a copy to wait
// for.
#pragma once
#ifdef __HIP__

#include "base.h"

namespace cuda {

// A size that promises that it and both addresses are multiples of `Alignment`.
template <size_t Alignment> struct aligned_size_t {
  static constexpr size_t align = Alignment;
  size_t value;
  explicit constexpr aligned_size_t(size_t size) : value(size) {}
  constexpr operator size_t() const { return value; }
};

} // namespace cuda

namespace waveport {

template <class Size> constexpr size_t promised_alignment(Size) { return 1; }
template <size_t N> constexpr size_t promised_alignment(cuda::aligned_size_t<N>) { return N; }

template <size_t Piece>
WAVEPORT_DEVICE void copy_pieces(void *to, const void *from, size_t bytes, size_t rank,
                                 size_t threads) {
  for (size_t at = rank * Piece; at < bytes; at += threads * Piece)
    __builtin_memcpy(__builtin_assume_aligned(static_cast<char *>(to) + at, Piece),
                     __builtin_assume_aligned(static_cast<const char *>(from) + at, Piece), Piece);
}

// Thread `rank` of `threads` does its share. `known` is an alignment that needs no checking.
WAVEPORT_DEVICE void copy_share(void *to, const void *from, size_t bytes, size_t known, size_t rank,
                                size_t threads) {
  const size_t bits = reinterpret_cast<size_t>(to) | reinterpret_cast<size_t>(from) | bytes;
  if (known >= 16 || bits % 16 == 0)
    copy_pieces<16>(to, from, bytes, rank, threads);
  else if (known >= 4 || bits % 4 == 0)
    copy_pieces<4>(to, from, bytes, rank, threads);
  else
    copy_pieces<1>(to, from, bytes, rank, threads);
}

} // namespace waveport

namespace cooperative_groups {

template <class Group, class Size>
WAVEPORT_DEVICE void memcpy_async(const Group &group, void *to, const void *from, Size bytes) {
  waveport::copy_share(to, from, bytes, waveport::promised_alignment(bytes), group.thread_rank(),
                       group.size());
}

// This form counts elements, and copies as many as both sides hold.
template <class Group, class T, class ToCount, class FromCount,
          waveport::If<std::is_convertible<FromCount, size_t>::value> = 0>
WAVEPORT_DEVICE void memcpy_async(const Group &group, T *to, ToCount room, const T *from,
                                  FromCount count) {
  const size_t a = room, b = count;
  waveport::copy_share(to, from, (a < b ? a : b) * sizeof(T), alignof(T), group.thread_rank(),
                       group.size());
}

template <class Group> WAVEPORT_DEVICE void wait(const Group &group) { group.sync(); }
template <unsigned Stages, class Group> WAVEPORT_DEVICE void wait_prior(const Group &group) {
  group.sync();
}

} // namespace cooperative_groups

#endif
