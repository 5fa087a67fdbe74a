// Each dimension after the first takes the next primitive polynomial over GF(2), as in rocRAND and
// cuRAND. They take each polynomial's first numbers from Joe and Kuo's search. Any odd ones give a
// Sobol sequence, and here they are pseudo-random, so only the first two dimensions are the same.
#include "standin/sobol.h"

#include <pthread.h>
#include <stdbool.h>

static int degree_of(uint32_t polynomial) { return 31 - __builtin_clz(polynomial); }

static uint32_t multiply(uint32_t a, uint32_t b, uint32_t modulus) {
  uint32_t product = 0;
  for (; b; b >>= 1, a <<= 1) {
    if (a >> degree_of(modulus)) a ^= modulus;
    if (b & 1) product ^= a;
  }
  return product;
}

static uint32_t power_of_x(uint32_t exponent, uint32_t modulus) {
  uint32_t result = 1;
  for (uint32_t square = multiply(2, 1, modulus); exponent; exponent >>= 1) {
    if (exponent & 1) result = multiply(result, square, modulus);
    square = multiply(square, square, modulus);
  }
  return result;
}

// It is if x has the greatest order that there can be.
static bool is_primitive(uint32_t polynomial) {
  uint32_t order = (1u << degree_of(polynomial)) - 1;
  if (power_of_x(order, polynomial) != 1) return false;
  for (uint32_t factor = 3; factor * factor <= order; factor += 2)
    if (order % factor == 0 &&
        (power_of_x(order / factor, polynomial) == 1 || power_of_x(factor, polynomial) == 1))
      return false;
  return true;
}

static void derive(SobolVectors vectors, uint32_t polynomial) {
  int degree = degree_of(polynomial);
  for (int i = 0; i < degree; i++)
    vectors[i] = (mix((uint64_t)polynomial * SOBOL_BITS + i) | 1) << (SOBOL_BITS - 1 - i);
  for (int i = degree; i < SOBOL_BITS; i++) {
    vectors[i] = vectors[i - degree] >> degree;
    for (int back = 1; back <= degree; back++)
      if (polynomial >> (degree - back) & 1) vectors[i] ^= vectors[i - back];
  }
}

const SobolVectors *sobol_vectors(unsigned dimensions) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static SobolVectors all[SOBOL_DIMENSION_LIMIT];
  static unsigned known;
  static uint32_t polynomial = 1;
  pthread_mutex_lock(&lock);
  for (int i = 0; !known && i < SOBOL_BITS; i++) all[0][i] = 1ULL << (SOBOL_BITS - 1 - i);
  for (known += !known; known < dimensions; known++) {
    do polynomial += 2;
    while (!is_primitive(polynomial));
    derive(all[known], polynomial);
  }
  pthread_mutex_unlock(&lock);
  return (const SobolVectors *)all;
}

uint64_t sobol_point(const SobolVectors vectors, uint64_t index) {
  uint64_t point = 0;
  for (uint64_t gray = index ^ index >> 1; gray; gray &= gray - 1)
    point ^= vectors[__builtin_ctzll(gray)];
  return point;
}
