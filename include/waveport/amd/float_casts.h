// WAVEPORT_TO_UNSIGNED(x), when x is a float, becomes an unsigned integer as on NVIDIA GPUs: it is
// clamped to 32 or 64 bits, and a narrower type takes the low bits of that.
#pragma once

#if defined(__HIP__) && defined(__HIP_DEVICE_COMPILE__)

#include "whole_numbers.h"

namespace waveport {

template <class Real> struct BoundForUnsigned {
  Real value;

  template <class I, If<std::is_integral<I>::value && std::is_unsigned<I>::value> = 0>
  WAVEPORT_HOST_DEVICE constexpr operator I() const {
    using Wide = typename std::conditional<sizeof(I) == 8, I, unsigned>::type;
    if (__builtin_is_constant_evaluated()) return static_cast<I>(value);
    return static_cast<I>(to_integer<Wide>(value, Rounding::rz));
  }
};

template <class T, If<std::is_floating_point<T>::value> = 0>
WAVEPORT_HOST_DEVICE constexpr BoundForUnsigned<T> to_unsigned(T value) {
  return {value};
}

template <class T, If<!std::is_floating_point<typename std::decay<T>::type>::value> = 0>
WAVEPORT_HOST_DEVICE constexpr typename std::decay<T>::type to_unsigned(const T &value) {
  return value;
}

} // namespace waveport

#define WAVEPORT_TO_UNSIGNED(...) waveport::to_unsigned(__VA_ARGS__)
#else
#define WAVEPORT_TO_UNSIGNED(...) __VA_ARGS__
#endif
