// One thing for a device to do. The same value waits in a stream's queue or is a graph's node.
#pragma once

#include "vgpu/runtime/launch.h"

// Those that can be nodes have the values of hipGraphNodeType.
typedef enum {
  WORK_KERNEL,
  WORK_COPY,
  WORK_FILL,
  WORK_HOST,
  WORK_GRAPH,
  WORK_EMPTY,
  WORK_WAIT_EVENT,
  WORK_RECORD_EVENT,
  WORK_ALLOCATE = 10,
  WORK_FREE,
  WORK_CALLBACK = 100,
  WORK_WAIT_VALUE,
  WORK_WRITE_VALUE,
} WorkKind;

// Rows of `shape.width` elements. The slices are `slice_pitch` bytes apart.
typedef struct {
  HipMemsetParams shape;
  size_t depth, slice_pitch;
} Fill;

typedef struct {
  HipStreamCallback function;
  Stream *stream;
  void *data;
} Callback;

typedef enum { WAIT_AT_LEAST, WAIT_EQUAL, WAIT_AND, WAIT_NOR } WaitTest;

typedef struct {
  void *address;
  size_t width;
  uint64_t value, mask;
  WaitTest test;
} ValueWait;

typedef struct {
  WorkKind kind;
  bool external; // an event that a capture makes a node of, rather than edges
  bool direct;   // submitted by a call of its own, not by a graph
  union {
    Launch launch;
    HipCopy3D copy;
    Fill fill;
    HipHostParams host;
    Graph *graph; // owned
    Event *event;
    Allocation *allocation; // counted among its references
    Callback callback;
    ValueWait wait; // or write
  };
} Work;

// These check their arguments as ROCm does, and fill `work` if they succeed.
HipError work_kernel(Work *work, Launch launch, void **parameters, void **extra);
HipError work_copy(Work *work, const HipCopy3D *copy);
HipError work_copy_bytes(Work *work, void *to, const void *from, size_t size, int kind);
HipError work_copy_to_symbol(Work *work, const void *symbol, const void *from, size_t size,
                             size_t offset, int kind);
HipError work_copy_from_symbol(Work *work, void *to, const void *symbol, size_t size, size_t offset,
                               int kind);
HipError work_fill(Work *work, Fill fill);
HipError work_allocate(Work *work, int device, size_t size);
HipError work_free_graph_memory(Work *work, void *address);

Work work_clone(const Work *work);
void work_release(Work *work);

// Does the work now, on this thread. Events and graphs are the stream's business, and do nothing.
void work_run(const Work *work);
bool work_value_has_arrived(ValueWait wait);

// The address of a place in pitched memory.
char *work_first_byte(HipPitchedPtr memory, HipPos at);

// Whether a copy reads or writes memory that the runtime does not know.
bool work_uses_pageable_memory(const Work *work);

// Frees what hipFree may free, at once.
void work_free_memory(Allocation *allocation);
