// Stands in front of CUDA's shared runtime. Each copy is made by the real function, and if it went
// from device to host it is then logged, after waiting for it if need be. The few types that this
// needs are declared here, so that it builds without CUDA.
#include "base/transfer_log.h"

#include <dlfcn.h>

enum { CUDA_SUCCESS = 0, CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND = 302 };
enum { MEMORY_UNREGISTERED, MEMORY_HOST, MEMORY_DEVICE, MEMORY_MANAGED };

typedef struct {
  int type;
  long rest[16]; // more than any version has
} PointerAttributes;

typedef struct {
  void *to;
  const void *from; // NULL for a device variable
  size_t width, height, pitch;
} Copy;

static int memory_type(const void *address) {
  int (*describe)(PointerAttributes *, const void *) = dlsym(RTLD_NEXT, "cudaPointerGetAttributes");
  PointerAttributes attributes = {0};
  return describe && describe(&attributes, address) == CUDA_SUCCESS ? attributes.type
                                                                    : MEMORY_UNREGISTERED;
}

// A captured copy has not happened yet, and the virtual GPU does not log those of graphs either.
static bool finish(void *stream) {
  int (*is_capturing)(void *, int *) = dlsym(RTLD_NEXT, "cudaStreamIsCapturing");
  int (*synchronize)(void *) = dlsym(RTLD_NEXT, "cudaStreamSynchronize");
  int capturing = 0;
  return is_capturing && synchronize && is_capturing(stream, &capturing) == CUDA_SUCCESS &&
         !capturing && synchronize(stream) == CUDA_SUCCESS;
}

static void log_copy(Copy copy, void *stream) {
  if (transfer_log_is_on() && copy.width && copy.height && memory_type(copy.to) <= MEMORY_HOST &&
      (!copy.from || memory_type(copy.from) >= MEMORY_DEVICE) && finish(stream))
    transfer_log_add(copy.to, copy.width, copy.height, copy.pitch, NULL);
}

#define UNPACK(...) __VA_ARGS__
#define LEGACY_STREAM ((void *)1)
#define THREAD_STREAM ((void *)2)

#define WRAP(name, parameters, arguments, copy, stream)                                            \
  __attribute__((visibility("default"))) int name parameters {                                     \
    __typeof__(name) *real = dlsym(RTLD_NEXT, #name);                                              \
    int error = real ? real arguments : CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND;                 \
    if (error == CUDA_SUCCESS) log_copy((Copy){UNPACK copy}, stream);                              \
    return error;                                                                                  \
  }

// Each call has four forms: it waits or is queued, and the default stream is shared or per thread.
#define WRAP_ALL(name, parameters, arguments, copy)                                                \
  WRAP(name, parameters, arguments, copy, LEGACY_STREAM)                                           \
  WRAP(name##_ptds, parameters, arguments, copy, THREAD_STREAM)                                    \
  WRAP(name##Async, (UNPACK parameters, void *s), (UNPACK arguments, s), copy, s)                  \
  WRAP(name##Async_ptsz, (UNPACK parameters, void *s), (UNPACK arguments, s), copy,                \
       s ? s : THREAD_STREAM)

// clang-format off
WRAP_ALL(cudaMemcpy, (void *to, const void *from, size_t size, int kind),
         (to, from, size, kind), (to, from, size, 1, size))
WRAP_ALL(cudaMemcpyFromSymbol, (void *to, const void *symbol, size_t size, size_t offset, int kind),
         (to, symbol, size, offset, kind), (to, NULL, size, 1, size))
WRAP_ALL(cudaMemcpy2D,
         (void *to, size_t pitch, const void *from, size_t from_pitch, size_t width, size_t height,
          int kind),
         (to, pitch, from, from_pitch, width, height, kind), (to, from, width, height, pitch))
// clang-format on
