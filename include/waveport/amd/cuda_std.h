// libcu++'s cuda::std is the host's standard library here: clang compiles every constexpr function
// for the device too. This header adds what libcu++ offers to older dialects and what is not
// constexpr in C++17. Anything else that the device cannot call fails to compile.
#pragma once

#include <cfloat>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <hip/hip_runtime.h>
#include <limits>
#include <type_traits>
#include <utility>

struct __half;
struct __hip_bfloat16;

namespace waveport {

// Limits of a 16-bit format with `Digits` bits of precision. T may still be incomplete.
template <class T, int Digits> struct ShortFloatLimits : std::numeric_limits<float> {
  static constexpr int digits = Digits, digits10 = (Digits - 1) * 3 / 10;
  static constexpr int max_digits10 = 2 + Digits * 3 / 10;
  static constexpr int max_exponent = 1 << (15 - Digits), min_exponent = 3 - max_exponent;
  static constexpr int max_exponent10 = max_exponent * 3 / 10,
                       min_exponent10 = min_exponent * 3 / 10;
  static constexpr unsigned one_exponent = 1u << (Digits - 1), infinite = 0x8000 - one_exponent;

  static __host__ __device__ T from_bits(unsigned short bits) {
    T value;
    __builtin_memcpy(static_cast<void *>(&value), &bits, sizeof bits);
    return value;
  }
  static __host__ __device__ T min() { return from_bits(one_exponent); }
  static __host__ __device__ T max() { return from_bits(infinite - 1); }
  static __host__ __device__ T lowest() { return from_bits(0x8000 + infinite - 1); }
  static __host__ __device__ T epsilon() {
    return from_bits((max_exponent - Digits) * one_exponent);
  }
  static __host__ __device__ T round_error() {
    return from_bits((max_exponent - 2) * one_exponent);
  }
  static __host__ __device__ T infinity() { return from_bits(infinite); }
  static __host__ __device__ T quiet_NaN() { return from_bits(infinite + one_exponent / 2); }
  static __host__ __device__ T signaling_NaN() { return from_bits(infinite + one_exponent / 4); }
  static __host__ __device__ T denorm_min() { return from_bits(1); }
};

// Delays the use of an incomplete type until the program names it.
template <class T, class = void> struct Limits : std::numeric_limits<T> {};
template <class Later> struct Limits<__half, Later> : ShortFloatLimits<__half, 11> {};
template <class Later>
struct Limits<__hip_bfloat16, Later> : ShortFloatLimits<__hip_bfloat16, 8> {};

} // namespace waveport

namespace cuda {
namespace std {

// A name declared below hides the one that this brings in.
using namespace ::std;

template <class T> struct numeric_limits : waveport::Limits<typename ::std::remove_cv<T>::type> {};

template <class T, class U = T> constexpr T exchange(T &object, U &&value) {
  T old = ::std::move(object);
  object = ::std::forward<U>(value);
  return old;
}

// The second parameter lets std::swap win where both are found.
template <class T, class U, class = typename ::std::enable_if<::std::is_same<T, U>::value>::type>
constexpr void swap(T &a, U &b) noexcept {
  b = cuda::std::exchange(a, ::std::move(b));
}

// These names gain their device overloads only after <cstring> has taken them into std.
using ::memcpy;
using ::memset;

template <class Iterator, class T, class Add>
constexpr T accumulate(Iterator first, Iterator last, T sum, Add add) {
  for (; first != last; ++first) sum = add(sum, *first);
  return sum;
}
template <class Iterator, class T> constexpr T accumulate(Iterator first, Iterator last, T sum) {
  for (; first != last; ++first) sum = sum + *first;
  return sum;
}

struct identity {
  using is_transparent = void;
  // A temporary comes back by value, or rocThrust's transform_iterator would return a reference.
  template <class T> constexpr T operator()(T &&value) const { return ::std::forward<T>(value); }
};

template <class T> struct type_identity {
  using type = T;
};
template <class T> using type_identity_t = typename type_identity<T>::type;
template <class T>
struct remove_cvref : ::std::remove_cv<typename ::std::remove_reference<T>::type> {};
template <class T> using remove_cvref_t = typename remove_cvref<T>::type;

template <class Enum> constexpr auto to_underlying(Enum value) noexcept {
  return static_cast<typename ::std::underlying_type<Enum>::type>(value);
}

[[noreturn]] __host__ __device__ inline void unreachable() { __builtin_unreachable(); }

// <bit>

template <class To, class From> constexpr To bit_cast(const From &from) noexcept {
  return __builtin_bit_cast(To, from);
}
template <class T> constexpr int popcount(T x) noexcept { return __builtin_popcountll(x); }
template <class T> constexpr bool has_single_bit(T x) noexcept { return popcount(x) == 1; }
template <class T> constexpr int bit_width(T x) noexcept { return x ? 64 - __builtin_clzll(x) : 0; }
template <class T> constexpr int countl_zero(T x) noexcept { return 8 * sizeof x - bit_width(x); }
template <class T> constexpr int countl_one(T x) noexcept { return countl_zero<T>(~x); }
template <class T> constexpr int countr_zero(T x) noexcept {
  return x ? __builtin_ctzll(x) : 8 * sizeof x;
}
template <class T> constexpr int countr_one(T x) noexcept { return countr_zero<T>(~x); }
template <class T> constexpr T bit_floor(T x) noexcept {
  return x ? T(1) << (bit_width(x) - 1) : 0;
}
template <class T> constexpr T bit_ceil(T x) noexcept {
  return x <= 1 ? 1 : T(1) << bit_width<T>(x - 1);
}
template <class T> constexpr T rotl(T x, int count) noexcept {
  constexpr unsigned last = 8 * sizeof x - 1;
  return x << (count & last) | x >> ((0u - count) & last);
}
template <class T> constexpr T rotr(T x, int count) noexcept { return rotl(x, 0u - count); }

} // namespace std

// <cuda/functional> and <cuda/cmath>

#define WAVEPORT_EXTREME(name, choice)                                                             \
  template <class T = void> struct name {                                                          \
    constexpr T operator()(const T &a, const T &b) const { return choice; }                        \
  };                                                                                               \
  template <> struct name<void> {                                                                  \
    template <class A, class B>                                                                    \
    constexpr typename ::std::common_type<A, B>::type operator()(const A &a, const B &b) const {   \
      return choice;                                                                               \
    }                                                                                              \
  };
WAVEPORT_EXTREME(maximum, a < b ? b : a)
WAVEPORT_EXTREME(minimum, a < b ? a : b)
#undef WAVEPORT_EXTREME

template <class Result, class Function> struct returning {
  Function function;
  template <class... Arguments>
  __host__ __device__ Result operator()(Arguments &&...arguments) const {
    return function(::std::forward<Arguments>(arguments)...);
  }
};
template <class Result, class Function>
constexpr returning<Result, Function> proclaim_return_type(Function function) {
  return {function};
}
template <class Function> constexpr Function proclaim_copyable_arguments(Function function) {
  return function;
}

template <class A, class B> constexpr auto ceil_div(A a, B b) { return a / b + (a % b != 0); }
template <class A, class B> constexpr auto round_up(A a, B b) { return ceil_div(a, b) * b; }
template <class A, class B> constexpr auto round_down(A a, B b) { return a / b * b; }

} // namespace cuda
