// WAVEPORT_SHIFTS_OUT(x) << n, and >> n, shift every bit out when n is x's width or more, as NVIDIA
// GPUs do. The test costs nothing where the compiler knows that n is smaller.
#pragma once

#if defined(__HIP__) && defined(__HIP_DEVICE_COMPILE__)

#include "base.h"

namespace waveport {

template <class T> struct Shifted {
  static constexpr unsigned width = 8 * sizeof(T);
  T value;

  template <class Count> WAVEPORT_HOST_DEVICE constexpr T operator<<(const Count &count) const {
    return static_cast<unsigned>(count) < width ? value << count : 0;
  }
  template <class Count> WAVEPORT_HOST_DEVICE constexpr T operator>>(const Count &count) const {
    return static_cast<unsigned>(count) < width ? value >> count : value >> (width - 1) >> 1;
  }
};

template <class T, If<std::is_integral<T>::value> = 0>
WAVEPORT_HOST_DEVICE constexpr auto shifted(T value) -> Shifted<decltype(+value)> {
  return {value};
}

// A class's own operators stay in charge.
template <class T, If<!std::is_integral<typename std::decay<T>::type>::value> = 0>
WAVEPORT_HOST_DEVICE constexpr T &&shifted(T &&value) {
  return static_cast<T &&>(value);
}

} // namespace waveport

#define WAVEPORT_SHIFTS_OUT(...) waveport::shifted(__VA_ARGS__)
#else
#define WAVEPORT_SHIFTS_OUT(...) __VA_ARGS__
#endif
