// hipSOLVER's eigenvalues and singular values. The Jacobi and the partial routines use the same
// direct methods as the others, so they report one sweep and no residual.
#include "standin/solver.h"

OBJECT(char, hipsolverDnCreateSyevjInfo, hipsolverDnDestroySyevjInfo)
OBJECT(char, hipsolverDnCreateGesvdjInfo, hipsolverDnDestroyGesvdjInfo)

#define JACOBI(name)                                                                               \
  NOT_NEEDED(hipsolverDnX##name##SetMaxSweeps)                                                     \
  NOT_NEEDED(hipsolverDnX##name##SetSortEig)                                                       \
  NOT_NEEDED(hipsolverDnX##name##SetTolerance)                                                     \
  DenseStatus hipsolverDnX##name##GetResidual(void *handle, void *settings, double *residual) {    \
    return handle && settings && residual ? (*residual = 0, DENSE_SUCCESS) : DENSE_INVALID_VALUE;  \
  }                                                                                                \
  DenseStatus hipsolverDnX##name##GetSweeps(void *handle, void *settings, int *sweeps) {           \
    return handle && settings && sweeps ? (*sweeps = 1, DENSE_SUCCESS) : DENSE_INVALID_VALUE;      \
  }
JACOBI(syevj)
JACOBI(gesvdj)

// Eigenvalues

#define SYMMETRIC TAKES(JOB), HALF, WRITES(SQUARE, N)
#define SPECTRUM REALS(N), WORKSPACE, TAKES(WORK), TAKES(REAL_WORK), TAKES(INTEGER_WORK), INFO
FORTRAN_ROUTINE(syevd, syevd, heevd, SYMMETRIC, SPECTRUM)
FORTRAN_ROUTINE(syevj, syevd, heevd, SYMMETRIC, SPECTRUM, TAKES(IGNORED), TAKES(BATCHES))
FORTRAN_ROUTINE(sygvd, sygvd, hegvd, TAKES(PROBLEM), SYMMETRIC, WRITES(SQUARE, N), SPECTRUM)
EITHER(SIZED, syevd, heevd, syevd, 7)
EITHER(SIZED, syevj, heevj, syevj, 7)
EITHER(SIZED_BATCHES, syevjBatched, heevjBatched, syevj, END_TO_END, 7)
EITHER(SIZED, sygvd, hegvd, sygvd, 10)
EITHER(SIZED, sygvj, hegvj, sygvd, 10)

// Finds all, and moves those that are wanted to the front. `bounds` are the call's last operands.
static void find_some(const Call *call, const Matrix *b, const Matrix *bounds) {
  const Matrix *a = call->operands, *count = bounds + 2, *w = bounds + 3, *info = bounds + 4;
  const int64_t *values = call->values;
  Matrix all = matrix_new(w->type, 1, a->rows);
#define OPTIONS LETTER(values[JOB]), LETTER(values[TRIANGLE]), INT(a->rows), COLUMNS_OF(a)
#define RESULTS all.data, fortran_work, fortran_real_work, fortran_integer_work, info->data
  if (b)
    FORTRAN(sygvd_family, call->type, INT(values[PROBLEM]), OPTIONS, COLUMNS_OF(b), RESULTS);
  else
    FORTRAN(syevd_family, call->type, OPTIONS, RESULTS);
  double low = creal(vector_get(bounds, 0)), high = creal(vector_get(bounds + 1, 0));
  int64_t found = 0;
  for (int64_t j = 0; j < a->rows; j++) {
    double value = creal(vector_get(&all, j));
    if (values[RANGE] == 'V' && (value <= low || value > high)) continue;
    if (values[RANGE] == 'I' && (j + 1 < values[FIRST_INDEX] || j >= values[LAST_INDEX])) continue;
    for (int64_t i = 0; i < a->rows; i++) matrix_set(a, i, found, matrix_get(a, i, j));
    vector_set(w, found++, value);
  }
  vector_set(count, 0, found);
  free(all.data);
}

static void find_standard(const Call *call) { find_some(call, NULL, &call->operands[1]); }
static void find_general(const Call *call) {
  find_some(call, &call->operands[1], &call->operands[2]);
}

#define RANGED TAKES(JOB), TAKES(RANGE), HALF, WRITES(SQUARE, N)
#define BOUND OPERAND(SCALAR, REAL | ON_HOST, ONE)
#define CHOICE                                                                                     \
  BOUND, BOUND, TAKES(FIRST_INDEX), TAKES(LAST_INDEX),                                             \
      OPERAND(SCALAR, WRITTEN | INTEGER | ON_HOST, ONE), REALS(N), INFO
OWN_ROUTINE(syevdx, find_standard, RANGED, CHOICE)
OWN_ROUTINE(sygvdx, find_general, TAKES(PROBLEM), RANGED, WRITES(SQUARE, N), CHOICE)

static DenseStatus call_form(const Form *form, const DenseHandle *handle, ...) {
  va_list arguments;
  va_start(arguments, handle);
  DenseStatus status = routine_call(form, handle, arguments);
  va_end(arguments);
  return status;
}

// The bounds are floats, which do not arrive where integers do. So these spell their parameters
// out, and the position in a query does not count the bounds.
#define RANGED_PARAMETERS int job, int range, int triangle, int n, void *a, int lda
#define CHOICE_PARAMETERS(Real)                                                                    \
  Real low, Real high, int first, int last, int *count, void *w, void *work, int length, int *info
#define CHOICE_ARGUMENTS &low, &high, first, last, count, w, info
#define PARTIAL(letter, standard, general, type, Real)                                             \
  DenseStatus hipsolverDn##letter##standard(const DenseHandle *handle, RANGED_PARAMETERS,          \
                                            CHOICE_PARAMETERS(Real)) {                             \
    static const Form form = {__func__, &syevdx, type, SINGLE, false};                             \
    (void)work, (void)length;                                                                      \
    return call_form(&form, handle, job, range, triangle, n, a, lda, CHOICE_ARGUMENTS);            \
  }                                                                                                \
  DenseStatus hipsolverDn##letter##general(const DenseHandle *handle, int problem,                 \
                                           RANGED_PARAMETERS, void *b, int ldb,                    \
                                           CHOICE_PARAMETERS(Real)) {                              \
    static const Form form = {__func__, &sygvdx, type, SINGLE, false};                             \
    (void)work, (void)length;                                                                      \
    return call_form(&form, handle, problem, job, range, triangle, n, a, lda, b, ldb,              \
                     CHOICE_ARGUMENTS);                                                            \
  }                                                                                                \
  WORKSPACE_QUERY(hipsolverDn##letter##standard##_bufferSize, int, 11)                             \
  WORKSPACE_QUERY(hipsolverDn##letter##general##_bufferSize, int, 14)
PARTIAL(S, syevdx, sygvdx, NUMBER_F32, float)
PARTIAL(D, syevdx, sygvdx, NUMBER_F64, double)
PARTIAL(C, heevdx, hegvdx, NUMBER_C32, float)
PARTIAL(Z, heevdx, hegvdx, NUMBER_C64, double)

// Singular values

// Stores `from`, or as many of its columns as `to` has.
static void store(const Call *call, Matrix to, const Matrix *from, int64_t rows, int64_t columns) {
  to.rows = rows, to.columns = columns;
  if (to.leading < rows)
    waveport_stand_in_fail("library-argument", call->name,
                           "has a leading dimension that is less than its matrix's rows");
  matrix_touch(call->name, &to, true);
  matrix_copy(&to, from);
}

// The whole decomposition, of a copy. It is economical unless `full`.
typedef struct {
  Matrix u, vt;
} Vectors;

static Vectors decompose(const Call *call, bool wants_vectors, bool full) {
  FORTRAN_FAMILY(gesdd, gesdd, gesdd);
  const Matrix *s = &call->operands[1], *info = &call->operands[4];
  int64_t m = call->values[M], n = call->values[N], least = call->values[LEAST];
  int64_t u_columns = !wants_vectors ? 0
                      : full         ? m
                                     : least,
          v_rows = !wants_vectors ? 0
                   : full         ? n
                                  : least;
  Vectors found = {matrix_new(call->type, m, u_columns), matrix_new(call->type, v_rows, n)};
  Matrix a = matrix_clone(call->operands, call->type), all = matrix_new(s->type, 1, least);
  int *integers = stand_in_allocate(8 * least, sizeof *integers);
#define PROBLEM_AND_RESULTS                                                                        \
  LETTER(!wants_vectors ? 'N'                                                                      \
         : full         ? 'A'                                                                      \
                        : 'S'),                                                                    \
      INT(m), INT(n), COLUMNS_OF(&a), all.data, COLUMNS_OF(&found.u), COLUMNS_OF(&found.vt),       \
      fortran_work
  if (number_is_complex(call->type)) {
    double *reals = stand_in_allocate(least * (5 * least + 2 * (m + n) + 7), sizeof *reals);
    FORTRAN(gesdd, call->type, PROBLEM_AND_RESULTS, reals, integers, info->data);
    free(reals);
  } else {
    FORTRAN(gesdd, call->type, PROBLEM_AND_RESULTS, integers, info->data);
  }
  matrix_copy(s, &all);
  free(a.data), free(all.data), free(integers);
  return found;
}

// A job is to give All vectors, Some, None, or some Over the matrix.
static void find_singular(const Call *call) {
  const Matrix *a = call->operands;
  int64_t m = a->rows, n = a->columns, least = call->values[LEAST];
  char left = call->values[JOB_U], right = call->values[JOB_V];
  Vectors found = decompose(call, left != 'N' || right != 'N', left == 'A' || right == 'A');
  if (left != 'N') store(call, a[left == 'O' ? 0 : 2], &found.u, m, left == 'A' ? m : least);
  if (right != 'N') store(call, a[right == 'O' ? 0 : 3], &found.vt, right == 'A' ? n : least, n);
  free(found.u.data), free(found.vt.data);
}

// These give V, and not its transpose.
static void give_vectors(const Call *call, bool full) {
  const Matrix *a = call->operands;
  Vectors found = decompose(call, call->values[JOB] == 'V', full);
  Matrix v = matrix_transpose(found.vt, true);
  if (call->values[JOB] == 'V') {
    store(call, a[2], &found.u, a->rows, full ? a->rows : a[1].columns);
    store(call, a[3], &v, a->columns, full ? a->columns : a[1].columns);
  }
  free(found.u.data), free(found.vt.data);
}

static void find_jacobi(const Call *call) { give_vectors(call, !call->values[ECONOMY]); }
static void find_largest(const Call *call) { give_vectors(call, false); }

#define VECTORS(order) OPERAND(SQUARE, UNCHECKED, order)
#define PARTS(count) REALS(count), VECTORS(M), VECTORS(N), WORKSPACE
OWN_ROUTINE(gesvd, find_singular, TAKES(JOB_U), TAKES(JOB_V), SIZES, WRITES(MATRIX, M, N),
            PARTS(LEAST), TAKES(IGNORED), INFO)
OWN_ROUTINE(gesvdj, find_jacobi, TAKES(JOB), TAKES(ECONOMY), SIZES, WRITES(MATRIX, M, N),
            PARTS(LEAST), INFO)
OWN_ROUTINE(gesvdj_batch, find_jacobi, TAKES(JOB), SIZES, WRITES(MATRIX, M, N), PARTS(LEAST), INFO,
            TAKES(IGNORED), TAKES(BATCHES))
// rocSOLVER leaves the residuals alone.
OWN_ROUTINE(gesvda, find_largest, TAKES(JOB), TAKES(K), SIZES, READS(MATRIX, M, N), PARTS(K), INFO,
            TAKES(IGNORED), TAKES(BATCHES))
ALL_TYPES(SIZED, gesvd, gesvd, 3)
ALL_TYPES(SIZED, gesvdj, gesvdj, 12)
ALL_TYPES(SIZED_BATCHES, gesvdjBatched, gesvdj_batch, END_TO_END, 11)
ALL_TYPES(SIZED_BATCHES, gesvdaStridedBatched, gesvda, BY_STRIDES, 16)
