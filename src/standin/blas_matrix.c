// Operands of any real type, for both the hipBLAS and the hipBLASLt stand-in.
#include "standin/blas.h"

#include <stdlib.h>

NumberType blas_number_type(int type) {
  static const struct {
    int now, before;
    NumberType type;
  } types[] = {{0, 151, NUMBER_F32}, {1, 152, NUMBER_F64},  {2, 150, NUMBER_F16},
               {3, 160, NUMBER_I8},  {10, 162, NUMBER_I32}, {14, 168, NUMBER_BF16}};
  for (size_t i = 0; i < sizeof types / sizeof *types; i++)
    if (type == types[i].now || type == types[i].before) return types[i].type;
  return NUMBER_OTHER;
}

void blas_touch_matrix(const char *call, const void *a, size_t element, int rows, int columns,
                       int leading, bool writes) {
  if (rows > 0 && columns > 0)
    waveport_stand_in_touch(call, a, ((size_t)(columns - 1) * leading + rows) * element, writes);
}

double *blas_widen(const BlasMatrix *from) {
  double *wide = calloc((size_t)from->rows * from->columns + 1, sizeof *wide);
  for (ptrdiff_t j = 0; wide && j < from->columns; j++)
    for (ptrdiff_t i = 0; i < from->rows; i++)
      wide[i + j * from->rows] = number_load(from->type, from->data, i + j * from->leading);
  return wide;
}

void blas_narrow(const BlasMatrix *to, const double *wide) {
  for (ptrdiff_t j = 0; j < to->columns; j++)
    for (ptrdiff_t i = 0; i < to->rows; i++)
      number_store(to->type, to->data, i + j * to->leading, wide[i + j * to->rows]);
}
