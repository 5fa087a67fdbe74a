// What the virtual GPU exports, beyond HIP, for the libraries that stand in for ROCm's on the CPU.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Tells the user once that a stand-in is at work. `text` is a phrase.
void waveport_stand_in_announce(const char *text);

// Tells the user that a stand-in does not implement `what`.
void waveport_stand_in_refuse(const char *what);

// Warns that `call` returns an error because of its arguments, since few programs look.
void waveport_stand_in_reject(const char *call, const char *reason);

// Ends the program with an error under `rule`.
_Noreturn void waveport_stand_in_fail(const char *rule, const char *call, const char *reason);

// Waits for `stream`, after which `call` may work on device memory at once. Returns false if the
// stream is not valid or is being captured.
bool waveport_stand_in_begin(const char *call, void *stream);

// Says that `call` is about to read or write device memory. If a kernel could not, this ends the
// program with a message, as the library's kernel would have faulted.
void waveport_stand_in_touch(const char *call, const void *address, size_t size, bool writes);
