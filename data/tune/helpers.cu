// The kernels with which `waveport tune` fills and compares buffers on the GPU. They include no
// header, so that NVRTC compiles them at once. An element's kind is 'f' (IEEE), 'b' (bfloat16), 'i'
// or 'u', and its size is in bytes.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

typedef unsigned long long u64;

#define FOR_EACH(i, count)                                                                         \
  for (u64 i = blockIdx.x * blockDim.x + threadIdx.x; i < (count); i += gridDim.x * blockDim.x)

static __device__ u64 load_bits(const void *data, u64 i, int size) {
  return size == 1   ? ((const unsigned char *)data)[i]
         : size == 2 ? ((const unsigned short *)data)[i]
         : size == 4 ? ((const unsigned *)data)[i]
                     : ((const u64 *)data)[i];
}

// A half's bits, moved to a float's places, are its value times 2^-112.
static __device__ double to_number(u64 bits, int kind, int size) {
  if (size == 8) return __longlong_as_double(bits);
  if (size == 4 || kind == 'b') return __uint_as_float(size == 4 ? bits : bits << 16);
  unsigned special = (bits & 0x7c00) == 0x7c00 ? 0x7f800000 : 0;
  return __uint_as_float((bits & 0x8000) << 16 | (bits & 0x7fff) << 13 | special) * 0x1p112;
}

static __device__ u64 to_bits(double value, int kind, int size) {
  if (kind == 'i' || kind == 'u') return (long long)floor(value);
  if (size == 8) return __double_as_longlong(value);
  unsigned bits = __float_as_uint(size == 2 && kind == 'f' ? value * 0x1p-112 : value);
  return size == 4     ? bits
         : kind == 'b' ? bits >> 16
                       : (bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff);
}

extern "C" __global__ void waveport_fill(void *data, u64 count, int kind, int size, double low,
                                         double high, unsigned seed) {
  FOR_EACH(i, count) {
    unsigned hash = (unsigned)i * 0x9e3779b9u + (seed + 1) * 0x7f4a7c15u;
    hash = (hash ^ hash >> 16) * 0x85ebca6bu;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
    u64 bits = to_bits(low + (high - low) * ((hash ^ hash >> 16) * 0x1p-32), kind, size);
    if (size == 1) ((unsigned char *)data)[i] = bits;
    if (size == 2) ((unsigned short *)data)[i] = bits;
    if (size == 4) ((unsigned *)data)[i] = bits;
    if (size == 8) ((u64 *)data)[i] = bits;
  }
}

// Integers, infinities and NaNs either match or have an infinite error.
static __device__ float error_of(u64 got, u64 want, int kind, int size, double scale) {
  float infinity = __uint_as_float(0x7f800000);
  if (got == want) return 0;
  if (kind == 'i' || kind == 'u') return infinity;
  double x = to_number(got, kind, size), y = to_number(want, kind, size);
  if (x == y || (x != x && y != y)) return 0;
  float error = fabs(x - y) / fmax(fabs(y), scale);
  return error == error ? error : infinity;
}

// Leaves the largest error's bits in the high half of *worst, and the complement of its index
// below.
extern "C" __global__ void waveport_compare(const uint4 *got, const uint4 *want, u64 bytes,
                                            int kind, int size, double scale, u64 *worst) {
  u64 own = 0;
  FOR_EACH(word, bytes / 16) {
    uint4 a = got[word], b = want[word];
    if (a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w) continue;
#pragma unroll 1
    for (u64 count = 16 / size, i = word * count; i < (word + 1) * count; i++) {
      float error = error_of(load_bits(got, i, size), load_bits(want, i, size), kind, size, scale);
      u64 packed = (u64)__float_as_uint(error) << 32 | ~(unsigned)i;
      if (error > 0 && packed > own) own = packed;
    }
  }
  if (own > *(volatile u64 *)worst) atomicMax(worst, own);
}

extern "C" __global__ void waveport_magnitude(const void *data, u64 count, int kind, int size,
                                              double *sum) {
  double own = 0;
  if (kind == 'i' || kind == 'u') return;
  FOR_EACH(i, count) {
    double value = fabs(to_number(load_bits(data, i, size), kind, size));
    if (value < 1e300) own += value;
  }
  atomicAdd(sum, own);
}

extern "C" __global__ void waveport_sweep(const uint4 *data, u64 bytes, unsigned *sink) {
  unsigned mix = 0;
  FOR_EACH(word, bytes / 16) {
    uint4 a = data[word];
    mix ^= a.x ^ a.y ^ a.z ^ a.w;
  }
  if (mix == 0x9e3779b9u) *sink = mix;
}
