// libcu++'s atomic, atomic_ref and atomic_flag, for any trivially copyable type of 1, 2, 4 or 8
// bytes. An operation that has no instruction for the type is a compare-and-swap loop.
#pragma once

#include "cuda_std.h"
#include "scoped_atomic.h"
#include <atomic>

namespace cuda {

enum thread_scope {
  thread_scope_system = waveport::system_scope,
  thread_scope_device = waveport::device_scope,
  thread_scope_block = waveport::block_scope,
  thread_scope_thread = waveport::thread_scope,
};

using ::std::memory_order;
using ::std::memory_order_acq_rel;
using ::std::memory_order_acquire;
using ::std::memory_order_consume;
using ::std::memory_order_relaxed;
using ::std::memory_order_release;
using ::std::memory_order_seq_cst;

} // namespace cuda

namespace waveport {

template <size_t Bytes> struct UnsignedOf;
template <> struct UnsignedOf<1> : std::common_type<uint8_t> {};
template <> struct UnsignedOf<2> : std::common_type<uint16_t> {};
template <> struct UnsignedOf<4> : std::common_type<uint32_t> {};
template <> struct UnsignedOf<8> : std::common_type<uint64_t> {};

// Whether the compiler has builtins for arithmetic on T, beyond those that every one has.
template <class T>
using NativeArithmetic =
#ifdef __clang__
    std::is_arithmetic<T>;
#else
    std::false_type;
#endif

// The members that atomic and atomic_ref share. `Self` provides address(). They are const and
// volatile so that one definition serves every kind of object.
template <class Self, class T, cuda::thread_scope S> class AtomicMembers {
  using Ops = Atomic<static_cast<Scope>(S)>;
  using Bits = typename UnsignedOf<sizeof(T)>::type;
  using Order = std::memory_order;
  using Step = typename std::conditional<std::is_pointer<T>::value, ptrdiff_t, T>::type;
  static constexpr Order seq_cst = std::memory_order_seq_cst;

  friend Self;
  AtomicMembers() = default;

  __host__ __device__ T *place() const volatile {
    return const_cast<Self *>(static_cast<const volatile Self *>(this))->address();
  }
  __host__ __device__ Bits *bits() const volatile { return reinterpret_cast<Bits *>(place()); }

  static __host__ __device__ Bits to_bits(const T &value) {
    Bits word;
    __builtin_memcpy(&word, static_cast<const void *>(&value), sizeof word);
    return word;
  }
  static __host__ __device__ T from_bits(Bits word) {
    alignas(T) unsigned char bytes[sizeof word];
    __builtin_memcpy(bytes, &word, sizeof word);
    return *reinterpret_cast<T *>(bytes);
  }

  template <class Native, class Change>
  __host__ __device__ T update(std::true_type, Native native, Change, Order) const volatile {
    return native(place());
  }
  template <class Native, class Change>
  __host__ __device__ T update(std::false_type, Native, Change change, Order order) const volatile {
    T seen = load(std::memory_order_relaxed);
    while (!compare_exchange_weak(seen, change(seen), order)) continue;
    return seen;
  }

public:
  using value_type = T;
  static constexpr bool is_always_lock_free = true;
  __host__ __device__ bool is_lock_free() const volatile { return true; }

  __host__ __device__ T load(Order order = seq_cst) const volatile {
    return from_bits(Ops::load(bits(), int(order)));
  }
  __host__ __device__ operator T() const volatile { return load(); }
  __host__ __device__ void store(T value, Order order = seq_cst) const volatile {
    Ops::store(bits(), to_bits(value), int(order));
  }
  __host__ __device__ T exchange(T value, Order order = seq_cst) const volatile {
    return from_bits(Ops::exchange(bits(), to_bits(value), int(order)));
  }

  __host__ __device__ bool compare_exchange_strong(T &expected, T value, Order success,
                                                   Order failure) const volatile {
    Bits seen = to_bits(expected);
    if (Ops::compare_exchange(bits(), &seen, to_bits(value), int(success), int(failure)))
      return true;
    expected = from_bits(seen);
    return false;
  }
  __host__ __device__ bool compare_exchange_strong(T &expected, T value,
                                                   Order order = seq_cst) const volatile {
    const Order failure = order == std::memory_order_acq_rel   ? std::memory_order_acquire
                          : order == std::memory_order_release ? std::memory_order_relaxed
                                                               : order;
    return compare_exchange_strong(expected, value, order, failure);
  }
  template <class... Orders>
  __host__ __device__ bool compare_exchange_weak(T &expected, T value, Orders... orders) const
      volatile {
    return compare_exchange_strong(expected, value, orders...);
  }

#define WAVEPORT_FETCH(name, Native, result)                                                       \
  __host__ __device__ T name(Step b, Order order = seq_cst) const volatile {                       \
    return update(                                                                                 \
        Native(), [=](auto *at) { return Ops::name(at, b, int(order)); },                          \
        [=](T a) -> T { return result; }, order);                                                  \
  }
#define WAVEPORT_FETCH_AND_ASSIGN(name, Native, op, assign)                                        \
  WAVEPORT_FETCH(name, Native, a op b)                                                             \
  __host__ __device__ T operator assign(Step b) const volatile { return name(b) op b; }
  WAVEPORT_FETCH_AND_ASSIGN(fetch_add, NativeArithmetic<T>, +, +=)
  WAVEPORT_FETCH_AND_ASSIGN(fetch_sub, NativeArithmetic<T>, -, -=)
  WAVEPORT_FETCH_AND_ASSIGN(fetch_and, std::true_type, &, &=)
  WAVEPORT_FETCH_AND_ASSIGN(fetch_or, std::true_type, |, |=)
  WAVEPORT_FETCH_AND_ASSIGN(fetch_xor, std::true_type, ^, ^=)
  WAVEPORT_FETCH(fetch_min, NativeArithmetic<T>, b < a ? b : a)
  WAVEPORT_FETCH(fetch_max, NativeArithmetic<T>, a < b ? b : a)
#undef WAVEPORT_FETCH_AND_ASSIGN
#undef WAVEPORT_FETCH

  __host__ __device__ T operator++() const volatile { return *this += 1; }
  __host__ __device__ T operator--() const volatile { return *this -= 1; }
  __host__ __device__ T operator++(int) const volatile { return fetch_add(1); }
  __host__ __device__ T operator--(int) const volatile { return fetch_sub(1); }

  __host__ __device__ void wait(T old, Order order = seq_cst) const volatile {
    wait_until([&] { return Ops::load(bits(), int(order)) != to_bits(old); });
  }
  // Waiters poll, so there is no one to wake.
  __host__ __device__ void notify_one() const volatile {}
  __host__ __device__ void notify_all() const volatile {}
};

} // namespace waveport

namespace cuda {

template <class T, thread_scope S = thread_scope_system>
struct atomic : waveport::AtomicMembers<atomic<T, S>, T, S> {
  atomic() = default;
  constexpr atomic(T value) : value(value) {}
  atomic(const atomic &) = delete;
  atomic &operator=(const atomic &) = delete;

  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  __host__ __device__ T operator=(T desired) { return this->store(desired), desired; }
  __host__ __device__ T *address() { return &value; }

private:
  alignas(sizeof(T)) T value;
};

template <class T, thread_scope S = thread_scope_system>
struct atomic_ref
    : waveport::AtomicMembers<atomic_ref<T, S>, typename ::std::remove_cv<T>::type, S> {
  using Value = typename ::std::remove_cv<T>::type;
  static constexpr size_t required_alignment = sizeof(T);

  explicit constexpr atomic_ref(T &object) : object(const_cast<Value *>(&object)) {}
  atomic_ref(const atomic_ref &) = default;
  atomic_ref &operator=(const atomic_ref &) = delete;

  __host__ __device__ Value operator=(Value desired) const { return this->store(desired), desired; }
  __host__ __device__ Value *address() { return object; }

private:
  Value *object;
};

__host__ __device__ inline void atomic_thread_fence(memory_order order,
                                                    thread_scope scope = thread_scope_system) {
  if (scope == thread_scope_system) waveport::Atomic<waveport::system_scope>::fence(int(order));
  if (scope == thread_scope_device) waveport::Atomic<waveport::device_scope>::fence(int(order));
  if (scope == thread_scope_block) waveport::Atomic<waveport::block_scope>::fence(int(order));
}

__host__ __device__ inline void atomic_signal_fence(memory_order order) {
  __atomic_signal_fence(int(order));
}

namespace std {

using cuda::atomic;
using cuda::atomic_ref;
using cuda::atomic_signal_fence;
using cuda::atomic_thread_fence;

using atomic_bool = atomic<bool>;
using atomic_int = atomic<int>;
using atomic_uint = atomic<unsigned>;
using atomic_long = atomic<long>;
using atomic_ulong = atomic<unsigned long>;
using atomic_llong = atomic<long long>;
using atomic_ullong = atomic<unsigned long long>;
using atomic_size_t = atomic<size_t>;
using atomic_int32_t = atomic<int32_t>;
using atomic_uint32_t = atomic<uint32_t>;
using atomic_int64_t = atomic<int64_t>;
using atomic_uint64_t = atomic<uint64_t>;

// The functions for those who come from C.
#define WAVEPORT_FREE_FUNCTION(name, method)                                                       \
  template <class T, thread_scope S, class... Arguments>                                           \
  __host__ __device__ auto name(cuda::atomic<T, S> *object, Arguments... arguments) {              \
    return object->method(arguments...);                                                           \
  }
#define WAVEPORT_BOTH_FORMS(method)                                                                \
  WAVEPORT_FREE_FUNCTION(atomic_##method, method)                                                  \
  WAVEPORT_FREE_FUNCTION(atomic_##method##_explicit, method)
WAVEPORT_BOTH_FORMS(load)
WAVEPORT_BOTH_FORMS(store)
WAVEPORT_BOTH_FORMS(exchange)
WAVEPORT_BOTH_FORMS(fetch_add)
WAVEPORT_BOTH_FORMS(fetch_sub)
WAVEPORT_BOTH_FORMS(fetch_and)
WAVEPORT_BOTH_FORMS(fetch_or)
WAVEPORT_BOTH_FORMS(fetch_xor)
#undef WAVEPORT_BOTH_FORMS
#undef WAVEPORT_FREE_FUNCTION

class atomic_flag {
public:
  atomic_flag() = default;
  constexpr atomic_flag(bool value) : state(value) {}

  __host__ __device__ bool test(memory_order order = memory_order_seq_cst) const {
    return state.load(order);
  }
  __host__ __device__ bool test_and_set(memory_order order = memory_order_seq_cst) {
    return state.exchange(1, order);
  }
  __host__ __device__ void clear(memory_order order = memory_order_seq_cst) {
    state.store(0, order);
  }
  __host__ __device__ void wait(bool old, memory_order order = memory_order_seq_cst) const {
    state.wait(old, order);
  }
  __host__ __device__ void notify_one() {}
  __host__ __device__ void notify_all() {}

private:
  atomic<unsigned> state;
};

} // namespace std
} // namespace cuda
