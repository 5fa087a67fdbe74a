// PTX's extended-precision arithmetic. The carry flag is an argument: a local variable where a
// chain stays within one function, and otherwise the thread's byte of shared memory.
//
// NVIDIA subtracts by adding the complement, so after a subtraction the flag means "no borrow".
// That shows only where a chain mixes additions with subtractions, and is kept here.
#pragma once
#ifdef __HIP__

#include "ptx_integer.h"
#include "thread.h"

namespace wp_ptx {

// Once the chain is inlined, the compiler passes the flag in a register and keeps only one store.
WAVEPORT_DEVICE bool &thread_carry() {
  constexpr int largest_block = 1024;
  __shared__ bool flags[largest_block]; // NOLINT(bugprone-dynamic-static-initializers)
  return flags[waveport::thread_rank()];
}

template <class T> WAVEPORT_DEVICE Reg<T> addc_cc(bool &carry, Reg<T> a, Reg<T> b) {
  detail::Bits<T> partial = a.value, addend = b.value, sum;
  const bool first = __builtin_add_overflow(partial, addend, &partial);
  const bool second = __builtin_add_overflow(partial, detail::Bits<T>(carry), &sum);
  carry = first | second;
  return sum;
}
template <class T> WAVEPORT_DEVICE Reg<T> add_cc(bool &carry, Reg<T> a, Reg<T> b) {
  carry = false;
  return addc_cc<T>(carry, a, b);
}
template <class T> WAVEPORT_DEVICE Reg<T> addc(bool carry, Reg<T> a, Reg<T> b) {
  return addc_cc<T>(carry, a, b);
}

template <class T> WAVEPORT_DEVICE Reg<T> subc_cc(bool &carry, Reg<T> a, Reg<T> b) {
  detail::Bits<T> partial = a.value, subtrahend = b.value, difference;
  const bool first = __builtin_sub_overflow(partial, subtrahend, &partial);
  const bool second = __builtin_sub_overflow(partial, detail::Bits<T>(!carry), &difference);
  carry = !(first | second);
  return difference;
}
template <class T> WAVEPORT_DEVICE Reg<T> sub_cc(bool &carry, Reg<T> a, Reg<T> b) {
  carry = true;
  return subc_cc<T>(carry, a, b);
}
template <class T> WAVEPORT_DEVICE Reg<T> subc(bool carry, Reg<T> a, Reg<T> b) {
  return subc_cc<T>(carry, a, b);
}

#define WAVEPORT_PTX_MAD(name, Carry, sum, product)                                                \
  template <class T> WAVEPORT_DEVICE Reg<T> name(Carry carry, Reg<T> a, Reg<T> b, Reg<T> c) {      \
    return sum<T>(carry, product<T>(a, b), c);                                                     \
  }
WAVEPORT_PTX_MAD(mad_lo_cc, bool &, add_cc, mul_lo)
WAVEPORT_PTX_MAD(mad_hi_cc, bool &, add_cc, mul_hi)
WAVEPORT_PTX_MAD(madc_lo, bool, addc, mul_lo)
WAVEPORT_PTX_MAD(madc_hi, bool, addc, mul_hi)
WAVEPORT_PTX_MAD(madc_lo_cc, bool &, addc_cc, mul_lo)
WAVEPORT_PTX_MAD(madc_hi_cc, bool &, addc_cc, mul_hi)
#undef WAVEPORT_PTX_MAD

} // namespace wp_ptx

#endif
