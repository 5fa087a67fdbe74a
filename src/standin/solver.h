// The names under which hipSOLVER exports a routine, in its API that follows cuSOLVER's.
#pragma once

#include "standin/factor.h"

#define PLAIN(letter, name, type, routine)                                                         \
  FORM(hipsolverDn##letter##name, routine, type, SINGLE, false)
// With a query of its workspace, whose answer is the argument at `position`.
#define SIZED(letter, name, type, routine, position)                                               \
  PLAIN(letter, name, type, routine)                                                               \
  WORKSPACE_QUERY(hipsolverDn##letter##name##_bufferSize, int, position)
#define BATCHED(letter, name, type, routine, batching)                                             \
  FORM(hipsolverDn##letter##name, routine, type, batching, false)
#define SIZED_BATCHES(letter, name, type, routine, batching, position)                             \
  BATCHED(letter, name, type, routine, batching)                                                   \
  WORKSPACE_QUERY(hipsolverDn##letter##name##_bufferSize, int, position)
// A routine whose real and complex names differ.
#define EITHER(Export, real, imaginary, ...)                                                       \
  REAL_TYPES(Export, real, __VA_ARGS__) COMPLEX_TYPES(Export, imaginary, __VA_ARGS__)

#define SIZES TAKES(M), TAKES(N)
#define HALF TAKES(TRIANGLE), TAKES(N)
// The program's workspace and its length.
#define WORKSPACE TAKES(IGNORED), TAKES(IGNORED)
#define REALS(length) OPERAND(ARRAY, WRITTEN | REAL, length)
