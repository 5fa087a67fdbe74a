// Streams and events: the order in which work runs.
#pragma once

#include "vgpu/runtime/util.h"
#include "vgpu/runtime/work.h"

#include <time.h>

typedef struct Task Task;

enum { STREAM_NON_BLOCKING = 1 };

// HIP's handles for the default streams. NULL is the legacy one too.
#define STREAM_LEGACY ((Stream *)1)
#define STREAM_PER_THREAD ((Stream *)2)

// A place in a stream's order.
typedef struct {
  uint64_t stream_id, serial;
} Position;

// Where a stream or an event stands in a capture.
typedef struct {
  uint64_t capture_id; // 0 if it is in none
  List nodes;          // what the next node will depend on
} CapturePoint;

struct Stream {
  uint64_t id;
  int device, priority;
  unsigned flags;
  bool is_legacy;
  CapturePoint captured;

  // The rest is stream.c's own.
  Task *first, *last;
  bool running, has_worker, destroyed;
  pthread_cond_t wake;
};

struct Event {
  unsigned flags;
  Position position; // of its last record; serial 0 if there has been none
  struct timespec time;
  CapturePoint captured;
  struct SharedEvent *shared; // see ipc.h; NULL for most
  int file;                   // that holds it
};

Stream *stream_new(int device, unsigned flags, int priority);
// Its work still runs.
void stream_destroy(Stream *stream);
// Turns any handle that a program may pass into its stream.
HipError stream_find(Stream *handle, Stream **stream);
bool stream_is_default(const Stream *stream);

// Takes `work`, and queues it or adds it to the stream's capture. `handle` is as for stream_find.
HipError stream_submit(Stream *handle, Work work);
// The same, but returns when the work is done. It is refused during a capture.
HipError stream_submit_and_wait(Stream *handle, Work work);
// Queues `work` and takes it, whether or not the stream is being captured.
void stream_enqueue(Stream *stream, Work work);

// A kernel is waiting for something else, so calls that wait for it to end return now.
void stream_lose_patience(void);

// A stream's last position. For the legacy stream it is behind the blocking streams' work too.
Position stream_end(Stream *stream);
bool stream_has_reached(Position position);

// These also release the kernels' held output.
void stream_wait_for(Position position);
void stream_wait_for_device(int device);
void stream_wait_for_all(void);

// A copy of the event as it stands, which streams on other threads may be changing.
Event event_read(const Event *event);
void event_free(Event *event);
