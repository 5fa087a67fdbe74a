// cublasLt.h on AMD. hipBLASLt includes HIP's FP8 header, which needs HIP's vector classes.
#pragma once

#include "blas.h"
#include "side_table.h"
#include <string.h>

#ifdef __HIP__
#include "hip_vectors_begin.h"

#define __half22float2(pair) make_float2(__low2float(pair), __high2float(pair))
#include <hip/hip_fp8.h>
#undef __half22float2

#include "hip_vectors_end.h"
#endif

#include <hipblaslt/hipblaslt.h>

// Attributes that hipBLASLt lacks get numbers that it does not use. All but the scale type only
// steer cuBLASLt's choice of a kernel, so they are accepted and ignored.
#define CUBLASLT_MATMUL_DESC_SCALE_TYPE ((hipblasLtMatmulDescAttributes_t)126)
#define CUBLASLT_MATMUL_DESC_FAST_ACCUM ((hipblasLtMatmulDescAttributes_t)127)
#define CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET ((hipblasLtMatmulDescAttributes_t)125)
#define WAVEPORT_IGNORED_PREFERENCE ((hipblasLtMatmulPreferenceAttributes_t)3)
#define CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES WAVEPORT_IGNORED_PREFERENCE
#define CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES WAVEPORT_IGNORED_PREFERENCE
#define CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES WAVEPORT_IGNORED_PREFERENCE
#define CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES WAVEPORT_IGNORED_PREFERENCE
#define CUBLASLT_MATMUL_PREF_MAX_WAVES_COUNT WAVEPORT_IGNORED_PREFERENCE

inline size_t wp_hipblasLtGetVersion() { return CUBLAS_VERSION; }
inline size_t cublasLtGetCudartVersion() { return cublasGetCudartVersion(); }

namespace waveport {
using ScaleTypes = SideTable<hipblasLtMatmulDesc_t, hipDataType>;
}

inline hipblasStatus_t wp_hipblasLtMatmulDescCreate(hipblasLtMatmulDesc_t *product,
                                                    hipblasComputeType_t compute,
                                                    hipDataType scale) {
  const hipblasStatus_t status = hipblasLtMatmulDescCreate(product, compute, scale);
  if (status == HIPBLAS_STATUS_SUCCESS) waveport::ScaleTypes::set(*product, scale);
  return status;
}

// hipBLASLt fixes the scale type when the descriptor is made, so it can be set only to that.
inline hipblasStatus_t wp_hipblasLtMatmulDescSetAttribute(hipblasLtMatmulDesc_t product,
                                                          hipblasLtMatmulDescAttributes_t attribute,
                                                          const void *value, size_t size) {
  if (attribute == CUBLASLT_MATMUL_DESC_FAST_ACCUM ||
      attribute == CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET)
    return HIPBLAS_STATUS_SUCCESS;
  if (attribute != CUBLASLT_MATMUL_DESC_SCALE_TYPE)
    return hipblasLtMatmulDescSetAttribute(product, attribute, value, size);
  const hipDataType scale = waveport::ScaleTypes::get(product);
  if (!value || size != sizeof scale) return HIPBLAS_STATUS_INVALID_VALUE;
  return memcmp(value, &scale, size) == 0 ? HIPBLAS_STATUS_SUCCESS : HIPBLAS_STATUS_NOT_SUPPORTED;
}

inline hipblasStatus_t
wp_hipblasLtMatmulPreferenceSetAttribute(hipblasLtMatmulPreference_t preference,
                                         hipblasLtMatmulPreferenceAttributes_t attribute,
                                         const void *value, size_t size) {
  if (attribute == WAVEPORT_IGNORED_PREFERENCE) return HIPBLAS_STATUS_SUCCESS;
  return hipblasLtMatmulPreferenceSetAttribute(preference, attribute, value, size);
}
