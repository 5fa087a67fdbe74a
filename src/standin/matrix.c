// Whole matrices: checking, making and copying them.
#include "standin/matrix.h"

void matrix_touch(const char *call, const Matrix *m, bool writes) {
  if (m->rows <= 0 || m->columns <= 0) return;
  size_t span = (size_t)(m->columns - 1) * llabs(m->leading) + m->rows;
  waveport_stand_in_touch(call, m->data, span * number_size(m->type), writes);
}

void matrix_copy(const Matrix *to, const Matrix *from) {
  int64_t height = matrix_height(to), width = matrix_width(to);
  if (height > matrix_height(from)) height = matrix_height(from);
  if (width > matrix_width(from)) width = matrix_width(from);
  for (int64_t j = 0; j < width; j++)
    for (int64_t i = 0; i < height; i++) matrix_set(to, i, j, matrix_get(from, i, j));
}

Matrix matrix_new(NumberType type, int64_t rows, int64_t columns) {
  return matrix_of(stand_in_allocate(rows * columns, number_size(type)), type, rows, columns,
                   rows ? rows : 1);
}

Matrix matrix_clone(const Matrix *from, NumberType type) {
  Matrix clone = matrix_new(type, matrix_height(from), matrix_width(from));
  matrix_copy(&clone, from);
  return clone;
}
