// With -fgpu-default-stream=per-thread, HIP's headers rename calls to NAME_spt, where stream 0
// means the calling thread's own stream.
#include "vgpu/runtime/error.h"
#include "vgpu/runtime/stream.h"

#define OWN(stream) ((stream) ? (stream) : STREAM_PER_THREAD)

#define PER_THREAD(name, parameters, arguments)                                                    \
  HipError name parameters;                                                                        \
  HipError name##_spt parameters { return name arguments; }

// A call that waits is its asynchronous twin, and then a wait.
#define PER_THREAD_PAIR(name, parameters, arguments)                                               \
  PER_THREAD(name##Async, (UNPACK parameters, Stream * stream), (UNPACK arguments, OWN(stream)))   \
  HipError name##_spt parameters {                                                                 \
    TRY(name##Async(UNPACK arguments, STREAM_PER_THREAD));                                         \
    return hipStreamSynchronize(STREAM_PER_THREAD);                                                \
  }

// clang-format off
PER_THREAD(hipStreamSynchronize, (Stream *s), (OWN(s)))

PER_THREAD_PAIR(hipMemcpy, (void *to, const void *from, size_t size, int kind),
                (to, from, size, kind))
PER_THREAD_PAIR(hipMemcpyToSymbol,
                (const void *symbol, const void *from, size_t size, size_t offset, int kind),
                (symbol, from, size, offset, kind))
PER_THREAD_PAIR(hipMemcpyFromSymbol,
                (void *to, const void *symbol, size_t size, size_t offset, int kind),
                (to, symbol, size, offset, kind))
PER_THREAD_PAIR(hipMemcpy2D,
                (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                 size_t height, int kind),
                (to, to_pitch, from, from_pitch, width, height, kind))
PER_THREAD_PAIR(hipMemcpy3D, (const HipCopy3D *copy), (copy))
PER_THREAD_PAIR(hipMemset, (void *to, int value, size_t size), (to, value, size))
PER_THREAD_PAIR(hipMemset2D, (void *to, size_t pitch, int value, size_t width, size_t height),
                (to, pitch, value, width, height))
PER_THREAD_PAIR(hipMemset3D, (HipPitchedPtr to, int value, HipExtent extent), (to, value, extent))

PER_THREAD(hipLaunchKernel,
           (const void *kernel, HipDim3 grid, HipDim3 block, void **args, size_t lds, Stream *s),
           (kernel, grid, block, args, lds, OWN(s)))
PER_THREAD(hipLaunchCooperativeKernel,
           (const void *kernel, HipDim3 grid, HipDim3 block, void **args, unsigned lds, Stream *s),
           (kernel, grid, block, args, lds, OWN(s)))
PER_THREAD(hipLaunchHostFunc, (Stream *s, HipHostFunction function, void *data),
           (OWN(s), function, data))
PER_THREAD(hipStreamAddCallback, (Stream *s, HipStreamCallback call, void *data, unsigned flags),
           (OWN(s), call, data, flags))
PER_THREAD(hipStreamQuery, (Stream *s), (OWN(s)))
PER_THREAD(hipStreamGetFlags, (Stream *s, unsigned *flags), (OWN(s), flags))
PER_THREAD(hipStreamGetPriority, (Stream *s, int *priority), (OWN(s), priority))
PER_THREAD(hipStreamWaitEvent, (Stream *s, Event *event, unsigned flags), (OWN(s), event, flags))
PER_THREAD(hipEventRecord, (Event *event, Stream *s), (event, OWN(s)))
PER_THREAD(hipGraphLaunch, (Graph *graph, Stream *s), (graph, OWN(s)))
PER_THREAD(hipStreamBeginCapture, (Stream *s, int mode), (OWN(s), mode))
PER_THREAD(hipStreamEndCapture, (Stream *s, Graph **graph), (OWN(s), graph))
PER_THREAD(hipStreamIsCapturing, (Stream *s, int *status), (OWN(s), status))
PER_THREAD(hipStreamGetCaptureInfo, (Stream *s, int *status, unsigned long long *id),
           (OWN(s), status, id))
PER_THREAD(hipStreamGetCaptureInfo_v2,
           (Stream *s, int *status, unsigned long long *id, Graph **graph, Node ***nodes, size_t *n),
           (OWN(s), status, id, graph, nodes, n))
// clang-format on
