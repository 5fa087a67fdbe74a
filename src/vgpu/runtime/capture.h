// Stream capture, as the rest of the runtime meets it.
#pragma once

#include "vgpu/runtime/stream.h"

// If the work belongs to a capture, takes it and sets *captured.
HipError capture_offer(Stream *stream, Work work, bool *captured);

bool capture_is_active(const CapturePoint *point);

// Takes a stream that is being destroyed out of its capture.
void capture_leave(Stream *stream);

// Each fails, and spoils the capture, if a call that waits or allocates is not allowed now: at all
// on this thread, on that stream, or on that event.
HipError capture_forbid(void);
HipError capture_forbid_on(Stream *stream);
HipError capture_forbid_event(const Event *event);
