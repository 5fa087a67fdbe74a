// A view of a dense matrix of any type. A vector is a matrix of one row, and a scalar of one
// element.
#pragma once

#include "standin/numbers.h"
#include "standin/stand_in.h"

typedef struct {
  void *data;
  NumberType type;
  // As it lies in memory: the columns are `leading` apart. If that is negative the last comes
  // first, as in a BLAS vector with a negative step.
  int64_t rows, columns, leading;
  bool transposed, conjugated; // how matrix_get and matrix_set see it
} Matrix;

static inline Matrix matrix_of(const void *data, NumberType type, int64_t rows, int64_t columns,
                               int64_t leading) {
  return (Matrix){(void *)data, type, rows, columns, leading, false, false};
}

static inline Matrix vector_of(const void *data, NumberType type, int64_t length) {
  return matrix_of(data, type, 1, length, 1);
}

static inline int64_t matrix_height(const Matrix *m) {
  return m->transposed ? m->columns : m->rows;
}
static inline int64_t matrix_width(const Matrix *m) { return m->transposed ? m->rows : m->columns; }

static inline Matrix matrix_transpose(Matrix m, bool conjugate) {
  m.transposed = !m.transposed;
  m.conjugated ^= conjugate;
  return m;
}

// The same view, `count` elements further on.
static inline Matrix matrix_advance(Matrix m, int64_t count) {
  if (m.data) m.data = (char *)m.data + count * (int64_t)number_size(m.type);
  return m;
}

static inline int64_t matrix_index(const Matrix *m, int64_t i, int64_t j) {
  int64_t row = m->transposed ? j : i, column = m->transposed ? i : j;
  return row + (m->leading < 0 ? column + 1 - m->columns : column) * m->leading;
}

static inline Value matrix_get(const Matrix *m, int64_t i, int64_t j) {
  Value value = value_load(m->type, m->data, matrix_index(m, i, j));
  return m->conjugated ? conj(value) : value;
}

static inline void matrix_set(const Matrix *m, int64_t i, int64_t j, Value value) {
  value_store(m->type, m->data, matrix_index(m, i, j), m->conjugated ? conj(value) : value);
}

static inline Value vector_get(const Matrix *v, int64_t i) { return matrix_get(v, 0, i); }
static inline void vector_set(const Matrix *v, int64_t i, Value x) { matrix_set(v, 0, i, x); }

#pragma GCC visibility push(hidden)

// Checks that the matrix is in device memory, and ends the program if it is not.
void matrix_touch(const char *call, const Matrix *m, bool writes);

// Copies the top left corner that both have.
void matrix_copy(const Matrix *to, const Matrix *from);

// These have no gaps between their columns. The caller frees `data`.
Matrix matrix_new(NumberType type, int64_t rows, int64_t columns);
Matrix matrix_clone(const Matrix *from, NumberType type);

#pragma GCC visibility pop
