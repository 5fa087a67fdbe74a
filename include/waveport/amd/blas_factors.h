// cuBLAS's batched factorisations, which let a program leave out arrays that hipBLAS insists on.
// blas.h includes this.
#pragma once

#include "platform.h"

#include <hipblas/hipblas.h>
#include <stdlib.h>

// Device memory for one call, which wp_scratch_end frees in the stream's order. NULL if there is
// none.
static inline void *wp_scratch(size_t size, hipStream_t stream) {
  void *memory;
  return hipMallocAsync(&memory, size ? size : 1, stream) ? NULL : memory;
}

static inline void wp_scratch_end(void *memory, hipStream_t stream) {
  if (memory) (void)hipFreeAsync(memory, stream);
}

// Scratch memory that holds a copy of `host`, which this frees.
static inline void *wp_scratch_from(void *host, size_t size, hipStream_t stream) {
  void *memory = host ? wp_scratch(size, stream) : NULL;
  if (memory && hipMemcpyWithStream(memory, host, size, hipMemcpyHostToDevice, stream))
    wp_scratch_end(memory, stream), memory = NULL;
  return free(host), memory;
}

// The pivots that exchange no rows, in integers of `width` bytes.
static inline void *wp_plain_pivots(int64_t n, int64_t batches, size_t width, hipStream_t stream) {
  const int64_t count = n > 0 && batches > 0 ? n * batches : 0;
  void *host = malloc(count * width + 1);
  for (int64_t i = 0; host && i < count; i++)
    if (width == sizeof(int))
      ((int *)host)[i] = (int)(i % n + 1);
    else
      ((int64_t *)host)[i] = i % n + 1;
  return wp_scratch_from(host, count * width, stream);
}

static inline hipStream_t wp_blas_stream(hipblasHandle_t handle) {
  hipStream_t stream = NULL;
  hipblasGetStream(handle, &stream);
  return stream;
}

// A body in which `array`, if it is null, is the scratch memory that `make` gives.
#define WAVEPORT_PROVIDING(array, make, call)                                                      \
  hipStream_t stream = wp_blas_stream(handle);                                                     \
  int *scratch = array ? NULL : (int *)make;                                                       \
  if (!array && !(array = scratch)) return HIPBLAS_STATUS_ALLOC_FAILED;                            \
  const hipblasStatus_t status = call;                                                             \
  return wp_scratch_end(scratch, stream), status

#define WAVEPORT_FACTORS(letter, T)                                                                \
  static inline hipblasStatus_t wp_hipblas##letter##getrfBatched(                                  \
      hipblasHandle_t handle, int n, T *const *a, int lda, int *pivots, int *infos, int batches) { \
    WAVEPORT_PROVIDING(infos, wp_scratch(batches * sizeof(int), stream),                           \
                       hipblas##letter##getrfBatched(handle, n, a, lda, pivots, infos, batches));  \
  }                                                                                                \
  static inline hipblasStatus_t wp_hipblas##letter##getrsBatched(                                  \
      hipblasHandle_t handle, hipblasOperation_t operation, int n, int columns, const T *const *a, \
      int lda, const int *pivots, T *const *b, int ldb, int *info, int batches) {                  \
    WAVEPORT_PROVIDING(pivots, wp_plain_pivots(n, batches, sizeof(int), stream),                   \
                       hipblas##letter##getrsBatched(handle, operation, n, columns, (T *const *)a, \
                                                     lda, pivots, b, ldb, info, batches));         \
  }                                                                                                \
  static inline hipblasStatus_t wp_hipblas##letter##gelsBatched(                                   \
      hipblasHandle_t handle, hipblasOperation_t operation, int m, int n, int columns,             \
      T *const *a, int lda, T *const *b, int ldb, int *info, int *infos, int batches) {            \
    WAVEPORT_PROVIDING(infos, wp_scratch(batches * sizeof(int), stream),                           \
                       hipblas##letter##gelsBatched(handle, operation, m, n, columns, a, lda, b,   \
                                                    ldb, info, infos, batches));                   \
  }                                                                                                \
  /* It factors copies, and inverts those. */                                                      \
  static inline hipblasStatus_t cublas##letter##matinvBatched(                                     \
      hipblasHandle_t handle, int n, const T *const *a, int lda, T *const *inverses, int ldi,      \
      int *infos, int batches) {                                                                   \
    if (n < 0 || lda < n || batches < 0) return HIPBLAS_STATUS_INVALID_VALUE;                      \
    if (!n || !batches) return HIPBLAS_STATUS_SUCCESS;                                             \
    hipStream_t stream = wp_blas_stream(handle);                                                   \
    const size_t span = (size_t)(n - 1) * lda + n;                                                 \
    T *copies = (T *)wp_scratch(span * batches * sizeof(T), stream);                               \
    T **list = copies ? (T **)malloc(batches * sizeof(T *)) : NULL;                                \
    for (int i = 0; list && i < batches; i++) list[i] = copies + i * span;                         \
    list = (T **)wp_scratch_from(list, batches * sizeof(T *), stream);                             \
    int *pivots = (int *)wp_scratch((size_t)n * batches * sizeof(int), stream);                    \
    hipblasStatus_t status =                                                                       \
        list && pivots ? hipblas##letter##copyBatched(handle, (int)span, a, 1, list, 1, batches)   \
                       : HIPBLAS_STATUS_ALLOC_FAILED;                                              \
    if (!status)                                                                                   \
      status = hipblas##letter##getrfBatched(handle, n, list, lda, pivots, infos, batches);        \
    if (!status)                                                                                   \
      status = hipblas##letter##getriBatched(handle, n, list, lda, pivots, inverses, ldi, infos,   \
                                             batches);                                             \
    wp_scratch_end(pivots, stream), wp_scratch_end(list, stream), wp_scratch_end(copies, stream);  \
    return status;                                                                                 \
  }
WAVEPORT_FACTORS(S, float)
WAVEPORT_FACTORS(D, double)
WAVEPORT_FACTORS(C, hipComplex)
WAVEPORT_FACTORS(Z, hipDoubleComplex)
#undef WAVEPORT_FACTORS
#undef WAVEPORT_PROVIDING

#ifdef __cplusplus

// hipBLAS leaves `const` off what these only read. They are templates so that its own forms win
// where they fit.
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
