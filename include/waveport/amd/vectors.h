// CUDA's vector types: plain aggregates with CUDA's layout, in C and C++. HIP's are classes whose
// operators clash with a project's own or silently win over them. They also refuse `= {0}`, fill
// every element from `{1}` in ROCm 6, and align double4 to 32 bytes. prelude.h makes room for
// these.
#pragma once

#include <hip/hip_runtime_api.h>

#ifdef __cplusplus
#define WAVEPORT_MAKE static inline __host__ __device__ __attribute__((unused)) constexpr
#define WAVEPORT_VECTOR(name) name
#else
#define WAVEPORT_MAKE static inline __attribute__((unused))
#define WAVEPORT_VECTOR(name) (name)
#endif

// Kernels move data of any type as vectors. nvcc allows that, and clang must be told.
#ifdef __HIP__
#define WAVEPORT_LAYOUT(alignment) __attribute__((aligned(alignment), may_alias))
#else
#define WAVEPORT_LAYOUT(alignment) __attribute__((aligned(alignment)))
#endif

#define WAVEPORT_VECTOR4(name, T, alignment, members)                                              \
  typedef struct WAVEPORT_LAYOUT(alignment) name {                                                 \
    T x, y, z, w;                                                                                  \
    members                                                                                        \
  } name;                                                                                          \
  WAVEPORT_MAKE name make_##name(T x, T y, T z, T w) { return WAVEPORT_VECTOR(name){x, y, z, w}; }

// CUDA 13's, which HIP has under no name.
#define WAVEPORT_WIDE_VECTORS(name, T)                                                             \
  WAVEPORT_VECTOR4(name##4_16a, T, 16, ) WAVEPORT_VECTOR4(name##4_32a, T, 32, )
WAVEPORT_WIDE_VECTORS(long, long)
WAVEPORT_WIDE_VECTORS(ulong, unsigned long)
WAVEPORT_WIDE_VECTORS(longlong, long long)
WAVEPORT_WIDE_VECTORS(ulonglong, unsigned long long)
WAVEPORT_WIDE_VECTORS(double, double)
#undef WAVEPORT_WIDE_VECTORS

#ifdef WAVEPORT_PRELUDE

// HIP describes a texture's channels only for its own vectors.
#ifdef __cplusplus
#define WAVEPORT_CHANNELS(name)                                                                    \
  template <> __attribute__((unused)) inline hipChannelFormatDesc hipCreateChannelDesc<name>() {   \
    return hipCreateChannelDesc<hip_##name>();                                                     \
  }
#define WAVEPORT_AS_DIM3                                                                           \
  constexpr __host__ __device__ operator dim3() const { return dim3(x, y, z); }
#else
#define WAVEPORT_CHANNELS(name)
#define WAVEPORT_AS_DIM3
#endif

// rocRAND's generators subscript their vectors: directly in ROCm 7, and through `data` in ROCm 6.
#ifdef __HIP__
#define WAVEPORT_INDEXED(T)                                                                        \
  __host__ __device__ const T *elements() const { return &x; }                                     \
  __host__ __device__ T operator[](size_t index) const { return elements()[index]; }               \
  __declspec(property(get = elements)) const T *data;
#elif defined(__cplusplus)
#define WAVEPORT_INDEXED(T)                                                                        \
  T operator[](size_t index) const { return (&x)[index]; }
#else
#define WAVEPORT_INDEXED(T)
#endif

// `even` is further members for the types of two and four elements, and `three` for that of three.
#define WAVEPORT_VECTORS(name, T, even, three)                                                     \
  typedef struct name##1 { T x; }                                                                  \
  name##1;                                                                                         \
  typedef struct WAVEPORT_LAYOUT(2 * sizeof(T)) name##2 {                                          \
    T x, y;                                                                                        \
    even                                                                                           \
  }                                                                                                \
  name##2;                                                                                         \
  typedef struct name##3 {                                                                         \
    T x, y, z;                                                                                     \
    three                                                                                          \
  }                                                                                                \
  name##3;                                                                                         \
  WAVEPORT_MAKE name##1 make_##name##1(T x) { return WAVEPORT_VECTOR(name##1){x}; }                \
  WAVEPORT_MAKE name##2 make_##name##2(T x, T y) { return WAVEPORT_VECTOR(name##2){x, y}; }        \
  WAVEPORT_MAKE name##3 make_##name##3(T x, T y, T z) {                                            \
    return WAVEPORT_VECTOR(name##3){x, y, z};                                                      \
  }                                                                                                \
  WAVEPORT_VECTOR4(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16, even)                           \
  WAVEPORT_CHANNELS(name##1) WAVEPORT_CHANNELS(name##2) WAVEPORT_CHANNELS(name##4)
WAVEPORT_VECTORS(char, signed char, , )
WAVEPORT_VECTORS(uchar, unsigned char, , )
WAVEPORT_VECTORS(short, short, , )
WAVEPORT_VECTORS(ushort, unsigned short, , )
WAVEPORT_VECTORS(int, int, , )
WAVEPORT_VECTORS(uint, unsigned, WAVEPORT_INDEXED(unsigned), WAVEPORT_AS_DIM3)
WAVEPORT_VECTORS(long, long, , )
WAVEPORT_VECTORS(ulong, unsigned long, , )
WAVEPORT_VECTORS(longlong, long long, , )
WAVEPORT_VECTORS(ulonglong, unsigned long long, WAVEPORT_INDEXED(unsigned long long), )
WAVEPORT_VECTORS(float, float, , )
WAVEPORT_VECTORS(double, double, , )
#undef WAVEPORT_VECTORS
#undef WAVEPORT_INDEXED
#undef WAVEPORT_AS_DIM3
#undef WAVEPORT_CHANNELS

#endif

#undef WAVEPORT_LAYOUT
#undef WAVEPORT_VECTOR4
#undef WAVEPORT_VECTOR
#undef WAVEPORT_MAKE
