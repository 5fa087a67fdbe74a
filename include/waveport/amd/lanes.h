// Moves values between the lanes of a logical warp. A warp is 32 lanes on every target, so a
// 64-lane wave holds two, and nothing here lets one half see the other.
//
// Reading from a lane that has exited gives 0, as on an H100, though CUDA does not promise it.
//
// A shuffle whose distance is a constant power of two becomes a DPP move or a ds_swizzle, which
// need no address arithmetic. The cases are few on purpose: the compiler sizes a loop before it
// learns that the distance is constant, and would not unroll one with a large body.
#pragma once
#ifdef __HIP__

#include "base.h"

// Lanes that do not supply a value often pass an uninitialised one, which must not be taken as
// proof that their branch never runs.
#define WAVEPORT_MAYBE_UNDEF __attribute__((maybe_undef))

namespace waveport {

constexpr int warp_size = 32;
constexpr unsigned full_mask = 0xffffffffu;

// The caller's lane in the hardware wave: 0 to 63, or 0 to 31 on a wave32 target.
WAVEPORT_DEVICE unsigned wave_lane() {
  const unsigned low = __builtin_amdgcn_mbcnt_lo(~0u, 0);
  const unsigned size = __builtin_amdgcn_wavefrontsize();
  const unsigned lane = size == warp_size ? low : __builtin_amdgcn_mbcnt_hi(~0u, low);
  __builtin_assume(lane < size);
  return lane;
}

// The caller's lane in its warp, and PTX's %lanemask registers.
WAVEPORT_DEVICE unsigned lane_id() { return wave_lane() % warp_size; }
WAVEPORT_DEVICE unsigned lanemask_eq() { return 1u << lane_id(); }
WAVEPORT_DEVICE unsigned lanemask_lt() { return lanemask_eq() - 1; }
WAVEPORT_DEVICE unsigned lanemask_le() { return lanemask_lt() | lanemask_eq(); }
WAVEPORT_DEVICE unsigned lanemask_gt() { return ~lanemask_le(); }
WAVEPORT_DEVICE unsigned lanemask_ge() { return ~lanemask_lt(); }

// The caller's warp's half of a mask over the whole wave.
WAVEPORT_DEVICE unsigned warp_half(unsigned long long wave_mask) {
  return static_cast<unsigned>(wave_mask >> (wave_lane() & warp_size));
}

// The active lanes of the caller's warp for which `predicate` holds.
WAVEPORT_DEVICE unsigned ballot(bool predicate) {
  return warp_half(__builtin_amdgcn_ballot_w64(predicate));
}

// Orders the warp's memory accesses. Its lanes already run in step.
WAVEPORT_DEVICE void sync_warp() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

namespace lanes {

// Encodings of the DPP control field and of ds_swizzle's offset.
constexpr int quad_perm(int a, int b, int c, int d) { return a | b << 2 | c << 4 | d << 6; }
constexpr int row_shl(int n) { return 0x100 + n; }
constexpr int row_shr(int n) { return 0x110 + n; }
constexpr int row_ror(int n) { return 0x120 + n; }
constexpr int bitwise(int and_mask, int or_mask, int xor_mask) {
  return and_mask | or_mask << 5 | xor_mask << 10;
}
constexpr int rotate(int n) { return 0xc000 | (n & 31) << 5; }

template <int Pattern> WAVEPORT_DEVICE int swizzle(int word) {
  return __builtin_amdgcn_ds_swizzle(word, Pattern);
}

template <int Control> WAVEPORT_DEVICE int permute_row(int word) {
  return __builtin_amdgcn_update_dpp(0, word, Control, 0xf, 0xf, true);
}

// Rotates the warp, then rewrites the quads that wrapped round: `Rows` and `Quads` choose them, and
// `Within` says where each of their lanes reads.
template <int Distance, int Rows, int Quads, int Within> WAVEPORT_DEVICE int shift_warp(int word) {
  const int rotated = swizzle<rotate(Distance)>(word);
  return __builtin_amdgcn_update_dpp(rotated, word, Within, Rows, Quads, true);
}

constexpr int lower_rows = 0x5, upper_rows = 0xa, in_place = quad_perm(0, 1, 2, 3);

WAVEPORT_DEVICE int read(int word, unsigned wave_source) {
  return __builtin_amdgcn_ds_bpermute(static_cast<int>(wave_source * 4), word);
}

// The four modes of PTX's shfl on one word. `last` is the width less one, and `b` is below 32.

WAVEPORT_DEVICE int indexed(int word, unsigned b, unsigned last) {
  if (__builtin_constant_p(b) && __builtin_constant_p(last) && last == 31) {
    if (b == 0) return swizzle<bitwise(0, 0, 0)>(word);
    if (b == 31) return swizzle<bitwise(0, 31, 0)>(word);
  }
  return read(word, (wave_lane() & ~last) | (b & last));
}

WAVEPORT_DEVICE int up(int word, unsigned b, unsigned last) {
  if (__builtin_constant_p(b) && __builtin_constant_p(last)) {
    if (last == 31) {
      switch (b) {
      case 1: return shift_warp<-1, lower_rows, 0x1, quad_perm(0, 0, 1, 2)>(word);
      case 2: return shift_warp<-2, lower_rows, 0x1, quad_perm(0, 1, 0, 1)>(word);
      case 4: return shift_warp<-4, lower_rows, 0x1, in_place>(word);
      case 8: return shift_warp<-8, lower_rows, 0x3, in_place>(word);
      case 16: return swizzle<bitwise(15, 0, 0)>(word);
      }
    } else if (last <= 15) {
      const bool inside = (wave_lane() & last) >= b;
      int moved = word;
      switch (b) {
      case 1: moved = permute_row<row_shr(1)>(word); break;
      case 2: moved = permute_row<row_shr(2)>(word); break;
      case 4: moved = permute_row<row_shr(4)>(word); break;
      case 8: moved = permute_row<row_shr(8)>(word); break;
      }
      if ((b & (b - 1)) == 0) return inside ? moved : word;
    }
  }
  const unsigned lane = wave_lane();
  return read(word, (lane & last) >= b ? lane - b : lane);
}

WAVEPORT_DEVICE int down(int word, unsigned b, unsigned last) {
  if (__builtin_constant_p(b) && __builtin_constant_p(last)) {
    if (last == 31) {
      switch (b) {
      case 1: return shift_warp<1, upper_rows, 0x8, quad_perm(1, 2, 3, 3)>(word);
      case 2: return shift_warp<2, upper_rows, 0x8, quad_perm(2, 3, 2, 3)>(word);
      case 4: return shift_warp<4, upper_rows, 0x8, in_place>(word);
      case 8: return shift_warp<8, upper_rows, 0xc, in_place>(word);
      case 16: return swizzle<bitwise(31, 16, 0)>(word);
      }
    } else if (last <= 15) {
      const bool inside = (wave_lane() & last) + b <= last;
      int moved = word;
      switch (b) {
      case 1: moved = permute_row<row_shl(1)>(word); break;
      case 2: moved = permute_row<row_shl(2)>(word); break;
      case 4: moved = permute_row<row_shl(4)>(word); break;
      case 8: moved = permute_row<row_shl(8)>(word); break;
      }
      if ((b & (b - 1)) == 0) return inside ? moved : word;
    }
  }
  const unsigned lane = wave_lane();
  return read(word, (lane & last) + b <= last ? lane + b : lane);
}

// A lane may read from an earlier segment, but not from a later one.
WAVEPORT_DEVICE int butterfly(int word, unsigned b, unsigned last) {
  if (__builtin_constant_p(b) && __builtin_constant_p(last) && b <= last) {
    switch (b) {
    case 1: return permute_row<quad_perm(1, 0, 3, 2)>(word);
    case 2: return permute_row<quad_perm(2, 3, 0, 1)>(word);
    case 4: return swizzle<bitwise(31, 0, 4)>(word);
    case 8: return permute_row<row_ror(8)>(word);
    case 16: return swizzle<bitwise(31, 0, 16)>(word);
    }
  }
  const unsigned lane = wave_lane();
  return read(word, last == 31 || (lane ^ b) <= (lane | last) ? lane ^ b : lane);
}

template <int (*Mode)(int, unsigned, unsigned), class T>
WAVEPORT_DEVICE T each_word(T value, unsigned b, int width) {
  int words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, static_cast<const void *>(&value), sizeof(T));
#pragma unroll
  for (int &word : words) word = Mode(word, b % warp_size, (width - 1u) % warp_size);
  __builtin_memcpy(static_cast<void *>(&value), words, sizeof(T));
  return value;
}

} // namespace lanes

// CUDA's shuffles for any type that can be copied as bytes. `width` is a power of two up to 32.

template <class T>
WAVEPORT_DEVICE T shuffle(WAVEPORT_MAYBE_UNDEF T value, int source, int width = warp_size) {
  return lanes::each_word<lanes::indexed>(value, source, width);
}
template <class T>
WAVEPORT_DEVICE T shuffle_up(WAVEPORT_MAYBE_UNDEF T value, unsigned delta, int width = warp_size) {
  return lanes::each_word<lanes::up>(value, delta, width);
}
template <class T>
WAVEPORT_DEVICE T shuffle_down(WAVEPORT_MAYBE_UNDEF T value, unsigned delta,
                               int width = warp_size) {
  return lanes::each_word<lanes::down>(value, delta, width);
}
template <class T>
WAVEPORT_DEVICE T shuffle_xor(WAVEPORT_MAYBE_UNDEF T value, int mask, int width = warp_size) {
  return lanes::each_word<lanes::butterfly>(value, mask, width);
}

} // namespace waveport

#endif
