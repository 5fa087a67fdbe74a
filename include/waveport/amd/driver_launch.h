// The driver API's first way to launch, in which a function holds its block and its parameters.
#pragma once
#ifdef __cplusplus

#include "side_table.h"

#include <string.h>

namespace waveport {

struct PendingLaunch {
  int block[3];
  unsigned shared;
  size_t size;
  alignas(16) char parameters[4096];
};

template <class Change> hipError_t prepare_launch(hipFunction_t function, Change change) {
  if (!function) return hipErrorInvalidHandle;
  PendingLaunch launch = SideTable<hipFunction_t, PendingLaunch>::get(function);
  change(launch);
  SideTable<hipFunction_t, PendingLaunch>::set(function, launch);
  return hipSuccess;
}

} // namespace waveport

inline hipError_t cuFuncSetBlockShape(hipFunction_t function, int x, int y, int z) {
  return waveport::prepare_launch(function, [=](waveport::PendingLaunch &launch) {
    launch.block[0] = x, launch.block[1] = y, launch.block[2] = z;
  });
}

inline hipError_t cuFuncSetSharedSize(hipFunction_t function, unsigned bytes) {
  return waveport::prepare_launch(function,
                                  [=](waveport::PendingLaunch &launch) { launch.shared = bytes; });
}

inline hipError_t cuParamSetSize(hipFunction_t function, unsigned bytes) {
  if (bytes > sizeof(waveport::PendingLaunch::parameters)) return hipErrorInvalidValue;
  return waveport::prepare_launch(function,
                                  [=](waveport::PendingLaunch &launch) { launch.size = bytes; });
}

inline hipError_t cuParamSetv(hipFunction_t function, int offset, void *value, unsigned bytes) {
  if (offset < 0 || size_t{bytes} + offset > sizeof(waveport::PendingLaunch::parameters))
    return hipErrorInvalidValue;
  return waveport::prepare_launch(function, [=](waveport::PendingLaunch &launch) {
    memcpy(launch.parameters + offset, value, bytes);
  });
}

inline hipError_t cuParamSeti(hipFunction_t function, int offset, unsigned value) {
  return cuParamSetv(function, offset, &value, sizeof value);
}

inline hipError_t cuParamSetf(hipFunction_t function, int offset, float value) {
  return cuParamSetv(function, offset, &value, sizeof value);
}

inline hipError_t cuLaunchGridAsync(hipFunction_t function, int width, int height,
                                    hipStream_t stream) {
  auto launch = waveport::SideTable<hipFunction_t, waveport::PendingLaunch>::get(function);
  void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, launch.parameters, HIP_LAUNCH_PARAM_BUFFER_SIZE,
                   &launch.size, HIP_LAUNCH_PARAM_END};
  return hipModuleLaunchKernel(function, width, height, 1, launch.block[0], launch.block[1],
                               launch.block[2], launch.shared, stream, nullptr, extra);
}

inline hipError_t cuLaunchGrid(hipFunction_t function, int width, int height) {
  return cuLaunchGridAsync(function, width, height, nullptr);
}

inline hipError_t cuLaunch(hipFunction_t function) { return cuLaunchGrid(function, 1, 1); }

#endif
