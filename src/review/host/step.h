// A statement that does nothing but launch one kernel: directly, or by calling a function that only
// wraps the launch.
#pragma once

#include "review/host/launch.h"

typedef struct {
  const HostLaunch *launch;
  Span statement;
  const Token *call; // The wrapper's name, or NULL.
  bool waits;        // The wrapper synchronizes.
} Step;

// `launches` is what launches_find() gave.
bool step_read(const Code *code, const GPtrArray *launches, Span statement, Step *step);

// A part of the launch, as it would read at the statement. Interned.
const char *step_text(const Code *code, const Step *step, Span part);
// The launch's argument, less a cast to another pointer.
Span step_buffer(const Step *step, unsigned index);
// The same, or the wrapper's argument if that is passed straight on.
Span step_argument(const Code *code, const Step *step, unsigned index);
// The stream, or "0".
const char *step_stream(const Code *code, const Step *step);

// Whether the statement only declares variables, and calls nothing but dim3 and casts.
bool statement_declares_values(const Code *code, Span statement);
