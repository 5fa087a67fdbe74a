// PTX's atom, and red, which is atom without a result. What AMD has no instruction for is a loop
// round compare-and-swap, in which some lane always succeeds.
#pragma once
#ifdef __HIP__

#include "ptx_float.h"
#include "ptx_memory.h"

namespace wp_ptx {

template <class T, unsigned Flags = 0>
WAVEPORT_DEVICE Reg<T> atom_cas(char *address, Reg<T> expected, Reg<T> desired) {
  constexpr int order = detail::order<Flags>, if_unequal = detail::order<Flags & acquire>;
  __hip_atomic_compare_exchange_strong(reinterpret_cast<T *>(address), &expected.value,
                                       desired.value, order, if_unequal, detail::scope<Flags>);
  return expected;
}

namespace detail {

template <class T, unsigned Flags, class Change>
WAVEPORT_DEVICE T update(char *address, Change change) {
  Bits<T> seen = load<Bits<T>, relaxed | (Flags & (cta | sys))>(address), before;
  do {
    before = seen;
    seen = atom_cas<Bits<T>, Flags>(address, before, Reg<T>(change(bit_cast<T>(before))));
  } while (seen != before);
  return bit_cast<T>(before);
}

} // namespace detail

#define WAVEPORT_PTX_ATOM(name, builtin, condition, changed)                                       \
  template <class T, unsigned Flags = 0>                                                           \
  WAVEPORT_DEVICE Reg<T> atom_##name(char *address, Reg<T> b) {                                    \
    if constexpr (condition)                                                                       \
      return builtin(reinterpret_cast<T *>(address), b.value, detail::order<Flags>,                \
                     detail::scope<Flags>);                                                        \
    else                                                                                           \
      return detail::update<T, Flags>(address, [b](T a) { return changed; });                      \
  }
WAVEPORT_PTX_ATOM(add, __hip_atomic_fetch_add, detail::is_integer<T> || detail::is_real<T>,
                  fadd<T>(a, b))
WAVEPORT_PTX_ATOM(min, __hip_atomic_fetch_min, detail::is_integer<T>, fmin<T>(a, b))
WAVEPORT_PTX_ATOM(max, __hip_atomic_fetch_max, detail::is_integer<T>, fmax<T>(a, b))
WAVEPORT_PTX_ATOM(and, __hip_atomic_fetch_and, true, a)
WAVEPORT_PTX_ATOM(or, __hip_atomic_fetch_or, true, a)
WAVEPORT_PTX_ATOM(xor, __hip_atomic_fetch_xor, true, a)
WAVEPORT_PTX_ATOM(exch, __hip_atomic_exchange, true, a)
#undef WAVEPORT_PTX_ATOM

template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> atom_inc(char *address, Reg<T> b) {
  return detail::update<T, Flags>(address, [b](T a) { return a >= b.value ? 0 : a + 1; });
}
template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> atom_dec(char *address, Reg<T> b) {
  return detail::update<T, Flags>(address,
                                  [b](T a) { return a == 0 || a > b.value ? b.value : a - 1; });
}

// Each element of a vector is atomic on its own.
#define WAVEPORT_PTX_ATOM_VECTOR(name)                                                             \
  template <class T, unsigned Flags = 0, int N>                                                    \
  WAVEPORT_DEVICE Vector<T, N> atom_##name(char *address, const Reg<T>(&b)[N]) {                   \
    Vector<T, N> before;                                                                           \
    for (int i = 0; i < N; i++)                                                                    \
      before.element[i] = atom_##name<T, Flags>(address + i * sizeof(T), b[i]).value;              \
    return before;                                                                                 \
  }
WAVEPORT_PTX_ATOM_VECTOR(add)
WAVEPORT_PTX_ATOM_VECTOR(min)
WAVEPORT_PTX_ATOM_VECTOR(max)
#undef WAVEPORT_PTX_ATOM_VECTOR

} // namespace wp_ptx

#endif
