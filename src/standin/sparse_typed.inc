// The calls of hipSPARSE's older API that have a letter for their type. sparse_legacy.c includes
// this once for each, with NAME(name) and TYPE defined.

SparseStatus NAME(gthr)(const SparseHandle *handle, int count, const void *x, void *values,
                        const int *rows, int base) {
  REQUIRE_COUNTS(count);
  Sparse c = sparse_of(FORMAT_COO, unknown, 1, count, rows, NULL, BASE(base));
  return SUBMIT(sparse_gather, .c = with_values(c, values, TYPE), .x = COLUMN(x, unknown));
}

// Products

SparseStatus NAME(csrmm2)(const SparseHandle *handle, Operation operation, Operation x_operation,
                          int m, int n, int k, int count, const void *alpha, ARRAYS, const void *x,
                          int ldx, const void *beta, void *y, int ldy) {
  REQUIRE_MATRIX(m | n | k | count);
  REQUIRE_GENERAL();
  int inner = operation == PLAIN ? k : m;
  Dense given = dense_of(x, TYPE, x_operation ? n : inner, x_operation ? inner : n, ldx);
  given.matrix = dense_operate(given.matrix, x_operation);
  return SUBMIT(sparse_multiply, FACTORS(TYPE), .operation = operation,
                .a = MATRIX(FORMAT_CSR, m, k, count), .x = given,
                .y = dense_of(y, TYPE, operation == PLAIN ? m : k, n, ldy));
}

SparseStatus NAME(csrmm)(const SparseHandle *handle, Operation operation, int m, int n, int k,
                         int count, const void *alpha, ARRAYS, const void *x, int ldx,
                         const void *beta, void *y, int ldy) {
  return NAME(csrmm2)(handle, operation, PLAIN, m, n, k, count, alpha, traits, values, offsets,
                      indices, x, ldx, beta, y, ldy);
}

SparseStatus NAME(csrmv)(const SparseHandle *handle, Operation operation, int m, int n, int count,
                         const void *alpha, ARRAYS, const void *x, const void *beta, void *y) {
  return NAME(csrmm)(handle, operation, m, 1, n, count, alpha, traits, values, offsets, indices, x,
                     0, beta, y, 0);
}

SparseStatus NAME(csrgeam2)(const SparseHandle *handle, int m, int n, const void *alpha,
                            const Traits *a_traits, int a_count, const void *a_values,
                            const int *a_offsets, const int *a_columns, const void *beta,
                            const Traits *b_traits, int b_count, const void *b_values,
                            const int *b_offsets, const int *b_columns, ARRAYS) {
  REQUIRE_GIVEN(a_traits && b_traits);
  REQUIRE_MATRIX(m | n | a_count | b_count);
  return SUBMIT(sparse_add, FACTORS(TYPE), .a = with_values(CSR(a), a_values, TYPE),
                .b = with_values(CSR(b), b_values, TYPE), .c = MATRIX(FORMAT_CSR, m, n, unknown));
}

WORKSPACE_QUERY(NAME(csrgeam2_bufferSizeExt), size_t, 19)

// Conversions

SparseStatus NAME(nnz)(const SparseHandle *handle, int direction, int m, int n, const Traits *traits,
                       const void *x, int ldx, int *counts, int *total) {
  REQUIRE_MATRIX(m | n);
  REQUIRE(total && ldx >= m, "the total is null, or the leading dimension is too short");
  Matrix given = matrix_of(x, TYPE, m, n, ldx);
  return count_dense(__func__, handle, direction == BY_COLUMNS ? matrix_transpose(given, false) : given,
                     counts, total);
}

SparseStatus NAME(dense2csr)(const SparseHandle *handle, int m, int n, const Traits *traits,
                             const void *x, int ldx, const int *counts, void *values, int *offsets,
                             int *indices) {
  REQUIRE_MATRIX(m | n);
  REQUIRE_GIVEN(counts);
  return SUBMIT(sparse_compress, .c = MATRIX(FORMAT_CSR, m, n, unknown),
                .x = dense_of(x, TYPE, m, n, ldx));
}

SparseStatus NAME(csr2dense)(const SparseHandle *handle, int m, int n, ARRAYS, void *y, int ldy) {
  REQUIRE_MATRIX(m | n);
  return SUBMIT(sparse_to_dense, .a = MATRIX(FORMAT_CSR, m, n, unknown),
                .y = dense_of(y, TYPE, m, n, ldy));
}

SparseStatus NAME(csr2csc)(SORT_SHAPE, const void *values, const int *offsets, const int *columns,
                           void *new_values, int *rows, int *new_offsets, int action, int base) {
  return hipsparseCsr2cscEx2(handle, m, n, count, values, offsets, columns, new_values, new_offsets,
                             rows, number_hip_type(TYPE), action, base);
}

// Incomplete factorisations, and triangular systems

#define ON_SQUARE(name, function, operand)                                                         \
  SparseStatus NAME(name)(const SparseHandle *handle, int m, int count, ARRAYS, Pivot *pivot) {    \
    REQUIRE_MATRIX(m | count);                                                                     \
    REQUIRE_GIVEN(pivot);                                                                          \
    return SUBMIT(function, .operand = SQUARE, .pivot = pivot);                                    \
  }
ON_SQUARE(csrilu02_analysis, find_gap, a)
ON_SQUARE(csric02_analysis, find_gap, a)
ON_SQUARE(csrilu02, sparse_factor_lu, c)
ON_SQUARE(csric02, sparse_factor_cholesky, c)

SparseStatus NAME(csrsv2_analysis)(const SparseHandle *handle, Operation operation, int m, int count,
                                   ARRAYS, Pivot *pivot) {
  (void)operation;
  return NAME(csrilu02_analysis)(handle, m, count, traits, values, offsets, indices, pivot);
}

SparseStatus NAME(csrsv2_solve)(const SparseHandle *handle, Operation operation, int m, int count,
                                const void *alpha, ARRAYS, Pivot *pivot, const void *x, void *y) {
  REQUIRE_MATRIX(m | count);
  return SUBMIT(sparse_solve, .alpha = sparse_scalar(handle, alpha, TYPE), .operation = operation,
                .a = SQUARE, .x = COLUMN(x, m), .y = COLUMN(y, m), .pivot = pivot);
}

WORKSPACE_QUERY(NAME(csrilu02_bufferSize), int, 8)
WORKSPACE_QUERY(NAME(csrilu02_bufferSizeExt), size_t, 8)
WORKSPACE_QUERY(NAME(csric02_bufferSize), int, 8)
WORKSPACE_QUERY(NAME(csric02_bufferSizeExt), size_t, 8)
WORKSPACE_QUERY(NAME(csrsv2_bufferSize), int, 9)
WORKSPACE_QUERY(NAME(csrsv2_bufferSizeExt), size_t, 9)

// Banded systems

SparseStatus NAME(gtsv2)(const SparseHandle *handle, int m, int n, TRIDIAGONAL, void *y, int ldy) {
  return solve_banded(__func__, handle, COLUMN(NULL, m).matrix, THREE, matrix_of(y, TYPE, m, n, ldy));
}

SparseStatus NAME(gtsv2_nopivot)(const SparseHandle *handle, int m, int n, TRIDIAGONAL, void *y,
                                 int ldy) {
  return NAME(gtsv2)(handle, m, n, below, diagonal, above, y, ldy);
}

SparseStatus NAME(gtsv2StridedBatch)(const SparseHandle *handle, int m, TRIDIAGONAL, void *y,
                                     int batches, int stride) {
  Matrix layout = matrix_of(y, TYPE, m, batches, stride);
  return solve_banded(__func__, handle, layout, THREE, layout);
}

SparseStatus NAME(gtsvInterleavedBatch)(const SparseHandle *handle, int algorithm, int m, TRIDIAGONAL,
                                        void *y, int batches) {
  (void)algorithm;
  return solve_banded(__func__, handle, INTERLEAVED, THREE, INTERLEAVED);
}

SparseStatus NAME(gpsvInterleavedBatch)(const SparseHandle *handle, int algorithm, int m,
                                        void *lowest, TRIDIAGONAL, void *highest, void *y,
                                        int batches) {
  (void)algorithm;
  return solve_banded(__func__, handle, INTERLEAVED,
                      (void *[]){lowest, below, diagonal, above, highest}, INTERLEAVED);
}

WORKSPACE_QUERY(NAME(gtsv2_bufferSizeExt), size_t, 8)
WORKSPACE_QUERY(NAME(gtsv2_nopivot_bufferSizeExt), size_t, 8)
WORKSPACE_QUERY(NAME(gtsv2StridedBatch_bufferSizeExt), size_t, 8)
WORKSPACE_QUERY(NAME(gtsvInterleavedBatch_bufferSizeExt), size_t, 8)
WORKSPACE_QUERY(NAME(gpsvInterleavedBatch_bufferSizeExt), size_t, 10)

#undef ON_SQUARE
#undef NAME
#undef TYPE
