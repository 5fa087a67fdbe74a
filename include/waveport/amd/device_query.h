// Device queries that agree with ported device code: a warp has 32 lanes, and the compute
// capability is the one that WAVEPORT_CUDA_ARCH shows. Everything else is the AMD device's own.
#pragma once

static inline hipError_t wp_hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
  hipError_t status = hipGetDeviceProperties(properties, device);
  if (status != hipSuccess) return status;
  properties->warpSize = 32;
  properties->major = WAVEPORT_COMPUTE_CAPABILITY / 10;
  properties->minor = WAVEPORT_COMPUTE_CAPABILITY % 10;
  // ROCm has no opt-in: a block may always take all that it can have.
  if (!properties->sharedMemPerBlockOptin)
    properties->sharedMemPerBlockOptin = properties->sharedMemPerBlock;
  return status;
}

static inline hipError_t wp_hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute,
                                                  int device) {
  if (attribute == hipDeviceAttributeSharedMemPerBlockOptin)
    attribute = hipDeviceAttributeMaxSharedMemoryPerBlock;
  hipError_t status = hipDeviceGetAttribute(value, attribute, device);
  if (status != hipSuccess) return status;
  if (attribute == hipDeviceAttributeWarpSize) *value = 32;
  if (attribute == hipDeviceAttributeComputeCapabilityMajor)
    *value = WAVEPORT_COMPUTE_CAPABILITY / 10;
  if (attribute == hipDeviceAttributeComputeCapabilityMinor)
    *value = WAVEPORT_COMPUTE_CAPABILITY % 10;
  return status;
}

static inline hipError_t wp_hipDeviceComputeCapability(int *major, int *minor, hipDevice_t device) {
  hipError_t status =
      wp_hipDeviceGetAttribute(major, hipDeviceAttributeComputeCapabilityMajor, device);
  if (status != hipSuccess) return status;
  return wp_hipDeviceGetAttribute(minor, hipDeviceAttributeComputeCapabilityMinor, device);
}

// HIP numbers its releases another way, so comparisons with a CUDA version would be meaningless.
static inline hipError_t wp_hipRuntimeGetVersion(int *version) {
  hipError_t status = hipRuntimeGetVersion(version);
  if (status == hipSuccess) *version = WAVEPORT_CUDART_VERSION;
  return status;
}

static inline hipError_t wp_hipDriverGetVersion(int *version) {
  hipError_t status = hipDriverGetVersion(version);
  if (status == hipSuccess) *version = WAVEPORT_CUDA_VERSION;
  return status;
}
