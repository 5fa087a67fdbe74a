// cublas_v2.h on AMD: hipBLAS, and the forms of its calls that only cuBLAS has.
#pragma once

#include "bfloat16.h"
#include "complex_math.h"
#include "platform.h"

// ROCm 6 takes CUDA's data and complex types only with this. ROCm 7 always does.
#ifndef HIPBLAS_V2
#define HIPBLAS_V2
#endif
#include <hipblas/hipblas.h>

// Those of the CUDA release that platform.h presents.
#define CUBLAS_VER_MAJOR 12
#define CUBLAS_VER_MINOR 0
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VERSION 120000

static inline hipblasStatus_t cublasGetVersion(hipblasHandle_t handle, int *version) {
  if (!handle) return HIPBLAS_STATUS_NOT_INITIALIZED;
  *version = CUBLAS_VERSION;
  return HIPBLAS_STATUS_SUCCESS;
}

static inline size_t cublasGetCudartVersion(void) { return WAVEPORT_CUDART_VERSION; }

// Shared helpers often name this. The calls that take it have no port, and say so themselves.
typedef enum cudaEmulationMantissaControl_t {
  CUDA_EMULATION_MANTISSA_CONTROL_DYNAMIC,
  CUDA_EMULATION_MANTISSA_CONTROL_FIXED
} cudaEmulationMantissaControl;

// rocBLAS refuses cuBLAS's other math modes, and its fast and pedantic compute types. They only let
// cuBLAS be less exact than its operands, or forbid it, so the plain ones serve for all.
static inline hipblasStatus_t wp_hipblasSetMathMode(hipblasHandle_t handle, hipblasMath_t mode) {
  return hipblasSetMathMode(handle, mode == HIPBLAS_XF32_XDL_MATH ? mode : HIPBLAS_DEFAULT_MATH);
}

static inline hipblasComputeType_t wp_plain_compute_type(hipblasComputeType_t type) {
  switch (type) {
  case HIPBLAS_COMPUTE_16F_PEDANTIC: return HIPBLAS_COMPUTE_16F;
  case HIPBLAS_COMPUTE_32F_PEDANTIC:
  case HIPBLAS_COMPUTE_32F_FAST_16F:
  case HIPBLAS_COMPUTE_32F_FAST_16BF:
  case HIPBLAS_COMPUTE_32F_FAST_TF32: return HIPBLAS_COMPUTE_32F;
  case HIPBLAS_COMPUTE_64F_PEDANTIC: return HIPBLAS_COMPUTE_64F;
  case HIPBLAS_COMPUTE_32I_PEDANTIC: return HIPBLAS_COMPUTE_32I;
  default: return type;
  }
}

static inline hipblasStatus_t cublasSgemmEx(hipblasHandle_t handle, hipblasOperation_t a_operation,
                                            hipblasOperation_t b_operation, int m, int n, int k,
                                            const float *alpha, const void *a, hipDataType a_type,
                                            int lda, const void *b, hipDataType b_type, int ldb,
                                            const float *beta, void *c, hipDataType c_type,
                                            int ldc) {
  return hipblasGemmEx(handle, a_operation, b_operation, m, n, k, alpha, a, a_type, lda, b, b_type,
                       ldb, beta, c, c_type, ldc, HIPBLAS_COMPUTE_32F, HIPBLAS_GEMM_DEFAULT);
}

#ifdef __cplusplus
// Before CUDA 11 a data type named the precision of a product, and C++ callers may still give one.
struct wp_compute_type {
  hipblasComputeType_t type;
  wp_compute_type(hipblasComputeType_t given) : type(given) {}
  wp_compute_type(hipDataType data)
      : type(data == HIP_R_16F                        ? HIPBLAS_COMPUTE_16F
             : data == HIP_R_32I                      ? HIPBLAS_COMPUTE_32I
             : data == HIP_R_64F || data == HIP_C_64F ? HIPBLAS_COMPUTE_64F
                                                      : HIPBLAS_COMPUTE_32F) {}
  operator hipblasComputeType_t() const { return type; }
};
#else
typedef hipblasComputeType_t wp_compute_type;
#endif

#define WAVEPORT_GEMM_SHAPE(Size)                                                                  \
  hipblasHandle_t handle, hipblasOperation_t a_operation, hipblasOperation_t b_operation, Size m,  \
      Size n, Size k, const void *alpha

// hipBLAS also leaves `const` off the arrays of pointers, which it only reads.
#define WAVEPORT_GEMMS(suffix, Size)                                                               \
  static inline hipblasStatus_t wp_hipblasGemmEx##suffix(                                          \
      WAVEPORT_GEMM_SHAPE(Size), const void *a, hipDataType a_type, Size lda, const void *b,       \
      hipDataType b_type, Size ldb, const void *beta, void *c, hipDataType c_type, Size ldc,       \
      wp_compute_type compute, hipblasGemmAlgo_t algorithm) {                                      \
    return hipblasGemmEx##suffix(handle, a_operation, b_operation, m, n, k, alpha, a, a_type, lda, \
                                 b, b_type, ldb, beta, c, c_type, ldc,                             \
                                 wp_plain_compute_type(compute), algorithm);                       \
  }                                                                                                \
  static inline hipblasStatus_t wp_hipblasGemmStridedBatchedEx##suffix(                            \
      WAVEPORT_GEMM_SHAPE(Size), const void *a, hipDataType a_type, Size lda,                      \
      hipblasStride a_stride, const void *b, hipDataType b_type, Size ldb, hipblasStride b_stride, \
      const void *beta, void *c, hipDataType c_type, Size ldc, hipblasStride c_stride,             \
      Size batches, wp_compute_type compute, hipblasGemmAlgo_t algorithm) {                        \
    return hipblasGemmStridedBatchedEx##suffix(handle, a_operation, b_operation, m, n, k, alpha,   \
                                               a, a_type, lda, a_stride, b, b_type, ldb, b_stride, \
                                               beta, c, c_type, ldc, c_stride, batches,            \
                                               wp_plain_compute_type(compute), algorithm);         \
  }                                                                                                \
  static inline hipblasStatus_t wp_hipblasGemmBatchedEx##suffix(                                   \
      WAVEPORT_GEMM_SHAPE(Size), const void *const *a, hipDataType a_type, Size lda,               \
      const void *const *b, hipDataType b_type, Size ldb, const void *beta, void *const *c,        \
      hipDataType c_type, Size ldc, Size batches, wp_compute_type compute,                         \
      hipblasGemmAlgo_t algorithm) {                                                               \
    return hipblasGemmBatchedEx##suffix(handle, a_operation, b_operation, m, n, k, alpha,          \
                                        (const void **)a, a_type, lda, (const void **)b, b_type,   \
                                        ldb, beta, (void **)c, c_type, ldc, batches,               \
                                        wp_plain_compute_type(compute), algorithm);                \
  }
WAVEPORT_GEMMS(, int)
WAVEPORT_GEMMS(_64, int64_t)
#undef WAVEPORT_GEMMS
#undef WAVEPORT_GEMM_SHAPE

// Ported code keeps hipBLAS's names for them. In ROCm 6 those are macros already.
#undef hipblasGemmEx
#undef hipblasGemmEx_64
#undef hipblasGemmBatchedEx
#undef hipblasGemmBatchedEx_64
#undef hipblasGemmStridedBatchedEx
#undef hipblasGemmStridedBatchedEx_64
#define hipblasGemmEx wp_hipblasGemmEx
#define hipblasGemmEx_64 wp_hipblasGemmEx_64
#define hipblasGemmBatchedEx wp_hipblasGemmBatchedEx
#define hipblasGemmBatchedEx_64 wp_hipblasGemmBatchedEx_64
#define hipblasGemmStridedBatchedEx wp_hipblasGemmStridedBatchedEx
#define hipblasGemmStridedBatchedEx_64 wp_hipblasGemmStridedBatchedEx_64

// A group is a batch of one shape. Only the arrays of matrices are on the device.
#define WAVEPORT_GROUPS(Scalar)                                                                    \
  hipblasHandle_t handle, const hipblasOperation_t *a_operations,                                  \
      const hipblasOperation_t *b_operations, const int *m, const int *n, const int *k,            \
      const Scalar *alphas
#define WAVEPORT_GROUPED(letter, T)                                                                \
  static inline hipblasStatus_t cublas##letter##gemmGroupedBatched(                                \
      WAVEPORT_GROUPS(T), const T *const *a, const int *lda, const T *const *b, const int *ldb,    \
      const T *betas, T *const *c, const int *ldc, int groups, const int *sizes) {                 \
    hipblasStatus_t status = HIPBLAS_STATUS_SUCCESS;                                               \
    for (int i = 0, done = 0; i < groups && !status; done += sizes[i++])                           \
      status = hipblas##letter##gemmBatched(handle, a_operations[i], b_operations[i], m[i], n[i],  \
                                            k[i], alphas + i, a + done, lda[i], b + done, ldb[i],  \
                                            betas + i, c + done, ldc[i], sizes[i]);                \
    return status;                                                                                 \
  }
WAVEPORT_GROUPED(S, float)
WAVEPORT_GROUPED(D, double)

static inline hipblasStatus_t
cublasGemmGroupedBatchedEx(WAVEPORT_GROUPS(void), const void *const *a, hipDataType a_type,
                           const int *lda, const void *const *b, hipDataType b_type, const int *ldb,
                           const void *betas, void *const *c, hipDataType c_type, const int *ldc,
                           int groups, const int *sizes, hipblasComputeType_t compute) {
  const size_t scalar =
      wp_plain_compute_type(compute) == HIPBLAS_COMPUTE_64F ? sizeof(double) : sizeof(float);
  hipblasStatus_t status = HIPBLAS_STATUS_SUCCESS;
  for (int i = 0, done = 0; i < groups && !status; done += sizes[i++])
    status =
        hipblasGemmBatchedEx(handle, a_operations[i], b_operations[i], m[i], n[i], k[i],
                             (const char *)alphas + i * scalar, a + done, a_type, lda[i], b + done,
                             b_type, ldb[i], (const char *)betas + i * scalar, c + done, c_type,
                             ldc[i], sizes[i], compute, HIPBLAS_GEMM_DEFAULT);
  return status;
}
#undef WAVEPORT_GROUPED
#undef WAVEPORT_GROUPS

#include "blas_factors.h"
