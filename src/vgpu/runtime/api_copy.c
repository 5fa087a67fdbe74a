// The calls that copy and fill memory. Most come as a pair: one that waits, on the legacy stream,
// and one that is queued on a given stream. CALL_PAIR makes both from the function that describes
// their work.
#include "vgpu/runtime/device.h"
#include "vgpu/runtime/error.h"
#include "vgpu/runtime/stream.h"

#define CALL_PAIR(name, make, parameters, arguments)                                               \
  HipError name parameters {                                                                       \
    Work work;                                                                                     \
    TRY(make(&work, UNPACK arguments));                                                            \
    return stream_submit_and_wait(NULL, work);                                                     \
  }                                                                                                \
  HipError name##Async(UNPACK parameters, Stream *stream) {                                        \
    Work work;                                                                                     \
    TRY(make(&work, UNPACK arguments));                                                            \
    return stream_submit(stream, work);                                                            \
  }

static HipError make_copy_2d(Work *work, void *to, size_t to_pitch, const void *from,
                             size_t from_pitch, size_t width, size_t height, int kind) {
  return work_copy(work, &(HipCopy3D){.srcPtr = {(void *)from, from_pitch, width, height},
                                      .dstPtr = {to, to_pitch, width, height},
                                      .extent = {width, height, 1},
                                      .kind = kind});
}

static HipError make_peer_copy(Work *work, void *to, int to_device, const void *from,
                               int from_device, size_t size) {
  REQUIRE(device_exists(to_device) && device_exists(from_device), HIP_INVALID_DEVICE);
  return work_copy_bytes(work, to, from, size, COPY_DEVICE_TO_DEVICE);
}

static HipPitchedPtr driver_memory(const HipCopyEnd3D *end, HipExtent extent) {
  return (HipPitchedPtr){.ptr = end->memoryType == MEMORY_HOST ? end->host : end->device,
                         .pitch = end->pitch ? end->pitch : extent.width,
                         .ysize = end->height ? end->height : extent.height};
}

static HipError make_driver_copy(Work *work, const HipDriverCopy3D *copy) {
  REQUIRE_VALUE(copy);
  const HipCopyEnd3D *from = &copy->src, *to = &copy->dst;
  return work_copy(work,
                   &(HipCopy3D){.srcArray = from->memoryType == MEMORY_ARRAY ? from->array : NULL,
                                .srcPos = {from->x, from->y, from->z},
                                .srcPtr = driver_memory(from, copy->extent),
                                .dstArray = to->memoryType == MEMORY_ARRAY ? to->array : NULL,
                                .dstPos = {to->x, to->y, to->z},
                                .dstPtr = driver_memory(to, copy->extent),
                                .extent = copy->extent,
                                .kind = COPY_DEFAULT});
}

static HipCopyEnd3D deepen(HipCopyEnd2D end) {
  return (HipCopyEnd3D){end.x,    end.y,      0,         0,         end.memoryType,
                        end.host, end.device, end.array, end.pitch, 0};
}

static HipError make_driver_copy_2d(Work *work, const HipDriverCopy2D *copy) {
  REQUIRE_VALUE(copy);
  HipExtent extent = {copy->WidthInBytes, copy->Height, 1};
  return make_driver_copy(work, &(HipDriverCopy3D){deepen(copy->src), deepen(copy->dst), extent});
}

static HipError make_fill(Work *work, void *to, size_t pitch, unsigned value, unsigned element,
                          size_t width, size_t height) {
  return work_fill(work, (Fill){.shape = {to, element, height, pitch, value, width}, .depth = 1});
}

static HipError make_fill_3d(Work *work, HipPitchedPtr to, int value, HipExtent extent) {
  return work_fill(work, (Fill){.shape = {to.ptr, 1, extent.height, to.pitch, value, extent.width},
                                .depth = extent.depth,
                                .slice_pitch = to.pitch * to.ysize});
}

// clang-format off
CALL_PAIR(hipMemcpy, work_copy_bytes, (void *to, const void *from, size_t size, int kind),
          (to, from, size, kind))
CALL_PAIR(hipMemcpyHtoD, work_copy_bytes, (void *to, const void *from, size_t size),
          (to, from, size, COPY_HOST_TO_DEVICE))
CALL_PAIR(hipMemcpyDtoH, work_copy_bytes, (void *to, const void *from, size_t size),
          (to, from, size, COPY_DEVICE_TO_HOST))
CALL_PAIR(hipMemcpyDtoD, work_copy_bytes, (void *to, const void *from, size_t size),
          (to, from, size, COPY_DEVICE_TO_DEVICE))
CALL_PAIR(hipMemcpyPeer, make_peer_copy,
          (void *to, int to_device, const void *from, int from_device, size_t size),
          (to, to_device, from, from_device, size))
CALL_PAIR(hipMemcpyToSymbol, work_copy_to_symbol,
          (const void *symbol, const void *from, size_t size, size_t offset, int kind),
          (symbol, from, size, offset, kind))
CALL_PAIR(hipMemcpyFromSymbol, work_copy_from_symbol,
          (void *to, const void *symbol, size_t size, size_t offset, int kind),
          (to, symbol, size, offset, kind))
CALL_PAIR(hipMemcpy2D, make_copy_2d,
          (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
           size_t height, int kind),
          (to, to_pitch, from, from_pitch, width, height, kind))
CALL_PAIR(hipMemcpy3D, work_copy, (const HipCopy3D *copy), (copy))
CALL_PAIR(hipMemcpyParam2D, make_driver_copy_2d, (const HipDriverCopy2D *copy), (copy))
CALL_PAIR(hipDrvMemcpy3D, make_driver_copy, (const HipDriverCopy3D *copy), (copy))

CALL_PAIR(hipMemset, make_fill, (void *to, int value, size_t size), (to, 0, value, 1, size, 1))
CALL_PAIR(hipMemsetD8, make_fill, (void *to, uint8_t value, size_t count),
          (to, 0, value, 1, count, 1))
CALL_PAIR(hipMemsetD16, make_fill, (void *to, uint16_t value, size_t count),
          (to, 0, value, 2, count, 1))
CALL_PAIR(hipMemsetD32, make_fill, (void *to, int value, size_t count), (to, 0, value, 4, count, 1))
CALL_PAIR(hipMemset2D, make_fill, (void *to, size_t pitch, int value, size_t width, size_t height),
          (to, pitch, value, 1, width, height))
CALL_PAIR(hipMemsetD2D8, make_fill,
          (void *to, size_t pitch, uint8_t value, size_t width, size_t height),
          (to, pitch, value, 1, width, height))
CALL_PAIR(hipMemsetD2D16, make_fill,
          (void *to, size_t pitch, uint16_t value, size_t width, size_t height),
          (to, pitch, value, 2, width, height))
CALL_PAIR(hipMemsetD2D32, make_fill,
          (void *to, size_t pitch, uint32_t value, size_t width, size_t height),
          (to, pitch, value, 4, width, height))
CALL_PAIR(hipMemset3D, make_fill_3d, (HipPitchedPtr to, int value, HipExtent extent),
          (to, value, extent))
// clang-format on

HipError hipDrvMemcpy2DUnaligned(const HipDriverCopy2D *copy) { return hipMemcpyParam2D(copy); }

HipError hipMemcpyWithStream(void *to, const void *from, size_t size, int kind, Stream *stream) {
  Work work;
  TRY(work_copy_bytes(&work, to, from, size, kind));
  return stream_submit_and_wait(stream, work);
}

// The attributes are hints on where the memory is.
HipError hipMemcpyBatchAsync(void **to, void **from, const size_t *sizes, size_t count,
                             const void *attributes, const size_t *attribute_starts,
                             size_t attribute_count, size_t *failed, Stream *stream) {
  REQUIRE_VALUE(to && from && sizes && (!attribute_count || (attributes && attribute_starts)));
  for (size_t i = 0; i < count; i++) {
    if (failed) *failed = i;
    TRY(hipMemcpyAsync(to[i], from[i], sizes[i], COPY_DEFAULT, stream));
  }
  if (failed) *failed = SIZE_MAX;
  return HIP_OK;
}
