// The driver API's arrays, pitched copies and texture objects, on top of the software ones of the
// runtime API. This header is C as well as C++.
#pragma once

#include "driver_memory.h"
#include "texture_object.h"

typedef struct {
  size_t srcXInBytes, srcY;
  hipMemoryType srcMemoryType;
  const void *srcHost;
  wp_CUdeviceptr srcDevice;
  hipArray_t srcArray;
  size_t srcPitch, dstXInBytes, dstY;
  hipMemoryType dstMemoryType;
  void *dstHost;
  wp_CUdeviceptr dstDevice;
  hipArray_t dstArray;
  size_t dstPitch, WidthInBytes, Height;
} wp_CUDA_MEMCPY2D;

typedef struct {
  size_t srcXInBytes, srcY, srcZ, srcLOD;
  hipMemoryType srcMemoryType;
  const void *srcHost;
  wp_CUdeviceptr srcDevice;
  hipArray_t srcArray;
  void *reserved0;
  size_t srcPitch, srcHeight, dstXInBytes, dstY, dstZ, dstLOD;
  hipMemoryType dstMemoryType;
  void *dstHost;
  wp_CUdeviceptr dstDevice;
  hipArray_t dstArray;
  void *reserved1;
  size_t dstPitch, dstHeight, WidthInBytes, Height, Depth;
} wp_CUDA_MEMCPY3D;

typedef struct {
  HIPresourcetype resType;
  union {
    struct {
      hipArray_t hArray;
    } array;
    struct {
      hipMipmappedArray_t hMipmappedArray;
    } mipmap;
    struct {
      wp_CUdeviceptr devPtr;
      hipArray_Format format;
      unsigned numChannels;
      size_t sizeInBytes;
    } linear;
    struct {
      wp_CUdeviceptr devPtr;
      hipArray_Format format;
      unsigned numChannels;
      size_t width, height, pitchInBytes;
    } pitch2D;
  } res;
  unsigned flags;
} wp_CUDA_RESOURCE_DESC;

typedef wp_cudaTextureObject_t wp_CUtexObject;
typedef wp_cudaSurfaceObject_t wp_CUsurfObject;

// A format that CUDA's runtime lacks gets no bits, which its users refuse.
static inline hipChannelFormatDesc waveport_driver_format(hipArray_Format format,
                                                          unsigned channels) {
  hipChannelFormatDesc made = {0, 0, 0, 0, hipChannelFormatKindUnsigned};
  switch (format) {
  case HIP_AD_FORMAT_UNSIGNED_INT8:
  case HIP_AD_FORMAT_SIGNED_INT8: made.x = 8; break;
  case HIP_AD_FORMAT_UNSIGNED_INT16:
  case HIP_AD_FORMAT_SIGNED_INT16:
  case HIP_AD_FORMAT_HALF: made.x = 16; break;
  case HIP_AD_FORMAT_UNSIGNED_INT32:
  case HIP_AD_FORMAT_SIGNED_INT32:
  case HIP_AD_FORMAT_FLOAT: made.x = 32; break;
  }
  if (format >= HIP_AD_FORMAT_SIGNED_INT8) made.f = hipChannelFormatKindSigned;
  if (format >= HIP_AD_FORMAT_HALF) made.f = hipChannelFormatKindFloat;
  made.y = channels > 1 ? made.x : 0;
  made.z = channels > 2 ? made.x : 0;
  made.w = channels > 3 ? made.x : 0;
  return made;
}

static inline hipError_t wp_cuArrayCreate(hipArray_t *array, const HIP_ARRAY_DESCRIPTOR *shape) {
  if (!shape) return hipErrorInvalidValue;
  const hipChannelFormatDesc format = waveport_driver_format(shape->Format, shape->NumChannels);
  return wp_cudaMallocArray(array, &format, shape->Width, shape->Height, 0);
}

static inline hipError_t wp_cuArray3DCreate(hipArray_t *array,
                                            const HIP_ARRAY3D_DESCRIPTOR *shape) {
  if (!shape) return hipErrorInvalidValue;
  const hipChannelFormatDesc format = waveport_driver_format(shape->Format, shape->NumChannels);
  return wp_cudaMalloc3DArray(
      array, &format, make_hipExtent(shape->Width, shape->Height, shape->Depth), shape->Flags);
}

static inline hipError_t wp_cuArrayDestroy(hipArray_t array) { return wp_cudaFreeArray(array); }

// One end of a pitched copy. Its pointer is null if the array is missing.
static inline hipPitchedPtr waveport_copy_end(hipMemoryType type, const void *host,
                                              wp_CUdeviceptr device, hipArray_t array, size_t pitch,
                                              size_t height) {
  if (type != hipMemoryTypeArray)
    return make_hipPitchedPtr(type == hipMemoryTypeHost ? (void *)host : (void *)device, pitch,
                              pitch, height);
  if (!array) return make_hipPitchedPtr(NULL, 0, 0, 0);
  const WaveportImage *image = &waveport_array(array)->image;
  return make_hipPitchedPtr(image->data, image->pitch, image->pitch, (size_t)image->height);
}

static inline hipError_t wp_cuMemcpy3DAsync(const wp_CUDA_MEMCPY3D *copy, hipStream_t stream) {
  if (!copy) return hipErrorInvalidValue;
  hipMemcpy3DParms plain;
  memset(&plain, 0, sizeof plain);
  // The pitch and height of a single row or slice may be left at zero.
  plain.srcPtr =
      waveport_copy_end(copy->srcMemoryType, copy->srcHost, copy->srcDevice, copy->srcArray,
                        copy->srcPitch ? copy->srcPitch : copy->srcXInBytes + copy->WidthInBytes,
                        copy->srcHeight ? copy->srcHeight : copy->srcY + copy->Height);
  plain.dstPtr =
      waveport_copy_end(copy->dstMemoryType, copy->dstHost, copy->dstDevice, copy->dstArray,
                        copy->dstPitch ? copy->dstPitch : copy->dstXInBytes + copy->WidthInBytes,
                        copy->dstHeight ? copy->dstHeight : copy->dstY + copy->Height);
  plain.srcPos = make_hipPos(copy->srcXInBytes, copy->srcY, copy->srcZ);
  plain.dstPos = make_hipPos(copy->dstXInBytes, copy->dstY, copy->dstZ);
  plain.extent = make_hipExtent(copy->WidthInBytes, copy->Height, copy->Depth);
  plain.kind = hipMemcpyDefault;
  return hipMemcpy3DAsync(&plain, stream);
}

static inline hipError_t wp_cuMemcpy2DAsync(const wp_CUDA_MEMCPY2D *copy, hipStream_t stream) {
  if (!copy) return hipErrorInvalidValue;
  const wp_CUDA_MEMCPY3D slice = {copy->srcXInBytes,
                                  copy->srcY,
                                  0,
                                  0,
                                  copy->srcMemoryType,
                                  copy->srcHost,
                                  copy->srcDevice,
                                  copy->srcArray,
                                  NULL,
                                  copy->srcPitch,
                                  0,
                                  copy->dstXInBytes,
                                  copy->dstY,
                                  0,
                                  0,
                                  copy->dstMemoryType,
                                  copy->dstHost,
                                  copy->dstDevice,
                                  copy->dstArray,
                                  NULL,
                                  copy->dstPitch,
                                  0,
                                  copy->WidthInBytes,
                                  copy->Height,
                                  1};
  return wp_cuMemcpy3DAsync(&slice, stream);
}

static inline hipError_t waveport_finish_copy(hipError_t status) {
  return status == hipSuccess ? hipStreamSynchronize(NULL) : status;
}
static inline hipError_t wp_cuMemcpy3D(const wp_CUDA_MEMCPY3D *copy) {
  return waveport_finish_copy(wp_cuMemcpy3DAsync(copy, NULL));
}
static inline hipError_t wp_cuMemcpy2D(const wp_CUDA_MEMCPY2D *copy) {
  return waveport_finish_copy(wp_cuMemcpy2DAsync(copy, NULL));
}
static inline hipError_t wp_cuMemcpy2DUnaligned(const wp_CUDA_MEMCPY2D *copy) {
  return wp_cuMemcpy2D(copy);
}

static inline hipError_t wp_cuMemcpyHtoA(hipArray_t to, size_t offset, const void *from,
                                         size_t size) {
  return wp_cudaMemcpyToArray(to, offset, 0, from, size, hipMemcpyDefault);
}
static inline hipError_t wp_cuMemcpyDtoA(hipArray_t to, size_t offset, wp_CUdeviceptr from,
                                         size_t size) {
  return wp_cuMemcpyHtoA(to, offset, (void *)from, size);
}
static inline hipError_t wp_cuMemcpyAtoH(void *to, hipArray_t from, size_t offset, size_t size) {
  return wp_cudaMemcpyFromArray(to, from, offset, 0, size, hipMemcpyDefault);
}
static inline hipError_t wp_cuMemcpyAtoD(wp_CUdeviceptr to, hipArray_t from, size_t offset,
                                         size_t size) {
  return wp_cuMemcpyAtoH((void *)to, from, offset, size);
}

static inline hipResourceDesc waveport_driver_resource(const wp_CUDA_RESOURCE_DESC *given) {
  hipResourceDesc made;
  memset(&made, 0, sizeof made);
  made.resType = (hipResourceType)given->resType;
  if (given->resType == HIP_RESOURCE_TYPE_ARRAY) {
    made.res.array.array = given->res.array.hArray;
  } else if (given->resType == HIP_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
    made.res.mipmap.mipmap = given->res.mipmap.hMipmappedArray;
  } else if (given->resType == HIP_RESOURCE_TYPE_LINEAR) {
    made.res.linear.devPtr = (void *)given->res.linear.devPtr;
    made.res.linear.desc =
        waveport_driver_format(given->res.linear.format, given->res.linear.numChannels);
    made.res.linear.sizeInBytes = given->res.linear.sizeInBytes;
  } else {
    made.res.pitch2D.devPtr = (void *)given->res.pitch2D.devPtr;
    made.res.pitch2D.desc =
        waveport_driver_format(given->res.pitch2D.format, given->res.pitch2D.numChannels);
    made.res.pitch2D.width = given->res.pitch2D.width;
    made.res.pitch2D.height = given->res.pitch2D.height;
    made.res.pitch2D.pitchInBytes = given->res.pitch2D.pitchInBytes;
  }
  return made;
}

static inline hipError_t wp_cuTexObjectCreate(wp_CUtexObject *handle,
                                              const wp_CUDA_RESOURCE_DESC *given,
                                              const HIP_TEXTURE_DESC *settings,
                                              const HIP_RESOURCE_VIEW_DESC *view) {
  if (!given || !settings) return hipErrorInvalidValue;
  if (view) return hipErrorNotSupported;
  WaveportTexture probe;
  probe.resource = waveport_driver_resource(given);
  memset(probe.levels, 0, sizeof probe.levels);
  const hipChannelFormatDesc *format = waveport_find_texels(&probe);
  if (!format) return hipErrorInvalidValue;

  hipTextureDesc sampler;
  memset(&sampler, 0, sizeof sampler);
  for (int axis = 0; axis < 3; axis++)
    sampler.addressMode[axis] = (enum hipTextureAddressMode)settings->addressMode[axis];
  sampler.filterMode = (enum hipTextureFilterMode)settings->filterMode;
  // Unlike the runtime, the driver reads narrow integers as floats unless it is told otherwise.
  if (!(settings->flags & HIP_TRSF_READ_AS_INTEGER) && format->f != hipChannelFormatKindFloat &&
      format->x < 32)
    sampler.readMode = hipReadModeNormalizedFloat;
  sampler.sRGB = !!(settings->flags & HIP_TRSF_SRGB);
  sampler.normalizedCoords = !!(settings->flags & HIP_TRSF_NORMALIZED_COORDINATES);
  memcpy(sampler.borderColor, settings->borderColor, sizeof sampler.borderColor);
  sampler.maxAnisotropy = settings->maxAnisotropy;
  sampler.mipmapFilterMode = (enum hipTextureFilterMode)settings->mipmapFilterMode;
  sampler.mipmapLevelBias = settings->mipmapLevelBias;
  sampler.minMipmapLevelClamp = settings->minMipmapLevelClamp;
  sampler.maxMipmapLevelClamp = settings->maxMipmapLevelClamp;
  return wp_cudaCreateTextureObject(handle, &probe.resource, &sampler, NULL);
}

static inline hipError_t wp_cuSurfObjectCreate(wp_CUsurfObject *handle,
                                               const wp_CUDA_RESOURCE_DESC *given) {
  if (!given) return hipErrorInvalidValue;
  const hipResourceDesc resource = waveport_driver_resource(given);
  return wp_cudaCreateSurfaceObject(handle, &resource);
}

static inline hipError_t wp_cuTexObjectDestroy(wp_CUtexObject handle) {
  return wp_cudaDestroyTextureObject(handle);
}
static inline hipError_t wp_cuSurfObjectDestroy(wp_CUsurfObject handle) {
  return wp_cudaDestroySurfaceObject(handle);
}
