// CUDA arrays as plain device memory, since gfx942 and its kin have no image hardware. A hipArray_t
// made here points to a host record of ours and must never reach HIP's own array functions. Copies
// become ordinary 2-D and 3-D copies. This header is C as well as C++.
#pragma once

#include <hip/hip_runtime_api.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
#define WAVEPORT_DEFAULT(value) = value
#else
#define WAVEPORT_DEFAULT(value)
#endif

// Rows of texels. No size is 0, and layers and cube faces count as depth.
typedef struct WaveportImage {
  char *data;
  size_t pitch;
  int width, height, depth;
} WaveportImage;

typedef struct WaveportArray {
  WaveportImage image;
  hipChannelFormatDesc format;
  hipExtent extent; // as the program gave it
  unsigned flags;
} WaveportArray;

enum { WAVEPORT_MAX_LEVELS = 18, WAVEPORT_MAX_EXTENT = 1 << (WAVEPORT_MAX_LEVELS - 1) };

typedef struct WaveportMipmap {
  unsigned count;
  hipArray_t levels[WAVEPORT_MAX_LEVELS];
} WaveportMipmap;

static inline const WaveportArray *waveport_array(hipArray_const_t array) {
  return (const WaveportArray *)(const void *)array;
}

static inline const WaveportMipmap *waveport_mipmap(hipMipmappedArray_const_t mipmap) {
  return (const WaveportMipmap *)(const void *)mipmap;
}

// The size of a texel, or 0 for a format that CUDA refuses.
static inline size_t waveport_texel_bytes(const hipChannelFormatDesc *format) {
  const int bits = format->x, is_float = format->f == hipChannelFormatKindFloat;
  if ((unsigned)format->f >= hipChannelFormatKindNone) return 0;
  if (bits != 32 && bits != 16 && (bits != 8 || is_float)) return 0;
  if (format->z != format->w || (format->z && (format->z != bits || !format->y))) return 0;
  if (format->y && format->y != bits) return 0;
  return (size_t)(bits + format->y + format->z + format->w) / 8;
}

static inline hipError_t wp_cudaMalloc3DArray(hipArray_t *array, const hipChannelFormatDesc *format,
                                              hipExtent extent,
                                              unsigned flags WAVEPORT_DEFAULT(0)) {
  if (!array || !format || !waveport_texel_bytes(format) || !extent.width)
    return hipErrorInvalidValue;
  if (extent.width > WAVEPORT_MAX_EXTENT || extent.height > WAVEPORT_MAX_EXTENT ||
      extent.depth > WAVEPORT_MAX_EXTENT)
    return hipErrorInvalidValue;
  if (extent.depth && !extent.height && !(flags & hipArrayLayered)) return hipErrorInvalidValue;
  if (flags & hipArrayCubemap && (extent.width != extent.height || extent.depth % 6))
    return hipErrorInvalidValue;

  WaveportImage image = {NULL, extent.width * waveport_texel_bytes(format), (int)extent.width,
                         extent.height ? (int)extent.height : 1,
                         extent.depth ? (int)extent.depth : 1};
  WaveportArray *made = (WaveportArray *)malloc(sizeof *made);
  if (!made) return hipErrorOutOfMemory;
  const hipError_t status = hipExtMallocWithFlags(
      (void **)&image.data, image.pitch * image.height * image.depth, hipDeviceMallocDefault);
  if (status != hipSuccess) {
    free(made);
    return status;
  }
  const WaveportArray record = {image, *format, extent, flags};
  *made = record;
  *array = (hipArray_t)(void *)made;
  return hipSuccess;
}

static inline hipError_t wp_cudaMallocArray(hipArray_t *array, const hipChannelFormatDesc *format,
                                            size_t width, size_t height WAVEPORT_DEFAULT(0),
                                            unsigned flags WAVEPORT_DEFAULT(0)) {
  return wp_cudaMalloc3DArray(array, format, make_hipExtent(width, height, 0), flags);
}

static inline hipError_t wp_cudaFreeArray(hipArray_t array) {
  if (!array) return hipSuccess;
  const hipError_t status = hipFree(waveport_array(array)->image.data);
  free(array);
  return status;
}

static inline hipError_t wp_cudaArrayGetInfo(hipChannelFormatDesc *format, hipExtent *extent,
                                             unsigned *flags, hipArray_const_t array) {
  if (!array) return hipErrorInvalidHandle;
  if (format) *format = waveport_array(array)->format;
  if (extent) *extent = waveport_array(array)->extent;
  if (flags) *flags = waveport_array(array)->flags;
  return hipSuccess;
}

static inline hipError_t wp_cudaGetChannelDesc(hipChannelFormatDesc *format,
                                               hipArray_const_t array) {
  return wp_cudaArrayGetInfo(format, NULL, NULL, array);
}

static inline hipError_t wp_cudaFreeMipmappedArray(hipMipmappedArray_t mipmap) {
  hipError_t status = hipSuccess;
  for (unsigned i = 0; mipmap && i < waveport_mipmap(mipmap)->count; i++) {
    const hipError_t freed = wp_cudaFreeArray(waveport_mipmap(mipmap)->levels[i]);
    if (freed != hipSuccess) status = freed;
  }
  free(mipmap);
  return status;
}

static inline hipError_t wp_cudaMallocMipmappedArray(hipMipmappedArray_t *mipmap,
                                                     const hipChannelFormatDesc *format,
                                                     hipExtent extent, unsigned levels,
                                                     unsigned flags WAVEPORT_DEFAULT(0)) {
  if (!mipmap) return hipErrorInvalidValue;
  WaveportMipmap *made = (WaveportMipmap *)calloc(1, sizeof *made);
  if (!made) return hipErrorOutOfMemory;
  const int solid = !(flags & (hipArrayLayered | hipArrayCubemap));
  for (;;) {
    const hipError_t status =
        wp_cudaMalloc3DArray(&made->levels[made->count], format, extent, flags);
    if (status != hipSuccess) {
      (void)wp_cudaFreeMipmappedArray((hipMipmappedArray_t)(void *)made);
      return status;
    }
    const int smallest = extent.width == 1 && extent.height <= 1 && (!solid || extent.depth <= 1);
    if (++made->count >= levels || smallest) break;
    if (extent.width > 1) extent.width /= 2;
    if (extent.height > 1) extent.height /= 2;
    if (extent.depth > 1 && solid) extent.depth /= 2;
  }
  *mipmap = (hipMipmappedArray_t)(void *)made;
  return hipSuccess;
}

static inline hipError_t
wp_cudaGetMipmappedArrayLevel(hipArray_t *array, hipMipmappedArray_const_t mipmap, unsigned level) {
  if (!array || !mipmap || level >= waveport_mipmap(mipmap)->count) return hipErrorInvalidValue;
  *array = waveport_mipmap(mipmap)->levels[level];
  return hipSuccess;
}

// 2-D copies. Their offsets and widths are in bytes.

// The address of a rectangle of the array, or null if it does not fit.
static inline char *waveport_rectangle(hipArray_const_t array, size_t x, size_t y, size_t width,
                                       size_t height) {
  if (!array) return NULL;
  const WaveportImage *image = &waveport_array(array)->image;
  const size_t rows = image->height;
  if (x > image->pitch || width > image->pitch - x || y > rows || height > rows - y) return NULL;
  return image->data + y * image->pitch + x;
}

// `stream` is null for a synchronous copy.
static inline hipError_t waveport_copy_2d(void *to, size_t to_pitch, const void *from,
                                          size_t from_pitch, size_t width, size_t height,
                                          hipMemcpyKind kind, const hipStream_t *stream) {
  if (!to || !from) return hipErrorInvalidValue;
  return stream ? hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, *stream)
                : hipMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}

static inline size_t waveport_pitch(hipArray_const_t array) {
  return array ? waveport_array(array)->image.pitch : 0;
}

static inline hipError_t wp_cudaMemcpy2DToArray(hipArray_t to, size_t x, size_t y, const void *from,
                                                size_t pitch, size_t width, size_t height,
                                                hipMemcpyKind kind) {
  return waveport_copy_2d(waveport_rectangle(to, x, y, width, height), waveport_pitch(to), from,
                          pitch, width, height, kind, NULL);
}

static inline hipError_t wp_cudaMemcpy2DToArrayAsync(hipArray_t to, size_t x, size_t y,
                                                     const void *from, size_t pitch, size_t width,
                                                     size_t height, hipMemcpyKind kind,
                                                     hipStream_t stream WAVEPORT_DEFAULT(0)) {
  return waveport_copy_2d(waveport_rectangle(to, x, y, width, height), waveport_pitch(to), from,
                          pitch, width, height, kind, &stream);
}

static inline hipError_t wp_cudaMemcpy2DFromArray(void *to, size_t pitch, hipArray_const_t from,
                                                  size_t x, size_t y, size_t width, size_t height,
                                                  hipMemcpyKind kind) {
  return waveport_copy_2d(to, pitch, waveport_rectangle(from, x, y, width, height),
                          waveport_pitch(from), width, height, kind, NULL);
}

static inline hipError_t wp_cudaMemcpy2DFromArrayAsync(void *to, size_t pitch,
                                                       hipArray_const_t from, size_t x, size_t y,
                                                       size_t width, size_t height,
                                                       hipMemcpyKind kind,
                                                       hipStream_t stream WAVEPORT_DEFAULT(0)) {
  return waveport_copy_2d(to, pitch, waveport_rectangle(from, x, y, width, height),
                          waveport_pitch(from), width, height, kind, &stream);
}

static inline hipError_t
wp_cudaMemcpy2DArrayToArray(hipArray_t to, size_t to_x, size_t to_y, hipArray_const_t from,
                            size_t x, size_t y, size_t width, size_t height,
                            hipMemcpyKind kind WAVEPORT_DEFAULT(hipMemcpyDeviceToDevice)) {
  return wp_cudaMemcpy2DFromArray(waveport_rectangle(to, to_x, to_y, width, height),
                                  waveport_pitch(to), from, x, y, width, height, kind);
}

// Copies of a run of bytes, which may cross rows.

// The address of the run, or null if it does not fit.
static inline char *waveport_run(hipArray_const_t array, size_t x, size_t y, size_t bytes) {
  char *start = waveport_rectangle(array, x, y, 0, 1);
  if (!start) return NULL;
  const WaveportImage *image = &waveport_array(array)->image;
  return bytes <= (image->height - y) * image->pitch - x ? start : NULL;
}

static inline hipError_t wp_cudaMemcpyToArray(hipArray_t to, size_t x, size_t y, const void *from,
                                              size_t bytes, hipMemcpyKind kind) {
  return waveport_copy_2d(waveport_run(to, x, y, bytes), bytes, from, bytes, bytes, 1, kind, NULL);
}

static inline hipError_t wp_cudaMemcpyToArrayAsync(hipArray_t to, size_t x, size_t y,
                                                   const void *from, size_t bytes,
                                                   hipMemcpyKind kind,
                                                   hipStream_t stream WAVEPORT_DEFAULT(0)) {
  return waveport_copy_2d(waveport_run(to, x, y, bytes), bytes, from, bytes, bytes, 1, kind,
                          &stream);
}

static inline hipError_t wp_cudaMemcpyFromArray(void *to, hipArray_const_t from, size_t x, size_t y,
                                                size_t bytes, hipMemcpyKind kind) {
  return waveport_copy_2d(to, bytes, waveport_run(from, x, y, bytes), bytes, bytes, 1, kind, NULL);
}

static inline hipError_t wp_cudaMemcpyFromArrayAsync(void *to, hipArray_const_t from, size_t x,
                                                     size_t y, size_t bytes, hipMemcpyKind kind,
                                                     hipStream_t stream WAVEPORT_DEFAULT(0)) {
  return waveport_copy_2d(to, bytes, waveport_run(from, x, y, bytes), bytes, bytes, 1, kind,
                          &stream);
}

static inline hipError_t
wp_cudaMemcpyArrayToArray(hipArray_t to, size_t to_x, size_t to_y, hipArray_const_t from, size_t x,
                          size_t y, size_t bytes,
                          hipMemcpyKind kind WAVEPORT_DEFAULT(hipMemcpyDeviceToDevice)) {
  return wp_cudaMemcpyFromArray(waveport_run(to, to_x, to_y, bytes), from, x, y, bytes, kind);
}

// 3-D copies. Where an array takes part, their widths count its texels.

// Turns one end of a copy from an array into memory, and says whether `extent` fits it.
static inline int waveport_lower_end(hipArray_t *array, hipPos *at, hipPitchedPtr *memory,
                                     hipExtent extent, size_t *texel_bytes) {
  if (!*array) return 1;
  const WaveportArray *record = waveport_array(*array);
  const WaveportImage *image = &record->image;
  const size_t bytes = waveport_texel_bytes(&record->format);
  const int fits = !memory->ptr && (!*texel_bytes || *texel_bytes == bytes) &&
                   at->x + extent.width <= (size_t)image->width &&
                   at->y + extent.height <= (size_t)image->height &&
                   at->z + extent.depth <= (size_t)image->depth;
  *memory = make_hipPitchedPtr(image->data, image->pitch, image->pitch, image->height);
  *array = NULL;
  *texel_bytes = bytes;
  at->x *= bytes;
  return fits;
}

// Writes the same copy without arrays to `plain`, and says whether it is valid.
static inline int waveport_lower_copy(const hipMemcpy3DParms *copy, hipMemcpy3DParms *plain) {
  size_t bytes = 0;
  if (!copy) return 0;
  *plain = *copy;
  const int valid =
      waveport_lower_end(&plain->srcArray, &plain->srcPos, &plain->srcPtr, copy->extent, &bytes) &&
      waveport_lower_end(&plain->dstArray, &plain->dstPos, &plain->dstPtr, copy->extent, &bytes);
  if (bytes) plain->extent.width *= bytes;
  return valid;
}

static inline hipError_t wp_cudaMemcpy3D(const hipMemcpy3DParms *copy) {
  hipMemcpy3DParms plain;
  return waveport_lower_copy(copy, &plain) ? hipMemcpy3D(&plain) : hipErrorInvalidValue;
}

static inline hipError_t wp_cudaMemcpy3DAsync(const hipMemcpy3DParms *copy,
                                              hipStream_t stream WAVEPORT_DEFAULT(0)) {
  hipMemcpy3DParms plain;
  return waveport_lower_copy(copy, &plain) ? hipMemcpy3DAsync(&plain, stream)
                                           : hipErrorInvalidValue;
}

static inline hipError_t wp_cudaGraphAddMemcpyNode(hipGraphNode_t *node, hipGraph_t graph,
                                                   const hipGraphNode_t *after, size_t count,
                                                   const hipMemcpy3DParms *copy) {
  hipMemcpy3DParms plain;
  if (!waveport_lower_copy(copy, &plain)) return hipErrorInvalidValue;
  return hipGraphAddMemcpyNode(node, graph, after, count, &plain);
}

static inline hipError_t wp_cudaGraphMemcpyNodeSetParams(hipGraphNode_t node,
                                                         const hipMemcpy3DParms *copy) {
  hipMemcpy3DParms plain;
  if (!waveport_lower_copy(copy, &plain)) return hipErrorInvalidValue;
  return hipGraphMemcpyNodeSetParams(node, &plain);
}

static inline hipError_t wp_cudaGraphExecMemcpyNodeSetParams(hipGraphExec_t graph,
                                                             hipGraphNode_t node,
                                                             const hipMemcpy3DParms *copy) {
  hipMemcpy3DParms plain;
  if (!waveport_lower_copy(copy, &plain)) return hipErrorInvalidValue;
  return hipGraphExecMemcpyNodeSetParams(graph, node, &plain);
}
