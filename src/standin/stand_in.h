// What all stand-ins share: how work reaches a stream, and calls that are alike in every library.
#pragma once

#include "base/vgpu_stand_in.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#pragma GCC visibility push(hidden)

// Zeroed memory for the caller to free. If there is none, the program ends.
void *stand_in_allocate(size_t count, size_t size);

// Waits for `stream` and runs the job. While the stream is being captured, a copy of the job's
// `size` bytes becomes a node of the graph instead, so what a job points to must outlast it.
// Returns false if the stream is not valid.
bool stand_in_submit(void *stream, void (*run)(void *job), void *job, size_t size);

// The argument at `position`, counting from 1 for the first of `...`, as a pointer.
void *stand_in_argument(int position, va_list arguments);

#pragma GCC visibility pop

// Every library numbers these alike.
enum { STAND_IN_SUCCESS, STAND_IN_NOT_INITIALIZED, STAND_IN_INVALID_VALUE = 3 };

// x86-64 passes integers and pointers to a variadic function as to any other. So a function may
// leave out the parameters that it does not need, or read them as a table tells it to.

// The stand-ins need no workspace, but programs allocate what they are told to, and tell a query
// from the real call by a null pointer.
enum { STAND_IN_WORKSPACE = 256 };

// A function that puts a workspace's size where its argument at `position` after the handle points.
#define WORKSPACE_QUERY(name, Size, position)                                                      \
  int name(const void *handle, ...) {                                                              \
    va_list arguments;                                                                             \
    va_start(arguments, handle);                                                                   \
    Size *size = stand_in_argument(position, arguments);                                           \
    va_end(arguments);                                                                             \
    if (size) *size = STAND_IN_WORKSPACE;                                                          \
    return !handle ? STAND_IN_NOT_INITIALIZED : size ? STAND_IN_SUCCESS : STAND_IN_INVALID_VALUE;  \
  }

// A function that only prepares or tunes the work of ROCm's kernels.
#define NOT_NEEDED(name)                                                                           \
  int name(const void *object) { return object ? STAND_IN_SUCCESS : STAND_IN_NOT_INITIALIZED; }

// The functions that make and destroy an object, which starts as zeros.
#define OBJECT(Type, create, destroy)                                                              \
  int create(Type **object) {                                                                      \
    if (object) *object = stand_in_allocate(1, sizeof **object);                                   \
    return object ? STAND_IN_SUCCESS : STAND_IN_INVALID_VALUE;                                     \
  }                                                                                                \
  int destroy(Type *object) {                                                                      \
    int status = object ? STAND_IN_SUCCESS : STAND_IN_NOT_INITIALIZED;                             \
    return free(object), status;                                                                   \
  }

// The functions that set and get one of an object's fields.
#define SETTING(Type, field, set, get)                                                             \
  int set(Type *object, __typeof__(((Type *)0)->field) value) {                                    \
    if (object) object->field = value;                                                             \
    return object ? STAND_IN_SUCCESS : STAND_IN_NOT_INITIALIZED;                                   \
  }                                                                                                \
  int get(const Type *object, __typeof__(((Type *)0)->field) *value) {                             \
    if (object && value) *value = object->field;                                                   \
    return !object ? STAND_IN_NOT_INITIALIZED : value ? STAND_IN_SUCCESS : STAND_IN_INVALID_VALUE; \
  }
