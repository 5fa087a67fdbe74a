// The fixed lane permutations that DPP controls and ds_swizzle_b32 offsets stand for. A row is 16
// lanes, and a bank is four lanes of each row.
#include "vgpu/isa/isa.h"

enum {
  LAST_QUAD_PERMUTE = 0xff,
  ROW_SHIFT_LEFT = 0x100,
  ROW_SHIFT_RIGHT = 0x110,
  ROW_ROTATE_RIGHT = 0x120,
  WAVE_SHIFT_LEFT = 0x130,
  WAVE_ROTATE_LEFT = 0x134,
  WAVE_SHIFT_RIGHT = 0x138,
  WAVE_ROTATE_RIGHT = 0x13c,
  ROW_MIRROR = 0x140,
  ROW_HALF_MIRROR = 0x141,
  ROW_BROADCAST_15 = 0x142,
  ROW_BROADCAST_31 = 0x143,
  ROW_BROADCAST = 0x150,
};

static int quad_source(unsigned pattern, int lane) {
  return (lane & ~3) | (int)(pattern >> 2 * (lane & 3) & 3);
}

int isa_dpp_source(unsigned control, int lane) {
  if (control <= LAST_QUAD_PERMUTE) return quad_source(control, lane);
  int row = lane & ~15, column = lane & 15, amount = (int)(control & 15);
  switch (control & ~15u) {
  case ROW_SHIFT_LEFT: return column + amount < 16 ? lane + amount : -1;
  case ROW_SHIFT_RIGHT: return column >= amount ? lane - amount : -1;
  case ROW_ROTATE_RIGHT: return row | ((column - amount) & 15);
  case ROW_BROADCAST: return row | amount;
  }
  switch (control) {
  case WAVE_SHIFT_LEFT: return lane < 63 ? lane + 1 : -1;
  case WAVE_ROTATE_LEFT: return (lane + 1) & 63;
  case WAVE_SHIFT_RIGHT: return lane - 1;
  case WAVE_ROTATE_RIGHT: return (lane - 1) & 63;
  case ROW_MIRROR: return lane ^ 15;
  case ROW_HALF_MIRROR: return lane ^ 7;
  case ROW_BROADCAST_15: return row - 1;
  case ROW_BROADCAST_31: return lane >= 32 ? 31 : -1;
  default: return -1;
  }
}

uint64_t isa_dpp_enabled(const IsaDpp *dpp) {
  uint64_t lanes = 0;
  for (int quad = 0; quad < 16; quad++)
    if (dpp->row_mask >> quad / 4 & dpp->bank_mask >> quad % 4 & 1) lanes |= 15ull << 4 * quad;
  return lanes;
}

enum { SWIZZLE_QUADS = 0x8000, SWIZZLE_ROTATE = 0xc000, SWIZZLE_FFT = 0xe000 };

static unsigned reverse_five_bits(unsigned x) {
  return (x & 1) << 4 | (x & 2) << 2 | (x & 4) | (x & 8) >> 2 | (x & 16) >> 4;
}

int isa_swizzle_source(unsigned pattern, int lane) {
  unsigned own = lane & 31, mask = pattern & 31, middle = pattern >> 5 & 31, source;
  if (pattern >= SWIZZLE_FFT)
    source = reverse_five_bits(own) >> __builtin_popcount(mask) | (own & mask);
  else if (pattern >= SWIZZLE_ROTATE)
    source = (own & mask) | ((pattern >> 10 & 1 ? own - middle : own + middle) & ~mask);
  else if (pattern >= SWIZZLE_QUADS)
    return quad_source(pattern, lane);
  else
    source = ((own & mask) | middle) ^ pattern >> 10;
  return (lane & 32) | (int)(source & 31);
}
