// The hipFFT stand-in. Each transform of a batch is copied into a whole complex array of doubles,
// transformed along each axis, and rounded once as it is copied out.
#include "standin/fourier.h"
#include "standin/stand_in.h"

typedef enum {
  FFT_SUCCESS,
  FFT_INVALID_PLAN,
  FFT_INVALID_TYPE = 3,
  FFT_INVALID_VALUE,
  FFT_INTERNAL_ERROR,
  FFT_EXEC_FAILED,
  FFT_INVALID_SIZE = 8,
} FftStatus;

enum { AXES = 3, FORWARD = -1, BACKWARD = 1 };
enum { R2C = 0x2a, C2R = 0x2c, C2C = 0x29, IN_DOUBLE = 0x40 };

// The input or the output. Shorter ranks have leading axes of length 1.
typedef struct {
  NumberType type;
  int64_t steps[AXES], distance;
} Side;

typedef struct {
  void *stream;
  bool is_made, has_layout;
  int64_t lengths[AXES], batches;
  Side in, out;
} Plan;

// Plans

// What a program says about one side, in either width of integer.
typedef struct {
  const void *embedding;
  int64_t step, distance;
  NumberType type;
} Layout;

static FftStatus reject(FftStatus status, const char *reason) {
  waveport_stand_in_reject("making a hipFFT plan", reason);
  return status;
}

static Side side_of(const Layout *layout, int rank, NumberType integer) {
  Side side = {layout->type, {[AXES - 1] = layout->step}, layout->distance};
  for (int i = 1; layout->embedding && i < rank; i++)
    side.steps[AXES - 1 - i] =
        side.steps[AXES - i] * (int64_t)number_load(integer, layout->embedding, rank - i);
  return side;
}

static FftStatus make(Plan *plan, int rank, const void *lengths, NumberType integer, Layout in,
                      Layout out, int64_t batches, size_t *workspace) {
  if (!plan) return FFT_INVALID_PLAN;
  if (rank < 1 || rank > AXES || !lengths)
    return reject(FFT_INVALID_VALUE, "the rank is not 1 to 3");
  if (!in.embedding != !out.embedding)
    return reject(FFT_INVALID_VALUE, "only one of inembed and onembed is null");
  if (in.step < 0 || in.distance < 0 || out.step < 0 || out.distance < 0)
    return reject(FFT_INVALID_VALUE, "a stride or a distance is negative");
  if (number_part(in.type) != number_part(out.type) ||
      !(number_is_complex(in.type) || number_is_complex(out.type)))
    return reject(FFT_INVALID_TYPE, "there is no transform of this type");
  Plan made = {plan->stream,
               true,
               in.embedding != NULL,
               {1, 1, 1},
               batches,
               side_of(&in, rank, integer),
               side_of(&out, rank, integer)};
  for (int i = 0; i < rank; i++) made.lengths[AXES - rank + i] = number_load(integer, lengths, i);
  if (made.lengths[0] < 1 || made.lengths[1] < 1 || made.lengths[2] < 1 || batches < 1)
    return reject(FFT_INVALID_SIZE, "a length or the count of batches is less than 1");
  *plan = made;
  if (workspace) *workspace = STAND_IN_WORKSPACE;
  return FFT_SUCCESS;
}

// The type of a side, from hipfftType, in which `real` makes that side real.
static NumberType type_of(int transform, int real) {
  int kind = transform & ~IN_DOUBLE;
  if (kind != R2C && kind != C2R && kind != C2C) return NUMBER_OTHER;
  NumberType whole = transform & IN_DOUBLE ? NUMBER_C64 : NUMBER_C32;
  return kind == real ? number_part(whole) : whole;
}

static FftStatus make_plain(Plan *plan, int rank, const int *lengths, int transform, int batches,
                            size_t *workspace) {
  return make(plan, rank, lengths, NUMBER_I32, (Layout){.type = type_of(transform, R2C)},
              (Layout){.type = type_of(transform, C2R)}, batches, workspace);
}

FftStatus hipfftCreate(Plan **plan) {
  if (plan) *plan = stand_in_allocate(1, sizeof **plan);
  return plan ? FFT_SUCCESS : FFT_INVALID_VALUE;
}

FftStatus hipfftDestroy(Plan *plan) { return free(plan), FFT_SUCCESS; }

#define LIST(...) __VA_ARGS__

// Making a plan, and asking what that would need.
#define MAKE_AND_SIZE(make_name, size_name, parameters, making)                                    \
  FftStatus make_name(Plan *plan, LIST parameters, size_t *workspace) { return making; }           \
  FftStatus size_name(const Plan *given, LIST parameters, size_t *workspace) {                     \
    Plan scratch = {0}, *plan = given ? &scratch : NULL;                                           \
    return making;                                                                                 \
  }

// The same two with no plan to start from.
#define PLANNERS(Shape, parameters, making)                                                        \
  MAKE_AND_SIZE(hipfftMakePlan##Shape, hipfftGetSize##Shape, parameters, making)                   \
  FftStatus hipfftEstimate##Shape(LIST parameters, size_t *workspace) {                            \
    Plan scratch = {0}, *plan = &scratch;                                                          \
    return making;                                                                                 \
  }                                                                                                \
  FftStatus hipfftPlan##Shape(Plan **made, LIST parameters) {                                      \
    if (hipfftCreate(made)) return FFT_INVALID_VALUE;                                              \
    Plan *plan = *made;                                                                            \
    size_t *workspace = NULL;                                                                      \
    return making;                                                                                 \
  }

PLANNERS(1d, (int x, int type, int batches), make_plain(plan, 1, &x, type, batches, workspace))
PLANNERS(2d, (int x, int y, int type), make_plain(plan, 2, (int[]){x, y}, type, 1, workspace))
PLANNERS(3d, (int x, int y, int z, int type),
         make_plain(plan, 3, (int[]){x, y, z}, type, 1, workspace))

#define SIDE(Integer, side)                                                                        \
  const Integer *side##_embedding, Integer side##_step, Integer side##_distance
#define MANY(Integer)                                                                              \
  (int rank, const Integer *lengths, SIDE(Integer, in), SIDE(Integer, out), int type,              \
   Integer batches)
#define MAKE_MANY(integer, in_type, out_type)                                                      \
  make(plan, rank, lengths, integer, (Layout){in_embedding, in_step, in_distance, in_type},        \
       (Layout){out_embedding, out_step, out_distance, out_type}, batches, workspace)

PLANNERS(Many, MANY(int), MAKE_MANY(NUMBER_I32, type_of(type, R2C), type_of(type, C2R)))
MAKE_AND_SIZE(hipfftMakePlanMany64, hipfftGetSizeMany64, MANY(int64_t),
              MAKE_MANY(NUMBER_I64, type_of(type, R2C), type_of(type, C2R)))
MAKE_AND_SIZE(hipfftXtMakePlanMany, hipfftXtGetSizeMany,
              (int rank, const int64_t *lengths, SIDE(int64_t, in), int in_type, SIDE(int64_t, out),
               int out_type, int64_t batches),
              MAKE_MANY(NUMBER_I64, number_type(in_type), number_type(out_type)))

WORKSPACE_QUERY(hipfftGetSize, size_t, 1)
NOT_NEEDED(hipfftSetAutoAllocation)
NOT_NEEDED(hipfftSetWorkArea)

FftStatus hipfftSetStream(Plan *plan, void *stream) {
  if (plan) plan->stream = stream;
  return plan ? FFT_SUCCESS : FFT_INVALID_PLAN;
}

// That of ROCm 7.2's hipFFT, 1.0.22.
FftStatus hipfftGetVersion(int *version) {
  return version ? (*version = 10022, FFT_SUCCESS) : FFT_INVALID_VALUE;
}

// Transforms

typedef struct {
  const char *call;
  Plan plan;
  void *in, *out;
  int sign;
} Job;

// The complex side of a real transform holds half of the last axis.
static int64_t row_length(const Plan *plan, const Side *side) {
  int64_t length = plan->lengths[AXES - 1];
  return plan->in.type != plan->out.type && number_is_complex(side->type) ? length / 2 + 1 : length;
}

// In place, a real row is as long as a complex one.
static void lay_out_plainly(const Plan *plan, Side *side, bool in_place) {
  int64_t row = row_length(plan, side);
  if (in_place && !number_is_complex(side->type)) row = row / 2 * 2 + 2;
  *side = (Side){
      side->type, {plan->lengths[1] * row, row, 1}, plan->lengths[0] * plan->lengths[1] * row};
}

static void touch(const Job *job, const Side *side, const void *data, bool writes) {
  const int64_t *lengths = job->plan.lengths;
  size_t last = (job->plan.batches - 1) * side->distance + (lengths[0] - 1) * side->steps[0] +
                (lengths[1] - 1) * side->steps[1] +
                (row_length(&job->plan, side) - 1) * side->steps[2];
  waveport_stand_in_touch(job->call, data, (last + 1) * number_size(side->type), writes);
}

static void move(const Plan *plan, const Side *side, void *data, int64_t batch, Value *whole) {
  int64_t length = row_length(plan, side);
  for (int64_t x = 0; x < plan->lengths[0]; x++)
    for (int64_t y = 0; y < plan->lengths[1]; y++, whole += plan->lengths[2]) {
      int64_t first = batch * side->distance + x * side->steps[0] + y * side->steps[1];
      for (int64_t z = 0; z < length; z++)
        if (side == &plan->in)
          whole[z] = value_load(side->type, data, first + z * side->steps[2]);
        else
          value_store(side->type, data, first + z * side->steps[2], whole[z]);
    }
}

// The other axes are transformed only in the columns that the complex side holds.
static void transform_columns(const Plan *plan, Fourier *const *axes, Value *whole) {
  const int64_t *n = plan->lengths;
  int64_t columns = row_length(plan, number_is_complex(plan->in.type) ? &plan->in : &plan->out);
  for (int64_t y = 0; n[0] > 1 && y < n[1]; y++)
    for (int64_t z = 0; z < columns; z++) fourier_run(axes[0], whole + y * n[2] + z, n[1] * n[2]);
  for (int64_t x = 0; n[1] > 1 && x < n[0]; x++)
    for (int64_t z = 0; z < columns; z++) fourier_run(axes[1], whole + x * n[1] * n[2] + z, n[2]);
}

static void transform_rows(const Plan *plan, Fourier *axis, Value *whole) {
  const int64_t *n = plan->lengths;
  for (Value *row = whole; row < whole + n[0] * n[1] * n[2]; row += n[2]) {
    for (int64_t z = row_length(plan, &plan->in); z < n[2]; z++) row[z] = conj(row[n[2] - z]);
    fourier_run(axis, row, 1);
  }
}

static void run(void *data) {
  const Job *job = data;
  const Plan *plan = &job->plan;
  touch(job, &plan->in, job->in, false);
  touch(job, &plan->out, job->out, true);
  Fourier *axes[AXES];
  for (int i = 0; i < AXES; i++) axes[i] = fourier_new(plan->lengths[i], job->sign);
  Value *whole =
      stand_in_allocate(plan->lengths[0] * plan->lengths[1] * plan->lengths[2], sizeof *whole);
  bool to_real = !number_is_complex(plan->out.type);
  for (int64_t batch = 0; batch < plan->batches; batch++) {
    move(plan, &plan->in, job->in, batch, whole);
    if (to_real) transform_columns(plan, axes, whole);
    transform_rows(plan, axes[AXES - 1], whole);
    if (!to_real) transform_columns(plan, axes, whole);
    move(plan, &plan->out, job->out, batch, whole);
  }
  for (int i = 0; i < AXES; i++) fourier_free(axes[i]);
  free(whole);
}

static FftStatus execute(const char *call, const Plan *plan, void *in, void *out, int direction) {
  if (!plan || !plan->is_made) return FFT_INVALID_PLAN;
  int sign = !number_is_complex(plan->in.type)    ? FORWARD
             : !number_is_complex(plan->out.type) ? BACKWARD
                                                  : direction;
  if (!in || !out || (sign != FORWARD && sign != BACKWARD)) {
    waveport_stand_in_reject(call, "an operand is null, or the direction is neither -1 nor 1");
    return FFT_EXEC_FAILED;
  }
  waveport_stand_in_announce("hipFFT calls ran on a stand-in, not on rocFFT's kernels");
  Job job = {call, *plan, in, out, sign};
  if (!plan->has_layout) {
    lay_out_plainly(plan, &job.plan.in, in == out);
    lay_out_plainly(plan, &job.plan.out, in == out);
  }
  return stand_in_submit(plan->stream, run, &job, sizeof job) ? FFT_SUCCESS : FFT_EXEC_FAILED;
}

#define EXECUTE(name, direction, ...)                                                              \
  FftStatus name(const Plan *plan, void *in, void *out __VA_OPT__(, ) __VA_ARGS__) {               \
    return execute(__func__, plan, in, out, direction);                                            \
  }
EXECUTE(hipfftExecC2C, direction, int direction)
EXECUTE(hipfftExecZ2Z, direction, int direction)
EXECUTE(hipfftXtExec, direction, int direction)
EXECUTE(hipfftExecR2C, FORWARD)
EXECUTE(hipfftExecD2Z, FORWARD)
EXECUTE(hipfftExecC2R, BACKWARD)
EXECUTE(hipfftExecZ2D, BACKWARD)
