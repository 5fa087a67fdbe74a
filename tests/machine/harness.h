// What the machine's test programs share. A program prints each wrong value and exits with 1, or
// else prints how many values it checked.
#pragma once

#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

using u8 = uint8_t;
using i8 = int8_t;
using u16 = uint16_t;
using i16 = int16_t;
using u32 = uint32_t;
using i32 = int32_t;
using u64 = uint64_t;
using i64 = int64_t;
using f16 = _Float16;
using f32 = float;
using f64 = double;

template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));

template <class To, class From> __host__ __device__ __forceinline__ To bits_as(From value) {
  return __builtin_bit_cast(To, value);
}

inline void require(hipError_t error) {
  if (error == hipSuccess) return;
  printf("%s\n", hipGetErrorString(error));
  exit(1);
}

inline void finish_kernels() {
  require(hipGetLastError());
  require(hipDeviceSynchronize());
}

// Zeroed memory that both sides may use, until the program ends.
template <class T> T *shared_array(size_t count) {
  T *memory = nullptr;
  require(hipMallocManaged(&memory, count * sizeof(T)));
  memset((void *)memory, 0, count * sizeof(T));
  return memory;
}

inline u64 random_bits() {
  static u64 state = 942;
  u64 x = state += 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

// Often small, or at an edge of some width.
inline u64 random_integer() {
  u64 x = random_bits(), edge = (1ull << ((8 << x / 8 % 4) - 1)) + x / 32 % 3 - 1;
  switch (x % 8) {
  case 0: return edge;
  case 1: return -edge;
  case 2: return x >> 58;
  case 3: return -(x >> 58);
  case 4: return random_bits() >> x / 8 % 64;
  default: return random_bits();
  }
}

// Often moderate, or special, or near an end of the range of some float type.
inline f64 random_real() {
  static const f64 SPECIAL[] = {0, 0.5, 1, 1.5, 2.5, 65504, 0x1p31, 0x1p32, 0x1p63, INFINITY, NAN};
  static const int SPREADS[] = {2, 4, 8, 26, 40, 152, 1076};
  u64 x = random_bits();
  f64 sign = x & 1 ? -1 : 1, mantissa = 1 + f64(random_bits() >> 12) * 0x1p-52;
  if (x / 2 % 8 == 7) return sign * SPECIAL[x / 16 % 11];
  int spread = SPREADS[x / 2 % 8];
  return sign * std::ldexp(mantissa, int(x / 16 % (2 * spread)) - spread);
}

struct Tally {
  long checked = 0, wrong = 0;
  const char *last_reported = nullptr;

  // Returns true for the first failure of each `name`, which the caller should describe.
  bool fails(const char *name, bool right) {
    checked++;
    if (right) return false;
    wrong++;
    bool first = name != last_reported;
    last_reported = name;
    return first;
  }

  void expect(const char *name, long index, u64 actual, u64 expected) {
    if (fails(name, actual == expected))
      printf("%s [%ld]: 0x%lx, not 0x%lx\n", name, index, actual, expected);
  }

  int status() const {
    printf("%ld values checked, %ld wrong\n", checked, wrong);
    return wrong || !checked;
  }
};

inline Tally tally;
