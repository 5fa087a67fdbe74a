// Launch attributes that HIP lacks, and that only let an NVIDIA GPU run sooner or share its cache
// another way. A programmatic dependent launch becomes an ordinary one: it starts when the kernel
// before it has ended, so it has nothing left to wait for.
#pragma once

// Numbers within the range of HIP's enum that it does not use.
#define cudaLaunchAttributeIgnore ((hipLaunchAttributeID)0)
#define cudaLaunchAttributeProgrammaticStreamSerialization ((hipLaunchAttributeID)6)
#define cudaLaunchAttributePreferredSharedMemoryCarveout ((hipLaunchAttributeID)14)
#define programmaticStreamSerializationAllowed priority
#define sharedMemCarveout priority

#ifdef __HIP__
__device__ inline void cudaGridDependencySynchronize() {}
__device__ inline void cudaTriggerProgrammaticLaunchCompletion() {}
#endif

// These calls are new in ROCm 7.
#if HIP_VERSION_MAJOR >= 7
static inline hipError_t wp_hipLaunchKernelExC(const hipLaunchConfig_t *given, const void *kernel,
                                               void **arguments) {
  hipLaunchAttribute kept[hipLaunchAttributeMax];
  hipLaunchConfig_t configuration = *given;
  configuration.attrs = kept;
  configuration.numAttrs = 0;
  for (unsigned i = 0; i < given->numAttrs; i++) {
    const hipLaunchAttributeID id = given->attrs[i].id;
    if (configuration.numAttrs == hipLaunchAttributeMax) return hipErrorInvalidValue;
    if (id != cudaLaunchAttributeIgnore &&
        id != cudaLaunchAttributeProgrammaticStreamSerialization &&
        id != cudaLaunchAttributePreferredSharedMemoryCarveout)
      kept[configuration.numAttrs++] = given->attrs[i];
  }
  return hipLaunchKernelExC(&configuration, kernel, arguments);
}

#ifdef __cplusplus
template <class... Parameters, class... Arguments>
hipError_t wp_hipLaunchKernelEx(const hipLaunchConfig_t *configuration,
                                void (*kernel)(Parameters...), Arguments &&...arguments) {
  return [&](Parameters... converted) {
    void *addresses[] = {(void *)&converted..., nullptr};
    return wp_hipLaunchKernelExC(configuration, (const void *)kernel, addresses);
  }(static_cast<Arguments &&>(arguments)...);
}
#endif
#endif
