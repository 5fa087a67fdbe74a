// What every support header needs: the function attributes, and reading a value as its bits.
#pragma once
#ifdef __cplusplus

#ifdef __HIP__
#include <hip/hip_runtime.h>
#else
#include <hip/hip_runtime_api.h>
#endif
#include <type_traits>

// Forced inlining lets constant arguments select an instruction, as they do in CUDA's intrinsics.
#define WAVEPORT_DEVICE __device__ inline __attribute__((always_inline))
#define WAVEPORT_HOST_DEVICE __host__ __device__ inline __attribute__((always_inline))

// A definition under CUDA's own name. Where HIP declares the same signature with another meaning,
// the two are overloads and clang prefers the one with an enable_if condition. So sources keep
// their spelling, and a ROCm release that adds one of these functions does not clash with ours.
#define WAVEPORT_PREFERRED __attribute__((enable_if(true, "")))
#define WAVEPORT_INTRINSIC WAVEPORT_DEVICE WAVEPORT_PREFERRED
#define WAVEPORT_HOST_INTRINSIC WAVEPORT_HOST_DEVICE WAVEPORT_PREFERRED

namespace waveport {

// Unlike std::bit_cast, this takes HIP's half and bfloat16 pairs, which are not trivially copyable.
template <class To, class From> WAVEPORT_HOST_DEVICE To bit_cast(const From &from) {
  static_assert(sizeof(To) == sizeof(From), "the sizes must match");
  To to;
  __builtin_memcpy(static_cast<void *>(&to), static_cast<const void *>(&from), sizeof to);
  return to;
}

template <bool Condition, class T = int> using If = typename std::enable_if<Condition, T>::type;

// The unsigned integer of `Size` bytes.
template <int Size> struct Unsigned;
template <> struct Unsigned<1> {
  using type = unsigned char;
};
template <> struct Unsigned<2> {
  using type = unsigned short;
};
template <> struct Unsigned<4> {
  using type = unsigned;
};
template <> struct Unsigned<8> {
  using type = unsigned long long;
};
template <class T> using Bits = typename Unsigned<sizeof(T)>::type;

template <class T> WAVEPORT_HOST_DEVICE Bits<T> bits_of(const T &value) {
  return bit_cast<Bits<T>>(value);
}

} // namespace waveport

#endif
