// The runtime's side of base/vgpu_stand_in.h.
#include "base/vgpu_stand_in.h"

#include "vgpu/check/check.h"
#include "vgpu/runtime/capture.h"
#include "vgpu/runtime/notice.h"

void waveport_stand_in_announce(const char *text) {
  notice(NOTICE_NOTE, "stand-in", NULL, "%s", text);
}

void waveport_stand_in_refuse(const char *what) {
  notice(NOTICE_ERROR, "not-implemented", NULL, "the stand-in libraries do not implement %s", what);
}

void waveport_stand_in_reject(const char *call, const char *reason) {
  notice(NOTICE_WARNING, "library-argument", NULL, "%s does nothing and returns an error: %s", call,
         reason);
}

void waveport_stand_in_fail(const char *rule, const char *call, const char *reason) {
  notice(NOTICE_ERROR, rule, NULL, "%s %s", call, reason);
  notice_end_program();
}

bool waveport_stand_in_begin(const char *call, void *handle) {
  Stream *stream;
  if (stream_find(handle, &stream)) return false;
  if (capture_forbid_on(stream)) {
    notice(NOTICE_ERROR, "not-implemented", NULL,
           "the stand-in for %s cannot be captured in a graph", call);
    return false;
  }
  stream_wait_for(stream_end(stream));
  return true;
}

void waveport_stand_in_touch(const char *call, const void *address, size_t size, bool writes) {
  if (writes && allocation_holds(address, size)) check_note_written(address, size);
  if (!size || allocation_holds(address, size)) return;
  notice(NOTICE_ERROR, "memory-fault", NULL, "%s %s %zu bytes at %p, which %s", call,
         writes ? "writes" : "reads", size, address,
         allocation_at(address) ? "runs past the end of its allocation" : "is not device memory");
  notice_end_program();
}
