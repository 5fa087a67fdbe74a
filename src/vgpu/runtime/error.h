// How the runtime fails. An error becomes the calling thread's last error where it arises, so the
// callers above only pass it on.
#pragma once

#include "vgpu/runtime/abi.h"

extern _Thread_local HipError error_last;

// Records `error` for hipGetLastError and returns it.
static inline HipError error_raise(HipError error) { return error_last = error; }

#define REQUIRE(condition, error)                                                                  \
  do {                                                                                             \
    if (!(condition)) return error_raise(error);                                                   \
  } while (0)

#define REQUIRE_VALUE(condition) REQUIRE(condition, HIP_INVALID_VALUE)

#define TRY(call)                                                                                  \
  do {                                                                                             \
    HipError failure = (call);                                                                     \
    if (failure) return failure;                                                                   \
  } while (0)

// Answers a query: checks the caller's pointer, stores through it and returns success.
#define ANSWER(pointer, value)                                                                     \
  ((pointer) ? (*(pointer) = (value), HIP_OK) : error_raise(HIP_INVALID_VALUE))

// Tells the user that `what` is not implemented, and raises hipErrorNotSupported.
HipError error_unimplemented(const char *what);
