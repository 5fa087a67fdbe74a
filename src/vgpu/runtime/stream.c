// Work runs as early as it can, and the call that submits it normally returns when it is done. So
// a program's work runs in the order of its calls, the same on every run, and most programs need no
// thread but their own.
//
// Some work may wait for the submitter's next steps: a callback, or a kernel that polls a flag.
// That goes to a thread of the stream's own, and the submitter waits for it only for a while.
// Whatever is ordered after unfinished work is queued, so streams are truly asynchronous when it
// matters.
#include "vgpu/runtime/stream.h"

#include "base/vgpu_settings.h"
#include "vgpu/runtime/capture.h"
#include "vgpu/runtime/device.h"
#include "vgpu/runtime/error.h"
#include "vgpu/runtime/hostcall.h"
#include "vgpu/runtime/notice.h"

#include <errno.h>
#include <stdlib.h>

// How long a submitter waits, and how long an idle stream keeps its thread.
enum { KERNEL_PATIENCE_MS = 500, HOST_PATIENCE_MS = 50, IDLE_MS = 200 };

struct Task {
  Work work;
  uint64_t serial; // counts up over all streams
  Position after;  // the record that an event wait waits for
  Task *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
static List busy; // the streams that have tasks
static uint64_t last_serial, last_id, lapses_of_patience;
static _Atomic bool several_streams;
static Stream *legacy_streams[VGPU_DEVICE_LIMIT];
static _Thread_local Stream *thread_streams[VGPU_DEVICE_LIMIT];
static _Thread_local bool in_task;

static Stream *make_stream(int device, unsigned flags, int priority) {
  Stream *stream = handle_new(HANDLE_STREAM, sizeof *stream);
  *stream = (Stream){.id = ++last_id, .device = device, .flags = flags, .priority = priority};
  pthread_cond_init(&stream->wake, NULL);
  if (stream->id > 1) several_streams = true;
  return stream;
}

Stream *stream_new(int device, unsigned flags, int priority) {
  LOCK_SCOPE(&lock);
  return make_stream(device, flags, priority);
}

static void free_if_finished(Stream *stream) {
  if (!stream->destroyed || stream->first || stream->has_worker) return;
  pthread_cond_destroy(&stream->wake);
  list_clear(&stream->captured.nodes);
  handle_free(HANDLE_STREAM, stream);
}

void stream_destroy(Stream *stream) {
  LOCK_SCOPE(&lock);
  stream->destroyed = true;
  pthread_cond_signal(&stream->wake);
  free_if_finished(stream);
}

HipError stream_find(Stream *handle, Stream **stream) {
  REQUIRE(device_count(), HIP_NO_DEVICE);
  LOCK_SCOPE(&lock);
  if ((uintptr_t)handle > (uintptr_t)STREAM_PER_THREAD) {
    REQUIRE(handle_is(HANDLE_STREAM, handle) && !handle->destroyed, HIP_CONTEXT_IS_DESTROYED);
    return ANSWER(stream, handle);
  }
  int device = device_current();
  Stream **slot = handle == STREAM_PER_THREAD ? &thread_streams[device] : &legacy_streams[device];
  if (!*slot) {
    *slot = make_stream(device, 0, 0);
    (*slot)->is_legacy = handle != STREAM_PER_THREAD;
  }
  return ANSWER(stream, *slot);
}

bool stream_is_default(const Stream *stream) {
  return stream->is_legacy || stream == thread_streams[stream->device];
}

// Order

static bool has_reached(Position position) {
  for (size_t i = 0; i < busy.count; i++) {
    const Stream *stream = busy.items[i];
    if (stream->id == position.stream_id) return stream->first->serial > position.serial;
  }
  return true;
}

// The legacy stream and the blocking streams of its device wait for each other.
static bool are_coupled(const Stream *a, const Stream *b) {
  return a->device == b->device && a->is_legacy != b->is_legacy &&
         !((a->flags | b->flags) & STREAM_NON_BLOCKING);
}

static bool can_start(const Stream *stream) {
  const Task *task = stream->first;
  if (!task || stream->running || !has_reached(task->after)) return false;
  for (size_t i = 0; i < busy.count; i++) {
    const Stream *other = busy.items[i];
    if (are_coupled(stream, other) && other->first->serial < task->serial) return false;
  }
  return true;
}

// Running

static void stamp_event(const Task *task) {
  Event *event = task->work.event;
  if (handle_is(HANDLE_EVENT, event) && event->position.serial == task->serial)
    clock_gettime(CLOCK_MONOTONIC, &event->time);
}

// Runs the stream's first task. The lock is held before and after, but not meanwhile.
static void run_first(Stream *stream) {
  Task *task = stream->first;
  if (task->work.kind == WORK_RECORD_EVENT) stamp_event(task);
  stream->running = in_task = true;
  pthread_mutex_unlock(&lock);
  if (task->work.kind == WORK_HOST || task->work.kind == WORK_CALLBACK) hostcall_flush_output();
  work_run(&task->work);
  work_release(&task->work);
  pthread_mutex_lock(&lock);
  stream->running = in_task = false;
  if (!(stream->first = task->next)) list_remove(&busy, stream);
  free(task);
  for (size_t i = 0; i < busy.count; i++) pthread_cond_signal(&((Stream *)busy.items[i])->wake);
  pthread_cond_broadcast(&progress);
}

static struct timespec deadline_in(long milliseconds) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  time.tv_nsec += milliseconds * 1000000;
  time.tv_sec += time.tv_nsec / 1000000000;
  time.tv_nsec %= 1000000000;
  return time;
}

static bool wait_until(pthread_cond_t *condition, struct timespec deadline) {
  return pthread_cond_clockwait(condition, &lock, CLOCK_MONOTONIC, &deadline) != ETIMEDOUT;
}

static void *serve_stream(void *data) {
  Stream *stream = data;
  hipSetDevice(stream->device);
  LOCK_SCOPE(&lock);
  for (bool wanted = true; stream->first || (wanted && !stream->destroyed);) {
    if (can_start(stream))
      run_first(stream), wanted = true;
    else
      wanted = wait_until(&stream->wake, deadline_in(IDLE_MS));
  }
  stream->has_worker = false;
  free_if_finished(stream);
  return NULL;
}

static void wake_worker(Stream *stream) {
  pthread_cond_signal(&stream->wake);
  if (stream->has_worker) return;
  pthread_t thread;
  if (pthread_create(&thread, NULL, serve_stream, stream) != 0) {
    notice(NOTICE_ERROR, "out-of-memory", NULL, "the host cannot start a thread for a stream");
    notice_end_program();
  }
  pthread_detach(thread);
  stream->has_worker = true;
}

// How long to wait for work that may itself be waiting for its submitter, or 0 if it cannot be.
static long patience_for(const Work *work) {
  switch (work->kind) {
  case WORK_HOST:
  case WORK_CALLBACK:
  case WORK_WAIT_VALUE: return HOST_PATIENCE_MS;
  case WORK_KERNEL:
    return several_streams || allocation_any_host_visible() ? KERNEL_PATIENCE_MS : 0;
  default: return 0;
  }
}

static Position append(Stream *stream, Work work) {
  Task *task = must_allocate(sizeof *task);
  *task = (Task){.work = work, .serial = ++last_serial};
  Position position = {stream->id, task->serial};
  bool has_event = (work.kind == WORK_WAIT_EVENT || work.kind == WORK_RECORD_EVENT) &&
                   handle_is(HANDLE_EVENT, work.event);
  if (has_event && work.kind == WORK_WAIT_EVENT) task->after = work.event->position;
  if (has_event && work.kind == WORK_RECORD_EVENT) work.event->position = position;
  if (!stream->first) list_add(&busy, stream);
  *(stream->first ? &stream->last->next : &stream->first) = task;
  stream->last = task;
  return position;
}

static Position enqueue(Stream *stream, Work work) {
  long patience = patience_for(&work);
  LOCK_SCOPE(&lock);
  Position position = append(stream, work);
  bool is_next = stream->first == stream->last && can_start(stream);
  if (is_next && !patience) {
    run_first(stream);
    free_if_finished(stream);
    return position;
  }
  wake_worker(stream);
  struct timespec deadline = deadline_in(patience);
  for (uint64_t lapses = lapses_of_patience;
       is_next && lapses == lapses_of_patience && !has_reached(position);)
    if (!wait_until(&progress, deadline)) break;
  return position;
}

void stream_lose_patience(void) {
  LOCK_SCOPE(&lock);
  lapses_of_patience++;
  pthread_cond_broadcast(&progress);
}

void stream_enqueue(Stream *stream, Work work) { enqueue(stream, work); }

static HipError submit(Stream *handle, Work work, bool waits) {
  Stream *stream = NULL;
  bool captured = false;
  HipError error = stream_find(handle, &stream);
  if (!error && waits) error = capture_forbid_on(stream);
  if (!error) error = capture_offer(stream, work, &captured);
  if (error) work_release(&work);
  if (error || captured) return error;
  // As on ROCm, a copy of pageable memory is over when the call returns.
  waits = waits || work_uses_pageable_memory(&work);
  work.direct = true;
  Position position = enqueue(stream, work);
  if (waits) stream_wait_for(position);
  return HIP_OK;
}

HipError stream_submit(Stream *handle, Work work) { return submit(handle, work, false); }
HipError stream_submit_and_wait(Stream *handle, Work work) { return submit(handle, work, true); }

// Waiting

Position stream_end(Stream *stream) {
  pthread_mutex_lock(&lock);
  bool behind_others = false;
  uint64_t own = stream->first ? stream->last->serial : 0;
  for (size_t i = 0; stream->is_legacy && i < busy.count; i++) {
    const Stream *other = busy.items[i];
    behind_others |= are_coupled(stream, other) && other->last->serial > own;
  }
  pthread_mutex_unlock(&lock);
  return behind_others ? enqueue(stream, (Work){.kind = WORK_EMPTY}) : (Position){stream->id, own};
}

bool stream_has_reached(Position position) {
  LOCK_SCOPE(&lock);
  return has_reached(position);
}

void stream_wait_for(Position position) {
  pthread_mutex_lock(&lock);
  while (!has_reached(position)) pthread_cond_wait(&progress, &lock);
  pthread_mutex_unlock(&lock);
  hostcall_flush_output();
}

static bool has_work_up_to(unsigned devices, uint64_t serial) {
  for (size_t i = 0; i < busy.count; i++) {
    const Stream *stream = busy.items[i];
    if (devices >> stream->device & 1 && stream->first->serial <= serial) return true;
  }
  return false;
}

// A child of fork has none of its parent's threads, and must not wait for their work.
static void forget_work(void) {
  pthread_mutex_init(&lock, NULL);
  busy.count = 0;
}

__attribute__((constructor)) static void prepare_for_fork(void) {
  pthread_atfork(NULL, NULL, forget_work);
}

// A callback that calls exit comes here, and must not wait for itself.
static void wait_for_devices(unsigned devices) {
  pthread_mutex_lock(&lock);
  for (uint64_t serial = last_serial; !in_task && has_work_up_to(devices, serial);)
    pthread_cond_wait(&progress, &lock);
  pthread_mutex_unlock(&lock);
  hostcall_flush_output();
}

void stream_wait_for_device(int device) { wait_for_devices(1u << device); }
void stream_wait_for_all(void) { wait_for_devices(~0u); }

// A program that loaded only modules has no fat binary whose unregistering would do this.
__attribute__((destructor)) static void finish_at_exit(void) { stream_wait_for_all(); }

Event event_read(const Event *event) {
  LOCK_SCOPE(&lock);
  return *event;
}

void event_free(Event *event) {
  LOCK_SCOPE(&lock);
  list_clear(&event->captured.nodes);
  handle_free(HANDLE_EVENT, event);
}
