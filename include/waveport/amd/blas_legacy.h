// cublas.h on AMD: the API with no handles, whose options are letters, whose scalars are values,
// and whose errors wait for cublasGetError. A file has either this or cublas_v2.h, as in CUDA.
#pragma once

#include "blas.h"

// NOLINTBEGIN(misc-definitions-in-headers): weak, so that a program has one of each
__attribute__((weak)) hipblasHandle_t wp_blas_handle;
__attribute__((weak)) hipblasStatus_t wp_blas_error;
// NOLINTEND(misc-definitions-in-headers)

static inline hipblasStatus_t cublasInit(void) {
  return wp_blas_handle ? HIPBLAS_STATUS_SUCCESS : hipblasCreate(&wp_blas_handle);
}

static inline hipblasStatus_t cublasShutdown(void) {
  const hipblasStatus_t status =
      wp_blas_handle ? hipblasDestroy(wp_blas_handle) : HIPBLAS_STATUS_SUCCESS;
  return wp_blas_handle = NULL, status;
}

static inline hipblasStatus_t cublasGetError(void) {
  const hipblasStatus_t status = wp_blas_error;
  return wp_blas_error = HIPBLAS_STATUS_SUCCESS, status;
}

static inline hipblasStatus_t cublasAlloc(int count, int size, void **memory) {
  if (count <= 0 || size <= 0) return HIPBLAS_STATUS_INVALID_VALUE;
  return hipMalloc(memory, (size_t)count * size) ? HIPBLAS_STATUS_ALLOC_FAILED
                                                 : HIPBLAS_STATUS_SUCCESS;
}

static inline hipblasStatus_t cublasFree(void *memory) {
  return hipFree(memory) ? HIPBLAS_STATUS_INTERNAL_ERROR : HIPBLAS_STATUS_SUCCESS;
}

static inline hipblasStatus_t cublasSetKernelStream(hipStream_t stream) {
  cublasInit();
  return hipblasSetStream(wp_blas_handle, stream);
}

// hipBLAS numbers each option from `first`, in the order of `letters`. It refuses the number
// before.
static inline int wp_blas_option(char letter, const char *letters, int first) {
  for (int i = 0; letters[i]; i++)
    if ((letter | ' ') == letters[i]) return first + i;
  return first - 1;
}

#define WAVEPORT_OP(letter) (hipblasOperation_t) wp_blas_option(letter, "ntc", HIPBLAS_OP_N)
#define WAVEPORT_SIDE (hipblasSideMode_t) wp_blas_option(side, "lr", HIPBLAS_SIDE_LEFT)
#define WAVEPORT_HALF (hipblasFillMode_t) wp_blas_option(half, "ul", HIPBLAS_FILL_MODE_UPPER)
#define WAVEPORT_UNIT (hipblasDiagType_t) wp_blas_option(unit, "nu", HIPBLAS_DIAG_NON_UNIT)
#define WAVEPORT_ARGUMENTS(...) (wp_blas_handle, __VA_ARGS__)

#define WAVEPORT_ACTION(name, parameters, arguments)                                               \
  static inline void wp_legacy_##name parameters {                                                 \
    cublasInit();                                                                                  \
    wp_blas_error = hipblas##name WAVEPORT_ARGUMENTS arguments;                                    \
  }
#define WAVEPORT_RESULT(Result, name, parameters, arguments)                                       \
  static inline Result wp_legacy_##name parameters {                                               \
    Result result = 0;                                                                             \
    cublasInit();                                                                                  \
    wp_blas_error = hipblas##name WAVEPORT_ARGUMENTS arguments;                                    \
    return result;                                                                                 \
  }

#define WAVEPORT_ANY_TYPE(letter, T)                                                               \
  WAVEPORT_ACTION(letter##axpy, (int n, T alpha, const T *x, int incx, T *y, int incy),            \
                  (n, &alpha, x, incx, y, incy))                                                   \
  WAVEPORT_ACTION(letter##scal, (int n, T alpha, T *x, int incx), (n, &alpha, x, incx))            \
  WAVEPORT_ACTION(letter##copy, (int n, const T *x, int incx, T *y, int incy),                     \
                  (n, x, incx, y, incy))                                                           \
  WAVEPORT_ACTION(letter##gemv,                                                                    \
                  (char op, int m, int n, T alpha, const T *a, int lda, const T *x, int incx,      \
                   T beta, T *y, int incy),                                                        \
                  (WAVEPORT_OP(op), m, n, &alpha, a, lda, x, incx, &beta, y, incy))                \
  WAVEPORT_ACTION(                                                                                 \
      letter##gemm,                                                                                \
      (char a_op, char b_op, int m, int n, int k, T alpha, const T *a, int lda, const T *b,        \
       int ldb, T beta, T *c, int ldc),                                                            \
      (WAVEPORT_OP(a_op), WAVEPORT_OP(b_op), m, n, k, &alpha, a, lda, b, ldb, &beta, c, ldc))      \
  WAVEPORT_ACTION(letter##trsm,                                                                    \
                  (char side, char half, char op, char unit, int m, int n, T alpha, const T *a,    \
                   int lda, T *b, int ldb),                                                        \
                  (WAVEPORT_SIDE, WAVEPORT_HALF, WAVEPORT_OP(op), WAVEPORT_UNIT, m, n, &alpha,     \
                   (T *)a, lda, b, ldb))

#define WAVEPORT_REAL_TYPE(letter, index, T)                                                       \
  WAVEPORT_ANY_TYPE(letter, T)                                                                     \
  WAVEPORT_ACTION(letter##swap, (int n, T *x, int incx, T *y, int incy), (n, x, incx, y, incy))    \
  WAVEPORT_ACTION(                                                                                 \
      letter##ger,                                                                                 \
      (int m, int n, T alpha, const T *x, int incx, const T *y, int incy, T *a, int lda),          \
      (m, n, &alpha, x, incx, y, incy, a, lda))                                                    \
  WAVEPORT_ACTION(                                                                                 \
      letter##syrk,                                                                                \
      (char half, char op, int n, int k, T alpha, const T *a, int lda, T beta, T *c, int ldc),     \
      (WAVEPORT_HALF, WAVEPORT_OP(op), n, k, &alpha, a, lda, &beta, c, ldc))                       \
  WAVEPORT_RESULT(T, letter##dot, (int n, const T *x, int incx, const T *y, int incy),             \
                  (n, x, incx, y, incy, &result))                                                  \
  WAVEPORT_RESULT(T, letter##nrm2, (int n, const T *x, int incx), (n, x, incx, &result))           \
  WAVEPORT_RESULT(T, letter##asum, (int n, const T *x, int incx), (n, x, incx, &result))           \
  WAVEPORT_RESULT(int, index##amax, (int n, const T *x, int incx), (n, x, incx, &result))          \
  WAVEPORT_RESULT(int, index##amin, (int n, const T *x, int incx), (n, x, incx, &result))

WAVEPORT_REAL_TYPE(S, Is, float)
WAVEPORT_REAL_TYPE(D, Id, double)
WAVEPORT_ANY_TYPE(C, hipComplex)
WAVEPORT_ANY_TYPE(Z, hipDoubleComplex)

#undef WAVEPORT_REAL_TYPE
#undef WAVEPORT_ANY_TYPE
#undef WAVEPORT_RESULT
#undef WAVEPORT_ACTION
#undef WAVEPORT_ARGUMENTS
#undef WAVEPORT_UNIT
#undef WAVEPORT_HALF
#undef WAVEPORT_SIDE
#undef WAVEPORT_OP

// The porter gives these calls hipBLAS's names. A routine that is not here does not compile. In
// ROCm 6 the complex ones are macros already.
#undef hipblasCaxpy
#undef hipblasCscal
#undef hipblasCcopy
#undef hipblasCgemv
#undef hipblasCgemm
#undef hipblasCtrsm
#undef hipblasZaxpy
#undef hipblasZscal
#undef hipblasZcopy
#undef hipblasZgemv
#undef hipblasZgemm
#undef hipblasZtrsm
#define hipblasSaxpy wp_legacy_Saxpy
#define hipblasSscal wp_legacy_Sscal
#define hipblasScopy wp_legacy_Scopy
#define hipblasSgemv wp_legacy_Sgemv
#define hipblasSgemm wp_legacy_Sgemm
#define hipblasStrsm wp_legacy_Strsm
#define hipblasSswap wp_legacy_Sswap
#define hipblasSger wp_legacy_Sger
#define hipblasSsyrk wp_legacy_Ssyrk
#define hipblasSdot wp_legacy_Sdot
#define hipblasSnrm2 wp_legacy_Snrm2
#define hipblasSasum wp_legacy_Sasum
#define hipblasDaxpy wp_legacy_Daxpy
#define hipblasDscal wp_legacy_Dscal
#define hipblasDcopy wp_legacy_Dcopy
#define hipblasDgemv wp_legacy_Dgemv
#define hipblasDgemm wp_legacy_Dgemm
#define hipblasDtrsm wp_legacy_Dtrsm
#define hipblasDswap wp_legacy_Dswap
#define hipblasDger wp_legacy_Dger
#define hipblasDsyrk wp_legacy_Dsyrk
#define hipblasDdot wp_legacy_Ddot
#define hipblasDnrm2 wp_legacy_Dnrm2
#define hipblasDasum wp_legacy_Dasum
#define hipblasIsamax wp_legacy_Isamax
#define hipblasIsamin wp_legacy_Isamin
#define hipblasIdamax wp_legacy_Idamax
#define hipblasIdamin wp_legacy_Idamin
#define hipblasCaxpy wp_legacy_Caxpy
#define hipblasCscal wp_legacy_Cscal
#define hipblasCcopy wp_legacy_Ccopy
#define hipblasCgemv wp_legacy_Cgemv
#define hipblasCgemm wp_legacy_Cgemm
#define hipblasCtrsm wp_legacy_Ctrsm
#define hipblasZaxpy wp_legacy_Zaxpy
#define hipblasZscal wp_legacy_Zscal
#define hipblasZcopy wp_legacy_Zcopy
#define hipblasZgemv wp_legacy_Zgemv
#define hipblasZgemm wp_legacy_Zgemm
#define hipblasZtrsm wp_legacy_Ztrsm
