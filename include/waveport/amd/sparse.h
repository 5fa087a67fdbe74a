// cusparse.h on AMD: hipSPARSE, and the forms of its calls that only cuSPARSE has. It serves C too.
#pragma once

#include "bfloat16.h"
#include "complex_math.h"
#include "sparse_notes.h"

// Those of the CUDA release that platform.h presents.
#define CUSPARSE_VER_MAJOR 12
#define CUSPARSE_VER_MINOR 0
#define CUSPARSE_VER_PATCH 0
#define CUSPARSE_VERSION 12000

#define WAVEPORT_OPERATIONS                                                                        \
  hipsparseHandle_t handle, hipsparseOperation_t a_operation, hipsparseOperation_t b_operation
#define WAVEPORT_OPERATE handle, a_operation, b_operation

// hipSPARSE wants the buffer of a solve's analysis again for the solve.
#define WAVEPORT_SOLVE                                                                             \
  WAVEPORT_OPERATIONS, const void *alpha, hipsparseConstSpMatDescr_t a,                            \
      hipsparseConstDnMatDescr_t b, hipsparseDnMatDescr_t c, hipDataType type,                     \
      hipsparseSpSMAlg_t algorithm, hipsparseSpSMDescr_t plan

static inline hipsparseStatus_t wp_hipsparseSpSM_analysis(WAVEPORT_SOLVE, void *buffer) {
  wp_sparse_note_on(plan)->buffer = buffer;
  return hipsparseSpSM_analysis(WAVEPORT_OPERATE, alpha, wp_new_twin(plan, a), b, c, type,
                                algorithm, plan, buffer);
}

static inline hipsparseStatus_t wp_hipsparseSpSM_solve(WAVEPORT_SOLVE) {
  return hipsparseSpSM_solve(WAVEPORT_OPERATE, alpha, wp_twin_or(plan, a), b, c, type, algorithm,
                             plan, wp_sparse_note_on(plan)->buffer);
}

#ifdef __cplusplus
inline hipsparseStatus_t hipsparseSpSM_solve(WAVEPORT_SOLVE) {
  return wp_hipsparseSpSM_solve(WAVEPORT_OPERATE, alpha, a, b, c, type, algorithm, plan);
}
#else
#define hipsparseSpSM_solve wp_hipsparseSpSM_solve
#endif

// These use a twin of the matrix's descriptor.
#define WAVEPORT_APPLY                                                                             \
  hipsparseHandle_t handle, hipsparseOperation_t operation, const void *alpha,                     \
      hipsparseConstSpMatDescr_t a, hipsparseConstDnVecDescr_t x

#define WAVEPORT_PRODUCT(step, Last)                                                               \
  static inline hipsparseStatus_t wp_##step(WAVEPORT_APPLY, const void *beta,                      \
                                            hipsparseDnVecDescr_t y, hipDataType type,             \
                                            hipsparseSpMVAlg_t algorithm, Last *last) {            \
    return step(handle, operation, alpha, wp_matrix_for(operation, a), x, beta, y, type,           \
                algorithm, last);                                                                  \
  }
WAVEPORT_PRODUCT(hipsparseSpMV_bufferSize, size_t)
WAVEPORT_PRODUCT(hipsparseSpMV_preprocess, void)
WAVEPORT_PRODUCT(hipsparseSpMV, void)

static inline hipsparseStatus_t wp_hipsparseSpSV_analysis(WAVEPORT_APPLY, hipsparseDnVecDescr_t y,
                                                          hipDataType type,
                                                          hipsparseSpSVAlg_t algorithm,
                                                          hipsparseSpSVDescr_t plan, void *buffer) {
  return hipsparseSpSV_analysis(handle, operation, alpha, wp_new_twin(plan, a), x, y, type,
                                algorithm, plan, buffer);
}

static inline hipsparseStatus_t wp_hipsparseSpSV_solve(WAVEPORT_APPLY, hipsparseDnVecDescr_t y,
                                                       hipDataType type,
                                                       hipsparseSpSVAlg_t algorithm,
                                                       hipsparseSpSVDescr_t plan) {
  return hipsparseSpSV_solve(handle, operation, alpha, wp_twin_or(plan, a), x, y, type, algorithm,
                             plan);
}

#define WAVEPORT_DESTROY(destroy, Descriptor)                                                      \
  static inline hipsparseStatus_t wp_##destroy(Descriptor descriptor) {                            \
    return wp_forget(descriptor), destroy(descriptor);                                             \
  }
WAVEPORT_DESTROY(hipsparseDestroySpMat, hipsparseConstSpMatDescr_t)
WAVEPORT_DESTROY(hipsparseSpSV_destroyDescr, hipsparseSpSVDescr_t)
WAVEPORT_DESTROY(hipsparseSpSM_destroyDescr, hipsparseSpSMDescr_t)

// The steps of a product point the result's descriptor into their buffers. A program that gave it
// its arrays at the start need not give them again in CUDA, so they are put back.
#define WAVEPORT_KEEPING(step, parameters, arguments)                                              \
  static inline hipsparseStatus_t wp_##step parameters {                                           \
    const wp_sparse_arrays before = wp_arrays_of(c);                                               \
    const hipsparseStatus_t status = step arguments;                                               \
    if (status || before.status || !before.offsets || !before.indices || !before.values)           \
      return status;                                                                               \
    return hipsparseCsrSetPointers(c, before.offsets, before.indices, before.values);              \
  }
#define WAVEPORT_FACTORS hipsparseConstSpMatDescr_t a, hipsparseConstSpMatDescr_t b
#define WAVEPORT_PLAN                                                                              \
  hipsparseSpGEMMAlg_t algorithm, hipsparseSpGEMMDescr_t plan, size_t *size, void *buffer
#define WAVEPORT_SCALED(step)                                                                      \
  WAVEPORT_KEEPING(step,                                                                           \
                   (WAVEPORT_OPERATIONS, const void *alpha, WAVEPORT_FACTORS, const void *beta,    \
                    hipsparseSpMatDescr_t c, hipDataType type, WAVEPORT_PLAN),                     \
                   (WAVEPORT_OPERATE, alpha, a, b, beta, c, type, algorithm, plan, size, buffer))
WAVEPORT_SCALED(hipsparseSpGEMM_workEstimation)
WAVEPORT_SCALED(hipsparseSpGEMM_compute)
WAVEPORT_KEEPING(hipsparseSpGEMMreuse_workEstimation,
                 (WAVEPORT_OPERATIONS, WAVEPORT_FACTORS, hipsparseSpMatDescr_t c, WAVEPORT_PLAN),
                 (WAVEPORT_OPERATE, a, b, c, algorithm, plan, size, buffer))
WAVEPORT_KEEPING(hipsparseSpGEMMreuse_nnz,
                 (WAVEPORT_OPERATIONS, WAVEPORT_FACTORS, hipsparseSpMatDescr_t c, WAVEPORT_PLAN,
                  size_t *second_size, void *second, size_t *third_size, void *third),
                 (WAVEPORT_OPERATE, a, b, c, algorithm, plan, size, buffer, second_size, second,
                  third_size, third))

// hipSPARSE has no batched SDDMM, so each batch gets descriptors and a call of its own.

static inline hipsparseStatus_t wp_hipsparseCsrSetStridedBatch(hipsparseSpMatDescr_t matrix,
                                                               int batches, int64_t offsets,
                                                               int64_t entries) {
  wp_sparse_note *note = wp_sparse_note_on(matrix);
  note->offsets_stride = offsets, note->entries_stride = entries;
  return hipsparseCsrSetStridedBatch(matrix, batches, offsets, entries);
}

static inline void *wp_values_after(const void *values, int64_t count, hipDataType type) {
  const int size = type == HIP_C_64F                         ? 16
                   : type == HIP_R_64F || type == HIP_C_32F  ? 8
                   : type == HIP_R_16F || type == HIP_R_16BF ? 2
                                                             : 4;
  return (char *)values + count * size;
}

static inline void *wp_indices_after(void *indices, int64_t count, hipsparseIndexType_t type) {
  return (char *)indices + count * (type == HIPSPARSE_INDEX_64I ? 8 : 4);
}

static inline hipsparseStatus_t wp_dense_batch(hipsparseConstDnMatDescr_t all, int batch,
                                               hipsparseConstDnMatDescr_t *one) {
  int64_t rows, columns, leading, stride;
  int batches;
  const void *values;
  hipDataType type;
  hipsparseOrder_t order;
  hipsparseStatus_t status =
      hipsparseConstDnMatGet(all, &rows, &columns, &leading, &values, &type, &order);
  if (!status) status = hipsparseDnMatGetStridedBatch(all, &batches, &stride);
  if (status) return status;
  values = wp_values_after(values, batches > 1 ? batch * stride : 0, type);
  return hipsparseCreateConstDnMat(one, rows, columns, leading, values, type, order);
}

static inline hipsparseStatus_t wp_csr_batch(hipsparseSpMatDescr_t all, int batch,
                                             hipsparseSpMatDescr_t *one) {
  wp_sparse_arrays m = wp_arrays_of(all);
  const wp_sparse_note *note = wp_sparse_note_on(all);
  if (m.format != HIPSPARSE_FORMAT_CSR) return HIPSPARSE_STATUS_NOT_SUPPORTED;
  m.offsets = wp_indices_after(m.offsets, batch * note->offsets_stride, m.offset_type);
  m.indices = wp_indices_after(m.indices, batch * note->entries_stride, m.index_type);
  m.values = wp_values_after(m.values, batch * note->entries_stride, m.type);
  return wp_describe(m, one);
}

#define WAVEPORT_SAMPLED(step, Last)                                                               \
  static inline hipsparseStatus_t wp_##step(                                                       \
      WAVEPORT_OPERATIONS, const void *alpha, hipsparseConstDnMatDescr_t a,                        \
      hipsparseConstDnMatDescr_t b, const void *beta, hipsparseSpMatDescr_t c, hipDataType type,   \
      hipsparseSDDMMAlg_t algorithm, Last *last) {                                                 \
    int batches = 1;                                                                               \
    hipsparseStatus_t status = hipsparseSpMatGetStridedBatch(c, &batches);                         \
    if (status || batches <= 1)                                                                    \
      return step(WAVEPORT_OPERATE, alpha, a, b, beta, c, type, algorithm, last);                  \
    for (int batch = 0; batch < batches && !status; batch++) {                                     \
      hipsparseConstDnMatDescr_t one_a = NULL, one_b = NULL;                                       \
      hipsparseSpMatDescr_t one_c = NULL;                                                          \
      status = wp_dense_batch(a, batch, &one_a);                                                   \
      if (!status) status = wp_dense_batch(b, batch, &one_b);                                      \
      if (!status) status = wp_csr_batch(c, batch, &one_c);                                        \
      if (!status)                                                                                 \
        status = step(WAVEPORT_OPERATE, alpha, one_a, one_b, beta, one_c, type, algorithm, last);  \
      if (one_a) hipsparseDestroyDnMat(one_a);                                                     \
      if (one_b) hipsparseDestroyDnMat(one_b);                                                     \
      if (one_c) hipsparseDestroySpMat(one_c);                                                     \
    }                                                                                              \
    return status;                                                                                 \
  }
WAVEPORT_SAMPLED(hipsparseSDDMM_bufferSize, size_t)
WAVEPORT_SAMPLED(hipsparseSDDMM_preprocess, void)
WAVEPORT_SAMPLED(hipsparseSDDMM, void)

#undef WAVEPORT_SAMPLED
#undef WAVEPORT_SCALED
#undef WAVEPORT_PLAN
#undef WAVEPORT_FACTORS
#undef WAVEPORT_KEEPING
#undef WAVEPORT_DESTROY
#undef WAVEPORT_PRODUCT
#undef WAVEPORT_APPLY
#undef WAVEPORT_SOLVE
#undef WAVEPORT_OPERATE
#undef WAVEPORT_OPERATIONS
