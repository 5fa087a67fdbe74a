// Checks a launch, lays out its explicit and hidden arguments from the kernel's metadata, and hands
// it to the machine.
#include "vgpu/runtime/launch.h"

#include "arch/memory_model.h"
#include "base/vgpu_settings.h"
#include "vgpu/check/check.h"
#include "vgpu/runtime/device.h"
#include "vgpu/runtime/error.h"
#include "vgpu/runtime/fault.h"
#include "vgpu/runtime/hostcall.h"
#include "vgpu/runtime/notice.h"
#include "vgpu/runtime/stream.h"
#include "vgpu/runtime/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Scalar loads of the last arguments read up to 64 bytes.
enum { ARGUMENT_ALIGNMENT = 64, ARGUMENT_PADDING = 64 };

// The markers in hipModuleLaunchKernel's `extra`.
enum { EXTRA_BUFFER = 1, EXTRA_SIZE = 2, EXTRA_END = 3 };

// What ockl.bc reads for a grid-wide barrier. It follows the arguments in their segment.
typedef struct {
  uint64_t multi_grid_barrier;
  uint32_t grid_id, grid_count;
  uint64_t threads_before, threads;
  uint32_t barrier[2];
  uint32_t block_count;
} GridSync;

static bool is_hidden(const CodeobjArgument *argument) {
  return strncmp(argument->kind, "hidden_", strlen("hidden_")) == 0;
}

bool launch_uses(const Launch *launch, const char *kind) {
  const CodeobjKernel *kernel = launch->kernel.info;
  for (size_t i = 0; i < kernel->argument_count; i++)
    if (!strcmp(kernel->arguments[i].kind, kind)) return true;
  return false;
}

static size_t grid_sync_offset(const Launch *launch) {
  return round_up(launch->kernel.info->kernarg_size, ARGUMENT_ALIGNMENT) + ARGUMENT_PADDING;
}

static size_t segment_size(const Launch *launch) {
  return round_up(grid_sync_offset(launch) + sizeof(GridSync), ARGUMENT_ALIGNMENT);
}

static unsigned char *new_segment(const Launch *launch, const unsigned char *from) {
  size_t size = segment_size(launch);
  unsigned char *segment = must_have(aligned_alloc(ARGUMENT_ALIGNMENT, size));
  return from ? memcpy(segment, from, size) : memset(segment, 0, size);
}

void launch_unshare(Launch *launch) {
  const CodeobjKernel *kernel = launch->kernel.info;
  launch->arguments = new_segment(launch, launch->arguments);
  launch->argument_addresses = must_allocate(kernel->argument_count * sizeof(void *));
  for (size_t i = 0; i < kernel->argument_count; i++)
    launch->argument_addresses[i] = launch->arguments + kernel->arguments[i].offset;
}

void launch_release(Launch *launch) {
  free(launch->arguments);
  free(launch->argument_addresses);
}

unsigned launch_occupancy(const CodeobjKernel *kernel, unsigned threads, size_t dynamic_lds_bytes) {
  if (threads > MACHINE_MAX_BLOCK_THREADS || dynamic_lds_bytes > MACHINE_LDS_BYTES) return 0;
  KernelResources resources = {.threads = threads,
                               .registers = kernel->vgprs,
                               .scalar_registers = kernel->sgprs,
                               .shared_bytes = kernel->lds_bytes + dynamic_lds_bytes};
  return arch_occupancy(device_arch(), resources).blocks;
}

// Saturates, since three dimensions can pass 64 bits.
static uint64_t volume(HipDim3 size) {
  uint64_t product;
  return __builtin_mul_overflow((uint64_t)size.x * size.y, size.z, &product) ? UINT64_MAX : product;
}

// A launch that fails is easy to miss, because few programs ask for its error.
static HipError refuse(const Launch *launch, NoticeSeverity severity, HipError error,
                       const char *reason) {
  char *name = must_have(codeobj_demangle(launch->kernel.info->name));
  CodeobjPlace place;
  bool placed = fault_kernel_place(&launch->kernel, &place);
  HipDim3 grid = launch->grid, block = launch->block;
  notice(severity, "launch-refused", placed ? &place : NULL,
         "kernel %s was not launched, with grid (%u,%u,%u), block (%u,%u,%u) and %zu bytes of "
         "shared memory: %s",
         name, grid.x, grid.y, grid.z, block.x, block.y, block.z,
         launch->kernel.info->lds_bytes + launch->dynamic_lds_bytes, reason);
  free(name);
  return error_raise(error);
}

// What CUDA would refuse too is a warning, since a program may mean it. The rest are errors.
static HipError check_shape(const Launch *launch) {
  const CodeobjKernel *kernel = launch->kernel.info;
  HipDim3 grid = launch->grid, block = launch->block;
  uint64_t threads = volume(block);
  if (!threads || !volume(grid))
    return refuse(launch, NOTICE_WARNING, HIP_INVALID_CONFIGURATION, "a dimension is 0");
  if (threads > MACHINE_MAX_BLOCK_THREADS)
    return refuse(launch, NOTICE_WARNING, HIP_INVALID_CONFIGURATION,
                  "a block holds at most 1024 threads");
  if ((uint64_t)grid.x * block.x > UINT32_MAX || (uint64_t)grid.y * block.y > UINT32_MAX ||
      (uint64_t)grid.z * block.z > UINT32_MAX)
    return refuse(launch, NOTICE_ERROR, HIP_INVALID_CONFIGURATION,
                  "on AMD each dimension of a grid holds fewer than 2^32 threads");
  if (launch->dynamic_lds_bytes > MACHINE_LDS_BYTES ||
      kernel->lds_bytes + launch->dynamic_lds_bytes > MACHINE_LDS_BYTES)
    return refuse(launch, NOTICE_ERROR, HIP_INVALID_VALUE, "gfx942 has 65536 for a block");
  if (threads > kernel->max_workgroup_size)
    return refuse(launch, NOTICE_ERROR, HIP_LAUNCH_FAILURE,
                  "the block is larger than the kernel's launch bounds");
  if (launch->cooperative &&
      volume(grid) > (uint64_t)launch_occupancy(kernel, threads, launch->dynamic_lds_bytes) *
                         device_compute_units())
    return refuse(launch, NOTICE_WARNING, HIP_COOPERATIVE_LAUNCH_TOO_LARGE,
                  "the blocks of a cooperative grid must all be resident at once");
  return HIP_OK;
}

static HipError read_extra(void **extra, const unsigned char **buffer, size_t *size) {
  REQUIRE_VALUE((uintptr_t)extra[0] == EXTRA_BUFFER && (uintptr_t)extra[2] == EXTRA_SIZE &&
                (uintptr_t)extra[4] == EXTRA_END && extra[3]);
  *buffer = extra[1];
  *size = extra[1] ? *(const size_t *)extra[3] : 0;
  return HIP_OK;
}

HipError launch_prepare(Launch *launch, void **parameters, void **extra) {
  REQUIRE(device_count(), HIP_NO_DEVICE);
  TRY(module_kernel(launch->function, launch->device, &launch->kernel));
  TRY(check_shape(launch));
  const CodeobjKernel *kernel = launch->kernel.info;
  bool takes_arguments = kernel->argument_count && !is_hidden(&kernel->arguments[0]);
  REQUIRE_VALUE(!(parameters && extra) && (parameters || extra || !takes_arguments));
  const unsigned char *buffer = NULL;
  size_t size = 0;
  if (extra) TRY(read_extra(extra, &buffer, &size));

  launch->arguments = NULL;
  launch_unshare(launch);
  if (size)
    memcpy(launch->arguments, buffer, size < kernel->kernarg_size ? size : kernel->kernarg_size);
  for (size_t i = 0; parameters && i < kernel->argument_count; i++)
    if (!is_hidden(&kernel->arguments[i]))
      memcpy(launch->argument_addresses[i], parameters[i], kernel->arguments[i].size);
  return HIP_OK;
}

// A running launch.
typedef struct {
  const Launch *launch;
  unsigned char *segment;
  MachineDispatch dispatch;
} Run;

// If `kind` is `stem` and then x, y or z, returns 0, 1 or 2. Otherwise returns -1.
static int axis_of(const char *kind, const char *stem) {
  size_t length = strlen(stem);
  return !strncmp(kind, stem, length) && kind[length] >= 'x' && kind[length] <= 'z'
             ? kind[length] - 'x'
             : -1;
}

static uint64_t start_grid_sync(const Run *run) {
  const Launch *launch = run->launch;
  if (!launch->cooperative) return 0;
  GridSync *sync = (GridSync *)(run->segment + grid_sync_offset(launch));
  *sync = (GridSync){.grid_count = 1,
                     .threads = volume(launch->grid) * volume(launch->block),
                     .block_count = volume(launch->grid)};
  return (uintptr_t)sync;
}

// Hidden arguments that are not named here are 0.
static uint64_t hidden_value(const Run *run, const char *kind) {
  const MachineDispatch *dispatch = &run->dispatch;
  int axis;
  if ((axis = axis_of(kind, "block_count_")) >= 0) // whole blocks only
    return dispatch->grid[axis] - (dispatch->grid_threads[axis] % dispatch->block[axis] != 0);
  if ((axis = axis_of(kind, "group_size_")) >= 0) return dispatch->block[axis];
  if ((axis = axis_of(kind, "remainder_")) >= 0)
    return dispatch->grid_threads[axis] % dispatch->block[axis];
  if (!strcmp(kind, "grid_dims")) return 3;
  if (!strcmp(kind, "dynamic_lds_size")) return dispatch->dynamic_lds_bytes;
  if (!strcmp(kind, "hostcall_buffer")) return (uintptr_t)hostcall_buffer();
  if (!strcmp(kind, "heap_v1")) return (uintptr_t)hostcall_heap(run->launch->device);
  if (!strcmp(kind, "multigrid_sync_arg")) return start_grid_sync(run);
  if (!strcmp(kind, "printf_buffer")) error_unimplemented("-mprintf-kind=buffered");
  return 0;
}

static void fill_hidden_arguments(const Run *run) {
  const CodeobjKernel *kernel = run->launch->kernel.info;
  for (size_t i = 0; i < kernel->argument_count; i++) {
    const CodeobjArgument *argument = &kernel->arguments[i];
    if (!is_hidden(argument) || argument->size > sizeof(uint64_t)) continue;
    uint64_t value = hidden_value(run, argument->kind + strlen("hidden_"));
    memcpy(run->segment + argument->offset, &value, argument->size);
  }
}

static bool find_range(void *context, uint64_t address, MachineRange *range) {
  const Run *run = context;
  uint64_t start = (uintptr_t)run->segment, end = start + segment_size(run->launch);
  if (address < start || address >= end)
    return allocation_range(run->launch->device, address, range);
  *range = (MachineRange){.start = start, .end = end};
  return true;
}

static void send_message(void *context, uint32_t message, uint32_t m0) {
  (void)message, (void)m0;
  hostcall_serve(((const Run *)context)->launch->device);
}

static void note_waiting(void *context) {
  (void)context;
  stream_lose_patience();
}

static void print_count(const Launch *launch, const MachineResult *result,
                        const VgpuCounts *traffic) {
  char *name = must_have(codeobj_demangle(launch->kernel.info->name));
  fprintf(stderr, "waveport: %s: %lu wave instructions\n", name, result->wave_instructions);
  uint64_t passes =
      (traffic->bytes_moved + traffic->scratch_bytes) / memory_sector_bytes(device_arch()) +
      traffic->lds_passes;
  if (passes) fprintf(stderr, "waveport: %s: %lu memory passes\n", name, passes);
  free(name);
}

void launch_run(const Launch *launch) {
  const Kernel *kernel = &launch->kernel;
  HipDim3 grid = launch->grid, block = launch->block, threads = launch->grid_threads;
  Run run = {.launch = launch, .segment = new_segment(launch, launch->arguments)};
  run.dispatch = (MachineDispatch){
      .code = kernel->image->code,
      .descriptor = kernel->image->memory->base + kernel->info->descriptor,
      .kernarg = run.segment,
      .grid = {grid.x, grid.y, grid.z},
      .block = {block.x, block.y, block.z},
      .grid_threads = {threads.x, threads.y, threads.z},
      .dynamic_lds_bytes = launch->dynamic_lds_bytes,
      .stack_bytes = device_at(launch->device)->stack_bytes,
      .cooperative = launch->cooperative,
      .zeroed = !allocation_is_poisoning(),
      .host = {.context = &run,
               .find_range = find_range,
               .send_message = send_message,
               .note_waiting = note_waiting},
  };
  fill_hidden_arguments(&run);

  MachineResult result;
  arena_hold();
  Watch *watch = check_begin_launch(launch, &run.dispatch);
  bool finished = machine_run(&run.dispatch, &result);
  VgpuCounts traffic = {0};
  check_end_launch(watch, &traffic);
  if (!finished) fault_report(launch, &result.fault);
  arena_release();
  if (setting_number(VGPU_COUNT_VARIABLE, 0, 0, 1)) print_count(launch, &result, &traffic);
  free(run.segment);
}
