// cuComplex.h on AMD. HIP's modulus and quotient square their operands unscaled, so they overflow
// above about 1e19 in float and give zero or NaN below 1e-19. CUDA's do not.
#pragma once

#include <hip/hip_complex.h>

#ifdef __HIP__

#include "base.h"

namespace waveport {

template <class Complex> WAVEPORT_HOST_DEVICE Complex complex_quotient(Complex a, Complex b) {
  const auto scale = 1 / (__builtin_elementwise_abs(b.x) + __builtin_elementwise_abs(b.y));
  const Complex p = {a.x * scale, a.y * scale}, q = {b.x * scale, b.y * scale};
  const auto inverse = 1 / (q.x * q.x + q.y * q.y);
  return {(p.x * q.x + p.y * q.y) * inverse, (p.y * q.x - p.x * q.y) * inverse};
}

} // namespace waveport

WAVEPORT_HOST_INTRINSIC float hipCabsf(hipFloatComplex z) { return hypotf(z.x, z.y); }
WAVEPORT_HOST_INTRINSIC double hipCabs(hipDoubleComplex z) { return hypot(z.x, z.y); }
WAVEPORT_HOST_INTRINSIC hipFloatComplex hipCdivf(hipFloatComplex a, hipFloatComplex b) {
  return waveport::complex_quotient(a, b);
}
WAVEPORT_HOST_INTRINSIC hipDoubleComplex hipCdiv(hipDoubleComplex a, hipDoubleComplex b) {
  return waveport::complex_quotient(a, b);
}

#endif
