// The product on Hopper: chooses among the CUTLASS kernels that hopper.cu builds.
#pragma once

#include "problem.cuh"

// Tiles are 128 x WIDTH, and blocks take them in bands of `swizzle`. Returns 0, or CUTLASS's
// status.
template <int WIDTH, bool GELU> int launch_width(const Problem &p, int units, int swizzle);

// units is the GPU's number of multiprocessors.
template <bool GELU> int launch_hopper(const Problem &p, int units) {
  // Bands matter once the operands outgrow L2. They are not free: CUTLASS pads the grid to them.
  const int swizzle = (size_t(p.m) + p.n) * p.k * sizeof(half) > 48 << 20 ? 4 : 1;
  auto round_up = [](size_t count, size_t step) { return (count + step - 1) / step * step; };
  // A last wave of tiles takes as long as a full one.
  auto cost = [&](int width) {
    size_t tiles =
        round_up(p.m, 2 * 128 * swizzle) / 128 * (round_up(p.n, width * swizzle) / width);
    return round_up(tiles, units) * width;
  };
  return cost(192) <= cost(128) ? launch_width<192, GELU>(p, units, swizzle)
                                : launch_width<128, GELU>(p, units, swizzle);
}
