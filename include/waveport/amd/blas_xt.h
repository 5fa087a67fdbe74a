// cublasXt.h on AMD. Its matrices may be anywhere. A product copies them whole to the first of the
// selected GPUs, where cuBLASXt shares tiles among them all.
#pragma once

#include "blas.h"

typedef struct wp_blas_xt {
  int device;
  hipblasHandle_t blas; // made by the first product
} *cublasXtHandle_t;

static inline hipblasStatus_t cublasXtCreate(cublasXtHandle_t *handle) {
  *handle = (cublasXtHandle_t)calloc(1, sizeof **handle);
  return *handle ? HIPBLAS_STATUS_SUCCESS : HIPBLAS_STATUS_ALLOC_FAILED;
}

static inline hipblasStatus_t cublasXtDestroy(cublasXtHandle_t handle) {
  if (!handle) return HIPBLAS_STATUS_NOT_INITIALIZED;
  if (handle->blas) hipblasDestroy(handle->blas);
  return free(handle), HIPBLAS_STATUS_SUCCESS;
}

static inline hipblasStatus_t cublasXtDeviceSelect(cublasXtHandle_t handle, int count,
                                                   const int *devices) {
  if (!handle || handle->blas || count < 1 || !devices) return HIPBLAS_STATUS_INVALID_VALUE;
  return handle->device = devices[0], HIPBLAS_STATUS_SUCCESS;
}

static inline hipblasStatus_t cublasXtSetBlockDim(cublasXtHandle_t handle, int size) {
  return handle && size > 0 ? HIPBLAS_STATUS_SUCCESS : HIPBLAS_STATUS_INVALID_VALUE;
}

// A copy in scratch memory, with the same gaps between its columns. NULL if it cannot be made.
static inline void *wp_xt_copy(const void *from, hipblasOperation_t operation, size_t rows,
                               size_t columns, size_t leading, size_t element) {
  const size_t height = operation == HIPBLAS_OP_N ? rows : columns,
               width = operation == HIPBLAS_OP_N ? columns : rows;
  const size_t size = height && width ? ((width - 1) * leading + height) * element : 0;
  void *copy = wp_scratch(size, NULL);
  if (copy && hipMemcpy(copy, from, size, hipMemcpyDefault))
    wp_scratch_end(copy, NULL), copy = NULL;
  return copy;
}

#define WAVEPORT_XT_GEMM(letter, T)                                                                \
  static inline hipblasStatus_t cublasXt##letter##gemm(                                            \
      cublasXtHandle_t handle, hipblasOperation_t a_operation, hipblasOperation_t b_operation,     \
      size_t m, size_t n, size_t k, const T *alpha, const T *a, size_t lda, const T *b,            \
      size_t ldb, const T *beta, T *c, size_t ldc) {                                               \
    int before;                                                                                    \
    if (!handle || hipGetDevice(&before) || hipSetDevice(handle->device))                          \
      return HIPBLAS_STATUS_NOT_INITIALIZED;                                                       \
    T *x = (T *)wp_xt_copy(a, a_operation, m, k, lda, sizeof(T));                                  \
    T *y = (T *)wp_xt_copy(b, b_operation, k, n, ldb, sizeof(T));                                  \
    T *z = (T *)wp_xt_copy(c, HIPBLAS_OP_N, m, n, ldc, sizeof(T));                                 \
    hipblasStatus_t status = x && y && z ? HIPBLAS_STATUS_SUCCESS : HIPBLAS_STATUS_ALLOC_FAILED;   \
    if (!status && !handle->blas) status = hipblasCreate(&handle->blas);                           \
    if (!status)                                                                                   \
      status = hipblas##letter##gemm_64(handle->blas, a_operation, b_operation, m, n, k, alpha, x, \
                                        lda, y, ldb, beta, z, ldc);                                \
    if (!status && (hipMemcpy2D(c, ldc * sizeof(T), z, ldc * sizeof(T), m * sizeof(T), n,          \
                                hipMemcpyDefault) ||                                               \
                    hipStreamSynchronize(NULL)))                                                   \
      status = HIPBLAS_STATUS_EXECUTION_FAILED;                                                    \
    wp_scratch_end(x, NULL), wp_scratch_end(y, NULL), wp_scratch_end(z, NULL);                     \
    return hipSetDevice(before) ? HIPBLAS_STATUS_INTERNAL_ERROR : status;                          \
  }
WAVEPORT_XT_GEMM(S, float)
WAVEPORT_XT_GEMM(D, double)
WAVEPORT_XT_GEMM(C, hipComplex)
WAVEPORT_XT_GEMM(Z, hipDoubleComplex)
#undef WAVEPORT_XT_GEMM
