// How C++ values enter and leave a translated PTX instruction. A PTX register holds bits, and the
// instruction says what they mean: an `unsigned` variable may feed an .f32 instruction or receive a
// pair of halves. So instructions take and return Reg<T>, which converts by keeping the bits.
//
// An instruction's types are its first template arguments, in PTX's order, and its other modifiers
// follow as flags: `cvt.rn.sat.f16.f32` is `cvt<f16, float, rn | sat>`.
#pragma once
#ifdef __HIP__

#include "base.h"
#include <stdint.h>

namespace wp_ptx {

using waveport::bit_cast;
using waveport::If;

// PTX's types that C++ lacks.
using b128 = unsigned __int128;
using f16 = _Float16;
struct bf16 {
  uint16_t bits;
};
struct tf32 {
  uint32_t bits;
};
struct e4m3 {
  uint8_t bits;
};
struct e5m2 {
  uint8_t bits;
};
template <int Width, bool Signed> struct Narrow {};
using b1 = Narrow<1, false>;
using u2 = Narrow<2, false>;
using s2 = Narrow<2, true>;
using u4 = Narrow<4, false>;
using s4 = Narrow<4, true>;

template <class T> struct alignas(2 * sizeof(T)) Pair {
  using Element = T;
  T low, high;
};
using u16x2 = Pair<uint16_t>;
using s16x2 = Pair<int16_t>;
using f16x2 = Pair<f16>;
using bf16x2 = Pair<bf16>;
using f32x2 = Pair<float>;
using e4m3x2 = Pair<e4m3>;
using e5m2x2 = Pair<e5m2>;

// Modifiers that several families of instructions share. Each family numbers its own from `own`.
enum : unsigned { sat = 1, satfinite = 2, relu = 4, ftz = 8, wrap = 16, own = 32 };

namespace detail {

template <int Bytes> struct Unsigned : waveport::Unsigned<Bytes> {};
template <> struct Unsigned<16> : std::common_type<b128> {};
template <class T> using Bits = typename Unsigned<sizeof(T)>::type;

template <class T> constexpr unsigned width = 8 * sizeof(T);
template <int Width, bool Signed> constexpr unsigned width<Narrow<Width, Signed>> = Width;
template <class T> constexpr bool is_signed = std::is_signed<T>::value;
template <int Width, bool Signed> constexpr bool is_signed<Narrow<Width, Signed>> = Signed;
template <class T> constexpr bool is_pair = false;
template <class T> constexpr bool is_pair<Pair<T>> = true;
template <class A, class B> constexpr bool same = std::is_same<A, B>::value;
template <class T>
constexpr bool is_integer =
    std::is_integral<T>::value || std::is_enum<T>::value || same<T, b128> || same<T, __int128>;
template <class T> constexpr bool is_real = same<T, float> || same<T, double>;

// Widening extends by the sign of `From`, as PTX does for a register wider than its instruction.
// Only a literal can be a real of the wrong size, and PTX converts its value.
template <class To, class From> WAVEPORT_DEVICE To keep_bits(From from) {
  if constexpr (same<To, From> || (is_real<To> && is_real<From>))
    return static_cast<To>(from);
  else if constexpr (std::is_pointer<From>::value)
    return keep_bits<To>(reinterpret_cast<uint64_t>(from));
  else if constexpr (!is_integer<From>)
    return keep_bits<To>(bit_cast<Bits<From>>(from));
  else if constexpr (std::is_pointer<To>::value)
    return reinterpret_cast<To>(static_cast<uint64_t>(from));
  else if constexpr (is_integer<To>)
    return static_cast<To>(from);
  else
    return bit_cast<To>(static_cast<Bits<To>>(from));
}

// The `bits`-wide field of `word` that starts at bit `at`, extended by its sign if `Signed`.
template <bool Signed> WAVEPORT_DEVICE int field(unsigned word, unsigned at, unsigned bits) {
  const unsigned top = word << (32 - at - bits);
  return Signed ? static_cast<int>(top) >> (32 - bits) : static_cast<int>(top >> (32 - bits));
}

// `value` limited to the range of an integer of fewer bits than T has.
template <bool Signed, class T> WAVEPORT_DEVICE T saturate(T value, unsigned bits) {
  const T high = (T(1) << (bits - Signed)) - 1;
  const T low = Signed ? -high - 1 : 0;
  return value < low ? low : value > high ? high : value;
}

// Applies `operation` to scalars, or to each half of pairs.
template <class Operation, class T, class... More>
WAVEPORT_DEVICE T each(Operation operation, T first, More... more) {
  if constexpr (is_pair<T>)
    return {operation(first.low, more.low...), operation(first.high, more.high...)};
  else
    return operation(first, more...);
}

} // namespace detail

template <class T> struct Reg {
  T value;

  // An operand that the instruction ends up ignoring is often left uninitialised.
  template <class U, class = If<!std::is_empty<U>::value>>
  WAVEPORT_DEVICE Reg(__attribute__((maybe_undef)) U from) : value(detail::keep_bits<T>(from)) {}
  template <class U> WAVEPORT_DEVICE Reg(Reg<U> from) : value(detail::keep_bits<T>(from.value)) {}
  template <class U, U Value> WAVEPORT_DEVICE Reg(std::integral_constant<U, Value>) : Reg(Value) {}

  template <class U, class = If<std::is_scalar<U>::value || detail::is_integer<U>>>
  WAVEPORT_DEVICE operator U() const {
    return detail::keep_bits<U>(value);
  }
};

// The result of an instruction whose destination may be written `d|p`.
template <class T> struct Flagged : Reg<T> {
  bool flag;
  WAVEPORT_DEVICE Flagged(Reg<T> result, bool predicate) : Reg<T>(result), flag(predicate) {}
};

// The result of an instruction whose destination is `{a, b, ...}`.
template <class T, int N> struct Vector {
  T element[N];
};

// PTX's `_`, a destination that discards.
struct Sink {
  template <class T> WAVEPORT_DEVICE void operator=(const T &) const {}
};

template <class... Ts> struct Tie;

template <> struct Tie<> {
  template <class T> WAVEPORT_DEVICE void scatter(const T *) {}
};

template <class First, class... Rest> struct Tie<First, Rest...> {
  static constexpr int count = 1 + sizeof...(Rest);
  First &&first;
  Tie<Rest...> rest;

  template <class T> WAVEPORT_DEVICE void scatter(const T *values) {
    first = Reg<T>(*values);
    rest.scatter(values + 1);
  }
  template <class T> WAVEPORT_DEVICE void operator=(const Vector<T, count> &vector) {
    scatter(vector.element);
  }
  template <class T> WAVEPORT_DEVICE void operator=(const Flagged<T> &result) {
    first = Reg<T>(result.value);
    rest.scatter(&result.flag);
  }
  // One register is split among the destinations, low bits first.
  template <class T> WAVEPORT_DEVICE void operator=(const Reg<T> &whole) {
    using Part = typename std::conditional<count == 1, std::common_type<T>,
                                           detail::Unsigned<sizeof(T) / count>>::type::type;
    *this = bit_cast<Vector<Part, count>>(whole.value);
  }
};

// Several destinations: `tie(x, y) = ld_v2<float>(address)`.
WAVEPORT_DEVICE Tie<> tie() { return {}; }
template <class First, class... Rest>
WAVEPORT_DEVICE Tie<First, Rest...> tie(First &&first, Rest &&...rest) {
  return {static_cast<First &&>(first), wp_ptx::tie(static_cast<Rest &&>(rest)...)};
}

template <class T> WAVEPORT_DEVICE Reg<T> mov(Reg<T> a) { return a; }

// Joins registers into one, low bits first.
template <class T, int N> WAVEPORT_DEVICE Reg<T> pack(const Reg<uint64_t> (&parts)[N]) {
  typename detail::Unsigned<sizeof(T) / N>::type narrowed[N];
#pragma unroll
  for (int i = 0; i < N; i++) narrowed[i] = parts[i];
  return bit_cast<T>(narrowed);
}

template <class T> WAVEPORT_DEVICE Reg<T> selp(Reg<T> a, Reg<T> b, Reg<bool> c) {
  return c.value ? a.value : b.value;
}

// Instructions that only advise NVIDIA's caches or scheduler.
template <class... Ts> WAVEPORT_DEVICE void hint(const Ts &...) {}
template <class... Ts> WAVEPORT_DEVICE Reg<uint64_t> createpolicy(const Ts &...) { return 0; }

WAVEPORT_DEVICE void trap() { __builtin_trap(); }
WAVEPORT_DEVICE void brkpt() { __builtin_debugtrap(); }

// An empty asm statement that hides a value from the optimiser. CUDA's constraints either do not
// exist on AMD or, like "r", name a register that all lanes share.
template <class T> WAVEPORT_HOST_DEVICE void opaque(T &value) {
#ifdef __HIP_DEVICE_COMPILE__
  using Word = typename std::conditional<sizeof(T) == 8, uint64_t, uint32_t>::type;
  Word word = Reg<Word>(value);
  asm volatile("" : "+v"(word) : : "memory");
  value = Reg<Word>(word);
#else
  asm volatile("" : "+m"(value) : : "memory");
#endif
}
template <class T> WAVEPORT_HOST_DEVICE void observe(T value) { opaque(value); }

// Compares asm text that a macro was given with a text that has been translated.
constexpr bool same_text(const char *a, const char *b) {
  for (; *a != '\0' && *a == *b; a++) b++;
  return *a == *b;
}

// Stops the build if a call is left once the comparisons are folded.
__host__ __device__ void untranslated()
    __attribute__((__error__("waveport has not translated this text of the asm statement")));

} // namespace wp_ptx

#endif
