// A wave's MODE register gives f32 one way of rounding and flushing, and f64 and f16 another. The
// host has one, in MXCSR, so it is switched as the waves need.
#pragma once

#include "vgpu/machine/wave.h"

#include <xmmintrin.h>

typedef enum {
  FLOAT_UNKNOWN,
  FLOAT_FIXED, // matrix products and atomics, which ignore MODE
  FLOAT_SINGLE,
  FLOAT_DOUBLE_OR_HALF,
} FloatClass;

enum {
  MXCSR_DEFAULT = 0x1f80, // no traps, round to nearest even, keep denormals
  MXCSR_FLUSH_INPUTS = 0x40,
  MXCSR_FLUSH_RESULTS = 0x8000,
};

static inline uint32_t float_control_for(uint32_t mode, FloatClass float_class) {
  static const uint32_t ROUNDINGS[] = {_MM_ROUND_NEAREST, _MM_ROUND_UP, _MM_ROUND_DOWN,
                                       _MM_ROUND_TOWARD_ZERO};
  if (float_class == FLOAT_FIXED) return MXCSR_DEFAULT;
  if (float_class == FLOAT_DOUBLE_OR_HALF) mode >>= 2;
  return MXCSR_DEFAULT | ROUNDINGS[mode & 3] | (mode & 0x10 ? 0 : MXCSR_FLUSH_INPUTS) |
         (mode & 0x20 ? 0 : MXCSR_FLUSH_RESULTS);
}

static inline void float_control_set(Core *core, uint32_t control) {
  if (core->float_control == control) return;
  core->float_control = control;
  _mm_setcsr(control);
}
