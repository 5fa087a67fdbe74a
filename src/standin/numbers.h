// Reads and writes an element of any type that the libraries take.
#pragma once

#include <complex.h>
#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

typedef enum {
  NUMBER_I8,
  NUMBER_U8,
  NUMBER_I32,
  NUMBER_U32,
  NUMBER_I64,
  NUMBER_U64,
  NUMBER_F16,
  NUMBER_F32,
  NUMBER_F64,
  NUMBER_BF16,
  NUMBER_C16,
  NUMBER_C32,
  NUMBER_C64,
  NUMBER_OTHER,
} NumberType; // the real ones in the order of ncclDataType_t

typedef double complex Value;

// From hipDataType, or from ROCm 6's hipblasDatatype_t.
NumberType number_type(int hip_type);
int number_hip_type(NumberType type);
size_t number_size(NumberType type);
static inline bool number_is_complex(NumberType type) {
  return type >= NUMBER_C16 && type <= NUMBER_C64;
}
// The type of a complex number's parts. A real type is its own.
NumberType number_part(NumberType type);

// A long double holds each real type exactly. Storing rounds a float to nearest, and wraps an
// integer.
long double number_load(NumberType type, const void *array, ptrdiff_t index);
void number_store(NumberType type, void *array, ptrdiff_t index, long double value);

// The same for any type, with float and double made quick. A real type drops the imaginary part.
static inline Value value_load(NumberType type, const void *array, ptrdiff_t index) {
  if (type == NUMBER_F32) return ((const float *)array)[index];
  if (type == NUMBER_F64) return ((const double *)array)[index];
  if (!number_is_complex(type)) return (double)number_load(type, array, index);
  NumberType part = number_part(type);
  return __builtin_complex((double)number_load(part, array, 2 * index),
                           (double)number_load(part, array, 2 * index + 1));
}

static inline void value_store(NumberType type, void *array, ptrdiff_t index, Value value) {
  if (type == NUMBER_F32) {
    ((float *)array)[index] = creal(value);
  } else if (type == NUMBER_F64) {
    ((double *)array)[index] = creal(value);
  } else if (!number_is_complex(type)) {
    number_store(type, array, index, creal(value));
  } else {
    number_store(number_part(type), array, 2 * index, creal(value));
    number_store(number_part(type), array, 2 * index + 1, cimag(value));
  }
}

#pragma GCC visibility pop
