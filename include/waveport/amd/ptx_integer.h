// PTX's integer, logic and bit instructions. Arithmetic wraps, and a shift or a bit field that
// runs past the register is clamped, where C++ would leave both undefined.
#pragma once
#ifdef __HIP__

#include "ptx_operand.h"
#include "simd.h"

namespace wp_ptx {

enum : unsigned { shiftamt = own };

namespace detail {

// The integer with the signedness of T and the size of `Signed`, and the one of twice T's size.
template <class T, class Signed>
using Sized = typename std::conditional<is_signed<T>, Signed, Bits<Signed>>::type;
__device__ int32_t doubled(uint16_t);
__device__ int64_t doubled(uint32_t);
__device__ __int128 doubled(unsigned long long);
template <class T> using Wide = Sized<T, decltype(doubled(Bits<T>()))>;

// T as an unsigned type that does not promote to int, so that overflow is defined.
template <class T> WAVEPORT_DEVICE auto modular(T a) { return 0u + static_cast<Bits<T>>(a); }

template <class T> WAVEPORT_DEVICE T low_bits(unsigned count) {
  return count >= width<T> ? ~T(0) : (T(1) << count) - 1;
}

template <class T> WAVEPORT_DEVICE int64_t product24(T a, T b) {
  return int64_t(field<is_signed<T>>(a, 0, 24)) * field<is_signed<T>>(b, 0, 24);
}

// The function of its arguments' bits that `table` lists, one variable at a time.
WAVEPORT_DEVICE unsigned truth(unsigned table) { return table & 1 ? ~0u : 0; }
template <class... Rest> WAVEPORT_DEVICE unsigned truth(unsigned table, unsigned a, Rest... rest) {
  constexpr unsigned rows = 1u << sizeof...(Rest), all = (1u << rows) - 1;
  const unsigned when_set = table >> rows & all, when_clear = table & all;
  const unsigned set = truth(when_set, rest...), clear = truth(when_clear, rest...);
  if (when_set == (when_clear ^ all)) return a ^ clear;
  if ((when_clear & ~when_set) == 0) return (a & set) | clear;
  return (a & set) | (~a & clear);
}

} // namespace detail

template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> add(Reg<T> a, Reg<T> b) {
  if constexpr (Flags & sat)
    return __builtin_elementwise_add_sat(a.value, b.value);
  else
    return detail::each([](auto x, auto y) -> decltype(x) { return detail::modular(x) + y; },
                        a.value, b.value);
}
template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> sub(Reg<T> a, Reg<T> b) {
  if constexpr (Flags & sat)
    return __builtin_elementwise_sub_sat(a.value, b.value);
  else
    return detail::modular(a.value) - b.value;
}
template <class T> WAVEPORT_DEVICE Reg<T> neg(Reg<T> a) { return sub<T>(0, a); }
template <class T> WAVEPORT_DEVICE Reg<T> abs(Reg<T> a) { return a.value < 0 ? neg<T>(a) : a; }

template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> max(Reg<T> a, Reg<T> b) {
  if constexpr (Flags & relu)
    return max<T>(max<T>(a, b), 0);
  else
    return detail::each([](auto x, auto y) { return x < y ? y : x; }, a.value, b.value);
}
template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> min(Reg<T> a, Reg<T> b) {
  if constexpr (Flags & relu)
    return max<T>(min<T>(a, b), 0);
  else
    return detail::each([](auto x, auto y) { return x < y ? x : y; }, a.value, b.value);
}
template <class T> WAVEPORT_DEVICE Reg<T> sad(Reg<T> a, Reg<T> b, Reg<T> c) {
  return add<T>(c, sub<T>(max<T>(a, b), min<T>(a, b)));
}

template <class T> WAVEPORT_DEVICE Reg<detail::Wide<T>> mul_wide(Reg<T> a, Reg<T> b) {
  return detail::Wide<T>(a.value) * b.value;
}
template <class T> WAVEPORT_DEVICE Reg<T> mul_lo(Reg<T> a, Reg<T> b) {
  return detail::modular(a.value) * b.value;
}
template <class T> WAVEPORT_DEVICE Reg<T> mul_hi(Reg<T> a, Reg<T> b) {
  return mul_wide<T>(a, b).value >> detail::width<T>;
}
template <class T> WAVEPORT_DEVICE Reg<T> mad_lo(Reg<T> a, Reg<T> b, Reg<T> c) {
  return add<T>(mul_lo<T>(a, b), c);
}
template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> mad_hi(Reg<T> a, Reg<T> b, Reg<T> c) {
  return add<T, Flags>(mul_hi<T>(a, b), c);
}
template <class T>
WAVEPORT_DEVICE Reg<detail::Wide<T>> mad_wide(Reg<T> a, Reg<T> b, Reg<detail::Wide<T>> c) {
  return add<detail::Wide<T>>(mul_wide<T>(a, b), c);
}

template <class T> WAVEPORT_DEVICE Reg<T> mul24_lo(Reg<T> a, Reg<T> b) {
  return detail::product24(a.value, b.value);
}
template <class T> WAVEPORT_DEVICE Reg<T> mul24_hi(Reg<T> a, Reg<T> b) {
  return detail::product24(a.value, b.value) >> 16;
}
template <class T> WAVEPORT_DEVICE Reg<T> mad24_lo(Reg<T> a, Reg<T> b, Reg<T> c) {
  return add<T>(mul24_lo<T>(a, b), c);
}
template <class T, unsigned Flags = 0>
WAVEPORT_DEVICE Reg<T> mad24_hi(Reg<T> a, Reg<T> b, Reg<T> c) {
  return add<T, Flags>(mul24_hi<T>(a, b), c);
}

// PTX leaves division by zero to the machine, and NVIDIA's sets every bit.
template <class T> WAVEPORT_DEVICE Reg<T> div(Reg<T> a, Reg<T> b) {
  if (b.value == 0) return -1;
  if (detail::is_signed<T> && b.value == T(-1)) return neg<T>(a);
  return a.value / b.value;
}
template <class T> WAVEPORT_DEVICE Reg<T> rem(Reg<T> a, Reg<T> b) {
  if (b.value == 0) return -1;
  if (detail::is_signed<T> && b.value == T(-1)) return 0;
  return a.value % b.value;
}

template <class A, class B>
WAVEPORT_DEVICE Reg<unsigned> dp4a(Reg<unsigned> a, Reg<unsigned> b, Reg<unsigned> c) {
  return waveport::simd::dot<detail::Sized<A, int8_t>, detail::Sized<B, int8_t>>(a, b, c);
}
template <class A, class B>
WAVEPORT_DEVICE Reg<unsigned> dp2a_lo(Reg<unsigned> a, Reg<unsigned> b, Reg<unsigned> c) {
  return waveport::simd::dot<detail::Sized<A, int16_t>, detail::Sized<B, int8_t>>(a, b, c);
}
template <class A, class B>
WAVEPORT_DEVICE Reg<unsigned> dp2a_hi(Reg<unsigned> a, Reg<unsigned> b, Reg<unsigned> c) {
  return dp2a_lo<A, B>(a, b.value >> 16, c);
}

template <class T> WAVEPORT_DEVICE Reg<T> bit_and(Reg<T> a, Reg<T> b) { return a.value & b.value; }
template <class T> WAVEPORT_DEVICE Reg<T> bit_or(Reg<T> a, Reg<T> b) { return a.value | b.value; }
template <class T> WAVEPORT_DEVICE Reg<T> bit_xor(Reg<T> a, Reg<T> b) { return a.value ^ b.value; }
template <class T> WAVEPORT_DEVICE Reg<T> bit_not(Reg<T> a) { return bit_xor<T>(a, -1); }
template <class T> WAVEPORT_DEVICE Reg<T> cnot(Reg<T> a) { return a.value == 0; }

WAVEPORT_DEVICE Reg<unsigned> lop3(Reg<unsigned> a, Reg<unsigned> b, Reg<unsigned> c,
                                   Reg<unsigned> table) {
  return detail::truth(table.value, a.value, b.value, c.value);
}
WAVEPORT_DEVICE Flagged<unsigned> lop3_and(Reg<unsigned> a, Reg<unsigned> b, Reg<unsigned> c,
                                           Reg<unsigned> table, Reg<bool> q) {
  const Reg<unsigned> d = lop3(a, b, c, table);
  return {d, d.value != 0 && q.value};
}
WAVEPORT_DEVICE Flagged<unsigned> lop3_or(Reg<unsigned> a, Reg<unsigned> b, Reg<unsigned> c,
                                          Reg<unsigned> table, Reg<bool> q) {
  const Reg<unsigned> d = lop3(a, b, c, table);
  return {d, d.value != 0 || q.value};
}

template <class T> WAVEPORT_DEVICE Reg<T> shl(Reg<T> a, Reg<unsigned> b) {
  return b.value < detail::width<T> ? detail::modular(a.value) << b.value : 0;
}
template <class T> WAVEPORT_DEVICE Reg<T> shr(Reg<T> a, Reg<unsigned> b) {
  if (b.value < detail::width<T>) return a.value >> b.value;
  return detail::is_signed<T> ? a.value >> (detail::width<T> - 1) : 0;
}
template <unsigned Flags = 0>
WAVEPORT_DEVICE Reg<unsigned> shf_l(Reg<unsigned> low, Reg<unsigned> high, Reg<unsigned> count) {
  if (!(Flags & wrap) && count.value >= 32) return low;
  return (pack<uint64_t>({low, high}).value << count.value % 32) >> 32;
}
template <unsigned Flags = 0>
WAVEPORT_DEVICE Reg<unsigned> shf_r(Reg<unsigned> low, Reg<unsigned> high, Reg<unsigned> count) {
  if (!(Flags & wrap) && count.value >= 32) return high;
  return pack<uint64_t>({low, high}).value >> count.value % 32;
}

template <class T> WAVEPORT_DEVICE Reg<unsigned> popc(Reg<T> a) {
  return __builtin_popcountll(a.value);
}
template <class T> WAVEPORT_DEVICE Reg<unsigned> clz(Reg<T> a) {
  if (a.value == 0) return detail::width<T>;
  return sizeof(T) == 8 ? __builtin_clzll(a.value) : __builtin_clz(a.value);
}
template <class T> WAVEPORT_DEVICE Reg<T> brev(Reg<T> a) {
  return __builtin_elementwise_bitreverse(a.value);
}
template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<unsigned> bfind(Reg<T> a) {
  const detail::Bits<T> bits = detail::is_signed<T> ? a.value ^ shr<T>(a, ~0u).value : a.value;
  if (bits == 0) return ~0u;
  const unsigned zeros = clz<detail::Bits<T>>(bits);
  return Flags & shiftamt ? zeros : detail::width<T> - 1 - zeros;
}

// A bit field's start or length. Only the 32-bit instructions ignore all but its low byte.
template <class T>
using Place = Reg<typename std::conditional<sizeof(T) == 4, uint8_t, unsigned>::type>;

template <class T> WAVEPORT_DEVICE Reg<T> bfe(Reg<T> a, Place<T> start, Place<T> length) {
  const Reg<T> moved = shr<T>(a, start);
  if (length.value >= detail::width<T>) return moved;
  if (!detail::is_signed<T> || length.value == 0)
    return moved.value & detail::low_bits<detail::Bits<T>>(length);
  const unsigned spare = detail::width<T> - length.value;
  return shr<T>(shl<T>(moved, spare), spare);
}
template <class T>
WAVEPORT_DEVICE Reg<T> bfi(Reg<T> field, Reg<T> into, Place<T> start, Place<T> length) {
  const T mask = shl<T>(detail::low_bits<T>(length), start);
  return (shl<T>(field, start).value & mask) | (into.value & ~mask);
}
template <class T, unsigned Flags = 0> WAVEPORT_DEVICE Reg<T> szext(Reg<T> a, Reg<unsigned> bits) {
  return bfe<T>(a, 0, Flags & wrap ? bits.value % 32 : min<unsigned>(bits, 32).value);
}
template <unsigned Flags = 0>
WAVEPORT_DEVICE Reg<unsigned> bmsk(Reg<unsigned> start, Reg<unsigned> length) {
  constexpr unsigned used = Flags & wrap ? 31 : ~0u;
  return shl<unsigned>(detail::low_bits<unsigned>(length.value & used), start.value & used);
}

// Each nibble of `selector` picks a byte of b:a, or with its top bit that byte's sign.
WAVEPORT_DEVICE Reg<unsigned> prmt(Reg<unsigned> a, Reg<unsigned> b, Reg<unsigned> selector) {
  unsigned spread = (selector.value & 0xff) | (selector.value & 0xff00) << 8;
  spread = (spread | spread << 4) & 0x0f0f0f0f;
  const unsigned bytes = __builtin_amdgcn_perm(b, a, spread & 0x07070707);
  const unsigned wanted = spread >> 3 & 0x01010101;
  return (bytes & ~(wanted * 0xff)) | (bytes >> 7 & wanted) * 0xff;
}

// The other modes choose among four fixed selectors, listed here from the last to the first.
#define WAVEPORT_PTX_PRMT(mode, selectors)                                                         \
  WAVEPORT_DEVICE Reg<unsigned> prmt_##mode(Reg<unsigned> a, Reg<unsigned> b, Reg<unsigned> c) {   \
    return prmt(a, b, selectors >> c.value % 4 * 16 & 0x7777);                                     \
  }
WAVEPORT_PTX_PRMT(f4e, 0x6543543243213210ull)
WAVEPORT_PTX_PRMT(b4e, 0x0123701267015670ull)
WAVEPORT_PTX_PRMT(rc8, 0x3333222211110000ull)
WAVEPORT_PTX_PRMT(ecl, 0x3333322232113210ull)
WAVEPORT_PTX_PRMT(ecr, 0x3210221011100000ull)
WAVEPORT_PTX_PRMT(rc16, 0x3232101032321010ull)
#undef WAVEPORT_PTX_PRMT

// cvt.pack: saturates two integers to T and shifts them into the low end of `rest`.
template <class T, class From>
WAVEPORT_DEVICE Reg<unsigned> cvt_pack(Reg<From> a, Reg<From> b, Reg<unsigned> rest = 0) {
  constexpr unsigned bits = detail::width<T>;
  const auto push = [](unsigned word, From value) {
    return bfi<unsigned>(detail::saturate<detail::is_signed<T>>(value, bits), word << bits, 0,
                         bits);
  };
  return push(push(rest, a), b);
}

} // namespace wp_ptx

#endif
