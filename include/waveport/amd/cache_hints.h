// CUDA's loads and stores with cache hints.
//
// Programs use the hints that bypass L1 to talk between blocks, so those become relaxed atomic
// accesses, which other compute units see. The streaming hints become non-temporal accesses.
#pragma once
#ifdef __HIP__

#include "base.h"

namespace waveport {

// Named so that deduction skips it: `__stcg(floats, 1)` converts its value, as in CUDA.
template <class T> using Value = typename std::remove_cv<T>::type;

// A T as the widest words that its alignment allows.
template <class T> struct Words {
  static constexpr int size = alignof(T) < 8 ? alignof(T) : 8;
  static constexpr int count = sizeof(T) / size;
  typedef typename Unsigned<size>::type __attribute__((may_alias)) Word;
  Word word[count];
};

// `Scope` is one of the __HIP_MEMORY_SCOPE constants.
template <int Scope, class T> WAVEPORT_DEVICE T load_coherent(const T *address) {
  using W = Words<T>;
  W words;
  for (int i = 0; i < W::count; i++)
    words.word[i] = __hip_atomic_load(reinterpret_cast<const typename W::Word *>(address) + i,
                                      __ATOMIC_RELAXED, Scope);
  return bit_cast<T>(words);
}

template <int Scope, class T> WAVEPORT_DEVICE void store_coherent(T *address, const T &value) {
  using W = Words<T>;
  const W words = bit_cast<W>(value);
  for (int i = 0; i < W::count; i++)
    __hip_atomic_store(reinterpret_cast<typename W::Word *>(address) + i, words.word[i],
                       __ATOMIC_RELAXED, Scope);
}

// The compiler joins neighbouring words into one wide access.
template <class T> WAVEPORT_DEVICE T load_streaming(const T *address) {
  using W = Words<T>;
  W words;
  for (int i = 0; i < W::count; i++)
    words.word[i] =
        __builtin_nontemporal_load(reinterpret_cast<const typename W::Word *>(address) + i);
  return bit_cast<T>(words);
}

template <class T> WAVEPORT_DEVICE void store_streaming(T *address, const T &value) {
  using W = Words<T>;
  const W words = bit_cast<W>(value);
  for (int i = 0; i < W::count; i++)
    __builtin_nontemporal_store(words.word[i], reinterpret_cast<typename W::Word *>(address) + i);
}

} // namespace waveport

template <class T> WAVEPORT_INTRINSIC T __ldg(const T *address) { return *address; }
template <class T> WAVEPORT_INTRINSIC T __ldca(const T *address) { return *address; }
template <class T> WAVEPORT_INTRINSIC T __ldcs(const T *address) {
  return waveport::load_streaming(address);
}
template <class T> WAVEPORT_INTRINSIC T __ldlu(const T *address) {
  return waveport::load_streaming(address);
}
template <class T> WAVEPORT_INTRINSIC T __ldcg(const T *address) {
  return waveport::load_coherent<__HIP_MEMORY_SCOPE_AGENT>(address);
}
template <class T> WAVEPORT_INTRINSIC T __ldcv(const T *address) {
  return waveport::load_coherent<__HIP_MEMORY_SCOPE_SYSTEM>(address);
}

template <class T> WAVEPORT_INTRINSIC void __stwb(T *address, waveport::Value<T> value) {
  *address = value;
}
template <class T> WAVEPORT_INTRINSIC void __stcs(T *address, waveport::Value<T> value) {
  waveport::store_streaming(address, value);
}
template <class T> WAVEPORT_INTRINSIC void __stcg(T *address, waveport::Value<T> value) {
  waveport::store_coherent<__HIP_MEMORY_SCOPE_AGENT>(address, value);
}
template <class T> WAVEPORT_INTRINSIC void __stwt(T *address, waveport::Value<T> value) {
  waveport::store_coherent<__HIP_MEMORY_SCOPE_SYSTEM>(address, value);
}

#endif
