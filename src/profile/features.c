// What an architecture offers that a kernel leaves unused. Each row says where it applies and which
// kernels it would help, so that a streaming kernel is not told about tensor cores.
#include "profile/faults.h"

#include <string.h>

static bool is_matrix(const Metrics *m) { return m->tensor_busy >= 0.02; }

// It does much arithmetic on tiles in shared memory, as a matrix product does.
static bool is_tiled(const Metrics *m) {
  return is_matrix(m) || (m->shared_bytes >= 2048 && ratio(m->flops, m->dram_bytes) >= 20);
}

static bool lacks_matrix(const Metrics *m) { return is_tiled(m) && m->tensor_busy < 0.005; }
static bool lacks_wgmma(const Metrics *m) { return is_matrix(m) && m->wgmma == 0; }
static bool lacks_tcgen05(const Metrics *m) { return is_matrix(m) && m->tcgen05 == 0; }
static bool lacks_tma(const Metrics *m) { return is_tiled(m) && m->tma == 0; }
static bool lacks_async(const Metrics *m) {
  return is_tiled(m) && m->async_copies == 0 && !(m->tma > 0);
}
static bool lacks_cluster(const Metrics *m) {
  return is_matrix(m) && m->cluster_blocks <= 1 && m->tensor_busy < 0.8;
}
static bool lacks_overlap(const Metrics *m) {
  return (m->wgmma > 0 || m->tcgen05 > 0) && m->tensor_busy < 0.6 && m->dram_busy < 0.6;
}
static bool starves_mfma(const Metrics *m) { return is_matrix(m) && m->tensor_busy < 0.5; }
static bool misses_l2(const Metrics *m) { return m->dram_busy >= 0.6 && m->l2_hits < 0.5; }
static bool needs_warps(const Metrics *m) {
  return m->occupancy < 0.5 && m->dram_busy < 0.6 && m->compute_busy < 0.6 && !is_matrix(m);
}
static bool fills_lds(const Metrics *m) {
  return m->shared_bytes > 32768 && m->occupancy_limit < 0.5;
}

#define CDNA "gfx90a gfx942 gfx950"

static const struct {
  const char *rule, *archs;
  bool (*applies)(const Metrics *m);
  double gain;
  const char *message, *fix;
} offers[] = {
    {"use-tcgen05", "sm_100 sm_103", lacks_tcgen05, 0.4,
     "runs its matrix work through mma.sync, with no tcgen05 and no TMEM",
     "Use tcgen05.mma with accumulators in tensor memory (TMEM), as CUTLASS's Sm100 kernels do."},
    {"use-wgmma", "sm_90", lacks_wgmma, 0.3, "runs its matrix work through mma.sync, with no wgmma",
     "Use wgmma (build for sm_90a), as CUTLASS's Sm90 kernels do: only it reaches Hopper's peak."},
    {"use-tensor-cores", "sm_80 sm_86 sm_89 sm_120", lacks_matrix, 0.09,
     "works on tiles with no tensor cores",
     "If it is a matrix product, use mma.sync or cuBLAS, in TF32 or a 16-bit type."},
    {"use-tensor-cores", "sm_90", lacks_matrix, 0.09, "works on tiles with no tensor cores",
     "If it is a matrix product, use wgmma or cuBLAS, in TF32 or a 16-bit type."},
    {"use-tensor-cores", "sm_100 sm_103", lacks_matrix, 0.09, "works on tiles with no tensor cores",
     "If it is a matrix product, use tcgen05 with TMEM accumulators, or cuBLAS."},
    {"use-mfma", CDNA, lacks_matrix, 0.09, "works on tiles in LDS with no MFMA instruction",
     "If it is a matrix product, use MFMA through Composable Kernel, rocWMMA or hipBLASLt."},
    {"use-tma", "sm_90 sm_100 sm_103", lacks_tma, 0.08, "fills shared memory with no TMA",
     "Load tiles by TMA (cp.async.bulk.tensor) into two or more stages, so that copies overlap "
     "arithmetic and take no registers."},
    {"use-async-copy", "sm_120", lacks_async, 0.08, "fills shared memory with no TMA or cp.async",
     "Load tiles by TMA or cp.async into two stages. A block has at most 99 KB of shared memory."},
    {"use-async-copy", "sm_80 sm_86 sm_89", lacks_async, 0.08,
     "fills shared memory through registers",
     "Load tiles by cp.async into two or more stages, so that copies overlap arithmetic."},
    {"overlap-stages", "sm_90 sm_100 sm_103", lacks_overlap, 0.25,
     "leaves its tensor cores idle much of the time: loads and the epilogue do not overlap them",
     "Add pipeline stages, and specialise warps into producers and consumers."},
    {"use-clusters", "sm_90", lacks_cluster, 0.05, "launches no clusters",
     "Try clusters of two blocks with TMA multicast, so that a tile is read from L2 once for "
     "both."},
    {"use-clusters", "sm_100 sm_103", lacks_cluster, 0.1, "launches no clusters",
     "Pair blocks in clusters, for two-SM tcgen05.mma and TMA multicast."},
    {"feed-mfma", CDNA, starves_mfma, 0.25, "leaves the MFMA units idle most of the time",
     "Give each wave a larger tile, read LDS 16 bytes at a time, and prefetch the next tile."},
    {"lds-footprint", "gfx90a gfx942", fills_lds, 0.09,
     "takes over half of a compute unit's 64 KiB of LDS, so one workgroup's waves run there alone",
     "Bring LDS use to 32 KiB or less, or use more waves in the workgroup."},
    {"l2-reuse", "sm_89 sm_120", misses_l2, 0.05,
     "is bound by memory throughput, and most of its accesses miss L2",
     "This GPU has a large L2 and modest DRAM: process data in pieces that fit L2, running "
     "producer and consumer back to back, or use narrower types."},
    {"raise-occupancy", "sm_89 sm_120", needs_warps, 0.05,
     "has under half of an SM's 48 warps active, too few to cover memory latency",
     "Use a block size that divides 1536 threads, such as 256 or 512, and up to 40 registers."},
    {"raise-occupancy", CDNA, needs_warps, 0.05,
     "has under 4 of a SIMD's 8 waves active, too few to cover memory latency",
     "Stay within 128 VGPRs for 4 waves or 64 for 8, and launch several workgroups a compute "
     "unit."},
};

static bool is_one_of(const Arch *arch, const char *names) {
  return arch && strstr(names, arch->name);
}

void features_examine(Diagnosis *diagnosis) {
  for (size_t i = 0; i < G_N_ELEMENTS(offers); i++)
    if (is_one_of(diagnosis->profile->device.arch, offers[i].archs) &&
        offers[i].applies(&diagnosis->kernel->metrics))
      fault_add(diagnosis, offers[i].rule, offers[i].gain, offers[i].fix, "%s", offers[i].message)
          ->advice = true;
}

char *features_describe(const ProfileDevice *device, const ProfileKernel *kernel) {
  const Metrics *m = &kernel->metrics;
  const struct {
    const char *name, *archs;
    double use;
  } features[] = {
      {"cp.async", "sm_80 sm_86 sm_89 sm_90 sm_120", m->async_copies},
      {"TMA", "sm_90 sm_100 sm_103 sm_120", m->tma},
      {"wgmma", "sm_90", m->wgmma},
      {"tcgen05/TMEM", "sm_100 sm_103", m->tcgen05},
      {"clusters", "sm_90 sm_100 sm_103", m->cluster_blocks - 1},
      {"MFMA", CDNA, either(m->tensor_busy, m->tensor_flops)},
  };
  GString *text = g_string_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(features); i++)
    if (is_one_of(device->arch, features[i].archs) && !isnan(features[i].use))
      g_string_append_printf(text, "%s%s%s", text->len ? ", " : "",
                             features[i].use > 0 ? "" : "no ", features[i].name);
  return g_string_free(text, !text->len);
}
