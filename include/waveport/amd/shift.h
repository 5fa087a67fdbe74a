// x << WAVEPORT_SHIFTS_OUT(n), and >>, shift every bit out when n is x's width or more, as NVIDIA
// GPUs do. The test costs nothing where the compiler knows that n is smaller. The mark may stand
// around either operand, or both.
#pragma once

#if defined(__HIP__) && defined(__HIP_DEVICE_COMPILE__)

#include "base.h"

namespace waveport {

template <class T> struct Shifted {
  static constexpr unsigned width = 8 * sizeof(T);
  T value;

  // For a class's own shifts.
  WAVEPORT_HOST_DEVICE constexpr operator T() const { return value; }

  template <class Count> WAVEPORT_HOST_DEVICE constexpr T operator<<(const Count &count) const {
    return static_cast<unsigned>(count) < width ? value << static_cast<unsigned>(count) : 0;
  }
  template <class Count> WAVEPORT_HOST_DEVICE constexpr T operator>>(const Count &count) const {
    return static_cast<unsigned>(count) < width ? value >> static_cast<unsigned>(count)
                                                : value >> (width - 1) >> 1;
  }
};

#define WAVEPORT_SHIFT(op)                                                                         \
  template <class T, class N, If<std::is_integral<T>::value> = 0>                                  \
  WAVEPORT_HOST_DEVICE constexpr auto operator op(T x, Shifted<N> n)->decltype(+x) {               \
    return Shifted<decltype(+x)>{x} op n.value;                                                    \
  }                                                                                                \
  template <class T, class N, If<std::is_integral<T>::value> = 0>                                  \
  WAVEPORT_HOST_DEVICE constexpr T &operator op## = (T & x, Shifted<N> n) {                        \
    return x = static_cast<typename std::remove_cv<T>::type>(x op n);                              \
  }
WAVEPORT_SHIFT(<<)
WAVEPORT_SHIFT(>>)
#undef WAVEPORT_SHIFT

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
