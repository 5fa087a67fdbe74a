// The names under which hipBLAS exports a routine.
#pragma once

#include "standin/routine.h"

// ROCm 6 gives the forms that take ROCm 7's types the suffix _v2.
#define BLAS_FORMS(name, routine, type, batching)                                                  \
  FORM(name, routine, type, batching, false)                                                       \
  FORM(name##_64, routine, type, batching, true)                                                   \
  __typeof__(name) name##_v2 __attribute__((alias(#name))),                                        \
      name##_v2_64 __attribute__((alias(#name "_64")));

#define PLAIN(letter, name, type, routine) BLAS_FORMS(hipblas##letter##name, routine, type, SINGLE)
#define BATCHED(letter, name, type, routine)                                                       \
  BLAS_FORMS(hipblas##letter##name##Batched, routine, type, BY_POINTERS)
#define ANY_BATCH(letter, name, type, routine)                                                     \
  PLAIN(letter, name, type, routine)                                                               \
  BATCHED(letter, name, type, routine)                                                             \
  BLAS_FORMS(hipblas##letter##name##StridedBatched, routine, type, BY_STRIDES)

#define FACTOR READS(SCALAR, ONE)
#define REAL_FACTOR OPERAND(SCALAR, REAL, ONE)
