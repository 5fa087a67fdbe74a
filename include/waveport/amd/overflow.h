// WAVEPORT_CLAMPED(x) is a float that becomes the nearest integer which its target can hold.
// A signed product with WAVEPORT_WRAPS(n) keeps its low bits, as an unsigned one does.
#pragma once
#ifdef __HIP__

#include "base.h"

namespace waveport {

struct Clamped {
  double value;

  template <class T> WAVEPORT_HOST_DEVICE constexpr operator T() const {
    if constexpr (std::is_integral<T>::value) {
      constexpr T highest = static_cast<Bits<T>>(-1) >> std::is_signed<T>::value;
      constexpr T lowest = static_cast<T>(~highest);
      if (value >= static_cast<double>(highest)) return highest;
      if (value <= static_cast<double>(lowest)) return lowest;
    }
    return static_cast<T>(value);
  }
};

template <class N> struct Wrapping {
  N factor;

  template <class T> friend WAVEPORT_HOST_DEVICE constexpr auto operator*(const T &x, Wrapping n) {
    using Product = decltype(x * n.factor);
    if constexpr (std::is_integral<Product>::value && sizeof(Product) <= 8)
      return static_cast<Product>(static_cast<Bits<Product>>(x) *
                                  static_cast<Bits<Product>>(n.factor));
    else
      return x * n.factor;
  }
  template <class T> friend WAVEPORT_HOST_DEVICE constexpr auto operator*(Wrapping n, const T &x) {
    return x * n;
  }
  template <class T> friend WAVEPORT_HOST_DEVICE constexpr void operator*=(T &x, Wrapping n) {
    x = x * n;
  }
};

template <class N> WAVEPORT_HOST_DEVICE constexpr Wrapping<N> wrapping(N factor) {
  return {factor};
}

} // namespace waveport

#define WAVEPORT_CLAMPED(x) (waveport::Clamped{static_cast<double>(x)})
#define WAVEPORT_WRAPS(n) waveport::wrapping(n)
#else
#define WAVEPORT_CLAMPED(x) x
#define WAVEPORT_WRAPS(n) n
#endif
