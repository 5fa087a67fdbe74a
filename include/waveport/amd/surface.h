// CUDA's surface reads and writes: plain accesses to an array's memory, with x in bytes.
#pragma once
#ifdef __HIP__

#include "texture_sampler.h"

namespace waveport {
namespace textures {

// The address of a T in the surface, or null if the access is to be dropped.
template <class T>
WAVEPORT_DEVICE T *surface_place(unsigned long long handle, int x, int y, int z,
                                 hipSurfaceBoundaryMode mode) {
  const WaveportImage image = level(record(handle), 0);
  const int inside_x = clamp(x, 0, (image.pitch / sizeof(T) - 1) * sizeof(T));
  const int inside_y = clamp(y, 0, image.height - 1), inside_z = clamp(z, 0, image.depth - 1);
  if (mode != hipBoundaryModeClamp && (x != inside_x || y != inside_y || z != inside_z)) {
    if (mode == hipBoundaryModeTrap) __builtin_trap();
    return nullptr;
  }
  return reinterpret_cast<T *>(row(image, inside_y, inside_z) + inside_x);
}

} // namespace textures
} // namespace waveport

// What follows `y` and `z`, the row and slice of the access, are its coordinates.
#define WAVEPORT_SURFACE(name, y, z, ...)                                                          \
  template <class T>                                                                               \
  WAVEPORT_DEVICE void name##read(T *result, wp_cudaSurfaceObject_t handle, __VA_ARGS__,           \
                                  hipSurfaceBoundaryMode mode = hipBoundaryModeTrap) {             \
    const T *place = waveport::textures::surface_place<T>(handle, x, y, z, mode);                  \
    *result = place ? *place : T{};                                                                \
  }                                                                                                \
  template <class T>                                                                               \
  WAVEPORT_DEVICE T name##read(wp_cudaSurfaceObject_t handle, __VA_ARGS__,                         \
                               hipSurfaceBoundaryMode mode = hipBoundaryModeTrap) {                \
    const T *place = waveport::textures::surface_place<T>(handle, x, y, z, mode);                  \
    return place ? *place : T{};                                                                   \
  }                                                                                                \
  template <class T>                                                                               \
  WAVEPORT_DEVICE void name##write(T value, wp_cudaSurfaceObject_t handle, __VA_ARGS__,            \
                                   hipSurfaceBoundaryMode mode = hipBoundaryModeTrap) {            \
    if (T *place = waveport::textures::surface_place<T>(handle, x, y, z, mode)) *place = value;    \
  }

WAVEPORT_SURFACE(wp_surf1D, 0, 0, int x)
WAVEPORT_SURFACE(wp_surf2D, y, 0, int x, int y)
WAVEPORT_SURFACE(wp_surf3D, y, z, int x, int y, int z)
WAVEPORT_SURFACE(wp_surf1DLayered, 0, layer, int x, int layer)
WAVEPORT_SURFACE(wp_surf2DLayered, y, layer, int x, int y, int layer)
WAVEPORT_SURFACE(wp_surfCubemap, y, face, int x, int y, int face)
WAVEPORT_SURFACE(wp_surfCubemapLayered, y, layer_face, int x, int y, int layer_face)
#undef WAVEPORT_SURFACE

#endif
