// hipBLAS's routines on vectors. Sums are worked out here, in long double: a GPU adds in a tree,
// and so loses far less than OpenBLAS's running sum in float would.
#include "standin/blas.h"

#include <math.h>

#define X READS(VECTOR, N)
#define Y WRITES(VECTOR, N)
#define TYPED_X OPERAND(VECTOR, TYPED, N)
#define TYPED_Y OPERAND(VECTOR, TYPED | WRITTEN, N)
#define RESULT(flags) OPERAND(SCALAR, WRITTEN | (flags), ONE)

FORTRAN_ROUTINE(copy, copy, copy, TAKES(LENGTH), X, Y, TAKES(BATCHES))
FORTRAN_ROUTINE(swap, swap, swap, TAKES(LENGTH), Y, Y)
FORTRAN_ROUTINE(axpy, axpy, axpy, TAKES(LENGTH), FACTOR, OPERAND(VECTOR, SCALED, N), Y)
FORTRAN_ROUTINE(typed_axpy, axpy, axpy, TAKES(LENGTH), OPERAND(SCALAR, TYPED, ONE),
                OPERAND(VECTOR, TYPED | SCALED, N), TYPED_Y)
FORTRAN_ROUTINE(rotg, rotg, rotg, RESULT(0), RESULT(0), RESULT(REAL), RESULT(0))
ALL_TYPES(ANY_BATCH, copy, copy)
ALL_TYPES(PLAIN, swap, swap)
ALL_TYPES(PLAIN, axpy, axpy)
ALL_TYPES(PLAIN, rotg, rotg)
PLAIN(, AxpyEx, NUMBER_OTHER, typed_axpy)

Fortran srotm_, drotm_, srotmg_, drotmg_;
static const Routine rotm = {
    (FortranFamily){srotm_, drotm_}, NULL, {TAKES(LENGTH), Y, Y, READS(SCALAR, FIVE)}, NULL};
static const Routine rotmg = {(FortranFamily){srotmg_, drotmg_},
                              NULL,
                              {RESULT(0), RESULT(0), RESULT(0), FACTOR, WRITES(SCALAR, FIVE)},
                              NULL};
REAL_TYPES(PLAIN, rotm, rotm)
REAL_TYPES(PLAIN, rotmg, rotmg)

// What works on one vector sees none of it unless its step is positive.
static int64_t length_of(const Matrix *x) { return x->leading > 0 ? x->columns : 0; }

// OpenBLAS would turn a NaN times zero into zero.
static void scale(const Call *call) {
  const Matrix *x = &call->operands[1];
  Value factor = vector_get(call->operands, 0);
  for (int64_t i = 0; i < length_of(x); i++) vector_set(x, i, factor * vector_get(x, i));
}

OWN_ROUTINE(scal, scale, TAKES(LENGTH), FACTOR, Y)
OWN_ROUTINE(real_scal, scale, TAKES(LENGTH), REAL_FACTOR, Y)
OWN_ROUTINE(typed_scal, scale, TAKES(LENGTH), OPERAND(SCALAR, TYPED, ONE), TYPED_Y)
ALL_TYPES(PLAIN, scal, scal)
PLAIN(Cs, scal, NUMBER_C32, real_scal)
PLAIN(Zd, scal, NUMBER_C64, real_scal)
PLAIN(, ScalEx, NUMBER_OTHER, typed_scal)

static void rotate(const Call *call) {
  const Matrix *x = &call->operands[0], *y = &call->operands[1];
  Value cosine = creal(vector_get(&call->operands[2], 0)), sine = vector_get(&call->operands[3], 0);
  for (int64_t i = 0; i < x->columns; i++) {
    Value a = vector_get(x, i), b = vector_get(y, i);
    vector_set(x, i, cosine * a + sine * b);
    vector_set(y, i, cosine * b - conj(sine) * a);
  }
}

OWN_ROUTINE(rot, rotate, TAKES(LENGTH), Y, Y, REAL_FACTOR, FACTOR)
OWN_ROUTINE(real_rot, rotate, TAKES(LENGTH), Y, Y, REAL_FACTOR, REAL_FACTOR)
OWN_ROUTINE(typed_rot, rotate, TAKES(LENGTH), TYPED_Y, TYPED_Y, FACTOR, OPERAND(SCALAR, TYPED, ONE))
ALL_TYPES(PLAIN, rot, rot)
PLAIN(Cs, rot, NUMBER_C32, real_rot)
PLAIN(Zd, rot, NUMBER_C64, real_rot)
PLAIN(, RotEx, NUMBER_OTHER, typed_rot)

static void sum_products(Matrix x, const Call *call, bool conjugate) {
  long double complex sum = 0;
  x.conjugated = conjugate;
  for (int64_t i = 0; i < x.columns; i++)
    sum += vector_get(&x, i) * vector_get(&call->operands[1], i);
  vector_set(&call->operands[2], 0, sum);
}

static void multiply(const Call *call) { sum_products(call->operands[0], call, false); }
static void multiply_conjugate(const Call *call) { sum_products(call->operands[0], call, true); }

OWN_ROUTINE(dot, multiply, TAKES(LENGTH), X, X, RESULT(0))
OWN_ROUTINE(dotc, multiply_conjugate, TAKES(LENGTH), X, X, RESULT(0))
OWN_ROUTINE(typed_dot, multiply, TAKES(LENGTH), TYPED_X, TYPED_X, RESULT(TYPED))
OWN_ROUTINE(typed_dotc, multiply_conjugate, TAKES(LENGTH), TYPED_X, TYPED_X, RESULT(TYPED))
REAL_TYPES(PLAIN, dot, dot)
COMPLEX_TYPES(PLAIN, dotu, dot)
COMPLEX_TYPES(PLAIN, dotc, dotc)
PLAIN(H, dot, NUMBER_F16, dot)
PLAIN(Bf, dot, NUMBER_BF16, dot)
PLAIN(, DotEx, NUMBER_OTHER, typed_dot)
PLAIN(, DotcEx, NUMBER_OTHER, typed_dotc)

static double magnitude(const Matrix *x, int64_t i) {
  Value value = vector_get(x, i);
  return fabs(creal(value)) + fabs(cimag(value));
}

static void norm(const Call *call) {
  long double sum = 0;
  for (int64_t i = 0; i < length_of(call->operands); i++) {
    long double complex value = vector_get(call->operands, i);
    sum += creall(value) * creall(value) + cimagl(value) * cimagl(value);
  }
  vector_set(&call->operands[1], 0, sqrtl(sum));
}

static void sum_magnitudes(const Call *call) {
  long double sum = 0;
  for (int64_t i = 0; i < length_of(call->operands); i++) sum += magnitude(call->operands, i);
  vector_set(&call->operands[1], 0, sum);
}

// The first of equals, counting from 1.
static void find_extreme(const Call *call, double sign) {
  const Matrix *x = call->operands;
  int64_t best = 0;
  for (int64_t i = 0; i < length_of(x); i++)
    if (!best || sign * magnitude(x, i) > sign * magnitude(x, best - 1)) best = i + 1;
  vector_set(&call->operands[1], 0, best);
}

static void find_largest(const Call *call) { find_extreme(call, 1); }
static void find_smallest(const Call *call) { find_extreme(call, -1); }

OWN_ROUTINE(nrm2, norm, TAKES(LENGTH), X, RESULT(REAL))
OWN_ROUTINE(typed_nrm2, norm, TAKES(LENGTH), TYPED_X, RESULT(TYPED))
OWN_ROUTINE(asum, sum_magnitudes, TAKES(LENGTH), X, RESULT(REAL))
OWN_ROUTINE(amax, find_largest, TAKES(LENGTH), X, RESULT(INDEX))
OWN_ROUTINE(amin, find_smallest, TAKES(LENGTH), X, RESULT(INDEX))
PLAIN(, Nrm2Ex, NUMBER_OTHER, typed_nrm2)

#define REDUCTIONS(sum_letters, index_letters, type)                                               \
  PLAIN(sum_letters, nrm2, type, nrm2)                                                             \
  PLAIN(sum_letters, asum, type, asum)                                                             \
  PLAIN(index_letters, amax, type, amax)                                                           \
  PLAIN(index_letters, amin, type, amin)
REDUCTIONS(S, Is, NUMBER_F32)
REDUCTIONS(D, Id, NUMBER_F64)
REDUCTIONS(Sc, Ic, NUMBER_C32)
REDUCTIONS(Dz, Iz, NUMBER_C64)
