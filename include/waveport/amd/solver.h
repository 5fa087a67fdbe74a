// cuSOLVER's headers on AMD: hipSOLVER, and the forms of its calls that only cuSOLVER has.
#pragma once

#include "blas.h"
#include "sparse.h"

#include <hipsolver/hipsolver.h>
#include <limits.h>

// Those of the CUDA release that platform.h presents.
#define CUSOLVER_VER_MAJOR 11
#define CUSOLVER_VER_MINOR 4
#define CUSOLVER_VER_PATCH 0
#define CUSOLVER_VERSION 11400

static inline hipsolverStatus_t cusolverGetVersion(int *version) {
  return *version = CUSOLVER_VERSION, HIPSOLVER_STATUS_SUCCESS;
}

// Shared helpers often name these. The calls that take them have no port, and say so themselves.
typedef enum {
  CUSOLVER_R_8I = 1201,
  CUSOLVER_R_8U,
  CUSOLVER_R_64F,
  CUSOLVER_R_32F,
  CUSOLVER_R_16F,
  CUSOLVER_R_16BF,
  CUSOLVER_R_TF32,
  CUSOLVER_R_AP,
  CUSOLVER_C_8I = 1211,
  CUSOLVER_C_8U,
  CUSOLVER_C_64F,
  CUSOLVER_C_32F,
  CUSOLVER_C_16F,
  CUSOLVER_C_16BF,
  CUSOLVER_C_TF32,
  CUSOLVER_C_AP
} cusolverPrecType_t;
typedef enum {
  CUSOLVER_IRS_REFINE_NOT_SET = 1100,
  CUSOLVER_IRS_REFINE_NONE,
  CUSOLVER_IRS_REFINE_CLASSICAL,
  CUSOLVER_IRS_REFINE_CLASSICAL_GMRES,
  CUSOLVER_IRS_REFINE_GMRES,
  CUSOLVER_IRS_REFINE_GMRES_GMRES,
  CUSOLVER_IRS_REFINE_GMRES_NOPCOND
} cusolverIRSRefinement_t;

// Applies `Apply(letter, letters of "symmetric", hipDataType, type, real type)` to each precision.
#define WAVEPORT_PRECISIONS(Apply)                                                                 \
  Apply(S, sy, HIP_R_32F, float, float) Apply(D, sy, HIP_R_64F, double, double)                    \
      Apply(C, he, HIP_C_32F, hipFloatComplex, float)                                              \
          Apply(Z, he, HIP_C_64F, hipDoubleComplex, double)

// A body that makes `call` with the scratch memory that `make` gives.
#define WAVEPORT_WITH_SCRATCH(make, call)                                                          \
  hipStream_t stream;                                                                              \
  hipsolverStatus_t status = hipsolverDnGetStream(handle, &stream);                                \
  if (status) return status;                                                                       \
  void *scratch = make;                                                                            \
  status = scratch ? call : HIPSOLVER_STATUS_ALLOC_FAILED;                                         \
  return wp_scratch_end(scratch, stream), status

// hipSOLVER cannot solve with no pivots. And it zeroes an `info` for each batch of a Cholesky
// solve, where the program has room for one.
#define WAVEPORT_SOLVES(letter, sy, data, T, Real)                                                 \
  static inline hipsolverStatus_t wp_hipsolverDn##letter##getrs(                                   \
      hipsolverHandle_t handle, hipblasOperation_t operation, int n, int columns, const T *a,      \
      int lda, const int *pivots, T *b, int ldb, int *info) {                                      \
    if (pivots)                                                                                    \
      return hipsolverDn##letter##getrs(handle, operation, n, columns, a, lda, pivots, b, ldb,     \
                                        info);                                                     \
    WAVEPORT_WITH_SCRATCH(wp_plain_pivots(n, 1, sizeof *pivots, stream),                           \
                          hipsolverDn##letter##getrs(handle, operation, n, columns, a, lda,        \
                                                     (int *)scratch, b, ldb, info));               \
  }                                                                                                \
  static inline hipsolverStatus_t wp_hipsolverDn##letter##potrsBatched(                            \
      hipsolverHandle_t handle, hipblasFillMode_t triangle, int n, int columns, T **a, int lda,    \
      T **b, int ldb, int *info, int batches) {                                                    \
    WAVEPORT_WITH_SCRATCH(hipMemsetAsync(info, 0, sizeof *info, stream)                            \
                              ? NULL                                                               \
                              : wp_scratch(batches * sizeof *info, stream),                        \
                          hipsolverDn##letter##potrsBatched(handle, triangle, n, columns, a, lda,  \
                                                            b, ldb, (int *)scratch, batches));     \
  }
WAVEPORT_PRECISIONS(WAVEPORT_SOLVES)

static inline hipsolverStatus_t
wp_hipsolverDnXgetrs(hipsolverHandle_t handle, hipsolverDnParams_t params,
                     hipblasOperation_t operation, int64_t n, int64_t columns, hipDataType a_type,
                     const void *a, int64_t lda, const int64_t *pivots, hipDataType b_type, void *b,
                     int64_t ldb, int *info) {
  if (pivots)
    return hipsolverDnXgetrs(handle, params, operation, n, columns, a_type, a, lda, pivots, b_type,
                             b, ldb, info);
  WAVEPORT_WITH_SCRATCH(wp_plain_pivots(n, 1, sizeof *pivots, stream),
                        hipsolverDnXgetrs(handle, params, operation, n, columns, a_type, a, lda,
                                          (int64_t *)scratch, b_type, b, ldb, info));
}
#undef WAVEPORT_SOLVES
#undef WAVEPORT_WITH_SCRATCH

// The calls with 64-bit sizes that hipSOLVER lacks use those for one precision. A workspace's
// length counts elements there and bytes here, and the host needs none.

#define WAVEPORT_HANDLES hipsolverHandle_t handle, hipsolverDnParams_t params
#define WAVEPORT_SIZES size_t *device_size, size_t *host_size
#define WAVEPORT_BUFFERS void *work, size_t work_size, void *host_work, size_t host_size, int *info
#define WAVEPORT_SYMMETRIC(Data)                                                                   \
  hipblasFillMode_t triangle, int64_t n, hipDataType type, Data *a, int64_t lda
#define WAVEPORT_SPECTRUM(Data) hipDataType real_type, Data *w, hipDataType compute
#define WAVEPORT_CHOICE void *low, void *high, int64_t first, int64_t last, int64_t *count

// A function's body. `sizes` is its sizes ORed together, and `Call` returns for one precision.
#define WAVEPORT_DISPATCH(sizes, Call)                                                             \
  (void)params, (void)real_type;                                                                   \
  if ((sizes) > INT_MAX || compute != type) return HIPSOLVER_STATUS_NOT_SUPPORTED;                 \
  WAVEPORT_PRECISIONS(Call)                                                                        \
  return HIPSOLVER_STATUS_INVALID_VALUE
#define WAVEPORT_QUERY(data, T, query)                                                             \
  if (type == data) {                                                                              \
    int length = 0;                                                                                \
    const hipsolverStatus_t status = query;                                                        \
    return *device_size = length * sizeof(T), *host_size = 0, status;                              \
  }
#define WAVEPORT_WORK(T) (T *)work, ((void)host_work, (void)host_size, (int)(work_size / sizeof(T)))

#define WAVEPORT_CALL(letter, sy, data, T, Real)                                                   \
  WAVEPORT_QUERY(data, T,                                                                          \
                 hipsolverDn##letter##sy##evd_bufferSize(handle, job, triangle, n, (const T *)a,   \
                                                         lda, (const Real *)w, &length))
static inline hipsolverStatus_t cusolverDnXsyevd_bufferSize(WAVEPORT_HANDLES,
                                                            hipsolverEigMode_t job,
                                                            WAVEPORT_SYMMETRIC(const void),
                                                            WAVEPORT_SPECTRUM(const void),
                                                            WAVEPORT_SIZES) {
  WAVEPORT_DISPATCH(n | lda, WAVEPORT_CALL);
}
#undef WAVEPORT_CALL

static inline hipsolverStatus_t cusolverDnXsyevBatched_bufferSize(WAVEPORT_HANDLES,
                                                                  hipsolverEigMode_t job,
                                                                  WAVEPORT_SYMMETRIC(const void),
                                                                  WAVEPORT_SPECTRUM(const void),
                                                                  WAVEPORT_SIZES, int64_t batches) {
  (void)batches;
  return cusolverDnXsyevd_bufferSize(handle, params, job, triangle, n, type, a, lda, real_type, w,
                                     compute, device_size, host_size);
}

#define WAVEPORT_CALL(letter, sy, data, T, Real)                                                   \
  if (type == data) {                                                                              \
    hipsolverStatus_t status = HIPSOLVER_STATUS_SUCCESS;                                           \
    for (int64_t i = 0; i < batches && !status; i++)                                               \
      status = hipsolverDn##letter##sy##evd(handle, job, triangle, n, (T *)a + i * n * lda, lda,   \
                                            (Real *)w + i * n, WAVEPORT_WORK(T), info + i);        \
    return status;                                                                                 \
  }
static inline hipsolverStatus_t cusolverDnXsyevBatched(WAVEPORT_HANDLES, hipsolverEigMode_t job,
                                                       WAVEPORT_SYMMETRIC(void),
                                                       WAVEPORT_SPECTRUM(void), WAVEPORT_BUFFERS,
                                                       int64_t batches) {
  WAVEPORT_DISPATCH(n | lda, WAVEPORT_CALL);
}
#undef WAVEPORT_CALL

static inline hipsolverStatus_t cusolverDnXsyevd(WAVEPORT_HANDLES, hipsolverEigMode_t job,
                                                 WAVEPORT_SYMMETRIC(void), WAVEPORT_SPECTRUM(void),
                                                 WAVEPORT_BUFFERS) {
  return cusolverDnXsyevBatched(handle, params, job, triangle, n, type, a, lda, real_type, w,
                                compute, work, work_size, host_work, host_size, info, 1);
}

#define WAVEPORT_RANGE(T, Real)                                                                    \
  handle, job, range, triangle, n, (T *)a, lda, low ? *(Real *)low : 0, high ? *(Real *)high : 0,  \
      first, last, &found, (Real *)w
#define WAVEPORT_CALL(letter, sy, data, T, Real)                                                   \
  WAVEPORT_QUERY(data, T,                                                                          \
                 hipsolverDn##letter##sy##evdx_bufferSize(WAVEPORT_RANGE(T, Real), &length))
static inline hipsolverStatus_t
cusolverDnXsyevdx_bufferSize(WAVEPORT_HANDLES, hipsolverEigMode_t job, hipsolverEigRange_t range,
                             WAVEPORT_SYMMETRIC(const void), WAVEPORT_CHOICE,
                             WAVEPORT_SPECTRUM(const void), WAVEPORT_SIZES) {
  int found = 0;
  (void)count;
  WAVEPORT_DISPATCH(n | lda, WAVEPORT_CALL);
}
#undef WAVEPORT_CALL

#define WAVEPORT_CALL(letter, sy, data, T, Real)                                                   \
  if (type == data) {                                                                              \
    int found = 0;                                                                                 \
    const hipsolverStatus_t status =                                                               \
        hipsolverDn##letter##sy##evdx(WAVEPORT_RANGE(T, Real), WAVEPORT_WORK(T), info);            \
    return *count = found, status;                                                                 \
  }
static inline hipsolverStatus_t cusolverDnXsyevdx(WAVEPORT_HANDLES, hipsolverEigMode_t job,
                                                  hipsolverEigRange_t range,
                                                  WAVEPORT_SYMMETRIC(void), WAVEPORT_CHOICE,
                                                  WAVEPORT_SPECTRUM(void), WAVEPORT_BUFFERS) {
  WAVEPORT_DISPATCH(n | lda, WAVEPORT_CALL);
}
#undef WAVEPORT_CALL

#define WAVEPORT_SINGULAR(Data)                                                                    \
  signed char u_job, signed char v_job, int64_t m, int64_t n, hipDataType type, Data *a,           \
      int64_t lda, hipDataType real_type, Data *s, hipDataType u_type, Data *u, int64_t ldu,       \
      hipDataType v_type, Data *vt, int64_t ldvt, hipDataType compute
#define WAVEPORT_CALL(letter, sy, data, T, Real)                                                   \
  WAVEPORT_QUERY(data, T, hipsolverDn##letter##gesvd_bufferSize(handle, m, n, &length))
static inline hipsolverStatus_t
cusolverDnXgesvd_bufferSize(WAVEPORT_HANDLES, WAVEPORT_SINGULAR(const void), WAVEPORT_SIZES) {
  (void)u_job, (void)v_job, (void)a, (void)s, (void)u_type, (void)u, (void)v_type, (void)vt;
  WAVEPORT_DISPATCH(m | n | lda | ldu | ldvt, WAVEPORT_CALL);
}
#undef WAVEPORT_CALL

#define WAVEPORT_CALL(letter, sy, data, T, Real)                                                   \
  if (type == data)                                                                                \
    return hipsolverDn##letter##gesvd(handle, u_job, v_job, m, n, (T *)a, lda, (Real *)s, (T *)u,  \
                                      ldu, (T *)vt, ldvt, WAVEPORT_WORK(T), NULL, info);
static inline hipsolverStatus_t cusolverDnXgesvd(WAVEPORT_HANDLES, WAVEPORT_SINGULAR(void),
                                                 WAVEPORT_BUFFERS) {
  (void)u_type, (void)v_type;
  WAVEPORT_DISPATCH(m | n | lda | ldu | ldvt, WAVEPORT_CALL);
}
#undef WAVEPORT_CALL

#undef WAVEPORT_SINGULAR
#undef WAVEPORT_RANGE
#undef WAVEPORT_WORK
#undef WAVEPORT_QUERY
#undef WAVEPORT_DISPATCH
#undef WAVEPORT_CHOICE
#undef WAVEPORT_SPECTRUM
#undef WAVEPORT_SYMMETRIC
#undef WAVEPORT_BUFFERS
#undef WAVEPORT_SIZES
#undef WAVEPORT_HANDLES
#undef WAVEPORT_PRECISIONS
