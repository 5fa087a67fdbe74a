// The product on Hopper: chooses among the CUTLASS kernels that hopper.cu builds.
#pragma once

#include "problem.cuh"

// Tiles are 128 x WIDTH, and blocks take them in bands of `swizzle`. Returns 0, or CUTLASS's
// status.
template <int WIDTH, bool GELU> int launch_width(const Problem &p, int units, int swizzle);

// units is the GPU's number of multiprocessors.
template <bool GELU> int launch_hopper(const Problem &p, int units) {
  auto round_up = [](size_t count, size_t step) { return (count + step - 1) / step * step; };
  // A last wave of tiles takes as long as a full one, and CUTLASS pads the grid to whole bands.
  auto cost = [&](int width, int swizzle) {
    size_t down = round_up(p.m, 2 * 128 * swizzle) / 128;
    return round_up(down * (round_up(p.n, width * swizzle) / width), units) * width;
  };
  // The narrower tile hides its stores, which counts when k is short. The wider one reads less.
  const int width = cost(192, 1) <= (p.k <= 2048 ? 1.0 : 0.97) * cost(256, 1) ? 192 : 256;
  // Bands help once the operands outgrow L2.
  int swizzle = (size_t(p.m) + p.n) * p.k * sizeof(half) > 48 << 20 ? 8 : 1;
  while (cost(width, swizzle) > cost(width, 1)) swizzle /= 2;
  return (width == 192 ? launch_width<192, GELU> : launch_width<256, GELU>)(p, units, swizzle);
}
