// cudaFuncSetAttribute. Few programs check it or the launch after it, so one that asks for more
// shared memory than the GPU has would go on with results that no kernel computed. This says why.
#pragma once

#include <hip/hip_runtime_api.h>
#include <stdio.h>

static inline hipError_t wp_cudaFuncSetAttribute(const void *kernel, hipFuncAttribute attribute,
                                                 int value) {
  int device = 0, limit = 0;
  if (attribute == hipFuncAttributeMaxDynamicSharedMemorySize &&
      hipGetDevice(&device) == hipSuccess &&
      hipDeviceGetAttribute(&limit, hipDeviceAttributeMaxSharedMemoryPerBlock, device) ==
          hipSuccess &&
      value > limit)
    fprintf(stderr, "waveport: a kernel asks for %d bytes of shared memory; this GPU has %d\n",
            value, limit);
  return hipFuncSetAttribute(kernel, attribute, value);
}

#ifdef __cplusplus
template <class... Parameters>
inline hipError_t wp_cudaFuncSetAttribute(void (*kernel)(Parameters...), hipFuncAttribute attribute,
                                          int value) {
  return wp_cudaFuncSetAttribute(reinterpret_cast<const void *>(kernel), attribute, value);
}
#endif
