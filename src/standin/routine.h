// A routine of hipBLAS or hipSOLVER is declared by its list of parameters. From that list come the
// reading and checking of its arguments, its batched and 64-bit forms, its capture in a graph, and,
// since both libraries keep Fortran's order, usually the call of OpenBLAS too.
#pragma once

#include "standin/fortran.h"
#include "standin/status.h"

typedef enum {
  END,
  // Options. A call holds each as Fortran's letter.
  OP,
  OP_B,
  SIDE,
  TRIANGLE,
  DIAGONAL,
  JOB,
  RANGE,
  JOB_U,
  JOB_V,
  // Integers.
  PROBLEM,
  ECONOMY,
  M,
  N,
  K,
  KL,
  KU,
  FIRST_INDEX,
  LAST_INDEX,
  BATCHES, // only the batched forms have it
  // Sizes that follow from those.
  ONE,
  FIVE,
  LEAST,      // of M and N
  LEAST_LESS, // that, less one
  MOST,
  SIDE_ORDER, // M on the left side, and N on the right
  BAND,
  PACKED,
  VALUE_COUNT,
  // N, in a routine on vectors alone: it may be negative, and their steps may be zero.
  LENGTH,
  // Operands.
  MATRIX, // an address and a leading dimension
  SQUARE, // the same, of `rows` by `rows`
  VECTOR, // an address and a step
  ARRAY,  // an address
  SCALAR, // an address on the host or the device, as the handle's pointer mode says
  // The rest.
  COMPUTE_TYPE, // of the scalars that have none of their own
  DATA_TYPE,    // of the next operand
  IGNORED,      // an argument that the stand-in does not need
  WORK,         // no argument, but fortran_work for OpenBLAS; the next two likewise
  REAL_WORK,
  INTEGER_WORK,
} Kind;

enum {
  WRITTEN = 1 << 0,
  REAL = 1 << 1,      // of the type of a complex number's parts
  INTEGER = 1 << 2,   // an int
  INDEX = 1 << 3,     // an int, or 64 bits in the 64-bit forms
  TYPED = 1 << 4,     // its type follows its address
  ON_HOST = 1 << 5,   // whatever the pointer mode
  OPTIONAL = 1 << 6,  // it may be null
  UNCHECKED = 1 << 7, // the routine's own function checks it, if it uses it
  SCALED = 1 << 8,    // it is not read, and may be null, if the scalar before it is zero
  SHARED = 1 << 9,    // one for all batches
};

typedef struct {
  Kind kind;
  unsigned flags;
  // An operand's shape. A vector, an array or a scalar has `rows` elements. The two change places
  // if the option `swap` asks for a transpose, or for the right side.
  Kind rows, columns, swap;
} Parameter;

enum { PARAMETER_LIMIT = 20, OPERAND_LIMIT = 8 };

// One problem of a batch.
typedef struct {
  const char *name;
  NumberType type; // of the first operand that is not a scalar
  int64_t values[VALUE_COUNT];
  Matrix operands[OPERAND_LIMIT];
} Call;

typedef struct {
  Fortran *const *fortran; // takes the parameters as they come; or else
  void (*run)(const Call *call);
  Parameter parameters[PARAMETER_LIMIT];
  bool (*takes_types)(const Call *call); // or NULL, if ROCm takes any that the forms can give
} Routine;

typedef enum { SINGLE, BY_POINTERS, BY_STRIDES, END_TO_END } Batching;

// One exported function.
typedef struct {
  const char *name;
  const Routine *routine;
  NumberType type; // of the operands that are given none
  Batching batching;
  bool wide; // its integers have 64 bits
} Form;

typedef struct {
  void *stream;
  int pointer_mode, math_mode, atomics_mode;
} DenseHandle;

#pragma GCC visibility push(hidden)

// Each library says what it is.
extern const char routine_announcement[];

DenseStatus routine_call(const Form *form, const DenseHandle *handle, va_list arguments);

// The operand as the option OP or OP_B has it.
Matrix routine_operate(const Call *call, Kind option, Matrix m);

#pragma GCC visibility pop

#define FORM(name, routine, type, batching, wide)                                                  \
  DenseStatus name(const DenseHandle *handle, ...) {                                               \
    static const Form form = {#name, &(routine), type, batching, wide};                            \
    va_list arguments;                                                                             \
    va_start(arguments, handle);                                                                   \
    DenseStatus status = routine_call(&form, handle, arguments);                                   \
    va_end(arguments);                                                                             \
    return status;                                                                                 \
  }

// For a list of parameters.
#define TAKES(name) {.kind = (name)}
#define READS(name, ...) {.kind = (name), .rows = __VA_ARGS__}
#define WRITES(name, ...) {.kind = (name), .flags = WRITTEN, .rows = __VA_ARGS__}
#define OPERAND(name, how, ...) {.kind = (name), .flags = (how), .rows = __VA_ARGS__}

// A routine that OpenBLAS has under these names, and one that has a function of its own.
#define FORTRAN_ROUTINE(name, real, imaginary, ...)                                                \
  FORTRAN_FAMILY(name##_family, real, imaginary);                                                  \
  static const Routine name = {name##_family, NULL, {__VA_ARGS__}, NULL};
#define OWN_ROUTINE(name, function, ...)                                                           \
  static const Routine name = {NULL, function, {__VA_ARGS__}, NULL};

// Applies `Export(letter, name, type, ...)` to a routine's real types, its complex ones, or all.
#define REAL_TYPES(Export, name, ...)                                                              \
  Export(S, name, NUMBER_F32, __VA_ARGS__) Export(D, name, NUMBER_F64, __VA_ARGS__)
#define COMPLEX_TYPES(Export, name, ...)                                                           \
  Export(C, name, NUMBER_C32, __VA_ARGS__) Export(Z, name, NUMBER_C64, __VA_ARGS__)
#define ALL_TYPES(...) REAL_TYPES(__VA_ARGS__) COMPLEX_TYPES(__VA_ARGS__)
