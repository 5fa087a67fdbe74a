// A kernel's arguments, as the user describes them: a scalar such as "int N" or "float 0.5", or a
// buffer such as "float[M*N] fill=0".
#pragma once

#include "tune/space.h"

#include <jansson.h>

typedef struct Arguments Arguments;

// A NAN tolerance leaves each type its own.
Arguments *arguments_parse(const GPtrArray *texts, const Space *space, double tolerance,
                           GError **error);
void arguments_free(Arguments *arguments);

// An array with an object for each argument, as the worker that holds the buffers takes it.
json_t *arguments_buffers(const Arguments *arguments);

// An array of each scalar's bits for a candidate. NULL if one has no value.
json_t *arguments_scalars(const Arguments *arguments, const Space *space, Point point);
