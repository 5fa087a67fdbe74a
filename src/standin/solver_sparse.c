// hipSOLVER's sparse systems, solved as dense ones.
#include "standin/factor.h"
#include "standin/sparse.h"

enum { LARGEST_ORDER = 10000 };

OBJECT(DenseHandle, hipsolverSpCreate, hipsolverSpDestroy)

DenseStatus hipsolverSpSetStream(DenseHandle *handle, void *stream) {
  if (handle) handle->stream = stream;
  return handle ? DENSE_SUCCESS : DENSE_NOT_INITIALIZED;
}

// Each leaves a triangular factor in `a`, and returns the row at which it gave up, from 1, or 0.
static int by_qr(const Matrix *a, const Matrix *x) { return factor_least_squares('N', a, x); }

static int by_cholesky(const Matrix *a, const Matrix *x) {
  FORTRAN_FAMILY(posv, posv, posv);
  int info = 0;
  FORTRAN(posv, a->type, LETTER('L'), INT(a->rows), INT(1), COLUMNS_OF(a), COLUMNS_OF(x), &info);
  return info;
}

// Returns the first row whose pivot is too small, or -1.
static int solve(const char *call, const Sparse *m, int (*method)(const Matrix *, const Matrix *),
                 Matrix b, Matrix x, double tolerance) {
  Matrix a = matrix_new(x.type, x.rows, x.rows);
  sparse_place(call, m, &a);
  matrix_touch(call, &b, false);
  matrix_touch(call, &x, true);
  matrix_copy(&x, &b);
  int row = 0, last = method(&a, &x) - 1;
  while (row < a.rows && row != last && cabs(matrix_get(&a, row, row)) > tolerance) row++;
  free(a.data);
  return row < x.rows ? row : -1;
}

#define SYSTEM(letter, name, type, method)                                                         \
  DenseStatus hipsolverSp##letter##name(const DenseHandle *handle, int n, int count,               \
                                        const Traits *traits, void *values, int *offsets,          \
                                        int *columns, const void *b, double tolerance,             \
                                        int reorder, void *x, int *singular) {                     \
    (void)reorder;                                                                                 \
    if (!handle) return DENSE_NOT_INITIALIZED;                                                     \
    if (n < 0 || count < 0 || !traits || !singular) return DENSE_INVALID_VALUE;                    \
    if (n > LARGEST_ORDER)                                                                         \
      return waveport_stand_in_refuse("sparse systems of over 10000 unknowns"),                    \
             DENSE_NOT_SUPPORTED;                                                                  \
    waveport_stand_in_announce(routine_announcement);                                              \
    if (!waveport_stand_in_begin(__func__, handle->stream)) return DENSE_EXECUTION_FAILED;         \
    Sparse a = {FORMAT_CSR,                                                                        \
                n,                                                                                 \
                n,                                                                                 \
                count,                                                                             \
                {offsets, NUMBER_I32, 0},                                                          \
                {columns, NUMBER_I32, 0},                                                          \
                {values, type, 0},                                                                 \
                *traits,                                                                           \
                .batches = 1};                                                                     \
    *singular = solve(__func__, &a, method, matrix_of(b, type, n, 1, n),                           \
                      matrix_of(x, type, n, 1, n), tolerance);                                     \
    return DENSE_SUCCESS;                                                                          \
  }
ALL_TYPES(SYSTEM, csrlsvqr, by_qr)
REAL_TYPES(SYSTEM, csrlsvchol, by_cholesky)
