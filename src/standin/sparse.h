// What the files of the hipSPARSE stand-in share. Every format is read into one list of entries and
// written from one, so each operation is written once, for all formats and types.
#pragma once

#include "standin/matrix.h"

typedef enum {
  SPARSE_SUCCESS,
  SPARSE_NOT_INITIALIZED,
  SPARSE_INVALID_VALUE = 3,
  SPARSE_EXECUTION_FAILED = 6,
  SPARSE_ZERO_PIVOT = 9,
  SPARSE_NOT_SUPPORTED,
} SparseStatus;

// hipSPARSE's numbers.
typedef enum { FORMAT_CSR = 1, FORMAT_CSC, FORMAT_COO } Format;
typedef enum { PLAIN, TRANSPOSE, CONJUGATE_TRANSPOSE } Operation;

typedef struct {
  void *stream;
  int scalars_on_device;
} SparseHandle;

// hipsparseMatDescr_t
typedef struct {
  int kind, is_upper, has_unit_diagonal, base;
} Traits;

typedef struct {
  void *data;
  NumberType type;
  int64_t batch_stride;
} Array;

// A sparse vector is a matrix of one column in COO, with no `inner` array.
typedef struct {
  Format format;
  int64_t rows, columns, count;
  Array outer, inner, values; // `outer` holds the offsets, or COO's rows
  Traits traits;
  int batches;
  int analysis; // the solve that it was first analysed for, or 0
} Sparse;

// A dense vector is a matrix of one column.
typedef struct {
  Matrix matrix;
  int batches;
  int64_t batch_stride;
} Dense;

// Its indices count from 0. `slot` is its place in the arrays.
typedef struct {
  int64_t row, column, slot;
  Value value;
} Entry;

typedef struct {
  Entry *items; // for the caller to free
  int64_t count;
} Entries;

typedef struct {
  const void *on_device; // or NULL
  NumberType type;
  Value value;
} Scalar;

// Where a factorisation or a solve met its first zero on the diagonal.
typedef struct {
  bool has_zero;
  int row;
} Pivot;

enum { DIAGONAL_LIMIT = 5 };

// One call. Each operation says which parts it uses.
typedef struct Job Job;
struct Job {
  const char *call;
  void (*run)(const Job *job);
  Scalar alpha, beta;
  Operation operation; // of `a`
  Sparse a, b, c;
  Dense x, y;
  Matrix diagonals[DIAGONAL_LIMIT];
  Pivot *pivot;
};

enum { WRITE_OUTER = 1, WRITE_INNER = 2, WRITE_VALUES = 4, WRITE_ALL = 7 };

#pragma GCC visibility push(hidden)

// Runs the job in its stream's order. One that gives the host an answer is `awaited` instead, and
// cannot be captured in a graph.
SparseStatus sparse_submit(const SparseHandle *handle, Job job);
SparseStatus sparse_await(const SparseHandle *handle, const char *call);

// Tells the user, and returns the status.
SparseStatus sparse_reject(const char *call, const char *reason);

// Takes a host's scalar now, and a device's when sparse_value is called.
Scalar sparse_scalar(const SparseHandle *handle, const void *scalar, NumberType type);
Value sparse_value(const Job *job, Scalar scalar);
// Gives a result, on the host or the device as the pointer mode says.
void sparse_answer(const SparseHandle *handle, const char *call, void *result, NumberType type,
                   Value value);

// The entries of op(m), in the order of its arrays. An index outside the matrix ends the program.
// With no array of values, they are zero.
Entries sparse_read(const char *call, const Sparse *m, Operation operation);
// By rows and then columns, or the other way; equal entries keep their order.
void sparse_sort(Entries entries, bool by_columns);
// Where each of `count` rows starts among sorted entries, and where the last ends. The caller
// frees.
int64_t *sparse_row_starts(Entries entries, int64_t count);
// Writes entries that are in the format's order.
void sparse_write(const char *call, const Sparse *m, Entries entries, unsigned parts);

// Stores each entry in a dense matrix, which may be on the host.
void sparse_place(const char *call, const Sparse *m, const Matrix *to);

// The entries that are not zero, of a + b and of a * b. All are sorted by rows.
Entries sparse_from_dense(const char *call, const Matrix *m);
Entries sparse_sum(const Job *job);
Entries sparse_product(const Job *job);

// The operations, for a job's `run`.
void sparse_multiply(const Job *job);  // y = alpha * op(a) * x + beta * y
void sparse_sample(const Job *job);    // c = alpha * x * y + beta * c, at c's entries
void sparse_solve(const Job *job);     // op(a) * y = alpha * x
void sparse_to_dense(const Job *job);  // y = a
void sparse_compress(const Job *job);  // c = x
void sparse_convert(const Job *job);   // c = a, in another format
void sparse_add(const Job *job);       // c = alpha * a + beta * b
void sparse_gather(const Job *job);    // c = x, at c's entries
void sparse_scatter(const Job *job);   // y = a, at a's entries
void sparse_factor_lu(const Job *job); // c, in place and with no fill
void sparse_factor_cholesky(const Job *job);
// Solves each column of y in place. `diagonals` has a column for each of y's, or one for all.
void sparse_solve_banded(const Job *job);

#pragma GCC visibility pop

// For functions whose handle is named `handle`.
#define SUBMIT(function, ...) sparse_submit(handle, (Job){__func__, function, __VA_ARGS__})
#define FACTORS(type)                                                                              \
  .alpha = sparse_scalar(handle, alpha, type), .beta = sparse_scalar(handle, beta, type)
#define REQUIRE(condition, reason)                                                                 \
  if (!(condition)) return sparse_reject(__func__, reason)
#define REQUIRE_GIVEN(condition) REQUIRE(condition, "an argument is null")
#define AWAIT()                                                                                    \
  SparseStatus status = sparse_await(handle, __func__);                                            \
  if (status) return status

static inline Matrix dense_operate(Matrix m, Operation operation) {
  return operation == PLAIN ? m : matrix_transpose(m, operation == CONJUGATE_TRANSPOSE);
}
