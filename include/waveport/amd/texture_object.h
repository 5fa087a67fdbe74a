// Texture and surface objects in software. A handle is the device address of a record that says
// where the texels are and how to sample them. This header is C as well as C++.
#pragma once

#include "array.h"

typedef unsigned long long wp_cudaTextureObject_t;
typedef unsigned long long wp_cudaSurfaceObject_t;

#define WAVEPORT_TEXEL_CODE(channels, channel_bytes) (8 * (channels) + (channel_bytes))

typedef struct WaveportTexture {
  int channels, channel_bytes;
  hipChannelFormatKind kind;
  // The texels' WAVEPORT_TEXEL_CODE if a fetch by index, or by coordinates, is no more than a
  // bounds check and a load. Otherwise 0.
  int plain_by_index, plain_by_place;
  int level_count;
  hipTextureDesc sampler; // as it takes effect
  WaveportImage levels[WAVEPORT_MAX_LEVELS];

  // As the program gave them.
  hipResourceDesc resource;
  hipTextureDesc given_sampler;
  struct hipResourceViewDesc view;
} WaveportTexture;

// Fills in the texture's levels, and returns their format, or null if there are no texels.
static inline const hipChannelFormatDesc *waveport_find_texels(WaveportTexture *texture) {
  const hipResourceDesc *resource = &texture->resource;
  const hipChannelFormatDesc *format = NULL;
  WaveportImage *image = texture->levels;
  texture->level_count = image->height = image->depth = 1;
  if (resource->resType == hipResourceTypeLinear) {
    format = &resource->res.linear.desc;
    if (!waveport_texel_bytes(format)) return NULL;
    const size_t texels = resource->res.linear.sizeInBytes / waveport_texel_bytes(format);
    if (texels > 0x7fffffff) return NULL;
    image->data = (char *)resource->res.linear.devPtr;
    image->width = (int)texels;
  } else if (resource->resType == hipResourceTypePitch2D) {
    const size_t width = resource->res.pitch2D.width, height = resource->res.pitch2D.height;
    if (width - 1 >= WAVEPORT_MAX_EXTENT || height - 1 >= WAVEPORT_MAX_EXTENT) return NULL;
    format = &resource->res.pitch2D.desc;
    image->data = (char *)resource->res.pitch2D.devPtr;
    image->pitch = resource->res.pitch2D.pitchInBytes;
    image->width = (int)width;
    image->height = (int)height;
  } else if (resource->resType == hipResourceTypeArray && resource->res.array.array) {
    format = &waveport_array(resource->res.array.array)->format;
    *image = waveport_array(resource->res.array.array)->image;
  } else if (resource->resType == hipResourceTypeMipmappedArray && resource->res.mipmap.mipmap) {
    const WaveportMipmap *mipmap = waveport_mipmap(resource->res.mipmap.mipmap);
    format = &waveport_array(mipmap->levels[0])->format;
    texture->level_count = (int)mipmap->count;
    for (unsigned i = 0; i < mipmap->count; i++)
      image[i] = waveport_array(mipmap->levels[i])->image;
  }
  return image->data && waveport_texel_bytes(format) ? format : NULL;
}

// Narrows the texture to the view's levels and layers, and says whether it has them.
static inline int waveport_apply_view(WaveportTexture *texture) {
  const struct hipResourceViewDesc *view = &texture->view;
  if (view->firstMipmapLevel > view->lastMipmapLevel || view->firstLayer > view->lastLayer ||
      view->lastMipmapLevel >= (unsigned)texture->level_count ||
      view->lastLayer >= (unsigned)texture->levels[0].depth)
    return 0;
  texture->level_count = (int)(view->lastMipmapLevel - view->firstMipmapLevel + 1);
  for (int i = 0; i < texture->level_count; i++) {
    WaveportImage image = texture->levels[view->firstMipmapLevel + i];
    image.data += view->firstLayer * image.pitch * image.height;
    if (view->lastLayer) image.depth = (int)(view->lastLayer - view->firstLayer + 1);
    texture->levels[i] = image;
  }
  return 1;
}

// Works out what the sampler comes to for these texels, and says whether CUDA allows it.
static inline int waveport_settle_sampler(WaveportTexture *texture) {
  hipTextureDesc *sampler = &texture->sampler;
  *sampler = texture->given_sampler;
  if (texture->resource.resType == hipResourceTypeLinear) sampler->filterMode = hipFilterModePoint;
  if (texture->resource.resType == hipResourceTypeMipmappedArray) sampler->normalizedCoords = 1;
  const int integers = texture->kind != hipChannelFormatKindFloat;
  if (sampler->readMode == hipReadModeNormalizedFloat && (!integers || texture->channel_bytes == 4))
    return 0;
  if (integers && sampler->readMode == hipReadModeElementType &&
      sampler->filterMode == hipFilterModeLinear)
    return 0;

  if (sampler->readMode == hipReadModeElementType)
    texture->plain_by_index = WAVEPORT_TEXEL_CODE(texture->channels, texture->channel_bytes);
  if (sampler->filterMode == hipFilterModePoint && !sampler->normalizedCoords)
    texture->plain_by_place = texture->plain_by_index;
  for (int axis = 0; axis < 3; axis++) {
    if (sampler->addressMode[axis] == hipAddressModeBorder)
      texture->plain_by_place = 0;
    else if (!texture->given_sampler.normalizedCoords)
      sampler->addressMode[axis] = hipAddressModeClamp;
  }
  return 1;
}

static inline hipError_t wp_cudaCreateTextureObject(wp_cudaTextureObject_t *handle,
                                                    const hipResourceDesc *resource,
                                                    const hipTextureDesc *sampler,
                                                    const struct hipResourceViewDesc *view) {
  if (!handle || !resource || !sampler) return hipErrorInvalidValue;
  if (view && view->format != hipResViewFormatNone) return hipErrorNotSupported;
  WaveportTexture texture;
  memset(&texture, 0, sizeof texture);
  texture.resource = *resource;
  texture.given_sampler = *sampler;
  if (view) texture.view = *view;

  const hipChannelFormatDesc *format = waveport_find_texels(&texture);
  if (!format || (view && !waveport_apply_view(&texture))) return hipErrorInvalidValue;
  texture.kind = format->f;
  texture.channel_bytes = format->x / 8;
  texture.channels = (int)waveport_texel_bytes(format) / texture.channel_bytes;
  if (!waveport_settle_sampler(&texture)) return hipErrorInvalidValue;

  void *record = NULL;
  hipError_t status = hipExtMallocWithFlags(&record, sizeof texture, hipDeviceMallocDefault);
  if (status != hipSuccess) return status;
  status = hipMemcpy(record, &texture, sizeof texture, hipMemcpyHostToDevice);
  if (status == hipSuccess)
    *handle = (size_t)record;
  else
    (void)hipFree(record);
  return status;
}

static inline hipError_t wp_cudaCreateSurfaceObject(wp_cudaSurfaceObject_t *handle,
                                                    const hipResourceDesc *resource) {
  hipTextureDesc sampler;
  memset(&sampler, 0, sizeof sampler);
  if (!resource || resource->resType != hipResourceTypeArray) return hipErrorInvalidValue;
  return wp_cudaCreateTextureObject(handle, resource, &sampler, NULL);
}

static inline hipError_t wp_cudaDestroyTextureObject(wp_cudaTextureObject_t handle) {
  return hipFree((void *)(size_t)handle);
}
static inline hipError_t wp_cudaDestroySurfaceObject(wp_cudaSurfaceObject_t handle) {
  return wp_cudaDestroyTextureObject(handle);
}

#define WAVEPORT_TEXTURE_QUERY(name, Type, member)                                                 \
  static inline hipError_t name(Type *answer, wp_cudaTextureObject_t handle) {                     \
    if (!answer || !handle) return hipErrorInvalidValue;                                           \
    return hipMemcpy(answer, &((const WaveportTexture *)(size_t)handle)->member, sizeof *answer,   \
                     hipMemcpyDeviceToHost);                                                       \
  }
WAVEPORT_TEXTURE_QUERY(wp_cudaGetTextureObjectResourceDesc, hipResourceDesc, resource)
WAVEPORT_TEXTURE_QUERY(wp_cudaGetSurfaceObjectResourceDesc, hipResourceDesc, resource)
WAVEPORT_TEXTURE_QUERY(wp_cudaGetTextureObjectTextureDesc, hipTextureDesc, given_sampler)
WAVEPORT_TEXTURE_QUERY(wp_cudaGetTextureObjectResourceViewDesc, struct hipResourceViewDesc, view)
#undef WAVEPORT_TEXTURE_QUERY
