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

enum { PATTERNS = 1024 };

// Kernels make the same few patterns of addresses over and over, and costing one is slow.
typedef struct {
  uint64_t key;
  GlobalCost global;
  SharedCost shared;
} Pattern;

// One thread's counts. Both arrays have an element for each word of code.
typedef struct Tallies {
  ObservedTally *runs;
  VgpuCounts **traffic;
  Pattern patterns[PATTERNS];
} Tallies;

static size_t tally_bytes(const KernelSites *sites) {
  return (sites->size / 4 + 1) * (sizeof(ObservedTally) + sizeof(VgpuCounts *));
}

void counters_begin_group(Group *group) {
  const KernelSites *sites = group->watch->sites;
  if (!group->tallies) {
    group->tallies = must_allocate(sizeof(Tallies));
    group->tallies->runs = sparse_new(tally_bytes(sites));
    group->tallies->traffic = (VgpuCounts **)(group->tallies->runs + sites->size / 4 + 1);
  }
  group->shape->tallies = group->tallies->runs;
  group->shape->code = sites->base;
}

static const Pattern *cost(const Touch *event) {
  const ObservedAccess *access = event->access;
  // Moving every LDS address by whole words only renames the banks.
  uint64_t phase = event->footprint.first & (access->space == SPACE_LDS ? 3 : COST_PERIOD - 1);
  uint64_t key = hash_mix(event->footprint.shape, phase << 16 | access->space << 8 | access->form);
  Pattern *pattern = &event->group->tallies->patterns[key % PATTERNS];
  if (pattern->key == key) return pattern;
  pattern->key = key;
  MemoryRequest request = {access->address, access->lanes, access->bytes, access->form != ISA_LOAD};
  if (access->space == SPACE_LDS)
    pattern->shared = memory_shared_cost(device_arch(), &request);
  else
    pattern->global = memory_global_cost(device_arch(), &request);
  return pattern;
}

void counters_access(const Touch *event) {
  const ObservedAccess *access = event->access;
  VgpuCounts **slot = &event->group->tallies->traffic[event->site->word];
  VgpuCounts *counts = *slot ? *slot : (*slot = must_allocate(sizeof *counts));
  if (access->space == SPACE_SCRATCH) {
    counts->scratch_bytes += (uint64_t)access->bytes * __builtin_popcountll(access->lanes);
    return;
  }
  const Pattern *pattern = cost(event);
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

static void add_tally(Site *site, const ObservedTally *tally) {
  VgpuCounts *counts = &site->counts;
  counts->instructions += tally->runs;
  *class_of(counts, site) += tally->runs;
  if (site->form >= ISA_VALU && site->segment != ISA_SMEM) {
    counts->lane_slots += tally->runs * MACHINE_LANES;
    counts->active_lanes += tally->lanes;
  }
  if (site->form == ISA_MATRIX) counts->matrix_flops += tally->runs * site->flops;
  counts->flops += (site->form == ISA_MATRIX ? tally->runs : tally->lanes) * site->flops;
}

void counters_collect(Group *group, VgpuCounts *traffic) {
  KernelSites *sites = group->watch->sites;
  Tallies *tallies = group->tallies;
  if (!tallies) return;
  LOCK_SCOPE(&sites->lock);
  for (uint32_t id = 1; id <= sites->count; id++) {
    Site *site = sites->by_id[id];
    VgpuCounts *own = tallies->traffic[site->word];
    add_tally(site, &tallies->runs[site->word]);
    if (!own) continue;
    vgpu_counts_add(&site->counts, own);
    vgpu_counts_add(traffic, own);
    free(own);
  }
  sparse_free(tallies->runs, tally_bytes(sites));
  free(tallies);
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
