// `run --profile`: counts instructions and memory traffic at each site, and writes them out as the
// program ends. Nothing here measures or predicts time.
#include "arch/memory_model.h"
#include "vgpu/check/watch.h"
#include "vgpu/runtime/device.h"
#include "vgpu/runtime/util.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Costs repeat when the lanes' addresses keep their distances and their place within this period.
enum { COST_PERIOD = MEMORY_LINE_BYTES };

// A site usually makes the same pattern of addresses each time, and costing one is slow.
typedef struct {
  uint64_t lanes, offsets[MACHINE_LANES];
  MemorySpace space;
  GlobalCost global;
  SharedCost shared;
} Pattern;

typedef struct {
  uint64_t runs, lanes;
  VgpuCounts *traffic; // Of a memory instruction.
  Pattern *pattern;
} Tally;

// One thread's counts, by site.
typedef struct Tallies {
  uint32_t capacity;
  Tally of[];
} Tallies;

static Tally *tally_of(Group *group, const Site *site) {
  uint32_t had = group->tallies ? group->tallies->capacity : 0, capacity = 2 * site->id + 64;
  if (site->id >= had) {
    group->tallies = must_have(realloc(group->tallies, sizeof(Tallies) + capacity * sizeof(Tally)));
    memset(group->tallies->of + had, 0, (capacity - had) * sizeof(Tally));
    group->tallies->capacity = capacity;
  }
  return &group->tallies->of[site->id];
}

void counters_step(Group *group, const ObservedWave *wave, const IsaInstruction *instruction) {
  Tally *tally = tally_of(group, site_at(group->watch->sites, wave, instruction));
  tally->runs++;
  tally->lanes += wave->exec == UINT64_MAX ? MACHINE_LANES : __builtin_popcountll(wave->exec);
}

static bool repeats(const Pattern *pattern, const ObservedAccess *access, uint64_t origin) {
  uint64_t differences = (pattern->lanes ^ access->lanes) | (pattern->space ^ access->space);
  if (access->lanes == UINT64_MAX)
    for (unsigned lane = 0; lane < MACHINE_LANES; lane++)
      differences |= (access->address[lane] - origin) ^ pattern->offsets[lane];
  else
    EACH_LANE(lane, access->lanes)
    differences |= (access->address[lane] - origin) ^ pattern->offsets[lane];
  return !differences;
}

static void cost(Pattern *pattern, const ObservedAccess *access) {
  // Moving every LDS address by whole words only renames the banks.
  uint64_t period = access->space == SPACE_LDS ? 4 : COST_PERIOD;
  uint64_t origin = access->address[__builtin_ctzll(access->lanes)] / period * period;
  if (repeats(pattern, access, origin)) return;
  pattern->lanes = access->lanes;
  pattern->space = access->space;
  EACH_LANE(lane, access->lanes) pattern->offsets[lane] = access->address[lane] - origin;
  MemoryRequest request = {access->address, access->lanes, access->bytes, access->form != ISA_LOAD};
  if (access->space == SPACE_LDS)
    pattern->shared = memory_shared_cost(device_arch(), &request);
  else
    pattern->global = memory_global_cost(device_arch(), &request);
}

void counters_access(const Touch *event) {
  const ObservedAccess *access = event->access;
  if (event->instruction->segment == ISA_SMEM) return;
  Tally *tally = tally_of(event->group, event->site);
  if (!tally->traffic)
    tally->traffic = must_allocate(sizeof(VgpuCounts)),
    tally->pattern = must_allocate(sizeof(Pattern));
  VgpuCounts *counts = tally->traffic;
  const Pattern *pattern = tally->pattern;
  if (access->space == SPACE_SCRATCH) {
    counts->scratch_bytes += (uint64_t)access->bytes * __builtin_popcountll(access->lanes);
    return;
  }
  cost(tally->pattern, access);
  if (access->space == SPACE_GLOBAL) {
    counts->requests++;
    counts->bytes_used += pattern->global.bytes;
    counts->bytes_moved += (uint64_t)pattern->global.sectors * memory_sector_bytes(device_arch());
    return;
  }
  counts->lds_requests++;
  counts->lds_passes += pattern->shared.wavefronts;
  counts->lds_conflicts += pattern->shared.wavefronts - pattern->shared.needed;
  counts->lds_estimates +=
      pattern->shared.is_estimate || event->instruction->opcode->flags & ISA_TWO_ADDRESSES;
}

static uint64_t *class_of(VgpuCounts *counts, const Site *site) {
  switch (site->form) {
  case ISA_SALU: return &counts->scalar;
  case ISA_VALU:
  case ISA_PACKED: return &counts->vector;
  case ISA_CROSS_LANE: return &counts->cross_lane;
  case ISA_MATRIX: return &counts->matrix;
  case ISA_LOAD:
  case ISA_STORE:
  case ISA_ATOMIC:
    return site->segment == ISA_SMEM ? &counts->scalar
           : site->segment == ISA_DS ? &counts->lds
                                     : &counts->memory;
  default: return &counts->control;
  }
}

static void add_tally(Site *site, const Tally *tally) {
  VgpuCounts *counts = &site->counts;
  counts->instructions += tally->runs;
  *class_of(counts, site) += tally->runs;
  if (site->form >= ISA_VALU && site->segment != ISA_SMEM) {
    counts->lane_slots += tally->runs * MACHINE_LANES;
    counts->active_lanes += tally->lanes;
  }
  if (site->form == ISA_MATRIX) counts->matrix_flops += tally->runs * site->flops;
  counts->flops += (site->form == ISA_MATRIX ? tally->runs : tally->lanes) * site->flops;
  if (tally->traffic) vgpu_counts_add(counts, tally->traffic);
}

void counters_collect(Group *group, VgpuCounts *traffic) {
  KernelSites *sites = group->watch->sites;
  LOCK_SCOPE(&sites->lock);
  for (uint32_t id = 1; group->tallies && id < group->tallies->capacity; id++) {
    const Tally *tally = &group->tallies->of[id];
    if (tally->runs) add_tally(sites->by_id[id], tally);
    if (tally->traffic) vgpu_counts_add(traffic, tally->traffic);
    free(tally->traffic);
    free(tally->pattern);
  }
  free(group->tallies);
}

static void write_kernel(const KernelSites *sites, FILE *out) {
  const KernelResources *resources = &sites->resources;
  fprintf(out, "kernel\t%lu\t%lu\t%u\t%u\t%u\t%u\t%u\t%s\n", sites->launches, sites->waves,
          resources->threads, resources->registers, resources->scalar_registers,
          resources->shared_bytes, sites->scratch_bytes, sites->name);
  for (uint32_t id = 1; id <= sites->count; id++) {
    const Site *site = sites->by_id[id];
    fputs("site", out);
#define X(name) fprintf(out, "\t%lu", site->counts.name);
    VGPU_COUNTERS(X)
#undef X
    const char *file = site->place.file ? site->place.file : "";
    fprintf(out, "\t%u\t%.*s\n", site->place.line, (int)strcspn(file, "\n"), file);
  }
}

// Several processes may share the file, so each appends its part in one call.
__attribute__((destructor)) static void write_counts(void) {
  const char *path = getenv(VGPU_COUNTS_VARIABLE);
  if (!path || !sites_all()) return;
  char *text;
  size_t size;
  FILE *out = must_have(open_memstream(&text, &size));
  for (const KernelSites *sites = sites_all(); sites; sites = sites->next) write_kernel(sites, out);
  fclose(out);
  int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0 || write(file, text, size) < 0)
    fprintf(stderr, "waveport: warning: cannot write to %s: %m\n", path);
  if (file >= 0) close(file);
  free(text);
}
