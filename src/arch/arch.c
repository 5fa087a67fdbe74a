// NVIDIA's limits are those of the CUDA C++ Programming Guide and cuda_occupancy.h. AMD's are those
// of its ISA manuals and LLVM's AMDGPU back end.
#include "arch/arch.h"

#include <string.h>

#define KIB 1024
#define NVIDIA(name, family, example, warps, blocks, shared)                                       \
  {name, family, example,        VENDOR_NVIDIA,        32,  4,   (warps) / 4, blocks, 512,         \
   8,    255,    (shared) * KIB, ((shared) - 1) * KIB, KIB, 128, 32}
#define CDNA(name, family, example, lds, granule, banks)                                           \
  {name, family, example, VENDOR_AMD,  64,          4, 8,       16,                                \
   512,  8,      512,     (lds) * KIB, (lds) * KIB, 0, granule, banks}
#define RDNA(name, family, example)                                                                \
  {name, family, example, VENDOR_AMD, 32, 4, 16, 32, 1536, 24, 256, 128 * KIB, 64 * KIB, 0, 512, 32}

const Arch arch_table[] = {
    NVIDIA("sm_80", "Ampere", "A100", 64, 32, 164),
    NVIDIA("sm_86", "Ampere", "RTX 3090", 48, 16, 100),
    NVIDIA("sm_89", "Ada", "RTX 4090", 48, 24, 100),
    NVIDIA("sm_90", "Hopper", "H100", 64, 32, 228),
    NVIDIA("sm_100", "Blackwell", "B200", 64, 32, 228),
    NVIDIA("sm_103", "Blackwell", "B300", 64, 32, 228),
    NVIDIA("sm_120", "Blackwell", "RTX 5090", 48, 24, 100),
    CDNA("gfx90a", "CDNA2", "MI250X", 64, 512, 32),
    CDNA("gfx942", "CDNA3", "MI300X", 64, 512, 32),
    CDNA("gfx950", "CDNA4", "MI355X", 160, 1280, 64),
    RDNA("gfx1100", "RDNA3", "RX 7900 XTX"),
    RDNA("gfx1201", "RDNA4", "RX 9070 XT"),
};
const unsigned arch_count = sizeof arch_table / sizeof *arch_table;

const Arch *arch_find(const char *name) {
  for (const Arch *arch = arch_table; arch < arch_table + arch_count; arch++) {
    size_t length = strlen(arch->name);
    if (strncmp(name, arch->name, length) != 0) continue;
    const char *suffix = name + length;
    bool variant =
        arch->vendor == VENDOR_AMD ? *suffix == ':' : !strcmp(suffix, "a") || !strcmp(suffix, "f");
    if (!*suffix || variant) return arch;
  }
  return NULL;
}

static unsigned divide_up(unsigned value, unsigned divisor) {
  return value / divisor + (value % divisor != 0);
}

static unsigned smaller(unsigned a, unsigned b) { return a < b ? a : b; }

static void limit(Occupancy *occupancy, unsigned blocks, const char *limiter) {
  if (blocks >= occupancy->blocks) return;
  occupancy->blocks = blocks;
  occupancy->limiter = limiter;
}

Occupancy arch_occupancy(const Arch *arch, KernelResources kernel) {
  unsigned warps = kernel.threads ? divide_up(kernel.threads, arch->lanes) : 1;
  unsigned slots = arch->simds * arch->warps_per_simd;
  Occupancy result = {.blocks = kernel.threads > 1024 ? 0 : slots / warps, .limiter = "warps"};
  if (arch->vendor == VENDOR_NVIDIA || warps > 1) limit(&result, arch->blocks_per_unit, "blocks");

  unsigned by_slots = result.blocks, by_registers = arch->warps_per_simd;
  if (kernel.registers) {
    unsigned taken = divide_up(kernel.registers, arch->register_granule) * arch->register_granule;
    unsigned fit = kernel.registers > arch->max_registers ? 0 : arch->registers / taken;
    limit(&result, fit * arch->simds / warps, "registers");
    by_registers = smaller(by_registers, fit);
  }
  if (arch->lanes == 64 && kernel.scalar_registers > 100) {
    limit(&result, 7 * arch->simds / warps, "scalar registers");
    by_registers = smaller(by_registers, 7);
  }

  unsigned granules = divide_up(kernel.shared_bytes + arch->shared_reserved, arch->shared_granule);
  unsigned by_shared = kernel.shared_bytes > arch->shared_per_block ? 0
                       : granules ? arch->shared_per_unit / (granules * arch->shared_granule)
                                  : by_slots;
  limit(&result, by_shared, "shared memory");

  result.warps = result.blocks * warps;
  result.warps_per_simd = divide_up(result.warps, arch->simds);
  // AMD's compiler does not round what the registers allow down to whole blocks.
  if (arch->vendor == VENDOR_AMD && result.blocks)
    result.warps_per_simd =
        smaller(divide_up(smaller(by_slots, by_shared) * warps, arch->simds), by_registers);
  result.fraction = (double)result.warps / slots;
  return result;
}
