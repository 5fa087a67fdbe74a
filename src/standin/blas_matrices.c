// hipBLAS's routines on matrices.
#include "standin/blas.h"

#define X READS(VECTOR, N)
#define Y WRITES(VECTOR, N)
#define SIZES TAKES(M), TAKES(N)
#define HALF TAKES(TRIANGLE), TAKES(N)
#define TRIANGULAR TAKES(TRIANGLE), TAKES(OP), TAKES(DIAGONAL)

// A routine whose real and complex names may differ.
#define BLAS(real, imaginary, ...)                                                                 \
  FORTRAN_ROUTINE(real, real, imaginary, __VA_ARGS__)                                              \
  REAL_TYPES(PLAIN, real, real) COMPLEX_TYPES(PLAIN, imaginary, real)
// One that shares its real routine with another.
#define COMPLEX_BLAS(real, imaginary, ...)                                                         \
  FORTRAN_ROUTINE(complex_##imaginary, real, imaginary, __VA_ARGS__)                               \
  COMPLEX_TYPES(PLAIN, imaginary, complex_##imaginary)

// A matrix and vectors

#define PRODUCT_VECTORS READS(VECTOR, N, M, OP), FACTOR, WRITES(VECTOR, M, N, OP)
FORTRAN_ROUTINE(gemv, gemv, gemv, TAKES(OP), SIZES, FACTOR, READS(MATRIX, M, N), PRODUCT_VECTORS,
                TAKES(BATCHES))
ALL_TYPES(ANY_BATCH, gemv, gemv)
BLAS(gbmv, gbmv, TAKES(OP), SIZES, TAKES(KL), TAKES(KU), FACTOR, READS(MATRIX, BAND, N),
     PRODUCT_VECTORS)
BLAS(symv, hemv, HALF, FACTOR, READS(SQUARE, N), X, FACTOR, Y)
COMPLEX_BLAS(symv, symv, HALF, FACTOR, READS(SQUARE, N), X, FACTOR, Y)
BLAS(sbmv, hbmv, HALF, TAKES(KL), FACTOR, READS(MATRIX, BAND, N), X, FACTOR, Y)
BLAS(spmv, hpmv, HALF, FACTOR, READS(ARRAY, PACKED), X, FACTOR, Y)
BLAS(ger, geru, SIZES, FACTOR, READS(VECTOR, M), X, WRITES(MATRIX, M, N))
COMPLEX_BLAS(ger, gerc, SIZES, FACTOR, READS(VECTOR, M), X, WRITES(MATRIX, M, N))
BLAS(syr, her, HALF, REAL_FACTOR, X, WRITES(SQUARE, N))
COMPLEX_BLAS(syr, syr, HALF, FACTOR, X, WRITES(SQUARE, N))
BLAS(syr2, her2, HALF, FACTOR, X, X, WRITES(SQUARE, N))
BLAS(spr, hpr, HALF, REAL_FACTOR, X, WRITES(ARRAY, PACKED))
BLAS(spr2, hpr2, HALF, FACTOR, X, X, WRITES(ARRAY, PACKED))
BLAS(trmv, trmv, TRIANGULAR, TAKES(N), READS(SQUARE, N), Y)
BLAS(trsv, trsv, TRIANGULAR, TAKES(N), READS(SQUARE, N), Y)
BLAS(tbmv, tbmv, TRIANGULAR, TAKES(N), TAKES(KL), READS(MATRIX, BAND, N), Y)
BLAS(tbsv, tbsv, TRIANGULAR, TAKES(N), TAKES(KL), READS(MATRIX, BAND, N), Y)
BLAS(tpmv, tpmv, TRIANGULAR, TAKES(N), READS(ARRAY, PACKED), Y)
BLAS(tpsv, tpsv, TRIANGULAR, TAKES(N), READS(ARRAY, PACKED), Y)

// Products of matrices

#define GEMM(flags)                                                                                \
  TAKES(OP), TAKES(OP_B), SIZES, TAKES(K), FACTOR, OPERAND(MATRIX, SCALED | (flags), M, K, OP),    \
      OPERAND(MATRIX, SCALED | (flags), K, N, OP_B), FACTOR,                                       \
      OPERAND(MATRIX, WRITTEN | (flags), M, N), TAKES(BATCHES)
FORTRAN_ROUTINE(gemm, gemm, gemm, GEMM(0))

// The table in hipblas.h.
static bool is_rocblas_product(const Call *call) {
  NumberType compute = call->operands[0].type, a = call->operands[1].type,
             b = call->operands[2].type, c = call->operands[4].type;
  if (a != b) return false;
  if (a == NUMBER_I8) return c == NUMBER_I32 && compute == c;
  if ((a == NUMBER_F16 || a == NUMBER_BF16) && compute == NUMBER_F32) return c == a || c == compute;
  return (fortran_has_type(a) || a == NUMBER_F16) && c == a && compute == a;
}

static const Routine typed_gemm = {
    gemm_family, NULL, {GEMM(TYPED), TAKES(COMPUTE_TYPE)}, is_rocblas_product};
ALL_TYPES(ANY_BATCH, gemm, gemm)
ANY_BATCH(H, gemm, NUMBER_F16, gemm)
BLAS_FORMS(hipblasGemmEx, typed_gemm, NUMBER_OTHER, SINGLE)
BLAS_FORMS(hipblasGemmBatchedEx, typed_gemm, NUMBER_OTHER, BY_POINTERS)
BLAS_FORMS(hipblasGemmStridedBatchedEx, typed_gemm, NUMBER_OTHER, BY_STRIDES)

#define SIDED FACTOR, READS(SQUARE, M, N, SIDE)
#define SYMM                                                                                       \
  TAKES(SIDE), TAKES(TRIANGLE), SIZES, SIDED, READS(MATRIX, M, N), FACTOR, WRITES(MATRIX, M, N)
BLAS(symm, symm, SYMM)
COMPLEX_BLAS(symm, hemm, SYMM)

#define UPDATE TAKES(TRIANGLE), TAKES(OP), TAKES(N), TAKES(K)
#define TALL READS(MATRIX, N, K, OP)
BLAS(syrk, syrk, UPDATE, FACTOR, TALL, FACTOR, WRITES(SQUARE, N))
COMPLEX_BLAS(syrk, herk, UPDATE, REAL_FACTOR, TALL, REAL_FACTOR, WRITES(SQUARE, N))
BLAS(syr2k, syr2k, UPDATE, FACTOR, TALL, TALL, FACTOR, WRITES(SQUARE, N))
COMPLEX_BLAS(syr2k, her2k, UPDATE, FACTOR, TALL, TALL, REAL_FACTOR, WRITES(SQUARE, N))

// One triangle of alpha * op(A) * op(B)' + beta * C.
static void update_triangle(const Call *call, bool hermitian) {
  const Matrix *alpha = call->operands, *a = alpha + 1, *b = alpha + 2, *c = alpha + 4;
  Value beta = vector_get(alpha + 3, 0), zero = 0;
  int64_t n = call->values[N];
  bool plain = call->values[OP] == 'N', upper = call->values[TRIANGLE] == 'U';
  char across = hermitian ? 'C' : 'T';
  Matrix product = matrix_new(call->type, n, n);
  FORTRAN(gemm_family, call->type, LETTER(plain ? 'N' : across), LETTER(plain ? across : 'N'),
          INT(n), INT(n), INT(call->values[K]), alpha->data, COLUMNS_OF(a), COLUMNS_OF(b), &zero,
          COLUMNS_OF(&product));
  for (int64_t j = 0; j < n; j++)
    for (int64_t i = upper ? 0 : j; i < (upper ? j + 1 : n); i++) {
      Value sum = matrix_get(&product, i, j) + (beta ? beta * matrix_get(c, i, j) : 0);
      matrix_set(c, i, j, hermitian && i == j ? creal(sum) : sum);
    }
  free(product.data);
}

static void update_symmetric(const Call *call) { update_triangle(call, false); }
static void update_hermitian(const Call *call) { update_triangle(call, true); }

OWN_ROUTINE(syrkx, update_symmetric, UPDATE, FACTOR, TALL, TALL, FACTOR, WRITES(SQUARE, N))
OWN_ROUTINE(herkx, update_hermitian, UPDATE, FACTOR, TALL, TALL, REAL_FACTOR, WRITES(SQUARE, N))
ALL_TYPES(PLAIN, syrkx, syrkx)
COMPLEX_TYPES(PLAIN, herkx, herkx)

FORTRAN_ROUTINE(trsm, trsm, trsm, TAKES(SIDE), TRIANGULAR, SIZES, SIDED, WRITES(MATRIX, M, N),
                TAKES(BATCHES))
ALL_TYPES(ANY_BATCH, trsm, trsm)

// Unlike Fortran's, it has a matrix for the result.
static void multiply_triangle(const Call *call) {
  FORTRAN_FAMILY(family, trmm, trmm);
  const Matrix *alpha = call->operands, *a = alpha + 1, *b = alpha + 2, *c = alpha + 3;
  const int64_t *values = call->values;
  matrix_copy(c, b);
  FORTRAN(family, call->type, LETTER(values[SIDE]), LETTER(values[TRIANGLE]), LETTER(values[OP]),
          LETTER(values[DIAGONAL]), INT(values[M]), INT(values[N]), alpha->data, COLUMNS_OF(a),
          COLUMNS_OF(c));
}

OWN_ROUTINE(trmm, multiply_triangle, TAKES(SIDE), TRIANGULAR, SIZES, SIDED, READS(MATRIX, M, N),
            WRITES(MATRIX, M, N))
ALL_TYPES(PLAIN, trmm, trmm)

// Element by element

static void add(const Call *call) {
  const Matrix *c = &call->operands[4];
  Value alpha = vector_get(&call->operands[0], 0), beta = vector_get(&call->operands[2], 0);
  Matrix a = routine_operate(call, OP, call->operands[1]),
         b = routine_operate(call, OP_B, call->operands[3]);
  for (int64_t j = 0; j < c->columns; j++)
    for (int64_t i = 0; i < c->rows; i++)
      matrix_set(c, i, j, alpha * matrix_get(&a, i, j) + beta * matrix_get(&b, i, j));
}

OWN_ROUTINE(geam, add, TAKES(OP), TAKES(OP_B), SIZES, FACTOR, OPERAND(MATRIX, SCALED, M, N, OP),
            FACTOR, OPERAND(MATRIX, SCALED, M, N, OP_B), WRITES(MATRIX, M, N), TAKES(BATCHES))
ALL_TYPES(ANY_BATCH, geam, geam)

static void multiply_diagonal(const Call *call) {
  const Matrix *a = call->operands, *x = a + 1, *c = a + 2;
  for (int64_t j = 0; j < c->columns; j++)
    for (int64_t i = 0; i < c->rows; i++)
      matrix_set(c, i, j, matrix_get(a, i, j) * vector_get(x, call->values[SIDE] == 'L' ? i : j));
}

OWN_ROUTINE(dgmm, multiply_diagonal, TAKES(SIDE), TAKES(M), TAKES(LENGTH), READS(MATRIX, M, N),
            READS(VECTOR, M, N, SIDE), WRITES(MATRIX, M, N))
ALL_TYPES(PLAIN, dgmm, dgmm)
