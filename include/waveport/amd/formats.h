// Converts between float and the bits of the narrow floating-point formats, on host and device. One
// encoder and one decoder serve them all, from a description of each. The 8-, 6- and 4-bit formats
// are OCP's, as on NVIDIA GPUs, and never gfx942's own FNUZ.
#pragma once
#ifdef __cplusplus

#include "rounding.h"

namespace waveport {

// `Largest` is the largest finite magnitude. `Overflow` is what lies beyond it: infinity, NaN, or
// `Largest` again where the format has neither. `Nan` is what NVIDIA's conversions give for NaN.
template <int ExponentBits, int MantissaBits, unsigned Largest, unsigned Overflow, unsigned Nan>
struct Format {
  static constexpr int mantissa_bits = MantissaBits, bias = (1 << (ExponentBits - 1)) - 1;
  static constexpr unsigned sign = 1u << (ExponentBits + MantissaBits);
  static constexpr unsigned largest = Largest, overflow = Overflow, nan = Nan;
  static constexpr bool has_infinity = Overflow != Nan;
};

using Tf32 = Format<8, 10, 0x3fbff, 0x3fc00, 0x3ffff>; // a float's top 19 bits
using Bf16 = Format<8, 7, 0x7f7f, 0x7f80, 0x7fff>;
using F16 = Format<5, 10, 0x7bff, 0x7c00, 0x7fff>;
using E5M2 = Format<5, 2, 0x7b, 0x7c, 0x7f>;
using E4M3 = Format<4, 3, 0x7e, 0x7f, 0x7f>;
using E3M2 = Format<3, 2, 0x1f, 0x1f, 0x1f>;
using E2M3 = Format<2, 3, 0x1f, 0x1f, 0x1f>;
using E2M1 = Format<2, 1, 0x7, 0x7, 0x7>;

// The bits of `value` (a float, a double or an integer) in format F, rounded once. With `finite`,
// overflow and infinity give the largest finite number, as PTX's .satfinite does.
template <class F, class T>
WAVEPORT_HOST_DEVICE unsigned encode(T value, Rounding mode = Rounding::rn, bool finite = false) {
  // An integer that a float cannot hold is beyond the range of the smaller formats anyway.
  const bool exact = std::is_integral<T>::value && F::bias != 127;
  const float x = exact ? static_cast<float>(value) : sticky_float(value);
  const unsigned magnitude = bits_of(x) & 0x7fffffff, sign = bits_of(x) >> 31 ? F::sign : 0;
  if (magnitude > 0x7f800000) return F::nan;
#ifdef __HIP_DEVICE_COMPILE__
  if (std::is_same<F, F16>::value && mode == Rounding::rn && !finite)
    return bits_of(static_cast<_Float16>(x));
#endif
  // A format with float's own range needs no change of exponent: it is all digits.
  const int source_exponent = F::bias == 127 || magnitude >> 23 == 0 ? 1 : magnitude >> 23;
  const unsigned digits = magnitude - ((source_exponent - 1) << 23);
  const int exponent = source_exponent - 127 + F::bias,
            below_normal = exponent < 1 ? 1 - exponent : 0;
  const int wanted_shift = 23 - F::mantissa_bits + below_normal;
  const int shift = wanted_shift < 25 ? wanted_shift : 25;
  const unsigned unit = 1u << shift;
  const bool outwards = mode == (sign ? Rounding::rd : Rounding::ru);
  const unsigned increment = mode == Rounding::rn    ? unit / 2 - 1 + (digits >> shift & 1)
                             : mode == Rounding::rna ? unit / 2
                             : outwards              ? unit - 1
                                                     : 0;
  const unsigned rounded =
      ((exponent + below_normal - 1) << F::mantissa_bits) + ((digits + increment) >> shift);
  if (rounded <= F::largest) return sign | rounded;
  const bool beyond = !finite && (increment != 0 || magnitude == 0x7f800000);
  return sign | (beyond ? +F::overflow : +F::largest);
}

// The value of the low bits of `bits` in format F.
template <class F> WAVEPORT_HOST_DEVICE float decode(unsigned bits) {
  constexpr int spare = 23 - F::mantissa_bits;
  if (F::bias == 127) return bit_cast<float>(bits << spare);
#ifdef __HIP_DEVICE_COMPILE__
  if (std::is_same<F, F16>::value) return bit_cast<_Float16>(static_cast<unsigned short>(bits));
#endif
  const unsigned magnitude = bits & (F::sign - 1);
  float x = bit_cast<float>((magnitude << spare) + ((127 - F::bias) << 23));
  if (magnitude >> F::mantissa_bits == 0)
    x = __builtin_ldexpf(static_cast<float>(magnitude), 1 - F::bias - F::mantissa_bits);
  if (magnitude > F::largest) {
    if (!F::has_infinity || magnitude > F::overflow) return bit_cast<float>(0x7fffffff);
    x = __builtin_inff();
  }
  return bits & F::sign ? -x : x;
}

} // namespace waveport

#endif
