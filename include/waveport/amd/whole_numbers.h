// Rounds floats to whole numbers and to integer types, in each direction.
#pragma once
#ifdef __cplusplus

#include "base.h"

namespace waveport {

// The suffixes of CUDA and PTX: to nearest even, towards zero, down, up, and to nearest with ties
// away from zero. Only to_integer and formats.h take rna.
enum class Rounding { rn, rz, rd, ru, rna };

// A whole number of the same type.
template <class T> WAVEPORT_HOST_DEVICE T round_whole(T x, Rounding mode) {
  switch (mode) {
  case Rounding::rz: return __builtin_elementwise_trunc(x);
  case Rounding::rd: return __builtin_elementwise_floor(x);
  case Rounding::ru: return __builtin_elementwise_ceil(x);
  case Rounding::rna: return __builtin_elementwise_round(x);
  default: return __builtin_elementwise_rint(x);
  }
}

// Saturates, as PTX's cvt does. NaN gives 0, or the top bit alone if either type has 64 bits.
template <class I, class T> WAVEPORT_HOST_DEVICE I to_integer(T x, Rounding mode) {
  constexpr bool is_signed = std::is_signed<I>::value;
  constexpr auto top = static_cast<Bits<I>>(1ull << (8 * sizeof(I) - 1));
  constexpr I lowest = is_signed ? static_cast<I>(top) : 0, highest = static_cast<I>(~lowest);
  constexpr T end = static_cast<T>(top) * (is_signed ? 1 : 2);
  constexpr I from_nan = static_cast<I>(sizeof(I) == 8 || sizeof(T) == 8 ? top : 0);
  const T whole = round_whole(x, mode);
  const bool beyond = whole >= end, above_lowest = whole > static_cast<T>(lowest);
  const T floored = above_lowest ? whole : static_cast<T>(lowest);
  const I saturated = beyond ? highest : static_cast<I>(floored);
  return __builtin_isnan(x) ? from_nan : saturated;
}

} // namespace waveport

#endif
