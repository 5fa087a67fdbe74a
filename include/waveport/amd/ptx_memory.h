// PTX's loads, stores, fences and cp.async. An address operand becomes a pointer through the
// function named after its state space, so `ld.shared.u32 d, [a+8]` is `ld<unsigned>(at_shared(a,
// 8))`.
#pragma once
#ifdef __HIP__

#include "address.h"
#include "ptx_operand.h"

namespace wp_ptx {

// Memory orders and scopes. `coherent` stands for .volatile and the cache operators that bypass
// the first-level cache, which CUDA code relies on to see other blocks' stores.
enum : unsigned {
  relaxed = own,
  acquire = own << 1,
  release = own << 2,
  acq_rel = acquire | release,
  sc = own << 3,
  cta = own << 4,
  gpu = own << 5,
  sys = own << 6,
  coherent = own << 7,
  streaming = own << 8,
  nc = own << 9
};

WAVEPORT_DEVICE char *at_generic(Reg<char *> base, Reg<int> offset = 0) {
  return base.value + offset.value;
}
WAVEPORT_DEVICE char *at_global(Reg<size_t> base, Reg<int> offset = 0) {
  return at_generic(__cvta_global_to_generic(base), offset);
}
WAVEPORT_DEVICE char *at_shared(Reg<unsigned> base, Reg<int> offset = 0) {
  return at_generic(__cvta_shared_to_generic(base.value + offset.value));
}
WAVEPORT_DEVICE char *at_local(Reg<unsigned> base, Reg<int> offset = 0) {
  return at_generic(__cvta_local_to_generic(base.value + offset.value));
}

WAVEPORT_DEVICE Reg<char *> cvta_shared(Reg<unsigned> a) { return at_shared(a); }
WAVEPORT_DEVICE Reg<char *> cvta_local(Reg<unsigned> a) { return at_local(a); }
WAVEPORT_DEVICE Reg<size_t> cvta_to_shared(Reg<char *> a) {
  return __cvta_generic_to_shared(a.value);
}
WAVEPORT_DEVICE Reg<size_t> cvta_to_local(Reg<char *> a) {
  return __cvta_generic_to_local(a.value);
}
WAVEPORT_DEVICE Reg<bool> isspacep_shared(Reg<char *> a) { return __isShared(a.value); }
WAVEPORT_DEVICE Reg<bool> isspacep_local(Reg<char *> a) { return __isLocal(a.value); }
WAVEPORT_DEVICE Reg<bool> isspacep_global(Reg<char *> a) { return __isGlobal(a.value); }

namespace detail {

template <unsigned Flags>
constexpr int order = Flags & sc                     ? __ATOMIC_SEQ_CST
                      : (Flags & acq_rel) == acq_rel ? __ATOMIC_ACQ_REL
                      : Flags & acquire              ? __ATOMIC_ACQUIRE
                      : Flags & release              ? __ATOMIC_RELEASE
                                                     : __ATOMIC_RELAXED;
template <unsigned Flags>
constexpr int scope = Flags & cta   ? __HIP_MEMORY_SCOPE_WORKGROUP
                      : Flags & sys ? __HIP_MEMORY_SCOPE_SYSTEM
                                    : __HIP_MEMORY_SCOPE_AGENT;
template <unsigned Flags> constexpr bool is_atomic = (Flags & (relaxed | acq_rel)) != 0;

// The type that moves `Bytes` in one access. PTX knows nothing of the types that C++ stored.
template <int Bytes, bool = (Bytes > 8)> struct Access {
  using type __attribute__((may_alias)) = typename Unsigned<Bytes>::type;
};
template <int Bytes> struct Access<Bytes, true> {
  using type __attribute__((may_alias, ext_vector_type(Bytes / 4))) = unsigned;
};

// Keeps an access in its place and in its loop, as the compiler would have kept the asm statement.
WAVEPORT_DEVICE void pin() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }

} // namespace detail

// The builtin takes nothing but literals.
#define WAVEPORT_PTX_FENCE(order)                                                                  \
  (Flags & cta   ? __builtin_amdgcn_fence(order, "workgroup")                                      \
   : Flags & sys ? __builtin_amdgcn_fence(order, "")                                               \
                 : __builtin_amdgcn_fence(order, "agent"))
template <unsigned Flags = 0> WAVEPORT_DEVICE void fence() {
  switch (detail::order<Flags>) {
  case __ATOMIC_SEQ_CST: return WAVEPORT_PTX_FENCE(__ATOMIC_SEQ_CST);
  case __ATOMIC_ACQUIRE: return WAVEPORT_PTX_FENCE(__ATOMIC_ACQUIRE);
  case __ATOMIC_RELEASE: return WAVEPORT_PTX_FENCE(__ATOMIC_RELEASE);
  default: return WAVEPORT_PTX_FENCE(__ATOMIC_ACQ_REL);
  }
}
#undef WAVEPORT_PTX_FENCE
template <unsigned Flags> WAVEPORT_DEVICE void membar() { fence<Flags | sc>(); }

namespace detail {

template <class T, unsigned Flags> WAVEPORT_DEVICE T load(const char *address) {
  using Word = typename Access<sizeof(T)>::type;
  const Word *from = reinterpret_cast<const Word *>(address);
  if constexpr (Flags & nc) {
    return bit_cast<T>(Word(*from));
  } else if constexpr (is_atomic<Flags> && sizeof(T) <= 8) {
    return bit_cast<T>(__hip_atomic_load(from, order<Flags>, scope<Flags>));
  } else if constexpr (is_atomic<Flags> || Flags & coherent) {
    const Word word = *static_cast<const volatile Word *>(from);
    if (Flags & acquire) fence<Flags>();
    return bit_cast<T>(word);
  } else {
    pin();
    return bit_cast<T>(Flags & streaming ? __builtin_nontemporal_load(from) : *from);
  }
}

template <unsigned Flags, class T> WAVEPORT_DEVICE void store(char *address, T value) {
  using Word = typename Access<sizeof(T)>::type;
  Word *to = reinterpret_cast<Word *>(address);
  const Word word = bit_cast<Word>(value);
  if constexpr (is_atomic<Flags> && sizeof(T) <= 8) {
    __hip_atomic_store(to, word, order<Flags>, scope<Flags>);
  } else if constexpr (is_atomic<Flags> || Flags & coherent) {
    if (Flags & release) fence<Flags>();
    *static_cast<volatile Word *>(to) = word;
  } else {
    if (Flags & streaming)
      __builtin_nontemporal_store(word, to);
    else
      *to = word;
    pin();
  }
}

template <int Bytes> WAVEPORT_DEVICE void copy(char *to, const char *from, unsigned present) {
  using Chunk = Vector<unsigned, Bytes / 4>;
  if (present >= Bytes || present == 0) {
    store<0>(to, present != 0 ? load<Chunk, nc>(from) : Chunk{});
    return;
  }
#pragma unroll 1
  for (unsigned i = 0; i < Bytes; i++) to[i] = i < present ? from[i] : 0;
}

} // namespace detail

template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> ld(const char *address) {
  return detail::load<T, Flags>(address);
}
template <class T, unsigned Flags = 0> WAVEPORT_DEVICE void st(char *address, Reg<T> a) {
  detail::store<Flags>(address, a.value);
}

#define WAVEPORT_PTX_VECTOR(n)                                                                     \
  template <class T, unsigned Flags = 0>                                                           \
  WAVEPORT_DEVICE Vector<T, n> ld_v##n(const char *address) {                                      \
    return detail::load<Vector<T, n>, Flags>(address);                                             \
  }                                                                                                \
  template <class T, unsigned Flags = 0>                                                           \
  WAVEPORT_DEVICE void st_v##n(char *address, const Reg<T>(&a)[n]) {                               \
    detail::store<Flags>(address, bit_cast<Vector<T, n>>(a));                                      \
  }
WAVEPORT_PTX_VECTOR(2)
WAVEPORT_PTX_VECTOR(4)
WAVEPORT_PTX_VECTOR(8)
#undef WAVEPORT_PTX_VECTOR

// Copies at once, so there is never a group to wait for. The first `present` bytes come from the
// source, and the rest are zero.
WAVEPORT_DEVICE void cp_async(char *to, const char *from, Reg<unsigned> bytes,
                              Reg<unsigned> present = 16) {
  if (bytes.value == 16) detail::copy<16>(to, from, present);
  if (bytes.value == 8) detail::copy<8>(to, from, present);
  if (bytes.value == 4) detail::copy<4>(to, from, present);
}
template <class Predicate, class = If<detail::same<Predicate, bool>>>
WAVEPORT_DEVICE void cp_async(char *to, const char *from, Reg<unsigned> bytes, Predicate ignore) {
  cp_async(to, from, bytes, ignore ? 0 : 16);
}
WAVEPORT_DEVICE void cp_async_commit_group() {}
WAVEPORT_DEVICE void cp_async_wait_all() { detail::pin(); }
WAVEPORT_DEVICE void cp_async_wait_group(Reg<unsigned>) { detail::pin(); }

} // namespace wp_ptx

#endif
