// Serves the calls that kernels make to the host: printf, assert's message and memory for malloc.
#pragma once

#include <stdint.h>

// What kernels are given as hidden_hostcall_buffer and hidden_heap_v1.
void *hostcall_buffer(void);
void *hostcall_heap(int device);

// Answers every call that is waiting, for a kernel on `device`.
void hostcall_serve(int device);

// Device output is held back until the host next waits for the device, as it is under CUDA. So it
// falls among the host's own lines in the same order on every run.
void hostcall_flush_output(void);

// Forgets the device's malloc heap, after its memory has been freed.
void hostcall_reset(int device);
