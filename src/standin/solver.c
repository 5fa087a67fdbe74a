// The hipSOLVER stand-in's handles, factorisations and linear systems.
#include "standin/solver.h"

const char routine_announcement[] = "hipSOLVER calls ran on LAPACK, not on rocSOLVER's kernels";

// Ports use both spellings.
OBJECT(DenseHandle, hipsolverCreate, hipsolverDestroy)
OBJECT(DenseHandle, hipsolverDnCreate, hipsolverDnDestroy)
SETTING(DenseHandle, stream, hipsolverSetStream, hipsolverGetStream)
SETTING(DenseHandle, stream, hipsolverDnSetStream, hipsolverDnGetStream)
SETTING(DenseHandle, atomics_mode, hipsolverDnSetDeterministicMode, hipsolverDnGetDeterministicMode)
OBJECT(char, hipsolverDnCreateParams, hipsolverDnDestroyParams)
NOT_NEEDED(hipsolverDnSetAdvOptions)

// LU and Cholesky

OWN_ROUTINE(getrf, factor_getrf, SIZES, WRITES(MATRIX, M, N), TAKES(IGNORED),
            PIVOTS(WRITTEN | OPTIONAL), INFO)
OWN_ROUTINE(getrs, factor_getrs, TAKES(OP), TAKES(N), TAKES(K), READS(SQUARE, N), PIVOTS(0),
            WRITES(MATRIX, N, K), INFO)
FORTRAN_ROUTINE(potrf, potrf, potrf, HALF, WRITES(SQUARE, N), WORKSPACE, INFO)
FORTRAN_ROUTINE(potri, potri, potri, HALF, WRITES(SQUARE, N), WORKSPACE, INFO)
FORTRAN_ROUTINE(potrf_batch, potrf, potrf, HALF, WRITES(SQUARE, N), INFO, TAKES(BATCHES))
// Unlike cuSOLVER, hipSOLVER writes an `info` for each batch.
FORTRAN_ROUTINE(potrs, potrs, potrs, HALF, TAKES(K), READS(SQUARE, N), WRITES(MATRIX, N, K), INFO,
                TAKES(BATCHES))
FORTRAN_ROUTINE(sytrf, sytrf, sytrf, HALF, WRITES(SQUARE, N), OPERAND(ARRAY, WRITTEN | INTEGER, N),
                WORKSPACE, TAKES(WORK), INFO)
ALL_TYPES(SIZED, getrf, getrf, 5)
ALL_TYPES(PLAIN, getrs, getrs)
ALL_TYPES(SIZED, potrf, potrf, 5)
ALL_TYPES(SIZED, potri, potri, 5)
ALL_TYPES(PLAIN, potrs, potrs)
ALL_TYPES(BATCHED, potrfBatched, potrf_batch, BY_POINTERS)
ALL_TYPES(BATCHED, potrsBatched, potrs, BY_POINTERS)
ALL_TYPES(SIZED, sytrf, sytrf, 4)

// Reflectors

#define LAST WORKSPACE, TAKES(WORK), INFO
OWN_ROUTINE(geqrf, factor_geqrf, SIZES, WRITES(MATRIX, M, N), WRITES(ARRAY, LEAST), WORKSPACE, INFO)
FORTRAN_ROUTINE(orgqr, orgqr, ungqr, SIZES, TAKES(K), WRITES(MATRIX, M, N), READS(ARRAY, K), LAST)
FORTRAN_ROUTINE(ormqr, ormqr, unmqr, TAKES(SIDE), TAKES(OP), SIZES, TAKES(K),
                READS(MATRIX, SIDE_ORDER, K), READS(ARRAY, K), WRITES(MATRIX, M, N), LAST)
FORTRAN_ROUTINE(gebrd, gebrd, gebrd, SIZES, WRITES(MATRIX, M, N), REALS(LEAST), REALS(LEAST_LESS),
                WRITES(ARRAY, LEAST), WRITES(ARRAY, LEAST), LAST)
FORTRAN_ROUTINE(sytrd, sytrd, hetrd, HALF, WRITES(SQUARE, N), REALS(N), REALS(LEAST_LESS),
                WRITES(ARRAY, LEAST_LESS), LAST)
FORTRAN_ROUTINE(orgtr, orgtr, ungtr, HALF, WRITES(SQUARE, N), READS(ARRAY, LEAST_LESS), LAST)
ALL_TYPES(SIZED, geqrf, geqrf, 5)
EITHER(SIZED, orgqr, ungqr, orgqr, 7)
EITHER(SIZED, ormqr, unmqr, ormqr, 11)
ALL_TYPES(SIZED, gebrd, gebrd, 3)
EITHER(SIZED, sytrd, hetrd, sytrd, 8)
EITHER(SIZED, orgtr, ungtr, orgtr, 6)

// Whole systems. rocSOLVER does not refine its solution, and leaves the count of iterations alone.

static void solve(const Call *call) {
  const Matrix *a = call->operands, *pivots = a + 1, *b = a + 2, *x = a + 3, *info = a + 4;
  int singular = factor_lu(a, pivots);
  matrix_copy(x, b);
  if (!singular) factor_solve_lu('N', a, pivots, x);
  vector_set(info, 0, singular);
}

static void least_squares(const Call *call) {
  const Matrix *a = call->operands, *b = a + 1, *x = a + 2, *info = a + 3;
  Matrix both = matrix_new(call->type, call->values[MOST], b->columns);
  matrix_copy(&both, b);
  vector_set(info, 0, factor_least_squares('N', a, &both));
  matrix_copy(x, &both);
  free(both.data);
}

OWN_ROUTINE(gesv, solve, TAKES(N), TAKES(K), WRITES(SQUARE, N), PIVOTS(WRITTEN),
            READS(MATRIX, N, K), WRITES(MATRIX, N, K), WORKSPACE, TAKES(IGNORED), INFO)
OWN_ROUTINE(gels, least_squares, SIZES, TAKES(K), WRITES(MATRIX, M, N), READS(MATRIX, M, K),
            WRITES(MATRIX, N, K), WORKSPACE, TAKES(IGNORED), INFO)
#define DOUBLED(letter, name, type, routine)                                                       \
  PLAIN(letter##letter, name, type, routine)                                                       \
  WORKSPACE_QUERY(hipsolverDn##letter##letter##name##_bufferSize, size_t, 11)
ALL_TYPES(DOUBLED, gesv, gesv)
ALL_TYPES(DOUBLED, gels, gels)

// The forms with 64-bit sizes, in which a type comes before its operand.

#define PARAMS TAKES(IGNORED)
#define TYPE TAKES(DATA_TYPE)
#define TYPED_LAST TAKES(IGNORED), WORKSPACE, WORKSPACE, INFO
OWN_ROUTINE(Xgetrf, factor_getrf, PARAMS, SIZES, TYPE, WRITES(MATRIX, M, N),
            PIVOTS(WRITTEN | OPTIONAL), TYPED_LAST)
OWN_ROUTINE(Xgetrs, factor_getrs, PARAMS, TAKES(OP), TAKES(N), TAKES(K), TYPE, READS(SQUARE, N),
            PIVOTS(0), TYPE, WRITES(MATRIX, N, K), INFO)
OWN_ROUTINE(Xgeqrf, factor_geqrf, PARAMS, SIZES, TYPE, WRITES(MATRIX, M, N), TYPE,
            WRITES(ARRAY, LEAST), TYPED_LAST)
FORTRAN_ROUTINE(Xpotrf, potrf, potrf, PARAMS, HALF, TYPE, WRITES(SQUARE, N), TYPED_LAST)
FORTRAN_ROUTINE(Xpotrs, potrs, potrs, PARAMS, HALF, TAKES(K), TYPE, READS(SQUARE, N), TYPE,
                WRITES(MATRIX, N, K), INFO)

#define WIDE(name) FORM(hipsolverDn##name, name, NUMBER_OTHER, SINGLE, true)
// The size on the host follows that on the device.
#define WIDE_SIZED(name, position)                                                                 \
  WIDE(name)                                                                                       \
  int hipsolverDn##name##_bufferSize(const void *handle, ...) {                                    \
    va_list arguments;                                                                             \
    va_start(arguments, handle);                                                                   \
    size_t *on_device = stand_in_argument(position, arguments);                                    \
    size_t *on_host = stand_in_argument(1, arguments);                                             \
    va_end(arguments);                                                                             \
    if (!handle || !on_device || !on_host) return DENSE_INVALID_VALUE;                             \
    return *on_device = STAND_IN_WORKSPACE, *on_host = 0, DENSE_SUCCESS;                           \
  }
WIDE_SIZED(Xgetrf, 8)
WIDE_SIZED(Xgeqrf, 10)
WIDE_SIZED(Xpotrf, 8)
WIDE(Xgetrs)
WIDE(Xpotrs)
