// The calls that launch kernels and ask about them.
#include "vgpu/runtime/device.h"
#include "vgpu/runtime/error.h"
#include "vgpu/runtime/stream.h"

// Launches nest when an argument's value is computed by a function that launches too.
enum { CONFIGURATION_DEPTH = 64 };

static _Thread_local HipLaunchConfig configurations[CONFIGURATION_DEPTH];
static _Thread_local size_t configuration_count;

HipError __hipPushCallConfiguration(HipDim3 grid, HipDim3 block, size_t lds_bytes, Stream *stream) {
  if (configuration_count == CONFIGURATION_DEPTH)
    return error_unimplemented("launches nested this deep");
  configurations[configuration_count++] =
      (HipLaunchConfig){grid, block, lds_bytes, stream, NULL, 0};
  return HIP_OK;
}

HipError __hipPopCallConfiguration(HipDim3 *grid, HipDim3 *block, size_t *lds_bytes,
                                   Stream **stream) {
  HipLaunchConfig top =
      configuration_count ? configurations[configuration_count - 1] : (HipLaunchConfig){0};
  *grid = top.gridDim;
  *block = top.blockDim;
  *lds_bytes = top.dynamicSmemBytes;
  *stream = top.stream;
  REQUIRE(configuration_count, HIP_MISSING_CONFIGURATION);
  configuration_count--;
  return HIP_OK;
}

static HipError submit(Launch launch, void **parameters, void **extra, Stream *stream) {
  TRY(stream_find(stream, &stream));
  REQUIRE(stream->device == device_current(), HIP_INVALID_HANDLE);
  launch.device = stream->device;
  Work work;
  TRY(work_kernel(&work, launch, parameters, extra));
  return stream_submit(stream, work);
}

// The events may be NULL.
static HipError submit_between(Event *start, Event *stop, Launch launch, void **parameters,
                               void **extra, Stream *stream) {
  REQUIRE_VALUE((!start || handle_is(HANDLE_EVENT, start)) &&
                (!stop || handle_is(HANDLE_EVENT, stop)));
  if (start) TRY(stream_submit(stream, (Work){.kind = WORK_RECORD_EVENT, .event = start}));
  TRY(submit(launch, parameters, extra, stream));
  return stop ? stream_submit(stream, (Work){.kind = WORK_RECORD_EVENT, .event = stop}) : HIP_OK;
}

static Launch shape(const void *function, HipDim3 grid, HipDim3 block, size_t lds_bytes,
                    bool cooperative) {
  return (Launch){.function = function,
                  .grid = grid,
                  .block = block,
                  .dynamic_lds_bytes = lds_bytes,
                  .cooperative = cooperative};
}

HipError hipLaunchKernel(const void *function, HipDim3 grid, HipDim3 block, void **parameters,
                         size_t lds_bytes, Stream *stream) {
  return submit(shape(function, grid, block, lds_bytes, false), parameters, NULL, stream);
}

HipError hipLaunchCooperativeKernel(const void *function, HipDim3 grid, HipDim3 block,
                                    void **parameters, unsigned lds_bytes, Stream *stream) {
  return submit(shape(function, grid, block, lds_bytes, true), parameters, NULL, stream);
}

HipError hipExtLaunchKernel(const void *function, HipDim3 grid, HipDim3 block, void **parameters,
                            size_t lds_bytes, Stream *stream, Event *start, Event *stop) {
  return submit_between(start, stop, shape(function, grid, block, lds_bytes, false), parameters,
                        NULL, stream);
}

// The other attributes are hints about caches and scheduling, which cannot change a result.
HipError hipDrvLaunchKernelEx(const HipDriverLaunchConfig *config, const void *function,
                              void **parameters, void **extra) {
  REQUIRE(config && (config->attrs || !config->numAttrs), HIP_INVALID_CONFIGURATION);
  Launch launch = shape(function, config->grid, config->block, config->sharedMemBytes, false);
  for (unsigned i = 0; i < config->numAttrs; i++) {
    const HipLaunchAttribute *attribute = &config->attrs[i];
    REQUIRE_VALUE(attribute->id > 0 && attribute->id < LAUNCH_ATTRIBUTE_END);
    if (attribute->id == LAUNCH_ATTRIBUTE_COOPERATIVE) launch.cooperative = attribute->val.number;
  }
  return submit(launch, parameters, extra, config->hStream);
}

HipError hipLaunchKernelExC(const HipLaunchConfig *config, const void *function,
                            void **parameters) {
  REQUIRE(config, HIP_INVALID_CONFIGURATION);
  REQUIRE_VALUE(config->dynamicSmemBytes <= UINT32_MAX);
  HipDriverLaunchConfig same = {config->gridDim, config->blockDim, config->dynamicSmemBytes,
                                config->stream,  config->attrs,    config->numAttrs};
  return hipDrvLaunchKernelEx(&same, function, parameters, NULL);
}

// The module calls give another code than the rest for a bad shape.
static HipError as_module_error(HipError error) {
  return error == HIP_INVALID_CONFIGURATION ? error_raise(HIP_INVALID_VALUE) : error;
}

HipError hipModuleLaunchKernel(const Function *function, unsigned grid_x, unsigned grid_y,
                               unsigned grid_z, unsigned block_x, unsigned block_y,
                               unsigned block_z, unsigned lds_bytes, Stream *stream,
                               void **parameters, void **extra) {
  HipDim3 grid = {grid_x, grid_y, grid_z}, block = {block_x, block_y, block_z};
  return as_module_error(
      submit(shape(function, grid, block, lds_bytes, false), parameters, extra, stream));
}

HipError hipModuleLaunchCooperativeKernel(const Function *function, unsigned grid_x,
                                          unsigned grid_y, unsigned grid_z, unsigned block_x,
                                          unsigned block_y, unsigned block_z, unsigned lds_bytes,
                                          Stream *stream, void **parameters) {
  return as_module_error(hipLaunchCooperativeKernel(function, (HipDim3){grid_x, grid_y, grid_z},
                                                    (HipDim3){block_x, block_y, block_z},
                                                    parameters, lds_bytes, stream));
}

static uint32_t blocks_for(uint32_t threads, uint32_t block) {
  return block ? round_up(threads, block) / block : 0;
}

// Here the grid is given in threads, and its last block may be partial.
HipError hipExtModuleLaunchKernel(const Function *function, uint32_t threads_x, uint32_t threads_y,
                                  uint32_t threads_z, uint32_t block_x, uint32_t block_y,
                                  uint32_t block_z, size_t lds_bytes, Stream *stream,
                                  void **parameters, void **extra, Event *start, Event *stop) {
  HipDim3 grid = {blocks_for(threads_x, block_x), blocks_for(threads_y, block_y),
                  blocks_for(threads_z, block_z)};
  Launch launch = shape(function, grid, (HipDim3){block_x, block_y, block_z}, lds_bytes, false);
  launch.grid_threads = (HipDim3){threads_x, threads_y, threads_z};
  return submit_between(start, stop, launch, parameters, extra, stream);
}

// Before ROCm 7 it had C++ linkage.
SAME_AS(
    hipExtModuleLaunchKernel,
    _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j);

// Attributes

static HipError describe(const void *function, const CodeobjKernel **info) {
  Kernel kernel;
  TRY(module_kernel(function, device_current(), &kernel));
  return ANSWER(info, kernel.info);
}

HipError hipFuncGetAttributes(HipFunctionAttributes *attributes, const void *function) {
  const CodeobjKernel *kernel = NULL;
  TRY(describe(function, &kernel));
  HipFunctionAttributes found = {.binaryVersion = 94,
                                 .ptxVersion = 94,
                                 .localSizeBytes = kernel->scratch_bytes,
                                 .sharedSizeBytes = kernel->lds_bytes,
                                 .maxDynamicSharedSizeBytes = MACHINE_LDS_BYTES - kernel->lds_bytes,
                                 .maxThreadsPerBlock = kernel->max_workgroup_size,
                                 .numRegs = kernel->vgprs};
  return ANSWER(attributes, found);
}

HipError hipFuncGetAttribute(int *value, unsigned attribute, const Function *function) {
  HipFunctionAttributes all = {0};
  TRY(hipFuncGetAttributes(&all, function));
  // In the order of hipFunction_attribute.
  const int values[] = {
      all.maxThreadsPerBlock,    all.sharedSizeBytes, all.constSizeBytes,
      all.localSizeBytes,        all.numRegs,         all.ptxVersion,
      all.binaryVersion,         all.cacheModeCA,     all.maxDynamicSharedSizeBytes,
      all.preferredShmemCarveout};
  REQUIRE_VALUE(attribute < COUNT_OF(values));
  return ANSWER(value, values[attribute]);
}

enum { FUNCTION_MAX_DYNAMIC_LDS = 8, FUNCTION_CARVEOUT = 9 };

// On AMD a kernel needs no permission to use all of the LDS, and LDS is not carved from a cache.
HipError hipFuncSetAttribute(const void *function, int attribute, int value) {
  HipFunctionAttributes all = {0};
  TRY(hipFuncGetAttributes(&all, function));
  if (attribute == FUNCTION_MAX_DYNAMIC_LDS)
    REQUIRE_VALUE(value >= 0 && value <= all.maxDynamicSharedSizeBytes);
  else
    REQUIRE_VALUE(attribute == FUNCTION_CARVEOUT && value >= -1 && value <= 100);
  return HIP_OK;
}

// ROCm accepts these two and does nothing.
HipError hipFuncSetCacheConfig(const void *function) {
  return describe(function, &(const CodeobjKernel *){NULL});
}

HipError hipFuncSetSharedMemConfig(const void *function) { return hipFuncSetCacheConfig(function); }

// Occupancy

HipError hipOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function,
                                                      int threads, size_t lds_bytes) {
  const CodeobjKernel *kernel = NULL;
  TRY(describe(function, &kernel));
  REQUIRE_VALUE(threads > 0);
  return ANSWER(blocks, launch_occupancy(kernel, threads, lds_bytes));
}

// As on ROCm, the answer is the largest block that the kernel allows.
HipError hipOccupancyMaxPotentialBlockSize(int *grid, int *threads, const void *function,
                                           size_t lds_bytes, int limit) {
  const CodeobjKernel *kernel = NULL;
  TRY(describe(function, &kernel));
  REQUIRE_VALUE(threads);
  *threads = limit > 0 && (unsigned)limit < kernel->max_workgroup_size
                 ? limit
                 : (int)kernel->max_workgroup_size;
  return ANSWER(grid, launch_occupancy(kernel, *threads, lds_bytes) * device_compute_units());
}

// A function handle serves as a stub does, and the flags concern NVIDIA's caches.
SAME_AS(hipOccupancyMaxActiveBlocksPerMultiprocessor,
        hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags);
SAME_AS(hipOccupancyMaxActiveBlocksPerMultiprocessor,
        hipModuleOccupancyMaxActiveBlocksPerMultiprocessor);
SAME_AS(hipOccupancyMaxActiveBlocksPerMultiprocessor,
        hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags);
SAME_AS(hipOccupancyMaxPotentialBlockSize, hipModuleOccupancyMaxPotentialBlockSize);
SAME_AS(hipOccupancyMaxPotentialBlockSize, hipModuleOccupancyMaxPotentialBlockSizeWithFlags);

HipError hipOccupancyAvailableDynamicSMemPerBlock(size_t *lds_bytes, const void *function,
                                                  int blocks, int threads) {
  const CodeobjKernel *kernel = NULL;
  TRY(describe(function, &kernel));
  REQUIRE_VALUE(blocks > 0 && threads > 0);
  size_t share = MACHINE_LDS_BYTES / blocks;
  return ANSWER(lds_bytes, share > kernel->lds_bytes ? share - kernel->lds_bytes : 0);
}
