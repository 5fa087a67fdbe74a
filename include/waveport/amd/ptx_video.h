// PTX's video instructions, which work on bytes and half-words picked by operand suffixes. A suffix
// stays as text, which the compiler folds away: `%1.b2` is `part(x, "b2")`, and the destination's
// suffix is the last argument.
//
// When a scalar one overflows or saturates, a Hopper GPU does not always give what the PTX manual
// says. These follow the GPU.
#pragma once
#ifdef __HIP__

#include "ptx_compare.h"
#include "ptx_integer.h"

namespace wp_ptx {

// The second operation (PTX's .add, .min and .max), and vmad's modifiers.
enum : unsigned {
  then_add = own << 8,
  then_min = own << 9,
  then_max = own << 10,
  po = own << 11,
  shr7 = own << 12,
  shr15 = own << 13
};

struct Part {
  unsigned word;
  const char *suffix = "";
  bool negative = false;
  template <class T> WAVEPORT_DEVICE Part(T whole) : word(Reg<unsigned>(whole)) {}
};

WAVEPORT_DEVICE Part part(Part operand, const char *suffix) {
  operand.suffix = suffix;
  return operand;
}
WAVEPORT_DEVICE Part negated(Part operand) {
  operand.negative = true;
  return operand;
}

namespace detail {

// Marks the operations whose unsigned .sat has no upper limit, and those whose result is cut to 32
// bits before a second operation.
constexpr unsigned unbounded = own << 14, cut = own << 15, summed = unbounded | cut;

WAVEPORT_DEVICE unsigned suffix_width(const char *suffix) {
  return *suffix == 'b' ? 8 : *suffix == 'h' ? 16 : 32;
}
WAVEPORT_DEVICE unsigned suffix_start(const char *suffix) {
  return *suffix == '\0' ? 0 : suffix_width(suffix) * (suffix[1] - '0');
}

template <class T> WAVEPORT_DEVICE int64_t scalar_part(Part a) {
  return static_cast<T>(
      field<is_signed<T>>(a.word, suffix_start(a.suffix), suffix_width(a.suffix)));
}

// Saturates a scalar result, then combines it with `c` or merges it into `c`.
template <class D, unsigned Flags>
WAVEPORT_DEVICE unsigned finish_scalar(int64_t value, D c, const char *suffix) {
  const unsigned bits = suffix_width(suffix);
  if (Flags & sat && bits < 32)
    value = min<uint64_t>(value, low_bits<unsigned>(bits - is_signed<D>));
  else if (Flags & sat && Flags & unbounded && !is_signed<D>)
    value = static_cast<unsigned>(max<int64_t>(value, 0));
  else if (Flags & sat)
    value = saturate<is_signed<D>>(value, bits);
  if (Flags & cut) value = static_cast<int>(value);
  if (Flags & then_add) return value + c;
  if (Flags & then_min) return min<Sized<D, int64_t>>(value, c);
  if (Flags & then_max) return max<Sized<D, int64_t>>(value, c);
  return bfi<unsigned>(value, c, suffix_start(suffix), bits);
}

// Lane `i` of a SIMD source. A suffix lists, from the last lane down, indexes into `both`.
template <class T, int Lanes>
WAVEPORT_DEVICE int simd_lane(uint64_t both, const char *suffix, int usual, int i) {
  constexpr unsigned bits = 32 / Lanes;
  const unsigned index = *suffix == '\0' ? usual : suffix[Lanes - i] - '0';
  return field<is_signed<T>>(both >> index * bits, 0, bits);
}

template <int Lanes> WAVEPORT_DEVICE bool in_mask(const char *mask, int lane) {
  if (*mask == '\0') return true;
#pragma unroll
  for (int i = 1; i <= Lanes; i++) {
    if (mask[i] == '\0') break;
    if (mask[i] - '0' == lane) return true;
  }
  return false;
}

template <int Lanes, class D, class A, class B, unsigned Flags, class Operation>
WAVEPORT_DEVICE unsigned simd(Part a, Part b, unsigned c, const char *mask, Operation operation) {
  constexpr unsigned bits = 32 / Lanes;
  const uint64_t both = pack<uint64_t>({a.word, b.word});
#pragma unroll
  for (int i = 0; i < Lanes; i++) {
    if (!in_mask<Lanes>(mask, i)) continue;
    int value = operation(simd_lane<A, Lanes>(both, a.suffix, i, i),
                          simd_lane<B, Lanes>(both, b.suffix, Lanes + i, i));
    if (Flags & sat) value = saturate<is_signed<D>>(value, bits);
    c = Flags & then_add ? c + value : bfi<unsigned>(value, c, i * bits, bits).value;
  }
  return c;
}

template <unsigned Flags> WAVEPORT_DEVICE unsigned shift_count(int64_t count) {
  return Flags & wrap ? count % 32 : count < 32 ? count : 32;
}

} // namespace detail

#define WAVEPORT_PTX_SCALAR(name, kind, expression)                                                \
  template <class D, class A, class B, unsigned Flags = 0>                                         \
  WAVEPORT_DEVICE Reg<D> name(Part a, Part b, Reg<D> c = 0, const char *suffix = "") {             \
    const int64_t x = detail::scalar_part<A>(a), y = detail::scalar_part<B>(b);                    \
    return detail::finish_scalar<D, Flags | (kind)>(expression, c.value, suffix);                  \
  }
#define WAVEPORT_PTX_LANES(name, lanes, expression)                                                \
  template <class D, class A, class B, unsigned Flags = 0>                                         \
  WAVEPORT_DEVICE Reg<D> name##lanes(Part a, Part b, Reg<D> c, const char *mask = "") {            \
    return detail::simd<lanes, D, A, B, Flags>(a, b, c, mask,                                      \
                                               [](int x, int y) -> int { return expression; });    \
  }
#define WAVEPORT_PTX_SIMD(name, expression)                                                        \
  WAVEPORT_PTX_LANES(name, 2, expression)                                                          \
  WAVEPORT_PTX_LANES(name, 4, expression)
#define WAVEPORT_PTX_VIDEO(name, kind, expression)                                                 \
  WAVEPORT_PTX_SCALAR(name, kind, expression)                                                      \
  WAVEPORT_PTX_SIMD(name, expression)

WAVEPORT_PTX_VIDEO(vadd, detail::summed, x + y)
WAVEPORT_PTX_VIDEO(vsub, detail::summed, x - y)
WAVEPORT_PTX_VIDEO(vabsdiff, detail::unbounded, x < y ? y - x : x - y)
WAVEPORT_PTX_VIDEO(vmin, 0, x < y ? x : y)
WAVEPORT_PTX_VIDEO(vmax, 0, x < y ? y : x)
WAVEPORT_PTX_VIDEO(vcompare, 0, detail::compare<Flags>(x, y))
WAVEPORT_PTX_SIMD(vavrg, (x + y + (x + y >= 0)) >> 1)
// The intermediate result has 34 bits.
WAVEPORT_PTX_SCALAR(vshl, 0, bfe<int64_t>(shl<int64_t>(x, detail::shift_count<Flags>(y)), 0, 34))
WAVEPORT_PTX_SCALAR(vshr, 0, x >> detail::shift_count<Flags>(y))

#undef WAVEPORT_PTX_VIDEO
#undef WAVEPORT_PTX_SIMD
#undef WAVEPORT_PTX_LANES
#undef WAVEPORT_PTX_SCALAR

template <class D, class A, class B, unsigned Flags = 0>
WAVEPORT_DEVICE Reg<D> vshl_add(Part a, Part b, Reg<D> c) {
  return vshl<D, A, B, Flags | then_add>(a, b, c);
}
template <class D, class A, class B, unsigned Flags = 0>
WAVEPORT_DEVICE Reg<D> vshr_add(Part a, Part b, Reg<D> c) {
  return vshr<D, A, B, Flags | then_add>(a, b, c);
}

// vset names no destination type.
template <class A, class B, unsigned Flags, class... Ts>
WAVEPORT_DEVICE Reg<unsigned> vset(Ts... operands) {
  return vcompare<A, A, B, Flags>(operands...);
}
template <class A, class B, unsigned Flags, class... Ts>
WAVEPORT_DEVICE Reg<unsigned> vset2(Ts... operands) {
  return vcompare2<unsigned, A, B, Flags>(operands...);
}
template <class A, class B, unsigned Flags, class... Ts>
WAVEPORT_DEVICE Reg<unsigned> vset4(Ts... operands) {
  return vcompare4<unsigned, A, B, Flags>(operands...);
}

template <class D, class A, class B, unsigned Flags = 0>
WAVEPORT_DEVICE Reg<D> vmad(Part a, Part b, Part c) {
  const bool subtracts = a.negative != b.negative;
  const bool is_signed = detail::is_signed<A> || detail::is_signed<B> || subtracts || c.negative;
  const int64_t product = mul_wide<int>(detail::scalar_part<A>(a), detail::scalar_part<B>(b));
  const int64_t addend = detail::scalar_part<int>(c);
  const unsigned scale = Flags & shr7 ? 7 : Flags & shr15 ? 15 : 0;
  const int64_t sum =
      (subtracts ? -product : product) + (c.negative ? -addend : addend) + (Flags & po ? 1 : 0);
  const int64_t scaled = is_signed ? sum >> scale : shr<uint64_t>(sum, scale).value;
  if (!(Flags & sat)) return scaled;
  return is_signed ? detail::saturate<true>(scaled, 32) : detail::saturate<false>(scaled, 32);
}

} // namespace wp_ptx

#endif
