// A texture unit in software. The arithmetic follows what an H100 was seen to do: a normalised
// coordinate is cut to 21 or 22 bits, a position is rounded to 1/256 of a texel, and each texel's
// weight is a whole number of 256ths.
#pragma once
#ifdef __HIP__

#include "base.h"
#include "texture_object.h"

namespace waveport {
namespace textures {

// No kernel changes a record, and saying so turns its reads into scalar loads.
using Texture = const __attribute__((address_space(4))) WaveportTexture;

WAVEPORT_DEVICE Texture &record(unsigned long long handle) {
  return *reinterpret_cast<Texture *>(handle);
}

WAVEPORT_DEVICE WaveportImage level(Texture &texture, int i) {
  const auto &image = texture.levels[i];
  return {image.data, image.pitch, image.width, image.height, image.depth};
}

WAVEPORT_DEVICE char *row(const WaveportImage &image, unsigned y, unsigned z) {
  using Global = __attribute__((address_space(1))) char;
  return (char *)(Global *)image.data +
         (size_t{z} * static_cast<unsigned>(image.height) + y) * image.pitch;
}

WAVEPORT_DEVICE int clamp(int value, int low, int high) {
  return value < low ? low : value > high ? high : value;
}

// Four channels as a fetch returns them: integers, or the bits of floats.
using Texel = int __attribute__((ext_vector_type(4)));

// A place in a texture. Axes that are not sampled hold a layer, or 0.
struct Point {
  float x, y, z;
  int layer;
};

WAVEPORT_DEVICE bool normalises(Texture &texture) {
  return texture.sampler.readMode == hipReadModeNormalizedFloat;
}

// The integer that reads as 1.0 in a normalised channel.
WAVEPORT_DEVICE int full_scale(Texture &texture, int bytes) {
  return (1 << (8 * bytes - (texture.kind == hipChannelFormatKindSigned))) - 1;
}

// A channel as it is stored, widened to 32 bits. `texel` is null for the border.
WAVEPORT_DEVICE int stored(Texture &texture, const char *texel, int channel) {
  if (channel >= texture.channels) return 0;
  if (!texel) {
    const float colour = texture.sampler.borderColor[channel];
    if (!normalises(texture)) return bit_cast<int>(colour);
    const float lowest = texture.kind == hipChannelFormatKindSigned ? -1 : 0;
    return __builtin_rintf(__builtin_fminf(__builtin_fmaxf(colour, lowest), 1) *
                           full_scale(texture, texture.channel_bytes));
  }
  if (texture.channel_bytes == 4) return reinterpret_cast<const int *>(texel)[channel];
  const bool is_signed = texture.kind == hipChannelFormatKindSigned;
  if (texture.channel_bytes == 1) {
    const unsigned char bits = texel[channel];
    return is_signed ? static_cast<signed char>(bits) : bits;
  }
  const unsigned short bits = reinterpret_cast<const unsigned short *>(texel)[channel];
  if (texture.kind == hipChannelFormatKindFloat)
    return bit_cast<int, float>(bit_cast<_Float16>(bits));
  return is_signed ? static_cast<short>(bits) : bits;
}

WAVEPORT_DEVICE bool is_srgb(Texture &texture, int channel) {
  return texture.sampler.sRGB && channel < 3 && full_scale(texture, texture.channel_bytes) == 255;
}

WAVEPORT_DEVICE float from_srgb(float value) {
  return value <= 0.04045f ? value / 12.92f : powf((value + 0.055f) / 1.055f, 2.4f);
}

// A channel as an unfiltered fetch returns it.
WAVEPORT_DEVICE int read(Texture &texture, const char *texel, int channel) {
  const int value = stored(texture, texel, channel);
  if (!normalises(texture)) return value;
  const float scale = full_scale(texture, texture.channel_bytes);
  const float fraction = __builtin_fmaxf(value / scale, -1);
  return bit_cast<int>(is_srgb(texture, channel) ? from_srgb(fraction) : fraction);
}

// What a channel adds to a weighted sum. Normalised channels stay integers until the end.
WAVEPORT_DEVICE float term(Texture &texture, const char *texel, int channel) {
  if (!normalises(texture)) return bit_cast<float>(stored(texture, texel, channel));
  if (is_srgb(texture, channel)) return 255 * bit_cast<float>(read(texture, texel, channel));
  return stored(texture, texel, channel);
}

// Rounds a weighted sum to the precision of the filter: that of the texels, but at least 16 bits.
WAVEPORT_DEVICE float filtered(Texture &texture, double sum) {
  if (normalises(texture)) {
    const float scale = full_scale(texture, 2);
    const double steps = sum * scale / full_scale(texture, texture.channel_bytes);
    return __builtin_fmaxf(static_cast<float>(__builtin_floor(steps + 0.5)) / scale, -1);
  }
  // Ties go away from zero, which a nudge smaller than any real difference brings about.
  const float value = sum * (1 + 1e-14);
  if (texture.channel_bytes == 4) return value;
  return static_cast<_Float16>(value * (1 + 2e-7f));
}

// The two texels that a coordinate lies between, and the second one's weight. The border is -1.
struct Span {
  int first, second, weight;
};

// Brings an index that is at most two widths outside the texture into it.
WAVEPORT_DEVICE int address(int i, int size, hipTextureAddressMode mode) {
  if (mode == hipAddressModeClamp) return clamp(i, 0, size - 1);
  if (mode == hipAddressModeBorder) return i >= 0 && i < size ? i : -1;
  i += i < 0 ? 2 * size : i >= 2 * size ? -2 * size : 0;
  return i < size ? i : mode == hipAddressModeWrap ? i - size : 2 * size - 1 - i;
}

// A coordinate in 512ths of a texel, rounded down.
WAVEPORT_DEVICE int position(float x, int size, hipTextureAddressMode mode, bool normalised) {
  const bool repeats = mode == hipAddressModeWrap || mode == hipAddressModeMirror;
  if (normalised && repeats) x -= 2 * __builtin_truncf(x / 2);
  if (x != x) x = 0;
  x = __builtin_fminf(__builtin_fmaxf(x, -2), normalised ? 2 : size + 1);
  if (!normalised) return __builtin_floorf(x * 512);
  const int bits = size > 8192 ? 22 : 21;
  int fixed = __builtin_floorf(x * (1 << bits));
  if (repeats) fixed &= (2 << bits) - 1;
  return static_cast<long long>(fixed) * size >> (bits - 9);
}

// `blend` asks for the two nearest texels, not only the one that holds the coordinate.
WAVEPORT_DEVICE Span locate(Texture &texture, int axis, float x, int size, bool normalised,
                            bool blend) {
  const hipTextureAddressMode mode = texture.sampler.addressMode[axis];
  const int fine = position(x, size, mode, normalised);
  if (!blend) return {address(fine >> 9, size, mode), 0, 0};
  const int from_centre = ((fine + 1) >> 1) - 128, i = from_centre >> 8;
  const bool clamped = mode == hipAddressModeClamp && (i < 0 || i >= size - 1);
  return {address(i, size, mode), address(i + 1, size, mode), clamped ? 0 : from_centre & 255};
}

WAVEPORT_DEVICE const char *texel_at(Texture &texture, const WaveportImage &image, int x, int y,
                                     int z) {
  if ((x | y | z) < 0) return nullptr;
  return row(image, y, z) + static_cast<size_t>(x) * (texture.channels * texture.channel_bytes);
}

// The weight in 256ths of one corner of the cube between eight texels. Each split rounds one of its
// two parts, so the weights always add up to 256.
WAVEPORT_DEVICE int corner_weight(int corner, int x, int y, int z) {
  const auto part = [](int whole, int weight) { return (whole * weight + 128) >> 8; };
  const int slice = corner & 4 ? z : 256 - z, right = part(slice, x);
  const int column = corner & 1 ? right : slice - right;
  const int far = corner & 1 ? part(column, y) : column - part(column, 256 - y);
  return corner & 2 ? far : column - far;
}

// What a fetch's coordinates mean. A 1-D fetch is a flat one at y = 0, border and all.
enum class Shape { flat, solid, cube };

WAVEPORT_DEVICE int layer_of(const WaveportImage &image, Point at) {
  const unsigned last = image.depth - 1;
  return static_cast<unsigned>(at.layer) < last ? at.layer : last;
}

template <Shape S, int Channels>
WAVEPORT_DEVICE Texel sample_level(Texture &texture, int i, Point at) {
  const WaveportImage image = level(texture, i);
  const bool normalised = S == Shape::cube || texture.sampler.normalizedCoords;
  const bool blend = texture.sampler.filterMode == hipFilterModeLinear;
  const Span x = locate(texture, 0, at.x, image.width, normalised, blend);
  const Span y = locate(texture, 1, at.y, image.height, normalised, blend);
  const Span z = S == Shape::solid ? locate(texture, 2, at.z, image.depth, normalised, blend)
                                   : Span{layer_of(image, at), 0, 0};
  Texel result = {};
  if (!blend) {
    const char *texel = texel_at(texture, image, x.first, y.first, z.first);
#pragma unroll
    for (int c = 0; c < Channels; c++) result[c] = read(texture, texel, c);
    return result;
  }
  double sums[Channels] = {};
  const auto add_corner = [&](int corner, auto channel_of) {
    const int weight = corner_weight(corner, x.weight, y.weight, z.weight);
    if (weight == 0) return;
    const char *texel = texel_at(texture, image, corner & 1 ? x.second : x.first,
                                 corner & 2 ? y.second : y.first, corner & 4 ? z.second : z.first);
#pragma unroll
    for (int c = 0; c < Channels; c++) sums[c] += weight / 256.0 * channel_of(texel, c);
  };
  constexpr int corners = S == Shape::solid ? 8 : 4;
  // Floats are the usual texels, and are worth a copy of the loop that need not ask their format.
  if (texture.plain_by_index == WAVEPORT_TEXEL_CODE(Channels, 4)) {
#pragma unroll
    for (int corner = 0; corner < corners; corner++)
      add_corner(corner, [&](const char *texel, int c) {
        return texel ? reinterpret_cast<const float *>(texel)[c] : texture.sampler.borderColor[c];
      });
  } else {
#pragma nounroll
    for (int corner = 0; corner < corners; corner++)
      add_corner(corner, [&](const char *texel, int c) { return term(texture, texel, c); });
  }
#pragma unroll
  for (int c = 0; c < Channels; c++) result[c] = bit_cast<int>(filtered(texture, sums[c]));
  return result;
}

// Any fetch. It is out of line because it is long, and kernels fetch in many places.
template <Shape S, int Channels>
__device__ __attribute__((noinline)) Texel sample(unsigned long long handle, Point at, float lod) {
  Texture &texture = record(handle);
  int first = 0, weight = 0;
  if (texture.level_count > 1) {
    lod =
        __builtin_fmaxf(lod + texture.sampler.mipmapLevelBias, texture.sampler.minMipmapLevelClamp);
    lod = __builtin_fminf(lod, texture.sampler.maxMipmapLevelClamp);
    const int fine = __builtin_fminf(__builtin_fmaxf(lod, 0), texture.level_count - 1) * 256;
    const bool blend = texture.sampler.mipmapFilterMode == hipFilterModeLinear;
    first = (blend ? fine : fine + 128) >> 8;
    weight = blend ? fine & 255 : 0;
  }
  using Colour = float __attribute__((ext_vector_type(4)));
  Colour sum = {};
#pragma nounroll
  for (int i = 0; i < 2; i++) {
    const Texel texel = sample_level<S, Channels>(texture, first + i, at);
    if (weight == 0) return texel;
    sum += bit_cast<Colour>(texel) * ((i ? weight : 256 - weight) / 256.0f);
  }
  return bit_cast<Texel>(sum);
}

// A fetch by index from inside the texture, for texels that need converting.
__device__ inline __attribute__((noinline)) Texel convert_element(unsigned long long handle,
                                                                  int x) {
  Texture &texture = record(handle);
  const char *texel = texel_at(texture, level(texture, 0), x, 0, 0);
  Texel result = {};
  for (int c = 0; c < texture.channels; c++) result[c] = read(texture, texel, c);
  return result;
}

// One channel of the four texels that a bilinear fetch would blend.
__device__ inline Texel gather(unsigned long long handle, Point at, int channel) {
  Texture &texture = record(handle);
  const WaveportImage image = level(texture, 0);
  const Span x = locate(texture, 0, at.x, image.width, texture.sampler.normalizedCoords, true);
  const Span y = locate(texture, 1, at.y, image.height, texture.sampler.normalizedCoords, true);
  const auto corner = [&](int column, int line) {
    return read(texture, texel_at(texture, image, column, line, 0), channel);
  };
  return {corner(x.first, y.second), corner(x.second, y.second), corner(x.second, y.first),
          corner(x.first, y.first)};
}

// Where a direction meets cube number `cube`.
WAVEPORT_DEVICE Point cube_point(float x, float y, float z, int cube) {
  const float ax = __builtin_fabsf(x), ay = __builtin_fabsf(y), az = __builtin_fabsf(z);
  const auto on_face = [=](int face, float s, float t, float distance) {
    return Point{s / distance * 0.5f + 0.5f, t / distance * 0.5f + 0.5f, 0, 6 * cube + face};
  };
  if (az >= ax && az >= ay) return on_face(4 + (z < 0), z < 0 ? -x : x, -y, az);
  if (ay >= ax) return on_face(2 + (y < 0), x, y < 0 ? -z : z, ay);
  return on_face(x < 0, x < 0 ? z : -z, -y, ax);
}

// The level of detail for two steps in normalised coordinates.
WAVEPORT_DEVICE float gradient_lod(unsigned long long handle, Point dx, Point dy) {
  const WaveportImage image = level(record(handle), 0);
  const auto squared = [&](Point step) {
    const float x = step.x * image.width, y = step.y * image.height, z = step.z * image.depth;
    return x * x + y * y + z * z;
  };
  return 0.5f * __builtin_log2f(__builtin_fmaxf(squared(dx), squared(dy)));
}

} // namespace textures
} // namespace waveport

#endif
