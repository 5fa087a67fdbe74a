// Global memory moves in sectors, so a request costs the distinct sectors that it touches. Shared
// memory serves a request in phases, each a fixed group of lanes whose data could fill every bank
// once. A phase takes as many passes as its busiest bank has distinct words.
#include "arch/memory_model.h"

enum { WORD_BYTES = 4, MAX_BANKS = 64 };

unsigned memory_sector_bytes(const Arch *arch) { return arch->vendor == VENDOR_NVIDIA ? 32 : 64; }

// Sorts by insertion, because lanes are nearly always in order already.
static unsigned sort_addresses(const uint64_t *addresses, uint64_t lanes, uint64_t *sorted) {
  unsigned count = 0;
  for (; lanes; lanes &= lanes - 1) {
    uint64_t address = addresses[__builtin_ctzll(lanes)];
    unsigned at = count++;
    for (; at > 0 && sorted[at - 1] > address; at--) sorted[at] = sorted[at - 1];
    sorted[at] = address;
  }
  return count;
}

// Counts the distinct aligned pieces of 2^shift bytes under the sorted accesses.
static unsigned count_pieces(const uint64_t *sorted, unsigned count, unsigned width, int shift) {
  unsigned pieces = 0;
  uint64_t next = 0;
  for (unsigned i = 0; i < count; i++) {
    uint64_t first = sorted[i] >> shift, end = ((sorted[i] + width - 1) >> shift) + 1;
    if (first < next) first = next;
    if (end > first) pieces += end - first;
    next = end;
  }
  return pieces;
}

GlobalCost memory_global_cost(const Arch *arch, const MemoryRequest *request) {
  uint64_t sorted[MEMORY_MAX_LANES];
  unsigned count = sort_addresses(request->addresses, request->active, sorted);
  unsigned sector = memory_sector_bytes(arch);
  GlobalCost cost = {
      .sectors = count_pieces(sorted, count, request->width, __builtin_ctz(sector)),
      .lines = count_pieces(sorted, count, request->width, __builtin_ctz(MEMORY_LINE_BYTES)),
      .bytes = count_pieces(sorted, count, request->width, 0),
  };
  cost.needed = (cost.bytes + sector - 1) / sector;
  return cost;
}

static unsigned count_passes(const Arch *arch, const MemoryRequest *request, uint64_t lanes) {
  uint64_t sorted[MEMORY_MAX_LANES], next = 0;
  unsigned count = sort_addresses(request->addresses, lanes, sorted), passes = 0;
  unsigned char words[MAX_BANKS] = {0};
  for (unsigned i = 0; i < count; i++) {
    uint64_t word = sorted[i] / WORD_BYTES, last = (sorted[i] + request->width - 1) / WORD_BYTES;
    for (word = word < next ? next : word; word <= last; word++)
      if (++words[word & (arch->banks - 1)] > passes) passes++;
    next = last + 1;
  }
  return passes;
}

static bool lanes_pair_up(const MemoryRequest *request, unsigned partner) {
  for (uint64_t lanes = request->active; lanes; lanes &= lanes - 1) {
    unsigned lane = __builtin_ctzll(lanes), other = lane ^ partner;
    if (request->active >> other & 1 && request->addresses[lane] != request->addresses[other])
      return false;
  }
  return true;
}

static unsigned phase_lanes(const Arch *arch, const MemoryRequest *request) {
  unsigned words = (request->width + WORD_BYTES - 1) / WORD_BYTES;
  unsigned lanes = arch->banks >> (words > 2 ? 2 : words - 1);
  // NVIDIA joins two phases of a wide load when its lanes share addresses in pairs, so a 16-byte
  // broadcast takes two passes and not four.
  if (arch->vendor == VENDOR_NVIDIA && words > 1 && !request->is_store &&
      (lanes_pair_up(request, 1) || lanes_pair_up(request, 2)))
    lanes *= 2;
  return lanes < arch->lanes ? lanes : arch->lanes;
}

SharedCost memory_shared_cost(const Arch *arch, const MemoryRequest *request) {
  // The phases of ds_read_b128 in each half of a wave, from Composable Kernel's "LDS and Bank
  // Conflicts": lanes 0-3 with 20-23, 4-7 with 16-19, 8-11 with 28-31 and 12-15 with 24-27.
  static const uint64_t cdna_wide_read[] = {0x00f0000f, 0x000f00f0, 0xf0000f00, 0x0f00f000};
  bool is_amd = arch->vendor == VENDOR_AMD;
  bool is_documented_cdna = is_amd && arch->lanes == 64 && arch->banks == 32;
  bool is_wide = request->width > 8;
  SharedCost cost = {.is_estimate =
                         is_amd && (!is_documented_cdna || (request->is_store && !is_wide))};
  unsigned size = phase_lanes(arch, request);
  for (unsigned phase = 0; phase * size < arch->lanes; phase++) {
    uint64_t lanes = is_documented_cdna && is_wide && !request->is_store
                         ? cdna_wide_read[phase % 4] << (phase / 4 * 32)
                         : (UINT64_MAX >> (64 - size)) << (phase * size);
    if (!(lanes & request->active)) continue;
    cost.needed++;
    cost.wavefronts += count_passes(arch, request, lanes & request->active);
  }
  return cost;
}
