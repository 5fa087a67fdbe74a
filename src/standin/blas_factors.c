// hipBLAS's batched factorisations.
#include "standin/blas.h"
#include "standin/factor.h"

// It speaks only of the arguments.
#define HOST_INFO OPERAND(ARRAY, WRITTEN | INTEGER | ON_HOST | SHARED, ONE)

static void invert(const Call *call) {
  const Matrix *lu = call->operands, *pivots = lu + 1, *inverse = lu + 2, *info = lu + 3;
  int64_t singular = 0;
  for (int64_t j = lu->rows; j--;) {
    if (!matrix_get(lu, j, j)) singular = j + 1;
    for (int64_t i = 0; i < lu->rows; i++) matrix_set(inverse, i, j, i == j);
  }
  if (!singular) factor_solve_lu('N', lu, pivots, inverse);
  vector_set(info, 0, singular);
}

static void least_squares(const Call *call) {
  const Matrix *a = call->operands, *b = a + 1, *host_info = a + 2, *info = a + 3;
  int singular = factor_least_squares(call->values[OP], a, b);
  vector_set(host_info, 0, 0);
  vector_set(info, 0, singular);
}

OWN_ROUTINE(getrf, factor_getrf, TAKES(N), WRITES(SQUARE, N), PIVOTS(WRITTEN | OPTIONAL), INFO,
            TAKES(BATCHES))
OWN_ROUTINE(getrs, factor_getrs, TAKES(OP), TAKES(N), TAKES(K), READS(SQUARE, N), PIVOTS(0),
            WRITES(MATRIX, N, K), HOST_INFO, TAKES(BATCHES))
OWN_ROUTINE(getri, invert, TAKES(N), READS(SQUARE, N), PIVOTS(OPTIONAL), WRITES(SQUARE, N), INFO,
            TAKES(BATCHES))
OWN_ROUTINE(geqrf, factor_geqrf, TAKES(M), TAKES(N), WRITES(MATRIX, M, N), WRITES(ARRAY, LEAST),
            HOST_INFO, TAKES(BATCHES))
OWN_ROUTINE(gels, least_squares, TAKES(OP), TAKES(M), TAKES(N), TAKES(K), WRITES(MATRIX, M, N),
            WRITES(MATRIX, MOST, K), HOST_INFO, INFO, TAKES(BATCHES))
ALL_TYPES(BATCHED, getrf, getrf)
ALL_TYPES(BATCHED, getrs, getrs)
ALL_TYPES(BATCHED, getri, getri)
ALL_TYPES(BATCHED, geqrf, geqrf)
ALL_TYPES(BATCHED, gels, gels)
