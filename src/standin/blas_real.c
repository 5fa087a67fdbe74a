// Makes the float and double routines from the one text in blas_real.inc.
#include "standin/blas.h"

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
