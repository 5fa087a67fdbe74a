// Direction vectors for Sobol's sequence.
#pragma once

#include <stdint.h>

enum { SOBOL_BITS = 64, SOBOL_DIMENSION_LIMIT = 20000 };

typedef uint64_t SobolVectors[SOBOL_BITS];

#pragma GCC visibility push(hidden)

// Those of at least the first `dimensions`, as fractions of 2^64. They last as long as the program.
const SobolVectors *sobol_vectors(unsigned dimensions);

// Point `index` of one dimension, in Gray code's order.
uint64_t sobol_point(const SobolVectors vectors, uint64_t index);

// SplitMix64's mixing function.
static inline uint64_t mix(uint64_t value) {
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

#pragma GCC visibility pop
