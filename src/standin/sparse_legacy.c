// hipSPARSE's older API, whose calls take arrays. Those with a letter for their type are in
// sparse_typed.inc.
#include "standin/sparse.h"

#include <limits.h>

enum { BY_COLUMNS = 1, NUMERIC = 1 };

// For a size that a call is not told.
static const int64_t unknown = INT_MAX;

static Sparse sparse_of(Format format, int64_t rows, int64_t columns, int64_t count,
                        const int *outer, const int *inner, const Traits *traits) {
  return (Sparse){format,
                  rows,
                  columns,
                  count,
                  {(void *)outer, NUMBER_I32, 0},
                  {(void *)inner, NUMBER_I32, 0},
                  .traits = *traits,
                  .batches = 1};
}

static Sparse with_values(Sparse m, const void *values, NumberType type) {
  m.values = (Array){(void *)values, type, 0};
  return m;
}

static Dense dense_of(const void *data, NumberType type, int64_t rows, int64_t columns,
                      int64_t leading) {
  return (Dense){matrix_of(data, type, rows, columns, leading), 1, 0};
}

#define BASE(number) (&(Traits){.base = (number)})
#define REQUIRE_COUNTS(bits) REQUIRE((bits) >= 0, "a size is negative")

// Indices

static void convert_rows(const Job *job) {
  Entries entries = sparse_read(job->call, &job->a, PLAIN);
  sparse_write(job->call, &job->c, entries, WRITE_OUTER);
  free(entries.items);
}

SparseStatus hipsparseXcoo2csr(const SparseHandle *handle, const int *rows, int count, int m,
                               int *offsets, int base) {
  REQUIRE_COUNTS(count | m);
  return SUBMIT(convert_rows, .a = sparse_of(FORMAT_COO, m, 1, count, rows, NULL, BASE(base)),
                .c = sparse_of(FORMAT_CSR, m, 1, count, offsets, NULL, BASE(base)));
}

SparseStatus hipsparseXcsr2coo(const SparseHandle *handle, const int *offsets, int count, int m,
                               int *rows, int base) {
  REQUIRE_COUNTS(count | m);
  return SUBMIT(convert_rows, .a = sparse_of(FORMAT_CSR, m, 1, count, offsets, NULL, BASE(base)),
                .c = sparse_of(FORMAT_COO, m, 1, count, rows, NULL, BASE(base)));
}

static void count_up(const Job *job) {
  matrix_touch(job->call, &job->y.matrix, true);
  for (int64_t i = 0; i < job->y.matrix.rows; i++) matrix_set(&job->y.matrix, i, 0, i);
}

SparseStatus hipsparseCreateIdentityPermutation(const SparseHandle *handle, int n, int *order) {
  REQUIRE_COUNTS(n);
  return SUBMIT(count_up, .y = dense_of(order, NUMBER_I32, n, 1, n));
}

// The permutation moves with the entries, as if it were their values.
static void sort(const Job *job) {
  Entries entries = sparse_read(job->call, &job->c, PLAIN);
  sparse_sort(entries, false);
  sparse_write(job->call, &job->c, entries,
               job->c.values.data ? WRITE_ALL : WRITE_OUTER | WRITE_INNER);
  free(entries.items);
}

// rocSPARSE sorts COO by as many bits as each size has. An index past the matrix, which some
// programs use to send entries to the end, is in order only if it has no more.
static int64_t sorted_range(int size) { return size > 0 ? 1LL << (32 - __builtin_clz(size)) : 1; }

#define SORT(format, rows, columns, outer, inner, traits)                                          \
  REQUIRE_COUNTS(m | n | count);                                                                   \
  return SUBMIT(sort,                                                                              \
                .c = with_values(sparse_of(format, rows, columns, count, outer, inner, traits),    \
                                 order, NUMBER_I32))
#define SORT_SHAPE const SparseHandle *handle, int m, int n, int count

SparseStatus hipsparseXcoosortByRow(SORT_SHAPE, int *rows, int *columns, int *order) {
  SORT(FORMAT_COO, sorted_range(m), sorted_range(n), rows, columns, BASE(0));
}

SparseStatus hipsparseXcoosortByColumn(SORT_SHAPE, int *rows, int *columns, int *order) {
  SORT(FORMAT_COO, sorted_range(n), sorted_range(m), columns, rows, BASE(0));
}

SparseStatus hipsparseXcsrsort(SORT_SHAPE, const Traits *traits, int *offsets, int *columns,
                               int *order) {
  REQUIRE_GIVEN(traits);
  SORT(FORMAT_CSR, m, n, offsets, columns, traits);
}

SparseStatus hipsparseXcscsort(SORT_SHAPE, const Traits *traits, int *offsets, int *rows,
                               int *order) {
  REQUIRE_GIVEN(traits);
  SORT(FORMAT_CSR, n, m, offsets, rows, traits);
}

WORKSPACE_QUERY(hipsparseXcoosort_bufferSizeExt, size_t, 6)
WORKSPACE_QUERY(hipsparseXcsrsort_bufferSizeExt, size_t, 6)
WORKSPACE_QUERY(hipsparseXcscsort_bufferSizeExt, size_t, 6)

SparseStatus hipsparseCsr2cscEx2(SORT_SHAPE, const void *values, const int *offsets,
                                 const int *columns, void *new_values, int *new_offsets, int *rows,
                                 int hip_type, int action, int base) {
  NumberType type = number_type(hip_type);
  REQUIRE_COUNTS(m | n | count);
  REQUIRE(type != NUMBER_OTHER, "the type is unknown");
  Sparse a = sparse_of(FORMAT_CSR, m, n, count, offsets, columns, BASE(base)),
         c = sparse_of(FORMAT_CSC, m, n, count, new_offsets, rows, BASE(base));
  if (action == NUMERIC) a = with_values(a, values, type), c = with_values(c, new_values, type);
  return SUBMIT(sparse_convert, .a = a, .c = c);
}

WORKSPACE_QUERY(hipsparseCsr2cscEx2_bufferSize, size_t, 14)

// Counting

#define PATTERN(m)                                                                                 \
  const Traits *m##_traits, int m##_count, const int *m##_offsets, const int *m##_columns
#define CSR(name)                                                                                  \
  sparse_of(FORMAT_CSR, m, n, name##_count, name##_offsets, name##_columns, name##_traits)

SparseStatus hipsparseXcsrgeam2Nnz(const SparseHandle *handle, int m, int n, PATTERN(a), PATTERN(b),
                                   const Traits *traits, int *offsets, int *total) {
  REQUIRE_GIVEN(a_traits && b_traits && traits && total);
  REQUIRE_COUNTS(m | n | a_count | b_count);
  AWAIT();
  Entries entries = sparse_sum(&(Job){__func__, .a = CSR(a), .b = CSR(b)});
  Sparse c = sparse_of(FORMAT_CSR, m, n, 0, offsets, NULL, traits);
  sparse_write(__func__, &c, entries, WRITE_OUTER);
  sparse_answer(handle, __func__, total, NUMBER_I32, entries.count);
  return free(entries.items), SPARSE_SUCCESS;
}

static SparseStatus count_dense(const char *call, const SparseHandle *handle, Matrix x, int *counts,
                                int *total) {
  SparseStatus status = sparse_await(handle, call);
  if (status) return status;
  Entries entries = sparse_from_dense(call, &x);
  int64_t height = matrix_height(&x), *starts = sparse_row_starts(entries, height);
  waveport_stand_in_touch(call, counts, height * sizeof *counts, true);
  for (int64_t i = 0; i < height; i++) counts[i] = starts[i + 1] - starts[i];
  sparse_answer(handle, call, total, NUMBER_I32, entries.count);
  return free(entries.items), free(starts), SPARSE_SUCCESS;
}

// Pivots

// An analysis finds the rows that have no entry on the diagonal.
static void find_gap(const Job *job) {
  Entries entries = sparse_read(job->call, &job->a, PLAIN);
  int64_t whole = 0; // the rows before this have one
  for (const Entry *e = entries.items; e < entries.items + entries.count; e++)
    whole += e->row == whole && e->column == whole;
  *job->pivot =
      (Pivot){whole < job->a.rows && !job->a.traits.has_unit_diagonal, whole + job->a.traits.base};
  free(entries.items);
}

#define PIVOT(Name, name)                                                                          \
  OBJECT(Pivot, hipsparseCreate##Name##Info, hipsparseDestroy##Name##Info)                         \
  SparseStatus hipsparseX##name##_zeroPivot(const SparseHandle *handle, const Pivot *pivot,        \
                                            int *row) {                                            \
    REQUIRE_GIVEN(pivot && row);                                                                   \
    AWAIT();                                                                                       \
    sparse_answer(handle, __func__, row, NUMBER_I32, pivot->has_zero ? pivot->row : -1);           \
    return pivot->has_zero ? SPARSE_ZERO_PIVOT : SPARSE_SUCCESS;                                   \
  }
PIVOT(Csrilu02, csrilu02)
PIVOT(Csric02, csric02)
PIVOT(Csrsv2, csrsv2)

// What the typed calls share

#define ARRAYS const Traits *traits, const void *values, const int *offsets, const int *indices
#define MATRIX(format, rows, columns, count)                                                       \
  with_values(sparse_of(format, rows, columns, count, offsets, indices, traits), values, TYPE)
#define SQUARE MATRIX(FORMAT_CSR, m, m, count)
#define COLUMN(data, length) dense_of(data, TYPE, length, 1, length)
#define REQUIRE_MATRIX(sizes)                                                                      \
  REQUIRE_GIVEN(traits);                                                                           \
  REQUIRE_COUNTS(sizes)
#define REQUIRE_GENERAL()                                                                          \
  if (traits->kind)                                                                                \
  return waveport_stand_in_refuse("products of sparse matrices that are stored by halves"),        \
         SPARSE_NOT_SUPPORTED

// `layout` says how each diagonal is laid out, and `y` how the right-hand sides are.
static SparseStatus solve_banded(const char *call, const SparseHandle *handle, Matrix layout,
                                 void *const diagonals[DIAGONAL_LIMIT], Matrix y) {
  if (y.rows < 0 || y.columns < 0 || y.leading < y.rows)
    return sparse_reject(call, "a size is negative, or a stride is too short");
  Job job = {call, sparse_solve_banded, .y.matrix = y};
  for (int i = 0; i < DIAGONAL_LIMIT; i++)
    if ((layout.data = diagonals[i])) job.diagonals[i] = layout;
  return sparse_submit(handle, job);
}

#define TRIDIAGONAL void *below, void *diagonal, void *above
#define THREE ((void *[]){NULL, below, diagonal, above, NULL})
#define INTERLEAVED matrix_transpose(matrix_of(y, TYPE, batches, m, batches), false)

// NOLINTBEGIN(readability-duplicate-include)
#define NAME(name) hipsparseS##name
#define TYPE NUMBER_F32
#include "standin/sparse_typed.inc"
#define NAME(name) hipsparseD##name
#define TYPE NUMBER_F64
#include "standin/sparse_typed.inc"
#define NAME(name) hipsparseC##name
#define TYPE NUMBER_C32
#include "standin/sparse_typed.inc"
#define NAME(name) hipsparseZ##name
#define TYPE NUMBER_C64
#include "standin/sparse_typed.inc"
// NOLINTEND(readability-duplicate-include)
