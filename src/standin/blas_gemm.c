// Every form of GEMM is one description: typed or Ex, single, strided or with arrays of pointers.
// Floats and doubles go straight to OpenBLAS. Other types are widened to double, multiplied there
// and rounded once, which is at least as exact as the GPU's accumulation.
#include "standin/blas.h"

#include <stdlib.h>

typedef struct {
  const void *data;
  NumberType type;
  int leading;
  long long stride;
} Matrix;

typedef struct {
  int a_operation, b_operation, m, n, k;
  const void *alpha, *beta;
  NumberType scalar_type;
  Matrix a, b, c;
  int batches;
  bool by_pointers; // each `data` is an array of pointers to the matrices
} Gemm;

static BlasMatrix operand(const char *call, const Gemm *gemm, const Matrix *matrix, int batch,
                          int operation, int rows, int columns) {
  size_t element = number_size(matrix->type);
  if (gemm->by_pointers) blas_touch_vector(call, matrix->data, sizeof(void *), batch + 1, 1, false);
  void *data = gemm->by_pointers
                   ? ((void *const *)matrix->data)[batch]
                   : (char *)matrix->data + batch * matrix->stride * (ptrdiff_t)element;
  bool plain = operation == CblasNoTrans;
  BlasMatrix found = {data, matrix->type, plain ? rows : columns, plain ? columns : rows,
                      matrix->leading};
  blas_touch_matrix(call, data, element, found.rows, found.columns, found.leading,
                    matrix == &gemm->c);
  return found;
}

static int at_least_one(int size) { return size ? size : 1; }

static BlasStatus multiply_widened(const Gemm *g, double alpha, double beta, BlasMatrix a,
                                   BlasMatrix b, BlasMatrix c) {
  double *x = blas_widen(&a), *y = blas_widen(&b), *z = blas_widen(&c);
  bool have_room = x && y && z;
  if (have_room)
    cblas_dgemm(CblasColMajor, g->a_operation, g->b_operation, g->m, g->n, g->k, alpha, x,
                at_least_one(a.rows), y, at_least_one(b.rows), beta, z, g->m);
  if (have_room) blas_narrow(&c, z);
  free(x), free(y), free(z);
  return have_room ? BLAS_SUCCESS : BLAS_ALLOC_FAILED;
}

static bool is_valid(const Gemm *g) {
  return blas_is_operation(g->a_operation) && blas_is_operation(g->b_operation) && g->m >= 0 &&
         g->n >= 0 && g->k >= 0 && g->batches >= 0 && g->alpha && g->beta && g->c.leading >= g->m &&
         g->a.leading >= (g->a_operation == CblasNoTrans ? g->m : g->k) &&
         g->b.leading >= (g->b_operation == CblasNoTrans ? g->k : g->n);
}

static double read_scalar(const char *call, const BlasHandle *handle, const void *scalar,
                          NumberType type) {
  blas_touch_scalar(call, handle, scalar, number_size(type), false);
  return number_load(type, scalar, 0);
}

static BlasStatus multiply(const char *call, const BlasHandle *handle, const Gemm *g) {
  BlasStatus status = blas_begin(call, handle, is_valid(g));
  if (status || !g->m || !g->n) return status;
  if (g->a.type == NUMBER_OTHER || g->b.type == NUMBER_OTHER || g->c.type == NUMBER_OTHER ||
      g->scalar_type == NUMBER_OTHER) {
    waveport_stand_in_refuse("GEMM on complex or 8-bit floating-point numbers");
    return BLAS_NOT_SUPPORTED;
  }
  double alpha = read_scalar(call, handle, g->alpha, g->scalar_type);
  double beta = read_scalar(call, handle, g->beta, g->scalar_type);
  NumberType type =
      g->k && g->a.type == g->b.type && g->b.type == g->c.type ? g->c.type : NUMBER_OTHER;
  for (int batch = 0; batch < g->batches && !status; batch++) {
    BlasMatrix a = operand(call, g, &g->a, batch, g->a_operation, g->m, g->k);
    BlasMatrix b = operand(call, g, &g->b, batch, g->b_operation, g->k, g->n);
    BlasMatrix c = operand(call, g, &g->c, batch, CblasNoTrans, g->m, g->n);
    if (type == NUMBER_F32)
      cblas_sgemm(CblasColMajor, g->a_operation, g->b_operation, g->m, g->n, g->k, alpha, a.data,
                  a.leading, b.data, b.leading, beta, c.data, c.leading);
    else if (type == NUMBER_F64)
      cblas_dgemm(CblasColMajor, g->a_operation, g->b_operation, g->m, g->n, g->k, alpha, a.data,
                  a.leading, b.data, b.leading, beta, c.data, c.leading);
    else
      status = multiply_widened(g, alpha, beta, a, b, c);
  }
  return status;
}

// The type of alpha and beta, from hipblasComputeType_t, or from ROCm 6's data type.
static NumberType scalar_type(unsigned compute) {
  static const NumberType types[] = {NUMBER_F16, NUMBER_F16, NUMBER_F32, NUMBER_F32,
                                     NUMBER_F32, NUMBER_F32, NUMBER_F32, NUMBER_F64,
                                     NUMBER_F64, NUMBER_I32, NUMBER_I32};
  enum { FIRST_OLD_TYPE = 150 };
  if (compute < sizeof types / sizeof *types) return types[compute];
  return compute >= FIRST_OLD_TYPE ? blas_number_type(compute) : NUMBER_OTHER;
}

#define SHAPE_PARAMETERS                                                                           \
  const BlasHandle *handle, int a_operation, int b_operation, int m, int n, int k, const void *alpha
#define SHAPE a_operation, b_operation, m, n, k, alpha, beta

#define TYPED_GEMMS(letter, type)                                                                  \
  BlasStatus hipblas##letter##gemmStridedBatched(                                                  \
      SHAPE_PARAMETERS, const void *a, int lda, long long a_stride, const void *b, int ldb,        \
      long long b_stride, const void *beta, void *c, int ldc, long long c_stride, int batches) {   \
    return multiply(__func__, handle,                                                              \
                    &(Gemm){SHAPE,                                                                 \
                            type,                                                                  \
                            {a, type, lda, a_stride},                                              \
                            {b, type, ldb, b_stride},                                              \
                            {c, type, ldc, c_stride},                                              \
                            batches,                                                               \
                            false});                                                               \
  }                                                                                                \
  BlasStatus hipblas##letter##gemmBatched(SHAPE_PARAMETERS, const void *a, int lda, const void *b, \
                                          int ldb, const void *beta, void *c, int ldc,             \
                                          int batches) {                                           \
    return multiply(                                                                               \
        __func__, handle,                                                                          \
        &(Gemm){                                                                                   \
            SHAPE, type, {a, type, lda, 0}, {b, type, ldb, 0}, {c, type, ldc, 0}, batches, true}); \
  }                                                                                                \
  BlasStatus hipblas##letter##gemm(SHAPE_PARAMETERS, const void *a, int lda, const void *b,        \
                                   int ldb, const void *beta, void *c, int ldc) {                  \
    return multiply(                                                                               \
        __func__, handle,                                                                          \
        &(Gemm){SHAPE, type, {a, type, lda, 0}, {b, type, ldb, 0}, {c, type, ldc, 0}, 1, false});  \
  }

TYPED_GEMMS(H, NUMBER_F16)
TYPED_GEMMS(S, NUMBER_F32)
TYPED_GEMMS(D, NUMBER_F64)

#define MATRIX(name, stride) {name, blas_number_type(name##_type), ld##name, stride}

// ROCm 6 gives the forms with ROCm 7's types the suffix _v2.
#define MIXED_GEMMS(suffix)                                                                        \
  BlasStatus hipblasGemmStridedBatchedEx##suffix(                                                  \
      SHAPE_PARAMETERS, const void *a, int a_type, int lda, long long a_stride, const void *b,     \
      int b_type, int ldb, long long b_stride, const void *beta, void *c, int c_type, int ldc,     \
      long long c_stride, int batches, int compute) {                                              \
    return multiply(__func__, handle,                                                              \
                    &(Gemm){SHAPE, scalar_type(compute), MATRIX(a, a_stride), MATRIX(b, b_stride), \
                            MATRIX(c, c_stride), batches, false});                                 \
  }                                                                                                \
  BlasStatus hipblasGemmBatchedEx##suffix(                                                         \
      SHAPE_PARAMETERS, const void *a, int a_type, int lda, const void *b, int b_type, int ldb,    \
      const void *beta, void *c, int c_type, int ldc, int batches, int compute) {                  \
    return multiply(__func__, handle,                                                              \
                    &(Gemm){SHAPE, scalar_type(compute), MATRIX(a, 0), MATRIX(b, 0), MATRIX(c, 0), \
                            batches, true});                                                       \
  }                                                                                                \
  BlasStatus hipblasGemmEx##suffix(SHAPE_PARAMETERS, const void *a, int a_type, int lda,           \
                                   const void *b, int b_type, int ldb, const void *beta, void *c,  \
                                   int c_type, int ldc, int compute) {                             \
    return multiply(                                                                               \
        __func__, handle,                                                                          \
        &(Gemm){SHAPE, scalar_type(compute), MATRIX(a, 0), MATRIX(b, 0), MATRIX(c, 0), 1, false}); \
  }

MIXED_GEMMS()
MIXED_GEMMS(_v2)
