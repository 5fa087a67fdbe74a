// Reads and writes an element of any real type that the libraries take.
#pragma once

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
  NUMBER_OTHER,
} NumberType; // in the order of ncclDataType_t

size_t number_size(NumberType type);

// A long double holds each of them exactly. Storing rounds a float to nearest, and wraps an
// integer.
long double number_load(NumberType type, const void *array, ptrdiff_t index);
void number_store(NumberType type, void *array, ptrdiff_t index, long double value);

#pragma GCC visibility pop
