// CUDA's conversions between pointers and the offsets that PTX uses within a state space. An offset
// in shared memory is an LDS address, and an offset in local memory is a scratch address.
#pragma once
#ifdef __HIP__

#include "base.h"
#include <stdint.h>

namespace waveport {

using GlobalPointer = __attribute__((address_space(1))) char *;
using SharedPointer = __attribute__((address_space(3))) char *;
using LocalPointer = __attribute__((address_space(5))) char *;

// The host's pass over device code gives every pointer 64 bits, hence the two-step casts.
template <class Pointer> WAVEPORT_DEVICE size_t to_offset(const volatile void *pointer) {
  return (uint32_t)(uintptr_t)(Pointer)pointer;
}
template <class Pointer> WAVEPORT_DEVICE char *from_offset(size_t offset) {
  return (char *)(Pointer)(uintptr_t)offset;
}

} // namespace waveport

WAVEPORT_INTRINSIC size_t __cvta_generic_to_shared(const volatile void *pointer) {
  return waveport::to_offset<waveport::SharedPointer>(pointer);
}
WAVEPORT_INTRINSIC size_t __cvta_generic_to_local(const volatile void *pointer) {
  return waveport::to_offset<waveport::LocalPointer>(pointer);
}
WAVEPORT_INTRINSIC size_t __cvta_generic_to_global(const volatile void *pointer) {
  return reinterpret_cast<size_t>(pointer);
}
WAVEPORT_INTRINSIC void *__cvta_shared_to_generic(size_t offset) {
  return waveport::from_offset<waveport::SharedPointer>(offset);
}
WAVEPORT_INTRINSIC void *__cvta_local_to_generic(size_t offset) {
  return waveport::from_offset<waveport::LocalPointer>(offset);
}
WAVEPORT_INTRINSIC void *__cvta_global_to_generic(size_t offset) {
  return waveport::from_offset<waveport::GlobalPointer>(offset);
}

// Constant memory is part of global memory on AMD.
WAVEPORT_INTRINSIC size_t __cvta_generic_to_constant(const volatile void *pointer) {
  return __cvta_generic_to_global(pointer);
}
WAVEPORT_INTRINSIC void *__cvta_constant_to_generic(size_t offset) {
  return __cvta_global_to_generic(offset);
}

// What older CUTLASS and its imitators call in place of __cvta_generic_to_shared. They declare it
// themselves, with C linkage.
extern "C" WAVEPORT_DEVICE uint32_t __nvvm_get_smem_pointer(void *pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

WAVEPORT_INTRINSIC unsigned __isShared(const void *pointer) {
  return __builtin_amdgcn_is_shared((const __attribute__((address_space(0))) void *)pointer);
}
WAVEPORT_INTRINSIC unsigned __isLocal(const void *pointer) {
  return __builtin_amdgcn_is_private((const __attribute__((address_space(0))) void *)pointer);
}
WAVEPORT_INTRINSIC unsigned __isGlobal(const void *pointer) {
  return !__isShared(pointer) && !__isLocal(pointer);
}

#endif
