// hipSPARSE's arithmetic. It is done in complex double, and each result is rounded once.
#include "standin/fortran.h"
#include "standin/sparse.h"

#include <math.h>

#define EACH(e, entries)                                                                           \
  for (Entry *e = (entries).items; e < (entries).items + (entries).count; e++)

// A copy whose rows are contiguous, for the caller to free.
static Value *rows_of(const Job *job, const Matrix *m) {
  matrix_touch(job->call, m, false);
  int64_t height = matrix_height(m), width = matrix_width(m);
  Value *rows = stand_in_allocate(height * width, sizeof *rows);
  for (int64_t i = 0; i < height; i++)
    for (int64_t j = 0; j < width; j++) rows[i * width + j] = matrix_get(m, i, j);
  return rows;
}

// y = alpha * rows + beta * y, where a beta of zero leaves y unread.
static void store_rows(const Job *job, const Matrix *y, const Value *rows, Value beta) {
  Value alpha = sparse_value(job, job->alpha);
  matrix_touch(job->call, y, true);
  for (int64_t i = 0; i < matrix_height(y); i++)
    for (int64_t j = 0; j < matrix_width(y); j++)
      matrix_set(y, i, j, alpha * *rows++ + (beta ? beta * matrix_get(y, i, j) : 0));
}

static void add_multiple(Value *to, Value factor, const Value *from, int64_t count) {
  for (int64_t j = 0; j < count; j++) to[j] += factor * from[j];
}

static Array array_in_batch(Array array, int batch) {
  if (array.data)
    array.data = (char *)array.data + batch * array.batch_stride * number_size(array.type);
  return array;
}

void sparse_multiply(const Job *job) {
  for (int batch = 0; batch < job->y.batches; batch++) {
    Sparse a = job->a;
    a.outer = array_in_batch(a.outer, batch), a.inner = array_in_batch(a.inner, batch);
    a.values = array_in_batch(a.values, batch);
    Matrix x = matrix_advance(job->x.matrix, batch * job->x.batch_stride),
           y = matrix_advance(job->y.matrix, batch * job->y.batch_stride);
    int64_t width = matrix_width(&y);
    Entries entries = sparse_read(job->call, &a, job->operation);
    Value *in = rows_of(job, &x),
          *sums = stand_in_allocate(matrix_height(&y) * width, sizeof *sums);
    EACH(e, entries) add_multiple(sums + e->row * width, e->value, in + e->column * width, width);
    store_rows(job, &y, sums, sparse_value(job, job->beta));
    free(entries.items), free(in), free(sums);
  }
}

void sparse_sample(const Job *job) {
  Matrix turned = matrix_transpose(job->y.matrix, false);
  int64_t depth = matrix_width(&turned);
  Value *x = rows_of(job, &job->x.matrix), *y = rows_of(job, &turned);
  Value alpha = sparse_value(job, job->alpha), beta = sparse_value(job, job->beta);
  Entries entries = sparse_read(job->call, &job->c, PLAIN);
  EACH(e, entries) {
    Value sum = 0;
    for (int64_t k = 0; k < depth; k++) sum += x[e->row * depth + k] * y[e->column * depth + k];
    e->value = alpha * sum + (beta ? beta * e->value : 0);
  }
  sparse_write(job->call, &job->c, entries, WRITE_VALUES);
  free(entries.items), free(x), free(y);
}

// Sums and products of sparse matrices

// A matrix's entries, row by row.
typedef struct {
  Entries entries;
  int64_t *starts;
} Rows;

static Rows read_rows(const Job *job, const Sparse *m, Operation operation) {
  Entries entries = sparse_read(job->call, m, operation);
  sparse_sort(entries, false);
  return (Rows){entries, sparse_row_starts(entries, operation == PLAIN ? m->rows : m->columns)};
}

static Entries row_of(Rows rows, int64_t i) {
  return (Entries){rows.entries.items + rows.starts[i], rows.starts[i + 1] - rows.starts[i]};
}

static void free_rows(Rows rows) { free(rows.entries.items), free(rows.starts); }

// Adds up the terms of one row after another.
typedef struct {
  Entries entries;
  int64_t room, row_start;
  int64_t *places; // of each column's last entry, plus one
} Sums;

static void add_terms(Sums *sums, int64_t row, Value factor, Entries terms) {
  Entries *out = &sums->entries;
  if (out->count + terms.count > sums->room) {
    sums->room = 2 * (out->count + terms.count);
    Entry *more = stand_in_allocate(sums->room, sizeof *more);
    for (int64_t i = 0; i < out->count; i++) more[i] = out->items[i];
    free(out->items), out->items = more;
  }
  EACH(term, terms) {
    int64_t *place = &sums->places[term->column];
    if (*place <= sums->row_start) {
      out->items[out->count] = (Entry){row, term->column, 0, 0};
      *place = ++out->count;
    }
    out->items[*place - 1].value += factor * term->value;
  }
}

static Entries combine(const Job *job, bool multiplies) {
  Rows a = read_rows(job, &job->a, PLAIN), b = read_rows(job, &job->b, PLAIN);
  Value alpha = sparse_value(job, job->alpha), beta = sparse_value(job, job->beta);
  Sums sums = {{stand_in_allocate(1, sizeof(Entry)), 0},
               .places = stand_in_allocate(job->b.columns, sizeof(int64_t))};
  for (int64_t i = 0; i < job->a.rows; i++, sums.row_start = sums.entries.count) {
    if (multiplies) {
      EACH(e, row_of(a, i)) add_terms(&sums, i, alpha * e->value, row_of(b, e->column));
    } else {
      add_terms(&sums, i, alpha, row_of(a, i));
      add_terms(&sums, i, beta, row_of(b, i));
    }
    sparse_sort((Entries){sums.entries.items + sums.row_start, sums.entries.count - sums.row_start},
                false);
  }
  free_rows(a), free_rows(b), free(sums.places);
  return sums.entries;
}

Entries sparse_sum(const Job *job) { return combine(job, false); }
Entries sparse_product(const Job *job) { return combine(job, true); }

void sparse_add(const Job *job) {
  Entries entries = sparse_sum(job);
  sparse_write(job->call, &job->c, entries, WRITE_ALL);
  free(entries.items);
}

// Solving

static void note_zero(const Job *job, const Sparse *m, int64_t row) {
  row += m->traits.base;
  if (job->pivot && (!job->pivot->has_zero || row < job->pivot->row))
    *job->pivot = (Pivot){true, row};
}

// Entries in the other triangle are ignored.
void sparse_solve(const Job *job) {
  const Sparse *a = &job->a;
  Rows rows = read_rows(job, a, job->operation);
  bool is_upper = a->traits.is_upper != (job->operation != PLAIN);
  int64_t width = matrix_width(&job->y.matrix);
  Value *x = rows_of(job, &job->x.matrix);
  for (int64_t step = 0; step < a->rows; step++) {
    int64_t i = is_upper ? a->rows - 1 - step : step;
    Value diagonal = 0;
    EACH(e, row_of(rows, i)) {
      if (e->column == i)
        diagonal += e->value;
      else if ((e->column > i) == is_upper)
        add_multiple(x + i * width, -e->value, x + e->column * width, width);
    }
    if (a->traits.has_unit_diagonal) continue;
    if (!diagonal) note_zero(job, a, i);
    for (int64_t j = 0; j < width; j++) x[i * width + j] /= diagonal;
  }
  store_rows(job, &job->y.matrix, x, 0);
  free_rows(rows), free(x);
}

// A factorisation that is under way.
typedef struct {
  Rows rows;
  Entry **in_row; // the current row's entry in each column, or NULL
  Value *diagonal;
} Factors;

static void eliminate(const Factors *f, int64_t i, Entry *e) {
  if (e->column >= i || !f->diagonal[e->column]) return;
  e->value /= f->diagonal[e->column];
  EACH(above, row_of(f->rows, e->column)) {
    Entry *target = f->in_row[above->column];
    if (above->column > e->column && target) target->value -= e->value * above->value;
  }
}

static void take_root(const Factors *f, int64_t i, Entry *e) {
  if (e->column > i) return;
  EACH(above, row_of(f->rows, e->column)) {
    const Entry *left = f->in_row[above->column];
    if (above->column < e->column && left) e->value -= left->value * conj(above->value);
  }
  if (e->column == i)
    e->value = sqrt(fabs(creal(e->value)));
  else if (f->diagonal[e->column])
    e->value /= f->diagonal[e->column];
}

static void factor(const Job *job, void (*update)(const Factors *, int64_t row, Entry *)) {
  const Sparse *c = &job->c;
  Factors f = {read_rows(job, c, PLAIN), stand_in_allocate(c->rows, sizeof(Entry *)),
               stand_in_allocate(c->rows, sizeof(Value))};
  for (int64_t i = 0; i < c->rows; i++) {
    EACH(e, row_of(f.rows, i)) f.in_row[e->column] = e;
    EACH(e, row_of(f.rows, i)) update(&f, i, e);
    if (f.in_row[i]) f.diagonal[i] = f.in_row[i]->value;
    if (!f.diagonal[i]) note_zero(job, c, i);
    EACH(e, row_of(f.rows, i)) f.in_row[e->column] = NULL;
  }
  Matrix values = vector_of(c->values.data, c->values.type, f.rows.entries.count);
  matrix_touch(job->call, &values, true);
  EACH(e, f.rows.entries) vector_set(&values, e->slot, e->value);
  free_rows(f.rows), free(f.in_row), free(f.diagonal);
}

void sparse_factor_lu(const Job *job) { factor(job, eliminate); }
void sparse_factor_cholesky(const Job *job) { factor(job, take_root); }

// The diagonals go from the lowest up, each indexed by its row. The outer two may be absent.
void sparse_solve_banded(const Job *job) {
  FORTRAN_FAMILY(gbsv, gbsv, gbsv);
  enum { REACH = DIAGONAL_LIMIT / 2, HEIGHT = 3 * REACH + 1 };
  const Matrix *y = &job->y.matrix;
  int64_t n = matrix_height(y);
  matrix_touch(job->call, y, true);
  for (int d = 0; d < DIAGONAL_LIMIT; d++) matrix_touch(job->call, &job->diagonals[d], false);
  Matrix all = matrix_clone(y, NUMBER_C64);
  for (int64_t system = 0; system < all.columns; system++) {
    Matrix band = matrix_new(NUMBER_C64, HEIGHT, n), pivots = matrix_new(NUMBER_I32, 1, n);
    for (int d = 0; d < DIAGONAL_LIMIT; d++) {
      const Matrix *diagonal = &job->diagonals[d];
      for (int64_t i = 0, j = d - REACH; diagonal->data && i < n; i++, j++)
        if (j >= 0 && j < n)
          matrix_set(&band, HEIGHT - 1 - d, j,
                     matrix_get(diagonal, i, system % matrix_width(diagonal)));
    }
    FORTRAN(gbsv, NUMBER_C64, INT(n), INT(REACH), INT(REACH), INT(1), COLUMNS_OF(&band),
            pivots.data, (Value *)all.data + system * n, INT(all.leading), INT(0));
    free(band.data), free(pivots.data);
  }
  matrix_copy(y, &all);
  free(all.data);
}
