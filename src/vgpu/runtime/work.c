// Checks, copies and runs work. Every copy is held as a 3D one, and every fill too.
#include "vgpu/runtime/work.h"

#include "vgpu/check/check.h"
#include "vgpu/runtime/error.h"
#include "vgpu/runtime/graph.h"
#include "vgpu/runtime/pool.h"
#include "vgpu/runtime/transfers.h"

#include <string.h>
#include <unistd.h>

HipError work_kernel(Work *work, Launch launch, void **parameters, void **extra) {
  *work = (Work){.kind = WORK_KERNEL, .launch = launch};
  return launch_prepare(&work->launch, parameters, extra);
}

char *work_first_byte(HipPitchedPtr memory, HipPos at) {
  return (char *)((uintptr_t)memory.ptr + (at.z * memory.ysize + at.y) * memory.pitch + at.x);
}

// From the first byte of a box to just past its last, or SIZE_MAX if that overflows.
static size_t span(HipExtent extent, size_t pitch, size_t slice_pitch) {
  size_t slices, rows, total;
  bool overflow = __builtin_mul_overflow(extent.depth - 1, slice_pitch, &slices) ||
                  __builtin_mul_overflow(extent.height - 1, pitch, &rows) ||
                  __builtin_add_overflow(slices, rows, &total) ||
                  __builtin_add_overflow(total, extent.width, &total);
  return overflow ? SIZE_MAX : total;
}

static HipError check_copy_end(HipPitchedPtr memory, HipPos at, HipExtent extent) {
  REQUIRE_VALUE(memory.ptr);
  REQUIRE(extent.width <= memory.pitch, HIP_INVALID_PITCH_VALUE);
  const char *first = work_first_byte(memory, at);
  size_t size = span(extent, memory.pitch, memory.pitch * memory.ysize);
  REQUIRE_VALUE(size <= PTRDIFF_MAX);
  if (allocation_at(memory.ptr) || arena_spans((uintptr_t)first))
    REQUIRE_VALUE(allocation_holds(first, size));
  return HIP_OK;
}

static bool is_empty(HipExtent extent) { return !extent.width || !extent.height || !extent.depth; }

HipError work_copy(Work *work, const HipCopy3D *copy) {
  REQUIRE_VALUE(copy);
  if (copy->srcArray || copy->dstArray) return error_unimplemented("arrays, which gfx942 lacks");
  *work = (Work){.kind = WORK_COPY, .copy = *copy};
  if (is_empty(copy->extent)) return HIP_OK;
  REQUIRE((unsigned)copy->kind <= COPY_DEFAULT || copy->kind == COPY_DEVICE_TO_DEVICE_NO_CU,
          HIP_INVALID_MEMCPY_DIRECTION);
  TRY(check_copy_end(copy->srcPtr, copy->srcPos, copy->extent));
  TRY(check_copy_end(copy->dstPtr, copy->dstPos, copy->extent));
  // ROCm takes the direction from the pointers, and only objects when neither is its own.
  REQUIRE_VALUE(copy->kind == COPY_HOST_TO_HOST || copy->kind == COPY_DEFAULT ||
                allocation_at(copy->srcPtr.ptr) || allocation_at(copy->dstPtr.ptr));
  return HIP_OK;
}

HipError work_copy_bytes(Work *work, void *to, const void *from, size_t size, int kind) {
  return work_copy(work, &(HipCopy3D){.srcPtr = {(void *)from, size, size, 1},
                                      .dstPtr = {to, size, size, 1},
                                      .extent = {size, 1, 1},
                                      .kind = kind});
}

static HipError locate_in_symbol(const void *symbol, size_t size, size_t offset, char **address) {
  void *start;
  size_t whole;
  TRY(module_variable(symbol, &start, &whole));
  REQUIRE_VALUE(offset <= whole && size <= whole - offset);
  *address = (char *)start + offset;
  return HIP_OK;
}

HipError work_copy_to_symbol(Work *work, const void *symbol, const void *from, size_t size,
                             size_t offset, int kind) {
  REQUIRE(kind != COPY_HOST_TO_HOST && kind != COPY_DEVICE_TO_HOST, HIP_INVALID_MEMCPY_DIRECTION);
  char *to = NULL;
  TRY(locate_in_symbol(symbol, size, offset, &to));
  return work_copy_bytes(work, to, from, size, kind);
}

HipError work_copy_from_symbol(Work *work, void *to, const void *symbol, size_t size, size_t offset,
                               int kind) {
  REQUIRE(kind != COPY_HOST_TO_HOST && kind != COPY_HOST_TO_DEVICE, HIP_INVALID_MEMCPY_DIRECTION);
  char *from = NULL;
  TRY(locate_in_symbol(symbol, size, offset, &from));
  return work_copy_bytes(work, to, from, size, kind);
}

bool work_uses_pageable_memory(const Work *work) {
  return work->kind == WORK_COPY &&
         (!allocation_at(work->copy.srcPtr.ptr) || !allocation_at(work->copy.dstPtr.ptr));
}

static void run_copy(const HipCopy3D *copy) {
  if (is_empty(copy->extent)) return;
  HipPos to = copy->dstPos, from = copy->srcPos;
  for (size_t z = 0; z < copy->extent.depth; z++)
    for (size_t y = 0; y < copy->extent.height; y++) {
      char *row = work_first_byte(copy->dstPtr, (HipPos){to.x, to.y + y, to.z + z});
      memmove(row, work_first_byte(copy->srcPtr, (HipPos){from.x, from.y + y, from.z + z}),
              copy->extent.width);
      check_note_written(row, copy->extent.width);
    }
}

static HipExtent fill_extent(const Fill *fill) {
  return (HipExtent){fill->shape.width * fill->shape.elementSize, fill->shape.height, fill->depth};
}

HipError work_fill(Work *work, Fill fill) {
  unsigned element = fill.shape.elementSize;
  REQUIRE_VALUE(element == 1 || element == 2 || element == 4);
  REQUIRE_VALUE(fill.shape.width <= SIZE_MAX / element);
  *work = (Work){.kind = WORK_FILL, .fill = fill};
  HipExtent extent = fill_extent(&fill);
  if (is_empty(extent)) return HIP_OK;
  REQUIRE_VALUE(extent.height == 1 || extent.width <= fill.shape.pitch);
  REQUIRE_VALUE(allocation_holds(fill.shape.dst, span(extent, fill.shape.pitch, fill.slice_pitch)));
  return HIP_OK;
}

static void fill_row(char *row, size_t size, unsigned value, size_t element) {
  check_note_written(row, size);
  if (element == 1) {
    memset(row, value, size);
    return;
  }
  memcpy(row, &value, element);
  for (size_t done = element; done < size; done *= 2)
    memcpy(row + done, row, done < size - done ? done : size - done);
}

static void run_fill(const Fill *fill) {
  HipExtent extent = fill_extent(fill);
  if (is_empty(extent)) return;
  for (size_t z = 0; z < extent.depth; z++)
    for (size_t y = 0; y < extent.height; y++)
      fill_row((char *)fill->shape.dst + z * fill->slice_pitch + y * fill->shape.pitch,
               extent.width, fill->shape.value, fill->shape.elementSize);
}

HipError work_allocate(Work *work, int device, size_t size) {
  Allocation *allocation = allocation_new(ALLOCATION_GRAPH, device, size, 0);
  REQUIRE(allocation, HIP_OUT_OF_MEMORY);
  allocation->references = 1;
  *work = (Work){.kind = WORK_ALLOCATE, .allocation = allocation};
  return HIP_OK;
}

HipError work_free_graph_memory(Work *work, void *address) {
  Allocation *allocation = allocation_at(address);
  REQUIRE_VALUE(allocation && allocation->base == address && allocation->kind == ALLOCATION_GRAPH);
  allocation->references++;
  *work = (Work){.kind = WORK_FREE, .allocation = allocation};
  return HIP_OK;
}

void work_free_memory(Allocation *allocation) {
  allocation->in_use = false;
  if (allocation->references) return;
  if (allocation->pool) pool_credit(allocation->pool, allocation->size);
  allocation_free(allocation);
}

bool work_value_has_arrived(ValueWait wait) {
  uint64_t value = wait.width == 4
                       ? __atomic_load_n((const uint32_t *)wait.address, __ATOMIC_ACQUIRE)
                       : __atomic_load_n((const uint64_t *)wait.address, __ATOMIC_ACQUIRE);
  value &= wait.mask;
  switch (wait.test) {
  case WAIT_AT_LEAST: return value >= wait.value;
  case WAIT_EQUAL: return value == wait.value;
  case WAIT_AND: return (value & wait.value) != 0;
  default: return (~(value | wait.value) & wait.mask) != 0;
  }
}

static void write_value(const ValueWait *write) {
  check_note_written(write->address, write->width);
  if (write->width == 4)
    __atomic_store_n((uint32_t *)write->address, write->value, __ATOMIC_RELEASE);
  else
    __atomic_store_n((uint64_t *)write->address, write->value, __ATOMIC_RELEASE);
}

void work_run(const Work *work) {
  switch (work->kind) {
  case WORK_KERNEL:
    transfers_note_launch(&work->launch);
    launch_run(&work->launch);
    break;
  case WORK_COPY:
    run_copy(&work->copy);
    if (work->direct) transfers_note_copy(&work->copy);
    break;
  case WORK_FILL: run_fill(&work->fill); break;
  case WORK_HOST: work->host.fn(work->host.userData); break;
  case WORK_ALLOCATE: work->allocation->in_use = true; break;
  case WORK_FREE: work->allocation->in_use = false; break; // freed when the work is released
  case WORK_CALLBACK:
    work->callback.function(work->callback.stream, HIP_OK, work->callback.data);
    break;
  case WORK_WAIT_VALUE:
    while (!work_value_has_arrived(work->wait)) usleep(100);
    break;
  case WORK_WRITE_VALUE: write_value(&work->wait); break;
  default: break;
  }
}

static bool holds_allocation(const Work *work) {
  return work->kind == WORK_ALLOCATE || work->kind == WORK_FREE;
}

Work work_clone(const Work *work) {
  Work clone = *work;
  if (work->kind == WORK_KERNEL) launch_unshare(&clone.launch);
  if (work->kind == WORK_GRAPH) clone.graph = graph_clone(work->graph);
  if (holds_allocation(work)) work->allocation->references++;
  return clone;
}

void work_release(Work *work) {
  if (work->kind == WORK_KERNEL) launch_release(&work->launch);
  if (work->kind == WORK_GRAPH) graph_free(work->graph);
  if (holds_allocation(work) && --work->allocation->references == 0 && !work->allocation->in_use)
    work_free_memory(work->allocation);
  work->kind = WORK_EMPTY;
}
