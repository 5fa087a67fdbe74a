// The hipBLAS stand-in's handles and copies.
#include "standin/routine.h"

enum { COPY_TO_DEVICE = 1, COPY_TO_HOST = 2, LAST_MATH_MODE = 1 };

int hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                     size_t height, int kind, void *stream);
int hipStreamSynchronize(void *stream);

const char routine_announcement[] = "hipBLAS calls ran on OpenBLAS, not on rocBLAS's kernels";

OBJECT(DenseHandle, hipblasCreate, hipblasDestroy)
SETTING(DenseHandle, stream, hipblasSetStream, hipblasGetStream)
SETTING(DenseHandle, pointer_mode, hipblasSetPointerMode, hipblasGetPointerMode)
SETTING(DenseHandle, atomics_mode, hipblasSetAtomicsMode, hipblasGetAtomicsMode)
NOT_NEEDED(hipblasSetWorkspace)

DenseStatus hipblasSetMathMode(DenseHandle *handle, unsigned mode) {
  if (!handle) return DENSE_NOT_INITIALIZED;
  if (mode <= LAST_MATH_MODE) return handle->math_mode = mode, DENSE_SUCCESS;
  waveport_stand_in_reject(__func__, "rocBLAS has none of cuBLAS's math modes but the default");
  return DENSE_NOT_SUPPORTED;
}

DenseStatus hipblasGetMathMode(const DenseHandle *handle, int *mode) {
  if (handle && mode) *mode = handle->math_mode;
  return !handle ? DENSE_NOT_INITIALIZED : mode ? DENSE_SUCCESS : DENSE_INVALID_VALUE;
}

const char *hipblasStatusToString(unsigned status) {
  static const char *const names[] = {
      "HIPBLAS_STATUS_SUCCESS",        "HIPBLAS_STATUS_NOT_INITIALIZED",
      "HIPBLAS_STATUS_ALLOC_FAILED",   "HIPBLAS_STATUS_INVALID_VALUE",
      "HIPBLAS_STATUS_MAPPING_ERROR",  "HIPBLAS_STATUS_EXECUTION_FAILED",
      "HIPBLAS_STATUS_INTERNAL_ERROR", "HIPBLAS_STATUS_NOT_SUPPORTED",
      "HIPBLAS_STATUS_ARCH_MISMATCH",  "HIPBLAS_STATUS_HANDLE_IS_NULLPTR",
      "HIPBLAS_STATUS_INVALID_ENUM"};
  return status <= DENSE_INVALID_ENUM ? names[status] : "HIPBLAS_STATUS_UNKNOWN";
}

static DenseStatus copy_matrix(int rows, int columns, int element, const void *from,
                               int from_leading, void *to, int to_leading, int kind, void *stream) {
  if (rows < 0 || columns < 0 || element <= 0 || from_leading < rows || to_leading < rows)
    return DENSE_INVALID_VALUE;
  size_t size = element;
  bool failed = hipMemcpy2DAsync(to, to_leading * size, from, from_leading * size, rows * size,
                                 columns, kind, stream) ||
                (!stream && hipStreamSynchronize(NULL));
  return failed ? DENSE_MAPPING_ERROR : DENSE_SUCCESS;
}

#define COPIES(Verb, kind)                                                                         \
  DenseStatus hipblas##Verb##MatrixAsync(int rows, int columns, int element, const void *a,        \
                                         int lda, void *b, int ldb, void *stream) {                \
    return copy_matrix(rows, columns, element, a, lda, b, ldb, kind, stream);                      \
  }                                                                                                \
  DenseStatus hipblas##Verb##Matrix(int rows, int columns, int element, const void *a, int lda,    \
                                    void *b, int ldb) {                                            \
    return copy_matrix(rows, columns, element, a, lda, b, ldb, kind, NULL);                        \
  }                                                                                                \
  DenseStatus hipblas##Verb##VectorAsync(int n, int element, const void *x, int incx, void *y,     \
                                         int incy, void *stream) {                                 \
    return copy_matrix(1, n, element, x, incx, y, incy, kind, stream);                             \
  }                                                                                                \
  DenseStatus hipblas##Verb##Vector(int n, int element, const void *x, int incx, void *y,          \
                                    int incy) {                                                    \
    return copy_matrix(1, n, element, x, incx, y, incy, kind, NULL);                               \
  }

COPIES(Set, COPY_TO_DEVICE)
COPIES(Get, COPY_TO_HOST)
