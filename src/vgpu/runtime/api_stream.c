// The calls on streams and events.
#include "vgpu/runtime/capture.h"
#include "vgpu/runtime/device.h"
#include "vgpu/runtime/error.h"
#include "vgpu/runtime/ipc.h"

enum { PRIORITY_HIGHEST = -1, PRIORITY_LOWEST = 1 };
enum { EVENT_EXTERNAL = 1 };
#define EVENT_FLAGS_KNOWN 0xe0000007u

HipError hipStreamCreateWithPriority(Stream **stream, unsigned flags, int priority) {
  REQUIRE(device_count(), HIP_NO_DEVICE);
  REQUIRE_VALUE(flags <= STREAM_NON_BLOCKING);
  return ANSWER(stream, stream_new(device_current(), flags, (priority > 0) - (priority < 0)));
}

HipError hipStreamCreateWithFlags(Stream **stream, unsigned flags) {
  return hipStreamCreateWithPriority(stream, flags, 0);
}

HipError hipStreamCreate(Stream **stream) { return hipStreamCreateWithFlags(stream, 0); }

HipError hipDeviceGetStreamPriorityRange(int *least, int *greatest) {
  if (least) *least = PRIORITY_LOWEST;
  if (greatest) *greatest = PRIORITY_HIGHEST;
  return HIP_OK;
}

HipError hipStreamDestroy(Stream *stream) {
  TRY(stream_find(stream, &stream));
  REQUIRE(!stream_is_default(stream), HIP_INVALID_HANDLE);
  capture_leave(stream);
  stream_destroy(stream);
  return HIP_OK;
}

HipError hipStreamGetFlags(Stream *stream, unsigned *flags) {
  TRY(stream_find(stream, &stream));
  return ANSWER(flags, stream->flags);
}

HipError hipStreamGetPriority(Stream *stream, int *priority) {
  TRY(stream_find(stream, &stream));
  return ANSWER(priority, stream->priority);
}

HipError hipStreamGetId(Stream *stream, unsigned long long *id) {
  TRY(stream_find(stream, &stream));
  return ANSWER(id, stream->id);
}

HipError hipStreamGetDevice(Stream *stream, int *device) {
  TRY(stream_find(stream, &stream));
  return ANSWER(device, stream->device);
}

int hipGetStreamDeviceId(Stream *stream) {
  return stream_find(stream, &stream) ? -1 : stream->device;
}

// A stream's attributes are hints about caches and scheduling, which cannot change a result.
HipError hipStreamSetAttribute(Stream *stream, int id, const HipLaunchValue *value) {
  REQUIRE_VALUE(value && id > 0 && id < LAUNCH_ATTRIBUTE_END);
  return stream_find(stream, &stream);
}

// Not being ready is no failure, so it does not become the last error.
static HipError query(Position position) {
  if (!stream_has_reached(position)) return HIP_NOT_READY;
  stream_wait_for(position);
  return HIP_OK;
}

HipError hipStreamQuery(Stream *stream) {
  TRY(stream_find(stream, &stream));
  TRY(capture_forbid_on(stream));
  return query(stream_end(stream));
}

HipError hipStreamSynchronize(Stream *stream) {
  TRY(stream_find(stream, &stream));
  TRY(capture_forbid_on(stream));
  stream_wait_for(stream_end(stream));
  return HIP_OK;
}

HipError hipLaunchHostFunc(Stream *stream, HipHostFunction function, void *data) {
  REQUIRE_VALUE(function);
  return stream_submit(stream, (Work){.kind = WORK_HOST, .host = {function, data}});
}

HipError hipStreamAddCallback(Stream *stream, HipStreamCallback function, void *data,
                              unsigned flags) {
  REQUIRE_VALUE(function && flags == 0);
  return stream_submit(stream, (Work){.kind = WORK_CALLBACK, .callback = {function, stream, data}});
}

static HipError wait_for_value(Stream *stream, ValueWait wait) {
  REQUIRE_VALUE(allocation_at(wait.address) && (uintptr_t)wait.address % wait.width == 0 &&
                wait.test <= WAIT_NOR);
  return stream_submit(stream, (Work){.kind = WORK_WAIT_VALUE, .wait = wait});
}

HipError hipStreamWaitValue32(Stream *stream, void *address, uint32_t value, unsigned test,
                              uint32_t mask) {
  return wait_for_value(stream, (ValueWait){address, sizeof value, value, mask, test});
}

HipError hipStreamWaitValue64(Stream *stream, void *address, uint64_t value, unsigned test,
                              uint64_t mask) {
  return wait_for_value(stream, (ValueWait){address, sizeof value, value, mask, test});
}

static HipError write_value(Stream *stream, ValueWait write) {
  REQUIRE_VALUE(allocation_at(write.address) && (uintptr_t)write.address % write.width == 0);
  return stream_submit(stream, (Work){.kind = WORK_WRITE_VALUE, .wait = write});
}

HipError hipStreamWriteValue32(Stream *stream, void *address, uint32_t value) {
  return write_value(stream,
                     (ValueWait){.address = address, .width = sizeof value, .value = value});
}

HipError hipStreamWriteValue64(Stream *stream, void *address, uint64_t value) {
  return write_value(stream,
                     (ValueWait){.address = address, .width = sizeof value, .value = value});
}

HipError hipEventCreateWithFlags(Event **event, unsigned flags) {
  REQUIRE_VALUE(event && !(flags & ~EVENT_FLAGS_KNOWN));
  REQUIRE_VALUE(!(flags & EVENT_INTERPROCESS) || flags & EVENT_DISABLE_TIMING);
  Event made = {.flags = flags};
  REQUIRE(!(flags & EVENT_INTERPROCESS) || ipc_event_create(&made), HIP_OUT_OF_MEMORY);
  *event = handle_new(HANDLE_EVENT, sizeof **event);
  **event = made;
  return HIP_OK;
}

HipError hipEventCreate(Event **event) { return hipEventCreateWithFlags(event, 0); }

HipError hipEventDestroy(Event *event) {
  REQUIRE(handle_is(HANDLE_EVENT, event), HIP_INVALID_HANDLE);
  ipc_event_close(event);
  event_free(event);
  return HIP_OK;
}

static HipError submit_event(Stream *stream, WorkKind kind, Event *event, unsigned flags) {
  REQUIRE(handle_is(HANDLE_EVENT, event), HIP_INVALID_HANDLE);
  REQUIRE_VALUE(flags <= EVENT_EXTERNAL);
  TRY(stream_submit(stream, (Work){.kind = kind, .event = event, .external = flags}));
  TRY(stream_find(stream, &stream));
  if (event->shared && !capture_is_active(&stream->captured))
    stream_enqueue(stream, (kind == WORK_RECORD_EVENT ? ipc_event_record : ipc_event_wait)(event));
  return HIP_OK;
}

HipError hipEventRecordWithFlags(Event *event, Stream *stream, unsigned flags) {
  return submit_event(stream, WORK_RECORD_EVENT, event, flags);
}

HipError hipEventRecord(Event *event, Stream *stream) {
  return hipEventRecordWithFlags(event, stream, 0);
}

HipError hipStreamWaitEvent(Stream *stream, Event *event, unsigned flags) {
  return submit_event(stream, WORK_WAIT_EVENT, event, flags);
}

static HipError read_event(const Event *event, Event *state) {
  REQUIRE(handle_is(HANDLE_EVENT, event), HIP_INVALID_HANDLE);
  TRY(capture_forbid_event(event));
  *state = event_read(event);
  return HIP_OK;
}

HipError hipEventQuery(const Event *event) {
  Event state = {0};
  TRY(read_event(event, &state));
  if (state.shared && !work_value_has_arrived(ipc_event_wait(event).wait)) return HIP_NOT_READY;
  return query(state.position);
}

HipError hipEventSynchronize(const Event *event) {
  Event state = {0};
  TRY(read_event(event, &state));
  if (state.shared) {
    Work wait = ipc_event_wait(event);
    work_run(&wait);
  }
  stream_wait_for(state.position);
  return HIP_OK;
}

static HipError read_time(const Event *event, double *milliseconds) {
  Event state = {0};
  TRY(hipEventQuery(event));
  TRY(read_event(event, &state));
  REQUIRE(state.position.serial && !(state.flags & EVENT_DISABLE_TIMING), HIP_INVALID_HANDLE);
  *milliseconds = state.time.tv_sec * 1e3 + state.time.tv_nsec / 1e6;
  return HIP_OK;
}

// This is the time that the CPU took, and says nothing about a GPU.
HipError hipEventElapsedTime(float *milliseconds, const Event *start, const Event *stop) {
  double from = 0, to = 0;
  REQUIRE_VALUE(milliseconds);
  TRY(read_time(start, &from));
  TRY(read_time(stop, &to));
  return ANSWER(milliseconds, to - from);
}
