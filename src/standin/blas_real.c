// Makes the float and double routines from the one text in blas_real.inc.
#include "standin/blas.h"

#include <math.h>

static bool is_triangle(int triangle) { return triangle == CblasUpper || triangle == CblasLower; }

#define REDUCTION(name, Result, value)                                                             \
  BlasStatus name(BlasHandle *handle, int n, const Real *x, int incx, Result *result) {            \
    BLAS_BEGIN(result);                                                                            \
    READS_VECTOR(x, n, incx);                                                                      \
    WRITE_SCALAR(result, value);                                                                   \
    return BLAS_SUCCESS;                                                                           \
  }

#define Real float
#define HIP(name) hipblasS##name
#define HIP_INDEX(name) hipblasIs##name
#define CBLAS(name) cblas_s##name
#define CBLAS_INDEX_OF(name) cblas_is##name
#include "standin/blas_real.inc"
#undef Real
#undef HIP
#undef HIP_INDEX
#undef CBLAS
#undef CBLAS_INDEX_OF

#define Real double
#define HIP(name) hipblasD##name
#define HIP_INDEX(name) hipblasId##name
#define CBLAS(name) cblas_d##name
#define CBLAS_INDEX_OF(name) cblas_id##name
#include "standin/blas_real.inc" // NOLINT(readability-duplicate-include)

// The forms that take their types as arguments sum in long double.
static BlasStatus sum_products(const char *call, const BlasHandle *handle, int n, const void *x,
                               int x_type, int incx, const void *y, int y_type, int incy,
                               void *result, int result_type, bool root) {
  NumberType a = blas_number_type(x_type), b = blas_number_type(y_type),
             c = blas_number_type(result_type);
  BlasStatus status = blas_begin(call, handle, result);
  if (status) return status;
  if (a == NUMBER_OTHER || b == NUMBER_OTHER || c == NUMBER_OTHER) {
    waveport_stand_in_refuse("sums of complex or 8-bit floating-point numbers");
    return BLAS_NOT_SUPPORTED;
  }
  blas_touch_vector(call, x, number_size(a), n, incx, false);
  blas_touch_vector(call, y, number_size(b), n, incy, false);
  blas_touch_scalar(call, handle, result, number_size(c), true);
  long double sum = 0;
  for (ptrdiff_t i = 0; i < n; i++) // a negative step starts from the far end
    sum += number_load(a, x, (incx < 0 ? i + 1 - n : i) * incx) *
           number_load(b, y, (incy < 0 ? i + 1 - n : i) * incy);
  number_store(c, result, 0, root ? sqrtl(sum) : sum);
  return BLAS_SUCCESS;
}

BlasStatus hipblasDotEx(const BlasHandle *handle, int n, const void *x, int x_type, int incx,
                        const void *y, int y_type, int incy, void *result, int result_type) {
  return sum_products(__func__, handle, n, x, x_type, incx, y, y_type, incy, result, result_type,
                      false);
}

BlasStatus hipblasNrm2Ex(const BlasHandle *handle, int n, const void *x, int x_type, int incx,
                         void *result, int result_type) {
  return sum_products(__func__, handle, n, x, x_type, incx, x, x_type, incx, result, result_type,
                      true);
}
