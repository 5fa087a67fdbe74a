// The bfloat16 types for a plain C++ compiler, which cannot read HIP's header. They have the names,
// layout and calling convention of HIP's, so host files and HIP files can pass them to each other.
#pragma once
#if defined(__cplusplus) && !defined(__HIP__)

struct __hip_bfloat16_raw {
  unsigned short x;
};

struct __hip_bfloat162_raw {
  unsigned short x, y;
};

struct __hip_bfloat16 {
  __hip_bfloat16() = default;
  __hip_bfloat16(const __hip_bfloat16_raw &raw) : bits(raw.x) {}
  __hip_bfloat16(float value) {
    unsigned word;
    __builtin_memcpy(&word, &value, sizeof word);
    const unsigned to_even = 0x7fff + (word >> 16 & 1);
    bits = static_cast<unsigned short>(value != value ? 0x7fff : (word + to_even) >> 16);
  }
  operator __hip_bfloat16_raw() const { return {bits}; }
  operator float() const {
    const unsigned word = static_cast<unsigned>(bits) << 16;
    float value;
    __builtin_memcpy(&value, &word, sizeof value);
    return value;
  }

private:
  unsigned short bits;
};

struct alignas(4) __hip_bfloat162 {
  __hip_bfloat16 x, y;
  __hip_bfloat162() = default;
  __hip_bfloat162(__hip_bfloat16 low, __hip_bfloat16 high) : x(low), y(high) {}
  __hip_bfloat162(const __hip_bfloat162_raw &raw)
      : x(__hip_bfloat16_raw{raw.x}), y(__hip_bfloat16_raw{raw.y}) {}
  operator __hip_bfloat162_raw() const {
    return {__hip_bfloat16_raw(x).x, __hip_bfloat16_raw(y).x};
  }
  // Not trivial, because HIP's is not, and that decides how it is passed.
  __hip_bfloat162(const __hip_bfloat162 &other) : x(other.x), y(other.y) {}
  __hip_bfloat162 &operator=(const __hip_bfloat162 &) = default;
};

inline __hip_bfloat16 __float2bfloat16(float x) { return x; }
inline __hip_bfloat16 __float2bfloat16_rn(float x) { return x; }
inline float __bfloat162float(__hip_bfloat16 x) { return x; }
inline __hip_bfloat162 __floats2bfloat162_rn(float x, float y) { return {x, y}; }

// Arithmetic would otherwise stay in float, and skip the rounding after each operation.
#define WAVEPORT_OPERATOR(op)                                                                      \
  inline __hip_bfloat16 operator op(__hip_bfloat16 a, __hip_bfloat16 b) {                          \
    return static_cast<float>(a) op static_cast<float>(b);                                         \
  }                                                                                                \
  inline __hip_bfloat16 &operator op## = (__hip_bfloat16 & a, __hip_bfloat16 b) {                  \
    return a = a op b;                                                                             \
  }
WAVEPORT_OPERATOR(+)
WAVEPORT_OPERATOR(-)
WAVEPORT_OPERATOR(*)
WAVEPORT_OPERATOR(/)
#undef WAVEPORT_OPERATOR

#endif
