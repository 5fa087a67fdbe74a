// What a function does that bears on progress, in program order and with its callees in line: the
// barriers and collectives that it reaches, what it waits for, and what it writes.
#pragma once

#include "port/progress/frame.h"

// Calls deeper than this, or after this many, are not followed.
enum { TRACE_MAX_DEPTH = 12, TRACE_MAX_CALLS = 2000 };

typedef enum {
  EVENT_BARRIER,       // For the whole block.
  EVENT_NAMED_BARRIER, // For part of it.
  EVENT_COLLECTIVE,    // A shuffle, vote or sync within a warp.
  EVENT_ARRIVE,        // At a cuda::barrier, pipeline, latch or mbarrier.
  EVENT_AWAIT,         // The end of a phase of one of those.
  EVENT_ACQUIRE,       // A loop that ends when the thread has taken `object`.
  EVENT_WAIT,          // A loop that ends when another thread has written `object`.
  EVENT_WRITE,
} EventKind;

// One arm of an `if` or `switch` that a thread must take to get somewhere.
typedef struct Guard Guard;
struct Guard {
  Guard *outer;
  Frame *frame;
  const Statement *branch;
  const Statement *label; // For a switch.
  bool taken;             // For an if: whether this is its first arm.
  unsigned barriers;      // Directly under it.

  // Worked out when first needed, by guards.c.
  bool evaluated, certain;
  Variation variation;
  Threads *threads;
};

typedef struct {
  EventKind kind;
  Frame *frame;
  Guard *guard;
  const Token *token; // For a loop, its first.
  const Token *start; // For an acquire, where it begins: before the loop, if a ticket is drawn.
  Object object;
  Span test;          // For a loop, what it polls, with the comparison.
  Constant value;     // What is written, or the value at which the object can be taken.
  unsigned phase;     // How many barriers that all threads reach come before it.
  unsigned arm_phase; // How many come before it under the same guard.
  bool whole_warp;    // For a collective, whether its mask names every lane.
} Event;

typedef struct {
  Frame *root;
  GArray *events;    // Event
  GPtrArray *frames; // Frame
} Trace;

Trace *trace_new(Program *program, const Function *function);
// Whether its trace would have a lock or a wait. Asking this of every function takes linear time.
bool function_may_spin(Program *program, const Function *function);
void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

static inline Event *trace_event(const Trace *trace, unsigned i) {
  return &g_array_index(trace->events, Event, i);
}

// The event's token in `frame`, or the call there that leads to it. NULL if it lies outside.
const Token *event_token_in(const Event *event, const Frame *frame);

// The innermost token on the way to the event that lies in the unit's own file, or NULL.
const Token *event_own_token(const Event *event);

bool event_same_object(const Event *a, const Event *b);
