// What the files of the hipBLAS stand-in share. hipBLAS numbers its operations, sides and triangles
// as CBLAS does, so they are passed straight on.
#pragma once

#include "base/vgpu_stand_in.h"
#include "standin/numbers.h"

#include <cblas.h>

typedef enum {
  BLAS_SUCCESS,
  BLAS_NOT_INITIALIZED,
  BLAS_ALLOC_FAILED,
  BLAS_INVALID_VALUE,
  BLAS_MAPPING_ERROR,
  BLAS_EXECUTION_FAILED,
  BLAS_INTERNAL_ERROR,
  BLAS_NOT_SUPPORTED,
} BlasStatus;

typedef struct {
  void *stream;
  int pointer_mode, math_mode, atomics_mode;
} BlasHandle;

typedef struct {
  void *data;
  NumberType type;
  int rows, columns, leading;
} BlasMatrix;

#pragma GCC visibility push(hidden)

// Returns a copy with no gaps between its columns for the caller to free, or NULL.
double *blas_widen(const BlasMatrix *from);
void blas_narrow(const BlasMatrix *to, const double *wide);

BlasStatus blas_begin(const char *call, const BlasHandle *handle, bool arguments_are_valid);

// hipDataType, or ROCm 6's hipblasDatatype_t.
NumberType blas_number_type(int type);

// These check that an operand is in device memory, and end the program if it is not.
void blas_touch_vector(const char *call, const void *x, size_t element, int count, int step,
                       bool writes);
void blas_touch_matrix(const char *call, const void *a, size_t element, int rows, int columns,
                       int leading, bool writes);
// A scalar is on the host or the device, as the handle's pointer mode says.
void blas_touch_scalar(const char *call, const BlasHandle *handle, const void *scalar, size_t size,
                       bool writes);

#pragma GCC visibility pop

static inline bool blas_is_operation(int operation) {
  return operation >= CblasNoTrans && operation <= CblasConjTrans;
}

// These serve functions whose handle is named `handle`.
#define BLAS_BEGIN(valid)                                                                          \
  BlasStatus status = blas_begin(__func__, handle, valid);                                         \
  if (status) return status
#define READS_VECTOR(x, count, step) blas_touch_vector(__func__, x, sizeof *(x), count, step, false)
#define WRITES_VECTOR(x, count, step) blas_touch_vector(__func__, x, sizeof *(x), count, step, true)
#define READS_MATRIX(a, rows, columns, leading)                                                    \
  blas_touch_matrix(__func__, a, sizeof *(a), rows, columns, leading, false)
#define WRITES_MATRIX(a, rows, columns, leading)                                                   \
  blas_touch_matrix(__func__, a, sizeof *(a), rows, columns, leading, true)
#define READ_SCALAR(x) (blas_touch_scalar(__func__, handle, x, sizeof *(x), false), *(x))
#define WRITE_SCALAR(x, value)                                                                     \
  (blas_touch_scalar(__func__, handle, x, sizeof *(x), true), *(x) = (value))
