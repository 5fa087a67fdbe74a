// Reads a kernel descriptor, as "Kernel Descriptor" and "Initial Kernel Execution State" in LLVM's
// AMDGPUUsage document lay it out.
#include "vgpu/machine/kernel.h"

typedef struct {
  uint32_t lds_bytes, scratch_bytes, kernarg_bytes, reserved;
  int64_t entry_offset;
  uint32_t reserved2[5];
  uint32_t resources3, resources1, resources2;
  uint16_t properties, preload;
  uint32_t reserved3;
} Descriptor;

_Static_assert(sizeof(Descriptor) == 64 && offsetof(Packet, queue) == 64, "as the hardware's");

enum {
  DYNAMIC_STACK = 1 << 11,
  LDS_GRANULE = 512,
  SCRATCH_GRANULE = 16,
  // A kernel with preloaded arguments begins with code for firmware that cannot preload.
  PRELOAD_PROLOGUE_BYTES = 256,
};

static uint32_t field(uint32_t word, unsigned high, unsigned low) {
  return word >> low & ((2u << (high - low)) - 1);
}

static uint32_t round_up(uint32_t x, uint32_t granule) {
  return (x + granule - 1) / granule * granule;
}

static void fill_packet(Kernel *kernel) {
  enum { KERNEL_DISPATCH = 2, QUEUE_SHARED_APERTURE = 16, QUEUE_PRIVATE_APERTURE = 17 };
  const MachineDispatch *dispatch = kernel->dispatch;
  Packet *packet = &kernel->packet;
  *packet = (Packet){.header = KERNEL_DISPATCH,
                     .dimensions = 3,
                     .scratch_bytes = kernel->scratch_bytes,
                     .lds_bytes = kernel->lds_bytes,
                     .descriptor = (uintptr_t)dispatch->descriptor,
                     .kernarg = (uintptr_t)dispatch->kernarg,
                     .queue = {[QUEUE_SHARED_APERTURE] = SHARED_APERTURE,
                               [QUEUE_PRIVATE_APERTURE] = PRIVATE_APERTURE}};
  for (int axis = 0; axis < 3; axis++) {
    packet->block[axis] = dispatch->block[axis];
    packet->grid_threads[axis] = dispatch->grid_threads[axis]
                                     ? dispatch->grid_threads[axis]
                                     : dispatch->grid[axis] * dispatch->block[axis];
  }
}

static void fill_user_sgprs(Kernel *kernel, const Descriptor *descriptor) {
  // In the order of the bits of `properties` that ask for them.
  const struct {
    unsigned count;
    uint64_t value;
  } wanted[] = {
      {4, 0}, // the scratch buffer resource, which gfx942 has no use for
      {2, (uintptr_t)&kernel->packet},
      {2, (uintptr_t)kernel->packet.queue},
      {2, (uintptr_t)kernel->dispatch->kernarg},
      {2, 0}, // the dispatch's number
      {2, 0}, // the flat scratch base, likewise unused
      {1, kernel->scratch_bytes},
  };
  for (int i = 0; i < ISA_SGPRS; i++) kernel->sgpr[i] = POISON;
  unsigned next = 0;
  for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
    if (!(descriptor->properties >> i & 1)) continue;
    memcpy(&kernel->sgpr[next], &wanted[i].value, wanted[i].count == 1 ? 4 : 8);
    next += wanted[i].count;
  }
  kernel->first_system_sgpr = field(descriptor->resources2, 5, 1);
  unsigned offset = field(descriptor->preload, 15, 7),
           end = offset + field(descriptor->preload, 6, 0);
  for (; offset < end && 4 * offset < descriptor->kernarg_bytes && next < ISA_VCC; offset++)
    memcpy(&kernel->sgpr[next++], (const char *)kernel->dispatch->kernarg + 4 * offset, 4);
}

const char *kernel_prepare(Kernel *kernel, const MachineDispatch *dispatch) {
  Descriptor descriptor;
  memcpy(&descriptor, dispatch->descriptor, sizeof descriptor);
  uint64_t threads = 1, groups = 1;
  for (int axis = 0; axis < 3; axis++) {
    threads *= dispatch->block[axis];
    if (threads == 0 || threads > MACHINE_MAX_BLOCK_THREADS)
      return "a workgroup must have from 1 to 1024 threads";
    if (__builtin_mul_overflow(groups, dispatch->grid[axis], &groups) || groups > INT64_MAX)
      return "the grid has too many workgroups";
  }
  uint64_t lds = (uint64_t)descriptor.lds_bytes + dispatch->dynamic_lds_bytes;
  uint64_t scratch = (uint64_t)descriptor.scratch_bytes +
                     (descriptor.properties & DYNAMIC_STACK ? dispatch->stack_bytes : 0);
  if (lds > MACHINE_LDS_BYTES) return "a workgroup needs more than 64 KiB of LDS";
  if (scratch > MACHINE_MAX_SCRATCH_BYTES) return "a thread needs more than 128 KiB of scratch";
  if (field(descriptor.resources1, 26, 26)) return "the FP16_OVFL mode is not implemented";

  uint32_t registers = 8 * (field(descriptor.resources1, 5, 0) + 1);
  uint32_t vgprs = 4 * (field(descriptor.resources3, 5, 0) + 1);
  uint32_t agprs = registers > vgprs ? registers - vgprs : 0;
  *kernel = (Kernel){
      .dispatch = dispatch,
      .entry = (uintptr_t)dispatch->descriptor + descriptor.entry_offset +
               (field(descriptor.preload, 6, 0) ? PRELOAD_PROLOGUE_BYTES : 0),
      .groups = groups,
      .waves = round_up(threads, MACHINE_LANES) / MACHINE_LANES,
      .sgprs = 16 * (field(descriptor.resources1, 9, 7) + 1),
      .vgprs = vgprs,
      .agprs = agprs < ISA_FIRST_AGPR ? agprs : ISA_FIRST_AGPR,
      .mode = field(descriptor.resources1, 19, 12) |
              field(descriptor.resources1, 21, 21) * MODE_DX10_CLAMP |
              field(descriptor.resources1, 23, 23) * MODE_IEEE,
      .lds_bytes = lds,
      .lds_allocated = round_up(lds, LDS_GRANULE),
      .static_scratch_bytes = descriptor.scratch_bytes,
      .scratch_bytes = round_up(scratch, SCRATCH_GRANULE),
      .wants_group_info = field(descriptor.resources2, 10, 10),
  };
  for (int axis = 0; axis < 3; axis++)
    kernel->wants_block[axis] = field(descriptor.resources2, 7 + axis, 7 + axis);
  fill_packet(kernel);
  fill_user_sgprs(kernel, &descriptor);
  return NULL;
}
