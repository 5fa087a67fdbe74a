// Device memory is host memory too, so a job works on it directly once its stream has got there.
#include "standin/stand_in.h"

#include <string.h>

int hipStreamIsCapturing(void *stream, int *status);
int hipLaunchHostFunc(void *stream, void (*function)(void *), void *data);

void *stand_in_allocate(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory)
    waveport_stand_in_fail("out-of-memory", "a stand-in library", "has run out of host memory");
  return memory;
}

bool stand_in_submit(void *stream, void (*run)(void *job), void *job, size_t size) {
  int capturing;
  if (hipStreamIsCapturing(stream, &capturing)) return false;
  // The copy is never freed: nodes are cloned into graphs that outlive the captured one.
  if (capturing)
    return !hipLaunchHostFunc(stream, run, memcpy(stand_in_allocate(1, size), job, size));
  return waveport_stand_in_begin("a call on the default stream", stream) && (run(job), true);
}

void *stand_in_argument(int position, va_list arguments) {
  while (--position) va_arg(arguments, void *);
  return va_arg(arguments, void *);
}
