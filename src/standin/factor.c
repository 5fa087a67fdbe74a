// LAPACK does the work, but for LU with no pivoting, which it lacks.
#include "standin/factor.h"

static int factor_unpivoted(const Matrix *a) {
  int info = 0;
  for (int64_t k = 0; k < a->rows && k < a->columns; k++) {
    Value pivot = matrix_get(a, k, k);
    if (!pivot && !info) info = k + 1;
    for (int64_t i = k + 1; pivot && i < a->rows; i++)
      matrix_set(a, i, k, matrix_get(a, i, k) / pivot);
    for (int64_t j = k + 1; j < a->columns; j++)
      for (int64_t i = k + 1; i < a->rows; i++)
        matrix_set(a, i, j, matrix_get(a, i, j) - matrix_get(a, i, k) * matrix_get(a, k, j));
  }
  return info;
}

int factor_lu(const Matrix *a, const Matrix *pivots) {
  FORTRAN_FAMILY(getrf, getrf, getrf);
  if (!pivots->data) return factor_unpivoted(a);
  int info = 0;
  Matrix order = matrix_new(NUMBER_I32, 1, pivots->columns);
  FORTRAN(getrf, a->type, INT(a->rows), INT(a->columns), COLUMNS_OF(a), order.data, &info);
  matrix_copy(pivots, &order);
  return free(order.data), info;
}

void factor_solve_lu(char operation, const Matrix *lu, const Matrix *pivots, const Matrix *b) {
  FORTRAN_FAMILY(getrs, getrs, getrs);
  int n = lu->rows, *order = stand_in_allocate(n, sizeof *order);
  for (int i = 0; i < n; i++) {
    double pivot = pivots->data ? creal(vector_get(pivots, i)) : i + 1;
    if (pivot < 1 || pivot > n)
      waveport_stand_in_fail("memory-fault", "solving with an LU factorisation",
                             "met a pivot that is no row of the matrix");
    order[i] = pivot;
  }
  FORTRAN(getrs, lu->type, &operation, &n, INT(b->columns), COLUMNS_OF(lu), order, COLUMNS_OF(b),
          INT(0));
  free(order);
}

int factor_least_squares(char operation, const Matrix *a, const Matrix *b) {
  FORTRAN_FAMILY(gels, gels, gels);
  int info = 0;
  FORTRAN(gels, a->type, &operation, INT(a->rows), INT(a->columns), INT(b->columns), COLUMNS_OF(a),
          COLUMNS_OF(b), fortran_work, &info);
  return info;
}

void factor_getrf(const Call *call) {
  const Matrix *a = call->operands, *info = a + 2;
  vector_set(info, 0, factor_lu(a, a + 1));
}

void factor_getrs(const Call *call) {
  const Matrix *a = call->operands, *info = a + 3;
  factor_solve_lu(call->values[OP], a, a + 1, a + 2);
  vector_set(info, 0, 0);
}

void factor_geqrf(const Call *call) {
  FORTRAN_FAMILY(geqrf, geqrf, geqrf);
  const Matrix *a = call->operands, *tau = a + 1, *info = a + 2;
  FORTRAN(geqrf, a->type, INT(a->rows), INT(a->columns), COLUMNS_OF(a), fortran_address(tau),
          fortran_work, info->data);
}
