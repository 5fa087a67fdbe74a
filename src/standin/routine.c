// A call is read into a job, checked, and then run once for each batch. Operands of one of
// Fortran's types go straight to OpenBLAS. Others are widened to double and rounded once
// afterwards, which is at least as exact as a GPU's accumulation.
#include "standin/routine.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { POINTER_MODE_DEVICE = 1, LONGEST_SCALAR = 5 * sizeof(double) };

typedef struct {
  const Parameter *parameter;
  int64_t stride;
  bool on_host;
  _Alignas(Value) char copy[LONGEST_SCALAR]; // of what is read from the host
} Operand;

typedef struct {
  const Form *form;
  Call call;
  Operand operands[OPERAND_LIMIT];
  int operand_count;
  bool any_step, answers_host;
} Job;

// ROCm's first number for each option, and the letters from there on.
static const struct {
  int first;
  const char *letters;
} options[] = {
    [OP] = {111, "NTC"},      [OP_B] = {111, "NTC"},    [SIDE] = {141, "LR"},
    [TRIANGLE] = {121, "UL"}, [DIAGONAL] = {131, "NU"}, [JOB] = {201, "NV"},
    [RANGE] = {221, "AVI"},   [JOB_U] = {0, "ASON"},    [JOB_V] = {0, "ASON"},
};

static bool is_option(Kind kind) { return kind >= OP && kind <= JOB_V; }
static bool is_operand(Kind kind) { return kind >= MATRIX && kind <= SCALAR; }
static bool has_leading(Kind kind) { return kind >= MATRIX && kind <= VECTOR; }

// Returns 0 if the number is none of the option's.
static unsigned char letter_of(Kind option, int number) {
  const char *letters = options[option].letters;
  if (!options[option].first) return strchr(letters, (char)number) ? (char)number : 0;
  unsigned index = (unsigned)number - options[option].first;
  return index < strlen(letters) ? letters[index] : 0;
}

// The type of alpha and beta, from hipblasComputeType_t, or from ROCm 6's data type.
static NumberType compute_type(unsigned compute) {
  enum { FIRST_OLD_TYPE = 150 };
  switch (compute) { // rocBLAS has none of the fast and pedantic ones between these
  case 0: return NUMBER_F16;
  case 2: return NUMBER_F32;
  case 7: return NUMBER_F64;
  case 9: return NUMBER_I32;
  default: return compute >= FIRST_OLD_TYPE ? number_type(compute) : NUMBER_OTHER;
  }
}

// Reading

typedef struct {
  va_list arguments;
  NumberType next_type, scalar_type;
} Reader;

static int64_t read_integer(Reader *reader, const Form *form) {
  return form->wide ? va_arg(reader->arguments, int64_t) : va_arg(reader->arguments, int);
}

static void read_operand(Reader *reader, Job *job, const Parameter *parameter) {
  const Form *form = job->form;
  Matrix *m = &job->call.operands[job->operand_count];
  Operand *operand = &job->operands[job->operand_count++];
  operand->parameter = parameter;
  m->data = va_arg(reader->arguments, void *);
  m->type =
      parameter->flags & TYPED ? number_type(va_arg(reader->arguments, int)) : reader->next_type;
  reader->next_type = form->type;
  if (parameter->kind == SCALAR && parameter->flags & TYPED) reader->scalar_type = m->type;
  if (parameter->kind != SCALAR && job->call.type == NUMBER_OTHER) job->call.type = m->type;
  m->leading = has_leading(parameter->kind) ? read_integer(reader, form) : 1;
  if (form->batching == BY_STRIDES && parameter->kind != SCALAR && !(parameter->flags & INTEGER))
    operand->stride = va_arg(reader->arguments, int64_t);
}

static void read_parameter(Reader *reader, Job *job, const Parameter *parameter) {
  enum { BEFORE_FIRST_PROBLEM = 210 };
  int64_t *values = job->call.values;
  Kind kind = parameter->kind;
  if (is_option(kind)) {
    values[kind] = letter_of(kind, va_arg(reader->arguments, int));
  } else if (is_operand(kind)) {
    read_operand(reader, job, parameter);
  } else if (kind == PROBLEM) {
    values[kind] = va_arg(reader->arguments, int) - BEFORE_FIRST_PROBLEM;
  } else if (kind < BATCHES || (kind == BATCHES && job->form->batching != SINGLE)) {
    values[kind] = read_integer(reader, job->form);
  } else if (kind == LENGTH) {
    values[N] = read_integer(reader, job->form);
    if (values[N] < 0) values[N] = 0;
    job->any_step = true;
  } else if (kind == COMPUTE_TYPE) {
    reader->scalar_type = compute_type(va_arg(reader->arguments, int));
    if (number_is_complex(job->call.type) && fortran_has_type(reader->scalar_type))
      reader->scalar_type =
          number_part(reader->scalar_type) == NUMBER_F32 ? NUMBER_C32 : NUMBER_C64;
  } else if (kind == DATA_TYPE) {
    reader->next_type = number_type(va_arg(reader->arguments, int));
  } else if (kind == IGNORED) {
    va_arg(reader->arguments, void *);
  }
}

static void derive_sizes(int64_t *values) {
  if (values[M] == INT64_MIN) values[M] = values[N];
  values[ONE] = 1;
  values[FIVE] = 5;
  values[LEAST] = values[M] < values[N] ? values[M] : values[N];
  values[LEAST_LESS] = values[LEAST] > 0 ? values[LEAST] - 1 : 0;
  values[MOST] = values[M] > values[N] ? values[M] : values[N];
  values[SIDE_ORDER] = values[values[SIDE] == 'L' ? M : N];
  values[BAND] = (uint64_t)values[KL] + values[KU] + 1;
  values[PACKED] = (uint64_t)values[N] * ((uint64_t)values[N] + 1) / 2;
}

static void settle_type(const Job *job, const Parameter *parameter, NumberType scalar, Matrix *m) {
  if (parameter->kind == SCALAR && !(parameter->flags & TYPED)) m->type = scalar;
  if (parameter->flags & REAL) m->type = number_part(m->type);
  if (parameter->flags & (INTEGER | INDEX))
    m->type = parameter->flags & INDEX && job->form->wide ? NUMBER_I64 : NUMBER_I32;
}

static void settle_shape(const Job *job, Operand *operand, Matrix *m) {
  const Parameter *parameter = operand->parameter;
  const int64_t *values = job->call.values;
  bool swaps = parameter->swap && values[parameter->swap] != 'N' && values[parameter->swap] != 'L';
  int64_t rows = values[swaps ? parameter->columns : parameter->rows],
          columns = values[swaps ? parameter->rows : parameter->columns];
  bool is_flat = parameter->kind >= VECTOR;
  m->rows = is_flat ? 1 : rows;
  m->columns = parameter->kind == MATRIX ? columns : rows;
  if (job->form->batching != BY_STRIDES || parameter->flags & INTEGER)
    operand->stride = (uint64_t)m->columns * m->leading;
  if (parameter->kind == SCALAR || parameter->flags & SHARED) operand->stride = 0;
}

static void read_call(Job *job, const DenseHandle *handle, va_list arguments) {
  const Form *form = job->form;
  Reader reader = {.next_type = form->type, .scalar_type = form->type};
  va_copy(reader.arguments, arguments);
  job->call = (Call){form->name, NUMBER_OTHER, .values = {[M] = INT64_MIN, [BATCHES] = 1}};
  for (const Parameter *parameter = form->routine->parameters; parameter->kind; parameter++)
    read_parameter(&reader, job, parameter);
  va_end(reader.arguments);
  if (form->type != NUMBER_OTHER) job->call.type = form->type;
  derive_sizes(job->call.values);
  for (int i = 0; i < job->operand_count; i++) {
    Operand *operand = &job->operands[i];
    const Parameter *parameter = operand->parameter;
    settle_type(job, parameter, reader.scalar_type, &job->call.operands[i]);
    settle_shape(job, operand, &job->call.operands[i]);
    operand->on_host = parameter->flags & ON_HOST ||
                       (parameter->kind == SCALAR && handle->pointer_mode != POINTER_MODE_DEVICE);
    job->answers_host |= operand->on_host && parameter->flags & WRITTEN;
  }
}

// Checking

static DenseStatus reject(const Job *job, DenseStatus status, const char *reason) {
  waveport_stand_in_reject(job->form->name, reason);
  return status;
}

static DenseStatus refuse(const Job *job, const char *what) {
  char text[160];
  snprintf(text, sizeof text, "%s with %s", job->form->name, what);
  waveport_stand_in_refuse(text);
  return DENSE_NOT_SUPPORTED;
}

static DenseStatus check_operand(const Job *job, const Parameter *parameter, const Matrix *m) {
  if (m->type == NUMBER_OTHER) return refuse(job, "this type of number");
  if (parameter->flags & UNCHECKED || (!m->data && parameter->flags & (OPTIONAL | SCALED)))
    return DENSE_SUCCESS;
  if (!m->data && m->rows && m->columns && (job->call.values[BATCHES] || parameter->kind == SCALAR))
    return reject(job, DENSE_INVALID_VALUE, "an operand is null");
  if (parameter->kind == VECTOR && !m->leading && !job->any_step)
    return reject(job, DENSE_INVALID_VALUE, "a vector's step is zero");
  if (parameter->kind < VECTOR && m->leading < m->rows)
    return reject(job, DENSE_INVALID_VALUE, "a leading dimension is less than its matrix's rows");
  return m->leading > INT_MAX || m->leading < -INT_MAX ? refuse(job, "steps of 2^31 or more")
                                                       : DENSE_SUCCESS;
}

static DenseStatus check(const Job *job) {
  const int64_t *values = job->call.values;
  for (const Parameter *parameter = job->form->routine->parameters; parameter->kind; parameter++)
    if (is_option(parameter->kind) && !values[parameter->kind])
      return reject(job, DENSE_INVALID_ENUM,
                    "an option has none of its enum's values, which are not CUDA's numbers");
  for (Kind kind = M; kind <= BATCHES; kind++) {
    if (kind == FIRST_INDEX || kind == LAST_INDEX) continue;
    if (values[kind] < 0) return reject(job, DENSE_INVALID_VALUE, "a size is negative");
    if (values[kind] > INT_MAX) return refuse(job, "sizes of 2^31 or more");
  }
  if (job->form->routine->takes_types && !job->form->routine->takes_types(&job->call))
    return reject(job, DENSE_NOT_SUPPORTED, "ROCm has no such routine for these types");
  DenseStatus status = DENSE_SUCCESS;
  for (int i = 0; i < job->operand_count && !status; i++)
    status = check_operand(job, job->operands[i].parameter, &job->call.operands[i]);
  return status;
}

// Running

Matrix routine_operate(const Call *call, Kind option, Matrix m) {
  return call->values[option] == 'N' ? m : matrix_transpose(m, call->values[option] == 'C');
}

static void call_as_declared(const Routine *routine, const Call *call) {
  void *list[FORTRAN_ARGUMENT_LIMIT], **next = list;
  int integers[FORTRAN_ARGUMENT_LIMIT];
  char letters[VALUE_COUNT];
  const Matrix *m = call->operands;
  for (const Parameter *parameter = routine->parameters; parameter->kind; parameter++) {
    Kind kind = parameter->kind == LENGTH ? N : parameter->kind;
    int *integer = &integers[next - list];
    if (is_option(kind)) {
      bool is_plain_transpose = call->values[kind] == 'C' && !number_is_complex(call->type);
      letters[kind] = is_plain_transpose ? 'T' : call->values[kind];
      *next++ = &letters[kind];
    } else if (kind < BATCHES) {
      *integer = call->values[kind];
      *next++ = integer;
    } else if (is_operand(kind)) {
      *integer = m->leading || kind == VECTOR ? m->leading : 1;
      *next++ = fortran_address(m++);
      if (has_leading(kind)) *next++ = integer;
    } else if (kind >= WORK) {
      *next++ = kind == WORK        ? fortran_work
                : kind == REAL_WORK ? fortran_real_work
                                    : fortran_integer_work;
    }
  }
  *next = NULL;
  fortran_call(routine->fortran, call->type, list);
}

static bool needs_widening(const Job *job, const Call *call) {
  bool needs = !fortran_has_type(call->type);
  for (int i = 0; i < job->operand_count; i++)
    needs |= !(job->operands[i].parameter->flags & (REAL | INTEGER | INDEX)) &&
             call->operands[i].type != call->type;
  return needs;
}

static void call_widened(const Job *job, const Call *call) {
  Call wide = *call;
  wide.type = number_is_complex(call->type) ? NUMBER_C64 : NUMBER_F64;
  for (int i = 0; i < job->operand_count; i++)
    wide.operands[i] = matrix_clone(&call->operands[i], wide.type);
  call_as_declared(job->form->routine, &wide);
  for (int i = 0; i < job->operand_count; i++) {
    if (job->operands[i].parameter->flags & WRITTEN)
      matrix_copy(&call->operands[i], &wide.operands[i]);
    free(wide.operands[i].data);
  }
}

static Matrix locate(Job *job, int index, int64_t batch) {
  Operand *operand = &job->operands[index];
  unsigned flags = operand->parameter->flags;
  Matrix m = job->call.operands[index];
  if (operand->on_host && !(flags & WRITTEN)) m.data = operand->copy;
  if (operand->on_host || (!m.data && flags & OPTIONAL))
    return matrix_advance(m, batch * operand->stride);
  if (m.data && job->form->batching == BY_POINTERS && operand->parameter->kind != SCALAR &&
      !(flags & (INTEGER | INDEX))) {
    waveport_stand_in_touch(job->form->name, m.data, (batch + 1) * sizeof(void *), false);
    m.data = ((void **)m.data)[batch];
  } else {
    m = matrix_advance(m, batch * operand->stride);
  }
  if (!(flags & UNCHECKED)) matrix_touch(job->form->name, &m, flags & WRITTEN);
  return m;
}

static void run(void *data) {
  Job *job = data;
  const Routine *routine = job->form->routine;
  Call call = job->call;
  for (int64_t batch = 0; batch < call.values[BATCHES]; batch++) {
    void *zeros[OPERAND_LIMIT] = {0};
    for (int i = 0, factor = 0; i < job->operand_count; i++) {
      const Parameter *parameter = job->operands[i].parameter;
      Matrix *m = &call.operands[i];
      if (parameter->kind == SCALAR) factor = i;
      if (parameter->flags & SCALED && !vector_get(&call.operands[factor], 0))
        zeros[i] = (*m = matrix_new(m->type, m->rows, m->columns)).data;
      else
        *m = locate(job, i, batch);
    }
    if (routine->run)
      routine->run(&call);
    else if (needs_widening(job, &call))
      call_widened(job, &call);
    else
      call_as_declared(routine, &call);
    for (int i = 0; i < job->operand_count; i++) free(zeros[i]);
  }
}

DenseStatus routine_call(const Form *form, const DenseHandle *handle, va_list arguments) {
  if (!handle) return DENSE_NOT_INITIALIZED;
  Job job = {.form = form};
  read_call(&job, handle, arguments);
  DenseStatus status = check(&job);
  if (status) return status;
  waveport_stand_in_announce(routine_announcement);
  for (int i = 0; i < job.operand_count; i++) {
    const Matrix *m = &job.call.operands[i];
    if (job.operands[i].on_host && !(job.operands[i].parameter->flags & WRITTEN))
      memcpy(job.operands[i].copy, m->data, m->columns * number_size(m->type));
  }
  bool done = job.answers_host
                  ? waveport_stand_in_begin(form->name, handle->stream) && (run(&job), true)
                  : stand_in_submit(handle->stream, run, &job, sizeof job);
  return done ? DENSE_SUCCESS : DENSE_EXECUTION_FAILED;
}
