// AMD's counters as Metrics. rocprofv3's own derived figures are used where a profile has them, and
// otherwise its formulas for them are applied to the hardware counters.
#include "profile/readers.h"

#include <string.h>

#define GET(names) counter_get(profile, kernel, names)

enum { WAVE_LANES = 64, LINE_BYTES = 64, WIDEST_ACCESS = 16, FLOPS_PER_MFMA_UNIT = 512 };

// FLOPs a cycle on a compute unit (FP32 is packed, and the matrix rate is for FP16), from the CDNA
// white papers.
static const struct {
  const char *arch;
  double fp32, fp64, matrix;
} rates[] = {{"gfx90a", 256, 128, 1024}, {"gfx942", 256, 128, 2048}, {"gfx950", 256, 128, 4096}};

// Data-sheet bytes a second. An MI250's two dies are separate devices.
static const struct {
  const char *product;
  double bandwidth;
} products[] = {{"MI210", 1.638e12}, {"MI250", 1.638e12}, {"MI300", 5.3e12},
                {"MI325", 6e12},     {"MI350", 8e12},     {"MI355", 8e12}};

static void derive_device(ProfileDevice *device) {
  double cycles = device->units * device->hertz;
  for (size_t i = 0; device->arch && i < G_N_ELEMENTS(rates); i++) {
    if (!g_str_equal(device->arch->name, rates[i].arch)) continue;
    device->fp32_peak = either(device->fp32_peak, rates[i].fp32 * cycles);
    device->fp64_peak = rates[i].fp64 * cycles;
    device->tensor_peak = rates[i].matrix * cycles;
  }
  for (size_t i = 0; device->name && i < G_N_ELEMENTS(products); i++)
    if (strstr(device->name, products[i].product))
      device->bandwidth = either(device->bandwidth, products[i].bandwidth);
}

static double vector_flops(Profile *profile, const ProfileKernel *kernel, const char *type) {
  static const char *const operations[] = {"FMA", "FMA", "ADD", "MUL", "TRANS"};
  double sum = NAN;
  for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
    g_autofree char *name = g_strdup_printf("SQ_INSTS_VALU_%s_%s", operations[i], type);
    sum = known_sum(sum, GET(name));
  }
  return sum * WAVE_LANES;
}

static void derive_arithmetic(Profile *profile, ProfileKernel *kernel, double unit_cycles) {
  Metrics *m = &kernel->metrics;
  m->instructions = GET("SQ_INSTS|SQ_INSTS_VALU");
  m->fp64_flops = vector_flops(profile, kernel, "F64");
  m->tensor_flops = GET("SQ_INSTS_VALU_MFMA_MOPS_*") * FLOPS_PER_MFMA_UNIT;
  m->flops = known_sum(
      known_sum(vector_flops(profile, kernel, "F16"), vector_flops(profile, kernel, "F32")),
      known_sum(m->fp64_flops, m->tensor_flops));
  m->fma_busy = either(GET("VALUBusy") / 100, ratio(GET("SQ_ACTIVE_INST_VALU"), unit_cycles));
  m->tensor_busy =
      either(GET("MfmaUtil") / 100, ratio(GET("SQ_VALU_MFMA_BUSY_CYCLES"), 4 * unit_cycles));
  m->active_lanes =
      either(GET("VALUUtilization") / 100,
             ratio(GET("SQ_THREAD_CYCLES_VALU"), GET("SQ_ACTIVE_INST_VALU") * WAVE_LANES));
  m->occupancy = GET("OccupancyPercent") / 100;
  stall_find_top(profile, kernel, "", "", GET("SQ_WAVE_CYCLES"));
}

static double dram_read(Profile *profile, const ProfileKernel *kernel) {
  double requests = GET("TCC_EA0_RDREQ_sum|TCC_EA_RDREQ_sum");
  double narrow = GET("TCC_EA0_RDREQ_32B_sum|TCC_EA_RDREQ_32B_sum");
  double wide = either(GET("TCC_EA0_RDREQ_128B_sum|TCC_BUBBLE_sum"), 0);
  return either(128 * wide + 64 * (requests - wide - narrow) + 32 * narrow,
                GET("FETCH_SIZE|FetchSize") * 1024);
}

static void derive_memory(Profile *profile, ProfileKernel *kernel, double unit_cycles) {
  Metrics *m = &kernel->metrics;
  m->dram_written = either(GET("WRITE_SIZE|WriteSize") * 1024,
                           32 * (GET("TCC_EA0_WRREQ_sum|TCC_EA_WRREQ_sum") +
                                 GET("TCC_EA0_WRREQ_64B_sum|TCC_EA_WRREQ_64B_sum")));
  m->dram_bytes = known_sum(dram_read(profile, kernel), m->dram_written);
  double hits = GET("TCC_HIT_sum|TCC_HIT");
  m->l2_hits = either(GET("L2CacheHit") / 100, ratio(hits, hits + GET("TCC_MISS_sum|TCC_MISS")));
  m->l1_busy = either(GET("MemUnitBusy") / 100, ratio(GET("TA_TA_BUSY_sum"), unit_cycles));
  m->atomics = GET("TA_FLAT_ATOMIC_WAVEFRONTS_sum");

  // The counters do not give an access's width, so this is the waste if each was the widest.
  double moved = ratio(GET("TCP_TOTAL_CACHE_ACCESSES_sum") * LINE_BYTES,
                       GET("TA_TOTAL_WAVEFRONTS_sum|SQ_INSTS_VMEM"));
  if (moved > 0) m->access_waste = fmax(0, 1 - WAVE_LANES * WIDEST_ACCESS / moved);

  double active = GET("SQ_LDS_IDX_ACTIVE"), replays = GET("LdsBankConflict");
  m->shared_busy = either(GET("LdsUtil") / 100, ratio(active, unit_cycles));
  m->shared_waste = either(ratio(GET("SQ_LDS_BANK_CONFLICT"), active), replays / (1 + replays));
  m->shared_waste = either(m->shared_waste, GET("LDSBankConflict") / 100);
}

void rocprof_derive(Profile *profile, ProfileKernel *kernel) {
  Metrics *m = &kernel->metrics;
  derive_device(&profile->device);
  m->seconds = GET("traced seconds|counted seconds");
  m->registers = known_sum(GET("VGPR_Count"), GET("Accum_VGPR_Count"));
  m->scalar_registers = GET("SGPR_Count");
  m->shared_bytes = GET("LDS_Block_Size");
  m->scratch_bytes = GET("Scratch_Size");
  double unit_cycles =
      either(m->seconds * profile->device.hertz * profile->device.units, GET("SQ_BUSY_CU_CYCLES"));
  derive_arithmetic(profile, kernel, unit_cycles);
  derive_memory(profile, kernel, unit_cycles);
}
