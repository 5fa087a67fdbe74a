// Events that processes share. Each record takes a ticket, and its stream writes that to memory
// that they all map.
#pragma once

#include "vgpu/runtime/stream.h"

enum { EVENT_DISABLE_TIMING = 2, EVENT_INTERPROCESS = 4 };

// Gives a new event its shared part. Returns false if the host has no memory or descriptor for it.
bool ipc_event_create(Event *event);
void ipc_event_close(Event *event);

// What completes a new record of the event, and what waits for its latest record in any process.
Work ipc_event_record(const Event *event);
Work ipc_event_wait(const Event *event);
