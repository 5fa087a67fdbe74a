// The hipBLAS stand-in's handles, copies and checks. A call waits for its stream and then works on
// device memory directly, since that is host memory too.
#include "standin/blas.h"

#include <stdlib.h>

enum { POINTER_MODE_DEVICE = 1, COPY_TO_DEVICE = 1, COPY_TO_HOST = 2 };

int hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                     size_t height, int kind, void *stream);
int hipStreamSynchronize(void *stream);

BlasStatus blas_begin(const char *call, const BlasHandle *handle, bool arguments_are_valid) {
  if (!handle) return BLAS_NOT_INITIALIZED;
  if (!arguments_are_valid) return BLAS_INVALID_VALUE;
  waveport_stand_in_announce("hipBLAS calls ran on OpenBLAS, not on rocBLAS's kernels");
  return waveport_stand_in_begin(call, handle->stream) ? BLAS_SUCCESS : BLAS_EXECUTION_FAILED;
}

void blas_touch_vector(const char *call, const void *x, size_t element, int count, int step,
                       bool writes) {
  blas_touch_matrix(call, x, element, 1, count, abs(step), writes);
}

void blas_touch_scalar(const char *call, const BlasHandle *handle, const void *scalar, size_t size,
                       bool writes) {
  if (handle->pointer_mode == POINTER_MODE_DEVICE)
    waveport_stand_in_touch(call, scalar, size, writes);
}

BlasStatus hipblasCreate(BlasHandle **handle) {
  if (!handle) return BLAS_INVALID_VALUE;
  return (*handle = calloc(1, sizeof **handle)) ? BLAS_SUCCESS : BLAS_ALLOC_FAILED;
}

BlasStatus hipblasDestroy(BlasHandle *handle) {
  if (!handle) return BLAS_NOT_INITIALIZED;
  free(handle);
  return BLAS_SUCCESS;
}

#define SETTING(Name, field)                                                                       \
  BlasStatus hipblasSet##Name(BlasHandle *handle, __typeof__(handle->field) value) {               \
    if (handle) handle->field = value;                                                             \
    return handle ? BLAS_SUCCESS : BLAS_NOT_INITIALIZED;                                           \
  }                                                                                                \
  BlasStatus hipblasGet##Name(const BlasHandle *handle,                                            \
                              __typeof__(((BlasHandle *)0)->field) *value) {                       \
    if (handle && value) *value = handle->field;                                                   \
    return !handle ? BLAS_NOT_INITIALIZED : value ? BLAS_SUCCESS : BLAS_INVALID_VALUE;             \
  }

SETTING(Stream, stream)
SETTING(PointerMode, pointer_mode)
SETTING(MathMode, math_mode)
SETTING(AtomicsMode, atomics_mode)

// The stand-in needs no workspace.
BlasStatus hipblasSetWorkspace(const BlasHandle *handle) {
  return handle ? BLAS_SUCCESS : BLAS_NOT_INITIALIZED;
}

const char *hipblasStatusToString(unsigned status) {
  static const char *const names[] = {
      "HIPBLAS_STATUS_SUCCESS",        "HIPBLAS_STATUS_NOT_INITIALIZED",
      "HIPBLAS_STATUS_ALLOC_FAILED",   "HIPBLAS_STATUS_INVALID_VALUE",
      "HIPBLAS_STATUS_MAPPING_ERROR",  "HIPBLAS_STATUS_EXECUTION_FAILED",
      "HIPBLAS_STATUS_INTERNAL_ERROR", "HIPBLAS_STATUS_NOT_SUPPORTED"};
  return status <= BLAS_NOT_SUPPORTED ? names[status] : "HIPBLAS_STATUS_UNKNOWN";
}

static BlasStatus copy_matrix(int rows, int columns, int element, const void *from,
                              int from_leading, void *to, int to_leading, int kind, void *stream) {
  if (rows < 0 || columns < 0 || element <= 0 || from_leading < rows || to_leading < rows)
    return BLAS_INVALID_VALUE;
  size_t size = element;
  bool failed = hipMemcpy2DAsync(to, to_leading * size, from, from_leading * size, rows * size,
                                 columns, kind, stream) ||
                (!stream && hipStreamSynchronize(NULL));
  return failed ? BLAS_MAPPING_ERROR : BLAS_SUCCESS;
}

#define COPIES(Verb, kind)                                                                         \
  BlasStatus hipblas##Verb##MatrixAsync(int rows, int columns, int element, const void *a,         \
                                        int lda, void *b, int ldb, void *stream) {                 \
    return copy_matrix(rows, columns, element, a, lda, b, ldb, kind, stream);                      \
  }                                                                                                \
  BlasStatus hipblas##Verb##Matrix(int rows, int columns, int element, const void *a, int lda,     \
                                   void *b, int ldb) {                                             \
    return copy_matrix(rows, columns, element, a, lda, b, ldb, kind, NULL);                        \
  }                                                                                                \
  BlasStatus hipblas##Verb##VectorAsync(int n, int element, const void *x, int incx, void *y,      \
                                        int incy, void *stream) {                                  \
    return copy_matrix(1, n, element, x, incx, y, incy, kind, stream);                             \
  }                                                                                                \
  BlasStatus hipblas##Verb##Vector(int n, int element, const void *x, int incx, void *y,           \
                                   int incy) {                                                     \
    return copy_matrix(1, n, element, x, incx, y, incy, kind, NULL);                               \
  }

COPIES(Set, COPY_TO_DEVICE)
COPIES(Get, COPY_TO_HOST)
