// The routines that differ between float and double only in their type. blas_real.c includes this
// once for each, with Real, HIP(name), CBLAS(name) and their kin defined.

BlasStatus HIP(axpy)(BlasHandle *handle, int n, const Real *alpha, const Real *x, int incx, Real *y,
                     int incy) {
  BLAS_BEGIN(alpha);
  READS_VECTOR(x, n, incx);
  WRITES_VECTOR(y, n, incy);
  CBLAS(axpy)(n, READ_SCALAR(alpha), x, incx, y, incy);
  return BLAS_SUCCESS;
}

BlasStatus HIP(scal)(BlasHandle *handle, int n, const Real *alpha, Real *x, int incx) {
  BLAS_BEGIN(alpha);
  WRITES_VECTOR(x, n, incx);
  CBLAS(scal)(n, READ_SCALAR(alpha), x, incx);
  return BLAS_SUCCESS;
}

BlasStatus HIP(copy)(BlasHandle *handle, int n, const Real *x, int incx, Real *y, int incy) {
  BLAS_BEGIN(true);
  READS_VECTOR(x, n, incx);
  WRITES_VECTOR(y, n, incy);
  CBLAS(copy)(n, x, incx, y, incy);
  return BLAS_SUCCESS;
}

BlasStatus HIP(swap)(BlasHandle *handle, int n, Real *x, int incx, Real *y, int incy) {
  BLAS_BEGIN(true);
  WRITES_VECTOR(x, n, incx);
  WRITES_VECTOR(y, n, incy);
  CBLAS(swap)(n, x, incx, y, incy);
  return BLAS_SUCCESS;
}

BlasStatus HIP(dot)(BlasHandle *handle, int n, const Real *x, int incx, const Real *y, int incy,
                    Real *result) {
  BLAS_BEGIN(result);
  READS_VECTOR(x, n, incx);
  READS_VECTOR(y, n, incy);
  WRITE_SCALAR(result, CBLAS(dot)(n, x, incx, y, incy));
  return BLAS_SUCCESS;
}

REDUCTION(HIP(nrm2), Real, CBLAS(nrm2)(n, x, incx))
REDUCTION(HIP(asum), Real, CBLAS(asum)(n, x, incx))
// hipBLAS counts from 1, and CBLAS from 0.
REDUCTION(HIP_INDEX(amax), int, n > 0 && incx > 0 ? CBLAS_INDEX_OF(amax)(n, x, incx) + 1 : 0)
REDUCTION(HIP_INDEX(amin), int, n > 0 && incx > 0 ? CBLAS_INDEX_OF(amin)(n, x, incx) + 1 : 0)

BlasStatus HIP(gemv)(BlasHandle *handle, int operation, int m, int n, const Real *alpha,
                     const Real *a, int lda, const Real *x, int incx, const Real *beta, Real *y,
                     int incy) {
  BLAS_BEGIN(blas_is_operation(operation) && m >= 0 && n >= 0 && lda >= m && lda > 0 && incx &&
             incy && alpha && beta);
  READS_MATRIX(a, m, n, lda);
  READS_VECTOR(x, operation == CblasNoTrans ? n : m, incx);
  WRITES_VECTOR(y, operation == CblasNoTrans ? m : n, incy);
  CBLAS(gemv)(CblasColMajor, operation, m, n, READ_SCALAR(alpha), a, lda, x, incx,
              READ_SCALAR(beta), y, incy);
  return BLAS_SUCCESS;
}

BlasStatus HIP(ger)(BlasHandle *handle, int m, int n, const Real *alpha, const Real *x, int incx,
                    const Real *y, int incy, Real *a, int lda) {
  BLAS_BEGIN(m >= 0 && n >= 0 && lda >= m && lda > 0 && incx && incy && alpha);
  READS_VECTOR(x, m, incx);
  READS_VECTOR(y, n, incy);
  WRITES_MATRIX(a, m, n, lda);
  CBLAS(ger)(CblasColMajor, m, n, READ_SCALAR(alpha), x, incx, y, incy, a, lda);
  return BLAS_SUCCESS;
}

BlasStatus HIP(syrk)(BlasHandle *handle, int triangle, int operation, int n, int k,
                     const Real *alpha, const Real *a, int lda, const Real *beta, Real *c,
                     int ldc) {
  int rows = operation == CblasNoTrans ? n : k;
  BLAS_BEGIN(is_triangle(triangle) && blas_is_operation(operation) && n >= 0 && k >= 0 &&
             lda >= rows && ldc >= n && alpha && beta);
  READS_MATRIX(a, rows, operation == CblasNoTrans ? k : n, lda);
  WRITES_MATRIX(c, n, n, ldc);
  CBLAS(syrk)(CblasColMajor, triangle, operation, n, k, READ_SCALAR(alpha), a, lda,
              READ_SCALAR(beta), c, ldc);
  return BLAS_SUCCESS;
}

BlasStatus HIP(trsm)(BlasHandle *handle, int side, int triangle, int operation, int diagonal, int m,
                     int n, const Real *alpha, const Real *a, int lda, Real *b, int ldb) {
  int order = side == CblasLeft ? m : n;
  BLAS_BEGIN((side == CblasLeft || side == CblasRight) && is_triangle(triangle) &&
             blas_is_operation(operation) && (diagonal == CblasUnit || diagonal == CblasNonUnit) &&
             m >= 0 && n >= 0 && lda >= order && ldb >= m && alpha);
  READS_MATRIX(a, order, order, lda);
  WRITES_MATRIX(b, m, n, ldb);
  CBLAS(trsm)(CblasColMajor, side, triangle, operation, diagonal, m, n, READ_SCALAR(alpha), a, lda,
              b, ldb);
  return BLAS_SUCCESS;
}

BlasStatus HIP(geam)(BlasHandle *handle, int a_operation, int b_operation, int m, int n,
                     const Real *alpha, const Real *a, int lda, const Real *beta, const Real *b,
                     int ldb, Real *c, int ldc) {
  bool a_plain = a_operation == CblasNoTrans, b_plain = b_operation == CblasNoTrans;
  BLAS_BEGIN(blas_is_operation(a_operation) && blas_is_operation(b_operation) && m >= 0 && n >= 0 &&
             lda >= (a_plain ? m : n) && ldb >= (b_plain ? m : n) && ldc >= m && alpha && beta);
  Real a_scale = READ_SCALAR(alpha), b_scale = READ_SCALAR(beta);
  if (a_scale != 0) READS_MATRIX(a, a_plain ? m : n, a_plain ? n : m, lda);
  if (b_scale != 0) READS_MATRIX(b, b_plain ? m : n, b_plain ? n : m, ldb);
  WRITES_MATRIX(c, m, n, ldc);
  for (ptrdiff_t j = 0; j < n; j++)
    for (ptrdiff_t i = 0; i < m; i++)
      c[i + j * ldc] = (a_scale != 0 ? a_scale * a[a_plain ? i + j * lda : j + i * lda] : 0) +
                       (b_scale != 0 ? b_scale * b[b_plain ? i + j * ldb : j + i * ldb] : 0);
  return BLAS_SUCCESS;
}
