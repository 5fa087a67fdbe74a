// What every support header needs: the function attributes, and reading a value as its bits.
#pragma once
#ifdef __HIP__

#include <hip/hip_runtime.h>
#include <type_traits>

// Forced inlining lets constant arguments select an instruction, as they do in CUDA's intrinsics.
#define WAVEPORT_DEVICE __device__ inline __attribute__((always_inline))
#define WAVEPORT_HOST_DEVICE __host__ __device__ inline __attribute__((always_inline))

namespace waveport {

// Unlike std::bit_cast, this takes HIP's half and bfloat16 pairs, which are not trivially copyable.
template <class To, class From> WAVEPORT_HOST_DEVICE To bit_cast(const From &from) {
  static_assert(sizeof(To) == sizeof(From), "the sizes must match");
  To to;
  __builtin_memcpy(static_cast<void *>(&to), static_cast<const void *>(&from), sizeof to);
  return to;
}

template <bool Condition, class T = int> using If = typename std::enable_if<Condition, T>::type;

} // namespace waveport

#endif
