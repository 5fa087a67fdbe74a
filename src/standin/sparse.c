// The hipSPARSE stand-in's handles and descriptors.
#include "standin/sparse.h"

#include <string.h>

enum { INDEX_32 = 2, INDEX_64 = 3, ORDER_COLUMNS = 1, ORDER_ROWS = 2 };
enum { ATTRIBUTE_FILL_MODE, ATTRIBUTE_DIAGONAL };

OBJECT(SparseHandle, hipsparseCreate, hipsparseDestroy)
SETTING(SparseHandle, stream, hipsparseSetStream, hipsparseGetStream)
SETTING(SparseHandle, scalars_on_device, hipsparseSetPointerMode, hipsparseGetPointerMode)

// That of ROCm 7.2's hipSPARSE, 4.2.0.
SparseStatus hipsparseGetVersion(const SparseHandle *handle, int *version) {
  REQUIRE_GIVEN(handle && version);
  return *version = 400200, SPARSE_SUCCESS;
}

const char *hipsparseGetErrorName(unsigned status) {
  static const char *const names[] = {"HIPSPARSE_STATUS_SUCCESS",
                                      "HIPSPARSE_STATUS_NOT_INITIALIZED",
                                      "HIPSPARSE_STATUS_ALLOC_FAILED",
                                      "HIPSPARSE_STATUS_INVALID_VALUE",
                                      "HIPSPARSE_STATUS_ARCH_MISMATCH",
                                      "HIPSPARSE_STATUS_MAPPING_ERROR",
                                      "HIPSPARSE_STATUS_EXECUTION_FAILED",
                                      "HIPSPARSE_STATUS_INTERNAL_ERROR",
                                      "HIPSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED",
                                      "HIPSPARSE_STATUS_ZERO_PIVOT",
                                      "HIPSPARSE_STATUS_NOT_SUPPORTED"};
  return status <= SPARSE_NOT_SUPPORTED ? names[status] : "unrecognized status code";
}

const char *hipsparseGetErrorString(unsigned status) { return hipsparseGetErrorName(status); }

// Calls

SparseStatus sparse_reject(const char *call, const char *reason) {
  waveport_stand_in_reject(call, reason);
  return SPARSE_INVALID_VALUE;
}

static void announce(void) {
  waveport_stand_in_announce("hipSPARSE calls ran on a stand-in, not on rocSPARSE's kernels");
}

static void run_job(void *job) { ((const Job *)job)->run(job); }

SparseStatus sparse_submit(const SparseHandle *handle, Job job) {
  if (!handle) return SPARSE_NOT_INITIALIZED;
  if (job.alpha.type == NUMBER_OTHER || job.beta.type == NUMBER_OTHER)
    return sparse_reject(job.call, "a factor is null, or of an unknown type");
  if (job.operation > CONJUGATE_TRANSPOSE)
    return sparse_reject(job.call, "the operation is unknown");
  announce();
  return stand_in_submit(handle->stream, run_job, &job, sizeof job) ? SPARSE_SUCCESS
                                                                    : SPARSE_EXECUTION_FAILED;
}

SparseStatus sparse_await(const SparseHandle *handle, const char *call) {
  if (!handle) return SPARSE_NOT_INITIALIZED;
  announce();
  return waveport_stand_in_begin(call, handle->stream) ? SPARSE_SUCCESS : SPARSE_EXECUTION_FAILED;
}

Scalar sparse_scalar(const SparseHandle *handle, const void *scalar, NumberType type) {
  if (!handle || !scalar || type == NUMBER_OTHER) return (Scalar){.type = NUMBER_OTHER};
  return handle->scalars_on_device ? (Scalar){scalar, type, 0}
                                   : (Scalar){NULL, type, value_load(type, scalar, 0)};
}

Value sparse_value(const Job *job, Scalar scalar) {
  if (!scalar.on_device) return scalar.value;
  waveport_stand_in_touch(job->call, scalar.on_device, number_size(scalar.type), false);
  return value_load(scalar.type, scalar.on_device, 0);
}

void sparse_answer(const SparseHandle *handle, const char *call, void *result, NumberType type,
                   Value value) {
  if (handle->scalars_on_device) waveport_stand_in_touch(call, result, number_size(type), true);
  value_store(type, result, 0, value);
}

// The descriptor of the older API

OBJECT(Traits, hipsparseCreateMatDescr, hipsparseDestroyMatDescr)

#define TRAIT(Name, field)                                                                         \
  SparseStatus hipsparseSetMat##Name(Traits *traits, int value) {                                  \
    REQUIRE_GIVEN(traits);                                                                         \
    return traits->field = value, SPARSE_SUCCESS;                                                  \
  }                                                                                                \
  int hipsparseGetMat##Name(const Traits *traits) { return traits ? traits->field : 0; }
TRAIT(Type, kind)
TRAIT(FillMode, is_upper)
TRAIT(DiagType, has_unit_diagonal)
TRAIT(IndexBase, base)

// Sparse matrices and vectors

// Each of these also has a form for constant data.
#define ALSO(constant, name) __typeof__(name) constant __attribute__((alias(#name)));

static Array indices(void *data, int type) {
  return (Array){data,
                 type == INDEX_32   ? NUMBER_I32
                 : type == INDEX_64 ? NUMBER_I64
                                    : NUMBER_OTHER,
                 0};
}

static int index_type(Array array) { return array.type == NUMBER_I32 ? INDEX_32 : INDEX_64; }

static SparseStatus create(const char *call, Sparse **made, Sparse m, void *values, int type,
                           int base) {
  if (!made || m.rows < 0 || m.columns < 0 || m.count < 0 || (base != 0 && base != 1))
    return sparse_reject(call, "a size is negative, or the index base is neither 0 nor 1");
  m.values = (Array){values, number_type(type), 0};
  m.traits.base = base, m.batches = 1;
  if (m.outer.type == NUMBER_OTHER || m.inner.type == NUMBER_OTHER || m.values.type == NUMBER_OTHER)
    return waveport_stand_in_refuse("sparse data of this type"), SPARSE_NOT_SUPPORTED;
  *made = memcpy(stand_in_allocate(1, sizeof m), &m, sizeof m);
  return SPARSE_SUCCESS;
}

#define SHAPE int64_t rows, int64_t columns, int64_t count, void *outer, void *inner, void *values
#define CREATE(which, outer_type, inner_type)                                                      \
  create(__func__, made,                                                                           \
         (Sparse){which, rows, columns, count, indices(outer, outer_type),                         \
                  .inner = indices(inner, inner_type)},                                            \
         values, type, base)

SparseStatus hipsparseCreateCsr(Sparse **made, SHAPE, int outer_type, int inner_type, int base,
                                int type) {
  return CREATE(FORMAT_CSR, outer_type, inner_type);
}

SparseStatus hipsparseCreateCsc(Sparse **made, SHAPE, int outer_type, int inner_type, int base,
                                int type) {
  return CREATE(FORMAT_CSC, outer_type, inner_type);
}

SparseStatus hipsparseCreateCoo(Sparse **made, SHAPE, int both_types, int base, int type) {
  return CREATE(FORMAT_COO, both_types, both_types);
}

SparseStatus hipsparseCreateSpVec(Sparse **made, int64_t rows, int64_t count, void *outer,
                                  void *values, int outer_type, int base, int type) {
  return create(__func__, made,
                (Sparse){FORMAT_COO, rows, 1, count, .outer = indices(outer, outer_type)}, values,
                type, base);
}

ALSO(hipsparseCreateConstCsr, hipsparseCreateCsr)
ALSO(hipsparseCreateConstCsc, hipsparseCreateCsc)
ALSO(hipsparseCreateConstCoo, hipsparseCreateCoo)
ALSO(hipsparseCreateConstSpVec, hipsparseCreateSpVec)

SparseStatus hipsparseDestroySpMat(void *descriptor) { return free(descriptor), SPARSE_SUCCESS; }
ALSO(hipsparseDestroySpVec, hipsparseDestroySpMat)
ALSO(hipsparseDestroyDnMat, hipsparseDestroySpMat)
ALSO(hipsparseDestroyDnVec, hipsparseDestroySpMat)

SparseStatus hipsparseCsrSetPointers(Sparse *m, void *outer, void *inner, void *values) {
  REQUIRE_GIVEN(m);
  m->outer.data = outer, m->inner.data = inner, m->values.data = values, m->analysis = 0;
  return SPARSE_SUCCESS;
}
ALSO(hipsparseCscSetPointers, hipsparseCsrSetPointers)
ALSO(hipsparseCooSetPointers, hipsparseCsrSetPointers)

SparseStatus hipsparseSpMatGetSize(const Sparse *m, int64_t *rows, int64_t *columns,
                                   int64_t *count) {
  REQUIRE_GIVEN(m && rows && columns && count);
  *rows = m->rows, *columns = m->columns, *count = m->count;
  return SPARSE_SUCCESS;
}

SparseStatus hipsparseCsrGet(const Sparse *m, int64_t *rows, int64_t *columns, int64_t *count,
                             void **outer, void **inner, void **values, int *outer_type,
                             int *inner_type, int *base, int *type) {
  REQUIRE_GIVEN(m && outer && inner && values && outer_type && inner_type && base && type);
  *outer = m->outer.data, *inner = m->inner.data, *values = m->values.data;
  *outer_type = index_type(m->outer), *inner_type = index_type(m->inner);
  *base = m->traits.base, *type = number_hip_type(m->values.type);
  return hipsparseSpMatGetSize(m, rows, columns, count);
}
ALSO(hipsparseConstCsrGet, hipsparseCsrGet)
ALSO(hipsparseCscGet, hipsparseCsrGet)
ALSO(hipsparseConstCscGet, hipsparseCsrGet)

SparseStatus hipsparseCooGet(const Sparse *m, int64_t *rows, int64_t *columns, int64_t *count,
                             void **outer, void **inner, void **values, int *both_types, int *base,
                             int *type) {
  return hipsparseCsrGet(m, rows, columns, count, outer, inner, values, both_types, both_types,
                         base, type);
}
ALSO(hipsparseConstCooGet, hipsparseCooGet)

#define GETTER(name, Type, field)                                                                  \
  SparseStatus name(const Type *m, __typeof__(((Type *)0)->field) *value) {                        \
    REQUIRE_GIVEN(m && value);                                                                     \
    return *value = m->field, SPARSE_SUCCESS;                                                      \
  }
GETTER(hipsparseSpMatGetFormat, Sparse, format)
GETTER(hipsparseSpMatGetIndexBase, Sparse, traits.base)
GETTER(hipsparseSpVecGetIndexBase, Sparse, traits.base)
GETTER(hipsparseSpMatGetStridedBatch, Sparse, batches)

#define VALUES(Kind, Type, field)                                                                  \
  SETTING(Type, field, hipsparse##Kind##SetValues, hipsparse##Kind##GetValues)                     \
  ALSO(hipsparseConst##Kind##GetValues, hipsparse##Kind##GetValues)
VALUES(SpMat, Sparse, values.data)
VALUES(SpVec, Sparse, values.data)
VALUES(DnMat, Dense, matrix.data)
VALUES(DnVec, Dense, matrix.data)

SparseStatus hipsparseCsrSetStridedBatch(Sparse *m, int batches, int64_t outer, int64_t inner) {
  REQUIRE(m && batches > 0 && outer >= 0 && inner >= 0, "a count or a stride is out of range");
  m->batches = batches;
  m->outer.batch_stride = outer, m->inner.batch_stride = m->values.batch_stride = inner;
  return SPARSE_SUCCESS;
}

SparseStatus hipsparseCooSetStridedBatch(Sparse *m, int batches, int64_t stride) {
  return hipsparseCsrSetStridedBatch(m, batches, stride, stride);
}

static int *attribute_of(Sparse *m, int attribute, size_t size) {
  if (!m || size != sizeof(int)) return NULL;
  return attribute == ATTRIBUTE_FILL_MODE  ? &m->traits.is_upper
         : attribute == ATTRIBUTE_DIAGONAL ? &m->traits.has_unit_diagonal
                                           : NULL;
}

SparseStatus hipsparseSpMatSetAttribute(Sparse *m, int attribute, const int *value, size_t size) {
  REQUIRE(value && attribute_of(m, attribute, size), "there is no such attribute of that size");
  return *attribute_of(m, attribute, size) = *value, SPARSE_SUCCESS;
}

SparseStatus hipsparseSpMatGetAttribute(Sparse *m, int attribute, int *value, size_t size) {
  REQUIRE(value && attribute_of(m, attribute, size), "there is no such attribute of that size");
  return *value = *attribute_of(m, attribute, size), SPARSE_SUCCESS;
}

// Dense ones

SparseStatus hipsparseCreateDnMat(Dense **made, int64_t rows, int64_t columns, int64_t leading,
                                  void *values, int type, int order) {
  bool by_rows = order == ORDER_ROWS;
  Matrix m = matrix_of(values, number_type(type), by_rows ? columns : rows,
                       by_rows ? rows : columns, leading);
  REQUIRE(made && rows >= 0 && columns >= 0 && leading >= m.rows &&
              (by_rows || order == ORDER_COLUMNS),
          "a size, the leading dimension or the order is out of range");
  if (m.type == NUMBER_OTHER)
    return waveport_stand_in_refuse("hipSPARSE's dense data of this type"), SPARSE_NOT_SUPPORTED;
  *made = stand_in_allocate(1, sizeof **made);
  **made = (Dense){by_rows ? matrix_transpose(m, false) : m, 1, 0};
  return SPARSE_SUCCESS;
}

SparseStatus hipsparseCreateDnVec(Dense **made, int64_t size, void *values, int type) {
  return hipsparseCreateDnMat(made, size, 1, size, values, type, ORDER_COLUMNS);
}

SparseStatus hipsparseDnMatGet(const Dense *m, int64_t *rows, int64_t *columns, int64_t *leading,
                               void **values, int *type, int *order) {
  REQUIRE_GIVEN(m && rows && columns && leading && values && type && order);
  *rows = matrix_height(&m->matrix), *columns = matrix_width(&m->matrix);
  *leading = m->matrix.leading, *values = m->matrix.data, *type = number_hip_type(m->matrix.type);
  *order = m->matrix.transposed ? ORDER_ROWS : ORDER_COLUMNS;
  return SPARSE_SUCCESS;
}

SparseStatus hipsparseDnVecGet(const Dense *m, int64_t *size, void **values, int *type) {
  return hipsparseDnMatGet(m, size, &(int64_t){0}, &(int64_t){0}, values, type, &(int){0});
}

ALSO(hipsparseCreateConstDnMat, hipsparseCreateDnMat)
ALSO(hipsparseCreateConstDnVec, hipsparseCreateDnVec)
ALSO(hipsparseConstDnMatGet, hipsparseDnMatGet)
ALSO(hipsparseConstDnVecGet, hipsparseDnVecGet)

SparseStatus hipsparseDnMatSetStridedBatch(Dense *m, int batches, int64_t stride) {
  REQUIRE(m && batches > 0 && stride >= 0, "the count or the stride is out of range");
  return m->batches = batches, m->batch_stride = stride, SPARSE_SUCCESS;
}

SparseStatus hipsparseDnMatGetStridedBatch(const Dense *m, int *batches, int64_t *stride) {
  REQUIRE_GIVEN(m && batches && stride);
  return *batches = m->batches, *stride = m->batch_stride, SPARSE_SUCCESS;
}
