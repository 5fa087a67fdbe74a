// hipSPARSE's generic API: the calls that take descriptors.
#include "standin/sparse.h"

#define REQUIRE_SIZES(condition) REQUIRE(condition, "the operands' sizes do not agree")

static int64_t height_of(const Sparse *m, Operation operation) {
  return operation == PLAIN ? m->rows : m->columns;
}

static int64_t width_of(const Sparse *m, Operation operation) {
  return operation == PLAIN ? m->columns : m->rows;
}

static Dense operated(Dense m, Operation operation) {
  m.matrix = dense_operate(m.matrix, operation);
  return m;
}

static bool has_shape(const Dense *m, int64_t height, int64_t width) {
  return matrix_height(&m->matrix) == height && matrix_width(&m->matrix) == width;
}

// A sparse matrix and dense ones

// As in rocSPARSE, a descriptor keeps the first analysis, which serves one operation and triangle.
static int analysis_for(const Sparse *a, Operation operation) {
  return 1 + 2 * (operation != PLAIN) + a->traits.is_upper;
}

SparseStatus hipsparseSpSV_analysis(const SparseHandle *handle, Operation operation,
                                    const void *alpha, Sparse *a) {
  REQUIRE_GIVEN(handle && alpha && a);
  if (!a->analysis) a->analysis = analysis_for(a, operation);
  return SPARSE_SUCCESS;
}

SparseStatus hipsparseSpSM_analysis(const SparseHandle *handle, Operation operation,
                                    Operation x_operation, const void *alpha, Sparse *a) {
  (void)x_operation;
  return hipsparseSpSV_analysis(handle, operation, alpha, a);
}

static SparseStatus apply(const SparseHandle *handle, Job job) {
  int64_t width = matrix_width(&job.y.matrix);
  if (!has_shape(&job.x, width_of(&job.a, job.operation), width) ||
      !has_shape(&job.y, height_of(&job.a, job.operation), width) ||
      (job.run == sparse_solve && job.a.rows != job.a.columns))
    return sparse_reject(job.call, "the operands' sizes do not agree");
  if (job.run == sparse_solve && job.a.analysis != analysis_for(&job.a, job.operation))
    return sparse_reject(job.call,
                         "the matrix was not first analysed for this operation and triangle");
  return sparse_submit(handle, job);
}

#define APPLY(function, x_operation, ...)                                                          \
  REQUIRE_GIVEN(a && x && y);                                                                      \
  return apply(handle, (Job){__func__, function, __VA_ARGS__, .operation = operation, .a = *a,     \
                             .x = operated(*x, x_operation), .y = *y})
#define ALPHA .alpha = sparse_scalar(handle, alpha, number_type(type))

SparseStatus hipsparseSpMV(const SparseHandle *handle, Operation operation, const void *alpha,
                           const Sparse *a, const Dense *x, const void *beta, const Dense *y,
                           int type) {
  APPLY(sparse_multiply, PLAIN, FACTORS(number_type(type)));
}

SparseStatus hipsparseSpMM(const SparseHandle *handle, Operation operation, Operation x_operation,
                           const void *alpha, const Sparse *a, const Dense *x, const void *beta,
                           const Dense *y, int type) {
  APPLY(sparse_multiply, x_operation, FACTORS(number_type(type)));
}

SparseStatus hipsparseSpSV_solve(const SparseHandle *handle, Operation operation, const void *alpha,
                                 const Sparse *a, const Dense *x, const Dense *y, int type) {
  APPLY(sparse_solve, PLAIN, ALPHA);
}

SparseStatus hipsparseSpSM_solve(const SparseHandle *handle, Operation operation,
                                 Operation x_operation, const void *alpha, const Sparse *a,
                                 const Dense *x, const Dense *y, int type) {
  APPLY(sparse_solve, x_operation, ALPHA);
}

SparseStatus hipsparseSDDMM(const SparseHandle *handle, Operation x_operation,
                            Operation y_operation, const void *alpha, const Dense *x,
                            const Dense *y, const void *beta, const Sparse *c, int type) {
  REQUIRE_GIVEN(x && y && c);
  if (x->batches > 1 || y->batches > 1 || c->batches > 1)
    return sparse_reject(__func__, "ROCm 7.2 has no batched SDDMM"), SPARSE_NOT_SUPPORTED;
  Dense left = operated(*x, x_operation), right = operated(*y, y_operation);
  REQUIRE_SIZES(matrix_height(&left.matrix) == c->rows &&
                has_shape(&right, matrix_width(&left.matrix), c->columns));
  return SUBMIT(sparse_sample, FACTORS(number_type(type)), .c = *c, .x = left, .y = right);
}

WORKSPACE_QUERY(hipsparseSpMV_bufferSize, size_t, 9)
WORKSPACE_QUERY(hipsparseSpMM_bufferSize, size_t, 10)
WORKSPACE_QUERY(hipsparseSpSV_bufferSize, size_t, 9)
WORKSPACE_QUERY(hipsparseSpSM_bufferSize, size_t, 10)
WORKSPACE_QUERY(hipsparseSDDMM_bufferSize, size_t, 10)
NOT_NEEDED(hipsparseSpMV_preprocess)
NOT_NEEDED(hipsparseSpMM_preprocess)
NOT_NEEDED(hipsparseSDDMM_preprocess)
OBJECT(char, hipsparseSpSV_createDescr, hipsparseSpSV_destroyDescr)
OBJECT(char, hipsparseSpSM_createDescr, hipsparseSpSM_destroyDescr)

// Conversions

SparseStatus hipsparseSparseToDense(const SparseHandle *handle, const Sparse *a, const Dense *y) {
  REQUIRE_GIVEN(a && y);
  REQUIRE_SIZES(has_shape(y, a->rows, a->columns));
  return SUBMIT(sparse_to_dense, .a = *a, .y = *y);
}

SparseStatus hipsparseDenseToSparse_analysis(const SparseHandle *handle, const Dense *x,
                                             Sparse *c) {
  REQUIRE_GIVEN(x && c);
  REQUIRE_SIZES(has_shape(x, c->rows, c->columns));
  AWAIT();
  Entries entries = sparse_from_dense(__func__, &x->matrix);
  c->count = entries.count;
  if (c->format != FORMAT_COO && c->outer.data) sparse_write(__func__, c, entries, WRITE_OUTER);
  return free(entries.items), SPARSE_SUCCESS;
}

SparseStatus hipsparseDenseToSparse_convert(const SparseHandle *handle, const Dense *x,
                                            const Sparse *c) {
  REQUIRE_GIVEN(x && c);
  REQUIRE_SIZES(has_shape(x, c->rows, c->columns));
  return SUBMIT(sparse_compress, .c = *c, .x = *x);
}

WORKSPACE_QUERY(hipsparseSparseToDense_bufferSize, size_t, 4)
WORKSPACE_QUERY(hipsparseDenseToSparse_bufferSize, size_t, 4)

// Sparse vectors

#define REQUIRE_VECTORS(sparse, dense)                                                             \
  REQUIRE_GIVEN((sparse) && (dense));                                                              \
  REQUIRE_SIZES(matrix_height(&(dense)->matrix) >= (sparse)->rows)

SparseStatus hipsparseGather(const SparseHandle *handle, const Dense *x, const Sparse *c) {
  REQUIRE_VECTORS(c, x);
  return SUBMIT(sparse_gather, .c = *c, .x = *x);
}

SparseStatus hipsparseScatter(const SparseHandle *handle, const Sparse *a, const Dense *y) {
  REQUIRE_VECTORS(a, y);
  return SUBMIT(sparse_scatter, .a = *a, .y = *y);
}

static void add_vector(const Job *job) {
  const Matrix *y = &job->y.matrix;
  Value alpha = sparse_value(job, job->alpha), beta = sparse_value(job, job->beta);
  Entries entries = sparse_read(job->call, &job->a, PLAIN);
  matrix_touch(job->call, y, true);
  for (int64_t i = 0; i < y->rows; i++) matrix_set(y, i, 0, beta ? beta * matrix_get(y, i, 0) : 0);
  for (const Entry *e = entries.items; e < entries.items + entries.count; e++)
    matrix_set(y, e->row, 0, matrix_get(y, e->row, 0) + alpha * e->value);
  free(entries.items);
}

SparseStatus hipsparseAxpby(const SparseHandle *handle, const void *alpha, const Sparse *a,
                            const void *beta, const Dense *y) {
  REQUIRE_VECTORS(a, y);
  NumberType type =
      y->matrix.type == NUMBER_F16 || y->matrix.type == NUMBER_BF16 ? NUMBER_F32 : y->matrix.type;
  return SUBMIT(add_vector, FACTORS(type), .a = *a, .y = *y);
}

static void rotate(const Job *job) {
  const Matrix *y = &job->y.matrix;
  Value cosine = sparse_value(job, job->alpha), sine = sparse_value(job, job->beta);
  Entries entries = sparse_read(job->call, &job->c, PLAIN);
  matrix_touch(job->call, y, true);
  for (Entry *e = entries.items; e < entries.items + entries.count; e++) {
    Value dense = matrix_get(y, e->row, 0);
    matrix_set(y, e->row, 0, cosine * dense - sine * e->value);
    e->value = cosine * e->value + sine * dense;
  }
  sparse_write(job->call, &job->c, entries, WRITE_VALUES);
  free(entries.items);
}

SparseStatus hipsparseRot(const SparseHandle *handle, const void *alpha, const void *beta,
                          const Sparse *c, const Dense *y) {
  REQUIRE_VECTORS(c, y);
  return SUBMIT(rotate, FACTORS(y->matrix.type), .c = *c, .y = *y);
}

static void dot(const Job *job) {
  Entries entries = sparse_read(job->call, &job->a, PLAIN);
  matrix_touch(job->call, &job->x.matrix, false);
  Value sum = 0;
  for (const Entry *e = entries.items; e < entries.items + entries.count; e++)
    sum += (job->operation == CONJUGATE_TRANSPOSE ? conj(e->value) : e->value) *
           matrix_get(&job->x.matrix, e->row, 0);
  vector_set(&job->y.matrix, 0, sum);
  free(entries.items);
}

static void dot_on_device(const Job *job) {
  matrix_touch(job->call, &job->y.matrix, true);
  dot(job);
}

SparseStatus hipsparseSpVV(const SparseHandle *handle, Operation operation, const Sparse *a,
                           const Dense *x, void *result, int type) {
  REQUIRE_VECTORS(a, x);
  REQUIRE(result && number_type(type) != NUMBER_OTHER, "the result is null, or of an unknown type");
  // rocSPARSE copies a result to the host in the stream's order, so a graph can hold that too.
  return SUBMIT(handle && handle->scalars_on_device ? dot_on_device : dot, .operation = operation,
                .a = *a, .x = *x, .y.matrix = vector_of(result, number_type(type), 1));
}

WORKSPACE_QUERY(hipsparseSpVV_bufferSize, size_t, 6)

// The product of two sparse matrices. One step counts its entries, and a later one writes them.

OBJECT(char, hipsparseSpGEMM_createDescr, hipsparseSpGEMM_destroyDescr)

#define PRODUCT const SparseHandle *handle, Operation a_operation, Operation b_operation
#define OPERANDS const Sparse *a, const Sparse *b
#define SCALED_PRODUCT PRODUCT, const void *alpha, OPERANDS, const void *beta, Sparse *c, int type
#define REQUIRE_PRODUCT()                                                                          \
  REQUIRE_GIVEN(a && b && c);                                                                      \
  REQUIRE(a_operation == PLAIN && b_operation == PLAIN, "it cannot transpose its operands");       \
  REQUIRE_SIZES(a->columns == b->rows && c->rows == a->rows && c->columns == b->columns)

// As in hipSPARSE, C's offsets then point into the buffer, until the program sets its pointers.
static SparseStatus count_product(const char *call, const SparseHandle *handle, OPERANDS, Sparse *c,
                                  void *buffer) {
  SparseStatus status = sparse_await(handle, call);
  if (status) return status;
  Entries entries = sparse_product(&(Job){call, .a = *a, .b = *b});
  c->count = entries.count, c->outer.data = buffer;
  return free(entries.items), SPARSE_SUCCESS;
}

static void write_product(const Job *job) {
  Entries entries = sparse_product(job);
  Value beta = sparse_value(job, job->beta);
  Matrix before = vector_of(job->c.values.data, job->c.values.type, beta ? entries.count : 0);
  matrix_touch(job->call, &before, false);
  for (int64_t i = 0; i < before.columns; i++)
    entries.items[i].value += beta * vector_get(&before, i);
  sparse_write(job->call, &job->c, entries, WRITE_ALL);
  free(entries.items);
}

static void write_pattern(const Job *job) {
  Entries entries = sparse_product(job);
  sparse_write(job->call, &job->c, entries, WRITE_OUTER | WRITE_INNER);
  free(entries.items);
}

SparseStatus hipsparseSpGEMM_compute(SCALED_PRODUCT, int algorithm, const void *plan, size_t *size,
                                     void *buffer) {
  (void)type, (void)algorithm;
  REQUIRE_PRODUCT();
  REQUIRE_GIVEN(alpha && beta && plan && size);
  if (!buffer) return *size = STAND_IN_WORKSPACE, SPARSE_SUCCESS;
  return count_product(__func__, handle, a, b, c, buffer);
}

SparseStatus hipsparseSpGEMM_copy(SCALED_PRODUCT) {
  REQUIRE_PRODUCT();
  return SUBMIT(write_product, FACTORS(number_type(type)), .a = *a, .b = *b, .c = *c);
}

SparseStatus hipsparseSpGEMMreuse_nnz(PRODUCT, OPERANDS, Sparse *c, int algorithm, const void *plan,
                                      size_t *first_size, void *first, size_t *second_size,
                                      void *second, size_t *third_size, void *third) {
  (void)algorithm;
  REQUIRE_PRODUCT();
  REQUIRE_GIVEN(plan && first_size && second_size && third_size);
  if (first || second || third) return count_product(__func__, handle, a, b, c, third);
  return *first_size = *second_size = *third_size = STAND_IN_WORKSPACE, SPARSE_SUCCESS;
}

SparseStatus hipsparseSpGEMMreuse_copy(PRODUCT, OPERANDS, Sparse *c, int algorithm,
                                       const void *plan, size_t *size, void *buffer) {
  (void)algorithm;
  REQUIRE_PRODUCT();
  REQUIRE_GIVEN(plan && size);
  if (!buffer) return *size = STAND_IN_WORKSPACE, SPARSE_SUCCESS;
  return SUBMIT(write_pattern, .a = *a, .b = *b, .c = *c);
}

SparseStatus hipsparseSpGEMMreuse_compute(SCALED_PRODUCT)
    __attribute__((alias("hipsparseSpGEMM_copy")));
WORKSPACE_QUERY(hipsparseSpGEMM_workEstimation, size_t, 11)
WORKSPACE_QUERY(hipsparseSpGEMMreuse_workEstimation, size_t, 8)
