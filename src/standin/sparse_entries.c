// Between hipSPARSE's formats and lists of entries.
#include "standin/sparse.h"

static void touch(const char *call, Array array, int64_t count, bool writes) {
  waveport_stand_in_touch(call, array.data, count * number_size(array.type), writes);
}

// Ends the program unless the index is from 0 up to, but not, `limit`.
static int64_t read_index(const char *call, const Sparse *m, Array array, int64_t at,
                          int64_t limit) {
  int64_t index = array.type == NUMBER_I32 ? ((const int32_t *)array.data)[at]
                                           : ((const int64_t *)array.data)[at];
  if (index < m->traits.base || index - m->traits.base >= limit)
    waveport_stand_in_fail("memory-fault", call,
                           "met an index or an offset that is outside its sparse matrix");
  return index - m->traits.base;
}

static int64_t outer_size(const Sparse *m) {
  return m->format == FORMAT_CSC ? m->columns : m->rows;
}

// Sets each entry's row to its outer index. Some older calls do not say how many entries there are.
static Entries read_outer(const char *call, const Sparse *m) {
  int64_t size = outer_size(m), count = m->count;
  if (!count || !size) return (Entries){stand_in_allocate(1, sizeof(Entry)), 0};
  touch(call, m->outer, m->format == FORMAT_COO ? count : size + 1, false);
  if (m->format != FORMAT_COO) count = read_index(call, m, m->outer, size, count + 1);
  Entries entries = {stand_in_allocate(count, sizeof(Entry)), count};
  for (int64_t i = 0; m->format == FORMAT_COO && i < count; i++)
    entries.items[i].row = read_index(call, m, m->outer, i, size);
  for (int64_t line = 0, i = 0; m->format != FORMAT_COO && line < size; line++)
    for (int64_t end = read_index(call, m, m->outer, line + 1, count + 1); i < end; i++)
      entries.items[i].row = line;
  return entries;
}

Entries sparse_read(const char *call, const Sparse *m, Operation operation) {
  Entries entries = read_outer(call, m);
  bool by_columns = m->format == FORMAT_CSC, has_inner = m->inner.data || m->columns > 1;
  if (has_inner) touch(call, m->inner, entries.count, false);
  if (m->values.data) touch(call, m->values, entries.count, false);
  for (int64_t i = 0; i < entries.count; i++) {
    int64_t outer = entries.items[i].row,
            inner =
                has_inner ? read_index(call, m, m->inner, i, by_columns ? m->rows : m->columns) : 0;
    Value value = m->values.data ? value_load(m->values.type, m->values.data, i) : 0;
    bool flips = by_columns != (operation != PLAIN);
    entries.items[i] = (Entry){flips ? inner : outer, flips ? outer : inner, i,
                               operation == CONJUGATE_TRANSPOSE ? conj(value) : value};
  }
  return entries;
}

static int compare(const void *first, const void *second, void *by_columns) {
  const Entry *a = first, *b = second;
  int64_t rows = a->row - b->row, columns = a->column - b->column;
  int64_t order = columns && (*(bool *)by_columns || !rows) ? columns
                  : rows                                    ? rows
                                                            : a->slot - b->slot;
  return (order > 0) - (order < 0);
}

void sparse_sort(Entries entries, bool by_columns) {
  int64_t i = 1;
  while (i < entries.count && compare(&entries.items[i - 1], &entries.items[i], &by_columns) <= 0)
    i++;
  if (i < entries.count) qsort_r(entries.items, entries.count, sizeof(Entry), compare, &by_columns);
}

static int64_t *starts_of(Entries entries, int64_t count, bool of_columns) {
  int64_t *starts = stand_in_allocate(count + 1, sizeof *starts);
  for (int64_t i = 0; i < entries.count; i++)
    starts[(of_columns ? entries.items[i].column : entries.items[i].row) + 1]++;
  for (int64_t i = 0; i < count; i++) starts[i + 1] += starts[i];
  return starts;
}

int64_t *sparse_row_starts(Entries entries, int64_t count) {
  return starts_of(entries, count, false);
}

static void write_index(const Sparse *m, Array array, int64_t at, int64_t index) {
  if (array.type == NUMBER_I32)
    ((int32_t *)array.data)[at] = index + m->traits.base;
  else
    ((int64_t *)array.data)[at] = index + m->traits.base;
}

static void write_offsets(const char *call, const Sparse *m, Entries entries) {
  int64_t size = outer_size(m), *starts = starts_of(entries, size, m->format == FORMAT_CSC);
  touch(call, m->outer, size + 1, true);
  for (int64_t i = 0; i <= size; i++) write_index(m, m->outer, i, starts[i]);
  free(starts);
}

void sparse_write(const char *call, const Sparse *m, Entries entries, unsigned parts) {
  bool writes_rows = parts & WRITE_OUTER && m->format == FORMAT_COO;
  if (parts & WRITE_OUTER && !writes_rows) write_offsets(call, m, entries);
  if (writes_rows) touch(call, m->outer, entries.count, true);
  if (parts & WRITE_INNER) touch(call, m->inner, entries.count, true);
  if (parts & WRITE_VALUES) touch(call, m->values, entries.count, true);
  for (int64_t i = 0; i < entries.count; i++) {
    const Entry *entry = &entries.items[i];
    if (writes_rows) write_index(m, m->outer, i, entry->row);
    if (parts & WRITE_INNER)
      write_index(m, m->inner, i, m->format == FORMAT_CSC ? entry->row : entry->column);
    if (parts & WRITE_VALUES) value_store(m->values.type, m->values.data, i, entry->value);
  }
}

Entries sparse_from_dense(const char *call, const Matrix *m) {
  matrix_touch(call, m, false);
  Entries entries = {0};
  for (int64_t j = 0; j < matrix_width(m); j++)
    for (int64_t i = 0; i < matrix_height(m); i++) entries.count += matrix_get(m, i, j) != 0;
  Entry *next = entries.items = stand_in_allocate(entries.count, sizeof(Entry));
  for (int64_t i = 0; i < matrix_height(m); i++)
    for (int64_t j = 0; j < matrix_width(m); j++)
      if (matrix_get(m, i, j)) *next++ = (Entry){i, j, 0, matrix_get(m, i, j)};
  return entries;
}

// Conversions

static void store_sorted(const Job *job, Entries entries) {
  const Sparse *c = &job->c;
  sparse_sort(entries, c->format == FORMAT_CSC);
  sparse_write(job->call, c, entries, c->values.data ? WRITE_ALL : WRITE_OUTER | WRITE_INNER);
  free(entries.items);
}

void sparse_compress(const Job *job) {
  store_sorted(job, sparse_from_dense(job->call, &job->x.matrix));
}
void sparse_convert(const Job *job) { store_sorted(job, sparse_read(job->call, &job->a, PLAIN)); }

void sparse_place(const char *call, const Sparse *m, const Matrix *to) {
  Entries entries = sparse_read(call, m, PLAIN);
  for (const Entry *e = entries.items; e < entries.items + entries.count; e++)
    matrix_set(to, e->row, e->column, e->value);
  free(entries.items);
}

void sparse_scatter(const Job *job) {
  matrix_touch(job->call, &job->y.matrix, true);
  sparse_place(job->call, &job->a, &job->y.matrix);
}

void sparse_to_dense(const Job *job) {
  const Matrix *y = &job->y.matrix;
  matrix_touch(job->call, y, true);
  for (int64_t j = 0; j < matrix_width(y); j++)
    for (int64_t i = 0; i < matrix_height(y); i++) matrix_set(y, i, j, 0);
  sparse_scatter(job);
}

void sparse_gather(const Job *job) {
  Entries entries = sparse_read(job->call, &job->c, PLAIN);
  for (Entry *e = entries.items; e < entries.items + entries.count; e++) {
    Matrix element = matrix_advance(vector_of(job->x.matrix.data, job->x.matrix.type, 1), e->row);
    matrix_touch(job->call, &element, false); // older calls do not give the vector's length
    e->value = vector_get(&element, 0);
  }
  sparse_write(job->call, &job->c, entries, WRITE_VALUES);
  free(entries.items);
}
