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

static inline hipblasStatus_t cublasGetVersion(hipblasHandle_t handle, int *version) {
  if (!handle) return HIPBLAS_STATUS_NOT_INITIALIZED;
  *version = WAVEPORT_CUDART_VERSION * 10;
  return HIPBLAS_STATUS_SUCCESS;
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

namespace waveport {

// Before CUDA 11 a data type named the precision of a product, and C++ callers may still give one.
struct ComputeType {
  hipblasComputeType_t type;
  ComputeType(hipblasComputeType_t given) : type(given) {}
  ComputeType(hipDataType data)
      : type(data == HIP_R_16F                        ? HIPBLAS_COMPUTE_16F
             : data == HIP_R_32I                      ? HIPBLAS_COMPUTE_32I
             : data == HIP_R_64F || data == HIP_C_64F ? HIPBLAS_COMPUTE_64F
                                                      : HIPBLAS_COMPUTE_32F) {}
};

} // namespace waveport

#define WAVEPORT_GEMM_SHAPE                                                                        \
  hipblasHandle_t handle, hipblasOperation_t a_operation, hipblasOperation_t b_operation, int m,   \
      int n, int k, const void *alpha

inline hipblasStatus_t hipblasGemmEx(WAVEPORT_GEMM_SHAPE, const void *a, hipDataType a_type,
                                     int lda, const void *b, hipDataType b_type, int ldb,
                                     const void *beta, void *c, hipDataType c_type, int ldc,
                                     waveport::ComputeType compute, hipblasGemmAlgo_t algorithm) {
  return hipblasGemmEx(handle, a_operation, b_operation, m, n, k, alpha, a, a_type, lda, b, b_type,
                       ldb, beta, c, c_type, ldc, compute.type, algorithm);
}

inline hipblasStatus_t
hipblasGemmStridedBatchedEx(WAVEPORT_GEMM_SHAPE, const void *a, hipDataType a_type, int lda,
                            hipblasStride a_stride, const void *b, hipDataType b_type, int ldb,
                            hipblasStride b_stride, const void *beta, void *c, hipDataType c_type,
                            int ldc, hipblasStride c_stride, int batches,
                            waveport::ComputeType compute, hipblasGemmAlgo_t algorithm) {
  return hipblasGemmStridedBatchedEx(handle, a_operation, b_operation, m, n, k, alpha, a, a_type,
                                     lda, a_stride, b, b_type, ldb, b_stride, beta, c, c_type, ldc,
                                     c_stride, batches, compute.type, algorithm);
}

// hipBLAS leaves `const` off some arrays of pointers, which it only reads. These are templates so
// that its own forms win where they fit.
template <int = 0>
hipblasStatus_t hipblasGemmBatchedEx(WAVEPORT_GEMM_SHAPE, const void *const *a, hipDataType a_type,
                                     int lda, const void *const *b, hipDataType b_type, int ldb,
                                     const void *beta, void *const *c, hipDataType c_type, int ldc,
                                     int batches, waveport::ComputeType compute,
                                     hipblasGemmAlgo_t algorithm) {
  return hipblasGemmBatchedEx(handle, a_operation, b_operation, m, n, k, alpha, (const void **)a,
                              a_type, lda, (const void **)b, b_type, ldb, beta, (void **)c, c_type,
                              ldc, batches, compute.type, algorithm);
}
#undef WAVEPORT_GEMM_SHAPE

#define WAVEPORT_FACTORED(letter, T)                                                               \
  template <int = 0>                                                                               \
  hipblasStatus_t hipblas##letter##getriBatched(hipblasHandle_t handle, int n, const T *const *a,  \
                                                int lda, const int *pivots, T *const *c, int ldc,  \
                                                int *info, int batches) {                          \
    return hipblas##letter##getriBatched(handle, n, (T *const *)a, lda, (int *)pivots, c, ldc,     \
                                         info, batches);                                           \
  }                                                                                                \
  template <int = 0>                                                                               \
  hipblasStatus_t hipblas##letter##getrsBatched(                                                   \
      hipblasHandle_t handle, hipblasOperation_t operation, int n, int columns, const T *const *a, \
      int lda, const int *pivots, T *const *b, int ldb, int *info, int batches) {                  \
    return hipblas##letter##getrsBatched(handle, operation, n, columns, (T *const *)a, lda,        \
                                         pivots, b, ldb, info, batches);                           \
  }
WAVEPORT_FACTORED(S, float)
WAVEPORT_FACTORED(D, double)
WAVEPORT_FACTORED(C, hipComplex)
WAVEPORT_FACTORED(Z, hipDoubleComplex)
#undef WAVEPORT_FACTORED

#endif
