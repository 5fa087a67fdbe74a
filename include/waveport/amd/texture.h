// CUDA's texture fetches. A fetch that needs no filter, conversion or border is a clamp and a load
// in line; the rest go to the sampler in texture_sampler.h.
#pragma once
#ifdef __HIP__

#include "texture_sampler.h"

namespace waveport {
namespace textures {

template <class T> auto channel_of(T *value) -> decltype(value->x);
template <class T> T channel_of(const void *);

// The type that a fetch returns: a scalar, or a vector of them.
template <class T> struct Result {
  using Channel = typename std::decay<decltype(channel_of<T>(static_cast<T *>(nullptr)))>::type;
  static constexpr int channels = sizeof(T) / sizeof(Channel);
  static constexpr int code = WAVEPORT_TEXEL_CODE(channels, sizeof(Channel));
  static_assert(std::is_arithmetic<Channel>::value && sizeof(Channel) <= 4,
                "a texture holds integers or floats of up to 32 bits");

  static WAVEPORT_DEVICE T from(Texel texel) {
    Channel values[channels];
#pragma unroll
    for (int c = 0; c < channels; c++) {
      const int bits = texel[c];
      __builtin_memcpy(&values[c], &bits, sizeof(Channel));
    }
    return bit_cast<T>(values);
  }
};

WAVEPORT_DEVICE unsigned nearest(float x, int size) {
  return __builtin_fminf(__builtin_fmaxf(x, 0), size - 1);
}

template <class T, Shape S>
WAVEPORT_DEVICE T fetch(unsigned long long handle, Point at, float lod = 0) {
  Texture &texture = record(handle);
  const WaveportImage image = level(texture, 0);
  if (S == Shape::cube || texture.plain_by_place != Result<T>::code)
    return Result<T>::from(sample<S, Result<T>::channels>(handle, at, lod));
  const int z = S == Shape::solid ? nearest(at.z, image.depth) : layer_of(image, at);
  const char *line = row(image, nearest(at.y, image.height), z);
  return reinterpret_cast<const T *>(line)[nearest(at.x, image.width)];
}

template <class T> WAVEPORT_DEVICE T fetch_element(unsigned long long handle, int x) {
  Texture &texture = record(handle);
  const WaveportImage image = level(texture, 0);
  if (static_cast<unsigned>(x) >= static_cast<unsigned>(image.width))
    return Result<T>::from(Texel{});
  if (texture.plain_by_index != Result<T>::code) return Result<T>::from(convert_element(handle, x));
  return reinterpret_cast<const T *>(row(image, 0, 0))[static_cast<unsigned>(x)];
}

WAVEPORT_DEVICE Point step(float d) { return {d, 0, 0, 0}; }
template <class Vector, If<sizeof(Vector) == 8> = 0> WAVEPORT_DEVICE Point step(Vector d) {
  return {d.x, d.y, 0, 0};
}
template <class Vector, If<sizeof(Vector) == 16> = 0> WAVEPORT_DEVICE Point step(Vector d) {
  return {d.x, d.y, d.z, 0};
}

template <class Step> WAVEPORT_DEVICE float lod_of(unsigned long long handle, Step dx, Step dy) {
  return gradient_lod(handle, textures::step(dx), textures::step(dy));
}

} // namespace textures
} // namespace waveport

// Every fetch can also store its result through a pointer.
#define WAVEPORT_FETCH_THROUGH_POINTER(name)                                                       \
  template <class T, class... Arguments>                                                           \
  WAVEPORT_DEVICE void name(T *result, wp_cudaTextureObject_t handle, Arguments... arguments) {    \
    *result = name<T>(handle, arguments...);                                                       \
  }

// A fetch, and its form with a level of detail. What follows `point` are its coordinates.
#define WAVEPORT_FETCH(name, shape, point, ...)                                                    \
  template <class T>                                                                               \
  WAVEPORT_DEVICE T name##Lod(wp_cudaTextureObject_t handle, __VA_ARGS__, float lod) {             \
    return waveport::textures::fetch<T, waveport::textures::Shape::shape>(handle, point, lod);     \
  }                                                                                                \
  template <class T> WAVEPORT_DEVICE T name(wp_cudaTextureObject_t handle, __VA_ARGS__) {          \
    return waveport::textures::fetch<T, waveport::textures::Shape::shape>(handle, point);          \
  }                                                                                                \
  WAVEPORT_FETCH_THROUGH_POINTER(name)                                                             \
  WAVEPORT_FETCH_THROUGH_POINTER(name##Lod)

#define WAVEPORT_FETCH_WITH_GRADIENT(name, shape, point, ...)                                      \
  WAVEPORT_FETCH(name, shape, point, __VA_ARGS__)                                                  \
  template <class T, class Step>                                                                   \
  WAVEPORT_DEVICE T name##Grad(wp_cudaTextureObject_t handle, __VA_ARGS__, Step dx, Step dy) {     \
    return waveport::textures::fetch<T, waveport::textures::Shape::shape>(                         \
        handle, point, waveport::textures::lod_of(handle, dx, dy));                                \
  }                                                                                                \
  WAVEPORT_FETCH_THROUGH_POINTER(name##Grad)

WAVEPORT_FETCH_WITH_GRADIENT(wp_tex1D, flat, (waveport::textures::Point{x, 0, 0, 0}), float x)
WAVEPORT_FETCH_WITH_GRADIENT(wp_tex2D, flat, (waveport::textures::Point{x, y, 0, 0}), float x,
                             float y)
WAVEPORT_FETCH_WITH_GRADIENT(wp_tex3D, solid, (waveport::textures::Point{x, y, z, 0}), float x,
                             float y, float z)
WAVEPORT_FETCH_WITH_GRADIENT(wp_tex1DLayered, flat, (waveport::textures::Point{x, 0.5f, 0, layer}),
                             float x, int layer)
WAVEPORT_FETCH_WITH_GRADIENT(wp_tex2DLayered, flat, (waveport::textures::Point{x, y, 0, layer}),
                             float x, float y, int layer)
WAVEPORT_FETCH(wp_texCubemap, cube, waveport::textures::cube_point(x, y, z, 0), float x, float y,
               float z)
WAVEPORT_FETCH(wp_texCubemapLayered, cube, waveport::textures::cube_point(x, y, z, layer), float x,
               float y, float z, int layer)

template <class T> WAVEPORT_DEVICE T wp_tex1Dfetch(wp_cudaTextureObject_t handle, int x) {
  return waveport::textures::fetch_element<T>(handle, x);
}
WAVEPORT_FETCH_THROUGH_POINTER(wp_tex1Dfetch)

template <class T>
WAVEPORT_DEVICE T wp_tex2Dgather(wp_cudaTextureObject_t handle, float x, float y, int channel = 0) {
  return waveport::textures::Result<T>::from(
      waveport::textures::gather(handle, {x, y, 0, 0}, channel));
}
WAVEPORT_FETCH_THROUGH_POINTER(wp_tex2Dgather)

#undef WAVEPORT_FETCH_WITH_GRADIENT
#undef WAVEPORT_FETCH
#undef WAVEPORT_FETCH_THROUGH_POINTER

#endif
