// Turns the machine's fault into a message with the kernel, block, lane and source line, and adds
// what only the runtime knows: whose memory an address is.
#include "vgpu/runtime/fault.h"

#include "vgpu/runtime/hostcall.h"
#include "vgpu/runtime/notice.h"
#include "vgpu/runtime/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 4096 };

// Where a grid-wide barrier reads and writes when its pointer is null.
enum { GRID_SYNC_FIRST = 32, GRID_SYNC_LAST = 40 };

static const char *const rules[] = {
    [MACHINE_FAULT_MEMORY] = "memory-fault",
    [MACHINE_FAULT_TRAP] = "trap",
    [MACHINE_FAULT_INSTRUCTION] = "unknown-instruction",
    [MACHINE_FAULT_DEADLOCK] = "deadlock",
    [MACHINE_FAULT_RESOURCES] = "launch-resources",
};

bool fault_kernel_place(const Kernel *kernel, CodeobjPlace *place) {
  uint64_t entry = (uintptr_t)kernel->image->memory->base + kernel->info->entry;
  return module_place(kernel->image, entry, place);
}

static bool find_place(const Kernel *kernel, const MachineFault *fault, CodeobjPlace *place) {
  return module_blame(kernel->image, fault->pc, fault->return_pc, place) ||
         fault_kernel_place(kernel, place);
}

static bool is_mapped(uint64_t address) {
  unsigned char resident;
  return mincore((void *)(address / PAGE * PAGE), 1, &resident) == 0;
}

static void explain_address(const Launch *launch, uint64_t address, char *text, size_t size) {
  const Allocation *near = allocation_near((void *)address);
  if (address >= GRID_SYNC_FIRST && address <= GRID_SYNC_LAST && !launch->cooperative &&
      launch_uses(launch, "hidden_multigrid_sync_arg"))
    snprintf(text, size, "; a grid-wide sync needs a cooperative launch");
  else if (near && near->kind == ALLOCATION_MAPPED)
    snprintf(text, size, "; hipMemSetAccess has not allowed this from device %d", launch->device);
  else if (near && near->device != launch->device && allocation_is_on_device(near))
    snprintf(text, size, "; that is device %d's memory, and device %d has no peer access to it",
             near->device, launch->device);
  else if (!near && !arena_spans(address) && is_mapped(address))
    snprintf(text, size, "; that is host memory, which is neither pinned nor managed");
}

void fault_report(const Launch *launch, const MachineFault *fault) {
  static pthread_mutex_t first_fault = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&first_fault);
  hostcall_flush_output();
  fflush(stdout);

  char cause[128] = "", where[128] = "";
  if (fault->kind == MACHINE_FAULT_MEMORY)
    explain_address(launch, fault->address, cause, sizeof cause);
  if (fault->pc)
    snprintf(where, sizeof where, ", block (%u,%u,%u), thread (%u,%u,%u), wave %u, lane %u",
             fault->block[0], fault->block[1], fault->block[2], fault->thread[0], fault->thread[1],
             fault->thread[2], fault->wave, fault->lane);
  CodeobjPlace place;
  bool placed = find_place(&launch->kernel, fault, &place);
  notice(NOTICE_ERROR, rules[fault->kind], placed ? &place : NULL, "%s%s, in kernel %s%s%s",
         fault->message, cause, (char *)must_have(codeobj_demangle(launch->kernel.info->name)),
         where, placed ? "" : " (compile with -g or -gline-tables-only to see the source line)");
  notice_end_program();
}
