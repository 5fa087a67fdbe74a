// p + WAVEPORT_BYTES(n) moves a pointer to void by n bytes, as gcc and nvcc let `p + n` do.
#pragma once

#ifdef __HIP__

#include "base.h"

namespace waveport {

template <class T> struct Bytes {
  T value;

  // For a left operand that is no pointer to void after all.
  WAVEPORT_HOST_DEVICE constexpr operator T() const { return value; }
};

template <class T> WAVEPORT_HOST_DEVICE constexpr Bytes<T> bytes(T value) { return {value}; }

template <class Void, class T>
using Moved = If<std::is_void<Void>::value && !std::is_pointer<T>::value, Void *>;

#define WAVEPORT_MOVE(op)                                                                          \
  template <class Void, class T>                                                                   \
  WAVEPORT_HOST_DEVICE Moved<Void, T> operator op(Void *pointer, Bytes<T> n) {                     \
    return (char *)pointer op n.value;                                                             \
  }                                                                                                \
  template <class Void, class T>                                                                   \
  WAVEPORT_HOST_DEVICE Moved<Void, T> &operator op## = (Void * &pointer, Bytes<T> n) {             \
    return pointer = pointer op n;                                                                 \
  }
WAVEPORT_MOVE(+)
WAVEPORT_MOVE(-)
#undef WAVEPORT_MOVE

template <class Void, class Other>
WAVEPORT_HOST_DEVICE If<std::is_void<Void>::value, ptrdiff_t> operator-(Void *end,
                                                                        Bytes<Other *> begin) {
  return (char *)end - (char *)begin.value;
}

} // namespace waveport

#define WAVEPORT_BYTES(...) waveport::bytes(__VA_ARGS__)
#else
#define WAVEPORT_BYTES(...) __VA_ARGS__
#endif
